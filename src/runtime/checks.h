/* Checks on arguments that every primitive makes. Inline, since a small run is over in 100 ns. */
#ifndef UPS_RUNTIME_CHECKS_H
#define UPS_RUNTIME_CHECKS_H

#include "runtime/status.h"

#include <upsweep/plan.h>

#define UPS_RESERVED_WORDS 8

/* The memory behind one argument. An absent one has a NULL start. */
typedef struct ups_span {
    const char *name;
    const void *start;
    size_t bytes;
} ups_span;

static inline ups_status ups_check_reserved(const char *name,
                                            const uint64_t reserved[UPS_RESERVED_WORDS])
{
    uint64_t bits = 0;
    for (int i = 0; i < UPS_RESERVED_WORDS; i++)
        bits |= reserved[i];
    if (bits != 0)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%s.reserved is not zero: zero the struct first, or, if the program was "
                        "built for a later Upsweep than " UPS_VERSION ", upgrade the library",
                        name);
    return UPS_OK;
}

static inline ups_status ups_check_count(const char *name, size_t count, size_t item_size)
{
    size_t bytes;
    if (count > UPS_MAX_BYTES || __builtin_mul_overflow(count, item_size, &bytes) ||
        bytes > UPS_MAX_BYTES)
        return ups_fail(UPS_ERROR_ARGUMENT, "%s is %zu items of %zu bytes, over the limit of 1 TiB",
                        name, count, item_size);
    return UPS_OK;
}

/* The span may be absent. */
static inline ups_status ups_check_aligned(ups_span span, size_t alignment)
{
    if ((uintptr_t)span.start & (alignment - 1))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "`%s` (%p) is not aligned to %zu bytes, as its type needs", span.name,
                        span.start, alignment);
    return UPS_OK;
}

/* The span may be absent only if it is empty. */
static inline ups_status ups_check_present(ups_span span, size_t alignment)
{
    if (!span.start && span.bytes > 0)
        return ups_fail(UPS_ERROR_ARGUMENT, "`%s` is NULL", span.name);
    return ups_check_aligned(span, alignment);
}

static inline ups_status ups_check_apart(ups_span a, ups_span b)
{
    const uintptr_t a_start = (uintptr_t)a.start;
    const uintptr_t b_start = (uintptr_t)b.start;
    if (a.start && b.start && a.bytes > 0 && b.bytes > 0 && a_start < b_start + b.bytes &&
        b_start < a_start + a.bytes)
        return ups_fail(UPS_ERROR_ARGUMENT, "`%s` overlaps `%s`; give them separate memory", a.name,
                        b.name);
    return UPS_OK;
}

/* `arrays` are all others of the run. */
static inline ups_status ups_check_workspace(const ups_workspace *workspace, const ups_span *arrays,
                                             size_t count)
{
    const ups_span scratch = {"workspace.memory", workspace->memory, workspace->bytes};
    UPS_TRY(ups_check_aligned(scratch, 16));
    for (size_t i = 0; scratch.start && i < count; i++)
        UPS_TRY(ups_check_apart(arrays[i], scratch));
    const ups_allocator *allocator = workspace->allocator;
    if (allocator && !(allocator->allocate && allocator->release))
        return ups_fail(UPS_ERROR_ARGUMENT, "an allocator needs both `allocate` and `release`");
    return UPS_OK;
}

#endif
