/* Gather and scatter. */
#include "cuda_calls.h"
#include "reference.h"

typedef enum kind { GATHER, SCATTER, DISTINCT } kind;
typedef enum pattern { RANDOM, SHUFFLED, RISING, RUNS, STRIDED } pattern;

#define FOR_EACH_KIND(how) for (kind how = GATHER; (how) <= DISTINCT; (how)++)

typedef struct trial {
    kind how;
    size_t item_bytes;
    ups_type index_type;
    size_t count, places;
    pattern pattern;
    size_t in_shift, out_shift;
    size_t bad;    /* Indices to put out of range. */
    size_t unused; /* Indices past the count at `count_at`. */
} trial;

static ups_plan plan_for(kind how, size_t item_bytes, ups_type index_type)
{
    ups_plan plan;
    if (how == GATHER)
        assert_ok(ups_plan_gather(&plan, device, &(ups_gather_desc){item_bytes, index_type}));
    else
        assert_ok(ups_plan_scatter(&plan, device,
                                   &(ups_scatter_desc){item_bytes, index_type, how == DISTINCT}));
    return hold_plan(plan);
}

static ups_status move(kind how, ups_plan plan, ups_scatter_args args)
{
    if (how != GATHER)
        return ups_scatter_with(plan, &args);
    return ups_gather_with(plan, &(ups_gather_args){args.out, args.in, args.out_count, args.indices,
                                                    args.count, args.stream, args.count_at});
}

static ups_status move_and_check(kind how, ups_plan plan, ups_scatter_args args)
{
    const ups_status status = move(how, plan, args);
    return status != UPS_OK ? status : ups_plan_check(plan, args.stream);
}

/* Shuffled and rising indices are distinct, and need a count of at most the places. */
static uint64_t *indices_for(trial t)
{
    uint64_t *indices = on_host((t.count + 1) * sizeof *indices);
    for (size_t i = 0; i < t.count; i++) {
        if (t.pattern == RANDOM)
            indices[i] = random_below(t.places);
        else if (t.pattern == STRIDED)
            indices[i] = random_below(t.places) / 1024 * 1024;
        else
            indices[i] = (t.pattern == RUNS ? i / 77 * 77 : i) * t.places / t.count;
    }
    for (size_t i = 1; t.pattern == SHUFFLED && i < t.count; i++) {
        const size_t other = random_below(i + 1);
        const uint64_t index = indices[i];
        indices[i] = indices[other];
        indices[other] = index;
    }
    const uint64_t far = (uint64_t)1 << (ups_type_size(t.index_type) == 4 ? 31 : 32);
    const uint64_t bad[] = {t.places, UINT64_MAX, far};
    for (size_t k = 0; k < t.bad; k++)
        indices[k ? random_below(t.count) : t.count - 1] = bad[k % COUNT_OF(bad)];
    return indices;
}

static void check_move(trial t)
{
    const size_t size = t.item_bytes;
    const size_t in_bytes = (t.how == GATHER ? t.places : t.count) * size;
    const size_t out_bytes = (t.how == GATHER ? t.count : t.places) * size;
    const size_t index_bytes = ups_type_size(t.index_type);
    const uint64_t *indices = indices_for(t);
    const char *in = random_bytes(in_bytes);
    char *wanted = random_bytes(out_bytes);
    void *out = on_device_at(t.out_shift, wanted, out_bytes);
    void *typed = on_host(t.count * index_bytes + 1);
    for (size_t i = 0; i < t.count; i++) {
        write_number(t.index_type, typed, i, (number){.bits = indices[i]});
        if (indices[i] < t.places && i < t.count - t.unused)
            memcpy(wanted + (t.how == GATHER ? i : indices[i]) * size,
                   in + (t.how == GATHER ? indices[i] : i) * size, size);
    }

    const ups_scatter_args args = {
        out,
        t.places,
        on_device_at(t.in_shift, in, in_bytes),
        on_device_at(random_below(4) * index_bytes, typed, t.count * index_bytes),
        t.count,
        .count_at = t.unused ? ARRAY(uint64_t, t.count - t.unused) : NULL};
    const ups_status status = move_and_check(t.how, plan_for(t.how, size, t.index_type), args);
    if (t.bad)
        assert_refused(status, UPS_ERROR_DATA, "an index is");
    else
        assert_ok(status);
    assert_memory_equal(fetch(out), wanted, out_bytes);
    release_all();
}

TEST(gather_and_scatter_of_a_few_items)
{
    const void *in = ARRAY(int32_t, 10, 11, 12, 13);
    const void *indices = ARRAY(int32_t, 3, 0, 3, 1);
    void *out = ARRAY(int32_t, 7, 7, 7, 7);
    assert_ok(ups_scatter(plan_for(SCATTER, 4, UPS_I32), out, 4, in, indices, 4, NULL));
    assert_holds(out, int32_t, 11, 13, 7, 12);
    assert_ok(ups_gather(plan_for(GATHER, 4, UPS_I32), out, in, 4, indices, 4, NULL));
    assert_holds(out, int32_t, 13, 10, 13, 11);

    FOR_EACH_KIND(how)
    {
        const ups_plan plan = plan_for(how, 4, UPS_I32);
        assert_ok(move_and_check(how, plan, (ups_scatter_args){0}));
        const ups_scatter_args nowhere = {how == GATHER ? out : NULL, 0, how == GATHER ? NULL : in,
                                          indices, 4};
        assert_refused(move_and_check(how, plan, nowhere), UPS_ERROR_DATA, "index");
        assert_holds(out, int32_t, 13, 10, 13, 11);
    }
}

TEST(gather_and_scatter_of_any_size_at_any_address)
{
    static const size_t sizes[] = {1, 2, 3, 4, 7, 8, 12, 15, 16, 24, 100, 1040};
    static const size_t shifts[] = {0, 1, 2, 4, 8, 0};
    for (size_t s = 0; s < COUNT_OF(sizes); s++)
        FOR_EACH_KIND(how)
        {
            for (size_t round = 0; round < COUNT_OF(shifts); round++) {
                const size_t count = round == 0 ? 1 : 1 + random_below(30000 / (sizes[s] + 8));
                const size_t spare = random_below(round % 2 ? 10 : 8 * count);
                check_move((trial){how, sizes[s], UPS_I32 + s % 4, count,
                                   how == DISTINCT ? count + spare : 1 + spare,
                                   how == DISTINCT ? SHUFFLED : RANDOM,
                                   .in_shift = round % 2 ? shifts[round] : 0,
                                   .out_shift = round % 2 ? 0 : shifts[round]});
            }
        }
}

TEST(gather_and_scatter_of_many_items_in_every_pattern)
{
    static const size_t places[] = {1, 5003, 150001, 200003, 2500009};
    for (size_t p = 0; p < COUNT_OF(places); p++)
        for (pattern order = RANDOM; order <= STRIDED; order++)
            FOR_EACH_KIND(how)
            {
                const bool distinct = places[p] >= 150001 && (order == SHUFFLED || order == RISING);
                if (how != DISTINCT || distinct)
                    check_move((trial){how, p % 2 ? 8 : 4, p % 2 ? UPS_U32 : UPS_U64, 150001,
                                       places[p], order});
            }
    FOR_EACH_KIND(how)
    {
        check_move((trial){how, 1040, UPS_U64, 1500, 2000, how == DISTINCT ? SHUFFLED : RANDOM});
    }
}

TEST(gather_and_scatter_skip_and_report_bad_indices)
{
    for (ups_type type = UPS_I32; type <= UPS_U64; type++)
        FOR_EACH_KIND(how)
        {
            check_move((trial){how, 4, type, 33, 40, SHUFFLED, .bad = 1});
            check_move((trial){how, 4, type, 50, 4000, SHUFFLED, .bad = 9});
            check_move((trial){how, 4, type, 20011, 400009, SHUFFLED, .bad = 9});
            check_move((trial){how, 4, type, 70001, 300007, SHUFFLED, .bad = 500});
            check_move((trial){how, 4, type, 70001, 70001, RISING, .bad = 1});
        }
}

TEST(gather_and_scatter_take_their_count_from_memory)
{
    FOR_EACH_KIND(how)
    {
        const ups_plan plan = plan_for(how, 4, UPS_I32);
        ups_scatter_args args = {ARRAY(int32_t, 7, 7, 7),  3, ARRAY(int32_t, 1, 2, 3),
                                 ARRAY(int32_t, 1, 0, -1), 3, new_stream(),
                                 ARRAY(uint64_t, 4)};
        assert_refused(move_and_check(how, plan, args), UPS_ERROR_DATA, "must bound it");
        assert_holds(args.out, int32_t, 7, 7, 7);
        args.count_at = ARRAY(uint64_t, 2);
        assert_ok(move_and_check(how, plan, args));
        assert_holds(args.out, int32_t, 2, 1, 7);
        check_move((trial){how, 4, UPS_I32, 40009, 50021, SHUFFLED, .unused = 30011});
        check_move((trial){how, 4, UPS_I32, 40009, 50021, SHUFFLED, .unused = 40009});
    }
}

TEST(gather_and_scatter_replay_in_a_graph)
{
    skip_unless(on_gpu());
    FOR_EACH_KIND(how)
    {
        const ups_plan plan = plan_for(how, 4, UPS_I32);
        uint64_t *count = ARRAY(uint64_t, 3);
        const ups_scatter_args args = {ARRAY(int32_t, 7, 7, 7),
                                       3,
                                       ARRAY(int32_t, 1, 2, 3),
                                       ARRAY(int32_t, 1, 0, 2),
                                       3,
                                       new_stream(),
                                       count};
        size_t nodes;
        begin_capture(args.stream);
        assert_ok(move(how, plan, args));
        void *graph = end_capture(args.stream, &nodes);
        replay(graph, args.stream);
        assert_ok(ups_plan_check(plan, args.stream));
        assert_holds(args.out, int32_t, 2, 1, 3);
        assert_ok(ups_upload(device, args.out, (int32_t[]){7, 7, 7}, 12, args.stream));
        assert_ok(ups_upload(device, count, &(uint64_t){2}, sizeof *count, args.stream));
        replay(graph, args.stream);
        assert_ok(ups_plan_check(plan, args.stream));
        assert_holds(args.out, int32_t, 2, 1, 7);
        destroy_graph(graph);
    }
}

TEST(scatter_works_in_a_workspace_and_needs_none_if_distinct)
{
    enum { COUNT = 100000 };
    size_t bytes;
    assert_ok(ups_plan_workspace_size(plan_for(DISTINCT, 4, UPS_I32), COUNT, &bytes));
    assert_int_equal(bytes, 0);
    const ups_plan plan = plan_for(SCATTER, 4, UPS_I32);
    const size_t held = describe(plan).scratch_bytes;
    assert_ok(ups_plan_workspace_size(plan, COUNT, &bytes));
    assert_true(bytes <= 8 * COUNT);

    int32_t *items = on_host(COUNT * sizeof *items);
    for (int32_t i = 0; i < COUNT; i++)
        items[i] = i;
    ups_scatter_args args = {ARRAY(int32_t, 7, 7),
                             2,
                             on_device(items, COUNT * sizeof *items),
                             filled(&(int32_t){1}, 4, COUNT),
                             COUNT,
                             .workspace = {on_device(NULL, bytes), bytes}};
    assert_ok(move_and_check(SCATTER, plan, args));
    assert_holds(args.out, int32_t, 7, COUNT - 1);
    assert_int_equal(describe(plan).scratch_bytes, held);
    fetch(args.workspace.memory);

    args.workspace = (ups_workspace){(void *)args.in, 16};
    assert_refused(ups_scatter_with(plan, &args), UPS_ERROR_ARGUMENT, "overlaps");
    args.workspace = (ups_workspace){.allocator = &(ups_allocator){0}};
    assert_refused(ups_scatter_with(plan, &args), UPS_ERROR_ARGUMENT, "allocator");
}

TEST(gather_and_scatter_refuse_bad_descriptors_and_runs)
{
    ups_plan plan;
    assert_refused(ups_plan_gather(&plan, device, &(ups_gather_desc){0, UPS_I32}),
                   UPS_ERROR_ARGUMENT, "item_bytes");
    assert_refused(ups_plan_gather(&plan, device, &(ups_gather_desc){4}), UPS_ERROR_ARGUMENT,
                   "index_type");
    assert_refused(ups_plan_scatter(&plan, device, &(ups_scatter_desc){4, UPS_U16}),
                   UPS_ERROR_ARGUMENT, "32- or 64-bit");
    assert_refused(
        ups_plan_scatter(&plan, device, &(ups_scatter_desc){4, UPS_I32, false, SIZE_MAX}),
        UPS_ERROR_ARGUMENT, "capacity");

    char *memory = on_device(NULL, 96);
    const struct {
        ups_scatter_args args;
        const char *words;
    } cases[] = {
        {{memory, 4, memory + 12, memory + 64, 4}, "overlaps `in`"},
        {{memory, 4, memory + 32, memory, 4}, "overlaps `indices`"},
        {{memory, 4, memory + 32, memory + 66, 4}, "aligned"},
        {{memory, 4, NULL, memory + 64, 4}, "`in` is NULL"},
        {{memory, SIZE_MAX, memory + 32, memory + 64, 4}, "1 TiB"},
    };
    FOR_EACH_KIND(how)
    {
        plan = plan_for(how, 4, UPS_I32);
        for (size_t i = 0; i < COUNT_OF(cases); i++)
            assert_refused(move(how, plan, cases[i].args), UPS_ERROR_ARGUMENT, cases[i].words);
    }
    assert_refused(move(GATHER, plan, cases[0].args), UPS_ERROR_HANDLE, "gather");
    const size_t half = (size_t)1 << 32; /* Its square wraps to 0. */
    assert_refused(ups_gather(plan_for(GATHER, half, UPS_I32), NULL, memory, half, NULL, 0, NULL),
                   UPS_ERROR_ARGUMENT, "1 TiB");
    assert_untouched(memory);
}
