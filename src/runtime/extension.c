/* Plans whose state and runs are another library's. */
#include "runtime/checks.h"
#include "runtime/entry.h"

#include <upsweep/extension.h>

typedef struct extension_plan {
    ups_plan_base base;
    ups_plan_class class; /* Each has its own, for the sake of its kind. */
    void *state;
    void (*destroy)(void *state);
} extension_plan;

typedef struct extension_call {
    ups_extension_run *run;
    void *context;
    extension_plan *plan;
} extension_call;

static void destroy(ups_plan_base *base)
{
    const extension_plan *plan = (const extension_plan *)base;
    if (plan->destroy)
        plan->destroy(plan->state);
}

static ups_status init(ups_plan_base *base, const void *given)
{
    extension_plan *plan = (extension_plan *)base;
    const ups_extension_desc *desc = given;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    if (!desc->kind)
        return ups_fail(UPS_ERROR_ARGUMENT, "an extension needs a `kind`");
    plan->class = *base->class;
    plan->class.kind = desc->kind;
    plan->state = desc->state;
    base->class = &plan->class;
    base->out_type = desc->out_type;
    base->accumulator = desc->accumulator;
    base->item_size = 1;
    ups_plan_summarize(base, "%s", desc->summary ? desc->summary : desc->kind);
    return UPS_OK;
}

ups_status ups_plan_extension(ups_plan *plan, ups_device *device, const ups_extension_desc *desc)
{
    static const ups_plan_class class = {"extension", sizeof(extension_plan), destroy, NULL};
    UPS_TRY(ups_enter_planning(plan, device, &class, __func__, init, desc));
    /* Only now, so that the state is still the caller's after any failure. */
    ups_plan_base *made;
    UPS_TRY(ups_plan_acquire(&made, *plan, NULL));
    ((extension_plan *)made)->destroy = desc->destroy;
    ups_plan_release(made);
    return UPS_OK;
}

static ups_status run_state(void *given)
{
    const extension_call *call = given;
    const size_t before = call->plan->base.scratch_bytes;
    size_t after = before;
    const ups_status status = call->run(call->plan->state, call->context, &after);
    if (after != before)
        call->plan->base.scratch_bytes = after;
    return status;
}

static ups_status check_class(const ups_plan_base *base)
{
    if (base->class->destroy != destroy)
        return ups_fail(UPS_ERROR_HANDLE, "this %s plan is not an extension", base->class->kind);
    return UPS_OK;
}

static ups_status run_extension(ups_plan_base *base, const void *given)
{
    UPS_TRY(check_class(base));
    const ups_backend *backend = base->device->backend;
    extension_call call = *(const extension_call *)given;
    call.plan = (extension_plan *)base;
    return backend->call_in_context ? backend->call_in_context(base->device, run_state, &call)
                                    : run_state(&call);
}

ups_status ups_extension(ups_plan plan, const char *kind, ups_extension_run *run, void *context)
{
    UPS_REQUIRE(kind);
    UPS_REQUIRE(run);
    return ups_enter_run(plan, kind, kind, run_extension, &(extension_call){run, context, NULL});
}

ups_status ups_extension_hold(ups_plan plan, const char *kind, void **state, void **hold)
{
    UPS_REQUIRE(state);
    UPS_REQUIRE(hold);
    *state = *hold = NULL;
    UPS_REQUIRE(kind);
    ups_plan_base *found;
    UPS_TRY(ups_plan_acquire(&found, plan, kind));
    const ups_status status = check_class(found);
    if (status != UPS_OK) {
        ups_plan_release(found);
        return status;
    }
    *state = ((extension_plan *)found)->state;
    *hold = found;
    return UPS_OK;
}

ups_status ups_extension_release(void *hold)
{
    if (hold)
        ups_plan_release(hold);
    return UPS_OK;
}

ups_status ups_set_error(ups_status status, const char *message)
{
    return ups_fail(status, "%s", message ? message : "");
}
