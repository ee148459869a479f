/* Users' operators, structs and transforms, as C text. */
#include "reference.h"

#include <math.h>
#include <unistd.h>

/* Declares C for the host, and keeps its text in `name` for the plans. */
#define SHARED_C(name, ...)                                                                        \
    __VA_ARGS__                                                                                    \
    static const char name[] = #__VA_ARGS__;

// clang-format off
SHARED_C(affine_source,
    typedef struct { uint32_t a, b; } affine;
    static affine compose(affine first, affine second)
    {
        return (affine){first.a * second.a, first.b * second.a + second.b};
    })

SHARED_C(interval_source,
    typedef struct { int32_t from, to, broken; } interval;
    static interval join(interval a, interval b)
    {
        return (interval){.from = a.from, .to = b.to, .broken = a.broken | b.broken | (a.to != b.from)};
    })

SHARED_C(wide_source,
    typedef struct { uint64_t first[16], last[16]; } wide;
    static wide ends(wide a, wide b)
    {
        for (int i = 0; i < 16; i++)
            a.last[i] = b.last[i];
        return a;
    })

SHARED_C(odd_source,
    typedef struct { uint8_t first[3], last[4]; } odd;
    static odd edges(odd a, odd b)
    {
        for (int i = 0; i < 4; i++)
            a.last[i] = b.last[i];
        return a;
    })

SHARED_C(moments_source,
    typedef struct { float low, high; } window;
    typedef struct { int64_t count; double sum; } moments;
    static moments add(moments a, moments b)
    {
        return (moments){a.count + b.count, a.sum + b.sum};
    }
    static moments inside(float x, const window *w)
    {
        return x >= w->low && x < w->high ? (moments){1, x} : (moments){0, 0};
    })
// clang-format on

static const ups_code affine_code = {affine_source, "compose(a, b)", .identity = &(affine){1, 0},
                                     .type = UPS_STRUCT_OF(affine)};
static const ups_code interval_code = {interval_source, "join(a, b)",
                                       .type = UPS_STRUCT_OF(interval)};

TEST(code_keeps_operands_in_order)
{
    const void *maps = ARRAY(affine, {2, 1}, {3, 0}, {1, 5});
    void *out = on_device(NULL, 3 * sizeof(affine));
    assert_ok(
        ups_scan(scan_plan((ups_scan_desc){UPS_STRUCT, .code = &affine_code}), out, maps, 3, NULL));
    assert_holds(out, affine, {2, 1}, {6, 3}, {6, 8});
    affine total;
    assert_ok(ups_reduce(reduce_plan((ups_reduce_desc){UPS_STRUCT, .code = &affine_code}), &total,
                         maps, 3, NULL));
    assert_true(total.a == 6 && total.b == 8);
}

TEST(code_keeps_operands_in_order_over_many_tiles)
{
    enum { COUNT = 1300007 };
    const affine *maps = random_values(UPS_U32, UPS_PRODUCT, 2 * COUNT);
    const void *in = on_device_at(sizeof(uint32_t), maps, COUNT * sizeof *maps);
    const affine initial = {7, 3};
    affine *wanted = on_host(COUNT * sizeof *wanted);
    assert_ok(ups_device_set_threads(device, 3));

    for (int variant = 0; variant < 4; variant++) {
        const ups_scan_desc desc = {UPS_STRUCT, .exclusive = variant & 1, .reverse = variant & 2,
                                    .code = &affine_code};
        affine sum = variant == 1 ? (affine){1, 0} : initial;
        for (size_t done = 0; done < COUNT; done++) {
            const size_t i = desc.reverse ? COUNT - 1 - done : done;
            const affine before = sum;
            sum = desc.reverse ? compose(maps[i], sum) : compose(sum, maps[i]);
            wanted[i] = desc.exclusive ? before : sum;
        }
        affine total;
        const ups_scan_args args = {on_device(NULL, COUNT * sizeof *maps), in, COUNT,
                                    .initial = variant == 1 ? NULL : &initial, .total = &total};
        assert_ok(ups_scan_with(scan_plan(desc), &args));
        assert_memory_equal(fetch(args.out), wanted, COUNT * sizeof *maps);
        assert_memory_equal(&total, &sum, sizeof sum);
        if (desc.reverse)
            continue;
        assert_ok(ups_reduce_with(reduce_plan((ups_reduce_desc){UPS_STRUCT, .code = &affine_code}),
                                  &(ups_reduce_args){&total, in, COUNT, .initial = args.initial}));
        assert_memory_equal(&total, &sum, sizeof sum);
    }
}

TEST(code_is_never_given_padding)
{
    const ups_plan scans[] = {
        scan_plan((ups_scan_desc){UPS_STRUCT, .code = &interval_code}),
        scan_plan((ups_scan_desc){UPS_STRUCT, .reverse = true, .code = &interval_code})};
    const ups_plan reduce = reduce_plan((ups_reduce_desc){UPS_STRUCT, .code = &interval_code});
    for (int32_t count = 1000000; count > 0; count = count / 10 - count % 3) {
        const size_t bytes = (size_t)count * sizeof(interval);
        interval *pieces = on_host(bytes);
        for (int32_t i = 0; i < count; i++)
            pieces[i] = (interval){i, i + 1, 0};
        const void *in = on_device(pieces, bytes);
        void *out = on_device(NULL, bytes);
        for (int reverse = 0; reverse < 2; reverse++) {
            assert_ok(ups_scan(scans[reverse], out, in, (size_t)count, NULL));
            for (int32_t i = 0; i < count; i++)
                pieces[i] = reverse ? (interval){i, count, 0} : (interval){0, i + 1, 0};
            assert_memory_equal(fetch(out), pieces, bytes);
        }
        interval whole;
        assert_ok(ups_reduce(reduce, &whole, in, (size_t)count, NULL));
        assert_memory_equal(&whole, &((interval){0, count, 0}), sizeof whole);
    }
    assert_int_equal(join((interval){0, 1, 0}, (interval){2, 3, 0}).broken, 1);
}

TEST(code_takes_the_widest_struct)
{
    enum { COUNT = 20011 };
    const ups_code code = {wide_source, "ends(a, b)", .type = UPS_STRUCT_OF(wide)};
    wide *items = random_values(UPS_U64, UPS_SUM, COUNT * sizeof(wide) / 8);
    void *array = on_device(items, COUNT * sizeof(wide));
    for (size_t i = 1; i < COUNT; i++)
        items[i] = ends(items[i - 1], items[i]);

    wide total;
    assert_ok(ups_reduce(reduce_plan((ups_reduce_desc){UPS_STRUCT, .code = &code}), &total, array,
                         COUNT, NULL));
    assert_memory_equal(&total, &items[COUNT - 1], sizeof total);
    assert_ok(
        ups_scan(scan_plan((ups_scan_desc){UPS_STRUCT, .code = &code}), array, array, COUNT, NULL));
    assert_memory_equal(fetch(array), items, COUNT * sizeof(wide));
}

TEST(code_takes_a_struct_of_odd_size_at_any_address)
{
    enum { COUNT = 50021 };
    const ups_code code = {odd_source, "edges(a, b)", .type = UPS_STRUCT_OF(odd)};
    for (size_t shift = 0; shift < 4; shift++) {
        odd *items = random_values(UPS_U8, UPS_SUM, COUNT * sizeof(odd));
        void *array = on_device_at(shift, items, COUNT * sizeof(odd));
        for (size_t i = 1; i < COUNT; i++)
            items[i] = edges(items[i - 1], items[i]);

        odd total;
        assert_ok(ups_reduce(reduce_plan((ups_reduce_desc){UPS_STRUCT, .code = &code}), &total,
                             array, COUNT, NULL));
        assert_memory_equal(&total, &items[COUNT - 1], sizeof total);
        assert_ok(ups_scan(scan_plan((ups_scan_desc){UPS_STRUCT, .code = &code}), array, array,
                           COUNT, NULL));
        assert_memory_equal(fetch(array), items, COUNT * sizeof(odd));
    }
}

TEST(code_transforms_into_a_struct_with_parameters_from_either_side)
{
    enum { COUNT = 100000 };
    const ups_code code = {moments_source, "add(a, b)", "inside(x, params)",
                           .out_type = UPS_STRUCT_OF(moments), .params = UPS_STRUCT_OF(window)};
    float *values = on_host(COUNT * sizeof *values);
    for (size_t i = 0; i < COUNT; i++)
        values[i] = (float)random_below(1000);
    const ups_plan reduce = reduce_plan((ups_reduce_desc){UPS_F32, UPS_STRUCT, .code = &code});
    const ups_plan scan = scan_plan((ups_scan_desc){UPS_F32, UPS_STRUCT, .code = &code});
    const void *in = on_device(values, COUNT * sizeof *values);
    void *out = on_device(NULL, COUNT * sizeof(moments));

    for (int side = 0; side < 2; side++) {
        const window limits = {100, side ? 900 : 300};
        const void *params = side ? on_device(&limits, sizeof limits) : &limits;
        moments total;
        assert_ok(ups_reduce_with(reduce, &(ups_reduce_args){&total, in, COUNT, .params = params}));
        assert_ok(ups_scan_with(scan, &(ups_scan_args){out, in, COUNT, .params = params}));
        const moments *running = fetch(out);
        moments sum = {0, 0};
        for (size_t i = 0; i < COUNT; i++) {
            sum = add(sum, inside(values[i], &limits));
            assert_true(running[i].count == sum.count && running[i].sum == sum.sum);
        }
        assert_true(total.count == sum.count && total.sum == sum.sum);
    }
    assert_refused(ups_scan(scan, out, in, COUNT, NULL), UPS_ERROR_ARGUMENT, "`params` is NULL");
}

TEST(code_transforms_for_built_in_operators)
{
    enum { COUNT = 70000 };
    const void *ones = filled(&(uint8_t){1}, 1, 2 * COUNT);
    const ups_code indexed = {.transform = "c == 0 ? x * i : 2"};
    void *out = on_device(NULL, 2 * COUNT * sizeof(uint64_t));
    assert_ok(
        ups_scan(scan_plan((ups_scan_desc){UPS_U8, UPS_U64, .components = 2, .code = &indexed}),
                 out, ones, COUNT, NULL));
    const uint64_t *sums = fetch(out);
    for (uint64_t i = 0; i < COUNT; i++)
        assert_true(sums[2 * i] == i * (i + 1) / 2 && sums[2 * i + 1] == 2 * (i + 1));

    const ups_code nearest = {"#include <math.h>", .transform = "fabsf(x - 2.25F)"};
    int64_t index;
    assert_ok(
        ups_reduce(reduce_plan((ups_reduce_desc){UPS_F16, .op = UPS_ARGMIN, .code = &nearest}),
                   &index, ARRAY(uint16_t, 0x3c00, 0x4000, 0x4200), 3, NULL));
    assert_int_equal(index, 1);

    const ups_code distance = {.transform = "(x - y) * (x - y)"};
    double squared;
    assert_ok(ups_reduce_with(
        reduce_plan((ups_reduce_desc){UPS_F64, .op = UPS_DOT, .code = &distance}),
        &(ups_reduce_args){&squared, ARRAY(double, 1, 5), 2, .other = ARRAY(double, 4, 1)}));
    assert_true(squared == 25);
}

/* The CPU deals items to lanes only if the compiler can prove that their order does not matter. */
TEST(code_on_integers_reduces_in_order_unless_it_commutes)
{
    static const char *const texts[] = {"a > b ? a : b", "b % 64 == 0 ? b : a"};
    enum { COMPONENTS = 3, MOST = 40009 };
    const size_t bytes = sizeof(uint32_t) * COMPONENTS * MOST;
    const uint32_t *values = (const uint32_t *)random_bytes(bytes);
    const void *in = on_device(values, bytes);
    for (size_t t = 0; t < COUNT_OF(texts); t++) {
        const ups_plan plan = reduce_plan((ups_reduce_desc){
            UPS_U32, .components = COMPONENTS, .code = &(ups_code){.combine = texts[t]}});
        for (size_t count = MOST; count > 0; count /= 3) {
            uint32_t wanted[COMPONENTS];
            uint32_t got[COMPONENTS];
            memcpy(wanted, values, sizeof wanted);
            for (size_t i = COMPONENTS; i < count * COMPONENTS; i++)
                if (t == 0 ? values[i] > wanted[i % COMPONENTS] : values[i] % 64 == 0)
                    wanted[i % COMPONENTS] = values[i];
            assert_ok(ups_reduce(plan, got, in, count, NULL));
            assert_memory_equal(got, wanted, sizeof wanted);
        }
    }
}

TEST(code_combines_each_component_of_a_vector)
{
    const ups_code code = {.combine = "b != 0 ? b : a", .identity = &(int16_t){-1}};
    const ups_scan_desc desc = {UPS_I16, .components = 3, .exclusive = true, .code = &code};
    void *array = ARRAY(int16_t, 1, 0, 3, 0, 5, 0, 7, 0, 0);
    assert_ok(ups_scan(scan_plan(desc), array, array, 3, NULL));
    assert_holds(array, int16_t, -1, -1, -1, 1, -1, 3, 1, 5, 3);
}

TEST(code_may_use_plain_c_and_any_names)
{
    const ups_code code = {
        "#include <stdint.h>\n#include <float.h>\n#include <limits.h>\n"
        "#define WIDTH M_PI_2\n#define BATCH\n#define STRIDE\n#define AHEAD\n#define FINISHED\n"
        "typedef float item, acc, in, out, run;\n"
        "struct box { uint8_t small; float value; };\n"
        "#define BOXED(x) (const struct box) {2 + 2, x}\n"
        "static int yes (void) { int on = 1; if (on) { while(on){ return(int){1}; } } return 0; }\n"
        "static const float table[2] = {FLT_MAX, INFINITY};\n"
        "static inline _Bool huge(const item *restrict x) { return *x >= table[*x > INT_MAX]; }\n"
        "item combine(item left, item right) { return huge(&right) ? left : fmaxf(left, right); }",
        "combine(a, BOXED(b * yes()).value) // a comment at the end",
    };
    float highest;
    assert_ok(ups_reduce(reduce_plan((ups_reduce_desc){UPS_F32, .code = &code}), &highest,
                         ARRAY(float, 1, 4, INFINITY, 2), 4, NULL));
    assert_true(highest == 4);
}

TEST(code_without_an_identity_needs_a_start)
{
    const ups_code code = {.combine = "a + b"};
    const ups_plan scan = scan_plan((ups_scan_desc){UPS_I32, .exclusive = true, .code = &code});
    const ups_plan reduce = reduce_plan((ups_reduce_desc){UPS_I32, .code = &code});
    void *array = ARRAY(int32_t, 1, 2);
    int32_t result = 9;
    assert_refused(ups_scan(scan, array, array, 2, NULL), UPS_ERROR_ARGUMENT, "code.identity");
    assert_refused(ups_reduce(reduce, &result, array, 0, NULL), UPS_ERROR_ARGUMENT,
                   "code.identity");
    assert_refused(ups_reduce_with(reduce, &(ups_reduce_args){&result, array, 2,
                                                              .count_at = ARRAY(uint64_t, 0)}),
                   UPS_ERROR_DATA, "no identity");
    assert_int_equal(result, 9);
    assert_ok(ups_scan_with(scan, &(ups_scan_args){array, array, 2, .initial = &result}));
    assert_holds(array, int32_t, 9, 10);
}

TEST(code_with_a_mistake_returns_the_compilers_message)
{
    static const struct {
        ups_type type;
        ups_code code;
        const char *words;
    } mistakes[] = {
        {UPS_I32, {.combine = "a + bee"}, "bee"},
        {UPS_I32, {.combine = "a + + ;"}, "combine"},
        {UPS_I32, {.transform = "missing(x)"}, "missing"},
        {UPS_I32, {.transform = "x * *params"}, "params"},
        {UPS_I32, {"\n\nint broken(", .transform = "x"}, "error"},
        {UPS_STRUCT, {affine_source, "compose(a, b)", .type = {"affine", 12, 4}}, "code.type"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        ups_plan plan = 1;
        const ups_scan_desc desc = {mistakes[i].type, .code = &mistakes[i].code};
        assert_refused(ups_plan_scan(&plan, device, &desc), UPS_ERROR_COMPILE, mistakes[i].words);
        assert_int_equal(plan, 0);
        assert_null(strstr(ups_last_error(), "/upsweep."));
    }
}

TEST(code_widens_at_every_count)
{
    const ups_code code = {moments_source, "add(a, b)", "(moments){x, 0}",
                           .out_type = UPS_STRUCT_OF(moments)};
    const ups_plan plan = scan_plan((ups_scan_desc){UPS_U8, UPS_STRUCT, .code = &code});
    enum { MOST = 3000000 };
    moments total;
    ups_scan_args args = {on_device(NULL, MOST * sizeof total), filled(&(uint8_t){1}, 1, MOST),
                          .total = &total};
    for (args.count = 100000; args.count <= MOST; args.count += args.count / 16) {
        assert_ok(ups_scan_with(plan, &args));
        assert_int_equal(total.count, args.count);
    }
}

static bool multiplies_after_closing_files(void *context)
{
    int32_t product;
    closefrom(3);
    assert_ok(
        ups_reduce(reduce_plan((ups_reduce_desc){UPS_I32, .code = &(ups_code){.combine = "a * b"}}),
                   &product, context, 3, NULL));
    return product == 24;
}

TEST(code_on_the_cpu_stays_its_own_in_a_daemon)
{
    skip_unless(!on_gpu());
    reduce_plan((ups_reduce_desc){UPS_I32, .code = &(ups_code){.combine = "a + b"}});
    assert_true(passes_in_child(multiplies_after_closing_files, (int32_t[]){2, 3, 4}));
}

TEST(code_on_the_cpu_names_a_missing_compiler)
{
    skip_unless(!on_gpu());
    ups_device *cpu;
    ups_plan plan;
    set_setting("UPSWEEP_CC", "no such compiler; echo");
    assert_ok(ups_device_open(&cpu, "cpu"));
    assert_refused(
        ups_plan_scan(&plan, cpu, &(ups_scan_desc){UPS_I32, .code = &(ups_code){.combine = "a"}}),
        UPS_ERROR_UNAVAILABLE, "UPSWEEP_CC");
    assert_ok(ups_device_close(cpu));
}
