/* Both string sorts: Upsweep finds the order, and the caller's words are gathered by it. */
#include "plan.h"
#include "steps.h"

enum { ALIGNED_PART = 256 }; /* The others have their terminator as a key. */
enum { WORKSPACE, ORDER, WORDS, STARTS, ENDS, POOL, PIECES };

typedef struct sorting {
    ups_plan sort;
    cudpp_piece pieces[PIECES];
} sorting;

static ups_status prepare(sorting *way, cudpp_object *plan, int key, size_t count,
                          size_t pool_words)
{
    const bool is_aligned = key == ALIGNED_PART;
    const ups_string_sort_desc desc = {
        .offset_type = is_aligned ? UPS_U64 : UPS_U32,
        .index_type = UPS_U32,
        .end = is_aligned ? UPS_END_GIVEN : UPS_END_AT_TERMINATOR,
        .terminator = is_aligned ? 0 : key,
        .capacity = 1,
    };
    ups_plan *part = cudpp_part(plan, (uintptr_t)key);
    if (!*part)
        TRY(ups_plan_string_sort(part, plan->device, &desc));
    const cudpp_piece words = {count, sizeof(uint32_t), NULL};
    const cudpp_piece offsets = {is_aligned ? count : 0, sizeof(uint64_t), NULL};
    *way = (sorting){*part, {{0, 1, NULL}, words, words, offsets, offsets, {pool_words, 4, NULL}}};
    TRY(ups_plan_workspace_size(*part, count, &way->pieces[WORKSPACE].count));
    return cudpp_place(plan, way->pieces, PIECES);
}

ups_status cudpp_plan_string_sort(cudpp_object *plan)
{
    sorting way;
    const ups_gather_desc desc = {.item_bytes = sizeof(uint32_t), .index_type = UPS_U32};
    TRY(ups_plan_gather(&plan->main, plan->device, &desc));
    return prepare(&way, plan, 0, plan->count, 0);
}

static ups_status find_order(const cudpp_object *plan, const sorting *way, const void *pool,
                             size_t bytes, const void *starts)
{
    const cudpp_piece *pieces = way->pieces;
    const ups_string_sort_args args = {
        .indices = pieces[ORDER].start,
        .data = pool,
        .bytes = bytes,
        .offsets = starts,
        .count = pieces[ORDER].count,
        .stream = plan->stream,
        .ends = pieces[ENDS].start,
        .workspace = {pieces[WORKSPACE].start, pieces[WORKSPACE].count, NULL},
    };
    RETURN_DESPITE_BAD_DATA(plan, ups_string_sort_with, way->sort, &args);
}

static ups_status permute(const cudpp_object *plan, const sorting *way, unsigned int *words)
{
    const size_t count = way->pieces[ORDER].count;
    void *copy = way->pieces[WORDS].start;
    TRY(ups_copy(plan->device, copy, words, count * sizeof *words, plan->stream));
    return ups_gather(plan->main, words, copy, count, way->pieces[ORDER].start, count,
                      plan->stream);
}

CUDPPResult cudppStringSort(CUDPPHandle plan, unsigned char *d_pool, unsigned int *d_address,
                            unsigned char termC, size_t n, size_t poolBytes)
{
    USE_PLAN(held, plan, CUDPP_SORT_STRING);
    CHECK(cudpp_check_count(held, n));
    if (n == 0)
        return CUDPP_SUCCESS;
    sorting way;
    CHECK(prepare(&way, held, termC, n, 0));
    CHECK(find_order(held, &way, d_pool, poolBytes, d_address));
    return cudpp_result_of(permute(held, &way, d_address));
}

/* Words compare as their bytes do, once the most significant of those comes first. */
CUDPPResult cudppStringSortAligned(CUDPPHandle plan, unsigned int *d_keys, unsigned int *d_values,
                                   unsigned int *d_pool, size_t n, size_t poolWords)
{
    USE_PLAN(held, plan, CUDPP_SORT_STRING);
    CHECK(cudpp_check_count(held, n));
    if (n == 0)
        return CUDPP_SUCCESS;
    CHECK(cudpp_check_pairs(d_keys, d_values, n));
    CHECK(NEED(d_pool, poolWords));
    sorting way;
    CHECK(prepare(&way, held, ALIGNED_PART, n, poolWords));
    const cudpp_piece *pieces = way.pieces;
    const cudpp_array pool = {d_pool, poolWords};
    CHECK(cudpp_run_step(held, &cudpp_swapped_words, pieces[POOL].start, d_pool, &pool, poolWords));
    CHECK(cudpp_run_step(held, &cudpp_string_starts, pieces[STARTS].start, d_values, &pool, n));
    CHECK(cudpp_run_step(held, &cudpp_string_ends, pieces[ENDS].start, d_values, &pool, n));
    CHECK(find_order(held, &way, pieces[POOL].start, poolWords * sizeof *d_pool,
                     pieces[STARTS].start));
    CHECK(permute(held, &way, d_keys));
    return cudpp_result_of(permute(held, &way, d_values));
}
