/*
 * The steps on tridiagonal systems that one thread takes: joining a long system's tiles, judging
 * an answer, and solving again with pivoting.
 *
 *   UPS_REAL_BYTES  4 or 8
 */
#ifndef UPS_GENERIC_SYSTEMS_H
#define UPS_GENERIC_SYSTEMS_H

#include "tridiagonal/tridiagonal_launch.h"

#if UPS_REAL_BYTES == 4
typedef float ups_real;
typedef uint32_t ups_real_bits;
#define UPS_EXPONENT   0x7f800000
#define UPS_EPSILON    FLT_EPSILON
#define UPS_LEAST_LEFT 0x1p-13F
#define UPS_MATH(name) name##f
#else
typedef double ups_real;
typedef uint64_t ups_real_bits;
#define UPS_EXPONENT   0x7ff0000000000000
#define UPS_EPSILON    DBL_EPSILON
#define UPS_LEAST_LEFT 0x1p-30
#define UPS_MATH(name) name
#endif
#define UPS_MOST_GROWTH 64

UPS_INLINE ups_real ups_less(ups_real a, ups_real b, ups_real c)
{
#ifdef __CUDACC_RTC__
    return UPS_MATH(fma)(-b, c, a);
#else
    return a - b * c;
#endif
}

UPS_INLINE ups_real ups_inverse(ups_real a)
{
#if defined(__CUDACC_RTC__) && UPS_REAL_BYTES == 4
    return ups_near_inverse(a);
#else
    return 1 / a;
#endif
}

UPS_INLINE ups_real ups_magnitude(ups_real a)
{
    return UPS_MATH(fabs)(a);
}

UPS_INLINE ups_real ups_larger(ups_real a, ups_real b)
{
#if defined(__CUDACC_RTC__) && UPS_REAL_BYTES == 4
    return fmaxf(a, b);
#else
    return a > b ? a : b;
#endif
}

UPS_INLINE ups_real ups_number(ups_real a)
{
    return a < INFINITY ? a : INFINITY;
}

UPS_INLINE ups_real ups_unless_above(ups_real a, ups_real b, ups_real c)
{
    return b > c ? NAN : a;
}

typedef bool ups_mask;

UPS_INLINE ups_real ups_either(bool first, ups_real a, ups_real b)
{
    return first ? a : b;
}

UPS_INLINE ups_real ups_counterweight(ups_real a)
{
    const ups_real_bits least_normal = UPS_EXPONENT & -UPS_EXPONENT;
    ups_real_bits bits;
    memcpy(&bits, &a, sizeof bits);
    bits = UPS_EXPONENT - (bits < least_normal ? least_normal : bits & UPS_EXPONENT);
    memcpy(&a, &bits, sizeof a);
    return a;
}

#define UPS_T       ups_real
#define UPS_NAME(f) ups_##f
#include "generic/elimination.h"

/* One system. */
typedef struct ups_system {
    ups_real *x;
    const ups_real *lower, *diagonal, *upper, *rhs;
    uint64_t size, step, matrix_step;
} ups_system;

UPS_INLINE ups_system ups_system_at(ups_batch batch, uint64_t index)
{
    const uint64_t start = batch.interleaved ? index : index * batch.size;
    const uint64_t matrix_start = batch.one_matrix ? 0 : start;
    const uint64_t step = batch.interleaved ? batch.systems : 1;
    const ups_system system = {(ups_real *)batch.x + start,
                               (const ups_real *)batch.lower + matrix_start,
                               (const ups_real *)batch.diagonal + matrix_start,
                               (const ups_real *)batch.upper + matrix_start,
                               (const ups_real *)batch.rhs + start,
                               batch.size,
                               step,
                               batch.one_matrix ? 1 : step};
    return system;
}

/* Past the system's end it is x = 0. */
UPS_INLINE ups_equation ups_equation_at(ups_system system, uint64_t i)
{
    const uint64_t at = i * system.matrix_step;
    const ups_equation it = {i > 0 && i < system.size ? system.lower[at] : 0,
                             i < system.size ? system.diagonal[at] : 1,
                             i + 1 < system.size ? system.upper[at] : 0,
                             i < system.size ? system.rhs[i * system.step] : 0};
    return it;
}

typedef struct ups_tile {
    ups_stretch
        stretch;       /* Once it is joined, `first` is the link of the unknown before the tile. */
    ups_real last;     /* Its last unknown. */
    ups_health health; /* It need not cover the last equation. */
} ups_tile;
_Static_assert(sizeof(ups_tile) == UPS_TILE_WORDS * sizeof(ups_real), "the host sizes the tiles");

UPS_INLINE ups_stretch ups_join_tiles(ups_tile *tiles, uint64_t count)
{
    ups_stretch stretch = tiles[0].stretch;
    for (uint64_t i = 1; i < count; i++)
        tiles[i].stretch.first = ups_merge(&stretch, tiles[i].stretch);
    return stretch;
}

/* The last unknown of a stretch of `count` equations that covers the system. */
UPS_INLINE ups_real ups_last_of(ups_stretch stretch, ups_system system, uint64_t count)
{
    const ups_real pivot = stretch.last.diagonal;
    return ups_unless_lost(stretch.last.rhs * ups_inverse(pivot), pivot,
                           ups_equation_at(system, count - 1).diagonal);
}

UPS_INLINE void ups_settle_tiles(ups_tile *tiles, uint64_t count, ups_real before, ups_real last)
{
    for (uint64_t i = count - 1; i > 0; i--) {
        tiles[i].last = last;
        last = ups_follow(tiles[i].stretch.first, before, last);
    }
    tiles[0].last = last;
}

/* Pools the health of a solved tile that ends before equation `end`. */
UPS_INLINE void ups_examine_tile(ups_health *health, ups_system system, const ups_tile *tile,
                                 uint64_t end)
{
    ups_pool(health, tile->health);
    if (end <= system.size)
        ups_examine(health, ups_equation_at(system, end - 1), system.x[(end - 2) * system.step],
                    tile->last, end < system.size ? system.x[end * system.step] : 0);
}

#define UPS_PIVOTED_RUN 8

/*
 * Scaled partial pivoting, with no scratch: the way down leaves what it carries into each run in
 * that run's part of x, and the way up eliminates the run again from there. It finds no residual.
 */
UPS_INLINE ups_health ups_solve_with_pivots(ups_system system)
{
    const ups_equation top = ups_balanced(ups_equation_at(system, 0));
    ups_carried carried = {top.diagonal, top.upper, top.rhs};
    const uint64_t step = system.step;
    uint64_t first = 0;
    for (; first + UPS_PIVOTED_RUN < system.size; first += UPS_PIVOTED_RUN) {
        ups_real *x = system.x + first * step;
        x[0] = carried.diagonal;
        x[step] = carried.upper;
        x[2 * step] = carried.rhs;
        for (int i = 0; i < UPS_PIVOTED_RUN; i++)
            ups_pivot(&carried, ups_balanced(ups_equation_at(system, first + i + 1)));
    }

    ups_health health = {0, 0, 0};
    ups_weigh(&health, top);
    ups_real next = 0;
    ups_real beyond = 0;
    for (;; first -= UPS_PIVOTED_RUN) {
        ups_equation pivots[UPS_PIVOTED_RUN];
        for (int i = 0; i < UPS_PIVOTED_RUN; i++) {
            const ups_equation it = ups_balanced(ups_equation_at(system, first + i + 1));
            ups_weigh(&health, it);
            pivots[i] = ups_pivot(&carried, it);
        }
        for (int i = UPS_PIVOTED_RUN - 1; i >= 0; i--) {
            if (first + i >= system.size)
                continue;
            const ups_real own = ups_substitute(&health, pivots[i], next, beyond);
            system.x[(first + i) * step] = own;
            beyond = next;
            next = own;
        }
        if (first == 0)
            return health;
        const ups_real *x = system.x + (first - UPS_PIVOTED_RUN) * step;
        const ups_carried saved = {x[0], x[step], x[2 * step]};
        carried = saved;
    }
}

UPS_INLINE bool ups_needs_pivots(ups_health health)
{
    return !(health.residual <= 32 * UPS_EPSILON * health.answer && health.residual < INFINITY);
}

/* Takes a system's health, solves it again if need be, and tells whether that is a fault. */
UPS_INLINE bool ups_conclude(ups_batch batch, uint64_t index, ups_health health)
{
    if (ups_needs_pivots(health))
        health = ups_solve_with_pivots(ups_system_at(batch, index));
    const bool is_sound = health.answer < INFINITY && 4 * UPS_EPSILON * health.answer <= health.rhs;
    if (batch.singular)
        batch.singular[index] = !is_sound;
    return !is_sound && !batch.singular;
}

#endif
