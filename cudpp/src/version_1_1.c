/* The 1.1 interface, through that of 2.3. Each of its plans has an instance to itself. */
#include "plan.h"

/* cudpp-1.1/cudpp.h declares these functions, and its names cannot share a file with 2.3's. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

typedef struct old_configuration {
    unsigned int algorithm, op, datatype, options;
} old_configuration;

static CUDPPConfiguration translate(old_configuration old)
{
    static const CUDPPAlgorithm algorithms[] = {
        CUDPP_SCAN,       CUDPP_SEGMENTED_SCAN, CUDPP_COMPACT,  CUDPP_ALGORITHM_INVALID,
        CUDPP_SORT_RADIX, CUDPP_SPMVMULT,       CUDPP_RAND_MD5,
    };
    static const CUDPPDatatype datatypes[] = {CUDPP_CHAR, CUDPP_UCHAR, CUDPP_INT, CUDPP_UINT,
                                              CUDPP_FLOAT};
    CUDPPConfiguration config = {CUDPP_ALGORITHM_INVALID, (CUDPPOperator)old.op,
                                 CUDPP_DATATYPE_INVALID, .options = old.options};
    if (old.algorithm < COUNT_OF(algorithms))
        config.algorithm = algorithms[old.algorithm];
    if (old.datatype < COUNT_OF(datatypes))
        config.datatype = datatypes[old.datatype];
    if (config.algorithm == CUDPP_SORT_RADIX && !(old.options & CUDPP_OPTION_FORWARD))
        config.options &= ~(unsigned int)CUDPP_OPTION_BACKWARD;
    return config;
}

static CUDPPResult old_result(CUDPPResult result)
{
    switch (result) {
    case CUDPP_SUCCESS:
        return CUDPP_SUCCESS;
    case CUDPP_ERROR_ILLEGAL_CONFIGURATION:
    case CUDPP_ERROR_INVALID_PLAN:
        return CUDPP_ERROR_ILLEGAL_CONFIGURATION;
    default:
        return CUDPP_ERROR_UNKNOWN;
    }
}

static CUDPPResult open_instance(CUDPPHandle *lib, CUDPPHandle *to_make)
{
    if (to_make)
        *to_make = CUDPP_INVALID_HANDLE;
    return cudppCreate(lib);
}

CUDPP_DLL CUDPPResult cudpp11Plan(CUDPPHandle *plan, old_configuration config, size_t n,
                                  size_t rows, size_t rowPitch)
{
    CUDPPHandle lib;
    if (open_instance(&lib, plan) != CUDPP_SUCCESS)
        return CUDPP_ERROR_UNKNOWN;
    const CUDPPResult result = cudppPlan(lib, plan, translate(config), n, rows, rowPitch);
    cudppDestroy(lib);
    return old_result(result);
}

CUDPP_DLL CUDPPResult cudpp11SparseMatrix(CUDPPHandle *matrix, old_configuration config, size_t nnz,
                                          size_t rows, const void *A, const unsigned int *rowStart,
                                          const unsigned int *column)
{
    CUDPPHandle lib;
    if (open_instance(&lib, matrix) != CUDPP_SUCCESS)
        return CUDPP_ERROR_UNKNOWN;
    const CUDPPResult result =
        cudppSparseMatrix(lib, matrix, translate(config), nnz, rows, A, rowStart, column);
    cudppDestroy(lib);
    return old_result(result);
}

CUDPP_DLL CUDPPResult cudpp11DestroyPlan(CUDPPHandle plan)
{
    return cudpp_destroy(plan, CUDPP_PLAN);
}

CUDPP_DLL CUDPPResult cudpp11DestroySparseMatrix(CUDPPHandle matrix)
{
    return cudpp_destroy(matrix, CUDPP_PLAN);
}

static CUDPPResult sort_by_bits(CUDPPHandle plan, void *keys, void *values, int bits, size_t count)
{
    USE_PLAN(held, plan, CUDPP_SORT_RADIX);
    if (held->type == UPS_F32)
        bits = 32;
    if (bits < 1 || bits > 32)
        CHECK(cudpp_refuse("keybits is %d, and may be 1 to 32", bits));
    const bool takes_all = (size_t)bits >= 8 * ups_type_size(held->type);
    return cudpp_result_of(cudpp_radix_sort(held, keys, values, takes_all ? 0 : bits, count));
}

CUDPP_DLL CUDPPResult cudpp11Sort(CUDPPHandle plan, void *d_keys, void *d_values, int keybits,
                                  size_t n)
{
    return old_result(sort_by_bits(plan, d_keys, d_values, keybits, n));
}

CUDPP_DLL CUDPPResult cudpp11SetStream(CUDPPHandle plan, struct CUstream_st *stream)
{
    return old_result(cudppSetStream(plan, stream));
}

CUDPP_DLL CUDPPResult cudpp11Scan(CUDPPHandle plan, void *d_out, const void *d_in, size_t n)
{
    return old_result(cudppScan(plan, d_out, d_in, n));
}

CUDPP_DLL CUDPPResult cudpp11MultiScan(CUDPPHandle plan, void *d_out, const void *d_in, size_t n,
                                       size_t numRows)
{
    return old_result(cudppMultiScan(plan, d_out, d_in, n, numRows));
}

CUDPP_DLL CUDPPResult cudpp11SegmentedScan(CUDPPHandle plan, void *d_out, const void *d_in,
                                           const unsigned int *d_flags, size_t n)
{
    return old_result(cudppSegmentedScan(plan, d_out, d_in, d_flags, n));
}

CUDPP_DLL CUDPPResult cudpp11Compact(CUDPPHandle plan, void *d_out, size_t *d_numValid,
                                     const void *d_in, const unsigned int *d_isValid, size_t n)
{
    return old_result(cudppCompact(plan, d_out, d_numValid, d_in, d_isValid, n));
}

CUDPP_DLL CUDPPResult cudpp11SparseMatrixVectorMultiply(CUDPPHandle matrix, void *d_y,
                                                        const void *d_x)
{
    return old_result(cudppSparseMatrixVectorMultiply(matrix, d_y, d_x));
}

CUDPP_DLL CUDPPResult cudpp11Rand(CUDPPHandle plan, void *d_out, size_t n)
{
    return old_result(cudppRand(plan, d_out, n));
}

CUDPP_DLL CUDPPResult cudpp11RandSeed(CUDPPHandle plan, unsigned int seed)
{
    return old_result(cudppRandSeed(plan, seed));
}
