/* Whatever goes wrong on one rank, all get the error, and can go on. */
#include "../src/call.h"
#include "ranks.h"

#include <stdio.h>

#define IS_LAST (rank == ranks - 1)

/* The words follow the number of the last rank. */
static const char *from_last(const char *words)
{
    char *text = on_host(200);
    if (ranks > 1)
        snprintf(text, 200, "rank %d: ", ranks - 1);
    return strncat(text, words, 100);
}

TEST(a_bad_descriptor_on_one_rank_fails_all)
{
    size_t before;
    size_t after;
    ups_plan plan = 1;
    assert_ok(ups_live_plans(NULL, 0, &before));
    assert_refused(ups_mpi_plan_scan(&plan, device, &(ups_scan_desc){IS_LAST ? 0 : UPS_U32}, WORLD),
                   UPS_ERROR_ARGUMENT, from_last(""));
    assert_int_equal(plan, 0);
    assert_refused(
        ups_mpi_plan_sort(&plan, IS_LAST ? NULL : device, &(ups_sort_desc){UPS_U32}, WORLD),
        UPS_ERROR_ARGUMENT, from_last("`device` is NULL"));
    assert_refused(
        ups_mpi_plan_sort(&plan, device, &(ups_sort_desc){UPS_U32, .of = UPS_SORT_ROWS}, WORLD),
        UPS_ERROR_ARGUMENT, "no segments or rows");
    assert_refused(
        ups_mpi_plan_topk(&plan, device, &(ups_topk_desc){UPS_U32, .in_rows = true}, WORLD),
        UPS_ERROR_ARGUMENT, "no rows");
    const ups_points_desc sets[] = {{UPS_F16, 3},
                                    {UPS_F32, 3, (ups_metric)(UPS_SE3 + 1)},
                                    {UPS_F32, 0, UPS_SE2},
                                    {UPS_F32, 3, .id_type = UPS_I32}};
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        assert_refused(ups_mpi_plan_points(&plan, device, &sets[i], WORLD), UPS_ERROR_ARGUMENT,
                       "across ranks needs");
    assert_refused(
        ups_mpi_plan_points(&plan, device, &(ups_points_desc){UPS_F32, 3, .reserved = {1}}, WORLD),
        UPS_ERROR_ARGUMENT, "reserved");
    assert_refused(ups_mpi_plan_scan(&plan, device, &(ups_scan_desc){UPS_U32}, MPI_COMM_NULL),
                   UPS_ERROR_ARGUMENT, "MPI_COMM_NULL");
    assert_ok(ups_live_plans(NULL, 0, &after));
    assert_int_equal(after, before);
}

TEST(a_bad_argument_on_one_rank_fails_all_and_writes_nothing)
{
    const ups_plan scan = ACROSS(scan, &(ups_scan_desc){UPS_U32});
    const ups_plan sort = ACROSS(sort, &(ups_sort_desc){UPS_U32});
    const ups_plan topk = ACROSS(topk, &(ups_topk_desc){UPS_U32});
    const ups_plan histogram = ACROSS(histogram, &(ups_histogram_desc){UPS_U32, UPS_U32, 3, 0, 3});
    const ups_plan points = ACROSS(points, &(ups_points_desc){UPS_F32, 3});
    uint32_t *in = ARRAY(uint32_t, 3, 1, 2, 0);
    char *out = on_device(NULL, 16);
    void *const bad[] = {NULL, out + 1, in + 1, on_host(16)};
    for (size_t i = 0; i < COUNT_OF(bad) - !on_gpu(); i++) {
        void *to = IS_LAST ? bad[i] : out;
        const ups_status refused = UPS_ERROR_ARGUMENT;
        assert_refused(ups_mpi_scan(scan, to, in, 3, NULL, WORLD), refused, from_last(""));
        assert_refused(ups_mpi_sort(sort, to, 3, in, 3, NULL, WORLD), refused, from_last(""));
        assert_refused(ups_mpi_topk(topk, to, NULL, in, 3, 2, NULL, WORLD), refused, from_last(""));
        if (i != 2)
            assert_refused(ups_mpi_histogram(histogram, to, in, 3, NULL, WORLD), refused, "`out`");
        if (i < 2)
            assert_refused(ups_mpi_points_insert(points, to, 1, NULL, NULL, WORLD), refused,
                           from_last("`coordinates`"));
    }
    assert_refused(ups_mpi_scan(IS_LAST ? sort : scan, out, in, 3, NULL, WORLD), UPS_ERROR_HANDLE,
                   from_last(""));
    assert_refused(ups_mpi_scan(IS_LAST ? 0 : scan, out, in, 3, NULL, WORLD), UPS_ERROR_HANDLE,
                   "not a live plan");
    assert_refused(
        ups_mpi_scan_with(scan, &(ups_scan_args){out, in, 3, .count_at = &(uint64_t){1}}, WORLD),
        UPS_ERROR_ARGUMENT, "count_at");
    assert_refused(ups_mpi_sort(sort, out, 3 + IS_LAST, in, 3, NULL, WORLD), UPS_ERROR_ARGUMENT,
                   "adds up to");
    assert_refused(ups_mpi_topk(topk, out, NULL, in, IS_LAST, 2, NULL, WORLD), UPS_ERROR_ARGUMENT,
                   "k is 2");
    assert_refused(ups_mpi_points_nearest_with(points, &(ups_result_block){out},
                                               &(ups_points_query){.k = 1, .of_self = IS_LAST},
                                               WORLD),
                   UPS_ERROR_ARGUMENT, "of_self");
    assert_refused(ups_scan(scan, out, in, 3, NULL), UPS_ERROR_HANDLE, "MPI scan");
    assert_untouched(out);
    assert_ok(ups_mpi_scan(scan, out, in, 4, NULL, WORLD));
    assert_holds(out, uint32_t, 6 * rank + 3, 6 * rank + 4, 6 * rank + 6, 6 * rank + 6);
}

TEST(ranks_that_disagree_fail)
{
    skip_unless(ranks > 1);
    const ups_plan sums[] = {ACROSS(scan, &(ups_scan_desc){UPS_U32}),
                             ACROSS(scan, &(ups_scan_desc){UPS_U32})};
    const ups_plan sort = ACROSS(sort, &(ups_sort_desc){UPS_U32});
    const ups_plan topk = ACROSS(topk, &(ups_topk_desc){UPS_U32});
    const void *in = ARRAY(uint32_t, 3, 1);
    void *out = on_device(NULL, 8);
    const ups_status statuses[] = {
        ups_mpi_plan_scan(&made, device, &(ups_scan_desc){UPS_U32, .exclusive = IS_LAST}, WORLD),
        ups_mpi_scan(sums[IS_LAST], out, in, 2, NULL, WORLD),
        ups_mpi_topk(topk, out, NULL, in, 2, 1 + IS_LAST, NULL, WORLD),
        IS_LAST ? ups_mpi_sort(sort, out, 2, in, 2, NULL, WORLD)
                : ups_mpi_scan(sums[0], out, in, 2, NULL, WORLD)};
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        assert_refused(statuses[i], UPS_ERROR_ARGUMENT, "the ranks disagree");
    assert_refused(ups_mpi_scan(sums[0], out, in, 2, NULL, MPI_COMM_SELF), UPS_ERROR_ARGUMENT,
                   "was made by rank");
    assert_untouched(out);
}

/* Runs `attempt` with each of the last rank's allocations failing in turn, until none does. */
static void fail_in_turn(ups_status (*attempt)(void *), void *context)
{
    for (size_t nth = 1;; nth++) {
        const size_t before = live_allocations();
        fail_allocation(IS_LAST ? nth : 0);
        const ups_status status = attempt(context);
        const bool has_failed = fail_allocation(0) == 0;
        assert_int_equal(live_allocations(), before);
        assert_true(!IS_LAST || has_failed == (status != UPS_OK));
        if (status == UPS_OK)
            return;
        assert_refused(status, UPS_ERROR_MEMORY, from_last("out of memory"));
    }
}

typedef struct arrays {
    float *keys, *values, *out;
} arrays;

enum { ITEMS = 60 };

/* In place, where a late failure would lose the input. */
static ups_status attempt_sort(void *context)
{
    const arrays *it = context;
    ups_plan plan;
    float before[ITEMS];
    float after[ITEMS];
    assert_ok(ups_download(device, before, it->keys, sizeof before, NULL));
    ups_status status =
        ups_mpi_plan_sort(&plan, device, &(ups_sort_desc){UPS_F32, .value_bytes = 4}, WORLD);
    if (status != UPS_OK)
        return status;
    status = ups_mpi_sort_with(
        plan, &(ups_sort_args){it->keys, it->keys, ITEMS, NULL, it->values, it->values}, ITEMS,
        WORLD);
    ups_plan_destroy(plan);
    assert_ok(ups_download(device, after, it->keys, sizeof after, NULL));
    assert_memory_equal(before, status == UPS_OK ? before : after, sizeof before);
    return status;
}

/* A failed insertion leaves the set as it was, so a second one gives each point its own id. */
static ups_status attempt_points(void *context)
{
    const arrays *it = context;
    ups_plan set;
    int64_t id;
    ups_status status = ups_mpi_plan_points(&set, device, &(ups_points_desc){UPS_F32, 3}, WORLD);
    if (status != UPS_OK)
        return status;
    const ups_result_block block = {.ids = &id};
    status = ups_mpi_points_insert(set, it->out, 1, NULL, NULL, WORLD);
    if (status != UPS_OK)
        assert_ok(ups_mpi_points_insert(set, it->out, 1, NULL, NULL, WORLD));
    if (status == UPS_OK)
        status = ups_mpi_points_nearest(set, &block, it->out, 1, 1, NULL, WORLD);
    const size_t left = fail_allocation(0);
    char *message = strncat(on_host(200), ups_last_error(), 199);
    assert_ok(ups_mpi_points_nearest(set, &block, it->out, 1, 1, NULL, WORLD));
    assert_int_equal(id, rank);
    fail_allocation(left);
    ups_plan_destroy(set);
    return ups_set_error(status, message);
}

/* The second insertion is all on one side, so space is divided anew. */
static ups_status use_the_others(ups_plan *plans, const arrays *it)
{
    enum { HEAP = 4000, ROOM = 2 * HEAP };
    const ups_histogram_desc bins = {UPS_F32, UPS_F32, 5, 0, 999, .weight_type = UPS_F32};
    const ups_histogram_args samples = {it->values, it->keys, ITEMS, .weights = it->keys};
    float *heap = on_host(HEAP * sizeof *heap);
    int64_t offsets[2];
    const ups_result_block lists = {on_host(ROOM * sizeof(float)), .offsets = offsets,
                                    .room = ROOM};
    const ups_points_query query = {heap, 1, .radius = &(double){0}, .limit = &(size_t){ROOM}};
    UPS_TRY(ups_mpi_plan_scan(&plans[0], device, &(ups_scan_desc){UPS_F32}, WORLD));
    UPS_TRY(ups_mpi_scan(plans[0], it->values, it->keys, ITEMS, NULL, WORLD));
    UPS_TRY(ups_mpi_plan_reduce(&plans[1], device, &(ups_reduce_desc){UPS_F32}, WORLD));
    UPS_TRY(ups_mpi_reduce(plans[1], it->values, it->keys, ITEMS, NULL, WORLD));
    UPS_TRY(ups_mpi_plan_histogram(&plans[2], device, &bins, WORLD));
    UPS_TRY(ups_mpi_histogram_with(plans[2], &samples, WORLD));
    UPS_TRY(ups_mpi_plan_topk(&plans[3], device, &(ups_topk_desc){UPS_F32}, WORLD));
    UPS_TRY(ups_mpi_topk(plans[3], lists.distances, NULL, heap, HEAP, HEAP, NULL, WORLD));
    UPS_TRY(ups_mpi_plan_points(&plans[4], device, &(ups_points_desc){UPS_F32, 1}, WORLD));
    UPS_TRY(ups_mpi_points_insert(plans[4], it->keys, ITEMS, NULL, NULL, WORLD));
    UPS_TRY(ups_mpi_points_insert(plans[4], heap, HEAP, NULL, NULL, WORLD));
    return ups_mpi_points_within(plans[4], &lists, &query, WORLD);
}

static ups_status attempt_the_others(void *context)
{
    ups_plan plans[5] = {0};
    const ups_status status = use_the_others(plans, context);
    for (size_t i = 0; i < COUNT_OF(plans); i++)
        ups_plan_destroy(plans[i]);
    return status;
}

TEST(a_failed_allocation_on_one_rank_fails_all_and_loses_nothing)
{
    skip_unless(!on_gpu());
    set_setting("UPSWEEP_MPI_BUFFER", "100");
    arrays it = {on_device(small_numbers(UPS_F32, ITEMS, 0, 999), ITEMS * sizeof(float)),
                 on_device(NULL, ITEMS * sizeof(float)), ARRAY(float, (float)rank, 0, 0)};
    fail_in_turn(attempt_sort, &it);
    fail_in_turn(attempt_points, &it);
    set_setting("UPSWEEP_MPI_BUFFER", NULL);
    fail_in_turn(attempt_the_others, &it);
}

TEST(plans_serve_any_communicator_with_their_ranks)
{
    MPI_Comm halves;
    ups_device *own;
    ups_plan plan;
    int32_t sum;
    MPI_Comm_split(WORLD, rank % 2, -rank, &halves);
    assert_refused(ups_mpi_device_open(&own, IS_LAST ? "abacus" : "cpu", WORLD), UPS_ERROR_ARGUMENT,
                   "abacus");
    assert_ok(ups_mpi_device_open(&own, device_name, WORLD));
    assert_ok(ups_mpi_plan_reduce(&plan, own, &(ups_reduce_desc){UPS_I32}, halves));
    ups_device_close(own);
    assert_ok(ups_mpi_reduce(plan, &sum, ARRAY(int32_t, 1), 1, new_stream(), halves));
    assert_int_equal(sum, (ranks + 1 - rank % 2) / 2);
    MPI_Comm_free(&halves);
    assert_string_equal(describe(plan).kind, "MPI reduce");
    assert_ok(ups_plan_destroy(plan));
    assert_refused(ups_mpi_check(IS_LAST ? ups_set_error(UPS_ERROR_DATA, "mine") : UPS_OK, WORLD),
                   UPS_ERROR_DATA, from_last("mine"));
}

/* One GPU each on some ranks, and the CPU on the others. */
TEST(ranks_may_have_different_devices)
{
    skip_unless(on_gpu());
    ups_device *own;
    ups_plan plan;
    uint32_t keys[] = {(uint32_t)(2 * ranks - 1 - rank), (uint32_t)rank};
    void *there = on_device(keys, sizeof keys);
    assert_ok(ups_mpi_device_open(&own, rank % 2 ? "cpu" : "cuda", WORLD));
    assert_ok(ups_mpi_plan_sort(&plan, own, &(ups_sort_desc){UPS_U32}, WORLD));
    ups_device_close(own);
    void *array = rank % 2 ? keys : there;
    assert_ok(ups_mpi_sort(hold_plan(plan), array, 2, array, 2, NULL, WORLD));
    assert_memory_equal(rank % 2 ? keys : fetch(there), ((const int[]){2 * rank, 2 * rank + 1}), 8);
}
