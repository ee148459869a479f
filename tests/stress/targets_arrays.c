/* The fuzz targets of the plans that work on plain arrays. */
#include "fuzz.h"

static size_t values_in(size_t count, int components)
{
    return times(count, components ? (size_t)components : 1);
}

static const void *params_of(const ups_code *code)
{
    return code ? scalars(UPS_STRUCT, 1) : NULL;
}

/* Optional values that move with keys, or else indices. */
static void *cargo(size_t count, size_t value_bytes, ups_type index_type)
{
    return index_type ? array(index_type, count) : value_bytes ? bytes(count, value_bytes) : NULL;
}

TARGET(scan)
{
    const ups_scan_desc desc = {
        a_type(), OR_ZERO(a_type()), SELDOM(a_type()), a_choice(8), SELDOM(a_choice(17)),
        a_flag(), a_flag(),          a_count(),        a_code()};
    MAKE(ups_plan_scan, &desc);
    const ups_plan_info info = describe(plan);
    const size_t n = a_count();
    const size_t item = values_in(1, desc.components);
    const ups_scan_args args = {array(info.out_type, times(n, item)),
                                array(desc.type, times(n, item)),
                                n,
                                NULL,
                                OR_ZERO(scalars(info.out_type, item)),
                                OR_ZERO(scalars(info.out_type, item)),
                                a_count_at(n),
                                params_of(desc.code),
                                a_workspace(n),
                                OR_ZERO(a_count()),
                                SELDOM(array(info.accumulator, item))};
    tried(ups_scan_with(plan, &args));
}

TARGET(reduce)
{
    const ups_reduce_desc desc = {a_type(),     OR_ZERO(a_type()),    SELDOM(a_type()),
                                  a_choice(13), SELDOM(a_choice(17)), a_count(),
                                  a_code()};
    MAKE(ups_plan_reduce, &desc);
    const ups_plan_info info = describe(plan);
    const size_t n = a_count();
    const size_t item = values_in(1, desc.components);
    const ups_reduce_args args = {
        scalars(info.out_type, item * (desc.op == UPS_MINMAX ? 2 : 1)),
        array(desc.type, times(n, item)),
        n,
        NULL,
        (desc.op == UPS_DOT) != rarely() ? array(desc.type, times(n, item)) : NULL,
        SELDOM(scalars(info.accumulator, item)),
        SELDOM(scalars(info.out_type, item)),
        a_count_at(n),
        params_of(desc.code),
        a_workspace(n),
        OR_ZERO(a_count())};
    tried(ups_reduce_with(plan, &args));
}

TARGET(segmented)
{
    const bool reduces = a_flag();
    const ups_cut by = a_choice(5);
    const ups_segmented_desc desc = {a_type(),
                                     by,
                                     by == UPS_KEYS || rarely() ? a_type()
                                     : by < UPS_KEYS            ? OR_ZERO(a_counter())
                                                                : 0,
                                     SELDOM(a_type()),
                                     SELDOM(a_type()),
                                     a_choice(reduces ? 13 : 8),
                                     SELDOM(a_choice(17)),
                                     (!reduces || rarely()) && a_flag(),
                                     (!reduces || rarely()) && a_flag(),
                                     a_count(),
                                     a_code()};
    MAKE((reduces ? ups_plan_segmented_reduce : ups_plan_segmented_scan), &desc);
    const ups_plan_info info = describe(plan);
    const size_t item = values_in(1, desc.components);
    const ups_type mark = type_or(desc.mark_type, desc.by == UPS_OFFSETS ? UPS_I64 : UPS_U8);
    ups_segmented_args args = {.initial = SELDOM(scalars(info.out_type, item)),
                               .params = params_of(desc.code)};
    size_t inputs;
    size_t outputs;
    size_t load;
    if (desc.by >= UPS_ROWS) {
        const ups_grid grid = args.grid = (ups_grid){a_count(), a_count(), SELDOM(a_few(3)),
                                                     SELDOM(a_count()), SELDOM(a_count())};
        const size_t layers = grid.layers ? grid.layers : 1;
        const size_t rows = times(grid.rows, layers);
        inputs = extent(rows, grid.columns, grid.in_pitch);
        outputs = !reduces              ? extent(rows, grid.columns, grid.out_pitch)
                  : desc.by == UPS_ROWS ? rows
                                        : times(grid.columns, layers);
        load = plus(times(rows, grid.columns), outputs);
    } else {
        const bool has_offsets = desc.by == UPS_OFFSETS;
        inputs = args.count = a_count();
        args.segments = has_offsets || (reduces && a_flag()) ? a_count() : 0;
        outputs = reduces && (has_offsets || args.segments) ? args.segments : inputs;
        args.marks = array_to(mark, has_offsets ? plus(args.segments, 1) : inputs, inputs);
        args.keys = (reduces && by == UPS_KEYS) || rarely() ? array(mark, outputs) : NULL;
        args.found = (reduces && !has_offsets) || rarely() ? scalars(UPS_U64, 1) : NULL;
        args.count_at = a_count_at(inputs);
        args.segments_at = has_offsets || rarely() ? a_count_at(args.segments) : NULL;
        load = plus(inputs, args.segments);
    }
    args.out = array(info.out_type, times(outputs, item * (desc.op == UPS_MINMAX ? 2 : 1)));
    args.in = array(desc.type, times(inputs, item));
    args.other = desc.op == UPS_DOT ? array(desc.type, times(inputs, item)) : NULL;
    if (desc.op == UPS_ARGMIN || rarely())
        args.values = array(info.accumulator, times(outputs, item));
    args.workspace = a_workspace(load);
    tried(ups_segmented_with(plan, &args));
}

TARGET(select)
{
    const bool parts = a_flag();
    const ups_select_desc desc = {
        a_type(), SELDOM(a_choice(99)), OR_ZERO(a_type()), SELDOM(a_counter()), a_flag(), a_count(),
        a_code()};
    MAKE((parts ? ups_plan_partition : ups_plan_select), &desc);
    const size_t n = a_count();
    const size_t room = SELDOM(a_count());
    const ups_type out = type_or(desc.index_type, desc.type);
    const int components = desc.index_type ? 1 : desc.components;
    const ups_select_args args = {array(out, values_in(room && room < n ? room : n, components)),
                                  array(desc.type, values_in(n, desc.components)),
                                  desc.code ? NULL
                                            : array_to(type_or(desc.flag_type, UPS_U8), n, 2),
                                  n,
                                  NULL,
                                  OR_ZERO(scalars(UPS_U64, 1)),
                                  SELDOM(array(out, values_in(n, components))),
                                  room,
                                  a_count_at(n),
                                  params_of(desc.code),
                                  a_workspace(n)};
    tried((parts ? ups_partition_with : ups_select_with)(plan, &args));
}

TARGET(runs)
{
    const bool encodes = a_flag();
    const ups_runs_desc desc = {a_type(), SELDOM(a_choice(99)), SELDOM(a_counter()), a_count()};
    MAKE((encodes ? ups_plan_run_length_encode : ups_plan_unique), &desc);
    const size_t n = a_count();
    const size_t room = SELDOM(a_count());
    const size_t runs = room && room < n ? room : n;
    const ups_runs_args args = {array(desc.type, values_in(runs, desc.components)),
                                encodes ? array(type_or(desc.length_type, UPS_U64), runs) : NULL,
                                array(desc.type, values_in(n, desc.components)),
                                n,
                                NULL,
                                OR_ZERO(scalars(UPS_U64, 1)),
                                room,
                                a_count_at(n),
                                a_workspace(n)};
    tried((encodes ? ups_run_length_encode_with : ups_unique_with)(plan, &args));
}

TARGET(decode)
{
    const ups_runs_desc desc = {a_type(), SELDOM(a_choice(99)), OR_ZERO(a_counter()), a_count()};
    MAKE(ups_plan_run_length_decode, &desc);
    const size_t n = a_count();
    const size_t room = a_count();
    const ups_decode_args args = {array(desc.type, values_in(room, desc.components)),
                                  room,
                                  array(desc.type, values_in(n, desc.components)),
                                  array_to(type_or(desc.length_type, UPS_U64), n, a_few(9)),
                                  n,
                                  NULL,
                                  OR_ZERO(scalars(UPS_U64, 1)),
                                  a_count_at(n),
                                  a_workspace(n)};
    tried(ups_run_length_decode_with(plan, &args));
}

TARGET(sort)
{
    const ups_sort_desc desc = {a_type(),
                                a_flag(),
                                OR_ZERO(a_few(20)),
                                SELDOM(a_counter()),
                                SELDOM(a_choice(32)),
                                SELDOM(a_choice(65)),
                                a_choice(3),
                                SELDOM(a_counter()),
                                a_flag(),
                                a_count()};
    MAKE(ups_plan_sort, &desc);
    const size_t columns = desc.of == UPS_SORT_ROWS || rarely() ? a_count() : 0;
    const size_t n = columns && !rarely() ? columns * a_few(9) : a_count();
    const bool has_offsets = desc.of == UPS_SORT_SEGMENTS || rarely();
    const size_t segments = has_offsets ? a_count() : 0;
    const ups_sort_args args = {
        array(desc.type, n),
        array(desc.type, n),
        n,
        NULL,
        cargo(n, desc.value_bytes, desc.index_type),
        cargo(n, desc.value_bytes, 0),
        has_offsets ? array_to(type_or(desc.offset_type, UPS_I64), plus(segments, 1), n) : NULL,
        segments,
        columns,
        a_count_at(n),
        a_workspace(plus(n, segments))};
    tried(ups_sort_with(plan, &args));
}

static ups_merge_desc a_merge_desc(void)
{
    return (ups_merge_desc){a_type(),
                            fuzzes_the_cpu() ? NULL : OR_ZERO(a_text()),
                            a_code(),
                            OR_ZERO(a_few(20)),
                            SELDOM(a_counter()),
                            a_flag(),
                            a_count()};
}

TARGET(merge)
{
    const ups_merge_desc desc = a_merge_desc();
    MAKE(ups_plan_merge, &desc);
    const size_t a = a_count();
    const size_t b = a_count();
    const ups_merge_args args = {array(desc.type, plus(a, b)),
                                 array(desc.type, a),
                                 a,
                                 array(desc.type, b),
                                 b,
                                 NULL,
                                 cargo(plus(a, b), desc.value_bytes, desc.index_type),
                                 cargo(a, desc.value_bytes, 0),
                                 cargo(b, desc.value_bytes, 0),
                                 a_count_at(a),
                                 a_count_at(b),
                                 params_of(desc.code),
                                 a_workspace(plus(a, b))};
    tried(ups_merge_with(plan, &args));
}

TARGET(merge_sort)
{
    const ups_merge_desc desc = a_merge_desc();
    MAKE(ups_plan_merge_sort, &desc);
    const size_t n = a_count();
    const ups_merge_sort_args args = {array(desc.type, n),
                                      array(desc.type, n),
                                      n,
                                      NULL,
                                      cargo(n, desc.value_bytes, desc.index_type),
                                      cargo(n, desc.value_bytes, 0),
                                      a_count_at(n),
                                      params_of(desc.code),
                                      a_workspace(n)};
    tried(ups_merge_sort_with(plan, &args));
}

TARGET(multisplit)
{
    const ups_multisplit_desc desc = {rarely() ? 0 : a_type(), a_count(),
                                      SELDOM(a_choice(64)),    OR_ZERO(a_counter()),
                                      OR_ZERO(a_code()),       rarely() ? a_few(20) : 0,
                                      OR_ZERO(a_few(20)),      SELDOM(a_counter()),
                                      OR_ZERO(a_counter()),    a_count()};
    MAKE(ups_plan_multisplit, &desc);
    const size_t n = a_count();
    const ups_multisplit_args args = {
        cargo(n, desc.item_bytes, desc.type),
        array(type_or(desc.offset_type, UPS_I64), plus(desc.buckets, 1)),
        cargo(n, desc.item_bytes, desc.type),
        desc.number_type ? array_to(desc.number_type, n, desc.buckets) : NULL,
        n,
        NULL,
        cargo(n, desc.value_bytes, desc.index_type),
        cargo(n, desc.value_bytes, 0),
        a_count_at(n),
        params_of(desc.code),
        a_workspace(n)};
    tried(ups_multisplit_with(plan, &args));
}

TARGET(topk)
{
    const ups_topk_desc desc = {a_type(), OR_ZERO(a_counter()), a_flag(), a_flag(),
                                a_flag(), SELDOM(a_count()),    a_count()};
    MAKE(ups_plan_topk, &desc);
    const size_t n = a_count();
    const size_t k = rarely() ? a_count() : a_count() % plus(n, 1);
    const size_t rows = desc.in_rows || rarely() ? a_count() : 0;
    const size_t pitch = SELDOM(a_count());
    const size_t lines = desc.in_rows ? rows : 1;
    const size_t results = times(lines, desc.only_kth ? 1 : k);
    const ups_topk_args args = {array(desc.type, results),
                                cargo(results, 0, desc.index_type),
                                array(desc.type, extent(lines, n, pitch)),
                                n,
                                k,
                                NULL,
                                rows,
                                pitch,
                                a_count_at(n),
                                a_workspace(times(lines, n))};
    size_t size;
    tried(ups_topk_workspace_size(plan, &args, &size));
    tried(ups_topk_with(plan, &args));
}

TARGET(map)
{
    ups_map_desc desc = {a_type(), a_choice(3), .out_layout = a_layout()};
    const bool has_text = (desc.kind == UPS_EXPRESSION || rarely()) && !fuzzes_the_cpu();
    const size_t count = has_text ? a_byte() % (UPS_MAX_OPERANDS + 1) : 0;
    static const char names[UPS_MAX_OPERANDS][2] = {"a", "b", "c", "d", "e", "f", "g", "h",
                                                    "j", "k", "l", "m", "n", "o", "p", "q"};
    desc.expression = has_text ? a_text() : NULL;
    for (size_t i = 0; i < count; i++)
        desc.operands[i] =
            (ups_operand_desc){rarely() ? a_text() : names[i], a_type(), a_flag(), a_layout()};
    MAKE(ups_plan_map, &desc);
    const size_t n = a_count();
    const ups_type number = desc.kind == UPS_FILL ? desc.out_type : UPS_F64;
    const void *operands[UPS_MAX_OPERANDS] = {scalars(number, 1), scalars(number, 1)};
    for (size_t i = 0; i < count; i++)
        operands[i] = desc.operands[i].scalar ? scalars(desc.operands[i].type, 1)
                                              : array(desc.operands[i].type, n);
    tried(ups_map_with(plan, &(ups_map_args){array(desc.out_type, n), rarely() ? NULL : operands, n,
                                             NULL, a_count_at(n)}));
}

TARGET(histogram)
{
    ups_histogram_desc desc = {a_type(),
                               SELDOM(a_type()),
                               a_count(),
                               .closed = a_flag(),
                               .weight_type = OR_ZERO(a_type()),
                               .capacity = OR_ZERO(a_count())};
    if (desc.bins > 1 << 16 && desc.bins <= UPS_MAX_BINS) /* These take too long to plan. */
        return;
    if (a_flag() || rarely())
        desc.low = a_real(), desc.high = a_real();
    if (desc.high == 0 || rarely())
        desc.edges = host_array(UPS_F64, plus(desc.bins, 1), a_count());
    MAKE(ups_plan_histogram, &desc);
    const size_t n = a_count();
    tried(ups_histogram_with(plan,
                             &(ups_histogram_args){array(describe(plan).out_type, desc.bins),
                                                   array(desc.type, n), n, NULL, a_count_at(n),
                                                   cargo(n, 0, desc.weight_type), a_workspace(n)}));
}

TARGET(gather)
{
    const ups_gather_desc desc = {a_few(40), a_counter()};
    MAKE(ups_plan_gather, &desc);
    const size_t n = a_count();
    const size_t places = a_count();
    tried(ups_gather_with(
        plan, &(ups_gather_args){bytes(n, desc.item_bytes), bytes(places, desc.item_bytes), places,
                                 array_to(desc.index_type, n, places), n, NULL, a_count_at(n)}));
}

TARGET(scatter)
{
    const ups_scatter_desc desc = {a_few(40), a_counter(), a_flag(), a_count()};
    MAKE(ups_plan_scatter, &desc);
    const size_t n = a_count();
    const size_t places = a_count();
    tried(ups_scatter_with(plan, &(ups_scatter_args){bytes(places, desc.item_bytes), places,
                                                     bytes(n, desc.item_bytes),
                                                     array_to(desc.index_type, n, places), n, NULL,
                                                     a_count_at(n), a_workspace(n)}));
}

TARGET(search)
{
    const ups_search_desc desc = {a_type(), OR_ZERO(a_counter()), a_flag()};
    MAKE(ups_plan_search, &desc);
    const size_t n = a_count();
    const size_t sorted = a_count();
    tried(ups_search_with(plan,
                          &(ups_search_args){array(type_or(desc.out_type, UPS_U64), n),
                                             array(desc.type, sorted), sorted, array(desc.type, n),
                                             n, NULL, a_count_at(n), a_count_at(sorted)}));
}

TARGET(random)
{
    const ups_random_desc desc = {a_type(), a_choice(3)};
    MAKE(ups_plan_random, &desc);
    const size_t n = a_count();
    tried(
        ups_random_with(plan, &(ups_random_args){array(desc.type, n), n, a_count(), a_count(), NULL,
                                                 OR_ZERO(host_array(desc.type, 2, a_count())),
                                                 a_count(), a_count_at(9), a_count()}));
}

TARGET(list)
{
    const ups_list_rank_desc desc = {OR_ZERO(a_counter()), OR_ZERO(a_few(20)), a_flag(), a_count()};
    MAKE(ups_plan_list_rank, &desc);
    const ups_type index = type_or(desc.index_type, UPS_I32);
    const size_t n = a_count();
    tried(ups_list_rank_with(
        plan,
        &(ups_list_rank_args){array(index, n), array_to(index, n, n), SELDOM(a_count()), n, NULL,
                              cargo(n, desc.value_bytes, 0), cargo(n, desc.value_bytes, 0),
                              OR_ZERO(array(index, n)), a_workspace(n)}));
}

TARGET(tridiagonal)
{
    const ups_tridiagonal_desc desc = {a_float(), a_flag(), a_count()};
    MAKE(ups_plan_tridiagonal, &desc);
    const size_t size = a_count();
    const size_t systems = a_count();
    const bool is_one = a_flag();
    const size_t n = times(size, systems);
    const size_t band = is_one ? size : n;
    tried(ups_tridiagonal_with(
        plan, &(ups_tridiagonal_args){array(desc.type, n), array(desc.type, band),
                                      array_to(desc.type, band, 999), array(desc.type, band),
                                      array(desc.type, n), size, systems, NULL, is_one,
                                      OR_ZERO(bytes(systems, 1)), a_workspace(n)}));
}
