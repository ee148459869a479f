/* Checks and plans merges and merge sorts. */
#include "merge/merge.h"

#include "runtime/entry.h"
#include "runtime/numbers.h"

#include <string.h>

enum { MERGE_CAPACITY_BYTES = 64 << 20, SORT_CAPACITY_BYTES = 1 << 20 };

static const ups_merge_class *class_of(const ups_merge_plan *plan)
{
    return (const ups_merge_class *)plan->base.class;
}

static ups_status check_text(const ups_merge_plan *plan, const ups_merge_desc *desc,
                             const ups_code *code)
{
    UPS_TRY(ups_check_reserved("code", code->reserved));
    if (code->combine || code->transform || code->identity)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "the comparator goes in `less`, and `code` gives only its source, type and "
                        "params");
    if (!desc->less && plan->sorts)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "a merge sort needs a comparator in `less`; ups_plan_sort sorts numbers");
    if (!desc->less && (desc->code || desc->type == UPS_STRUCT))
        return ups_fail(UPS_ERROR_ARGUMENT, "structs and `code` need a comparator in `less`");
    return UPS_OK;
}

static ups_status resolve_keys(ups_merge_plan *plan, const ups_merge_desc *desc,
                               const ups_code *code)
{
    static const ups_type bits_of[] = {[1] = UPS_U8, [2] = UPS_U16, [4] = UPS_U32, [8] = UPS_U64};
    const ups_type type = desc->type;
    ups_value_type key;
    UPS_TRY(ups_type_resolve(&key, type, &code->type, type == UPS_STRUCT ? "code.type" : "type"));
    plan->descending = desc->descending;
    plan->is_built_in = !desc->less;
    if (plan->is_built_in) {
        const int bits = 8 * (int)key.size;
        const bool has_sign = ups_is_float(type) || !(ups_type_highest(type) >> (bits - 1));
        plan->order =
            ups_ordering_of(bits, has_sign, ups_infinity_of(type), desc->descending, 0, bits);
        key.type = bits_of[key.size];
    }
    plan->op = (ups_operator){.in = key,
                              .acc = key,
                              .out = key,
                              .params.alignment = 1,
                              .components = 1,
                              .out_is_in = true};
    if (!code->params.name)
        return UPS_OK;
    return ups_type_resolve(&plan->op.params, UPS_STRUCT, &code->params, "code.params");
}

static ups_status resolve_values(ups_merge_plan *plan, const ups_merge_desc *desc)
{
    const ups_type index = desc->index_type;
    plan->gives_indices = index != UPS_DEFAULT;
    plan->value_size = plan->gives_indices ? ups_type_size(index) : desc->value_bytes;
    plan->base.out_type = plan->gives_indices ? index : desc->type;
    if (plan->gives_indices && desc->value_bytes)
        return ups_fail(UPS_ERROR_ARGUMENT, "give value_bytes or index_type, not both");
    if (plan->gives_indices)
        UPS_TRY(ups_resolve_counter(&(ups_value_type){0}, index, "index_type"));
    return ups_check_count("value_bytes", plan->value_size, 1);
}

static void summarize(ups_merge_plan *plan, ups_type type)
{
    ups_plan_base *base = &plan->base;
    ups_plan_summarize(base, "%s of %s keys%s%s", base->class->kind, ups_type_name(type),
                       plan->is_built_in ? "" : " by a comparator",
                       plan->descending ? ", descending" : "");
    if (plan->gives_indices)
        ups_plan_summarize(base, ", for %s indices", ups_type_name(base->out_type));
    else if (plan->value_size)
        ups_plan_summarize(base, ", with values of %zu bytes", plan->value_size);
    ups_plan_summarize(base, "; %s", base->device->code_path);
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_merge_plan *plan = (ups_merge_plan *)base;
    const ups_merge_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    ups_code code = desc->code ? *desc->code : (ups_code){0};
    plan->sorts = strcmp(base->class->kind, "merge sort") == 0;
    UPS_TRY(check_text(plan, desc, &code));
    UPS_TRY(resolve_keys(plan, desc, &code));
    UPS_TRY(resolve_values(plan, desc));

    base->accumulator = desc->type;
    base->item_size = ups_max(plan->op.in.size, plan->value_size);
    UPS_TRY(ups_check_count("capacity", desc->capacity, base->item_size));
    const size_t usual = plan->sorts ? SORT_CAPACITY_BYTES : MERGE_CAPACITY_BYTES;
    base->capacity = desc->capacity ? desc->capacity : ups_divide_up(usual, base->item_size);
    summarize(plan, desc->type);
    code.combine = desc->less;
    return class_of(plan)->init(plan, &code);
}

ups_status ups_plan_merge(ups_plan *plan, ups_device *device, const ups_merge_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_merge), __func__, init, desc);
}

ups_status ups_plan_merge_sort(ups_plan *plan, ups_device *device, const ups_merge_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_merge_sort), __func__, init,
                              desc);
}

ups_program ups_merge_program(const ups_merge_plan *plan, const ups_code *code)
{
    const ups_ordering *order = &plan->order;
    ups_program program = {.code = code};
    ups_operator_define(&plan->op, &program);
    if (plan->is_built_in)
        ups_text_print(&program.definitions, "#define UPS_ORDERING %#zxU, %#zxU, %#zxU, %#zxU\n",
                       (size_t)order->sign, (size_t)order->infinity, (size_t)order->reversal,
                       (size_t)order->mask);
    ups_program_define(&program, "UPS_DESCENDING", plan->descending);
    ups_program_define(&program, "UPS_SORTS", plan->sorts);
    return program;
}

static ups_status check_counts(const ups_merge_plan *plan, const ups_merge_args *args)
{
    const size_t size = plan->base.item_size;
    const size_t count = args->a_count + args->b_count;
    UPS_TRY(ups_check_count(plan->sorts ? "count" : "a_count", args->a_count, size));
    UPS_TRY(ups_check_count("b_count", args->b_count, size));
    UPS_TRY(ups_check_count("a_count + b_count", count, size));
    if (plan->gives_indices && count > 0 && count - 1 > ups_type_highest(plan->base.out_type))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%zu keys are too many for %s indices; make index_type 64 bits wide", count,
                        ups_type_name(plan->base.out_type));
    return UPS_OK;
}

static ups_status check_memory(const ups_merge_plan *plan, const ups_merge_args *args)
{
    const bool sorts = plan->sorts;
    const ups_value_type key = plan->op.in;
    const size_t count = args->a_count + args->b_count;
    const size_t out_size = !args->out && sorts && plan->gives_indices ? 0 : key.size;
    const size_t value_size = plan->gives_indices ? 0 : plan->value_size;
    enum { OUT, VALUES_OUT, A, A_VALUES, B, B_VALUES, A_COUNT_AT, B_COUNT_AT, PARAMS, SPANS };
    const ups_span spans[] = {
        [OUT] = {"out", args->out, count * out_size},
        [VALUES_OUT] = {"values_out", args->values_out, count * plan->value_size},
        [A] = {sorts ? "in" : "a", args->a, args->a_count * key.size},
        [A_VALUES] = {sorts ? "values" : "a_values", args->a_values, args->a_count * value_size},
        [B] = {"b", args->b, args->b_count * key.size},
        [B_VALUES] = {"b_values", args->b_values, args->b_count * value_size},
        [A_COUNT_AT] = {sorts ? "count_at" : "a_count_at", args->a_count_at, sizeof(uint64_t)},
        [B_COUNT_AT] = {"b_count_at", args->b_count_at, sizeof(uint64_t)},
        [PARAMS] = {"params", args->params, plan->op.params.size},
    };
    /* 0 for an argument that this plan would ignore, which is a mistake to give. */
    const size_t alignments[SPANS] = {
        [OUT] = key.alignment,
        [VALUES_OUT] = plan->gives_indices ? plan->value_size : value_size > 0,
        [A] = key.alignment,
        [A_VALUES] = value_size > 0,
        [B] = key.alignment,
        [B_VALUES] = value_size > 0,
        [A_COUNT_AT] = sizeof(uint64_t),
        [B_COUNT_AT] = sizeof(uint64_t),
        [PARAMS] = plan->op.params.size ? plan->op.params.alignment : 0,
    };
    for (size_t i = 0; i < SPANS; i++) {
        if (spans[i].start && alignments[i] == 0)
            return ups_fail(UPS_ERROR_ARGUMENT, "`%s` is not for this plan (%s)", spans[i].name,
                            plan->base.summary);
        if (spans[i].start || (i != A_COUNT_AT && i != B_COUNT_AT))
            UPS_TRY(ups_check_present(spans[i], alignments[i]));
    }
    for (size_t output = OUT; output < A; output++)
        for (size_t other = output + 1; other < SPANS; other++)
            if (!sorts || other != output + A || spans[other].start != spans[output].start)
                UPS_TRY(ups_check_apart(spans[output], spans[other]));
    return ups_check_workspace(&args->workspace, spans, SPANS);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    ups_merge_plan *plan = (ups_merge_plan *)base;
    const ups_merge_args *args = given;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(check_counts(plan, args));
    UPS_TRY(check_memory(plan, args));
    return class_of(plan)->run(plan, args);
}

static ups_status run_sort(ups_plan_base *base, const void *given)
{
    const ups_merge_sort_args *args = given;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    return run(base, &(ups_merge_args){.out = args->out,
                                       .a = args->in,
                                       .a_count = args->count,
                                       .stream = args->stream,
                                       .values_out = args->values_out,
                                       .a_values = args->values,
                                       .a_count_at = args->count_at,
                                       .params = args->params,
                                       .workspace = args->workspace});
}

ups_status ups_merge_with(ups_plan plan, const ups_merge_args *args)
{
    return ups_enter_run(plan, "merge", "ups_merge", run, args);
}

ups_status ups_merge(ups_plan plan, void *out, const void *a, size_t a_count, const void *b,
                     size_t b_count, ups_stream stream)
{
    return ups_merge_with(
        plan,
        &(ups_merge_args){
            .out = out, .a = a, .a_count = a_count, .b = b, .b_count = b_count, .stream = stream});
}

ups_status ups_merge_sort_with(ups_plan plan, const ups_merge_sort_args *args)
{
    return ups_enter_run(plan, "merge sort", "ups_merge_sort", run_sort, args);
}

ups_status ups_merge_sort(ups_plan plan, void *out, const void *in, size_t count, ups_stream stream)
{
    return ups_merge_sort_with(
        plan, &(ups_merge_sort_args){.out = out, .in = in, .count = count, .stream = stream});
}
