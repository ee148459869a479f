/* Keys of every awkward spread, and their order by a plain stable sort. */
#ifndef TESTS_KEYS_H
#define TESTS_KEYS_H

#include "support.h"

typedef enum spread {
    UNIFORM, /* Any bits, so floats include NaNs of both signs. */
    NORMAL,
    ZIPF,
    FEW,
    EQUAL,
    RISING,
    FALLING,
    SMALL,
    NESTED,     /* Clusters within clusters, a bit apart. */
    CROWDED,    /* Nested around one key that many have, with outliers. */
    STRAYS,     /* Small, but for a few that a sample would miss. */
    TWINS,      /* Small groups that differ only in their lowest bits. */
    SPECIAL,    /* Zeros, NaNs, infinities, and the ends of the integers. */
    NEARLY_FEW, /* These two have one key, late on, that spoils the pattern. */
    NEARLY_RISING,
    SPREADS
} spread;

uint64_t scrambled(uint64_t bits);

/* `spare` more keys follow the `count`. */
char *random_keys(ups_type type, spread shape, size_t count, size_t spare);

/* For each rank, the place that its key comes from. Each stretch between two bounds sorts apart. */
size_t *sorted_order(ups_sort_desc desc, const void *keys, const size_t *bounds, size_t stretches);

bool keys_tie(ups_sort_desc desc, const void *a, const void *b);

#endif
