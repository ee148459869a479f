/* The segmented kernels' own arguments. */
#ifndef UPS_SEGMENTED_SEGMENTED_LAUNCH_H
#define UPS_SEGMENTED_SEGMENTED_LAUNCH_H

#include "cuda/launch.h"
#include "generic/cuts.h"

/* The numbers of ups_cut. */
#define UPS_BY_OFFSETS    0
#define UPS_BY_HEAD_FLAGS 1
#define UPS_BY_KEYS       2
#define UPS_BY_ROWS       3

#define UPS_SURVEYED_BY_THREAD 8

/* What is fetched of a survey's bits for a slice, from the multiple of 16 below them. */
#define UPS_SLICE_BIT_BYTES 144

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
    uint32_t warps;      /* Of a block, that have work. Few items go sooner through many blocks. */
    bool one_each;       /* There is a block for every tile, and it has room for only that one. */
    bool has_whole_rows; /* In each share, which then needs no other's total. */
    uint32_t share_length; /* In steps, items or whole rows. */

    /* What a survey of the offsets leaves. With no bits, each warp finds its own cuts. */
    uint32_t *cut_bits; /* For each item. */
    uint32_t *verdicts; /* From each surveyor: whether it met a bad offset. */
    uint32_t surveyors;

    uint64_t row_steps; /* The columns, or 1 if there are none. */
    uint64_t per_item;  /* Rows, in units of 2^-64 and rounded down. */
    uint32_t row_cuts;  /* A bit for each step that has a cut, from the start of a row on. */
} ups_segments_launch;

/* For `warps` that share `steps`. A share of one slice keeps a place for a cut at its end. */
UPS_INLINE uint32_t ups_share_length(uint64_t steps, uint64_t warps, uint32_t slice)
{
    const uint64_t even = (steps + warps - 1) / warps;
    return (uint32_t)(even < slice ? slice - 1 : even);
}

typedef struct ups_columns_launch {
    ups_segmented_launch common;
    void *band_totals;
    uint64_t band_rows;
    uint32_t bands, strips;
    uint32_t width;    /* Of a strip, in columns: a power of two. */
    bool totals_bands; /* This is the first of two launches. */
} ups_columns_launch;

#endif
