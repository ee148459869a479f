/* Unique, and run-length encoding and decoding. */
#include "reference.h"
#include "select_plans.h"

#include <math.h>

static size_t item_size(ups_runs_desc desc)
{
    return ups_type_size(desc.type) * (desc.components ? desc.components : 1);
}

static size_t length_size(ups_runs_desc desc)
{
    return desc.length_type ? ups_type_size(desc.length_type) : 8;
}

static bool are_equal(ups_runs_desc desc, const char *a, const char *b)
{
    if (!is_float(desc.type))
        return memcmp(a, b, item_size(desc)) == 0;
    for (size_t v = 0; v < item_size(desc) / ups_type_size(desc.type); v++) {
        const long double x = read_number(desc.type, a, v).real;
        const long double y = read_number(desc.type, b, v).real;
        if (x != y && !(isnan(x) && isnan(y)))
            return false;
    }
    return true;
}

/* Each item is the one before it, or that with one value changed, often only in its sign. */
static char *items_in_runs(ups_runs_desc desc, size_t count)
{
    static const double notable[] = {0, NAN, INFINITY, 1};
    static const size_t usual_lengths[] = {1, 2, 16, 300, 1000000};
    const size_t size = item_size(desc);
    const size_t value_size = ups_type_size(desc.type);
    char *items = on_host(count * size);
    for (size_t i = 1, usual = 2; i < count; i++) {
        char *item = memcpy(items + i * size, items + (i - 1) * size, size);
        if (random_below(count / 8 + 1) == 0)
            usual = usual_lengths[random_below(COUNT_OF(usual_lengths))];
        if (random_below(usual) > 0)
            continue;
        char *value = item + random_below(size / value_size) * value_size;
        if (is_float(desc.type) && random_below(2))
            write_number(desc.type, value, 0, real_number(notable[random_below(4)]));
        else if (random_below(2))
            value[value_size - 1] ^= (char)0x80;
        else
            value[random_below(value_size)] ^= 1;
    }
    return items;
}

static void check_encoding(ups_runs_desc desc, bool encodes, size_t count)
{
    const size_t size = item_size(desc);
    const size_t width = length_size(desc);
    const char *items = items_in_runs(desc, count);
    char *values = on_host(count * size);
    char *lengths = on_host(count * width);
    size_t runs = 0;
    for (size_t i = 0, head = 0; i < count; i++) {
        if (i == 0 || !are_equal(desc, items + (i - 1) * size, items + i * size))
            memcpy(values + runs++ * size, items + (head = i) * size, size);
        memcpy(lengths + (runs - 1) * width, &(uint64_t){i + 1 - head}, width);
    }

    const ups_plan plan = encodes ? encode_plan(desc) : unique_plan(desc);
    const size_t rooms[] = {0, runs, 1 + random_below(runs + 1)};
    const void *in = often_shifted(ups_type_size(desc.type), items, count * size);
    for (size_t round = 0; round <= COUNT_OF(rooms); round++) {
        uint64_t found = UINT64_MAX;
        ups_runs_args args = {.in = in, .count = count, .runs = &found};
        if (round < COUNT_OF(rooms)) {
            args.out = often_shifted(ups_type_size(desc.type), NULL, count * size);
            args.lengths = encodes ? often_shifted(width, NULL, count * width) : NULL;
            args.room = rooms[round];
        }
        assert_ok((encodes ? ups_run_length_encode_with : ups_unique_with)(plan, &args));
        assert_int_equal(found, runs);
        const size_t written = args.room > 0 && args.room < runs ? args.room : runs;
        if (args.out)
            assert_only_starts_with(args.out, count * size, values, written * size);
        if (args.lengths)
            assert_only_starts_with(args.lengths, count * width, lengths, written * width);
    }
    release_all();
}

TEST(runs_start_with_their_first_item_where_nans_and_zeros_are_equal)
{
    const void *in = ARRAY(float, -0.0F, 0, NAN, -NAN, INFINITY, -INFINITY, 0, -0.0F, 0);
    void *out = on_device(NULL, 9 * sizeof(float));
    void *lengths = on_device(NULL, 9 * sizeof(uint64_t));
    uint64_t runs;
    assert_ok(ups_unique(unique_plan((ups_runs_desc){UPS_F32}), out, &runs, in, 9, NULL));
    assert_int_equal(runs, 5);
    assert_holds(out, float, -0.0F, NAN, INFINITY, -INFINITY, 0);
    const ups_plan plan = encode_plan((ups_runs_desc){UPS_U32});
    assert_ok(
        ups_run_length_encode(plan, out, lengths, &runs, ARRAY(uint32_t, 7, 7, 0, 7), 4, NULL));
    assert_holds(out, uint32_t, 7, 0, 7);
    assert_holds(lengths, uint64_t, 2, 1, 1);
    assert_ok(ups_run_length_encode(plan, NULL, NULL, &runs, NULL, 0, NULL));
    assert_int_equal(runs, 0);
}

TEST(runs_are_found_at_any_count)
{
    for (size_t power = 1; power <= 1 << 15; power *= 8)
        for (size_t count = power - 1; count <= power + 1; count++)
            check_encoding((ups_runs_desc){UPS_U32}, true, count);
    assert_ok(ups_device_set_threads(device, 5));
    check_encoding((ups_runs_desc){UPS_U32}, true, 1000003);
}

TEST(runs_are_found_among_items_of_any_type_and_size)
{
    static const ups_runs_desc cases[] = {
        {UPS_U8},     {UPS_I8, 1, UPS_U32},  {UPS_F16},    {UPS_BF16, 1, UPS_I32},
        {UPS_F32},    {UPS_F64, 1, UPS_I64}, {UPS_I64},    {UPS_U8, 3},
        {UPS_F32, 3}, {UPS_U16, 4, UPS_U32}, {UPS_U8, 19}, {UPS_F32, 33},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_encoding(cases[i], i % 2, 1 + random_below(300));
        check_encoding(cases[i], i % 2, 1200011 / (item_size(cases[i]) + 2));
    }
}

static void check_decoding(ups_runs_desc desc, size_t count, size_t longest)
{
    const size_t size = item_size(desc);
    const size_t width = length_size(desc);
    const char *values = random_bytes(count * size);
    char *lengths = on_host(count * width);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const bool is_empty = i > count / 2 && i < count / 4 * 3;
        const uint64_t length = is_empty         ? 0
                                : i == count / 3 ? count * longest / 4
                                                 : random_below(longest + 1);
        memcpy(lengths + i * width, &length, width);
        total += length;
    }
    char *wanted = on_host(total * size);
    for (size_t i = 0, at = 0; i < count; i++)
        for (size_t k = read_number(width == 4 ? UPS_U32 : UPS_U64, lengths, i).bits; k > 0; k--)
            memcpy(wanted + at++ * size, values + i * size, size);

    const ups_plan plan = decode_plan(desc);
    uint64_t found = UINT64_MAX;
    ups_decode_args args = {.in = often_shifted(ups_type_size(desc.type), values, count * size),
                            .lengths = often_shifted(width, lengths, count * width),
                            .count = count,
                            .total = &found};
    assert_ok(ups_run_length_decode_with(plan, &args));
    assert_int_equal(found, total);
    args.room = total + random_below(2) * 100;
    args.out = often_shifted(ups_type_size(desc.type), NULL, args.room * size);
    args.total = on_device(NULL, sizeof found);
    assert_ok(ups_run_length_decode_with(plan, &args));
    assert_holds(args.total, uint64_t, total);
    assert_only_starts_with(args.out, args.room * size, wanted, total * size);
    release_all();
}

TEST(runs_decode_whatever_their_lengths)
{
    static const size_t counts[] = {0, 1, 2, 31, 33, 255, 256, 257, 4096, 20011};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        check_decoding((ups_runs_desc){UPS_U32}, counts[i], 9);
    assert_ok(ups_device_set_threads(device, 5));
    check_decoding((ups_runs_desc){UPS_U32}, 1100003, 1);
    check_decoding((ups_runs_desc){UPS_U32}, 7, on_gpu() ? 100000 : 3000000);

    static const ups_runs_desc cases[] = {{UPS_U8, 1, UPS_I32}, {UPS_F16},    {UPS_F64, 1, UPS_U32},
                                          {UPS_U8, 3, UPS_I64}, {UPS_F32, 4}, {UPS_U16, 150}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_decoding(cases[i], 30000 / item_size(cases[i]), 3);
        check_decoding(cases[i], 3000 / item_size(cases[i]), 200);
    }
}

TEST(runs_with_bad_lengths_write_nothing)
{
    const void *in = ARRAY(uint32_t, 1, 2, 3);
    void *out = on_device(NULL, 4 * sizeof(uint32_t));
    ups_plan plan = decode_plan((ups_runs_desc){UPS_U32});
    const uint64_t bad[][3] = {
        {1, 2, 2}, {UINT64_MAX, 1, 1}, {1ULL << 63, 1ULL << 63, 1}, {1ULL << 32}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_fault(
            ups_run_length_decode(plan, out, 4, in, on_device(bad[i], sizeof *bad), 3, NULL), plan,
            "overfill");
    const void *lengths = ARRAY(uint64_t, 1, 2, 9);
    assert_fault(ups_run_length_decode(plan, NULL, 0, in, lengths, 3, NULL), plan, "overfill");
    ups_decode_args args = {out, 4, in, lengths, 3, .count_at = ARRAY(uint64_t, 4)};
    assert_fault(ups_run_length_decode_with(plan, &args), plan, "count");
    assert_untouched(out);
    args.count_at = ARRAY(uint64_t, 2);
    assert_ok(ups_run_length_decode_with(plan, &args));
    assert_only_starts_with(out, 4 * sizeof(uint32_t), (uint32_t[]){1, 2, 2}, 12);

    uint64_t total = 7;
    plan = decode_plan((ups_runs_desc){UPS_U8, 1, UPS_I32});
    args = (ups_decode_args){
        .in = in, .lengths = ARRAY(int32_t, 2, -1, 1), .count = 3, .total = &total};
    assert_fault(ups_run_length_decode_with(plan, &args), plan, "negative");
    assert_int_equal(total, 7);
}

TEST(runs_refuse_bad_descriptors_and_arguments)
{
    ups_plan plan;
    assert_refused(ups_plan_unique(&plan, device, &(ups_runs_desc){UPS_STRUCT}), UPS_ERROR_ARGUMENT,
                   "components");
    const ups_runs_desc narrow = {UPS_U8, 1, UPS_U16};
    assert_refused(ups_plan_run_length_encode(&plan, device, &narrow), UPS_ERROR_ARGUMENT,
                   "length_type");
    assert_refused(ups_plan_run_length_decode(&plan, device, &narrow), UPS_ERROR_ARGUMENT,
                   "length_type");

    char *a = on_device(NULL, 256);
    plan = encode_plan((ups_runs_desc){UPS_I8, 1, UPS_U32});
    assert_refused(ups_run_length_encode(plan, a, NULL, NULL, a + 64, 8, NULL), UPS_ERROR_ARGUMENT,
                   "`lengths` is NULL");
    assert_refused(ups_run_length_encode(plan, a, a + 4, NULL, a + 64, 8, NULL), UPS_ERROR_ARGUMENT,
                   "overlaps");
    assert_refused(ups_run_length_encode(plan, a, a, NULL, a, (size_t)1 << 32, NULL),
                   UPS_ERROR_ARGUMENT, "too many");
    plan = unique_plan((ups_runs_desc){UPS_U8});
    assert_refused(ups_unique(plan, a, NULL, a, 8, NULL), UPS_ERROR_ARGUMENT, "overlaps");
    assert_refused(ups_unique_with(plan, &(ups_runs_args){a, a + 128, a + 64, 8}),
                   UPS_ERROR_ARGUMENT, "`lengths`");
    plan = decode_plan((ups_runs_desc){UPS_U32});
    assert_refused(ups_run_length_decode(plan, a, 17, a + 128, a + 64, 2, NULL), UPS_ERROR_ARGUMENT,
                   "`out` overlaps `lengths`");
    assert_refused(ups_run_length_decode(plan, NULL, 1, a + 128, a + 64, 2, NULL),
                   UPS_ERROR_ARGUMENT, "`out` is NULL");
    assert_untouched(a);
}
