/* The sort kernels' own arguments, their work lists, and the size of their shared memory. */
#ifndef UPS_SORT_SORT_LAUNCH_H
#define UPS_SORT_SORT_LAUNCH_H

#include "cuda/launch.h"

#define UPS_DIGIT_BITS 8
#define UPS_DIGITS     (1 << UPS_DIGIT_BITS)

/*
 * A sample can mislead, so only the first levels take one. Of any two others in a row, one settles
 * a digit. The last levels only finish or copy.
 */
#define UPS_SAMPLED_LEVELS 4
#define UPS_MOST_LEVELS    (UPS_SAMPLED_LEVELS + 2 * 64 / UPS_DIGIT_BITS + 3)

/* The blocks that check offsets. */
#define UPS_MOST_CHECKERS 256

/* The censuses that one launch can add up. */
#define UPS_MOST_SUMMED 288

/* Where a range's keys and values lie now. */
typedef enum ups_array { UPS_IN, UPS_OUT, UPS_SPARE, UPS_ARRAYS } ups_array;

/* Keys that one block sorts on chip: a single range, or several whole segments. */
typedef struct ups_piece {
    _Alignas(16) uint64_t begin;
    uint32_t count, array;
    uint64_t first_segment, segments;
} ups_piece;

/* One block's part of a range that is too long for that. */
typedef struct ups_chunk {
    _Alignas(16) uint64_t begin; /* Of the range. */
    uint64_t count;
    uint32_t length; /* Of each chunk but the last. */
    uint32_t index, chunks;
    uint8_t array;
    uint8_t bits; /* Its keys differ only in this many low bits. An input's is a guess. */
    bool by_quantiles;
} ups_chunk;

/* What a chunk holds. */
typedef struct ups_census {
    uint32_t counts[UPS_DIGITS];
    uint64_t any, all; /* The bits that are set in any key, and in all. */
} ups_census;

/* The lengths of a level's lists, and how far the blocks have come with them. */
typedef struct ups_level {
    uint32_t chunks, long_loners, short_loners, pieces;
    uint32_t drawn, counted, done;
    bool is_counted; /* By an earlier launch. */
} ups_level;

typedef struct ups_sort_state {
    ups_level levels[UPS_MOST_LEVELS];
    uint64_t count; /* The true one, or 0 after a fault. */
    uint8_t verdicts[UPS_MOST_CHECKERS];
} ups_sort_state;

typedef struct ups_sort_lists {
    ups_chunk *chunks;
    ups_chunk *loners; /* Short ones are listed from the end, and drawn after the long. */
    ups_piece *pieces;
} ups_sort_lists;

typedef struct ups_sort_launch {
    void *keys[UPS_ARRAYS], *values[UPS_ARRAYS];
    const void *offsets;
    uint64_t segments, columns;

    ups_sort_state *state;   /* NULL if the whole input is one piece. */
    ups_sort_lists lists[2]; /* Levels take turns with them. */
    void *ruler;             /* Of a whole input. */
    ups_census *censuses;    /* One for each chunk of a level. */

    uint32_t chunk_keys, most_chunks; /* Chunks are longer only to keep a range to the most. */
    uint32_t lone_keys;               /* A range up to this is left to one block alone. */
    uint32_t piece_keys;              /* Neighbours are packed together up to this. */
    uint32_t window_keys;             /* Segments that start in one window share a piece. */
    uint32_t most_loners, checkers;

    uint32_t pass; /* Of a counting sort. One by a single digit can tell where each starts. */
    void *starts;
    uint32_t start_count, start_bytes;

    bool sums_censuses; /* A whole input's become running sums, in a launch of its own. */
    bool gives_keys, in_place, misaligned;
} ups_sort_launch;

/* For values that follow their indices at the end. Without indices it is a plain copy. */
typedef struct ups_follow_launch {
    void *out;
    const void *in, *indices;
    const ups_sort_state *state;
    uint32_t word_bytes;
} ups_follow_launch;

/* A warp has a row of counters, and one row more is room for their padding. */
#define UPS_COUNTERS_FOR(threads) (((threads) / UPS_WARP + 1) * UPS_DIGITS)

/* In a staged tile, each digit may hold part of a group over, and leave part of one empty. */
#define UPS_SLOTS_FOR(tile, group)       ((tile) + 2 * ((group)-1) * UPS_DIGITS)
#define UPS_MARK_WORDS_FOR(slots, group) ((slots) / (group) / 2)

/* A thread looks after more bins than it has keys, in an odd number of pairs. */
#define UPS_BIN_PAIRS_FOR(rows) (((rows) / 2 + 1) | 1)

/* A ruler has a byte for each bin, and this many more. */
#define UPS_RULER_HEAD_BYTES 32

/* The words at each end of a piece's own. */
#define UPS_MARGIN 16

#endif
