/* Builds product.h for every kind of matrix. */
#include "sparse/sparse_simd.h"

#include "cpu/simd/target.h"
#include "cpu/words.h"

/* The processor's own prefetching falls behind among all the loads from x. */
UPS_INLINE void read_ahead(const void *stream, size_t bytes)
{
    enum { LINE_BYTES = 64, AHEAD_BYTES = 4096 };
    for (size_t at = 0; at < bytes; at += LINE_BYTES)
        __builtin_prefetch((const void *)((uintptr_t)stream + at + AHEAD_BYTES));
}

/* Keeps the compiler from making vectors of a loop that is too short to gain by them. */
UPS_INLINE size_t opaque(size_t index)
{
    __asm__("" : "+r"(index));
    return index;
}

static void find_rows(uint32_t *restrict rows, ups_sparse_slice slice, const uint32_t *tags)
{
    for (size_t lane = 0; lane < UPS_SLICE_LANES; lane++)
        rows[lane] = ups_row_of(slice, tags[lane]);
}

#define UPS_T       uint32_t
#define UPS_ACC_T   uint32_t
#define UPS_NAME(f) f##_u32
#include "sparse/product.h"

#define UPS_T       uint64_t
#define UPS_ACC_T   uint64_t
#define UPS_NAME(f) f##_u64
#include "sparse/product.h"

#define UPS_T       float
#define UPS_ACC_T   float
#define UPS_NAME(f) f##_f32
#include "sparse/product.h"

#define UPS_T       double
#define UPS_ACC_T   double
#define UPS_NAME(f) f##_f64
#include "sparse/product.h"

#define UPS_T       float
#define UPS_ACC_T   double
#define UPS_WIDENS  1
#define UPS_NAME(f) f##_f32_in_f64
#include "sparse/product.h"

const ups_sparse_loops UPS_THIS_LEVEL(ups_sparse_loops) = {&loops_u32, &loops_u64, &loops_f32,
                                                           &loops_f64, &loops_f32_in_f64};
