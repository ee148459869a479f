/*
 * Reductions by offsets or rows on the CPU. A cut knows its number, so no thread waits for another:
 * each takes whole shares of neighbouring chunks, and a share's first result is written at the end.
 * The shares depend on the number of steps alone, so floats repeat.
 */
#include "cpu/parts.h"
#include "segmented/chunk.h"

#include <string.h>

enum { FEW_SHARES = 32, MOST_SHARES = 128, NOTES_BYTES = 16 << 10, LINE = 64 };

/* What a share leaves. Its two partial results follow it, each only as long as it needs to be. */
typedef struct note {
    size_t number, end; /* Of its first cut, and the item there. */
    _Alignas(ups_partial) char partials[];
} note;

typedef struct shared_job {
    const ups_segments_job *job;
    size_t shares, partial_bytes, note_bytes;
    _Alignas(LINE) char notes[NOTES_BYTES];
} shared_job;

static void reduce_share(void *given, size_t share)
{
    shared_job *work = given;
    const ups_segments_job *job = work->job;
    const size_t shares = work->shares;
    const size_t partial_bytes = work->partial_bytes;
    note *noted = (note *)(work->notes + share * work->note_bytes);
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

/* One thread joins the shares, so they are few beside the chunks. Powers of two divide evenly. */
static size_t shares_for(size_t chunks, size_t note_bytes)
{
    size_t shares = FEW_SHARES;
    while (shares < MOST_SHARES && 4 * shares <= chunks)
        shares *= 2;
    return ups_min(ups_min(shares, chunks), NOTES_BYTES / note_bytes);
}

void ups_reduce_in_shares(const ups_segments_job *job, size_t threads)
{
    const ups_segmented_plan *plan = &job->plan->segmented;
    shared_job work;
    work.job = job;
    const size_t partial_bytes = work.partial_bytes =
        ups_round_up(ups_partial_size(&plan->op), _Alignof(ups_partial));
    work.note_bytes = ups_round_up(sizeof(note) + 2 * partial_bytes, LINE);
    work.shares = shares_for(job->chunks, work.note_bytes);
    /* A cut costs as much as dozens of items, so equal shares of steps are not equal in time. */
    const bool helps = plan->by == UPS_OFFSETS
                           ? work.shares > threads
                           : job->items * plan->op.in_size >= threads * UPS_HELPED_BYTES;
    ups_share_parts(job->plan->pipeline.cpu, threads, work.shares, helps, reduce_share, &work);
    for (size_t at = 0; threads > 1 && at < work.shares * work.note_bytes; at += LINE)
        __builtin_prefetch(work.notes + at);

    ups_partial before;
    ups_partial leading;
    ups_partial total;
    before.cuts = before.start = 0;
    before.any = false;
    for (size_t share = 0; share < work.shares; share++) {
        const note *noted = (const note *)(work.notes + share * work.note_bytes);
        memcpy(&total, noted->partials + partial_bytes, partial_bytes);
        if (total.cuts > 0) {
            memcpy(&leading, noted->partials, partial_bytes);
            ups_add_partial(job, &before, &leading);
            ups_end_segment(job, &before, noted->end, noted->number);
        }
        ups_add_partial(job, &before, &total);
    }
}
