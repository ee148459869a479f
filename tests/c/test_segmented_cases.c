/* Segmented work on chosen cases: users' operators, odd keys, bad input, counts and graphs. */
#include "cuda_calls.h"
#include "segments.h"

#include <math.h>

TEST(segments_may_be_empty)
{
    const ups_plan sum = segmented_reduce_plan((ups_segmented_desc){.type = UPS_F32});
    const ups_plan min = segmented_reduce_plan((ups_segmented_desc){UPS_F32, .op = UPS_MIN});
    const void *in = ARRAY(float, 5, 7);
    const void *offsets = ARRAY(int64_t, 0, 0, 2, 2);
    void *out = on_device(NULL, 3 * sizeof(float));
    assert_ok(ups_segmented(sum, out, in, 2, offsets, 0, NULL));
    assert_ok(ups_segmented(sum, NULL, NULL, 0, offsets, 0, NULL));
    assert_untouched(out);
    assert_ok(ups_segmented(sum, out, in, 2, offsets, 3, NULL));
    assert_holds(out, float, 0, 12, 0);
    assert_ok(ups_segmented(min, out, in, 2, offsets, 3, NULL));
    assert_holds(out, float, INFINITY, 5, INFINITY);
}

/* Maps x to a * x + b. Composing them does not commute, and the text gives no identity. */
typedef struct affine {
    uint32_t a, b;
} affine;

static const ups_code affine_maps = {
    .source = "typedef struct { uint32_t a, b; } affine;",
    .combine = "(affine){a.a * b.a, a.b * b.a + b.b}",
    .transform = "(affine){x | 1, (uint32_t)(i * *params + c)}",
    .out_type = UPS_STRUCT_OF(affine),
    .params = UPS_STRUCT_OF(uint32_t),
};

static affine composed(affine a, affine b)
{
    return (affine){a.a * b.a, a.b * b.a + b.b};
}

static void check_affine(ups_plan plan, ups_segmented_desc desc, bool reduces, layout cut)
{
    const uint32_t scale = 7;
    const affine start = {3, 5};
    const uint32_t *in = random_values(UPS_U32, UPS_SUM, cut.in_items);
    const size_t outside = reduces && desc.by == UPS_OFFSETS;
    const size_t pitch = cut.args.grid.in_pitch ? cut.args.grid.in_pitch : cut.args.grid.columns;
    bool starts = desc.exclusive || random_below(2);
    for (size_t k = 0; k < cut.count; k++)
        starts |= cut.segments[k].count == 0;
    ups_segmented_args args = cut.args;
    args.in = on_device(in, cut.in_items * sizeof *in);
    args.out = on_device(NULL, (cut.out_items + cut.count) * sizeof(affine));
    args.params = &scale;
    args.initial = starts ? &start : NULL;
    assert_ok(ups_segmented_with(plan, &args));

    const affine *out = fetch(args.out);
    for (size_t k = outside; k < cut.count - outside; k++) {
        const segment one = cut.segments[k];
        affine sum = starts ? start : (affine){1, 0};
        for (size_t done = 0; done < one.count; done++) {
            const size_t i = desc.reverse ? one.count - 1 - done : done;
            const size_t at = one.in.first + i * one.in.stride;
            const size_t index = desc.by == UPS_COLUMNS ? at / pitch
                                 : desc.by == UPS_ROWS  ? k * one.count + i
                                                        : at;
            const affine item = {
                in[at] | 1, (uint32_t)(index * scale + (desc.by == UPS_COLUMNS ? at % pitch : 0))};
            const affine before = sum;
            sum = desc.reverse ? composed(item, sum) : composed(sum, item);
            if (!reduces)
                assert_memory_equal(&out[one.out.first + i * one.out.stride],
                                    desc.exclusive ? &before : &sum, sizeof sum);
        }
        if (reduces)
            assert_memory_equal(&out[k - outside], &sum, sizeof sum);
    }
}

/* Three segments of ones, with a crowd of empty ones before, between and after them. */
static void check_crowds(const ups_plan plans[2], uint32_t length, uint32_t crowd)
{
    const uint32_t count = 3 * length;
    const uint32_t segments = 4 * crowd - 1;
    uint32_t *offsets = on_host((segments + 1) * sizeof *offsets);
    for (uint32_t k = 0; k <= segments; k++)
        offsets[k] = k / crowd * length;
    ups_segmented_args args = {on_device(NULL, count * sizeof(uint32_t)),
                               filled(&(uint32_t){1}, sizeof(uint32_t), count),
                               count,
                               on_device(offsets, (segments + 1) * sizeof *offsets),
                               segments,
                               .segments_at = ARRAY(uint64_t, segments)};
    assert_ok(ups_segmented_with(plans[0], &args));
    const uint32_t *scanned = fetch(args.out);
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(scanned[i], i % length + 1);
    args.out = on_device(NULL, segments * sizeof(uint32_t));
    assert_ok(ups_segmented_with(plans[1], &args));
    const uint32_t *sums = fetch(args.out);
    for (uint32_t k = 0; k < segments; k++)
        assert_int_equal(sums[k], (k + 1) % crowd ? 0 : length);
}

TEST(segments_may_be_empty_in_crowds)
{
    const ups_segmented_desc desc = {UPS_U32, .mark_type = UPS_U32};
    const ups_plan plans[] = {segmented_scan_plan(desc), segmented_reduce_plan(desc)};
    /* On a GPU, 992 items fill a warp's slice exactly. */
    for (uint32_t length = 991; length <= 993; length++) {
        check_crowds(plans, length, 300);
        check_crowds(plans, length, 30011);
    }
}

TEST(segments_keep_the_order_of_a_users_operator)
{
    assert_ok(ups_device_set_threads(device, 3));
    for (ups_cut by = UPS_OFFSETS; by <= UPS_COLUMNS; by++) {
        for (int form = 0; form < 3; form++) {
            const bool reduces = form == 2;
            const ups_segmented_desc desc = {UPS_U32,
                                             by,
                                             by == UPS_KEYS ? UPS_U16 : UPS_DEFAULT,
                                             UPS_STRUCT,
                                             .exclusive = form == (int)by % 3 && !reduces,
                                             .reverse = form == 1,
                                             .code = &affine_maps};
            const ups_plan plan = reduces ? segmented_reduce_plan(desc) : segmented_scan_plan(desc);
            for (lengths kind = 0; kind < LENGTH_KINDS; kind++)
                check_affine(plan, desc, reduces,
                             random_layout(desc, reduces,
                                           kind == ONES || kind == LONG ? 100003 : 20011, kind));
            release_all();
        }
    }
}

TEST(segments_take_the_widest_structs)
{
    enum { COUNT = 3001, LENGTH = 100, WORDS = UPS_MAX_STRUCT_BYTES / 8 };
    const ups_code code = {
        "typedef struct { uint64_t v[32]; } wide;"
        "wide add(wide a, wide b) { b.v[0] = a.v[0]; b.v[31] += a.v[31]; return b; }",
        "add(a, b)", .type = {"wide", UPS_MAX_STRUCT_BYTES, 8}};
    uint64_t(*in)[WORDS] = on_host(COUNT * sizeof *in);
    uint64_t *keys = on_host(COUNT * sizeof *keys);
    for (size_t i = 0; i < COUNT; i++) {
        in[i][0] = in[i][1] = i;
        in[i][WORDS - 1] = 1;
        keys[i] = i / LENGTH;
    }
    void *out = on_device(NULL, COUNT * sizeof *in);
    const ups_segmented_desc desc = {UPS_STRUCT, UPS_KEYS, UPS_U64, .code = &code};
    const void *items = on_device(in, COUNT * sizeof *in);
    const void *marks = on_device(keys, COUNT * sizeof *keys);
    assert_ok(ups_segmented(segmented_scan_plan(desc), out, items, COUNT, marks, 0, NULL));
    uint64_t(*got)[WORDS] = fetch(out);
    for (size_t i = 0; i < COUNT; i++)
        assert_true(got[i][0] == i - i % LENGTH && got[i][1] == i &&
                    got[i][WORDS - 1] == i % LENGTH + 1);
    assert_ok(ups_segmented(segmented_reduce_plan(desc), out, items, COUNT, marks, 0, NULL));
    got = fetch(out);
    for (size_t k = 0; k < COUNT / LENGTH; k++)
        assert_true(got[k][0] == k * LENGTH && got[k][WORDS - 1] == LENGTH);
}

TEST(segments_join_nan_keys_and_zero_keys)
{
    uint64_t found = 0;
    const ups_segmented_args args = {.out = on_device(NULL, 4 * sizeof(int32_t)),
                                     .in = ARRAY(int32_t, 1, 2, 4, 8, 16, 32),
                                     .count = 6,
                                     .marks =
                                         ARRAY(float, -0.0F, 0.0F, NAN, -NAN, INFINITY, -INFINITY),
                                     .segments = 4,
                                     .keys = on_device(NULL, 4 * sizeof(float)),
                                     .found = &found};
    assert_ok(ups_segmented_with(
        segmented_reduce_plan((ups_segmented_desc){UPS_I32, UPS_KEYS, UPS_F32}), &args));
    assert_int_equal(found, 4);
    assert_holds(args.out, int32_t, 3, 12, 16, 32);
    assert_holds(args.keys, float, -0.0F, NAN, INFINITY, -INFINITY);
}

TEST(segments_keep_nans_and_signed_zeros_to_themselves)
{
    const void *in = ARRAY(float, 0.0F, -0.0F, NAN, 1, -0.0F, 0.0F);
    const void *turned = ARRAY(float, 0.0F, NAN, -0.0F, -0.0F, 1, 0.0F);
    for (ups_cut by = UPS_ROWS; by <= UPS_COLUMNS; by++) {
        const size_t rows = by == UPS_ROWS ? 3 : 2;
        void *ends = on_device(NULL, 6 * sizeof(float));
        void *places = on_device(NULL, 3 * sizeof(int64_t));
        assert_ok(ups_segmented_grid(
            segmented_reduce_plan((ups_segmented_desc){UPS_F32, by, .op = UPS_MINMAX}), ends,
            by == UPS_ROWS ? in : turned, rows, 6 / rows, NULL));
        assert_ok(ups_segmented_grid(
            segmented_reduce_plan((ups_segmented_desc){UPS_F32, by, .op = UPS_ARGMIN}), places,
            by == UPS_ROWS ? in : turned, rows, 6 / rows, NULL));
        const float *got = fetch(ends);
        assert_true(isnan(got[1]) && isnan(got[4]));
        assert_true(got[0] == 0 && signbit(got[0]) && got[2] == 0 && signbit(got[2]));
        assert_true(got[3] == 0 && !signbit(got[3]) && got[5] == 0 && !signbit(got[5]));
        assert_holds(places, int64_t, 0, 0, 0);
    }
}

TEST(segments_repeat_their_floats_with_any_threads)
{
    enum { COUNT = 400009 };
    const void *in = random_values(UPS_F64, UPS_SUM, COUNT + 8);
    for (int form = 0; form < 4; form++) {
        const bool reduces = form & 1;
        const ups_segmented_desc desc = {UPS_F64, form < 2 ? UPS_OFFSETS : UPS_COLUMNS};
        const ups_plan plan = reduces ? segmented_reduce_plan(desc) : segmented_scan_plan(desc);
        ups_segmented_args args =
            (form < 2 ? random_layout(desc, reduces, COUNT, POWER_LAW)
                      : grid_layout(UPS_COLUMNS, (ups_grid){COUNT / 100, 100}))
                .args;
        const void *first = NULL;
        for (int threads = 1; threads <= 3; threads++) {
            assert_ok(ups_device_set_threads(device, threads));
            args.in = placed(UPS_F64, (size_t)threads, in, COUNT);
            args.out = on_device(NULL, COUNT * sizeof(double));
            assert_ok(ups_segmented_with(plan, &args));
            first = first ? first : fetch(args.out);
            assert_true(memcmp(fetch(args.out), first, COUNT * sizeof(double)) == 0);
        }
    }
}

/* A GPU reports a fault when it is checked, and the CPU at once. */
static ups_status run_and_check(ups_plan plan, ups_segmented_args args)
{
    const ups_status status = ups_segmented_with(plan, &args);
    return status == UPS_OK ? ups_plan_check(plan, NULL) : status;
}

TEST(segments_report_bad_offsets_and_lose_nothing)
{
    const ups_segmented_desc desc = {UPS_I32, .mark_type = UPS_I32};
    const ups_plan plans[] = {segmented_scan_plan(desc), segmented_reduce_plan(desc)};
    for (int32_t count = 100; count <= 100000; count *= 1000) {
        const size_t bytes = (size_t)count * sizeof(int32_t);
        int32_t *offsets = on_host(bytes + sizeof *offsets);
        const struct {
            int32_t at, value;
        } damage[] = {{0, -1},
                      {count / 2, 3},
                      {count / 2, INT32_MAX},
                      {count, count + 1},
                      {count, INT32_MIN}};
        for (size_t d = 0; d < COUNT_OF(damage); d++) {
            for (int32_t k = 0; k <= count; k++)
                offsets[k] = k == damage[d].at ? damage[d].value : k;
            void *in = on_device(NULL, bytes);
            ups_segmented_args args = {in, in, (size_t)count,
                                       on_device(offsets, bytes + sizeof *offsets), (size_t)count};
            assert_refused(run_and_check(plans[0], args), UPS_ERROR_DATA, "offsets");
            assert_untouched(in);
            args.out = on_device(NULL, bytes);
            assert_refused(run_and_check(plans[1], args), UPS_ERROR_DATA, "offsets");
            assert_refused(run_and_check(plans[0], args), UPS_ERROR_DATA, "offsets");
            assert_non_null(fetch(args.out));
        }
    }
    check_segmented_scan(plans[0], desc, random_layout(desc, false, 50000, MEDIUM));
    check_segmented_reduce(plans[1], desc, random_layout(desc, true, 50000, MEDIUM));
}

TEST(segments_scan_in_a_workspace_of_junk_and_check_offsets_first)
{
    skip_unless(on_gpu());
    enum { COUNT = 2500009 }; /* Of these, wide items get a bit each, and narrow ones do not. */
    static const ups_type types[] = {UPS_U8, UPS_U32};
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        const ups_segmented_desc desc = {.type = types[t]};
        const ups_plan plan = segmented_scan_plan(desc);
        layout cut = random_layout(desc, false, COUNT, MEDIUM);
        ups_workspace *workspace = &cut.args.workspace;
        assert_ok(ups_plan_workspace_size(plan, COUNT, &workspace->bytes));
        workspace->memory = on_device(NULL, workspace->bytes);

        void *items = on_device(NULL, COUNT * ups_type_size(types[t]));
        const ups_segmented_args bad = {
            items, items, COUNT, ARRAY(int64_t, 0, COUNT, COUNT - 1), 2, .workspace = *workspace};
        assert_refused(run_and_check(plan, bad), UPS_ERROR_DATA, "offsets");
        assert_untouched(items);
        check_segmented_scan(plan, desc, cut);
        assert_non_null(fetch(workspace->memory));
        release_all();
    }
}

TEST(segments_survive_random_offsets)
{
    enum { COUNT = 60000 };
    const ups_segmented_desc desc = {UPS_U32, .mark_type = UPS_U32};
    const ups_plan plans[] = {segmented_scan_plan(desc), segmented_reduce_plan(desc)};
    uint32_t *offsets = on_host((COUNT + 1) * sizeof *offsets);
    for (size_t round = 0; round < 12; round++) {
        const size_t segments = 1 + random_below(round % 3 ? COUNT : 50);
        for (size_t k = 0; k <= segments; k++)
            offsets[k] = (uint32_t)(random_below(round + 1) ? k * COUNT / segments
                                                            : random_below(2 * COUNT));
        offsets[random_below(segments)] = COUNT + 1;
        const ups_segmented_args args = {
            on_device(NULL, (round & 1 ? segments : COUNT) * sizeof *offsets),
            on_device(NULL, COUNT * sizeof *offsets), COUNT,
            on_device(offsets, (segments + 1) * sizeof *offsets), segments};
        assert_refused(run_and_check(plans[round & 1], args), UPS_ERROR_DATA, "offsets");
        assert_non_null(fetch(args.out));
    }
}

TEST(segments_that_are_empty_need_an_identity)
{
    const ups_code last = {.combine = "b"};
    const ups_code last_or_nine = {.combine = "b", .identity = &(int32_t){9}};
    const ups_segmented_args args = {on_device(NULL, 3 * sizeof(int32_t)), ARRAY(int32_t, 5, 7), 2,
                                     ARRAY(int64_t, 0, 1, 1, 2), 3};
    assert_refused(
        run_and_check(segmented_reduce_plan((ups_segmented_desc){UPS_I32, .code = &last}), args),
        UPS_ERROR_DATA, "no identity");
    assert_ok(run_and_check(
        segmented_reduce_plan((ups_segmented_desc){UPS_I32, .code = &last_or_nine}), args));
    assert_holds(args.out, int32_t, 5, 9, 7);
}

TEST(segments_beyond_their_room_are_reported)
{
    const ups_segmented_desc desc = {UPS_U32, UPS_KEYS, UPS_U32};
    const ups_plan plan = segmented_reduce_plan(desc);
    ups_segmented_args args = random_layout(desc, true, 60000, ONES).args;
    args.in = on_device(NULL, args.count * sizeof(uint32_t));
    for (size_t room = 1; room < args.count; room = room * 59999) {
        uint64_t found = 0;
        args.segments = room;
        args.out = on_device(NULL, room * sizeof(uint32_t));
        args.keys = on_device(NULL, room * sizeof(uint32_t));
        args.found = &found;
        assert_refused(run_and_check(plan, args), UPS_ERROR_DATA, "more segments");
        assert_non_null(fetch(args.out));
        assert_non_null(fetch(args.keys));
    }
}

TEST(segments_take_their_counts_from_memory)
{
    enum { BOUND = 100000 };
    const ups_plan plan = segmented_reduce_plan((ups_segmented_desc){.type = UPS_I32});
    ups_segmented_args args = {on_device(NULL, 3 * sizeof(int32_t)),
                               filled(&(int32_t){1}, sizeof(int32_t), BOUND),
                               BOUND,
                               ARRAY(int64_t, 0, 3, 20000, -1),
                               3,
                               .count_at = ARRAY(uint64_t, 19999),
                               .segments_at = ARRAY(uint64_t, 2)};
    assert_refused(run_and_check(plan, args), UPS_ERROR_DATA, "offsets");
    args.out = on_device(NULL, 3 * sizeof(int32_t));
    args.count_at = ARRAY(uint64_t, 20000);
    args.segments_at = ARRAY(uint64_t, 4);
    assert_refused(run_and_check(plan, args), UPS_ERROR_DATA, "above");
    assert_untouched(args.out);
    args.segments_at = &(uint64_t){2};
    assert_ok(run_and_check(plan, args));
    assert_holds(args.out, int32_t, 3, 19997);
}

TEST(segments_refuse_what_the_host_can_see)
{
    ups_plan plan;
    assert_refused(
        ups_plan_segmented_scan(&plan, device, &(ups_segmented_desc){UPS_I32, .op = UPS_MEAN}),
        UPS_ERROR_ARGUMENT, "has no scan");
    assert_refused(ups_plan_segmented_scan(&plan, device,
                                           &(ups_segmented_desc){UPS_I32, UPS_OFFSETS, UPS_I16}),
                   UPS_ERROR_ARGUMENT, "32- or 64-bit");
    assert_refused(ups_plan_segmented_scan(&plan, device, &(ups_segmented_desc){UPS_I32, UPS_KEYS}),
                   UPS_ERROR_ARGUMENT, "mark_type");
    assert_refused(
        ups_plan_segmented_reduce(&plan, device, &(ups_segmented_desc){UPS_I32, .reverse = true}),
        UPS_ERROR_ARGUMENT, "for scans");

    const ups_plan rows = segmented_scan_plan((ups_segmented_desc){UPS_I32, UPS_ROWS});
    const ups_plan sums = segmented_reduce_plan((ups_segmented_desc){.type = UPS_I32});
    int32_t *array = on_device(NULL, 16 * sizeof *array);
    const void *offsets = ARRAY(int64_t, 0, 4);
    assert_refused(ups_segmented(rows, array, array, 4, NULL, 0, NULL), UPS_ERROR_ARGUMENT,
                   "`count` is not for this plan");
    assert_refused(ups_segmented_grid(sums, array, array, 2, 2, NULL), UPS_ERROR_ARGUMENT,
                   "`grid` is not for this plan");
    assert_refused(ups_segmented_grid(rows, array + 1, array, 2, 2, NULL), UPS_ERROR_ARGUMENT,
                   "overlaps");
    assert_refused(ups_segmented_grid(rows, array, array, SIZE_MAX / 2, 4, NULL),
                   UPS_ERROR_ARGUMENT, "over the limit");
    assert_refused(ups_segmented_with(
                       rows, &(ups_segmented_args){array, array, .grid = {2, 3, .in_pitch = 2}}),
                   UPS_ERROR_ARGUMENT, "pitch");
    assert_refused(ups_segmented_with(
                       rows, &(ups_segmented_args){array, array, .grid = {2, 3, .in_pitch = 4}}),
                   UPS_ERROR_ARGUMENT, "overlaps");
    assert_refused(ups_segmented(sums, array, array, 4, offsets, 1, NULL), UPS_ERROR_ARGUMENT,
                   "overlaps");
    assert_refused(ups_segmented(sums, array + 8, array, 4, NULL, 1, NULL), UPS_ERROR_ARGUMENT,
                   "`marks` is NULL");
    assert_untouched(array);
}

TEST(segments_are_captured_at_any_number)
{
    skip_unless(on_gpu());
    static const size_t numbers[] = {1, 501, 100000};
    for (size_t n = 0; n < COUNT_OF(numbers); n++) {
        const size_t segments = numbers[n];
        const ups_plan plan = segmented_reduce_plan((ups_segmented_desc){.type = UPS_I32});
        int64_t *offsets = on_host((segments + 1) * sizeof *offsets);
        void *marks = on_device(NULL, (segments + 1) * sizeof *offsets);
        const void *ones = filled(&(int32_t){1}, sizeof(int32_t), 3 * segments);
        void *out = on_device(NULL, segments * sizeof(int32_t));
        ups_stream stream = new_stream();
        size_t nodes;
        begin_capture(stream);
        assert_ok(ups_segmented(plan, out, ones, 3 * segments, marks, segments, stream));
        void *graph = end_capture(stream, &nodes);
        for (int64_t length = 3; length >= 0; length--) {
            for (size_t k = 0; k <= segments; k++)
                offsets[k] = (int64_t)k * length;
            assert_ok(ups_upload(device, marks, offsets, (segments + 1) * sizeof *offsets, stream));
            replay(graph, stream);
            assert_ok(ups_plan_check(plan, stream));
            const int32_t *sums = fetch(out);
            for (size_t k = 0; k < segments; k++)
                assert_int_equal(sums[k], length);
        }
        destroy_graph(graph);
    }
}
