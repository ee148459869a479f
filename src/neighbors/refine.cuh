/*
 * The last rounds of arrange.c in one launch. A block holds the points of 2^level slots in shared
 * memory, and splits them down to leaves, each time along the widest axis.
 *
 * The points stay where they are. A slot has a *word*: a rough coordinate above the place of its
 * point. Ties so keep the order that they had, which for duplicates is that of their ids.
 */
#ifndef UPS_NEIGHBORS_REFINE_CUH
#define UPS_NEIGHBORS_REFINE_CUH

#include "neighbors/rows.cuh"

#define UPS_PLACES ((1U << UPS_MOST_REFINED) - 1)

/* Shared memory has a row for the words that threads exchange, and one for each coordinate. */
UPS_INLINE ups_real *ups_held_row(uint32_t c)
{
    const uint32_t slots = blockDim.x * UPS_REFINED_EACH;
    return (ups_real *)((uint32_t *)ups_shared_memory + slots) + c * slots;
}

/* Among this thread's group of `threads`. */
UPS_INLINE ups_real ups_least_of_group(ups_real mine, uint32_t threads)
{
    for (uint32_t distance = 1; distance < min(threads, UPS_WARP); distance *= 2)
        mine = ups_lesser(mine, __shfl_xor_sync(UPS_ALL_LANES, mine, distance));
    if (threads <= UPS_WARP)
        return mine;
    ups_real *by_warp = (ups_real *)ups_shared_memory;
    __syncthreads();
    if (UPS_LANE == 0)
        by_warp[ups_warp()] = mine;
    __syncthreads();
    return ups_least_of_lanes(by_warp[ups_warp() ^ UPS_LANE & (threads / UPS_WARP - 1)]);
}

typedef struct ups_extent {
    ups_real low, high;
} ups_extent;

UPS_INLINE void ups_take_coordinates(ups_real *xs, const uint32_t *words, uint32_t c)
{
#pragma unroll
    for (uint32_t i = 0; i < UPS_REFINED_EACH; i++)
        xs[i] = ups_held_row(c)[words[i] & UPS_PLACES];
}

UPS_INLINE ups_extent ups_extent_of(const ups_real *xs, uint32_t threads)
{
    ups_extent it = {INFINITY, -INFINITY};
#pragma unroll
    for (uint32_t i = 0; i < UPS_REFINED_EACH; i++)
        it = {ups_lesser(it.low, xs[i]), ups_greater(it.high, xs[i])};
    return {ups_least_of_group(it.low, threads), -ups_least_of_group(-it.high, threads)};
}

/* The origin is chosen as in ups_choose. NaN comes last. */
UPS_INLINE void ups_key_along_widest(const ups_space *space, const ups_step *step, uint32_t *words,
                                     uint32_t threads)
{
    ups_real xs[UPS_REFINED_EACH];
    ups_real widest = -1, high = 0, nearest = INFINITY;
    uint32_t axis = 0;
#pragma unroll 1
    for (uint32_t c = 0; c < UPS_DIMENSIONS; c++) {
        ups_take_coordinates(xs, words, c);
        const ups_extent extent = ups_extent_of(xs, threads);
        const ups_real width = (extent.high - extent.low) * ups_steepness(space, &step->scales, c);
        if (width > widest)
            widest = width, high = extent.high, axis = c;
    }
    ups_take_coordinates(xs, words, axis);
#pragma unroll
    for (uint32_t i = 0; i < UPS_REFINED_EACH; i++)
        nearest = ups_lesser(nearest, ups_magnitude(xs[i]));
    const ups_real origin = ups_lesser(ups_least_of_group(nearest, threads), high);
#pragma unroll
    for (uint32_t i = 0; i < UPS_REFINED_EACH; i++) {
        const uint32_t bits = __float_as_uint(ups_top_word(xs[i] - origin));
        const uint32_t rank = isnan(xs[i]) ? ~0U : bits ^ ((int32_t)bits >> 31 | 1U << 31);
        words[i] = (rank & ~UPS_PLACES) | (words[i] & UPS_PLACES);
    }
}

/* One step of a bitonic network, between threads that are `distance` apart. */
UPS_INLINE void ups_compare_threads(uint32_t *words, uint32_t distance)
{
    uint32_t others[UPS_REFINED_EACH];
    if (distance < UPS_WARP) {
#pragma unroll
        for (uint32_t i = 0; i < UPS_REFINED_EACH; i++)
            others[i] = __shfl_xor_sync(UPS_ALL_LANES, words[i], distance);
    } else {
        uint4 *room = (uint4 *)ups_shared_memory;
        __syncthreads();
#pragma unroll
        for (uint32_t i = 0; i < UPS_REFINED_EACH; i += 4)
            room[i / 4 * blockDim.x + threadIdx.x] = {words[i], words[i + 1], words[i + 2],
                                                      words[i + 3]};
        __syncthreads();
#pragma unroll
        for (uint32_t i = 0; i < UPS_REFINED_EACH; i += 4) {
            const uint4 four = room[i / 4 * blockDim.x + (threadIdx.x ^ distance)];
            memcpy(others + i, &four, sizeof four);
        }
    }
#pragma unroll
    for (uint32_t i = 0; i < UPS_REFINED_EACH; i++)
        words[i] = (others[i] < words[i]) != !!(threadIdx.x & distance) ? others[i] : words[i];
}

/* The steps within a thread that merge its runs of `run` words, which in turn rise and fall. */
UPS_INLINE void ups_merge_own(uint32_t *words, uint32_t run)
{
#pragma unroll
    for (uint32_t step = run; step > 0; step /= 2) {
#pragma unroll
        for (uint32_t i = 0; i < UPS_REFINED_EACH; i++) {
            const uint32_t a = words[i], b = words[i | step];
            if (!(i & step)) {
                words[i] = i & 2 * run ? max(a, b) : min(a, b);
                words[i | step] = i & 2 * run ? min(a, b) : max(a, b);
            }
        }
    }
}

/*
 * Sorts the words of each group of `threads`, but only as far as tells its parts of `part` threads
 * apart. With 0, that is all the way. A run that must fall is sorted as its complement.
 */
UPS_INLINE void ups_split_group(uint32_t *words, uint32_t threads, uint32_t part)
{
    uint32_t flip = 0;
#pragma unroll 1
    for (uint32_t merged = 1; merged <= threads; merged *= 2) {
        const uint32_t change = flip ^ (threadIdx.x & merged & (threads - 1) ? ~0U : 0);
        flip ^= change;
#pragma unroll
        for (uint32_t i = 0; i < UPS_REFINED_EACH; i++)
            words[i] ^= change;
#pragma unroll
        for (uint32_t run = 1; run < UPS_REFINED_EACH / 2; run *= 2)
            if (merged == 1)
                ups_merge_own(words, run);
        const uint32_t nearest = merged == threads ? part : 0;
#pragma unroll 1
        for (uint32_t distance = merged / 2; distance >= max(nearest, 1U); distance /= 2)
            ups_compare_threads(words, distance);
        if (nearest == 0)
            ups_merge_own(words, UPS_REFINED_EACH / 2);
    }
}

/* What ups_lay and ups_fit would do for a whole leaf, from the points that are at hand. */
UPS_INLINE void ups_lay_held(const ups_space *space, const ups_tree *tree, const uint32_t *words,
                             const uint32_t *ids, uint32_t slot, bool is_whole)
{
    enum { THREADS = UPS_FAN / UPS_REFINED_EACH };
    const uint32_t box = ups_first_box(tree, 1) + slot / UPS_FAN;
    const bool fits = is_whole && slot % UPS_FAN == 0;
#pragma unroll 1
    for (uint32_t c = 0; c < UPS_DIMENSIONS; c++) {
        _Alignas(16) ups_real xs[UPS_REFINED_EACH];
        ups_take_coordinates(xs, words, c);
        const ups_extent extent = ups_extent_of(xs, THREADS);
#pragma unroll
        for (uint32_t i = 0; is_whole && i < sizeof xs / sizeof(uint4); i++) {
            uint4 four;
            memcpy(&four, (char *)xs + i * sizeof four, sizeof four);
            ((uint4 *)(ups_slot(space, tree, slot) + c * UPS_FAN))[i] = four;
        }
        if (fits) {
            ups_box(space, tree, box)[c * UPS_FAN] = extent.low;
            ups_box(space, tree, box)[(UPS_DIMENSIONS + c) * UPS_FAN] = extent.high;
        }
    }
    uint32_t least = UPS_NO_ID;
#pragma unroll
    for (uint32_t i = 0; i < UPS_REFINED_EACH; i++) {
        least = min(least, ids[i]);
        if (is_whole && tree->slots)
            tree->slots[ids[i]] = slot + i;
    }
#pragma unroll
    for (uint32_t distance = 1; distance < THREADS; distance *= 2)
        least = min(least, __shfl_xor_sync(UPS_ALL_LANES, least, distance));
    if (fits)
        tree->least[box] = least;
}

UPS_INLINE void ups_refine(const ups_space *space, const ups_step *step)
{
    const ups_tree *tree = &step->tree;
    const uint32_t first = step->first + blockIdx.x * blockDim.x * UPS_REFINED_EACH;
    const uint32_t count = step->end - first;
    uint32_t words[UPS_REFINED_EACH], ids[UPS_REFINED_EACH];
#pragma unroll
    for (uint32_t i = 0; i < UPS_REFINED_EACH; i++) {
        words[i] = i * blockDim.x + threadIdx.x;
        ids[i] = tree->ids[first + min(words[i], count - 1)];
    }
#pragma unroll 4
    for (uint32_t c = 0; c < UPS_DIMENSIONS; c++)
#pragma unroll
        for (uint32_t i = 0; i < UPS_REFINED_EACH; i++)
            ups_held_row(c)[words[i]] = words[i] < count ? ups_point(space, tree, ids[i])[c] : NAN;
    __syncthreads();

    /* The last splits shape the leaves, and so only halve. The very last puts the padding last. */
    const uint32_t leaf = UPS_FAN / UPS_REFINED_EACH;
#pragma unroll 1
    for (uint32_t threads = blockDim.x, part; threads > leaf; threads = part) {
        part = threads / (threads > 16 * leaf ? 4 : 2);
        ups_key_along_widest(space, step, words, threads);
        ups_split_group(words, threads, part > leaf ? part : 0);
    }

    const uint32_t mine = threadIdx.x * UPS_REFINED_EACH;
#pragma unroll
    for (uint32_t i = 0; i < UPS_REFINED_EACH; i++)
        ids[i] = tree->ids[first + min(words[i] & UPS_PLACES, count - 1)];
    __syncthreads();
#pragma unroll
    for (uint32_t i = 0; i < UPS_REFINED_EACH; i++)
        if (mine + i < count)
            tree->ids[first + mine + i] = ids[i];
    if (tree->leaves)
        ups_lay_held(space, tree, words, ids, first + mine, (mine | (UPS_FAN - 1)) < count);
}

#endif
