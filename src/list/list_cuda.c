/* Ranks a list in the plan's scratch, by launches of list.cu. */
#include "cuda/run.h"
#include "list/list.h"
#include "runtime/numbers.h"

enum { THREADS = 256, WALKING_BLOCKS = 8, STREAMING_BLOCKS = 64 }; /* For each multiprocessor. */

typedef struct cuda_list {
    ups_list_plan list;
    ups_kernel kernel;
    ups_scratch scratch;
} cuda_list;

static ups_status launch(const ups_list_plan *list, void *run, const ups_list_step *step)
{
    const size_t most = (size_t)list->base.device->processors *
                        (step->kind == UPS_LIST_WALK ? WALKING_BLOCKS : STREAMING_BLOCKS);
    return ups_run_launch(run, &((const cuda_list *)list)->kernel,
                          ups_min(ups_divide_up(step->items, THREADS), most), 0, step);
}

static ups_status step(const ups_list_plan *list, void *run, const ups_list_step *step)
{
    if (step->kind != UPS_LIST_WALK || step->shift != UPS_TOP_SHIFT)
        return launch(list, run, step);
    ups_list_step top = *step;
    top.kind = UPS_LIST_JUMP;
    top.items = top.count;
    for (size_t reach = 1; reach < top.count; reach *= UPS_MOST_JUMPS)
        UPS_TRY(launch(list, run, &top));
    top.kind = UPS_LIST_LAND;
    return launch(list, run, &top);
}

static ups_status run(ups_list_plan *list, const ups_list_rank_args *args)
{
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &list->base, &((cuda_list *)list)->scratch, args->stream));
    UPS_TRY(ups_run_count(&run, args->count, NULL));
    UPS_TRY(ups_run_array(&run, "next", args->next));
    UPS_TRY(ups_run_array(&run, "ranks", args->ranks));
    UPS_TRY(ups_run_array(&run, "order", args->order));
    UPS_TRY(ups_run_array(&run, "values", args->values));
    UPS_TRY(ups_run_array(&run, "values_out", args->values_out));

    UPS_TRY(ups_run_claim(&run, &args->workspace));
    const ups_status status = ups_list_rank_in(list, args, run.launch.exchange.cells, &run);
    UPS_TRY(ups_run_finish(&run)); /* Whatever was launched uses the lane. */
    return status;
}

static ups_status init(ups_list_plan *list)
{
    cuda_list *plan = (cuda_list *)list;
    ups_program program = {.main_file = "list/list.cu"};
    ups_program_define(&program, "UPS_WORD_BYTES", list->index.size);
    ups_program_define(&program, "UPS_THREADS", THREADS);
    UPS_TRY(
        ups_kernel_load(&plan->kernel, &list->base, &program, "ups_list_rank_kernel", THREADS, 0));
    return ups_scratch_init_bulk(&plan->scratch, &list->base);
}

static void destroy(ups_plan_base *base)
{
    cuda_list *plan = (cuda_list *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->kernel, base->device);
}

/* A level takes as long as its longest walk, unless it has very many. */
const ups_list_class ups_list_cuda = {
    .plan = {"list rank", sizeof(cuda_list), destroy, ups_list_workspace_size},
    .init = init,
    .run = run,
    .step = step,
    .longest_top = UPS_MOST_JUMPS * UPS_MOST_JUMPS,
    .first_shift = 4,
    .later_shift = 2,
};
