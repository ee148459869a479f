/* The first read of a long range: how many keys have each digit, and in which bits they differ. */
#ifndef UPS_SORT_CENSUS_CUH
#define UPS_SORT_CENSUS_CUH

#include "sort/split_room.cuh"

#define UPS_CENSUS_ROWS (UPS_WORD_BITS == 64 ? 12 : 16)

/* A stable counting pass does the same whichever bits differ. */
#define UPS_NEEDS_BOUNDS (!UPS_PASSES || !UPS_STABLE)

/* A thread's view of a range, with the counts for its team's digit. */
typedef struct ups_findings {
    uint64_t count, before; /* In the whole range, and in the chunks before this one. */
    ups_word any, all;
} ups_findings;

/* The keys of its range that come before a chunk. */
UPS_INLINE uint64_t ups_skipped_by(const ups_chunk *chunk)
{
    return (uint64_t)chunk->index * chunk->length;
}

UPS_INLINE uint32_t ups_length_of(const ups_chunk *chunk)
{
    return min(chunk->count - ups_skipped_by(chunk), (uint64_t)chunk->length);
}

UPS_INLINE ups_items ups_items_of(const ups_sort_launch *own, const ups_chunk *chunk,
                                  uint32_t array)
{
    const bool reverses = ups_reverses_from(array);
    const uint64_t skipped = ups_skipped_by(chunk);
    ups_items items =
        ups_items_in(own, array, chunk->begin, reverses ? chunk->count - 1 - skipped : skipped);
    items.step = reverses ? -1 : 1;
    return items;
}

/* Takes UPS_CENSUS_ROWS rows, which are whole unless `count` says otherwise. */
UPS_INLINE void ups_count_rows(ups_findings *found, ups_items from, uint32_t count)
{
    const uint32_t rows = UPS_CENSUS_ROWS;
    ups_split_room *room = ups_room_to_split();
    const uint32_t first = ups_thread();
    const int left = count == UPS_WHOLE ? UPS_WHOLE : count - first;
    ups_word keys[UPS_CENSUS_ROWS];
    uint32_t digits[UPS_CENSUS_ROWS / 4];
    ups_read_keys(keys, rows, from, first, UPS_THREADS, left);
#pragma unroll
    for (uint32_t row = 0; row < rows && (row % 4 || row * UPS_THREADS < count); row++) {
        const bool present = (int)(row * UPS_THREADS) < left;
        keys[row] = ups_hold(keys[row]);
        found->any |= present ? ups_order(keys[row]) : 0;
        found->all &= present ? ups_order(keys[row]) : ~(ups_word)0;
    }
    ups_pack_digits(digits, &room->ruler, keys, rows);
    uint32_t *mine = ups_own_counters(&room->counters, false);
#pragma unroll
    for (uint32_t row = 0; row < rows && (row % 4 || row * UPS_THREADS < count); row++)
        ups_tally(mine, false,
                  (int)(row * UPS_THREADS) < left ? ups_unpack_digit(digits, row)
                                                  : ups_no_digit(false));
}

/* The findings for one chunk, as if it were all of its range. */
UPS_INLINE ups_findings ups_count_chunk(const ups_sort_launch *own, const ups_chunk *chunk)
{
    enum { WHOLE = UPS_CENSUS_ROWS * UPS_THREADS };
    ups_counters *counters = &ups_room_to_split()->counters;
    ups_findings found = {0, 0, 0, ~(ups_word)0};
    ups_items from = ups_items_of(own, chunk, chunk->array);
    int left = chunk->bits ? ups_length_of(chunk) : 0;
    ups_clear_counters(counters);
    __syncthreads();
#pragma unroll 1
    for (; left >= WHOLE; left -= WHOLE, from = ups_items_after(from, WHOLE)) {
        ups_expect_keys(from, WHOLE, min(left, 2 * WHOLE));
        ups_count_rows(&found, from, UPS_WHOLE);
    }
    if (left > 0)
        ups_count_rows(&found, from, left);
    if (UPS_NEEDS_BOUNDS)
        ups_find_bounds(UPS_FOLD_ANY, &found.all, &found.any);
    else
        __syncthreads();

    const uint32_t *tended = ups_tended_counters(counters, false);
    uint32_t sum = 0;
#pragma unroll
    for (uint32_t i = 0; i < UPS_TENDED; i++)
        sum += tended[i];
    found.count = ups_team_sum(sum);
    return found;
}

UPS_INLINE void ups_post_census(ups_census *census, ups_findings found)
{
    if (ups_leads_team())
        census->counts[ups_team_digit()] = found.count;
    if (UPS_NEEDS_BOUNDS && ups_thread() == 0) {
        census->any = found.any;
        census->all = found.all;
    }
}

#define UPS_LONG_BATCH (64 / UPS_TEAM)

/*
 * With few chunks, each adds up the censuses for itself sooner than it could wait for their sums.
 * A thread's loads wait together in batches.
 */
UPS_INLINE void ups_add_up_counts(ups_findings *found, const ups_census *censuses,
                                  const ups_chunk *chunk, int batch)
{
    const uint32_t chunks = chunk->chunks;
#pragma unroll 1
    for (uint32_t mine = ups_thread() % UPS_TEAM; mine < chunks; mine += batch * UPS_TEAM) {
        const int left = chunks - mine, earlier = chunk->index - mine;
        const uint32_t *column = censuses[mine].counts + ups_team_digit();
        uint32_t counts[UPS_LONG_BATCH];
#pragma unroll
        for (int i = 0; i < batch; i++)
            counts[i] =
                i * UPS_TEAM < left ? column[i * UPS_TEAM * sizeof *censuses / sizeof *column] : 0;
#pragma unroll
        for (int i = 0; i < batch; i++) {
            found->count += counts[i];
            found->before += i * UPS_TEAM < earlier ? counts[i] : 0;
        }
    }
#pragma unroll
    for (int distance = 1; distance < UPS_TEAM; distance *= 2) {
        found->count += __shfl_xor_sync(UPS_ALL_LANES, found->count, distance);
        found->before += __shfl_xor_sync(UPS_ALL_LANES, found->before, distance);
    }
}

UPS_INLINE ups_findings ups_read_censuses(const ups_census *own_census, const ups_chunk *chunk,
                                          bool are_summed)
{
    const ups_census *censuses = own_census - chunk->index;
    ups_findings found = {0, 0, 0, ~(ups_word)0};
    if (UPS_NEEDS_BOUNDS && ups_thread() < chunk->chunks)
        found = {0, 0, (ups_word)censuses[ups_thread()].any, (ups_word)censuses[ups_thread()].all};
    if (!are_summed && chunk->chunks <= UPS_TEAM * UPS_LONG_BATCH / 4) {
        ups_add_up_counts(&found, censuses, chunk, UPS_LONG_BATCH / 4);
    } else if (!are_summed) {
        ups_add_up_counts(&found, censuses, chunk, UPS_LONG_BATCH);
    } else if (chunk->chunks > 0) {
        found.count = censuses[chunk->chunks - 1].counts[ups_team_digit()];
        found.before = chunk->index > 0 ? own_census[-1].counts[ups_team_digit()] : 0;
    }
    if (!UPS_NEEDS_BOUNDS)
        return found;
#pragma unroll 1
    for (uint32_t i = ups_thread() + UPS_THREADS; i < chunk->chunks; i += UPS_THREADS) {
        found.any |= censuses[i].any;
        found.all &= censuses[i].all;
    }
    ups_find_bounds(UPS_FOLD_ANY, &found.all, &found.any);
    return found;
}

#endif
