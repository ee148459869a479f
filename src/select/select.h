/*
 * What the back ends of select, partition, unique and run-length encoding share. All four mark
 * items, and then move those marked. Each back end's plan starts with a ups_select_plan.
 */
#ifndef UPS_SELECT_SELECT_H
#define UPS_SELECT_SELECT_H

#include "select/items.h"

typedef enum ups_marking {
    UPS_MARK_FLAGGED,
    UPS_MARK_MATCHING, /* By a predicate. */
    UPS_MARK_HEADS     /* The first item of each run. */
} ups_marking;

typedef struct ups_selection {
    ups_call call; /* For indices by flags, the flags are also the input. */
    const void *flags;
    void *out; /* NULL if the run only counts. */
    void *rest, *lengths;
    size_t room;
    uint64_t *found;
    const char *found_name;
} ups_selection;

typedef struct ups_select_plan ups_select_plan;

typedef struct ups_select_class {
    ups_plan_class plan;
    /* `code` is the predicate's, or NULL. */
    ups_status (*init)(ups_select_plan *plan, const ups_code *code);
    /* The arguments are checked, as far as that takes no knowledge of the device. */
    ups_status (*run)(ups_select_plan *plan, const ups_selection *selection);
} ups_select_class;

struct ups_select_plan {
    ups_plan_base base;
    ups_operator op;
    ups_marking marking;
    ups_value_type flag, index, length; /* Of size 0 where the plan has none. */
    size_t out_size;
    bool reverse, partitions;
};

/* A back end's four classes differ only in their kinds. */
#define UPS_SELECT_CLASSES(backend, size, destroy, workspace_size, init, run)                      \
    const ups_select_class                                                                         \
        ups_select_##backend = {{"select", size, destroy, workspace_size}, init, run},             \
        ups_partition_##backend = {{"partition", size, destroy, workspace_size}, init, run},       \
        ups_unique_##backend = {{"unique", size, destroy, workspace_size}, init, run},             \
        ups_encode_##backend = {{"run-length encode", size, destroy, workspace_size}, init, run}

extern const ups_select_class ups_select_cpu, ups_partition_cpu, ups_unique_cpu, ups_encode_cpu;
extern const ups_select_class ups_select_cuda, ups_partition_cuda, ups_unique_cuda, ups_encode_cuda;

#endif
