/* Random segments of every kind, and plain loops over them. */
#ifndef TESTS_SEGMENTS_H
#define TESTS_SEGMENTS_H

#include "reference.h"

/* Where a segment's items lie in an array. */
typedef struct stretch {
    size_t first, stride;
} stretch;

typedef struct segment {
    size_t count;
    stretch in, out;
} segment;

typedef struct layout {
    ups_segmented_args args;    /* With the count, marks and grid. */
    const void *keys;           /* On the host. */
    size_t in_items, out_items; /* With any padding. */
    /* With offsets, the first and the last are the items outside them. */
    segment *segments;
    size_t count;
} layout;

typedef enum lengths { POWER_LAW, ONES, MOSTLY_EMPTY, MEDIUM, LONG, LENGTH_KINDS } lengths;

/* About that many items, for any plan. */
layout random_layout(ups_segmented_desc desc, bool reduces, size_t items, lengths kind);
layout grid_layout(ups_cut by, ups_grid grid);

/* Each runs the plan on random items, with shifted pointers, and checks it all. */
void check_segmented_scan(ups_plan plan, ups_segmented_desc desc, layout cut);
void check_segmented_reduce(ups_plan plan, ups_segmented_desc desc, layout cut);

#endif
