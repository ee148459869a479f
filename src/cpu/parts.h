/* Shares out the independent parts of a job among threads. */
#ifndef UPS_CPU_PARTS_H
#define UPS_CPU_PARTS_H

#include "cpu/cpu.h"

/* From this size on, a thread's share repays the search for others to help with. */
#define UPS_HELPED_BYTES (2 << 20)

typedef void ups_part_work(void *job, size_t part);

/*
 * A thread gets the same share in every run, which its cache may still hold. If it `helps`, it then
 * takes what is left of the others, since cores differ in speed and parts in cost.
 */
void ups_share_parts(const ups_cpu *cpu, size_t threads, size_t parts, bool helps,
                     ups_part_work *work, void *job);

#endif
