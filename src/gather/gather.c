/* Checks and plans gathers and scatters. */
#include "gather/gather.h"

#include "runtime/checks.h"
#include "runtime/entry.h"
#include "runtime/numbers.h"
#include "runtime/types.h"

enum { DEFAULT_CAPACITY = 1 << 16 };

static const ups_move_class *class_of(const ups_move_plan *plan)
{
    return (const ups_move_class *)plan->base.class;
}

static ups_status init(ups_move_plan *plan, size_t item_bytes, ups_type index_type, size_t capacity)
{
    ups_value_type index;
    UPS_TRY(ups_resolve_counter(&index, index_type, "index_type"));
    if (item_bytes < 1 || item_bytes > UPS_MAX_BYTES)
        return ups_fail(UPS_ERROR_ARGUMENT, "item_bytes is %zu; an item may have 1 byte to 1 TiB",
                        item_bytes);
    plan->item_bytes = item_bytes;
    plan->index_bytes = index.size;
    plan->most_places = ups_min(ups_type_highest(index.type), UPS_MAX_BYTES) + 1;

    ups_plan_base *base = &plan->base;
    base->out_type = base->accumulator = UPS_U8;
    base->item_size = item_bytes;
    UPS_TRY(ups_check_count("capacity", capacity, item_bytes));
    base->capacity = UPS_MAX_BYTES / item_bytes;
    if (plan->may_clash && base->class->workspace_size)
        base->capacity = capacity ? capacity : ups_min(DEFAULT_CAPACITY, base->capacity);
    ups_plan_summarize(base, "items of %zu bytes by %s%s indices; %s", item_bytes,
                       plan->scatters && !plan->may_clash ? "distinct " : "",
                       ups_type_name(index.type), base->device->code_path);
    return class_of(plan)->init ? class_of(plan)->init(plan) : UPS_OK;
}

static ups_status init_gather(ups_plan_base *base, const void *given)
{
    const ups_gather_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    return init((ups_move_plan *)base, desc->item_bytes, desc->index_type, 0);
}

static ups_status init_scatter(ups_plan_base *base, const void *given)
{
    ups_move_plan *plan = (ups_move_plan *)base;
    const ups_scatter_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    plan->scatters = true;
    plan->may_clash = !desc->distinct;
    return init(plan, desc->item_bytes, desc->index_type, desc->capacity);
}

ups_status ups_plan_gather(ups_plan *plan, ups_device *device, const ups_gather_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_gather), __func__,
                              init_gather, desc);
}

ups_status ups_plan_scatter(ups_plan *plan, ups_device *device, const ups_scatter_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_scatter), __func__,
                              init_scatter, desc);
}

static ups_status run(ups_move_plan *plan, ups_move *move)
{
    const size_t size = plan->item_bytes;
    UPS_TRY(ups_check_count("count", move->count, size));
    UPS_TRY(ups_check_count(plan->scatters ? "out_count" : "in_count", move->places, size));
    const ups_span in = {"in", move->in, (plan->scatters ? move->count : move->places) * size};
    const ups_span out = {"out", move->out, (plan->scatters ? move->places : move->count) * size};
    const ups_span indices = {"indices", move->indices, move->count * plan->index_bytes};
    const ups_span count = {"count_at", move->count_at, sizeof *move->count_at};
    UPS_TRY(ups_check_present(in, 1));
    UPS_TRY(ups_check_present(out, 1));
    UPS_TRY(ups_check_present(indices, plan->index_bytes));
    UPS_TRY(ups_check_aligned(count, sizeof *move->count_at));

    const ups_span spans[] = {out, in, indices, count};
    for (size_t i = 1; i < UPS_COUNT_OF(spans); i++)
        UPS_TRY(ups_check_apart(out, spans[i]));
    if (move->workspace)
        UPS_TRY(ups_check_workspace(move->workspace, spans, UPS_COUNT_OF(spans)));
    move->places = ups_min(move->places, plan->most_places);
    return class_of(plan)->run(plan, move);
}

static ups_status run_gather(ups_plan_base *base, const void *given)
{
    const ups_gather_args *args = given;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    return run((ups_move_plan *)base,
               &(ups_move){args->out, args->in, args->indices, args->count, args->in_count,
                           args->count_at, args->stream, NULL});
}

static ups_status run_scatter(ups_plan_base *base, const void *given)
{
    const ups_scatter_args *args = given;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    return run((ups_move_plan *)base,
               &(ups_move){args->out, args->in, args->indices, args->count, args->out_count,
                           args->count_at, args->stream, &args->workspace});
}

ups_status ups_gather_with(ups_plan plan, const ups_gather_args *args)
{
    return ups_enter_run(plan, "gather", "ups_gather", run_gather, args);
}

ups_status ups_scatter_with(ups_plan plan, const ups_scatter_args *args)
{
    return ups_enter_run(plan, "scatter", "ups_scatter", run_scatter, args);
}

ups_status ups_gather(ups_plan plan, void *out, const void *in, size_t in_count,
                      const void *indices, size_t count, ups_stream stream)
{
    return ups_gather_with(plan, &(ups_gather_args){.out = out,
                                                    .in = in,
                                                    .in_count = in_count,
                                                    .indices = indices,
                                                    .count = count,
                                                    .stream = stream});
}

ups_status ups_scatter(ups_plan plan, void *out, size_t out_count, const void *in,
                       const void *indices, size_t count, ups_stream stream)
{
    return ups_scatter_with(plan, &(ups_scatter_args){.out = out,
                                                      .out_count = out_count,
                                                      .in = in,
                                                      .indices = indices,
                                                      .count = count,
                                                      .stream = stream});
}
