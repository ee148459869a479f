/* The segmented kernels' own arguments. */
#ifndef UPS_SEGMENTED_SEGMENTED_LAUNCH_H
#define UPS_SEGMENTED_SEGMENTED_LAUNCH_H

#include "cuda/launch.h"

/* The numbers of ups_cut. */
#define UPS_BY_OFFSETS    0
#define UPS_BY_HEAD_FLAGS 1
#define UPS_BY_KEYS       2
#define UPS_BY_ROWS       3

typedef struct ups_segmented_launch {
    const void *other;
    void *out, *second;
    uint64_t rows, columns;
    uint64_t in_pitch, out_pitch;
    uint64_t segments;
    bool starts; /* See ups_segments_start. */
} ups_segmented_launch;

typedef struct ups_segments_launch {
    ups_segmented_launch common;
    const void *marks;
    const uint64_t *segments_at;
    void *keys;
    ups_sink found;
    bool one_each; /* There is a block for every tile, and it has room for only that one. */

    /* What a survey of the offsets leaves. With no surveyors, each warp finds its own cuts. */
    uint64_t *cuts_before; /* Each slice. */
    uint32_t *verdicts;    /* From each surveyor: whether it met a bad offset. */
    uint32_t surveyors;

    uint64_t row_steps; /* The columns, or 1 if there are none. */
    uint64_t per_item;  /* Rows, in units of 2^-64 and rounded down. */
    uint32_t row_cuts;  /* A bit for each step that has a cut, from the start of a row on. */
} ups_segments_launch;

typedef struct ups_columns_launch {
    ups_segmented_launch common;
    void *band_totals;
    uint64_t band_rows;
    uint32_t bands, strips;
    uint32_t width;    /* Of a strip, in columns: a power of two. */
    bool totals_bands; /* This is the first of two launches. */
} ups_columns_launch;

#endif
