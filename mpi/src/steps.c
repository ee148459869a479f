/* Runs a point set's steps, and the plain plans between them, on either kind of device. */
#include "points.h"
#include "steps_map.h"

enum { FEWEST_SHARED = 4096 }; /* Items that are worth waking other threads for. */

ups_status ups_steps_init(ups_mpi_call *call)
{
    ups_plan *children = call->plan->children;
    ups_device *device = call->plan->device;
    const ups_multisplit_desc dealer = {.buckets = (size_t)call->ranks + 1,
                                        .number_type = UPS_I64,
                                        .index_type = UPS_U64,
                                        .capacity = 1};
    if (call->plan->on_gpu)
        UPS_TRY(ups_plan_map(&children[UPS_STEPS], device, &steps_as_map));
    UPS_TRY(ups_plan_multisplit(&children[UPS_DEALER], device, &dealer));
    return ups_plan_scan(&children[UPS_OFFSETS_SCAN], device,
                         &(ups_scan_desc){.type = UPS_I64, .exclusive = true});
}

ups_status ups_steps_locate(ups_mpi_call *call, job *work, const regions *space)
{
    const size_t ranks = (size_t)call->ranks;
    const ups_array periods = {"periods", space->periods, MOST_AXES, sizeof(double), 1};
    const ups_array splits = {"splits", space->splits, ranks, sizeof(split), 1};
    const ups_array boxes = {"boxes", space->boxes, 2 * ranks, sizeof(box), 1};
    work->space = *space;
    UPS_TRY(ups_mpi_bring(call, periods, UPS_DEVICE, &work->space.periods));
    UPS_TRY(ups_mpi_bring(call, splits, UPS_DEVICE, &work->space.splits));
    return ups_mpi_bring(call, boxes, UPS_DEVICE, &work->space.boxes);
}

static void take_on_cpu(const job *given, size_t first, size_t end, int64_t *out)
{
    const job work = *given; /* No store can change a copy. */
    if (work.kind == NAME_NEIGHBOR && out) {
        for (size_t i = first; i < end; i++)
            out[i] = take_step(&work, NAME_NEIGHBOR, i);
        return;
    }
    for (size_t i = first; i < end; i++) {
        const int64_t result = take_step(&work, work.kind, i);
        if (out)
            out[i] = result;
    }
}

ups_status ups_steps_take(ups_mpi_call *call, const job *work, step kind, size_t count, void *out)
{
    job now = *work;
    now.kind = kind;
    if (call->plan->on_gpu) {
        const ups_taken before = call->taken;
        if (!out)
            UPS_TAKE_THERE(call, out, count, sizeof(int64_t));
        call->taken = before;
        return ups_map(call->plan->children[UPS_STEPS], out, (const void *[]){&now}, count,
                       call->stream);
    }
    ups_device_info cpu;
    UPS_TRY(ups_device_describe(call->plan->device, &cpu));
    const size_t parts = count < FEWEST_SHARED ? 1 : (size_t)cpu.processors;
#pragma omp parallel for num_threads(cpu.processors) if (parts > 1)
    for (size_t part = 0; part < parts; part++)
        take_on_cpu(&now, ups_even_start(count, parts, part),
                    ups_even_start(count, parts, part + 1), out);
    return UPS_OK;
}

ups_status ups_steps_add_up(ups_mpi_call *call, int64_t *offsets, const int64_t *counts,
                            size_t count, uint64_t *total)
{
    int64_t *end = offsets + count;
    const ups_scan_args args = {
        .out = offsets, .in = counts, .count = count, .stream = call->stream, .total = end};
    UPS_TRY(ups_scan_with(call->plan->children[UPS_OFFSETS_SCAN], &args));
    return ups_mpi_move(call, total, UPS_HOST, end, UPS_DEVICE, total ? sizeof *total : 0);
}

ups_status ups_steps_deal(ups_mpi_call *call, const int64_t *hosts, size_t count, ups_route *route,
                          uint64_t **order)
{
    const ups_plan dealer = call->plan->children[UPS_DEALER];
    const size_t ranks = (size_t)call->ranks;
    ups_multisplit_args args = {.numbers = hosts, .count = count, .stream = call->stream};
    UPS_TRY(ups_mpi_new_route(call, route));
    UPS_TAKE_THERE(call, *order, count, sizeof **order);
    const ups_taken before = call->taken;
    args.values_out = *order;
    UPS_TRY(ups_plan_workspace_size(dealer, count, &args.workspace.bytes));
    UPS_TAKE_THERE(call, args.workspace.memory, args.workspace.bytes, 1);
    UPS_TAKE_THERE(call, args.offsets, ranks + 2, sizeof(int64_t));
    UPS_TRY(ups_multisplit_with(dealer, &args));
    UPS_TRY(ups_mpi_move(call, route->sent, UPS_HOST, args.offsets, UPS_DEVICE,
                         (ranks + 1) * sizeof(int64_t)));
    UPS_TRY(ups_mpi_announce(call, *route));
    call->taken = before;
    return UPS_OK;
}
