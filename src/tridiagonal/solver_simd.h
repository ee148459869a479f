/* The loops of tridiagonal_simd.h, for UPS_REAL_BYTES. Each lane takes Thomas's method. */
#ifndef UPS_TRIDIAGONAL_SOLVER_SIMD_H
#define UPS_TRIDIAGONAL_SOLVER_SIMD_H

#include "tridiagonal/bundle_simd.h"

enum { ROWS_PER_DROP = 8 };

static ups_tile *tiles_of(const ups_solver_job *job, size_t system)
{
    return (ups_tile *)job->scratch + system * job->tiles;
}

/* What ties a tile's ends together fades, and would linger as slow subnormal numbers. */
UPS_INLINE vector unless_faded(vector tie, vector beside)
{
    const vector least = UPS_EPSILON * UPS_EPSILON * vector_magnitude(beside);
    return (vector)((vector_mask)tie & ~(vector_magnitude(tie) < least));
}

static void sum_bundles(ups_solver_job *job, size_t first, size_t end)
{
    vector_equation equations[ups_round_up(job->tile_size, LANES)];
    for (size_t index = first; index < end; index++) {
        bundle it;
        find_bundle(&it, job, index);
        read_bundle(equations, job, &it);
        vector_stretch all = vector_stretch_of(equations[0]);
        for (size_t row = 1; row < job->tile_size; row++) {
            vector_append(&all, equations[row]);
            ask_ahead(job, &it, row, false);
            if (row % ROWS_PER_DROP == 0) {
                all.first.last = unless_faded(all.first.last, splat(1));
                all.last.lower = unless_faded(all.last.lower, all.last.diagonal);
            }
        }
        const vector_stretch done = all; /* Indexing `all` would keep it out of registers. */
        for (size_t lane = 0; lane < it.lanes; lane++)
            tiles_of(job, it.system[lane])[it.tile[lane]].stretch = (ups_stretch){
                {done.first.value[lane], done.first.before[lane], done.first.last[lane]},
                {done.last.lower[lane], done.last.diagonal[lane], done.last.upper[lane],
                 done.last.rhs[lane]}};
    }
}

static void join_systems(ups_solver_job *job, size_t first, size_t end)
{
    for (size_t system = first; system < end; system++) {
        ups_tile *tiles = tiles_of(job, system);
        const ups_real last =
            ups_last_of(ups_join_tiles(tiles, job->tiles), ups_system_at(job->batch, system),
                        job->tiles * job->tile_size);
        ups_settle_tiles(tiles, job->tiles, 0, last);
    }
}

static __attribute__((noinline)) void conclude(ups_solver_job *job, size_t system,
                                               ups_health health)
{
    if (!ups_conclude(job->batch, system, health))
        return;
    size_t first = job->first_fault;
    while (system < first && !atomic_compare_exchange_weak(&job->first_fault, &first, system)) {
    }
}

/* A tile is given its `last` unknown, and leaves that one's equation unexamined. */
static vector_health solve(const ups_solver_job *job, const bundle *it, vector *x,
                           const vector_equation *equations, vector before, const vector *last)
{
    const size_t count = job->tile_size;
    vector ratios[count];
    vector value = before;
    vector ratio = {0};
    for (size_t row = 0; row < count; row++) {
        const vector pivot = vector_sweep(&value, &ratio, equations[row]);
        value = vector_unless_lost(value, pivot, equations[row].diagonal);
        ask_ahead(job, it, row, true);
        x[row] = value;
        ratios[row] = ratio;
    }

    vector_health health = {{0}, {0}, {0}};
    vector own = x[count - 1] = last ? *last : value;
    vector after = {0};
    for (size_t row = count; row-- > 0;) {
        vector previous = before;
        if (row > 0)
            previous = x[row - 1] = vector_less(x[row - 1], ratios[row - 1], own);
        if (!last || row + 1 < count)
            vector_examine(&health, equations[row], previous, own, after);
        after = own;
        own = previous;
    }
    return health;
}

static ups_health health_of(const vector_health *all, size_t lane)
{
    return (ups_health){all->residual[lane], all->answer[lane], all->rhs[lane]};
}

/* As ups_solve_with_pivots, for the whole systems that need it. It uses the equations up. */
static void solve_again(const ups_solver_job *job, const bundle *it, vector *x,
                        vector_equation *equations, vector_health *all)
{
    vector_mask failed = {0};
    bool any = false;
    for (size_t lane = 0; lane < it->lanes; lane++) {
        failed[lane] = ups_needs_pivots(health_of(all, lane)) ? -1 : 0;
        any |= failed[lane];
    }
    if (!any)
        return;
    const size_t count = job->tile_size;
    vector_health health = {{0}, {0}, {0}};
    const vector_equation top = vector_balanced(equations[0]);
    vector_carried carried = {top.diagonal, top.upper, top.rhs};
    vector_weigh(&health, top);
    for (size_t row = 1; row < count; row++) {
        const vector_equation next = vector_balanced(equations[row]);
        vector_weigh(&health, next);
        equations[row - 1] = vector_pivot(&carried, next);
    }
    equations[count - 1] = (vector_equation){carried.diagonal, carried.upper, {0}, carried.rhs};

    vector next = {0};
    vector beyond = {0};
    for (size_t row = count; row-- > 0;) {
        const vector own = vector_substitute(&health, equations[row], next, beyond);
        x[row] = vector_either(failed, own, x[row]);
        beyond = next;
        next = own;
    }
    all->residual = vector_either(failed, health.residual, all->residual);
    all->answer = vector_either(failed, health.answer, all->answer);
    all->rhs = vector_either(failed, health.rhs, all->rhs);
}

static void solve_bundles(ups_solver_job *job, size_t first, size_t end)
{
    const bool is_tiled = job->tiles > 1;
    vector_equation equations[ups_round_up(job->tile_size, LANES)];
    vector x[ups_round_up(job->tile_size, LANES)];
    for (size_t index = first; index < end; index++) {
        bundle it;
        find_bundle(&it, job, index);
        read_bundle(equations, job, &it);
        vector before = {0};
        vector last = {0};
        for (size_t lane = 0; is_tiled && lane < it.lanes; lane++) {
            const ups_tile *tile = tiles_of(job, it.system[lane]) + it.tile[lane];
            before[lane] = it.tile[lane] > 0 ? tile[-1].last : 0;
            last[lane] = tile->last;
        }
        vector_health all = solve(job, &it, x, equations, before, is_tiled ? &last : NULL);
        if (!is_tiled)
            solve_again(job, &it, x, equations, &all);
        write_bundle(job, &it, x);
        for (size_t lane = 0; lane < it.lanes; lane++) {
            const ups_health health = health_of(&all, lane);
            if (is_tiled)
                tiles_of(job, it.system[lane])[it.tile[lane]].health = health;
            else
                conclude(job, it.system[lane], health);
        }
    }
}

static void judge_systems(ups_solver_job *job, size_t first, size_t end)
{
    for (size_t system = first; system < end; system++) {
        ups_health health = {0};
        for (size_t tile = 0; tile < job->tiles; tile++)
            ups_examine_tile(&health, ups_system_at(job->batch, system),
                             tiles_of(job, system) + tile, (tile + 1) * job->tile_size);
        conclude(job, system, health);
    }
}

#endif
