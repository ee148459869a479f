/* Inputs on which similar libraries went wrong. Each family's own file has more. */
#include "support.h"

#include <math.h>

DEFINE_PLAN_MAKER(topk_plan, ups_topk_desc, ups_plan_topk)
DEFINE_PLAN_MAKER(points_plan, ups_points_desc, ups_plan_points)

static float *counting_floats(size_t count)
{
    float *values = on_host(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)i;
    return values;
}

TEST(known_a_huge_segment_before_many_tiny_ones)
{
    enum { HUGE_ONE = 1 << 24, TINY_ONES = 1 << 20, COUNT = HUGE_ONE + TINY_ONES };
    int64_t *offsets = on_host((TINY_ONES + 2) * sizeof *offsets);
    for (int64_t k = 0; k <= TINY_ONES; k++)
        offsets[k + 1] = HUGE_ONE + k;
    void *out = on_device(NULL, (TINY_ONES + 1) * sizeof(float));
    assert_ok(ups_segmented(segmented_reduce_plan((ups_segmented_desc){.type = UPS_F32}), out,
                            filled(&(float){1}, sizeof(float), COUNT), COUNT,
                            on_device(offsets, (TINY_ONES + 2) * sizeof *offsets), TINY_ONES + 1,
                            NULL));
    const float *sums = fetch(out);
    for (size_t k = 0; k <= TINY_ONES; k++)
        if (sums[k] != (float)(k ? 1 : HUGE_ONE))
            fail_msg("segment %zu sums to %g", k, sums[k]);
}

TEST(known_samples_on_edges_stay_out_of_the_bin_below)
{
    enum { BINS = 22 };
    void *out = on_device(NULL, BINS * sizeof(uint64_t));
    assert_ok(
        ups_histogram(histogram_plan((ups_histogram_desc){UPS_F32, .bins = BINS, .high = BINS}),
                      out, on_device(counting_floats(BINS), BINS * sizeof(float)), BINS, NULL));
    const uint64_t *counts = fetch(out);
    for (size_t bin = 0; bin < BINS; bin++)
        assert_int_equal(counts[bin], 1);
}

TEST(known_top_k_keeps_nan_largest_at_either_end_and_for_all)
{
    const void *keys = ARRAY(float, 1, NAN, 5);
    const ups_plan largest = topk_plan((ups_topk_desc){.type = UPS_F32, UPS_I64});
    const ups_plan smallest = topk_plan((ups_topk_desc){UPS_F32, UPS_I64, .smallest = true});
    void *two = on_device(NULL, 2 * sizeof(int64_t));
    void *all = on_device(NULL, 3 * sizeof(int64_t));
    assert_ok(ups_topk(largest, NULL, two, keys, 3, 2, NULL));
    assert_holds(two, int64_t, 1, 2);
    assert_ok(ups_topk(smallest, NULL, two, keys, 3, 2, NULL));
    assert_holds(two, int64_t, 0, 2);
    assert_ok(ups_topk(largest, NULL, all, keys, 3, 3, NULL));
    assert_holds(all, int64_t, 1, 2, 0);
}

static ups_plan line_of(const float *points, size_t count)
{
    const ups_plan set = points_plan((ups_points_desc){UPS_F32, 1, UPS_SQUARED});
    assert_ok(ups_points_insert(set, points, count, NULL, NULL));
    return set;
}

TEST(known_a_far_query_has_one_answer_in_any_batch)
{
    static const size_t batches[] = {1, 21, 5001};
    const ups_plan set = line_of((float[]){100003, 100001, 100002}, 3);
    for (size_t i = 0; i < COUNT_OF(batches); i++) {
        const size_t count = batches[i];
        float *queries = counting_floats(count);
        queries[count / 2] = 100000;
        const ups_result_block block = {on_device(NULL, 3 * count * sizeof(float)),
                                        on_device(NULL, 3 * count * sizeof(int32_t))};
        assert_ok(ups_points_nearest(set, &block, queries, count, 3, NULL));
        const float *distances = (float *)fetch(block.distances) + count / 2 * 3;
        const int32_t *ids = (int32_t *)fetch(block.ids) + count / 2 * 3;
        assert_memory_equal(distances, ((float[]){1, 4, 9}), 3 * sizeof *distances);
        assert_memory_equal(ids, ((int32_t[]){1, 2, 0}), 3 * sizeof *ids);
    }
}

TEST(known_k_has_no_hidden_cap)
{
    enum { COUNT = 4096 };
    const ups_plan set = line_of(counting_floats(COUNT), COUNT);
    for (size_t k = COUNT / 2 + 1; k <= COUNT; k += COUNT / 2 - 1) {
        const ups_result_block block = {.ids = on_device(NULL, k * sizeof(int32_t))};
        assert_ok(ups_points_nearest(set, &block, &(float){0}, 1, k, NULL));
        const int32_t *ids = fetch(block.ids);
        for (size_t i = 0; i < k; i++)
            assert_int_equal(ids[i], i);
    }
}
