/* Texts to test on, and plain loops that define what the text plans give. */
#ifndef TESTS_TEXTS_H
#define TESTS_TEXTS_H

#include "support.h"

DEFINE_PLAN_MAKER(suffix_array_plan, ups_suffix_array_desc, ups_plan_suffix_array)
DEFINE_PLAN_MAKER(bwt_plan, ups_transform_desc, ups_plan_bwt)
DEFINE_PLAN_MAKER(move_to_front_plan, ups_transform_desc, ups_plan_move_to_front)
DEFINE_PLAN_MAKER(compress_plan, ups_compress_desc, ups_plan_compress)
DEFINE_PLAN_MAKER(decompress_plan, ups_compress_desc, ups_plan_decompress)

typedef enum text_kind {
    NOISE,
    TWO_LETTERS, /* 0 and 255. */
    ZEROS,
    FIBONACCI,
    PERIODIC,
    RUNS,    /* Of the three lowest bytes and the three highest. */
    REPEATS, /* Skewed letters, and copies of earlier stretches. */
    TEXT_KINDS
} text_kind;

/* These return host memory. */
uint8_t *make_text(text_kind kind, size_t count);
uint32_t *suffixes_by_loop(const uint8_t *text, size_t count);
uint8_t *bwt_by_loop(const uint8_t *text, size_t count, uint32_t *index);
uint8_t *move_to_front_by_loop(const uint8_t *text, size_t count);

/* Negative, zero or positive, as from memcmp. */
int compare_strings(const uint8_t *a, size_t a_bytes, const uint8_t *b, size_t b_bytes);

/* Exactly what the plan asks for, between guard bytes and full of junk. */
ups_workspace tight_workspace(ups_plan plan, size_t count);

#endif
