/* Merges and merge sorts past 2^32 keys. These skip on a device with too little memory. */
#include "support.h"

#define COUNT (((size_t)1 << 32) + 5)

DEFINE_PLAN_MAKER(merge_plan, ups_merge_desc, ups_plan_merge)
DEFINE_PLAN_MAKER(merge_sort_plan, ups_merge_desc, ups_plan_merge_sort)

/* Room for twice COUNT bytes. It starts with COUNT, of which byte `i` is that C text. */
static uint8_t *new_bytes(const char *expression)
{
    ups_device_info info;
    void *memory;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes > (on_gpu() ? 4 : 3) * COUNT);
    assert_ok(ups_alloc(device, &memory, 2 * COUNT));
    assert_ok(ups_map(map_plan((ups_map_desc){UPS_U8, .expression = expression}), memory, NULL,
                      COUNT, NULL));
    return memory;
}

static uint64_t sum_of(const uint8_t *bytes, const char *expression)
{
    const ups_reduce_desc desc = {UPS_U8, UPS_U64, .code = &(ups_code){.transform = expression}};
    uint64_t sum;
    assert_ok(ups_reduce(reduce_plan(desc), &sum, bytes, COUNT, NULL));
    return sum;
}

/* The first array has each value 2^24 times and another 255, and the second has four 7s. */
TEST(large_merges_pass_32_bits)
{
    uint8_t *keys = new_bytes("i < 4294967296 ? i >> 24 : i == 4294967296 ? 255 : 7");
    assert_ok(ups_merge(merge_plan((ups_merge_desc){UPS_U8}), keys + COUNT, keys, COUNT - 4,
                        keys + COUNT - 4, 4, NULL));
    const uint64_t wrong =
        sum_of(keys + COUNT, "x != (i < 8 << 24 ? i >> 24 : i < 4294967296 ? (i - 4) >> 24 : 255)");
    assert_ok(ups_free(device, keys));
    assert_int_equal(wrong, 0);
}

/* By its top bit alone, so the rest of a key shows that the sort is stable. */
TEST(large_merge_sorts_pass_32_bits)
{
    skip_unless(on_gpu()); /* Two cores take minutes. */
    uint8_t *keys = new_bytes("(i % 2 ? 128 : 0) + i / 2 % 127");
    assert_ok(ups_merge_sort(merge_sort_plan((ups_merge_desc){UPS_U8, "a / 128 < b / 128"}),
                             keys + COUNT, keys, COUNT, NULL));
    const uint64_t wrong =
        sum_of(keys + COUNT, "x != (i < 2147483651 ? i % 127 : 128 + (i - 2147483651) % 127)");
    assert_ok(ups_free(device, keys));
    assert_int_equal(wrong, 0);
}
