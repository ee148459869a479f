#include "text/steps_simd.h"

#include "text/crew_simd.h"

#include "generic/text_steps.h"
#include "text/valley_steps.h"

/* With a copy of the arguments, the compiler knows that no store changes them. */
#define DEFINE_LOOP(name, type)                                                                    \
    static void name(const void *arguments, size_t first_unit, size_t end_unit)                    \
    {                                                                                              \
        const type own = *(const type *)arguments;                                                 \
        for (size_t unit = first_unit; unit < end_unit; unit++)                                    \
            ups_##name(&own, unit);                                                                \
    }
#define LIST_LOOP(name, type) name,

UPS_CPU_STEPS(DEFINE_LOOP)

const ups_text_loops UPS_THIS_LEVEL(ups_text_loops) = {{UPS_CPU_STEPS(LIST_LOOP)}};
