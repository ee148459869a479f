/* Shapes and launches histogram.cu. */
#include "cuda/run.h"
#include "histogram/histogram.h"
#include "histogram/histogram_launch.h"
#include "runtime/numbers.h"

#include <stdlib.h>

enum { THREADS = 1024, MOST_SLICES = 6, COPIES_BYTES = 128 << 10, SMALLEST_SHARE_BYTES = 32 << 10 };
#define MOST_IN_SHARE ((size_t)1 << 31)

typedef struct cuda_histogram {
    ups_histogram_plan histogram;
    ups_kernel clear, count;
    ups_scratch scratch;
    ups_histogram_launch launch;
    void *thresholds;
    size_t shared_bytes;
} cuda_histogram;

static ups_status run(ups_histogram_plan *histogram, const ups_histogram_args *args)
{
    cuda_histogram *plan = (cuda_histogram *)histogram;
    ups_histogram_launch own = plan->launch;
    own.out = args->out;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &histogram->base, &plan->scratch, args->stream));
    UPS_TRY(ups_run_count(&run, args->count, args->count_at));
    UPS_TRY(ups_run_array(&run, "in", args->in));
    UPS_TRY(ups_gpu_check_array(run.gpu, "out", args->out));
    run.launch.in = args->in;

    /* Shares that repay a block's tallies, cannot overflow them, and fill the GPU once at most. */
    const size_t count = run.launch.count;
    const size_t room = ups_max((size_t)run.gpu->device.processors / own.slices, 1);
    const size_t worth = ups_divide_up(count * histogram->in.size, SMALLEST_SHARE_BYTES);
    const size_t shares = ups_max(ups_min(room, worth), count / MOST_IN_SHARE + 1);
    UPS_TRY(ups_run_launch(&run, &plan->clear, ups_divide_up(own.bins, THREADS), 0, &own));
    return ups_run_launch(&run, &plan->count, shares * own.slices, plan->shared_bytes, &own);
}

static ups_status load(ups_kernel *kernel, cuda_histogram *plan, const char *name, bool caches)
{
    ups_histogram_plan *histogram = &plan->histogram;
    const ups_type in = histogram->in.type;
    ups_program program = {.main_file = "histogram/histogram.cu"};
    ups_text_print(&program.definitions,
                   "#define UPS_IN_T %s\n#define UPS_OUT_T unsigned %s\n#define UPS_KEY_T %s\n"
                   "#define UPS_KEY_OF %s%s\n#define UPS_FOR_KEY(f) f##_%s\n",
                   ups_type_c_name(in), histogram->out.size == 8 ? "long long" : "int",
                   ups_type_c_name(histogram->key), ups_is_half(in) ? "ups_from_" : "",
                   ups_is_half(in) ? ups_type_name(in) : "", ups_type_name(histogram->key));
    ups_program_define(&program, "UPS_THREADS", THREADS);
    ups_program_define(&program, "UPS_SEARCHES", plan->thresholds != NULL);
    ups_program_define(&program, "UPS_CACHES", caches);
    const size_t most_shared = ((const ups_gpu *)histogram->base.device)->shared_limit;
    return ups_kernel_load(kernel, &histogram->base, &program, name, THREADS, most_shared);
}

static ups_status move_thresholds(cuda_histogram *plan)
{
    ups_histogram_plan *histogram = &plan->histogram;
    ups_device *device = histogram->base.device;
    const size_t bytes = ((size_t)histogram->binning.last + 1) * ups_type_size(histogram->key);
    UPS_TRY(ups_alloc(device, &plan->thresholds, bytes));
    histogram->base.scratch_bytes += bytes;
    UPS_TRY(ups_upload(device, plan->thresholds, histogram->thresholds, bytes,
                       ((const ups_gpu *)device)->own_stream));
    free(histogram->thresholds);
    histogram->thresholds = NULL;
    histogram->binning.thresholds = plan->thresholds;
    return UPS_OK;
}

static ups_status init(ups_histogram_plan *histogram)
{
    cuda_histogram *plan = (cuda_histogram *)histogram;
    if (histogram->thresholds)
        UPS_TRY(move_thresholds(plan));

    const size_t room = ((const ups_gpu *)histogram->base.device)->shared_limit;
    const size_t slices = ups_divide_up(histogram->tallies, room / sizeof(uint32_t));
    const bool caches = slices > MOST_SLICES;
    const size_t tallies = caches ? UPS_HOT_BINS : ups_divide_up(histogram->tallies, slices);
    size_t copies = caches ? 1 : UPS_WARP;
    while (copies > 1 && copies * tallies * sizeof(uint32_t) > ups_min(room, COPIES_BYTES))
        copies /= 2;
    plan->launch = (ups_histogram_launch){.binning = histogram->binning,
                                          .bins = (uint32_t)histogram->bins,
                                          .slices = caches ? 1 : (uint32_t)slices,
                                          .slice_tallies = (uint32_t)tallies,
                                          .copies = (uint32_t)copies};
    plan->shared_bytes = tallies * (caches ? 2 : copies) * sizeof(uint32_t);
    ups_plan_summarize(&histogram->base, ", %u slices of %zu tallies x %zu copies",
                       plan->launch.slices, tallies, copies);

    UPS_TRY(load(&plan->clear, plan, "ups_clear_kernel", caches));
    UPS_TRY(load(&plan->count, plan, "ups_histogram_kernel", caches));
    return ups_scratch_init(&plan->scratch, &histogram->base);
}

static void destroy(ups_plan_base *base)
{
    cuda_histogram *plan = (cuda_histogram *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_free(base->device, plan->thresholds);
    free(plan->histogram.thresholds);
    ups_kernel_destroy(&plan->clear, base->device);
    ups_kernel_destroy(&plan->count, base->device);
}

const ups_histogram_class ups_histogram_cuda = {
    {"histogram", sizeof(cuda_histogram), destroy, NULL}, init, run};
