/* Runs a multisplit's children in its scratch, and launches offsets.cu. */
#include "cuda/run.h"
#include "multisplit/multisplit.h"
#include "multisplit/offsets_launch.h"
#include "runtime/numbers.h"

enum { THREADS = 64, FEW_BUCKETS = 1 << 13, MANY_BUCKETS = 1 << 16, WAYS_FOR_FEW = 16 };

typedef struct cuda_multisplit {
    ups_multisplit_plan split;
    ups_kernel kernel;
    ups_scratch scratch;
} cuda_multisplit;

static ups_status launch_all(const cuda_multisplit *plan, ups_run *run, ups_multisplit_args args)
{
    const ups_multisplit_plan *split = &plan->split;
    args.count = run->launch.count;
    args.count_at = run->launch.count_at;
    const ups_workspace scratch = {run->launch.exchange.cells,
                                   ups_multisplit_workspace_size(&split->base, args.count), NULL};
    UPS_TRY(ups_multisplit_in(split, &args, scratch, run->launch.fault, &run->launch.in));
    if (!args.offsets)
        return UPS_OK;
    const ups_offsets_launch own = {args.offsets, (uint32_t)split->buckets,
                                    (uint32_t)split->key.shift, (uint32_t)split->key.mask};
    return ups_run_launch(run, &plan->kernel, split->buckets / THREADS + 1, 0, &own);
}

static ups_status run(ups_multisplit_plan *split, const ups_multisplit_args *args)
{
    cuda_multisplit *plan = (cuda_multisplit *)split;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &split->base, &plan->scratch, args->stream));
    UPS_TRY(ups_run_count(&run, args->count, args->count_at));
    UPS_TRY(ups_run_array(&run, "in", args->in));
    UPS_TRY(ups_run_array(&run, "out", args->out));
    UPS_TRY(ups_run_array(&run, "numbers", args->numbers));
    UPS_TRY(ups_run_array(&run, "values", args->values));
    UPS_TRY(ups_run_array(&run, "values_out", args->values_out));
    if (args->offsets)
        UPS_TRY(ups_gpu_check_array(run.gpu, "offsets", args->offsets));

    UPS_TRY(ups_run_claim(&run, &args->workspace));
    const ups_status status = launch_all(plan, &run, *args);
    UPS_TRY(ups_run_finish(&run)); /* Whatever was launched uses the lane. */
    return status;
}

static ups_status init(ups_multisplit_plan *split)
{
    cuda_multisplit *plan = (cuda_multisplit *)split;
    ups_program program = {.main_file = "multisplit/offsets.cu"};
    ups_text_print(&program.definitions,
                   "#define UPS_KEY_T uint%zu_t\n#define UPS_OFFSET_T uint%zu_t\n",
                   8 * split->key.size, 8 * split->offset.size);
    ups_program_define(&program, "UPS_THREADS", THREADS);
    ups_program_define(&program, "UPS_WAYS",
                       split->buckets <= FEW_BUCKETS    ? WAYS_FOR_FEW
                       : split->buckets <= MANY_BUCKETS ? 4
                                                        : 2);
    ups_program_define(&program, "UPS_SHARES_PROBES", split->buckets > FEW_BUCKETS);
    UPS_TRY(
        ups_kernel_load(&plan->kernel, &split->base, &program, "ups_offsets_kernel", THREADS, 0));
    return ups_scratch_init_bulk(&plan->scratch, &split->base);
}

static void destroy(ups_plan_base *base)
{
    cuda_multisplit *plan = (cuda_multisplit *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->kernel, base->device);
}

const ups_multisplit_class ups_multisplit_cuda = {
    {"multisplit", sizeof(cuda_multisplit), destroy, ups_multisplit_workspace_size},
    init,
    run,
    NULL};
