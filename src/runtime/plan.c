/* A plan's life, and the public calls that serve every kind of plan. */
#include "runtime/plan.h"

#include "runtime/checks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void ups_plan_release(ups_plan_base *plan)
{
    if (atomic_fetch_sub(&plan->users, 1) > 1)
        return;
    ups_plan_destroy(plan->older_sibling);
    ups_plan_destroy(plan->youngest_child);
    plan->class->destroy(plan);
    ups_device_close(plan->device);
    free(plan->host_scratch.memory);
    free(plan);
}

ups_status ups_plan_adopt(ups_plan_base *parent, ups_plan child)
{
    ups_plan_base *found;
    UPS_TRY(ups_plan_acquire(&found, child, NULL));
    found->parent = parent;
    found->older_sibling = parent->youngest_child;
    parent->youngest_child = child;
    parent->scratch_bytes += found->scratch_bytes;
    parent->compiled |= found->compiled;
    ups_plan_release(found);
    return UPS_OK;
}

ups_plan_base *ups_plan_eldest(ups_plan_base *plan)
{
    while (plan->parent)
        plan = plan->parent;
    return plan;
}

void ups_plan_summarize(ups_plan_base *plan, const char *format, ...)
{
    const size_t used = strlen(plan->summary);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(plan->summary + used, sizeof plan->summary - used, format, arguments);
    va_end(arguments);
}

ups_status ups_fail_fault(uint64_t fault)
{
    static const char *const causes[] = {
        [UPS_FAULT_COUNT] = "a count in memory was above the count that must bound it",
        [UPS_FAULT_EMPTY] = "there were no items to reduce, and no identity or `initial` to give",
        [UPS_FAULT_OFFSETS] = "the offsets fall, or lie outside the items",
        [UPS_FAULT_INDEX] = "an index is negative, or past the end of its array",
        [UPS_FAULT_LENGTHS] = "a length is negative, or together they overfill the output",
        [UPS_FAULT_ROOM] = "there were more segments than `segments` gave room for",
        [UPS_FAULT_FEW] = "a count in memory was below k",
        [UPS_FAULT_BUCKET] = "a bucket number is negative, NaN, or not below `buckets`",
        [UPS_FAULT_LISTS] = "there were more neighbours than `room`; the last offset says how many",
        [UPS_FAULT_FULL] = "the table is full, and none of the keys went in; reserve more room",
        [UPS_FAULT_LINKS] = "a link is out of range, or the list has a cycle or misses nodes",
        [UPS_FAULT_BWT] = "the bytes and the index are the Burrows-Wheeler transform of nothing",
        [UPS_FAULT_FRAME] = "the input is not from ups_compress, or its header is damaged",
        [UPS_FAULT_VERSION] = "the frame is of a later version; upgrade Upsweep to read it",
        [UPS_FAULT_CUT] = "the frame is cut short, or a length is not the one in its header",
        [UPS_FAULT_DAMAGE] = "the compressed data is damaged",
    };
    if (fault % (1 << UPS_FAULT_DETAIL_BIT) == UPS_FAULT_SINGULAR)
        return ups_fail(UPS_ERROR_DATA,
                        "a run met bad data: system %zu is not finite, or is singular at this "
                        "precision; `singular` marks all such systems",
                        (size_t)(fault >> UPS_FAULT_DETAIL_BIT));
    return ups_fail(UPS_ERROR_DATA, "a run met bad data: %s", causes[fault]);
}

ups_status ups_plan_take_fault(ups_plan_base *plan)
{
    if (!plan->fault || *plan->fault == UPS_FAULT_NONE)
        return UPS_OK;
    const uint64_t fault = atomic_exchange(plan->fault, UPS_FAULT_NONE);
    return fault == UPS_FAULT_NONE ? UPS_OK : ups_fail_fault(fault);
}

ups_status ups_plan_check(ups_plan plan, ups_stream stream)
{
    ups_plan_base *found;
    UPS_TRY(ups_plan_acquire(&found, plan, NULL));
    ups_status status = ups_stream_wait(found->device, stream);
    if (status == UPS_OK)
        status = ups_plan_take_fault(found);
    ups_plan_release(found);
    return status;
}

ups_status ups_plan_describe(ups_plan plan, ups_plan_info *info)
{
    UPS_REQUIRE(info);
    ups_plan_base *found;
    UPS_TRY(ups_plan_acquire(&found, plan, NULL));
    *info = (ups_plan_info){
        .kind = found->class->kind,
        .device = found->device,
        .out_type = found->out_type,
        .accumulator = found->accumulator,
        .capacity = found->capacity,
        .scratch_bytes = found->scratch_bytes,
        .compiled = found->compiled,
    };
    memcpy(info->summary, found->summary, sizeof info->summary);
    ups_plan_release(found);
    return UPS_OK;
}

ups_status ups_plan_workspace_size(ups_plan plan, size_t count, size_t *bytes)
{
    UPS_REQUIRE(bytes);
    ups_plan_base *found;
    UPS_TRY(ups_plan_acquire(&found, plan, NULL));
    const ups_status status = ups_check_count("count", count, found->item_size);
    if (status == UPS_OK)
        *bytes = found->class->workspace_size ? found->class->workspace_size(found, count) : 0;
    ups_plan_release(found);
    return status;
}
