/* Shapes and launches reduce.cu. */
#include "cuda/run.h"
#include "reduce/reduce.h"
#include "reduce/reduce_launch.h"
#include "runtime/numbers.h"

typedef struct tuning {
    int chip; /* The row serves this chip and later ones. */
    size_t threads;
    size_t blocks_per_processor;
    size_t step_bytes; /* What one thread has in flight. */
} tuning;

static const tuning tunings[] = {
    {80, 256, 2, 128},
    {75, 256, 4, 64},
};

typedef struct cuda_reduce {
    ups_reduce_plan reduce;
    ups_kernel kernel;
    ups_scratch scratch;
    size_t step_items; /* What a block reads at once. */
    size_t most_blocks;
    size_t node_bytes;
} cuda_reduce;

static size_t blocks_for(const cuda_reduce *plan, size_t count)
{
    return ups_max(1, ups_min(ups_divide_up(count, plan->step_items), plan->most_blocks));
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    const cuda_reduce *plan = (const cuda_reduce *)base;
    return blocks_for(plan, count) * plan->node_bytes;
}

static ups_status run(ups_reduce_plan *reduce, const ups_call *call, void *result, void *value)
{
    cuda_reduce *plan = (cuda_reduce *)reduce;
    ups_reduce_launch own = {.other = call->other};
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &reduce->base, &plan->scratch, call->stream));
    UPS_TRY(ups_run_operands(&run, &reduce->op, call));
    UPS_TRY(ups_run_result(&run, "result", result, reduce->result_size, &own.result));
    UPS_TRY(ups_run_result(&run, "value", value, reduce->op.acc_size, &own.value));
    UPS_TRY(ups_run_claim(&run, call->workspace));
    UPS_TRY(ups_run_launch(&run, &plan->kernel, blocks_for(plan, run.launch.count), 0, &own));
    return ups_run_finish(&run);
}

static ups_status init(ups_reduce_plan *reduce, const ups_code *code)
{
    cuda_reduce *plan = (cuda_reduce *)reduce;
    const ups_operator *op = &reduce->op;
    const ups_gpu *gpu = (const ups_gpu *)reduce->base.device;
    const tuning *tuned = tunings;
    while (tuned->chip > gpu->path)
        tuned++;

    /* Wide accumulators need the registers of a smaller block. */
    const size_t threads = ups_min(ups_dial("REDUCE_THREADS", tuned->threads),
                                   ups_node_bytes(op) > 128 ? 256 : 1024);
    const size_t group = ups_group_items(op->in_size);
    const size_t group_bytes = group * op->in_size * (op->op == UPS_DOT ? 2 : 1);
    /* A step is unrolled, so many narrow items would be slow to compile. */
    const size_t most_groups = (ups_gives_index(op->op) || op->op == UPS_CUSTOM ? 32 : 64) / group;
    const size_t step_groups = ups_min(
        ups_divide_up(ups_dial("REDUCE_STEP_BYTES", tuned->step_bytes), group_bytes), most_groups);
    plan->step_items = threads * step_groups * group;
    plan->most_blocks = ups_dial("REDUCE_BLOCKS", (size_t)gpu->device.processors * tuned->blocks_per_processor);
    plan->node_bytes = ups_node_bytes(op);
    ups_plan_summarize(&reduce->base, "; %s, up to %zu blocks of %zu threads x %zu items a step",
                       gpu->device.code_path, plan->most_blocks, threads, step_groups * group);

    ups_program program = {.main_file = "reduce/reduce.cu", .code = code};
    ups_operator_define(op, &program);
    ups_program_define(&program, "UPS_GROUP", group);
    ups_program_define(&program, "UPS_STEP_GROUPS", step_groups);
    ups_program_define(&program, "UPS_NODE_BYTES", plan->node_bytes);
    UPS_TRY(ups_kernel_load(&plan->kernel, &reduce->base, &program, "ups_reduce_kernel", threads, 0));
    return ups_scratch_init(&plan->scratch, &reduce->base);
}

static void destroy(ups_plan_base *base)
{
    cuda_reduce *plan = (cuda_reduce *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->kernel, base->device);
}

const ups_reduce_class ups_reduce_cuda = {
    {"reduce", sizeof(cuda_reduce), destroy, workspace_size}, init, run};
