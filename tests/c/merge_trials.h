/* Runs a merge or a merge sort on random keys, and checks it against a plain stable sort. */
#ifndef TESTS_MERGE_TRIALS_H
#define TESTS_MERGE_TRIALS_H

#include "keys.h"

DEFINE_PLAN_MAKER(merge_plan, ups_merge_desc, ups_plan_merge)
DEFINE_PLAN_MAKER(merge_sort_plan, ups_merge_desc, ups_plan_merge_sort)

/* Each struct starts with the number that orders it, and has random bytes after that. */
#define RECORD(number, rest, size, alignment)                                                      \
    (&(const ups_code){.source = "typedef struct { " #number " key; " rest " } record;",           \
                       .type = {"record", size, alignment}})

typedef struct trial {
    ups_merge_desc desc;
    ups_type number; /* What a struct starts with. */
    bool sorts;
    bool is_false; /* The order is, so any permutation will do. */
    size_t counts[2];
    spread spread;
    const void *params;
    bool captures;
} trial;

/* Each array is aligned or not, and a sort's are in place or not, at random. */
void check_merge(trial t);

/* With these counts, and any spread. */
void check_merge_of(trial t, size_t a_count, size_t b_count);

/* With several counts, from none up. */
void check_merges(trial t, size_t most);

#endif
