/* A chunk of the steps (generic/cuts.h) on the CPU: finding its cuts, and finishing it. */
#ifndef UPS_SEGMENTED_CHUNK_H
#define UPS_SEGMENTED_CHUNK_H

#include "segmented/cuts_simd.h"
#include "segmented/segmented_cpu.h"

typedef struct ups_segments_job {
    const ups_cpu_segmented *plan;
    const ups_cut_loops *loops;
    const ups_segmented_call *call;
    size_t items, segments, steps, chunk_steps, chunks;
    size_t block_items; /* The most that the buffers hold, packed or converted. */
    bool streams, starts;
    ups_item start;
    size_t found;
} ups_segments_job;

typedef struct ups_chunk {
    ups_range items;
    size_t first_cut; /* Its number, with offsets or rows. */
    size_t count;
    uint16_t cuts[UPS_MOST_STEPS + UPS_CUTS_MARGIN]; /* From its first item. */
} ups_chunk;

/* The total of some steps, as in cuda/partial.cuh. */
typedef struct ups_partial {
    size_t cuts, start;
    bool any;
    ups_item sum; /* Followed, at a multiple of 8 bytes, by any maxima or indices. */
} ups_partial;

static inline size_t ups_second_at(const ups_operator *op)
{
    return ups_round_up(op->acc_size, sizeof(int64_t));
}

static inline size_t ups_total_bytes(const ups_operator *op)
{
    if (ups_gives_index(op->op))
        return ups_second_at(op) + op->components * sizeof(int64_t);
    return op->acc_size + (op->op == UPS_MINMAX ? ups_second_at(op) : 0);
}

static inline size_t ups_partial_size(const ups_operator *op)
{
    return offsetof(ups_partial, sum) + ups_total_bytes(op);
}

/* Whether items need no buffer, so that a block may be of any length. */
static inline bool ups_reads_in_place(const ups_segments_job *job)
{
    return job->plan->pipeline.on_input && job->call->grid.in_pitch == job->call->grid.columns;
}

/* chunk.c */

/* If it `follows`, the chunk still holds the one before, which saves a search. */
void ups_find_cuts(const ups_segments_job *job, size_t index, bool follows, ups_chunk *chunk);

/* The call as it would be without padding, for up to a block of items. */
ups_call ups_packed_call(const ups_segments_job *job, ups_range items, ups_buffer packed[2]);
void ups_unpack_output(const ups_segments_job *job, ups_range items, const char *packed);

/* partial.c. Partial results are joined in the order of the work. */

void ups_begin_segment(const ups_segments_job *job, ups_partial *sum, size_t start);
void ups_add_items(const ups_segments_job *job, ups_partial *sum, ups_range items);
void ups_add_partial(const ups_segments_job *job, ups_partial *sum, const ups_partial *next);

/* finish.c. `before` is the total of all steps before the chunk. */

void ups_scan_chunk(const ups_segments_job *job, const ups_chunk *chunk, const ups_partial *before,
                    ptrdiff_t lead);
void ups_reduce_chunk(const ups_segments_job *job, const ups_chunk *chunk,
                      const ups_partial *before);

/* Writes the result that the cut of that `number` ends, if any, below the item `end`. */
void ups_end_segment(const ups_segments_job *job, ups_partial *sum, size_t end, size_t number);
void ups_reduce_between_cuts(const ups_segments_job *job, const ups_chunk *chunk,
                             size_t first_number);

/* short_rows.c */

bool ups_has_short_rows(const ups_segments_job *job);
void ups_scan_short_rows(const ups_segments_job *job, size_t threads);

/* shares.c */

void ups_reduce_in_shares(const ups_segments_job *job, size_t threads);

#endif
