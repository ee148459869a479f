/* Moves tiles between the caller's arrays and vectors with a lane for each, for UPS_REAL_BYTES. */
#ifndef UPS_TRIDIAGONAL_BUNDLE_SIMD_H
#define UPS_TRIDIAGONAL_BUNDLE_SIMD_H

#include "cpu/simd/target.h"
#include "generic/systems.h"
#include "runtime/numbers.h"
#include "tridiagonal/tridiagonal_simd.h"

#if UPS_VECTOR_BYTES == 16 * UPS_REAL_BYTES
#define LANES 16
#elif UPS_VECTOR_BYTES == 8 * UPS_REAL_BYTES
#define LANES 8
#elif UPS_VECTOR_BYTES == 4 * UPS_REAL_BYTES
#define LANES 4
#else
#define LANES 2
#endif

#if UPS_REAL_BYTES == 4
#define X86_REAL(name) UPS_X86(name##_ps)
#else
#define X86_REAL(name) UPS_X86(name##_pd)
#endif

#define UPS_V(f) vector_##f
typedef ups_real vector __attribute__((vector_size(UPS_VECTOR_BYTES)));
typedef UPS_PASTE(ups_mask_, UPS_REAL_BYTES) vector_mask
    __attribute__((vector_size(UPS_VECTOR_BYTES)));

UPS_INLINE vector splat(ups_real value)
{
    return value - (vector){0};
}

UPS_INLINE vector vector_less(vector a, vector b, vector c)
{
    return a - b * c;
}

UPS_INLINE vector vector_inverse(vector a)
{
    return 1 / a;
}

UPS_INLINE vector vector_magnitude(vector a)
{
    return (vector)((vector_mask)a & ~(vector_mask)splat(-0.0F));
}

/* Gives `b` if either is NaN, as does the next. */
UPS_INLINE vector vector_larger(vector a, vector b)
{
#ifdef UPS_X86
    return X86_REAL(max)(a, b);
#else
    return (vector)(((vector_mask)a & (a > b)) | ((vector_mask)b & ~(a > b)));
#endif
}

UPS_INLINE vector vector_number(vector a)
{
    return -vector_larger(-a, splat(-INFINITY));
}

UPS_INLINE vector vector_unless_above(vector a, vector b, vector c)
{
    return (vector)((vector_mask)a | (b > c));
}

UPS_INLINE vector vector_either(vector_mask first, vector a, vector b)
{
    return (vector)(((vector_mask)a & first) | ((vector_mask)b & ~first));
}

UPS_INLINE vector vector_counterweight(vector a)
{
    const vector_mask exponent = (vector_mask)a & UPS_EXPONENT;
    const vector_mask of_subnormals = (exponent == 0) & (UPS_EXPONENT & -UPS_EXPONENT);
    return (vector)(UPS_EXPONENT - (exponent | of_subnormals));
}

#define UPS_T       vector
#define UPS_NAME(f) vector_##f
#include "generic/elimination.h"

UPS_INLINE void transpose(vector square[LANES])
{
#pragma GCC unroll 4
    for (int round = 1; round < LANES; round *= 2) {
        vector dealt[LANES];
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES / 2; i++) {
            dealt[i] = UPS_SHUFFLE(square[2 * i], square[2 * i + 1], LANES, 0, 2);
            dealt[i + LANES / 2] = UPS_SHUFFLE(square[2 * i], square[2 * i + 1], LANES, 1, 2);
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < LANES; i++)
            square[i] = dealt[i];
    }
}

static __attribute__((noinline)) vector load_last(const ups_real *array, size_t at, size_t end)
{
    vector items = {0};
    for (size_t lane = 0; at + lane < end; lane++)
        items[lane] = array[at + lane];
    return items;
}

/* Lanes may come from the next system, but none from past the array's `end`. */
UPS_INLINE vector load(const ups_real *array, size_t at, size_t end)
{
    vector items;
    if (at + LANES > end)
        return load_last(array, at, end);
    memcpy(&items, array + at, sizeof items);
    return items;
}

UPS_INLINE void store(ups_real *to, vector items, size_t count)
{
#ifdef __AVX512F__
    X86_REAL(mask_storeu)(to, (1U << ups_min(count, LANES)) - 1, items);
#else
    if (count >= LANES)
        memcpy(to, &items, sizeof items);
    else
        memcpy(to, &items, count * sizeof *to);
#endif
}

/* Interleaved, it has the same tile of neighbouring systems. Idle lanes repeat the last one. */
typedef struct bundle {
    size_t lanes;
    size_t system[LANES], tile[LANES];
    size_t count[LANES]; /* Of the system's equations in the tile. */
    size_t start[LANES], matrix_start[LANES];
} bundle;

static size_t count_bundles(const ups_solver_job *job)
{
    const size_t systems = job->batch.systems;
    return job->batch.interleaved ? ups_divide_up(systems, LANES) * job->tiles
                                  : ups_divide_up(systems * job->tiles, LANES);
}

static void find_bundle(bundle *it, const ups_solver_job *job, size_t index)
{
    const ups_batch *batch = &job->batch;
    const size_t across = ups_divide_up(batch->systems, LANES);
    size_t system = batch->interleaved ? index % across * LANES : index * LANES / job->tiles;
    size_t tile = batch->interleaved ? index / across : index * LANES % job->tiles;
    it->lanes = ups_min(LANES, batch->interleaved ? batch->systems - system
                                                  : batch->systems * job->tiles - index * LANES);
    for (size_t lane = 0; lane < LANES; lane++) {
        const size_t first = tile * job->tile_size;
        it->system[lane] = system;
        it->tile[lane] = tile;
        it->count[lane] = ups_min(job->tile_size, batch->size - first);
        it->start[lane] =
            batch->interleaved ? first * batch->systems + system : system * batch->size + first;
        it->matrix_start[lane] = batch->one_matrix ? first : it->start[lane];
        if (lane + 1 < it->lanes && (batch->interleaved || ++tile == job->tiles)) {
            tile = batch->interleaved ? tile : 0;
            system++;
        }
    }
}

/* Fills one field of the equations. */
static void read_across(vector *field, size_t rows, const ups_real *array, const size_t *starts,
                        size_t end)
{
    for (size_t row = 0; row < rows; row += LANES) {
        vector square[LANES];
#pragma GCC unroll 16
        for (size_t lane = 0; lane < LANES; lane++)
            square[lane] = load(array, starts[lane] + row, end);
        transpose(square);
#pragma GCC unroll 16
        for (size_t i = 0; i < LANES; i++)
            field[4 * (row + i)] = square[i];
    }
}

static void read_bundle(vector_equation *equations, const ups_solver_job *job, const bundle *it)
{
    const ups_batch *batch = &job->batch;
    const ups_real *arrays[] = {batch->lower, batch->diagonal, batch->upper, batch->rhs};
    for (size_t i = 0; i < UPS_COUNT_OF(arrays); i++) {
        const bool is_shared = batch->one_matrix && arrays + i != &arrays[3];
        const size_t *starts = is_shared ? it->matrix_start : it->start;
        const size_t end = batch->size * (is_shared ? 1 : batch->systems);
        vector *field = (vector *)equations + i;
        if (!batch->interleaved)
            read_across(field, job->tile_size, arrays[i], starts, end);
        for (size_t row = 0; batch->interleaved && row < it->count[0]; row++)
            field[4 * row] = is_shared ? splat(arrays[i][*starts + row])
                                       : load(arrays[i], *starts + row * batch->systems, end);
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        if (it->tile[lane] == 0)
            equations[0].lower[lane] = 0;
        if (it->tile[lane] == job->tiles - 1)
            equations[it->count[lane] - 1].upper[lane] = 0;
        for (vector_equation *past = equations + it->count[lane]; past < equations + job->tile_size;
             past++) {
            past->lower[lane] = past->upper[lane] = past->rhs[lane] = 0;
            past->diagonal[lane] = 1;
        }
    }
}

/* Memory would idle while a bundle is eliminated, so each row asks for a share of the next one. */
UPS_INLINE void ask_ahead(const ups_solver_job *job, const bundle *it, size_t row, bool writes)
{
    const ups_batch *batch = &job->batch;
    const size_t own =
        batch->interleaved ? it->start[0] + row * batch->systems : it->start[0] + row * LANES;
    const size_t next = batch->interleaved
                            ? own + LANES
                            : it->start[LANES - 1] + it->count[LANES - 1] + row * LANES;
    const void *arrays[] = {batch->rhs, batch->lower, batch->diagonal, batch->upper};
    for (size_t i = 0; i < UPS_COUNT_OF(arrays); i++)
        if (i == 0 || !batch->one_matrix)
            __builtin_prefetch((const void *)((uintptr_t)arrays[i] + next * sizeof(ups_real)), 0,
                               2);
    if (writes)
        __builtin_prefetch((const void *)((uintptr_t)batch->x + own * sizeof(ups_real)), 1, 2);
}

static void write_bundle(const ups_solver_job *job, const bundle *it, const vector *unknowns)
{
    ups_real *x = job->batch.x;
    if (job->batch.interleaved) {
        for (size_t row = 0; row < it->count[0]; row++)
            store(x + it->start[0] + row * job->batch.systems, unknowns[row], it->lanes);
        return;
    }
    for (size_t row = 0; row < job->tile_size; row += LANES) {
        vector square[LANES];
        memcpy(square, unknowns + row, sizeof square);
        transpose(square);
#pragma GCC unroll 16
        for (size_t lane = 0; lane < LANES; lane++)
            if (lane < it->lanes && row < it->count[lane])
                store(x + it->start[lane] + row, square[lane], it->count[lane] - row);
    }
}

#endif
