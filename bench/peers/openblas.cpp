// OpenBLAS's matrix times vector, on its own threads.
#include "../peer.h"

#include <cblas.h>

#include <type_traits>

template <class T>
static void gemv(bench_job *, bool transpose, int rows, int columns, const T *a, const T *x, T *y)
{
    const CBLAS_TRANSPOSE op = transpose ? CblasTrans : CblasNoTrans;
    if constexpr (std::is_same_v<T, float>)
        cblas_sgemv(CblasColMajor, op, rows, columns, 1, a, rows, x, 1, 0, y, 1);
    else
        cblas_dgemv(CblasColMajor, op, rows, columns, 1, a, rows, x, 1, 0, y, 1);
}

#include "gemv.hpp"

const bench_peer *bench_describe_peer()
{
    static const bench_peer peer = {"OpenBLAS", false, gemv_works};
    return &peer;
}
