/*
 * What a multisplit's back ends share. Each one's plan starts with a ups_multisplit_plan.
 *
 * It is a stable sort by a few bits. One that takes a single pass also tells where each bucket
 * starts, and after any other the sorted keys are searched for that.
 * The keys are the items, if their bits name just the buckets. Otherwise they are labels: bucket
 * numbers brought into range, in the narrowest type that holds them.
 */
#ifndef UPS_MULTISPLIT_MULTISPLIT_H
#define UPS_MULTISPLIT_MULTISPLIT_H

#include "runtime/plan.h"
#include "runtime/types.h"

#include <upsweep/multisplit.h>
#include <upsweep/sort.h>

typedef struct ups_multisplit_plan ups_multisplit_plan;

/* Some bits of unsigned words. */
typedef struct ups_field {
    size_t size;
    int shift;
    uint64_t mask;
} ups_field;

typedef struct ups_multisplit_class {
    ups_plan_class plan;
    ups_status (*init)(ups_multisplit_plan *plan); /* Optional. */
    /* Finds scratch for ups_multisplit_in. The arguments are checked, but not for the device. */
    ups_status (*run)(ups_multisplit_plan *plan, const ups_multisplit_args *args);
    /* Returns false if a number was out of range. Optional: it spares a map its compiler. */
    bool (*label)(const ups_multisplit_plan *plan, void *labels, const void *words, size_t count);
} ups_multisplit_class;

struct ups_multisplit_plan {
    ups_plan_base base;
    size_t buckets;
    ups_value_type item, number, params; /* Each of size 0 if there is none. */
    ups_value_type offset;
    size_t value_size; /* Of a value or an index. */
    ups_type index_type;
    bool has_labels;
    ups_field given; /* Without code: the bucket number, in the numbers or else the items. */
    ups_field key;   /* The bucket, in a key. */
    ups_plan labeller, item_sort, value_sort; /* Each 0 if there is none. */
};

/* Makes the children of a plan whose types are resolved. */
ups_status ups_multisplit_compose(ups_multisplit_plan *plan, const ups_multisplit_desc *desc);

/* The scratch for `count` items, if each sort takes what `room_of` says. */
typedef ups_status ups_sort_room(ups_plan sort, size_t count, size_t *bytes);
size_t ups_multisplit_room(const ups_multisplit_plan *plan, size_t count, ups_sort_room *room_of);

size_t ups_multisplit_workspace_size(const ups_plan_base *base, size_t count);

/*
 * Does all the work but the search: if `args->offsets` is not NULL afterwards, the sorted `*keys`
 * are still to be searched for those. A number out of range sets `*fault`.
 */
ups_status ups_multisplit_in(const ups_multisplit_plan *plan, ups_multisplit_args *args,
                             ups_workspace scratch, uint64_t *fault, const void **keys);

extern const ups_multisplit_class ups_multisplit_cpu, ups_multisplit_cuda;

#endif
