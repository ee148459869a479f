#include "sort_trials.h"

#include "reference.h"

static size_t random_length(trial t)
{
    switch (t.cut) {
    case POWER_LAW:
        return t.count / (1 + random_below(t.count)) / 2;
    case TINY:
        return random_below(9);
    case MOSTLY_EMPTY:
        return random_below(20) ? 0 : random_below(200);
    case MEDIUM:
        return random_below((size_t)2 << random_below(14));
    default:
        return random_below(8) ? random_below(40) : random_below(t.count);
    }
}

/* Lists 0, the offsets and the count, and returns the number of stretches between them. */
static size_t random_bounds(trial t, size_t **bounds)
{
    const size_t most = t.desc.of == UPS_SORT_WHOLE ? 1 : t.count + 3;
    size_t *list = *bounds = on_host((most + 1) * sizeof *list);
    size_t count = 0;
    list[0] = 0;
    if (t.desc.of == UPS_SORT_ROWS) {
        for (; list[count] < t.count; count++)
            list[count + 1] = list[count] + t.columns;
        return count;
    }
    if (t.desc.of == UPS_SORT_SEGMENTS) {
        const size_t margin = t.count % 2 ? t.count / 8 : 0;
        list[++count] = margin;
        for (; count + 1 < most && list[count] < t.count - margin; count++) {
            const size_t end = list[count] + random_length(t);
            list[count + 1] = end < t.count - margin ? end : t.count - margin;
        }
    }
    list[++count] = t.count;
    return count;
}

/* Bare floats may have their zeros and NaNs in any order, so long as all keep their bits. */
static void assert_same_floats(ups_sort_desc desc, const char *got, const char *wanted,
                               size_t count)
{
    const size_t size = ups_type_size(desc.type);
    uint64_t balance = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t a = 0;
        uint64_t b = 0;
        memcpy(&a, got + i * size, size);
        memcpy(&b, wanted + i * size, size);
        if (a == b)
            continue;
        balance += scrambled(a) - scrambled(b);
        if (!keys_tie(desc, &a, &b))
            fail_msg("key %zu of %zu has the bits %#zx, not %#zx", i, count, (size_t)a, (size_t)b);
    }
    assert_int_equal(balance, 0);
}

static void assert_same(ups_plan plan, trial t, const char *name, const char *got,
                        const char *wanted, size_t size)
{
    const size_t bytes = (t.count + t.spare) * size;
    for (size_t at = memcmp(got, wanted, bytes) ? 0 : bytes; at < bytes; at++)
        if (got[at] != wanted[at])
            fail_msg("%s %zu of %zu is wrong (spread %d, cut %d, %zu columns): %s", name, at / size,
                     t.count, t.spread, t.cut, t.columns, describe(plan).summary);
}

ups_status sort_and_check(ups_plan plan, ups_sort_args args)
{
    const ups_status status = ups_sort_with(plan, &args);
    return status != UPS_OK ? status : ups_plan_check(plan, args.stream);
}

static void give_offsets(ups_sort_args *args, ups_type type, const size_t *bounds, size_t stretches)
{
    const size_t size = ups_type_size(type);
    void *offsets = on_host(stretches * size);
    for (size_t k = 1; k < stretches; k++)
        write_number(type, offsets, k - 1, (number){.bits = bounds[k]});
    args->offsets = often_shifted(size, offsets, (stretches - 1) * size);
    args->segments = stretches - 2;
}

void check_sort_by(sorter *run, trial t)
{
    const ups_sort_desc desc = t.desc;
    const size_t all = t.count + t.spare;
    const size_t size = ups_type_size(desc.type);
    const size_t value_size = desc.index_type ? ups_type_size(desc.index_type) : desc.value_bytes;
    const char *keys = random_keys(desc.type, t.spread, t.count, t.spare);
    const char *values = random_bytes(all * value_size);
    size_t *bounds;
    const size_t stretches = random_bounds(t, &bounds);

    ups_sort_args args = {.in = often_shifted(size, keys, all * size), all, .columns = t.columns};
    if (!desc.index_type || random_below(3))
        args.out = random_below(2) ? (void *)args.in : often_shifted(size, NULL, all * size);
    if (desc.value_bytes)
        args.values = often_shifted(1, values, all * value_size);
    if (value_size)
        args.values_out = args.values && random_below(2)
                              ? (void *)args.values
                              : often_shifted(args.values ? 1 : value_size, NULL, all * value_size);
    if (desc.of == UPS_SORT_SEGMENTS)
        give_offsets(&args, desc.offset_type ? desc.offset_type : UPS_I64, bounds, stretches);
    if (t.spare)
        args.count_at = ARRAY(uint64_t, t.count);

    char *wanted = fetch(args.out ? args.out : args.in);
    char *wanted_values = value_size ? fetch(args.values_out) : NULL;
    const size_t *order = sorted_order(desc, keys, bounds, stretches);
    for (size_t k = 0; k < stretches; k++) {
        for (size_t i = bounds[k]; i < bounds[k + 1]; i++) {
            const size_t from = order[i];
            const size_t index = from - bounds[k];
            memcpy(wanted + i * size, keys + from * size, size);
            if (value_size)
                memcpy(wanted_values + i * value_size,
                       desc.index_type ? (const char *)&index : values + from * value_size,
                       value_size);
        }
    }

    const ups_plan plan = sort_plan(desc);
    assert_ok(run(plan, args));
    if (args.out && is_float(desc.type) && !value_size)
        assert_same_floats(desc, fetch(args.out), wanted, all);
    else if (args.out)
        assert_same(plan, t, "key", fetch(args.out), wanted, size);
    if (value_size)
        assert_same(plan, t, "value", fetch(args.values_out), wanted_values, value_size);
    if (args.in != args.out)
        assert_same(plan, t, "input key", fetch(args.in), keys, size);
    if (args.values && args.values != args.values_out)
        assert_same(plan, t, "input value", fetch(args.values), values, value_size);
    release_all();
}

const ups_sort_desc common_sorts[] = {
    {UPS_U32},
    {UPS_I64},
    {UPS_F32, .descending = true},
    {UPS_U32, .value_bytes = 4},
    {UPS_F64, .index_type = UPS_I64},
    {UPS_U64, .descending = true, .value_bytes = 4},
    {UPS_F32, .index_type = UPS_U32},
    {UPS_I16},
};

ups_sort_desc sort_of(ups_sorting sorting, const ups_sort_desc *whole)
{
    ups_sort_desc desc = *whole;
    desc.of = sorting;
    if (sorting == UPS_SORT_SEGMENTS)
        desc.offset_type = UPS_I32 + (size_t)(whole - common_sorts) % 4;
    return desc;
}
