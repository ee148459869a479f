/* Top-k and the k-th key, against the head of a plain stable sort. */
#include "cuda_calls.h"
#include "keys.h"

#include <math.h>

DEFINE_PLAN_MAKER(topk_plan, ups_topk_desc, ups_plan_topk)

/* Keys, and their order. A plan that is not for rows has one. */
typedef struct table {
    ups_topk_desc desc;
    ups_plan plan;
    size_t count, rows, pitch;
    const char *keys;
    const void *on_device;
    size_t *order;
} table;

static table table_of(ups_topk_desc desc, const char *keys, size_t count, size_t rows, size_t pitch)
{
    const size_t size = ups_type_size(desc.type);
    size_t *bounds = on_host((2 * rows + 1) * sizeof *bounds);
    for (size_t i = 0; i <= 2 * rows; i++)
        bounds[i] = i / 2 * pitch + i % 2 * count;
    const ups_sort_desc sort = {desc.type, .descending = !desc.smallest};
    return (table){desc,
                   topk_plan(desc),
                   count,
                   rows,
                   pitch,
                   keys,
                   often_shifted(size, keys, rows * pitch * size),
                   sorted_order(sort, keys, bounds, 2 * rows)};
}

static table random_table(ups_topk_desc desc, spread shape, size_t count, size_t rows)
{
    const size_t pitch = count + (desc.in_rows ? random_below(2) * random_below(9) : 0);
    return table_of(desc, random_keys(desc.type, shape, rows * pitch, 0), count, rows, pitch);
}

static size_t results_of(const table *all, size_t k)
{
    return all->desc.only_kth ? 1 : k;
}

/* The outputs have room for one more result, which must stay as it is. */
static ups_topk_args args_for(const table *all, size_t k)
{
    const size_t size = ups_type_size(all->desc.type);
    const size_t index_size = ups_type_size(all->desc.index_type);
    const size_t room = all->rows * results_of(all, k) + 1;
    return (ups_topk_args){
        .out = index_size && random_below(4) == 0 ? NULL : often_shifted(size, NULL, room * size),
        .indices = index_size ? often_shifted(index_size, NULL, room * index_size) : NULL,
        .in = all->on_device,
        .count = all->count,
        .k = k,
        .rows = all->desc.in_rows ? all->rows : 0,
        .pitch = all->pitch > all->count ? all->pitch : 0,
    };
}

static void assert_results(const table *all, const ups_topk_args *args)
{
    const size_t size = ups_type_size(all->desc.type);
    const size_t index_size = ups_type_size(all->desc.index_type);
    const size_t each = results_of(all, args->k);
    const size_t results = all->rows * each;
    char *keys = on_host(results * size + 1);
    char *indices = on_host(results * index_size + 1);
    for (size_t i = 0; i < results; i++) {
        const size_t start = i / each * all->pitch;
        const size_t place = all->order[start + args->k - each + i % each];
        memcpy(keys + i * size, all->keys + place * size, size);
        memcpy(indices + i * index_size, &(uint64_t){place - start}, index_size);
    }
    assert_ok(ups_plan_check(all->plan, args->stream));
    if (args->indices)
        assert_only_starts_with(args->indices, (results + 1) * index_size, indices,
                                results * index_size);
    if (args->out)
        assert_only_starts_with(args->out, (results + 1) * size, keys, results * size);
}

static void check(const table *all, size_t k)
{
    ups_topk_args args = args_for(all, k);
    size_t most;
    assert_ok(ups_plan_workspace_size(all->plan, all->rows * all->count, &most));
    assert_ok(ups_topk_workspace_size(all->plan, &args, &args.workspace.bytes));
    assert_true(args.workspace.bytes <= most);
    if (args.workspace.bytes > 0 && random_below(2))
        args.workspace.memory = on_device(NULL, args.workspace.bytes);
    assert_ok(ups_topk_with(all->plan, &args));
    assert_results(all, &args);
    if (args.workspace.memory)
        fetch(args.workspace.memory); /* For its guard bytes. */
}

static size_t up_to(size_t most)
{
    const size_t drawn = 1 + (size_t)exp2(log2((double)most) * (double)random_below(1001) / 1000);
    return drawn < most ? drawn : most;
}

static ups_topk_desc in_rows(ups_topk_desc desc)
{
    desc.in_rows = true;
    return desc;
}

static const ups_topk_desc top_f32 = {UPS_F32, UPS_I64};
static const ups_topk_desc kth_f32 = {UPS_F32, UPS_U32, .smallest = true, .only_kth = true};

TEST(topk_is_the_head_of_the_stable_sort)
{
    const ups_plan largest = topk_plan(top_f32);
    void *out = on_device(NULL, 2 * sizeof(float));
    void *indices = on_device(NULL, 2 * sizeof(int64_t));
    assert_ok(ups_topk(largest, out, indices, ARRAY(float, 1, 2, 3), 3, 0, NULL));
    assert_untouched(indices);
    assert_ok(ups_topk(largest, NULL, NULL, NULL, 0, 0, NULL));
    assert_ok(ups_topk(largest, out, indices, ARRAY(float, 4, 9, 9, 1, 9), 5, 2, NULL));
    assert_holds(indices, int64_t, 1, 2);
    assert_ok(ups_topk(largest, out, indices, ARRAY(float, 1, -NAN, 5), 3, 2, NULL));
    assert_holds(out, float, -NAN, 5);
    assert_ok(ups_topk(largest, out, indices, ARRAY(float, -1, -0.0F, 0, 0), 4, 2, NULL));
    assert_holds(out, float, -0.0F, 0);

    void *index = on_device(NULL, sizeof(uint32_t));
    assert_ok(ups_topk(topk_plan(kth_f32), NULL, index, ARRAY(float, 1, NAN, 5), 3, 2, NULL));
    assert_holds(index, uint32_t, 2);
}

TEST(topk_takes_every_type)
{
    static const ups_type index_types[] = {UPS_I32, UPS_DEFAULT, UPS_U64};
    for (ups_type type = UPS_I8; type <= UPS_F64; type++) {
        const ups_topk_desc desc = {type, index_types[type % 3], type % 2, .most_k = 500};
        for (size_t i = 0; i < 6; i++) {
            const size_t count = i < 2 ? 1 + i * 64 : i < 4 ? up_to(50000) : 50000 + up_to(20000);
            const table all = random_table(desc, i % 2 ? SPECIAL : UNIFORM, count, 1);
            check(&all, up_to(count < 500 ? count : 500));
            release_all();
        }
    }
}

static const ups_topk_desc common[] = {
    {UPS_F32, UPS_I64},           {UPS_F32, UPS_U32, .smallest = true, .only_kth = true},
    {UPS_F64, .smallest = true},  {UPS_I8, UPS_U32},
    {UPS_BF16, .only_kth = true}, {UPS_U64, UPS_U64, .only_kth = true},
};

TEST(topk_takes_any_k_of_any_spread)
{
    for (size_t d = 0; d < COUNT_OF(common); d++) {
        for (spread shape = 0; shape < SPREADS; shape++) {
            const size_t count = shape % 6 == d ? 270000 + up_to(9000) : 3000 + up_to(40000);
            const table all = random_table(common[d], shape, count, 1);
            check(&all, up_to(100));
            check(&all, 1000 + up_to(2000));
            check(&all, shape % 3 ? count / 2 : count + 1 - up_to(100));
            release_all();
        }
    }
}

TEST(topk_takes_rows)
{
    const ups_topk_desc descs[] = {
        in_rows(top_f32), in_rows(kth_f32), {UPS_U8, .in_rows = true, .most_k = 100}};
    static const size_t shapes[][2] = {{1, 70},   {7, 301},   {64, 200},  {65, 40},   {500, 33},
                                       {2500, 9}, {5001, 20}, {30011, 3}, {150001, 2}};
    for (size_t d = 0; d < COUNT_OF(descs); d++) {
        for (size_t i = 0; i < COUNT_OF(shapes); i++) {
            const size_t count = shapes[i][0];
            const size_t most = descs[d].most_k && count > 100 ? 100 : count;
            const table all = random_table(descs[d], random_below(SPREADS), count, shapes[i][1]);
            check(&all, up_to(most < 50 ? most : 50));
            check(&all, most - random_below(most) / 2);
            release_all();
        }
    }
    const ups_topk_args no_rows = {.count = 5, .k = 2};
    assert_ok(ups_topk_with(topk_plan(descs[0]), &no_rows));
}

/* As in src/generic/sampling.h. */
static size_t sampled_place(uint32_t i, uint32_t stretch, uint32_t seed)
{
    uint32_t bits = (i + 1) * 0x9e3779b1U + seed;
    bits = (bits ^ bits >> 15) * 0x85ebca6bU;
    return (size_t)i * stretch + ((uint64_t)(bits ^ bits >> 13) * stretch >> 32);
}

/* Every key that either back end samples is high, or else low. */
TEST(topk_survives_misleading_samples)
{
    enum { COUNT = 1 << 18 };
    for (int sign = -1; sign <= 1; sign += 2) {
        float *keys = (float *)random_keys(UPS_F32, NORMAL, COUNT, 0);
        for (uint32_t seed = 0; seed < 8; seed++)
            for (uint32_t i = 0; i < 1024; i++)
                keys[sampled_place(i, COUNT / 1024, seed)] = (float)sign * (float)(100 + i);
        const table kth = table_of(kth_f32, (const char *)keys, COUNT, 1, COUNT);
        check(&kth, COUNT / 2);
        const table top = table_of(top_f32, (const char *)keys, COUNT, 1, COUNT);
        check(&top, COUNT / 8);
    }
}

TEST(topk_takes_its_count_from_memory)
{
    enum { BOUND = 60000 };
    static const uint64_t cases[][2] = {{30, 30}, {9000, 700}, {45000, 3}, {20000, 9000}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const uint64_t count = cases[i / 2][0];
        const char *keys = random_keys(UPS_F32, ZIPF, BOUND, 0);
        const table all = table_of(i % 2 ? kth_f32 : top_f32, keys, count, 1, BOUND);
        ups_topk_args args = args_for(&all, cases[i / 2][1]);
        args.count = BOUND;
        args.pitch = 0;
        args.count_at = ARRAY(uint64_t, BOUND + 1);
        assert_fault(ups_topk_with(all.plan, &args), all.plan, "above");
        args.count_at = ARRAY(uint64_t, args.k - 1);
        assert_fault(ups_topk_with(all.plan, &args), all.plan, "below k");
        args.count_at = &(uint64_t){args.k - 1};
        assert_refused(ups_topk_with(all.plan, &args), UPS_ERROR_DATA, "below k");
        assert_untouched(args.indices);
        args.count_at = i % 3 ? on_device(&count, sizeof count) : &count;
        assert_ok(ups_topk_with(all.plan, &args));
        assert_results(&all, &args);
        release_all();
    }
}

TEST(topk_replays_in_a_graph)
{
    skip_unless(on_gpu());
    static const size_t cases[][2] = {{500, 5}, {200000, 100}, {200000, 50000}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const table all = random_table(i % 2 ? kth_f32 : top_f32, NORMAL, cases[i / 2][0], 1);
        ups_topk_args args = args_for(&all, cases[i / 2][1]);
        args.stream = new_stream();
        size_t nodes;
        begin_capture(args.stream);
        assert_ok(ups_topk_with(all.plan, &args));
        void *graph = end_capture(args.stream, &nodes);
        replay(graph, args.stream);
        replay(graph, args.stream);
        assert_results(&all, &args);
        destroy_graph(graph);
        release_all();
    }
}

TEST(topk_scratch_grows_with_k)
{
    const size_t count = (size_t)1 << 28;
    const size_t copy = count * sizeof(float);
    size_t bytes;
    const ups_plan few = topk_plan((ups_topk_desc){UPS_F32, UPS_U32, .most_k = 100});
    assert_ok(ups_plan_workspace_size(few, count, &bytes));
    assert_true(bytes < copy / 20);
    assert_ok(ups_plan_workspace_size(topk_plan(kth_f32), count, &bytes));
    assert_true(bytes < copy * 6 / 10);

    const ups_plan any = topk_plan(top_f32);
    const size_t limits[][2] = {{100, copy / 100},
                                {100000, copy / 20},
                                {count, (copy + count * sizeof(int64_t)) / 10 * 11}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        const ups_topk_args args = {.out = &bytes, .count = count, .k = limits[i][0]};
        assert_ok(ups_topk_workspace_size(any, &args, &bytes));
        assert_true(bytes <= limits[i][1]);
    }
    const ups_topk_args too_few = {.count = 1, .k = 2};
    assert_refused(ups_topk_workspace_size(any, &too_few, &bytes), UPS_ERROR_ARGUMENT, "k is 2");
}

TEST(topk_mistakes_are_refused)
{
    const struct {
        ups_topk_desc desc;
        const char *words;
    } descs[] = {
        {{0}, "type"},
        {{UPS_STRUCT}, "type"},
        {{UPS_U32, UPS_U16}, "32- or 64-bit"},
        {{UPS_U32, UPS_F32}, "32- or 64-bit"},
        {{UPS_U32, .capacity = SIZE_MAX}, "capacity"},
        {{UPS_U32, .reserved = {1}}, "reserved"},
    };
    ups_plan plan;
    for (size_t i = 0; i < COUNT_OF(descs); i++)
        assert_refused(ups_plan_topk(&plan, device, &descs[i].desc), UPS_ERROR_ARGUMENT,
                       descs[i].words);

    enum { COUNT = 100000 };
    char *in = on_device(NULL, COUNT * sizeof(float));
    char *out = on_device(NULL, 1024);
    char *indices = on_device(NULL, 1024);
    const ups_plan top = topk_plan(top_f32);
    const ups_plan kth = topk_plan(kth_f32);
    const ups_plan rows = topk_plan((ups_topk_desc){UPS_U8, .in_rows = true, .most_k = 100});
    const struct {
        ups_plan plan;
        ups_topk_args args;
        const char *words;
    } runs[] = {
        {top, {out, indices, in, 3, 4}, "k is 4"},
        {kth, {out, indices, in, 3, 0}, "k is 0"},
        {rows, {out, NULL, in, 200, 101, .rows = 1}, "most_k"},
        {top, {out, NULL, in, 3, 1}, "`indices` is NULL"},
        {top, {out, indices, NULL, 3, 1}, "`in` is NULL"},
        {rows, {NULL, NULL, in, 3, 1, .rows = 1}, "`out` is NULL"},
        {rows, {out, indices, in, 3, 1, .rows = 1}, "`indices` is not for"},
        {top, {out, indices, in, 3, 1, .rows = 2}, "`rows` is not for"},
        {top, {out, indices, in, 3, 1, .pitch = 4}, "`pitch` is not for"},
        {rows, {out, NULL, in, 3, 1, .count_at = &(uint64_t){3}}, "`count_at` is not for"},
        {rows, {out, NULL, in, 3, 1, .rows = 2, .pitch = 2}, "pitch of 2"},
        {rows, {out, NULL, in, 3, 1, .rows = SIZE_MAX / 2}, "1 TiB"},
        {kth, {out, indices, in, ((size_t)1 << 32) + 1, 1}, "64 bits"},
        {top, {in, indices, in, 3, 1}, "overlaps"},
        {top, {out, out, in, 3, 1}, "overlaps"},
        {top, {out, indices + 4, in, 3, 1}, "aligned"},
        {top, {out, indices, in, COUNT, 9, .workspace = {on_device(NULL, 16), 16}}, "workspace"},
        {top, {out, indices, in, 3, 1, .reserved = {1}}, "reserved"},
    };
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        assert_refused(ups_topk_with(runs[i].plan, &runs[i].args), UPS_ERROR_ARGUMENT,
                       runs[i].words);
    assert_untouched(out);
    assert_untouched(indices);
}
