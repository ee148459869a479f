/*
 * Reductions by offsets or rows on the CPU. A cut knows its number, so no thread waits for another:
 * each takes whole shares of neighbouring chunks, and a share's first result is written at the end.
 * The shares depend on the number of steps alone, so floats repeat.
 */
#include "segmented/chunk.h"

#include <string.h>

enum { MOST_SHARES = 128, NOTES_BYTES = 12 << 10 };

/* What a share leaves. Its two partial results follow it, each only as long as it needs to be. */
typedef struct note {
    size_t number, end; /* Of its first cut, and the item there. */
    _Alignas(ups_partial) char partials[];
} note;

static void reduce_share(const ups_segments_job *job, size_t share, size_t shares, char *notes,
                         size_t partial_bytes)
{
    note *noted = (note *)(notes + share * (sizeof(note) + 2 * partial_bytes));
    *noted = (note){0};
    ups_chunk chunk;
    ups_partial sum;
    sum.cuts = sum.start = 0;
    sum.any = false;
    for (size_t index = share * job->chunks / shares; index < (share + 1) * job->chunks / shares;
         index++) {
        ups_find_cuts(job, index, &chunk);
        size_t rest = 0;
        if (chunk.count > 0) {
            const size_t cut = chunk.items.first + chunk.cuts[0];
            ups_add_items(job, &sum, (ups_range){chunk.items.first, chunk.cuts[0]});
            if (sum.cuts > 0) {
                ups_end_segment(job, &sum, cut, chunk.first_cut);
            } else {
                *noted = (note){chunk.first_cut, cut};
                memcpy(noted->partials, &sum, partial_bytes);
            }
            ups_reduce_between_cuts(job, &chunk, chunk.first_cut);
            rest = chunk.cuts[chunk.count - 1];
            ups_begin_segment(job, &sum, chunk.items.first + rest);
            sum.cuts = 1;
        }
        ups_add_items(job, &sum, (ups_range){chunk.items.first + rest, chunk.items.count - rest});
    }
    memcpy(noted->partials + partial_bytes, &sum, partial_bytes);
}

void ups_reduce_in_shares(const ups_segments_job *job, size_t threads)
{
    _Alignas(note) char notes[NOTES_BYTES];
    const size_t partial_bytes =
        ups_round_up(ups_partial_size(&job->plan->segmented.op), _Alignof(ups_partial));
    const size_t note_bytes = sizeof(note) + 2 * partial_bytes;
    const size_t shares = ups_min(job->chunks, ups_min(MOST_SHARES, NOTES_BYTES / note_bytes));
    if (threads > 1) {
#pragma omp parallel for num_threads((int)threads) schedule(static)
        for (size_t share = 0; share < shares; share++)
            reduce_share(job, share, shares, notes, partial_bytes);
    } else {
        for (size_t share = 0; share < shares; share++)
            reduce_share(job, share, shares, notes, partial_bytes);
    }

    ups_partial before;
    ups_partial leading;
    ups_partial total;
    before.cuts = before.start = 0;
    before.any = false;
    for (size_t share = 0; share < shares; share++) {
        const note *noted = (const note *)(notes + share * note_bytes);
        memcpy(&total, noted->partials + partial_bytes, partial_bytes);
        if (total.cuts > 0) {
            memcpy(&leading, noted->partials, partial_bytes);
            ups_add_partial(job, &before, &leading);
            ups_end_segment(job, &before, noted->end, noted->number);
        }
        ups_add_partial(job, &before, &total);
    }
}
