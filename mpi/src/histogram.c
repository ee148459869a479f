/*
 * Histograms. Integer bins are added by MPI. Float bins must not depend on how MPI groups its sums,
 * so each rank gets a part of every rank's bins in f64, and adds them in rank order.
 */
#include "exchange.h"

enum { WHOLE, WIDE };

typedef struct histogram_plan {
    ups_mpi_plan base;
    ups_type out_type;
    size_t bins;
    bool has_weights;
} histogram_plan;

static ups_status init(ups_mpi_call *call, const void *given)
{
    histogram_plan *plan = (histogram_plan *)call->plan;
    const ups_histogram_desc *desc = given;
    ups_plan_info whole;
    UPS_CHECK_AFTER(desc, capacity);
    UPS_TRY(ups_plan_histogram(&plan->base.children[WHOLE], plan->base.device, desc));
    UPS_TRY(ups_plan_describe(plan->base.children[WHOLE], &whole));
    UPS_NOTE(call, desc->type, whole.out_type, desc->bins, desc->closed, desc->weight_type);
    ups_mpi_note(call, (const double[]){desc->low, desc->high}, 2 * sizeof(double));
    ups_mpi_note(call, desc->edges, desc->edges ? (desc->bins + 1) * sizeof *desc->edges : 0);
    plan->out_type = whole.out_type;
    plan->bins = desc->bins;
    plan->has_weights = desc->weight_type != UPS_DEFAULT;
    if (call->ranks == 1 || whole.out_type != UPS_F32)
        return UPS_OK;
    ups_histogram_desc wide = *desc;
    wide.out_type = UPS_F64;
    return ups_plan_histogram(&plan->base.children[WIDE], plan->base.device, &wide);
}

static const ups_mpi_class class = {"MPI histogram", sizeof(histogram_plan), init};

ups_status ups_mpi_plan_histogram(ups_plan *plan, ups_device *device,
                                  const ups_histogram_desc *desc, MPI_Comm comm)
{
    return ups_mpi_enter_planning(plan, device, &class, desc, comm);
}

/* `bins` has room for `part` bins for each rank. */
static ups_status add_floats(ups_mpi_call *call, double *bins, size_t part)
{
    const histogram_plan *plan = (const histogram_plan *)call->plan;
    const size_t padded = part * (size_t)call->ranks;
    const size_t size = ups_type_size(plan->out_type);
    double *rows;
    UPS_TAKE(call, rows, padded);
    memset(bins + plan->bins, 0, (padded - plan->bins) * sizeof *bins);
    UPS_TOGETHER(
        call, MPI_Alltoall(bins, (int)part, MPI_DOUBLE, rows, (int)part, MPI_DOUBLE, call->comm));
    for (const double *row = rows + part; row < rows + padded; row += part)
        for (size_t i = 0; i < part; i++)
            rows[i] += row[i];
    for (size_t i = 0; size == sizeof(float) && i < part; i++)
        memcpy((char *)rows + i * size, &(float){(float)rows[i]}, size);
    const int bytes = (int)(part * size);
    return ups_mpi_outcome(call,
                           MPI_Allgather(rows, bytes, MPI_BYTE, bins, bytes, MPI_BYTE, call->comm));
}

static ups_status run(ups_mpi_call *call, const void *given)
{
    const histogram_plan *plan = (const histogram_plan *)call->plan;
    const ups_plan *children = plan->base.children;
    const ups_histogram_args *args = given;
    UPS_CHECK_AFTER(args, workspace);
    UPS_TRY(ups_mpi_check_plain(args->count_at, &args->workspace));
    if (call->ranks == 1)
        return ups_histogram_with(children[WHOLE], args);

    const bool has_floats = plan->out_type >= UPS_F32;
    const size_t size = ups_type_size(plan->out_type);
    const size_t own_size = has_floats ? sizeof(double) : size;
    const size_t part = ups_divide_up(plan->bins, (size_t)call->ranks);
    const ups_array out = {"out", args->out, plan->bins, size, size};
    ups_histogram_args own = *args;
    void *bins;
    uint64_t *firsts;
    UPS_TRY(ups_mpi_check_array(call, out));
    UPS_TAKE_THERE(call, own.out, plan->bins, own_size);
    UPS_TRY(ups_mpi_take(call, UPS_HOST, &bins, part * (size_t)call->ranks, own_size));
    UPS_TRY(ups_histogram_with(children[children[WIDE] ? WIDE : WHOLE], &own));
    UPS_TRY(ups_mpi_move(call, bins, UPS_HOST, own.out, UPS_DEVICE, plan->bins * own_size));
    if (!plan->has_weights && size == sizeof(uint32_t)) {
        UPS_TRY(ups_mpi_tally(call, args->count, &firsts));
        UPS_TRY(ups_mpi_check_width(plan->out_type, firsts[call->ranks]));
    }
    if (has_floats)
        UPS_TRY(add_floats(call, bins, part));
    else
        UPS_TOGETHER(call, MPI_Allreduce(MPI_IN_PLACE, bins, (int)plan->bins,
                                         size == sizeof(uint32_t) ? MPI_UINT32_T : MPI_UINT64_T,
                                         MPI_SUM, call->comm));
    return ups_mpi_deliver(call, out, bins, UPS_HOST);
}

ups_status ups_mpi_histogram_with(ups_plan plan, const ups_histogram_args *args, MPI_Comm comm)
{
    return ups_mpi_enter_run(plan, &class, "histogram", args ? args->stream : NULL, comm, run,
                             args);
}

ups_status ups_mpi_histogram(ups_plan plan, void *out, const void *in, size_t count,
                             ups_stream stream, MPI_Comm comm)
{
    return ups_mpi_histogram_with(
        plan, &(ups_histogram_args){.out = out, .in = in, .count = count, .stream = stream}, comm);
}
