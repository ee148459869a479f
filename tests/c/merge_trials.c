#include "merge_trials.h"

#include "cuda_calls.h"

static size_t key_size(trial t)
{
    return t.desc.type == UPS_STRUCT ? t.desc.code->type.size : ups_type_size(t.desc.type);
}

static size_t key_alignment(trial t)
{
    return t.desc.type == UPS_STRUCT ? t.desc.code->type.alignment : key_size(t);
}

static size_t value_size(trial t)
{
    return t.desc.index_type ? ups_type_size(t.desc.index_type) : t.desc.value_bytes;
}

static char *permuted(const char *items, size_t size, const size_t *order, size_t count)
{
    char *moved = on_host(count * size + 1);
    for (size_t i = 0; i < count; i++)
        memcpy(moved + i * size, items + order[i] * size, size);
    return moved;
}

/* The two inputs one after the other, and the place that each key of the output comes from. */
typedef struct inputs {
    char *keys, *values;
    size_t *order;
} inputs;

static inputs make_inputs(trial t)
{
    const size_t count = t.counts[0] + t.counts[1];
    const ups_sort_desc by = {t.number ? t.number : t.desc.type, t.desc.descending};
    const size_t size = ups_type_size(by.type);
    char *numbers = random_keys(by.type, t.spread, count, 0);
    if (!t.sorts && !t.is_false)
        numbers = permuted(numbers, size,
                           sorted_order(by, numbers, (size_t[]){0, t.counts[0], count}, 2), count);
    const inputs made = {random_bytes(count * key_size(t) + 1),
                         random_bytes(count * value_size(t) + 1),
                         sorted_order(by, numbers, (size_t[]){0, count}, 1)};
    for (size_t i = 0; i < count; i++) {
        memcpy(made.keys + i * key_size(t), numbers + i * size, size);
        if (t.desc.index_type)
            memcpy(made.values + i * value_size(t), &i, value_size(t));
    }
    return made;
}

static uint64_t hash_on(uint64_t hash, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = scrambled(hash + word);
    }
    return hash;
}

/* A sum over the keys, each with its value, that their order does not change. */
static uint64_t checksum(trial t, const char *keys, const char *values)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < t.counts[0] + t.counts[1]; i++) {
        const uint64_t hash = hash_on(0, keys + i * key_size(t), key_size(t));
        sum += hash_on(hash, values + i * value_size(t), value_size(t));
    }
    return sum;
}

static void assert_in_order(ups_plan plan, trial t, const void *array, const char *items,
                            size_t size, const size_t *order)
{
    const char *got = fetch(array);
    for (size_t i = 0; i < t.counts[0] + t.counts[1]; i++)
        if (memcmp(got + i * size, items + order[i] * size, size) != 0)
            fail_msg("item %zu of %zu + %zu is wrong (spread %d): %s", i, t.counts[0], t.counts[1],
                     t.spread, describe(plan).summary);
}

static ups_status run_directly(trial t, ups_plan plan, const ups_merge_args *args)
{
    if (!t.sorts)
        return ups_merge_with(plan, args);
    return ups_merge_sort_with(
        plan, &(ups_merge_sort_args){args->out, args->a, args->a_count, args->stream,
                                     args->values_out, args->a_values, .params = args->params});
}

/* The replay finds the cuts, and all other scratch, as the one before left them. */
static ups_status run_in_graph(trial t, ups_plan plan, ups_merge_args *args)
{
    size_t nodes;
    args->stream = new_stream();
    begin_capture(args->stream);
    assert_ok(run_directly(t, plan, args));
    void *graph = end_capture(args->stream, &nodes);
    const bool in_place = args->out == args->a || args->values_out == args->a_values;
    for (int round = in_place; round < 2; round++)
        replay(graph, args->stream);
    const ups_status status = ups_plan_check(plan, args->stream);
    destroy_graph(graph);
    return status;
}

void check_merge(trial t)
{
    const ups_plan plan = t.sorts ? merge_sort_plan(t.desc) : merge_plan(t.desc);
    const inputs given = make_inputs(t);
    const size_t first = t.counts[0];
    const size_t count = first + t.counts[1];
    const size_t key = key_size(t);
    const size_t value = value_size(t);
    ups_merge_args args = {
        .out = often_shifted(key_alignment(t), NULL, count * key),
        .a = often_shifted(key_alignment(t), given.keys, first * key),
        .a_count = first,
        .b = often_shifted(key_alignment(t), given.keys + first * key, t.counts[1] * key),
        .b_count = t.counts[1],
        .params = t.params,
    };
    if (value > 0)
        args.values_out = often_shifted(t.desc.index_type ? value : 1, NULL, count * value);
    if (t.desc.value_bytes) {
        args.a_values = often_shifted(1, given.values, first * value);
        args.b_values = often_shifted(1, given.values + first * value, t.counts[1] * value);
    }
    if (t.sorts && random_below(2))
        args.out = t.desc.index_type && !t.is_false && random_below(2) ? NULL : (void *)args.a;
    if (t.sorts && args.a_values && random_below(2))
        args.values_out = (void *)args.a_values;
    assert_ok(t.captures ? run_in_graph(t, plan, &args) : run_directly(t, plan, &args));

    if (t.is_false) {
        assert_int_equal(checksum(t, fetch(args.out), value ? fetch(args.values_out) : ""),
                         checksum(t, given.keys, given.values));
    } else {
        if (args.out)
            assert_in_order(plan, t, args.out, given.keys, key, given.order);
        if (value > 0)
            assert_in_order(plan, t, args.values_out, given.values, value, given.order);
    }
    if (args.out != args.a && first > 0)
        assert_memory_equal(fetch(args.a), given.keys, first * key);
}

void check_merge_of(trial t, size_t a_count, size_t b_count)
{
    t.counts[0] = t.sorts ? a_count + b_count : a_count;
    t.counts[1] = t.sorts ? 0 : b_count;
    t.spread = (spread)random_below(SPREADS);
    check_merge(t);
}

static size_t random_count(size_t bits)
{
    return random_below((size_t)2 << random_below(bits));
}

void check_merges(trial t, size_t most)
{
    for (size_t count = 0; count < 4; count++)
        check_merge_of(t, count / 2, count % 2);
    for (int round = 0; round < 4; round++)
        check_merge_of(t, random_count(12), random_count(12));
    check_merge_of(t, most / 2 + 1, most / 2);
    check_merge_of(t, most / 50, most / 2);
    release_all();
}
