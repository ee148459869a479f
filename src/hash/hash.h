/* What the files of the hash table share. Each back end's plan starts with a ups_hash. */
#ifndef UPS_HASH_HASH_H
#define UPS_HASH_HASH_H

#include "hash/hash_launch.h"
#include "runtime/checks.h"
#include "runtime/plan.h"
#include "runtime/types.h"

#include <upsweep/hash.h>

typedef struct ups_hash {
    ups_plan_base base; /* Its capacity is that of the scratch. */
    ups_hash_kind kind;
    ups_value_type key, value;
    ups_slot_format format;
    double load;
    bool is_fixed;
    ups_plan sort, scan;

    /* The rest is guarded by the back end's `enter`. */
    ups_table table;
    size_t most_keys;  /* What the host knows of the size without waiting. */
    bool was_captured; /* Then a graph may refer to any memory, and change the size unseen. */
    bool is_unsettled; /* An insertion failed, perhaps with fresh keys counted. */
    bool is_spoiled;   /* The driver failed in one, which may have changed any part of the table. */
    struct {
        char *keys, *values;
        size_t count, room; /* A replay changes the count unseen, until the counts are read. */
    } pairs;                /* Of a multi-value table, sorted. */
} ups_hash;

/* One public call in progress. */
typedef struct ups_hash_call {
    ups_hash *hash;
    ups_stream stream;
    bool changes_table;
    bool stays_on_host; /* It needs no stream. */
    bool suits_spoiled; /* It does without what the table holds. */
    ups_span arrays[3];
    size_t count;
    const uint64_t *count_at; /* In a body, only one that the host cannot read. */
    bool is_captured;
    void *own; /* The back end's. */
} ups_hash_call;

typedef ups_status ups_hash_body(ups_hash_call *call, const void *given);

typedef struct ups_hash_class {
    ups_plan_class plan;
    /* Gives a stream on which to set the table up. */
    ups_status (*init)(ups_hash *hash, ups_stream *stream);
    /* Checks where the arrays are and runs `body`, after the calls before it. */
    ups_status (*enter)(ups_hash_call *call, ups_hash_body *body, const void *given);

    /* The rest is for bodies. This gives the scratch for that many keys, once in a call. */
    ups_status (*claim)(ups_hash_call *call, const ups_workspace *given, size_t count,
                        char **scratch);
    ups_status (*step)(ups_hash_call *call, const ups_hash_step *step);
    /* Whether a batch, which `fits` even if all its keys are new, is better off with the next. */
    bool (*spares_sort)(const ups_hash_call *call, const ups_hash_step *step, bool fits);
    /* A whole insertion, for which the table has room. */
    ups_status (*insert_unsorted)(ups_hash_call *call, ups_hash_step *step,
                                  const ups_workspace *given);
    /* Optional: a quicker way to replace what some tables hold, with room for all the keys. */
    size_t (*building_bytes)(const ups_hash *hash, size_t count);
    bool (*can_build)(const ups_hash *hash, size_t count);
    ups_status (*build)(ups_hash_call *call, ups_hash_step *step, char *scratch);
    /* Keeps memory that graphs may refer to for as long as the table lives. Optional. */
    void (*keep)(ups_hash *hash, void *memory);
} ups_hash_class;

extern const ups_hash_class ups_hash_cpu, ups_hash_cuda;

static inline const ups_hash_class *ups_hash_class_of(const ups_hash *hash)
{
    return (const ups_hash_class *)hash->base.class;
}

/* room.c */
ups_hash_step ups_hash_step_of(const ups_hash_call *call);
/* Runs the step as that kind, on `items` or, with 0, on the call's keys. */
ups_status ups_hash_take(ups_hash_call *call, ups_hash_step *step, ups_hash_step_kind kind,
                         size_t items);
ups_status ups_hash_clear(ups_hash_call *call, void *memory, size_t bytes);
ups_status ups_hash_clear_buckets(ups_hash_call *call);
/* Its counts too. */
ups_status ups_hash_clear_table(ups_hash_call *call);
ups_status ups_hash_check_spoiled(const ups_hash_call *call);
/* Waits. */
ups_status ups_hash_read_counts(ups_hash_call *call, ups_table_counts *counts);
size_t ups_hash_limit(const ups_hash *hash);
/* Unless it `keeps` the table's keys, new buckets are left unwritten. */
ups_status ups_hash_grow(ups_hash_call *call, size_t capacity, bool keeps);
ups_status ups_hash_grow_pairs(ups_hash_call *call, size_t room);
void ups_hash_release(ups_hash *hash);

/* insert.c */
size_t ups_hash_workspace_size(const ups_plan_base *base, size_t count);
ups_status ups_hash_add(ups_hash_call *call, const ups_hash_insert_args *batch);
ups_status ups_hash_list(ups_hash_call *call, void *keys, void *values, size_t size);

#endif
