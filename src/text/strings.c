/* Checks, plans and runs sorts of strings; generic/string_steps.h explains the keys. */
#include "runtime/entry.h"
#include "runtime/types.h"
#include "text/refine.h"

#include <upsweep/scan.h>
#include <upsweep/text.h>

/* Up to 2^MERGED_BITS strings of this length are merged on a GPU without any round. */
enum { MERGED_BITS = 15, MERGED_LENGTH = 16 };

typedef struct string_plan {
    ups_text_plan text;
    ups_refiner refiner;
    ups_plan offset_scan; /* For UPS_END_AT_NEXT. */
    ups_value_type offset, index;
    ups_string_sort_desc desc;
} string_plan;

typedef struct layout {
    size_t rests, groups, copies, end;
    size_t start_bytes, record_bytes;
} layout;

static layout lay_out(const string_plan *plan, size_t count)
{
    layout at = {.end = ups_max(ups_refiner_room(&plan->refiner, count),
                                ups_child_room(plan->offset_scan, count + 1))};
    at.rests = ups_allot(&at.end, count, sizeof(ups_rest));
    at.groups = ups_allot(&at.end, count, sizeof(uint32_t));
    const size_t start = plan->offset_scan ? 0 : plan->offset.size;
    const size_t value = plan->desc.value_bytes;
    at.start_bytes = start ? ups_max(start, value) : 0;
    at.record_bytes = at.start_bytes + (value ? ups_max(start, value) : 0);
    at.copies = ups_allot(&at.end, count, at.record_bytes);
    return at;
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    return lay_out((const string_plan *)base, count).end;
}

static ups_status resolve_characters(ups_string_sort_desc *desc)
{
    const size_t size = desc->character_bytes = ups_max(desc->character_bytes, 1);
    if (size > 4 || size == 3)
        return ups_fail(UPS_ERROR_ARGUMENT, "character_bytes is %zu, and must be 1, 2 or 4", size);
    if ((desc->terminator || desc->terminator_mask) && desc->end != UPS_END_AT_TERMINATOR)
        return ups_fail(UPS_ERROR_ARGUMENT, "a terminator is only for UPS_END_AT_TERMINATOR");
    const uint32_t highest = UINT32_MAX >> (32 - 8 * size);
    if ((uint32_t)desc->terminator > highest || desc->terminator_mask > highest)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "terminator is %d and its mask %u, and both must be from 0 to %u",
                        desc->terminator, desc->terminator_mask, highest);
    desc->terminator_mask = desc->terminator_mask ? desc->terminator_mask : highest;
    return UPS_OK;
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
    if (desc->value_bytes != 0 && desc->value_bytes != 4 && desc->value_bytes != 8)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "value_bytes is %zu, and must be 4 or 8; gather others by the indices",
                        desc->value_bytes);
    plan->desc = *desc;
    return resolve_characters(&plan->desc);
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
    if (desc->character_bytes > 1)
        ups_plan_summarize(base, ", of %zu-byte characters", desc->character_bytes);
    if (desc->value_bytes)
        ups_plan_summarize(base, ", with %zu-byte values", desc->value_bytes);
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

/* Sorts the strings that are still tied. A warp merges a run for each lane. */
static ups_status merge(const ups_refinement *work, ups_string_step *step)
{
    ups_job *job = work->job;
    const ups_tally *tally = step->round.list.tally;
    const size_t count = job->is_direct && tally ? tally->items : step->round.count;
    char *idle = ups_idle_room(work).memory;
    step->runs = (ups_runs){step->round.list.items, step->round.keys};
    step->merged = (ups_runs){(uint32_t *)idle, (uint64_t *)(idle + work->array_bytes)};
    step->ways = job->is_direct ? 2 : UPS_ROW;
    for (step->width = 1; step->width < ups_max(count, 2); step->width *= step->ways) {
        UPS_TRY(ups_take(job, UPS_STEP_merge_strings, step, count, tally ? &tally->items : NULL,
                         UPS_ROW_COST / 4));
        const ups_runs merged = step->merged;
        step->merged = step->runs;
        step->runs = merged;
    }
    return UPS_OK;
}

static uint32_t bits_of(size_t number)
{
    return 64 - (uint32_t)__builtin_clzll(number | 1);
}

/*
 * A round may leave all strings past its pivot, which by chance divides their number by about e.
 * A GPU pays for the rounds that find no ties too, so it stops where merging is cheap.
 */
static uint32_t most_rounds(const ups_job *job, size_t count, size_t bytes)
{
    const uint32_t rounds = 4 + bits_of(count) / 2;
    const uint32_t bits = bits_of(ups_max(count, bytes / MERGED_LENGTH));
    return job->is_direct ? rounds
                          : (uint32_t)ups_min(rounds, ups_max(bits, MERGED_BITS) - MERGED_BITS);
}

static ups_status sort(const string_plan *plan, ups_job *job, ups_string_step *step, size_t count)
{
    ups_refinement work = ups_begin_refining(&plan->refiner, job, &step->round, count);
    step->round.end_mask = UPS_PEEKED_MASK;
    step->round.end_value = (UPS_PEEKED_BYTES ^ step->reversal) & UPS_PEEKED_MASK;
    const uint32_t rounds = most_rounds(job, count, step->bytes);
    UPS_TRY(ups_take_rows(job, UPS_STEP_start_strings, step, count));
    for (; step->number < rounds && !ups_is_refined(&work); step->number++)
        UPS_TRY(ups_refine(&work, UPS_STEP_key_strings, UPS_STEP_regroup_strings));
    return ups_is_refined(&work) ? UPS_OK : merge(&work, step);
}

static ups_carried carry(void *out, const void *in, size_t bytes, void *copy, layout at)
{
    return (ups_carried){out, in, copy, (uint32_t)bytes, (uint32_t)(at.record_bytes / bytes)};
}

static ups_status work(ups_job *job, const void *given)
{
    const string_plan *plan = (const string_plan *)job->plan;
    const ups_string_sort_args *args = given;
    const layout at = lay_out(plan, args->count);
    const ups_string_sort_desc *desc = &plan->desc;
    const uint32_t shift = (uint32_t)desc->character_bytes / 2;
    const uint64_t ones = UINT64_MAX / (UINT64_MAX >> (64 - 8 * desc->character_bytes));
    ups_string_step step = {
        .data = args->data,
        .bytes = args->bytes,
        .shift = shift,
        .offsets = args->offsets,
        .ends = plan->offset_scan ? (const char *)args->offsets + plan->offset.size : args->ends,
        .offset_bytes = (uint32_t)plan->offset.size,
        .index_bytes = (uint32_t)plan->index.size,
        .highest_offset = ups_min(ups_type_highest(plan->offset.type), args->bytes >> shift),
        .terminators = ((uint32_t)desc->terminator & desc->terminator_mask) * ones,
        .terminator_masks = desc->terminator_mask * ones,
        .ones = ones,
        .reversal = desc->descending ? UINT64_MAX : 0,
        .rests = (ups_rest *)(job->scratch + at.rests),
        .groups = (uint32_t *)(job->scratch + at.groups),
        .indices = args->indices,
        .out_offsets = args->out_offsets,
        .out = args->out,
        .fault = job->fault,
    };
    char *copies = job->scratch + at.copies;
    if (!plan->offset_scan)
        step.starts = carry(args->out_offsets, args->offsets, plan->offset.size, copies, at);
    if (desc->value_bytes)
        step.values =
            carry(args->values_out, args->values, desc->value_bytes, copies + at.start_bytes, at);
    UPS_TRY(sort(plan, job, &step, args->count));
    if (!plan->offset_scan || !args->out_offsets)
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
    const bool copies = is_packed && (args->out || args->out_offsets);
    const size_t character = plan->desc.character_bytes;
    const size_t value = plan->desc.value_bytes;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(ups_check_count("bytes", args->bytes, 1));
    if (args->bytes % character != 0)
        return ups_fail(UPS_ERROR_ARGUMENT, "bytes is %zu, and a character has %zu", args->bytes,
                        character);
    const char *stray = args->ends && !has_ends                        ? "ends"
                        : args->out && !is_packed                      ? "out"
                        : (args->values || args->values_out) && !value ? "values"
                                                                       : NULL;
    if (stray)
        return ups_fail(UPS_ERROR_ARGUMENT, "`%s` is not for this plan (%s)", stray, base->summary);
    const size_t size = plan->offset.size;
    const size_t count = args->count;
    const size_t offsets = (count + is_packed) * size;
    const bool has_indices = args->indices || copies || !(value || args->out_offsets);
    const ups_request request = {
        .work = work,
        .args = args,
        .count = count,
        .stream = args->stream,
        .workspace = &args->workspace,
        .arrays = {{{"indices", args->indices, has_indices ? count * plan->index.size : 0},
                    plan->index.size},
                   {{"out", args->out, copies ? args->bytes : 0}, character},
                   {{"out_offsets", args->out_offsets, copies || args->out_offsets ? offsets : 0},
                    size},
                   {{"values_out", args->values_out, count * value}, value},
                   {{"data", args->data, args->bytes}, character},
                   {{"offsets", args->offsets, offsets}, size},
                   {{"ends", args->ends, has_ends ? count * size : 0}, size},
                   {{"values", args->values, count * value}, value}},
        .outputs = 4,
        .may_coincide = {false, false, !is_packed, true, false, !is_packed, true, true},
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
