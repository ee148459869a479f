/* Suffix sorting by prefix doubling, for suffix arrays and for the Burrows-Wheeler transform. */
#ifndef UPS_TEXT_SUFFIXES_H
#define UPS_TEXT_SUFFIXES_H

#include "text/refine.h"

static inline ups_status ups_suffix_sorter_init(ups_refiner *refiner, ups_text_plan *plan)
{
    ups_plan_summarize(&plan->base, ", by prefix doubling");
    return ups_refiner_init(refiner, plan, sizeof(uint32_t));
}

/* The step names the text and the output. Afterwards its `ranks` are those of the suffixes. */
ups_status ups_sort_suffixes(const ups_refiner *refiner, ups_job *job, ups_suffix_step *step,
                             size_t count);

#endif
