/*
 * Insertions and listings, from a sort, a scan and the steps of generic/table_steps.h.
 *
 * A batch is sorted stably by its codes, which brings equal keys together in their order, and all
 * keys into that of their buckets. An empty table is then written from end to end, with no clearing
 * and no atomics, except for the few keys that spill from full buckets. Any other is first searched
 * for each key, and then given the fresh ones. Each back end has a quicker way for some batches.
 */
#include "hash/hash.h"
#include "runtime/numbers.h"

#include <upsweep/scan.h>
#include <upsweep/sort.h>

/* The parts of an insertion's scratch. All that follow the sort take its place. */
typedef struct layout {
    size_t codes, values, sort, flags, marks, ranks, scan, end;
    size_t mark_words;
} layout;

static size_t child_bytes(ups_plan child, size_t count)
{
    size_t bytes = 0;
    ups_plan_workspace_size(child, count, &bytes);
    return bytes;
}

static layout layout_for(const ups_hash *hash, size_t count)
{
    const size_t coded = hash->kind == UPS_HASH_MULTI ? 0 : count;
    layout at = {.mark_words = hash->kind == UPS_HASH_IDS ? ups_divide_up(count, 32) : 0};
    at.codes = ups_allot(&at.end, coded, hash->key.size);
    at.values = ups_allot(&at.end, coded, hash->value.size);
    at.sort = at.end;
    at.flags = ups_allot(&at.end, coded, 1);
    at.marks = ups_allot(&at.end, at.mark_words, sizeof(uint32_t));
    at.ranks = ups_allot(&at.end, at.mark_words, sizeof(uint64_t));
    at.scan = ups_allot(&at.end, at.mark_words ? child_bytes(hash->scan, at.mark_words) : 0, 1);
    at.end = ups_max(at.end, at.sort + child_bytes(hash->sort, count));
    if (ups_hash_class_of(hash)->build && hash->kind != UPS_HASH_IDS)
        at.end = ups_max(at.end, ups_hash_class_of(hash)->building_bytes(hash, count));
    return at;
}

size_t ups_hash_workspace_size(const ups_plan_base *base, size_t count)
{
    return layout_for((const ups_hash *)base, count).end;
}

static ups_status sum_ranks(const ups_hash_call *call, uint64_t *ranks, size_t count,
                            ups_workspace workspace)
{
    return ups_scan_with(call->hash->scan, &(ups_scan_args){ranks, ranks, count, call->stream,
                                                            .workspace = workspace});
}

/* Counts the fresh keys. */
static ups_status tally(ups_hash_call *call, ups_hash_step *step, ups_hash_step_kind kind,
                        size_t items)
{
    step->tally = &call->hash->table.counts->fresh;
    const ups_status status = ups_hash_take(call, step, kind, items);
    step->tally = NULL;
    return status;
}

/* Doubling keeps the cost of growth in proportion to the keys. */
static size_t capacity_for(const ups_hash *hash, size_t kept, size_t added)
{
    return ups_max(kept + added, ups_min(2 * kept, ups_hash_limit(hash)));
}

/* Waits for the count of fresh keys, and grows the table if they do not fit. */
static ups_status make_room(ups_hash_call *call, bool replaces, size_t *size)
{
    ups_hash *hash = call->hash;
    ups_table_counts counts;
    UPS_TRY(ups_hash_read_counts(call, &counts));
    const size_t kept = replaces ? 0 : counts.size;
    *size = kept + counts.fresh;
    if (*size <= hash->table.capacity)
        return UPS_OK;
    const ups_status status =
        ups_hash_grow(call, capacity_for(hash, kept, counts.fresh), !replaces);
    if (status != UPS_OK)
        UPS_TRY(ups_hash_clear(call, &hash->table.counts->fresh, sizeof counts.fresh));
    return status;
}

/* `size` bounds that of the table afterwards, unless a bad count leaves it as it was. */
static void note_size(const ups_hash_call *call, size_t size)
{
    ups_hash *hash = call->hash;
    hash->most_keys =
        ups_min(call->count_at ? ups_max(size, hash->most_keys) : size, hash->table.capacity);
}

static ups_status settle(ups_hash_call *call, ups_hash_step *step, size_t size)
{
    note_size(call, size);
    step->is_guarded = false;
    return ups_hash_take(call, step, UPS_HASH_SETTLE, 1);
}

static ups_status add_unsorted(ups_hash_call *call, ups_hash_step *step, const ups_workspace *given,
                               size_t kept)
{
    ups_hash *hash = call->hash;
    if (kept + call->count > hash->table.capacity)
        UPS_TRY(ups_hash_grow(call, capacity_for(hash, kept, call->count), !step->replaces));
    step->table = hash->table;
    UPS_TRY(ups_hash_class_of(hash)->insert_unsorted(call, step, given));
    note_size(call, kept + call->count);
    return UPS_OK;
}

static bool can_build(const ups_hash *hash, size_t count)
{
    const ups_hash_class *class = ups_hash_class_of(hash);
    return class->build && hash->kind != UPS_HASH_IDS && class->can_build(hash, count);
}

static ups_status build(ups_hash_call *call, ups_hash_step *step, char *scratch)
{
    step->table = call->hash->table;
    UPS_TRY(ups_hash_class_of(call->hash)->build(call, step, scratch));
    note_size(call, step->count);
    return UPS_OK;
}

static ups_status sort_codes(ups_hash_call *call, ups_hash_step *step, ups_workspace workspace)
{
    UPS_TRY(ups_hash_take(call, step, UPS_HASH_ENCODE, 0));
    return ups_sort_with(
        call->hash->sort,
        &(ups_sort_args){step->codes, step->codes, call->count, call->stream,
                         .values_out = step->values,
                         .values = step->gives_ids ? step->values : step->in_values,
                         .count_at = call->count_at, .workspace = workspace});
}

static ups_status store(ups_hash_call *call, ups_hash_step *step, bool is_counted)
{
    const size_t buckets = call->hash->table.bucket_count;
    step->is_guarded = is_counted;
    if (!step->replaces) {
        if (step->overwrites)
            UPS_TRY(ups_hash_take(call, step, UPS_HASH_ASSIGN, 0));
        return ups_hash_take(call, step, UPS_HASH_PLACE, 0);
    }
    UPS_TRY(ups_hash_clear(call, step->flags, call->count));
    UPS_TRY((is_counted ? ups_hash_take : tally)(call, step, UPS_HASH_FILL, buckets));
    return ups_hash_take(call, step, UPS_HASH_SPILL, ups_divide_up(call->count, 8));
}

static ups_status add_sorted(ups_hash_call *call, ups_hash_step *step, const ups_workspace *given,
                             size_t size, bool may_overfill)
{
    ups_hash *hash = call->hash;
    const layout at = layout_for(hash, call->count);
    char *scratch;
    UPS_TRY(ups_hash_class_of(hash)->claim(call, given, call->count, &scratch));
    step->codes = scratch + at.codes;
    step->values = scratch + at.values;
    step->flags = (uint8_t *)scratch + at.flags;
    step->marks = (uint32_t *)(scratch + at.marks);
    step->ranks = (uint64_t *)(scratch + at.ranks);
    UPS_TRY(sort_codes(call, step, (ups_workspace){scratch + at.sort, at.end - at.sort, NULL}));

    const bool sifts = may_overfill || step->gives_ids || !step->replaces;
    UPS_TRY(ups_hash_clear(call, step->marks, at.mark_words * sizeof *step->marks));
    if (sifts)
        UPS_TRY(tally(call, step, UPS_HASH_SIFT, 0));
    if (may_overfill && !hash->is_fixed)
        UPS_TRY(make_room(call, step->replaces, &size));
    if (step->gives_ids) {
        UPS_TRY(ups_hash_take(call, step, UPS_HASH_WEIGH_MARKS, at.mark_words));
        UPS_TRY(sum_ranks(call, step->ranks, at.mark_words,
                          (ups_workspace){scratch + at.scan, at.end - at.scan, NULL}));
        UPS_TRY(ups_hash_take(call, step, UPS_HASH_NUMBER, 0));
    }
    UPS_TRY(store(call, step, sifts));
    return settle(call, step, size);
}

/* Sorts the kept pairs and the new ones together, by their keys. */
static ups_status sort_pairs(ups_hash_call *call, const ups_hash_insert_args *batch, size_t kept,
                             void *scratch)
{
    ups_hash *hash = call->hash;
    ups_device *device = hash->base.device;
    ups_sort_args sort = {hash->pairs.keys,
                          batch->keys,
                          kept + batch->count,
                          call->stream,
                          hash->pairs.values,
                          batch->values,
                          .workspace = {scratch, layout_for(hash, kept + batch->count).end, NULL}};
    if (kept > 0) {
        UPS_TRY(ups_copy(device, hash->pairs.keys + kept * hash->key.size, batch->keys,
                         batch->count * hash->key.size, call->stream));
        UPS_TRY(ups_copy(device, hash->pairs.values + kept * hash->value.size, batch->values,
                         batch->count * hash->value.size, call->stream));
        sort.in = sort.out;
        sort.values = sort.values_out;
    }
    hash->pairs.count = sort.count;
    return ups_sort_with(hash->sort, &sort);
}

/*
 * The buckets get room for every key that the batch could bring before the pairs change, so that a
 * lack of memory loses nothing.
 */
static ups_status add_pairs(ups_hash_call *call, const ups_hash_insert_args *batch)
{
    ups_hash *hash = call->hash;
    if (call->is_captured && !batch->replaces)
        return ups_fail(UPS_ERROR_CAPTURE,
                        "only a build of a multi-value table can be captured, not an insertion");
    ups_table_counts counts;
    if (hash->was_captured && !batch->replaces)
        UPS_TRY(ups_hash_read_counts(call, &counts));
    const size_t kept = batch->replaces ? 0 : hash->pairs.count;
    const size_t count = kept + batch->count;
    if (count > hash->pairs.room && hash->is_fixed)
        return ups_fail_fault(UPS_FAULT_FULL);
    char *scratch;
    UPS_TRY(ups_hash_class_of(hash)->claim(call, &batch->workspace, count, &scratch));
    if (count > hash->pairs.room)
        UPS_TRY(ups_hash_grow_pairs(call, capacity_for(hash, kept, batch->count)));
    /* A graph from before the pairs moved may have counted the keys of other pairs. */
    counts.size = kept;
    if (count > hash->table.capacity && kept > 0 && !hash->was_captured)
        UPS_TRY(ups_hash_read_counts(call, &counts));
    if (counts.size + batch->count > hash->table.capacity)
        UPS_TRY(ups_hash_grow(call, capacity_for(hash, counts.size, batch->count), false));

    UPS_TRY(sort_pairs(call, batch, kept, scratch));
    ups_hash_step step = {
        .replaces = true, .count = count, .in = hash->pairs.keys, .codes = hash->pairs.keys};
    if (can_build(hash, count))
        return build(call, &step, scratch);
    UPS_TRY(ups_hash_clear_buckets(call));
    UPS_TRY(tally(call, &step, UPS_HASH_PLACE_RUN, 0));
    return settle(call, &step, count);
}

ups_status ups_hash_add(ups_hash_call *call, const ups_hash_insert_args *batch)
{
    ups_hash *hash = call->hash;
    const ups_hash_class *class = ups_hash_class_of(hash);
    if (call->count == 0 && !batch->replaces)
        return UPS_OK;
    if (hash->kind == UPS_HASH_MULTI)
        return add_pairs(call, batch);

    ups_hash_step step = ups_hash_step_of(call);
    step.in = batch->keys;
    step.in_values = batch->values;
    step.overwrites = batch->overwrites;
    step.replaces = batch->replaces;
    if (call->count == 0) {
        UPS_TRY(ups_hash_clear_buckets(call));
        return settle(call, &step, 0);
    }

    const size_t capacity = hash->table.capacity;
    const size_t kept = step.replaces                              ? 0
                        : hash->was_captured && !call->is_captured ? capacity
                                                                   : hash->most_keys;
    const bool may_overfill = kept + call->count > capacity;
    if (may_overfill && call->is_captured && !hash->is_fixed)
        return ups_fail(UPS_ERROR_CAPTURE,
                        "%zu keys may not fit the table, which cannot grow during capture; call "
                        "ups_hash_reserve first, or make it `fixed`",
                        kept + call->count);
    /* Writing every bucket is the quicker way into an empty table, unless the batch is small. */
    const bool rewrites =
        step.replaces || (kept == 0 && !hash->was_captured && call->count > capacity / 8);
    if (rewrites && !may_overfill && !step.overwrites && can_build(hash, call->count)) {
        char *scratch;
        UPS_TRY(class->claim(call, &batch->workspace, call->count, &scratch));
        return build(call, &step, scratch);
    }
    if (!(may_overfill && hash->is_fixed) && class->spares_sort(call, &step, !may_overfill))
        return add_unsorted(call, &step, &batch->workspace, kept);
    step.replaces = rewrites;
    /* A build that meets a fault leaves the keys that were there. */
    const size_t size = may_overfill && hash->is_fixed ? capacity : kept + call->count;
    return add_sorted(call, &step, &batch->workspace, size, may_overfill);
}

static ups_status list_sorted(ups_hash_call *call, ups_hash_step *step, size_t size,
                              ups_workspace all)
{
    const ups_hash *hash = call->hash;
    const size_t buckets = hash->table.bucket_count;
    const size_t rank_bytes = buckets * sizeof *step->ranks;
    step->ranks = all.memory;
    UPS_TRY(ups_hash_take(call, step, UPS_HASH_WEIGH_BUCKET, buckets));
    UPS_TRY(
        sum_ranks(call, step->ranks, buckets,
                  (ups_workspace){(char *)all.memory + rank_bytes, all.bytes - rank_bytes, NULL}));
    UPS_TRY(ups_hash_take(call, step, UPS_HASH_LIST, buckets));
    return ups_sort_with(hash->sort,
                         &(ups_sort_args){step->out, step->out, size, call->stream, step->values,
                                          step->values, .workspace = all});
}

ups_status ups_hash_list(ups_hash_call *call, void *keys, void *values, size_t size)
{
    const ups_hash *hash = call->hash;
    ups_device *device = hash->base.device;
    const size_t buckets = hash->table.bucket_count;
    if (hash->kind == UPS_HASH_MULTI) {
        UPS_TRY(ups_copy(device, keys, hash->pairs.keys, size * hash->key.size, call->stream));
        return ups_copy(device, values, hash->pairs.values, size * hash->value.size, call->stream);
    }
    ups_hash_step step = ups_hash_step_of(call);
    step.in = hash->table.buckets;
    step.out = keys;
    step.values = values;
    if (step.gives_ids)
        return ups_hash_take(call, &step, UPS_HASH_LIST, buckets);

    ups_workspace all = {
        .bytes = ups_max(buckets * sizeof *step.ranks + child_bytes(hash->scan, buckets),
                         child_bytes(hash->sort, size))};
    UPS_TRY(ups_alloc(device, &all.memory, all.bytes));
    const ups_status status = list_sorted(call, &step, size, all);
    ups_free(device, all.memory);
    return status;
}
