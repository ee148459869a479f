/* Merges and merge sorts, against a plain stable sort. */
#include "merge_trials.h"

#include <math.h>

TEST(merge_takes_ties_from_the_first_array)
{
    const ups_plan plan = merge_plan((ups_merge_desc){UPS_F32, .index_type = UPS_I32});
    const ups_merge_args args = {on_device(NULL, 7 * sizeof(float)),
                                 ARRAY(float, -1, 0.0F, 2, -NAN),
                                 4,
                                 ARRAY(float, -0.0F, 2, NAN),
                                 3,
                                 .values_out = on_device(NULL, 7 * sizeof(int32_t))};
    assert_ok(ups_merge_with(plan, &args));
    assert_holds(args.out, float, -1, 0.0F, -0.0F, 2, 2, -NAN, NAN);
    assert_holds(args.values_out, int32_t, 0, 1, 4, 2, 5, 3, 6);
}

TEST(merge_orders_every_number)
{
    for (ups_type type = UPS_I8; type <= UPS_F64; type++) {
        for (int descending = on_gpu() && type % 2; descending < 2; descending += 1 + on_gpu()) {
            trial t = {{type, .descending = descending}, .counts = {700, 900}};
            for (t.spread = 0; t.spread < SPREADS; t.spread++)
                check_merge(t);
            check_merges(t, 11000);
        }
    }
}

TEST(merge_moves_values_and_gives_indices)
{
    static const ups_merge_desc descs[] = {
        {UPS_U32, .value_bytes = 4},      {UPS_F64, .descending = true, .value_bytes = 8},
        {UPS_I8, .value_bytes = 3},       {UPS_F16, .value_bytes = 100},
        {UPS_F32, .index_type = UPS_I64}, {UPS_I64, .descending = true, .index_type = UPS_U32},
    };
    for (size_t i = 0; i < COUNT_OF(descs); i++)
        check_merges((trial){descs[i]}, 20000);
}

TEST(merge_follows_a_comparator)
{
    const ups_code *wide = RECORD(int64_t, "double rest[2];", 24, 8);
    const ups_code *narrow = RECORD(uint16_t, "char rest[4];", 6, 2);
    check_merges((trial){{UPS_STRUCT, "a.key < b.key", wide, .index_type = UPS_U32}, UPS_I64},
                 30000);
    check_merges((trial){{UPS_STRUCT, "a.key < b.key", narrow, .descending = true}, UPS_U16},
                 50000);
}

TEST(merge_sort_orders_numbers)
{
    static const char nan_last[] = "a < b || (b != b && a == a)";
    static const ups_merge_desc descs[] = {
        {UPS_U32, "a < b"},
        {UPS_I8, "a < b", .descending = true, .index_type = UPS_U32},
        {UPS_F16, nan_last, .value_bytes = 6},
        {UPS_F64, nan_last, .descending = true},
        {UPS_I32, "a < b", .value_bytes = 40},
    };
    for (size_t i = 0; i < COUNT_OF(descs); i++)
        check_merges((trial){descs[i], .sorts = true}, 40000);
}

TEST(merge_sort_keeps_sorted_stretches)
{
    for (int round = 0; round < 8; round++) {
        const ups_merge_desc descs[] = {
            {UPS_I8, "a < b", .descending = true, .index_type = UPS_U32},
            {UPS_I32, "a < b", .value_bytes = 40}};
        check_merge((trial){descs[round % 2], .sorts = true, .counts = {5003},
                            round % 2 ? RISING : FALLING});
    }
}

TEST(merge_sort_orders_structs)
{
    const struct {
        const ups_code *code;
        ups_type number;
        size_t most;
    } records[] = {
        {RECORD(uint8_t, "char rest[2];", 3, 1), UPS_U8, 40000},
        {RECORD(int32_t, "float rest[2];", 12, 4), UPS_I32, 60000},
        {RECORD(int16_t, "_Alignas(16) char rest[240];", 256, 16), UPS_I16, 9000},
    };
    for (size_t i = 0; i < COUNT_OF(records); i++)
        check_merges(
            (trial){{UPS_STRUCT, "a.key < b.key", records[i].code}, records[i].number, true},
            records[i].most);
}

TEST(merge_sort_takes_every_spread_in_several_passes)
{
    const ups_code *code = RECORD(uint32_t, "uint32_t rest[31];", 128, 4);
    trial t = {{UPS_STRUCT, "a.key < b.key", code, .value_bytes = 4}, UPS_U32, true};
    for (t.spread = 0; t.spread < SPREADS; t.spread++) {
        t.counts[0] = (on_gpu() ? 40000 : 9000) + random_below(5000);
        check_merge(t);
        release_all();
    }
}

TEST(merge_is_the_same_with_any_threads)
{
    skip_unless(!on_gpu());
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    static const int threads[] = {1, 3, 5, 16};
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        assert_ok(ups_device_set_threads(device, threads[i]));
        check_merge_of((trial){{UPS_F32, .index_type = UPS_I64}}, 70001, 60000);
        check_merge_of((trial){{UPS_U32, "a < b"}, .sorts = true}, 30001, 0);
        check_merge_of((trial){{UPS_U32}, .is_false = true}, 70001, 60000);
    }
    assert_ok(ups_device_set_threads(device, info.processors));
}

typedef struct rule {
    int kind;
    uint32_t *state;
} rule;

/* The last one's answers hang on a state that all threads race for. */
static const ups_code false_orders = {
    .source = "typedef struct { int kind; volatile uint32_t *state; } rule;\n"
              "typedef struct { uint32_t key, rest[31]; } record;\n"
              "static bool lies(uint32_t a, uint32_t b, rule by) {\n"
              "    switch (by.kind) {\n"
              "    case 0: return true;\n"
              "    case 1: return false;\n"
              "    case 2: return a % 3 == (b + 1) % 3;\n"
              "    case 3: return (a * 2654435761U ^ b * 40503U) >> 13 & 1;\n"
              "    case 4: return a % 4096 != 0 && b % 4096 != 0 && a < b;\n"
              "    default: return (*by.state = *by.state * 1664525U + 1013904223U) >> 31;\n"
              "    }\n"
              "}",
    .type = {"record", 128, 4},
    .params = {"rule", 16, 8}};

TEST(merge_by_a_false_order_gives_a_permutation)
{
    static const char numbers[] = "lies(a, b, *params)";
    static const trial trials[] = {
        {{UPS_U32, numbers, &false_orders}, .sorts = true, .counts = {45000}},
        {{UPS_U32, numbers, &false_orders, .value_bytes = 4}, .counts = {45000, 30000}},
        {{UPS_STRUCT, "lies(a.key, b.key, *params)", &false_orders, .index_type = UPS_U32},
         UPS_U32,
         .sorts = true,
         .counts = {26000}},
    };
    for (int kind = 0; kind < 6; kind++) {
        for (size_t i = 0; i < COUNT_OF(trials); i++) {
            const rule by = {kind, ARRAY(uint32_t, 1)};
            trial t = trials[i];
            t.is_false = true;
            t.params = kind % 2 ? &by : on_device(&by, sizeof by);
            check_merge(t);
            check_merge_of(t, random_below(500), random_below(500));
            release_all();
        }
    }
}

/* Only an input that fills the chip gets the longest shares, and passes of many runs. */
TEST(merge_fills_a_gpu)
{
    skip_unless(on_gpu());
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    const size_t half = 500001 + 10000 * (size_t)info.processors;
    check_merge((trial){{UPS_U32, "a < b"}, .sorts = true, .counts = {2 * half}});
    check_merge((trial){{UPS_I8, "a < b", .index_type = UPS_U32, .descending = true},
                        .sorts = true,
                        .counts = {2 * half}});
    check_merge((trial){{UPS_U32, .value_bytes = 4}, .counts = {half, half}, ZIPF});
    check_merge((trial){{UPS_U32}, .is_false = true, .counts = {half, half}});
    for (int kind = 2; kind < 5; kind++) {
        release_all();
        check_merge((trial){{UPS_U32, "lies(a, b, *params)", &false_orders},
                            .sorts = true,
                            .is_false = true,
                            .counts = {2 * half},
                            .params = &(rule){kind}});
    }
}

TEST(merge_of_unsorted_numbers_gives_a_permutation)
{
    static const ups_type types[] = {UPS_U8, UPS_I16, UPS_U32, UPS_F32, UPS_F64};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        check_merges((trial){{types[i], .descending = on_gpu() && types[i] % 2}, .is_false = true},
                     30000);
}

/* A key that is not of the input would be a place outside the table. */
TEST(merge_sort_compares_only_keys_of_its_input)
{
    enum { COUNT = 40001, BASE = 0x5a5a0000 };
    const ups_code code = {.source =
                               "static bool checked(uint32_t a, uint32_t b, uint32_t *strays) {\n"
                               "    if (a >> 16 != 0x5a5a || b >> 16 != 0x5a5a) *strays = 1;\n"
                               "    return a < b;\n"
                               "}\n"
                               "typedef uint32_t *flag;",
                           .params = {"flag", 8, 8}};
    uint32_t *keys = on_host(COUNT * sizeof *keys);
    for (size_t i = 0; i < COUNT; i++)
        keys[i] = BASE + (uint32_t)random_below(65536);
    uint32_t *strays = ARRAY(uint32_t, 0);
    void *array = on_device(keys, COUNT * sizeof *keys);
    const ups_plan plan =
        merge_sort_plan((ups_merge_desc){UPS_U32, "checked(a, b, *params)", &code});
    assert_ok(
        ups_merge_sort_with(plan, &(ups_merge_sort_args){array, array, COUNT, .params = &strays}));
    assert_holds(strays, uint32_t, 0);
}

TEST(merge_reads_counts_in_memory)
{
    enum { BOUND = 50000 };
    uint32_t *keys = on_host(BOUND * sizeof *keys);
    memcpy(keys, (const uint32_t[]){3, 5, 4}, 3 * sizeof *keys);
    const void *in = on_device(keys, BOUND * sizeof *keys);
    const ups_plan merging = merge_plan((ups_merge_desc){UPS_U32});
    const ups_plan sorting = merge_sort_plan((ups_merge_desc){UPS_U32, "a < b"});
    const size_t bytes = sizeof *keys * 2 * BOUND;
    ups_merge_args merge = {on_device(NULL, bytes),
                            in,
                            BOUND,
                            in,
                            BOUND,
                            .a_count_at = ARRAY(uint64_t, 2),
                            .b_count_at = ARRAY(uint64_t, BOUND + 1)};
    ups_merge_sort_args sort = {on_device(NULL, bytes), in, BOUND, .count_at = merge.b_count_at};
    assert_fault(ups_merge_with(merging, &merge), merging, "count");
    assert_fault(ups_merge_sort_with(sorting, &sort), sorting, "count");
    assert_untouched(merge.out);
    assert_untouched(sort.out);

    merge.b_count_at = &(uint64_t){1};
    sort.count_at = ARRAY(uint64_t, 3);
    assert_ok(ups_merge_with(merging, &merge));
    assert_ok(ups_merge_sort_with(sorting, &sort));
    assert_only_starts_with(merge.out, bytes, (const uint32_t[]){3, 3, 5}, 3 * sizeof *keys);
    assert_only_starts_with(sort.out, bytes, (const uint32_t[]){3, 4, 5}, 3 * sizeof *keys);
}

TEST(merge_sort_keeps_to_its_workspace)
{
    enum { COUNT = 50001 };
    const ups_plan plan = merge_sort_plan((ups_merge_desc){UPS_U32, "a < b"});
    ups_merge_sort_args args = {.count = COUNT};
    args.in = args.out = on_device(random_bytes(4 * (size_t)COUNT), 4 * (size_t)COUNT);
    assert_ok(ups_plan_workspace_size(plan, (size_t)1 << 28, &args.workspace.bytes));
    assert_in_range(args.workspace.bytes, 1 << 30, 1.05 * (1 << 30));
    assert_ok(ups_plan_workspace_size(plan, COUNT, &args.workspace.bytes));
    args.workspace.memory = on_device(NULL, args.workspace.bytes);
    assert_ok(ups_merge_sort_with(plan, &args));
    fetch(args.workspace.memory);
    const uint32_t *sorted = fetch(args.out);
    for (size_t i = 1; i < COUNT; i++)
        assert_true(sorted[i - 1] <= sorted[i]);
    args.workspace.bytes--;
    assert_refused(ups_merge_sort_with(plan, &args), UPS_ERROR_ARGUMENT, "workspace");
}

TEST(merge_replays_in_a_graph)
{
    skip_unless(on_gpu());
    check_merge_of((trial){{UPS_U32, .value_bytes = 4}, .captures = true}, 70000, 90000);
    check_merge_of((trial){{UPS_U32, "a < b"}, .sorts = true, .captures = true}, 200000, 0);
}

TEST(merge_mistakes_are_refused)
{
    const struct {
        ups_merge_desc desc;
        const char *words;
    } descs[] = {
        {{0}, "type"},
        {{UPS_STRUCT}, "`less`"},
        {{UPS_STRUCT, "1"}, "code.type"},
        {{UPS_U32, "a < b", &(ups_code){.combine = "a"}}, "goes in `less`"},
        {{UPS_U32, .value_bytes = 4, .index_type = UPS_U32}, "not both"},
        {{UPS_U32, .index_type = UPS_F32}, "32- or 64-bit"},
        {{UPS_U32, .value_bytes = SIZE_MAX}, "value_bytes"},
        {{UPS_U32, .capacity = SIZE_MAX}, "capacity"},
        {{UPS_U32, .reserved = {1}}, "reserved"},
    };
    ups_plan plan;
    for (size_t i = 0; i < COUNT_OF(descs); i++)
        assert_refused(ups_plan_merge(&plan, device, &descs[i].desc), UPS_ERROR_ARGUMENT,
                       descs[i].words);
    assert_refused(ups_plan_merge_sort(&plan, device, &(ups_merge_desc){UPS_U32}),
                   UPS_ERROR_ARGUMENT, "needs a comparator");
    assert_refused(ups_plan_merge_sort(&plan, device, &(ups_merge_desc){UPS_U32, "a < typo"}),
                   UPS_ERROR_COMPILE, "typo");

    char *out = on_device(NULL, 64);
    const char *in = on_device(NULL, 64);
    const struct {
        ups_merge_args args;
        const char *words;
    } runs[] = {
        {{NULL, in, 2, in, 2}, "`out` is NULL"},
        {{out, in, 2, NULL, 2}, "`b` is NULL"},
        {{out, in + 1, 2, in, 2}, "aligned"},
        {{out, out, 2, in, 2}, "overlaps `a`"},
        {{out, in, 2, out + 12, 2}, "overlaps `b`"},
        {{out, in, SIZE_MAX, in, 2}, "a_count"},
        {{out, in, 2, in, 2, .a_values = in}, "not for this plan"},
        {{out, in, 2, in, 2, .params = in}, "not for this plan"},
    };
    plan = merge_plan((ups_merge_desc){UPS_U32});
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        assert_refused(ups_merge_with(plan, &runs[i].args), UPS_ERROR_ARGUMENT, runs[i].words);
    assert_refused(ups_merge_sort(plan, out, in, 2, NULL), UPS_ERROR_HANDLE, "merge");
    assert_refused(
        ups_merge_sort(merge_sort_plan((ups_merge_desc){UPS_U32, "a < b"}), out, out + 4, 2, NULL),
        UPS_ERROR_ARGUMENT, "overlaps `in`");
    assert_refused(ups_merge(merge_plan((ups_merge_desc){UPS_F32, .index_type = UPS_I32}), out, in,
                             (size_t)1 << 31, in, 1, NULL),
                   UPS_ERROR_ARGUMENT, "too many for i32");
    assert_untouched(out);
}
