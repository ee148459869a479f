/* What a sort offers a multisplit: the counts that a sort by one digit has anyway. */
#ifndef UPS_SORT_BUCKETS_H
#define UPS_SORT_BUCKETS_H

#include <upsweep/sort.h>

typedef struct ups_buckets {
    void *offsets; /* Optional: receives where each of the first `count` digits starts. */
    size_t offset_size, count;
    bool drops_keys; /* `out` need not get them. */
    bool is_dealt;   /* Set if one pass sorted the keys. Otherwise the above were ignored. */
} ups_buckets;

/* As ups_sort_with, for a whole sort of integers, whose arguments are checked. */
ups_status ups_sort_buckets(ups_plan plan, const ups_sort_args *args, ups_buckets *buckets);

#endif
