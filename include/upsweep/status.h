/* Statuses, messages and the library's version. */
#ifndef UPSWEEP_STATUS_H
#define UPSWEEP_STATUS_H

#define UPS_VERSION "0.1.0"

#ifndef UPS_API
#define UPS_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** What a call returns. A number keeps its meaning in every later release. */
typedef enum ups_status {
    UPS_OK = 0,
    UPS_ERROR_ARGUMENT = 1,    /**< Refused before any work; outputs are untouched. */
    UPS_ERROR_HANDLE = 2,      /**< A destroyed, foreign or wrong-kind handle. */
    UPS_ERROR_MEMORY = 3,      /**< Out of host or device memory. */
    UPS_ERROR_UNAVAILABLE = 4, /**< No such device, or its driver or compiler cannot be used. */
    UPS_ERROR_COMPILE = 5,     /**< A mistake in C text; the message is the compiler's. */
    UPS_ERROR_CAPTURE = 6,     /**< The call would wait or allocate during graph capture. */
    UPS_ERROR_DATA = 7,        /**< A run met bad data; see ups_plan_check. */
    UPS_ERROR_DEVICE = 8       /**< The driver reported a failure. */
} ups_status;

/**
 * The cause and cure of this thread's latest failure, or "" if it has had none.
 *
 * The text stays valid until the thread's next call into the library.
 */
UPS_API const char *ups_last_error(void);

/** The enumerator's name, such as "UPS_ERROR_MEMORY". */
UPS_API const char *ups_status_name(ups_status status);

/** The UPS_VERSION that the loaded library was built with. */
UPS_API const char *ups_version(void);

#ifdef __cplusplus
}
#endif

#endif
