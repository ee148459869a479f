/* Scans a range of items on one thread, through whatever buffers its types need. */
#ifndef UPS_CPU_SCANNER_H
#define UPS_CPU_SCANNER_H

#include "cpu/pipeline.h"

typedef struct ups_scanner {
    const ups_pipeline *pipeline;
    bool exclusive, reverse;
    bool reads_input;   /* The loop reads the caller's array, with no buffer between. */
    bool writes_output; /* The loop writes values of the output type. */
} ups_scanner;

typedef struct ups_range {
    size_t first, count;
} ups_range;

/* The `index`th piece of a range, counted in the scan's direction. */
static inline ups_range ups_piece_of(ups_range whole, size_t size, size_t index, bool reverse)
{
    const size_t offset = (reverse ? ups_divide_up(whole.count, size) - 1 - index : index) * size;
    return (ups_range){whole.first + offset, ups_min(size, whole.count - offset)};
}

/* A scan under way. */
typedef struct ups_scanning {
    ups_item carry;
    bool carries;
    bool streams;         /* The output is written past the caches. */
    ptrdiff_t lead;       /* The distance in bytes from the items to those worth prefetching. */
    const uint8_t *heads; /* These two are as in ups_scan_step. */
    const void *fresh;
} ups_scanning;

ups_scanner ups_new_scanner(const ups_pipeline *pipeline, bool exclusive, bool reverse);

/* `out` is for the range's first item. */
void ups_scan_range(const ups_scanner *scanner, ups_scanning *scanning, char *out,
                    const ups_call *call, ups_range items);

#endif
