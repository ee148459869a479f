/* A multisplit's child plans, and their runs: a map for the labels, and a sort for each array. */
#include "generic/label.h"
#include "multisplit/multisplit.h"
#include "runtime/numbers.h"
#include "sort/buckets.h"

#include <upsweep/map.h>

#include <stdio.h>

enum { LINE = 128 };

static const ups_multisplit_class *class_of(const ups_multisplit_plan *plan)
{
    return (const ups_multisplit_class *)plan->base.class;
}

static ups_type unsigned_type(size_t size)
{
    return size == 1 ? UPS_U8 : size == 2 ? UPS_U16 : size == 4 ? UPS_U32 : UPS_U64;
}

/* If the number of buckets is `known` to the compiler, and not 0, it may spare the checks. */
static ups_status add_map(ups_multisplit_plan *plan, ups_type type, const ups_code *code,
                          size_t known)
{
    ups_text source = {0};
    ups_text expression = {0};
    ups_text_print(&source, "%s\n#include \"generic/label.h\"\n", code->source ? code->source : "");
    ups_text_print(
        &expression, "%sUPS_LABEL(ups_labelling_with(ups_to, %zu), %s\n)\n#undef params\n",
        plan->params.size ? "#define params (&ups_params)\n" : "", known, code->transform);
    const ups_map_desc desc = {
        .out_type = unsigned_type(plan->key.size),
        .expression = expression.bytes,
        .source = source.bytes,
        .operands = {{"x", type, false, code->type},
                     {"ups_to", UPS_STRUCT, true, UPS_STRUCT_OF(ups_labelling)},
                     {plan->params.size ? "ups_params" : NULL, UPS_STRUCT, true, code->params}},
    };
    const ups_status status = source.failed || expression.failed
                                  ? ups_fail_memory()
                                  : ups_plan_map(&plan->labeller, plan->base.device, &desc);
    ups_text_free(&source);
    ups_text_free(&expression);
    return status == UPS_OK ? ups_plan_adopt(&plan->base, plan->labeller) : status;
}

static ups_status add_labeller(ups_multisplit_plan *plan, const ups_code *code)
{
    if (code)
        return add_map(plan, plan->item.type, code, plan->params.size ? 0 : plan->buckets);
    if (!plan->has_labels || class_of(plan)->label)
        return UPS_OK;
    if (plan->number.size)
        return add_map(plan, plan->number.type, &(ups_code){.transform = "x"}, 0);
    char bits[48];
    snprintf(bits, sizeof bits, "x >> %d & %zu", plan->given.shift, (size_t)plan->given.mask);
    return add_map(plan, unsigned_type(plan->item.size), &(ups_code){.transform = bits}, 0);
}

static ups_status add_sort(ups_multisplit_plan *plan, ups_plan *sort, size_t value_bytes,
                           ups_type index_type)
{
    const ups_sort_desc desc = {
        .type = unsigned_type(plan->key.size),
        .value_bytes = value_bytes,
        .index_type = index_type,
        .first_bit = plan->key.shift,
        .end_bit = plan->key.shift + __builtin_popcountll(plan->key.mask | 1),
        .capacity = 1,
    };
    UPS_TRY(ups_plan_sort(sort, plan->base.device, &desc));
    return ups_plan_adopt(&plan->base, *sort);
}

ups_status ups_multisplit_compose(ups_multisplit_plan *plan, const ups_multisplit_desc *desc)
{
    UPS_TRY(add_labeller(plan, desc->code));
    if (plan->has_labels && plan->item.size)
        UPS_TRY(add_sort(plan, &plan->item_sort, plan->item.size, UPS_DEFAULT));
    if (plan->has_labels && !plan->value_size)
        return UPS_OK;
    return add_sort(plan, &plan->value_sort, desc->value_bytes, desc->index_type);
}

/* The scratch has the sorted keys, unless those are sure to go to `out`, and then any labels. */
static size_t key_room(const ups_multisplit_plan *plan, size_t count)
{
    return plan->has_labels || plan->index_type ? ups_round_up(count * plan->key.size, LINE) : 0;
}

static size_t own_room(const ups_multisplit_plan *plan, size_t count)
{
    return (plan->has_labels ? 2 : 1) * key_room(plan, count);
}

size_t ups_multisplit_room(const ups_multisplit_plan *plan, size_t count, ups_sort_room *room_of)
{
    size_t for_items = 0;
    size_t for_values = 0;
    if (plan->item_sort)
        room_of(plan->item_sort, count, &for_items);
    if (plan->value_sort)
        room_of(plan->value_sort, count, &for_values);
    return own_room(plan, count) + ups_max(for_items, for_values);
}

size_t ups_multisplit_workspace_size(const ups_plan_base *base, size_t count)
{
    return ups_multisplit_room((const ups_multisplit_plan *)base, count, ups_plan_workspace_size);
}

static ups_status label(const ups_multisplit_plan *plan, const ups_multisplit_args *args,
                        void *labels, uint64_t *fault)
{
    const void *from = plan->number.size ? args->numbers : args->in;
    if (!plan->labeller) {
        if (!class_of(plan)->label(plan, labels, from, args->count))
            *fault = UPS_FAULT_BUCKET;
        return UPS_OK;
    }
    const void *operands[] = {from, &(ups_labelling){fault, plan->buckets}, args->params};
    return ups_map_with(plan->labeller, &(ups_map_args){labels, operands, args->count, args->stream,
                                                        .count_at = args->count_at});
}

/* If the child finds the `*offsets` on its way, that is set to NULL. */
static ups_status run_sort(const ups_multisplit_plan *plan, ups_plan child,
                           const ups_sort_args *args, void **offsets)
{
    ups_buckets buckets = {*offsets, plan->offset.size, plan->buckets + 1,
                           .drops_keys = plan->has_labels};
    UPS_TRY(ups_sort_buckets(child, args, &buckets));
    if (buckets.is_dealt)
        *offsets = NULL;
    return UPS_OK;
}

ups_status ups_multisplit_in(const ups_multisplit_plan *plan, ups_multisplit_args *args,
                             ups_workspace scratch, uint64_t *fault, const void **keys)
{
    char *memory = scratch.memory;
    const size_t own = own_room(plan, args->count);
    ups_sort_args sort = {
        .out = plan->has_labels || !args->out ? memory : args->out,
        .in = args->in,
        .count = args->count,
        .stream = args->stream,
        .count_at = args->count_at,
        .workspace = {.memory = memory + own, .bytes = scratch.bytes - own},
    };
    *keys = sort.out;
    if (plan->has_labels) {
        void *labels = memory + key_room(plan, args->count);
        UPS_TRY(label(plan, args, labels, fault));
        sort.in = labels;
    }
    if (plan->item_sort && args->out) {
        sort.values_out = args->out;
        sort.values = args->in;
        UPS_TRY(run_sort(plan, plan->item_sort, &sort, &args->offsets));
    }
    if (!plan->value_sort)
        return UPS_OK;

    /* An argsort is quicker without its keys. */
    const bool needs_keys =
        plan->has_labels ? args->offsets && !args->out : args->offsets || args->out;
    if (plan->index_type && !needs_keys)
        sort.out = NULL;
    sort.values_out = args->values_out;
    sort.values = args->values;
    return run_sort(plan, plan->value_sort, &sort, &args->offsets);
}
