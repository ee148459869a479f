/* The radix and merge sorts, which are both Upsweep's sort. */
#include "plan.h"

/* A plan's sorts share one workspace, so none has scratch of its own. */
ups_status cudpp_find_sort(cudpp_object *plan, ups_sort_desc desc, size_t count, ups_plan *sort,
                           cudpp_piece *workspace)
{
    const uintptr_t bits = (uintptr_t)desc.first_bit << 6 | (uintptr_t)desc.end_bit;
    ups_plan *part = cudpp_part(plan, (bits << 4 | desc.type) << 1 | (desc.value_bytes > 0));
    desc.capacity = 1;
    if (!*part)
        TRY(ups_plan_sort(part, plan->device, &desc));
    *sort = *part;
    *workspace = (cudpp_piece){.item_bytes = 1};
    return ups_plan_workspace_size(*sort, count, &workspace->count);
}

/* CUDPP's backward sort is its forward one reversed, equal keys and all. */
static ups_status prepare(cudpp_object *plan, bool has_values, int bits, size_t count,
                          ups_plan *sort, cudpp_piece *workspace)
{
    const bool backward = cudpp_has(plan, CUDPP_OPTION_BACKWARD);
    const ups_sort_desc desc = {
        .type = plan->type,
        .descending = backward,
        .value_bytes = has_values ? sizeof(uint32_t) : 0,
        .end_bit = bits,
        .reverses_ties = backward && has_values,
    };
    TRY(cudpp_find_sort(plan, desc, count, sort, workspace));
    return cudpp_place(plan, workspace, 1);
}

static ups_status plan_sort(cudpp_object *plan, bool has_values)
{
    ups_plan native;
    cudpp_piece workspace;
    TRY(cudpp_check_type(plan));
    return prepare(plan, has_values, 0, plan->count, &native, &workspace);
}

static ups_status sort(cudpp_object *plan, void *keys, void *values, int bits, size_t count)
{
    if (count == 0)
        return UPS_OK;
    TRY(NEED(keys, count));
    ups_plan native;
    cudpp_piece workspace;
    TRY(prepare(plan, values, bits, count, &native, &workspace));
    const ups_sort_args args = cudpp_in_place(plan, keys, values, count, workspace);
    return ups_sort_with(native, &args);
}

ups_status cudpp_plan_radix_sort(cudpp_object *plan)
{
    return plan_sort(plan, !cudpp_has(plan, CUDPP_OPTION_KEYS_ONLY));
}

ups_status cudpp_radix_sort(cudpp_object *plan, void *keys, void *values, int bits, size_t count)
{
    if (cudpp_has(plan, CUDPP_OPTION_KEYS_ONLY))
        return sort(plan, keys, NULL, bits, count);
    TRY(NEED(values, count));
    return sort(plan, keys, values, bits, count);
}

CUDPPResult cudppRadixSort(CUDPPHandle plan, void *d_keys, void *d_values, size_t n)
{
    USE_PLAN(held, plan, CUDPP_SORT_RADIX);
    return cudpp_result_of(cudpp_radix_sort(held, d_keys, d_values, 0, n));
}

ups_status cudpp_plan_merge_sort(cudpp_object *plan)
{
    return plan_sort(plan, true);
}

CUDPPResult cudppMergeSort(CUDPPHandle plan, void *d_keys, void *d_values, size_t n)
{
    USE_PLAN(held, plan, CUDPP_SORT_MERGE);
    CHECK(cudpp_check_count(held, n));
    return cudpp_result_of(sort(held, d_keys, d_values, 0, n));
}
