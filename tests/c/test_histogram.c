/* Histograms. */
#include "cuda_calls.h"
#include "reference.h"

#include <float.h>
#include <math.h>

#define assert_counts(desc, samples, count, ...)                                                   \
    do {                                                                                           \
        void *counts = on_device(NULL, (desc).bins * sizeof(uint64_t));                            \
        assert_ok(ups_histogram(histogram_plan(desc), counts, samples, count, NULL));              \
        assert_holds(counts, uint64_t, __VA_ARGS__);                                               \
    } while (0)

TEST(histogram_is_exact_at_the_edges)
{
    ups_histogram_desc desc = {UPS_I32, .bins = 3, .high = 10};
    assert_counts(desc, ARRAY(int32_t, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9), 10, 4, 3, 3);
    assert_counts(desc, NULL, 0, 0, 0, 0);
    desc = (ups_histogram_desc){UPS_I16, .bins = 4, .low = -32768, .high = 32768};
    assert_counts(desc, ARRAY(int16_t, -32768, -1, 0, 32767), 4, 1, 1, 1, 1);
    desc = (ups_histogram_desc){UPS_U64, .bins = 2, .high = 0x1p64};
    assert_counts(desc, ARRAY(uint64_t, 0, INT64_MAX, (uint64_t)INT64_MAX + 1, UINT64_MAX), 4, 2,
                  2);
    desc = (ups_histogram_desc){UPS_U64, .bins = 2, .low = -9, .high = -1, .closed = true};
    assert_counts(desc, ARRAY(uint64_t, 0, UINT64_MAX), 2, 0, 0);
    desc = (ups_histogram_desc){UPS_F64, .bins = 2, .low = -DBL_MAX, .high = DBL_MAX};
    assert_counts(desc, ARRAY(double, -DBL_MAX, -1e-320, -0.0, 1e308, DBL_MAX), 5, 2, 2);

    const void *odd = ARRAY(float, NAN, -INFINITY, 0, 1, 2, INFINITY);
    desc = (ups_histogram_desc){UPS_F32, .bins = 2, .high = 2};
    assert_counts(desc, odd, 6, 1, 1);
    desc.closed = true;
    assert_counts(desc, odd, 6, 1, 2);
    desc = (ups_histogram_desc){UPS_F32, .bins = 3, .edges = (double[]){-INFINITY, 1, 1, INFINITY}};
    assert_counts(desc, odd, 6, 2, 0, 2);
    desc.closed = true;
    assert_counts(desc, odd, 6, 2, 0, 3);
}

static double *edges_of(ups_histogram_desc desc)
{
    double *edges = on_host((desc.bins + 1) * sizeof *edges);
    for (size_t k = 0; k <= desc.bins; k++)
        edges[k] = desc.edges
                       ? desc.edges[k]
                       : (double)(desc.low + ((long double)desc.high - desc.low) * k / desc.bins);
    return edges;
}

/* Samples on the edges and next to them, a third of them on a few favourites. */
static void *samples_around(ups_type type, const double *edges, size_t bins, size_t count)
{
    const size_t size = ups_type_size(type);
    char *samples = on_host(count * size);
    for (size_t i = 0; i < count; i++) {
        const double edge = edges[random_below(i % 3 ? bins + 1 : bins < 4 ? bins : 4)];
        write_number(type, samples, i,
                     is_float(type) ? real_number(edge)
                                    : (number){.bits = (uint64_t)(int64_t)edge});
        uint64_t bits = 0;
        memcpy(&bits, samples + i * size, size);
        bits += random_below(3) - 1;
        memcpy(samples + i * size, &bits, size);
    }
    return samples;
}

static void check_samples(ups_histogram_desc desc, const void *samples, size_t count)
{
    const double *edges = edges_of(desc);
    uint64_t *wanted = memset(on_host(desc.bins * 8), 0, desc.bins * 8);
    for (size_t i = 0; i < count; i++) {
        const long double x = read_number(desc.type, samples, i).real;
        size_t bin = 0;
        for (size_t step = UPS_MAX_BINS; step > 0; step /= 2)
            bin += bin + step < desc.bins && edges[bin + step] <= x ? step : 0;
        wanted[bin] +=
            x >= edges[0] && (desc.closed ? x <= edges[desc.bins] : x < edges[desc.bins]);
    }

    const ups_plan plan = histogram_plan(desc);
    const ups_type out_type = describe(plan).out_type;
    const size_t size = ups_type_size(desc.type);
    void *out = on_device(NULL, desc.bins * ups_type_size(out_type));
    assert_ok(ups_histogram(plan, out, on_device_at(random_below(4) * size, samples, count * size),
                            count, NULL));
    const void *got = fetch(out);
    for (size_t bin = 0; bin < desc.bins; bin++)
        assert_int_equal(read_number(out_type, got, bin).bits, wanted[bin]);
    release_all();
}

static void check_histogram(ups_histogram_desc desc, size_t count)
{
    check_samples(desc, samples_around(desc.type, edges_of(desc), desc.bins, count), count);
}

TEST(histogram_of_every_type_with_random_even_bins)
{
    FOR_EACH_TYPE(type)
    {
        for (int round = 0; round < 6; round++) {
            const double low = (double)random_below(200) / 7 - 10;
            const double width = (double)(1 + random_below(round % 2 ? 200 : 60000));
            check_histogram((ups_histogram_desc){type, .bins = 1 + random_below(700), .low = low,
                                                 .high = low + width, .closed = round < 3},
                            1 + random_below(round < 2 ? 20 : 20000));
        }
    }
}

TEST(histogram_with_uneven_edges)
{
    static const ups_type types[] = {UPS_I8, UPS_F16, UPS_F32, UPS_I64};
    static double edges[301] = {-100};
    for (size_t k = 1; k < COUNT_OF(edges); k++)
        edges[k] = edges[k - 1] + (double)(random_below(3) * k * k) / 1000;
    for (size_t t = 0; t < COUNT_OF(types); t++)
        check_histogram((ups_histogram_desc){types[t], UPS_I32, 300, .edges = edges}, 100003);
}

TEST(histogram_of_any_number_of_bins)
{
    static const size_t bins[] = {1, 22, 4096, 4097, 50000, 65536, 300001, 2000003};
    for (size_t b = 0; b < COUNT_OF(bins); b++) {
        check_histogram((ups_histogram_desc){UPS_F32, UPS_U32, bins[b], .high = 22}, 300007);
        check_histogram(
            (ups_histogram_desc){UPS_I64, .bins = bins[b], .low = -0x1p62, .high = 0x1p62}, 5003);
    }
    check_histogram((ups_histogram_desc){UPS_U8, .bins = 100000, .high = 255, .closed = true},
                    70001);
}

TEST(histogram_of_every_16_bit_value)
{
    static const ups_type types[] = {UPS_I16, UPS_U16, UPS_F16, UPS_BF16};
    static const ups_histogram_desc shapes[] = {
        {.bins = 1000, .high = 3000},
        {.bins = 65536, .low = -32768, .high = 32768},
        {.bins = 7001, .low = -0.3, .high = 21003, .closed = true},
        {.bins = 9, .low = -1e30, .high = 2e30},
        {.bins = 5000, .low = 7.25, .high = 7.75},
    };
    static uint16_t values[1 << 16];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = (uint16_t)i;
    for (size_t i = 0; i < COUNT_OF(types) * COUNT_OF(shapes); i++) {
        ups_histogram_desc desc = shapes[i / COUNT_OF(types)];
        desc.type = types[i % COUNT_OF(types)];
        check_samples(desc, values, COUNT_OF(values));
    }
}

/* Long and short runs, and a few values so frequent that any narrow tally of theirs overflows. */
static void *crowded_samples(ups_type type, size_t values, size_t count)
{
    void *samples = on_host(count * ups_type_size(type));
    for (size_t i = 0, value = 0; i < count; i++) {
        const size_t stretch = i / 3000 % 4;
        if (stretch < 2 || random_below(stretch == 2 ? 9 : 900) == 0)
            value = stretch == 0 ? random_below(5) * (values - 1) / 4 : random_below(values);
        write_number(type, samples, i, (number){.bits = value});
    }
    return samples;
}

TEST(histogram_of_runs_and_crowds_with_any_threads)
{
    static const size_t bins[] = {200, 9000, 70000, 1500000};
    static const int threads[] = {1, 3, 16};
    for (size_t t = 0; t < (on_gpu() ? 1 : COUNT_OF(threads)); t++) {
        if (!on_gpu())
            assert_ok(ups_device_set_threads(device, threads[t]));
        for (size_t b = 0; b <= COUNT_OF(bins); b++) {
            const ups_type type = b < COUNT_OF(bins) ? UPS_I32 : UPS_U8;
            const size_t length = bins[b % COUNT_OF(bins)];
            const size_t count = b % 2 ? 270001 : 800011;
            check_samples((ups_histogram_desc){type, t % 2 ? UPS_U32 : UPS_U64, length,
                                               .high = (double)length},
                          crowded_samples(type, length + length / 8, count), count);
        }
    }
}

TEST(histogram_takes_its_count_from_memory_also_in_a_graph)
{
    const ups_plan plan = histogram_plan((ups_histogram_desc){UPS_U8, .bins = 2, .high = 2});
    ups_histogram_args args = {ARRAY(uint64_t, 7, 7), ARRAY(uint8_t, 1, 1, 0), 3, new_stream(),
                               ARRAY(uint64_t, 4)};
    const ups_status status = ups_histogram_with(plan, &args);
    assert_refused(status != UPS_OK ? status : ups_plan_check(plan, args.stream), UPS_ERROR_DATA,
                   "count");
    assert_holds(args.out, uint64_t, 7, 7);

    args.count_at = ARRAY(uint64_t, 2);
    if (on_gpu())
        begin_capture(args.stream);
    assert_ok(ups_histogram_with(plan, &args));
    if (on_gpu()) {
        size_t nodes;
        void *graph = end_capture(args.stream, &nodes);
        replay(graph, args.stream);
        replay(graph, args.stream);
        assert_ok(ups_stream_wait(device, args.stream));
        destroy_graph(graph);
    }
    assert_holds(args.out, uint64_t, 0, 2);
}

TEST(histogram_refuses_bad_descriptors_and_runs)
{
    const struct {
        ups_histogram_desc desc;
        const char *words;
    } cases[] = {
        {{UPS_STRUCT, .bins = 1, .high = 1}, "type"},
        {{UPS_F32, UPS_U16, 1, .high = 1}, "32- or 64-bit"},
        {{UPS_F32, .high = 1}, "bins"},
        {{UPS_F32, .bins = UPS_MAX_BINS + 1, .high = 1}, "bins"},
        {{UPS_F32, .bins = 1}, "low"},
        {{UPS_F32, .bins = 1, .high = INFINITY}, "finite"},
        {{UPS_F32, .bins = 1, .high = 1, .edges = (double[]){0, 1}}, "not both"},
        {{UPS_F32, .bins = 2, .edges = (double[]){0, 2, 1}}, "edges[1]"},
        {{UPS_F32, .bins = 1, .edges = (double[]){NAN, 1}}, "edges[0]"},
    };
    ups_plan plan;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(ups_plan_histogram(&plan, device, &cases[i].desc), UPS_ERROR_ARGUMENT,
                       cases[i].words);

    plan = histogram_plan((ups_histogram_desc){UPS_U8, UPS_U32, 2, .high = 2});
    char *memory = on_device(NULL, 64);
    assert_refused(ups_histogram(plan, memory, memory + 4, 8, NULL), UPS_ERROR_ARGUMENT,
                   "overlaps");
    assert_refused(ups_histogram(plan, NULL, memory, 8, NULL), UPS_ERROR_ARGUMENT, "`out`");
    assert_refused(ups_histogram(plan, memory, memory + 8, (size_t)1 << 32, NULL),
                   UPS_ERROR_ARGUMENT, "too many");
    assert_untouched(memory);
}
