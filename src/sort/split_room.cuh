/* The shared memory of a block that counts or splits a chunk. */
#ifndef UPS_SORT_SPLIT_ROOM_CUH
#define UPS_SORT_SPLIT_ROOM_CUH

#include "sort/ruler.cuh"

#define UPS_SLOTS      UPS_SLOTS_FOR(UPS_TILE, UPS_GROUP)
#define UPS_MARK_WORDS UPS_MARK_WORDS_FOR(UPS_SLOTS, UPS_GROUP)

/* Where a digit's keys end in the staged tile. */
typedef struct ups_cursor {
    uint16_t end;
    uint16_t foreign; /* The slots at the start of the unfinished group that are another chunk's. */
} ups_cursor;

typedef struct ups_split_room {
    ups_counters counters;
    union {
        ups_bins bins; /* While the ruler is made. */
        alignas(64) ups_word keys[UPS_SLOTS];
    };
    alignas(64) ups_value values[UPS_VALUE_BYTES ? UPS_SLOTS : UPS_GROUP];
    /* Of a group that is not written whole: its digit, above a bit for each slot to leave out. */
    alignas(16) uint16_t marks[2 * UPS_MARK_WORDS];
    uint64_t moves[UPS_DIGITS];      /* From a slot to a position in the range. */
    uint64_t begins[UPS_DIGITS + 2]; /* Of the buckets, in the range. */
    ups_cursor cursors[UPS_DIGITS];
    uint32_t slots;
    ups_ruler ruler;
} ups_split_room;

UPS_INLINE ups_split_room *ups_room_to_split(void)
{
    return (ups_split_room *)ups_shared_memory;
}

#endif
