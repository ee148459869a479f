/* Checks and plans suffix arrays. */
#include "runtime/entry.h"
#include "runtime/types.h"
#include "text/suffixes.h"

#include <upsweep/text.h>

typedef struct suffix_plan {
    ups_text_plan text;
    ups_suffix_sorter sorter;
    ups_value_type index;
} suffix_plan;

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    return ups_suffix_sorter_room(&((const suffix_plan *)base)->sorter, count);
}

static ups_status init(ups_plan_base *base, const void *given)
{
    suffix_plan *plan = (suffix_plan *)base;
    const ups_suffix_array_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    base->out_type = desc->index_type ? desc->index_type : UPS_I32;
    UPS_TRY(ups_resolve_counter(&plan->index, base->out_type, "index_type"));
    ups_plan_summarize(base, "%s indices", ups_type_name(base->out_type));
    UPS_TRY(ups_suffix_sorter_init(&plan->sorter, &plan->text));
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
    const ups_suffix_step step = {.text = args->in,
                                  .out = args->out,
                                  .ranks_out = args->ranks,
                                  .index_bytes = (uint32_t)plan->index.size};
    return ups_sort_suffixes(&plan->sorter, job, step, args->count);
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
