// CUB, called as its documentation does, with its scratch allocated and sized beforehand.
#pragma once

#include "../offer.hpp"

#include <cub/cub.cuh>
#include <thrust/iterator/counting_iterator.h>

#include <cstdio>
#include <cstdlib>

// Sizes the scratch on a job's first call, and runs.
template <class Call> void with_scratch(bench_job *job, Call call)
{
    if (job->scratch_used == 0)
        call(nullptr, job->scratch_used);
    size_t bytes = job->scratch_room;
    const cudaError_t error = call(job->scratch, bytes);
    if (error != cudaSuccess) {
        std::fprintf(stderr, "CUB failed: %s\n", cudaGetErrorString(error));
        std::exit(1);
    }
    if (job->host_result) {
        cudaMemcpyAsync(job->host_result, job->out, job->result_bytes, cudaMemcpyDeviceToHost,
                        job->stream);
        cudaStreamSynchronize(job->stream);
    }
}

template <class T> T *output(const bench_job *job)
{
    return static_cast<T *>(job->out);
}
