/*
 * A sparse matrix as both back ends keep it: in slices of 32 lanes, stored step by step, so that a
 * warp or a few vectors read a slice straight through.
 *
 * A slice holds pieces of about one length, each on 2^spread neighbouring lanes. A piece is a whole
 * row, or else a cut of a long one, whose sum goes to a slot in scratch and is joined later.
 */
#ifndef UPS_GENERIC_SLICED_H
#define UPS_GENERIC_SLICED_H

#include "generic/prelude.h"

#define UPS_SLICE_LANES 32
#define UPS_COLUMN_UNIT 64 /* Bytes. */

/* A whole row's tag holds its row, and above that its first entry, both from the slice's first. */
#define UPS_TAG_ROW_BITS 12
#define UPS_NO_TAG       UINT32_MAX

/* How a slice keeps its columns. In the last two, all bits set mark a place with no entry. */
typedef enum ups_coding {
    UPS_DIAGONALS, /* 32 bits for each step: the column less the row, the same in every lane. */
    UPS_NARROW,    /* 16 bits for each place, from `first_column` on. */
    UPS_WIDE,      /* 32 bits for each place. */
} ups_coding;

typedef struct __attribute__((aligned(16))) ups_sparse_slice {
    uint64_t first_entry;
    uint32_t first_row, first_column;
    uint32_t first_step; /* Among those of all slices. */
    uint32_t first_unit; /* Of its columns. */
    uint32_t steps;
    uint16_t full_steps; /* These first ones have an entry in every lane. */
    uint8_t coding, spread;
} ups_sparse_slice;

/* A long row. Its slots end where the next one's start. */
typedef struct ups_long_row {
    uint32_t row, first_slot;
} ups_long_row;

typedef struct ups_sliced {
    ups_sparse_slice *slices; /* Of loose cuts, then of cuts by panel, then of whole rows. */
    uint32_t *tags;           /* For each lane of each slice. A cut's is its slot. */
    char *columns;
    void *values;
    uint64_t *sources; /* For each slot, its cut's first entry. */
    ups_long_row *long_rows;
    uint32_t *empty_rows; /* A bit for each row, unless none is empty. */
    uint32_t slice_count, cut_slice_count, loose_slice_count;
    uint32_t long_row_count, empty_word_count;
} ups_sliced;

UPS_INLINE uint32_t ups_row_of(ups_sparse_slice slice, uint32_t tag)
{
    return slice.first_row + tag % (1U << UPS_TAG_ROW_BITS);
}

UPS_INLINE char *ups_columns_of(ups_sliced matrix, ups_sparse_slice slice)
{
    return matrix.columns + (size_t)slice.first_unit * UPS_COLUMN_UNIT;
}

/* Whether this lane is the first of a piece. */
UPS_INLINE bool ups_leads(ups_sparse_slice slice, uint32_t lane, uint32_t tag)
{
    return tag != UPS_NO_TAG && (lane & ((1U << slice.spread) - 1)) == 0;
}

/* Copies one lane's values from CSR order. They have 4 or 8 bytes. */
UPS_INLINE void ups_fill_lane(ups_sliced matrix, uint32_t index, uint32_t lane,
                              const void *restrict given, size_t size)
{
    const ups_sparse_slice slice = matrix.slices[index];
    const uint32_t tag = matrix.tags[(size_t)index * UPS_SLICE_LANES + lane];
    const char *restrict columns = ups_columns_of(matrix, slice);
    void *restrict values =
        (char *)matrix.values + (size_t)slice.first_step * UPS_SLICE_LANES * size;
    uint64_t entry = lane & ((1U << slice.spread) - 1);
    if (tag != UPS_NO_TAG)
        entry += index < matrix.cut_slice_count ? matrix.sources[tag]
                                                : slice.first_entry + (tag >> UPS_TAG_ROW_BITS);
    for (uint32_t step = 0; step < slice.steps; step++) {
        const uint32_t at = step * UPS_SLICE_LANES + lane;
        const bool is_entry =
            step < slice.full_steps ||
            (slice.coding == UPS_NARROW ? ((uint16_t *)columns)[at] != UINT16_MAX
                                        : ((uint32_t *)columns)[at] != UINT32_MAX);
        if (size == 4)
            ((uint32_t *)values)[at] = is_entry ? ((const uint32_t *)given)[entry] : 0;
        else
            ((uint64_t *)values)[at] = is_entry ? ((const uint64_t *)given)[entry] : 0;
        entry += 1U << slice.spread;
    }
}

#endif
