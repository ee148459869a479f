/* The three scans, reduce and compact. */
#include "plan.h"

#include <float.h>

enum { ROWS_PART };

static const ups_op ops[] = {
    [CUDPP_ADD] = UPS_SUM,
    [CUDPP_MULTIPLY] = UPS_PRODUCT,
    [CUDPP_MIN] = UPS_MIN,
    [CUDPP_MAX] = UPS_MAX,
};

static ups_status check_operator(const cudpp_object *plan)
{
    if ((size_t)plan->config.op >= COUNT_OF(ops))
        return cudpp_refuse("the plan's operator is invalid");
    return cudpp_check_type(plan);
}

/* CUDPP's identity where it is not Upsweep's, which for floats is infinite. Otherwise NULL. */
static const void *identity_of(const cudpp_object *plan)
{
    static const float floats[] = {[CUDPP_MIN] = FLT_MAX, [CUDPP_MAX] = -FLT_MAX};
    static const double doubles[] = {[CUDPP_MIN] = DBL_MAX, [CUDPP_MAX] = -DBL_MAX};
    const CUDPPOperator op = plan->config.op;
    if (op != CUDPP_MIN && op != CUDPP_MAX)
        return NULL;
    if (plan->type == UPS_F32)
        return &floats[op];
    return plan->type == UPS_F64 ? &doubles[op] : NULL;
}

static const void *initial_of(const cudpp_object *plan)
{
    return cudpp_has(plan, CUDPP_OPTION_EXCLUSIVE) ? identity_of(plan) : NULL;
}

static ups_status plan_segments(const cudpp_object *plan, ups_plan *made, ups_cut by,
                                size_t capacity)
{
    const ups_segmented_desc desc = {
        .type = plan->type,
        .by = by,
        .mark_type = by == UPS_HEAD_FLAGS ? UPS_U32 : UPS_DEFAULT,
        .op = ops[plan->config.op],
        .exclusive = cudpp_has(plan, CUDPP_OPTION_EXCLUSIVE),
        .reverse = cudpp_has(plan, CUDPP_OPTION_BACKWARD),
        .capacity = capacity,
    };
    return ups_plan_segmented_scan(made, plan->device, &desc);
}

ups_status cudpp_plan_scan(cudpp_object *plan)
{
    TRY(check_operator(plan));
    const ups_scan_desc desc = {
        .type = plan->type,
        .op = ops[plan->config.op],
        .exclusive = cudpp_has(plan, CUDPP_OPTION_EXCLUSIVE),
        .reverse = cudpp_has(plan, CUDPP_OPTION_BACKWARD),
        .capacity = cudpp_capacity(plan),
    };
    TRY(ups_plan_scan(&plan->main, plan->device, &desc));
    if (plan->rows <= 1) {
        plan->rows = 1;
        return UPS_OK;
    }
    size_t items;
    if (__builtin_mul_overflow(desc.capacity, plan->rows, &items))
        items = SIZE_MAX;
    return plan_segments(plan, cudpp_part(plan, ROWS_PART), UPS_ROWS, items);
}

CUDPPResult cudppMultiScan(CUDPPHandle plan, void *d_out, const void *d_in, size_t n,
                           size_t numRows)
{
    USE_PLAN(scan, plan, CUDPP_SCAN);
    CHECK(cudpp_check_count(scan, n));
    CHECK(cudpp_check_most("rows", numRows, scan->rows));
    if (numRows <= 1) {
        const ups_scan_args args = {d_out, d_in, numRows * n, scan->stream,
                                    .initial = initial_of(scan)};
        return cudpp_result_of(ups_scan_with(scan->main, &args));
    }
    if (scan->pitch < n)
        CHECK(cudpp_refuse("rows of %zu items do not fit the pitch of %zu", n, scan->pitch));
    const ups_segmented_args args = {
        .out = d_out,
        .in = d_in,
        .stream = scan->stream,
        .grid = {.rows = numRows, .columns = n, .in_pitch = scan->pitch, .out_pitch = scan->pitch},
        .initial = initial_of(scan),
    };
    return cudpp_result_of(ups_segmented_with(*cudpp_part(scan, ROWS_PART), &args));
}

CUDPPResult cudppScan(CUDPPHandle plan, void *d_out, const void *d_in, size_t n)
{
    return cudppMultiScan(plan, d_out, d_in, n, 1);
}

ups_status cudpp_plan_segmented_scan(cudpp_object *plan)
{
    TRY(check_operator(plan));
    return plan_segments(plan, &plan->main, UPS_HEAD_FLAGS, cudpp_capacity(plan));
}

CUDPPResult cudppSegmentedScan(CUDPPHandle plan, void *d_out, const void *d_in,
                               const unsigned int *d_flags, size_t n)
{
    USE_PLAN(scan, plan, CUDPP_SEGMENTED_SCAN);
    CHECK(cudpp_check_count(scan, n));
    const ups_segmented_args args = {
        d_out, d_in, n, d_flags, .stream = scan->stream, .initial = initial_of(scan)};
    return cudpp_result_of(ups_segmented_with(scan->main, &args));
}

ups_status cudpp_plan_reduce(cudpp_object *plan)
{
    TRY(check_operator(plan));
    const ups_reduce_desc desc = {
        .type = plan->type, .op = ops[plan->config.op], .capacity = cudpp_capacity(plan)};
    return ups_plan_reduce(&plan->main, plan->device, &desc);
}

CUDPPResult cudppReduce(CUDPPHandle plan, void *d_out, const void *d_in, size_t n)
{
    USE_PLAN(reduce, plan, CUDPP_REDUCE);
    const ups_reduce_args args = {d_out, d_in, n, reduce->stream,
                                  .initial = n == 0 ? identity_of(reduce) : NULL};
    return cudpp_result_of(ups_reduce_with(reduce->main, &args));
}

ups_status cudpp_plan_compact(cudpp_object *plan)
{
    TRY(cudpp_check_type(plan));
    if (plan->rows > 1)
        return cudpp_refuse("CUDPP_COMPACT takes one row, not %zu", plan->rows);
    const ups_select_desc desc = {
        .type = plan->type,
        .flag_type = UPS_U32,
        .reverse = cudpp_has(plan, CUDPP_OPTION_BACKWARD),
        .capacity = cudpp_capacity(plan),
    };
    return ups_plan_select(&plan->main, plan->device, &desc);
}

CUDPPResult cudppCompact(CUDPPHandle plan, void *d_out, size_t *d_numValid, const void *d_in,
                         const unsigned int *d_isValid, size_t n)
{
    USE_PLAN(compact, plan, CUDPP_COMPACT);
    CHECK(cudpp_check_count(compact, n));
    CHECK(NEED(d_out, n));
    CHECK(NEED(d_numValid, 1));

    /* The output may be just long enough, with another argument right after it. */
    const size_t size = ups_type_size(compact->type);
    const void *const others[] = {d_numValid, d_in, d_isValid};
    size_t room = n * size;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        const size_t gap = (uintptr_t)others[i] - (uintptr_t)d_out;
        room = gap < room ? gap : room;
    }
    uint64_t *kept = d_numValid;
    const ups_select_args args = {d_out,           d_in, d_isValid,          n,
                                  compact->stream, kept, .room = room / size};
    return cudpp_result_of(ups_select_with(compact->main, &args));
}
