/* Maps, fills and iotas. */
#include "cuda_calls.h"
#include "reference.h"

#define OPERANDS(...) ((const void *[]){__VA_ARGS__})

static const size_t counts[] = {1, 255, 1024, 4097, 16385, 300007};

static const ups_map_desc line = {
    UPS_I32, .expression = "a * x + y",
    .operands = {{"a", UPS_I16, true}, {"x", UPS_I32}, {"y", UPS_U8}}};

static void check_line(ups_plan plan, size_t count, const size_t shifts[3])
{
    const int16_t a = -3;
    int32_t *x = on_host(4 * count);
    uint8_t *y = on_host(count);
    int32_t *wanted = on_host(4 * count);
    for (size_t i = 0; i < count; i++) {
        x[i] = (int32_t)random_below(1000000);
        y[i] = (uint8_t)random_bits();
        wanted[i] = a * x[i] + y[i];
    }
    void *in = on_device_at(4 * shifts[0], x, 4 * count);
    void *out = random_below(3) ? on_device_at(4 * shifts[1], NULL, 4 * count) : in;
    const void *scalar = random_below(2) ? on_device(&a, sizeof a) : (const void *)&a;
    assert_ok(
        ups_map(plan, out, OPERANDS(scalar, in, on_device_at(shifts[2], y, count)), count, NULL));
    assert_memory_equal(fetch(out), wanted, 4 * count);
}

TEST(map_handles_any_count_shift_and_place_of_its_scalars)
{
    const ups_plan plan = map_plan(line);
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        for (size_t shifted = 0; shifted <= 3; shifted++) {
            size_t shifts[4] = {0};
            shifts[shifted] = 1 + random_below(3);
            check_line(plan, counts[c], shifts);
        }
        const size_t alike = 1 + random_below(3);
        check_line(plan, counts[c], (size_t[]){alike, alike, alike});
    }
    assert_ok(ups_map(plan, NULL, OPERANDS(&(int16_t){1}, NULL, NULL), 0, NULL));
}

TEST(map_reads_and_writes_every_type)
{
    enum { COUNT = 40003 };
    FOR_EACH_TYPE(type)
    {
        const size_t size = ups_type_size(type);
        const void *x = random_values(type, UPS_MAX, COUNT);
        const void *y = random_values(type, UPS_MAX, COUNT);
        const ups_plan plan = map_plan((ups_map_desc){type, .expression = "i % 3 ? x : y",
                                                      .operands = {{"x", type}, {"y", type}}});
        void *out = on_device(NULL, COUNT * size);
        assert_ok(ups_map(plan, out,
                          OPERANDS(on_device(x, COUNT * size), on_device(y, COUNT * size)), COUNT,
                          NULL));
        const char *got = fetch(out);
        for (size_t i = 0; i < COUNT; i++)
            assert_memory_equal(got + i * size, (const char *)(i % 3 ? x : y) + i * size, size);
    }
}

TEST(map_takes_structs_whose_fields_are_named_like_its_operands)
{
    typedef struct {
        float x, y, z;
    } point;
    const ups_plan plan = map_plan((ups_map_desc){
        UPS_STRUCT,
        .expression = "(point){p.x - by.x + x, p.y - by.y, p.z - by.z}",
        .source = "typedef struct { float x, y, z; } point;",
        .operands = {{"x", UPS_U8, true},
                     {"by", UPS_STRUCT, true, UPS_STRUCT_OF(point)},
                     {"p", UPS_STRUCT, false, UPS_STRUCT_OF(point)}},
        .out_layout = UPS_STRUCT_OF(point),
    });
    void *points = ARRAY(point, {1, 2, 3}, {4, 5, 6});
    assert_ok(ups_map(plan, points, OPERANDS(&(uint8_t){10}, &(point){1, 2, 3}, points), 2, NULL));
    assert_holds(points, point, {10, 0, 0}, {13, 3, 3});
}

TEST(map_fills_with_the_very_bits)
{
    static const ups_map_desc descs[] = {
        {UPS_U8, UPS_FILL},
        {UPS_F16, UPS_FILL},
        {UPS_F64, UPS_FILL},
        {UPS_STRUCT, UPS_FILL, .out_layout = {"odd", 7, 1}},
        {UPS_STRUCT, UPS_FILL, .out_layout = {"wide", 256, 16}},
    };
    _Alignas(16) uint8_t value[256] = {1, 0x7c}; /* A signalling NaN, as an f16. */
    for (size_t i = 2; i < sizeof value; i++)
        value[i] = (uint8_t)random_bits();
    for (const ups_map_desc *desc = descs; desc < descs + COUNT_OF(descs); desc++) {
        const size_t size = desc->out_layout.size + ups_type_size(desc->out_type);
        const ups_plan plan = map_plan(*desc);
        assert_true(on_gpu() || !describe(plan).compiled);
        for (size_t c = 0; c < COUNT_OF(counts) && counts[c] * size < 5000000; c++) {
            void *out = on_device_at(random_below(2) * size, NULL, counts[c] * size);
            assert_ok(ups_map(plan, out, OPERANDS(value), counts[c], NULL));
            assert_memory_equal(fetch(out), fetch(filled(value, size, counts[c])),
                                counts[c] * size);
        }
    }
}

TEST(map_counts_in_every_type)
{
    enum { COUNT = 150001 };
    FOR_EACH_TYPE(type)
    {
        void *out = on_device(NULL, COUNT * ups_type_size(type));
        const void *const *operands = is_float(type) ? OPERANDS(&(double){100}, &(double){-0.125})
                                                     : OPERANDS(&(int64_t){100}, &(int64_t){-3});
        assert_ok(ups_map(map_plan((ups_map_desc){type, UPS_IOTA}), out, operands, COUNT, NULL));
        const void *got = fetch(out);
        for (size_t i = 0; i < COUNT; i++) {
            const number wanted = is_float(type) ? real_number(100 - 0.125L * (long double)i)
                                                 : converted(type, (number){.bits = 100 - 3 * i});
            assert_true(is_close(type, read_number(type, got, i), wanted));
        }
    }
}

/* Past the size of its caches, the CPU writes through a buffer. */
TEST(map_writes_outputs_larger_than_the_caches)
{
    enum { COUNT = 30000001 };
    const ups_map_desc plus = {UPS_U64, .expression = "x + i", .operands = {{"x", UPS_U8}}};
    const ups_plan sum =
        reduce_plan((ups_reduce_desc){UPS_U64, .code = &(ups_code){.transform = "x ^ i"}});
    void *out = on_device_at(8, NULL, (size_t)8 * COUNT);
    uint64_t total;
    assert_ok(ups_map(map_plan(plus), out, OPERANDS(filled(&(uint8_t){0}, 1, COUNT)), COUNT, NULL));
    assert_ok(ups_reduce(sum, &total, out, COUNT, NULL));
    assert_int_equal(total, 0);

    assert_ok(ups_map(map_plan((ups_map_desc){UPS_U64, UPS_FILL}), out, OPERANDS(&(uint64_t){7}),
                      COUNT, NULL));
    const uint64_t *got = fetch(out);
    for (size_t i = 0; i < COUNT; i++)
        total += got[i] != 7;
    assert_int_equal(total, 0);
}

TEST(map_takes_its_count_from_memory)
{
    const ups_plan plan = map_plan((ups_map_desc){UPS_I32, .expression = "i + 1"});
    ups_map_args args = {
        .out = ARRAY(int32_t, 0, 0, 0), .count = 3, .count_at = ARRAY(uint64_t, 2)};
    assert_ok(ups_map_with(plan, &args));
    assert_holds(args.out, int32_t, 1, 2, 0);

    args.count_at = ARRAY(uint64_t, 4);
    const ups_status status = ups_map_with(plan, &args);
    assert_refused(status != UPS_OK ? status : ups_plan_check(plan, NULL), UPS_ERROR_DATA, "count");
    assert_holds(args.out, int32_t, 1, 2, 0);
}

TEST(map_is_fed_by_a_reduction_inside_one_graph)
{
    skip_unless(on_gpu());
    const ups_plan lowest = reduce_plan((ups_reduce_desc){UPS_I32, .op = UPS_MIN});
    const ups_plan lower =
        map_plan((ups_map_desc){UPS_I32, .expression = "2 * (x - low) + 1",
                                .operands = {{"x", UPS_I32}, {"low", UPS_I32, true}}});
    void *x = ARRAY(int32_t, 7, 5, 6);
    void *low = ARRAY(int32_t, 0);
    ups_stream stream = new_stream();
    size_t nodes;
    begin_capture(stream);
    assert_ok(ups_reduce(lowest, low, x, 3, stream));
    assert_ok(ups_map(lower, x, OPERANDS(x, low), 3, stream));
    void *graph = end_capture(stream, &nodes);
    replay(graph, stream);
    replay(graph, stream);
    assert_ok(ups_stream_wait(device, stream));
    destroy_graph(graph);
    assert_int_equal(nodes, 2);
    assert_holds(x, int32_t, 9, 1, 5);
}

TEST(map_refuses_bad_descriptors)
{
    static const struct {
        ups_map_desc desc;
        ups_status status;
        const char *words;
    } cases[] = {
        {{.expression = "1"}, UPS_ERROR_ARGUMENT, "out_type"},
        {{UPS_F32}, UPS_ERROR_ARGUMENT, "expression"},
        {{UPS_F32, (ups_map_kind)3}, UPS_ERROR_ARGUMENT, "kind"},
        {{UPS_F32, UPS_FILL, "1"}, UPS_ERROR_ARGUMENT, "no expression"},
        {{UPS_STRUCT, UPS_IOTA, .out_layout = {"pair", 8, 4}}, UPS_ERROR_ARGUMENT, "a number"},
        {{UPS_F32, .expression = "1", .operands = {{"x, y", UPS_F32}}},
         UPS_ERROR_ARGUMENT,
         "C name"},
        {{UPS_F32, .expression = "1", .operands = {{"i", UPS_F32}}}, UPS_ERROR_ARGUMENT, "C name"},
        {{UPS_F32, .expression = "x", .operands = {{"x"}}}, UPS_ERROR_ARGUMENT, "operands[0]"},
        {{UPS_F32, .expression = "1",
          .operands = {{"a", UPS_U8, true}, {"b", UPS_STRUCT, true, {"wide", 256, 1}}}},
         UPS_ERROR_ARGUMENT,
         "scalars"},
        {{UPS_F32, .expression = "x", .operands = {{"x", UPS_STRUCT, false, {"float", 8, 4}}}},
         UPS_ERROR_COMPILE,
         "layout of x"},
        {{UPS_F32, .expression = "missing + 1"}, UPS_ERROR_COMPILE, "missing"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ups_plan plan;
        assert_refused(ups_plan_map(&plan, device, &cases[i].desc), cases[i].status,
                       cases[i].words);
    }
}

TEST(map_refuses_bad_runs_and_writes_nothing)
{
    const ups_plan plan = map_plan(line);
    const int16_t a = 1;
    char *x = on_device(NULL, 64);
    const void *y = on_device(NULL, 8);
    assert_refused(ups_map(plan, x, NULL, 8, NULL), UPS_ERROR_ARGUMENT, "operands");
    assert_refused(ups_map(plan, x, OPERANDS(NULL, x, y), 8, NULL), UPS_ERROR_ARGUMENT,
                   "operands[0]");
    assert_refused(ups_map(plan, x + 4, OPERANDS(&a, x, y), 8, NULL), UPS_ERROR_ARGUMENT,
                   "overlaps");
    assert_refused(ups_map(plan, x, OPERANDS(&a, x, x), 8, NULL), UPS_ERROR_ARGUMENT,
                   "operands[2]");
    assert_refused(ups_map(plan, x, OPERANDS(x, x, y), 8, NULL), UPS_ERROR_ARGUMENT, "operands[0]");
    assert_refused(ups_map(plan, x, OPERANDS(&a, x + 33, y), 4, NULL), UPS_ERROR_ARGUMENT,
                   "aligned");
    assert_refused(ups_scan(plan, x, x, 8, NULL), UPS_ERROR_HANDLE, "map");
    if (on_gpu())
        assert_refused(ups_map(plan, x, OPERANDS(&a, x, on_host(8)), 8, NULL), UPS_ERROR_ARGUMENT,
                       "operands[2]");
    assert_untouched(x);
}
