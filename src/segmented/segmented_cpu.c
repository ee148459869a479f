#include "segmented/segmented_cpu.h"

#include <string.h>

ups_status ups_cpu_segmented_init(ups_segmented_plan *segmented, const ups_code *code)
{
    ups_cpu_segmented *plan = (ups_cpu_segmented *)segmented;
    UPS_TRY(ups_pipeline_init(&plan->pipeline, &segmented->base, &segmented->op, code));
    plan->highs = ups_pipeline_of_maxima(&plan->pipeline);
    plan->scanner = ups_new_scanner(&plan->pipeline, segmented->exclusive, segmented->reverse);
    ups_plan_summarize(&segmented->base, "; %s%s", segmented->base.device->code_path,
                       plan->pipeline.on_input ? "" : ", buffered");
    return UPS_OK;
}

void ups_cpu_segmented_destroy(ups_plan_base *base)
{
    ups_pipeline_destroy(&((ups_cpu_segmented *)base)->pipeline, base->device);
}

bool ups_cpu_segments_start(const ups_cpu_segmented *plan, const ups_call *call, ups_item *start)
{
    const ups_operator *op = &plan->segmented.op;
    if (ups_takes_initial(op->op))
        ups_pipeline_convert(&plan->pipeline, start, op->acc,
                             call->initial ? call->initial : op->identity.bytes, op->out, 1);
    return ups_segments_start(&plan->segmented, call);
}

void ups_write_results(const ups_cpu_segmented *plan, const ups_segmented_call *call,
                       const ups_results *results)
{
    const ups_pipeline *pipeline = &plan->pipeline;
    const ups_operator *op = pipeline->op;
    const size_t count = results->count;
    char *out = (char *)call->out + results->first * op->out_size;
    if (ups_gives_index(op->op)) {
        ups_pipeline_convert(pipeline, out, op->out, results->seconds, UPS_INDEX_TYPE, count);
        if (call->second)
            memcpy((char *)call->second + results->first * op->acc_size, results->totals,
                   count * op->acc_size);
    } else if (op->op == UPS_MEAN) {
        ups_pipeline_means(pipeline, out, results->totals, count, results->cuts, results->length);
    } else {
        ups_pipeline_convert(pipeline, out, op->out, results->totals, op->acc, count);
    }
    if (op->op == UPS_MINMAX)
        ups_pipeline_convert(pipeline, (char *)call->second + results->first * op->out_size,
                             op->out, results->seconds, op->acc, count);
}
