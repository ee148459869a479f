/* Segmented scans and reductions against plain loops, for every cut, type and shape. */
#include "segments.h"

static ups_type random_mark_type(ups_cut by)
{
    static const ups_type first[] = {UPS_I32, UPS_I8, UPS_I8};
    const ups_type last = by == UPS_KEYS ? UPS_F64 : UPS_U64;
    return by < UPS_ROWS ? first[by] + random_below(last - first[by] + 1) : UPS_DEFAULT;
}

static void check_shapes(ups_segmented_desc desc, bool reduces, size_t most)
{
    const ups_plan plan = reduces ? segmented_reduce_plan(desc) : segmented_scan_plan(desc);
    const size_t counts[] = {0, 1, 37, 1000, most / 3, most};
    const size_t turn = random_below(LENGTH_KINDS);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        const layout cut = random_layout(desc, reduces, counts[i], (turn + i) % LENGTH_KINDS);
        (reduces ? check_segmented_reduce : check_segmented_scan)(plan, desc, cut);
    }
    release_all();
}

/* Each operator, with random types. */
static void check_operators(ups_cut by, bool reduces)
{
    for (ups_op op = UPS_SUM; op <= (reduces ? UPS_DOT : UPS_XOR); op++) {
        ups_segmented_desc desc = {.by = by, .mark_type = random_mark_type(by), .op = op};
        do
            desc.type = UPS_I8 + random_below(12);
        while (op != UPS_CUSTOM && !applies(op, desc.type));
        if (op <= UPS_XOR && random_below(3) == 0)
            desc.out_type =
                is_float(desc.type) ? UPS_F16 + random_below(4) : UPS_I8 + random_below(8);
        if (by != UPS_COLUMNS && random_below(3) == 0)
            desc.components = (int[]){2, 3, 5, 16}[random_below(4)];
        desc.exclusive = !reduces && (op + by) & 1;
        desc.reverse = !reduces && (op + by) & 2;
        if (op != UPS_CUSTOM)
            check_shapes(desc, reduces, desc.components ? 9001 : 40009);
    }
}

TEST(segments_by_offsets_scan)
{
    check_operators(UPS_OFFSETS, false);
}

TEST(segments_by_offsets_reduce)
{
    check_operators(UPS_OFFSETS, true);
}

TEST(segments_by_flags_scan)
{
    check_operators(UPS_HEAD_FLAGS, false);
}

TEST(segments_by_flags_reduce)
{
    check_operators(UPS_HEAD_FLAGS, true);
}

TEST(segments_by_keys_scan)
{
    check_operators(UPS_KEYS, false);
}

TEST(segments_by_keys_reduce)
{
    check_operators(UPS_KEYS, true);
}

TEST(segments_by_rows_scan)
{
    check_operators(UPS_ROWS, false);
}

TEST(segments_by_rows_reduce)
{
    check_operators(UPS_ROWS, true);
}

TEST(segments_by_columns_scan)
{
    check_operators(UPS_COLUMNS, false);
}

TEST(segments_by_columns_reduce)
{
    check_operators(UPS_COLUMNS, true);
}

TEST(segments_sum_every_type)
{
    FOR_EACH_TYPE(type)
    {
        const ups_type wide = is_float(type) ? UPS_DEFAULT : UPS_I64;
        check_shapes((ups_segmented_desc){type, .out_type = wide}, true, 20011);
        check_shapes((ups_segmented_desc){type, UPS_HEAD_FLAGS, .reverse = type & 1}, false, 20011);
    }
}

TEST(segments_of_every_length_over_many_tiles)
{
    assert_ok(ups_device_set_threads(device, 3));
    for (lengths kind = 0; kind < LENGTH_KINDS; kind++) {
        const size_t items = kind == MOSTLY_EMPTY ? 600011 : 2500009;
        const ups_cut by = kind == MEDIUM ? UPS_KEYS : UPS_OFFSETS;
        const ups_segmented_desc sums = {UPS_U32, by, UPS_I32};
        const ups_segmented_desc scans = {UPS_U32, by, UPS_I32, .exclusive = true,
                                          .reverse = kind & 1};
        check_segmented_reduce(segmented_reduce_plan(sums), sums,
                               random_layout(sums, true, items, kind));
        check_segmented_scan(segmented_scan_plan(scans), scans,
                             random_layout(scans, false, items, kind));
        release_all();
    }
}

TEST(segments_of_narrow_items_scan_in_little_scratch)
{
    static const ups_type types[] = {UPS_U8, UPS_I16, UPS_U32};
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        const ups_segmented_desc desc = {types[t], .mark_type = t ? UPS_I64 : UPS_U32,
                                         .reverse = t == 1};
        const ups_plan plan = segmented_scan_plan(desc);
        const size_t large = (size_t)1 << 26;
        size_t bytes;
        assert_ok(ups_plan_workspace_size(plan, large, &bytes));
        assert_in_range(bytes, 0, (large << t) / 20);
        /* On a GPU these are too many for a bit each, so the warps search. */
        if (on_gpu() && types[t] != UPS_U32) {
            check_segmented_scan(plan, desc, random_layout(desc, false, 2500009, POWER_LAW));
            check_segmented_scan(plan, desc,
                                 random_layout(desc, false, 2500009, t ? ONES : MOSTLY_EMPTY));
        }
        release_all();
    }
}

TEST(segments_in_tall_wide_and_flat_matrices)
{
    static const ups_grid grids[] = {{50021, 3, .in_pitch = 4},
                                     {4099, 70, 2},
                                     {3, 50021},
                                     {300, 1031},
                                     {70, 992},
                                     {2, 2, 9001},
                                     {40009, 1},
                                     {0, 5, 2},
                                     {5, 0, 2}};
    static const ups_op reductions[] = {UPS_MEAN, UPS_MINMAX, UPS_ARGMAX, UPS_DOT};
    assert_ok(ups_device_set_threads(device, 3));
    for (ups_cut by = UPS_ROWS; by <= UPS_COLUMNS; by++) {
        for (size_t i = 0; i < COUNT_OF(reductions); i++) {
            const ups_segmented_desc sums = {i == 2 ? UPS_I16 : UPS_F32, by, .op = reductions[i]};
            const ups_segmented_desc scans = {UPS_F32, by, .exclusive = i & 1, .reverse = i & 2};
            const ups_plan reduce = segmented_reduce_plan(sums);
            const ups_plan scan = segmented_scan_plan(scans);
            for (size_t g = 0; g < COUNT_OF(grids); g++) {
                check_segmented_reduce(reduce, sums, grid_layout(by, grids[g]));
                check_segmented_scan(scan, scans, grid_layout(by, grids[g]));
            }
            release_all();
        }
    }
}

TEST(segments_in_short_rows_scan_every_way)
{
    static const ups_grid grids[] = {
        {8, 8}, {15, 6}, {1001, 13, .in_pitch = 14, .out_pitch = 17}, {309, 256}, {333, 23, 3}};
    /* The CPU has loops of their own for these. */
    static const ups_segmented_desc descs[] = {
        {.type = UPS_F32},
        {.type = UPS_F64},
        {.type = UPS_I64},
        {UPS_I16, .out_type = UPS_I64},
        {UPS_I32, .out_type = UPS_I32, .accumulator = UPS_I64}};
    for (size_t variant = 0; variant < 4 * (on_gpu() ? 1 : COUNT_OF(descs)); variant++) {
        ups_segmented_desc desc = descs[variant / 4];
        desc.by = UPS_ROWS;
        desc.exclusive = variant & 1;
        desc.reverse = variant & 2;
        const ups_plan plan = segmented_scan_plan(desc);
        for (size_t g = 0; g < COUNT_OF(grids); g++)
            check_segmented_scan(plan, desc, grid_layout(UPS_ROWS, grids[g]));
        release_all();
    }
}

TEST(large_row_scans_pass_the_caches)
{
    const ups_segmented_desc desc = {UPS_F32, .by = UPS_ROWS};
    check_segmented_scan(segmented_scan_plan(desc), desc,
                         grid_layout(UPS_ROWS, (ups_grid){.rows = 700001, .columns = 21}));
}

/* Outputs beyond the caches are written past them: whole rows together, or a strip's one by one. */
TEST(large_column_scans_pass_the_caches)
{
    static const ups_grid grids[] = {{1500001, 7}, {9001, 1301, .out_pitch = 1400}};
    for (size_t k = 0; k < 2 * COUNT_OF(grids); k++) {
        const ups_segmented_desc desc = {UPS_U64, .by = UPS_COLUMNS, .exclusive = k % 2,
                                         .reverse = k % 2};
        check_segmented_scan(segmented_scan_plan(desc), desc,
                             grid_layout(UPS_COLUMNS, grids[k / 2]));
        release_all();
    }
}
