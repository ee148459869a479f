/* The library cudpp_hash. */
#include "object.h"

#include <cudpp_hash.h>

#define LEAST_LOAD 0.1
#define MOST_LOAD  0.9

const unsigned int CUDPP_HASH_KEY_NOT_FOUND = UINT32_MAX;

static double load_for(float space_usage)
{
    if (space_usage >= 1 / LEAST_LOAD)
        return LEAST_LOAD;
    return space_usage > 1 / MOST_LOAD ? 1.0 / space_usage : MOST_LOAD;
}

static ups_status init(cudpp_object *table, const void *given)
{
    static const ups_hash_kind kinds[] = {
        [CUDPP_BASIC_HASH_TABLE] = UPS_HASH_MAP,
        [CUDPP_COMPACTING_HASH_TABLE] = UPS_HASH_IDS,
        [CUDPP_MULTIVALUE_HASH_TABLE] = UPS_HASH_MULTI,
    };
    const CUDPPHashTableConfig *config = given;
    TRY(NEED(config, 1));
    if ((size_t)config->type >= COUNT_OF(kinds))
        return cudpp_refuse("the hash table's type is invalid");
    table->table_kind = kinds[config->type];
    table->count = config->kInputSize;
    const ups_hash_desc desc = {
        .key_type = UPS_U32,
        .kind = table->table_kind,
        .capacity = cudpp_capacity(table),
        .load = load_for(config->space_usage),
        .fixed = true,
    };
    return ups_plan_hash(&table->main, table->device, &desc);
}

CUDPPResult cudppHashTable(CUDPPHandle lib, CUDPPHandle *table, const CUDPPHashTableConfig *config)
{
    return cudpp_result_of(cudpp_make(table, lib, CUDPP_TABLE, init, config));
}

CUDPPResult cudppDestroyHashTable(CUDPPHandle lib, CUDPPHandle table)
{
    (void)lib;
    return cudpp_destroy(table, CUDPP_TABLE);
}

CUDPPResult cudppHashInsert(CUDPPHandle table, const void *d_keys, const void *d_vals, size_t n)
{
    HOLD(CHECK, held, table, CUDPP_TABLE);
    CHECK(cudpp_check_most("keys", n, held->count));
    const void *values = held->table_kind == UPS_HASH_IDS ? NULL : d_vals;
    return cudpp_result_of(ups_hash_build(held->main, d_keys, values, n, held->stream));
}

CUDPPResult cudppHashRetrieve(CUDPPHandle table, const void *d_keys, void *d_vals, size_t n)
{
    HOLD(CHECK, held, table, CUDPP_TABLE);
    CHECK(NEED(d_vals, n));
    ups_hash_find_args query = {
        .values = d_vals,
        .keys = d_keys,
        .count = n,
        .stream = held->stream,
        .missing = held->table_kind == UPS_HASH_MAP ? &CUDPP_HASH_KEY_NOT_FOUND : NULL,
        .hidden = &CUDPP_HASH_KEY_NOT_FOUND,
    };
    cudpp_piece keys = {d_keys == d_vals ? n : 0, sizeof(uint32_t), NULL};
    CHECK(cudpp_place(held, &keys, 1));
    CHECK(cudpp_keep_apart(held, &query.keys, d_vals, keys));
    return cudpp_result_of(ups_hash_find_with(held->main, &query));
}

static ups_status find_values(CUDPPHandle table, const void **values, size_t *count)
{
    HOLD(TRY, held, table, CUDPP_TABLE);
    if (held->table_kind != UPS_HASH_MULTI)
        return cudpp_refuse("this call needs a CUDPP_MULTIVALUE_HASH_TABLE");
    return ups_hash_values(held->main, values, count);
}

CUDPPResult cudppMultivalueHashGetValuesSize(CUDPPHandle table, unsigned int *size)
{
    const void *values;
    size_t count;
    CHECK(find_values(table, &values, &count));
    CHECK(NEED(size, 1));
    *size = (unsigned int)count;
    return CUDPP_SUCCESS;
}

CUDPPResult cudppMultivalueHashGetAllValues(CUDPPHandle table, unsigned int **d_vals)
{
    const void *values;
    size_t count;
    CHECK(find_values(table, &values, &count));
    CHECK(NEED(d_vals, 1));
    *d_vals = (unsigned int *)values;
    return CUDPP_SUCCESS;
}

/* CUDPP's header gave these C++ linkage, and objects that were compiled with it use those names. */
#define ALSO_NAMED(function, length, parameters)                                                   \
    CUDPP_DLL __typeof__(function) function##Mangled __asm__("_Z" #length #function #parameters)   \
        __attribute__((alias(#function)))
ALSO_NAMED(cudppHashTable, 14, mPmPK20CUDPPHashTableConfig);
ALSO_NAMED(cudppDestroyHashTable, 21, mm);
ALSO_NAMED(cudppHashInsert, 15, mPKvS0_m);
ALSO_NAMED(cudppHashRetrieve, 17, mPKvPvm);
ALSO_NAMED(cudppMultivalueHashGetValuesSize, 32, mPj);
ALSO_NAMED(cudppMultivalueHashGetAllValues, 31, mPPj);
