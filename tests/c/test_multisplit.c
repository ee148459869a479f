/* Multisplits, against a plain counting partition. */
#include "cuda_calls.h"
#include "reference.h"

#include <math.h>

DEFINE_PLAN_MAKER(multisplit_plan, ups_multisplit_desc, ups_plan_multisplit)

typedef struct trial {
    ups_multisplit_desc desc;
    size_t count;
    size_t spare;  /* Items past a count that is given in memory. */
    bool strays;   /* Some bucket numbers may be out of range. */
    bool in_graph; /* On a GPU. */
} trial;

/* An item's bucket is its low bits. */
static const ups_code masking = {.transform = "x & *params", .params = UPS_STRUCT_OF(uint64_t)};

/* They share child sorts where they can, since a GPU compiles each. */
static const ups_multisplit_desc common[] = {
    {UPS_U32, 256, 24},
    {UPS_I64, 1 << 17, 47, .value_bytes = 4, .offset_type = UPS_U32},
    {UPS_I16, 2, 15, .index_type = UPS_I64},
    {UPS_U32, 145, 3, .value_bytes = 24},
    {UPS_I8, 1},
    {UPS_F32, 256, .number_type = UPS_I8, .index_type = UPS_U32},
    {.buckets = 257, .number_type = UPS_I32, .item_bytes = 3, .value_bytes = 3},
    {.buckets = 70000, .number_type = UPS_U64, .index_type = UPS_U32, .offset_type = UPS_I32},
    {.buckets = 70000, .number_type = UPS_U16, .index_type = UPS_U32},
    {UPS_U32, 200, .code = &masking},
};

static uint64_t mask_for(size_t buckets)
{
    uint64_t mask = 0;
    while (mask < buckets - 1)
        mask = 2 * mask + 1;
    return mask;
}

/* Writes a bucket number to each word, and gives the bucket that each item belongs in. */
static size_t *draw_buckets(trial t, ups_type type, void *words, bool *has_strays)
{
    const ups_multisplit_desc desc = t.desc;
    const uint64_t mask = desc.number_type ? UINT64_MAX : mask_for(desc.buckets);
    const size_t used = random_below(3) ? desc.buckets : 1 + random_below(desc.buckets) / 8;
    size_t *buckets = on_host(t.count * sizeof *buckets);
    for (size_t i = 0; i < t.count; i++) {
        const uint64_t others = random_bits() & ~(mask << desc.first_bit);
        const bool may_stray = t.strays && random_below(50) == 0;
        uint64_t named;
        do {
            named = may_stray ? random_bits() & mask : random_below(used);
            write_number(type, words, i, (number){.bits = others | named << desc.first_bit});
            named = desc.number_type ? read_number(type, words, i).bits : named;
        } while (named >= desc.buckets && !may_stray);
        *has_strays |= named >= desc.buckets;
        buckets[i] = named < desc.buckets ? named : desc.buckets - 1;
    }
    return buckets;
}

static ups_status run_trial(trial t, ups_plan plan, ups_multisplit_args args)
{
    if (!t.in_graph) {
        const ups_status status = ups_multisplit_with(plan, &args);
        return status != UPS_OK ? status : ups_plan_check(plan, NULL);
    }
    size_t nodes;
    args.stream = new_stream();
    begin_capture(args.stream);
    assert_ok(ups_multisplit_with(plan, &args));
    void *graph = end_capture(args.stream, &nodes);
    for (int round = args.out == args.in || args.values_out == args.values; round < 2; round++)
        replay(graph, args.stream);
    const ups_status status = ups_plan_check(plan, args.stream);
    destroy_graph(graph);
    return status;
}

static void *output_for(const void *in, size_t alignment, size_t bytes)
{
    return in && random_below(2) ? (void *)in : often_shifted(alignment, NULL, bytes);
}

static void assert_same(ups_plan plan, const char *name, const void *array, const void *wanted,
                        size_t bytes)
{
    if (array && memcmp(fetch(array), wanted, bytes) != 0)
        fail_msg("the %zu bytes of `%s` are wrong: %s", bytes, name, describe(plan).summary);
}

/* Each array is split in place or not, and is aligned or not, at random. */
static void check_multisplit(ups_plan plan, trial t)
{
    const ups_multisplit_desc desc = t.desc;
    const size_t all = t.count + t.spare;
    const size_t size = desc.type ? ups_type_size(desc.type) : desc.item_bytes;
    const size_t alignment = desc.type ? size : 1;
    const size_t value_size = desc.value_bytes + ups_type_size(desc.index_type);
    const size_t number_size = ups_type_size(desc.number_type);
    const ups_type offset_type = desc.offset_type ? desc.offset_type : UPS_I64;
    const size_t offset_bytes = (desc.buckets + 1) * ups_type_size(offset_type);
    char *items = random_bytes(all * size);
    char *numbers = random_bytes(all * number_size);
    const char *values = random_bytes(all * value_size);
    bool has_strays = false;
    const size_t *buckets = number_size ? draw_buckets(t, desc.number_type, numbers, &has_strays)
                                        : draw_buckets(t, desc.type, items, &has_strays);

    const uint64_t mask = mask_for(desc.buckets);
    ups_multisplit_args args = {.count = all};
    if (size)
        args.in = often_shifted(alignment, items, all * size);
    if (size && (!desc.index_type || random_below(2)))
        args.out = output_for(args.in, alignment, all * size);
    if (random_below(5))
        args.offsets = often_shifted(ups_type_size(offset_type), NULL, offset_bytes);
    if (number_size)
        args.numbers = often_shifted(number_size, numbers, all * number_size);
    if (desc.value_bytes)
        args.values = often_shifted(1, values, all * value_size);
    if (value_size)
        args.values_out = output_for(args.values, args.values ? 1 : value_size, all * value_size);
    if (t.spare)
        args.count_at = random_below(4) ? ARRAY(uint64_t, t.count) : &t.count;
    if (desc.code)
        args.params = random_below(2) ? ARRAY(uint64_t, mask) : &mask;
    if (random_below(2)) {
        assert_ok(ups_plan_workspace_size(plan, all, &args.workspace.bytes));
        args.workspace.memory = on_device_at(16, NULL, args.workspace.bytes);
    }

    size_t *places = memset(on_host((desc.buckets + 1) * 8), 0, (desc.buckets + 1) * 8);
    char *wanted_offsets = on_host(offset_bytes);
    char *wanted = args.out ? fetch(args.out) : on_host(all * size);
    char *wanted_values = value_size ? fetch(args.values_out) : on_host(0);
    for (size_t i = 0; i < t.count; i++)
        places[buckets[i] + 1]++;
    for (size_t k = 0; k <= desc.buckets; k++) {
        places[k] += k ? places[k - 1] : 0;
        memcpy(wanted_offsets + k * ups_type_size(offset_type), &places[k],
               ups_type_size(offset_type));
    }
    for (size_t i = 0; i < t.count; i++) {
        const size_t to = places[buckets[i]]++;
        memcpy(wanted + to * size, items + i * size, size);
        memcpy(wanted_values + to * value_size,
               desc.index_type ? (const char *)&i : values + i * value_size, value_size);
    }

    assert_refused(run_trial(t, plan, args), has_strays ? UPS_ERROR_DATA : UPS_OK,
                   has_strays ? "bucket number" : "");
    assert_same(plan, "out", args.out, wanted, all * size);
    assert_same(plan, "values_out", args.values_out, wanted_values, all * value_size);
    assert_same(plan, "offsets", args.offsets, wanted_offsets, offset_bytes);
    if (args.workspace.memory)
        fetch(args.workspace.memory);
}

TEST(multisplit_small_counts_match_a_counting_partition)
{
    static const size_t counts[] = {0, 1, 2, 33, 1000, 5003, 20011};
    for (const ups_multisplit_desc *desc = common; desc < common + COUNT_OF(common); desc++) {
        const ups_plan plan = multisplit_plan(*desc);
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            check_multisplit(plan, (trial){*desc, counts[i]});
        check_multisplit(plan, (trial){*desc, 0, .spare = 20000});
        check_multisplit(plan, (trial){*desc, random_below(9000), .spare = 9000});
        check_multisplit(plan, (trial){*desc, 7001, .strays = true});
        release_all();
    }
}

TEST(multisplit_long_inputs_match_a_counting_partition)
{
    for (const ups_multisplit_desc *desc = common; desc < common + COUNT_OF(common); desc++) {
        check_multisplit(multisplit_plan(*desc), (trial){*desc, 140000 + random_below(100000),
                                                         random_below(2), random_below(2)});
        release_all();
    }
}

TEST(multisplit_takes_millions_of_buckets)
{
    const ups_multisplit_desc desc = {UPS_U32, 1 << 24, 8, .offset_type = UPS_U32};
    const uint32_t *in = ARRAY(uint32_t, UINT32_MAX, 0x301, 0x300, 7);
    uint32_t *out = on_device(NULL, 4 * sizeof *out);
    uint32_t *offsets = on_device(NULL, (desc.buckets + 1) * sizeof *offsets);
    assert_ok(ups_multisplit(multisplit_plan(desc), out, offsets, in, NULL, 4, NULL));
    assert_holds(out, uint32_t, 7, 0x301, 0x300, UINT32_MAX);
    const uint32_t *got = fetch(offsets);
    size_t wrong = 0;
    for (size_t k = 0; k <= desc.buckets; k++)
        wrong += got[k] != (k > 0) + 2U * (k > 3) + (k == desc.buckets);
    assert_int_equal(wrong, 0);
}

TEST(multisplit_fits_a_workspace_sized_for_fewer_threads)
{
    const size_t count = 200000;
    const ups_plan plan = multisplit_plan(common[0]);
    uint32_t *items = filled(&(uint32_t){255U << 24}, sizeof *items, count);
    int64_t *offsets = on_device(NULL, 257 * sizeof *offsets);
    ups_multisplit_args args = {items, offsets, items, .count = count};
    assert_ok(ups_device_set_threads(device, 1));
    assert_ok(ups_plan_workspace_size(plan, count, &args.workspace.bytes));
    args.workspace.memory = on_device(NULL, args.workspace.bytes);
    assert_ok(ups_device_set_threads(device, 8));
    assert_ok(ups_multisplit_with(plan, &args));
    const int64_t *found = fetch(offsets);
    assert_int_equal(found[255], 0);
    assert_int_equal(found[256], count);
    assert_non_null(fetch(args.workspace.memory));
}

TEST(multisplit_replays_in_a_graph)
{
    skip_unless(on_gpu());
    for (const ups_multisplit_desc *desc = common; desc < common + COUNT_OF(common); desc++) {
        ups_multisplit_desc roomy = *desc;
        roomy.capacity = 140000;
        const ups_plan plan = multisplit_plan(roomy);
        check_multisplit(plan, (trial){roomy, 1000, .in_graph = true});
        check_multisplit(plan, (trial){roomy, 130000, 10000, true, .in_graph = true});
        release_all();
    }
}

TEST(multisplit_small_text_sees_structs_and_rounds_floats_down)
{
    typedef struct point {
        float x;
        int32_t id;
    } point;
    const ups_code code = {.source = "typedef struct { float x; int32_t id; } point;",
                           .transform = "i == 0 ? 1 : x.x * 2 // halves",
                           .type = UPS_STRUCT_OF(point)};
    const ups_plan plan = multisplit_plan((ups_multisplit_desc){UPS_STRUCT, 3, .code = &code});
    const point *in = ARRAY(point, {0, 0}, {1.4F, 1}, {-0.0F, 2}, {NAN, 3}, {-0.1F, 4}, {0.4F, 5},
                            {1e30F, 6}, {1.5F, 7});
    point *out = on_device(NULL, 8 * sizeof *out);
    int64_t *offsets = on_device(NULL, 4 * sizeof *offsets);
    assert_ok(ups_multisplit(plan, out, offsets, in, NULL, 3, NULL));
    assert_ok(ups_plan_check(plan, NULL));
    assert_holds(offsets, int64_t, 0, 1, 2, 3);
    assert_fault(ups_multisplit(plan, out, offsets, in, NULL, 8, NULL), plan, "bucket number");
    assert_holds(offsets, int64_t, 0, 2, 3, 8);
    assert_holds(out, point, {-0.0F, 2}, {0.4F, 5}, {0, 0}, {1.4F, 1}, {NAN, 3}, {-0.1F, 4},
                 {1e30F, 6}, {1.5F, 7});
}

TEST(multisplit_small_count_above_its_bound_writes_nothing)
{
    const ups_plan plan = multisplit_plan(common[3]);
    const ups_multisplit_args args = {on_device(NULL, 8),
                                      on_device(NULL, 146 * 8),
                                      ARRAY(uint32_t, 8, 0),
                                      .count = 2,
                                      .values_out = on_device(NULL, 48),
                                      .values = on_device(NULL, 48),
                                      .count_at = ARRAY(uint64_t, 3)};
    assert_fault(ups_multisplit_with(plan, &args), plan, "count");
    assert_untouched(args.out);
    assert_untouched(args.offsets);
    assert_untouched(args.values_out);
}

TEST(multisplit_small_mistakes_are_refused)
{
    const ups_code wide = {.transform = "0", .params = {"char", 241, 1}};
    const struct {
        ups_multisplit_desc desc;
        const char *words;
    } descs[] = {
        {{UPS_U32}, "buckets is 0"},
        {{UPS_U64, UPS_MAX_BUCKETS + 1}, "buckets is"},
        {{UPS_F32, 2}, "an integer"},
        {{UPS_U8, 257}, "9 bits"},
        {{UPS_U32, 4, 31}, "first_bit 31"},
        {{UPS_U32, 4, -1}, "first_bit -1"},
        {{UPS_U32, 4, 1, .number_type = UPS_U8}, "only one of"},
        {{UPS_U32, 4, .number_type = UPS_F32}, "number_type"},
        {{.buckets = 4, .number_type = UPS_U8}, "type"},
        {{UPS_U32, 4, .number_type = UPS_U8, .item_bytes = 4}, "in place of type"},
        {{.buckets = 4, .number_type = UPS_U8, .item_bytes = SIZE_MAX}, "item_bytes"},
        {{UPS_U32, 4, .code = &(ups_code){.combine = "a"}}, "transform"},
        {{UPS_U32, 4, .code = &wide}, "up to 240"},
        {{UPS_U32, 4, .value_bytes = 4, .index_type = UPS_U32}, "not both"},
        {{UPS_U32, 4, .index_type = UPS_U16}, "32- or 64-bit"},
        {{UPS_U32, 4, .offset_type = UPS_F64}, "offset_type"},
        {{UPS_U32, 4, .capacity = SIZE_MAX}, "capacity"},
        {{UPS_U32, 4, .reserved = {1}}, "reserved"},
    };
    ups_plan plan;
    for (size_t i = 0; i < COUNT_OF(descs); i++)
        assert_refused(ups_plan_multisplit(&plan, device, &descs[i].desc), UPS_ERROR_ARGUMENT,
                       descs[i].words);

    char *a = on_device(NULL, 4096);
    char *b = a + 32;
    char *c = a + 64;
    const struct {
        size_t desc;
        ups_multisplit_args args;
        const char *words;
    } runs[] = {
        {0, {NULL, c, a, .count = 4}, "`out` is NULL"},
        {0, {a + 4, c, a, .count = 4}, "overlaps"},
        {0, {b, a, a, .count = 4}, "overlaps"},
        {0, {b, c + 4, a, .count = 4}, "aligned"},
        {0, {b, c, a, a, 4}, "`numbers` is not for"},
        {0, {b, c, a, .count = 4, .values = a}, "`values` is not for"},
        {0, {b, NULL, a, .count = 4, .workspace = {c, 0}}, "workspace"},
        {0, {b, c, a, .count = 4, .reserved = {1}}, "reserved"},
        {5, {.count = 4, .values_out = b}, "`numbers` is NULL"},
        {7, {NULL, c, NULL, a, (size_t)1 << 31, .values_out = b}, "i32 offsets"},
        {7, {NULL, NULL, NULL, a, (size_t)1 << 33, .values_out = b}, "u32 indices"},
        {9, {b, c, a, .count = 4}, "`params` is NULL"},
    };
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        assert_refused(ups_multisplit_with(multisplit_plan(common[runs[i].desc]), &runs[i].args),
                       UPS_ERROR_ARGUMENT, runs[i].words);
    assert_untouched(a);
}

/* Even indices go to bucket 0, and an item's upper bits show that it kept its order. */
TEST(large_multisplits_pass_32_bits)
{
    const size_t count = ((size_t)1 << 32) + 5;
    const ups_code parity = {.transform = "i % 2 * 2"};
    const ups_multisplit_desc descs[] = {{UPS_U8, 4}, {UPS_U8, 4, .code = &parity}};
    const ups_code is_wrong = {
        .transform = "x != (i < 2147483651 ? i % 61 * 4 : 2 + (i - 2147483651) % 61 * 4)"};
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes > 3 * count);
    for (size_t d = 0; d < (info.memory_bytes > 7 * count ? 2 : 1); d++) {
        const ups_plan plan = multisplit_plan(descs[d]);
        void *items;
        assert_ok(ups_alloc(device, &items, count));
        assert_ok(
            ups_map(map_plan((ups_map_desc){UPS_U8, .expression = "i / 2 % 61 * 4 + i % 2 * 2"}),
                    items, NULL, count, NULL));
        int64_t *offsets = on_device(NULL, 5 * sizeof *offsets);
        assert_ok(ups_multisplit(plan, items, offsets, items, NULL, count, NULL));
        assert_holds(offsets, int64_t, 0, 2147483651, 2147483651, 4294967301, 4294967301);
        uint64_t wrong;
        assert_ok(ups_reduce(reduce_plan((ups_reduce_desc){UPS_U8, UPS_U64, .code = &is_wrong}),
                             &wrong, items, count, NULL));
        assert_int_equal(wrong, 0);
        assert_ok(ups_free(device, items));
        release_all();
    }
}
