/* Checks and plans random numbers, and works out what a run draws. */
#include "random/random.h"

#include "runtime/checks.h"
#include "runtime/entry.h"
#include "runtime/numbers.h"

#include <string.h>

static const struct {
    const char *name, *types;
} distributions[] = {
    [UPS_RANDOM_BITS] = {"random bits", "an integer type"},
    [UPS_RANDOM_UNIFORM] = {"uniform numbers", "f32, f64, or a 32- or 64-bit integer"},
    [UPS_RANDOM_NORMAL] = {"normal numbers", "f32 or f64"},
};

static const ups_random_class *class_of(const ups_random_plan *plan)
{
    return (const ups_random_class *)plan->base.class;
}

static bool choose_form(ups_random_plan *plan)
{
    const bool is_integer = ups_is_integer(plan->item.type);
    const bool is_wide = plan->item.size == 8;
    if (plan->distribution == UPS_RANDOM_BITS)
        return is_integer;
    if (is_integer)
        plan->form = is_wide ? UPS_FORM_UNIFORM_64 : UPS_FORM_UNIFORM_32;
    else if (plan->distribution == UPS_RANDOM_UNIFORM)
        plan->form = is_wide ? UPS_FORM_UNIFORM_F64 : UPS_FORM_UNIFORM_F32;
    else
        plan->form = is_wide ? UPS_FORM_NORMAL_F64 : UPS_FORM_NORMAL_F32;
    return plan->item.size >= 4 && !(is_integer && plan->distribution == UPS_RANDOM_NORMAL);
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_random_plan *plan = (ups_random_plan *)base;
    const ups_random_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    UPS_TRY(ups_type_resolve(&plan->item, desc->type, NULL, "type"));
    if ((size_t)desc->distribution >= UPS_COUNT_OF(distributions))
        return ups_fail(UPS_ERROR_ARGUMENT, "%d is not a ups_distribution",
                        (int)desc->distribution);
    plan->distribution = desc->distribution;
    const char *name = distributions[desc->distribution].name;
    if (!choose_form(plan))
        return ups_fail(UPS_ERROR_ARGUMENT, "%s need %s, not %s", name,
                        distributions[desc->distribution].types, ups_type_name(desc->type));
    base->out_type = base->accumulator = desc->type;
    base->item_size = plan->item.size;
    base->capacity = UPS_MAX_BYTES / base->item_size;
    ups_plan_summarize(base, "%s in %s, from Philox4x32-10; %s", name, ups_type_name(desc->type),
                       base->device->code_path);
    return class_of(plan)->init ? class_of(plan)->init(plan) : UPS_OK;
}

ups_status ups_plan_random(ups_plan *plan, ups_device *device, const ups_random_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_random), __func__, init,
                              desc);
}

static ups_status set_integer_law(const ups_random_plan *plan, const char *params,
                                  ups_random_law *law)
{
    if (!params)
        return ups_fail(UPS_ERROR_ARGUMENT, "uniform integers need their bounds in `params`");
    const size_t size = plan->item.size;
    const ups_type type = plan->item.type;
    const uint64_t sign = (uint64_t)(type == UPS_I32 || type == UPS_I64) << (8 * size - 1);
    uint64_t high = 0;
    memcpy(&law->low, params, size);
    memcpy(&high, params + size, size);
    law->span = (high ^ sign) - (law->low ^ sign) + 1;
    if ((high ^ sign) < (law->low ^ sign))
        return ups_fail(UPS_ERROR_ARGUMENT, "the high bound is below the low one");
    return UPS_OK;
}

static ups_status set_real_law(const ups_random_plan *plan, const void *params, ups_random_law *law)
{
    const bool is_wide = plan->item.size == sizeof(double);
    double given[] = {0, 1};
    for (size_t i = 0; params && i < 2; i++)
        given[i] = is_wide ? ((const double *)params)[i] : ((const float *)params)[i];
    *law = (ups_random_law){.start = given[0], .scale = given[1]};
    if (plan->distribution == UPS_RANDOM_NORMAL)
        return isfinite(law->start) && isfinite(law->scale) && law->scale >= 0
                   ? UPS_OK
                   : ups_fail(UPS_ERROR_ARGUMENT,
                              "the mean is %g and the deviation %g; both must be finite, and the "
                              "second 0 or more",
                              given[0], given[1]);
    law->scale = is_wide ? given[1] - given[0] : (float)given[1] - (float)given[0];
    law->most =
        is_wide ? nextafter(given[1], given[0]) : nextafterf((float)given[1], (float)given[0]);
    if (!isfinite(law->scale) || law->scale < 0)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "the bounds are %g and %g; they must be in order, and a finite way apart",
                        given[0], given[1]);
    return UPS_OK;
}

static ups_status set_law(const ups_random_plan *plan, const void *params, ups_random_law *law)
{
    UPS_TRY(ups_check_aligned((ups_span){"params", params, 0}, plan->item.alignment));
    if (plan->form == UPS_FORM_BITS)
        return params ? ups_fail(UPS_ERROR_ARGUMENT, "random bits take no `params`") : UPS_OK;
    return ups_is_integer(plan->item.type) ? set_integer_law(plan, params, law)
                                           : set_real_law(plan, params, law);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    ups_random_plan *plan = (ups_random_plan *)base;
    const ups_random_args *args = given;
    const size_t size = plan->item.size;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(ups_check_count("count", args->count, size));
    const ups_span out = {"out", args->out, args->count * size};
    const ups_span sequence = {"sequence_at", args->sequence_at, sizeof(uint64_t)};
    UPS_TRY(ups_check_present(out, plan->item.alignment));
    UPS_TRY(ups_check_aligned(sequence, sizeof(uint64_t)));
    UPS_TRY(ups_check_apart(out, sequence));

    const size_t per_block = ups_block_yield(plan->form) / size;
    ups_draw draw = {.out = args->out,
                     .first_block = args->block + args->first / per_block,
                     .skipped = args->first % per_block * size,
                     .sequence = args->sequence,
                     .sequence_at = args->sequence_at};
    draw.end = draw.skipped + out.bytes;
    for (uint32_t round = 0; round < UPS_PHILOX_ROUNDS; round++) {
        draw.keys[round][0] = (uint32_t)args->seed + round * 0x9e3779b9U;
        draw.keys[round][1] = (uint32_t)(args->seed >> 32) + round * 0xbb67ae85U;
    }
    UPS_TRY(set_law(plan, args->params, &draw.law));
    return args->count > 0 ? class_of(plan)->run(plan, &draw, args->stream) : UPS_OK;
}

ups_status ups_random_with(ups_plan plan, const ups_random_args *args)
{
    return ups_enter_run(plan, "random", "ups_random", run, args);
}

ups_status ups_random(ups_plan plan, void *out, size_t count, uint64_t seed, uint64_t first,
                      ups_stream stream)
{
    return ups_random_with(plan, &(ups_random_args){out, count, seed, first, .stream = stream});
}
