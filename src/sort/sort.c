/* Checks and plans sorts. */
#include "sort/sort.h"

#include "runtime/checks.h"
#include "runtime/entry.h"
#include "runtime/numbers.h"

enum { DEFAULT_CAPACITY_BYTES = 1 << 20 };

static const ups_sort_class *class_of(const ups_sort_plan *plan)
{
    return (const ups_sort_class *)plan->base.class;
}

static ups_status resolve_order(ups_sort_plan *plan, const ups_sort_desc *desc)
{
    UPS_TRY(ups_type_resolve(&plan->key, desc->type, NULL, "type"));
    const int bits = 8 * (int)plan->key.size;
    plan->descending = desc->descending;
    plan->first_bit = desc->first_bit;
    plan->end_bit = desc->end_bit ? desc->end_bit : bits;
    if (plan->first_bit < 0 || plan->first_bit >= plan->end_bit || plan->end_bit > bits)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "first_bit is %d and end_bit %d; they must rise, from 0 to at most %d",
                        plan->first_bit, plan->end_bit, bits);
    if (ups_is_float(desc->type) && plan->end_bit - plan->first_bit < bits)
        return ups_fail(UPS_ERROR_ARGUMENT, "a range of bits is for integer keys, not %s",
                        ups_type_name(desc->type));
    const bool has_sign = ups_is_float(desc->type) || !(ups_type_highest(desc->type) >> (bits - 1));
    plan->order = ups_ordering_of(bits, has_sign, ups_infinity_of(desc->type), plan->descending,
                                  plan->first_bit, plan->end_bit);
    return UPS_OK;
}

static ups_status resolve_values(ups_sort_plan *plan, const ups_sort_desc *desc)
{
    plan->gives_indices = desc->index_type != UPS_DEFAULT;
    if (plan->gives_indices && desc->value_bytes)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "give value_bytes or index_type, not both; ups_gather moves values by "
                        "an argsort's indices");
    ups_value_type index = {0};
    if (plan->gives_indices)
        UPS_TRY(ups_resolve_counter(&index, desc->index_type, "index_type"));
    plan->value_size = plan->gives_indices ? index.size : desc->value_bytes;
    plan->is_bare = !plan->value_size && plan->end_bit - plan->first_bit == 8 * (int)plan->key.size;
    plan->reverses_ties = desc->reverses_ties && !plan->is_bare;
    plan->base.out_type = plan->gives_indices ? index.type : plan->key.type;
    return ups_check_count("value_bytes", plan->value_size, 1);
}

static ups_status resolve_segments(ups_sort_plan *plan, const ups_sort_desc *desc)
{
    plan->of = desc->of;
    if ((size_t)desc->of > UPS_SORT_ROWS)
        return ups_fail(UPS_ERROR_ARGUMENT, "of is %d; name one such as UPS_SORT_ROWS", desc->of);
    if (desc->of == UPS_SORT_SEGMENTS)
        return ups_resolve_counter(&plan->offset, desc->offset_type ? desc->offset_type : UPS_I64,
                                   "offset_type");
    if (desc->offset_type != UPS_DEFAULT)
        return ups_fail(UPS_ERROR_ARGUMENT, "offset_type is only for UPS_SORT_SEGMENTS");
    return UPS_OK;
}

static void summarize(ups_sort_plan *plan)
{
    ups_plan_base *base = &plan->base;
    ups_plan_summarize(base, "%s keys%s%s", ups_type_name(plan->key.type),
                       plan->descending ? ", descending" : "",
                       plan->reverses_ties ? ", ties reversed" : "");
    if (plan->end_bit - plan->first_bit < 8 * (int)plan->key.size)
        ups_plan_summarize(base, ", by bits %d to %d", plan->first_bit, plan->end_bit - 1);
    if (plan->gives_indices)
        ups_plan_summarize(base, ", for %s indices", ups_type_name(base->out_type));
    else if (plan->value_size)
        ups_plan_summarize(base, ", with values of %zu bytes", plan->value_size);
    if (plan->of == UPS_SORT_SEGMENTS)
        ups_plan_summarize(base, ", by %s offsets", ups_type_name(plan->offset.type));
    ups_plan_summarize(base, "%s; %s", plan->of == UPS_SORT_ROWS ? ", in rows" : "",
                       base->device->code_path);
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_sort_plan *plan = (ups_sort_plan *)base;
    const ups_sort_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(resolve_order(plan, desc));
    UPS_TRY(resolve_values(plan, desc));
    UPS_TRY(resolve_segments(plan, desc));
    base->accumulator = plan->key.type;
    base->item_size = ups_max(plan->key.size, plan->value_size);
    UPS_TRY(ups_check_count("capacity", desc->capacity, base->item_size));
    base->capacity = desc->capacity ? desc->capacity
                                    : ups_min(DEFAULT_CAPACITY_BYTES / plan->key.size,
                                              UPS_MAX_BYTES / base->item_size);
    summarize(plan);
    return class_of(plan)->init(plan);
}

ups_status ups_plan_sort(ups_plan *plan, ups_device *device, const ups_sort_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_sort), __func__, init, desc);
}

/* An argument that this plan would ignore is a mistake. */
static ups_status check_uses(const ups_sort_plan *plan, const ups_sort_args *args)
{
    const struct {
        const char *name;
        bool given, used;
    } uses[] = {
        {"values_out", args->values_out, plan->value_size},
        {"values", args->values, plan->value_size && !plan->gives_indices},
        {"offsets", args->offsets, plan->of == UPS_SORT_SEGMENTS},
        {"segments", args->segments, plan->of == UPS_SORT_SEGMENTS},
        {"columns", args->columns, plan->of == UPS_SORT_ROWS},
        {"count_at", args->count_at, plan->of != UPS_SORT_ROWS},
    };
    for (size_t i = 0; i < UPS_COUNT_OF(uses); i++)
        if (uses[i].given && !uses[i].used)
            return ups_fail(UPS_ERROR_ARGUMENT, "`%s` is not for this plan (%s)", uses[i].name,
                            plan->base.summary);
    return UPS_OK;
}

static ups_status check_counts(const ups_sort_plan *plan, const ups_sort_args *args)
{
    UPS_TRY(ups_check_count("count", args->count, plan->base.item_size));
    UPS_TRY(ups_check_count("segments", args->segments, plan->offset.size));
    const bool has_rows = plan->of == UPS_SORT_ROWS && args->count > 0;
    if (has_rows && (args->columns == 0 || args->count % args->columns != 0))
        return ups_fail(UPS_ERROR_ARGUMENT, "%zu keys do not make whole rows of %zu columns",
                        args->count, args->columns);
    const size_t longest = has_rows ? args->columns : args->count;
    if (plan->gives_indices && longest > 0 && longest - 1 > ups_type_highest(plan->base.out_type))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%zu keys are too many for %s indices; make index_type 64 bits wide",
                        longest, ups_type_name(plan->base.out_type));
    return UPS_OK;
}

static ups_status check_memory(const ups_sort_plan *plan, const ups_sort_args *args)
{
    const size_t key_bytes = args->count * plan->key.size;
    const size_t value_bytes = args->count * plan->value_size;
    enum { OUT, VALUES_OUT, IN, VALUES, OFFSETS, COUNT_AT, SPANS };
    const ups_span spans[] = {
        [OUT] = {"out", args->out, args->out || !plan->gives_indices ? key_bytes : 0},
        [VALUES_OUT] = {"values_out", args->values_out, value_bytes},
        [IN] = {"in", args->in, key_bytes},
        [VALUES] = {"values", args->values, plan->gives_indices ? 0 : value_bytes},
        [OFFSETS] = {"offsets", args->offsets, (args->segments + 1) * plan->offset.size},
        [COUNT_AT] = {"count_at", args->count_at, sizeof *args->count_at},
    };
    UPS_TRY(ups_check_present(spans[IN], plan->key.alignment));
    UPS_TRY(ups_check_present(spans[OUT], plan->key.alignment));
    UPS_TRY(ups_check_present(spans[VALUES], 1));
    UPS_TRY(ups_check_present(spans[VALUES_OUT], plan->gives_indices ? plan->value_size : 1));
    UPS_TRY(ups_check_present(spans[OFFSETS], plan->offset.alignment));
    UPS_TRY(ups_check_aligned(spans[COUNT_AT], sizeof *args->count_at));
    for (size_t output = OUT; output < IN; output++)
        for (size_t other = output + 1; other < SPANS; other++)
            if (other != output + IN || spans[other].start != spans[output].start)
                UPS_TRY(ups_check_apart(spans[output], spans[other]));
    return ups_check_workspace(&args->workspace, spans, SPANS);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    ups_sort_plan *plan = (ups_sort_plan *)base;
    const ups_sort_args *args = given;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(check_uses(plan, args));
    UPS_TRY(check_counts(plan, args));
    UPS_TRY(check_memory(plan, args));
    if (plan->of != UPS_SORT_ROWS)
        return class_of(plan)->run(plan, args, NULL);
    if (args->count == 0)
        return UPS_OK;
    ups_sort_args rows = *args;
    rows.segments = args->count / args->columns;
    return class_of(plan)->run(plan, &rows, NULL);
}

ups_status ups_sort_with(ups_plan plan, const ups_sort_args *args)
{
    return ups_enter_run(plan, "sort", "ups_sort", run, args);
}

ups_status ups_sort_buckets(ups_plan plan, const ups_sort_args *args, ups_buckets *buckets)
{
    ups_plan_base *found;
    UPS_TRY(ups_plan_acquire(&found, plan, "sort"));
    const ups_status status =
        class_of((ups_sort_plan *)found)->run((ups_sort_plan *)found, args, buckets);
    ups_plan_release(found);
    return status;
}

ups_status ups_sort(ups_plan plan, void *out, const void *in, size_t count, ups_stream stream)
{
    return ups_sort_with(plan,
                         &(ups_sort_args){.out = out, .in = in, .count = count, .stream = stream});
}
