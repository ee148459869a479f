/* Writes regular sequences on one thread. */
#ifndef UPS_CPU_FILL_H
#define UPS_CPU_FILL_H

#include "cpu/cpu.h"

/* Writes start + step * i for each i below `count`, as words of 1, 2, 4 or 8 bytes. */
void ups_fill_words(const ups_cpu *cpu, void *to, size_t size, uint64_t start, uint64_t step,
                    size_t count);

/* Writes `count` copies of an item of any size. */
void ups_fill_items(const ups_cpu *cpu, void *to, const void *item, size_t size, size_t count);

#endif
