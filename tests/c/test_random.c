/* Random numbers. */
#include "cuda_calls.h"
#include "reference.h"

#include <math.h>

DEFINE_PLAN_MAKER(random_plan, ups_random_desc, ups_plan_random)

/* Philox4x32-10 as it is published. */
static void philox(uint32_t words[4], uint64_t block, uint64_t sequence, uint64_t seed)
{
    uint32_t key[] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
    memcpy(words, (uint64_t[]){block, sequence}, 16);
    for (int round = 0; round < 10; round++, key[0] += 0x9e3779b9, key[1] += 0xbb67ae85) {
        const uint64_t a = (uint64_t)0xd2511f53 * words[0];
        const uint64_t b = (uint64_t)0xcd9e8d57 * words[2];
        const uint32_t next[] = {(uint32_t)(b >> 32) ^ words[1] ^ key[0], (uint32_t)b,
                                 (uint32_t)(a >> 32) ^ words[3] ^ key[1], (uint32_t)a};
        memcpy(words, next, sizeof next);
    }
}

/* The bits of the item with this index, where each takes `size` bytes. */
static uint64_t bits_for(const ups_random_args *args, uint64_t index, size_t size)
{
    uint32_t words[4];
    uint64_t bits = 0;
    philox(words, args->block + index / (16 / size), args->sequence, args->seed);
    memcpy(&bits, (char *)words + index % (16 / size) * size, size);
    return bits;
}

static const void *draw(ups_random_desc desc, ups_random_args args)
{
    const size_t size = ups_type_size(desc.type);
    args.out = often_shifted(size, NULL, args.count * size);
    assert_ok(ups_random_with(random_plan(desc), &args));
    return fetch(args.out);
}

static ups_random_args random_args(int round)
{
    const size_t counts[] = {0, 1, 2 + random_below(40), 9001, 20000 + random_below(20000)};
    return (ups_random_args){.count = counts[round % 5],
                             .seed = random_bits(),
                             .first = round % 2 ? random_bits() >> random_below(64) : 0,
                             .sequence = random_bits(),
                             .block = round % 3 ? 0 : UINT32_MAX - random_below(99)};
}

TEST(random_bits_are_the_published_ones)
{
    static const struct {
        ups_random_args args;
        uint32_t words[4];
    } known[] = {
        {{.count = 4}, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
        {{.count = 4, .seed = UINT64_MAX, .sequence = UINT64_MAX, .block = UINT64_MAX},
         {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
        {{.count = 4,
          .seed = 0x299f31d0a4093822,
          .sequence = 0x0370734413198a2e,
          .block = 0x85a308d3243f6a88},
         {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        assert_memory_equal(draw((ups_random_desc){UPS_U32}, known[i].args), known[i].words, 16);
}

TEST(random_bits_depend_on_the_index_alone)
{
    for (ups_type type = UPS_U8; type <= UPS_U64; type += 2) {
        for (int round = 0; round < 10; round++) {
            const ups_random_args args = random_args(round);
            const void *got = draw((ups_random_desc){type}, args);
            for (size_t i = 0; i < args.count; i++)
                assert_int_equal(read_number(type, got, i).bits,
                                 bits_for(&args, args.first + i, ups_type_size(type)));
            release_all();
        }
    }
    const ups_random_args many = {.count = 600011, .first = 3};
    const uint64_t *got = draw((ups_random_desc){UPS_I64}, many);
    for (size_t i = 0; i < many.count; i += 7)
        assert_int_equal(got[i], bits_for(&many, 3 + i, 8));
}

TEST(random_floats_are_uniform_within_their_bounds)
{
    for (int round = 0; round < 10; round++) {
        ups_random_args args = random_args(round);
        const float *narrow = draw((ups_random_desc){UPS_F32, UPS_RANDOM_UNIFORM}, args);
        args.params = (double[]){-3, 5};
        const double *wide = draw((ups_random_desc){UPS_F64, UPS_RANDOM_UNIFORM}, args);
        for (size_t i = 0; i < args.count; i++) {
            assert_true(narrow[i] == ldexp((double)(bits_for(&args, args.first + i, 4) >> 8), -24));
            assert_true(wide[i] ==
                        ldexp((double)(bits_for(&args, args.first + i, 8) >> 11), -50) - 3);
        }
    }
    /* Half of these would round up to the high bound. */
    const float *low = draw((ups_random_desc){UPS_F32, UPS_RANDOM_UNIFORM},
                            (ups_random_args){.count = 99, .params = (float[]){1, 1 + 0x1p-23F}});
    for (size_t i = 0; i < 99; i++)
        assert_true(low[i] == 1);
}

TEST(random_integers_are_uniform_within_their_bounds)
{
    for (int round = 0; round < 10; round++) {
        ups_random_args args = random_args(round);
        args.params = (int32_t[]){-2, 3};
        const int32_t *dice = draw((ups_random_desc){UPS_I32, UPS_RANDOM_UNIFORM}, args);
        args.params = (uint32_t[]){0, UINT32_MAX};
        const uint32_t *words = draw((ups_random_desc){UPS_U32, UPS_RANDOM_UNIFORM}, args);
        args.params = (int64_t[]){INT64_MIN, INT64_MAX};
        const uint64_t *all = draw((ups_random_desc){UPS_I64, UPS_RANDOM_UNIFORM}, args);
        for (size_t i = 0; i < args.count; i++) {
            const uint64_t bits = bits_for(&args, args.first + i, 8);
            assert_int_equal(dice[i], (int)((__uint128_t)bits * 6 >> 64) - 2);
            assert_int_equal(words[i], bits >> 32);
            assert_int_equal(all[i], bits ^ (uint64_t)1 << 63);
        }
    }
}

static double box_muller(const ups_random_args *args, uint64_t index, size_t size)
{
    const uint64_t length = bits_for(args, index & ~(uint64_t)1, size);
    const uint64_t turn = bits_for(args, index | 1, size);
    const double fraction =
        size == 4 ? (float)(length >> 1 | 1) * 0x1p-31F : (double)(length >> 11 | 1) * 0x1p-53;
    const double angle = 2 * M_PI * ldexp((double)turn, -8 * (int)size);
    return sqrt(-2 * log(fraction)) * (index % 2 ? sin(angle) : cos(angle));
}

TEST(random_normals_follow_box_and_muller)
{
    for (int round = 0; round < 10; round++) {
        ups_random_args args = random_args(round);
        const double *wide = draw((ups_random_desc){UPS_F64, UPS_RANDOM_NORMAL}, args);
        args.params = (float[]){1, 2};
        const float *narrow = draw((ups_random_desc){UPS_F32, UPS_RANDOM_NORMAL}, args);
        for (size_t i = 0; i < args.count; i++) {
            assert_true(fabs(wide[i] - box_muller(&args, args.first + i, 8)) < 1e-14);
            assert_true(fabs((narrow[i] - 1) / 2 - box_muller(&args, args.first + i, 4)) < 1e-6);
        }
    }
}

TEST(random_normals_have_the_same_bits_everywhere)
{
    static const uint64_t sums[] = {0x9fecfc8fecc6c87a, 0xe90011e57a94e017};
    for (size_t wide = 0; wide < 2; wide++) {
        const ups_random_desc desc = {wide ? UPS_F64 : UPS_F32, UPS_RANDOM_NORMAL};
        const void *got = draw(desc, (ups_random_args){.count = 50001, .seed = 7, .first = 1});
        uint64_t sum = 0;
        for (size_t i = 0; i < 50001; i++)
            sum = 31 * sum + read_number(wide ? UPS_U64 : UPS_U32, got, i).bits;
        assert_int_equal(sum, sums[wide]);
    }
}

TEST(random_takes_a_sequence_from_memory)
{
    const ups_random_desc desc = {UPS_U64};
    const void *wanted = draw(desc, (ups_random_args){.count = 5, .sequence = 9});
    const uint64_t *places[] = {ARRAY(uint64_t, 7), &(uint64_t){7}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const ups_random_args args = {.count = 5, .sequence = 2, .sequence_at = places[i]};
        assert_memory_equal(draw(desc, args), wanted, 40);
    }
}

TEST(random_replays_in_a_graph)
{
    skip_unless(on_gpu());
    const ups_plan plan = random_plan((ups_random_desc){UPS_U64});
    uint64_t *sequence = ARRAY(uint64_t, 0);
    ups_random_args args = {on_device(NULL, 8), 1, .stream = new_stream(), .sequence_at = sequence};
    size_t nodes;
    begin_capture(args.stream);
    assert_ok(ups_random_with(plan, &args));
    void *graph = end_capture(args.stream, &nodes);
    for (; args.sequence < 2; args.sequence++) {
        assert_ok(ups_upload(device, sequence, &args.sequence, 8, args.stream));
        replay(graph, args.stream);
        assert_ok(ups_plan_check(plan, args.stream));
        assert_holds(args.out, uint64_t, bits_for(&args, 0, 8));
    }
    destroy_graph(graph);
}

TEST(random_refuses_bad_descriptors_and_runs)
{
    ups_plan plan;
    const ups_random_desc descs[] = {{UPS_F32},
                                     {UPS_F16, UPS_RANDOM_UNIFORM},
                                     {UPS_U8, UPS_RANDOM_UNIFORM},
                                     {UPS_I32, UPS_RANDOM_NORMAL}};
    for (size_t i = 0; i < COUNT_OF(descs); i++)
        assert_refused(ups_plan_random(&plan, device, &descs[i]), UPS_ERROR_ARGUMENT, " need ");
    assert_refused(ups_plan_random(&plan, device, &(ups_random_desc){UPS_F32, 3}),
                   UPS_ERROR_ARGUMENT, "ups_distribution");

    char *out = on_device(NULL, 64);
    const struct {
        ups_random_desc desc;
        ups_random_args args;
        const char *words;
    } cases[] = {
        {{UPS_U32}, {NULL, 1}, "`out` is NULL"},
        {{UPS_U32}, {out + 2, 1}, "aligned"},
        {{UPS_U32}, {out, SIZE_MAX}, "limit"},
        {{UPS_U32}, {out, 4, .sequence_at = (uint64_t *)out}, "overlaps"},
        {{UPS_U32}, {out, 1, .params = (uint32_t[]){0, 1}}, "no `params`"},
        {{UPS_I32, UPS_RANDOM_UNIFORM}, {out, 1}, "bounds"},
        {{UPS_I32, UPS_RANDOM_UNIFORM}, {out, 1, .params = (int32_t[]){0, -1}}, "below"},
        {{UPS_F32, UPS_RANDOM_UNIFORM}, {out, 1, .params = (float[]){1, 0}}, "in order"},
        {{UPS_F32, UPS_RANDOM_UNIFORM}, {out, 1, .params = (float[]){-3e38F, 3e38F}}, "finite"},
        {{UPS_F32, UPS_RANDOM_NORMAL}, {out, 1, .params = (float[]){0, -1}}, "deviation"},
        {{UPS_F32, UPS_RANDOM_NORMAL}, {out, 1, .params = (float[]){NAN, 1}}, "finite"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(ups_random_with(random_plan(cases[i].desc), &cases[i].args),
                       UPS_ERROR_ARGUMENT, cases[i].words);
    assert_untouched(out);
}
