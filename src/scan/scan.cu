/*
 * The scan on a GPU: one launch, one read and one write of each item.
 *
 * A block takes a tile, each of its warps a slice of that, and each thread a run of the slice.
 * The slice waits in shared memory while its threads total their runs, learn what comes before
 * them (prefix.cuh), and scan their runs from there. So that memory stays busy during that wait,
 * each tile first asks for a later one to be brought into the L2 cache.
 *
 *   UPS_EXCLUSIVE, UPS_REVERSE
 */
#include "cuda/arguments.cuh"
#include "cuda/group.cuh"
#include "cuda/prefix.cuh"
#include "cuda/slice.cuh"
#include "scan/scan_launch.h"

typedef struct ups_range {
    uint64_t first;
    uint32_t count;
} ups_range;

/* A thread's items, in shared memory. */
typedef struct ups_run {
    const ups_in *in;
    ups_out *out;
    uint64_t first;
    uint32_t count;
} ups_run;

/*
 * Cuts `count` items into pieces from the low end, and gives the one that the scan meets after
 * `index` others. So in reverse the short piece comes first, and the others stay aligned.
 */
UPS_INLINE ups_range ups_piece(uint64_t count, uint32_t size, uint32_t pieces, uint32_t index)
{
    ups_range piece = {0, 0};
    if (index < pieces) {
        piece.first = (uint64_t)(UPS_REVERSE ? pieces - 1 - index : index) * size;
        piece.count = count - piece.first < size ? count - piece.first : size;
    }
    return piece;
}

/* Moves the carry past one item, and gives that item's output. */
UPS_INLINE ups_out ups_step(ups_partial *carry, ups_in item, uint64_t index,
                            const ups_params *params)
{
    const ups_acc before = carry->total;
    *carry = ups_then(*carry, ups_some(ups_lift(item, item, index, params)), params);
    return ups_finish(UPS_EXCLUSIVE ? before.value : carry->total.value);
}

/* Walks the items that do not fill a group; only the array's last run has any. */
UPS_INLINE void ups_walk_rest(ups_run run, ups_partial *carry, bool writes, const ups_params *params)
{
    const uint32_t rest = run.count % UPS_GROUP;
#pragma unroll 1
    for (uint32_t done = 0; done < rest; done++) {
        const uint32_t i = UPS_REVERSE ? run.count - 1 - done : run.count - rest + done;
        const ups_out result = ups_step(carry, run.in[i], run.first + i, params);
        if (writes)
            run.out[i] = result;
    }
}

/* Returns the carry out of the run. */
UPS_INLINE ups_partial ups_walk(ups_run run, ups_partial carry, bool writes,
                                const ups_params *params)
{
    const uint32_t groups = run.count / UPS_GROUP;
    if (UPS_REVERSE)
        ups_walk_rest(run, &carry, writes, params);
#pragma unroll 1
    for (uint32_t done = 0; done < groups; done++) {
        const uint32_t g = UPS_REVERSE ? groups - 1 - done : done;
        const ups_in_group in = ups_load_group((const ups_in_group *)run.in + g);
        ups_out_group out;
#pragma unroll
        for (uint32_t k = 0; k < UPS_GROUP; k++) {
            const uint32_t i = UPS_REVERSE ? UPS_GROUP - 1 - k : k;
            out.items[i] = ups_step(&carry, in.items[i], run.first + g * UPS_GROUP + i, params);
        }
        if (writes)
            ups_store_group((ups_out_group *)run.out + g, out);
    }
    if (!UPS_REVERSE)
        ups_walk_rest(run, &carry, writes, params);
    return carry;
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_scan_kernel(ups_launch launch, ups_scan_launch scan, ups_out initial, ups_params given)
{
    __shared__ uint64_t arrivals[UPS_WARPS];
    ups_follow_previous_kernel();
    const uint64_t drawn = ups_draw_ticket(launch.exchange);
    uint64_t count;
    const bool is_valid = ups_read_count(launch, &count);
    const ups_params params = ups_read_params(launch, given);
    const ups_in *in = (const ups_in *)launch.in;

    const uint32_t run_items = scan.groups * UPS_GROUP;
    const uint32_t slice_items = UPS_WARP * run_items;
    const uint32_t slices = is_valid ? (count + slice_items - 1) / slice_items : 0;
    if (scan.lead > 0) {
        /* Blocks start in about the order of their numbers, which is close enough for a hint. */
        const ups_range later =
            ups_piece(count, slice_items, slices, (blockIdx.x + scan.lead) * UPS_WARPS + ups_warp());
        ups_prefetch_slice((const char *)(in + later.first), later.count * sizeof(ups_in));
    }
    const ups_ticket ticket = ups_share_ticket(launch.exchange, drawn);
    if (!is_valid || (ticket.number > 0 && ticket.number * UPS_WARPS >= slices))
        return;

    /* Only the first thread reads the initial value, so the total may take its place. */
    const bool is_first = ticket.number == 0 && threadIdx.x == 0;
    ups_partial start = ups_none();
    if (is_first) {
        if (launch.initial_at)
            initial = *(const ups_out *)launch.initial_at;
        if (UPS_EXCLUSIVE || launch.start == UPS_START_INITIAL)
            start = ups_some(ups_resume(initial));
    }

    const uint32_t slice_index = ticket.number * UPS_WARPS + ups_warp();
    const ups_range slice = ups_piece(count, slice_items, slices, slice_index);
    const uint32_t runs = (slice.count + run_items - 1) / run_items;
    const ups_range mine = ups_piece(slice.count, run_items, runs, ups_lane());

    /* Outputs of the inputs' size take their place; others get room after all the inputs. */
    char *in_slice = ups_shared_memory + ups_warp() * slice_items * sizeof(ups_in);
    char *out_slice = sizeof(ups_out) == sizeof(ups_in)
                          ? in_slice
                          : ups_shared_memory + slice_items * (UPS_WARPS * sizeof(ups_in) +
                                                               ups_warp() * sizeof(ups_out));
    const ups_run run = {(const ups_in *)in_slice + (uint32_t)mine.first,
                         (ups_out *)out_slice + (uint32_t)mine.first, slice.first + mine.first,
                         mine.count};

    ups_load_slice(in_slice, (const char *)(in + slice.first), slice.count * sizeof(ups_in),
                   UPS_IN_ALIGNMENT, &arrivals[ups_warp()]);
    const ups_partial before =
        ups_prefix(launch.exchange, ticket, ups_walk(run, start, false, &params), &params);
    const ups_partial through = ups_walk(run, is_first ? start : before, true, &params);

    if (count > 0 ? slice_index + 1 == slices && ups_lane() + 1 == runs : is_first) {
        const ups_out total = count > 0 ? ups_finish(through.total.value) : initial;
        if (count > 0 || launch.start != UPS_START_NONE)
            UPS_DELIVER(scan.total, ups_out, total);
        else if (scan.total.memory || scan.total.mailbox)
            ups_report(launch.fault, UPS_FAULT_EMPTY);
    }
    ups_store_slice((char *)((ups_out *)scan.out + slice.first), out_slice,
                    slice.count * sizeof(ups_out), UPS_OUT_ALIGNMENT);
}
