#include "runtime/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[UPS_MESSAGE_BYTES];

void ups_set_message(const char *format, ...)
{
    char text[sizeof message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

const char *ups_last_error(void)
{
    return message;
}

const char *ups_status_name(ups_status status)
{
    static const char *const names[] = {
        [UPS_OK] = "UPS_OK",
        [UPS_ERROR_ARGUMENT] = "UPS_ERROR_ARGUMENT",
        [UPS_ERROR_HANDLE] = "UPS_ERROR_HANDLE",
        [UPS_ERROR_MEMORY] = "UPS_ERROR_MEMORY",
        [UPS_ERROR_UNAVAILABLE] = "UPS_ERROR_UNAVAILABLE",
        [UPS_ERROR_COMPILE] = "UPS_ERROR_COMPILE",
        [UPS_ERROR_CAPTURE] = "UPS_ERROR_CAPTURE",
        [UPS_ERROR_DATA] = "UPS_ERROR_DATA",
        [UPS_ERROR_DEVICE] = "UPS_ERROR_DEVICE",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "an unknown status";
}

const char *ups_version(void)
{
    return UPS_VERSION;
}
