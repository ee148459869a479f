/*
 * Sorts a piece from the top down. One that is too long for a core's cache is dealt, stably, into
 * buckets, which are then sorted like any segments. They cut the range of the keys evenly, or,
 * where keys crowd, on a logarithmic scale around the crowd. Each level takes several bits off the
 * range, so the depth has a bound whatever the input. A stable sort by up to 16 bits just deals by
 * each of one or two digits.
 */
#include "cpu/words.h"
#include "runtime/numbers.h"
#include "sort/pass_cpu.h"

enum {
    BUCKET_KEYS = 2048,
    MOST_QUICK_KEYS = 1 << 19,
    /* Dealing past the caches costs time on a core and saves it in memory, which threads share. */
    STREAMED_BYTES = 256 << 20,
    MOST_UNBUFFERED = 8, /* A core keeps up with this many streams by itself. */
    BLOCK = UPS_BLOCK_KEYS,
    FEWEST_CELLS = 64,
    COUNTED_BITS = 16,
    FEWEST_SAMPLED = 1 << 15, /* For each thread. */
    FEWEST_COUNTED = 1024,    /* Of single bytes. */
    MOST_CELLS = 2048,
    KEYS_PER_CELL = 16, /* At least. */
    FEWEST_BY_DIGIT = 2048,
    CELL_BYTES = sizeof(size_t) + UPS_SORT_ARRAYS * sizeof(char *),
};

/* The most cells that are worth their tables for `count` keys, and that an arena has room for. */
static size_t most_cells(const ups_sort_job *job, size_t count)
{
    return ups_min(ups_min(count / KEYS_PER_CELL, MOST_CELLS),
                   (job->arena_bytes - UPS_ARENA_PADDING) / CELL_BYTES);
}

static void survey_share(void *pass, size_t thread, size_t first, size_t end)
{
    const ups_pass *work = pass;
    *(ups_extent *)ups_arena_of(work, thread) = work->job->loops->survey(
        &work->job->format, ups_keys_at(work, first), end - first, work->exact);
}

/* Leaves `falls` to ups_keep_if_sorted. */
static ups_extent survey(ups_pass *work, bool exact)
{
    work->exact = exact;
    ups_share_out(survey_share, work, work->piece.count);
    ups_extent all = *(ups_extent *)ups_arena_of(work, 0);
    for (size_t t = 1; t < work->team.threads; t++) {
        const ups_extent *part = ups_arena_of(work, t);
        all.low = ups_min(all.low, part->low);
        all.high = ups_max(all.high, part->high);
        all.clear_below = ups_min(all.clear_below, part->clear_below);
        all.clear_above = ups_min(all.clear_above, part->clear_above);
    }
    return all;
}

static void keep_share(void *pass, size_t thread, size_t first, size_t end)
{
    (void)thread;
    const ups_pass *work = pass;
    ups_keep_order(work->job, work->piece, first, end);
}

/* Turns each thread's counts into the places where its keys go. */
static void place_buckets(const ups_pass *work, size_t *bounds)
{
    size_t place = 0;
    for (size_t cell = 0; cell < work->scale.cells; cell++) {
        bounds[cell] = place;
        for (size_t t = 0, last = work->team.threads - 1; t <= last; t++) {
            const size_t thread = work->piece.reverses_ties ? last - t : t;
            size_t *count = (size_t *)ups_arena_of(work, thread) + cell;
            place += *count;
            *count = place - *count;
        }
    }
    bounds[work->scale.cells] = place;
}

/* Takes what it needs from `*room`. */
static ups_dealer new_dealer(const ups_pass *work, size_t array, const size_t *starts, char **room)
{
    const size_t size = work->job->arrays[array].size;
    ups_dealer dealer = {.size = size,
                         .array = work->to[array] + work->piece.first * size,
                         .starts = starts,
                         .buckets = work->scale.cells,
                         .ends = (char **)*room};
    for (size_t cell = 0; cell < work->scale.cells; cell++)
        dealer.ends[cell] = dealer.array + starts[cell] * size;
    *room += ups_round_up(work->scale.cells * sizeof *dealer.ends, 64);
    const size_t cached = ups_max(work->job->cpu->cache_bytes, STREAMED_BYTES / work->team.threads);
    const size_t cell_bytes = CELL_BYTES + work->job->array_count * UPS_LINE_BYTES;
    const bool has_room =
        work->scale.cells * cell_bytes + UPS_ARENA_PADDING <= work->job->arena_bytes;
    if (work->piece.count * size >= cached && work->scale.cells > MOST_UNBUFFERED && has_room &&
        UPS_LINE_BYTES % size == 0 && (uintptr_t)dealer.array % size == 0) {
        dealer.lines = *room;
        *room += work->scale.cells * UPS_LINE_BYTES;
    }
    return dealer;
}

static void deal_share(void *pass, size_t thread, size_t first, size_t end)
{
    const ups_pass *work = pass;
    const ups_sort_job *job = work->job;
    const ups_deal_loops *loops = UPS_AT_LEVEL(job->cpu, ups_deal_loops);
    const size_t *starts = ups_arena_of(work, thread);
    char *room = (char *)starts + ups_round_up(work->scale.cells * sizeof *starts, 64);
    ups_dealer dealers[UPS_SORT_ARRAYS];
    for (size_t array = work->first_dealt; array < job->array_count; array++)
        dealers[array] = new_dealer(work, array, starts, &room);

    _Alignas(64) uint16_t cells[BLOCK];
    _Alignas(64) char indices[BLOCK * sizeof(uint64_t)];
    const bool reverses = work->piece.reverses_ties;
    _Alignas(64) char reversed[UPS_SORT_ARRAYS][reverses ? BLOCK * UPS_WIDEST_MOVED : 1];
    for (size_t left = end - first, length; left > 0; left -= length) {
        length = ups_min(left, BLOCK);
        const size_t at = reverses ? first + left - length : end - left;
        const char *items[] = {ups_keys_at(work, at), indices};
        if (work->piece.arrays[UPS_VALUE_ARRAY])
            items[UPS_VALUE_ARRAY] = ups_items_of(job, work->piece, UPS_VALUE_ARRAY, at);
        else if (job->array_count > UPS_VALUE_ARRAY)
            ups_write_indices(job, indices, ups_first_index(job, work->piece) + at, NULL, length);
        for (size_t array = 0; reverses && array < UPS_SORT_ARRAYS; array++) {
            ups_reverse(job, reversed[array], items[array], job->arrays[array].size, length);
            items[array] = reversed[array];
        }
        job->loops->find_cells(cells, &job->format, &work->scale, items[UPS_KEY_ARRAY], length);
        if (job->array_count - work->first_dealt == UPS_SORT_ARRAYS &&
            loops->deal_pairs(dealers, cells, items, length))
            continue;
        for (size_t array = work->first_dealt; array < job->array_count; array++)
            loops->deal(&dealers[array], cells, items[array], length);
    }
    for (size_t array = work->first_dealt; array < job->array_count; array++)
        loops->finish(&dealers[array]);
}

/*
 * Deals each array to its output, or to its spare if it lies there. With `detours` it ends up where
 * one more deal takes it to its output.
 */
static void deal(ups_pass *work, ups_scale scale, size_t *bounds, bool is_last, bool detours)
{
    const ups_sort_job *job = work->job;
    for (size_t array = 0; array < job->array_count; array++) {
        const char *from = work->piece.arrays[array];
        const bool to_spare =
            from == job->arrays[array].out || (detours && from != job->arrays[array].spare);
        work->to[array] = to_spare ? job->arrays[array].spare : job->arrays[array].out;
    }
    work->scale = scale;
    work->first_dealt = is_last && job->drops_keys ? UPS_VALUE_ARRAY : UPS_KEY_ARRAY;
    ups_share_out(ups_count_share, work, work->piece.count);
    place_buckets(work, bounds);
    ups_share_out(deal_share, work, work->piece.count);
    work->piece.reverses_ties = false;

    bool is_home = true;
    for (size_t array = work->first_dealt; array < job->array_count; array++) {
        work->piece.arrays[array] = work->to[array];
        is_home &= work->to[array] == job->arrays[array].out;
    }
    if (is_last && !is_home)
        ups_share_out(keep_share, work, work->piece.count);
}

static void deal_and_sort(ups_pass *work, ups_scale scale)
{
    const bool is_last = scale.shift == 0 && work->exact;
    size_t bounds[scale.cells + 1];
    deal(work, scale, bounds, is_last, false);
    work->piece.is_bucket = true;
    if (!is_last)
        ups_sort_segments(work->job, work->team, work->piece,
                          (ups_sort_cuts){bounds, sizeof *bounds, 0, scale.cells});
}

/* A counting sort, from the lowest of one or two digits. It needs no survey and no leaves. */
static void sort_by_digits(ups_pass work, int digits)
{
    ups_sort_job job = *work.job;
    const int bits = ups_bits_in(job.format.order.mask);
    work.job = &job;
    for (int k = 0; k < digits; k++) {
        const int width = (bits + k) / digits;
        const ups_scale scale = {.cells = (size_t)1 << width, .is_digit = true};
        size_t bounds[scale.cells + 1];
        job.format.order.mask = scale.cells - 1;
        deal(&work, scale, bounds, k + 1 == digits, k + 1 < digits);
        job.format.order.first_bit += width;
    }
}

static bool can_count(const ups_pass *work)
{
    const ups_sort_job *job = work->job;
    for (size_t array = 0; array < job->array_count && !job->has_spares; array++)
        if (work->piece.arrays[array] == job->arrays[array].out)
            return false;
    return !job->format.is_bare && !job->format.order.infinity &&
           !(job->format.order.mask >> COUNTED_BITS) && !work->piece.is_bucket;
}

/* The digits that a counting sort would take, or 0 if a survey may find a quicker way. */
static int digits_for(const ups_pass *work)
{
    const ups_sort_job *job = work->job;
    const size_t count = work->piece.count;
    if (count < FEWEST_BY_DIGIT || !can_count(work))
        return 0;
    const ups_extent start =
        job->loops->survey(&job->format, ups_keys_at(work, 0), UPS_PROBES, true);
    const size_t cells = most_cells(job, count / work->team.threads);
    if (!start.falls || job->format.order.mask < cells)
        return start.falls;
    const bool fits_leaf = count <= ups_min(job->leaf_keys, UPS_LEAF_KEYS);
    return !fits_leaf && start.high - start.low >= cells ? 2 : 0;
}

bool ups_deal_buckets(ups_sort_job job, ups_team team, ups_piece piece, const ups_buckets *buckets)
{
    const uint64_t mask = job.format.order.mask;
    if (piece.count < UPS_FEWEST_SHARED)
        team.threads = 1;
    ups_pass work = {.job = &job, .team = team, .piece = piece};
    if (!can_count(&work) || mask >= most_cells(&job, piece.count / team.threads))
        return false;
    job.drops_keys |= buckets->drops_keys;
    size_t bounds[mask + 2];
    deal(&work, (ups_scale){.cells = mask + 1, .is_digit = true}, bounds, true, false);
    for (size_t k = 0; buckets->offsets && k < buckets->count; k++)
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the mask covers every bucket.
        ups_set_word(buckets->offsets, k, bounds[k], buckets->offset_size);
    return true;
}

/* Finds the ordinal where keys crowd most, if about a quarter are much closer than a cell's width.
 */
static bool find_crowd(const ups_pass *work, const ups_scale *scale, uint64_t *crowd)
{
    uint64_t probes[UPS_PROBES];
    for (size_t i = 0, k; i < UPS_PROBES; i++) {
        const uint64_t ordinal =
            ups_ordinal_at(work, i * ((work->piece.count / UPS_PROBES - 1) | 1));
        for (k = i; k > 0 && ordinal < probes[k - 1]; k--)
            probes[k] = probes[k - 1];
        probes[k] = ordinal;
    }
    uint64_t closest = UINT64_MAX;
    for (size_t i = 0; i + UPS_PROBES / 4 < UPS_PROBES; i++) {
        if (probes[i + UPS_PROBES / 4] - probes[i] < closest) {
            closest = probes[i + UPS_PROBES / 4] - probes[i];
            *crowd = ups_min(ups_max(probes[i], scale->low), scale->high);
        }
    }
    return closest < (uint64_t)1 << scale->shift >> 2;
}

/* With enough cells for short buckets, and for every thread to have many. */
static ups_scale coarse_scale(const ups_pass *work, ups_extent extent)
{
    const size_t count = work->piece.count;
    const size_t bucket_keys = ups_min(work->job->leaf_keys / 3, BUCKET_KEYS);
    const size_t wanted =
        ups_max(ups_max(count / bucket_keys, 8 * work->team.threads), FEWEST_CELLS);
    const size_t most = most_cells(work->job, count);
    const int bits = ups_bits_in(ups_min(2 * wanted - 1, most)) - 1;
    ups_scale scale = ups_scale_of(extent, work->job->format.centre, bits);
    uint64_t crowd = 0;
    if (most >> UPS_FOCUSED_BITS && find_crowd(work, &scale, &crowd))
        ups_focus_scale(&scale, crowd, bits > UPS_FOCUSED_BITS ? bits : UPS_FOCUSED_BITS);
    return scale;
}

/* Whether one thread could sort the piece without dealing it. */
static bool sort_in_cache(const ups_sort_job *job, char *arena, ups_piece piece)
{
    const size_t size = job->format.size;
    if (!ups_sorts_codes(&job->format)) {
        const size_t longest = piece.is_bucket ? UPS_LEAF_KEYS : ups_longest_undealt(&job->format);
        if (piece.count > ups_min(longest, job->leaf_keys))
            return false;
        ups_sort_leaf(job, arena, piece);
        return true;
    }
    if (piece.count >
        (size == sizeof(uint32_t) ? MOST_QUICK_KEYS : ups_min(job->leaf_keys, 2 * UPS_LEAF_KEYS)))
        return false;
    char *room = piece.count <= job->leaf_keys
                     ? arena
                     : job->arrays[UPS_KEY_ARRAY].spare + piece.first * size;
    UPS_AT_LEVEL(job->cpu, ups_sort_loops)
        ->sort_bare(ups_out_of(job, UPS_KEY_ARRAY, piece.first), &job->format,
                    ups_items_of(job, piece, UPS_KEY_ARRAY, 0), piece.count, (uint32_t *)room);
    return true;
}

/* Keys that one thread would have to deal and then sort repay a team sooner. */
static size_t fewest_shared(const ups_key_format *format)
{
    const size_t size = format->size;
    const bool is_quick = size == 1 || (ups_sorts_codes(format) && size <= sizeof(uint32_t));
    return is_quick ? UPS_FEWEST_SHARED : UPS_FEWEST_SHARED / 2;
}

void ups_sort_piece(const ups_sort_job *job, ups_team team, ups_piece piece)
{
    if (piece.count < fewest_shared(&job->format))
        team.threads = 1;
    ups_pass work = {.job = job, .team = team, .piece = piece};
    const int digits = digits_for(&work);
    if (digits > 0) {
        sort_by_digits(work, digits);
        return;
    }
    const bool has_few_values =
        job->format.is_bare && job->format.size == 1 && piece.count > FEWEST_COUNTED;
    if (piece.count == 0 ||
        (team.threads == 1 && !has_few_values && sort_in_cache(job, team.arenas, piece)) ||
        ups_keep_if_sorted(&work))
        return;

    /* A sample may mislead, so buckets are never sampled; nor is a shortcut taken on trust. */
    const uint64_t centre = job->format.centre;
    const size_t share = piece.count / team.threads;
    if (job->format.is_bare && share >= FEWEST_SAMPLED && ups_tally_and_fill(work))
        return;
    char *tables;
    const size_t countable =
        ups_min(ups_counting_room(&work, &tables) / sizeof(size_t), 1 << COUNTED_BITS);
    const size_t few = job->format.is_bare ? ups_min(share / 2, countable) : most_cells(job, share);
    ups_extent extent = survey(&work, piece.is_bucket || share < FEWEST_SAMPLED);
    if (!work.exact && ups_scale_of(extent, centre, COUNTED_BITS).range < few)
        extent = survey(&work, true);

    const ups_scale fine = ups_scale_of(extent, centre, COUNTED_BITS);
    if (fine.range >= few)
        deal_and_sort(&work, coarse_scale(&work, extent));
    else if (job->format.is_bare)
        ups_count_and_fill(work, fine);
    else
        deal_and_sort(&work, fine);
}
