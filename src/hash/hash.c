/* Checks and plans hash tables, and checks their calls. */
#include "hash/hash.h"

#include "runtime/entry.h"
#include "runtime/numbers.h"

#include <upsweep/scan.h>
#include <upsweep/sort.h>

#include <string.h>

static const char *const kind_names[] = {"map", "table of ids", "multi-value table"};

static ups_status resolve(ups_hash *hash, const ups_hash_desc *desc)
{
    const ups_type value_type = desc->value_type ? desc->value_type : UPS_U32;
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    if ((size_t)desc->kind >= UPS_COUNT_OF(kind_names))
        return ups_fail(UPS_ERROR_ARGUMENT, "%d is not a ups_hash_kind", (int)desc->kind);
    UPS_TRY(ups_resolve_counter(&hash->key, desc->key_type, "key_type"));
    UPS_TRY(desc->kind == UPS_HASH_IDS
                ? ups_resolve_counter(&hash->value, value_type, "value_type")
                : ups_type_resolve(&hash->value, value_type, NULL, "value_type"));
    if (hash->value.size < sizeof(uint32_t))
        return ups_fail(UPS_ERROR_ARGUMENT, "value_type is %s; it must have 32 or 64 bits",
                        ups_type_name(value_type));
    hash->load = desc->load != 0 ? desc->load : 0.5;
    if (!(hash->load >= 0.1 && hash->load <= 0.9))
        return ups_fail(UPS_ERROR_ARGUMENT, "`load` is %g; it must be from 0.1 to 0.9", desc->load);
    hash->kind = desc->kind;
    hash->is_fixed = desc->fixed;
    const size_t stored = desc->kind == UPS_HASH_MULTI ? sizeof(ups_hash_range) : hash->value.size;
    hash->format = ups_slots_of((uint32_t)hash->key.size, (uint32_t)stored);
    hash->table.seed = desc->seed ? desc->seed : ups_entropy();
    hash->table.sign = desc->key_type == UPS_I32 || desc->key_type == UPS_I64 ? 1U << 31 : 0;
    return UPS_OK;
}

static ups_status make_children(ups_hash *hash)
{
    ups_device *device = hash->base.device;
    const ups_sort_desc sort = {hash->key.type, .value_bytes = hash->value.size, .capacity = 1};
    const ups_scan_desc scan = {UPS_U64, .exclusive = true, .capacity = 1};
    UPS_TRY(ups_plan_sort(&hash->sort, device, &sort));
    UPS_TRY(ups_plan_adopt(&hash->base, hash->sort));
    if (hash->kind == UPS_HASH_MULTI)
        return UPS_OK;
    UPS_TRY(ups_plan_scan(&hash->scan, device, &scan));
    return ups_plan_adopt(&hash->base, hash->scan);
}

static ups_status reserve(ups_hash_call *call, const void *given)
{
    const size_t capacity = *(const size_t *)given;
    UPS_TRY(ups_hash_grow(call, capacity, !call->hash->is_spoiled));
    return call->hash->kind == UPS_HASH_MULTI ? ups_hash_grow_pairs(call, capacity) : UPS_OK;
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_hash *hash = (ups_hash *)base;
    const ups_hash_desc *desc = given;
    UPS_TRY(resolve(hash, desc));
    base->out_type = base->accumulator = hash->value.type;
    base->item_size = ups_max(hash->format.key, hash->format.value);
    base->capacity = ups_max(desc->batch ? desc->batch : desc->capacity, 1);
    UPS_TRY(ups_check_count(desc->batch ? "batch" : "capacity", base->capacity, base->item_size));
    ups_plan_summarize(base, "%s, from %s to %s, in buckets of %u; %s", kind_names[hash->kind],
                       ups_type_name(hash->key.type), ups_type_name(hash->value.type),
                       hash->format.slots, base->device->code_path);
    UPS_TRY(make_children(hash));

    ups_hash_call call = {hash, .changes_table = true};
    UPS_TRY(ups_hash_class_of(hash)->init(hash, &call.stream));
    UPS_TRY(ups_hash_class_of(hash)->enter(&call, reserve, &desc->capacity));
    return ups_stream_wait(base->device, call.stream);
}

ups_status ups_plan_hash(ups_plan *table, ups_device *device, const ups_hash_desc *desc)
{
    return ups_enter_planning(table, device, UPS_CLASS_FOR(device, ups_hash), __func__, init, desc);
}

/* Checks a call's count and arrays, of which the first `outputs` are written, and runs its body. */
static ups_status enter(ups_hash_call *call, size_t outputs, ups_hash_body *body, const void *given)
{
    const ups_span count_at = {"count_at", call->count_at, sizeof *call->count_at};
    UPS_TRY(ups_check_aligned(count_at, sizeof *call->count_at));
    for (size_t i = 0; i < outputs; i++) {
        UPS_TRY(ups_check_apart(call->arrays[i], count_at));
        for (size_t other = i + 1; other < UPS_COUNT_OF(call->arrays); other++)
            UPS_TRY(ups_check_apart(call->arrays[i], call->arrays[other]));
    }
    return ups_hash_class_of(call->hash)->enter(call, body, given);
}

static ups_status check_array(ups_span *array, const char *name, const void *start, size_t count,
                              size_t size)
{
    UPS_TRY(ups_check_count("count", count, size));
    *array = (ups_span){name, start, count * size};
    return ups_check_present(*array, size);
}

/* A table of ids has no values of the caller's. */
static ups_status check_pairs(ups_hash_call *call, const void *keys, const void *values,
                              size_t count)
{
    const ups_hash *hash = call->hash;
    UPS_TRY(check_array(&call->arrays[0], "keys", keys, count, hash->key.size));
    if (hash->kind != UPS_HASH_IDS)
        return check_array(&call->arrays[1], "values", values, count, hash->value.size);
    return values ? ups_fail(UPS_ERROR_ARGUMENT, "a table of ids takes NULL for `values`") : UPS_OK;
}

static ups_status check_kind(const ups_hash *hash, bool suits, const char *what)
{
    return suits ? UPS_OK
                 : ups_fail(UPS_ERROR_ARGUMENT, "%s is not for a %s", what, kind_names[hash->kind]);
}

static ups_status add(ups_hash_call *call, const void *batch)
{
    ups_hash *hash = call->hash;
    if (hash->is_spoiled)
        UPS_TRY(ups_hash_clear_table(call));
    else if (hash->is_unsettled)
        UPS_TRY(ups_hash_clear(call, &hash->table.counts->fresh, sizeof(uint64_t)));
    const ups_status status = ups_hash_add(call, batch);
    hash->is_unsettled = status != UPS_OK || (hash->is_unsettled && call->is_captured);
    if (!call->is_captured && (status == UPS_OK || status == UPS_ERROR_DEVICE))
        hash->is_spoiled = status == UPS_ERROR_DEVICE;
    return status;
}

static ups_status run_insert(ups_plan_base *base, const void *given)
{
    ups_hash *hash = (ups_hash *)base;
    const ups_hash_insert_args *batch = given;
    ups_hash_call call = {hash,
                          batch->stream,
                          true,
                          .suits_spoiled = batch->replaces,
                          .count = batch->count,
                          .count_at = batch->count_at};
    UPS_TRY(ups_check_reserved("batch", batch->reserved));
    UPS_TRY(check_kind(hash, !batch->overwrites || hash->kind == UPS_HASH_MAP, "`overwrites`"));
    UPS_TRY(check_kind(hash, !batch->count_at || hash->kind != UPS_HASH_MULTI, "`count_at`"));
    if (hash->kind != UPS_HASH_MAP && batch->count > ups_hash_limit(hash))
        return ups_fail(UPS_ERROR_ARGUMENT, "`count` is %zu, over this table's limit of %zu",
                        batch->count, ups_hash_limit(hash));
    UPS_TRY(check_pairs(&call, batch->keys, batch->values, batch->count));
    UPS_TRY(ups_check_workspace(&batch->workspace, call.arrays, 2));
    return enter(&call, 0, add, batch);
}

ups_status ups_hash_insert_with(ups_plan table, const ups_hash_insert_args *batch)
{
    return ups_enter_run(table, "hash", "ups_hash_insert", run_insert, batch);
}

ups_status ups_hash_insert(ups_plan table, const void *keys, const void *values, size_t count,
                           ups_stream stream)
{
    return ups_hash_insert_with(table,
                                &(ups_hash_insert_args){keys, values, count, .stream = stream});
}

ups_status ups_hash_build(ups_plan table, const void *keys, const void *values, size_t count,
                          ups_stream stream)
{
    return ups_hash_insert_with(
        table, &(ups_hash_insert_args){keys, values, count, stream, .replaces = true});
}

static ups_status find(ups_hash_call *call, const void *given)
{
    const ups_hash_find_args *query = given;
    ups_hash_step step = ups_hash_step_of(call);
    step.in = query->keys;
    step.values = query->values;
    step.flags = query->found;
    step.hides = query->hidden;
    if (query->hidden)
        memcpy(&step.hidden, query->hidden, call->hash->format.key);
    if (query->missing)
        memcpy(&step.missing, query->missing, call->hash->format.value);
    else
        step.missing = step.gives_ids ? UINT64_MAX : 0;
    return ups_hash_take(call, &step, UPS_HASH_FIND, 0);
}

static ups_status run_find(ups_plan_base *base, const void *given)
{
    ups_hash *hash = (ups_hash *)base;
    const ups_hash_find_args *query = given;
    const size_t count = query->count;
    ups_hash_call call = {hash, query->stream, .count = count, .count_at = query->count_at};
    UPS_TRY(ups_check_reserved("query", query->reserved));
    UPS_TRY(check_array(&call.arrays[2], "keys", query->keys, count, hash->key.size));
    if (query->found)
        UPS_TRY(check_array(&call.arrays[0], "found", query->found, count, 1));
    if (query->values)
        UPS_TRY(check_array(&call.arrays[1], "values", query->values, count, hash->format.value));
    return enter(&call, 2, find, query);
}

ups_status ups_hash_find_with(ups_plan table, const ups_hash_find_args *query)
{
    return ups_enter_run(table, "hash", "ups_hash_find", run_find, query);
}

ups_status ups_hash_find(ups_plan table, uint8_t *found, void *values, const void *keys,
                         size_t count, ups_stream stream)
{
    return ups_hash_find_with(table,
                              &(ups_hash_find_args){found, values, keys, count, .stream = stream});
}

/* The arguments of the calls that have no struct of their own. */
typedef struct request {
    ups_stream stream;
    size_t count;
    void *keys, *values;
    size_t *size, *capacity;
} request;

static ups_status erase(ups_hash_call *call, const void *keys)
{
    ups_hash_step step = ups_hash_step_of(call);
    step.in = keys;
    step.tally = &call->hash->table.counts->size;
    return ups_hash_take(call, &step, UPS_HASH_ERASE, 0);
}

static ups_status run_erase(ups_plan_base *base, const void *given)
{
    ups_hash *hash = (ups_hash *)base;
    const request *asked = given;
    ups_hash_call call = {hash, asked->stream, true, .count = asked->count};
    UPS_TRY(check_kind(hash, hash->kind == UPS_HASH_MAP, "erasing"));
    UPS_TRY(check_array(&call.arrays[0], "keys", asked->keys, asked->count, hash->key.size));
    return enter(&call, 0, erase, asked->keys);
}

ups_status ups_hash_remove(ups_plan table, const void *keys, size_t count, ups_stream stream)
{
    return ups_enter_run(table, "hash", __func__, run_erase,
                         &(request){stream, count, .keys = (void *)keys});
}

static ups_status run_reserve(ups_plan_base *base, const void *given)
{
    const request *asked = given;
    ups_hash_call call = {(ups_hash *)base, asked->stream, true, .suits_spoiled = true};
    return enter(&call, 0, reserve, &asked->count);
}

ups_status ups_hash_reserve(ups_plan table, size_t capacity, ups_stream stream)
{
    return ups_enter_run(table, "hash", __func__, run_reserve,
                         &(request){stream, .count = capacity});
}

static ups_status measure(ups_hash_call *call, const void *given)
{
    const ups_hash *hash = call->hash;
    const request *asked = given;
    ups_table_counts counts;
    UPS_TRY(ups_hash_read_counts(call, &counts));
    if (asked->size)
        *asked->size = counts.size;
    if (asked->capacity)
        *asked->capacity = hash->kind == UPS_HASH_MULTI ? hash->pairs.room : hash->table.capacity;
    return UPS_OK;
}

static ups_status run_size(ups_plan_base *base, const void *given)
{
    ups_hash_call call = {(ups_hash *)base, .stream = ((const request *)given)->stream};
    return enter(&call, 0, measure, given);
}

ups_status ups_hash_size(ups_plan table, size_t *keys, size_t *capacity, ups_stream stream)
{
    return ups_enter_run(table, "hash", __func__, run_size,
                         &(request){stream, .size = keys, .capacity = capacity});
}

static ups_status list(ups_hash_call *call, const void *given)
{
    const ups_hash *hash = call->hash;
    const request *asked = given;
    ups_table_counts counts;
    UPS_TRY(ups_hash_read_counts(call, &counts));
    const size_t size = hash->kind == UPS_HASH_MULTI ? hash->pairs.count : counts.size;
    if (size > asked->count)
        return ups_fail(UPS_ERROR_ARGUMENT, "the table has %zu items, and `room` is only %zu", size,
                        asked->count);
    UPS_TRY(size > 0 ? ups_hash_list(call, asked->keys, asked->values, size) : UPS_OK);
    return ups_stream_wait(hash->base.device, call->stream);
}

static ups_status run_items(ups_plan_base *base, const void *given)
{
    const request *asked = given;
    ups_hash_call call = {(ups_hash *)base, .stream = asked->stream};
    UPS_TRY(check_pairs(&call, asked->keys, asked->values, asked->count));
    return enter(&call, 2, list, given);
}

ups_status ups_hash_items(ups_plan table, void *keys, void *values, size_t room, ups_stream stream)
{
    return ups_enter_run(table, "hash", __func__, run_items,
                         &(request){stream, room, keys, .values = values});
}

static ups_status lend_values(ups_hash_call *call, const void *given)
{
    const request *asked = given;
    UPS_TRY(ups_hash_check_spoiled(call));
    *(const void **)asked->values = call->hash->pairs.values;
    *asked->size = call->hash->pairs.count;
    return UPS_OK;
}

static ups_status run_values(ups_plan_base *base, const void *given)
{
    ups_hash_call call = {(ups_hash *)base, .stays_on_host = true};
    UPS_TRY(check_kind(call.hash, call.hash->kind == UPS_HASH_MULTI, "ups_hash_values"));
    return enter(&call, 0, lend_values, given);
}

ups_status ups_hash_values(ups_plan table, const void **values, size_t *count)
{
    UPS_REQUIRE(values);
    UPS_REQUIRE(count);
    return ups_enter_run(table, "hash", __func__, run_values,
                         &(request){.values = (void *)values, .size = count});
}
