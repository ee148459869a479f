/* Checks and plans segmented scans and reductions. */
#include "segmented/segmented.h"

#include "runtime/entry.h"
#include "runtime/numbers.h"

static const char *const cut_names[] = {"offsets", "head flags", "keys", "rows", "columns"};

static const ups_segmented_class *class_of(const ups_segmented_plan *plan)
{
    return (const ups_segmented_class *)plan->base.class;
}

static bool is_matrix(const ups_segmented_plan *plan)
{
    return plan->by >= UPS_ROWS;
}

static ups_status resolve_marks(ups_segmented_plan *plan, ups_type named)
{
    if (is_matrix(plan))
        return named == UPS_DEFAULT
                   ? UPS_OK
                   : ups_fail(UPS_ERROR_ARGUMENT, "a matrix has no marks; leave mark_type zero");
    if (named == UPS_DEFAULT && plan->by != UPS_KEYS)
        named = plan->by == UPS_OFFSETS ? UPS_I64 : UPS_U8;
    UPS_TRY(ups_type_resolve(&plan->mark, named, NULL, "mark_type"));
    const bool is_narrow = plan->by == UPS_OFFSETS && plan->mark.size < sizeof(int32_t);
    if (plan->by != UPS_KEYS && (!ups_is_integer(named) || is_narrow))
        return ups_fail(UPS_ERROR_ARGUMENT, "%s must be %sintegers, not %s", cut_names[plan->by],
                        plan->by == UPS_OFFSETS ? "32- or 64-bit " : "", ups_type_name(named));
    return UPS_OK;
}

static ups_status init(ups_segmented_plan *plan, const ups_segmented_desc *desc)
{
    const ups_operator_desc operator_desc = {desc->type, desc->out_type,   desc->accumulator,
                                             desc->op,   desc->components, desc->capacity,
                                             desc->code};
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    if ((size_t)desc->by >= UPS_COUNT_OF(cut_names))
        return ups_fail(UPS_ERROR_ARGUMENT, "by is %d; name a cut such as UPS_KEYS", desc->by);
    if (desc->by == UPS_COLUMNS && desc->components > 1)
        return ups_fail(UPS_ERROR_ARGUMENT, "columns have no components; make each one a column");
    plan->by = desc->by;
    plan->exclusive = desc->exclusive;
    plan->reverse = desc->reverse;
    UPS_TRY(ups_operator_resolve(&plan->op, &operator_desc));
    UPS_TRY(resolve_marks(plan, desc->mark_type));

    ups_operator_describe(&plan->op, &plan->base);
    ups_plan_summarize(&plan->base, " by %s%s%s",
                       plan->mark.size ? ups_type_name(plan->mark.type) : "",
                       plan->mark.size ? " " : "", cut_names[plan->by]);
    plan->base.item_size = ups_max(plan->op.in_size, plan->reduces ? 1 : plan->op.out_size);
    UPS_TRY(ups_check_count("capacity", plan->op.capacity, plan->base.item_size));
    return class_of(plan)->init(plan, desc->code);
}

static ups_status init_scan(ups_plan_base *base, const void *given)
{
    const ups_segmented_desc *desc = given;
    UPS_TRY(ups_operator_begin_scan(base, desc->op, desc->exclusive, desc->reverse));
    return init((ups_segmented_plan *)base, desc);
}

static ups_status init_reduce(ups_plan_base *base, const void *given)
{
    ups_segmented_plan *plan = (ups_segmented_plan *)base;
    const ups_segmented_desc *desc = given;
    if (desc->exclusive || desc->reverse)
        return ups_fail(UPS_ERROR_ARGUMENT, "`exclusive` and `reverse` are for scans");
    plan->reduces = true;
    return init(plan, desc);
}

static const ups_plan_class *class_for(const ups_device *device, const ups_segmented_desc *desc)
{
    (void)device;
    return desc && desc->by == UPS_COLUMNS ? UPS_CLASS_FOR(device, ups_columns)
                                           : UPS_CLASS_FOR(device, ups_segments);
}

ups_status ups_plan_segmented_scan(ups_plan *plan, ups_device *device,
                                   const ups_segmented_desc *desc)
{
    return ups_enter_planning(plan, device, class_for(device, desc), __func__, init_scan, desc);
}

ups_status ups_plan_segmented_reduce(ups_plan *plan, ups_device *device,
                                     const ups_segmented_desc *desc)
{
    return ups_enter_planning(plan, device, class_for(device, desc), __func__, init_reduce, desc);
}

/* An argument that this plan would ignore is a mistake. */
static ups_status check_uses(const ups_segmented_plan *plan, const ups_segmented_args *args)
{
    const ups_grid *grid = &args->grid;
    const bool finds = plan->reduces && (plan->by == UPS_HEAD_FLAGS || plan->by == UPS_KEYS);
    const struct {
        const char *name;
        bool given, used;
    } uses[] = {
        {"count", args->count, !is_matrix(plan)},
        {"count_at", args->count_at, !is_matrix(plan)},
        {"marks", args->marks, !is_matrix(plan)},
        {"segments", args->segments, finds || plan->by == UPS_OFFSETS},
        {"segments_at", args->segments_at, plan->by == UPS_OFFSETS},
        {"grid", grid->rows | grid->columns | grid->layers | grid->in_pitch | grid->out_pitch,
         is_matrix(plan)},
        {"grid.out_pitch", grid->out_pitch, !plan->reduces},
        {"values", args->values, ups_gives_index(plan->op.op)},
        {"keys", args->keys, finds && plan->by == UPS_KEYS},
        {"found", args->found, finds},
    };
    for (size_t i = 0; i < UPS_COUNT_OF(uses); i++)
        if (uses[i].given && !uses[i].used)
            return ups_fail(UPS_ERROR_ARGUMENT, "`%s` is not for this plan (%s)", uses[i].name,
                            plan->base.summary);
    return UPS_OK;
}

static ups_status resolve_grid(const ups_segmented_plan *plan, ups_segmented_call *call)
{
    ups_grid *grid = &call->grid;
    grid->layers = ups_max(grid->layers, 1);
    grid->in_pitch = grid->in_pitch ? grid->in_pitch : grid->columns;
    grid->out_pitch = grid->out_pitch ? grid->out_pitch : grid->columns;
    if (ups_min(grid->in_pitch, grid->out_pitch) < grid->columns)
        return ups_fail(UPS_ERROR_ARGUMENT, "a pitch is less than the %zu columns", grid->columns);

    const size_t pitch = ups_max(ups_max(grid->in_pitch, grid->out_pitch), 1);
    if (pitch > UPS_MAX_BYTES / plan->base.item_size / grid->layers / ups_max(grid->rows, 1))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%zu layers of %zu rows of %zu items are over the limit of 1 TiB",
                        grid->layers, grid->rows, pitch);
    call->items.count = grid->layers * grid->rows * grid->columns;
    call->segments = grid->layers * (plan->by == UPS_ROWS ? grid->rows : grid->columns);
    return UPS_OK;
}

/* The items from the first to the last, with the padding between them. */
static size_t extent_of(const ups_segmented_call *call, size_t pitch)
{
    const ups_grid *grid = &call->grid;
    const size_t gaps = call->items.count > 0 ? grid->layers * grid->rows - 1 : 0;
    return call->items.count + gaps * (pitch - grid->columns);
}

static ups_status check_memory(const ups_segmented_plan *plan, const ups_segmented_args *args,
                               const ups_segmented_call *call)
{
    const ups_operator *op = &plan->op;
    ups_call padded = call->items;
    padded.count = extent_of(call, call->grid.in_pitch);
    const size_t results = plan->reduces ? call->segments * (op->op == UPS_MINMAX ? 2 : 1)
                                         : extent_of(call, call->grid.out_pitch);
    const size_t marks = plan->by == UPS_OFFSETS ? call->segments + 1 : args->count;
    enum { IN, OTHER, MARKS, SEGMENTS_AT, INITIAL };
    const ups_span inputs[] = {
        [IN] = {"in", args->in, padded.count * op->in_size},
        [OTHER] = {"other", args->other, padded.count * op->in_size},
        [MARKS] = {"marks", args->marks, marks * plan->mark.size},
        [SEGMENTS_AT] = {"segments_at", args->segments_at, sizeof *args->segments_at},
        [INITIAL] = {"initial", args->initial, op->out_size},
    };
    enum { OUT, VALUES, KEYS, FOUND };
    const ups_span outputs[] = {
        [OUT] = {"out", args->out, results * op->out_size},
        [VALUES] = {"values", args->values, call->segments * op->acc_size},
        [KEYS] = {"keys", args->keys, call->segments * plan->mark.size},
        [FOUND] = {"found", args->found, sizeof *args->found},
    };
    const ups_span scratch = {"workspace.memory", args->workspace.memory, args->workspace.bytes};
    UPS_TRY(ups_operator_check(op, &padded, outputs, UPS_COUNT_OF(outputs)));
    UPS_TRY(ups_check_present(inputs[MARKS], plan->mark.alignment));
    UPS_TRY(ups_check_aligned(inputs[SEGMENTS_AT], sizeof *args->segments_at));
    UPS_TRY(ups_check_present(outputs[OUT], op->out.alignment));
    UPS_TRY(ups_check_aligned(outputs[VALUES], op->acc.alignment));
    UPS_TRY(ups_check_aligned(outputs[KEYS], plan->mark.alignment));
    UPS_TRY(ups_check_aligned(outputs[FOUND], sizeof *args->found));

    const bool in_place = !plan->reduces && args->out == args->in && op->out_size == op->in_size &&
                          call->grid.out_pitch == call->grid.in_pitch;
    for (size_t i = in_place ? OTHER : IN; i < UPS_COUNT_OF(inputs); i++) {
        UPS_TRY(ups_check_apart(inputs[i], scratch));
        for (size_t o = 0; o < UPS_COUNT_OF(outputs); o++)
            UPS_TRY(ups_check_apart(outputs[o], inputs[i]));
    }
    return UPS_OK;
}

static ups_status run(ups_plan_base *base, const void *given)
{
    ups_segmented_plan *plan = (ups_segmented_plan *)base;
    const ups_segmented_args *args = given;
    const ups_operator *op = &plan->op;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(check_uses(plan, args));
    UPS_TRY(ups_check_count("count", args->count, plan->base.item_size));

    ups_segmented_call call = {
        .items = {args->in, args->other, args->count, args->count_at, args->initial, args->params,
                  args->stream, .workspace = &args->workspace},
        .grid = args->grid,
        .marks = args->marks,
        .segments = args->segments || plan->by == UPS_OFFSETS ? args->segments : args->count,
        .segments_at = args->segments_at,
        .out = args->out,
        .second = args->values,
        .keys = args->keys,
        .found = args->found,
    };
    size_t longest = args->count;
    if (is_matrix(plan)) {
        UPS_TRY(resolve_grid(plan, &call));
        longest = plan->by == UPS_ROWS ? call.grid.columns : call.grid.rows;
    }
    UPS_TRY(ups_check_count("segments", call.segments, ups_max(op->out_size, plan->mark.size)));
    UPS_TRY(ups_operator_check_index(op, longest));
    UPS_TRY(check_memory(plan, args, &call));

    if (is_matrix(plan) && (plan->reduces ? call.segments : call.items.count) == 0)
        return UPS_OK;
    if (plan->exclusive)
        UPS_TRY(ups_operator_check_start(op, &call.items, "an exclusive scan"));
    if (is_matrix(plan) && longest == 0)
        UPS_TRY(ups_operator_check_start(op, &call.items, "reducing no items"));
    if (op->op == UPS_MINMAX && call.out)
        call.second = (char *)call.out + call.segments * op->out_size;
    return class_of(plan)->run(plan, &call);
}

ups_status ups_segmented_with(ups_plan plan, const ups_segmented_args *args)
{
    return ups_enter_run(plan, "segmented", "ups_segmented", run, args);
}

ups_status ups_segmented(ups_plan plan, void *out, const void *in, size_t count, const void *marks,
                         size_t segments, ups_stream stream)
{
    return ups_segmented_with(plan, &(ups_segmented_args){.out = out,
                                                          .in = in,
                                                          .count = count,
                                                          .marks = marks,
                                                          .segments = segments,
                                                          .stream = stream});
}

ups_status ups_segmented_grid(ups_plan plan, void *out, const void *in, size_t rows, size_t columns,
                              ups_stream stream)
{
    return ups_segmented_with(
        plan,
        &(ups_segmented_args){
            .out = out, .in = in, .stream = stream, .grid = {.rows = rows, .columns = columns}});
}
