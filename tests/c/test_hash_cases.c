/* Hash tables at their edges: special keys, full tables, graphs, streams and bad calls. */
#include "cuda_calls.h"

#include <pthread.h>

DEFINE_PLAN_MAKER(hash_plan, ups_hash_desc, ups_plan_hash)

static size_t size_of(ups_plan table)
{
    size_t size;
    assert_ok(ups_hash_size(table, &size, NULL, NULL));
    return size;
}

static uint32_t *counting_from(uint32_t first, size_t count)
{
    uint32_t *numbers = on_host(count * sizeof *numbers);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = first + i;
    return on_device(numbers, count * sizeof *numbers);
}

static size_t found_among(ups_plan table, const void *keys, size_t count)
{
    uint8_t *out = on_device(NULL, count);
    assert_ok(ups_hash_find(table, out, NULL, keys, count, NULL));
    const uint8_t *found = fetch(out);
    size_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += found[i];
    return sum;
}

TEST(a_hidden_key_is_absent_and_leaves_no_gap_in_the_ids)
{
    const ups_plan table = hash_plan((ups_hash_desc){UPS_I32, .kind = UPS_HASH_IDS});
    uint8_t *found = on_device(NULL, 4);
    int32_t *ids = on_device(NULL, 4 * sizeof *ids);
    ups_hash_find_args query = {found, ids, ARRAY(int32_t, 9, -1, 8, 7), 4,
                                .hidden = &(int32_t){-1}};
    assert_ok(ups_hash_build(table, ARRAY(int32_t, 7, -1, 9, -1), NULL, 4, NULL));
    assert_ok(ups_hash_find_with(table, &query));
    assert_holds(found, uint8_t, 1, 0, 0, 1);
    assert_holds(ids, int32_t, 1, -1, -1, 0);

    query.hidden = &(int32_t){8};
    assert_ok(ups_hash_find_with(table, &query));
    assert_holds(found, uint8_t, 1, 1, 0, 1);
    assert_holds(ids, int32_t, 2, 1, -1, 0);
}

TEST(hash_reserves_no_key)
{
    const ups_plan table = hash_plan((ups_hash_desc){UPS_U32});
    const void *keys = ARRAY(uint32_t, 0, UINT32_MAX, 5);
    assert_int_equal(found_among(table, keys, 3), 0);
    assert_ok(ups_hash_insert(table, keys, ARRAY(uint32_t, 1, UINT32_MAX), 2, NULL));
    const ups_hash_find_args query = {on_device(NULL, 3), on_device(NULL, 12), keys, 3,
                                      .missing = &(uint32_t){9}};
    assert_ok(ups_hash_find_with(table, &query));
    assert_holds(query.found, uint8_t, 1, 1, 0);
    assert_holds(query.values, uint32_t, 1, UINT32_MAX, 9);
}

/* The seed is the key whose code is 0, which is also what a GPU's free slots hold. */
TEST(hash_keeps_the_key_that_looks_like_a_free_slot)
{
    enum { SEED = 700, COUNT = 1600 };
    const ups_plan table =
        hash_plan((ups_hash_desc){UPS_U32, .capacity = 9 * COUNT, .load = 0.9, .seed = SEED});
    const uint32_t *keys = counting_from(0, COUNT + 1);
    const void *twice = ARRAY(uint32_t, 1, SEED, 2, SEED);
    void *value = on_device(NULL, sizeof *keys);
    for (uint32_t round = 0; round < 3; round++) {
        assert_int_equal(found_among(table, keys + SEED, 1), 0);
        assert_ok(ups_hash_insert(table, twice, keys + round, 4, NULL));
        assert_ok(ups_hash_insert(table, keys, keys + 1, COUNT, NULL));
        assert_ok(ups_hash_find(table, NULL, value, keys + SEED, 1, NULL));
        assert_holds(value, uint32_t, round + 1);
        assert_int_equal(found_among(table, keys, COUNT), COUNT);
        assert_int_equal(size_of(table), COUNT);
        assert_ok(ups_hash_remove(table, keys, COUNT, NULL));
        assert_int_equal(size_of(table), 0);
    }
}

/* As ups_key_of in generic/table.h. */
static uint32_t key_with_code(uint32_t code, uint32_t seed)
{
    code = (code ^ code >> 16) * 0x129337dbU;
    code = (code ^ code >> 16) * 0x22a54005U;
    return code ^ code >> 16 ^ seed;
}

/*
 * These keys overfill a GPU's last zone and go on in the first, where the code 0 is at home. Each
 * comes again all through the batch, so that equal ones race.
 */
TEST(hash_keeps_the_first_of_keys_that_crowd_its_last_buckets)
{
    enum { SEED = 700, COUNT = 270000, DISTINCT = 1501 };
    const ups_plan table =
        hash_plan((ups_hash_desc){UPS_U32, .capacity = COUNT, .load = 0.9, .seed = SEED});
    uint32_t *crowd = on_host(COUNT * sizeof *crowd);
    for (uint32_t i = 0; i < COUNT; i++)
        crowd[i] = key_with_code(0 - i % DISTINCT * 1237, SEED);
    const void *keys = on_device(crowd, COUNT * sizeof *crowd);
    const void *values = counting_from(0, COUNT);
    void *found = on_device(NULL, DISTINCT * sizeof *crowd);
    for (size_t count = COUNT; count > DISTINCT; count /= 16) {
        assert_ok(ups_hash_build(table, keys, values, count, NULL));
        assert_int_equal(size_of(table), DISTINCT);
        assert_ok(ups_hash_remove(table, keys, DISTINCT / 2, NULL));
        assert_int_equal(found_among(table, keys, DISTINCT), DISTINCT - DISTINCT / 2);
        assert_ok(ups_hash_insert(table, keys, values, COUNT / 16, NULL));
        assert_int_equal(size_of(table), DISTINCT);
        assert_ok(ups_hash_find(table, NULL, found, keys, DISTINCT, NULL));
        assert_memory_equal(fetch(found), fetch(values), DISTINCT * sizeof *crowd);
    }
}

TEST(hash_keeps_the_first_of_equal_keys)
{
    const ups_plan table = hash_plan((ups_hash_desc){UPS_U32});
    ups_hash_insert_args batch = {ARRAY(uint32_t, 7, 7, 7), ARRAY(uint32_t, 10, 20, 30), 3};
    void *value = on_device(NULL, 4);
    for (uint32_t wanted = 10; wanted <= 30; wanted += 20, batch.overwrites = true) {
        assert_ok(ups_hash_insert_with(table, &batch));
        assert_ok(ups_hash_find(table, NULL, value, batch.keys, 1, NULL));
        assert_holds(value, uint32_t, wanted);
        assert_int_equal(size_of(table), 1);
    }
}

TEST(hash_that_is_full_says_so_and_stays)
{
    enum { COUNT = 2000 };
    for (ups_hash_kind kind = UPS_HASH_MAP; kind <= UPS_HASH_MULTI; kind++) {
        const ups_plan table = hash_plan(
            (ups_hash_desc){UPS_U32, .kind = kind, .capacity = COUNT, .load = 0.9, .fixed = true});
        const uint32_t *keys = counting_from(0, COUNT + 2);
        const void *values = kind == UPS_HASH_IDS ? NULL : keys;
        assert_ok(ups_hash_insert(table, keys, values, COUNT - 1, NULL));
        assert_fault(ups_hash_insert(table, keys + COUNT, values, 2, NULL), table, "full");
        assert_ok(ups_hash_insert(table, keys + COUNT - 1, values, 1, NULL));
        assert_fault(ups_hash_insert(table, keys + COUNT, values, 1, NULL), table, "full");
        assert_fault(ups_hash_build(table, keys + 1, values, COUNT + 1, NULL), table, "full");
        if (kind != UPS_HASH_MULTI)
            assert_ok(ups_hash_insert(table, keys, values, COUNT, NULL));
        assert_int_equal(found_among(table, keys, COUNT), COUNT);
        assert_int_equal(found_among(table, keys + COUNT, 2), 0);
        assert_ok(ups_hash_reserve(table, COUNT + 2, NULL));
        assert_ok(ups_hash_insert(table, keys + COUNT, values, 2, NULL));
        assert_int_equal(found_among(table, keys, COUNT + 2), COUNT + 2);
    }
}

/* At this load many keys lie beyond those that are erased. */
TEST(hash_erases_without_losing_room_or_doubling_keys)
{
    enum { COUNT = 800, STEP = 300 };
    const ups_plan table =
        hash_plan((ups_hash_desc){UPS_U32, .capacity = COUNT, .load = 0.9, .fixed = true});
    for (uint32_t first = 0; first < 8 * STEP; first += STEP) {
        const uint32_t *keys = counting_from(first, COUNT);
        assert_ok(ups_hash_insert(table, keys, keys, COUNT, NULL));
        assert_int_equal(size_of(table), COUNT);
        assert_ok(ups_hash_remove(table, keys, STEP, NULL));
        assert_int_equal(found_among(table, keys, STEP), 0);
        assert_int_equal(found_among(table, keys, COUNT), COUNT - STEP);
    }
}

TEST(hash_multi_lends_its_values_in_order)
{
    const ups_plan table = hash_plan((ups_hash_desc){UPS_U32, .kind = UPS_HASH_MULTI});
    assert_ok(
        ups_hash_build(table, ARRAY(uint32_t, 7, 3, 7), ARRAY(uint32_t, 10, 20, 30), 3, NULL));
    void *ranges = on_device(NULL, 3 * sizeof(ups_hash_range));
    assert_ok(ups_hash_find(table, NULL, ranges, ARRAY(uint32_t, 7, 3, 5), 3, NULL));
    assert_holds(ranges, uint32_t, 1, 2, 0, 1, 0, 0);
    const void *values;
    size_t count;
    uint32_t got[3];
    assert_ok(ups_hash_values(table, &values, &count));
    assert_int_equal(count, 3);
    assert_ok(ups_download(device, got, values, sizeof got, NULL));
    assert_memory_equal(got, ((uint32_t[]){20, 10, 30}), sizeof got);
}

TEST(hash_takes_its_counts_from_memory)
{
    for (int round = 0; round < 4; round++) {
        const ups_plan table = hash_plan((ups_hash_desc){UPS_U32, .kind = UPS_HASH_IDS});
        const uint64_t *counts = ARRAY(uint64_t, 2, 0, 99);
        const uint32_t *keys = counting_from(5, 90);
        ups_hash_insert_args batch = {keys, NULL, 90, .replaces = round % 2,
                                      .count_at = counts + 1};
        assert_ok(ups_hash_insert_with(table, &batch));
        batch.count_at = round / 2 ? counts : &(uint64_t){2};
        assert_ok(ups_hash_insert_with(table, &batch));
        batch.count_at = counts + 2;
        assert_fault(ups_hash_insert_with(table, &batch), table, "count");
        assert_ok(ups_hash_insert(table, keys + 50, NULL, 40, NULL));
        assert_int_equal(found_among(table, keys, 90), 42);
        const ups_hash_find_args query = {NULL, ARRAY(int32_t, 7, 7, 7), keys + 49, 3,
                                          .count_at = counts};
        assert_ok(ups_hash_find_with(table, &query));
        assert_holds(query.values, int32_t, -1, 2, 7);
    }
}

TEST(hash_build_and_find_replay_in_a_graph)
{
    enum { COUNT = 20000 };
    skip_unless(on_gpu());
    for (ups_hash_kind kind = UPS_HASH_MAP; kind <= UPS_HASH_MULTI; kind++) {
        const ups_plan table = hash_plan((ups_hash_desc){UPS_U32, .kind = kind, .capacity = COUNT});
        uint32_t *keys = counting_from(0, COUNT + 1);
        const void *values = kind == UPS_HASH_IDS ? NULL : keys;
        const void *sought = ARRAY(uint32_t, 1, COUNT + 1);
        uint8_t *found = on_device(NULL, 2);
        ups_stream stream = new_stream();
        size_t nodes;
        begin_capture(stream);
        assert_ok(ups_hash_build(table, keys, values, COUNT, stream));
        assert_ok(ups_hash_find(table, found, NULL, sought, 2, stream));
        assert_refused(ups_hash_insert(table, keys, values, 1, stream), UPS_ERROR_CAPTURE,
                       "captur");
        assert_refused(ups_hash_reserve(table, COUNT + 1, stream), UPS_ERROR_CAPTURE, "grow");
        assert_refused(ups_hash_size(table, &nodes, NULL, stream), UPS_ERROR_CAPTURE, "waits");
        void *graph = end_capture(stream, &nodes);
        for (uint8_t round = 0; round < 2; round++) {
            assert_ok(ups_copy(device, keys, counting_from(round * COUNT, COUNT),
                               COUNT * sizeof *keys, stream));
            replay(graph, stream);
            assert_ok(ups_plan_check(table, stream));
            assert_holds(found, uint8_t, !round, round);
        }
        assert_ok(ups_hash_insert(table, sought, values, 1, NULL));
        assert_int_equal(size_of(table), COUNT + 1);
        destroy_graph(graph);
    }
}

TEST(hash_insertion_replays_until_the_table_is_full)
{
    skip_unless(on_gpu());
    const ups_plan table = hash_plan((ups_hash_desc){UPS_U32, .capacity = 250});
    uint32_t *keys = counting_from(0, 100);
    ups_stream stream = new_stream();
    size_t nodes;
    begin_capture(stream);
    assert_ok(ups_hash_insert(table, keys, keys, 100, stream));
    void *graph = end_capture(stream, &nodes);
    for (uint32_t first = 0; first <= 200; first += 100) {
        assert_ok(ups_copy(device, keys, counting_from(first, 100), 100 * sizeof *keys, stream));
        replay(graph, stream);
        assert_int_equal(ups_plan_check(table, stream), first < 200 ? UPS_OK : UPS_ERROR_DATA);
    }
    assert_ok(ups_hash_insert(table, keys, keys, 100, NULL));
    assert_int_equal(found_among(table, counting_from(0, 400), 400), 300);
    destroy_graph(graph);
}

TEST(hash_multi_keeps_the_pairs_of_the_build_that_ran_last)
{
    enum { CAPTURED = 100, DIRECT = 30, ROOM = 200 };
    skip_unless(on_gpu());
    const ups_plan table =
        hash_plan((ups_hash_desc){UPS_U32, .kind = UPS_HASH_MULTI, .capacity = ROOM});
    const uint32_t *keys = counting_from(0, ROOM);
    ups_stream stream = new_stream();
    size_t nodes;
    begin_capture(stream);
    assert_ok(ups_hash_build(table, keys, keys, CAPTURED, stream));
    void *graph = end_capture(stream, &nodes);
    assert_ok(ups_hash_insert(table, keys + CAPTURED, keys, DIRECT, stream));
    assert_int_equal(size_of(table), DIRECT);

    replay(graph, stream);
    assert_ok(ups_hash_reserve(table, ROOM + 1, stream));
    assert_ok(ups_hash_insert(table, keys + CAPTURED, keys + CAPTURED, ROOM - CAPTURED, stream));
    void *listed = on_device(NULL, ROOM * sizeof *keys);
    void *values = on_device(NULL, ROOM * sizeof *keys);
    assert_ok(ups_hash_items(table, listed, values, ROOM, stream));
    assert_memory_equal(fetch(listed), fetch(keys), ROOM * sizeof *keys);
    assert_memory_equal(fetch(values), fetch(keys), ROOM * sizeof *keys);
    destroy_graph(graph);
}

enum { WORKERS = 3, ROUNDS = 6, SHARE = 500 };

typedef struct worker {
    ups_plan table;
    ups_stream stream;
    const uint32_t *keys;
    uint32_t *values;
    int failures;
} worker;

static void *insert_and_find(void *given)
{
    worker *it = given;
    for (size_t at = 0; at < (size_t)ROUNDS * SHARE; at += SHARE) {
        it->failures +=
            !!ups_hash_insert(it->table, it->keys + at, it->keys + at, SHARE, it->stream);
        it->failures +=
            !!ups_hash_find(it->table, NULL, it->values + at, it->keys + at, SHARE, it->stream);
    }
    return NULL;
}

TEST(hash_serves_several_threads_and_streams)
{
    enum { COUNT = ROUNDS * SHARE };
    const ups_plan table = hash_plan((ups_hash_desc){UPS_U32});
    worker workers[WORKERS];
    pthread_t threads[WORKERS];
    for (uint32_t i = 0; i < WORKERS; i++)
        workers[i] = (worker){table, new_stream(), counting_from(i * COUNT, COUNT),
                              on_device(NULL, COUNT * sizeof(uint32_t))};
    for (size_t i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, insert_and_find, &workers[i]), 0);
    for (size_t i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_int_equal(size_of(table), WORKERS * COUNT);
    for (const worker *it = workers; it < workers + WORKERS; it++) {
        assert_int_equal(it->failures, 0);
        assert_memory_equal(fetch(it->values), fetch(it->keys), COUNT * sizeof(uint32_t));
    }
}

TEST(hash_refuses_bad_descriptors)
{
    const struct {
        ups_hash_desc desc;
        const char *words;
    } cases[] = {
        {{UPS_F32}, "key_type"},
        {{UPS_U32, UPS_U16}, "32 or 64 bits"},
        {{UPS_U32, UPS_F32, UPS_HASH_IDS}, "value_type"},
        {{UPS_U32, .kind = 3}, "ups_hash_kind"},
        {{UPS_U32, .load = 1}, "load"},
        {{UPS_U32, .capacity = SIZE_MAX}, "limit"},
        {{UPS_U32, UPS_I32, UPS_HASH_IDS, .capacity = (size_t)1 << 31, .batch = 1}, "limit"},
    };
    ups_plan table;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(ups_plan_hash(&table, device, &cases[i].desc), UPS_ERROR_ARGUMENT,
                       cases[i].words);
}

#define assert_bad(call, words) assert_refused(call, UPS_ERROR_ARGUMENT, words)

TEST(hash_refuses_bad_calls)
{
    const ups_plan map = hash_plan((ups_hash_desc){UPS_U32});
    const ups_plan ids = hash_plan((ups_hash_desc){UPS_U32, .kind = UPS_HASH_IDS});
    const ups_plan multi = hash_plan((ups_hash_desc){UPS_U32, .kind = UPS_HASH_MULTI});
    const uint32_t *keys = counting_from(0, 4);
    char *out = on_device(NULL, 64);
    const void *values;
    size_t count;
    assert_ok(ups_hash_build(map, keys, keys, 4, NULL));
    assert_bad(ups_hash_build(map, NULL, keys, 4, NULL), "`keys` is NULL");
    assert_bad(ups_hash_build(map, keys, NULL, 4, NULL), "`values` is NULL");
    assert_bad(ups_hash_build(map, out + 1, keys, 4, NULL), "aligned");
    assert_bad(ups_hash_build(map, keys, keys, SIZE_MAX, NULL), "limit");
    assert_bad(ups_hash_insert(ids, keys, keys, 4, NULL), "takes NULL");
    assert_bad(ups_hash_insert_with(ids, &(ups_hash_insert_args){.overwrites = true}),
               "overwrites");
    assert_bad(ups_hash_insert_with(multi, &(ups_hash_insert_args){.count_at = &(uint64_t){0}}),
               "count_at");
    assert_bad(
        ups_hash_insert_with(multi, &(ups_hash_insert_args){keys, keys, 4, .workspace = {out, 1}}),
        "workspace");
    assert_bad(ups_hash_find(map, NULL, out, out + 4, 4, NULL), "overlaps `keys`");
    assert_bad(ups_hash_find(map, (uint8_t *)out, out, keys, 4, NULL), "overlaps `values`");
    assert_bad(ups_hash_find(multi, NULL, out + 4, keys, 4, NULL), "aligned");
    assert_bad(ups_hash_remove(ids, keys, 4, NULL), "erasing");
    assert_bad(ups_hash_items(map, out, out + 32, 3, NULL), "`room`");
    assert_bad(ups_hash_values(map, &values, &count), "not for a map");
    assert_bad(ups_hash_reserve(map, SIZE_MAX, NULL), "limit");
    if (on_gpu())
        assert_bad(ups_hash_build(map, &(uint32_t){1}, keys, 1, NULL), "host memory");
    assert_refused(ups_hash_remove(scan_plan((ups_scan_desc){UPS_U32}), keys, 4, NULL),
                   UPS_ERROR_HANDLE, "");
    assert_untouched(out);
    assert_int_equal(found_among(map, keys, 4), 4);
}
