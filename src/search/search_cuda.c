/* Shapes and launches search.cu. */
#include "cuda/run.h"
#include "runtime/numbers.h"
#include "search/search.h"
#include "search/search_launch.h"

enum { THREADS = 1024, ROWS = 4, SMALLEST_SHARE = 128, MOST_TREE_BYTES = 128 << 10 };
/* These take each thread one load, and leave a step that fits 32 bits in any array. */
enum { FEWEST_LEVELS = 10 };

typedef struct cuda_search {
    ups_search_plan search;
    ups_kernel kernel;
    ups_scratch scratch;
    size_t rank_bytes, most_levels;
} cuda_search;

/* A level repays its loads if it has no more nodes than the block has values. */
static size_t levels_for(const cuda_search *plan, size_t share, size_t sorted_count)
{
    size_t levels = FEWEST_LEVELS;
    while (levels < plan->most_levels && ups_min(share / 2, sorted_count) >> levels > 0)
        levels++;
    return levels;
}

static ups_status run(ups_search_plan *search, const ups_search_args *args)
{
    cuda_search *plan = (cuda_search *)search;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &search->base, &plan->scratch, args->stream));
    UPS_TRY(ups_run_count(&run, args->sorted_count, args->sorted_count_at));
    UPS_TRY(ups_run_array(&run, "sorted", args->sorted));
    ups_search_launch own = {args->out, args->sorted, run.launch.count, run.launch.count_at, 0};
    UPS_TRY(ups_run_count(&run, args->count, args->count_at));
    UPS_TRY(ups_run_array(&run, "values", args->values));
    UPS_TRY(ups_run_array(&run, "out", args->out));
    run.launch.in = args->values;

    const size_t worth = ups_divide_up(ups_max(run.launch.count, 1), SMALLEST_SHARE);
    const size_t blocks = ups_min(worth, (size_t)run.gpu->device.processors);
    own.levels = (uint32_t)levels_for(plan, run.launch.count / blocks, own.sorted_count);
    return ups_run_launch(&run, &plan->kernel, blocks, plan->rank_bytes << own.levels, &own);
}

static ups_status init(ups_search_plan *search)
{
    cuda_search *plan = (cuda_search *)search;
    const size_t room =
        ups_min(((const ups_gpu *)search->base.device)->shared_limit, MOST_TREE_BYTES);
    plan->rank_bytes = ups_max(search->in.size, sizeof(int32_t));
    plan->most_levels = FEWEST_LEVELS;
    while (plan->rank_bytes << (plan->most_levels + 1) <= room)
        plan->most_levels++;
    ups_plan_summarize(&search->base, ", %d threads x %d searches, up to %zu levels on chip",
                       THREADS, ROWS, plan->most_levels);

    ups_program program = {.main_file = "search/search.cu"};
    ups_text_print(&program.definitions,
                   "#define UPS_BITS_T uint%zu_t\n#define UPS_OUT_T uint%zu_t\n"
                   "#define UPS_MARK %#zxU\n",
                   8 * search->in.size, 8 * search->out.size, (size_t)search->mark);
    ups_program_define(&program, "UPS_RANK_BITS", 8 * plan->rank_bytes);
    ups_program_define(&program, "UPS_IS_FLOAT", ups_is_float(search->in.type));
    ups_program_define(&program, "UPS_UPPER", search->upper);
    ups_program_define(&program, "UPS_THREADS", THREADS);
    ups_program_define(&program, "UPS_ROWS", ROWS);
    UPS_TRY(ups_kernel_load(&plan->kernel, &search->base, &program, "ups_search_kernel", THREADS,
                            plan->rank_bytes << plan->most_levels));
    return ups_scratch_init(&plan->scratch, &search->base);
}

static void destroy(ups_plan_base *base)
{
    cuda_search *plan = (cuda_search *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->kernel, base->device);
}

const ups_search_class ups_search_cuda = {
    {"search", sizeof(cuda_search), destroy, NULL}, init, run};
