/* The plan manager, bad arguments, workspaces and the fault record. */
#include "support.h"

static size_t live_plans(void)
{
    size_t count;
    assert_ok(ups_live_plans(NULL, 0, &count));
    return count;
}

TEST(plans_come_and_go_in_any_order)
{
    enum { SLOTS = 40 };
    ups_plan plans[SLOTS] = {0};
    size_t live = 0;
    for (int step = 0; step < 300; step++) {
        ups_plan *slot = &plans[random_below(SLOTS)];
        if (*slot) {
            assert_ok(ups_plan_destroy(*slot));
            assert_refused(ups_plan_destroy(*slot), UPS_ERROR_HANDLE, "not a live plan");
            *slot = 0;
            live--;
        } else {
            assert_ok(ups_plan_reduce(slot, device, &(ups_reduce_desc){.type = UPS_F32}));
            live++;
        }
        assert_int_equal(live_plans(), live);
    }

    ups_plan listed[SLOTS];
    assert_ok(ups_live_plans(listed, SLOTS, &live));
    for (size_t i = 0; i < live; i++) {
        assert_non_null(memmem(plans, sizeof plans, &listed[i], sizeof listed[i]));
        assert_ok(ups_plan_destroy(listed[i]));
    }
    assert_int_equal(live_plans(), 0);
}

TEST(plans_refuse_stale_foreign_and_wrong_kind_handles)
{
    void *array = ARRAY(float, 1, 2);
    ups_plan stale;
    assert_ok(ups_plan_scan(&stale, device, &(ups_scan_desc){.type = UPS_F32}));
    assert_ok(ups_plan_destroy(stale));
    assert_int_equal(live_plans(), 0);

    const ups_plan scan = scan_plan((ups_scan_desc){.type = UPS_F32});
    const ups_plan unknown[] = {stale, 0, 1, UINT64_MAX, (uintptr_t)array};
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        assert_refused(ups_scan(unknown[i], array, array, 2, NULL), UPS_ERROR_HANDLE, "live plan");
        assert_refused(ups_plan_check(unknown[i], NULL), UPS_ERROR_HANDLE, "live plan");
    }
    assert_refused(ups_reduce(scan, array, array, 2, NULL), UPS_ERROR_HANDLE,
                   "a scan plan was given");
    assert_holds(array, float, 1, 2);
    assert_ok(ups_plan_destroy(0));
}

TEST(plans_describe_themselves_and_outlive_their_device)
{
    ups_device *own;
    ups_plan plan;
    assert_ok(ups_device_open(&own, device_name));
    assert_ok(
        ups_plan_scan(&plan, own, &(ups_scan_desc){UPS_F32, .reverse = true, .capacity = 99}));
    assert_ok(ups_device_close(own));

    const ups_plan_info info = describe(plan);
    assert_string_equal(info.kind, "scan");
    assert_true(info.out_type == UPS_F32 && info.accumulator == UPS_F64 && info.capacity == 99);
    assert_non_null(strstr(info.summary, "reverse inclusive sum of f32 in f64 into f32"));
    void *array = ARRAY(float, 1, 2);
    assert_ok(ups_scan(plan, array, array, 2, NULL));
    assert_ok(ups_plan_destroy(plan));
    assert_holds(array, float, 3, 2);
}

TEST(plans_refuse_bad_descriptors)
{
    static const ups_code combine = {.combine = "a"};
    static const ups_code too_big = {.combine = "a", .type = {"big", 264, 8}};
    static const ups_code skewed = {.combine = "a", .type = {"skewed", 12, 8}};
    static const ups_code pair = {.combine = "a", .type = {"pair", 8, 4}};
    static const struct {
        ups_reduce_desc desc;
        const char *words;
    } bad[] = {
        {{UPS_DEFAULT}, "type is 0"},
        {{99}, "type is 99"},
        {{UPS_F32, .out_type = 99}, "out_type is 99"},
        {{UPS_F32, .op = 99}, "op is 99"},
        {{UPS_F32, .op = UPS_XOR}, "must be an integer"},
        {{UPS_F32, .out_type = UPS_I32}, "does not convert"},
        {{UPS_I32, UPS_I32, .op = UPS_MEAN}, "must be a float"},
        {{UPS_F32, UPS_U16, .op = UPS_ARGMIN}, "32- or 64-bit"},
        {{UPS_F32, .accumulator = UPS_F16}, "cannot accumulate"},
        {{UPS_I32, .accumulator = UPS_F64}, "cannot accumulate"},
        {{UPS_I32, .accumulator = UPS_I8, .op = UPS_MIN}, "cannot accumulate"},
        {{UPS_F32, .components = 17}, "components is 17"},
        {{UPS_F32, .components = -1}, "components is -1"},
        {{UPS_F32, .capacity = SIZE_MAX}, "over the limit"},
        {{UPS_F32, .op = UPS_CUSTOM}, "code.combine"},
        {{UPS_F32, .op = UPS_MAX, .code = &combine}, "do not go with"},
        {{UPS_STRUCT}, "code.type"},
        {{UPS_STRUCT, .code = &too_big}, "264"},
        {{UPS_STRUCT, .code = &skewed}, "alignment"},
        {{UPS_STRUCT, .components = 2, .code = &pair}, "components"},
        {{UPS_STRUCT, UPS_I32, .code = &pair}, "does not convert"},
        {{UPS_F32, .reserved = {0, 1}}, "reserved"},
    };
    ups_plan plan;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_refused(ups_plan_reduce(&plan, device, &bad[i].desc), UPS_ERROR_ARGUMENT,
                       bad[i].words);
    assert_refused(ups_plan_scan(&plan, device, &(ups_scan_desc){UPS_F32, .op = UPS_MEAN}),
                   UPS_ERROR_ARGUMENT, "no scan");
    assert_refused(ups_plan_scan(&plan, NULL, &(ups_scan_desc){0}), UPS_ERROR_ARGUMENT, "`device`");
    assert_refused(ups_plan_scan(&plan, device, NULL), UPS_ERROR_ARGUMENT, "`desc`");
    assert_int_equal(live_plans(), 0);
}

TEST(plans_refuse_bad_runs_and_stay_usable)
{
    const ups_plan scan = scan_plan((ups_scan_desc){.type = UPS_F32});
    const ups_plan dot = reduce_plan((ups_reduce_desc){UPS_F32, .op = UPS_DOT});
    const ups_plan argmin = reduce_plan((ups_reduce_desc){UPS_F32, UPS_I32, .op = UPS_ARGMIN});
    const char *in = ARRAY(float, 1, 2, 3);
    char *out = on_device(NULL, 3 * sizeof(float));
    const ups_status refusal = UPS_ERROR_ARGUMENT;

    assert_refused(ups_scan(scan, NULL, in, 3, NULL), refusal, "`out` is NULL");
    assert_refused(ups_scan(scan, out, NULL, 3, NULL), refusal, "`in` is NULL");
    assert_refused(ups_scan(scan, out + 1, in, 2, NULL), refusal, "not aligned to 4");
    assert_refused(ups_scan(scan, out, in + 2, 2, NULL), refusal, "not aligned to 4");
    assert_refused(ups_scan(scan, out, in, SIZE_MAX / 4 + 2, NULL), refusal, "over the limit");
    assert_refused(ups_scan_with(scan, NULL), refusal, "`args`");
    assert_refused(ups_scan_with(scan, &(ups_scan_args){out, in, 3, .reserved = {1}}), refusal,
                   "reserved");
    assert_refused(ups_reduce(dot, out, in, 3, NULL), refusal, "`other` is NULL");
    assert_refused(ups_reduce(argmin, NULL, in, 3, NULL), refusal, "`result` is NULL");
    assert_refused(ups_reduce(argmin, out, in, (size_t)1 << 31, NULL), refusal,
                   "index of type i32");
    assert_refused(ups_reduce_with(argmin, &(ups_reduce_args){out, in, 3, .initial = in}), refusal,
                   "no initial value");
    if (on_gpu()) {
        assert_refused(ups_scan(scan, out, (float[3]){0}, 3, NULL), refusal,
                       "`in` is ordinary host");
        assert_refused(ups_scan(scan, (float[3]){0}, in, 3, NULL), refusal,
                       "`out` is ordinary host");
    }
    assert_untouched(out);
    assert_ok(ups_scan(scan, out, in, 3, NULL));
    assert_holds(out, float, 1, 3, 6);
}

TEST(plans_report_a_count_above_its_bound)
{
    enum { BOUND = 100000 };
    const ups_plan scan = scan_plan((ups_scan_desc){.type = UPS_U32});
    const ups_plan reduce = reduce_plan((ups_reduce_desc){.type = UPS_U32});
    const void *ones = filled(&(uint32_t){1}, sizeof(uint32_t), BOUND);
    const uint64_t *too_many = ARRAY(uint64_t, BOUND + 1);
    const ups_scan_args args = {on_device(NULL, BOUND * sizeof(uint32_t)), ones, BOUND,
                                .count_at = too_many};
    uint32_t sum = 0;
    if (on_gpu()) {
        assert_ok(ups_scan_with(scan, &args));
        assert_refused(ups_plan_check(scan, NULL), UPS_ERROR_DATA, "must bound it");
        assert_ok(ups_plan_check(scan, NULL));
        assert_ok(ups_scan_with(scan, &args));
        assert_ok(ups_stream_wait(device, NULL));
    }
    assert_refused(ups_scan_with(scan, &args), UPS_ERROR_DATA, "must bound it");
    assert_refused(
        ups_reduce_with(reduce, &(ups_reduce_args){&sum, ones, BOUND, .count_at = too_many}),
        UPS_ERROR_DATA, "must bound it");
    assert_untouched(args.out);
    assert_int_equal(sum, 0);

    assert_ok(ups_scan_with(scan, &(ups_scan_args){args.out, ones, BOUND, .total = &sum}));
    assert_int_equal(sum, BOUND);
    assert_ok(ups_reduce(reduce, &sum, ones, BOUND - 1, NULL));
    assert_int_equal(sum, BOUND - 1);
}

TEST(plans_need_little_scratch_that_never_falls)
{
    static const ups_scan_desc descs[] = {
        {UPS_U8, UPS_U64}, {UPS_F32}, {UPS_F64, .components = 16}};
    static const size_t item_sizes[] = {1, 4, 128};
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        ups_scan_desc desc = descs[i];
        desc.capacity = ((size_t)1 << 30) / item_sizes[i];
        const ups_plan plan = scan_plan(desc);
        assert_true(describe(plan).scratch_bytes < (1 << 30) / 100);
        size_t before = 0;
        for (size_t count = 0; count < (size_t)1 << 33; count += count / 8 + 1) {
            size_t bytes;
            assert_ok(ups_plan_workspace_size(plan, count, &bytes));
            assert_true(bytes >= before);
            before = bytes;
        }
    }
}

typedef struct lender {
    void *memory;
    int lent, returned;
} lender;

static void *lend(void *context, size_t bytes, ups_stream stream)
{
    (void)bytes, (void)stream;
    ((lender *)context)->lent++;
    return ((lender *)context)->memory;
}

static void take_back(void *context, void *memory, ups_stream stream)
{
    (void)stream;
    ((lender *)context)->returned += memory == ((lender *)context)->memory;
}

TEST(plans_grow_unless_given_a_workspace_or_an_allocator)
{
    enum { COUNT = 6000000 };
    const ups_plan plan = scan_plan((ups_scan_desc){UPS_U32, .capacity = 10});
    const size_t held = describe(plan).scratch_bytes;
    size_t bytes;
    assert_ok(ups_plan_workspace_size(plan, COUNT, &bytes));
    lender pool = {on_device(NULL, bytes), 0, 0};
    const ups_allocator allocator = {lend, take_back, &pool};
    const ups_workspace workspaces[] = {{pool.memory, bytes, NULL}, {.allocator = &allocator}, {0}};

    uint32_t total;
    ups_scan_args args = {on_device(NULL, COUNT * sizeof total),
                          filled(&(uint32_t){1}, sizeof total, COUNT), COUNT, .total = &total};
    if (on_gpu()) {
        args.workspace = (ups_workspace){pool.memory, bytes - 1, NULL};
        assert_refused(ups_scan_with(plan, &args), UPS_ERROR_ARGUMENT, "ups_plan_workspace_size");
        args.workspace =
            (ups_workspace){.allocator = &(ups_allocator){lend, take_back, &(lender){0}}};
        assert_refused(ups_scan_with(plan, &args), UPS_ERROR_MEMORY, "allocator");
    }
    for (size_t i = 0; i < COUNT_OF(workspaces); i++) {
        assert_int_equal(describe(plan).scratch_bytes, held);
        total = 0;
        args.workspace = workspaces[i];
        assert_ok(ups_scan_with(plan, &args));
        assert_int_equal(total, COUNT);
    }
    fetch(pool.memory);
    assert_true(pool.lent == on_gpu() && pool.returned == pool.lent);
    assert_true(!on_gpu() || describe(plan).capacity >= COUNT);
}
