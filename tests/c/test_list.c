/* List ranking. */
#include "cuda_calls.h"

DEFINE_PLAN_MAKER(list_plan, ups_list_rank_desc, ups_plan_list_rank)

typedef enum course { SHUFFLED, FORWARD, BACKWARD, STRIDED, COURSES } course;

/* The nodes in the order of the list. */
static int64_t *order_for(course how, size_t count)
{
    int64_t *order = on_host(count * sizeof *order);
    for (size_t i = 0, node = 0; i < count; i++) {
        const size_t swapped = how == SHUFFLED ? random_below(i + 1) : i;
        order[i] = swapped < i ? order[swapped] : 0;
        order[swapped] = (int64_t)(how == BACKWARD ? count - 1 - i : how == STRIDED ? node : i);
        node = node + 64 < count ? node + 64 : node % 64 + 1;
    }
    return order;
}

static int64_t *links_of(const int64_t *order, size_t count)
{
    int64_t *next = on_host(count * sizeof *next);
    for (size_t i = 0; i < count; i++)
        next[order[i]] = i + 1 < count ? order[i + 1] : -1;
    return next;
}

static void *narrowed(const int64_t *numbers, size_t count, size_t size)
{
    char *items = on_host(count * size);
    for (size_t i = 0; i < count; i++)
        memcpy(items + i * size, &numbers[i], size);
    return items;
}

static ups_list_rank_args args_for(ups_list_rank_desc desc, const int64_t *next, int64_t head,
                                   size_t count)
{
    const size_t size = ups_type_size(desc.index_type);
    const size_t bytes = count * desc.value_bytes;
    return (ups_list_rank_args){
        .ranks = often_shifted(size, NULL, count * size),
        .next = often_shifted(size, narrowed(next, count, size), count * size),
        .head = desc.finds_head ? 0 : (size_t)head,
        .count = count,
        .values_out = bytes ? often_shifted(1, NULL, bytes) : NULL,
        .values = bytes ? often_shifted(1, random_bytes(bytes), bytes) : NULL,
        .order = often_shifted(size, NULL, count * size),
    };
}

static void check_list(ups_list_rank_desc desc, course how, size_t count)
{
    const size_t size = ups_type_size(desc.index_type);
    const int64_t *order = order_for(how, count);
    int64_t *ranks = on_host(count * sizeof *ranks);
    for (size_t i = 0; i < count; i++)
        ranks[order[i]] = (int64_t)i;
    ups_list_rank_args args = args_for(desc, links_of(order, count), order[0], count);
    const ups_plan plan = list_plan(desc);
    if (desc.value_bytes && random_below(2))
        args.ranks = NULL;
    if (random_below(2)) {
        assert_ok(ups_plan_workspace_size(plan, count, &args.workspace.bytes));
        args.workspace.memory = on_device(NULL, args.workspace.bytes);
    }
    assert_ok(ups_list_rank_with(plan, &args));
    assert_ok(ups_plan_check(plan, NULL));
    assert_memory_equal(fetch(args.order), narrowed(order, count, size), count * size);
    if (args.ranks)
        assert_memory_equal(fetch(args.ranks), narrowed(ranks, count, size), count * size);
    if (args.workspace.memory)
        fetch(args.workspace.memory);
    const char *values = args.values ? fetch(args.values) : NULL;
    const char *got = args.values ? fetch(args.values_out) : NULL;
    for (size_t i = 0, bytes = desc.value_bytes; got && i < count; i++)
        assert_memory_equal(got + i * bytes, values + (size_t)order[i] * bytes, bytes);
    release_all();
}

TEST(list_of_three_or_none)
{
    const ups_plan plan = list_plan((ups_list_rank_desc){.value_bytes = 1});
    const ups_list_rank_args args = {on_device(NULL, 12),
                                     ARRAY(int32_t, -1, 2, 0),
                                     1,
                                     3,
                                     .values_out = on_device(NULL, 3),
                                     .values = on_device("cab", 3)};
    assert_ok(ups_list_rank_with(plan, &args));
    assert_holds(args.ranks, int32_t, 2, 0, 1);
    assert_holds(args.values_out, char, 'a', 'b', 'c');
    assert_ok(ups_list_rank(plan, NULL, NULL, 0, 0, NULL));
}

TEST(list_of_every_length_and_course)
{
    static const size_t value_bytes[] = {0, 4, 3, 0, 16};
    size_t round = 0;
    for (size_t count = 1; count < 40000;
         count += 1 + random_below(on_gpu() ? 3 * count : count), round++)
        check_list(
            (ups_list_rank_desc){UPS_I32 + random_below(4), value_bytes[round % 5], round % 3 == 0},
            round % COURSES, count);
    check_list((ups_list_rank_desc){UPS_I64, .finds_head = true}, SHUFFLED, 300007);
}

TEST(list_of_a_million)
{
    check_list((ups_list_rank_desc){UPS_I32}, SHUFFLED, (1 << 20) + 3);
}

TEST(list_that_is_not_whole_is_a_fault)
{
    enum { LOOP, RING, SELF, SKIP, CUT, APART, BEYOND, NEGATIVE, STAR, NOISE, FLAWS };
    for (int round = 0; round < 3 * FLAWS; round++) {
        const size_t count = (size_t[]){8, 300, 9001}[round / FLAWS];
        const ups_list_rank_desc desc = {round % 3 ? UPS_I32 : UPS_U64, 4, round % 4 == 0};
        const int flaw = round % FLAWS;
        const int64_t *order = order_for(SHUFFLED, count);
        int64_t *next = links_of(order, count);
        const size_t at = 1 + random_below(count - 4);
        const int64_t links[FLAWS] = {
            [SELF] = order[at], order[at + 2], -1, -1, (int64_t)count, -2};
        next[order[at]] = flaw <= RING ? order[at + 1] : links[flaw];
        if (flaw <= RING || flaw == APART)
            next[order[count - 1]] = order[flaw == RING ? 0 : at + 1];
        for (size_t i = 0; flaw >= STAR && i < count; i++)
            next[i] = flaw == STAR ? order[at] : (int64_t)random_below(count);

        const ups_plan plan = list_plan(desc);
        const ups_list_rank_args args = args_for(desc, next, order[0], count);
        assert_fault(ups_list_rank_with(plan, &args), plan, "cycle");
        assert_untouched(args.ranks);
        assert_untouched(args.order);
        assert_untouched(args.values_out);
        release_all();
    }
}

TEST(list_replays_in_a_graph)
{
    enum { COUNT = 5000 };
    skip_unless(on_gpu());
    const ups_list_rank_desc desc = {UPS_I64, 8, true};
    const ups_plan plan = list_plan(desc);
    ups_list_rank_args args = args_for(desc, links_of(order_for(FORWARD, COUNT), COUNT), 0, COUNT);
    args.stream = new_stream();
    size_t nodes;
    begin_capture(args.stream);
    assert_ok(ups_list_rank_with(plan, &args));
    void *graph = end_capture(args.stream, &nodes);
    for (int round = 0; round < 2; round++) {
        const int64_t *order = order_for(SHUFFLED, COUNT);
        const size_t bytes = COUNT * sizeof *order;
        assert_ok(
            ups_upload(device, (void *)args.next, links_of(order, COUNT), bytes, args.stream));
        replay(graph, args.stream);
        assert_ok(ups_plan_check(plan, args.stream));
        assert_memory_equal(fetch(args.order), order, bytes);
    }
    destroy_graph(graph);
}

TEST(list_refuses_bad_descriptors_and_runs)
{
    ups_plan plan;
    assert_refused(ups_plan_list_rank(&plan, device, &(ups_list_rank_desc){UPS_I16}),
                   UPS_ERROR_ARGUMENT, "32- or 64-bit");
    char *memory = on_device(NULL, 96);
    const struct {
        ups_list_rank_desc desc;
        ups_list_rank_args args;
        const char *words;
    } cases[] = {
        {{0}, {memory, memory + 12, 0, 4}, "overlaps `next`"},
        {{0}, {memory, memory + 32, 0, 4, .order = memory}, "overlaps `order`"},
        {{0}, {memory + 1, memory + 32, 0, 4}, "aligned"},
        {{0}, {memory, NULL, 0, 4}, "`next` is NULL"},
        {{0}, {memory, memory + 32, 4, 4}, "`head` is 4"},
        {{0}, {memory, memory + 32, 0, INT32_MAX}, "too many"},
        {{0}, {memory, memory + 32, 0, 4, .values_out = memory + 64}, "value_bytes"},
        {{0}, {memory, memory + 32, 0, 4, .workspace = {memory + 64, 16}}, "workspace"},
        {{.value_bytes = 4}, {memory, memory + 32, 0, 4, .values_out = memory + 64}, "is NULL"},
        {{.finds_head = true}, {memory, memory + 32, 1, 4}, "left 0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(ups_list_rank_with(list_plan(cases[i].desc), &cases[i].args),
                       UPS_ERROR_ARGUMENT, cases[i].words);
    assert_untouched(memory);
}
