/* Hash tables, lists and random numbers past 2^32 bytes or items. Each skips without the memory. */
#include "support.h"

DEFINE_PLAN_MAKER(hash_plan, ups_hash_desc, ups_plan_hash)
DEFINE_PLAN_MAKER(list_plan, ups_list_rank_desc, ups_plan_list_rank)
DEFINE_PLAN_MAKER(random_plan, ups_random_desc, ups_plan_random)

static void need_gigabytes(size_t gigabytes)
{
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes > gigabytes << 30);
}

static void *array_of(ups_type type, const char *expression, size_t count)
{
    void *array;
    assert_ok(ups_alloc(device, &array, count * ups_type_size(type)));
    assert_ok(ups_map(map_plan((ups_map_desc){type, .expression = expression}), array, NULL, count,
                      NULL));
    return array;
}

static uint64_t item_at(const void *array, size_t i, size_t size)
{
    uint64_t item = 0;
    assert_ok(ups_download(device, &item, (const char *)array + i * size, size, NULL));
    return item;
}

/* The buckets take 4.6 GB. The queries go 64 times through 2^26 keys, and then through five. */
TEST(large_hash_table_and_queries)
{
    enum { KEYS = 50000017 };
    const size_t queries = ((size_t)1 << 32) + 5;
    need_gigabytes(40);
    const ups_plan table = hash_plan((ups_hash_desc){UPS_U32, .kind = UPS_HASH_IDS, .load = 0.1});
    void *keys = array_of(UPS_U32, "i * 64", queries);
    void *found;
    assert_ok(ups_alloc(device, &found, queries));
    assert_ok(ups_hash_build(table, keys, NULL, KEYS, NULL));
    assert_ok(ups_hash_find(table, found, NULL, keys, queries, NULL));
    uint64_t sum;
    assert_ok(
        ups_reduce(reduce_plan((ups_reduce_desc){UPS_U8, UPS_U64}), &sum, found, queries, NULL));
    assert_int_equal(sum, 64 * (uint64_t)KEYS + 5);
    assert_ok(ups_hash_find(table, NULL, found, keys, KEYS, NULL));
    for (size_t i = 0; i < KEYS; i += KEYS / 9)
        assert_int_equal(item_at(found, i, 4), i);
    assert_ok(ups_free(device, keys));
    assert_ok(ups_free(device, found));
}

TEST(large_list)
{
    enum { COUNT = 300000007, STRIDE = 1000003 };
    need_gigabytes(16);
    void *next =
        array_of(UPS_I64, "i == 300000007 - 1000003 ? -1 : (i + 1000003) % 300000007", COUNT);
    void *ranks = array_of(UPS_I64, "-1", COUNT);
    const ups_plan plan = list_plan((ups_list_rank_desc){UPS_I64, .finds_head = true});
    assert_ok(ups_list_rank(plan, ranks, next, 0, COUNT, NULL));
    assert_ok(ups_plan_check(plan, NULL));
    for (size_t rank = COUNT - 1; rank > 0; rank = rank / 3)
        assert_int_equal(item_at(ranks, rank * STRIDE % COUNT, 8), rank);
    assert_ok(ups_free(device, next));
    assert_ok(ups_free(device, ranks));
}

TEST(large_random_bytes)
{
    const size_t count = ((size_t)1 << 32) + 77;
    need_gigabytes(8);
    const ups_plan plan = random_plan((ups_random_desc){UPS_U8});
    void *bytes;
    void *one = on_device(NULL, 1);
    assert_ok(ups_alloc(device, &bytes, count));
    assert_ok(ups_random(plan, bytes, count, 5, 3, NULL));
    for (size_t back = 1; back < count; back += 2 * back + 1) {
        assert_ok(ups_random(plan, one, 1, 5, 3 + count - back, NULL));
        assert_int_equal(item_at(bytes, count - back, 1), item_at(one, 0, 1));
    }
    assert_ok(ups_free(device, bytes));
}
