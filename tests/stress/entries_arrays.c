/* The catalogue's entries for the plans that work on plain arrays. */
#include "catalogue.h"

static const ups_code affine = {
    "typedef struct { uint32_t a, b; } affine;",
    "(affine){a.a * b.a, a.b * b.a + b.b}",
    "(affine){x | 1, x}",
    .out_type = {"affine", 8, 4},
};
static const ups_code sixteenth = {.transform = "x / 16"};

ENTRY(scan_of_integers, 30 * USUAL_COUNT)
{
    PLAN(ups_plan_scan, ups_scan_desc, UPS_U32, .exclusive = true, .capacity = FEW);
    CALL(ups_scan(t->plan, output(t, UPS_U32, n), noise(t, UPS_U32, n, 0), n, t->stream));
    return UPS_OK;
}

ENTRY(scan_of_vectors_with_a_total, USUAL_COUNT, .waits = true)
{
    PLAN(ups_plan_scan, ups_scan_desc, UPS_F32, .components = 3, .reverse = true, .capacity = FEW);
    const ups_scan_args args = {output(t, UPS_F32, 3 * n), noise(t, UPS_F32, 3 * n, 999), n,
                                t->stream, .total = host_output(t, UPS_F32, 3)};
    CALL(ups_scan_with(t->plan, &args));
    return UPS_OK;
}

ENTRY(scan_of_structs, USUAL_COUNT)
{
    PLAN(ups_plan_scan, ups_scan_desc, UPS_U32, UPS_STRUCT, .capacity = FEW, .code = &affine);
    CALL(ups_scan(t->plan, output(t, UPS_U32, 2 * n), noise(t, UPS_U32, n, 0), n, t->stream));
    return UPS_OK;
}

ENTRY(reduce_to_the_host, 10 * USUAL_COUNT, .waits = true)
{
    PLAN(ups_plan_reduce, ups_reduce_desc, UPS_F32, .capacity = FEW);
    CALL(ups_reduce(t->plan, host_output(t, UPS_F32, 1), noise(t, UPS_F32, n, 999), n, t->stream));
    return UPS_OK;
}

ENTRY(reduce_to_an_index, USUAL_COUNT)
{
    PLAN(ups_plan_reduce, ups_reduce_desc, UPS_I16, .op = UPS_ARGMAX, .capacity = FEW);
    CALL(ups_reduce(t->plan, output(t, UPS_I64, 1), noise(t, UPS_I16, n, 0), n, t->stream));
    return UPS_OK;
}

static ups_status by_offsets(trial *t, size_t n, size_t segments, size_t results)
{
    const void *offsets = input(t, UPS_I64, segments + 1, RISING, n);
    CALL(ups_segmented(t->plan, output(t, UPS_I32, results), noise(t, UPS_I32, n, 0), n, offsets,
                       segments, t->stream));
    return UPS_OK;
}

ENTRY(segmented_scan_by_offsets, 3 * USUAL_COUNT)
{
    PLAN(ups_plan_segmented_scan, ups_segmented_desc, UPS_I32, .capacity = FEW);
    return by_offsets(t, n, n / 20 + 1, n);
}

ENTRY(segmented_scan_in_place, USUAL_COUNT)
{
    PLAN(ups_plan_segmented_scan, ups_segmented_desc, UPS_I32, .capacity = FEW);
    void *items = output(t, UPS_I32, n);
    CALL(ups_copy(t->device, items, noise(t, UPS_I32, n, 0), n * sizeof(int32_t), t->stream));
    CALL(ups_segmented(t->plan, items, items, n, input(t, UPS_I64, 2 * n + 1, RISING, n), 2 * n,
                       t->stream));
    return UPS_OK;
}

ENTRY(segmented_reduce_by_offsets, 3 * USUAL_COUNT)
{
    PLAN(ups_plan_segmented_reduce, ups_segmented_desc, UPS_I32, .capacity = FEW);
    return by_offsets(t, n, n / 20 + 1, n / 20 + 1);
}

ENTRY(segmented_reduce_by_keys, USUAL_COUNT, .waits = true)
{
    PLAN(ups_plan_segmented_reduce, ups_segmented_desc, UPS_F64, UPS_KEYS, UPS_U32, .op = UPS_MIN,
         .capacity = FEW);
    const ups_segmented_args args = {output(t, UPS_F64, n),
                                     noise(t, UPS_F64, n, 999),
                                     n,
                                     input(t, UPS_U32, n, RISING, n / 2),
                                     .stream = t->stream,
                                     .keys = output(t, UPS_U32, n),
                                     .found = host_output(t, UPS_U64, 1)};
    CALL(ups_segmented_with(t->plan, &args));
    return UPS_OK;
}

static ups_status as_matrix(trial *t, size_t rows, size_t columns, size_t results)
{
    CALL(ups_segmented_grid(t->plan, output(t, UPS_F32, results),
                            noise(t, UPS_F32, rows * columns, 999), rows, columns, t->stream));
    return UPS_OK;
}

ENTRY(segmented_scan_of_rows, USUAL_COUNT)
{
    PLAN(ups_plan_segmented_scan, ups_segmented_desc, UPS_F32, UPS_ROWS, .capacity = FEW);
    return as_matrix(t, n / 37, 37, n);
}

ENTRY(segmented_scan_of_columns, USUAL_COUNT)
{
    PLAN(ups_plan_segmented_scan, ups_segmented_desc, UPS_F32, UPS_COLUMNS, .capacity = FEW);
    return as_matrix(t, n / 37, 37, n);
}

ENTRY(segmented_reduce_of_columns, USUAL_COUNT)
{
    PLAN(ups_plan_segmented_reduce, ups_segmented_desc, UPS_F32, UPS_COLUMNS, .capacity = FEW);
    return as_matrix(t, n / 1001 + 1, 1001, 1001);
}

ENTRY(select_by_flags, 3 * USUAL_COUNT, .waits = true)
{
    PLAN(ups_plan_select, ups_select_desc, UPS_U32, .capacity = FEW);
    CALL(ups_select(t->plan, output(t, UPS_U32, n), host_output(t, UPS_U64, 1),
                    noise(t, UPS_U32, n, 0), noise(t, UPS_U8, n, 2), n, t->stream));
    return UPS_OK;
}

ENTRY(partition_by_a_predicate, USUAL_COUNT)
{
    PLAN(ups_plan_partition, ups_select_desc, UPS_U32, .capacity = FEW, .code = &sixteenth);
    CALL(ups_partition(t->plan, output(t, UPS_U32, n), output(t, UPS_U64, 1),
                       noise(t, UPS_U32, n, 40), NULL, n, t->stream));
    return UPS_OK;
}

ENTRY(unique, USUAL_COUNT)
{
    PLAN(ups_plan_unique, ups_runs_desc, UPS_U16, .capacity = FEW);
    CALL(ups_unique(t->plan, output(t, UPS_U16, n), output(t, UPS_U64, 1), noise(t, UPS_U16, n, 3),
                    n, t->stream));
    return UPS_OK;
}

ENTRY(run_length_encode, USUAL_COUNT)
{
    PLAN(ups_plan_run_length_encode, ups_runs_desc, UPS_F32, .capacity = FEW);
    CALL(ups_run_length_encode(t->plan, output(t, UPS_F32, n), output(t, UPS_U64, n),
                               output(t, UPS_U64, 1), input(t, UPS_F32, n, RISING, n), n,
                               t->stream));
    return UPS_OK;
}

ENTRY(run_length_decode, USUAL_COUNT)
{
    PLAN(ups_plan_run_length_decode, ups_runs_desc, UPS_U32, .capacity = FEW);
    CALL(ups_run_length_decode(t->plan, output(t, UPS_U32, 4 * n), 4 * n, noise(t, UPS_U32, n, 0),
                               noise(t, UPS_U64, n, 5), n, t->stream));
    return UPS_OK;
}

ENTRY(sort_of_keys, 10 * USUAL_COUNT)
{
    PLAN(ups_plan_sort, ups_sort_desc, UPS_U32, .capacity = FEW);
    CALL(ups_sort(t->plan, output(t, UPS_U32, n), noise(t, UPS_U32, n, 0), n, t->stream));
    return UPS_OK;
}

ENTRY(sort_with_wide_values, USUAL_COUNT)
{
    PLAN(ups_plan_sort, ups_sort_desc, UPS_F64, true, 12, .capacity = FEW);
    const ups_sort_args args = {
        output(t, UPS_F64, n),     input(t, UPS_F64, n, RISING, n), n, t->stream,
        output(t, UPS_U32, 3 * n), noise(t, UPS_U32, 3 * n, 0)};
    CALL(ups_sort_with(t->plan, &args));
    return UPS_OK;
}

ENTRY(sort_of_segments, USUAL_COUNT)
{
    PLAN(ups_plan_sort, ups_sort_desc, UPS_F32, .index_type = UPS_I32, .of = UPS_SORT_SEGMENTS,
         .capacity = FEW);
    const ups_sort_args args = {
        NULL,          noise(t, UPS_F32, n, 9999), n,
        t->stream,     output(t, UPS_I32, n),      .offsets = input(t, UPS_I64, 21, RISING, n),
        .segments = 20};
    CALL(ups_sort_with(t->plan, &args));
    return UPS_OK;
}

ENTRY(merge, USUAL_COUNT)
{
    PLAN(ups_plan_merge, ups_merge_desc, UPS_U32, .index_type = UPS_U32, .capacity = FEW);
    const size_t few = n / 3;
    const ups_merge_args args = {output(t, UPS_U32, n),
                                 input(t, UPS_U32, few, RISING, n),
                                 few,
                                 input(t, UPS_U32, n - few, RISING, n),
                                 n - few,
                                 t->stream,
                                 output(t, UPS_U32, n)};
    CALL(ups_merge_with(t->plan, &args));
    return UPS_OK;
}

ENTRY(merge_sort, 2 * USUAL_COUNT)
{
    static const ups_code record = {"typedef struct { uint32_t v[16]; } record;",
                                    .type = {"record", 64, 4}};
    PLAN(ups_plan_merge_sort, ups_merge_desc, UPS_STRUCT, "a.v[1] < b.v[1]", &record,
         .capacity = FEW);
    CALL(ups_merge_sort(t->plan, output(t, UPS_U32, 16 * n), noise(t, UPS_U32, 16 * n, n), n,
                        t->stream));
    return UPS_OK;
}

static ups_status split(trial *t, size_t n, size_t buckets, uint64_t limit, const void *numbers)
{
    CALL(ups_multisplit(t->plan, output(t, UPS_U32, n), output(t, UPS_I64, buckets + 1),
                        noise(t, UPS_U32, n, limit), numbers, n, t->stream));
    return UPS_OK;
}

ENTRY(multisplit_by_bits, USUAL_COUNT)
{
    PLAN(ups_plan_multisplit, ups_multisplit_desc, UPS_U32, 32, 5, .capacity = FEW);
    return split(t, n, 32, 0, NULL);
}

ENTRY(multisplit_by_numbers, USUAL_COUNT)
{
    PLAN(ups_plan_multisplit, ups_multisplit_desc, UPS_U32, 5000, 0, UPS_U16, .capacity = FEW);
    return split(t, n, 5000, 0, noise(t, UPS_U16, n, 5000));
}

ENTRY(multisplit_by_code, USUAL_COUNT)
{
    PLAN(ups_plan_multisplit, ups_multisplit_desc, UPS_U32, 9, .code = &sixteenth, .capacity = FEW);
    return split(t, n, 9, 9 * 16, NULL);
}

static ups_status top(trial *t, size_t rows, size_t columns, size_t k)
{
    PLAN(ups_plan_topk, ups_topk_desc, UPS_F32, UPS_I32, .in_rows = rows > 0, .capacity = FEW);
    const size_t lines = rows ? rows : 1;
    const ups_topk_args args = {output(t, UPS_F32, lines * k),
                                output(t, UPS_I32, lines * k),
                                noise(t, UPS_F32, lines * columns, 99999),
                                columns,
                                k,
                                t->stream,
                                rows};
    CALL(ups_topk_with(t->plan, &args));
    return UPS_OK;
}

ENTRY(topk_of_few, 3 * USUAL_COUNT)
{
    return top(t, 0, n, n / 5000 + 1);
}

ENTRY(topk_of_many, 3 * USUAL_COUNT)
{
    return top(t, 0, n, n / 10 + 1);
}

ENTRY(topk_in_rows, USUAL_COUNT)
{
    return top(t, n / 500 + 1, 500, 7);
}

ENTRY(map_of_an_expression, USUAL_COUNT)
{
    PLAN(ups_plan_map, ups_map_desc, UPS_F32, .expression = "a * x + i",
         .operands = {{"a", UPS_F32, true}, {"x", UPS_U8}});
    const void *operands[] = {&(float){3}, noise(t, UPS_U8, n, 0)};
    CALL(ups_map(t->plan, output(t, UPS_F32, n), operands, n, t->stream));
    return UPS_OK;
}

ENTRY(map_of_indices, USUAL_COUNT)
{
    PLAN(ups_plan_map, ups_map_desc, UPS_I16, UPS_IOTA);
    const void *operands[] = {&(int64_t){5}, &(int64_t){-3}};
    CALL(ups_map(t->plan, output(t, UPS_I16, n), operands, n, t->stream));
    return UPS_OK;
}

static ups_status tally(trial *t, size_t n, size_t bins, ups_type weight, ups_type out)
{
    PLAN(ups_plan_histogram, ups_histogram_desc, UPS_F32, out, bins, .high = 9e5,
         .weight_type = weight);
    const ups_histogram_args args = {output(t, out, bins), noise(t, UPS_F32, n, 1000000), n,
                                     t->stream, .weights = weight ? noise(t, weight, n, 99) : NULL};
    CALL(ups_histogram_with(t->plan, &args));
    return UPS_OK;
}

ENTRY(histogram_of_few_bins, USUAL_COUNT)
{
    return tally(t, n, 22, UPS_DEFAULT, UPS_U32);
}

ENTRY(histogram_of_many_bins, USUAL_COUNT)
{
    return tally(t, n, 70000, UPS_DEFAULT, UPS_U64);
}

ENTRY(histogram_of_exact_weights, USUAL_COUNT)
{
    return tally(t, n, 256, UPS_F32, UPS_F32);
}

ENTRY(histogram_of_scaled_weights, USUAL_COUNT)
{
    return tally(t, n, 2000, UPS_F64, UPS_F64);
}

ENTRY(histogram_of_weights_in_many_bins, USUAL_COUNT)
{
    return tally(t, n, 70000, UPS_F32, UPS_F32);
}

ENTRY(gather, USUAL_COUNT)
{
    PLAN(ups_plan_gather, ups_gather_desc, 12, UPS_U32);
    CALL(ups_gather(t->plan, output(t, UPS_U32, 3 * n), noise(t, UPS_U32, 3 * n, 0), n,
                    noise(t, UPS_U32, n, n), n, t->stream));
    return UPS_OK;
}

static ups_status scatter(trial *t, size_t n, pattern indices)
{
    PLAN(ups_plan_scatter, ups_scatter_desc, 4, UPS_I64, indices == SHUFFLED, FEW);
    CALL(ups_scatter(t->plan, output(t, UPS_U32, n), n, noise(t, UPS_U32, n, 0),
                     input(t, UPS_I64, n, indices, n), n, t->stream));
    return UPS_OK;
}

ENTRY(scatter_with_clashes, USUAL_COUNT)
{
    return scatter(t, n, NOISE);
}

ENTRY(scatter_of_wide_items, USUAL_COUNT / 5)
{
    PLAN(ups_plan_scatter, ups_scatter_desc, 72, UPS_U32, .capacity = FEW);
    CALL(ups_scatter(t->plan, output(t, UPS_U64, 9 * n), n, noise(t, UPS_U64, 9 * n, 0),
                     noise(t, UPS_U32, n, n), n, t->stream));
    return UPS_OK;
}

ENTRY(scatter_of_a_permutation, USUAL_COUNT)
{
    return scatter(t, n, SHUFFLED);
}

ENTRY(search, USUAL_COUNT)
{
    PLAN(ups_plan_search, ups_search_desc, UPS_F32, UPS_U32);
    CALL(ups_search(t->plan, output(t, UPS_U32, n), input(t, UPS_F32, n, RISING, n), n,
                    noise(t, UPS_F32, n, n), n, t->stream));
    return UPS_OK;
}

ENTRY(random_normals, USUAL_COUNT)
{
    PLAN(ups_plan_random, ups_random_desc, UPS_F32, UPS_RANDOM_NORMAL);
    CALL(ups_random(t->plan, output(t, UPS_F32, n), n, 2027, 3, t->stream));
    return UPS_OK;
}

ENTRY(list_rank, USUAL_COUNT)
{
    PLAN(ups_plan_list_rank, ups_list_rank_desc, UPS_I32, 4, true, FEW);
    const ups_list_rank_args args = {
        output(t, UPS_I32, n), input(t, UPS_I32, n, LINKS, 0), 0, n, t->stream,
        output(t, UPS_U32, n), noise(t, UPS_U32, n, 0)};
    CALL(ups_list_rank_with(t->plan, &args));
    return UPS_OK;
}

static ups_status solve(trial *t, ups_type type, bool interleaved, size_t size, size_t systems)
{
    PLAN(ups_plan_tridiagonal, ups_tridiagonal_desc, type, interleaved, FEW);
    const size_t n = size * systems;
    CALL(ups_tridiagonal(t->plan, output(t, type, n), noise(t, type, n, 9),
                         input(t, type, n, DOMINANT, 10), noise(t, type, n, 9),
                         noise(t, type, n, 99), size, systems, t->stream));
    return UPS_OK;
}

ENTRY(tridiagonal_short_systems, USUAL_COUNT, 1e-4)
{
    return solve(t, UPS_F32, true, 100, n / 100 + 1);
}

ENTRY(tridiagonal_long_systems, USUAL_COUNT, 1e-12)
{
    return solve(t, UPS_F64, false, n / 3 + 1, 3);
}
