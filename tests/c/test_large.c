/* Counts past 2^32. These need up to 40 GB, and skip on a device with less. */
#include "support.h"

#define COUNT (((size_t)1 << 32) + 5)

static void skip_without(size_t bytes)
{
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes > bytes + bytes / 4);
}

static uint8_t *new_ones(void)
{
    void *memory;
    assert_ok(ups_alloc(device, &memory, COUNT));
    uint8_t *ones = memory;
    assert_ok(ups_upload(device, ones, &(uint8_t){1}, 1, NULL));
    for (size_t done = 1; done < COUNT; done *= 2)
        assert_ok(
            ups_copy(device, ones + done, ones, done < COUNT - done ? done : COUNT - done, NULL));
    return ones;
}

/* Counts the items of `array` for which the C text `is_wrong` holds. */
static uint64_t count_wrong(ups_type type, const void *array, const char *is_wrong)
{
    const ups_reduce_desc desc = {type, UPS_U64, .code = &(ups_code){.transform = is_wrong}};
    uint64_t wrong;
    assert_ok(ups_reduce(reduce_plan(desc), &wrong, array, COUNT, NULL));
    return wrong;
}

TEST(large_reductions_count_past_32_bits)
{
    skip_without(COUNT);
    uint8_t *ones = new_ones();
    uint64_t result;
    assert_ok(
        ups_reduce(reduce_plan((ups_reduce_desc){UPS_U8, UPS_U64}), &result, ones, COUNT, NULL));
    assert_int_equal(result, 4294967301);
    assert_int_equal(count_wrong(UPS_U8, ones, "i >= 4294967296"), 5);
    assert_ok(ups_upload(device, ones + COUNT - 3, &(uint8_t){2}, 1, NULL));
    assert_ok(ups_reduce(reduce_plan((ups_reduce_desc){UPS_U8, .op = UPS_ARGMAX}), &result, ones,
                         COUNT, NULL));
    assert_int_equal(result, COUNT - 3);
    assert_ok(ups_free(device, ones));
}

TEST(large_scans_run_backward_in_place)
{
    skip_without(COUNT);
    uint8_t *array = new_ones();
    assert_ok(
        ups_scan(scan_plan((ups_scan_desc){UPS_U8, .reverse = true}), array, array, COUNT, NULL));
    assert_int_equal(count_wrong(UPS_U8, array, "x != (uint8_t)(4294967301 - i)"), 0);
    assert_ok(ups_free(device, array));
}

TEST(large_scans_count_past_32_bits)
{
    skip_without(9 * COUNT);
    uint8_t *ones = new_ones();
    void *out;
    uint64_t total;
    assert_ok(ups_alloc(device, &out, COUNT * sizeof total));
    const ups_plan plan = scan_plan((ups_scan_desc){UPS_U8, UPS_U64});
    assert_ok(ups_scan_with(plan, &(ups_scan_args){out, ones, COUNT, .total = &total}));
    assert_int_equal(total, COUNT);
    assert_int_equal(count_wrong(UPS_U64, out, "x != i + 1"), 0);
    for (int k = 30; k <= 32; k++) {
        const uint64_t edge = (uint64_t)1 << k;
        uint64_t around[2];
        assert_ok(ups_download(device, around, (uint64_t *)out + edge - 1, sizeof around, NULL));
        assert_true(around[0] == edge && around[1] == edge + 1);
    }
    assert_true(describe(plan).scratch_bytes < COUNT / 100);
    assert_ok(ups_free(device, out));
    assert_ok(ups_free(device, ones));
}

TEST(large_maps_index_past_32_bits)
{
    skip_without(COUNT);
    uint8_t *ones = new_ones();
    const ups_map_desc desc = {UPS_U8, .expression = "x + i % 251", .operands = {{"x", UPS_U8}}};
    assert_ok(ups_map(map_plan(desc), ones, (const void *[]){ones}, COUNT, NULL));
    assert_int_equal(count_wrong(UPS_U8, ones, "x != 1 + i % 251"), 0);
    assert_ok(ups_free(device, ones));
}

TEST(large_histograms_count_past_32_bits_and_have_the_most_bins)
{
    skip_without(COUNT);
    uint8_t *ones = new_ones();
    uint64_t *counts = on_device(NULL, UPS_MAX_BINS * sizeof *counts);
    const ups_histogram_desc bytes = {UPS_U8, .bins = 256, .high = 256};
    assert_ok(ups_histogram(histogram_plan(bytes), counts, ones, COUNT, NULL));
    assert_int_equal(((uint64_t *)fetch(counts))[1], COUNT);
    const ups_histogram_desc words = {UPS_U32, .bins = UPS_MAX_BINS, .high = 0x1p32};
    assert_ok(ups_histogram(histogram_plan(words), counts, ones, COUNT / 4, NULL));
    assert_int_equal(((uint64_t *)fetch(counts))[0x010101], COUNT / 4);
    assert_ok(ups_free(device, ones));
}

TEST(large_matrices_have_rows_and_columns_past_32_bits)
{
    enum { ROWS = 70000, COLUMNS = 65536 };
    const size_t count = (size_t)ROWS * COLUMNS;
    skip_without(count);
    void *array;
    assert_ok(ups_alloc(device, &array, count));
    const ups_plan fill = map_plan((ups_map_desc){UPS_U8, UPS_FILL});
    for (ups_cut by = UPS_ROWS; by <= UPS_COLUMNS; by++) {
        const char *is_wrong =
            by == UPS_ROWS ? "x != (uint8_t)(i + 1)" : "x != (uint8_t)(i / 65536 + 1)";
        uint64_t wrong;
        assert_ok(ups_map(fill, array, (const void *[]){&(uint8_t){1}}, count, NULL));
        assert_ok(ups_segmented_grid(segmented_scan_plan((ups_segmented_desc){UPS_U8, by}), array,
                                     array, ROWS, COLUMNS, NULL));
        assert_ok(ups_reduce(reduce_plan((ups_reduce_desc){
                                 UPS_U8, UPS_U64, .code = &(ups_code){.transform = is_wrong}}),
                             &wrong, array, count, NULL));
        assert_int_equal(wrong, 0);
    }
    assert_ok(ups_free(device, array));
}

TEST(large_segments_reach_past_32_bits)
{
    skip_without(COUNT);
    uint8_t *ones = new_ones();
    const void *offsets = ARRAY(uint64_t, 0, 2, COUNT - 3, COUNT - 3, COUNT);
    void *sums = on_device(NULL, 4 * sizeof(uint64_t));
    assert_ok(
        ups_segmented(segmented_reduce_plan((ups_segmented_desc){UPS_U8, .out_type = UPS_U64}),
                      sums, ones, COUNT, offsets, 4, NULL));
    assert_holds(sums, uint64_t, 2, COUNT - 5, 0, 3);

    assert_ok(ups_upload(device, ones + COUNT - 2, &(uint8_t){2}, 1, NULL));
    const ups_plan by_key =
        segmented_reduce_plan((ups_segmented_desc){UPS_U8, UPS_KEYS, UPS_U8, UPS_U64});
    assert_ok(ups_segmented(by_key, sums, ones, COUNT, ones, 3, NULL));
    assert_holds(sums, uint64_t, COUNT - 2, 2, 1);

    assert_ok(ups_upload(device, ones + COUNT - 2, &(uint8_t){1}, 1, NULL));
    assert_ok(ups_segmented(segmented_scan_plan((ups_segmented_desc){.type = UPS_U8}), ones, ones,
                            COUNT, offsets, 4, NULL));
    assert_int_equal(
        count_wrong(UPS_U8, ones,
                    "x != (uint8_t)(i + 1 - (i < 2 ? 0 : i < 4294967298 ? 2 : 4294967298))"),
        0);
    assert_ok(ups_free(device, ones));
}
