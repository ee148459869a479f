// cuRAND's Philox. It deals its numbers out in another order, so the harness finds them different.
#include "offer.hpp"

#include <curand.h>

namespace
{

curandGenerator_t generator_for(const bench_job *job)
{
    static curandGenerator_t generator;
    if (!generator) {
        curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10);
        curandSetStream(generator, job->stream);
    }
    return generator;
}

template <class T, auto generate> void plain(bench_job *job)
{
    generate(generator_for(job), static_cast<T *>(job->out), job->count);
}

template <class T, auto generate> void normal(bench_job *job)
{
    generate(generator_for(job), static_cast<T *>(job->out), job->count, 0, 1);
}

const offer works = {
    {"random bits u32", plain<unsigned, curandGenerate>},
    {"random uniform f32", plain<float, curandGenerateUniform>},
    {"random uniform f64", plain<double, curandGenerateUniformDouble>},
    {"random normal f32", normal<float, curandGenerateNormal>},
    {"random normal f64", normal<double, curandGenerateNormalDouble>},
};

} // namespace

const bench_peer *bench_describe_peer()
{
    static const bench_peer peer = {"cuRAND", true, offered_works.data()};
    return &peer;
}
