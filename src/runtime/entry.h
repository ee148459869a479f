/* The frame around every primitive's two public entry points. Inline, for small runs' sake. */
#ifndef UPS_RUNTIME_ENTRY_H
#define UPS_RUNTIME_ENTRY_H

#include "runtime/plan.h"
#include "runtime/trace.h"

/* Takes a primitive's descriptor, or the arguments of its run. */
typedef ups_status ups_plan_step(ups_plan_base *plan, const void *given);

/* `range` names the call for profilers. */
static inline ups_status ups_enter_planning(ups_plan *plan, ups_device *device,
                                            const ups_plan_class *class, const char *range,
                                            ups_plan_step *init, const void *desc)
{
    UPS_REQUIRE(plan);
    *plan = 0;
    UPS_REQUIRE(device);
    UPS_REQUIRE(desc);
    ups_plan_base *made;
    UPS_TRY(ups_plan_create(&made, class, device));
    ups_trace_begin(range);
    const ups_status status = init(made, desc);
    ups_trace_end();
    return ups_plan_publish(plan, made, status);
}

static inline ups_status ups_enter_run(ups_plan plan, const char *kind, const char *range,
                                       ups_plan_step *run, const void *args)
{
    UPS_REQUIRE(args);
    ups_plan_base *found;
    UPS_TRY(ups_plan_acquire(&found, plan, kind));
    ups_trace_begin(range);
    const ups_status status = run(found, args);
    ups_trace_end();
    ups_plan_release(found);
    return status;
}

#endif
