/*
 * The Burrows-Wheeler transform is a sort of the suffixes. Its inverse sorts the bytes, which links
 * each suffix to the next, and ranks that list.
 */
#include "runtime/entry.h"
#include "text/suffixes.h"
#include "text/transform.h"

#include <upsweep/list.h>
#include <upsweep/sort.h>

typedef struct bwt_plan {
    ups_text_plan text;
    ups_suffix_sorter sorter;
    ups_plan byte_sort, ranking; /* For the inverse. */
} bwt_plan;

typedef struct inverse_layout {
    size_t column, sorted, sources, links, end; /* The children's room comes first. */
} inverse_layout;

static inverse_layout lay_out_inverse(const bwt_plan *plan, size_t count)
{
    const bool on_cpu = plan->text.base.device->kind == UPS_DEVICE_CPU;
    inverse_layout at = {.end = ups_max(ups_child_sort_room(plan->byte_sort, on_cpu, count),
                                        ups_child_room(plan->ranking, count))};
    at.column = ups_allot(&at.end, count, 1);
    at.sorted = ups_allot(&at.end, count, 1);
    at.sources = ups_allot(&at.end, count, sizeof(uint32_t));
    at.links = ups_allot(&at.end, count, sizeof(uint32_t));
    return at;
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    const bwt_plan *plan = (const bwt_plan *)base;
    return plan->byte_sort ? lay_out_inverse(plan, count).end
                           : ups_suffix_sorter_room(&plan->sorter, count);
}

static ups_status init_inverse(bwt_plan *plan)
{
    ups_device *device = plan->text.base.device;
    const ups_sort_desc sort = {.type = UPS_U8, .index_type = UPS_U32, .capacity = 1};
    const ups_list_rank_desc list = {.value_bytes = 1, .finds_head = true, .capacity = 1};
    UPS_TRY(ups_adopt_made(&plan->text, &plan->byte_sort,
                           ups_plan_sort(&plan->byte_sort, device, &sort)));
    return ups_adopt_made(&plan->text, &plan->ranking,
                          ups_plan_list_rank(&plan->ranking, device, &list));
}

static ups_status init(ups_plan_base *base, const void *given)
{
    bwt_plan *plan = (bwt_plan *)base;
    const ups_transform_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    ups_plan_summarize(base, desc->inverse ? "inverse, by list ranking" : "forward");
    UPS_TRY(desc->inverse ? init_inverse(plan)
                          : ups_suffix_sorter_init(&plan->sorter, &plan->text));
    return ups_text_plan_finish(&plan->text, desc->capacity);
}

static const ups_plan_class class = {"bwt", sizeof(bwt_plan), ups_text_plan_destroy,
                                     workspace_size};

ups_status ups_plan_bwt(ups_plan *plan, ups_device *device, const ups_transform_desc *desc)
{
    return ups_enter_planning(plan, device, &class, __func__, init, desc);
}

static ups_status forward(ups_job *job, const void *given)
{
    const bwt_plan *plan = (const bwt_plan *)job->plan;
    const ups_transform_args *args = given;
    const ups_suffix_step step = {.text = args->in, .out = args->out, .index = job->result};
    return ups_sort_suffixes(&plan->sorter, job, step, args->count);
}

static ups_status inverse(ups_job *job, const void *given)
{
    const bwt_plan *plan = (const bwt_plan *)job->plan;
    const ups_transform_args *args = given;
    const size_t count = args->count;
    const inverse_layout at = lay_out_inverse(plan, count);
    const ups_workspace room = {.memory = job->scratch, .bytes = at.column};
    const ups_link_step step = {
        .in = args->in,
        .out = args->out,
        .column = (uint8_t *)job->scratch + at.column,
        .sorted = (uint8_t *)job->scratch + at.sorted,
        .sources = (uint32_t *)(job->scratch + at.sources),
        .links = (uint32_t *)(job->scratch + at.links),
        .count = count,
        .index_at = job->given_at,
        .index = job->given_at ? 0 : *args->index,
        .fault = job->fault,
    };
    UPS_TRY(ups_take_rows(job, UPS_STEP_unrotate, &step, count));
    UPS_TRY(ups_sort_with(plan->byte_sort,
                          &(ups_sort_args){step.sorted, step.column, count, job->stream,
                                           step.sources, .workspace = room}));
    UPS_TRY(ups_take_rows(job, UPS_STEP_link_rows, &step, count));
    if (count <= UPS_UNLINKED)
        return UPS_OK;
    const ups_list_rank_args list = {.next = step.links,
                                     .count = count - UPS_UNLINKED,
                                     .stream = job->stream,
                                     .values_out = step.out + UPS_UNLINKED,
                                     .values = step.column,
                                     .workspace = room};
    const ups_status status = ups_list_rank_with(plan->ranking, &list);
    UPS_TRY(status == UPS_ERROR_DATA ? ups_fail_fault(UPS_FAULT_BWT) : status);
    return ups_take(job, UPS_STEP_explain_links, &step, 1, NULL, 0);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    const ups_transform_args *args = given;
    const bool is_inverse = ((const bwt_plan *)base)->byte_sort;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    ups_request request = ups_transform_request(is_inverse ? inverse : forward, args);
    request.may_coincide[0] = is_inverse;
    *(is_inverse ? &request.given : &request.result) =
        (ups_array_use){{"index", args->index, sizeof *args->index}, sizeof *args->index};
    return ups_run_request(base, &request);
}

ups_status ups_bwt_with(ups_plan plan, const ups_transform_args *args)
{
    return ups_enter_run(plan, class.kind, "ups_bwt", run, args);
}

ups_status ups_bwt(ups_plan plan, void *out, uint32_t *index, const void *in, size_t count,
                   ups_stream stream)
{
    return ups_bwt_with(plan, &(ups_transform_args){out, in, count, stream, .index = index});
}
