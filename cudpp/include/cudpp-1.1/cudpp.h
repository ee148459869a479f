/*
 * The interface of CUDPP 1.1 and 1.1.1, on Upsweep. The calls are those of ../cudpp.h, except that:
 *
 * - There are no instances. A plan works in the CUDA context that is current when it is made.
 * - An unknown handle is CUDPP_ERROR_UNKNOWN, except to the two destroy calls. Those take plans and
 *   matrices alike.
 * - A plan for another algorithm is an illegal configuration, and a lack of memory is unknown.
 */
#ifndef UPSWEEP_CUDPP_H
#define UPSWEEP_CUDPP_H

#include "../cudpp_common.h"

/* One library has both versions, and one program may use both, in separate files. */
#define cudppPlan                       cudpp11Plan
#define cudppDestroyPlan                cudpp11DestroyPlan
#define cudppSetStream                  cudpp11SetStream
#define cudppScan                       cudpp11Scan
#define cudppMultiScan                  cudpp11MultiScan
#define cudppSegmentedScan              cudpp11SegmentedScan
#define cudppCompact                    cudpp11Compact
#define cudppSort                       cudpp11Sort
#define cudppSparseMatrix               cudpp11SparseMatrix
#define cudppDestroySparseMatrix        cudpp11DestroySparseMatrix
#define cudppSparseMatrixVectorMultiply cudpp11SparseMatrixVectorMultiply
#define cudppRand                       cudpp11Rand
#define cudppRandSeed                   cudpp11RandSeed

#ifdef __cplusplus
extern "C" {
#endif

typedef enum CUDPPResult {
    CUDPP_SUCCESS = 0,
    CUDPP_ERROR_INVALID_HANDLE = 1,
    CUDPP_ERROR_ILLEGAL_CONFIGURATION = 2,
    CUDPP_ERROR_UNKNOWN = 9999
} CUDPPResult;

typedef enum CUDPPDatatype {
    CUDPP_CHAR,
    CUDPP_UCHAR,
    CUDPP_INT,
    CUDPP_UINT,
    CUDPP_FLOAT
} CUDPPDatatype;

typedef enum CUDPPOperator { CUDPP_ADD, CUDPP_MULTIPLY, CUDPP_MIN, CUDPP_MAX } CUDPPOperator;

typedef enum CUDPPAlgorithm {
    CUDPP_SCAN,
    CUDPP_SEGMENTED_SCAN,
    CUDPP_COMPACT,
    CUDPP_REDUCE, /**< Refused: this version has no call for it. */
    CUDPP_SORT_RADIX,
    CUDPP_SPMVMULT,
    CUDPP_RAND_MD5,
    CUDPP_ALGORITHM_INVALID
} CUDPPAlgorithm;

typedef struct CUDPPConfiguration {
    CUDPPAlgorithm algorithm;
    CUDPPOperator op;
    CUDPPDatatype datatype;
    unsigned int options;
} CUDPPConfiguration;

CUDPP_DLL CUDPPResult cudppPlan(CUDPPHandle *plan, CUDPPConfiguration config, size_t n, size_t rows,
                                size_t rowPitch);
CUDPP_DLL CUDPPResult cudppDestroyPlan(CUDPPHandle plan);
CUDPP_DLL CUDPPResult cudppSetStream(CUDPPHandle plan, struct CUstream_st *stream);

CUDPP_DLL CUDPPResult cudppScan(CUDPPHandle plan, void *d_out, const void *d_in, size_t n);
CUDPP_DLL CUDPPResult cudppMultiScan(CUDPPHandle plan, void *d_out, const void *d_in, size_t n,
                                     size_t numRows);
CUDPP_DLL CUDPPResult cudppSegmentedScan(CUDPPHandle plan, void *d_out, const void *d_in,
                                         const unsigned int *d_flags, size_t n);
CUDPP_DLL CUDPPResult cudppCompact(CUDPPHandle plan, void *d_out, size_t *d_numValid,
                                   const void *d_in, const unsigned int *d_isValid, size_t n);

/**
 * A stable, ascending sort in place, with 32-bit values unless the plan is for keys only. Integers
 * are ordered by their low `keybits` bits, of which there may be 1 to 32, and floats as a whole.
 */
CUDPP_DLL CUDPPResult cudppSort(CUDPPHandle plan, void *d_keys, void *d_values, int keybits,
                                size_t n);

CUDPP_DLL CUDPPResult cudppSparseMatrix(CUDPPHandle *matrix, CUDPPConfiguration config, size_t nnz,
                                        size_t rows, const void *A, const unsigned int *rowStart,
                                        const unsigned int *column);
CUDPP_DLL CUDPPResult cudppDestroySparseMatrix(CUDPPHandle matrix);
CUDPP_DLL CUDPPResult cudppSparseMatrixVectorMultiply(CUDPPHandle matrix, void *d_y,
                                                      const void *d_x);

CUDPP_DLL CUDPPResult cudppRand(CUDPPHandle plan, void *d_out, size_t n);
CUDPP_DLL CUDPPResult cudppRandSeed(CUDPPHandle plan, unsigned int seed);

#ifdef __cplusplus
}
#endif

#endif
