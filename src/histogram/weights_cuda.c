/* Shapes and launches weights.cu. */
#include "histogram/histogram_cuda.h"

enum { THREADS = UPS_HISTOGRAM_THREADS, SMALLEST_SHARE = 2 * THREADS };
/* The words of a sum that spans all of f32, all of f64, or what lies below its bin's top. */
enum { F32_WORDS = 5, F64_WORDS = 34, SCALED_WORDS = 2, FEWEST_WINDOW_LIMBS = 4 };
enum { COPIES_BYTES = 160 << 10, WINDOW_BYTES = 128 << 10, MOST_UNASKED_BYTES = 1 << 20 };
/* A sample repays setting up and summing this many limbs of copies. */
enum { LIMBS_PER_SAMPLE = 3 };
/* One block rounds this many sums sooner than another launch does. */
enum { MOST_ROUNDED_ALONE = 2 * THREADS };
enum { HEADER_BYTES = 128 }; /* The count of finished blocks has a cache line to itself. */
#define MOST_IN_SHARE ((size_t)1 << 30)

static size_t digits_of(const ups_cuda_histogram *plan)
{
    const ups_type weight = plan->histogram.weight.type;
    return weight == UPS_F64 ? DBL_MANT_DIG : ups_is_float(weight) ? FLT_MANT_DIG : 0;
}

static size_t scratch_bytes(const ups_cuda_histogram *plan)
{
    const size_t digits = digits_of(plan);
    const size_t each = plan->words * sizeof(int64_t) + (digits > 0 ? sizeof(double) : 0) +
                        (plan->scales ? sizeof(uint32_t) : digits == FLT_MANT_DIG);
    return HEADER_BYTES + ups_round_up(plan->histogram.bins * each, UPS_CELL_BYTES);
}

size_t ups_weights_workspace_size(const ups_plan_base *base, size_t count)
{
    const ups_cuda_histogram *plan = (const ups_cuda_histogram *)base;
    return plan->histogram.weight.type && count > 0 ? scratch_bytes(plan) : 0;
}

/* Any notes, the limbs, and a word to place a window with. */
static size_t shared_bytes(const ups_cuda_histogram *plan, size_t places, size_t copies)
{
    const size_t notes = plan->caches || plan->scales ? places : 0;
    return (ups_round_up(notes, 4) + ups_round_up(plan->limbs * places * copies, 4) + 1) *
           sizeof(uint32_t);
}

static ups_status launch_round(ups_cuda_histogram *plan, ups_run *run,
                               const ups_weights_launch *own)
{
    return ups_run_launch(run, &plan->round, ups_divide_up(own->bins, THREADS), 0, own);
}

static ups_status launch_passes(ups_cuda_histogram *plan, ups_run *run, ups_weights_launch *own)
{
    const size_t count = run->launch.count;
    /* Sums in shared memory must be set up and added, which a few samples do not repay. */
    if (!plan->caches && !plan->scales && 2 * count <= plan->limbs * own->places)
        own->places = 0;
    const size_t share = plan->caches || own->places == 0 ? THREADS : SMALLEST_SHARE;
    const size_t worth = ups_min((size_t)run->gpu->device.processors, ups_divide_up(count, share));
    const size_t blocks = ups_max(worth, count / MOST_IN_SHARE + 1);
    const size_t repaid =
        ups_copies_in(count / blocks * LIMBS_PER_SAMPLE, plan->limbs * own->places);
    own->copies = (uint32_t)ups_min(own->copies, repaid);
    own->rounds = !plan->caches && own->bins <= MOST_ROUNDED_ALONE;

    const size_t shared = shared_bytes(plan, own->places, own->copies);
    if (plan->scales)
        UPS_TRY(ups_run_launch(run, &plan->scale, blocks, shared, own));
    UPS_TRY(ups_run_launch(run, &plan->add, blocks, shared, own));
    return own->rounds ? UPS_OK : launch_round(plan, run, own);
}

ups_status ups_weights_launch_all(ups_cuda_histogram *plan, ups_run *run,
                                  const ups_histogram_args *args)
{
    ups_plan_base *base = &plan->histogram.base;
    ups_weights_launch own = plan->weighing;
    own.out = args->out;
    own.weights = args->weights;
    UPS_TRY(ups_run_array(run, "weights", args->weights));
    if (run->launch.count == 0) /* There is no scratch: only a count to check, and zeros. */
        return launch_round(plan, run, &own);

    UPS_TRY(ups_run_claim(run, &args->workspace));
    if (base->capacity > 0)
        base->capacity = UPS_MAX_BYTES / base->item_size; /* Scratch for one count serves all. */
    char *cells = run->launch.exchange.cells;
    own.finished = (uint32_t *)cells;
    own.heads = (double *)(cells + HEADER_BYTES);
    own.words = (int64_t *)own.heads + (digits_of(plan) > 0 ? own.bins : 0);
    own.tops = (uint32_t *)(own.words + own.bins * plan->words);
    own.spilled = (uint8_t *)own.tops; /* No plan has both. */

    /* A workspace may hold anything, and a graph's first replay follows no run. */
    const bool stays = cells == run->lane->cells && !run->capture;
    ups_status status = UPS_OK;
    if (!stays || cells != plan->swept)
        status = ups_run_launch(run, &plan->clear, ups_divide_up(own.cells, 4 * THREADS), 0, &own);
    if (status == UPS_OK)
        status = launch_passes(plan, run, &own);
    if (stays)
        plan->swept = status == UPS_OK ? cells : NULL;
    UPS_TRY(ups_run_finish(run)); /* Whatever was launched uses the lane. */
    return status;
}

static ups_status load(ups_kernel *kernel, ups_cuda_histogram *plan, const char *name)
{
    const ups_type weight = plan->histogram.weight.type;
    ups_program program = {.main_file = "histogram/weights.cu"};
    ups_text_print(&program.definitions, "#define UPS_WEIGHT_T %s\n", ups_type_c_name(weight));
    ups_histogram_define_reader(&program, "UPS_WEIGHT_OF", weight);
    ups_program_define(&program, "UPS_DIGITS", digits_of(plan));
    ups_program_define(&program, "UPS_WORDS", plan->words);
    ups_program_define(&program, "UPS_LIMBS", plan->limbs);
    ups_program_define(&program, "UPS_SCALES", plan->scales);
    return ups_histogram_load(kernel, plan, &program, name);
}

/* The widest sums of which a block has room for one in each bin, or else for the hot bins. */
static void choose_sums(ups_cuda_histogram *plan, size_t room)
{
    const size_t bins = plan->histogram.bins;
    const size_t digits = digits_of(plan);
    plan->words = digits == DBL_MANT_DIG ? F64_WORDS : digits > 0 ? F32_WORDS : 1;
    plan->limbs = 2 * plan->words;
    if (shared_bytes(plan, bins, 1) <= room)
        return;
    if (digits == DBL_MANT_DIG) {
        plan->scales = true;
        plan->words = SCALED_WORDS;
        plan->limbs = 2 * plan->words;
    } else if (digits > 0) {
        const size_t limbs =
            ups_min(room - 2 * UPS_CELL_BYTES, WINDOW_BYTES) / sizeof(uint32_t) / bins;
        plan->limbs = ups_max(limbs, FEWEST_WINDOW_LIMBS);
    }
    plan->caches = shared_bytes(plan, bins, 1) > room;
    if (plan->caches)
        plan->limbs = 2 * plan->words;
}

ups_status ups_weights_init(ups_cuda_histogram *plan, size_t capacity)
{
    ups_histogram_plan *histogram = &plan->histogram;
    const size_t room = ((const ups_gpu *)histogram->base.device)->shared_limit;
    choose_sums(plan, room);
    const size_t places = plan->caches ? UPS_HOT_SUMS : histogram->bins;
    const size_t for_copies =
        ups_min(room - shared_bytes(plan, places, 0) - UPS_CELL_BYTES, COPIES_BYTES);
    const size_t copies = plan->caches || plan->limbs < 2 * plan->words
                              ? 1
                              : ups_copies_in(for_copies, places * plan->limbs * sizeof(uint32_t));
    plan->weighing =
        (ups_weights_launch){.binning = histogram->binning,
                             .bins = (uint32_t)histogram->bins,
                             .places = (uint32_t)places,
                             .copies = (uint32_t)copies,
                             .cells = (uint32_t)(scratch_bytes(plan) / UPS_CELL_BYTES)};
    ups_plan_summarize(&histogram->base, ", %s of %zu sums x %zu bits x %zu copies",
                       plan->scales ? "two passes" : "one pass", places, 32 * plan->limbs, copies);

    UPS_TRY(load(&plan->clear, plan, "ups_clear_kernel"));
    if (plan->scales)
        UPS_TRY(load(&plan->scale, plan, "ups_scale_kernel"));
    UPS_TRY(load(&plan->add, plan, "ups_weigh_kernel"));
    UPS_TRY(load(&plan->round, plan, "ups_round_kernel"));
    if (scratch_bytes(plan) <= MOST_UNASKED_BYTES)
        return ups_scratch_init(&plan->scratch, &histogram->base);
    if (capacity == 0)
        histogram->base.capacity = 0;
    return ups_scratch_init_bulk(&plan->scratch, &histogram->base);
}
