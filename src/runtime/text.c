#include "runtime/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *ups_text_extend(ups_text *text, size_t size)
{
    char *grown = text->failed ? NULL : realloc(text->bytes, text->size + size + 1);
    if (!grown) {
        text->failed = true;
        return NULL;
    }
    text->bytes = grown;
    text->size += size;
    grown[text->size] = '\0';
    return grown + text->size - size;
}

void ups_text_append(ups_text *text, const void *bytes, size_t size)
{
    char *end = ups_text_extend(text, size);
    if (end)
        memcpy(end, bytes, size);
}

void ups_text_print(ups_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *end = ups_text_extend(text, size);
    if (!end)
        return;
    va_start(arguments, format);
    vsnprintf(end, size + 1, format, arguments);
    va_end(arguments);
}

void ups_text_free(ups_text *text)
{
    free(text->bytes);
    *text = (ups_text){0};
}
