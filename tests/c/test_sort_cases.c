/* Sorts with counts in memory, workspaces, graphs, bad data and mistakes. */
#include "cuda_calls.h"
#include "sort_trials.h"

TEST(sort_small_counts_from_memory)
{
    FOR_EACH_COMMON(desc)
    {
        check_sort((trial){*desc, 0, .spare = 9});
        check_sort((trial){*desc, 77, .spare = 15000});
        check_sort((trial){*desc, 9001, .spare = 1});
        check_sort((trial){sort_of(UPS_SORT_SEGMENTS, desc), 3001, .spare = 500});
    }
    const ups_sort_args args = {on_device(NULL, 12), ARRAY(uint32_t, 3, 2, 1), 3,
                                .count_at = ARRAY(uint64_t, 4)};
    assert_refused(sort_and_check(sort_plan(common_sorts[0]), args), UPS_ERROR_DATA,
                   "must bound it");
    assert_untouched(args.out);
}

TEST(sort_many_keys_counted_in_memory)
{
    for (size_t k = 0; k < COUNT_OF(common_sorts); k += 3) {
        check_sort((trial){common_sorts[k], 100003, .spare = 200000});
        check_sort((trial){common_sorts[k], 1000, .spare = 300000});
    }
}

TEST(sort_small_segments_with_bad_offsets_write_nothing)
{
    enum { COUNT = 9000, SEGMENTS = 3000 };
    const ups_plan plan = sort_plan(sort_of(UPS_SORT_SEGMENTS, &common_sorts[4]));
    const struct {
        size_t at;
        int32_t offset;
    } flaws[] = {{0, -1}, {1, 7}, {2000, 5}, {2000, INT32_MAX}, {SEGMENTS, COUNT + 1}};
    int32_t *offsets = on_host((SEGMENTS + 1) * sizeof *offsets);
    ups_sort_args args = {on_device(NULL, 8 * COUNT), on_device(random_bytes(8 * COUNT), 8 * COUNT),
                          COUNT, .values_out = on_device(NULL, 8 * COUNT), .segments = SEGMENTS};
    for (size_t k = 0; k <= COUNT_OF(flaws); k++) {
        for (int32_t i = 0; i <= SEGMENTS; i++)
            offsets[i] = 3 * i;
        if (k < COUNT_OF(flaws))
            offsets[flaws[k].at] = flaws[k].offset;
        else
            args.count_at = ARRAY(uint64_t, COUNT - 1);
        args.offsets = on_device(offsets, (SEGMENTS + 1) * sizeof *offsets);
        assert_refused(sort_and_check(plan, args), UPS_ERROR_DATA, "offsets");
        assert_untouched(args.out);
        assert_untouched(args.values_out);
    }
    args.count_at = NULL;
    assert_ok(sort_and_check(plan, args));
}

static ups_status sort_in_workspace(ups_plan plan, ups_sort_args args)
{
    const size_t held = describe(plan).scratch_bytes;
    const size_t most = args.count + args.segments;
    assert_ok(ups_plan_workspace_size(plan, most, &args.workspace.bytes));
    args.workspace.memory = on_device_at(16, NULL, args.workspace.bytes);
    const ups_status status = sort_and_check(plan, args);
    assert_int_equal(describe(plan).scratch_bytes, held);
    fetch(args.workspace.memory);
    return status;
}

/* One counting pass, two of them, and splits. The first and the last read their input backward. */
static const ups_sort_desc methods[] = {
    {UPS_U64, .value_bytes = 2, .first_bit = 62, .reverses_ties = true},
    {UPS_I16, .index_type = UPS_U32},
    {UPS_U32, true, .value_bytes = 4, .reverses_ties = true},
};

/* A large GPU takes a launch to sum the censuses of so many keys. */
enum { SUMMED_KEYS = 500000 };

TEST(sort_many_keys_by_each_method_far_below_their_bound)
{
    static const size_t counts[] = {0, 1000, 70001};
    for (size_t k = 0; k < COUNT_OF(methods); k++)
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            check_sort_by(sort_in_workspace,
                          (trial){methods[k], counts[i], FEW, .spare = SUMMED_KEYS});
}

TEST(sort_many_keys_in_a_workspace_of_about_one_copy)
{
    for (size_t k = 0; k < COUNT_OF(common_sorts); k += 3) {
        check_sort_by(sort_in_workspace, (trial){common_sorts[k], 270001, NORMAL});
        check_sort_by(sort_in_workspace,
                      (trial){sort_of(UPS_SORT_SEGMENTS, &common_sorts[k]), 50001});
    }
    const size_t count = (size_t)1 << 28;
    FOR_EACH_COMMON(desc)
    {
        const size_t copy = count * (ups_type_size(desc->type) + desc->value_bytes);
        size_t bytes;
        assert_ok(ups_plan_workspace_size(sort_plan(*desc), count, &bytes));
        assert_true(desc->index_type || bytes <= copy + copy / 10);
    }
}

TEST(sort_on_the_cpu_keeps_the_scratch_of_its_largest_run)
{
    skip_unless(!on_gpu());
    enum { MOST = 300000 };
    static const size_t counts[] = {100000, MOST, 50000, 100, MOST};
    const ups_plan plan = sort_plan((ups_sort_desc){UPS_U64});
    uint64_t *in = on_device(random_bytes(MOST * sizeof *in), MOST * sizeof *in);
    uint64_t *out = on_device(NULL, MOST * sizeof *out);
    assert_int_equal(describe(plan).scratch_bytes, 0);
    for (size_t k = 0, largest = 0; k < COUNT_OF(counts); k++) {
        assert_ok(ups_sort(plan, out, in, counts[k], NULL));
        for (size_t i = 1; i < counts[k]; i++)
            assert_true(out[i - 1] < out[i]);
        size_t bytes;
        largest = counts[k] > largest ? counts[k] : largest;
        assert_ok(ups_plan_workspace_size(plan, largest, &bytes));
        assert_int_equal(describe(plan).scratch_bytes, bytes);
    }
}

TEST(sort_scratch_on_the_cpu_is_about_one_copy_and_never_falls)
{
    skip_unless(!on_gpu());
    assert_ok(ups_device_set_threads(device, 16));
    FOR_EACH_COMMON(desc)
    {
        const ups_plan plan = sort_plan(*desc);
        size_t before = 0;
        for (size_t count = 1; count < 1 << 26; count += count / 64 + 1) {
            const size_t copy = count * (ups_type_size(desc->type) + desc->value_bytes);
            size_t bytes;
            assert_ok(ups_plan_workspace_size(plan, count, &bytes));
            assert_true(bytes >= before);
            before = bytes;
            if (!desc->index_type && ups_type_size(desc->type) >= 4 && count >= 1 << 21)
                assert_true(bytes <= copy + copy / 10);
        }
    }
}

static ups_status sort_with_more_threads(ups_plan plan, ups_sort_args args)
{
    assert_ok(ups_device_set_threads(device, 1));
    assert_ok(ups_plan_workspace_size(plan, args.count, &args.workspace.bytes));
    args.workspace.memory = on_device(NULL, args.workspace.bytes);
    assert_ok(ups_device_set_threads(device, 8));
    const ups_status status = ups_sort_with(plan, &args);
    assert_non_null(fetch(args.workspace.memory));
    return status;
}

TEST(sort_many_keys_in_a_workspace_sized_for_fewer_threads)
{
    check_sort_by(sort_with_more_threads, (trial){common_sorts[0], 270001, NORMAL});
}

/* The first replay sorts nothing, so the second must read its count afresh. */
static ups_status sort_in_graph(ups_plan plan, ups_sort_args args)
{
    size_t nodes;
    uint64_t *count = ARRAY(uint64_t, args.count + 1);
    args.stream = new_stream();
    args.count_at = count;
    begin_capture(args.stream);
    assert_ok(ups_sort_with(plan, &args));
    void *graph = end_capture(args.stream, &nodes);
    replay(graph, args.stream);
    assert_refused(ups_plan_check(plan, args.stream), UPS_ERROR_DATA, "bad data");
    assert_ok(ups_upload(device, count, &(uint64_t){args.count}, sizeof *count, args.stream));
    for (int round = args.out == args.in || args.values_out == args.values; round < 2; round++)
        replay(graph, args.stream);
    const ups_status status = ups_plan_check(plan, args.stream);
    destroy_graph(graph);
    return status;
}

TEST(sort_replays_in_a_graph)
{
    skip_unless(on_gpu());
    FOR_EACH_COMMON(desc)
    {
        check_sort_by(sort_in_graph, (trial){*desc, 1000});
        check_sort_by(sort_in_graph, (trial){*desc, 130000, NESTED});
        check_sort_by(sort_in_graph,
                      (trial){sort_of(UPS_SORT_SEGMENTS, desc), 130000, .cut = TINY});
        check_sort_by(sort_in_graph,
                      (trial){sort_of(UPS_SORT_SEGMENTS, desc), 130000, .cut = GIANTS});
    }
    for (size_t k = 0; k < COUNT_OF(methods); k++) {
        trial roomy = {methods[k], SUMMED_KEYS};
        roomy.desc.capacity = SUMMED_KEYS;
        check_sort_by(sort_in_graph, roomy);
    }
}

TEST(sort_small_mistakes_are_refused)
{
    const struct {
        ups_sort_desc desc;
        const char *words;
    } descs[] = {
        {{0}, "type"},
        {{UPS_U32, .value_bytes = 4, .index_type = UPS_U32}, "not both"},
        {{UPS_U32, .index_type = UPS_U16}, "32- or 64-bit"},
        {{UPS_U32, .value_bytes = SIZE_MAX}, "value_bytes"},
        {{UPS_U32, .first_bit = -1}, "first_bit"},
        {{UPS_U32, .first_bit = 8, .end_bit = 8}, "first_bit"},
        {{UPS_U32, .end_bit = 33}, "at most 32"},
        {{UPS_F32, .end_bit = 16}, "integer keys"},
        {{UPS_U32, .of = 3}, "of is 3"},
        {{UPS_U32, .offset_type = UPS_I32}, "offset_type"},
        {{UPS_U32, .of = UPS_SORT_SEGMENTS, UPS_F32}, "offset_type"},
        {{UPS_U32, .capacity = SIZE_MAX}, "capacity"},
        {{UPS_U32, .reserved = {1}}, "reserved"},
    };
    ups_plan plan;
    for (size_t i = 0; i < COUNT_OF(descs); i++)
        assert_refused(ups_plan_sort(&plan, device, &descs[i].desc), UPS_ERROR_ARGUMENT,
                       descs[i].words);

    char *a = on_device(NULL, 128);
    char *b = a + 32;
    char *c = a + 64;
    const ups_sort_desc bare = common_sorts[0];
    const ups_sort_desc pairs = common_sorts[3];
    const ups_sort_desc indices = common_sorts[6];
    const ups_sort_desc segments = sort_of(UPS_SORT_SEGMENTS, common_sorts);
    const ups_sort_desc rows = sort_of(UPS_SORT_ROWS, common_sorts);
    const struct {
        ups_sort_desc desc;
        ups_sort_args args;
        const char *words;
    } runs[] = {
        {bare, {a + 4, a, 4}, "overlaps `in`"},
        {bare, {NULL, a, 4}, "`out` is NULL"},
        {bare, {a, b + 2, 4}, "aligned"},
        {bare, {a, a, SIZE_MAX}, "1 TiB"},
        {bare, {a, a, 4, .values_out = b}, "`values_out` is not for"},
        {bare, {a, a, 4, .columns = 2}, "`columns` is not for"},
        {bare, {a, a, 4, .offsets = b}, "`offsets` is not for"},
        {bare, {a, a, 4, .workspace = {a, 16}}, "overlaps `workspace"},
        {pairs, {a, a, 4, .values_out = b}, "`values` is NULL"},
        {pairs, {a, b, 4, .values_out = b, c}, "`values_out` overlaps `in`"},
        {pairs, {a, a, 4, .values_out = b, b + 4}, "overlaps `values`"},
        {indices, {NULL, a, 4, .values_out = b, c}, "`values` is not for"},
        {indices, {NULL, a, 4, .values_out = b + 1}, "aligned"},
        {indices, {NULL, a, ((size_t)1 << 32) + 1, .values_out = b}, "too many for u32"},
        {segments, {a, a, 4}, "`offsets` is NULL"},
        {segments, {a, b, 4, .offsets = a, 1}, "overlaps `offsets`"},
        {rows, {a, a, 4}, "whole rows"},
        {rows, {a, a, 4, .columns = 3}, "whole rows"},
        {rows, {a, a, 4, .columns = 2, (uint64_t *)b}, "`count_at` is not for"},
    };
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        assert_refused(ups_sort_with(sort_plan(runs[i].desc), &runs[i].args), UPS_ERROR_ARGUMENT,
                       runs[i].words);
    assert_refused(ups_sort(scan_plan((ups_scan_desc){UPS_U32}), a, a, 4, NULL), UPS_ERROR_HANDLE,
                   "sort");
    assert_untouched(a);
}
