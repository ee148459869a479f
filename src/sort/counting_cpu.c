/* Finishes pieces that need no deal: those in order already, and bare keys of few values. */
#include "runtime/numbers.h"
#include "sort/pass_cpu.h"

#include <string.h>

enum { LINE = 64, BLOCK = UPS_BLOCK_KEYS, STRETCH_KEYS = 4096, MOST_VALUES = 32, SAMPLES = 256 };

/* Keeps each stretch while it is still cached. Stretches overlap by a key, to see every fall. */
static void keep_rising_share(void *pass, size_t thread, size_t first, size_t end)
{
    const ups_pass *work = pass;
    const ups_sort_job *job = work->job;
    bool rises = true;
    for (size_t stop; rises && first < end; first = stop) {
        const size_t from = first - (first > 0);
        stop = ups_min(first + STRETCH_KEYS, end);
        rises = job->loops->rises(&job->format, ups_keys_at(work, from), stop - from);
        ups_keep_order(job, work->piece, first, stop);
    }
    *(bool *)ups_arena_of(work, thread) = rises;
}

bool ups_keep_if_sorted(ups_pass *work)
{
    const ups_sort_job *job = work->job;
    bool rises = !work->piece.reverses_ties &&
                 job->loops->rises(&job->format, ups_keys_at(work, 0), UPS_PROBES);
    if (rises)
        ups_share_out(keep_rising_share, work, work->piece.count);
    for (size_t t = 0; rises && t < work->team.threads; t++)
        rises = *(bool *)ups_arena_of(work, t);
    return rises;
}

void ups_count_share(void *pass, size_t thread, size_t first, size_t end)
{
    const ups_pass *work = pass;
    size_t *counts = memset(ups_arena_of(work, thread), 0, work->scale.cells * sizeof *counts);
    const size_t size = work->job->format.size;
    _Alignas(64) uint16_t cells[BLOCK];
    for (; first < end; first += BLOCK) {
        const size_t length = ups_min(end - first, BLOCK);
        const char *keys = ups_keys_at(work, first);
        work->job->loops->find_cells(cells, &work->job->format, &work->scale, keys, length);
        UPS_AT_LEVEL(work->job->cpu, ups_deal_loops)
            ->count(counts, work->scale.cells, cells, length, keys, size);
    }
}

/* Sums every thread's counts into the first's. Here a share is of the cells. */
static void sum_share(void *pass, size_t thread, size_t first, size_t end)
{
    (void)thread;
    const ups_pass *work = pass;
    size_t *sums = ups_arena_of(work, 0);
    for (size_t t = 1; t < work->team.threads; t++) {
        const size_t *counts = ups_arena_of(work, t);
        for (size_t cell = first; cell < end; cell++)
            sums[cell] += counts[cell];
    }
}

static void fill_share(void *pass, size_t thread, size_t first, size_t end)
{
    (void)thread;
    const ups_pass *work = pass;
    const ups_sort_job *job = work->job;
    const ups_scale *scale = &work->scale;
    const size_t *counts = ups_arena_of(work, 0);
    for (size_t cell = 0, stop = 0; first < end; cell++) {
        stop += counts[cell];
        if (stop <= first)
            continue;
        const uint64_t closed = scale->base + cell;
        const uint64_t code = closed > scale->gap_low ? closed + (scale->gap_high - scale->gap_low)
                              : closed < scale->gap_low ? closed
                                                        : job->format.centre;
        job->loops->fill(ups_out_of(job, UPS_KEY_ARRAY, work->piece.first + first), &job->format,
                         work->codes ? work->codes[cell] : code, ups_min(stop, end) - first);
        first = stop;
    }
}

/* Bare keys that are only counted leave their stretch of the spare array free for larger tables. */
size_t ups_counting_room(const ups_pass *work, char **start)
{
    const ups_sort_job *job = work->job;
    const size_t bytes = work->piece.count * job->format.size / work->team.threads / LINE * LINE;
    char *spare = job->arrays[UPS_KEY_ARRAY].spare;
    *start = work->team.arenas;
    if (!job->has_spares || work->piece.arrays[UPS_KEY_ARRAY] == spare ||
        bytes <= job->arena_bytes + LINE)
        return job->arena_bytes;
    *start = spare + work->piece.first * job->format.size;
    *start += -(uintptr_t)*start % LINE;
    return bytes - LINE;
}

void ups_count_and_fill(ups_pass work, ups_scale scale)
{
    ups_sort_job job = *work.job;
    job.arena_bytes = ups_counting_room(&work, &work.team.arenas);
    work.job = &job;
    work.scale = scale;
    ups_share_out(ups_count_share, &work, work.piece.count);
    ups_share_out(sum_share, &work, scale.cells);
    ups_share_out(fill_share, &work, work.piece.count);
}

/* Lists the distinct codes in a sample, in order. Returns 0 if they are too many. */
static size_t sample_codes(const ups_pass *work, uint64_t *codes)
{
    size_t found = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        const uint64_t code = ups_ordinal_at(work, i * ((work->piece.count / SAMPLES - 1) | 1));
        size_t at = 0;
        for (size_t k = 0; k < found; k++)
            at += codes[k] < code;
        if (at < found && codes[at] == code)
            continue;
        if (found == MOST_VALUES)
            return 0;
        memmove(codes + at + 1, codes + at, (found++ - at) * sizeof *codes);
        codes[at] = code;
    }
    return found;
}

static void tally_share(void *pass, size_t thread, size_t first, size_t end)
{
    const ups_pass *work = pass;
    size_t *counts = memset(ups_arena_of(work, thread), 0, work->scale.cells * sizeof *counts);
    work->job->loops->tally(counts, work->codes, work->scale.cells, &work->job->format,
                            ups_keys_at(work, first), end - first);
}

bool ups_tally_and_fill(ups_pass work)
{
    uint64_t codes[MOST_VALUES];
    work.codes = codes;
    work.scale.cells = sample_codes(&work, codes);
    if (work.scale.cells == 0)
        return false;
    ups_share_out(tally_share, &work, work.piece.count);
    sum_share(&work, 0, 0, work.scale.cells);
    size_t counted = 0;
    for (size_t cell = 0; cell < work.scale.cells; cell++)
        counted += ((const size_t *)ups_arena_of(&work, 0))[cell];
    if (counted == work.piece.count)
        ups_share_out(fill_share, &work, counted);
    return counted == work.piece.count;
}
