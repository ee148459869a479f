/* The counts and variants that a work is timed at. */
#include "harness.h"

static void time_counts(bench_case row, bench_variant variant, const size_t *counts, size_t length)
{
    row.variant = variant;
    for (size_t i = 0; i < length; i++) {
        row.count = bench_scaled(counts[i]);
        if (counts[i] * row.item_size <= BENCH_USUAL_BYTES)
            bench_row(row);
    }
}

void bench_sweep(bench_case row, unsigned coverage)
{
    static const size_t all[] = {1 << 10, 5003,    1 << 14, 50021,    1 << 17, 400009, 1 << 20,
                                 3000017, 1 << 22, 1 << 24, 40000003, 1 << 26, 1 << 28};
    static const size_t few[] = {5003, 400009, 3000017, 40000003};
    static const size_t to_host[] = {1 << 10, 1 << 17, 1 << 24};
    const bench_variant plain = {.name = ""};

    if (coverage & BENCH_PLANNING)
        bench_planning(&row);
    if (coverage & BENCH_ALL_COUNTS)
        time_counts(row, plain, all, COUNT_OF(all));
    else
        time_counts(row, plain, few, COUNT_OF(few));
    if (coverage & BENCH_MISALIGNED)
        time_counts(row, (bench_variant){"misaligned", .shift = 1}, few, COUNT_OF(few));
    if (coverage & BENCH_TO_HOST)
        time_counts(row, (bench_variant){"to the host", .to_host = true}, to_host,
                    COUNT_OF(to_host));
    if (coverage & BENCH_ORDERED_DATA) {
        time_counts(row, (bench_variant){"sorted", .data = BENCH_SORTED}, few, COUNT_OF(few));
        time_counts(row, (bench_variant){"constant", .data = BENCH_CONSTANT}, few, COUNT_OF(few));
        time_counts(row, (bench_variant){"Zipf", .data = BENCH_ZIPF}, few, COUNT_OF(few));
    }
}
