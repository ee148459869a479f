#include "runtime/operator.h"

#include "runtime/numbers.h"

#include <string.h>

enum { DEFAULT_CAPACITY_BYTES = 64 << 20 };

static ups_op fold_of(ups_op op)
{
    switch (op) {
    case UPS_MEAN:
    case UPS_DOT:
        return UPS_SUM;
    case UPS_MINMAX:
    case UPS_ARGMIN:
        return UPS_MIN;
    case UPS_ARGMAX:
        return UPS_MAX;
    default:
        return op;
    }
}

static bool is_arithmetic(ups_op fold)
{
    return fold == UPS_SUM || fold == UPS_PRODUCT;
}

static ups_status resolve_op(ups_operator *op, ups_op named, const ups_code *code)
{
    if (!ups_op_name(named))
        return ups_fail(UPS_ERROR_ARGUMENT, "op is %d; name an operator such as UPS_SUM", named);
    op->op = named == UPS_SUM && code->combine ? UPS_CUSTOM : named;
    op->fold = fold_of(op->op);
    op->transforms = code->transform != NULL;
    if (op->op == UPS_CUSTOM && !code->combine)
        return ups_fail(UPS_ERROR_ARGUMENT, "UPS_CUSTOM needs an expression in code.combine");
    if (op->op != UPS_CUSTOM && (code->combine || code->identity))
        return ups_fail(UPS_ERROR_ARGUMENT, "code.combine and code.identity do not go with op %s",
                        ups_op_name(op->op));
    return UPS_OK;
}

static ups_status resolve_out(ups_operator *op, ups_type named, const ups_code *code)
{
    if (named == UPS_DEFAULT && ups_gives_index(op->op))
        named = UPS_I64;
    else if (named == UPS_DEFAULT && op->op == UPS_MEAN && !ups_is_float(op->in.type))
        named = UPS_F64;
    op->out = op->in;
    if (named != UPS_DEFAULT)
        UPS_TRY(ups_type_resolve(&op->out, named, &code->out_type,
                                 named == UPS_STRUCT ? "code.out_type" : "out_type"));

    const ups_type out = op->out.type;
    const char *need = NULL;
    if (ups_gives_index(op->op) && !(ups_is_integer(out) && op->out.size >= 4))
        need = "a 32- or 64-bit integer";
    else if (op->op == UPS_MEAN && !ups_is_float(out))
        need = "a float";
    else if (op->op >= UPS_AND && op->op <= UPS_XOR && !ups_is_integer(out))
        need = "an integer";
    else if (op->op != UPS_CUSTOM && out == UPS_STRUCT)
        need = "a number (a struct needs code.combine)";
    if (need)
        return ups_fail(UPS_ERROR_ARGUMENT, "the result of %s must be %s, not %s",
                        ups_op_name(op->op), need, ups_type_name(out));
    return UPS_OK;
}

static ups_status resolve_accumulator(ups_operator *op, ups_type named)
{
    const ups_value_type natural = ups_gives_index(op->op) ? op->in : op->out;
    ups_type usual = ups_is_half(natural.type) ? UPS_F32 : natural.type;
    if (is_arithmetic(op->fold) && ups_is_float(usual))
        usual = UPS_F64;
    if (op->out.type == UPS_STRUCT && (named == UPS_DEFAULT || named == UPS_STRUCT)) {
        op->acc = op->out;
        return UPS_OK;
    }
    UPS_TRY(ups_type_resolve(&op->acc, named == UPS_DEFAULT ? usual : named, NULL, "accumulator"));

    /* Initial values and totals cross between the two types, so both must be of one family. */
    const bool crosses =
        ups_takes_initial(op->op) &&
        (op->out.type == UPS_STRUCT || ups_is_float(op->acc.type) != ups_is_float(op->out.type));
    const bool free_choice =
        is_arithmetic(op->fold) || op->op == UPS_CUSTOM || ups_gives_index(op->op);
    if (crosses || ups_is_half(op->acc.type) || (!free_choice && op->acc.type != usual))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%s into %s cannot accumulate in %s; leave accumulator zero for %s",
                        ups_op_name(op->op), ups_type_name(op->out.type),
                        ups_type_name(op->acc.type), ups_type_name(usual));
    return UPS_OK;
}

static ups_status check_conversion(const ups_operator *op, const ups_operator_desc *desc)
{
    const bool has_struct = op->in.type == UPS_STRUCT || op->acc.type == UPS_STRUCT;
    const bool same_struct =
        op->in.type == UPS_STRUCT && desc->out_type == UPS_DEFAULT && op->acc.type == UPS_STRUCT;
    if (has_struct && op->components > 1)
        return ups_fail(UPS_ERROR_ARGUMENT, "structs cannot have components; use an array member");
    if (!op->transforms &&
        (has_struct ? !same_struct : ups_is_float(op->in.type) && ups_is_integer(op->acc.type)))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%s does not convert to %s by itself; leave out_type zero, or give a "
                        "transform that converts it",
                        ups_type_name(op->in.type), ups_type_name(op->acc.type));
    return UPS_OK;
}

static void resolve_identity(ups_operator *op, const ups_code *code)
{
    const ups_value_type type = ups_gives_index(op->op) ? op->acc : op->out;
    op->has_identity = op->op != UPS_CUSTOM || code->identity;
    for (size_t c = 0; c < op->components && op->has_identity; c++) {
        unsigned char *value = op->identity.bytes + c * type.size;
        if (code->identity)
            memcpy(value, code->identity, type.size);
        else
            ups_type_identity(type.type, op->fold, value);
        if (op->op == UPS_MINMAX)
            ups_type_identity(type.type, UPS_MAX, value + op->out_size);
    }
}

ups_status ups_operator_resolve(ups_operator *op, const ups_operator_desc *desc)
{
    const ups_code code = desc->code ? *desc->code : (ups_code){0};
    UPS_TRY(ups_check_reserved("code", code.reserved));
    if (desc->components < 0 || desc->components > UPS_MAX_COMPONENTS)
        return ups_fail(UPS_ERROR_ARGUMENT, "components is %d; an item may have 1 to %d",
                        desc->components, UPS_MAX_COMPONENTS);

    *op = (ups_operator){
        .components = ups_max((size_t)desc->components, 1),
        .params = {.alignment = 1},
    };
    UPS_TRY(resolve_op(op, desc->op, &code));
    UPS_TRY(ups_type_resolve(&op->in, desc->type, &code.type,
                             desc->type == UPS_STRUCT ? "code.type" : "type"));
    UPS_TRY(resolve_out(op, desc->out_type, &code));
    UPS_TRY(resolve_accumulator(op, desc->accumulator));
    UPS_TRY(check_conversion(op, desc));
    if (code.params.name)
        UPS_TRY(ups_type_resolve(&op->params, UPS_STRUCT, &code.params, "code.params"));
    op->in_size = op->components * op->in.size;
    op->acc_size = op->components * op->acc.size;
    op->out_size = op->components * op->out.size;
    op->capacity = desc->capacity ? desc->capacity : DEFAULT_CAPACITY_BYTES / op->in_size;
    op->out_is_in = desc->out_type == UPS_DEFAULT;
    resolve_identity(op, &code);
    return ups_check_count("capacity", op->capacity, op->in_size);
}

ups_status ups_operator_begin_scan(ups_plan_base *plan, ups_op op, bool exclusive, bool reverse)
{
    if (op > UPS_CUSTOM && ups_op_name(op))
        return ups_fail(UPS_ERROR_ARGUMENT, "%s is a reduction, and has no scan", ups_op_name(op));
    ups_plan_summarize(plan, "%s%s ", reverse ? "reverse " : "",
                       exclusive ? "exclusive" : "inclusive");
    return UPS_OK;
}

void ups_operator_describe(const ups_operator *op, ups_plan_base *plan)
{
    plan->out_type = op->out.type;
    plan->accumulator = op->acc.type;
    plan->item_size = op->in_size;
    plan->capacity = op->capacity;
    ups_plan_summarize(plan, "%s of %s%s", ups_op_name(op->op),
                       op->transforms ? "transformed " : "", ups_type_name(op->in.type));
    if (op->components > 1)
        ups_plan_summarize(plan, " x %zu", op->components);
    ups_plan_summarize(plan, " in %s into %s", ups_type_name(op->acc.type),
                       ups_type_name(op->out.type));
}

static void define_type(ups_program *program, const char *role, ups_value_type type,
                        const ups_struct *layout)
{
    ups_text_print(&program->definitions,
                   "#define UPS_%s_T %s\n#define UPS_%s_TYPE %d\n"
                   "#define UPS_%s_SIZE %zu\n#define UPS_%s_ALIGNMENT %zu\n",
                   role, type.type == UPS_STRUCT ? layout->name : ups_type_c_name(type.type), role,
                   type.type, role, type.size, role, type.alignment);
}

void ups_operator_define(const ups_operator *op, ups_program *program)
{
    const ups_code code = program->code ? *program->code : (ups_code){0};
    const ups_struct *out = op->out_is_in ? &code.type : &code.out_type;
    define_type(program, "IN", op->in, &code.type);
    define_type(program, "ACC", op->acc, out);
    define_type(program, "OUT", op->out, out);
    define_type(program, "PARAMS", code.params.name ? op->params : (ups_value_type){UPS_U8, 1, 1},
                &code.params);
    ups_program_define(program, "UPS_HAS_PARAMS", code.params.name != NULL);
    ups_program_define(program, "UPS_HAS_TRANSFORM", op->transforms);
    ups_program_define(program, "UPS_COMPONENTS", op->components);
    ups_program_define(program, "UPS_OP", op->op);
    ups_program_define(program, "UPS_FOLD", op->fold);
    ups_program_define(program, "UPS_CUT_WORDS", op->cut_words);
}

ups_status ups_operator_check(const ups_operator *op, const ups_call *call, const ups_span *outputs,
                              size_t output_count)
{
    const size_t bytes = call->count * op->in_size;
    const ups_span in = {"in", call->in, bytes};
    const ups_span other = {"other", call->other, op->op == UPS_DOT ? bytes : 0};
    const ups_span count = {"count_at", call->count_at, sizeof *call->count_at};
    const ups_span initial = {"initial", call->initial,
                              call->carries ? op->acc_size : op->out_size};
    const ups_span params = {"params", call->params, op->params.size};
    const ups_span scratch = {"workspace.memory", call->workspace->memory, call->workspace->bytes};

    if (call->other && op->op != UPS_DOT)
        return ups_fail(UPS_ERROR_ARGUMENT, "`other` is for dot, not %s", ups_op_name(op->op));
    if (call->initial && !ups_takes_initial(op->op))
        return ups_fail(UPS_ERROR_ARGUMENT, "%s takes no initial value", ups_op_name(op->op));
    UPS_TRY(ups_check_present(in, op->in.alignment));
    UPS_TRY(ups_check_present(other, op->in.alignment));
    UPS_TRY(ups_check_present(params, op->params.alignment));
    UPS_TRY(ups_check_aligned(count, sizeof *call->count_at));
    UPS_TRY(ups_check_aligned(initial, call->carries ? op->acc.alignment : op->out.alignment));

    for (size_t i = 0; i < output_count; i++) {
        UPS_TRY(ups_check_apart(outputs[i], count));
        UPS_TRY(ups_check_apart(outputs[i], params));
        UPS_TRY(ups_check_apart(outputs[i], scratch));
        for (size_t j = 0; j < i; j++)
            UPS_TRY(ups_check_apart(outputs[i], outputs[j]));
    }
    const ups_span inputs[] = {in, other, count, initial, params};
    return ups_check_workspace(call->workspace, inputs, UPS_COUNT_OF(inputs));
}

ups_status ups_operator_check_index(const ups_operator *op, size_t count)
{
    if (ups_gives_index(op->op) && count > ups_type_highest(op->out.type))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%zu items are too many for an index of type %s; use i64", count,
                        ups_type_name(op->out.type));
    return UPS_OK;
}

ups_status ups_operator_check_start(const ups_operator *op, const ups_call *call, const char *need)
{
    if (!op->has_identity && !call->initial)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%s needs a value to start from: give code.identity, or pass `initial`",
                        need);
    return UPS_OK;
}
