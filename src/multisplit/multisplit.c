/* Checks and plans multisplits. */
#include "multisplit/multisplit.h"

#include "generic/label.h"
#include "runtime/checks.h"
#include "runtime/entry.h"
#include "runtime/numbers.h"

enum { DEFAULT_CAPACITY_BYTES = 1 << 20 };

static const ups_multisplit_class *class_of(const ups_multisplit_plan *plan)
{
    return (const ups_multisplit_class *)plan->base.class;
}

static ups_status resolve_integer(ups_value_type *type, ups_type named, const char *field,
                                  size_t least_size)
{
    UPS_TRY(ups_type_resolve(type, named, NULL, field));
    if (!ups_is_integer(named) || type->size < least_size)
        return ups_fail(UPS_ERROR_ARGUMENT, "%s must be %s integer, not %s", field,
                        least_size > 1 ? "a 32- or 64-bit" : "an", ups_type_name(named));
    return UPS_OK;
}

static ups_status resolve_code(ups_multisplit_plan *plan, const ups_multisplit_desc *desc)
{
    const ups_code *code = desc->code;
    UPS_TRY(ups_check_reserved("code", code->reserved));
    if (!code->transform || code->combine || code->identity)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "a multisplit's code needs `transform`, and no `combine` or `identity`");
    UPS_TRY(ups_type_resolve(&plan->item, desc->type, &code->type, "code.type"));
    if (code->params.name)
        UPS_TRY(ups_type_resolve(&plan->params, UPS_STRUCT, &code->params, "code.params"));
    if (plan->params.size + sizeof(ups_labelling) > UPS_MAX_STRUCT_BYTES)
        return ups_fail(UPS_ERROR_ARGUMENT, "code.params has %zu bytes, and may have up to %zu",
                        plan->params.size, UPS_MAX_STRUCT_BYTES - sizeof(ups_labelling));
    ups_plan_summarize(&plan->base, "%s items by C text", ups_type_name(desc->type));
    return UPS_OK;
}

static ups_status resolve_numbers(ups_multisplit_plan *plan, const ups_multisplit_desc *desc)
{
    UPS_TRY(resolve_integer(&plan->number, desc->number_type, "number_type", 1));
    plan->given = (ups_field){plan->number.size, 0, UINT64_MAX};
    plan->item = (ups_value_type){UPS_U8, desc->item_bytes, 1};
    if (desc->type != UPS_DEFAULT || !(desc->item_bytes || desc->index_type))
        UPS_TRY(ups_type_resolve(&plan->item, desc->type, NULL, "type"));
    ups_plan_summarize(&plan->base, "items of %zu bytes by %s numbers", plan->item.size,
                       ups_type_name(desc->number_type));
    return UPS_OK;
}

static ups_status resolve_bits(ups_multisplit_plan *plan, const ups_multisplit_desc *desc, int bits)
{
    UPS_TRY(resolve_integer(&plan->item, desc->type, "to split by bits, type", 1));
    const int width = 8 * (int)plan->item.size;
    if (desc->first_bit < 0 || desc->first_bit >= width || bits > width - desc->first_bit)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%zu buckets take %d bits, which a %s does not have from first_bit %d on",
                        desc->buckets, bits, ups_type_name(desc->type), desc->first_bit);
    plan->given = (ups_field){plan->item.size, desc->first_bit, ((uint64_t)1 << bits) - 1};
    ups_plan_summarize(&plan->base, "%s items by %d bits from bit %d", ups_type_name(desc->type),
                       bits, desc->first_bit);
    return UPS_OK;
}

static ups_status resolve_buckets(ups_multisplit_plan *plan, const ups_multisplit_desc *desc)
{
    plan->buckets = desc->buckets;
    if (desc->buckets < 1 || desc->buckets > UPS_MAX_BUCKETS)
        return ups_fail(UPS_ERROR_ARGUMENT, "buckets is %zu; there may be 1 to %d", desc->buckets,
                        UPS_MAX_BUCKETS);
    if ((desc->code != NULL) + (desc->number_type != UPS_DEFAULT) + (desc->first_bit != 0) > 1)
        return ups_fail(UPS_ERROR_ARGUMENT, "give only one of code, number_type and first_bit");
    if (desc->item_bytes && (desc->type != UPS_DEFAULT || desc->number_type == UPS_DEFAULT))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "item_bytes is for a plan with a number_type, in place of type");
    int bits = 0;
    while ((desc->buckets - 1) >> bits)
        bits++;
    UPS_TRY(desc->code          ? resolve_code(plan, desc)
            : desc->number_type ? resolve_numbers(plan, desc)
                                : resolve_bits(plan, desc, bits));

    const uint64_t mask = ((uint64_t)1 << bits) - 1;
    plan->has_labels = desc->code || desc->number_type || bits == 0 || desc->buckets <= mask;
    plan->key = plan->has_labels ? (ups_field){bits <= 8    ? 1
                                               : bits <= 16 ? 2
                                                            : 4,
                                               0, mask}
                                 : plan->given;
    ups_plan_summarize(&plan->base, " into %zu buckets", plan->buckets);
    return ups_check_count("item_bytes", plan->item.size, 1);
}

static ups_status resolve_values(ups_multisplit_plan *plan, const ups_multisplit_desc *desc)
{
    plan->index_type = desc->index_type;
    if (desc->index_type && desc->value_bytes)
        return ups_fail(UPS_ERROR_ARGUMENT, "give value_bytes or index_type, not both; ups_gather "
                                            "moves values by the indices");
    ups_value_type index = {0};
    if (desc->index_type) {
        UPS_TRY(resolve_integer(&index, desc->index_type, "index_type", sizeof(int32_t)));
        ups_plan_summarize(&plan->base, ", with %s indices", ups_type_name(index.type));
    } else if (desc->value_bytes) {
        ups_plan_summarize(&plan->base, ", with values of %zu bytes", desc->value_bytes);
    }
    plan->value_size = index.size + desc->value_bytes;
    return ups_check_count("value_bytes", plan->value_size, 1);
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_multisplit_plan *plan = (ups_multisplit_plan *)base;
    const ups_multisplit_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(resolve_buckets(plan, desc));
    UPS_TRY(resolve_values(plan, desc));
    UPS_TRY(resolve_integer(&plan->offset, desc->offset_type ? desc->offset_type : UPS_I64,
                            "offset_type", sizeof(int32_t)));
    base->out_type = base->accumulator = plan->item.type;
    base->item_size = ups_max(ups_max(plan->item.size, plan->value_size),
                              ups_max(plan->number.size, plan->key.size));
    UPS_TRY(ups_check_count("capacity", desc->capacity, base->item_size));
    base->capacity =
        desc->capacity ? desc->capacity : ups_divide_up(DEFAULT_CAPACITY_BYTES, base->item_size);
    ups_plan_summarize(base, "; %s, a sort of %s", base->device->code_path,
                       plan->has_labels ? "labels" : "the items");
    UPS_TRY(ups_multisplit_compose(plan, desc));
    return class_of(plan)->init ? class_of(plan)->init(plan) : UPS_OK;
}

ups_status ups_plan_multisplit(ups_plan *plan, ups_device *device, const ups_multisplit_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_multisplit), __func__, init,
                              desc);
}

static ups_status check_counts(const ups_multisplit_plan *plan, const ups_multisplit_args *args)
{
    UPS_TRY(ups_check_count("count", args->count, plan->base.item_size));
    if (args->offsets && args->count > ups_type_highest(plan->offset.type))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%zu items are too many for %s offsets; make offset_type 64 bits wide",
                        args->count, ups_type_name(plan->offset.type));
    if (plan->index_type && args->count > 0 && args->count - 1 > ups_type_highest(plan->index_type))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%zu items are too many for %s indices; make index_type 64 bits wide",
                        args->count, ups_type_name(plan->index_type));
    return UPS_OK;
}

static ups_status check_memory(const ups_multisplit_plan *plan, const ups_multisplit_args *args)
{
    enum { OUT, VALUES_OUT, OFFSETS, IN, VALUES, NUMBERS, COUNT_AT, PARAMS, SPANS };
    const size_t count = args->count;
    const size_t value_size = plan->value_size;
    const bool moves_items = args->out || !plan->index_type;
    const struct {
        const char *name;
        const void *start;
        size_t count, size, alignment; /* A size of 0 if the plan has no such argument. */
    } given[] = {
        [OUT] = {"out", args->out, moves_items ? count : 0, plan->item.size, plan->item.alignment},
        [VALUES_OUT] = {"values_out", args->values_out, count, value_size,
                        plan->index_type ? value_size : 1},
        [OFFSETS] = {"offsets", args->offsets, args->offsets ? plan->buckets + 1 : 0,
                     plan->offset.size, plan->offset.size},
        [IN] = {"in", args->in, moves_items || !plan->number.size ? count : 0, plan->item.size,
                plan->item.alignment},
        [VALUES] = {"values", args->values, count, plan->index_type ? 0 : value_size, 1},
        [NUMBERS] = {"numbers", args->numbers, count, plan->number.size, plan->number.size},
        [COUNT_AT] = {"count_at", args->count_at, args->count_at != NULL, 8, 8},
        [PARAMS] = {"params", args->params, 1, plan->params.size, plan->params.alignment},
    };
    ups_span spans[SPANS];
    for (size_t i = 0; i < SPANS; i++) {
        spans[i] = (ups_span){given[i].name, given[i].start, given[i].count * given[i].size};
        if (given[i].start && given[i].size == 0)
            return ups_fail(UPS_ERROR_ARGUMENT, "`%s` is not for this plan (%s)", given[i].name,
                            plan->base.summary);
        UPS_TRY(ups_check_present(spans[i], given[i].alignment));
    }
    for (size_t output = OUT; output < IN; output++)
        for (size_t other = output + 1; other < SPANS; other++)
            if (output == OFFSETS || other != output + IN ||
                spans[other].start != spans[output].start)
                UPS_TRY(ups_check_apart(spans[output], spans[other]));
    return ups_check_workspace(&args->workspace, spans, SPANS);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    ups_multisplit_plan *plan = (ups_multisplit_plan *)base;
    const ups_multisplit_args *args = given;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(check_counts(plan, args));
    UPS_TRY(check_memory(plan, args));
    return class_of(plan)->run(plan, args);
}

ups_status ups_multisplit_with(ups_plan plan, const ups_multisplit_args *args)
{
    return ups_enter_run(plan, "multisplit", "ups_multisplit", run, args);
}

ups_status ups_multisplit(ups_plan plan, void *out, void *offsets, const void *in,
                          const void *numbers, size_t count, ups_stream stream)
{
    return ups_multisplit_with(
        plan, &(ups_multisplit_args){out, offsets, in, numbers, count, .stream = stream});
}
