/* Shapes and launches reduce.cu. */
#include "cuda/run.h"
#include "cuda/tiling.h"
#include "reduce/reduce.h"
#include "reduce/reduce_launch.h"
#include "runtime/numbers.h"

static const ups_tuning tunings[] = {
    {.chip = 80, .threads = 256, .blocks_per_processor = 1, .ahead = 1},
    {.chip = 75, .threads = 256, .blocks_per_processor = 2, .ahead = 0},
};

typedef struct cuda_reduce {
    ups_reduce_plan reduce;
    ups_kernel kernel;
    ups_scratch scratch;
    ups_tiling tiling;
    size_t most_turns; /* That a block has rooms for at once. */
} cuda_reduce;

static ups_rooms rooms_for(const ups_operator *op, size_t turns)
{
    const size_t count = turns * (op->op == UPS_DOT ? 2 : 1);
    return (ups_rooms){count, count * op->in_size};
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    const ups_tiling *tiling = &((const cuda_reduce *)base)->tiling;
    return ups_tiling_scratch(tiling,
                              ups_min(ups_tiling_all_rows(tiling, count), tiling->most_blocks));
}

static ups_status run(ups_reduce_plan *reduce, const ups_call *call, void *result, void *value)
{
    cuda_reduce *plan = (cuda_reduce *)reduce;
    ups_reduce_launch own = {.other = call->other, .first_index = call->first_index};
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &reduce->base, &plan->scratch, call->stream));
    UPS_TRY(ups_run_operands(&run, &reduce->op, call));
    UPS_TRY(ups_run_result(&run, "result", result, reduce->result_size, &own.result));
    UPS_TRY(ups_run_result(&run, "value", value, reduce->op.acc_size, &own.value));
    UPS_TRY(ups_run_claim(&run, call->workspace));

    /* The fewest turns that the rooms allow, and then the shortest tiles that fill them. */
    const ups_tiling *tiling = &plan->tiling;
    const size_t all_rows = ups_tiling_all_rows(tiling, run.launch.count);
    const size_t turns = ups_divide_up(all_rows, tiling->most_blocks * tiling->most_rows);
    const size_t rows = ups_tiling_spread(tiling, all_rows, tiling->most_blocks * turns);
    const ups_rooms rooms = rooms_for(&reduce->op, ups_min(turns, plan->most_turns));
    own.groups = (uint32_t)rows;
    own.turns = (uint32_t)turns;
    UPS_TRY(ups_run_launch(&run, &plan->kernel, ups_divide_up(all_rows, rows * turns),
                           ups_tiling_shared_bytes(tiling, rows, rooms), &own));
    return ups_run_finish(&run);
}

static ups_status init(ups_reduce_plan *reduce, const ups_code *code)
{
    cuda_reduce *plan = (cuda_reduce *)reduce;
    const ups_gpu *gpu = (const ups_gpu *)reduce->base.device;
    const ups_operator *op = &reduce->op;
    const ups_tuning tuned = ups_tuning_for(gpu, tunings);
    plan->most_turns = tuned.ahead + 1;
    const ups_rooms rooms = rooms_for(op, plan->most_turns);
    plan->tiling = ups_tiling_choose(gpu, op, tuned, op->in_size, rooms);
    const ups_tiling *tiling = &plan->tiling;
    ups_plan_summarize(&reduce->base, "; %s, up to %zu blocks of %zu threads x %zu items a turn",
                       gpu->device.code_path, tiling->most_blocks, tiling->threads,
                       tiling->most_rows * tiling->group);

    ups_program program = {.main_file = "reduce/reduce.cu", .code = code};
    ups_operator_define(op, &program);
    ups_tiling_define(tiling, &program);
    ups_program_define(&program, "UPS_IN_ROOMS", plan->most_turns);
    UPS_TRY(ups_kernel_load(&plan->kernel, &reduce->base, &program, "ups_reduce_kernel",
                            tiling->threads,
                            ups_tiling_shared_bytes(tiling, tiling->most_rows, rooms)));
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
