/*
 * For libraries built on this one: handles and failures that behave as Upsweep's own do.
 */
#ifndef UPSWEEP_EXTENSION_H
#define UPSWEEP_EXTENSION_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ups_extension_desc {
    const char *kind; /**< Required. It must outlive the plan. */
    void *state;
    void (*destroy)(void *state); /**< Optional. Called once no run is left. */
    const char *summary;          /**< This and the types are for ups_plan_describe. Copied. */
    ups_type out_type, accumulator;
    uint64_t reserved[8];
} ups_extension_desc;

/** One run. It may change `*scratch_bytes`, which is what ups_plan_describe reports. */
typedef ups_status ups_extension_run(void *state, void *context, size_t *scratch_bytes);

/**
 * Gives the caller's own state a handle, which keeps the device open, and which ups_plan_destroy,
 * ups_plan_describe and ups_live_plans serve. On failure `*plan` is 0, and `destroy` is not called.
 */
UPS_API ups_status ups_plan_extension(ups_plan *plan, ups_device *device,
                                      const ups_extension_desc *desc);

/**
 * Returns what `run` does for the plan's state, which no thread can destroy meanwhile. A GPU's
 * context is current during it, as other CUDA libraries need.
 *
 * @return UPS_ERROR_HANDLE unless the plan is a live extension of this kind.
 */
UPS_API ups_status ups_extension(ups_plan plan, const char *kind, ups_extension_run *run,
                                 void *context);

/**
 * Without a callback: gives the state, which no thread can destroy until `*hold` is released. It
 * leaves the current context alone. On failure both outputs are NULL.
 */
UPS_API ups_status ups_extension_hold(ups_plan plan, const char *kind, void **state, void **hold);

/** NULL is ignored. */
UPS_API ups_status ups_extension_release(void *hold);

/** Makes a copy of `message` this thread's ups_last_error, and returns `status`. */
UPS_API ups_status ups_set_error(ups_status status, const char *message);

#ifdef __cplusplus
}
#endif

#endif
