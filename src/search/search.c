/* Checks and plans searches. */
#include "search/search.h"

#include "runtime/checks.h"
#include "runtime/entry.h"
#include "runtime/numbers.h"

static const uint64_t marks[] = {
    [UPS_U8] = 0x80000000,          [UPS_U16] = 0x80000000,         [UPS_U32] = 0x80000000,
    [UPS_U64] = 0x8000000000000000, [UPS_F16] = 0x7c000000,         [UPS_BF16] = 0x7f800000,
    [UPS_F32] = 0x7f800000,         [UPS_F64] = 0x7ff0000000000000,
};

static const ups_search_class *class_of(const ups_search_plan *plan)
{
    return (const ups_search_class *)plan->base.class;
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_search_plan *plan = (ups_search_plan *)base;
    const ups_search_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(ups_type_resolve(&plan->in, desc->type, NULL, "type"));
    UPS_TRY(ups_resolve_counter(&plan->out, desc->out_type ? desc->out_type : UPS_U64, "out_type"));
    plan->mark = marks[plan->in.type];
    plan->upper = desc->upper;

    base->out_type = base->accumulator = plan->out.type;
    base->item_size = ups_max(plan->in.size, plan->out.size);
    base->capacity = UPS_MAX_BYTES / base->item_size;
    ups_plan_summarize(base, "%s bounds of %s into %s; %s", plan->upper ? "upper" : "lower",
                       ups_type_name(plan->in.type), ups_type_name(plan->out.type),
                       base->device->code_path);
    return class_of(plan)->init ? class_of(plan)->init(plan) : UPS_OK;
}

ups_status ups_plan_search(ups_plan *plan, ups_device *device, const ups_search_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_search), __func__, init,
                              desc);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    ups_search_plan *plan = (ups_search_plan *)base;
    const ups_search_args *args = given;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(ups_check_count("count", args->count, base->item_size));
    UPS_TRY(ups_check_count("sorted_count", args->sorted_count, plan->in.size));
    if (args->sorted_count > ups_type_highest(plan->out.type))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%zu sorted items are too many for bounds of type %s; use u64",
                        args->sorted_count, ups_type_name(plan->out.type));
    const ups_span out = {"out", args->out, args->count * plan->out.size};
    const ups_span arrays[] = {{"sorted", args->sorted, args->sorted_count * plan->in.size},
                               {"values", args->values, args->count * plan->in.size}};
    const ups_span counts[] = {{"sorted_count_at", args->sorted_count_at, sizeof(uint64_t)},
                               {"count_at", args->count_at, sizeof(uint64_t)}};
    UPS_TRY(ups_check_present(out, plan->out.alignment));
    for (size_t i = 0; i < UPS_COUNT_OF(arrays); i++) {
        UPS_TRY(ups_check_present(arrays[i], plan->in.alignment));
        UPS_TRY(ups_check_aligned(counts[i], sizeof(uint64_t)));
        UPS_TRY(ups_check_apart(out, arrays[i]));
        UPS_TRY(ups_check_apart(out, counts[i]));
    }
    return class_of(plan)->run(plan, args);
}

ups_status ups_search_with(ups_plan plan, const ups_search_args *args)
{
    return ups_enter_run(plan, "search", "ups_search", run, args);
}

ups_status ups_search(ups_plan plan, void *out, const void *sorted, size_t sorted_count,
                      const void *values, size_t count, ups_stream stream)
{
    return ups_search_with(plan, &(ups_search_args){.out = out,
                                                    .sorted = sorted,
                                                    .sorted_count = sorted_count,
                                                    .values = values,
                                                    .count = count,
                                                    .stream = stream});
}
