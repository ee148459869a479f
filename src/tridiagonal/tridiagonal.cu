/*
 * Tridiagonal systems on a GPU. A thread keeps a short run of equations in registers. Its team
 * merges the runs up a tree, and finds each run's last unknown on the way down (elimination.h).
 * The thread then solves its run, and checks the residual.
 *
 * Systems of one tile take one launch, which moves each item once. Longer ones take four: to sum
 * up the tiles, to join them by the same tree, to solve them, and to judge the whole.
 *
 *   UPS_REAL_BYTES, UPS_INTERLEAVED
 *   UPS_THREADS, UPS_BLOCKS   the most in a block, and such blocks on a multiprocessor
 */
#include "definitions"

#include "cuda/count.cuh"
#include "generic/systems.h"

#define UPS_RUN   (UPS_RUN_BYTES / UPS_REAL_BYTES)
#define UPS_GROUP (16 / UPS_REAL_BYTES)

typedef struct __attribute__((aligned(16))) ups_group {
    ups_real items[UPS_GROUP];
} ups_group;

/* A thread's place. Threads that no team needs take part in barriers only. */
typedef struct ups_member {
    uint64_t system, tile;
    uint32_t part, parts;
    uint32_t stride; /* From one thread of the team to the next. */
    bool works;
} ups_member;

/* Teams lie one after the other. */
UPS_INLINE ups_member ups_in_line(ups_tridiagonal_launch own, uint64_t tiles)
{
    const uint32_t team = threadIdx.x / own.parts;
    const uint64_t unit = (uint64_t)blockIdx.x * own.teams + team;
    ups_member me = {unit / tiles, unit % tiles, threadIdx.x % own.parts, own.parts, 1};
    me.works = team < own.teams && me.system < own.batch.systems;
    return me;
}

/* Neighbouring threads get neighbouring memory. */
UPS_INLINE ups_member ups_in_tile(ups_tridiagonal_launch own, bool is_whole)
{
    if (!UPS_INTERLEAVED)
        return ups_in_line(own, is_whole ? 1 : own.tiles);
    const uint32_t across = gridDim.x / (is_whole ? 1 : (uint32_t)own.tiles);
    const uint32_t tile = is_whole ? 0 : blockIdx.x / across;
    ups_member me = {(uint64_t)(blockIdx.x - tile * across) * own.teams + threadIdx.x % own.teams,
                     tile, threadIdx.x / own.teams, own.parts, own.teams};
    me.works = me.part < own.parts && me.system < own.batch.systems;
    return me;
}

UPS_INLINE ups_stretch *ups_my_stretch(void)
{
    return (ups_stretch *)ups_shared_memory + threadIdx.x;
}

/* Each part but the first is merged into one before it once, and gets that link. */
UPS_INLINE ups_link ups_sweep_up(ups_member me, ups_stretch own)
{
    ups_stretch *mine = ups_my_stretch();
    ups_link link = {};
    *mine = own;
    for (uint32_t distance = 1; distance < me.parts; distance *= 2) {
        __syncthreads();
        if (me.works && (me.part & -me.part) == distance) {
            ups_stretch merged = *(mine - distance * me.stride);
            link = ups_merge(&merged, *mine);
            *(mine - distance * me.stride) = merged;
        }
    }
    __syncthreads();
    return link;
}

typedef struct ups_ends {
    ups_real before, last;
} ups_ends;

/* Takes the ends of the team's stretch from its first part, and gives each part its own. */
UPS_INLINE ups_ends ups_sweep_down(ups_member me, ups_link link, ups_ends ends)
{
    ups_stretch *mine = ups_my_stretch();
    if (me.works && me.part == 0) {
        mine->first.before = ends.before;
        mine->first.last = ends.last;
    }
    for (uint32_t distance = 1U << (32 - __clz(me.parts - 1)) >> 1; distance > 0; distance /= 2) {
        __syncthreads();
        if (me.works && (me.part & -me.part) == distance) {
            ups_link *both = &(mine - distance * me.stride)->first;
            mine->first.last = both->last;
            mine->first.before = both->last = ups_follow(link, both->before, both->last);
        }
    }
    __syncthreads();
    const ups_ends own = {mine->first.before, mine->first.last};
    return own;
}

/* Where a team's first part gathers its health. It is cleared a barrier ahead. */
UPS_INLINE ups_health *ups_health_in(ups_stretch *stretch)
{
    return (ups_health *)&stretch->last;
}

/* Magnitudes have the order of their bits. */
UPS_INLINE void ups_raise(ups_real *most, ups_real magnitude)
{
#if UPS_REAL_BYTES == 4
    atomicMax((int *)most, __float_as_int(magnitude));
#else
    atomicMax((long long *)most, __double_as_longlong(magnitude));
#endif
}

/* Gives the first part the whole team's, and lets it see what the team wrote. */
UPS_INLINE ups_health ups_pool_team(ups_member me, ups_health health)
{
    for (uint32_t distance = 1; distance < me.parts && distance * me.stride < UPS_WARP;
         distance *= 2) {
        const ups_health more = {
            __shfl_down_sync(UPS_ALL_LANES, health.residual, distance * me.stride),
            __shfl_down_sync(UPS_ALL_LANES, health.answer, distance * me.stride),
            __shfl_down_sync(UPS_ALL_LANES, health.rhs, distance * me.stride)};
        if (me.part + distance < me.parts)
            ups_pool(&health, more);
    }
    if (me.works && me.part > 0 && threadIdx.x % UPS_WARP < me.stride) {
        ups_health *team = ups_health_in(ups_my_stretch() - me.part * me.stride);
        ups_raise(&team->residual, health.residual);
        ups_raise(&team->answer, health.answer);
        ups_raise(&team->rhs, health.rhs);
    }
    __syncthreads();
    ups_pool(&health, *ups_health_in(ups_my_stretch()));
    return health;
}

UPS_INLINE bool ups_moves_groups(const ups_real *items, uint32_t count)
{
    return !UPS_INTERLEAVED && count == UPS_RUN && (uintptr_t)items % sizeof(ups_group) == 0;
}

UPS_INLINE void ups_read_run(ups_real *run, const ups_real *items, uint64_t step, uint32_t count,
                             ups_real padding)
{
    if (ups_moves_groups(items, count)) {
#pragma unroll
        for (int i = 0; i < UPS_RUN; i += UPS_GROUP) {
            const ups_group group = *(const ups_group *)(items + i);
            memcpy(run + i, &group, sizeof group);
        }
        return;
    }
#pragma unroll
    for (uint32_t i = 0; i < UPS_RUN; i++)
        run[i] = i < count ? items[i * step] : padding;
}

UPS_INLINE void ups_write_run(ups_real *items, const ups_real *run, uint64_t step, uint32_t count)
{
    if (ups_moves_groups(items, count)) {
#pragma unroll
        for (int i = 0; i < UPS_RUN; i += UPS_GROUP) {
            ups_group group;
            memcpy(&group, run + i, sizeof group);
            *(ups_group *)(items + i) = group;
        }
        return;
    }
#pragma unroll
    for (uint32_t i = 0; i < UPS_RUN; i++)
        if (i < count)
            items[i * step] = run[i];
}

typedef struct ups_run {
    ups_real lower[UPS_RUN], diagonal[UPS_RUN], upper[UPS_RUN], rhs[UPS_RUN];
    ups_real *x;
    uint64_t step;
    uint32_t count; /* Of the system's equations. The others are x = 0. */
    bool goes_on;   /* The system has more after these. */
} ups_run;

UPS_INLINE ups_equation ups_equation_of(const ups_run *run, int i)
{
    const ups_equation it = {run->lower[i], run->diagonal[i], run->upper[i], run->rhs[i]};
    return it;
}

UPS_INLINE ups_stretch ups_take_run(ups_run *run, ups_tridiagonal_launch own, ups_member me)
{
    own.batch.interleaved = UPS_INTERLEAVED;
    const ups_system system = ups_system_at(own.batch, me.system);
    const uint64_t first = me.tile * own.tile_size + me.part * UPS_RUN;
    const uint64_t left = me.works && first < system.size ? system.size - first : 0;
    const uint64_t step = system.matrix_step;
    run->x = system.x + first * system.step;
    run->step = system.step;
    run->goes_on = left > UPS_RUN;
    run->count = run->goes_on ? UPS_RUN : (uint32_t)left;
    ups_read_run(run->lower, system.lower + first * step, step, run->count, 0);
    ups_read_run(run->diagonal, system.diagonal + first * step, step, run->count, 1);
    ups_read_run(run->upper, system.upper + first * step, step, run->count, 0);
    ups_read_run(run->rhs, system.rhs + first * system.step, system.step, run->count, 0);
    if (first == 0)
        run->lower[0] = 0;
#pragma unroll
    for (uint32_t i = 0; i < UPS_RUN; i++)
        if (!run->goes_on && i + 1 == run->count)
            run->upper[i] = 0;

    ups_stretch stretch = ups_stretch_of(ups_equation_of(run, 0));
#pragma unroll
    for (int i = 1; i < UPS_RUN; i++)
        ups_append(&stretch, ups_equation_of(run, i));
    return stretch;
}

/* Writes the run's unknowns, and gives the team's health to its first part. */
UPS_INLINE ups_health ups_solve_run(const ups_run *run, ups_member me, ups_ends ends)
{
    ups_real x[UPS_RUN], ratios[UPS_RUN];
    ups_real value = ends.before, ratio = 0;
#pragma unroll
    for (int i = 0; i < UPS_RUN - 1; i++) {
        ups_sweep(&value, &ratio, ups_equation_of(run, i));
        x[i] = value;
        ratios[i] = ratio;
    }
    x[UPS_RUN - 1] = ends.last;
#pragma unroll
    for (int i = UPS_RUN - 2; i >= 0; i--)
        x[i] = ups_less(x[i], ratios[i], x[i + 1]);
    ups_write_run(run->x, x, run->step, run->count);

    ups_stretch *mine = ups_my_stretch();
    mine->first.value = x[0];
    ups_health health = *ups_health_in(mine) = {};
#pragma unroll
    for (int i = 0; i < UPS_RUN - 1; i++)
        ups_examine(&health, ups_equation_of(run, i), i > 0 ? x[i - 1] : ends.before, x[i],
                    x[i + 1]);
    __syncthreads();
    const bool has_next = me.works && me.part + 1 < me.parts;
    if (has_next || !run->goes_on)
        ups_examine(&health, ups_equation_of(run, UPS_RUN - 1), x[UPS_RUN - 2], ends.last,
                    has_next ? mine[me.stride].first.value : 0);
    return ups_pool_team(me, health);
}

UPS_INLINE ups_ends ups_solve_team(ups_tridiagonal_launch own, ups_member me, ups_stretch stretch)
{
    const ups_link link = ups_sweep_up(me, stretch);
    ups_ends ends = {};
    if (me.works && me.part == 0)
        ends.last = ups_last_of(*ups_my_stretch(), ups_system_at(own.batch, me.system),
                                own.tiles * own.tile_size);
    return ups_sweep_down(me, link, ends);
}

UPS_INLINE void ups_judge(ups_launch launch, ups_batch batch, ups_member me, ups_health health)
{
    if (me.works && me.part == 0 && ups_conclude(batch, me.system, health))
        ups_store_to_host(launch.fault, me.system << UPS_FAULT_DETAIL_BIT | UPS_FAULT_SINGULAR);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_whole_systems_kernel(ups_launch launch, ups_tridiagonal_launch own)
{
    ups_follow_previous_kernel();
    const ups_member me = ups_in_tile(own, true);
    ups_run run;
    const ups_ends ends = ups_solve_team(own, me, ups_take_run(&run, own, me));
    ups_judge(launch, own.batch, me, ups_solve_run(&run, me, ends));
}

UPS_INLINE ups_tile *ups_tiles_of(ups_launch launch, ups_tridiagonal_launch own, ups_member me)
{
    return (ups_tile *)launch.exchange.cells + me.system * own.tiles;
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_sum_tiles_kernel(ups_launch launch, ups_tridiagonal_launch own)
{
    ups_follow_previous_kernel();
    const ups_member me = ups_in_tile(own, false);
    ups_run run;
    ups_sweep_up(me, ups_take_run(&run, own, me));
    if (me.works && me.part == 0)
        ups_tiles_of(launch, own, me)[me.tile].stretch = *ups_my_stretch();
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_join_tiles_kernel(ups_launch launch, ups_tridiagonal_launch own)
{
    ups_follow_previous_kernel();
    const ups_member me = ups_in_line(own, 1);
    const uint64_t first = own.tiles * me.part / me.parts;
    const uint64_t count = own.tiles * (me.part + 1) / me.parts - first;
    ups_tile *tiles = ups_tiles_of(launch, own, me) + first;
    const ups_stretch none = {};
    const ups_ends ends = ups_solve_team(own, me, me.works ? ups_join_tiles(tiles, count) : none);
    if (me.works)
        ups_settle_tiles(tiles, count, ends.before, ends.last);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_solve_tiles_kernel(ups_launch launch, ups_tridiagonal_launch own)
{
    ups_follow_previous_kernel();
    const ups_member me = ups_in_tile(own, false);
    const bool leads = me.works && me.part == 0;
    ups_tile *tile = ups_tiles_of(launch, own, me) + me.tile;
    const ups_ends ends = {leads && me.tile > 0 ? tile[-1].last : 0, leads ? tile->last : 0};
    ups_run run;
    const ups_link link = ups_sweep_up(me, ups_take_run(&run, own, me));
    const ups_health health = ups_solve_run(&run, me, ups_sweep_down(me, link, ends));
    if (leads)
        tile->health = health;
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_judge_systems_kernel(ups_launch launch, ups_tridiagonal_launch own)
{
    ups_follow_previous_kernel();
    const ups_member me = ups_in_line(own, 1);
    ups_health health = *ups_health_in(ups_my_stretch()) = {};
    __syncthreads();
    for (uint64_t tile = me.part; me.works && tile < own.tiles; tile += me.parts)
        ups_examine_tile(&health, ups_system_at(own.batch, me.system),
                         ups_tiles_of(launch, own, me) + tile, (tile + 1) * own.tile_size);
    ups_judge(launch, own.batch, me, ups_pool_team(me, health));
}
