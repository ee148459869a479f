/* Checks and plans scans. */
#include "scan/scan.h"

#include "runtime/entry.h"
#include "runtime/numbers.h"

#include <upsweep/scan.h>

static const ups_scan_class *class_of(const ups_scan_plan *plan)
{
    return (const ups_scan_class *)plan->base.class;
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_scan_plan *plan = (ups_scan_plan *)base;
    const ups_scan_desc *desc = given;
    const ups_operator_desc operator_desc = {desc->type, desc->out_type,   desc->accumulator,
                                             desc->op,   desc->components, desc->capacity,
                                             desc->code};
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(ups_operator_begin_scan(base, desc->op, desc->exclusive, desc->reverse));
    UPS_TRY(ups_operator_resolve(&plan->op, &operator_desc));
    plan->exclusive = desc->exclusive;
    plan->reverse = desc->reverse;

    ups_operator_describe(&plan->op, &plan->base);
    plan->base.item_size = ups_max(plan->op.in_size, plan->op.out_size);
    UPS_TRY(ups_check_count("capacity", plan->op.capacity, plan->base.item_size));
    return class_of(plan)->init(plan, desc->code);
}

ups_status ups_plan_scan(ups_plan *plan, ups_device *device, const ups_scan_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_scan), __func__, init, desc);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    ups_scan_plan *plan = (ups_scan_plan *)base;
    const ups_scan_args *args = given;
    const ups_operator *op = &plan->op;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(ups_check_count("count", args->count, plan->base.item_size));
    if (args->carry && (args->initial || args->total))
        return ups_fail(UPS_ERROR_ARGUMENT, "`carry` goes with neither `initial` nor `total`");

    const ups_call call = {
        .in = args->in,
        .count = args->count,
        .count_at = args->count_at,
        .initial = args->carry ? args->carry : args->initial,
        .params = args->params,
        .stream = args->stream,
        .workspace = &args->workspace,
        .first_index = args->first_index,
        .carries = args->carry != NULL,
    };
    const ups_span in = {"in", args->in, args->count * op->in_size};
    const ups_span out = {"out", args->out, args->count * op->out_size};
    const ups_span total = {"total", args->total, op->out_size};
    UPS_TRY(ups_check_present(out, op->out.alignment));
    UPS_TRY(ups_check_aligned(total, op->out.alignment));
    UPS_TRY(ups_operator_check(op, &call, (const ups_span[]){out, total}, 2));
    UPS_TRY(ups_check_apart(total, in));
    if (out.start != in.start || out.bytes != in.bytes)
        UPS_TRY(ups_check_apart(out, in));

    if (args->count == 0 && !args->total && !args->count_at)
        return UPS_OK;
    if (plan->exclusive)
        UPS_TRY(ups_operator_check_start(op, &call, "an exclusive scan"));
    if (args->count == 0 && args->total)
        UPS_TRY(ups_operator_check_start(op, &call, "the total of no items"));
    return class_of(plan)->run(plan, &call, args->out, args->total);
}

ups_status ups_scan_with(ups_plan plan, const ups_scan_args *args)
{
    return ups_enter_run(plan, "scan", "ups_scan", run, args);
}

ups_status ups_scan(ups_plan plan, void *out, const void *in, size_t count, ups_stream stream)
{
    return ups_scan_with(plan,
                         &(ups_scan_args){.out = out, .in = in, .count = count, .stream = stream});
}
