/* Checks, plans and runs sorts of strings; generic/string_steps.h explains the keys. */
#include "runtime/entry.h"
#include "runtime/types.h"
#include "text/refine.h"

#include <upsweep/scan.h>
#include <upsweep/text.h>

enum { LONGEST_STRETCH = 16 };

typedef struct string_plan {
    ups_text_plan text;
    ups_refiner refiner;
    ups_plan offset_scan; /* For UPS_END_AT_NEXT. */
    ups_value_type offset, index;
    ups_string_sort_desc desc;
} string_plan;

typedef struct layout {
    size_t rests, groups, end;
} layout;

static layout lay_out(const string_plan *plan, size_t count)
{
    layout at = {.end = ups_max(ups_refiner_room(&plan->refiner, count),
                                ups_child_room(plan->offset_scan, count + 1))};
    at.rests = ups_allot(&at.end, count, sizeof(ups_rest));
    at.groups = ups_allot(&at.end, count, sizeof(uint32_t));
    return at;
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    return lay_out((const string_plan *)base, count).end;
}

static ups_status resolve(string_plan *plan, const ups_string_sort_desc *desc)
{
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(ups_resolve_counter(&plan->offset, desc->offset_type ? desc->offset_type : UPS_I64,
                                "offset_type"));
    UPS_TRY(ups_resolve_counter(&plan->index, desc->index_type ? desc->index_type : UPS_I64,
                                "index_type"));
    if ((size_t)desc->end > UPS_END_AT_TERMINATOR)
        return ups_fail(UPS_ERROR_ARGUMENT, "end is %d; name one such as UPS_END_GIVEN", desc->end);
    if (desc->terminator < 0 || desc->terminator > UINT8_MAX)
        return ups_fail(UPS_ERROR_ARGUMENT, "terminator is %d, and must be from 0 to 255",
                        desc->terminator);
    if (desc->terminator && desc->end != UPS_END_AT_TERMINATOR)
        return ups_fail(UPS_ERROR_ARGUMENT, "terminator is only for UPS_END_AT_TERMINATOR");
    plan->desc = *desc;
    return UPS_OK;
}

static ups_status init(ups_plan_base *base, const void *given)
{
    static const char *const ends[] = {"", " and ends", " and terminators"};
    string_plan *plan = (string_plan *)base;
    const ups_string_sort_desc *desc = given;
    UPS_TRY(resolve(plan, desc));
    base->out_type = plan->index.type;
    ups_plan_summarize(base, "strings by %s offsets%s%s, for %s indices",
                       ups_type_name(plan->offset.type), ends[desc->end],
                       desc->descending ? ", descending" : "", ups_type_name(plan->index.type));
    UPS_TRY(ups_refiner_init(&plan->refiner, &plan->text, sizeof(uint64_t)));
    const ups_scan_desc scan = {.type = plan->offset.size == sizeof(uint64_t) ? UPS_U64 : UPS_U32,
                                .exclusive = true,
                                .capacity = 1};
    if (desc->end == UPS_END_AT_NEXT)
        UPS_TRY(ups_adopt_made(&plan->text, &plan->offset_scan,
                               ups_plan_scan(&plan->offset_scan, base->device, &scan)));
    return ups_text_plan_finish(&plan->text, desc->capacity);
}

static const ups_plan_class class = {"string sort", sizeof(string_plan), ups_text_plan_destroy,
                                     workspace_size};

ups_status ups_plan_string_sort(ups_plan *plan, ups_device *device,
                                const ups_string_sort_desc *desc)
{
    return ups_enter_planning(plan, device, &class, __func__, init, desc);
}

/* Sorts the strings that are still tied. Passes beyond the list's length do nothing. */
static ups_status merge(ups_job *job, ups_string_step *step)
{
    const size_t count = job->is_direct ? step->round.list.tally->items : step->round.count;
    step->runs = step->round.list.items;
    step->merged = step->round.keys;
    for (step->width = 1; step->width < count; step->width *= 2) {
        step->stretch = (uint32_t)ups_min(2 * (size_t)step->width, LONGEST_STRETCH);
        UPS_TRY(ups_take(job, UPS_STEP_merge_strings, step,
                         ups_divide_up(count, (size_t)UPS_ROW * step->stretch), NULL,
                         (size_t)UPS_ROW_COST * step->stretch));
        uint32_t *merged = step->merged;
        step->merged = step->runs;
        step->runs = merged;
    }
    return UPS_OK;
}

/* A round may leave all strings past its pivot, which by chance divides their number by about e. */
static ups_status sort(const string_plan *plan, ups_job *job, ups_string_step *step, size_t count)
{
    ups_refinement work = ups_begin_refining(&plan->refiner, job, &step->round, count);
    step->round.end_mask = UPS_PEEKED_MASK;
    step->round.end_value = (UPS_PEEKED_BYTES ^ step->reversal) & UPS_PEEKED_MASK;
    const uint32_t rounds = 4 + (64 - (uint32_t)__builtin_clzll(count | 1)) / 2;
    UPS_TRY(ups_take_rows(job, UPS_STEP_start_strings, step, count));
    for (; step->number < rounds && !ups_is_refined(&work); step->number++)
        UPS_TRY(ups_refine(&work, UPS_STEP_key_strings, UPS_STEP_regroup_strings));
    return ups_is_refined(&work) ? UPS_OK : merge(job, step);
}

static ups_status work(ups_job *job, const void *given)
{
    const string_plan *plan = (const string_plan *)job->plan;
    const ups_string_sort_args *args = given;
    const layout at = lay_out(plan, args->count);
    ups_string_step step = {
        .data = args->data,
        .bytes = args->bytes,
        .offsets = args->offsets,
        .ends = plan->offset_scan ? (const char *)args->offsets + plan->offset.size : args->ends,
        .offset_bytes = (uint32_t)plan->offset.size,
        .index_bytes = (uint32_t)plan->index.size,
        .highest_offset = ups_type_highest(plan->offset.type),
        .terminator = (uint8_t)plan->desc.terminator,
        .reversal = plan->desc.descending ? UINT64_MAX : 0,
        .rests = (ups_rest *)(job->scratch + at.rests),
        .groups = (uint32_t *)(job->scratch + at.groups),
        .indices = args->indices,
        .out_offsets = args->out_offsets,
        .out = args->out,
        .fault = job->fault,
    };
    UPS_TRY(sort(plan, job, &step, args->count));
    if (!args->out_offsets)
        return UPS_OK;
    const ups_scan_args scan = {.out = args->out_offsets,
                                .in = args->out_offsets,
                                .count = args->count + 1,
                                .stream = args->stream,
                                .workspace = {.memory = job->scratch, .bytes = at.rests}};
    UPS_TRY(ups_take_rows(job, UPS_STEP_measure_strings, &step, args->count + 1));
    UPS_TRY(ups_scan_with(plan->offset_scan, &scan));
    return ups_take_rows(job, UPS_STEP_copy_strings, &step, args->count);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    const string_plan *plan = (const string_plan *)base;
    const ups_string_sort_args *args = given;
    const bool is_packed = plan->desc.end == UPS_END_AT_NEXT;
    const bool has_ends = plan->desc.end == UPS_END_GIVEN;
    const bool copies = args->out || args->out_offsets;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(ups_check_count("bytes", args->bytes, 1));
    if ((args->ends && !has_ends) || (copies && !is_packed))
        return ups_fail(UPS_ERROR_ARGUMENT, "`%s` is not for this plan (%s)",
                        args->ends && !has_ends ? "ends" : "out", base->summary);
    const size_t size = plan->offset.size;
    const size_t count = args->count;
    const ups_request request = {
        .work = work,
        .args = args,
        .count = count,
        .stream = args->stream,
        .workspace = &args->workspace,
        .arrays = {{{"indices", args->indices, count * plan->index.size}, plan->index.size},
                   {{"out", args->out, copies ? args->bytes : 0}, 1},
                   {{"out_offsets", args->out_offsets, copies ? (count + 1) * size : 0}, size},
                   {{"data", args->data, args->bytes}, 1},
                   {{"offsets", args->offsets, (count + is_packed) * size}, size},
                   {{"ends", args->ends, has_ends ? count * size : 0}, size}},
        .outputs = 3,
    };
    return ups_run_request(base, &request);
}

ups_status ups_string_sort_with(ups_plan plan, const ups_string_sort_args *args)
{
    return ups_enter_run(plan, class.kind, "ups_string_sort", run, args);
}

ups_status ups_string_sort(ups_plan plan, void *indices, const void *data, size_t bytes,
                           const void *offsets, size_t count, ups_stream stream)
{
    return ups_string_sort_with(
        plan, &(ups_string_sort_args){indices, data, bytes, offsets, count, .stream = stream});
}
