#include "text/job.h"

#include "sort/buckets_cpu.h"

#include <upsweep/histogram.h>
#include <upsweep/text.h>

enum { DEFAULT_CAPACITY = 1 << 15 };

static ups_status check_length(const char *name, size_t count)
{
    if (count > UPS_MAX_TEXT)
        return ups_fail(UPS_ERROR_ARGUMENT, "%s is %zu, over the limit of 2^31; split the input",
                        name, count);
    return UPS_OK;
}

ups_status ups_text_plan_finish(ups_text_plan *plan, size_t capacity)
{
    ups_plan_base *base = &plan->base;
    UPS_TRY(check_length("capacity", capacity));
    base->capacity = capacity ? capacity : DEFAULT_CAPACITY;
    base->item_size = 2 * sizeof(uint64_t);
    base->accumulator = UPS_U8;
    base->out_type = base->out_type ? base->out_type : UPS_U8;
    ups_plan_summarize(base, "; %s", base->device->code_path);
    plan->runner = &ups_cpu_runner;
#if UPS_HAVE_CUDA
    if (base->device->kind == UPS_DEVICE_CUDA)
        plan->runner = &ups_cuda_runner;
#endif
    return plan->runner->init ? plan->runner->init(plan) : UPS_OK;
}

void ups_text_plan_destroy(ups_plan_base *plan)
{
    ups_text_plan *own = (ups_text_plan *)plan;
    if (own->kernels)
        own->runner->destroy(own);
}

ups_status ups_adopt_byte_histogram(ups_text_plan *plan, ups_plan *child)
{
    const ups_histogram_desc desc = {
        .type = UPS_U8, .out_type = UPS_U32, .bins = UPS_SYMBOLS, .high = UPS_SYMBOLS};
    return ups_adopt_made(plan, child, ups_plan_histogram(child, plan->base.device, &desc));
}

size_t ups_child_room(ups_plan child, size_t count)
{
    size_t bytes = 0;
    if (child)
        ups_plan_workspace_size(child, count, &bytes);
    return ups_round_up(bytes, 128);
}

/* A CPU sort takes as many threads as it has room for, and this much more serves a large team. */
size_t ups_child_sort_room(ups_plan sort, bool on_cpu, size_t count)
{
    size_t bytes = 0;
    if (!on_cpu)
        return ups_child_room(sort, count);
    ups_sort_least_room(sort, count, &bytes);
    const size_t for_team = count > 1 << 14 ? 2 * count + ups_min(6 * count, 3 << 20) : 0;
    return ups_round_up(bytes + for_team, 128);
}

static bool is_in_place(const ups_request *request, size_t output, size_t input)
{
    return output < request->outputs && input >= request->outputs && input < UPS_MOST_ARRAYS &&
           request->may_coincide[output] && request->may_coincide[input] &&
           request->arrays[output].span.start == request->arrays[input].span.start;
}

ups_status ups_run_request(ups_plan_base *plan, const ups_request *request)
{
    UPS_TRY(check_length("the input's length", request->count));
    ups_array_use uses[UPS_MOST_ARRAYS + 2] = {request->result};
    for (size_t i = 0; i < UPS_MOST_ARRAYS; i++)
        uses[1 + i] = request->arrays[i];
    uses[1 + UPS_MOST_ARRAYS] = request->given;

    ups_span spans[UPS_COUNT_OF(uses)];
    for (size_t i = 0; i < UPS_COUNT_OF(uses); i++) {
        spans[i] = uses[i].span;
        UPS_TRY(ups_check_present(spans[i], ups_max(uses[i].alignment, 1)));
    }
    for (size_t output = 0; output <= request->outputs; output++)
        for (size_t other = output + 1; other < UPS_COUNT_OF(spans); other++)
            if (output == 0 || !is_in_place(request, output - 1, other - 1))
                UPS_TRY(ups_check_apart(spans[output], spans[other]));
    UPS_TRY(ups_check_workspace(request->workspace, spans, UPS_COUNT_OF(spans)));
    ups_text_plan *own = (ups_text_plan *)plan;
    return own->runner->run(own, request);
}
