/* Floats: repeatable, accurate, and rounded once. */
#include "reference.h"

#include <math.h>

/* Values in [0, 1), spread over `binades` powers of two. */
static float *random_fractions(size_t count, int binades)
{
    float *values = on_host(count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = random_bits();
        values[i] = (float)(bits >> 40) * 0x1p-24F / (float)((uint64_t)1 << bits % binades);
    }
    return values;
}

/* Equal bits give equal sums of bits, and the device can take those itself. */
static uint64_t checksum(const void *array, size_t words)
{
    static const ups_code code = {.transform = "x * (2 * i + 1)"};
    ups_plan plan;
    uint64_t sum = 0;
    assert_ok(ups_plan_reduce(&plan, device, &(ups_reduce_desc){UPS_U32, UPS_U64, .code = &code}));
    assert_ok(ups_reduce(plan, &sum, array, words, NULL));
    assert_ok(ups_plan_destroy(plan));
    return sum;
}

TEST(floats_repeat_on_any_run_and_thread_count)
{
    const size_t count = on_gpu() ? 1 << 24 : (1 << 21) + 77;
    const int runs = on_gpu() ? 100 : 9;
    const ups_plan scan = scan_plan((ups_scan_desc){UPS_F32, UPS_F64});
    const ups_plan narrow = scan_plan((ups_scan_desc){UPS_F32, .accumulator = UPS_F32});
    const ups_plan sum = reduce_plan((ups_reduce_desc){UPS_F32, UPS_F64});
    const void *in = on_device(random_fractions(count, 40), count * sizeof(float));
    void *out = on_device(NULL, count * sizeof(double));
    void *elsewhere = on_device(NULL, count * sizeof(float));
    const ups_plan ragged = segmented_scan_plan((ups_segmented_desc){UPS_F32, .out_type = UPS_F64});
    const void *offsets = ARRAY(int64_t, 0, 7, 7, 100003, 100004, (int64_t)count);
    ups_stream busy = new_stream();

    uint64_t first[4];
    for (int run = 0; run < runs; run++) {
        uint64_t bits[4];
        assert_ok(ups_device_set_threads(device, (int[]){1, 3, 16}[run % 3]));
        assert_ok(ups_scan(narrow, elsewhere, in, count >> run % 4, busy));
        assert_ok(ups_scan(scan, out, in, count, NULL));
        bits[0] = checksum(out, 2 * count);
        assert_ok(ups_scan(narrow, out, in, count, NULL));
        bits[1] = checksum(out, count);
        assert_ok(ups_reduce(sum, &bits[2], in, count, NULL));
        assert_ok(ups_segmented(ragged, out, in, count, offsets, 5, NULL));
        bits[3] = checksum(out, 2 * count);
        if (run == 0)
            memcpy(first, bits, sizeof first);
        assert_memory_equal(bits, first, sizeof first);
    }
}

TEST(floats_keep_one_nan_on_any_thread_count)
{
    enum { COUNT = 1 << 20 };
    const ups_plan plan = scan_plan((ups_scan_desc){UPS_F32, .op = UPS_MIN});
    float *values = random_fractions(COUNT, 1);
    values[1000] = NAN;
    const void *in = on_device(values, COUNT * sizeof *values);
    void *out = on_device(NULL, COUNT * sizeof *values);
    uint64_t sums[2];
    for (int i = 0; i < 2; i++) {
        assert_ok(ups_device_set_threads(device, 1 + i));
        assert_ok(ups_scan(plan, out, in, COUNT, NULL));
        sums[i] = checksum(out, COUNT);
    }
    assert_int_equal(sums[0], sums[1]);
}

TEST(floats_sum_alike_at_every_shift)
{
    enum { COUNT = 100003 };
    const ups_plan plan = reduce_plan((ups_reduce_desc){.type = UPS_F64});
    const void *in = random_values(UPS_F64, UPS_SUM, COUNT);
    double sums[8];
    for (size_t shift = 0; shift < COUNT_OF(sums); shift++) {
        const void *shifted = on_device_at(shift * sizeof(double), in, COUNT * sizeof(double));
        assert_ok(ups_reduce(plan, &sums[shift], shifted, COUNT, NULL));
        assert_true(sums[shift] == sums[0]);
    }
}

static void check_never_steps_down(ups_plan plan, const float *in, size_t count)
{
    void *array = on_device(in, count * sizeof *in);
    assert_ok(ups_scan(plan, array, array, count, NULL));
    const float *out = fetch(array);
    for (size_t i = 1; i < count; i++)
        if (out[i] < out[i - 1] || (in[i] == 0 && out[i] != out[i - 1]))
            fail_msg("out[%zu] is %.9g after %.9g, for an input of %.9g", i, out[i], out[i - 1],
                     in[i]);
}

TEST(floats_never_step_down_across_tile_edges)
{
    enum { COUNT = 80000 };
    static const size_t edges[] = {2, 4, 16, 36, 384, 1152, 3072, 9216, 32768, 65536};
    for (size_t e = 0; e < COUNT_OF(edges); e++) {
        const ups_plan plan = scan_plan((ups_scan_desc){.type = UPS_F32});
        for (size_t first = edges[e] - 2; first < edges[e]; first++) {
            float *in = on_host(COUNT * sizeof *in);
            memcpy(in + first, (float[]){0x1p24F, 1, 1, 0}, 4 * sizeof *in);
            check_never_steps_down(plan, in, COUNT);
        }
        release_all();
    }
}

TEST(floats_never_step_down_on_random_data)
{
    enum { COUNT = 1 << 26 };
    for (int binades = 1; binades <= 60; binades += 59) {
        float *in = random_fractions(COUNT, binades);
        for (size_t i = 0; i < COUNT; i += 1 + i % 7)
            in[i] = 0;
        check_never_steps_down(scan_plan((ups_scan_desc){.type = UPS_F32}), in, COUNT);
        release_all();
    }
}

TEST(floats_neither_stall_nor_drift)
{
    enum { COUNT = 1 << 25, TENTHS = 10000000 };
    const ups_plan sum = reduce_plan((ups_reduce_desc){.type = UPS_F32});
    float *ones = filled(&(float){1}, sizeof(float), COUNT);
    float result;
    assert_ok(ups_reduce(sum, &result, ones, COUNT, NULL));
    assert_true(result == COUNT);
    assert_ok(ups_reduce(reduce_plan((ups_reduce_desc){UPS_F32, .op = UPS_MEAN}), &result, ones,
                         COUNT, NULL));
    assert_true(result == 1);
    assert_ok(ups_scan(scan_plan((ups_scan_desc){.type = UPS_F32}), ones, ones, COUNT, NULL));
    assert_ok(ups_download(device, &result, ones + COUNT - 1, sizeof result, NULL));
    assert_true(result == COUNT);

    assert_ok(
        ups_reduce(sum, &result, filled(&(float){0.1F}, sizeof(float), TENTHS), TENTHS, NULL));
    assert_true(result == 1000000);
}

/* A scan whose operator keeps its right operand only converts. */
static void *converted_on_device(ups_type from, ups_type to, const void *in, size_t count)
{
    static const ups_code keep_right = {.combine = "b"};
    void *out = on_device(NULL, count * ups_type_size(to));
    assert_ok(ups_scan(scan_plan((ups_scan_desc){from, to, UPS_F64, .code = &keep_right}), out,
                       on_device(in, count * ups_type_size(from)), count, NULL));
    return fetch(out);
}

TEST(floats_of_16_bits_convert_exactly_and_round_once)
{
    enum { PATTERNS = 1 << 16 };
    uint16_t *halves = on_host(PATTERNS * sizeof *halves);
    double *nearby = on_host(3 * PATTERNS * sizeof *nearby);
    for (size_t i = 0; i < PATTERNS; i++)
        halves[i] = (uint16_t)i;

    for (ups_type type = UPS_F16; type <= UPS_BF16; type++) {
        const double *wide = converted_on_device(type, UPS_F64, halves, PATTERNS);
        for (size_t i = 0; i < PATTERNS; i++) {
            const long double wanted = read_number(type, halves, i).real;
            assert_true(wide[i] == wanted || (isnan(wide[i]) && isnan(wanted)));
            /* The tie with the next value, which past the largest one is where infinity begins. */
            const bool is_largest = i + 1 < PATTERNS && isinf(wide[i + 1]);
            const double tie = is_largest ? wide[i] + (wide[i] - wide[i - 1]) / 2
                                          : (wide[i] + wide[(i + 1) % PATTERNS]) / 2;
            memcpy(nearby + 3 * i, (double[]){nextafter(tie, 0), tie, nextafter(tie, 2 * tie)},
                   3 * sizeof tie);
        }
        const uint16_t *narrow = converted_on_device(UPS_F64, type, nearby, 3 * PATTERNS);
        for (size_t i = 0; i < 3 * PATTERNS; i++) {
            uint16_t wanted;
            write_number(type, &wanted, 0, real_number(nearby[i]));
            if (isnan(nearby[i]) ? !isnan(read_number(type, narrow, i).real) : narrow[i] != wanted)
                fail_msg("%a became %s %#x, not %#x", nearby[i], ups_type_name(type), narrow[i],
                         wanted);
        }
    }
}
