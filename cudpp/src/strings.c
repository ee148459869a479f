/* Both string sorts. An aligned string is one of 32-bit characters. */
#include "plan.h"

enum { ALIGNED_PART = 256 }; /* The others have their terminator as a key. */

/* Finds or makes the native sort, and gives the workspace that it needs for `count` strings. */
static ups_status prepare(cudpp_object *plan, int key, size_t count, ups_plan *sort,
                          ups_workspace *workspace)
{
    ups_plan *part = cudpp_part(plan, (uintptr_t)key);
    if (!*part) {
        ups_string_sort_desc desc = {
            .offset_type = UPS_U32, .end = UPS_END_AT_TERMINATOR, .capacity = 1};
        if (key == ALIGNED_PART) {
            desc.value_bytes = desc.character_bytes = sizeof(uint32_t);
            desc.terminator_mask = UINT8_MAX;
        } else {
            desc.terminator = key;
        }
        TRY(ups_plan_string_sort(part, plan->device, &desc));
    }
    cudpp_piece room = {0, 1, NULL};
    TRY(ups_plan_workspace_size(*part, count, &room.count));
    TRY(cudpp_place(plan, &room, 1));
    *sort = *part;
    *workspace = (ups_workspace){room.start, room.count, NULL};
    return UPS_OK;
}

ups_status cudpp_plan_string_sort(cudpp_object *plan)
{
    ups_plan sort;
    ups_workspace workspace;
    return prepare(plan, 0, plan->count, &sort, &workspace);
}

/* Sorts the starts, and any values, in place. */
static ups_status sort_strings(cudpp_object *plan, int key, ups_string_sort_args args)
{
    TRY(cudpp_check_count(plan, args.count));
    if (args.count == 0)
        return UPS_OK;
    ups_plan sort;
    TRY(prepare(plan, key, args.count, &sort, &args.workspace));
    args.offsets = args.out_offsets;
    args.values = args.values_out;
    args.stream = plan->stream;
    RETURN_DESPITE_BAD_DATA(plan, ups_string_sort_with, sort, &args);
}

// NOLINTBEGIN(readability-non-const-parameter): the signatures are CUDPP's.
CUDPPResult cudppStringSort(CUDPPHandle plan, unsigned char *d_pool, unsigned int *d_address,
                            unsigned char termC, size_t n, size_t poolBytes)
{
    USE_PLAN(held, plan, CUDPP_SORT_STRING);
    CHECK(NEED(d_address, n));
    const ups_string_sort_args args = {
        .data = d_pool, .bytes = poolBytes, .count = n, .out_offsets = d_address};
    return cudpp_result_of(sort_strings(held, termC, args));
}

CUDPPResult cudppStringSortAligned(CUDPPHandle plan, unsigned int *d_keys, unsigned int *d_values,
                                   unsigned int *d_pool, size_t n, size_t poolWords)
{
    USE_PLAN(held, plan, CUDPP_SORT_STRING);
    CHECK(NEED(d_values, n));
    if (poolWords > UPS_MAX_BYTES / sizeof *d_pool)
        CHECK(cudpp_refuse("%zu words are over the limit of 1 TiB", poolWords));
    const ups_string_sort_args args = {.data = d_pool,
                                       .bytes = poolWords * sizeof *d_pool,
                                       .count = n,
                                       .out_offsets = d_values,
                                       .values_out = d_keys};
    return cudpp_result_of(sort_strings(held, ALIGNED_PART, args));
}
// NOLINTEND(readability-non-const-parameter)
