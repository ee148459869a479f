/* Tridiagonal systems. */
#include "cuda_calls.h"

#include <float.h>
#include <math.h>

DEFINE_PLAN_MAKER(solver_plan, ups_tridiagonal_desc, ups_plan_tridiagonal)

typedef enum kind {
    DOMINANT,
    POISSON,
    ROWS_SCALED,
    ZERO_PIVOTS,
    TINY_PIVOTS,
    KINDS,
    SINGULAR
} kind;
enum { LOWER, DIAGONAL, UPPER, RHS, ARRAYS };

/* On the host, system after system, with values that the type holds exactly. */
typedef struct batch {
    ups_tridiagonal_desc desc;
    size_t size, systems;
    bool one_matrix;
    double *arrays[ARRAYS];
} batch;

static double random_unit(void)
{
    return (double)(int64_t)random_bits() * 0x1p-63;
}

/* Those with bad pivots are well conditioned: pairs of a dominant system's equations, swapped. */
static void make_equation(double *equation, kind what, size_t i, size_t size)
{
    const double scale = what == ROWS_SCALED ? ldexp(1, (int)random_below(120) - 60) : 1;
    for (int k = 0; k < ARRAYS; k++)
        equation[k] = scale * (random_unit() + (k == DIAGONAL ? 4 : 0));
    if (what == POISSON || what == SINGULAR) {
        equation[LOWER] = equation[UPPER] = -1;
        equation[DIAGONAL] = what == POISSON ? 2 + 0x1p-12 : (i > 0) + (i + 1 < size);
        equation[RHS] += 2;
    } else if ((what == ZERO_PIVOTS || what == TINY_PIVOTS) && (i | 1) < size) {
        equation[i % 2 ? LOWER : UPPER] += 4;
        equation[DIAGONAL] *= what == TINY_PIVOTS ? 0x1p-20 : 0;
    }
    if (i == 0)
        equation[LOWER] = NAN;
    if (i + 1 == size)
        equation[UPPER] = NAN;
}

static void set_system(batch it, size_t system, kind what)
{
    for (size_t i = 0; i < it.size; i++) {
        double equation[ARRAYS];
        make_equation(equation, what, i, it.size);
        for (int k = 0; k < ARRAYS; k++)
            it.arrays[k][system * it.size + i] =
                it.one_matrix && system > 0 && k != RHS ? it.arrays[k][i] : (float)equation[k];
    }
}

/* The kinds take turns, from `first` on. */
static batch make_batch(batch it, size_t first)
{
    for (int k = 0; k < ARRAYS; k++)
        it.arrays[k] = on_host((it.size * it.systems + 1) * sizeof(double));
    for (size_t system = 0; system < it.systems; system++)
        set_system(it, system, (kind)((first + (it.one_matrix ? 0 : system)) % KINDS));
    return it;
}

static size_t place_of(batch it, size_t system, size_t i)
{
    return it.desc.interleaved ? i * it.systems + system : system * it.size + i;
}

static const void *laid_out(batch it, int array)
{
    it.systems = it.one_matrix && array != RHS ? 1 : it.systems;
    const size_t size = ups_type_size(it.desc.type);
    void *items = on_host((it.size * it.systems + 1) * size);
    for (size_t system = 0; system < it.systems; system++) {
        for (size_t i = 0; i < it.size; i++) {
            const double value = it.arrays[array][system * it.size + i];
            if (it.desc.type == UPS_F32)
                ((float *)items)[place_of(it, system, i)] = (float)value;
            else
                ((double *)items)[place_of(it, system, i)] = value;
        }
    }
    return often_shifted(size, items, it.size * it.systems * size);
}

static ups_tridiagonal_args args_for(batch it)
{
    const size_t size = ups_type_size(it.desc.type);
    return (ups_tridiagonal_args){often_shifted(size, NULL, it.size * it.systems * size),
                                  laid_out(it, LOWER),
                                  laid_out(it, DIAGONAL),
                                  laid_out(it, UPPER),
                                  laid_out(it, RHS),
                                  it.size,
                                  it.systems,
                                  .one_matrix = it.one_matrix};
}

static long double unknown(batch it, const void *x, size_t system, size_t i)
{
    const size_t at = place_of(it, system, i);
    return it.desc.type == UPS_F32 ? ((const float *)x)[at] : ((const double *)x)[at];
}

/* Holds the answer to the documented bound on its residual. */
static void check_system(batch it, const void *x, size_t system)
{
    long double worst = 0;
    long double largest = 0;
    for (size_t i = 0; i < it.size; i++) {
        long double residual = it.arrays[RHS][system * it.size + i];
        long double scale = 0;
        for (size_t k = i > 0 ? LOWER : DIAGONAL; k <= (i + 1 < it.size ? UPPER : DIAGONAL); k++) {
            const long double factor = it.arrays[k][system * it.size + i];
            residual -= factor * unknown(it, x, system, i + k - DIAGONAL);
            scale = fabsl(factor) > scale ? fabsl(factor) : scale;
        }
        assert_true(isfinite(residual));
        worst = fabsl(residual) > worst * scale ? fabsl(residual) / scale : worst;
        largest =
            fabsl(unknown(it, x, system, i)) > largest ? fabsl(unknown(it, x, system, i)) : largest;
    }
    if (worst > 40 * (it.desc.type == UPS_F32 ? FLT_EPSILON : DBL_EPSILON) * largest)
        fail_msg("system %zu of %zu, of size %zu, is off by %Lg", system, it.systems, it.size,
                 worst / largest);
}

static void check_solved(batch it)
{
    const ups_plan plan = solver_plan(it.desc);
    const ups_tridiagonal_args args = args_for(it);
    assert_ok(ups_tridiagonal_with(plan, &args));
    assert_ok(ups_plan_check(plan, NULL));
    const void *x = fetch(args.x);
    for (size_t system = 0; system < it.systems; system++)
        check_system(it, x, system);
    release_all();
}

static void check_batch(batch it)
{
    check_solved(make_batch(it, random_below(KINDS)));
}

static const ups_tridiagonal_desc descs[] = {
    {UPS_F32, false, 1}, {UPS_F32, true, 1}, {UPS_F64, false, 1}, {UPS_F64, true, 1}};

TEST(tridiagonal_solves_a_small_system_and_empty_ones)
{
    const ups_plan plan = solver_plan(descs[2]);
    void *x = on_device(NULL, 3 * sizeof(double));
    assert_ok(ups_tridiagonal(plan, x, ARRAY(double, 7, 1, 1), ARRAY(double, 2, 2, 2),
                              ARRAY(double, 1, 1, 7), ARRAY(double, 4, 8, 8), 3, 1, NULL));
    for (int i = 0; i < 3; i++)
        assert_true(fabs(((double *)fetch(x))[i] - (i + 1)) < 1e-14);
    assert_ok(ups_tridiagonal(plan, NULL, NULL, NULL, NULL, NULL, 3, 0, NULL));
    const ups_tridiagonal_args empty = {.systems = 2, .singular = ARRAY(uint8_t, 7, 7)};
    assert_ok(ups_tridiagonal_with(plan, &empty));
    assert_holds(empty.singular, uint8_t, 0, 0);
}

TEST(tridiagonal_of_every_size)
{
    static const size_t sizes[] = {1,  2,  3,   7,   8,   9,   17,   33,
                                   64, 65, 100, 257, 512, 513, 2048, 4097};
    for (size_t d = 0; d < COUNT_OF(descs); d++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            check_batch((batch){descs[d], sizes[i], 5 + random_below(1 + 3000 / (sizes[i] + 9))});
}

TEST(tridiagonal_of_few_long_systems)
{
    for (size_t d = 0; d < COUNT_OF(descs); d++) {
        check_batch((batch){descs[d], 1 + random_below(500), 1});
        check_batch((batch){descs[d], 8192, 2});
        check_batch((batch){descs[d], 1031, 37});
        check_batch((batch){descs[d], 20011, 1});
    }
}

TEST(tridiagonal_with_one_matrix)
{
    for (size_t d = 0; d < COUNT_OF(descs); d++) {
        check_batch((batch){descs[d], 21, 45, true});
        check_batch((batch){descs[d], 4500, 3, true});
    }
}

TEST(tridiagonal_reports_singular_systems_and_solves_the_others)
{
    for (size_t round = 0; round < 2 * COUNT_OF(descs); round++) {
        const batch it = make_batch((batch){descs[round / 2], round % 2 ? 4200 : 30, 6}, 0);
        const ups_plan plan = solver_plan(it.desc);
        set_system(it, 3, SINGULAR);
        ups_tridiagonal_args args = args_for(it);
        assert_fault(ups_tridiagonal_with(plan, &args), plan, "system 3 ");
        check_system(it, fetch(args.x), 2);

        it.arrays[RHS][it.size - 1] = NAN;
        it.arrays[UPPER][5 * it.size + 15] = INFINITY;
        args = args_for(it);
        args.singular = on_device(NULL, it.systems);
        assert_ok(ups_tridiagonal_with(plan, &args));
        assert_ok(ups_plan_check(plan, NULL));
        assert_holds(args.singular, uint8_t, 1, 0, 0, 1, 0, 1);
        check_system(it, fetch(args.x), 1);
        check_system(it, fetch(args.x), 4);
        release_all();
    }
}

/* Diffusion with no flow at either end. Rounding hides its zero pivot from the first attempt. */
TEST(tridiagonal_reports_a_zero_pivot_whatever_the_right_hand_side)
{
    static const size_t sizes[] = {9, 100, 512, 600, 4099, 8192};
    for (size_t round = 0; round < COUNT_OF(descs) * COUNT_OF(sizes); round++) {
        const batch it = make_batch(
            (batch){descs[round % COUNT_OF(descs)], sizes[round / COUNT_OF(descs)], 3}, 0);
        if (it.desc.type == UPS_F32 && it.size > 2000)
            continue;
        for (size_t at = 0; at < it.size * it.systems; at++) {
            const double before = at > 0 ? it.arrays[UPPER][at - 1] : 0;
            const double after = (at + 1) % it.size ? -(double)(40 + at * at % 23) : 0;
            it.arrays[LOWER][at] = before;
            it.arrays[DIAGONAL][at] = -before - after;
            it.arrays[UPPER][at] = after;
            it.arrays[RHS][at] = at % it.size == 1 ? 1 : at % it.size == 5 ? -0.999 : 0;
        }
        ups_tridiagonal_args args = args_for(it);
        args.singular = on_device(NULL, it.systems);
        assert_ok(ups_tridiagonal_with(solver_plan(it.desc), &args));
        assert_holds(args.singular, uint8_t, 1, 1, 1);
        release_all();
    }
}

/* The second equation is three times the first, but for rounding. */
TEST(tridiagonal_reports_a_pivot_that_is_only_rounding)
{
    const ups_plan plan = solver_plan(descs[0]);
    assert_fault(ups_tridiagonal(plan, on_device(NULL, 2 * sizeof(float)), ARRAY(float, 0, 0.3F),
                                 ARRAY(float, 0.1F, 2.1F), ARRAY(float, 0.7F, 0),
                                 ARRAY(float, 1, 1), 2, 1, NULL),
                 plan, "system 0 ");
}

/* The unknowns are 1, 2, 3, 1, ... times `unit`, and each equation is scaled by `scales` in turn.
 */
static void scale_system(batch it, const double scales[2], double unit)
{
    for (size_t i = 0; i < it.size; i++) {
        it.arrays[RHS][i] = 0;
        for (size_t k = i > 0 ? LOWER : DIAGONAL; k <= (i + 1 < it.size ? UPPER : DIAGONAL); k++) {
            it.arrays[k][i] = (float)(it.arrays[k][i] * scales[i % 2]);
            it.arrays[RHS][i] += it.arrays[k][i] * unit * (double)((i + k + 2) % 3 + 1);
        }
        it.arrays[RHS][i] = (float)it.arrays[RHS][i];
    }
}

/* Quotients of two equations, or products with the unknowns, would leave the range of f32. */
TEST(tridiagonal_of_any_scale)
{
    static const struct {
        double scales[2], unit;
    } cases[] = {{{0x1p100, 0x1p-100}, 1},
                 {{0x1p-100, 0x1p100}, 1},
                 {{0x1p-100, 1}, 0x1p-42},
                 {{0x1p-135, 0x1p-135}, 0x1p20}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t round = 0; round < 4; round++) {
            const batch it =
                make_batch((batch){descs[0], round % 2 ? 4200 : 30, 1}, round / 2 * TINY_PIVOTS);
            scale_system(it, cases[i].scales, cases[i].unit);
            check_solved(it);
        }
    }
}

/* Beside the last unknown, which stands alone, the others' residuals would all seem small. */
TEST(tridiagonal_mends_a_tiny_pivot_beside_a_huge_unknown)
{
    for (size_t at = 0; at < 24; at++) {
        const batch it = make_batch((batch){descs[0], at % 3 ? 30 : 4200, 1}, DOMINANT);
        it.arrays[LOWER][at] = it.arrays[LOWER][it.size - 1] = it.arrays[UPPER][it.size - 2] = 0;
        it.arrays[DIAGONAL][at] = 0x1p-20;
        it.arrays[UPPER][at] = it.arrays[LOWER][at + 1] = 3.3;
        scale_system(it, (double[]){1, 1}, 1);
        it.arrays[RHS][it.size - 1] = 0x1p40;
        const ups_tridiagonal_args args = args_for(it);
        assert_ok(ups_tridiagonal_with(solver_plan(it.desc), &args));
        const float *x = fetch(args.x);
        for (size_t i = 0; i + 1 < it.size; i++)
            assert_true(fabs(x[i] - (double)(i % 3 + 1)) < 1e-4);
        release_all();
    }
}

TEST(tridiagonal_repeats_with_any_threads_or_workspace)
{
    for (size_t d = 0; d < 2; d++) {
        const batch it = make_batch((batch){descs[d], 9001, 7}, 0);
        const ups_plan plan = solver_plan(it.desc);
        const void *first = NULL;
        for (int threads = 1; threads <= 16; threads += 5) {
            ups_tridiagonal_args args = args_for(it);
            assert_ok(ups_plan_workspace_size(plan, it.size * it.systems, &args.workspace.bytes));
            args.workspace.memory = threads % 2 ? NULL : on_device(NULL, args.workspace.bytes);
            assert_ok(ups_device_set_threads(device, threads));
            assert_ok(ups_tridiagonal_with(plan, &args));
            first = first ? first : fetch(args.x);
            assert_memory_equal(fetch(args.x), first, it.size * it.systems * sizeof(float));
            if (args.workspace.memory)
                fetch(args.workspace.memory);
        }
    }
    assert_ok(ups_device_set_threads(device, 0));
}

TEST(tridiagonal_replays_in_a_graph)
{
    skip_unless(on_gpu());
    for (size_t size = 100; size <= 10000; size *= 100) {
        const batch it = make_batch((batch){{UPS_F32}, size, KINDS}, 0);
        const ups_plan plan = solver_plan(it.desc);
        ups_tridiagonal_args args = args_for(it);
        args.stream = new_stream();
        size_t nodes;
        begin_capture(args.stream);
        assert_ok(ups_tridiagonal_with(plan, &args));
        void *graph = end_capture(args.stream, &nodes);
        assert_int_equal(nodes, size == 100 ? 1 : 4);
        replay(graph, args.stream);
        replay(graph, args.stream);
        assert_ok(ups_plan_check(plan, args.stream));
        for (size_t system = 0; system < it.systems; system++)
            check_system(it, fetch(args.x), system);
        destroy_graph(graph);
    }
}

TEST(tridiagonal_refuses_bad_descriptors_and_runs)
{
    ups_plan plan;
    assert_refused(ups_plan_tridiagonal(&plan, device, &(ups_tridiagonal_desc){UPS_I32}),
                   UPS_ERROR_ARGUMENT, "f32 or f64");
    plan = solver_plan(descs[0]);
    char *x = on_device(NULL, 64);
    const char *in = x + 32;
    const struct {
        ups_tridiagonal_args args;
        const char *words;
    } cases[] = {
        {{x, in, in, in, x, 2, 2}, "`x` overlaps `rhs`"},
        {{x, in, in, in, in, 2, 2, .singular = (uint8_t *)x + 15}, "`singular` overlaps `x`"},
        {{x, in, NULL, in, in, 2, 2}, "`diagonal` is NULL"},
        {{x, in + 2, in, in, in, 2, 2}, "aligned"},
        {{x, in, in, in, in, (size_t)1 << 32, (size_t)1 << 32}, "limit"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(ups_tridiagonal_with(plan, &cases[i].args), UPS_ERROR_ARGUMENT,
                       cases[i].words);
    assert_untouched(x);
}
