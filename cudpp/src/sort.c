/* The radix and merge sorts, which are both Upsweep's sort. */
#include "plan.h"
#include "steps.h"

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

static const cudpp_step *mirror_for(size_t item_bytes)
{
    static const cudpp_step *const mirrors[] = {&cudpp_mirror_8, &cudpp_mirror_16, &cudpp_mirror_32,
                                                &cudpp_mirror_64};
    return mirrors[__builtin_ctzll(item_bytes)];
}

enum { WORKSPACE, KEYS, VALUES, PIECES };

typedef struct sorting {
    ups_plan sort;
    /* Descending pairs keep their order, and CUDPP's come out reversed. So they go in reversed. */
    bool mirrors;
    cudpp_piece pieces[PIECES];
} sorting;

static ups_status prepare(sorting *way, cudpp_object *plan, bool has_values, int bits, size_t count)
{
    const ups_sort_desc desc = {
        .type = plan->type,
        .descending = cudpp_has(plan, CUDPP_OPTION_BACKWARD),
        .value_bytes = has_values ? sizeof(uint32_t) : 0,
        .end_bit = bits,
    };
    TRY(cudpp_find_sort(plan, desc, count, &way->sort, &way->pieces[WORKSPACE]));
    way->mirrors = has_values && desc.descending;
    way->pieces[KEYS] = (cudpp_piece){way->mirrors ? count : 0, ups_type_size(plan->type), NULL};
    way->pieces[VALUES] = (cudpp_piece){way->mirrors ? count : 0, sizeof(uint32_t), NULL};
    return cudpp_place(plan, way->pieces, PIECES);
}

static ups_status plan_sort(cudpp_object *plan, bool has_values)
{
    sorting way;
    TRY(cudpp_check_type(plan));
    TRY(prepare(&way, plan, has_values, 0, plan->count));
    for (size_t i = KEYS; way.mirrors && i < PIECES; i++)
        TRY(cudpp_ready_step(plan, mirror_for(way.pieces[i].item_bytes)));
    return UPS_OK;
}

static ups_status mirror(cudpp_object *plan, const void **items, cudpp_piece to)
{
    const cudpp_array from = {*items, to.count};
    *items = to.start;
    return cudpp_run_step(plan, mirror_for(to.item_bytes), to.start, from.items, &from, to.count);
}

static ups_status sort(cudpp_object *plan, void *keys, void *values, int bits, size_t count)
{
    if (count == 0)
        return UPS_OK;
    TRY(NEED(keys, count));
    sorting way;
    TRY(prepare(&way, plan, values, bits, count));
    ups_sort_args args = cudpp_in_place(plan, keys, values, count, way.pieces[WORKSPACE]);
    if (way.mirrors) {
        TRY(mirror(plan, &args.in, way.pieces[KEYS]));
        TRY(mirror(plan, &args.values, way.pieces[VALUES]));
    }
    return ups_sort_with(way.sort, &args);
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
