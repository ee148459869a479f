/* Checks and plans selects, partitions, uniques and run-length encodings. */
#include "select/select.h"

#include "runtime/entry.h"
#include "runtime/numbers.h"

#include <upsweep/runs.h>
#include <upsweep/select.h>

static const ups_select_class *class_of(const ups_select_plan *plan)
{
    return (const ups_select_class *)plan->base.class;
}

static ups_status finish_plan(ups_select_plan *plan, const ups_code *code)
{
    ups_plan_base *base = &plan->base;
    ups_plan_summarize(base, "%s", plan->reverse ? "reverse " : "");
    ups_items_describe(&plan->op, base);
    if (plan->marking == UPS_MARK_FLAGGED)
        ups_plan_summarize(base, " by %s flags", ups_type_name(plan->flag.type));
    else if (plan->marking == UPS_MARK_MATCHING)
        ups_plan_summarize(base, " by a predicate");
    plan->out_size = plan->op.in_size;
    if (plan->index.size > 0) {
        ups_plan_summarize(base, " into %s indices", ups_type_name(plan->index.type));
        plan->out_size = plan->index.size;
        base->out_type = plan->index.type;
    }
    base->item_size = ups_max(ups_max(plan->op.in_size, plan->out_size),
                              ups_max(plan->flag.size, plan->length.size));
    UPS_TRY(ups_check_count("capacity", plan->op.capacity, base->item_size));
    return class_of(plan)->init(plan, code);
}

static ups_status init_by_flags(ups_select_plan *plan, const ups_select_desc *desc)
{
    const ups_type flag = desc->flag_type == UPS_DEFAULT ? UPS_U8 : desc->flag_type;
    UPS_TRY(ups_type_resolve(&plan->flag, flag, NULL, "flag_type"));
    if (!ups_is_integer(flag))
        return ups_fail(UPS_ERROR_ARGUMENT, "flag_type must be an integer, not %s",
                        ups_type_name(flag));
    const bool reads_items = plan->index.size == 0;
    UPS_TRY(ups_items_resolve(&plan->op, reads_items ? desc->type : flag,
                              reads_items ? desc->components : 1, desc->capacity, NULL));
    plan->marking = UPS_MARK_FLAGGED;
    return finish_plan(plan, NULL);
}

static ups_status init_by_predicate(ups_select_plan *plan, const ups_select_desc *desc)
{
    ups_code code = *desc->code;
    if (!code.transform || code.combine)
        return ups_fail(UPS_ERROR_ARGUMENT, "a predicate goes in code.transform, with no combine");
    if (desc->flag_type != UPS_DEFAULT || (unsigned)desc->components > 1)
        return ups_fail(UPS_ERROR_ARGUMENT, "a predicate takes no flag_type, and no components; "
                                            "give it a struct for several values");
    UPS_TRY(ups_items_resolve(&plan->op, desc->type, 1, desc->capacity, &code));
    plan->marking = UPS_MARK_MATCHING;

    ups_text test = {0};
    ups_text_print(&test, "!!(%s\n)", code.transform);
    code.transform = ups_text_string(&test);
    const ups_status status = test.failed ? ups_fail_memory() : finish_plan(plan, &code);
    ups_text_free(&test);
    return status;
}

static ups_status init_select(ups_plan_base *base, const void *given)
{
    ups_select_plan *plan = (ups_select_plan *)base;
    const ups_select_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    if (desc->index_type != UPS_DEFAULT)
        UPS_TRY(ups_resolve_counter(&plan->index, desc->index_type, "index_type"));
    plan->reverse = desc->reverse;
    return desc->code ? init_by_predicate(plan, desc) : init_by_flags(plan, desc);
}

static ups_status init_partition(ups_plan_base *base, const void *given)
{
    ((ups_select_plan *)base)->partitions = true;
    return init_select(base, given);
}

static ups_status init_unique(ups_plan_base *base, const void *given)
{
    ups_select_plan *plan = (ups_select_plan *)base;
    const ups_runs_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(ups_items_resolve(&plan->op, desc->type, desc->components, desc->capacity, NULL));
    plan->marking = UPS_MARK_HEADS;
    return finish_plan(plan, NULL);
}

static ups_status init_encode(ups_plan_base *base, const void *given)
{
    const ups_type named = ((const ups_runs_desc *)given)->length_type;
    UPS_TRY(ups_resolve_counter(&((ups_select_plan *)base)->length,
                                named == UPS_DEFAULT ? UPS_U64 : named, "length_type"));
    return init_unique(base, given);
}

static ups_status run(ups_select_plan *plan, ups_selection *selection)
{
    const size_t count = selection->call.count;
    const ups_value_type counter = plan->index.size > 0 ? plan->index : plan->length;
    UPS_TRY(ups_check_count("count", count, plan->base.item_size));
    if (counter.size > 0 && count > ups_type_highest(counter.type))
        return ups_fail(UPS_ERROR_ARGUMENT, "%zu items are too many for %s; use a 64-bit type",
                        count, ups_type_name(counter.type));
    if (!selection->out && (selection->rest || selection->lengths || (count && !selection->found)))
        return ups_fail(UPS_ERROR_ARGUMENT, "`out` is NULL");
    if (selection->room == 0 || selection->room > count)
        selection->room = count;

    const size_t room = selection->out ? selection->room : 0;
    const size_t alignment = plan->index.size > 0 ? plan->index.size : plan->op.in.alignment;
    const ups_span flags = {"flags", selection->flags, count * plan->flag.size};
    const ups_span out = {"out", selection->out, room * plan->out_size};
    const ups_span rest = {"rest", selection->rest, room * plan->out_size};
    const ups_span lengths = {"lengths", selection->lengths, room * plan->length.size};
    const ups_span found = {selection->found_name, selection->found, sizeof(uint64_t)};
    UPS_TRY(ups_check_aligned(out, alignment));
    UPS_TRY(ups_check_aligned(rest, alignment));
    UPS_TRY(ups_check_present(lengths, plan->length.size));
    UPS_TRY(ups_check_aligned(found, sizeof(uint64_t)));
    UPS_TRY(ups_items_check(&plan->op, &selection->call, flags, plan->flag.size,
                            (const ups_span[]){out, rest, lengths, found}, 4));
    if (count == 0 && !selection->found && !selection->call.count_at)
        return UPS_OK;
    return class_of(plan)->run(plan, selection);
}

static ups_status run_select(ups_plan_base *base, const void *given)
{
    ups_select_plan *plan = (ups_select_plan *)base;
    const ups_select_args *args = given;
    const bool by_flags = plan->marking == UPS_MARK_FLAGGED;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    if (args->flags && !by_flags)
        return ups_fail(UPS_ERROR_ARGUMENT, "a plan with a predicate takes no `flags`");
    if (plan->partitions ? args->room > 0 : args->rest != NULL)
        return ups_fail(UPS_ERROR_ARGUMENT, "`rest` is for a partition, and `room` for a select");
    return run(plan, &(ups_selection){
                         .call = {.in = by_flags && plan->index.size > 0 ? args->flags : args->in,
                                  .count = args->count,
                                  .count_at = args->count_at,
                                  .params = args->params,
                                  .stream = args->stream,
                                  .workspace = &args->workspace},
                         .flags = args->flags,
                         .out = args->out,
                         .rest = args->rest,
                         .room = args->room,
                         .found = args->kept,
                         .found_name = "kept",
                     });
}

static ups_status run_runs(ups_plan_base *base, const void *given)
{
    ups_select_plan *plan = (ups_select_plan *)base;
    const ups_runs_args *args = given;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    if (args->lengths && plan->length.size == 0)
        return ups_fail(UPS_ERROR_ARGUMENT, "`lengths` is for a run-length encode, not unique");
    return run(plan, &(ups_selection){
                         .call = {.in = args->in,
                                  .count = args->count,
                                  .count_at = args->count_at,
                                  .stream = args->stream,
                                  .workspace = &args->workspace},
                         .out = args->out,
                         .lengths = args->lengths,
                         .room = args->room,
                         .found = args->runs,
                         .found_name = "runs",
                     });
}

ups_status ups_plan_select(ups_plan *plan, ups_device *device, const ups_select_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_select), __func__,
                              init_select, desc);
}

ups_status ups_plan_partition(ups_plan *plan, ups_device *device, const ups_select_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_partition), __func__,
                              init_partition, desc);
}

ups_status ups_plan_unique(ups_plan *plan, ups_device *device, const ups_runs_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_unique), __func__,
                              init_unique, desc);
}

ups_status ups_plan_run_length_encode(ups_plan *plan, ups_device *device, const ups_runs_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_encode), __func__,
                              init_encode, desc);
}

ups_status ups_select_with(ups_plan plan, const ups_select_args *args)
{
    return ups_enter_run(plan, "select", "ups_select", run_select, args);
}

ups_status ups_partition_with(ups_plan plan, const ups_select_args *args)
{
    return ups_enter_run(plan, "partition", "ups_partition", run_select, args);
}

ups_status ups_unique_with(ups_plan plan, const ups_runs_args *args)
{
    return ups_enter_run(plan, "unique", "ups_unique", run_runs, args);
}

ups_status ups_run_length_encode_with(ups_plan plan, const ups_runs_args *args)
{
    return ups_enter_run(plan, "run-length encode", "ups_run_length_encode", run_runs, args);
}

ups_status ups_select(ups_plan plan, void *out, uint64_t *kept, const void *in, const void *flags,
                      size_t count, ups_stream stream)
{
    return ups_select_with(
        plan,
        &(ups_select_args){
            .out = out, .kept = kept, .in = in, .flags = flags, .count = count, .stream = stream});
}

ups_status ups_partition(ups_plan plan, void *out, uint64_t *kept, const void *in,
                         const void *flags, size_t count, ups_stream stream)
{
    return ups_partition_with(
        plan,
        &(ups_select_args){
            .out = out, .kept = kept, .in = in, .flags = flags, .count = count, .stream = stream});
}

ups_status ups_unique(ups_plan plan, void *out, uint64_t *runs, const void *in, size_t count,
                      ups_stream stream)
{
    return ups_unique_with(
        plan,
        &(ups_runs_args){.out = out, .runs = runs, .in = in, .count = count, .stream = stream});
}

ups_status ups_run_length_encode(ups_plan plan, void *out, void *lengths, uint64_t *runs,
                                 const void *in, size_t count, ups_stream stream)
{
    return ups_run_length_encode_with(plan, &(ups_runs_args){.out = out,
                                                             .lengths = lengths,
                                                             .runs = runs,
                                                             .in = in,
                                                             .count = count,
                                                             .stream = stream});
}
