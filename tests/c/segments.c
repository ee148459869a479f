#include "segments.h"

static size_t random_length(lengths kind, size_t items)
{
    switch (kind) {
    case POWER_LAW:
        return 4 * items / (1 + random_below(4 * items + 1));
    case ONES:
        return 1;
    case MOSTLY_EMPTY:
        return random_below(8) ? 0 : random_below(9);
    case MEDIUM:
        return random_below(70);
    default:
        return random_below(items + 2);
    }
}

static ups_type mark_type_of(ups_segmented_desc desc)
{
    return desc.mark_type ? desc.mark_type : desc.by == UPS_OFFSETS ? UPS_I64 : UPS_U8;
}

static void write_marks(layout *cut, ups_segmented_desc desc, size_t items)
{
    const ups_type type = mark_type_of(desc);
    const size_t count = desc.by == UPS_OFFSETS ? cut->count - 1 : items;
    void *marks = on_host(count * ups_type_size(type));
    for (size_t k = 0; k < cut->count; k++) {
        const segment one = cut->segments[k];
        const size_t key = k % 3 * 40 + random_below(40);
        const uint64_t flag = (uint64_t)(k > 0 || random_below(2))
                              << random_below(8 * ups_type_size(type));
        if (desc.by == UPS_OFFSETS && k > 0)
            write_number(type, marks, k - 1, (number){.bits = one.in.first});
        if (desc.by == UPS_HEAD_FLAGS)
            write_number(type, marks, one.in.first, (number){.bits = flag});
        for (size_t i = 0; desc.by == UPS_KEYS && i < one.count; i++)
            write_number(type, marks, one.in.first + i, (number){key, key, 0});
    }
    cut->keys = marks;
    cut->args.marks = placed(type, random_below(16), marks, count);
}

layout grid_layout(ups_cut by, ups_grid grid)
{
    const size_t layers = grid.layers ? grid.layers : 1;
    const size_t in_pitch = grid.in_pitch ? grid.in_pitch : grid.columns;
    const size_t out_pitch = grid.out_pitch ? grid.out_pitch : grid.columns;
    const size_t rows = layers * grid.rows;
    layout cut = {.args.grid = grid, .count = by == UPS_ROWS ? rows : layers * grid.columns};
    if (rows * grid.columns > 0) {
        cut.in_items = (rows - 1) * in_pitch + grid.columns;
        cut.out_items = (rows - 1) * out_pitch + grid.columns;
    }
    cut.segments = on_host(cut.count * sizeof(segment));
    for (size_t k = 0; k < cut.count; k++) {
        if (by == UPS_ROWS) {
            cut.segments[k] = (segment){grid.columns, {k * in_pitch, 1}, {k * out_pitch, 1}};
        } else {
            const size_t top = k / grid.columns * grid.rows;
            const size_t left = k % grid.columns;
            cut.segments[k] = (segment){
                grid.rows, {top * in_pitch + left, in_pitch}, {top * out_pitch + left, out_pitch}};
        }
    }
    return cut;
}

static ups_grid random_grid(bool reduces, size_t items, lengths kind)
{
    ups_grid grid = {.layers = random_below(4), .columns = random_length(kind, items)};
    grid.rows = items / (grid.layers ? grid.layers : 1) / (grid.columns ? grid.columns : 1);
    if (random_below(2))
        grid.in_pitch = grid.columns + random_below(5);
    if (!reduces && random_below(2))
        grid.out_pitch = random_below(2) ? grid.in_pitch : grid.columns + random_below(5);
    return grid;
}

layout random_layout(ups_segmented_desc desc, bool reduces, size_t items, lengths kind)
{
    if (desc.by >= UPS_ROWS)
        return grid_layout(desc.by, random_grid(reduces, items, kind));

    const size_t most = 4 * items + 4;
    layout cut = {.args.count = items,
                  .in_items = items,
                  .out_items = items,
                  .segments = on_host(most * sizeof(segment))};
    const size_t least = desc.by == UPS_OFFSETS ? 2 : 0;
    for (size_t first = 0; first < items || cut.count < least;) {
        size_t length = cut.count + 1 < most ? random_length(kind, items) : items;
        length = length < items - first ? length : items - first;
        if (length > 0 || desc.by == UPS_OFFSETS)
            cut.segments[cut.count++] = (segment){length, {first, 1}, {first, 1}};
        first += length;
    }
    if (desc.by == UPS_OFFSETS) {
        for (size_t extra = random_below(3); extra > 0 && cut.count < most; extra--)
            cut.segments[cut.count++] = (segment){0, {items, 1}, {items, 1}};
        cut.args.segments = cut.count - 2;
    }
    write_marks(&cut, desc, items);
    return cut;
}

static size_t components_of(ups_segmented_desc desc)
{
    return desc.components ? (size_t)desc.components : 1;
}

static void *random_initial(ups_segmented_desc desc, ups_type type)
{
    const bool takes_one = desc.op < UPS_CUSTOM || desc.op == UPS_DOT;
    return takes_one && random_below(2) ? random_values(type, desc.op, components_of(desc)) : NULL;
}

void check_segmented_scan(ups_plan plan, ups_segmented_desc desc, layout cut)
{
    const size_t components = components_of(desc);
    const ups_type type = describe(plan).out_type;
    const size_t item_size = components * ups_type_size(type);
    const void *in = random_values(desc.type, desc.op, cut.in_items * components);
    const void *initial = random_initial(desc, type);
    const bool in_place = ups_type_size(type) == ups_type_size(desc.type) &&
                          cut.in_items == cut.out_items &&
                          cut.args.grid.in_pitch == cut.args.grid.out_pitch && random_below(3) == 0;
    ups_segmented_args args = cut.args;
    args.in = placed(desc.type, random_below(16), in, cut.in_items * components);
    args.out = in_place ? (void *)args.in
                        : placed(type, random_below(16), NULL, cut.out_items * components);
    args.initial = initial && random_below(2) ? on_device(initial, item_size) : initial;
    char *padding = fetch(args.out);
    assert_ok(ups_segmented_with(plan, &args));

    const char *out = fetch(args.out);
    for (const segment *one = cut.segments; one < cut.segments + cut.count; one++) {
        for (size_t c = 0; c < components; c++) {
            number sum = initial ? read_number(type, initial, c) : identity_of(desc.op, type);
            for (size_t done = 0; done < one->count; done++) {
                const size_t i = desc.reverse ? one->count - 1 - done : done;
                const size_t from = (one->in.first + i * one->in.stride) * components + c;
                const size_t to = one->out.first + i * one->out.stride;
                const number before = sum;
                sum =
                    combined(desc.op, type, sum, converted(type, read_number(desc.type, in, from)));
                expect(plan, cut.in_items, "out", out, to * components + c, type,
                       desc.exclusive ? before : sum);
                memcpy(padding + to * item_size, out + to * item_size, item_size);
            }
        }
    }
    assert_true(memcmp(padding, out, cut.out_items * item_size) == 0);
}

static void check_results(ups_plan plan, ups_segmented_desc desc, const ups_segmented_args *args,
                          column all, const segment *segments, size_t count, const void *initial)
{
    const ups_plan_info info = describe(plan);
    const ups_type type = info.out_type;
    const size_t components = components_of(desc);
    const size_t room = args->segments ? args->segments : count;
    const void *out = fetch(args->out);
    const void *values = args->values ? fetch(args->values) : NULL;
    for (size_t at = 0; at < count * components; at++) {
        const segment one = segments[at / components];
        const column of = {all.type,
                           all.in,
                           all.other,
                           one.count,
                           one.in.first * components + at % components,
                           one.in.stride * components};
        number wanted = wanted_result(of, desc.op, type, false);
        if (initial)
            wanted = combined(desc.op == UPS_DOT ? UPS_SUM : desc.op, type, wanted,
                              read_number(type, initial, at % components));
        expect(plan, all.count, "out", out, at, type, wanted);
        if (desc.op == UPS_MINMAX)
            expect(plan, all.count, "maxima", out, room * components + at, type,
                   wanted_result(of, desc.op, type, true));
        if (values)
            expect(plan, all.count, "values", values, at, info.accumulator,
                   wanted_result(of, desc.op == UPS_ARGMIN ? UPS_MIN : UPS_MAX, info.accumulator,
                                 false));
    }
}

void check_segmented_reduce(ups_plan plan, ups_segmented_desc desc, layout cut)
{
    const size_t components = components_of(desc);
    const ups_plan_info info = describe(plan);
    const size_t inputs = cut.in_items * components;
    const bool finds = desc.by == UPS_HEAD_FLAGS || desc.by == UPS_KEYS;
    const segment *segments = cut.segments + (desc.by == UPS_OFFSETS);
    const size_t count = desc.by == UPS_OFFSETS ? cut.count - 2 : cut.count;
    const size_t room = count + (finds ? random_below(3) : 0);
    const column all = {desc.type, random_values(desc.type, desc.op, inputs),
                        desc.op == UPS_DOT ? random_values(desc.type, desc.op, inputs) : NULL,
                        cut.in_items};
    const void *initial = random_initial(desc, info.out_type);
    uint64_t found = UINT64_MAX;
    ups_segmented_args args = cut.args;
    args.in = placed(desc.type, random_below(16), all.in, inputs);
    args.other = all.other ? placed(desc.type, random_below(16), all.other, inputs) : NULL;
    args.out = placed(info.out_type, random_below(16), NULL,
                      room * components * (desc.op == UPS_MINMAX ? 2 : 1));
    args.initial = initial;
    if (desc.op == UPS_ARGMIN || desc.op == UPS_ARGMAX)
        args.values = placed(info.accumulator, 1, NULL, room * components);
    if (finds) {
        args.segments = room;
        args.found = random_below(2) ? &found : on_device(NULL, sizeof found);
        args.keys = desc.by == UPS_KEYS ? placed(desc.mark_type, 3, NULL, room) : NULL;
    }
    const char *unwritten = fetch(args.out);
    assert_ok(ups_segmented_with(plan, &args));

    check_results(plan, desc, &args, all, segments, count, initial);
    const size_t item_size = components * ups_type_size(info.out_type);
    assert_true(memcmp((char *)fetch(args.out) + count * item_size, unwritten,
                       (room - count) * item_size) == 0);
    if (finds)
        assert_int_equal(args.found == &found ? found : *(uint64_t *)fetch(args.found), count);
    const void *keys = args.keys ? fetch(args.keys) : NULL;
    for (size_t k = 0; keys && k < count; k++)
        expect(plan, cut.in_items, "keys", keys, k, desc.mark_type,
               read_number(desc.mark_type, cut.keys, segments[k].in.first));
}
