#include "text/suffixes.h"

enum { MOST_SWEEPS = 8 };

ups_status ups_suffix_sorter_init(ups_suffix_sorter *sorter, ups_text_plan *plan)
{
    const bool induces = plan->base.device->kind == UPS_DEVICE_CPU;
    ups_plan_summarize(&plan->base, ", by prefix doubling%s", induces ? " and induction" : "");
    UPS_TRY(ups_refiner_init(&sorter->doubler, plan, sizeof(uint32_t)));
    return induces ? ups_inducer_init(sorter, plan) : UPS_OK;
}

size_t ups_suffix_sorter_room(const ups_suffix_sorter *sorter, size_t count)
{
    return sorter->counter ? ups_inducer_room(sorter, count)
                           : ups_refiner_room(&sorter->doubler, count);
}

/* Ranks are scattered much faster within the cache, which repays a few more reads of the list. */
static uint32_t sweeps_for(const ups_text_plan *plan, size_t count)
{
    const size_t window = plan->cache_bytes / 3 / sizeof(uint32_t);
    return count > window && count <= MOST_SWEEPS * window ? (uint32_t)ups_divide_up(count, window)
                                                           : 1;
}

/*
 * Suffixes that share `span` symbols are in the order of the suffixes that start `span` later,
 * whose ranks so far thus order twice as many.
 */
ups_status ups_double_prefixes(const ups_refiner *refiner, ups_job *job, ups_text_step start,
                               ups_suffix_step *step, size_t count)
{
    ups_refinement work = ups_begin_refining(refiner, job, &step->round, count);
    step->ranks = (uint32_t *)((char *)step->round.keys + work.array_bytes);
    step->round.sweeps = sweeps_for(job->plan, count);
    step->round.swept_items = (uint32_t)ups_divide_up(count, step->round.sweeps);
    if (count == 0)
        return UPS_OK;
    UPS_TRY(ups_refine(&work, start, UPS_STEP_regroup_suffixes));
    /* Zeros fill up a short suffix's key, so only a span as long as the text settles every tie. */
    for (; !ups_is_refined(&work); step->span = ups_min(2 * step->span, count)) {
        UPS_TRY(ups_refine(&work, UPS_STEP_key_suffixes, UPS_STEP_regroup_suffixes));
        if (step->span >= count)
            break;
    }
    return UPS_OK;
}

ups_status ups_sort_suffixes(const ups_suffix_sorter *sorter, ups_job *job, ups_suffix_step step,
                             size_t count)
{
    if (sorter->counter && count > 0)
        return ups_induce_suffixes(sorter, job, step, count);
    step.span = sizeof(uint64_t);
    UPS_TRY(ups_double_prefixes(&sorter->doubler, job, UPS_STEP_start_suffixes, &step, count));
    if (!step.index_bytes)
        return ups_take(job, UPS_STEP_give_index, &step, 1, NULL, 0);
    return ups_take_rows(job, UPS_STEP_give_ranks, &step, step.ranks_out ? count : 0);
}
