/* List ranking. */
#include "plan.h"

/* As in CUDPP, an invalid datatype is refused by the call, and not by the plan. */
ups_status cudpp_plan_list_rank(cudpp_object *plan)
{
    const ups_list_rank_desc desc = {.value_bytes = ups_type_size(plan->type),
                                     .capacity = cudpp_capacity(plan)};
    return desc.value_bytes > 0 ? ups_plan_list_rank(&plan->main, plan->device, &desc) : UPS_OK;
}

static ups_status rank(const cudpp_object *plan, const ups_list_rank_args *args)
{
    RETURN_DESPITE_BAD_DATA(plan, ups_list_rank_with, plan->main, args);
}

CUDPPResult cudppListRank(CUDPPHandle plan, void *d_ranked, void *d_values, void *d_next,
                          size_t head, size_t n)
{
    USE_PLAN(list, plan, CUDPP_LISTRANK);
    CHECK(cudpp_check_type(list));
    CHECK(cudpp_check_count(list, n));
    if (n == 0)
        return CUDPP_SUCCESS;
    CHECK(NEED(d_ranked, n));
    const ups_list_rank_args args = {
        NULL, d_next, head, n, list->stream, d_ranked, .values = d_values};
    return cudpp_result_of(rank(list, &args));
}
