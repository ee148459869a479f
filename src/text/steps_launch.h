/* The steps that text plans take between their children's runs, and the arguments of those. */
#ifndef UPS_TEXT_STEPS_LAUNCH_H
#define UPS_TEXT_STEPS_LAUNCH_H

#include "cuda/launch.h"

/* Step `name` is the function ups_name(const type *, size_t unit); see generic/text_steps.h. */
#define UPS_TEXT_STEPS(X)                                                                          \
    X(start_suffixes, ups_suffix_step)                                                             \
    X(key_suffixes, ups_suffix_step)                                                               \
    X(regroup_suffixes, ups_suffix_step)                                                           \
    X(give_ranks, ups_suffix_step)                                                                 \
    X(give_index, ups_suffix_step)                                                                 \
    X(start_strings, ups_string_step)                                                              \
    X(key_strings, ups_string_step)                                                                \
    X(regroup_strings, ups_string_step)                                                            \
    X(merge_strings, ups_string_step)                                                              \
    X(measure_strings, ups_string_step)                                                            \
    X(copy_strings, ups_string_step)                                                               \
    X(mark_groups, ups_round)                                                                      \
    X(close_round, ups_round)                                                                      \
    X(unrotate, ups_link_step)                                                                     \
    X(link_rows, ups_link_step)                                                                    \
    X(explain_links, ups_link_step)                                                                \
    X(sum_up_chunk, ups_recency_step)                                                              \
    X(join_chunks, ups_recency_step)                                                               \
    X(finish_chunk, ups_recency_step)                                                              \
    X(make_code, ups_coding_step)                                                                  \
    X(measure_block, ups_coding_step)                                                              \
    X(write_block, ups_coding_step)                                                                \
    X(seal_frame, ups_coding_step)                                                                 \
    X(open_code, ups_coding_step)                                                                  \
    X(read_block, ups_coding_step)                                                                 \
    X(judge, ups_coding_step)                                                                      \
    X(check_stretch, ups_checksum_step)

/* Those of text/valley_steps.h come after them. */
#define UPS_CPU_STEPS(X)                                                                           \
    UPS_TEXT_STEPS(X)                                                                              \
    X(find_valleys, ups_valley_step)                                                               \
    X(list_valleys, ups_valley_step)                                                               \
    X(start_ridges, ups_valley_step)                                                               \
    X(key_ridges, ups_valley_step)                                                                 \
    X(regroup_ridges, ups_valley_step)                                                             \
    X(name_ridges, ups_valley_step)                                                                \
    X(start_names, ups_suffix_step)                                                                \
    X(locate_valleys, ups_valley_step)                                                             \
    X(give_induced, ups_suffix_step)

#define UPS_NUMBER_STEP(name, type) UPS_STEP_##name,
typedef enum ups_text_step { UPS_CPU_STEPS(UPS_NUMBER_STEP) UPS_STEP_KINDS } ups_text_step;

#define UPS_ROW      32 /* Items whose marks share a word. */
#define UPS_SYMBOLS  256
#define UPS_PAD_UNIT 4096

/* Bit masks over a row of the sorted list. */
typedef struct ups_marks {
    uint32_t heads; /* The first of each new group. */
    uint32_t fresh; /* Those heads that were none before. */
    uint32_t kept;  /* Those that are not alone in theirs. */
} ups_marks;

typedef struct ups_tally {
    uint64_t items, rows, groups;
    uint64_t swept_rows; /* The rows, once for each sweep. */
} ups_tally;

/* The items that are still tied, group after group. */
typedef struct ups_tied {
    uint32_t *items;
    uint32_t *slots; /* Twice the place in the result, plus 1 at a group's head. */
    ups_tally *tally;
} ups_tied;

/* One round of text/refine.h. */
typedef struct ups_round {
    ups_tied list, next; /* The first list is one group of all items, without slots or a tally. */
    uint64_t count;      /* Of all items. */
    void *keys;
    bool has_wide_keys;
    uint64_t end_mask, end_value; /* A wide key with other bits here is tied with nothing. */
    ups_marks *marks;
    uint64_t *sums;       /* For each row, and then before it: kept items + 2^32 * kept groups. */
    uint32_t *last_heads; /* Likewise, the slot of the latest head. */
    uint64_t *total;
    uint32_t *offsets; /* Of the list's groups, and then as many empty ones as make `segments`. */
    uint64_t segments;
    uint32_t sweeps, swept_items; /* Regrouping goes over the list once for each range of items. */
} ups_round;

typedef struct ups_suffix_step {
    ups_round round;
    const uint8_t *text;
    const uint32_t *names; /* Or else a text of these. */
    uint32_t name_bits;
    uint32_t *ranks;
    uint64_t span; /* The symbols that tied suffixes are known to share. */
    void *out, *ranks_out;
    uint32_t index_bytes; /* 0 if `out` gets the byte before each suffix. */
    ups_sink index;
} ups_suffix_step;

typedef struct ups_valley_step {
    ups_round round;
    const uint8_t *text;
    uint64_t text_bytes;
    uint32_t *marks;  /* Of each row's valleys. */
    uint8_t *ones;    /* How many a row has; later, whether a sorted ridge differs from the last. */
    uint32_t *sums;   /* The running sums of those. */
    uint32_t *starts; /* Of the valleys. */
    uint32_t *names;  /* Until a valley has one, how far its ridge has been read. */
    uint32_t *order;
} ups_valley_step;

/* A string's key has a code, then this many of its bytes, and under the mask how many exist. */
#define UPS_PEEKED_BYTES 5
#define UPS_PEEKED_MASK  7

/* The part of a string that is not yet compared, in bytes. It has whole characters. */
typedef struct ups_rest {
    _Alignas(16) uint64_t at;
    uint64_t end;
} ups_rest;

typedef struct ups_runs {
    uint32_t *strings;
    uint64_t *glances; /* At their rests. The first pass is given none. */
} ups_runs;

/* Words that follow the strings to their places, by way of a copy, since `out` may be `in`. */
typedef struct ups_carried {
    void *out; /* Or else NULL. */
    const void *in;
    void *copy;
    uint32_t bytes, stride; /* The copies are interleaved, so one miss fetches a string's words. */
} ups_carried;

typedef struct ups_string_step {
    ups_round round;
    const uint8_t *data;
    uint64_t bytes;
    uint32_t shift; /* From characters to bytes. */
    const void *offsets, *ends;
    uint32_t offset_bytes, index_bytes;
    uint64_t highest_offset;
    /* If there are no `ends`. Each of these repeats a character: the third is 1. */
    uint64_t terminators, terminator_masks, ones;
    uint64_t reversal; /* Of keys. */
    ups_rest *rests;
    uint32_t *groups; /* Of the list's items. */
    uint32_t number;  /* Of the round. */

    ups_runs runs, merged; /* A merging pass makes one run of every `ways`, each `width` long. */
    uint64_t width;
    uint32_t ways;

    void *indices, *out_offsets;
    ups_carried starts, values;
    uint8_t *out;
    uint64_t *fault;
} ups_string_step;

/* The first bytes are found without the list, which 32-bit links then serve at any length. */
#define UPS_UNLINKED 2

typedef struct ups_link_step {
    const uint8_t *in;
    uint8_t *out;
    uint8_t *column; /* The bytes to sort, and then the list's values. */
    uint8_t *sorted;
    uint32_t *sources; /* Of the sorted bytes. */
    uint32_t *links;
    uint64_t count;
    const uint32_t *index_at; /* Or else NULL. */
    uint32_t index;
    uint64_t *fault;
} ups_link_step;

typedef struct ups_recency_step {
    uint8_t *out;
    const uint8_t *in;
    uint64_t count, chunk_bytes, chunks;
    bool inverse;
    uint32_t *tables, *joined; /* UPS_SYMBOLS words for each chunk, about those before it. */
    uint8_t *lists;
    uint64_t distance;
} ups_recency_step;

#define UPS_CODED_SYMBOLS 4096
#define UPS_QUICK_BITS    12
#define UPS_STRETCH_BYTES 32768

typedef struct ups_codebook {
    uint64_t codes[UPS_SYMBOLS]; /* From the top bit down, with the length in the low byte. */
    uint16_t quick[1 << UPS_QUICK_BITS]; /* Length * 256 + symbol, or 0 if no short code fits. */
    uint32_t histogram[UPS_SYMBOLS];
    uint64_t body_bytes;
    uint32_t index;
    uint32_t fault;
} ups_codebook;

typedef struct ups_coding_step {
    ups_codebook *book;
    uint8_t *symbols;
    const uint8_t *original;
    uint64_t count;
    uint32_t *ends; /* Of the blocks, in words. */

    uint8_t *frame; /* NULL for arrays. */
    uint64_t frame_bytes;
    bool is_stored;                    /* The host knows that the frame is not coded. */
    uint32_t *data_parts, *body_parts; /* Of the two checksums. */
    ups_sink size_sink;

    uint32_t *index, *histogram, *offsets, *words, *size;
    uint64_t word_room;
    uint64_t *fault;
} ups_coding_step;

typedef struct ups_checksum_step {
    const uint8_t *bytes;
    uint64_t count;
    const uint64_t *count_at; /* Or else NULL. */
    uint32_t *parts;
} ups_checksum_step;

#endif
