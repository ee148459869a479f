/* Cuts some items into even stretches, one for each thread. */
#ifndef UPS_CPU_STRETCHES_H
#define UPS_CPU_STRETCHES_H

#include "cpu/parts.h"

/* Works on the items from `first` to below `end`. */
typedef void ups_stretch_work(void *job, size_t part, size_t first, size_t end);

typedef struct ups_stretches {
    ups_stretch_work *work;
    void *job;
    size_t parts, count;
} ups_stretches;

static inline void ups_take_stretch(void *given, size_t part)
{
    const ups_stretches *all = given;
    all->work(all->job, part, all->count * part / all->parts, all->count * (part + 1) / all->parts);
}

/* A single part is a plain call, and needs no `cpu`. */
static inline void ups_share_stretches(const ups_cpu *cpu, size_t parts, size_t count,
                                       ups_stretch_work *work, void *job)
{
    if (parts == 1)
        work(job, 0, 0, count);
    else
        ups_share_parts(cpu, parts, parts, false, ups_take_stretch,
                        &(ups_stretches){work, job, parts, count});
}

#endif
