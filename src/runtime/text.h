/* A growing run of bytes, always followed by a NUL. A zeroed one is empty. */
#ifndef UPS_RUNTIME_TEXT_H
#define UPS_RUNTIME_TEXT_H

#include "runtime/status.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct ups_text {
    char *bytes;
    size_t size;
    bool failed; /* Running out of memory is remembered, so that one check follows many appends. */
} ups_text;

/* Adds `size` bytes for the caller to fill. NULL once the text has failed. */
char *ups_text_extend(ups_text *text, size_t size);
void ups_text_append(ups_text *text, const void *bytes, size_t size);
void ups_text_print(ups_text *text, const char *format, ...) UPS_PRINTF(2, 3);
void ups_text_free(ups_text *text);

static inline ups_status ups_text_status(const ups_text *text)
{
    return text->failed ? ups_fail_memory() : UPS_OK;
}

static inline const char *ups_text_string(const ups_text *text)
{
    return text->bytes ? text->bytes : "";
}

#endif
