/* Checks and plans histograms. */
#include "histogram/histogram.h"

#include "runtime/checks.h"
#include "runtime/entry.h"

static const ups_histogram_class *class_of(const ups_histogram_plan *plan)
{
    return (const ups_histogram_class *)plan->base.class;
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_histogram_plan *plan = (ups_histogram_plan *)base;
    const ups_histogram_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(ups_type_resolve(&plan->in, desc->type, NULL, "type"));
    UPS_TRY(
        ups_type_resolve(&plan->out, desc->out_type ? desc->out_type : UPS_U64, NULL, "out_type"));
    if (!ups_is_integer(plan->out.type) || plan->out.size < 4)
        return ups_fail(UPS_ERROR_ARGUMENT, "counts must be 32- or 64-bit integers, not %s",
                        ups_type_name(plan->out.type));
    if (desc->bins < 1 || desc->bins > UPS_MAX_BINS)
        return ups_fail(UPS_ERROR_ARGUMENT, "bins is %zu; a histogram may have 1 to %d", desc->bins,
                        UPS_MAX_BINS);
    plan->bins = desc->bins;
    plan->tallies = plan->in.size == 1 ? 256 : desc->bins;
    UPS_TRY(ups_histogram_fit(plan, desc));

    plan->base.out_type = plan->base.accumulator = plan->out.type;
    plan->base.item_size = plan->in.size;
    plan->base.capacity = UPS_MAX_BYTES / plan->in.size;
    ups_plan_summarize(&plan->base, "%zu bins of %s into %s%s; %s", plan->bins,
                       ups_type_name(plan->in.type), ups_type_name(plan->out.type),
                       plan->thresholds ? ", searched where in doubt" : "",
                       plan->base.device->code_path);
    return class_of(plan)->init(plan);
}

ups_status ups_plan_histogram(ups_plan *plan, ups_device *device, const ups_histogram_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_histogram), __func__, init,
                              desc);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    ups_histogram_plan *plan = (ups_histogram_plan *)base;
    const ups_histogram_args *args = given;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(ups_check_count("count", args->count, plan->in.size));
    if (args->count > ups_type_highest(plan->out.type))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%zu samples are too many for counts of type %s; use u64", args->count,
                        ups_type_name(plan->out.type));
    const ups_span in = {"in", args->in, args->count * plan->in.size};
    const ups_span out = {"out", args->out, plan->bins * plan->out.size};
    const ups_span count = {"count_at", args->count_at, sizeof *args->count_at};
    UPS_TRY(ups_check_present(in, plan->in.alignment));
    UPS_TRY(ups_check_present(out, plan->out.alignment));
    UPS_TRY(ups_check_aligned(count, sizeof *args->count_at));
    UPS_TRY(ups_check_apart(out, in));
    UPS_TRY(ups_check_apart(out, count));
    return class_of(plan)->run(plan, args);
}

ups_status ups_histogram_with(ups_plan plan, const ups_histogram_args *args)
{
    return ups_enter_run(plan, "histogram", "ups_histogram", run, args);
}

ups_status ups_histogram(ups_plan plan, void *out, const void *in, size_t count, ups_stream stream)
{
    return ups_histogram_with(
        plan, &(ups_histogram_args){.out = out, .in = in, .count = count, .stream = stream});
}
