/* Sorts, against a plain stable one. The tests named sort_small_* have at most 20,000 keys. */
#include "cuda_calls.h"
#include "keys.h"
#include "reference.h"

#include <math.h>

DEFINE_PLAN_MAKER(sort_plan, ups_sort_desc, ups_plan_sort)

typedef enum cut { POWER_LAW, TINY, MOSTLY_EMPTY, MEDIUM, GIANTS, CUTS } cut;

typedef struct trial {
    ups_sort_desc desc;
    size_t count;
    spread spread;
    cut cut;
    size_t columns;
    size_t spare; /* Keys past a count that is given in memory. */
} trial;

static size_t random_length(trial t)
{
    switch (t.cut) {
    case POWER_LAW:
        return t.count / (1 + random_below(t.count)) / 2;
    case TINY:
        return random_below(9);
    case MOSTLY_EMPTY:
        return random_below(20) ? 0 : random_below(200);
    case MEDIUM:
        return random_below((size_t)2 << random_below(14));
    default:
        return random_below(8) ? random_below(40) : random_below(t.count);
    }
}

/* Lists 0, the offsets and the count, and returns the number of stretches between them. */
static size_t random_bounds(trial t, size_t **bounds)
{
    const size_t most = t.desc.of == UPS_SORT_WHOLE ? 1 : t.count + 3;
    size_t *list = *bounds = on_host((most + 1) * sizeof *list);
    size_t count = 0;
    list[0] = 0;
    if (t.desc.of == UPS_SORT_ROWS) {
        for (; list[count] < t.count; count++)
            list[count + 1] = list[count] + t.columns;
        return count;
    }
    if (t.desc.of == UPS_SORT_SEGMENTS) {
        const size_t margin = t.count % 2 ? t.count / 8 : 0;
        list[++count] = margin;
        for (; count + 1 < most && list[count] < t.count - margin; count++) {
            const size_t end = list[count] + random_length(t);
            list[count + 1] = end < t.count - margin ? end : t.count - margin;
        }
    }
    list[++count] = t.count;
    return count;
}

/* Bare floats may have their zeros and NaNs in any order, so long as all keep their bits. */
static void assert_same_floats(ups_sort_desc desc, const char *got, const char *wanted,
                               size_t count)
{
    const size_t size = ups_type_size(desc.type);
    uint64_t balance = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t a = 0;
        uint64_t b = 0;
        memcpy(&a, got + i * size, size);
        memcpy(&b, wanted + i * size, size);
        if (a == b)
            continue;
        balance += scrambled(a) - scrambled(b);
        if (!keys_tie(desc, &a, &b))
            fail_msg("key %zu of %zu has the bits %#zx, not %#zx", i, count, (size_t)a, (size_t)b);
    }
    assert_int_equal(balance, 0);
}

static void assert_same(ups_plan plan, trial t, const char *name, const char *got,
                        const char *wanted, size_t size)
{
    const size_t bytes = (t.count + t.spare) * size;
    for (size_t at = memcmp(got, wanted, bytes) ? 0 : bytes; at < bytes; at++)
        if (got[at] != wanted[at])
            fail_msg("%s %zu of %zu is wrong (spread %d, cut %d, %zu columns): %s", name, at / size,
                     t.count, t.spread, t.cut, t.columns, describe(plan).summary);
}

static ups_status sort_and_check(ups_plan plan, ups_sort_args args)
{
    const ups_status status = ups_sort_with(plan, &args);
    return status != UPS_OK ? status : ups_plan_check(plan, args.stream);
}

static ups_status (*sorter)(ups_plan plan, ups_sort_args args) = sort_and_check;

static void give_offsets(ups_sort_args *args, ups_type type, const size_t *bounds, size_t stretches)
{
    const size_t size = ups_type_size(type);
    void *offsets = on_host(stretches * size);
    for (size_t k = 1; k < stretches; k++)
        write_number(type, offsets, k - 1, (number){.bits = bounds[k]});
    args->offsets = often_shifted(size, offsets, (stretches - 1) * size);
    args->segments = stretches - 2;
}

/* Each array is sorted in place or not, and is aligned or not, at random. */
static void check_sort(trial t)
{
    const ups_sort_desc desc = t.desc;
    const size_t all = t.count + t.spare;
    const size_t size = ups_type_size(desc.type);
    const size_t value_size = desc.index_type ? ups_type_size(desc.index_type) : desc.value_bytes;
    const char *keys = random_keys(desc.type, t.spread, t.count, t.spare);
    const char *values = random_bytes(all * value_size);
    size_t *bounds;
    const size_t stretches = random_bounds(t, &bounds);

    ups_sort_args args = {.in = often_shifted(size, keys, all * size), all, .columns = t.columns};
    if (!desc.index_type || random_below(3))
        args.out = random_below(2) ? (void *)args.in : often_shifted(size, NULL, all * size);
    if (desc.value_bytes)
        args.values = often_shifted(1, values, all * value_size);
    if (value_size)
        args.values_out = args.values && random_below(2)
                              ? (void *)args.values
                              : often_shifted(args.values ? 1 : value_size, NULL, all * value_size);
    if (desc.of == UPS_SORT_SEGMENTS)
        give_offsets(&args, desc.offset_type ? desc.offset_type : UPS_I64, bounds, stretches);
    if (t.spare)
        args.count_at = ARRAY(uint64_t, t.count);

    char *wanted = fetch(args.out ? args.out : args.in);
    char *wanted_values = value_size ? fetch(args.values_out) : NULL;
    const size_t *order = sorted_order(desc, keys, bounds, stretches);
    for (size_t k = 0; k < stretches; k++) {
        for (size_t i = bounds[k]; i < bounds[k + 1]; i++) {
            const size_t from = order[i];
            const size_t index = from - bounds[k];
            memcpy(wanted + i * size, keys + from * size, size);
            if (value_size)
                memcpy(wanted_values + i * value_size,
                       desc.index_type ? (const char *)&index : values + from * value_size,
                       value_size);
        }
    }

    const ups_plan plan = sort_plan(desc);
    assert_ok(sorter(plan, args));
    if (args.out && is_float(desc.type) && !value_size)
        assert_same_floats(desc, fetch(args.out), wanted, all);
    else if (args.out)
        assert_same(plan, t, "key", fetch(args.out), wanted, size);
    if (value_size)
        assert_same(plan, t, "value", fetch(args.values_out), wanted_values, value_size);
    if (args.in != args.out)
        assert_same(plan, t, "input key", fetch(args.in), keys, size);
    if (args.values && args.values != args.values_out)
        assert_same(plan, t, "input value", fetch(args.values), values, value_size);
    release_all();
}

/* The plans that most tests share, since each costs a compilation on a GPU. */
static const ups_sort_desc common[] = {
    {UPS_U32},
    {UPS_I64},
    {UPS_F32, .descending = true},
    {UPS_U32, .value_bytes = 4},
    {UPS_F64, .index_type = UPS_I64},
    {UPS_U64, .descending = true, .value_bytes = 4},
    {UPS_F32, .index_type = UPS_U32},
    {UPS_I16},
};

#define FOR_EACH_COMMON(desc)                                                                      \
    for (const ups_sort_desc *(desc) = common; (desc) < common + COUNT_OF(common); (desc)++)

static ups_sort_desc of(ups_sorting sorting, const ups_sort_desc *whole)
{
    ups_sort_desc desc = *whole;
    desc.of = sorting;
    if (sorting == UPS_SORT_SEGMENTS)
        desc.offset_type = UPS_I32 + (size_t)(whole - common) % 4;
    return desc;
}

static void assert_argsort(bool descending, const float *keys, const uint32_t *wanted, size_t count)
{
    const ups_sort_args args = {on_device(NULL, 4 * count), on_device(keys, 4 * count), count,
                                .values_out = on_device(NULL, 4 * count)};
    assert_ok(sort_and_check(sort_plan((ups_sort_desc){UPS_F32, descending, .index_type = UPS_U32}),
                             args));
    assert_memory_equal(fetch(args.values_out), wanted, 4 * count);
    for (size_t i = 0; i < count; i++)
        assert_memory_equal((float *)fetch(args.out) + i, keys + wanted[i], sizeof *keys);
}

TEST(sort_small_examples_put_nan_last_and_keep_ties_in_order)
{
    void *keys = ARRAY(uint32_t, 30, 10, 40, 10, 20);
    assert_ok(ups_sort(sort_plan(common[0]), keys, keys, 5, NULL));
    assert_holds(keys, uint32_t, 10, 10, 20, 30, 40);
    assert_ok(ups_sort(sort_plan(common[0]), NULL, NULL, 0, NULL));

    const float odd[] = {3, -NAN, -INFINITY, NAN, 1, INFINITY};
    assert_argsort(false, odd, (uint32_t[]){2, 4, 0, 5, 1, 3}, 6);
    assert_argsort(true, odd, (uint32_t[]){1, 3, 5, 0, 4, 2}, 6);
    assert_argsort(false, (float[]){0.0F, -0.0F, 0.0F, -1}, (uint32_t[]){3, 0, 1, 2}, 4);
    assert_argsort(true, (float[]){2, 1, 2, 1}, (uint32_t[]){0, 2, 1, 3}, 4);
}

TEST(sort_small_counts)
{
    static const size_t counts[] = {0,   1,   2,   3,   7,   16,   17,   33,   64,   65,
                                    100, 128, 129, 256, 257, 1000, 2049, 4096, 8193, 20000};
    FOR_EACH_COMMON(desc)
    {
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            check_sort((trial){*desc, counts[i], i % 3 ? UNIFORM : SPECIAL});
    }
}

TEST(sort_small_spreads)
{
    FOR_EACH_COMMON(desc)
    {
        for (spread how = UNIFORM; how < SPREADS; how++) {
            check_sort((trial){*desc, 1 + random_below(300), how});
            check_sort((trial){*desc, 300 + random_below(15000), how});
        }
    }
}

/* Each type goes up bare and down with values, or the reverse. */
static void check_types(size_t fewest, size_t most, size_t rounds)
{
    static const spread spreads[] = {UNIFORM, SPECIAL, NORMAL};
    FOR_EACH_TYPE(type)
    {
        const ups_sort_desc bare = {type, type % 4 < 2};
        ups_sort_desc paired = {type, !bare.descending, type % 2 ? 8 : 0};
        paired.index_type = type % 2 ? UPS_DEFAULT : UPS_I32 + type / 2 % 4;
        for (size_t round = 0; round < rounds; round++) {
            const spread how = spreads[(round + type) % COUNT_OF(spreads)];
            check_sort((trial){bare, fewest + random_below(most - fewest) / (1 + 30 * round), how});
            check_sort((trial){paired, fewest + random_below(most - fewest), how});
        }
    }
}

TEST(sort_small_arrays_of_every_type)
{
    check_types(1, 5000, 3);
}

TEST(sort_many_keys_of_every_type)
{
    check_types(140000, 160000, 1);
}

static void check_bit_ranges(size_t count, spread how)
{
    static const ups_sort_desc ranges[] = {
        {UPS_U32, .first_bit = 5, .end_bit = 6},
        {UPS_I32, true, .first_bit = 13},
        {UPS_I64, .value_bytes = 4, .end_bit = 20},
        {UPS_U64, true, .first_bit = 7, .end_bit = 60},
        {UPS_I16, .index_type = UPS_I32, .first_bit = 3, .end_bit = 15},
        {UPS_U8, .first_bit = 2, .end_bit = 5},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        check_sort((trial){ranges[i], count + i, how});
}

TEST(sort_small_arrays_by_a_range_of_bits)
{
    check_bit_ranges(20, UNIFORM);
    check_bit_ranges(9000, UNIFORM);
    check_bit_ranges(3000, NESTED);
}

TEST(sort_many_keys_by_a_range_of_bits)
{
    check_bit_ranges(150000, UNIFORM);
}

static void check_values(size_t count, ups_sorting sorting)
{
    static const size_t sizes[] = {1, 2, 3, 8, 12, 16, 300};
    for (size_t i = 0; i < COUNT_OF(sizes); i += sorting == UPS_SORT_WHOLE ? 1 : 2) {
        const ups_sort_desc desc = {i % 3 ? UPS_I32 : UPS_F64, .value_bytes = sizes[i],
                                    .of = sorting};
        check_sort((trial){desc, count / (1 + sizes[i] / 100), i % 2 ? ZIPF : TWINS, GIANTS});
    }
}

TEST(sort_small_arrays_with_values_of_any_size)
{
    check_values(50, UPS_SORT_WHOLE);
    check_values(9001, UPS_SORT_WHOLE);
    check_values(9001, UPS_SORT_SEGMENTS);
}

TEST(sort_many_keys_with_values_of_any_size)
{
    check_values(140001, UPS_SORT_WHOLE);
    check_values(200001, UPS_SORT_SEGMENTS);
}

TEST(sort_many_keys_of_every_spread)
{
    for (spread how = UNIFORM; how < SPREADS; how++)
        for (size_t k = how % 2; k < COUNT_OF(common); k += 2)
            check_sort((trial){common[k], 140000 + random_below(60000), how});
}

TEST(sort_millions_of_keys)
{
    check_sort((trial){common[0], 2100001, UNIFORM});
    check_sort((trial){common[1], 1100000, NESTED});
    check_sort((trial){common[3], 1100000, ZIPF});
    check_sort((trial){common[4], 1000003, NORMAL});
    check_sort((trial){of(UPS_SORT_ROWS, &common[4]), 70 * 17001, .columns = 17001});
}

TEST(sort_small_segments)
{
    FOR_EACH_COMMON(desc)
    {
        for (cut lengths = POWER_LAW; lengths < CUTS; lengths++)
            check_sort((trial){of(UPS_SORT_SEGMENTS, desc), random_below(lengths ? 6000 : 20000),
                               random_below(SPREADS), lengths});
        check_sort((trial){of(UPS_SORT_SEGMENTS, desc), 0});
        check_sort((trial){of(UPS_SORT_SEGMENTS, desc), 1, .cut = TINY});
    }
}

TEST(sort_many_keys_in_segments)
{
    FOR_EACH_COMMON(desc)
    {
        const ups_sort_desc cut_up = of(UPS_SORT_SEGMENTS, desc);
        check_sort((trial){cut_up, 100000 + random_below(100), UNIFORM, random_below(GIANTS)});
        check_sort((trial){cut_up, 300000 + random_below(100), random_below(SPREADS), GIANTS});
    }
}

TEST(sort_small_rows)
{
    static const size_t lengths[] = {1, 2, 3, 4, 5, 8, 13, 16, 32, 100, 1024, 4999};
    for (size_t k = 0; k < COUNT_OF(common); k += 2)
        for (size_t i = 0; i < COUNT_OF(lengths); i++)
            check_sort((trial){of(UPS_SORT_ROWS, &common[k]), (2 + 1500 / lengths[i]) * lengths[i],
                               i % 2 ? UNIFORM : SPECIAL, .columns = lengths[i]});
    check_sort((trial){of(UPS_SORT_ROWS, common), 0});
}

TEST(sort_many_keys_in_rows)
{
    for (size_t k = 0; k < COUNT_OF(common); k += 4) {
        const ups_sort_desc desc = of(UPS_SORT_ROWS, &common[k]);
        check_sort((trial){desc, 7 * 20011, .columns = 7});
        check_sort((trial){desc, 9 * 20011, NORMAL, .columns = 20011});
        check_sort((trial){desc, 2 * 150001, ZIPF, .columns = 150001});
    }
}

TEST(sort_small_counts_from_memory)
{
    FOR_EACH_COMMON(desc)
    {
        check_sort((trial){*desc, 0, .spare = 9});
        check_sort((trial){*desc, 77, .spare = 15000});
        check_sort((trial){*desc, 9001, .spare = 1});
        check_sort((trial){of(UPS_SORT_SEGMENTS, desc), 3001, .spare = 500});
    }
    const ups_sort_args args = {on_device(NULL, 12), ARRAY(uint32_t, 3, 2, 1), 3,
                                .count_at = ARRAY(uint64_t, 4)};
    assert_refused(sort_and_check(sort_plan(common[0]), args), UPS_ERROR_DATA, "must bound it");
    assert_untouched(args.out);
}

TEST(sort_many_keys_counted_in_memory)
{
    for (size_t k = 0; k < COUNT_OF(common); k += 3) {
        check_sort((trial){common[k], 100003, .spare = 200000});
        check_sort((trial){common[k], 1000, .spare = 300000});
    }
}

TEST(sort_small_segments_with_bad_offsets_write_nothing)
{
    enum { COUNT = 9000, SEGMENTS = 3000 };
    const ups_plan plan = sort_plan(of(UPS_SORT_SEGMENTS, &common[4]));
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

TEST(sort_many_keys_with_ties_reversed)
{
    static const ups_sort_desc descs[] = {
        {UPS_U32, true, .value_bytes = 4, .reverses_ties = true},
        {UPS_F64, .index_type = UPS_I64, .of = UPS_SORT_SEGMENTS, .reverses_ties = true},
        {UPS_I16, true, .value_bytes = 20, .first_bit = 2, .reverses_ties = true},
    };
    for (size_t k = 0; k < COUNT_OF(descs); k++) {
        for (spread how = UNIFORM; how < SPREADS; how++) {
            check_sort((trial){descs[k], 1 + random_below(5000), how, how % CUTS});
            check_sort((trial){descs[k], 66000 + random_below(9000), how, how % 2 ? GIANTS : TINY});
        }
    }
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

static void check_sort_by(ups_status (*how)(ups_plan, ups_sort_args), trial t)
{
    sorter = how;
    check_sort(t);
    sorter = sort_and_check;
}

TEST(sort_many_keys_in_a_workspace_of_about_one_copy)
{
    for (size_t k = 0; k < COUNT_OF(common); k += 3) {
        check_sort_by(sort_in_workspace, (trial){common[k], 270001, NORMAL});
        check_sort_by(sort_in_workspace, (trial){of(UPS_SORT_SEGMENTS, &common[k]), 50001});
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

/* One digit or two, which are each dealt by one thread or by several. */
TEST(sort_many_keys_by_few_bits)
{
    static const ups_sort_desc descs[] = {
        {UPS_I8, true, .index_type = UPS_I64},
        {UPS_I16, .index_type = UPS_U32},
        {UPS_U16, true, .value_bytes = 8},
        {UPS_I64, .value_bytes = 4, .first_bit = 51},
    };
    for (size_t k = 0; k < COUNT_OF(descs); k++) {
        for (size_t count = 9001; count < 200000; count *= 4)
            check_sort((trial){descs[k], count});
        release_all();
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
    check_sort_by(sort_with_more_threads, (trial){common[0], 270001, NORMAL});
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
        check_sort_by(sort_in_graph, (trial){of(UPS_SORT_SEGMENTS, desc), 130000, .cut = TINY});
        check_sort_by(sort_in_graph, (trial){of(UPS_SORT_SEGMENTS, desc), 130000, .cut = GIANTS});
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
    const ups_sort_desc bare = common[0];
    const ups_sort_desc pairs = common[3];
    const ups_sort_desc indices = common[6];
    const ups_sort_desc segments = of(UPS_SORT_SEGMENTS, common);
    const ups_sort_desc rows = of(UPS_SORT_ROWS, common);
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
