/* Sorts of gigabytes, and past 2^32 keys. These skip on a device with too little memory. */
#include "support.h"

#define COUNT (((size_t)1 << 32) + 5)

static void skip_without(size_t bytes)
{
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes > bytes + bytes / 4);
}

/* An array whose item `i` is that C text. */
static void *new_array(ups_type type, size_t count, const char *expression)
{
    void *memory;
    assert_ok(ups_alloc(device, &memory, count * ups_type_size(type)));
    assert_ok(ups_map(map_plan((ups_map_desc){type, .expression = expression}), memory, NULL, count,
                      NULL));
    return memory;
}

static void assert_none(ups_type type, const void *array, size_t count, const char *is_wrong)
{
    const ups_reduce_desc desc = {type, UPS_U64, .code = &(ups_code){.transform = is_wrong}};
    uint64_t wrong;
    assert_ok(ups_reduce(reduce_plan(desc), &wrong, array, count, NULL));
    assert_int_equal(wrong, 0);
}

static void sort_in_place(ups_sort_desc desc, void *keys, void *values, size_t count)
{
    ups_plan plan;
    ups_sort_args args = {keys, keys, count, .values_out = values, values};
    assert_ok(ups_plan_sort(&plan, device, &desc));
    assert_ok(ups_plan_workspace_size(hold_plan(plan), count, &args.workspace.bytes));
    assert_ok(ups_alloc(device, &args.workspace.memory, args.workspace.bytes));
    assert_ok(ups_sort_with(plan, &args));
    assert_ok(ups_plan_check(plan, NULL));
    assert_ok(ups_free(device, args.workspace.memory));
}

/* Among the first 2^32 keys each value comes 2^24 times, and five zeros follow. */
TEST(large_sorts_of_bare_keys_pass_32_bits)
{
    skip_without(2 * COUNT + COUNT / 10);
    void *keys = new_array(UPS_U8, COUNT, "i < 4294967296 ? i * 37 : 0");
    sort_in_place((ups_sort_desc){UPS_U8}, keys, NULL, COUNT);
    assert_none(UPS_U8, keys, COUNT, "x != (i < 5 ? 0 : (i - 5) >> 24)");
    assert_ok(ups_free(device, keys));
}

/* By its top bit alone, so the rest of a key shows that the sort is stable. */
TEST(large_stable_sorts_pass_32_bits)
{
    skip_without(2 * COUNT + COUNT / 10);
    void *keys = new_array(UPS_U8, COUNT, "(i % 2 ? 128 : 0) + i / 2 % 127");
    sort_in_place((ups_sort_desc){UPS_U8, .first_bit = 7}, keys, NULL, COUNT);
    assert_none(UPS_U8, keys, COUNT,
                "x != (i < 2147483651 ? i % 127 : 128 + (i - 2147483651) % 127)");
    assert_ok(ups_free(device, keys));
}

/* Multiplying by an odd number permutes the numbers below 2^27. */
TEST(large_sorts_of_pairs_take_several_passes)
{
    const size_t count = (size_t)1 << 27;
    skip_without(26 * count);
    void *keys = new_array(UPS_U64, count, "i * 2654435761 % 134217728 * 100000000003");
    void *values = new_array(UPS_U32, count, "i");
    sort_in_place((ups_sort_desc){UPS_U64, .value_bytes = 4}, keys, values, count);
    assert_none(UPS_U64, keys, count, "x != i * 100000000003");
    assert_none(UPS_U32, values, count, "(uint64_t)x * 2654435761 % 134217728 != i");
    assert_ok(ups_free(device, values));
    assert_ok(ups_free(device, keys));
}
