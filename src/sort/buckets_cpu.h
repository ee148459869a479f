/* What the CPU's sort offers the plans that run it in a part of their own scratch. */
#ifndef UPS_SORT_BUCKETS_CPU_H
#define UPS_SORT_BUCKETS_CPU_H

#include <upsweep/sort.h>

/* As ups_plan_workspace_size, for a run by one thread. */
ups_status ups_sort_least_room(ups_plan plan, size_t count, size_t *bytes);

#endif
