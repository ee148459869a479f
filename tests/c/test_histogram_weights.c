/* Weighted histograms. Samples are whole numbers, each its own bin; test_histogram.c has the edges.
 */
#include "cuda_calls.h"
#include "reference.h"

#include <float.h>
#include <math.h>

static ups_histogram_desc unit_bins(ups_type type, ups_type weight, ups_type out, size_t bins)
{
    return (ups_histogram_desc){type, out, bins, .high = (double)bins, .weight_type = weight};
}

static void *weigh(ups_plan plan, size_t bins, const void *samples, const void *weights,
                   size_t count)
{
    void *out = on_device(NULL, bins * ups_type_size(describe(plan).out_type));
    assert_ok(
        ups_histogram_with(plan, &(ups_histogram_args){out, samples, count, .weights = weights}));
    return out;
}

/* Stretches of scattered samples, of a few favourites, and of runs. Some are outside. */
static void *random_samples(ups_type type, size_t bins, size_t count)
{
    void *samples = on_host(count * ups_type_size(type));
    size_t bin = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t stretch = i / 1000 % 3;
        if (stretch < 2 || random_below(50) == 0)
            bin = random_below(stretch == 1 ? 3 : bins + bins / 8 + 1);
        write_number(type, samples, i, (number){bin, bin, 0});
    }
    return samples;
}

/* Floats of both signs, whose size depends on the bin, over nearly all the range of their type. */
static number random_weight(ups_type type, size_t bin)
{
    const int reach = type == UPS_F64 ? 990 : type == UPS_F16 ? 2 : 95;
    const int exponent =
        (int)(bin * 37 % (size_t)(2 * reach)) - reach - (int)random_below(random_below(80) + 1);
    const uint64_t bits = random_bits();
    return (number){bits, ldexpl((long double)(int64_t)bits, exponent - 63), 0};
}

static void check_weighing(ups_histogram_desc desc, size_t count)
{
    const ups_type type = desc.weight_type;
    const size_t size = ups_type_size(type);
    const void *samples = random_samples(desc.type, desc.bins, count);
    void *weights = on_host(count * size);
    number *wanted = memset(on_host(desc.bins * sizeof *wanted), 0, desc.bins * sizeof *wanted);
    for (size_t i = 0; i < count; i++) {
        const size_t bin = (size_t)read_number(desc.type, samples, i).real;
        write_number(type, weights, i, random_weight(type, bin));
        const number weight = read_number(type, weights, i);
        if (bin < desc.bins) {
            wanted[bin].bits += weight.bits;
            wanted[bin].real += weight.real;
            wanted[bin].slack += fabsl(weight.real) * 8 * DBL_EPSILON;
        }
    }

    const ups_plan plan = histogram_plan(desc);
    const ups_type out_type = describe(plan).out_type;
    const size_t sample_size = ups_type_size(desc.type);
    samples = on_device_at(random_below(4) * sample_size, samples, count * sample_size);
    weights = on_device_at(random_below(4) * size, weights, count * size);
    const void *got = fetch(weigh(plan, desc.bins, samples, weights, count));
    for (size_t bin = 0; bin < desc.bins; bin++)
        if (!is_close(out_type, read_number(out_type, got, bin), converted(out_type, wanted[bin])))
            fail_msg("bin %zu of %zu is wrong for %zu weights of %s", bin, desc.bins, count,
                     ups_type_name(type));

    static const int threads[] = {1, 3, 16};
    for (size_t t = 0; t < (on_gpu() ? 1 : COUNT_OF(threads)); t++) {
        if (!on_gpu())
            assert_ok(ups_device_set_threads(device, threads[t]));
        assert_memory_equal(fetch(weigh(plan, desc.bins, samples, weights, count)), got,
                            desc.bins * ups_type_size(out_type));
    }
    release_all();
}

TEST(histogram_adds_weights_of_every_type)
{
    FOR_EACH_TYPE(type)
    {
        const ups_type sample = UPS_F64 + UPS_I8 - type;
        static const size_t counts[] = {0, 1, 999, 40009};
        for (size_t c = 0; c < COUNT_OF(counts); c++)
            check_weighing(unit_bins(sample, type, 0, 1 + random_below(100)), counts[c]);
    }
}

TEST(histogram_weighs_bytes_by_bytes_and_by_floats)
{
    check_weighing(unit_bins(UPS_U8, UPS_U8, UPS_U64, 200), 150001);
    check_weighing(unit_bins(UPS_I8, UPS_I8, UPS_I64, 100), 50003);
    check_weighing(unit_bins(UPS_U8, UPS_F32, UPS_F64, 3), 50003);

    enum { COUNT = 1000 };
    const void *sevens = filled(&(uint8_t){7}, 1, COUNT);
    const ups_plan plan =
        histogram_plan((ups_histogram_desc){UPS_U8, UPS_U64, 2, .high = 10, .weight_type = UPS_U8});
    assert_holds(weigh(plan, 2, sevens, sevens, COUNT), uint64_t, 0, 7 * COUNT);
}

TEST(histogram_weights_are_accurate_and_repeat_in_any_number_of_bins)
{
    static const size_t bins[] = {1, 513, 3001, 9000, 300001};
    for (size_t b = 0; b < COUNT_OF(bins); b++) {
        check_weighing(unit_bins(UPS_I32, UPS_F32, UPS_F64, bins[b]), 150001);
        check_weighing(unit_bins(UPS_I32, UPS_F64, b % 2 ? UPS_F32 : 0, bins[b]), 50003);
        check_weighing(unit_bins(UPS_I32, UPS_I64, b % 2 ? 0 : UPS_I32, bins[b]), 50003);
    }
}

TEST(histogram_weights_at_the_ends_of_the_floats)
{
    const double weights[][3] = {
        {1, NAN, 2},
        {INFINITY, 1, INFINITY},
        {-INFINITY, DBL_MAX, 0},
        {INFINITY, 0, -INFINITY},
        {DBL_MAX, DBL_MAX, 1},
        {0x1p-1074, 0x1p-1073, -0.0},
        {-0x1p1023, 0x1p971, 0},
        {DBL_MAX, 0, 0},
        {0x1p40, -0x1p-10, -0x1p40},
        {NAN, INFINITY, 1},
    };
    enum { BINS = COUNT_OF(weights) - 1, COUNT = 3 * COUNT_OF(weights) };
    int32_t samples[COUNT];
    for (int i = 0; i < COUNT; i++)
        samples[i] = i / 3 < BINS ? i / 3 : -1;
    for (size_t bins = BINS + 1; bins < 100000; bins *= 100) {
        const double *got = fetch(weigh(histogram_plan(unit_bins(UPS_I32, UPS_F64, 0, bins)), bins,
                                        on_device(samples, sizeof samples),
                                        on_device(weights, sizeof weights), COUNT));
        for (size_t bin = 0; bin < bins; bin++) {
            const double sum = bin < BINS ? weights[bin][0] + weights[bin][1] + weights[bin][2] : 0;
            assert_true(isnan(sum) ? isnan(got[bin]) : got[bin] == sum);
        }
    }
}

TEST(histogram_weights_of_f32_cancel_exactly_on_a_gpu_and_leave_nothing_behind)
{
    const float weights[][4] = {
        {0x1p100F, 0x1p-149F, -0x1p100F, 0},
        {FLT_MAX, FLT_MAX, -1, -FLT_MAX},
        {1, 0x1p-60F, -0x1p-120F, -1},
        {-0x1p-22F, -0x1p41F, -0x1p-22F, 0x1p41F},
        {1, NAN, 0x1p-100F, 2},
        {INFINITY, 0x1p-100F, 1, -INFINITY},
        {-INFINITY, 0x1p-100F, 1, -INFINITY},
    };
    const double sums[] = {0x1p-149, FLT_MAX, 0x1p-60, -0x1p-21, NAN, NAN, -INFINITY};
    enum { KINDS = COUNT_OF(sums), USED = 3000, COUNT = 4 * USED };
    int32_t *samples = on_host(COUNT * sizeof *samples);
    float *given = on_host(COUNT * sizeof *given);
    for (size_t bins = 4000; bins < 100000; bins *= 3) {
        const ups_plan plan = histogram_plan(unit_bins(UPS_I32, UPS_F32, UPS_F64, bins));
        for (size_t run = 0; run < 3; run++) {
            for (size_t i = 0; i < COUNT; i++) {
                samples[i] = (int32_t)(i % USED);
                given[i] = weights[(i % USED + 3 * run) % KINDS][i / USED];
            }
            const double *got = fetch(weigh(plan, bins, on_device(samples, COUNT * sizeof *samples),
                                            on_device(given, COUNT * sizeof *given), COUNT));
            for (size_t bin = 0; bin < bins; bin++) {
                const double sum = bin < USED ? sums[(bin + 3 * run) % KINDS] : 0;
                if (on_gpu() || !isfinite(sum))
                    assert_true(isnan(sum) ? isnan(got[bin]) : got[bin] == sum);
            }
        }
    }
}

TEST(histogram_weights_take_a_count_a_workspace_and_a_graph)
{
    enum { BINS = 100000 };
    const ups_plan plan = histogram_plan(unit_bins(UPS_I32, UPS_F32, 0, BINS));
    const size_t held = describe(plan).scratch_bytes;
    ups_histogram_args args = {on_device(NULL, BINS * sizeof(float)),
                               ARRAY(int32_t, 1, 1, 0),
                               3,
                               new_stream(),
                               ARRAY(uint64_t, 4),
                               ARRAY(float, 0.5F, 2, 7)};
    assert_ok(ups_plan_workspace_size(plan, args.count, &args.workspace.bytes));
    args.workspace.memory = on_device(NULL, args.workspace.bytes);
    const ups_status status = ups_histogram_with(plan, &args);
    assert_refused(status != UPS_OK ? status : ups_plan_check(plan, args.stream), UPS_ERROR_DATA,
                   "count");
    assert_untouched(args.out);

    args.count_at = ARRAY(uint64_t, 2);
    assert_ok(ups_histogram_with(plan, &args));
    assert_ok(ups_stream_wait(device, args.stream));
    assert_holds(args.out, float, 0, 2.5F, 0);
    fetch(args.workspace.memory);
    assert_int_equal(describe(plan).scratch_bytes, held);
    if (!on_gpu())
        return;

    args = (ups_histogram_args){args.out, args.in, 3, args.stream, .weights = args.weights};
    ups_histogram_desc roomy = unit_bins(UPS_I32, UPS_F32, 0, BINS);
    roomy.capacity = 3;
    const ups_plan reserved = histogram_plan(roomy);
    size_t nodes;
    begin_capture(args.stream);
    assert_refused(ups_histogram_with(plan, &args), UPS_ERROR_CAPTURE, "capacity");
    assert_ok(ups_histogram_with(reserved, &args));
    void *graph = end_capture(args.stream, &nodes);
    replay(graph, args.stream);
    assert_ok(ups_histogram_with(reserved, &args));
    replay(graph, args.stream);
    assert_ok(ups_stream_wait(device, args.stream));
    destroy_graph(graph);
    assert_holds(args.out, float, 7, 2.5F, 0);
}

TEST(histogram_refuses_bad_weights)
{
    const struct {
        ups_histogram_desc desc;
        const char *words;
    } cases[] = {
        {unit_bins(UPS_U8, UPS_STRUCT, 0, 2), "weight_type"},
        {unit_bins(UPS_U8, UPS_F32, UPS_I64, 2), "64-bit floats"},
        {unit_bins(UPS_U8, UPS_F16, UPS_F16, 2), "64-bit floats"},
        {unit_bins(UPS_U8, UPS_I8, UPS_F32, 2), "64-bit integers"},
    };
    ups_plan plan;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(ups_plan_histogram(&plan, device, &cases[i].desc), UPS_ERROR_ARGUMENT,
                       cases[i].words);

    plan = histogram_plan(unit_bins(UPS_I32, UPS_F32, 0, 2));
    char *memory = on_device(NULL, 64);
    ups_histogram_args args = {memory, memory + 16, 2};
    assert_refused(ups_histogram_with(plan, &args), UPS_ERROR_ARGUMENT, "`weights` is NULL");
    args.weights = memory + 33;
    assert_refused(ups_histogram_with(plan, &args), UPS_ERROR_ARGUMENT, "aligned");
    args.weights = memory + 4;
    assert_refused(ups_histogram_with(plan, &args), UPS_ERROR_ARGUMENT, "overlaps `weights`");
    args.weights = args.workspace.memory = memory + 32;
    args.workspace.bytes = 32;
    assert_refused(ups_histogram_with(plan, &args), UPS_ERROR_ARGUMENT, "overlaps `workspace");
    assert_refused(ups_histogram_with(histogram_plan(unit_bins(UPS_U8, 0, 0, 1)), &args),
                   UPS_ERROR_ARGUMENT, "weight_type");
    assert_untouched(memory);
}

TEST(large_histograms_weigh_past_32_bits_and_in_the_most_bins)
{
    const size_t count = ((size_t)1 << 32) + 6;
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes > 3 * count);
    void *ones;
    assert_ok(ups_alloc(device, &ones, 2 * count));
    const uint16_t one = 0x3c00; /* As an f16. */
    const ups_plan fill = map_plan((ups_map_desc){UPS_F16, UPS_FILL});
    assert_ok(ups_map(fill, ones, (const void *[]){&one}, count, NULL));
    const ups_plan few = histogram_plan(unit_bins(UPS_F16, UPS_U16, 0, 2));
    assert_holds(weigh(few, 2, ones, ones, count), uint64_t, 0, count * one);
    const ups_plan most = histogram_plan(unit_bins(UPS_U16, UPS_F16, UPS_F64, UPS_MAX_BINS));
    assert_true(((double *)fetch(weigh(most, UPS_MAX_BINS, ones, ones, count)))[one] ==
                (double)count);
    assert_ok(ups_free(device, ones));
}
