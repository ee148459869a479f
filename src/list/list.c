/* Checks and plans list ranking, and takes a list through its levels. */
#include "list/list.h"

#include "runtime/checks.h"
#include "runtime/entry.h"
#include "runtime/numbers.h"

#include <upsweep/gather.h>
#include <upsweep/reduce.h>

enum { DEFAULT_CAPACITY = 1 << 16, MOST_LEVELS = 24, FEWEST_FOR_LONG_WALKS = 1 << 20 };

static const ups_list_class *class_of(const ups_list_plan *plan)
{
    return (const ups_list_class *)plan->base.class;
}

/* The parts of a run's scratch. The sum's workspace is free again before there are any nodes. */
typedef struct layout {
    size_t ranked, link_sum, ranks, nodes, end;
} layout;

static layout layout_for(const ups_list_plan *plan, size_t count)
{
    /* The levels above the first have under a third of its nodes, and a few from rounding up. */
    const size_t nodes = count + count / 3 + 2 * MOST_LEVELS;
    size_t sum_bytes = 0;
    if (plan->sum)
        ups_plan_workspace_size(plan->sum, count, &sum_bytes);
    layout at = {0};
    at.ranked = ups_allot(&at.end, 1, sizeof(uint64_t));
    at.link_sum = ups_allot(&at.end, 1, plan->index.size);
    at.ranks = ups_allot(&at.end, plan->scatter ? count : 0, plan->index.size);
    at.nodes = ups_allot(&at.end, ups_max(nodes * 2 * plan->index.size, sum_bytes), 1);
    return at;
}

size_t ups_list_workspace_size(const ups_plan_base *base, size_t count)
{
    return layout_for((const ups_list_plan *)base, count).end;
}

static ups_status take(const ups_list_plan *plan, void *run, ups_list_step *step,
                       ups_list_step_kind kind)
{
    step->kind = kind;
    step->items = kind == UPS_LIST_WALK ? ((step->count - 1) >> step->shift) + 1 : step->count;
    return class_of(plan)->step(plan, run, step);
}

/* Walks each level up to the top, and hands the ranks down again. */
static ups_status rank_levels(const ups_list_plan *plan, void *run, ups_list_step step)
{
    const ups_list_class *class = class_of(plan);
    ups_list_step levels[MOST_LEVELS];
    size_t top = 0;
    UPS_TRY(take(plan, run, &step, UPS_LIST_PACK));
    for (;; top++) {
        step.shift = step.count <= class->longest_top                  ? UPS_TOP_SHIFT
                     : top == 0 && step.count >= FEWEST_FOR_LONG_WALKS ? class->first_shift
                                                                       : class->later_shift;
        step.above = (char *)step.nodes + step.count * 2 * plan->index.size;
        UPS_TRY(take(plan, run, &step, UPS_LIST_WALK));
        levels[top] = step;
        if (step.shift == UPS_TOP_SHIFT)
            break;
        step.nodes = step.above;
        step.count = step.items;
        step.shifted += step.shift;
    }
    for (; top > 1; top--)
        UPS_TRY(take(plan, run, &levels[top - 1], UPS_LIST_SPREAD));
    return take(plan, run, &levels[0], UPS_LIST_FINISH);
}

ups_status ups_list_rank_in(const ups_list_plan *plan, const ups_list_rank_args *args,
                            char *scratch, void *run)
{
    const size_t count = args->count;
    const layout at = layout_for(plan, count);
    const ups_list_step step = {
        .seed = plan->seed,
        .nodes = scratch + at.nodes,
        .count = count,
        .length = count,
        .head = args->head,
        .link_sum = plan->sum ? scratch + at.link_sum : NULL,
        .ranked = (uint64_t *)(scratch + at.ranked),
        .next = args->next,
        .ranks = args->ranks || !args->values_out ? args->ranks : scratch + at.ranks,
        .order = args->order,
    };
    if (plan->sum)
        UPS_TRY(ups_reduce_with(
            plan->sum, &(ups_reduce_args){scratch + at.link_sum, args->next, count, args->stream,
                                          .workspace = {step.nodes, at.end - at.nodes, NULL}}));
    UPS_TRY(rank_levels(plan, run, step));
    if (!args->values_out)
        return UPS_OK;
    return ups_scatter_with(plan->scatter,
                            &(ups_scatter_args){args->values_out, count, args->values, step.ranks,
                                                count, args->stream, .count_at = step.ranked});
}

static ups_status make_children(ups_list_plan *plan, bool finds_head)
{
    ups_device *device = plan->base.device;
    const ups_reduce_desc sum = {plan->index.type, .capacity = 1};
    const ups_scatter_desc scatter = {plan->value_size, plan->index.type, true, .capacity = 1};
    if (finds_head) {
        UPS_TRY(ups_plan_reduce(&plan->sum, device, &sum));
        UPS_TRY(ups_plan_adopt(&plan->base, plan->sum));
    }
    if (!plan->value_size)
        return UPS_OK;
    UPS_TRY(ups_plan_scatter(&plan->scatter, device, &scatter));
    return ups_plan_adopt(&plan->base, plan->scatter);
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_list_plan *plan = (ups_list_plan *)base;
    const ups_list_rank_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(ups_resolve_counter(&plan->index, desc->index_type ? desc->index_type : UPS_I32,
                                "index_type"));
    plan->value_size = desc->value_bytes;
    plan->seed = (uint32_t)ups_entropy();
    base->out_type = base->accumulator = plan->index.type;
    base->item_size = ups_max(plan->index.size, plan->value_size);
    base->capacity = desc->capacity ? desc->capacity : DEFAULT_CAPACITY;
    UPS_TRY(ups_check_count("capacity", desc->capacity, base->item_size));
    ups_plan_summarize(base, "%s links", ups_type_name(plan->index.type));
    if (plan->value_size)
        ups_plan_summarize(base, ", with values of %zu bytes", plan->value_size);
    ups_plan_summarize(base, "; %s", base->device->code_path);
    UPS_TRY(make_children(plan, desc->finds_head));
    return class_of(plan)->init ? class_of(plan)->init(plan) : UPS_OK;
}

ups_status ups_plan_list_rank(ups_plan *plan, ups_device *device, const ups_list_rank_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_list), __func__, init, desc);
}

static ups_status check_arrays(const ups_list_plan *plan, const ups_list_rank_args *args)
{
    enum { RANKS, ORDER, VALUES_OUT, NEXT, VALUES };
    const size_t index_bytes = args->count * plan->index.size;
    const size_t value_bytes = args->count * plan->value_size;
    const ups_span arrays[] = {{"ranks", args->ranks, index_bytes},
                               {"order", args->order, index_bytes},
                               {"values_out", args->values_out, value_bytes},
                               {"next", args->next, index_bytes},
                               {"values", args->values, args->values_out ? value_bytes : 0}};
    if (args->values_out && !plan->value_size)
        return ups_fail(UPS_ERROR_ARGUMENT, "`values_out` needs a plan with `value_bytes`");
    UPS_TRY(ups_check_aligned(arrays[RANKS], plan->index.alignment));
    UPS_TRY(ups_check_aligned(arrays[ORDER], plan->index.alignment));
    UPS_TRY(ups_check_present(arrays[NEXT], plan->index.alignment));
    UPS_TRY(ups_check_present(arrays[VALUES], 1));
    for (size_t out = 0; out < NEXT; out++)
        for (size_t other = out + 1; other < UPS_COUNT_OF(arrays); other++)
            UPS_TRY(ups_check_apart(arrays[out], arrays[other]));
    return ups_check_workspace(&args->workspace, arrays, UPS_COUNT_OF(arrays));
}

static ups_status run(ups_plan_base *base, const void *given)
{
    ups_list_plan *plan = (ups_list_plan *)base;
    const ups_list_rank_args *args = given;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(ups_check_count("count", args->count, base->item_size));
    if (plan->index.size == sizeof(int32_t) && args->count >= INT32_MAX)
        return ups_fail(UPS_ERROR_ARGUMENT, "%zu nodes are too many for links of type %s; use i64",
                        args->count, ups_type_name(plan->index.type));
    if (plan->sum && args->head != 0)
        return ups_fail(UPS_ERROR_ARGUMENT, "this plan finds the head, so `head` must be left 0");
    if (args->count > 0 && args->head >= args->count)
        return ups_fail(UPS_ERROR_ARGUMENT, "`head` is %zu, and there are only %zu nodes",
                        args->head, args->count);
    UPS_TRY(check_arrays(plan, args));
    return args->count > 0 ? class_of(plan)->run(plan, args) : UPS_OK;
}

ups_status ups_list_rank_with(ups_plan plan, const ups_list_rank_args *args)
{
    return ups_enter_run(plan, "list rank", "ups_list_rank", run, args);
}

ups_status ups_list_rank(ups_plan plan, void *ranks, const void *next, size_t head, size_t count,
                         ups_stream stream)
{
    return ups_list_rank_with(plan,
                              &(ups_list_rank_args){ranks, next, head, count, .stream = stream});
}
