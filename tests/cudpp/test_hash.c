#include "../c/cuda_calls.h"
#include "../c/keys.h"
#include "fixture.h"

#include <math.h>

enum { MOST = 5003, NUMBERS = 2 * MOST };

#define RESERVED 0xffffffff

/* Distinct keys, of which the first three are 0, the reserved one, and the one below that. */
static unsigned key_of(size_t number)
{
    return number < 3 ? 0 - (unsigned)number : (unsigned)number * 2654435761U;
}

/* What a table should hold for each of those. */
typedef struct entry {
    unsigned start, count, value;
} entry;

static const entry *insert(CUDPPHandle table, CUDPPHashTableType type, size_t count, size_t numbers)
{
    entry *entries = on_host(NUMBERS * sizeof *entries);
    size_t *drawn = on_host(count * sizeof *drawn);
    unsigned *keys = on_host(count * sizeof *keys);
    const unsigned *values = (unsigned *)random_bytes(count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        drawn[i] = i < 3 ? i : random_below(numbers);
        keys[i] = key_of(drawn[i]);
    }
    const size_t *order = sorted_order((ups_sort_desc){UPS_U32}, keys, (size_t[]){0, count}, 1);
    for (size_t i = count; i-- > 0;) {
        entry *own = &entries[drawn[order[i]]];
        if (keys[order[i]] != RESERVED)
            *own = (entry){(unsigned)i, own->count + 1, values[order[i]]};
    }

    const size_t bytes = count * sizeof *keys;
    unsigned *given[] = {often_shifted(4, keys, bytes), often_shifted(4, values, bytes)};
    assert_success(cudppHashInsert(table, given[0], given[1], count));
    assert_memory_equal(fetch(given[0]), keys, bytes);
    for (size_t i = 0; i < COUNT_OF(given); i++)
        assert_ok(ups_upload(device, given[i], on_host(bytes), bytes, NULL));
    if (type == CUDPP_MULTIVALUE_HASH_TABLE) {
        unsigned size;
        unsigned *all;
        assert_success(cudppMultivalueHashGetValuesSize(table, &size));
        assert_success(cudppMultivalueHashGetAllValues(table, &all));
        assert_int_equal(size, count);
        assert_ok(ups_copy(device, given[1], all, bytes, NULL));
        assert_gathered(given[1], values, sizeof *values, order, count);
    }
    return entries;
}

static void check_retrieval(CUDPPHandle table, CUDPPHashTableType type, const entry *entries)
{
    const size_t words = type == CUDPP_MULTIVALUE_HASH_TABLE ? 2 : 1;
    unsigned *queries = on_host(NUMBERS * sizeof *queries);
    size_t distinct = 0;
    for (size_t i = 0; i < NUMBERS; i++) {
        queries[i] = key_of(i);
        distinct += entries[i].count > 0;
    }
    unsigned *keys = on_device(queries, NUMBERS * sizeof *keys);
    unsigned *out =
        words == 1 && random_below(2) ? keys : on_device(NULL, NUMBERS * words * sizeof *out);
    assert_success(cudppHashRetrieve(table, keys, out, NUMBERS));
    const unsigned *got = fetch(out);
    char *taken = on_host(distinct);
    for (size_t i = 0; i < NUMBERS; i++) {
        if (words == 2)
            assert_memory_equal(&got[2 * i], &entries[i], 2 * sizeof *got);
        else if (entries[i].count == 0)
            assert_int_equal(got[i], CUDPP_HASH_KEY_NOT_FOUND);
        else if (type == CUDPP_BASIC_HASH_TABLE)
            assert_int_equal(got[i], entries[i].value);
        else
            assert_true(got[i] < distinct && taken[got[i]]++ == 0);
    }
}

static void check_tables(CUDPPHashTableType type)
{
    static const float usages[] = {0, 1.05F, 2, 1000, NAN};
    static const size_t batches[][2] = {{MOST, NUMBERS}, {40, 9}, {MOST, 5}, {1, 1}, {0, 1}};
    for (size_t u = 0; u < (on_gpu() ? 2 : COUNT_OF(usages)); u++) {
        const CUDPPHandle table = new_table(type, MOST, usages[u]);
        check_retrieval(table, type, on_host(NUMBERS * sizeof(entry)));
        for (size_t i = 0; i < (u == 1 ? COUNT_OF(batches) : 1); i++)
            check_retrieval(table, type, insert(table, type, batches[i][0], batches[i][1]));
        release_all();
    }
    for (unsigned count = 0; count < 20; count += on_gpu() ? 15 : 1 + count / 2) {
        const CUDPPHandle table = new_table(type, count, 1.05F);
        check_retrieval(table, type, insert(table, type, count, NUMBERS));
    }
}

TEST(basic_tables_are_built_anew)
{
    check_tables(CUDPP_BASIC_HASH_TABLE);
}

TEST(compacting_tables_are_built_anew)
{
    check_tables(CUDPP_COMPACTING_HASH_TABLE);
}

TEST(multivalue_tables_are_built_anew)
{
    check_tables(CUDPP_MULTIVALUE_HASH_TABLE);
}

TEST(tables_give_the_worked_example_and_refuse_bad_calls)
{
    const CUDPPHandle table = new_table(CUDPP_MULTIVALUE_HASH_TABLE, 3, 2);
    unsigned *keys = WORDS(7, 3, 7, 5);
    unsigned *values = WORDS(10, 20, 30, 40);
    unsigned *out = on_device(NULL, 6 * sizeof *out);
    assert_success(cudppHashInsert(table, keys, values, 3));
    assert_illegal(cudppHashInsert(table, keys, values, 4));
    assert_illegal(cudppHashInsert(table, NULL, values, 3));
    assert_illegal(cudppHashInsert(table, keys, NULL, 3));
    assert_illegal(cudppHashRetrieve(table, NULL, out, 3));
    assert_illegal(cudppHashRetrieve(table, keys, NULL, 3));
    assert_illegal(cudppMultivalueHashGetValuesSize(table, NULL));
    assert_illegal(cudppMultivalueHashGetAllValues(table, NULL));
    assert_success(cudppHashRetrieve(table, NULL, NULL, 0));
    assert_success(cudppHashRetrieve(table, WORDS(7, 3, 5), out, 3));
    assert_words(out, 1, 2, 0, 1, 0, 0);

    unsigned size;
    unsigned *all;
    assert_success(cudppMultivalueHashGetAllValues(table, &all));
    assert_ok(ups_copy(device, values, all, 3 * sizeof *all, NULL));
    assert_words(values, 20, 10, 30, 40);
    const CUDPPHandle other = new_table(CUDPP_COMPACTING_HASH_TABLE, 3, 2);
    assert_success(cudppHashInsert(other, keys, NULL, 3));
    assert_illegal(cudppMultivalueHashGetValuesSize(other, &size));
    assert_illegal(cudppMultivalueHashGetAllValues(other, &all));
    assert_gives(cudppDestroyPlan(other), CUDPP_ERROR_INVALID_HANDLE);

    const CUDPPHandle lib = new_instance();
    CUDPPHandle made = 0;
    assert_illegal(cudppHashTable(lib, &made, &(CUDPPHashTableConfig){CUDPP_INVALID_HASH_TABLE}));
    assert_true(made == CUDPP_INVALID_HANDLE);
    assert_illegal(cudppHashTable(lib, &made, NULL));
    assert_gives(cudppHashTable(0, &made, &(CUDPPHashTableConfig){0}), CUDPP_ERROR_INVALID_HANDLE);

    assert_success(cudppDestroyHashTable(0, table));
    const CUDPPHandle bad[] = {table, 0, CUDPP_INVALID_HANDLE, lib};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_gives(cudppHashInsert(bad[i], keys, values, 3), CUDPP_ERROR_INVALID_HANDLE);
        assert_gives(cudppHashRetrieve(bad[i], keys, out, 3), CUDPP_ERROR_INVALID_HANDLE);
        assert_gives(cudppMultivalueHashGetValuesSize(bad[i], &size), CUDPP_ERROR_INVALID_HANDLE);
        assert_gives(cudppMultivalueHashGetAllValues(bad[i], &all), CUDPP_ERROR_INVALID_HANDLE);
        assert_gives(cudppDestroyHashTable(lib, bad[i]), CUDPP_ERROR_INVALID_HANDLE);
    }
}

TEST(tables_go_to_the_stream_that_is_set)
{
    skip_unless(on_gpu());
    const CUDPPHandle table = new_table(CUDPP_BASIC_HASH_TABLE, 2, 2);
    const unsigned *keys = WORDS(7, 3, 5);
    const unsigned *values = WORDS(10, 20);
    unsigned *out = on_device(NULL, 3 * sizeof *out);
    ups_stream stream = new_stream();
    size_t nodes;
    assert_success(cudppSetStream(table, stream));
    begin_capture(stream);
    assert_success(cudppHashInsert(table, keys, values, 2));
    assert_success(cudppHashRetrieve(table, keys, out, 3));
    void *graph = end_capture(stream, &nodes);
    assert_untouched(out);
    replay(graph, stream);
    assert_ok(ups_stream_wait(device, stream));
    destroy_graph(graph);
    assert_words(out, 10, 20, RESERVED);
}
