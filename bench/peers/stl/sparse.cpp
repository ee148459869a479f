// The plain loop over CSR rows. It sums in the matrix's own type.
#include "../../sparse.h"
#include "../offer.hpp"

#include <omp.h>

namespace
{

template <class T> void multiply(bench_job *job)
{
    const bench_csr matrix = bench_csr_in(job->other, job->count, job->other_count);
    const T *values = static_cast<const T *>(matrix.values), *x = input<T>(job);
    T *y = static_cast<T *>(job->out);
    // Long matrices are dealt out as they go, which skewed ones need.
    const size_t threads = omp_get_max_threads();
    if (job->count > 4096 * threads)
        omp_set_schedule(omp_sched_dynamic, 1024);
    else
        omp_set_schedule(omp_sched_static, 0);
#pragma omp parallel for schedule(runtime) if (BENCH_PARALLEL)
    for (size_t row = 0; row < job->count; row++) {
        T sum = 0;
        for (int32_t k = matrix.offsets[row]; k < matrix.offsets[row + 1]; k++)
            sum += values[k] * x[matrix.indices[k]];
        y[row] = sum;
    }
}

const offer works = {{"SpMV f32", multiply<float>}, {"SpMV f64", multiply<double>}};

} // namespace
