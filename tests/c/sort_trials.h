/* Runs a sort on random keys, and checks it against a plain stable one. */
#ifndef TESTS_SORT_TRIALS_H
#define TESTS_SORT_TRIALS_H

#include "keys.h"

DEFINE_PLAN_MAKER(sort_plan, ups_sort_desc, ups_plan_sort)

typedef enum cut { POWER_LAW, TINY, MOSTLY_EMPTY, MEDIUM, GIANTS, CUTS } cut;

typedef struct trial {
    ups_sort_desc desc;
    size_t count;
    spread spread;
    cut cut;
    size_t columns;
    size_t spare; /* Keys past a count that is given in memory. */
} trial;

/* Makes a trial's run, and waits for it. */
typedef ups_status sorter(ups_plan plan, ups_sort_args args);
sorter sort_and_check;

/* Each array is sorted in place or not, and is aligned or not, at random. */
void check_sort_by(sorter *run, trial t);

static inline void check_sort(trial t)
{
    check_sort_by(sort_and_check, t);
}

/* The plans that most tests share, since each costs a compilation on a GPU. */
extern const ups_sort_desc common_sorts[8];

#define FOR_EACH_COMMON(desc)                                                                      \
    for (const ups_sort_desc *(desc) = common_sorts;                                               \
         (desc) < common_sorts + COUNT_OF(common_sorts); (desc)++)

/* One of those, for segments or rows. */
ups_sort_desc sort_of(ups_sorting sorting, const ups_sort_desc *whole);

#endif
