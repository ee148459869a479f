/* Checks and plans tridiagonal solves. */
#include "tridiagonal/tridiagonal.h"

#include "runtime/checks.h"
#include "runtime/entry.h"
#include "runtime/numbers.h"

enum { USUAL_CAPACITY = 1 << 22 };

static const ups_tridiagonal_class *class_of(const ups_plan_base *plan)
{
    return (const ups_tridiagonal_class *)plan->class;
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_tridiagonal_plan *plan = (ups_tridiagonal_plan *)base;
    const ups_tridiagonal_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    if (desc->type != UPS_F32 && desc->type != UPS_F64)
        return ups_fail(UPS_ERROR_ARGUMENT, "a tridiagonal system's `type` must be f32 or f64");
    base->out_type = base->accumulator = desc->type;
    base->item_size = ups_type_size(desc->type);
    UPS_TRY(ups_check_count("capacity", desc->capacity, base->item_size));
    base->capacity = desc->capacity ? desc->capacity : USUAL_CAPACITY;
    plan->interleaved = desc->interleaved;
    ups_plan_summarize(base, "%s tridiagonal systems of %s; %s",
                       desc->interleaved ? "interleaved" : "contiguous", ups_type_name(desc->type),
                       base->device->code_path);
    return class_of(base)->init ? class_of(base)->init(plan) : UPS_OK;
}

ups_status ups_plan_tridiagonal(ups_plan *plan, ups_device *device,
                                const ups_tridiagonal_desc *desc)
{
    return ups_enter_planning(plan, device, UPS_CLASS_FOR(device, ups_tridiagonal), __func__, init,
                              desc);
}

static ups_status check_arrays(const ups_tridiagonal_args *args, size_t item_size)
{
    enum { OUTPUTS = 2 };
    const size_t bytes = args->size * args->systems * item_size;
    const size_t matrix_bytes = args->one_matrix && bytes > 0 ? args->size * item_size : bytes;
    const ups_span arrays[] = {{"singular", args->singular, args->singular ? args->systems : 0},
                               {"x", args->x, bytes},
                               {"lower", args->lower, matrix_bytes},
                               {"diagonal", args->diagonal, matrix_bytes},
                               {"upper", args->upper, matrix_bytes},
                               {"rhs", args->rhs, bytes}};
    for (size_t i = 1; i < UPS_COUNT_OF(arrays); i++) {
        UPS_TRY(ups_check_present(arrays[i], item_size));
        for (size_t output = 0; output < ups_min(i, OUTPUTS); output++)
            UPS_TRY(ups_check_apart(arrays[output], arrays[i]));
    }
    return ups_check_workspace(&args->workspace, arrays, UPS_COUNT_OF(arrays));
}

static ups_status run(ups_plan_base *base, const void *given)
{
    ups_tridiagonal_plan *plan = (ups_tridiagonal_plan *)base;
    const ups_tridiagonal_args *args = given;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    UPS_TRY(ups_check_count("size", args->size, base->item_size));
    UPS_TRY(ups_check_count("systems", args->systems, ups_max(args->size, 1) * base->item_size));
    UPS_TRY(check_arrays(args, base->item_size));
    if (args->systems == 0)
        return UPS_OK;
    const ups_batch batch = {args->x,           args->lower,     args->diagonal, args->upper,
                             args->rhs,         args->singular,  args->size,     args->systems,
                             plan->interleaved, args->one_matrix};
    return class_of(base)->run(plan, &batch, args);
}

ups_status ups_tridiagonal_with(ups_plan plan, const ups_tridiagonal_args *args)
{
    return ups_enter_run(plan, "tridiagonal", "ups_tridiagonal", run, args);
}

ups_status ups_tridiagonal(ups_plan plan, void *x, const void *lower, const void *diagonal,
                           const void *upper, const void *rhs, size_t size, size_t systems,
                           ups_stream stream)
{
    return ups_tridiagonal_with(plan, &(ups_tridiagonal_args){.x = x,
                                                              .lower = lower,
                                                              .diagonal = diagonal,
                                                              .upper = upper,
                                                              .rhs = rhs,
                                                              .size = size,
                                                              .systems = systems,
                                                              .stream = stream});
}
