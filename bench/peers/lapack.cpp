// LAPACK's gtsv, with threads sharing the systems. It overwrites its input, so each system is
// first copied to a buffer that its thread keeps.
#include "../sparse.h"
#include "offer.hpp"

#include <algorithm>

extern "C" {
void sgtsv_(const int *, const int *, float *, float *, float *, float *, const int *, int *);
void dgtsv_(const int *, const int *, double *, double *, double *, double *, const int *, int *);
}

namespace
{

template <class T> void copy(T *to, size_t to_step, const T *from, size_t from_step, size_t count)
{
    if (to_step == 1 && from_step == 1)
        std::copy_n(from, count, to);
    else
        for (size_t i = 0; i < count; i++)
            to[i * to_step] = from[i * from_step];
}

template <class T, auto gtsv, bool interleaved> void solve(bench_job *job)
{
    const size_t size = job->other_count, systems = job->count / size;
    const size_t step = interleaved ? systems : 1;
#pragma omp parallel if (systems > 1)
    {
        static thread_local std::vector<T> buffer;
        buffer.resize(4 * size);
        T *own = buffer.data();
#pragma omp for
        for (size_t system = 0; system < systems; system++) {
            const size_t start = interleaved ? system : system * size;
            T *out = static_cast<T *>(job->out) + start;
            T *x = interleaved ? own + 3 * size : out;
            for (size_t which = 0; which < 3; which++)
                copy(own + which * size, 1,
                     static_cast<T *>(bench_diagonal(job, which, sizeof(T))) + start, step, size);
            copy(x, 1, input<T>(job) + start, step, size);
            const int n = size, one = 1;
            int info;
            gtsv(&n, &one, own + 1, own + size, own + 2 * size, x, &n, &info);
            if (interleaved)
                copy(out, step, x, 1, size);
        }
    }
}

const offer works = {
    {"tridiagonal f32", solve<float, sgtsv_, false>},
    {"tridiagonal f64", solve<double, dgtsv_, false>},
    {"interleaved tridiagonal f32", solve<float, sgtsv_, true>},
    {"interleaved tridiagonal f64", solve<double, dgtsv_, true>},
};

} // namespace

const bench_peer *bench_describe_peer()
{
    static const bench_peer peer = {"LAPACK", false, offered_works.data()};
    return &peer;
}
