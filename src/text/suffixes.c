/*
 * Suffix arrays. Suffixes that share `span` bytes are in the order of the suffixes that start
 * `span` bytes later, whose ranks so far thus order twice as many bytes.
 */
#include "text/suffixes.h"

#include "runtime/entry.h"
#include "runtime/types.h"

#include <upsweep/text.h>

typedef struct suffix_plan {
    ups_text_plan text;
    ups_refiner refiner;
    ups_value_type index;
} suffix_plan;

ups_status ups_sort_suffixes(const ups_refiner *refiner, ups_job *job, ups_suffix_step *step,
                             size_t count)
{
    ups_refinement work = ups_begin_refining(refiner, job, &step->round, count);
    step->ranks = (uint32_t *)((char *)step->round.keys + work.array_bytes);
    if (count == 0)
        return UPS_OK;
    UPS_TRY(ups_refine(&work, UPS_STEP_start_suffixes, UPS_STEP_regroup_suffixes));
    /* Zeros fill up a short suffix's key, so only a span as long as the text settles every tie. */
    for (step->span = UPS_FIRST_SPAN; !ups_is_refined(&work); step->span *= 2) {
        UPS_TRY(ups_refine(&work, UPS_STEP_key_suffixes, UPS_STEP_regroup_suffixes));
        if (step->span >= count)
            break;
    }
    return UPS_OK;
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    return ups_refiner_room(&((const suffix_plan *)base)->refiner, count);
}

static ups_status init(ups_plan_base *base, const void *given)
{
    suffix_plan *plan = (suffix_plan *)base;
    const ups_suffix_array_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    base->out_type = desc->index_type ? desc->index_type : UPS_I32;
    UPS_TRY(ups_resolve_counter(&plan->index, base->out_type, "index_type"));
    ups_plan_summarize(base, "%s indices", ups_type_name(base->out_type));
    UPS_TRY(ups_suffix_sorter_init(&plan->refiner, &plan->text));
    return ups_text_plan_finish(&plan->text, desc->capacity);
}

static const ups_plan_class class = {"suffix array", sizeof(suffix_plan), ups_text_plan_destroy,
                                     workspace_size};

ups_status ups_plan_suffix_array(ups_plan *plan, ups_device *device,
                                 const ups_suffix_array_desc *desc)
{
    return ups_enter_planning(plan, device, &class, __func__, init, desc);
}

static ups_status work(ups_job *job, const void *given)
{
    const suffix_plan *plan = (const suffix_plan *)job->plan;
    const ups_suffix_array_args *args = given;
    ups_suffix_step step = {.text = args->in,
                            .out = args->out,
                            .ranks_out = args->ranks,
                            .index_bytes = (uint32_t)plan->index.size};
    UPS_TRY(ups_sort_suffixes(&plan->refiner, job, &step, args->count));
    return ups_take_rows(job, UPS_STEP_give_ranks, &step, args->ranks ? args->count : 0);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    const ups_suffix_array_args *args = given;
    const size_t size = ((const suffix_plan *)base)->index.size;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    const ups_request request = {
        .work = work,
        .args = args,
        .count = args->count,
        .stream = args->stream,
        .workspace = &args->workspace,
        .arrays = {{{"out", args->out, args->count * size}, size},
                   {{"ranks", args->ranks, args->ranks ? args->count * size : 0}, size},
                   {{"in", args->in, args->count}, 1}},
        .outputs = 2,
    };
    return ups_run_request(base, &request);
}

ups_status ups_suffix_array_with(ups_plan plan, const ups_suffix_array_args *args)
{
    return ups_enter_run(plan, class.kind, "ups_suffix_array", run, args);
}

ups_status ups_suffix_array(ups_plan plan, void *out, const void *in, size_t count,
                            ups_stream stream)
{
    return ups_suffix_array_with(
        plan, &(ups_suffix_array_args){.out = out, .in = in, .count = count, .stream = stream});
}
