/* Sparse matrices. */
#include "plan.h"

typedef struct request {
    CUDPPConfiguration config;
    size_t entries, rows;
    const void *values;
    const unsigned int *starts, *columns;
} request;

static ups_status check(const cudpp_object *matrix, const request *asked)
{
    if (asked->config.algorithm != CUDPP_SPMVMULT)
        return cudpp_refuse("a sparse matrix's algorithm must be CUDPP_SPMVMULT");
    if (ups_type_size(matrix->type) < sizeof(int32_t))
        return cudpp_refuse("a sparse matrix's datatype must have 32 or 64 bits");
    if (asked->entries == 0 || asked->rows == 0 || asked->rows > UPS_MAX_SPARSE_SIDE)
        return cudpp_refuse("a sparse matrix needs an entry, and 1 to %d rows",
                            UPS_MAX_SPARSE_SIDE);
    if (!asked->values || !asked->starts || !asked->columns)
        return cudpp_refuse("one of the matrix's arrays is NULL");
    for (size_t row = 0; row < asked->rows; row++)
        if (asked->starts[row] > (row + 1 < asked->rows ? asked->starts[row + 1] : asked->entries))
            return cudpp_refuse("rowStart[%zu] is past the next row's start, or past nnz", row);
    return UPS_OK;
}

/* CUDPP has no offset after the last row, and no count of columns. */
static ups_status init(cudpp_object *matrix, const void *given)
{
    const request *asked = given;
    cudpp_configure(matrix, asked->config);
    TRY(check(matrix, asked));
    const size_t skipped = asked->starts[0];
    unsigned int last_column = 0;
    for (size_t i = skipped; i < asked->entries; i++)
        last_column = asked->columns[i] > last_column ? asked->columns[i] : last_column;

    uint64_t *offsets = malloc((asked->rows + 1) * sizeof *offsets);
    if (!offsets)
        return cudpp_fail(UPS_ERROR_MEMORY, "out of host memory for %zu rows", asked->rows);
    for (size_t row = 0; row <= asked->rows; row++)
        offsets[row] = (row < asked->rows ? asked->starts[row] : asked->entries) - skipped;
    const ups_sparse_desc desc = {
        .type = matrix->type,
        .rows = asked->rows,
        .columns = (size_t)last_column + 1,
        .entries = asked->entries - skipped,
        .offsets = offsets,
        .indices = asked->columns + skipped,
        .values = (const char *)asked->values + skipped * ups_type_size(matrix->type),
        .index_type = UPS_U32,
        .offset_type = UPS_U64,
    };
    const ups_status status = ups_plan_sparse(&matrix->main, matrix->device, &desc);
    free(offsets);
    return status;
}

CUDPPResult cudppSparseMatrix(CUDPPHandle lib, CUDPPHandle *matrix, CUDPPConfiguration config,
                              size_t nnz, size_t rows, const void *A, const unsigned int *rowStart,
                              const unsigned int *column)
{
    const request asked = {config, nnz, rows, A, rowStart, column};
    return cudpp_result_of(cudpp_make(matrix, lib, CUDPP_PLAN, init, &asked));
}

CUDPPResult cudppDestroySparseMatrix(CUDPPHandle matrix)
{
    USE_PLAN(held, matrix, CUDPP_SPMVMULT);
    return cudpp_result_of(ups_plan_destroy(matrix));
}

CUDPPResult cudppSparseMatrixVectorMultiply(CUDPPHandle matrix, void *d_y, const void *d_x)
{
    static const union {
        uint32_t narrow;
        uint64_t wide;
        float single;
        double twice;
    } ones[] = {
        [UPS_I32] = {.narrow = 1}, [UPS_U32] = {.narrow = 1}, [UPS_I64] = {.wide = 1},
        [UPS_U64] = {.wide = 1},   [UPS_F32] = {.single = 1}, [UPS_F64] = {.twice = 1},
    };
    USE_PLAN(held, matrix, CUDPP_SPMVMULT);
    const ups_sparse_args args = {d_y, d_x, held->stream, .beta = &ones[held->type]};
    return cudpp_result_of(ups_sparse_multiply_with(held->main, &args));
}
