/* Plans a histogram on a GPU, and shapes and launches histogram.cu. */
#include "histogram/histogram_cuda.h"

#include <stdlib.h>

enum { THREADS = UPS_HISTOGRAM_THREADS, MOST_SLICES = 6 };
enum { COPIES_BYTES = 128 << 10, SMALLEST_SHARE_BYTES = 32 << 10 };
#define MOST_IN_SHARE ((size_t)1 << 31)

static ups_status run(ups_histogram_plan *histogram, const ups_histogram_args *args)
{
    ups_cuda_histogram *plan = (ups_cuda_histogram *)histogram;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &histogram->base, &plan->scratch, args->stream));
    UPS_TRY(ups_run_count(&run, args->count, args->count_at));
    UPS_TRY(ups_run_array(&run, "in", args->in));
    UPS_TRY(ups_gpu_check_array(run.gpu, "out", args->out));
    run.launch.in = args->in;
    if (histogram->weight.type)
        return ups_weights_launch_all(plan, &run, args);

    ups_histogram_launch own = plan->counting;
    own.out = args->out;
    /* Shares that repay a block's tallies, cannot overflow them, and fill the GPU once at most. */
    const size_t count = run.launch.count;
    const size_t room = ups_max((size_t)run.gpu->device.processors / own.slices, 1);
    const size_t worth = ups_divide_up(count * histogram->in.size, SMALLEST_SHARE_BYTES);
    const size_t shares = ups_max(ups_min(room, worth), count / MOST_IN_SHARE + 1);
    UPS_TRY(ups_run_launch(&run, &plan->clear, ups_divide_up(own.bins, THREADS), 0, &own));
    return ups_run_launch(&run, &plan->add, shares * own.slices, plan->shared_bytes, &own);
}

void ups_histogram_define_reader(ups_program *program, const char *name, ups_type type)
{
    ups_text_print(&program->definitions, "#define %s %s%s\n", name,
                   ups_is_half(type) ? "ups_from_" : "",
                   ups_is_half(type) ? ups_type_name(type) : "");
}

ups_status ups_histogram_load(ups_kernel *kernel, ups_cuda_histogram *plan, ups_program *program,
                              const char *name)
{
    ups_histogram_plan *histogram = &plan->histogram;
    const char *integer = histogram->out.size == 8 ? "unsigned long long" : "unsigned int";
    ups_text_print(&program->definitions,
                   "#define UPS_IN_T %s\n#define UPS_OUT_T %s\n#define UPS_KEY_T %s\n"
                   "#define UPS_FOR_KEY(f) f##_%s\n",
                   ups_type_c_name(histogram->in.type),
                   ups_is_float(histogram->out.type) ? ups_type_c_name(histogram->out.type)
                                                     : integer,
                   ups_type_c_name(histogram->key), ups_type_name(histogram->key));
    ups_histogram_define_reader(program, "UPS_KEY_OF", histogram->in.type);
    ups_program_define(program, "UPS_THREADS", THREADS);
    ups_program_define(program, "UPS_SEARCHES", plan->thresholds != NULL);
    ups_program_define(program, "UPS_CACHES", plan->caches);
    const size_t most_shared = ((const ups_gpu *)histogram->base.device)->shared_limit;
    return ups_kernel_load(kernel, &histogram->base, program, name, THREADS, most_shared);
}

static ups_status load(ups_kernel *kernel, ups_cuda_histogram *plan, const char *name)
{
    return ups_histogram_load(kernel, plan, &(ups_program){.main_file = "histogram/histogram.cu"},
                              name);
}

static ups_status move_thresholds(ups_cuda_histogram *plan)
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

static ups_status init_counting(ups_cuda_histogram *plan)
{
    ups_histogram_plan *histogram = &plan->histogram;
    const size_t room = ((const ups_gpu *)histogram->base.device)->shared_limit;
    const size_t slices = ups_divide_up(histogram->tallies, room / sizeof(uint32_t));
    const bool caches = slices > MOST_SLICES;
    const size_t tallies = caches ? UPS_HOT_TALLIES : ups_divide_up(histogram->tallies, slices);
    const size_t copies =
        caches ? 1 : ups_copies_in(ups_min(room, COPIES_BYTES), tallies * sizeof(uint32_t));
    plan->caches = caches;
    plan->counting = (ups_histogram_launch){.binning = histogram->binning,
                                            .bins = (uint32_t)histogram->bins,
                                            .slices = caches ? 1 : (uint32_t)slices,
                                            .slice_tallies = (uint32_t)tallies,
                                            .copies = (uint32_t)copies};
    plan->shared_bytes = tallies * (caches ? 2 : copies) * sizeof(uint32_t);
    ups_plan_summarize(&histogram->base, ", %u slices of %zu tallies x %zu copies",
                       plan->counting.slices, tallies, copies);

    UPS_TRY(load(&plan->clear, plan, "ups_clear_kernel"));
    UPS_TRY(load(&plan->add, plan, "ups_histogram_kernel"));
    return ups_scratch_init(&plan->scratch, &histogram->base);
}

static ups_status init(ups_histogram_plan *histogram, const ups_histogram_desc *desc)
{
    ups_cuda_histogram *plan = (ups_cuda_histogram *)histogram;
    if (histogram->thresholds)
        UPS_TRY(move_thresholds(plan));
    return desc->weight_type ? ups_weights_init(plan, desc->capacity) : init_counting(plan);
}

static void destroy(ups_plan_base *base)
{
    ups_cuda_histogram *plan = (ups_cuda_histogram *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_free(base->device, plan->thresholds);
    free(plan->histogram.thresholds);
    ups_kernel_destroy(&plan->clear, base->device);
    ups_kernel_destroy(&plan->scale, base->device);
    ups_kernel_destroy(&plan->add, base->device);
    ups_kernel_destroy(&plan->round, base->device);
}

const ups_histogram_class ups_histogram_cuda = {
    {"histogram", sizeof(ups_cuda_histogram), destroy, ups_weights_workspace_size}, init, run};
