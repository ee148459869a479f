/* What the segmented algorithms share on the CPU. */
#ifndef UPS_SEGMENTED_SEGMENTED_CPU_H
#define UPS_SEGMENTED_SEGMENTED_CPU_H

#include "cpu/scanner.h"
#include "segmented/segmented.h"

typedef struct ups_cpu_segmented {
    ups_segmented_plan segmented;
    ups_pipeline pipeline;
    ups_pipeline highs; /* For the maxima of a minmax. */
    ups_scanner scanner;
} ups_cpu_segmented;

/* The results of some neighbouring segments, as accumulators. */
typedef struct ups_results {
    size_t first, count;
    void *totals;
    void *seconds; /* The maxima of a minmax, or the int64_t indices of an argmin. */
    /* For a mean: the segments' cuts, or else the length that all have. */
    const uint16_t *cuts;
    size_t length;
} ups_results;

ups_status ups_cpu_segmented_init(ups_segmented_plan *segmented, const ups_code *code);
void ups_cpu_segmented_destroy(ups_plan_base *base);

/*
 * Writes the initial value or the identity as an accumulator, where the operator takes one, and
 * tells whether segments start from it.
 */
bool ups_cpu_segments_start(const ups_cpu_segmented *plan, const ups_call *call, ups_item *start);

/* The most results that fit a buffer, as indices or doubles too. */
static inline size_t ups_most_results(const ups_operator *op)
{
    return UPS_BLOCK_BYTES / op->components /
           (op->acc.size > sizeof(int64_t) ? op->acc.size : sizeof(int64_t));
}

void ups_write_results(const ups_cpu_segmented *plan, const ups_segmented_call *call,
                       const ups_results *results);

#endif
