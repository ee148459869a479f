/* Checks and plans histograms. */
#include "histogram/histogram.h"

#include "runtime/checks.h"
#include "runtime/entry.h"
#include "runtime/numbers.h"

static const ups_histogram_class *class_of(const ups_histogram_plan *plan)
{
    return (const ups_histogram_class *)plan->base.class;
}

static ups_type usual_out_type(ups_type weight)
{
    if (ups_is_float(weight))
        return weight == UPS_F64 ? UPS_F64 : UPS_F32;
    const bool is_signed =
        weight == UPS_I8 || weight == UPS_I16 || weight == UPS_I32 || weight == UPS_I64;
    return is_signed ? UPS_I64 : UPS_U64;
}

static ups_status resolve_types(ups_histogram_plan *plan, const ups_histogram_desc *desc)
{
    UPS_TRY(ups_type_resolve(&plan->in, desc->type, NULL, "type"));
    if (desc->weight_type)
        UPS_TRY(ups_type_resolve(&plan->weight, desc->weight_type, NULL, "weight_type"));
    const ups_type usual = usual_out_type(desc->weight_type);
    UPS_TRY(
        ups_type_resolve(&plan->out, desc->out_type ? desc->out_type : usual, NULL, "out_type"));
    if (ups_is_float(plan->out.type) != ups_is_float(usual) || plan->out.size < 4)
        return ups_fail(UPS_ERROR_ARGUMENT, "%s must be 32- or 64-bit %s, not %s",
                        desc->weight_type ? "the sums of these weights" : "counts",
                        ups_is_float(usual) ? "floats" : "integers", ups_type_name(plan->out.type));
    plan->base.out_type = plan->base.accumulator = plan->out.type;
    if (desc->weight_type)
        plan->base.accumulator = ups_is_float(usual) ? UPS_F64 : usual;
    plan->base.item_size = ups_max(plan->in.size, plan->weight.size);
    return UPS_OK;
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_histogram_plan *plan = (ups_histogram_plan *)base;
    const ups_histogram_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(resolve_types(plan, desc));
    UPS_TRY(ups_check_count("capacity", desc->capacity, base->item_size));
    if (desc->bins < 1 || desc->bins > UPS_MAX_BINS)
        return ups_fail(UPS_ERROR_ARGUMENT, "bins is %zu; a histogram may have 1 to %d", desc->bins,
                        UPS_MAX_BINS);
    plan->bins = desc->bins;
    plan->tallies = plan->in.size == 1 && !desc->weight_type ? 256 : desc->bins;
    UPS_TRY(ups_histogram_fit(plan, desc));

    base->capacity = UPS_MAX_BYTES / base->item_size;
    ups_plan_summarize(base, "%zu bins of %s", plan->bins, ups_type_name(plan->in.type));
    if (desc->weight_type)
        ups_plan_summarize(base, " weighted by %s", ups_type_name(desc->weight_type));
    ups_plan_summarize(base, " into %s%s; %s", ups_type_name(plan->out.type),
                       plan->thresholds ? ", searched where in doubt" : "",
                       base->device->code_path);
    return class_of(plan)->init(plan, desc);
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
    UPS_TRY(ups_check_count("count", args->count, base->item_size));
    if (args->weights && !plan->weight.type)
        return ups_fail(UPS_ERROR_ARGUMENT, "`weights` need a plan with a `weight_type`");
    if (!plan->weight.type && args->count > ups_type_highest(plan->out.type))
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
    if (plan->weight.type) {
        const ups_span weights = {"weights", args->weights, args->count * plan->weight.size};
        UPS_TRY(ups_check_present(weights, plan->weight.alignment));
        UPS_TRY(ups_check_apart(out, weights));
        UPS_TRY(
            ups_check_workspace(&args->workspace, (const ups_span[]){in, weights, out, count}, 4));
    }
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
