/* A hash table's memory, and the running of its steps. */
#include "hash/hash.h"
#include "runtime/numbers.h"

ups_hash_step ups_hash_step_of(const ups_hash_call *call)
{
    return (ups_hash_step){.gives_ids = call->hash->kind == UPS_HASH_IDS, .count = call->count};
}

ups_status ups_hash_take(ups_hash_call *call, ups_hash_step *step, ups_hash_step_kind kind,
                         size_t items)
{
    step->kind = kind;
    step->items = items;
    step->table = call->hash->table;
    return items || step->count ? ups_hash_class_of(call->hash)->step(call, step) : UPS_OK;
}

ups_status ups_hash_clear(ups_hash_call *call, void *memory, size_t bytes)
{
    ups_hash_step step = ups_hash_step_of(call);
    step.out = memory;
    return bytes ? ups_hash_take(call, &step, UPS_HASH_CLEAR, ups_divide_up(bytes, 8)) : UPS_OK;
}

ups_status ups_hash_clear_buckets(ups_hash_call *call)
{
    const ups_table *table = &call->hash->table;
    return ups_hash_clear(call, table->buckets, (size_t)table->bucket_count * UPS_BUCKET_BYTES);
}

ups_status ups_hash_clear_table(ups_hash_call *call)
{
    const ups_table *table = &call->hash->table;
    return ups_hash_clear(call, table->buckets,
                          (size_t)table->bucket_count * UPS_BUCKET_BYTES + sizeof *table->counts);
}

ups_status ups_hash_check_spoiled(const ups_hash_call *call)
{
    if (!call->hash->is_spoiled || (call->suits_spoiled && !call->is_captured))
        return UPS_OK;
    return ups_fail(UPS_ERROR_DEVICE, "the driver failed in an earlier insertion, and what the "
                                      "table held is lost; call ups_hash_build, outside capture");
}

ups_status ups_hash_read_counts(ups_hash_call *call, ups_table_counts *counts)
{
    ups_hash *hash = call->hash;
    UPS_TRY(
        ups_download(hash->base.device, counts, hash->table.counts, sizeof *counts, call->stream));
    if (hash->was_captured && hash->kind == UPS_HASH_MULTI)
        hash->pairs.count = counts->pairs;
    return UPS_OK;
}

size_t ups_hash_limit(const ups_hash *hash)
{
    const size_t fitting =
        (size_t)((UINT32_MAX - 2 * UPS_BUCKET_GROUP) * hash->load * hash->format.slots);
    if (hash->kind == UPS_HASH_MAP)
        return fitting;
    return ups_min(fitting,
                   ups_type_highest(hash->kind == UPS_HASH_IDS ? hash->value.type : UPS_U32));
}

static ups_status check_growth(const ups_hash_call *call, size_t capacity)
{
    const ups_hash *hash = call->hash;
    if (capacity > ups_hash_limit(hash))
        return ups_fail(UPS_ERROR_ARGUMENT, "%zu keys are over this table's limit of %zu", capacity,
                        ups_hash_limit(hash));
    if (call->is_captured)
        return ups_fail(UPS_ERROR_CAPTURE,
                        "the table cannot grow to %zu during capture; call ups_hash_reserve first",
                        capacity);
    return UPS_OK;
}

/* Frees memory of the table's, as soon as no work or graph can use it. */
static void retire(ups_hash *hash, void *memory, size_t bytes)
{
    if (hash->was_captured) {
        ups_hash_class_of(hash)->keep(hash, memory);
    } else {
        ups_free(hash->base.device, memory);
        hash->base.scratch_bytes -= bytes;
    }
}

static size_t table_bytes(size_t buckets)
{
    const size_t bound_bytes = (buckets / UPS_BUCKET_GROUP + 1) * sizeof(uint64_t);
    return buckets ? buckets * UPS_BUCKET_BYTES + sizeof(ups_table_counts) + bound_bytes : 0;
}

/* Each table has counts of its own, so that a graph from before it grew cannot spoil them. */
static ups_status move_from(ups_hash_call *call, const ups_table *old, bool keeps)
{
    ups_table_counts *counts = call->hash->table.counts;
    UPS_TRY(old->counts ? ups_copy(call->hash->base.device, counts, old->counts, sizeof *counts,
                                   call->stream)
                        : ups_hash_clear(call, counts, sizeof *counts));
    if (!keeps)
        return UPS_OK;
    ups_hash_step step = ups_hash_step_of(call);
    step.in = old->buckets;
    UPS_TRY(ups_hash_clear_buckets(call));
    return old->buckets ? ups_hash_take(call, &step, UPS_HASH_MOVE, old->bucket_count) : UPS_OK;
}

ups_status ups_hash_grow(ups_hash_call *call, size_t capacity, bool keeps)
{
    ups_hash *hash = call->hash;
    ups_table *table = &hash->table;
    const ups_table old = *table;
    if (old.buckets && capacity <= old.capacity)
        return UPS_OK;
    UPS_TRY(check_growth(call, capacity));
    const size_t fewest = (size_t)((double)capacity / (hash->load * hash->format.slots)) + 1;
    const size_t buckets = ups_round_up(fewest, UPS_BUCKET_GROUP);
    void *memory;
    UPS_TRY(ups_alloc(hash->base.device, &memory, table_bytes(buckets)));
    table->buckets = memory;
    table->counts = (ups_table_counts *)(table->buckets + buckets * UPS_BUCKET_BYTES);
    table->bounds = (uint64_t *)(table->counts + 1);
    table->bucket_count = (uint32_t)buckets;
    table->capacity = capacity;
    const ups_status status = move_from(call, &old, keeps);
    if (status != UPS_OK) {
        *table = old;
        ups_free(hash->base.device, memory);
        return status;
    }
    hash->base.scratch_bytes += table_bytes(buckets);
    retire(hash, old.buckets, table_bytes(old.bucket_count));
    return UPS_OK;
}

static size_t pairs_bytes(const ups_hash *hash, size_t room)
{
    return ups_round_up(room * hash->key.size, 128) + room * hash->value.size;
}

ups_status ups_hash_grow_pairs(ups_hash_call *call, size_t room)
{
    ups_hash *hash = call->hash;
    ups_device *device = hash->base.device;
    if (room <= hash->pairs.room)
        return UPS_OK;
    UPS_TRY(check_growth(call, room));
    char *keys;
    UPS_TRY(ups_alloc(device, (void **)&keys, pairs_bytes(hash, room)));
    char *values = keys + pairs_bytes(hash, room) - room * hash->value.size;
    const size_t count = hash->was_captured ? hash->pairs.room : hash->pairs.count;
    ups_status status =
        ups_copy(device, keys, hash->pairs.keys, count * hash->key.size, call->stream);
    if (status == UPS_OK)
        status =
            ups_copy(device, values, hash->pairs.values, count * hash->value.size, call->stream);
    if (status != UPS_OK) {
        ups_free(device, keys);
        return status;
    }
    hash->base.scratch_bytes += pairs_bytes(hash, room);
    retire(hash, hash->pairs.keys, pairs_bytes(hash, hash->pairs.room));
    hash->pairs.keys = keys;
    hash->pairs.values = values;
    hash->pairs.room = room;
    return UPS_OK;
}

void ups_hash_release(ups_hash *hash)
{
    ups_free(hash->base.device, hash->table.buckets);
    ups_free(hash->base.device, hash->pairs.keys);
}
