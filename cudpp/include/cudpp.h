/*
 * The interface of CUDPP 2.3, on Upsweep. Define CUDPP_INTERFACE_1_1 to get that of CUDPP 1.1.
 *
 * Pointers named d_... are on the instance's device, and all others on the host. Counts are in
 * items. On a GPU a call queues its work on the default stream, and need not wait for it. Inputs
 * are never changed, except by a call that works in place. One plan serves one thread at a time.
 * After a failure, ups_last_error in upsweep.h gives the cause.
 */
#ifdef CUDPP_INTERFACE_1_1
#include "cudpp-1.1/cudpp.h"
#endif

#ifndef UPSWEEP_CUDPP_H
#define UPSWEEP_CUDPP_H

#include "cudpp_common.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum CUDPPResult {
    CUDPP_SUCCESS = 0,
    CUDPP_ERROR_INVALID_HANDLE = 1,
    /** Also a call larger than its plan, and a null pointer where data is needed. */
    CUDPP_ERROR_ILLEGAL_CONFIGURATION = 2,
    CUDPP_ERROR_INVALID_PLAN = 3, /**< It is a plan for another algorithm. */
    CUDPP_ERROR_INSUFFICIENT_RESOURCES = 4,
    CUDPP_ERROR_UNKNOWN = 9999
} CUDPPResult;

typedef enum CUDPPDatatype {
    CUDPP_CHAR,
    CUDPP_UCHAR,
    CUDPP_SHORT,
    CUDPP_USHORT,
    CUDPP_INT,
    CUDPP_UINT,
    CUDPP_FLOAT,
    CUDPP_DOUBLE,
    CUDPP_LONGLONG,
    CUDPP_ULONGLONG,
    CUDPP_DATATYPE_INVALID
} CUDPPDatatype;

/** Integers wrap. The identities of min and max are finite, also for floats. */
typedef enum CUDPPOperator {
    CUDPP_ADD,
    CUDPP_MULTIPLY,
    CUDPP_MIN,
    CUDPP_MAX,
    CUDPP_OPERATOR_INVALID
} CUDPPOperator;

typedef enum CUDPPAlgorithm {
    CUDPP_SCAN,
    CUDPP_SEGMENTED_SCAN,
    CUDPP_COMPACT,
    CUDPP_REDUCE,
    CUDPP_SORT_RADIX,
    CUDPP_SORT_MERGE,
    CUDPP_SORT_STRING,
    CUDPP_SPMVMULT,
    CUDPP_RAND_MD5,
    CUDPP_TRIDIAGONAL,
    CUDPP_COMPRESS,
    CUDPP_LISTRANK,
    CUDPP_BWT,
    CUDPP_MTF,
    CUDPP_SA,
    CUDPP_MULTISPLIT,
    CUDPP_ALGORITHM_INVALID
} CUDPPAlgorithm;

/** The bucket of key k, for n keys and m buckets, which take L bits to number. */
typedef enum CUDPPBucketMapper {
    CUDPP_LSB_BUCKET_MAPPER,     /**< Its low L bits, modulo m. */
    CUDPP_MSB_BUCKET_MAPPER,     /**< Its top L bits, modulo m. */
    CUDPP_DEFAULT_BUCKET_MAPPER, /**< (k mod n) / ceil(n / m), as for any unknown mapper. */
    CUDPP_CUSTOM_BUCKET_MAPPER
} CUDPPBucketMapper;

/** An algorithm ignores the fields that it has no use for. */
typedef struct CUDPPConfiguration {
    CUDPPAlgorithm algorithm;
    CUDPPOperator op;
    CUDPPDatatype datatype;
    unsigned int options;
    CUDPPBucketMapper bucket_mapper;
} CUDPPConfiguration;

typedef unsigned int (*BucketMappingFunc)(unsigned int);

/**
 * Makes an instance in this thread's CUDA context, or else in the first GPU's primary one. With
 * UPSWEEP_DEVICE=cpu, or on a machine with no GPU, it runs on the CPU.
 */
CUDPP_DLL CUDPPResult cudppCreate(CUDPPHandle *lib);

/** Its plans stay usable. */
CUDPP_DLL CUDPPResult cudppDestroy(CUDPPHandle lib);

/**
 * Makes a plan for up to `n` items; a reduction, a radix sort and cudppRand also take more. `rows`
 * is the most rows of a scan, or the most buckets of a multisplit. `rowPitch` is in items.
 * On failure `*plan` is CUDPP_INVALID_HANDLE.
 */
CUDPP_DLL CUDPPResult cudppPlan(CUDPPHandle lib, CUDPPHandle *plan, CUDPPConfiguration config,
                                size_t n, size_t rows, size_t rowPitch);

CUDPP_DLL CUDPPResult cudppDestroyPlan(CUDPPHandle plan);

/**
 * Not in CUDPP: queues the later work of a plan, matrix or table on `stream`. They share their
 * scratch among calls, so the caller orders that after any earlier work on another stream.
 */
CUDPP_DLL CUDPPResult cudppSetStream(CUDPPHandle plan, struct CUstream_st *stream);

/** Forward and inclusive, unless the options say otherwise. `d_out` may be `d_in`. */
CUDPP_DLL CUDPPResult cudppScan(CUDPPHandle plan, void *d_out, const void *d_in, size_t n);

/** Scans each row, with a CUDPP_SCAN plan. Both arrays have its pitch. Padding is not written. */
CUDPP_DLL CUDPPResult cudppMultiScan(CUDPPHandle plan, void *d_out, const void *d_in, size_t n,
                                     size_t numRows);

/** A flag that is not 0 marks a segment's lowest index, in both directions. */
CUDPP_DLL CUDPPResult cudppSegmentedScan(CUDPPHandle plan, void *d_out, const void *d_in,
                                         const unsigned int *d_flags, size_t n);

/** Packs the flagged items at the start of `d_out`, which needs room for those alone. */
CUDPP_DLL CUDPPResult cudppCompact(CUDPPHandle plan, void *d_out, size_t *d_numValid,
                                   const void *d_in, const unsigned int *d_isValid, size_t n);

CUDPP_DLL CUDPPResult cudppReduce(CUDPPHandle plan, void *d_out, const void *d_in, size_t n);

/**
 * A stable sort in place, with 32-bit values unless the plan is for keys only. A backward sort
 * gives the forward result reversed, equal keys included. NaN is largest, and zeros are equal.
 */
CUDPP_DLL CUDPPResult cudppRadixSort(CUDPPHandle plan, void *d_keys, void *d_values, size_t n);

/** The same order. Values move if `d_values` is not null, whatever the options. */
CUDPP_DLL CUDPPResult cudppMergeSort(CUDPPHandle plan, void *d_keys, void *d_values, size_t n);

/**
 * Sorts byte offsets, stably and in place, by the strings that start there. A string ends with
 * `termC`, which compares by its own value, or else with the pool.
 */
CUDPP_DLL CUDPPResult cudppStringSort(CUDPPHandle plan, unsigned char *d_pool,
                                      unsigned int *d_address, unsigned char termC, size_t n,
                                      size_t poolBytes);

/**
 * The same for strings of whole words, each of which ends with a word whose lowest byte is 0.
 * `d_values` are offsets in words, and `d_keys` move with them.
 */
CUDPP_DLL CUDPPResult cudppStringSortAligned(CUDPPHandle plan, unsigned int *d_keys,
                                             unsigned int *d_values, unsigned int *d_pool, size_t n,
                                             size_t poolWords);

/** Copies a matrix in compressed rows. `rowStart` has `rows` entries, and not one more. */
CUDPP_DLL CUDPPResult cudppSparseMatrix(CUDPPHandle lib, CUDPPHandle *matrix,
                                        CUDPPConfiguration config, size_t nnz, size_t rows,
                                        const void *A, const unsigned int *rowStart,
                                        const unsigned int *column);

CUDPP_DLL CUDPPResult cudppDestroySparseMatrix(CUDPPHandle matrix);

/** Adds the product to `d_y`: y += A x. */
CUDPP_DLL CUDPPResult cudppSparseMatrixVectorMultiply(CUDPPHandle matrix, void *d_y,
                                                      const void *d_x);

/** Writes `n` words that depend on the seed and `n` alone, so a second call repeats the first. */
CUDPP_DLL CUDPPResult cudppRand(CUDPPHandle plan, void *d_out, size_t n);

/** A plan's seed starts as 0. */
CUDPP_DLL CUDPPResult cudppRandSeed(CUDPPHandle plan, unsigned int seed);

/**
 * Solves a[i] x[i - 1] + b[i] x[i] + c[i] x[i + 1] = d[i] for systems that lie back to back.
 * Each one's first `a` and last `c` are ignored. A singular system is not reported.
 */
CUDPP_DLL CUDPPResult cudppTridiagonal(CUDPPHandle plan, void *d_a, void *d_b, void *d_c, void *d_d,
                                       void *d_x, int systemSize, int numSystems);

/**
 * The Burrows-Wheeler transform, move-to-front, and one Huffman code in blocks of 4,096 symbols.
 * `d_hist` has 256 words, and `d_encodeOffset` one for each block. 1,537 words of `d_compressed`
 * for each block are enough. `d_histSize` is never touched.
 */
CUDPP_DLL CUDPPResult cudppCompress(CUDPPHandle plan, unsigned char *d_in, int *d_bwtIndex,
                                    unsigned int *d_histSize, unsigned int *d_hist,
                                    unsigned int *d_encodeOffset, unsigned int *d_compressedSize,
                                    unsigned int *d_compressed, size_t n);

/** Orders suffixes, and not rotations. `*d_index` gets the rank of the whole input. */
CUDPP_DLL CUDPPResult cudppBurrowsWheelerTransform(CUDPPHandle plan, unsigned char *d_in,
                                                   unsigned char *d_out, int *d_index, size_t n);

CUDPP_DLL CUDPPResult cudppMoveToFrontTransform(CUDPPHandle plan, unsigned char *d_in,
                                                unsigned char *d_out, size_t n);

/** Writes the values in the order of a list. `d_next` holds an int for each, -1 for the last. */
CUDPP_DLL CUDPPResult cudppListRank(CUDPPHandle plan, void *d_ranked, void *d_values, void *d_next,
                                    size_t head, size_t n);

/** Writes n + 1 to `d_out[0]`, and after that where each suffix starts, counted from 0. */
CUDPP_DLL CUDPPResult cudppSuffixArray(CUDPPHandle plan, unsigned char *d_in, unsigned int *d_out,
                                       size_t n);

/** A stable partition in place. Values move only with CUDPP_OPTION_KEY_VALUE_PAIRS. */
CUDPP_DLL CUDPPResult cudppMultiSplit(CUDPPHandle plan, unsigned int *d_keys,
                                      unsigned int *d_values, size_t n, size_t numBuckets);

/** Not in CUDPP: the work of a custom mapper on a GPU, which cudpp_mapper.cuh does. */
typedef struct CUDPPLabelling {
    void *d_labels; /**< Gets the lesser of f(key) and `lastBucket`, for each key. */
    const unsigned int *d_keys;
    size_t n;
    BucketMappingFunc f;
    unsigned int lastBucket;
    unsigned int labelBytes; /**< 1, 2 or 4. */
    struct CUstream_st *stream;
} CUDPPLabelling;

/** Queues that work, and returns a cudaError_t. */
typedef int (*CUDPPLabeller)(const CUDPPLabelling *job);

CUDPP_DLL CUDPPResult cudppMultiSplitWithLabeller(CUDPPHandle plan, unsigned int *d_keys,
                                                  unsigned int *d_values, size_t n,
                                                  size_t numBuckets, BucketMappingFunc f,
                                                  CUDPPLabeller labeller);

#ifndef __CUDACC__
/**
 * As cudppMultiSplit, but a plan with CUDPP_CUSTOM_BUCKET_MAPPER puts key k in bucket f(k), or in
 * the last one if that is out of range.
 *
 * On the CPU `f` is a host function, which several threads call. On a GPU it is the device address
 * of a __device__ function. Make the call in the file that defines that, or else build the program
 * as relocatable device code, with this header in any file that nvcc compiles.
 */
CUDPP_DLL CUDPPResult cudppMultiSplitCustomBucketMapper(CUDPPHandle plan, unsigned int *d_keys,
                                                        unsigned int *d_values, size_t n,
                                                        size_t numBuckets, BucketMappingFunc f);
#endif

#ifdef __cplusplus
}
#endif

#ifdef __CUDACC__
#include "cudpp_mapper.cuh"
#endif

#endif
