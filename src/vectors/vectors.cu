/*
 * The kernels of a set of vectors. A batch of queries takes these in turn:
 *
 *   probe     sketches the queries
 *   sample    scores them against a few of the tiles, and `cut` finds what k points surely score
 *   filter    scores them against all, and lists the points that reach the cut
 *   settle    measures the best of those, and writes the answer
 *   plain     searches for the queries whose lists kept overflowing, and `deliver` answers them
 *
 * If the set UPS_REDRAWS, `redraw` makes the sketches that it does not keep, ahead of each pass.
 *
 *   UPS_FORM                     the ups_vector_form's initialiser
 *   UPS_THREADS, UPS_HAS_WGMMA   and what filter.cuh lists
 */
#include "definitions"

#include "cuda/block.cuh"
#include "cuda/count.cuh"

#define ups_swap_word            atomicExch
#define ups_increment_word(word) atomicAdd(word, 1U)

#include "generic/vector_steps.h"

static constexpr ups_vector_form ups_form = UPS_FORM;

#include "vectors/plain.cuh"

#define UPS_BATCH_KERNEL(name, threads, blocks)                                                    \
    extern "C" __global__ void __launch_bounds__(threads, blocks)                                  \
        name(ups_launch launch, const __grid_constant__ ups_batch own)

/* The sums are added in order, as on the CPU, since a cosine's factor depends on it. */
UPS_INLINE double ups_square_of(const void *vector)
{
    double sum = 0;
#pragma unroll 4
    for (uint32_t c = ups_lane(); c < ups_form.dimensions; c += UPS_SUMS) {
        const double x = ups_element_at(ups_form.element, vector, c);
        sum += x * x;
    }
    double total = 0;
#pragma unroll 8
    for (uint32_t lane = 0; lane < UPS_SUMS; lane++)
        total += __shfl_sync(UPS_ALL_LANES, sum, lane);
    return total;
}

UPS_INLINE float ups_sum_of_lanes(float mine)
{
#pragma unroll
    for (int distance = 1; distance < UPS_WARP; distance *= 2)
        mine += __shfl_xor_sync(UPS_ALL_LANES, mine, distance);
    return mine;
}

/* A sketch is finite, and never subnormal. */
UPS_INLINE ups_f16 ups_sketch_of(float x)
{
    return ups_to_f16(fabsf(x) >= 0x1p-14F && fabsf(x) < 65000 ? x : 0);
}

/* Writes sketch number `index` to tiles of that many, unless it is not kept. */
UPS_INLINE ups_sketch_sums ups_sketch(void *tiles, uint32_t tile, uint32_t index, ups_vector vector,
                                      const float *centre, float scale, bool is_centred,
                                      bool is_kept)
{
    ups_f16 *first = (ups_f16 *)tiles + (size_t)(index - index % tile) * ups_form.depth;
    ups_sketch_sums sums = {};
#pragma unroll 4
    for (uint32_t c = ups_lane(); c < ups_form.depth; c += UPS_WARP) {
        const bool is_real = c < ups_form.dimensions && !isnan(vector.factor);
        const float middle = is_real ? centre[c] : 0;
        const float given =
            is_real ? ups_coordinate(&ups_form, vector.elements, vector.factor, c) : 0;
        const float x = (is_centred ? given - middle : given) * scale;
        const ups_f16 half = ups_sketch_of(x);
        if (is_kept)
            first[(c / 8 * tile + index % tile) * 8 + c % 8] = half;
        sums.square += x * x;
        sums.error += (x - ups_from_f16(half)) * (x - ups_from_f16(half));
        sums.shift += is_centred ? 0 : x * middle;
        sums.reach += is_centred ? 0 : fabsf(x * middle);
    }
    return {ups_sum_of_lanes(sums.square), ups_sum_of_lanes(sums.error),
            ups_sum_of_lanes(sums.shift), ups_sum_of_lanes(sums.reach)};
}

/* A whole vector takes a warp, and any other item a thread. */
extern "C" __global__ void __launch_bounds__(UPS_THREADS, 4)
    ups_chore_kernel(ups_launch launch, const __grid_constant__ ups_chore own)
{
    ups_follow_previous_kernel();
    const ups_shelf *shelf = &own.shelf;
    const uint32_t item =
        own.first + (own.kind >= UPS_CHORE_WEIGH ? blockIdx.x * UPS_WARPS + ups_warp()
                                                 : blockIdx.x * UPS_THREADS + threadIdx.x);
    if (item >= own.end)
        return;
    const void *elements = ups_vector_at(&ups_form, shelf->vectors, item);
    if (own.kind == UPS_CHORE_WEIGH && item >= own.count) {
        const uint32_t bytes = ups_form.dimensions * ups_element_bytes(ups_form.element);
#pragma unroll 1
        for (uint32_t at = ups_lane(); at < bytes; at += UPS_WARP)
            ((char *)elements)[at] = 0;
        if (ups_lane() == 0)
            shelf->factors[item] = NAN;
    } else if (own.kind == UPS_CHORE_WEIGH) {
        const float factor = ups_factor_for(&ups_form, ups_square_of(elements));
        if (ups_lane() == 0)
            shelf->factors[item] = factor;
    } else if (own.kind == UPS_CHORE_SKETCH) {
        const ups_vector vector = {elements, item < own.count ? shelf->factors[item] : NAN};
        const uint32_t place = ups_place_of(item, own.count);
        const ups_sketch_sums sums =
            ups_sketch(shelf->sketches, UPS_TILE_POINTS, place, vector, shelf->centre,
                       shelf->frame->scale, true, !UPS_REDRAWS || place < shelf->kept);
        if (ups_lane() < 2)
            (ups_lane() ? shelf->lows : shelf->highs)[place] =
                ups_bias(&ups_form, sums, vector.factor, ups_lane() ? -1 : 1);
    } else if (const ups_fault fault = ups_do_chore(&ups_form, &own, item)) {
        ups_report(launch.fault, fault);
    }
}

/* A warp for each query. Sketches of nothing fill up the last team. */
UPS_BATCH_KERNEL(ups_probe_kernel, UPS_THREADS, 1)
{
    ups_follow_previous_kernel();
    const uint32_t query = blockIdx.x * UPS_WARPS + ups_warp();
    const uint32_t index = own.first + min(query, own.count - 1);
    const void *elements = ups_vector_at(&ups_form, own.quest.queries, index);
    const double square = ups_square_of(elements);
    const float factor = query < own.count ? ups_query_factor(&ups_form, &own, index, square) : NAN;
    ups_probe probe = ups_probe_for(&own.quest, index, factor);
    if (own.is_filtered) {
        const bool is_product = ups_form.likeness == UPS_BY_PRODUCT;
        const float frame_scale = own.shelf.frame->scale;
        const float scale = is_product ? ups_scale_for((float)sqrt(square)) : frame_scale;
        ups_gauge(&probe, &ups_form,
                  ups_sketch(own.sketches, UPS_TEAM_QUERIES, query, {elements, probe.factor},
                             own.shelf.centre, scale, !is_product, true),
                  scale, frame_scale);
        if (probe.slack < INFINITY)
            probe.cut = ups_cut_for(&probe, (float)own.quest.reach);
    }
    if (ups_lane() == 0 && query < own.count)
        own.probes[query] = probe;
    if (ups_lane() == 0 && query == 0)
        own.stragglers[0] = 0;
    if (UPS_REDRAWS && ups_lane() == 0 && query == 0)
        *own.last_wanted = 0;
}

UPS_BATCH_KERNEL(ups_plain_kernel, UPS_THREADS, 2)
{
    ups_follow_previous_kernel();
    ups_search_plainly(&own);
}

UPS_BATCH_KERNEL(ups_deliver_kernel, UPS_THREADS, 2)
{
    ups_follow_previous_kernel();
    ups_deliver_plainly(launch.fault, &own);
}

#if UPS_STAGES > 0
#include "vectors/settle.cuh"

UPS_BATCH_KERNEL(ups_sample_kernel, UPS_FILTER_THREADS, 1)
{
    ups_follow_previous_kernel();
    ups_run_pass(&own, true);
}

UPS_BATCH_KERNEL(ups_cut_kernel, UPS_THREADS, 4)
{
    ups_follow_previous_kernel();
    ups_set_cut(&own);
}

UPS_BATCH_KERNEL(ups_filter_kernel, UPS_FILTER_THREADS, 1)
{
    ups_follow_previous_kernel();
    ups_run_pass(&own, false);
}

UPS_BATCH_KERNEL(ups_settle_kernel, UPS_THREADS, 4)
{
    ups_follow_previous_kernel();
    ups_settle(launch.fault, &own);
}
#endif

#if UPS_REDRAWS
/* Eight coordinates from `first` on, exactly as ups_sketch had them when it found their biases. */
UPS_INLINE uint4 ups_redraw_eight(const ups_shelf *shelf, uint32_t id, uint32_t first)
{
    const uint32_t size = ups_element_bytes(ups_form.element);
    const void *elements =
        (const char *)ups_vector_at(&ups_form, shelf->vectors, id) + first * size;
    const float factor = shelf->factors[id];
    union {
        ups_f16 f16[8];
        ups_bf16 bf16[8];
    } held;
    if (ups_form.dimensions % 8 == 0) {
        const uint2 two = size == 1 ? *(const uint2 *)elements : uint2{};
        const uint4 four = size == 1 ? uint4{two.x, two.y} : *(const uint4 *)elements;
        memcpy(&held, &four, sizeof held);
        elements = &held;
    }
    ups_f16 halves[8] = {};
#pragma unroll
    for (uint32_t c = 0; c < 8; c++)
        if (ups_form.dimensions % 8 == 0 || first + c < ups_form.dimensions) {
            const float given = ups_coordinate(&ups_form, elements, factor, c);
            halves[c] = ups_sketch_of((given - shelf->centre[first + c]) * shelf->frame->scale);
        }
    uint4 eight;
    memcpy(&eight, halves, sizeof eight);
    return isnan(factor) ? uint4{} : eight;
}

/* A warp takes 32 coordinates of 8 places, so that it reads and writes whole sectors. */
UPS_BATCH_KERNEL(ups_redraw_kernel, UPS_THREADS, 6)
{
    ups_follow_previous_kernel();
    if (own.retry > *own.last_wanted)
        return;
    const uint32_t count = own.quest.tree.count;
    const uint32_t across = (ups_form.depth + 31) / 32;
    const uint32_t pieces = (own.tiles - own.first_tile) * (UPS_TILE_POINTS / 8) * across;
    for (uint32_t piece = blockIdx.x * UPS_WARPS + ups_warp(); piece < pieces;
         piece += gridDim.x * UPS_WARPS) {
        const uint32_t first = piece % across * 32 + ups_lane() / 8 * 8;
        const uint32_t tile = piece / across / (UPS_TILE_POINTS / 8);
        const uint32_t row = piece / across * 8 % UPS_TILE_POINTS + ups_lane() % 8;
        const uint32_t id =
            ups_id_at((own.first_tile + tile) * own.stride * UPS_TILE_POINTS + row, count);
        const uint32_t at = (tile * ups_form.depth + first) / 8 * UPS_TILE_POINTS + row;
        if (first < ups_form.depth)
            ((uint4 *)own.shelf.sketches)[at] = id < count && first < ups_form.dimensions
                                                    ? ups_redraw_eight(&own.shelf, id, first)
                                                    : uint4{};
    }
}
#endif
