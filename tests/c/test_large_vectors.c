/* Vectors past 2^32 coordinates. This skips on a device with too little memory. */
#include "vectors.h"

static ups_status count_reports(void *context, size_t done)
{
    (void)done;
    ++*(size_t *)context;
    return UPS_OK;
}

TEST(large_sets_of_vectors)
{
    enum { WIDTH = 256, COUNT = (1 << 24) + 77 };
    const size_t coordinates = (size_t)COUNT * WIDTH;
    const size_t queries = on_gpu() ? 20000 : 40;
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes > 6 * coordinates);

    void *vectors;
    const ups_plan set = points_plan((ups_points_desc){UPS_U8, WIDTH});
    const ups_plan mix = map_plan((ups_map_desc){
        UPS_U8, .expression = "mix(mix(i + 1)) >> 56",
        .source = "uint64_t mix(uint64_t x) { return (x ^ x >> 29) * 0xbf58476d1ce4e5b9; }"});
    assert_ok(ups_alloc(device, &vectors, coordinates));
    assert_ok(ups_map(mix, vectors, NULL, coordinates, NULL));
    assert_ok(ups_points_insert(set, vectors, COUNT, NULL, NULL));

    size_t reports = 0;
    const size_t held = describe(set).scratch_bytes;
    const ups_result_block block = {on_host(queries * 8), on_host(queries * 8)};
    assert_ok(ups_points_nearest_with(
        set, &block,
        &(ups_points_query){(char *)vectors + coordinates - queries * WIDTH, queries, 2,
                            .progress = count_reports, .context = &reports}));
    for (size_t q = 0; q < queries; q++) {
        assert_int_equal(((int32_t *)block.ids)[2 * q], COUNT - queries + q);
        assert_true(((float *)block.distances)[2 * q] == 0);
        assert_in_range(((float *)block.distances)[2 * q + 1], 1000, 1600);
    }
    assert_true(reports > 0 || !on_gpu());
    assert_in_range(describe(set).scratch_bytes - held, 0, 300 << 20);
    assert_ok(ups_free(device, vectors));
}
