// cuBLAS's matrix times vector, with one handle made beforehand.
#include "../peer.h"

#include <cublas_v2.h>

#include <type_traits>

template <class T>
static void gemv(bench_job *job, bool transpose, int rows, int columns, const T *a, const T *x,
                 T *y)
{
    static cublasHandle_t handle;
    if (!handle) {
        cublasCreate(&handle);
        cublasSetStream(handle, job->stream);
    }
    const T alpha = 1, beta = 0;
    const cublasOperation_t op = transpose ? CUBLAS_OP_T : CUBLAS_OP_N;
    if constexpr (std::is_same_v<T, float>)
        cublasSgemv(handle, op, rows, columns, &alpha, a, rows, x, 1, &beta, y, 1);
    else
        cublasDgemv(handle, op, rows, columns, &alpha, a, rows, x, 1, &beta, y, 1);
}

#include "gemv.hpp"

const bench_peer *bench_describe_peer()
{
    static const bench_peer peer = {"cuBLAS", true, gemv_works};
    return &peer;
}
