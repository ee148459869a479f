/* Top-k of more than 2^32 keys, and of enough to fill a GPU. These skip without the memory. */
#include "support.h"

DEFINE_PLAN_MAKER(topk_plan, ups_topk_desc, ups_plan_topk)

/* An array whose item `i` is that C text. */
static void *new_keys(ups_type type, size_t count, const char *expression)
{
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes > 2 * count * ups_type_size(type));
    void *keys;
    assert_ok(ups_alloc(device, &keys, count * ups_type_size(type)));
    assert_ok(
        ups_map(map_plan((ups_map_desc){type, .expression = expression}), keys, NULL, count, NULL));
    return keys;
}

static const uint64_t *indices_of(ups_topk_desc desc, const void *keys, size_t count, size_t k)
{
    desc.index_type = UPS_U64;
    void *indices = on_device(NULL, (desc.only_kth ? 1 : k) * sizeof(uint64_t));
    assert_ok(ups_topk(topk_plan(desc), NULL, indices, keys, count, k, NULL));
    return fetch(indices);
}

/* The last 5,000 keys are 200, and the even places before them have 7 and the odd ones 9. */
TEST(large_topk_passes_32_bits)
{
    const size_t start = (size_t)1 << 32;
    const size_t count = start + 5000;
    void *keys = new_keys(UPS_U8, count, "i < 4294967296 ? 7 + i % 2 * 2 : 200");
    for (size_t k = 100; k <= 10000; k *= 100) {
        const uint64_t *indices = indices_of((ups_topk_desc){UPS_U8}, keys, count, k);
        for (size_t i = 0; i < k; i++)
            assert_int_equal(indices[i], i < 5000 ? start + i : 2 * (i - 5000) + 1);
    }
    const ups_topk_desc kth = {UPS_U8, .smallest = true, .only_kth = true};
    assert_int_equal(*indices_of(kth, keys, count, start / 2 + 3), 5);
    assert_int_equal(*indices_of(kth, keys, count, start + 3), start + 2);
    assert_ok(ups_free(device, keys));
}

/* Multiplying by an odd number permutes the numbers below 2^27, so each key is its own rank. */
TEST(large_topk_of_distinct_keys)
{
    const size_t count = (size_t)1 << 27;
    void *keys = new_keys(UPS_U32, count, "i * 2654435761 % 134217728");
    ups_topk_desc desc = {UPS_U32, .smallest = true};
    for (size_t k = 2; k < count / 4; k *= 10) {
        const uint64_t *indices = indices_of(desc, keys, count, k);
        size_t wrong = 0;
        for (size_t i = 0; i < k; i++)
            wrong += indices[i] * 2654435761 % count != i;
        assert_int_equal(wrong, 0);
    }
    desc.only_kth = true;
    for (size_t k = 1; k <= count; k *= 8)
        assert_int_equal(*indices_of(desc, keys, count, k) * 2654435761 % count, k - 1);
    assert_ok(ups_free(device, keys));
}
