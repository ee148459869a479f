/* Shapes and launches decode.cu. */
#include "cuda/run.h"
#include "cuda/tiling.h"
#include "runtime/numbers.h"
#include "select/decode.h"
#include "select/decode_launch.h"

/* The blocks are those that write, in one wave. Those that sum are two to a multiprocessor. */
static const ups_tuning tunings[] = {
    {.chip = 80, .threads = 512, .blocks_per_processor = 4, .ahead = 1, .delay = 1},
    {.chip = 75, .threads = 512, .blocks_per_processor = 2, .ahead = 1, .delay = 1},
};

/* A warp's steps along the path: enough to repay its search, and few enough for 32 bits. */
enum { LEAST_SHARE = 128, MOST_SHARE = 1 << 30 };
/* Shares of this many steps repay a further wave. */
enum { WAVE_SHARE = 2048, MOST_WAVES = 3 };

typedef struct cuda_decode {
    ups_decode_plan decode;
    ups_kernel starts, write;
    ups_scratch scratch;
    ups_tiling tiling;
    size_t writing_blocks;
} cuda_decode;

/* One more than the runs make, whose start is the total. */
static size_t batches_for(size_t count)
{
    return ups_divide_up(count, UPS_BATCH_RUNS) + 1;
}

/* The starts lie after the cells. */
static size_t cell_bytes(const cuda_decode *plan, size_t count)
{
    const ups_tiling *tiling = &plan->tiling;
    return ups_tiling_scratch(
        tiling, ups_max(ups_divide_up(batches_for(count), tiling->threads), tiling->most_blocks));
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    return cell_bytes((const cuda_decode *)base, count) + batches_for(count) * sizeof(uint64_t);
}

static ups_status run(ups_decode_plan *decode, const ups_decode_args *args, size_t room)
{
    cuda_decode *plan = (cuda_decode *)decode;
    const ups_tiling *tiling = &plan->tiling;
    ups_decode_launch own = {.out = args->out,
                             .lengths = args->lengths,
                             .room = room,
                             .longest = ups_longest_run(decode, room)};
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &decode->base, &plan->scratch, args->stream));
    UPS_TRY(ups_run_count(&run, args->count, args->count_at));
    UPS_TRY(ups_run_array(&run, "in", args->in));
    UPS_TRY(ups_run_array(&run, "lengths", args->lengths));
    if (args->room > 0)
        UPS_TRY(ups_run_array(&run, "out", args->out));
    UPS_TRY(ups_run_result(&run, "total", args->total, sizeof *args->total, &own.total));
    UPS_TRY(ups_run_claim(&run, &args->workspace));
    run.launch.in = args->in;

    const size_t count = run.launch.count;
    const size_t warps = tiling->threads / UPS_WARP;
    own.starts = (uint64_t *)(run.launch.exchange.cells + cell_bytes(plan, count));
    own.warp_batches =
        (uint32_t)ups_min(ups_divide_up(batches_for(count), tiling->most_blocks * warps), UPS_WARP);
    const size_t tiles = ups_divide_up(batches_for(count), warps * own.warp_batches);
    own.one_each = tiles <= tiling->most_blocks;
    UPS_TRY(ups_run_launch(&run, &plan->starts, ups_min(tiles, tiling->most_blocks), 0, &own));

    if (args->room > 0 && count > 0) {
        const size_t steps = ups_divide_up(room * decode->op.components + count, warps);
        /* Short runs cost more than their steps say, which further waves of blocks even out. */
        const size_t waves = ups_min(steps / plan->writing_blocks / WAVE_SHARE + 1, MOST_WAVES);
        const size_t blocks =
            ups_min(ups_divide_up(steps, LEAST_SHARE), waves * plan->writing_blocks);
        UPS_TRY(
            ups_run_launch(&run, &plan->write, ups_max(blocks, steps / MOST_SHARE + 1), 0, &own));
    }
    return ups_run_finish(&run);
}

static ups_status load(cuda_decode *plan, const ups_operator *sum, ups_tuning tuned)
{
    ups_program program = {.main_file = "select/decode.cu"};
    ups_operator_define(sum, &program);
    ups_items_define(&plan->decode.op, &program);
    ups_tiling_define(&plan->tiling, &program);
    ups_text_print(&program.definitions, "#define UPS_LENGTH_T uint%zu_t\n",
                   8 * plan->decode.length.size);
    ups_program_define(&program, "UPS_REVERSE", false);
    ups_program_define(&program, "UPS_AHEAD", tuned.ahead);
    ups_program_define(&program, "UPS_DELAY", tuned.delay);
    return ups_kernel_load(&plan->starts, &plan->decode.base, &program, "ups_starts_kernel",
                           plan->tiling.threads, 0);
}

static ups_status init(ups_decode_plan *decode)
{
    cuda_decode *plan = (cuda_decode *)decode;
    const ups_gpu *gpu = (const ups_gpu *)decode->base.device;
    ups_operator sum;
    UPS_TRY(ups_operator_resolve(&sum, &(ups_operator_desc){.type = UPS_F64}));
    ups_tuning tuned = ups_tuning_for(gpu, tunings);
    plan->writing_blocks = (size_t)gpu->device.processors * tuned.blocks_per_processor;
    tuned.blocks_per_processor = 2;
    plan->tiling = ups_tiling_choose(gpu, &sum, tuned, sum.in_size, (ups_rooms){1, sum.in_size});
    UPS_TRY(load(plan, &sum, tuned));
    UPS_TRY(ups_kernel_beside(&plan->write, &plan->starts, &decode->base, "ups_decode_kernel"));
    return ups_scratch_init(&plan->scratch, &decode->base);
}

static void destroy(ups_plan_base *base)
{
    cuda_decode *plan = (cuda_decode *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->starts, base->device);
}

const ups_decode_class ups_decode_cuda = {
    {"run-length decode", sizeof(cuda_decode), destroy, workspace_size}, init, run};
