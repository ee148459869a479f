/* Lower and upper bounds. */
#include "cuda_calls.h"
#include "reference.h"

#include <math.h>

DEFINE_PLAN_MAKER(search_plan, ups_search_desc, ups_plan_search)

static int compare(long double a, long double b)
{
    return isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a > b) - (a < b);
}

typedef struct item {
    long double value;
    uint64_t bits;
} item;

static int compare_items(const void *a, const void *b)
{
    return compare(((const item *)a)->value, ((const item *)b)->value);
}

/* Any bits at all, but often those at or next to the ends of the type, zero and infinity. */
static item *random_items(ups_type type, size_t count, bool sorted)
{
    const uint64_t sign = (uint64_t)1 << (8 * ups_type_size(type) - 1);
    uint64_t infinity = 0;
    if (is_float(type))
        write_number(type, &infinity, 0, real_number(INFINITY));
    const uint64_t marks[] = {0, sign, infinity, infinity | sign};
    item *items = on_host((count + 1) * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        items[i].bits =
            random_below(8) ? random_bits() : marks[random_below(4)] + random_below(3) - 1;
        items[i].value = read_number(type, &items[i].bits, 0).real;
    }
    if (sorted)
        qsort(items, count, sizeof *items, compare_items);
    return items;
}

static void *array_of(ups_type type, const item *items, size_t count)
{
    const size_t size = ups_type_size(type);
    char *array = on_host(count * size + 1);
    for (size_t i = 0; i < count; i++)
        memcpy(array + i * size, &items[i].bits, size);
    return on_device_at(random_below(4) * size, array, count * size);
}

static const void *bounds_of(ups_search_desc desc, const item *sorted, size_t length,
                             const item *values, size_t count)
{
    void *out = on_device(NULL, count * ups_type_size(desc.out_type));
    assert_ok(ups_search(search_plan(desc), out, array_of(desc.type, sorted, length), length,
                         array_of(desc.type, values, count), count, NULL));
    return fetch(out);
}

static void check_search(ups_search_desc desc, size_t length, size_t count, bool values_rise)
{
    const item *sorted = random_items(desc.type, length, true);
    item *values = random_items(desc.type, count, values_rise);
    for (size_t i = 0; i < count && length > 0 && !values_rise; i += 2)
        values[i] = sorted[random_below(length)];
    const void *got = bounds_of(desc, sorted, length, values, count);
    for (size_t i = 0; i < count; i++) {
        const size_t bound = read_number(desc.out_type, got, i).bits;
        assert_true(bound <= length);
        assert_true(bound == 0 || compare_items(&sorted[bound - 1], &values[i]) < desc.upper);
        assert_true(bound == length || compare_items(&sorted[bound], &values[i]) >= desc.upper);
    }
    release_all();
}

TEST(search_puts_nans_last_and_zeros_together)
{
    const void *sorted = ARRAY(float, -INFINITY, 0.0F, -0.0F, 1e-45F, INFINITY, -NAN, NAN);
    const void *values = ARRAY(float, NAN, -0.0F, INFINITY, -INFINITY, 1);
    void *out = on_device(NULL, 5 * sizeof(uint64_t));
    assert_ok(ups_search(search_plan((ups_search_desc){UPS_F32}), out, sorted, 7, values, 5, NULL));
    assert_holds(out, uint64_t, 5, 1, 4, 0, 4);
    const ups_plan upper = search_plan((ups_search_desc){UPS_F32, .upper = true});
    assert_ok(ups_search(upper, out, sorted, 7, values, 5, NULL));
    assert_holds(out, uint64_t, 7, 3, 5, 1, 4);
    assert_ok(ups_search(upper, out, NULL, 0, values, 5, NULL));
    assert_holds(out, uint64_t, 0, 0, 0, 0, 0);
    assert_ok(ups_search(upper, NULL, sorted, 7, NULL, 0, NULL));
}

TEST(search_of_every_type)
{
    FOR_EACH_TYPE(type)
    {
        for (int round = 0; round < 8; round++) {
            const ups_search_desc desc = {type, UPS_I32 + (type + round % 2) % 4, round % 2};
            check_search(desc, random_below(round < 2 ? 20 : 9000),
                         1 + random_below(round / 2 == 1 ? 3 : 2000), round >= 6);
        }
    }
}

TEST(search_in_arrays_of_every_length)
{
    for (size_t power = 1; power <= 1 << 16; power *= 2)
        for (size_t length = power - 1; length <= power + 1; length++)
            check_search((ups_search_desc){UPS_I32, UPS_U32}, length, 301, false);
    check_search((ups_search_desc){UPS_F32, UPS_U64}, 200003, 150001, false);
    check_search((ups_search_desc){UPS_I64, UPS_I32, true}, 70001, 100003, true);
}

TEST(search_in_an_unsorted_array_stays_in_range)
{
    enum { COUNT = 3000 };
    for (size_t length = 1; length < 100000; length = 7 * length + 1) {
        const uint64_t *got =
            bounds_of((ups_search_desc){UPS_F32, UPS_U64}, random_items(UPS_F32, length, false),
                      length, random_items(UPS_F32, COUNT, false), COUNT);
        for (size_t i = 0; i < COUNT; i++)
            assert_true(got[i] <= length);
    }
}

static ups_search_args counted_search(void)
{
    return (ups_search_args){ARRAY(uint32_t, 7, 7, 7),
                             ARRAY(int32_t, 1, 2, 3, 4),
                             4,
                             ARRAY(int32_t, 9, 2, 0),
                             3,
                             new_stream(),
                             ARRAY(uint64_t, 2),
                             ARRAY(uint64_t, 3)};
}

TEST(search_takes_its_counts_from_memory)
{
    const ups_plan plan = search_plan((ups_search_desc){UPS_I32, UPS_U32});
    for (int bad = 0; bad < 2; bad++) {
        ups_search_args args = counted_search();
        *(bad ? &args.count_at : &args.sorted_count_at) = ARRAY(uint64_t, 5);
        const ups_status status = ups_search_with(plan, &args);
        assert_refused(status != UPS_OK ? status : ups_plan_check(plan, args.stream),
                       UPS_ERROR_DATA, "count");
        assert_holds(args.out, uint32_t, 7, 7, 7);
    }
    ups_search_args args = counted_search();
    assert_ok(ups_search_with(plan, &args));
    assert_ok(ups_plan_check(plan, args.stream));
    assert_holds(args.out, uint32_t, 3, 1, 7);
    args.sorted_count_at = &(uint64_t){0};
    assert_ok(ups_search_with(plan, &args));
    assert_ok(ups_plan_check(plan, args.stream));
    assert_holds(args.out, uint32_t, 0, 0, 7);
}

TEST(search_replays_in_a_graph)
{
    skip_unless(on_gpu());
    const ups_plan plan = search_plan((ups_search_desc){UPS_I32, UPS_U32});
    const ups_search_args args = counted_search();
    size_t nodes;
    begin_capture(args.stream);
    assert_ok(ups_search_with(plan, &args));
    void *graph = end_capture(args.stream, &nodes);
    assert_int_equal(nodes, 1);
    assert_ok(ups_upload(device, (void *)args.sorted_count_at, &(uint64_t){4}, 8, args.stream));
    replay(graph, args.stream);
    assert_ok(ups_plan_check(plan, args.stream));
    assert_holds(args.out, uint32_t, 4, 1, 7);
    destroy_graph(graph);
}

TEST(search_refuses_bad_descriptors_and_runs)
{
    ups_plan plan;
    assert_refused(ups_plan_search(&plan, device, &(ups_search_desc){UPS_STRUCT}),
                   UPS_ERROR_ARGUMENT, "type");
    assert_refused(ups_plan_search(&plan, device, &(ups_search_desc){UPS_I32, UPS_F32}),
                   UPS_ERROR_ARGUMENT, "32- or 64-bit");

    plan = search_plan((ups_search_desc){UPS_I32, UPS_I32});
    char *memory = on_device(NULL, 96);
    const struct {
        ups_search_args args;
        const char *words;
    } cases[] = {
        {{memory, memory + 12, 4, memory + 64, 4}, "overlaps `sorted`"},
        {{memory, memory + 32, 4, memory, 4}, "overlaps `values`"},
        {{memory, memory + 34, 4, memory + 64, 4}, "aligned"},
        {{memory, NULL, 4, memory + 64, 4}, "`sorted` is NULL"},
        {{memory, memory + 32, (size_t)1 << 31, memory + 64, 4}, "too many"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(ups_search_with(plan, &cases[i].args), UPS_ERROR_ARGUMENT, cases[i].words);
    assert_untouched(memory);
}
