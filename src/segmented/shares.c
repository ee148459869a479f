/*
 * Reductions by offsets or rows on the CPU. A cut knows its number, so no thread waits for another:
 * each takes whole shares of neighbouring chunks, and a share's first result is written at the end.
 * The shares depend on the number of steps alone, so floats repeat.
 */
#include "cpu/fill.h"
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
    const size_t first = share * job->chunks / shares;
    for (size_t index = first; index < (share + 1) * job->chunks / shares; index++) {
        ups_find_cuts(job, index, index > first, &chunk);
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

static void reduce_rows(void *given, size_t share)
{
    const shared_job *work = given;
    const ups_segments_job *job = work->job;
    const size_t columns = job->call->grid.columns;
    const size_t each = job->segments / work->shares;
    const size_t longer = job->segments % work->shares;
    const size_t first = share * each + ups_min(share, longer);
    const size_t rows = each + (share < longer);
    ups_chunk chunk;
    chunk.items = (ups_range){first * columns, rows * columns};
    chunk.count = rows + 1;
    ups_fill_words(job->plan->pipeline.cpu, chunk.cuts, sizeof *chunk.cuts, 0, columns,
                   chunk.count);
    ups_reduce_between_cuts(job, &chunk, first);
}

/* Rows that fit a chunk are shared out whole, which leaves nothing to join. */
static size_t shares_of_rows(const ups_segments_job *job)
{
    const size_t most_rows = ups_min(UINT16_MAX / job->call->grid.columns, UPS_MOST_STEPS);
    const size_t fewest = ups_divide_up(job->segments, most_rows);
    const size_t wanted = ups_min(ups_round_up(fewest, FEW_SHARES), job->chunks);
    return ups_min(ups_max(wanted, fewest), job->segments);
}

void ups_reduce_in_shares(const ups_segments_job *job, size_t threads)
{
    const ups_segmented_plan *plan = &job->plan->segmented;
    const bool is_long = job->items * plan->op.in_size >= threads * UPS_HELPED_BYTES;
    shared_job work;
    work.job = job;
    if (plan->by == UPS_ROWS && job->items > 0 && job->call->grid.columns <= job->chunk_steps) {
        work.shares = shares_of_rows(job);
        ups_share_parts(job->plan->pipeline.cpu, threads, work.shares, is_long, reduce_rows, &work);
        return;
    }
    const size_t partial_bytes = work.partial_bytes =
        ups_round_up(ups_partial_size(&plan->op), _Alignof(ups_partial));
    work.note_bytes = ups_round_up(sizeof(note) + 2 * partial_bytes, LINE);
    work.shares = shares_for(job->chunks, work.note_bytes);
    /* A cut costs as much as dozens of items, so equal shares of steps are not equal in time. */
    const bool helps = plan->by == UPS_OFFSETS ? work.shares > threads : is_long;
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
