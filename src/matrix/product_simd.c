/* Builds product_rows.h for floats. Other items are converted to those. */
#include "matrix/matrix_simd.h"

#include "matrix/reals.h"

/* Unlike those of UPS_SHUFFLE, these lanes need not be constants. */
#ifdef __clang__
#define UPS_PICK_LANES __builtin_shufflevector
#else
#define UPS_PICK_LANES __builtin_shuffle
#endif

enum { LINE_BYTES = 64 };

UPS_INLINE void prefetch_rows(size_t ahead, const void *items, size_t rows, size_t bytes_apart)
{
    if (ahead == 0)
        return;
#pragma GCC unroll 8
    for (size_t k = 0; k < rows; k++)
        __builtin_prefetch((const void *)((uintptr_t)items + ahead + k * bytes_apart));
}

#define UPS_IN_T  float
#define UPS_T     float
#define UPS_SIZE  4
#define UPS_WIDTH UPS_FLOATS
#define UPS_V(f)  f##_f32
#include "matrix/product_rows.h"

#define UPS_IN_T  double
#define UPS_T     double
#define UPS_SIZE  8
#define UPS_WIDTH UPS_DOUBLES
#define UPS_V(f)  f##_f64
#include "matrix/product_rows.h"

#define UPS_IN_T  float
#define UPS_T     double
#define UPS_SIZE  8
#define UPS_WIDTH UPS_DOUBLES
#define UPS_V(f)  f##_f32_in_f64
#include "matrix/product_rows.h"

UPS_INLINE void update_all(void *y, bool wide_y, const ups_product *job, const void *restrict sums,
                           bool wide, size_t count)
{
    const double alpha = job->alpha;
    const double beta = job->beta;
    for (size_t i = 0; i < count; i++)
        ups_update(y, i, wide_y, alpha, ups_real_at(sums, i, wide), beta);
}

static void update(const ups_product *job, size_t first, const void *sums, bool wide, size_t count)
{
    if (job->wide)
        update_all((double *)job->y + first, true, job, sums, wide, count);
    else
        update_all((float *)job->y + first, false, job, sums, wide, count);
}

const ups_matrix_loops UPS_THIS_LEVEL(ups_matrix_loops) = {
    {along_f32, down_f32, packed_pitch_f32},
    {along_f64, down_f64, packed_pitch_f64},
    {along_f32_in_f64, down_f32_in_f64, packed_pitch_f32_in_f64},
    update};
