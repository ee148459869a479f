/* Reductions: the ranks' totals, finished as the operator asks. */
#include "fold.h"

static ups_status init(ups_mpi_call *call, const void *given)
{
    const ups_reduce_desc *desc = given;
    UPS_CHECK_AFTER(desc, code);
    UPS_TRY(ups_plan_reduce(&call->plan->children[UPS_WHOLE], call->plan->device, desc));
    return ups_fold_init(call, desc);
}

static const ups_mpi_class class = {"MPI reduce", sizeof(ups_fold), init};

ups_status ups_mpi_plan_reduce(ups_plan *plan, ups_device *device, const ups_reduce_desc *desc,
                               MPI_Comm comm)
{
    return ups_mpi_enter_planning(plan, device, &class, desc, comm);
}

static ups_status finish_index(ups_mpi_call *call, const ups_totals *totals, ups_array result,
                               ups_array value)
{
    const ups_fold *fold = (const ups_fold *)call->plan;
    uint64_t winners[UPS_MAX_COMPONENTS];
    ups_items best;
    UPS_TRY(ups_mpi_check_width(fold->out_type, totals->total));
    UPS_TRY(ups_fold_join(
        call, (ups_reduce_args){
                  .result = winners, .value = &best, .in = totals->items, .count = totals->count}));
    for (size_t c = 0; c < fold->components; c++)
        winners[c] = totals->indices[winners[c] * fold->components + c];
    ups_mpi_narrow(winners, fold->out_type, fold->components);
    UPS_TRY(ups_mpi_deliver(call, result, winners, UPS_HOST));
    return ups_mpi_deliver(call, value, &best, UPS_HOST);
}

static ups_status finish_mean(ups_mpi_call *call, void *to, const void *sum, uint64_t count)
{
    const ups_fold *fold = (const ups_fold *)call->plan;
    double means[UPS_MAX_COMPONENTS];
    UPS_TRY(ups_fold_convert(call, means, UPS_F64, sum, fold->accumulator));
    for (size_t c = 0; c < fold->components; c++)
        means[c] /= (double)count;
    return ups_fold_convert(call, to, fold->out_type, means, UPS_F64);
}

static ups_status finish(ups_mpi_call *call, const ups_totals *totals, ups_array result,
                         const ups_items *start, const void *params)
{
    const ups_fold *fold = (const ups_fold *)call->plan;
    ups_items sum;
    ups_items out;
    /* Minima and maxima alike are items of the last minmax. */
    UPS_TRY(ups_fold_join(call, (ups_reduce_args){.result = &sum,
                                                  .in = totals->items,
                                                  .count = totals->count * result.count,
                                                  .initial = start,
                                                  .params = params}));
    if (fold->op == UPS_MEAN)
        UPS_TRY(finish_mean(call, &out, &sum, totals->total));
    for (size_t i = 0; fold->op != UPS_MEAN && i < result.count; i++)
        UPS_TRY(ups_fold_convert(call, out.bytes + i * fold->out_size, fold->out_type,
                                 sum.bytes + i * fold->acc_size, fold->accumulator));
    return ups_mpi_deliver(call, result, &out, UPS_HOST);
}

/* The slice's reduction checks the inputs. */
static ups_status check(const ups_mpi_call *call, const ups_reduce_args *args, ups_array result,
                        ups_array value)
{
    const ups_fold *fold = (const ups_fold *)call->plan;
    ups_side side;
    UPS_TRY(ups_mpi_find(call, result, &side));
    UPS_TRY(ups_mpi_find(call, value, &side));
    UPS_TRY(ups_mpi_check_apart(result, value));
    const bool takes_initial = fold->op <= UPS_CUSTOM || fold->op == UPS_DOT;
    if ((args->initial && !takes_initial) || (args->value && !ups_gives_index(fold->op)))
        return ups_fail(UPS_ERROR_ARGUMENT, "`%s` is not for %s",
                        args->initial && !takes_initial ? "initial" : "value",
                        ups_op_name(fold->op));
    return UPS_OK;
}

static ups_status run(ups_mpi_call *call, const void *given)
{
    const ups_fold *fold = (const ups_fold *)call->plan;
    const ups_plan whole = fold->base.children[UPS_WHOLE];
    const ups_reduce_args *args = given;
    UPS_CHECK_AFTER(args, workspace);
    UPS_TRY(ups_mpi_check_plain(args->count_at, &args->workspace));
    if (call->ranks == 1)
        return ups_reduce_with(whole, args);

    const ups_array result =
        ups_fold_output(fold, "result", args->result, fold->op == UPS_MINMAX ? 2 : 1);
    const ups_array value = {"value", args->value, args->value ? 1 : 0, fold->acc_size,
                             ups_max(ups_type_size(fold->accumulator), 1)};
    ups_items start;
    ups_totals totals;
    UPS_TRY(check(call, args, result, value));
    UPS_NOTE(call, args->initial != NULL);
    if (args->initial)
        UPS_TRY(ups_fold_resume(call, &start, args->initial));
    UPS_TRY(ups_fold_totals(call, *args, &totals));
    if (totals.total == 0)
        return ups_reduce_with(whole, args);
    if (ups_gives_index(fold->op))
        return finish_index(call, &totals, result, value);
    return finish(call, &totals, result, args->initial ? &start : NULL, args->params);
}

ups_status ups_mpi_reduce_with(ups_plan plan, const ups_reduce_args *args, MPI_Comm comm)
{
    return ups_mpi_enter_run(plan, &class, "reduce", args ? args->stream : NULL, comm, run, args);
}

ups_status ups_mpi_reduce(ups_plan plan, void *result, const void *in, size_t count,
                          ups_stream stream, MPI_Comm comm)
{
    return ups_mpi_reduce_with(
        plan, &(ups_reduce_args){.result = result, .in = in, .count = count, .stream = stream},
        comm);
}
