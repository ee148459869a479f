/*
 * Gather and scatter on a GPU. Neighbouring threads move neighbouring words of an item.
 *
 * Where indices may clash and deal.cu does not suit, items first claim their places in a table,
 * whose slots keep the highest claim. The winners are then gathered.
 *
 * A scattered write that misses the L2 cache costs as much as streaming fifty indices. So an array
 * a few times larger than the cache is written a window at a time, in several passes over them.
 *
 *   UPS_ITEM_BYTES, UPS_INDEX_T   an item's size, and an unsigned type for its index
 *   UPS_SCATTERS, UPS_MAY_CLASH
 *   UPS_THREADS, UPS_BLOCKS       threads in a block, and blocks that a multiprocessor must hold
 */
#include "definitions"

#include "gather/words.cuh"

#define UPS_NEAR 1024 /* Places, within which a step from one index to the next is no jump. */

/* A gather of narrow items is quicker if nothing is marked as used once. */
#define UPS_MARKS (UPS_SCATTERS || UPS_ITEM_BYTES > 4)

/* What tells a thread which item to move: a winning claim, or else an index. */
#if UPS_MAY_CLASH
typedef uint32_t ups_name;
#else
typedef UPS_INDEX_T ups_name;
#endif

/* Counts the words from the start of an item to the end of a tile that begins in it. */
#if UPS_ITEM_BYTES <= INT32_MAX
typedef uint32_t ups_offset;
#else
typedef uint64_t ups_offset;
#endif

UPS_INLINE uint64_t ups_grid_thread(void)
{
    return (uint64_t)blockIdx.x * UPS_THREADS + threadIdx.x;
}

UPS_INLINE uint64_t ups_grid_threads(void)
{
    return (uint64_t)gridDim.x * UPS_THREADS;
}

/* One window for all places, unless a few samples show that the indices jump about. */
UPS_INLINE uint64_t ups_window_for(const ups_move_launch *own, const UPS_INDEX_T *indices,
                                   uint64_t count)
{
    if (!UPS_SCATTERS || own->window >= own->places || count < 2 * UPS_WARP)
        return own->places;
    const UPS_INDEX_T *pair = indices + threadIdx.x % UPS_WARP * (count / UPS_WARP - 1);
    const bool jumps = (UPS_INDEX_T)(pair[1] - pair[0] + UPS_NEAR) > 2 * UPS_NEAR;
    return __popc(__ballot_sync(UPS_ALL_LANES, jumps)) > UPS_WARP / 2 ? own->window : own->places;
}

/* The places that a pass deals with: `count` of them from `first` on. */
typedef struct ups_window {
    uint64_t first, count;
} ups_window;

/* Moves the `length` words from `first` on. Returns whether this thread met an index out of range.
 */
UPS_INLINE bool ups_move_tile(ups_launch launch, const ups_move_launch *own, ups_window window,
                              uint64_t first, uint32_t length, uint32_t bytes)
{
    const bool reads_in_order = UPS_SCATTERS && !UPS_MAY_CLASH;
    const int rows = UPS_ROWS_FOR(UPS_ITEM_BYTES, bytes);
    const ups_offset item_words = UPS_ITEM_BYTES < bytes ? 1 : UPS_ITEM_BYTES / bytes;
    const UPS_INDEX_T *indices = (const UPS_INDEX_T *)own->indices + own->first;
    const ups_name *names =
        (const ups_name *)(UPS_MAY_CLASH ? launch.exchange.cells : own->indices) +
        first / item_words;
    const char *in = (const char *)launch.in + (UPS_MAY_CLASH ? own->first * UPS_ITEM_BYTES : 0);
    const uint64_t in_order = (first + threadIdx.x) * bytes;
    const ups_offset offset = first % item_words + threadIdx.x;

    ups_name named[UPS_MOST_ROWS] = {};
#pragma unroll
    for (int row = 0; row < rows && row * UPS_THREADS < length; row++)
        if (threadIdx.x + row * UPS_THREADS < length)
            named[row] =
                UPS_LOAD(ups_name, names + (offset + row * UPS_THREADS) / item_words, UPS_MARKS);

    bool skipped = false;
    bool moves[UPS_MOST_ROWS];
    uint4 held[UPS_MOST_ROWS] = {};
#pragma unroll
    for (int row = 0; row < rows && row * UPS_THREADS < length; row++) {
        const bool exists = threadIdx.x + row * UPS_THREADS < length;
        moves[row] =
            UPS_MAY_CLASH ? named[row] > 0 : exists && named[row] - window.first < window.count;
        skipped |= exists && named[row] >= own->places;
        const uint64_t item = named[row] - UPS_MAY_CLASH;
        const uint64_t within = (offset + row * UPS_THREADS) % item_words * bytes;
        const char *from = reads_in_order ? in + in_order + row * UPS_THREADS * bytes
                                          : in + item * UPS_ITEM_BYTES + within;
        if (moves[row])
            held[row] = ups_load_word(from, bytes, reads_in_order);
    }

#pragma unroll
    for (int row = 0; row < rows && row * UPS_THREADS < length; row++) {
        if (!moves[row])
            continue;
        const uint64_t within = (offset + row * UPS_THREADS) % item_words * bytes;
        char *to = own->out + in_order + row * UPS_THREADS * bytes;
        if (reads_in_order)
            to = own->out + (uint64_t)named[row] * UPS_ITEM_BYTES + within;
        if (UPS_MAY_CLASH && own->slots < own->places)
            to = own->out + (uint64_t)indices[named[row] - 1] * UPS_ITEM_BYTES + within;
        ups_store_word(to, held[row], bytes, UPS_MARKS && !UPS_SCATTERS);
    }
    return skipped;
}

/* For `count` indices, or slots. */
UPS_INLINE bool ups_move_words(ups_launch launch, const ups_move_launch *own, uint64_t count,
                               ups_window window, uint32_t bytes)
{
    const uint64_t words = count * (UPS_ITEM_BYTES / bytes);
    const uint64_t tile = own->tile_words;
    bool skipped = false;
#pragma unroll 1
    for (uint64_t first = blockIdx.x * tile; first < words; first += gridDim.x * tile)
        skipped |= ups_move_tile(launch, own, window, first,
                                 words - first < tile ? words - first : tile, bytes);
    return skipped;
}

UPS_INLINE bool ups_move(ups_launch launch, const ups_move_launch *own, uint64_t count,
                         ups_window window)
{
    return UPS_FOR_WORD(own->word_bytes, ups_move_words, launch, own, count, window);
}

#if !UPS_MAY_CLASH

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_move_kernel(ups_launch launch, ups_move_launch own)
{
    ups_await_previous_kernel();
    uint64_t count;
    if (!ups_read_count(launch, &count))
        return;
    const uint64_t window = ups_window_for(&own, (const UPS_INDEX_T *)own.indices, count);
    bool skipped;
    uint64_t low = 0;
    do {
        const ups_window pass = {low, window < own.places - low ? window : own.places - low};
        skipped = ups_move(launch, &own, count, pass);
        low += window;
    } while (UPS_SCATTERS && low < own.places);
    ups_report_skipping(launch, skipped);
}

#else

/* A claim is one more than its item's number in the batch, so an empty slot holds 0. */
UPS_INLINE void ups_claim_hashed(uint32_t *table, uint32_t slots, const UPS_INDEX_T *indices,
                                 uint64_t place, uint32_t claim)
{
    uint64_t hash = place * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    /* At most half of the slots fill, so the search ends. A slot never changes its place. */
    for (uint32_t slot = __umulhi(hash >> 32, slots);; slot = slot + 1 < slots ? slot + 1 : 0) {
        const uint32_t held = atomicCAS(table + slot, 0, claim);
        if (held == 0)
            return;
        if (indices[held - 1] == place) {
            if (held < claim)
                atomicMax(table + slot, claim);
            return;
        }
    }
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_clear_kernel(ups_launch launch, ups_move_launch own)
{
    ups_follow_previous_kernel();
    for (uint64_t i = ups_grid_thread(); 4 * i < own.slots; i += ups_grid_threads())
        ((uint4 *)launch.exchange.cells)[i] = make_uint4(0, 0, 0, 0);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_claim_kernel(ups_launch launch, ups_move_launch own)
{
    ups_follow_previous_kernel();
    uint64_t all;
    if (!ups_read_count(launch, &all) || all <= own.first)
        return;
    const uint32_t count =
        all - own.first < UPS_BATCH_INDICES ? all - own.first : UPS_BATCH_INDICES;
    const UPS_INDEX_T *indices = (const UPS_INDEX_T *)own.indices + own.first;
    uint32_t *table = (uint32_t *)launch.exchange.cells;
    const uint32_t lane = threadIdx.x % UPS_WARP;
    const uint32_t stride = ups_grid_threads();
    const uint64_t window = ups_window_for(&own, indices, count);
    bool skipped = false;
    uint64_t low = 0;
    do {
#pragma unroll 1
        for (uint32_t first = ups_grid_thread(); first - lane < count;
             first += UPS_MOST_ROWS * stride) {
            UPS_INDEX_T places[UPS_MOST_ROWS];
#pragma unroll
            for (int row = 0; row < UPS_MOST_ROWS; row++)
                places[row] =
                    first + row * stride < count ? __ldcs(indices + first + row * stride) : 0;
#pragma unroll
            for (int row = 0; row < UPS_MOST_ROWS; row++) {
                const uint32_t claim = first + row * stride + 1;
                const UPS_INDEX_T place = places[row];
                /* A run of equal indices makes one claim for each warp. */
                const bool is_beaten = __shfl_down_sync(UPS_ALL_LANES, place, 1) == place &&
                                       lane < UPS_WARP - 1 && claim < count;
                skipped |= claim <= count && place >= own.places;
                if (claim > count || is_beaten || place >= own.places || place - low >= window)
                    continue;
                if (own.slots < own.places)
                    ups_claim_hashed(table, own.slots, indices, place, claim);
                else
                    atomicMax(table + place, claim);
            }
        }
        low += window;
    } while (low < own.places);
    ups_report_skipping(launch, skipped);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS, UPS_BLOCKS)
    ups_move_kernel(ups_launch launch, ups_move_launch own)
{
    ups_follow_previous_kernel();
    const ups_window all = {0, own.places};
    ups_move(launch, &own, own.slots, all);
}

#endif
