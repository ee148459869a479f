#include "memory.h"

#include <inttypes.h>

static ups_status check_length(const char *name, size_t count, size_t size)
{
    if (size > 0 && count > UPS_MAX_BYTES / size)
        return ups_fail(UPS_ERROR_ARGUMENT, "`%s` of %zu items is over the limit of 2^40 bytes",
                        name, count);
    return UPS_OK;
}

ups_status ups_mpi_take(ups_mpi_call *call, ups_side side, void *to, size_t count, size_t size)
{
    ups_pool *pool = &call->plan->pools[side];
    const size_t nth = call->taken.blocks[side]++;
    if (nth >= UPS_MOST_BLOCKS || check_length("", count, size) != UPS_OK)
        return ups_fail(UPS_ERROR_MEMORY, "no room for scratch of %zu x %zu bytes", count, size);
    const size_t bytes = ups_max(count * size, 1);
    if (pool->blocks[nth].bytes < bytes) {
        /* A block that grows once is likely to again. */
        const size_t ample = bytes + (pool->blocks[nth].bytes ? bytes / 16 : 0);
        ups_free(pool->device, pool->blocks[nth].memory);
        pool->blocks[nth].memory = NULL;
        pool->blocks[nth].bytes = 0;
        UPS_TRY(ups_alloc(pool->device, &pool->blocks[nth].memory, ample));
        pool->blocks[nth].bytes = ample;
    }
    memcpy(to, &pool->blocks[nth].memory, sizeof(void *));
    return UPS_OK;
}

void ups_mpi_drop_scratch(ups_mpi_plan *plan)
{
    for (ups_pool *pool = plan->pools; pool < plan->pools + 2; pool++) {
        for (size_t i = 0; i < UPS_MOST_BLOCKS && pool->device; i++)
            ups_free(pool->device, pool->blocks[i].memory);
        memset(pool->blocks, 0, sizeof pool->blocks);
    }
}

size_t ups_mpi_bytes_held(const ups_mpi_plan *plan)
{
    size_t bytes = plan->held_bytes;
    for (size_t i = 0; i < UPS_MOST_BLOCKS; i++)
        bytes += plan->pools[UPS_HOST].blocks[i].bytes + plan->pools[UPS_DEVICE].blocks[i].bytes;
    ups_plan_info info;
    for (size_t i = 0; i < UPS_MOST_CHILDREN; i++)
        if (plan->children[i] && ups_plan_describe(plan->children[i], &info) == UPS_OK)
            bytes += info.scratch_bytes;
    return bytes;
}

ups_status ups_mpi_find(const ups_mpi_call *call, ups_array array, ups_side *side)
{
    *side = UPS_DEVICE;
    UPS_TRY(check_length(array.name, array.count, array.size));
    if (array.count * array.size == 0)
        return UPS_OK;
    UPS_REQUIRE(array.start, array.name);
    if ((uintptr_t)array.start % array.alignment != 0)
        return ups_fail(UPS_ERROR_ARGUMENT, "`%s` is not aligned to %zu bytes", array.name,
                        array.alignment);
    int is_there;
    const ups_status status = ups_locate(call->plan->device, array.start, &is_there);
    if (status != UPS_OK)
        return ups_fail(status, "`%s`: %s", array.name, ups_last_error());
    *side = is_there ? UPS_DEVICE : UPS_HOST;
    return UPS_OK;
}

ups_status ups_mpi_check_array(const ups_mpi_call *call, ups_array array)
{
    ups_side side;
    UPS_TRY(ups_mpi_find(call, array, &side));
    if (side == UPS_HOST)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "`%s` is ordinary host memory, which a GPU cannot reach; use ups_alloc or "
                        "cudaMalloc, or a CPU device",
                        array.name);
    return UPS_OK;
}

ups_status ups_mpi_check_apart(ups_array a, ups_array b)
{
    const uintptr_t a_start = (uintptr_t)a.start;
    const uintptr_t b_start = (uintptr_t)b.start;
    if (a.start && b.start &&
        ups_max(a_start, b_start) < ups_min(a_start + a.count * a.size, b_start + b.count * b.size))
        return ups_fail(UPS_ERROR_ARGUMENT, "`%s` and `%s` overlap", a.name, b.name);
    return UPS_OK;
}

ups_status ups_mpi_check_rest(const char *name, const void *start, const void *end)
{
    for (const char *byte = start; byte < (const char *)end; byte++)
        if (*byte)
            return ups_fail(UPS_ERROR_ARGUMENT,
                            "`%s` has a field set that is reserved, or not for several ranks",
                            name);
    return UPS_OK;
}

ups_status ups_mpi_check_plain(const uint64_t *count_at, const ups_workspace *workspace)
{
    if (count_at || workspace->memory || workspace->bytes || workspace->allocator)
        return ups_fail(UPS_ERROR_ARGUMENT, "a call across ranks takes no `%s`",
                        count_at ? "count_at" : "workspace");
    return UPS_OK;
}

ups_status ups_mpi_check_width(ups_type type, uint64_t total)
{
    if ((type == UPS_I32 && total > INT32_MAX) || (type == UPS_U32 && total > UINT32_MAX))
        return ups_fail(UPS_ERROR_ARGUMENT, "%" PRIu64 " items are too many for %s; use 64 bits",
                        total, ups_type_name(type));
    return UPS_OK;
}

ups_status ups_mpi_move(const ups_mpi_call *call, void *to, ups_side to_side, const void *from,
                        ups_side from_side, size_t bytes)
{
    const ups_mpi_plan *plan = call->plan;
    if (to == from)
        return UPS_OK;
    if (to_side == from_side)
        return ups_copy(plan->pools[to_side].device, to, from, bytes, call->stream);
    return (to_side == UPS_HOST ? ups_download : ups_upload)(plan->device, to, from, bytes,
                                                             call->stream);
}

ups_status ups_mpi_bring(ups_mpi_call *call, ups_array input, ups_side side, void *to)
{
    ups_side own_side;
    void *copy = (void *)input.start;
    UPS_TRY(ups_mpi_find(call, input, &own_side));
    if (own_side != side && call->plan->on_gpu)
        UPS_TRY(ups_mpi_take(call, side, &copy, input.count, input.size));
    memcpy(to, &copy, sizeof copy);
    return ups_mpi_move(call, copy, side, input.start, own_side, input.count * input.size);
}

ups_status ups_mpi_deliver(const ups_mpi_call *call, ups_array output, const void *from,
                           ups_side from_side)
{
    ups_side side;
    UPS_TRY(ups_mpi_find(call, output, &side));
    return ups_mpi_move(call, (void *)output.start, side, from, from_side,
                        output.count * output.size);
}

void ups_mpi_narrow(void *indices, ups_type type, size_t count)
{
    for (size_t i = 0; ups_type_size(type) == sizeof(uint32_t) && i < count; i++) {
        uint64_t wide;
        memcpy(&wide, (char *)indices + i * sizeof wide, sizeof wide);
        memcpy((char *)indices + i * sizeof(uint32_t), &(uint32_t){(uint32_t)wide},
               sizeof(uint32_t));
    }
}
