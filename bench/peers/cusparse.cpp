// cuSPARSE, with its descriptors, preprocessing and scratch made on a job's first call. Its
// tridiagonal solvers work in place; only that first call copies their input, so they get it free.
#include "../sparse.h"
#include "offer.hpp"

#include <cuda_runtime_api.h>
#include <cusparse.h>

#include <cstdio>
#include <cstdlib>

namespace
{

void check(cusparseStatus_t status)
{
    if (status != CUSPARSE_STATUS_SUCCESS) {
        std::fprintf(stderr, "cuSPARSE failed: %s\n", cusparseGetErrorString(status));
        std::exit(1);
    }
}

cusparseHandle_t handle;

bool is_first_call(bench_job *job)
{
    if (job->scratch_used > 0)
        return false;
    if (!handle)
        check(cusparseCreate(&handle));
    check(cusparseSetStream(handle, job->stream));
    return true;
}

template <class T, cudaDataType type> void multiply(bench_job *job)
{
    static cusparseSpMatDescr_t matrix;
    static cusparseDnVecDescr_t x, y;
    const T one = 1, zero = 0;
    const auto call = [&](auto function, auto scratch) {
        check(function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, x, &zero, y, type,
                       CUSPARSE_SPMV_ALG_DEFAULT, scratch));
    };
    if (is_first_call(job)) {
        const bench_csr csr = bench_csr_in(job->other, job->count, job->other_count);
        check(cusparseCreateCsr(&matrix, job->count, job->count, job->other_count, csr.offsets,
                                csr.indices, csr.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_BASE_ZERO, type));
        check(cusparseCreateDnVec(&x, job->count, const_cast<void *>(job->in), type));
        check(cusparseCreateDnVec(&y, job->count, job->out, type));
        call(cusparseSpMV_bufferSize, &job->scratch_used);
        call(cusparseSpMV_preprocess, job->scratch);
        job->scratch_used += job->scratch_used == 0;
    }
    call(cusparseSpMV, job->scratch);
}

template <class T> T *diagonal(const bench_job *job, size_t which)
{
    return static_cast<T *>(bench_diagonal(job, which, sizeof(T)));
}

void copy(const bench_job *job, void *to, const void *from, size_t bytes)
{
    cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, job->stream);
}

template <class T, auto size_scratch, auto solve> void solve_contiguous(bench_job *job)
{
    const int size = job->other_count, systems = job->count / size;
    const auto call = [&](auto function, auto scratch) {
        check(function(handle, size, diagonal<T>(job, 0), diagonal<T>(job, 1), diagonal<T>(job, 2),
                       static_cast<T *>(job->out), systems, size, scratch));
    };
    if (is_first_call(job)) {
        copy(job, job->out, job->in, job->result_bytes);
        call(size_scratch, &job->scratch_used);
        job->scratch_used += job->scratch_used == 0;
    }
    call(solve, job->scratch);
}

// Thomas's method, its fastest, which overwrites the upper diagonal too.
template <class T, auto size_scratch, auto solve> void solve_interleaved(bench_job *job)
{
    const int size = job->other_count, systems = job->count / size;
    const auto call = [&](auto function, auto scratch) {
        check(function(handle, 0, size, diagonal<T>(job, 0), diagonal<T>(job, 1), spare<T>(job),
                       static_cast<T *>(job->out), systems, scratch));
    };
    if (is_first_call(job)) {
        copy(job, job->out, job->in, job->result_bytes);
        copy(job, job->spare, diagonal<T>(job, 2), job->result_bytes);
        call(size_scratch, &job->scratch_used);
        job->scratch_used += job->scratch_used == 0;
    }
    call(solve, job->scratch);
}

const offer works = {
    {"SpMV f32", multiply<float, CUDA_R_32F>},
    {"SpMV f64", multiply<double, CUDA_R_64F>},
    {"tridiagonal f32",
     solve_contiguous<float, cusparseSgtsv2StridedBatch_bufferSizeExt, cusparseSgtsv2StridedBatch>},
    {"tridiagonal f64", solve_contiguous<double, cusparseDgtsv2StridedBatch_bufferSizeExt,
                                         cusparseDgtsv2StridedBatch>},
    {"interleaved tridiagonal f32",
     solve_interleaved<float, cusparseSgtsvInterleavedBatch_bufferSizeExt,
                       cusparseSgtsvInterleavedBatch>},
    {"interleaved tridiagonal f64",
     solve_interleaved<double, cusparseDgtsvInterleavedBatch_bufferSizeExt,
                       cusparseDgtsvInterleavedBatch>},
};

} // namespace

const bench_peer *bench_describe_peer()
{
    static const bench_peer peer = {"cuSPARSE", true, offered_works.data()};
    return &peer;
}
