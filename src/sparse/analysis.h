/* Turns a CSR pattern into slices. It runs on the host, for both back ends. */
#ifndef UPS_SPARSE_ANALYSIS_H
#define UPS_SPARSE_ANALYSIS_H

#include "cpu/cpu.h"
#include "cpu/words.h"
#include "generic/sliced.h"

enum {
    UPS_USUAL_STEPS = 32, /* A longer piece spreads over more lanes, while there are more. */
    UPS_LONGEST_WHOLE = UPS_USUAL_STEPS * UPS_SLICE_LANES, /* A longer row is cut. */
    UPS_WINDOW_PIECES = 1 << UPS_TAG_ROW_BITS,
};

typedef struct ups_pattern {
    size_t rows, columns, entries;
    const void *offsets, *indices;
    size_t offset_size, index_size, value_size;
} ups_pattern;

static inline size_t ups_offset_at(const ups_pattern *pattern, size_t row)
{
    return ups_word_at(pattern->offsets, row, pattern->offset_size);
}

static inline size_t ups_column_at(const ups_pattern *pattern, size_t entry)
{
    return ups_word_at(pattern->indices, entry, pattern->index_size);
}

typedef struct ups_piece {
    uint64_t first_entry;
    uint32_t length, tag;
} ups_piece;

/* Pieces that are sorted by length together: the whole rows in a range, or cuts of one panel. */
typedef struct ups_window {
    size_t first, end;           /* Rows, or places in the list of cuts. */
    const ups_piece *cuts;       /* That list, or NULL for rows. */
    size_t slices, steps, units; /* How many come before its own. */
} ups_window;

/* A sliced matrix in one block of memory, which starts at `slices` and ends with `values`. */
typedef struct ups_layout {
    ups_sliced matrix;
    size_t pattern_bytes, bytes;
    size_t slots;
} ups_layout;

/*
 * analysis.c. Checks the pattern, and fills a block of host memory with all but the values, which
 * it has room for if `holds_values`. On success the caller frees `matrix.slices`.
 */
ups_status ups_analyse(ups_layout *layout, const ups_cpu *cpu, const ups_pattern *pattern,
                       bool holds_values);

/* Points the matrix at a copy of its block. */
void ups_move_layout(ups_layout *layout, char *block);

/* slicing.c. Writes the window's slices, unless `matrix` is NULL, and moves its counts past them.
 */
void ups_slice_window(ups_window *window, const ups_pattern *pattern, const ups_sliced *matrix);

typedef struct ups_slice_range {
    const ups_sparse_slice *slices;
    size_t first, end;
    size_t steps_per_slice; /* What starting and finishing one is worth. */
} ups_slice_range;

/* Where a part starts, if the range is cut into `parts` of equal work. */
size_t ups_first_slice_of(ups_slice_range range, size_t part, size_t parts);

#endif
