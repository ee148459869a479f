/* Selects and partitions. */
#include "cuda_calls.h"
#include "select_plans.h"

typedef struct sample {
    size_t count, size, alignment;
    const char *items, *flags;
    const bool *keeps;
    const void *params;
} sample;

/* Appends, in the output's order, the items or indices whose keep is `wanted`. */
static size_t reference(char *to, ups_select_desc desc, sample data, bool wanted)
{
    const size_t size = desc.index_type ? ups_type_size(desc.index_type) : data.size;
    size_t found = 0;
    for (size_t done = 0; done < data.count; done++) {
        const uint64_t i = desc.reverse ? data.count - 1 - done : done;
        if (data.keeps[i] == wanted)
            memcpy(to + found++ * size, desc.index_type ? (const char *)&i : data.items + i * size,
                   size);
    }
    return found;
}

static void check_both(ups_select_desc desc, bool partitions, sample data)
{
    const size_t size = desc.index_type ? ups_type_size(desc.index_type) : data.size;
    const size_t alignment = desc.index_type ? size : data.alignment;
    const size_t flag_size = desc.flag_type ? ups_type_size(desc.flag_type) : 1;
    const size_t bytes = data.count * size;
    char *wanted = on_host(bytes);
    const size_t kept = reference(wanted, desc, data, true);
    reference(wanted + kept * size, desc, data, false);

    const ups_plan plan = partitions ? partition_plan(desc) : select_plan(desc);
    ups_status (*const run)(ups_plan, const ups_select_args *) =
        partitions ? ups_partition_with : ups_select_with;
    uint64_t found = UINT64_MAX;
    ups_select_args args = {
        .in = often_shifted(data.alignment, data.items, data.count * data.size),
        .flags = data.flags ? often_shifted(flag_size, data.flags, data.count * flag_size) : NULL,
        .count = data.count,
        .kept = &found,
        .params = data.params,
    };
    assert_ok(run(plan, &args));
    assert_int_equal(found, kept);

    args.out = often_shifted(alignment, NULL, bytes);
    args.kept = on_device(NULL, sizeof found);
    assert_ok(run(plan, &args));
    assert_holds(args.kept, uint64_t, kept);
    assert_only_starts_with(args.out, bytes, wanted, partitions ? bytes : kept * size);

    args.out = often_shifted(alignment, NULL, bytes);
    args.kept = NULL;
    args.rest = partitions ? often_shifted(alignment, NULL, bytes) : NULL;
    args.room = partitions ? 0 : 1 + random_below(kept + 1);
    assert_ok(run(plan, &args));
    assert_only_starts_with(args.out, bytes, wanted,
                            (partitions || kept < args.room ? kept : args.room) * size);
    if (partitions)
        assert_only_starts_with(args.rest, bytes, wanted + kept * size, bytes - kept * size);
    release_all();
}

/* Stretches that keep none, few, half, most and all. A set flag has any one bit. */
static void check_flags(ups_select_desc desc, bool partitions, size_t count)
{
    static const size_t chances[] = {0, 2, 30, 128, 128, 250, 256};
    const size_t flag_size = desc.flag_type ? ups_type_size(desc.flag_type) : 1;
    const size_t alignment = ups_type_size(desc.type);
    const size_t size = alignment * (desc.components ? desc.components : 1);
    char *flags = on_host(count * flag_size);
    bool *keeps = on_host(count);
    for (size_t i = 0, chance = 0, left = 0; i < count; i++, left--) {
        if (left == 0) {
            chance = chances[random_below(COUNT_OF(chances))];
            left = 1 + random_below(count / 4 + 1);
        }
        keeps[i] = random_below(256) < chance;
        memcpy(flags + i * flag_size,
               &(uint64_t){(uint64_t)keeps[i] << random_below(8 * flag_size)}, flag_size);
    }
    check_both(desc, partitions,
               (sample){count, size, alignment, random_bytes(count * size), flags, keeps});
}

TEST(select_and_partition_keep_the_order)
{
    const void *in = ARRAY(int32_t, 10, 11, 12, 13, 14);
    const void *flags = ARRAY(uint8_t, 1, 0, 2, 0, 128);
    void *out = ARRAY(int32_t, 0, 0, 0, 0, 0);
    uint64_t kept;
    assert_ok(ups_select(select_plan((ups_select_desc){UPS_I32}), out, &kept, in, flags, 5, NULL));
    assert_int_equal(kept, 3);
    assert_holds(out, int32_t, 10, 12, 14, 0, 0);
    const ups_plan backward = partition_plan((ups_select_desc){UPS_I32, .reverse = true});
    assert_ok(ups_partition(backward, out, NULL, in, flags, 5, NULL));
    assert_holds(out, int32_t, 14, 12, 10, 13, 11);
    assert_ok(ups_select(select_plan((ups_select_desc){.index_type = UPS_I32}), out, NULL, NULL,
                         flags, 5, NULL));
    assert_holds(out, int32_t, 0, 2, 4, 13, 11);
    assert_ok(ups_partition(backward, NULL, &kept, NULL, NULL, 0, NULL));
    assert_int_equal(kept, 0);
}

TEST(select_takes_any_count)
{
    for (size_t power = 1; power <= 1 << 17; power *= power < 64 ? 2 : 8)
        for (size_t count = power - 1; count <= power + 1; count++) {
            check_flags((ups_select_desc){UPS_U32}, false, count);
            check_flags((ups_select_desc){UPS_I32, .reverse = true}, true, count);
        }
    check_flags((ups_select_desc){UPS_U32}, false, 1000003);
}

TEST(select_moves_items_of_any_size_by_any_flags)
{
    static const struct {
        ups_select_desc desc;
        bool partitions;
    } cases[] = {
        {{UPS_U8}},
        {{UPS_I8, .flag_type = UPS_I64, .reverse = true}, true},
        {{UPS_F16, .flag_type = UPS_U16}, true},
        {{UPS_U16, .reverse = true}},
        {{UPS_F32, .flag_type = UPS_U32, .reverse = true}},
        {{UPS_F64}, true},
        {{UPS_U8, 3}},
        {{UPS_U8, 8, .reverse = true}},
        {{UPS_F32, 3, UPS_I32}, true},
        {{UPS_U32, 8}},
        {{UPS_U16, 21, .reverse = true}, true},
        {{UPS_U64, 10, UPS_U16}},
        {{UPS_U8, 5001}, true},
        {{UPS_U8, .index_type = UPS_U32}},
        {{UPS_U8, .flag_type = UPS_U32, .index_type = UPS_I64, .reverse = true}, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ups_select_desc desc = cases[i].desc;
        check_flags(desc, cases[i].partitions, 1 + random_below(300));
        check_flags(desc, cases[i].partitions,
                    600011 / (ups_type_size(desc.type) * desc.components / 4 + 1));
    }
}

TEST(select_repeats_on_any_number_of_threads_and_past_the_caches)
{
    skip_unless(!on_gpu());
    for (int threads = 1; threads < 9; threads += 3) {
        assert_ok(ups_device_set_threads(device, threads));
        check_flags((ups_select_desc){UPS_U16, .reverse = threads == 4}, true, 2000003);
    }
    assert_ok(ups_device_set_threads(device, 0));
    check_flags((ups_select_desc){UPS_U64}, true, 3000017);
    check_flags((ups_select_desc){UPS_U32, 5}, false, 1000003);
}

TEST(select_by_a_predicate_sees_the_item_its_index_and_parameters)
{
    const uint32_t limit = 3000000000;
    /* Neither 256 nor a fraction may pass for false. */
    const ups_code code = {.transform =
                               "(x < *params) * (i % 3 == 0 ? 0 : i % 3 == 1 ? 256 : 0.5) // so",
                           .params = UPS_STRUCT_OF(uint32_t)};
    for (int round = 0; round < 6; round++) {
        const size_t count = round < 3 ? 77 : 300007;
        const uint32_t *items = (const uint32_t *)random_bytes(count * sizeof *items);
        bool *keeps = on_host(count);
        for (size_t i = 0; i < count; i++)
            keeps[i] = items[i] < limit && i % 3 != 0;
        check_both((ups_select_desc){UPS_U32, .index_type = round % 3 == 2 ? UPS_U64 : UPS_DEFAULT,
                                     .reverse = round % 3 == 1, .code = &code},
                   round % 3 == 1,
                   (sample){count, 4, 4, (const char *)items, NULL, keeps,
                            round % 2 ? &limit : on_device(&limit, sizeof limit)});
    }
}

TEST(select_by_a_predicate_takes_structs)
{
    enum { COUNT = 20011, SIZE = 102 };
    const ups_code code = {"typedef struct { int16_t v[51]; } row;",
                           .transform = "x.v[0] > x.v[50]", .type = {"row", SIZE, 2}};
    const int16_t *rows = (const int16_t *)random_bytes(COUNT * SIZE);
    bool *keeps = on_host(COUNT);
    for (size_t i = 0; i < COUNT; i++)
        keeps[i] = rows[51 * i] > rows[51 * i + 50];
    check_both((ups_select_desc){UPS_STRUCT, .code = &code}, true,
               (sample){COUNT, SIZE, 2, (const char *)rows, NULL, keeps});
}

TEST(select_takes_its_count_from_memory)
{
    enum { BOUND = 200003 };
    const ups_plan plan = partition_plan((ups_select_desc){UPS_I32, .reverse = true});
    int32_t *items = memcpy(on_host(BOUND * sizeof *items), (int32_t[]){5, 6, 7}, 12);
    ups_select_args args = {on_device(NULL, BOUND * sizeof *items),
                            on_device(items, BOUND * sizeof *items),
                            on_device(memcpy(on_host(BOUND), "\1\0\1\1", 4), BOUND),
                            BOUND,
                            .kept = on_device(NULL, 8),
                            .count_at = ARRAY(uint64_t, BOUND + 1)};
    assert_fault(ups_partition_with(plan, &args), plan, "count");
    assert_untouched(args.out);
    assert_untouched(args.kept);
    args.count_at = ARRAY(uint64_t, 0);
    assert_ok(ups_partition_with(plan, &args));
    assert_holds(args.kept, uint64_t, 0);
    assert_untouched(args.out);

    args.count_at = ARRAY(uint64_t, 3);
    assert_ok(ups_plan_workspace_size(plan, BOUND, &args.workspace.bytes));
    args.workspace.memory = on_device(NULL, args.workspace.bytes);
    assert_ok(ups_partition_with(plan, &args));
    assert_holds(args.kept, uint64_t, 2);
    assert_only_starts_with(args.out, BOUND * sizeof *items, (int32_t[]){7, 5, 6}, 12);
    fetch(args.workspace.memory);
}

TEST(select_refuses_bad_descriptors_and_runs)
{
    const ups_code odd = {.transform = "x % 2"};
    const struct {
        ups_select_desc desc;
        const char *words;
    } cases[] = {
        {{UPS_DEFAULT}, "type"},
        {{UPS_STRUCT}, "components"},
        {{UPS_U32, 1 << 22}, "16 MiB"},
        {{UPS_U32, -1}, "components"},
        {{UPS_U32, .flag_type = UPS_F32}, "flag_type"},
        {{UPS_U32, .index_type = UPS_U16}, "index_type"},
        {{UPS_U32, .capacity = SIZE_MAX}, "capacity"},
        {{UPS_U32, .code = &(ups_code){.source = ""}}, "code.transform"},
        {{UPS_U32, 2, .code = &odd}, "struct"},
        {{UPS_U32, .reserved = {1}}, "reserved"},
    };
    ups_plan plan;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(ups_plan_select(&plan, device, &cases[i].desc), UPS_ERROR_ARGUMENT,
                       cases[i].words);
    assert_refused(
        ups_plan_select(&plan, device,
                        &(ups_select_desc){UPS_U8, .code = &(ups_code){.transform = "nonsense"}}),
        UPS_ERROR_COMPILE, "nonsense");

    char *a = on_device(NULL, 256);
    char *b = a + 64;
    char *c = a + 128;
    const struct {
        ups_select_args args;
        const char *words;
    } runs[] = {
        {{a, a, c, 8}, "`out` overlaps `in`"},
        {{a, b, a + 31, 8}, "`out` overlaps `flags`"},
        {{a, b, c, 8, .kept = (uint64_t *)b}, "`kept` overlaps `in`"},
        {{a, b, c, 8, .kept = (uint64_t *)(c + 36)}, "`kept`"},
        {{a + 1, b, c, 8}, "aligned"},
        {{NULL, b, c, 8}, "`out` is NULL"},
        {{a, NULL, c, 8}, "`in` is NULL"},
        {{a, b, NULL, 8}, "`flags` is NULL"},
        {{a, b, c, 8, .rest = c + 64}, "partition"},
    };
    plan = select_plan((ups_select_desc){UPS_U32});
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        assert_refused(ups_select_with(plan, &runs[i].args), UPS_ERROR_ARGUMENT, runs[i].words);
    assert_refused(ups_partition(plan, a, NULL, b, c, 8, NULL), UPS_ERROR_HANDLE, "select");
    plan = partition_plan((ups_select_desc){UPS_I32, .reverse = true});
    assert_refused(ups_partition_with(plan, &(ups_select_args){a, b, c, 8, .rest = a + 4}),
                   UPS_ERROR_ARGUMENT, "`rest` overlaps");
    plan = select_plan((ups_select_desc){.index_type = UPS_I32});
    assert_refused(ups_select(plan, a, NULL, NULL, c, (size_t)1 << 31, NULL), UPS_ERROR_ARGUMENT,
                   "too many");
    assert_untouched(a);
}

/* Select, encode, decode and sum, each with the count that the one before left on the device. */
TEST(select_starts_a_pipeline_that_fits_one_graph)
{
    enum { COUNT = 100003, BYTES = COUNT * sizeof(uint32_t) };
    uint32_t *items = on_host(BYTES);
    for (size_t i = 0; i < COUNT; i++)
        items[i] = (uint32_t)(i / 100 + random_below(2));
    uint8_t *flags = on_host(COUNT);
    void *in = on_device(items, BYTES);
    void *marks = on_device(NULL, COUNT);
    void *kept = on_device(NULL, BYTES);
    void *values = on_device(NULL, BYTES);
    void *lengths = on_device(NULL, 2 * BYTES);
    void *again = on_device(NULL, BYTES);
    uint64_t *counts = on_device(NULL, 4 * sizeof *counts);
    const ups_plan plans[] = {
        select_plan((ups_select_desc){UPS_U32}), encode_plan((ups_runs_desc){UPS_U32}),
        decode_plan((ups_runs_desc){UPS_U32}), reduce_plan((ups_reduce_desc){UPS_U32, UPS_U64})};
    ups_stream stream = new_stream();
    void *graph = NULL;
    for (size_t round = 0; round < 4; round++) {
        uint64_t wanted[4] = {0};
        for (size_t i = 0, last = SIZE_MAX; i < COUNT; i++) {
            flags[i] = random_below(3) >= (round + 1) % 4;
            wanted[0] = wanted[2] += flags[i];
            wanted[1] += flags[i] && items[i] != last;
            wanted[3] += flags[i] * items[i];
            last = flags[i] ? items[i] : last;
        }
        assert_ok(ups_upload(device, marks, flags, COUNT, stream));
        const bool captures = on_gpu() && round == 1;
        if (captures)
            begin_capture(stream);
        if (!graph) {
            assert_ok(ups_select(plans[0], kept, counts, in, marks, COUNT, stream));
            assert_ok(ups_run_length_encode_with(
                plans[1], &(ups_runs_args){values, lengths, kept, COUNT, stream, counts + 1,
                                           .count_at = counts}));
            assert_ok(ups_run_length_decode_with(
                plans[2], &(ups_decode_args){again, COUNT, values, lengths, COUNT, stream,
                                             counts + 2, counts + 1}));
            assert_ok(ups_reduce_with(plans[3], &(ups_reduce_args){.result = counts + 3,
                                                                   .in = again,
                                                                   .count = COUNT,
                                                                   .stream = stream,
                                                                   .count_at = counts + 2}));
        }
        if (captures) {
            size_t nodes;
            graph = end_capture(stream, &nodes);
        }
        if (graph)
            replay(graph, stream);
        assert_ok(ups_stream_wait(device, stream));
        assert_memory_equal(fetch(counts), wanted, sizeof wanted);
        assert_memory_equal(fetch(again), fetch(kept), wanted[0] * sizeof *items);
    }
    if (graph)
        destroy_graph(graph);
}
