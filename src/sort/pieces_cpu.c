/*
 * Sorts a piece from the top down. One that is too long for a core's cache is dealt, stably, into
 * buckets that cut the range of its keys evenly. Those are then sorted like any segments. Each
 * level takes at least six bits off the range, so no input needs more than a dozen.
 */
#include "runtime/numbers.h"
#include "sort/sort_cpu.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BITS = 11,
    BUCKET_KEYS = 2048,
    MOST_QUICK_KEYS = 1 << 20,
    STREAMED_BYTES = 8 << 20,
    BLOCK = 1024,
    FEWEST_BITS = 6,
    COUNTED_BITS = 16,
    FEWEST_SAMPLED = 1 << 15, /* For each thread. */
    FEWEST_COUNTED = 1 << 12,
};

/* A piece while a team works on it. Each thread's arena starts with its extent, then its counts. */
typedef struct pass {
    const ups_sort_job *job;
    ups_team team;
    ups_piece piece;
    bool exact;
    ups_scale scale;
    size_t cells;
    char *to[UPS_SORT_ARRAYS];
} pass;

/* The keys from `first` to `end` of the piece are this thread's. */
typedef void step(const pass *work, size_t thread, size_t first, size_t end);

static void share_out(step *take, const pass *work)
{
    const size_t threads = work->team.threads, count = work->piece.count;
    if (threads == 1) {
        take(work, 0, 0, count);
        return;
    }
#pragma omp parallel for num_threads(threads) schedule(static)
    for (size_t t = 0; t < threads; t++)
        take(work, t, count * t / threads, count * (t + 1) / threads);
}

static void *arena_of(const pass *work, size_t thread)
{
    return work->team.arenas + thread * work->job->arena_bytes;
}

static const char *keys_at(const pass *work, size_t first)
{
    return ups_items_of(work->job, work->piece, UPS_KEY_ARRAY, first);
}

/* Shares overlap by a key, so that a fall between two of them is seen. */
static void survey_share(const pass *work, size_t thread, size_t first, size_t end)
{
    first -= first > 0;
    *(ups_extent *)arena_of(work, thread) = work->job->loops->survey(
        &work->job->format, keys_at(work, first), end - first, work->exact);
}

static ups_extent survey(pass *work, bool exact)
{
    work->exact = exact;
    share_out(survey_share, work);
    ups_extent all = *(ups_extent *)arena_of(work, 0);
    for (size_t t = 1; t < work->team.threads; t++) {
        const ups_extent *part = arena_of(work, t);
        all = (ups_extent){ups_min(all.low, part->low), ups_max(all.high, part->high),
                           ups_min(all.clear_below, part->clear_below),
                           ups_min(all.clear_above, part->clear_above), all.falls || part->falls};
    }
    return all;
}

static void keep_share(const pass *work, size_t thread, size_t first, size_t end)
{
    (void)thread;
    ups_keep_order(work->job, work->piece, first, end);
}

static void count_share(const pass *work, size_t thread, size_t first, size_t end)
{
    size_t *counts = memset(arena_of(work, thread), 0, work->cells * sizeof *counts);
    uint16_t cells[BLOCK];
    for (; first < end; first += BLOCK) {
        const size_t length = ups_min(end - first, BLOCK);
        work->job->loops->find_cells(cells, &work->job->format, &work->scale, keys_at(work, first),
                                     length);
#pragma GCC unroll 8
        for (size_t i = 0; i < length; i++)
            counts[cells[i]]++;
    }
}

/* Sums every thread's counts into the first's. Here a share is of the cells. */
static void sum_share(const pass *work, size_t thread, size_t first, size_t end)
{
    size_t *sums = arena_of(work, 0);
    first = work->cells * thread / work->team.threads;
    end = work->cells * (thread + 1) / work->team.threads;
    for (size_t t = 1; t < work->team.threads; t++) {
        const size_t *counts = arena_of(work, t);
        for (size_t cell = first; cell < end; cell++)
            sums[cell] += counts[cell];
    }
}

static void fill_share(const pass *work, size_t thread, size_t first, size_t end)
{
    (void)thread;
    const ups_sort_job *job = work->job;
    const ups_scale *scale = &work->scale;
    const size_t *counts = arena_of(work, 0);
    for (size_t cell = 0, stop = 0; first < end; cell++) {
        stop += counts[cell];
        if (stop <= first)
            continue;
        const uint64_t closed = scale->base + cell;
        const uint64_t code = closed > scale->gap_low ? closed + (scale->gap_high - scale->gap_low)
                              : closed < scale->gap_low ? closed
                                                        : job->format.centre;
        job->loops->fill(ups_out_of(job, UPS_KEY_ARRAY, work->piece.first + first), &job->format,
                         code, ups_min(stop, end) - first);
        first = stop;
    }
}

/* Bare keys from a short range need not move: they are counted, and written anew. */
static void count_and_fill(pass *work, ups_scale scale)
{
    work->scale = scale;
    work->cells = scale.range + 1;
    share_out(count_share, work);
    share_out(sum_share, work);
    share_out(fill_share, work);
}

/* Turns each thread's counts into the places where its keys go. */
static void place_buckets(const pass *work, size_t *bounds)
{
    size_t place = 0;
    for (size_t cell = 0; cell < work->cells; cell++) {
        bounds[cell] = place;
        for (size_t t = 0; t < work->team.threads; t++) {
            size_t *count = (size_t *)arena_of(work, t) + cell;
            place += *count;
            *count = place - *count;
        }
    }
    bounds[work->cells] = place;
}

/* Takes what it needs from `*room`. */
static ups_dealer new_dealer(const pass *work, size_t array, const size_t *starts, char **room)
{
    const size_t size = work->job->arrays[array].size;
    ups_dealer dealer = {.size = size,
                         .array = work->to[array] + work->piece.first * size,
                         .starts = starts,
                         .buckets = work->cells,
                         .ends = (char **)*room};
    for (size_t cell = 0; cell < work->cells; cell++)
        dealer.ends[cell] = dealer.array + starts[cell] * size;
    *room += ups_round_up(work->cells * sizeof *dealer.ends, 64);
    if (work->piece.count * size >= STREAMED_BYTES && UPS_LINE_BYTES % size == 0 &&
        (uintptr_t)dealer.array % size == 0) {
        dealer.lines = *room;
        *room += work->cells * UPS_LINE_BYTES;
    }
    return dealer;
}

static void deal_share(const pass *work, size_t thread, size_t first, size_t end)
{
    const ups_sort_job *job = work->job;
    const ups_deal_loops *loops = UPS_AT_LEVEL(job->cpu, ups_deal_loops);
    const size_t *starts = arena_of(work, thread);
    char *room = (char *)starts + ups_round_up(work->cells * sizeof *starts, 64);
    ups_dealer dealers[UPS_SORT_ARRAYS];
    for (size_t array = 0; array < job->array_count; array++)
        dealers[array] = new_dealer(work, array, starts, &room);

    uint16_t cells[BLOCK];
    _Alignas(uint64_t) char indices[BLOCK * sizeof(uint64_t)];
    for (; first < end; first += BLOCK) {
        const size_t length = ups_min(end - first, BLOCK);
        job->loops->find_cells(cells, &job->format, &work->scale, keys_at(work, first), length);
        for (size_t array = 0; array < job->array_count; array++) {
            const char *items = indices;
            if (work->piece.arrays[array])
                items = ups_items_of(job, work->piece, array, first);
            else
                ups_write_indices(indices, dealers[array].size,
                                  ups_first_index(job, work->piece) + first, length);
            loops->deal(&dealers[array], cells, items, length);
        }
    }
    for (size_t array = 0; array < job->array_count; array++)
        loops->finish(&dealers[array]);
}

static void deal_and_sort(pass *work, ups_scale scale)
{
    const ups_sort_job *job = work->job;
    ups_piece dealt = work->piece;
    bool is_done = scale.shift == 0 && work->exact;
    for (size_t array = 0; array < job->array_count; array++) {
        const bool is_out = work->piece.arrays[array] == job->arrays[array].out;
        dealt.arrays[array] = work->to[array] =
            is_out ? job->arrays[array].spare : job->arrays[array].out;
        is_done &= !is_out;
    }
    work->scale = scale;
    work->cells = (scale.range >> scale.shift) + 1;
    size_t bounds[work->cells + 1];
    share_out(count_share, work);
    place_buckets(work, bounds);
    share_out(deal_share, work);
    dealt.is_bucket = true;
    if (!is_done)
        ups_sort_segments(job, work->team, dealt,
                          (ups_sort_cuts){bounds, sizeof *bounds, 0, work->cells});
}

/* Enough for short buckets, and for every thread to have many. */
static int bits_for(size_t count, size_t threads)
{
    const size_t buckets = ups_max(count / BUCKET_KEYS, 16 * threads);
    const size_t most = ups_min(count, UPS_LEAF_KEYS) / UPS_KEYS_PER_BUCKET;
    return (int)ups_min(ups_max((size_t)ups_bits_in(buckets - 1), FEWEST_BITS),
                        ups_min((size_t)ups_bits_in(most) - 1, MOST_BITS));
}

/* Whether one thread could sort the piece without dealing it. */
static bool sort_in_cache(const ups_sort_job *job, char *arena, ups_piece piece)
{
    const size_t size = job->format.size;
    const bool is_narrow = job->format.is_bare && size <= sizeof(uint32_t);
    if (piece.count > (is_narrow && size == sizeof(uint32_t) ? MOST_QUICK_KEYS : UPS_LEAF_KEYS))
        return false;
    if (!is_narrow) {
        ups_sort_leaf(job, arena, piece);
        return true;
    }
    char *room = piece.count * size <= job->arena_bytes
                     ? arena
                     : job->arrays[UPS_KEY_ARRAY].spare + piece.first * size;
    UPS_AT_LEVEL(job->cpu, ups_sort_loops)
        ->sort_bare(ups_out_of(job, UPS_KEY_ARRAY, piece.first), &job->format,
                    ups_items_of(job, piece, UPS_KEY_ARRAY, 0), piece.count, (uint32_t *)room);
    return true;
}

void ups_sort_piece(const ups_sort_job *job, ups_team team, ups_piece piece)
{
    const bool has_few_values = job->format.is_bare && job->format.size == 1 && piece.count > 1024;
    if (piece.count == 0 ||
        (team.threads == 1 && !has_few_values && sort_in_cache(job, team.arenas, piece)))
        return;

    /* A sample may mislead, so buckets are never sampled; nor is a shortcut taken on trust. */
    pass work = {.job = job, .team = team, .piece = piece};
    const uint64_t centre = job->format.centre;
    const size_t share = piece.count / team.threads;
    const size_t few = job->format.is_bare ? ups_min(share / 2, (size_t)1 << COUNTED_BITS)
                                           : ups_min(share, UPS_LEAF_KEYS) / UPS_KEYS_PER_BUCKET;
    ups_extent extent = survey(&work, piece.is_bucket || share < FEWEST_SAMPLED);
    if (!work.exact && (!extent.falls || ups_scale_of(extent, centre, COUNTED_BITS).range < few))
        extent = survey(&work, true);

    const ups_scale fine = ups_scale_of(extent, centre, COUNTED_BITS);
    if (!extent.falls)
        share_out(keep_share, &work);
    else if (fine.range >= few)
        deal_and_sort(&work, ups_scale_of(extent, centre, bits_for(piece.count, team.threads)));
    else if (job->format.is_bare)
        count_and_fill(&work, fine);
    else
        deal_and_sort(&work, fine);
}
