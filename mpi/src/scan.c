/* Scans: the totals of the slices before this one are the carry into its plain scan. */
#include "fold.h"

static ups_status init(ups_mpi_call *call, const void *given)
{
    ups_fold *fold = (ups_fold *)call->plan;
    const ups_scan_desc *desc = given;
    UPS_CHECK_AFTER(desc, code);
    UPS_TRY(ups_plan_scan(&fold->base.children[UPS_WHOLE], fold->base.device, desc));
    UPS_NOTE(call, desc->exclusive, desc->reverse);
    fold->reverse = desc->reverse;
    return ups_fold_init(call, &(ups_reduce_desc){.type = desc->type,
                                                  .out_type = desc->out_type,
                                                  .op = desc->op,
                                                  .components = desc->components,
                                                  .capacity = desc->capacity,
                                                  .code = desc->code});
}

static const ups_mpi_class class = {"MPI scan", sizeof(ups_fold), init};

ups_status ups_mpi_plan_scan(ups_plan *plan, ups_device *device, const ups_scan_desc *desc,
                             MPI_Comm comm)
{
    return ups_mpi_enter_planning(plan, device, &class, desc, comm);
}

/* No rank may write before all have been checked, so the plain plan first runs on no items. */
static ups_status check(const ups_mpi_call *call, ups_scan_args args)
{
    const ups_fold *fold = (const ups_fold *)call->plan;
    const ups_array out = ups_fold_output(fold, "out", args.out, args.count);
    const ups_array total = ups_fold_output(fold, "total", args.total, args.total ? 1 : 0);
    ups_side side;
    args.total = NULL;
    args.count_at = &(const uint64_t){0};
    UPS_TRY(ups_scan_with(fold->base.children[UPS_WHOLE], &args));
    UPS_TRY(ups_mpi_check_array(call, out));
    UPS_TRY(ups_mpi_find(call, total, &side));
    UPS_TRY(ups_mpi_check_apart(total, (ups_array){"in", args.in, args.count, fold->in_size, 1}));
    return ups_mpi_check_apart(total, out);
}

/* Combines the totals from `first` to below `end`, and any initial value beside them. */
static ups_status join(ups_mpi_call *call, ups_items *sum, const ups_totals *totals, size_t first,
                       size_t end, const ups_scan_args *args)
{
    const ups_fold *fold = (const ups_fold *)call->plan;
    const size_t starts = args->initial != NULL;
    const char *items = totals->items + first * fold->acc_size;
    return ups_fold_join(
        call, (ups_reduce_args){.result = sum,
                                .in = items - (fold->reverse ? 0 : starts) * fold->acc_size,
                                .count = end - first + starts,
                                .params = args->params});
}

static ups_status scan_slice(ups_mpi_call *call, const ups_totals *totals, ups_scan_args args)
{
    const ups_fold *fold = (const ups_fold *)call->plan;
    const size_t first = fold->reverse ? totals->earlier + 1 : 0;
    const size_t end = fold->reverse ? totals->count : totals->earlier;
    if (end > first) {
        ups_items sum;
        void *carry;
        UPS_TRY(join(call, &sum, totals, first, end, &args));
        UPS_TAKE_THERE(call, carry, 1, fold->acc_size);
        UPS_TRY(ups_mpi_move(call, carry, UPS_DEVICE, &sum, UPS_HOST, fold->acc_size));
        args.initial = NULL;
        args.carry = carry;
    }
    args.total = NULL;
    args.first_index = totals->first;
    return ups_scan_with(fold->base.children[UPS_WHOLE], &args);
}

static ups_status run(ups_mpi_call *call, const void *given)
{
    const ups_fold *fold = (const ups_fold *)call->plan;
    const ups_plan whole = fold->base.children[UPS_WHOLE];
    const ups_scan_args *args = given;
    UPS_CHECK_AFTER(args, workspace);
    UPS_TRY(ups_mpi_check_plain(args->count_at, &args->workspace));
    if (call->ranks == 1)
        return ups_scan_with(whole, args);

    ups_items start;
    ups_totals totals;
    UPS_TRY(check(call, *args));
    UPS_NOTE(call, args->initial != NULL);
    if (args->initial)
        UPS_TRY(ups_fold_resume(call, &start, args->initial));
    UPS_TRY(ups_fold_totals(
        call, (ups_reduce_args){.in = args->in, .count = args->count, .params = args->params},
        &totals));
    if (totals.total == 0)
        return ups_scan_with(whole, args);
    if (args->initial)
        memcpy(fold->reverse ? totals.items + totals.count * fold->acc_size
                             : totals.items - fold->acc_size,
               &start, fold->acc_size);
    if (args->count > 0)
        UPS_TRY(scan_slice(call, &totals, *args));
    if (!args->total)
        return UPS_OK;

    ups_items sum;
    ups_items total;
    UPS_TRY(join(call, &sum, &totals, 0, totals.count, args));
    UPS_TRY(ups_fold_convert(call, &total, fold->out_type, &sum, fold->accumulator));
    return ups_mpi_deliver(call, ups_fold_output(fold, "total", args->total, 1), &total, UPS_HOST);
}

ups_status ups_mpi_scan_with(ups_plan plan, const ups_scan_args *args, MPI_Comm comm)
{
    return ups_mpi_enter_run(plan, &class, "scan", args ? args->stream : NULL, comm, run, args);
}

ups_status ups_mpi_scan(ups_plan plan, void *out, const void *in, size_t count, ups_stream stream,
                        MPI_Comm comm)
{
    return ups_mpi_scan_with(
        plan, &(ups_scan_args){.out = out, .in = in, .count = count, .stream = stream}, comm);
}
