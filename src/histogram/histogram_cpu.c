/* The histogram's plan on the CPU. Its runs are in counts_cpu.c and weights_cpu.c. */
#include "histogram/histogram_cpu.h"

#include <stdlib.h>
#include <string.h>

void ups_histogram_find_bins(const ups_cpu_histogram *plan, int32_t *bins, const void *samples,
                             size_t count)
{
    const ups_histogram_plan *histogram = &plan->histogram;
    _Alignas(64) ups_key keys[UPS_BINS_AT_ONCE];
    if (histogram->key != histogram->in.type) {
        plan->cpu->level->convert(keys, histogram->key, samples, histogram->in.type, count);
        samples = keys;
    }
    plan->loops->find_bins(bins, samples, histogram->key, count, &histogram->binning,
                           (int32_t)histogram->bins);
}

ups_status ups_tables_alloc(ups_tables *tables, ups_type type, size_t count, size_t bytes)
{
    /* A core prefetches into the next page, and would keep taking a nearer table from its owner. */
    enum { LINE = 64, GAP = 2 * 4096 };
    const size_t stride = ups_round_up(bytes, LINE) + (count > 1 ? GAP : 0);
    *tables = (ups_tables){ups_host_alloc(count * stride), stride, count, type};
    return tables->first ? UPS_OK : ups_fail_memory();
}

void ups_histogram_fold_copies(const ups_cpu_histogram *plan, const ups_tables *copies,
                               size_t length)
{
    const size_t size = ups_type_size(copies->type);
    const size_t most = UPS_BLOCK_BYTES / size;
    ups_buffer sums;
    for (size_t first = 0; first < length; first += most) {
        const size_t count = ups_min(most, length - first);
        plan->loops->add_tables(sums.bytes, copies, first, count);
        memcpy(copies->first + first * size, sums.bytes, count * size);
    }
}

static ups_status run(ups_histogram_plan *histogram, const ups_histogram_args *args)
{
    const ups_cpu_histogram *plan = (const ups_cpu_histogram *)histogram;
    size_t count;
    UPS_TRY(ups_cpu_count(&count, args->count, args->count_at));
    return (histogram->weight.type ? ups_histogram_weigh : ups_histogram_count)(plan, args, count);
}

static ups_status init(ups_histogram_plan *histogram, const ups_histogram_desc *desc)
{
    ups_cpu_histogram *plan = (ups_cpu_histogram *)histogram;
    plan->cpu = (const ups_cpu *)histogram->base.device;
    plan->loops = UPS_AT_LEVEL(plan->cpu, ups_histogram_loops);
    if (histogram->thresholds)
        histogram->base.scratch_bytes = desc->bins * ups_type_size(histogram->key);
    if (histogram->in.size == 1) {
        uint8_t values[256];
        for (int value = 0; value < 256; value++)
            values[value] = (uint8_t)value;
        ups_histogram_find_bins(plan, plan->bin_of_byte, values, 256);
    }
    return UPS_OK;
}

static void destroy(ups_plan_base *plan)
{
    free(((ups_histogram_plan *)plan)->thresholds);
}

const ups_histogram_class ups_histogram_cpu = {
    {"histogram", sizeof(ups_cpu_histogram), destroy, NULL}, init, run};
