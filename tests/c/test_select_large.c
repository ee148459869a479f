/* Selects and runs at counts around 2^31 and 2^32. These skip on a device with too little memory.
 */
#include "select_plans.h"

#define COUNT (((size_t)1 << 32) + 5)

static uint8_t *new_bytes(void)
{
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes > 2 * COUNT + COUNT / 2);
    void *memory;
    assert_ok(ups_alloc(device, &memory, COUNT));
    return memory;
}

TEST(large_selects_and_runs_count_past_32_bits)
{
    uint8_t *in = new_bytes();
    uint8_t *out = new_bytes();
    const void *lengths = ARRAY(uint64_t, COUNT - 4, 1, 0, 3);
    assert_ok(ups_run_length_decode(decode_plan((ups_runs_desc){UPS_U8}), in, COUNT,
                                    ARRAY(uint8_t, 1, 0, 9, 2), lengths, 4, NULL));

    uint64_t found;
    void *few = on_device(NULL, 4 * sizeof found);
    const ups_plan encode = encode_plan((ups_runs_desc){UPS_U8});
    assert_ok(ups_run_length_encode_with(
        encode, &(ups_runs_args){out, few, in, COUNT, .runs = &found, .room = 4}));
    assert_int_equal(found, 3);
    assert_holds(few, uint64_t, COUNT - 4, 1, 3);

    const ups_select_desc last = {.index_type = UPS_U64, .reverse = true};
    assert_ok(ups_select_with(select_plan(last),
                              &(ups_select_args){few, NULL, in, COUNT, .kept = &found, .room = 4}));
    assert_int_equal(found, COUNT - 1);
    assert_holds(few, uint64_t, COUNT - 1, COUNT - 2, COUNT - 3, COUNT - 5);

    const ups_plan select = select_plan((ups_select_desc){UPS_U8});
    assert_ok(ups_select(select, out, &found, in, in, INT32_MAX, NULL));
    assert_int_equal(found, INT32_MAX);
    size_t before = 0;
    for (size_t count = 1, bytes; count < 2 * COUNT; count = 2 * count + 1, before = bytes) {
        assert_ok(ups_plan_workspace_size(select, count, &bytes));
        assert_in_range(bytes, before, 1 << 20);
    }

    assert_ok(
        ups_partition(partition_plan((ups_select_desc){UPS_U8}), out, &found, in, in, COUNT, NULL));
    assert_int_equal(found, COUNT - 1);
    assert_ok(ups_run_length_encode_with(encode, &(ups_runs_args){in, few, out, COUNT, .room = 4}));
    assert_holds(few, uint64_t, COUNT - 4, 3, 1);
    assert_ok(ups_free(device, out));
    assert_ok(ups_free(device, in));
}
