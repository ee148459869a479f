/* Builds product_rows.h for floats. Other items are converted to those. */
#include "matrix/matrix_simd.h"

#include "cpu/simd/target.h"

#if UPS_VECTOR_BYTES == 64
#define FLOATS  16
#define DOUBLES 8
#elif UPS_VECTOR_BYTES == 32
#define FLOATS  8
#define DOUBLES 4
#else
#define FLOATS  4
#define DOUBLES 2
#endif

#define UPS_IN_T  float
#define UPS_T     float
#define UPS_SIZE  4
#define UPS_WIDTH FLOATS
#define UPS_V(f)  f##_f32
#include "matrix/product_rows.h"

#define UPS_IN_T  double
#define UPS_T     double
#define UPS_SIZE  8
#define UPS_WIDTH DOUBLES
#define UPS_V(f)  f##_f64
#include "matrix/product_rows.h"

#define UPS_WIDENS
#define UPS_IN_T  float
#define UPS_T     double
#define UPS_SIZE  8
#define UPS_WIDTH DOUBLES
#define UPS_V(f)  f##_f32_in_f64
#include "matrix/product_rows.h"

UPS_INLINE void update_all(void *y, bool wide, double alpha, const double *restrict sums,
                           double beta, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ups_update(y, i, wide, alpha, sums[i], beta);
}

static void update(const ups_product *job, size_t first, const double *sums, size_t count)
{
    if (job->wide)
        update_all((double *)job->y + first, true, job->alpha, sums, job->beta, count);
    else
        update_all((float *)job->y + first, false, job->alpha, sums, job->beta, count);
}

const ups_matrix_loops UPS_THIS_LEVEL(ups_matrix_loops) = {
    {along_f32, down_f32}, {along_f64, down_f64}, {along_f32_in_f64, down_f32_in_f64}, update};
