/* Checks and plans run-length decodings. */
#include "select/decode.h"

#include "runtime/entry.h"
#include "runtime/numbers.h"

static const ups_decode_class *class_of(const ups_decode_plan *plan)
{
    return (const ups_decode_class *)plan->base.class;
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_decode_plan *plan = (ups_decode_plan *)base;
    const ups_runs_desc *desc = given;
    const ups_type length = desc->length_type == UPS_DEFAULT ? UPS_U64 : desc->length_type;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(ups_resolve_counter(&plan->length, length, "length_type"));
    UPS_TRY(ups_items_resolve(&plan->op, desc->type, desc->components, desc->capacity, NULL));
    ups_items_describe(&plan->op, base);
    ups_plan_summarize(base, " by %s lengths; %s", ups_type_name(length), base->device->code_path);
    base->item_size = ups_max(plan->op.in_size, plan->length.size);
    UPS_TRY(ups_check_count("capacity", plan->op.capacity, base->item_size));
    return class_of(plan)->init(plan);
}

ups_status ups_plan_run_length_decode(ups_plan *plan, ups_device *device, const ups_runs_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_decode), __func__, init,
                              desc);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    ups_decode_plan *plan = (ups_decode_plan *)base;
    const ups_decode_args *args = given;
    const ups_operator *op = &plan->op;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(ups_check_count("count", args->count, base->item_size));
    UPS_TRY(ups_check_count("room", args->room, op->in_size));

    const ups_call call = {.in = args->in,
                           .count = args->count,
                           .count_at = args->count_at,
                           .workspace = &args->workspace};
    const ups_span lengths = {"lengths", args->lengths, args->count * plan->length.size};
    const ups_span out = {"out", args->out, args->room * op->in_size};
    const ups_span total = {"total", args->total, sizeof *args->total};
    UPS_TRY(ups_check_present(out, op->in.alignment));
    UPS_TRY(ups_check_aligned(total, sizeof *args->total));
    UPS_TRY(
        ups_items_check(op, &call, lengths, plan->length.size, (const ups_span[]){out, total}, 2));
    const bool only_counts = !args->out && args->total;
    return class_of(plan)->run(plan, args, only_counts ? UPS_MAX_BYTES / op->in_size : args->room);
}

ups_status ups_run_length_decode_with(ups_plan plan, const ups_decode_args *args)
{
    return ups_enter_run(plan, "run-length decode", "ups_run_length_decode", run, args);
}

ups_status ups_run_length_decode(ups_plan plan, void *out, size_t room, const void *in,
                                 const void *lengths, size_t count, ups_stream stream)
{
    return ups_run_length_decode_with(plan, &(ups_decode_args){.out = out,
                                                               .room = room,
                                                               .in = in,
                                                               .lengths = lengths,
                                                               .count = count,
                                                               .stream = stream});
}
