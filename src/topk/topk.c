/* Checks and plans top-k, and sorts the survivors that a back end leaves unsorted. */
#include "topk/topk.h"

#include "runtime/checks.h"
#include "runtime/entry.h"
#include "runtime/numbers.h"

#include <upsweep/sort.h>

enum { DEFAULT_CAPACITY_BYTES = 1 << 20, LINE_BYTES = 128 };

static const ups_topk_class *class_of(const ups_topk_plan *plan)
{
    return (const ups_topk_class *)plan->base.class;
}

static size_t tag_bytes(const ups_topk_plan *plan)
{
    return !plan->index.size && ups_is_float(plan->key.type);
}

ups_status ups_topk_adopt_sort(ups_topk_plan *plan)
{
    const ups_sort_desc desc = {.type = plan->key.type,
                                .descending = !plan->smallest,
                                .value_bytes = plan->index.size + tag_bytes(plan),
                                .of = plan->in_rows ? UPS_SORT_ROWS : UPS_SORT_WHOLE,
                                .capacity = 1};
    UPS_TRY(ups_plan_sort(&plan->sort, plan->base.device, &desc));
    return ups_plan_adopt(&plan->base, plan->sort);
}

ups_topk_layout ups_topk_lay_out(const ups_topk_plan *plan, size_t survivors, bool has_out,
                                 size_t work_bytes)
{
    if (!plan->sort)
        return (ups_topk_layout){.end = work_bytes};
    size_t sort_bytes = 0;
    ups_plan_workspace_size(plan->sort, survivors, &sort_bytes); /* The count has been checked. */
    ups_topk_layout at = {.keys = LINE_BYTES};
    at.tags = at.keys + ups_round_up(has_out ? 0 : survivors * plan->key.size, LINE_BYTES);
    at.work = at.tags + ups_round_up(survivors * tag_bytes(plan), LINE_BYTES);
    at.end = at.work + ups_max(work_bytes, sort_bytes);
    return at;
}

ups_status ups_topk_sort(const ups_topk_plan *plan, const ups_topk_args *args, char *scratch,
                         ups_topk_layout at, const uint64_t *count_at)
{
    if (!plan->sort || args->k == 1)
        return UPS_OK;
    void *keys = args->out ? args->out : scratch + at.keys;
    void *values = tag_bytes(plan) ? scratch + at.tags : args->indices;
    return ups_sort_with(
        plan->sort, &(ups_sort_args){keys, keys, args->rows * args->k, args->stream, values, values,
                                     .columns = plan->in_rows ? args->k : 0, .count_at = count_at,
                                     .workspace = {scratch + at.work, at.end - at.work, NULL}});
}

static ups_status resolve_types(ups_topk_plan *plan, const ups_topk_desc *desc)
{
    UPS_TRY(ups_type_resolve(&plan->key, desc->type, NULL, "type"));
    const int bits = 8 * (int)plan->key.size;
    const bool has_sign = ups_is_float(desc->type) || !(ups_type_highest(desc->type) >> (bits - 1));
    plan->order =
        ups_ordering_of(bits, has_sign, ups_infinity_of(desc->type), !desc->smallest, 0, bits);
    if (desc->index_type == UPS_DEFAULT)
        return UPS_OK;
    return ups_resolve_counter(&plan->index, desc->index_type, "index_type");
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_topk_plan *plan = (ups_topk_plan *)base;
    const ups_topk_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(resolve_types(plan, desc));
    plan->smallest = desc->smallest;
    plan->only_kth = desc->only_kth;
    plan->in_rows = desc->in_rows;
    plan->most_k = desc->most_k ? desc->most_k : SIZE_MAX;
    base->out_type = base->accumulator = desc->type;
    base->item_size = ups_max(plan->key.size, plan->index.size);
    UPS_TRY(ups_check_count("capacity", desc->capacity, base->item_size));
    base->capacity = desc->capacity ? desc->capacity : DEFAULT_CAPACITY_BYTES / plan->key.size;

    ups_plan_summarize(base, "the k%s %s of %s keys%s", plan->only_kth ? "-th" : "",
                       plan->smallest ? "smallest" : "largest", ups_type_name(desc->type),
                       plan->in_rows ? " in each row" : "");
    if (plan->index.size)
        ups_plan_summarize(base, ", with %s indices", ups_type_name(plan->index.type));
    ups_plan_summarize(base, "; %s", base->device->code_path);
    return class_of(plan)->init(plan);
}

ups_status ups_plan_topk(ups_plan *plan, ups_device *device, const ups_topk_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_topk), __func__, init, desc);
}

/* An argument that this plan would ignore is a mistake. */
static ups_status check_uses(const ups_topk_plan *plan, const ups_topk_args *args)
{
    const char *unused = args->indices && !plan->index.size ? "indices"
                         : args->rows && !plan->in_rows     ? "rows"
                         : args->pitch && !plan->in_rows    ? "pitch"
                         : args->count_at && plan->in_rows  ? "count_at"
                                                            : NULL;
    if (unused)
        return ups_fail(UPS_ERROR_ARGUMENT, "`%s` is not for this plan (%s)", unused,
                        plan->base.summary);
    return UPS_OK;
}

static ups_status check_counts(const ups_topk_plan *plan, const ups_topk_args *args)
{
    UPS_TRY(ups_check_count("count", args->count, plan->base.item_size));
    UPS_TRY(ups_check_count("pitch", args->pitch, plan->base.item_size));
    UPS_TRY(ups_check_count("rows", args->rows, args->pitch * plan->base.item_size));
    if (args->pitch < args->count)
        return ups_fail(UPS_ERROR_ARGUMENT, "a pitch of %zu is too short for rows of %zu keys",
                        args->pitch, args->count);
    if (args->k > args->count || args->k < plan->only_kth)
        return ups_fail(UPS_ERROR_ARGUMENT, "k is %zu; it must be from %d to the count, %zu",
                        args->k, plan->only_kth, args->count);
    if (args->k > plan->most_k)
        return ups_fail(UPS_ERROR_ARGUMENT, "k is %zu, above the plan's most_k of %zu", args->k,
                        plan->most_k);
    if (plan->index.size && args->count > 0 && args->count - 1 > ups_type_highest(plan->index.type))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%zu keys are too many for %s indices; make index_type 64 bits wide",
                        args->count, ups_type_name(plan->index.type));
    return UPS_OK;
}

static ups_status check_memory(const ups_topk_plan *plan, const ups_topk_args *args)
{
    const size_t results = args->rows * (plan->only_kth ? 1 : args->k);
    const size_t keys = args->rows ? (args->rows - 1) * args->pitch + args->count : 0;
    enum { OUT, INDICES, IN, COUNT_AT, SPANS };
    const ups_span spans[] = {
        [OUT] = {"out", args->out, args->out || !plan->index.size ? results * plan->key.size : 0},
        [INDICES] = {"indices", args->indices, results * plan->index.size},
        [IN] = {"in", args->in, keys * plan->key.size},
        [COUNT_AT] = {"count_at", args->count_at, sizeof *args->count_at},
    };
    UPS_TRY(ups_check_present(spans[IN], plan->key.alignment));
    UPS_TRY(ups_check_present(spans[OUT], plan->key.alignment));
    UPS_TRY(ups_check_present(spans[INDICES], plan->index.alignment));
    UPS_TRY(ups_check_aligned(spans[COUNT_AT], sizeof *args->count_at));
    for (size_t output = OUT; output < IN; output++)
        for (size_t other = output + 1; other < SPANS; other++)
            UPS_TRY(ups_check_apart(spans[output], spans[other]));
    return ups_check_workspace(&args->workspace, spans, SPANS);
}

static ups_status resolve_args(const ups_topk_plan *plan, ups_topk_args *args)
{
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(check_uses(plan, args));
    args->rows = plan->in_rows ? args->rows : 1;
    args->pitch = args->pitch ? args->pitch : args->count;
    return check_counts(plan, args);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    ups_topk_plan *plan = (ups_topk_plan *)base;
    ups_topk_args args = *(const ups_topk_args *)given;
    UPS_TRY(resolve_args(plan, &args));
    UPS_TRY(check_memory(plan, &args));
    return args.rows && args.k ? class_of(plan)->run(plan, &args) : UPS_OK;
}

ups_status ups_topk_with(ups_plan plan, const ups_topk_args *args)
{
    return ups_enter_run(plan, "topk", "ups_topk", run, args);
}

ups_status ups_topk(ups_plan plan, void *out, void *indices, const void *in, size_t count, size_t k,
                    ups_stream stream)
{
    return ups_topk_with(plan, &(ups_topk_args){out, indices, in, count, k, .stream = stream});
}

ups_status ups_topk_workspace_size(ups_plan plan, const ups_topk_args *args, size_t *bytes)
{
    UPS_REQUIRE(args);
    UPS_REQUIRE(bytes);
    ups_plan_base *base;
    UPS_TRY(ups_plan_acquire(&base, plan, "topk"));
    const ups_topk_plan *found = (const ups_topk_plan *)base;
    ups_topk_args asked = *args;
    const ups_status status = resolve_args(found, &asked);
    if (status == UPS_OK)
        *bytes = asked.rows && asked.k ? class_of(found)->scratch_for(found, &asked) : 0;
    ups_plan_release(base);
    return status;
}
