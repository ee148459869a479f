/* Making inputs, and comparing results. */
#ifndef BENCH_VALUES_H
#define BENCH_VALUES_H

#include "harness.h"

uint64_t bench_random_bits(uint64_t index);

/* Integers take any bits; floats lie in [0, 1), scaled down for 16 bits so that sums stay finite.
 */
void bench_fill(void *values, ups_type type, size_t count, bench_data data);

/* The largest relative difference; for integers, 0 or infinity. */
double bench_difference(const void *got, const void *wanted, ups_type type, size_t count);

#endif
