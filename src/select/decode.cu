/*
 * Run-length decoding on a GPU. One kernel checks the lengths and finds where each batch of runs
 * starts. In the other, warps take equal shares of a path that has a step for every run and for
 * every unit written, so neither long runs nor empty ones hold one up.
 *
 * Sums are doubles: exact for any output, and with no overflow for bad lengths to hide behind.
 *
 *   UPS_LENGTH_T  unsigned
 */
#define UPS_KEEPS_LANE

#include "cuda/arguments.cuh"
#include "cuda/tiles.cuh"
#include "select/decode_launch.h"
#include "select/units.cuh"

struct ups_job {
    ups_launch launch;
    ups_decode_launch decode;
    uint64_t count, batches;
    uint32_t warp;
};

UPS_INLINE uint64_t ups_batches_of(uint64_t runs)
{
    return (runs + UPS_BATCH_RUNS - 1) / UPS_BATCH_RUNS;
}

UPS_INLINE uint64_t ups_length_at(ups_decode_launch decode, uint64_t run, uint64_t count)
{
    return run < count ? ((const UPS_LENGTH_T *)decode.lengths)[run] : 0;
}

UPS_INLINE uint64_t ups_first_batch(const ups_job *job, uint32_t tile)
{
    return ((uint64_t)tile * UPS_WARPS + job->warp) * job->decode.warp_batches;
}

UPS_INLINE void ups_fetch_tile(ups_job *job, uint32_t tile, uint32_t nth)
{
}

/* The warp sums batch after batch, and each lane keeps one's sum. */
UPS_INLINE ups_partial ups_total_tile(ups_job *job, uint32_t tile, uint32_t nth)
{
    const ups_decode_launch decode = job->decode;
    ups_partial mine = ups_none();
#pragma unroll 2
    for (uint32_t b = 0; b < decode.warp_batches; b++) {
        const uint64_t first = (ups_first_batch(job, tile) + b) * UPS_BATCH_RUNS + ups_lane();
        uint64_t sum = 0;
        UPS_LENGTH_T longest = 0;
#pragma unroll
        for (uint32_t k = 0; k < UPS_BATCH_RUNS; k += UPS_WARP) {
            const UPS_LENGTH_T length = ups_length_at(decode, first + k, job->count);
            sum += length;
            longest = max(longest, length);
        }
        sum = longest > decode.longest ? decode.room + 1 : sum;
#pragma unroll
        for (uint32_t distance = 1; distance < UPS_WARP; distance *= 2)
            sum += __shfl_xor_sync(UPS_ALL_LANES, sum, distance);
        if (ups_lane() == b)
            mine.total.value[0] = sum;
    }
    return mine;
}

UPS_INLINE void ups_finish_tile(ups_job *job, uint32_t tile, uint32_t nth, ups_partial before)
{
    const ups_decode_launch decode = job->decode;
    const uint64_t batch = ups_first_batch(job, tile) + ups_lane();
    if (ups_lane() >= decode.warp_batches || batch > job->batches)
        return;
    const uint64_t start = fmin(before.total.value[0], (double)(decode.room + 1));
    decode.starts[batch] = start;
    if (batch == job->batches && start > decode.room)
        ups_report(job->launch.fault, UPS_FAULT_LENGTHS);
    else if (batch == job->batches)
        UPS_DELIVER(decode.total, uint64_t, start);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_starts_kernel(ups_launch launch, ups_decode_launch decode)
{
    ups_job job = {launch, decode};
    job.warp = ups_uniform_warp();
    ups_follow_previous_kernel();
    if (!ups_read_count(launch, &job.count))
        return;
    job.batches = ups_batches_of(job.count);
    const uint32_t tiles = (uint32_t)job.batches / (UPS_WARPS * decode.warp_batches) + 1;
    const ups_params none = {};
    ups_run_tiles(&job, launch.exchange, tiles, decode.one_each, &none);
}

/* The last batch that starts no further along the path than `step`. Each lane tries one. */
UPS_INLINE uint64_t ups_find_batch(const uint64_t *starts, uint64_t batches, uint32_t units,
                                   uint64_t step)
{
    uint64_t low = 0;
    for (uint64_t left = batches; left > 1;) {
        const uint64_t stride = (left + UPS_WARP - 1) / UPS_WARP;
        const uint64_t tried = low + ups_lane() * stride;
        const bool is_before =
            tried < low + left && starts[tried] * units + tried * UPS_BATCH_RUNS <= step;
        const uint64_t skipped = (__popc(__ballot_sync(UPS_ALL_LANES, is_before)) - 1) * stride;
        low += skipped;
        left = min(stride, left - skipped);
    }
    return low;
}

/*
 * Writes `count` units, the first of which is unit `phase` of its item. Each lane has a run, which
 * stops at its `end` of those units.
 */
UPS_INLINE void ups_repeat_units(char *to, const char *values, uint32_t end, uint32_t count,
                                 uint32_t phase, uint32_t width)
{
    const uint32_t units = UPS_ITEM_BYTES / width;
#pragma unroll 2
    for (uint32_t row = 0; row < count; row += UPS_WARP) {
        const uint32_t unit = row + ups_lane();
        uint32_t run = 0;
#pragma unroll
        for (uint32_t stride = UPS_WARP / 2; stride > 0; stride /= 2)
            run += __shfl_sync(UPS_ALL_LANES, end, run + stride - 1) <= unit ? stride : 0;
        if (unit < count)
            ups_store_unit(
                to + (uint64_t)unit * width,
                ups_load_unit(values + (run * units + (phase + unit) % units) * width, width),
                width);
    }
}

UPS_INLINE void ups_decode_share(ups_launch launch, ups_decode_launch decode, uint64_t count,
                                 uint64_t total, uint32_t width)
{
    const uint32_t units = UPS_ITEM_BYTES / width;
    const uint64_t all_units = total * units;
    const uint64_t share = (all_units + count + UPS_WARP) / (gridDim.x * UPS_WARPS) + 1;
    const uint64_t low = (blockIdx.x * UPS_WARPS + ups_uniform_warp()) * share;
    const uint64_t high = low + share;
    const uint64_t batch = ups_find_batch(decode.starts, ups_batches_of(count), units, low);

    /* On the path, the units of 32 runs come before the 32 steps for those runs. */
    uint64_t run = batch * UPS_BATCH_RUNS;
    uint64_t written = decode.starts[batch] * units;
    uint64_t next = ups_length_at(decode, run + ups_lane(), count);
    for (; run < count && written < all_units && written + run < high; run += UPS_WARP) {
        uint64_t end = next * units;
        next = ups_length_at(decode, run + UPS_WARP + ups_lane(), count);
#pragma unroll
        for (uint32_t distance = 1; distance < UPS_WARP; distance *= 2) {
            const uint64_t earlier = __shfl_up_sync(UPS_ALL_LANES, end, distance);
            end += ups_lane() >= distance ? earlier : 0;
        }
        const uint64_t sum =
            min(__shfl_sync(UPS_ALL_LANES, end, UPS_WARP - 1), all_units - written);
        const uint64_t from = low - min(written + run, low);
        const uint64_t until = min(sum, high - written - run);
        if (from < until)
            ups_repeat_units((char *)decode.out + (written + from) * width,
                             (const char *)launch.in + run * UPS_ITEM_BYTES,
                             min(max(end, from), until) - from, until - from, from % units, width);
        written += sum;
    }
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_decode_kernel(ups_launch launch, ups_decode_launch decode)
{
    ups_follow_previous_kernel();
    uint64_t count;
    if (!ups_read_count(launch, &count))
        return;
    const uint64_t total = decode.starts[ups_batches_of(count)];
    if (total > decode.room)
        return;
    if (ups_have_wide_units(decode.out, launch.in))
        ups_decode_share(launch, decode, count, total, UPS_WIDE_UNIT);
    else
        ups_decode_share(launch, decode, count, total, UPS_NARROW_UNIT);
}
