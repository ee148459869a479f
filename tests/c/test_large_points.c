/* Results past 2^32 items. This skips on a device with too little memory. */
#include "neighbors.h"

TEST(large_rows_and_lists_of_points)
{
    enum { COUNT = (1 << 26) + 5, K = 65 };
    const size_t items = (size_t)COUNT * K;
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes > 6 * items);

    void *line;
    ups_result_block block = {0};
    const ups_plan set = points_plan((ups_points_desc){UPS_F64, 1});
    assert_ok(ups_alloc(device, &line, COUNT * sizeof(double)));
    assert_ok(ups_alloc(device, &block.ids, items * sizeof(int32_t)));
    assert_ok(
        ups_map(map_plan((ups_map_desc){UPS_F64, .expression = "i"}), line, NULL, COUNT, NULL));
    assert_ok(ups_points_insert(set, line, COUNT, NULL, NULL));

    int32_t last[K];
    assert_ok(ups_points_nearest_with(
        set, &block, &(ups_points_query){.count = COUNT, .k = K, .of_self = true}));
    assert_ok(ups_download(device, last, (int32_t *)block.ids + items - K, sizeof last, NULL));
    for (int j = 0; j < K; j++)
        assert_int_equal(last[j], COUNT - 1 - j);

    int64_t total;
    block.total = &total;
    block.room = items;
    assert_ok(ups_alloc(device, (void **)&block.offsets, (COUNT + 1) * sizeof total));
    assert_ok(ups_points_within(
        set, &block,
        &(ups_points_query){
            .count = COUNT, .radius = &(double){32}, .of_self = true, .unordered = true}));
    assert_int_equal(total, items - 32 * 33);
    assert_ok(
        ups_download(device, last, (int32_t *)block.ids + total - 33, 33 * sizeof *last, NULL));
    int64_t sum = 0;
    for (int j = 0; j < 33; j++)
        sum += COUNT - 1 - last[j];
    assert_int_equal(sum, 32 * 33 / 2);
    assert_ok(ups_free(device, block.offsets));
    assert_ok(ups_free(device, block.ids));
    assert_ok(ups_free(device, line));
}
