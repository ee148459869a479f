/* Suffix sorting, for suffix arrays and for the Burrows-Wheeler transform. */
#ifndef UPS_TEXT_SUFFIXES_H
#define UPS_TEXT_SUFFIXES_H

#include "text/refine.h"

typedef struct ups_suffix_sorter {
    ups_refiner doubler;
    ups_refiner namer; /* The rest are for the CPU's induced sorting. */
    ups_plan counter, histogram;
} ups_suffix_sorter;

ups_status ups_suffix_sorter_init(ups_suffix_sorter *sorter, ups_text_plan *plan);

size_t ups_suffix_sorter_room(const ups_suffix_sorter *sorter, size_t count);

/* The step names the text, and the outputs that are wanted. */
ups_status ups_sort_suffixes(const ups_suffix_sorter *sorter, ups_job *job, ups_suffix_step step,
                             size_t count);

/*
 * Prefix doubling, at the start of the scratch. The `start` step makes the first keys, of `span`
 * symbols. Afterwards the step's `ranks` are those of the suffixes.
 */
ups_status ups_double_prefixes(const ups_refiner *refiner, ups_job *job, ups_text_step start,
                               ups_suffix_step *step, size_t count);

/* As the three functions above them, for induced sorting. */
ups_status ups_inducer_init(ups_suffix_sorter *sorter, ups_text_plan *plan);
size_t ups_inducer_room(const ups_suffix_sorter *sorter, size_t count);
ups_status ups_induce_suffixes(const ups_suffix_sorter *sorter, ups_job *job, ups_suffix_step step,
                               size_t count);

#endif
