/* Shapes and launches weights.cu. */
#include "histogram/histogram_cuda.h"

enum { THREADS = UPS_HISTOGRAM_THREADS, SMALLEST_SHARE = 4 * THREADS, COPIES_BYTES = 160 << 10 };
/* The words of a sum that spans all of f32, all of f64, or what lies below its bin's top. */
enum { F32_WORDS = 5, F64_WORDS = 34, SCALED_WORDS = 2 };
enum { MOST_UNASKED_BYTES = 1 << 20 };

static bool has_floats(const ups_cuda_histogram *plan)
{
    return ups_is_float(plan->histogram.weight.type);
}

/* The sums, then for floats the oddities, and then any tops. */
static size_t scratch_bytes(const ups_cuda_histogram *plan)
{
    const size_t notes = (size_t)has_floats(plan) + plan->scales;
    const size_t each = plan->words * sizeof(uint64_t) + notes * sizeof(uint32_t);
    return ups_round_up(plan->histogram.bins * each, UPS_CELL_BYTES);
}

size_t ups_weights_workspace_size(const ups_plan_base *base, size_t count)
{
    const ups_cuda_histogram *plan = (const ups_cuda_histogram *)base;
    return plan->histogram.weight.type && count > 0 ? scratch_bytes(plan) : 0;
}

ups_status ups_weights_launch_all(ups_cuda_histogram *plan, ups_run *run,
                                  const ups_histogram_args *args)
{
    ups_plan_base *base = &plan->histogram.base;
    ups_weights_launch own = plan->weighing;
    const size_t count = run->launch.count;
    own.out = args->out;
    own.weights = args->weights;
    UPS_TRY(ups_run_array(run, "weights", args->weights));
    const size_t bin_blocks = ups_divide_up(own.bins, THREADS);
    if (count == 0) { /* There is no scratch, and only a count to check and zeros to write. */
        own.cells = 0;
        UPS_TRY(ups_run_launch(run, &plan->clear, 1, 0, &own));
        return ups_run_launch(run, &plan->round, bin_blocks, 0, &own);
    }

    UPS_TRY(ups_run_claim(run, &args->workspace));
    if (base->capacity > 0)
        base->capacity = UPS_MAX_BYTES / base->item_size; /* Scratch for one count serves all. */
    own.sums = (uint64_t *)run->launch.exchange.cells;
    own.oddities = (uint32_t *)(own.sums + own.bins * plan->words);
    own.tops = own.oddities + own.bins;

    const size_t blocks =
        ups_min((size_t)run->gpu->device.processors, ups_divide_up(count, SMALLEST_SHARE));
    UPS_TRY(ups_run_launch(run, &plan->clear, ups_divide_up(own.cells, THREADS), 0, &own));
    if (plan->scales)
        UPS_TRY(ups_run_launch(run, &plan->scale, blocks, 2 * own.places * sizeof(uint32_t), &own));
    UPS_TRY(ups_run_launch(run, &plan->add, blocks, plan->shared_bytes, &own));
    UPS_TRY(ups_run_launch(run, &plan->round, bin_blocks, 0, &own));
    return ups_run_finish(run);
}

static ups_status load(ups_kernel *kernel, ups_cuda_histogram *plan, const char *name)
{
    const ups_type weight = plan->histogram.weight.type;
    const size_t digits = weight == UPS_F64 ? DBL_MANT_DIG : FLT_MANT_DIG;
    ups_program program = {.main_file = "histogram/weights.cu"};
    ups_text_print(&program.definitions, "#define UPS_WEIGHT_T %s\n", ups_type_c_name(weight));
    ups_histogram_define_reader(&program, "UPS_WEIGHT_OF", weight);
    ups_program_define(&program, "UPS_DIGITS", has_floats(plan) ? digits : 0);
    ups_program_define(&program, "UPS_WORDS", plan->words);
    ups_program_define(&program, "UPS_SCALES", plan->scales);
    return ups_histogram_load(kernel, plan, &program, name);
}

static size_t shared_bytes(size_t places, size_t words, size_t copies)
{
    return places * (sizeof(uint32_t) + copies * words * sizeof(uint64_t));
}

ups_status ups_weights_init(ups_cuda_histogram *plan, size_t capacity)
{
    ups_histogram_plan *histogram = &plan->histogram;
    const size_t bins = histogram->bins;
    const size_t room = ((const ups_gpu *)histogram->base.device)->shared_limit;
    const size_t exact_words = histogram->weight.type == UPS_F64 ? F64_WORDS : F32_WORDS;
    plan->scales = has_floats(plan) && shared_bytes(bins, exact_words, 1) > room;
    plan->words = plan->scales ? SCALED_WORDS : has_floats(plan) ? exact_words : 1;
    plan->caches = shared_bytes(bins, plan->words, 1) > room;
    const size_t places = plan->caches ? UPS_HOT_SUMS : bins;
    const size_t for_copies = ups_min(room - places * sizeof(uint32_t), COPIES_BYTES);
    const size_t copies =
        plan->caches ? 1 : ups_copies_in(for_copies, places * plan->words * sizeof(uint64_t));
    plan->shared_bytes = shared_bytes(places, plan->words, copies);
    plan->weighing =
        (ups_weights_launch){.binning = histogram->binning,
                             .bins = (uint32_t)bins,
                             .places = (uint32_t)places,
                             .copies = (uint32_t)copies,
                             .cells = (uint32_t)(scratch_bytes(plan) / UPS_CELL_BYTES)};
    if (capacity == 0 && scratch_bytes(plan) > MOST_UNASKED_BYTES)
        histogram->base.capacity = 0;
    ups_plan_summarize(&histogram->base, ", %s of %zu sums x %zu bits x %zu copies",
                       plan->scales ? "two passes" : "one pass", places, 64 * plan->words, copies);

    UPS_TRY(load(&plan->clear, plan, "ups_clear_kernel"));
    if (plan->scales)
        UPS_TRY(load(&plan->scale, plan, "ups_scale_kernel"));
    UPS_TRY(load(&plan->add, plan, "ups_weigh_kernel"));
    return load(&plan->round, plan, "ups_round_kernel");
}
