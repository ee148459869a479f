/* How each algorithm readies a plan whose configuration and sizes are set. */
#ifndef CUDPP_PLAN_H
#define CUDPP_PLAN_H

#include "object.h"

typedef ups_status cudpp_planner(cudpp_object *plan);

cudpp_planner cudpp_plan_scan, cudpp_plan_segmented_scan, cudpp_plan_compact, cudpp_plan_reduce,
    cudpp_plan_radix_sort, cudpp_plan_merge_sort, cudpp_plan_string_sort, cudpp_plan_random,
    cudpp_plan_tridiagonal, cudpp_plan_compress, cudpp_plan_list_rank, cudpp_plan_bwt,
    cudpp_plan_move_to_front, cudpp_plan_suffix_array, cudpp_plan_multisplit;

void cudpp_configure(cudpp_object *plan, CUDPPConfiguration config);

ups_status cudpp_check_type(const cudpp_object *plan);

static inline ups_status cudpp_check_count(const cudpp_object *plan, size_t count)
{
    return cudpp_check_most("items", count, plan->count);
}

/* For words that are moved by separate native calls, neither of which would see an overlap. */
ups_status cudpp_check_pairs(const unsigned int *keys, const unsigned int *values, size_t count);

/* Finds or makes a native sort, and gives the workspace that it needs for `count` keys. */
ups_status cudpp_find_sort(cudpp_object *plan, ups_sort_desc desc, size_t count, ups_plan *sort,
                           cudpp_piece *workspace);

static inline ups_sort_args cudpp_in_place(const cudpp_object *plan, void *keys, void *values,
                                           size_t count, cudpp_piece workspace)
{
    return (ups_sort_args){
        .out = keys,
        .in = keys,
        .count = count,
        .stream = plan->stream,
        .values_out = values,
        .values = values,
        .workspace = {.memory = workspace.start, .bytes = workspace.count},
    };
}

/* A radix sort by the low `bits` bits of the keys; 0 is all of them. */
ups_status cudpp_radix_sort(cudpp_object *plan, void *keys, void *values, int bits, size_t count);

#endif
