/* A failure is worded once, where the facts are known, and then handed upward. */
#ifndef UPS_RUNTIME_STATUS_H
#define UPS_RUNTIME_STATUS_H

#include <upsweep/status.h>

/* Long enough for a compiler's first several errors. */
#define UPS_MESSAGE_BYTES 4096

#define UPS_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

/* Replaces this thread's message. The arguments may include the old one. */
void ups_set_message(const char *format, ...) UPS_PRINTF(1, 2) __attribute__((cold));

#define ups_fail(status, ...) (ups_set_message(__VA_ARGS__), (status))

#define ups_fail_memory() ups_fail(UPS_ERROR_MEMORY, "out of host memory")

#define UPS_TRY(call)                                                                              \
    do {                                                                                           \
        const ups_status tried = (call);                                                           \
        if (tried != UPS_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

/* For the pointer arguments of public functions. */
#define UPS_REQUIRE(pointer)                                                                       \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return ups_fail(UPS_ERROR_ARGUMENT, "%s: `%s` is NULL", __func__, #pointer);           \
    } while (0)

#define UPS_UNTIL_RETURN(cleaner) __attribute__((cleanup(cleaner)))

#endif
