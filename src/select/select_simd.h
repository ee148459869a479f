/* The loops of this folder's primitives for each SIMD level. Marks are a bit for each item. */
#ifndef UPS_SELECT_SELECT_SIMD_H
#define UPS_SELECT_SELECT_SIMD_H

#include "cpu/level.h"

#define UPS_MARKS_IN_WORD 64

/* How far past what they give `compress` and `repeat` may write. */
#define UPS_SPILL_BYTES 128

/* Runs that are being decoded. */
typedef struct ups_repeats {
    const char *values, *lengths; /* Of the run in hand. */
    size_t size, length_size;
    size_t usual_bytes; /* That a run makes. */
    uint64_t done;      /* Of its items. */
} ups_repeats;

/* Sizes are 1, 2, 4 or 8 bytes, at any address, unless a loop says otherwise. */
typedef struct ups_select_loops {
    /* These two clear the last word's other bits, and give the number of marks. */
    size_t (*mark_flagged)(uint64_t *marks, const char *flags, size_t count, size_t size);
    /*
     * Marks the items, of `values` values each, that differ from the one before. It reads the item
     * before the first too. `infinity` is as in generic/equality.h.
     */
    size_t (*mark_heads)(uint64_t *marks, const char *items, size_t count, size_t size,
                         size_t values, uint64_t infinity);
    size_t (*count_marks)(const uint64_t *marks, size_t count);
    /* Copies the marked items. */
    void (*compress)(char *to, const char *items, const uint64_t *marks, size_t count, size_t size);
    /* Writes the places of the `marked` marks of up to UPS_MOST_PLACES items. It may spill. */
    void (*list)(uint16_t *places, const uint64_t *marks, size_t count, size_t marked);
    /* Copies the items, of any size, at `places`. From memory, it prefetches the next few too. */
    void (*gather)(char *to, const char *items, const uint16_t *places, size_t count, size_t size,
                   bool from_memory);
    void (*reverse)(void *items, size_t count, size_t size);
    /* These write integers of 4 or 8 bytes: first + places[i], and places[i + 1] - places[i]. */
    void (*add)(void *to, const uint16_t *places, size_t count, size_t size, uint64_t first);
    void (*subtract)(void *to, const uint16_t *places, size_t count, size_t size);
} ups_select_loops;

typedef struct ups_decode_loops {
    /* The sum of up to 2^23 unsigned lengths of 4 or 8 bytes, or UINT64_MAX if one is too long. */
    uint64_t (*sum)(const void *lengths, size_t count, size_t size, uint64_t longest);
    /* Writes the next `count` items, of any size, which the runs must have. Narrow ones spill. */
    void (*repeat)(char *to, ups_repeats *runs, size_t count);
} ups_decode_loops;

#define UPS_MOST_PLACES  4096
#define UPS_GATHER_AHEAD 32

UPS_DECLARE_LEVELS(ups_select_loops, ups_select_loops);
UPS_DECLARE_LEVELS(ups_decode_loops, ups_decode_loops);

static inline bool ups_is_narrow(size_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

#endif
