/*
 * The small passes that turn CUDPP's layouts into Upsweep's, and its random generator. On a GPU a
 * step is a map. On the CPU it is a loop that is built in, so that no program needs a compiler.
 */
#ifndef CUDPP_STEPS_H
#define CUDPP_STEPS_H

#include "items.h"
#include "object.h"

#define CUDPP_CUSTOM cudpp_clamp(by.f(x), by.lastBucket) /* Only for the CPU. */

/* Each has the types of its output, of its input `x` and of its scalar `by`, and item i's value. */
#define CUDPP_STEPS(X)                                                                             \
    X(label_8, uint8_t, uint32_t, cudpp_bucketing, cudpp_bucket_of(x, by))                         \
    X(label_16, uint16_t, uint32_t, cudpp_bucketing, cudpp_bucket_of(x, by))                       \
    X(label_32, uint32_t, uint32_t, cudpp_bucketing, cudpp_bucket_of(x, by))                       \
    X(custom_label_8, uint8_t, uint32_t, CUDPPLabelling, CUDPP_CUSTOM)                             \
    X(custom_label_16, uint16_t, uint32_t, CUDPPLabelling, CUDPP_CUSTOM)                           \
    X(custom_label_32, uint32_t, uint32_t, CUDPPLabelling, CUDPP_CUSTOM)                           \
    X(random_groups, cudpp_group, cudpp_group, cudpp_drawing, cudpp_draw(i, by))                   \
    X(random_words, uint32_t, uint32_t, cudpp_drawing, cudpp_draw(0, by).words[i])

typedef struct cudpp_step cudpp_step;

#define CUDPP_DECLARE_STEP(name, ...) extern const cudpp_step cudpp_##name;
CUDPP_STEPS(CUDPP_DECLARE_STEP)

/* Makes the step's map, so that its first run need not. */
ups_status cudpp_ready_step(cudpp_object *plan, const cudpp_step *step);

/* `in` has `count` items, even if the step does not read them. `out` may be `in`. */
ups_status cudpp_run_step(cudpp_object *plan, const cudpp_step *step, void *out, const void *in,
                          const void *by, size_t count);

#endif
