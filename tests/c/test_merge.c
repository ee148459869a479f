/* Merges and merge sorts, against a plain stable sort. */
#include "cuda_calls.h"
#include "keys.h"

#include <math.h>

DEFINE_PLAN_MAKER(merge_plan, ups_merge_desc, ups_plan_merge)
DEFINE_PLAN_MAKER(merge_sort_plan, ups_merge_desc, ups_plan_merge_sort)

/* Each struct starts with the number that orders it, and has random bytes after that. */
#define RECORD(number, rest, size, alignment)                                                      \
    (&(const ups_code){.source = "typedef struct { " #number " key; " rest " } record;",           \
                       .type = {"record", size, alignment}})

typedef struct trial {
    ups_merge_desc desc;
    ups_type number; /* What a struct starts with. */
    bool sorts;
    bool is_false; /* The order is, so any permutation will do. */
    size_t counts[2];
    spread spread;
    const void *params;
    bool captures;
} trial;

static size_t key_size(trial t)
{
    return t.desc.type == UPS_STRUCT ? t.desc.code->type.size : ups_type_size(t.desc.type);
}

static size_t key_alignment(trial t)
{
    return t.desc.type == UPS_STRUCT ? t.desc.code->type.alignment : key_size(t);
}

static size_t value_size(trial t)
{
    return t.desc.index_type ? ups_type_size(t.desc.index_type) : t.desc.value_bytes;
}

static char *permuted(const char *items, size_t size, const size_t *order, size_t count)
{
    char *moved = on_host(count * size + 1);
    for (size_t i = 0; i < count; i++)
        memcpy(moved + i * size, items + order[i] * size, size);
    return moved;
}

/* The two inputs one after the other, and the place that each key of the output comes from. */
typedef struct inputs {
    char *keys, *values;
    size_t *order;
} inputs;

static inputs make_inputs(trial t)
{
    const size_t count = t.counts[0] + t.counts[1];
    const ups_sort_desc by = {t.number ? t.number : t.desc.type, t.desc.descending};
    const size_t size = ups_type_size(by.type);
    char *numbers = random_keys(by.type, t.spread, count, 0);
    if (!t.sorts && !t.is_false)
        numbers = permuted(numbers, size,
                           sorted_order(by, numbers, (size_t[]){0, t.counts[0], count}, 2), count);
    const inputs made = {random_bytes(count * key_size(t) + 1),
                         random_bytes(count * value_size(t) + 1),
                         sorted_order(by, numbers, (size_t[]){0, count}, 1)};
    for (size_t i = 0; i < count; i++) {
        memcpy(made.keys + i * key_size(t), numbers + i * size, size);
        if (t.desc.index_type)
            memcpy(made.values + i * value_size(t), &i, value_size(t));
    }
    return made;
}

static uint64_t hash_on(uint64_t hash, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = scrambled(hash + word);
    }
    return hash;
}

/* A sum over the keys, each with its value, that their order does not change. */
static uint64_t checksum(trial t, const char *keys, const char *values)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < t.counts[0] + t.counts[1]; i++) {
        const uint64_t hash = hash_on(0, keys + i * key_size(t), key_size(t));
        sum += hash_on(hash, values + i * value_size(t), value_size(t));
    }
    return sum;
}

static void assert_in_order(ups_plan plan, trial t, const void *array, const char *items,
                            size_t size, const size_t *order)
{
    const char *got = fetch(array);
    for (size_t i = 0; i < t.counts[0] + t.counts[1]; i++)
        if (memcmp(got + i * size, items + order[i] * size, size) != 0)
            fail_msg("item %zu of %zu + %zu is wrong (spread %d): %s", i, t.counts[0], t.counts[1],
                     t.spread, describe(plan).summary);
}

static ups_status run_directly(trial t, ups_plan plan, const ups_merge_args *args)
{
    if (!t.sorts)
        return ups_merge_with(plan, args);
    return ups_merge_sort_with(
        plan, &(ups_merge_sort_args){args->out, args->a, args->a_count, args->stream,
                                     args->values_out, args->a_values, .params = args->params});
}

/* The replay finds the cuts, and all other scratch, as the one before left them. */
static ups_status run_in_graph(trial t, ups_plan plan, ups_merge_args *args)
{
    size_t nodes;
    args->stream = new_stream();
    begin_capture(args->stream);
    assert_ok(run_directly(t, plan, args));
    void *graph = end_capture(args->stream, &nodes);
    const bool in_place = args->out == args->a || args->values_out == args->a_values;
    for (int round = in_place; round < 2; round++)
        replay(graph, args->stream);
    const ups_status status = ups_plan_check(plan, args->stream);
    destroy_graph(graph);
    return status;
}

/* Each array is aligned or not, and a sort's are in place or not, at random. */
static void check_one(trial t)
{
    const ups_plan plan = t.sorts ? merge_sort_plan(t.desc) : merge_plan(t.desc);
    const inputs given = make_inputs(t);
    const size_t first = t.counts[0];
    const size_t count = first + t.counts[1];
    const size_t key = key_size(t);
    const size_t value = value_size(t);
    ups_merge_args args = {
        .out = often_shifted(key_alignment(t), NULL, count * key),
        .a = often_shifted(key_alignment(t), given.keys, first * key),
        .a_count = first,
        .b = often_shifted(key_alignment(t), given.keys + first * key, t.counts[1] * key),
        .b_count = t.counts[1],
        .params = t.params,
    };
    if (value > 0)
        args.values_out = often_shifted(t.desc.index_type ? value : 1, NULL, count * value);
    if (t.desc.value_bytes) {
        args.a_values = often_shifted(1, given.values, first * value);
        args.b_values = often_shifted(1, given.values + first * value, t.counts[1] * value);
    }
    if (t.sorts && random_below(2))
        args.out = t.desc.index_type && !t.is_false && random_below(2) ? NULL : (void *)args.a;
    if (t.sorts && args.a_values && random_below(2))
        args.values_out = (void *)args.a_values;
    assert_ok(t.captures ? run_in_graph(t, plan, &args) : run_directly(t, plan, &args));

    if (t.is_false) {
        assert_int_equal(checksum(t, fetch(args.out), value ? fetch(args.values_out) : ""),
                         checksum(t, given.keys, given.values));
    } else {
        if (args.out)
            assert_in_order(plan, t, args.out, given.keys, key, given.order);
        if (value > 0)
            assert_in_order(plan, t, args.values_out, given.values, value, given.order);
    }
    if (args.out != args.a && first > 0)
        assert_memory_equal(fetch(args.a), given.keys, first * key);
}

static void check(trial t, size_t a_count, size_t b_count)
{
    t.counts[0] = t.sorts ? a_count + b_count : a_count;
    t.counts[1] = t.sorts ? 0 : b_count;
    t.spread = (spread)random_below(SPREADS);
    check_one(t);
}

static size_t random_count(size_t bits)
{
    return random_below((size_t)2 << random_below(bits));
}

static void check_counts(trial t, size_t most)
{
    for (size_t count = 0; count < 4; count++)
        check(t, count / 2, count % 2);
    for (int round = 0; round < 4; round++)
        check(t, random_count(12), random_count(12));
    check(t, most / 2 + 1, most / 2);
    check(t, most / 50, most / 2);
    release_all();
}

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
                check_one(t);
            check_counts(t, 11000);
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
        check_counts((trial){descs[i]}, 20000);
}

TEST(merge_follows_a_comparator)
{
    const ups_code *wide = RECORD(int64_t, "double rest[2];", 24, 8);
    const ups_code *narrow = RECORD(uint16_t, "char rest[4];", 6, 2);
    check_counts((trial){{UPS_STRUCT, "a.key < b.key", wide, .index_type = UPS_U32}, UPS_I64},
                 30000);
    check_counts((trial){{UPS_STRUCT, "a.key < b.key", narrow, .descending = true}, UPS_U16},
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
        check_counts((trial){descs[i], .sorts = true}, 40000);
}

TEST(merge_sort_keeps_sorted_stretches)
{
    for (int round = 0; round < 8; round++) {
        const ups_merge_desc descs[] = {
            {UPS_I8, "a < b", .descending = true, .index_type = UPS_U32},
            {UPS_I32, "a < b", .value_bytes = 40}};
        check_one((trial){descs[round % 2], .sorts = true, .counts = {5003},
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
        check_counts(
            (trial){{UPS_STRUCT, "a.key < b.key", records[i].code}, records[i].number, true},
            records[i].most);
}

TEST(merge_sort_takes_every_spread_in_several_passes)
{
    const ups_code *code = RECORD(uint32_t, "uint32_t rest[31];", 128, 4);
    trial t = {{UPS_STRUCT, "a.key < b.key", code, .value_bytes = 4}, UPS_U32, true};
    for (t.spread = 0; t.spread < SPREADS; t.spread++) {
        t.counts[0] = (on_gpu() ? 40000 : 9000) + random_below(5000);
        check_one(t);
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
        check((trial){{UPS_F32, .index_type = UPS_I64}}, 70001, 60000);
        check((trial){{UPS_U32, "a < b"}, .sorts = true}, 30001, 0);
        check((trial){{UPS_U32}, .is_false = true}, 70001, 60000);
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
            check_one(t);
            check(t, random_below(500), random_below(500));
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
    check_one((trial){{UPS_U32, "a < b"}, .sorts = true, .counts = {2 * half}});
    check_one((trial){{UPS_I8, "a < b", .index_type = UPS_U32, .descending = true},
                      .sorts = true,
                      .counts = {2 * half}});
    check_one((trial){{UPS_U32, .value_bytes = 4}, .counts = {half, half}, ZIPF});
    check_one((trial){{UPS_U32}, .is_false = true, .counts = {half, half}});
    for (int kind = 2; kind < 5; kind++) {
        release_all();
        check_one((trial){{UPS_U32, "lies(a, b, *params)", &false_orders},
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
        check_counts((trial){{types[i], .descending = on_gpu() && types[i] % 2}, .is_false = true},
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
    check((trial){{UPS_U32, .value_bytes = 4}, .captures = true}, 70000, 90000);
    check((trial){{UPS_U32, "a < b"}, .sorts = true, .captures = true}, 200000, 0);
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
