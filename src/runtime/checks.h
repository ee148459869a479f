/* Checks on arguments that every primitive makes. */
#ifndef UPS_RUNTIME_CHECKS_H
#define UPS_RUNTIME_CHECKS_H

#include "runtime/status.h"

#include <stddef.h>
#include <stdint.h>

#define UPS_RESERVED_WORDS 8

/* The memory behind one argument. An absent one has a NULL start. */
typedef struct ups_span {
    const char *name;
    const void *start;
    size_t bytes;
} ups_span;

ups_status ups_check_reserved(const char *name, const uint64_t reserved[UPS_RESERVED_WORDS]);

ups_status ups_check_count(const char *name, size_t count, size_t item_size);

/* The span may be absent. */
ups_status ups_check_aligned(ups_span span, size_t alignment);

/* The span may be absent only if it is empty. */
ups_status ups_check_present(ups_span span, size_t alignment);

ups_status ups_check_apart(ups_span a, ups_span b);

#endif
