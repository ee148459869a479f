#include "select/items.h"

#include "runtime/numbers.h"

/* The product of a count and a size that are both checked then fits 64 bits. */
enum { MOST_ITEM_BYTES = (1 << 24) - 1, WIDEST_UNIT = 16 };

ups_status ups_items_resolve(ups_operator *op, ups_type type, int components, size_t capacity,
                             const ups_code *code)
{
    if (type == UPS_STRUCT && !code)
        return ups_fail(UPS_ERROR_ARGUMENT, "only a predicate takes UPS_STRUCT; give a struct as "
                                            "`components` of an integer type");
    UPS_TRY(ups_operator_resolve(op, &(ups_operator_desc){.type = type,
                                                          .out_type = code ? UPS_U8 : UPS_DEFAULT,
                                                          .capacity = capacity,
                                                          .code = code}));
    if ((size_t)components > MOST_ITEM_BYTES / op->in.size)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "components is %d; an item may have 1 or more, in under 16 MiB",
                        components);
    op->components = ups_max((size_t)components, 1);
    op->in_size *= op->components;
    if (capacity == 0)
        op->capacity = ups_divide_up(op->capacity, op->components);
    return ups_check_count("capacity", op->capacity, op->in_size);
}

void ups_items_describe(const ups_operator *op, ups_plan_base *plan)
{
    plan->out_type = op->in.type;
    plan->accumulator = UPS_U64;
    plan->item_size = op->in_size;
    plan->capacity = op->capacity;
    ups_plan_summarize(plan, "%s of %s", plan->class->kind, ups_type_name(op->in.type));
    if (op->components > 1)
        ups_plan_summarize(plan, " x %zu", op->components);
}

size_t ups_items_unit(const ups_operator *op)
{
    return ups_min(op->in_size & -op->in_size, WIDEST_UNIT);
}

void ups_items_define(const ups_operator *op, ups_program *program)
{
    ups_program_define(program, "UPS_ITEM_BYTES", op->in_size);
    ups_program_define(program, "UPS_WIDE_UNIT", ups_items_unit(op));
    ups_program_define(program, "UPS_NARROW_UNIT", op->in.alignment);
}

ups_status ups_items_check(const ups_operator *op, const ups_call *call, ups_span second,
                           size_t alignment, const ups_span *outputs, size_t output_count)
{
    const ups_span in = {"in", call->in, call->count * op->in_size};
    const ups_span scratch = {"workspace.memory", call->workspace->memory, call->workspace->bytes};
    UPS_TRY(ups_check_present(second, alignment));
    UPS_TRY(ups_check_apart(second, scratch));
    for (size_t i = 0; i < output_count; i++) {
        UPS_TRY(ups_check_apart(outputs[i], second));
        UPS_TRY(ups_check_apart(outputs[i], in));
    }
    return ups_operator_check(op, call, outputs, output_count);
}
