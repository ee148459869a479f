/* The text plans' steps for each SIMD level. */
#ifndef UPS_TEXT_STEPS_SIMD_H
#define UPS_TEXT_STEPS_SIMD_H

#include "cpu/level.h"
#include "text/steps_launch.h"

typedef void ups_step_loop(const void *arguments, size_t first_unit, size_t end_unit);

typedef struct ups_text_loops {
    ups_step_loop *steps[UPS_STEP_KINDS];
} ups_text_loops;

UPS_DECLARE_LEVELS(ups_text_loops, ups_text_loops);

#endif
