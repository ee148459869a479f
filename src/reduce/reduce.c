/* Checks and plans reductions. */
#include "reduce/reduce.h"

#include "runtime/entry.h"

#include <upsweep/reduce.h>

static const ups_reduce_class *class_of(const ups_reduce_plan *plan)
{
    return (const ups_reduce_class *)plan->base.class;
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_reduce_plan *plan = (ups_reduce_plan *)base;
    const ups_reduce_desc *desc = given;
    const ups_operator_desc operator_desc = {desc->type, desc->out_type,   desc->accumulator,
                                             desc->op,   desc->components, desc->capacity,
                                             desc->code};
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(ups_operator_resolve(&plan->op, &operator_desc));
    plan->result_size = plan->op.out_size * (plan->op.op == UPS_MINMAX ? 2 : 1);
    ups_operator_describe(&plan->op, &plan->base);
    return class_of(plan)->init(plan, desc->code);
}

ups_status ups_plan_reduce(ups_plan *plan, ups_device *device, const ups_reduce_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_reduce), __func__, init,
                              desc);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    ups_reduce_plan *plan = (ups_reduce_plan *)base;
    const ups_reduce_args *args = given;
    const ups_operator *op = &plan->op;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(ups_check_count("count", args->count, plan->base.item_size));
    UPS_TRY(ups_operator_check_index(op, args->count));
    if (args->value && !ups_gives_index(op->op))
        return ups_fail(UPS_ERROR_ARGUMENT, "`value` is for argmin and argmax, not %s",
                        ups_op_name(op->op));

    const ups_call call = {
        .in = args->in,
        .other = args->other,
        .count = args->count,
        .count_at = args->count_at,
        .initial = args->initial,
        .params = args->params,
        .stream = args->stream,
        .workspace = &args->workspace,
        .first_index = args->first_index,
    };
    const ups_span result = {"result", args->result, plan->result_size};
    const ups_span value = {"value", args->value, op->acc_size};
    UPS_TRY(ups_check_present(result, op->out.alignment));
    UPS_TRY(ups_check_aligned(value, op->acc.alignment));
    UPS_TRY(ups_operator_check(op, &call, (const ups_span[]){result, value}, 2));
    if (args->count == 0)
        UPS_TRY(ups_operator_check_start(op, &call, "reducing no items"));
    return class_of(plan)->run(plan, &call, args->result, args->value);
}

ups_status ups_reduce_with(ups_plan plan, const ups_reduce_args *args)
{
    return ups_enter_run(plan, "reduce", "ups_reduce", run, args);
}

ups_status ups_reduce(ups_plan plan, void *result, const void *in, size_t count, ups_stream stream)
{
    return ups_reduce_with(
        plan, &(ups_reduce_args){.result = result, .in = in, .count = count, .stream = stream});
}
