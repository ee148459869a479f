/* Checks and plans maps. */
#include "map/map.h"

#include "runtime/checks.h"
#include "runtime/entry.h"
#include "runtime/numbers.h"

#include <stdio.h>
#include <string.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz"

static const ups_map_class *class_of(const ups_map_plan *plan)
{
    return (const ups_map_class *)plan->base.class;
}

static ups_status add_operand(ups_map_plan *plan, const ups_operand_desc *desc,
                              size_t *scalar_bytes)
{
    ups_map_operand *operand = &plan->operands[plan->operand_count];
    snprintf(operand->label, sizeof operand->label, "operands[%d]", (uint8_t)plan->operand_count++);
    const char *name = desc->name;
    if (strspn(name, LETTERS) == 0 || name[strspn(name, LETTERS "0123456789")] ||
        strcmp(name, "i") == 0)
        return ups_fail(UPS_ERROR_ARGUMENT, "%s is named \"%s\"; give it a C name other than i",
                        operand->label, name);
    UPS_TRY(ups_type_resolve(&operand->type, desc->type, &desc->layout, operand->label));

    operand->scalar = desc->scalar;
    if (operand->scalar) {
        operand->offset = *scalar_bytes;
        *scalar_bytes += operand->type.size;
    } else {
        plan->read_size += operand->type.size;
        plan->base.item_size = ups_max(plan->base.item_size, operand->type.size);
    }
    if (*scalar_bytes > UPS_MAX_STRUCT_BYTES)
        return ups_fail(UPS_ERROR_ARGUMENT, "the scalars have over %d bytes together",
                        UPS_MAX_STRUCT_BYTES);
    return UPS_OK;
}

/* Gives a built-in map its operands and its text, of which `source` receives the part that varies.
 */
static ups_status spell_out(ups_map_desc *desc, ups_value_type out, char *source, size_t room)
{
    if (desc->expression || desc->operands[0].name)
        return ups_fail(UPS_ERROR_ARGUMENT, "fill and iota take no expression and no operands");
    if (desc->kind == UPS_FILL) {
        /* As bare bytes, so that any struct will do and a NaN keeps its bits. */
        snprintf(source, room, "typedef struct { _Alignas(%zu) char bytes[%zu]; } item;",
                 out.alignment, out.size);
        desc->source = source;
        desc->expression = "value";
        desc->out_type = UPS_STRUCT;
        desc->out_layout = (ups_struct){"item", out.size, out.alignment};
        desc->operands[0] = (ups_operand_desc){"value", UPS_STRUCT, true, desc->out_layout};
        desc->operands[1].name = NULL;
        return UPS_OK;
    }
    if (out.type == UPS_STRUCT)
        return ups_fail(UPS_ERROR_ARGUMENT, "the result of iota must be a number, not a struct");
    const ups_type wide = ups_is_float(out.type) ? UPS_F64 : UPS_U64;
    desc->source = NULL;
    desc->expression = "start + step * i";
    desc->operands[0] = (ups_operand_desc){.name = "start", .type = wide, .scalar = true};
    desc->operands[1] = (ups_operand_desc){.name = "step", .type = wide, .scalar = true};
    desc->operands[2].name = NULL;
    return UPS_OK;
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_map_plan *plan = (ups_map_plan *)base;
    ups_map_desc desc = *(const ups_map_desc *)given;
    static const char *const kinds[] = {"map", "fill", "iota"};
    UPS_TRY(ups_check_reserved("desc", desc.reserved));
    if ((size_t)desc.kind >= UPS_COUNT_OF(kinds))
        return ups_fail(UPS_ERROR_ARGUMENT, "kind is %d; name one such as UPS_FILL", desc.kind);
    UPS_TRY(ups_type_resolve(&plan->out, desc.out_type, &desc.out_layout, "out_type"));
    char source[96];
    if (desc.kind != UPS_EXPRESSION)
        UPS_TRY(spell_out(&desc, plan->out, source, sizeof source));
    UPS_REQUIRE(desc.expression);

    plan->base.item_size = plan->out.size;
    size_t scalar_bytes = 0;
    for (size_t k = 0; k < UPS_MAX_OPERANDS && desc.operands[k].name; k++)
        UPS_TRY(add_operand(plan, &desc.operands[k], &scalar_bytes));
    plan->base.out_type = plan->base.accumulator = plan->out.type;
    plan->base.capacity = UPS_MAX_BYTES / plan->base.item_size;
    ups_plan_summarize(&plan->base, "%s into %s", kinds[desc.kind], ups_type_name(plan->out.type));
    return class_of(plan)->init(plan, &desc);
}

ups_status ups_plan_map(ups_plan *plan, ups_device *device, const ups_map_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_map), __func__, init, desc);
}

static const char *c_name(ups_type type, const ups_struct *layout)
{
    return type == UPS_STRUCT ? layout->name : ups_type_c_name(type);
}

ups_program ups_map_program(const ups_map_plan *plan, const ups_map_desc *desc, ups_code *code)
{
    *code = (ups_code){.source = desc->source, .transform = desc->expression};
    ups_program program = {.code = code};
    ups_text *text = &program.definitions;
    ups_text_print(text, "#define UPS_OUT_T %s\n", c_name(desc->out_type, &desc->out_layout));
    ups_program_define(&program, "UPS_OUT_TYPE", desc->out_type);
    ups_program_define(&program, "UPS_OUT_SIZE", plan->out.size);
    ups_program_define(&program, "UPS_OUT_ALIGNMENT", plan->out.alignment);

    ups_text_print(text, "#define UPS_OPERANDS(UPS_ARRAY, UPS_SCALAR)");
    for (size_t k = 0; k < plan->operand_count; k++) {
        const ups_operand_desc *named = &desc->operands[k];
        const ups_map_operand *operand = &plan->operands[k];
        const char *stored = c_name(named->type, &named->layout);
        const bool is_half = ups_is_half(named->type);
        ups_text_print(text, " UPS_%s(%zu, %zu, %s, %s, %s, %s%s, %zu, %zu)",
                       operand->scalar ? "SCALAR" : "ARRAY", k, operand->offset, named->name,
                       stored, is_half ? "float" : stored, is_half ? "ups_from_" : "",
                       is_half ? ups_type_name(named->type) : "", operand->type.size,
                       operand->type.alignment);
    }
    ups_text_print(text, "\n");
    return program;
}

static ups_status run(ups_plan_base *base, const void *given)
{
    ups_map_plan *plan = (ups_map_plan *)base;
    const ups_map_args *args = given;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(ups_check_count("count", args->count, plan->base.item_size));
    const ups_span out = {"out", args->out, args->count * plan->out.size};
    const ups_span count = {"count_at", args->count_at, sizeof *args->count_at};
    UPS_TRY(ups_check_present(out, plan->out.alignment));
    UPS_TRY(ups_check_aligned(count, sizeof *args->count_at));
    UPS_TRY(ups_check_apart(out, count));
    if (plan->operand_count > 0)
        UPS_REQUIRE(args->operands);

    for (size_t k = 0; k < plan->operand_count; k++) {
        const ups_map_operand *operand = &plan->operands[k];
        const ups_span in = {operand->label, args->operands[k],
                             (operand->scalar ? 1 : args->count) * operand->type.size};
        UPS_TRY(ups_check_present(in, operand->type.alignment));
        if (operand->scalar || in.start != out.start || in.bytes != out.bytes)
            UPS_TRY(ups_check_apart(out, in));
    }
    return class_of(plan)->run(plan, args);
}

ups_status ups_map_with(ups_plan plan, const ups_map_args *args)
{
    return ups_enter_run(plan, "map", "ups_map", run, args);
}

ups_status ups_map(ups_plan plan, void *out, const void *const *operands, size_t count,
                   ups_stream stream)
{
    return ups_map_with(
        plan, &(ups_map_args){.out = out, .operands = operands, .count = count, .stream = stream});
}
