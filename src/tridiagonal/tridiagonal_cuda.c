/* Shapes and launches tridiagonal.cu. */
#include "cuda/run.h"
#include "runtime/numbers.h"
#include "tridiagonal/tridiagonal.h"

/* Small blocks wait less at barriers, but a system that fits one block is read only once. */
enum { FEWEST_THREADS = 128, TILE_THREADS = 256, MOST_THREADS = 512 };
/* Of a row of interleaved systems, for one block: a sector if that saves a pass, or else two. */
enum { NARROWEST_BYTES = 32, TILE_WIDTH_BYTES = 64 };

typedef struct cuda_solver {
    ups_tridiagonal_plan solver;
    ups_kernel whole, sum, join, solve, judge;
    ups_scratch scratch;
} cuda_solver;

static size_t narrowest(const ups_tridiagonal_plan *plan, size_t bytes)
{
    return plan->interleaved ? bytes / plan->base.item_size : 1;
}

/* The most threads that share a tile of a long system. */
static size_t tile_parts(const ups_tridiagonal_plan *plan)
{
    return TILE_THREADS / narrowest(plan, TILE_WIDTH_BYTES);
}

/* A system with several tiles is longer than one, and so has fewer than twice its share. */
static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    const size_t tile_size =
        tile_parts((const ups_tridiagonal_plan *)base) * UPS_RUN_BYTES / base->item_size;
    return 2 * (count / tile_size) * UPS_TILE_WORDS * base->item_size;
}

static ups_status launch(ups_run *run, ups_kernel kernel, const ups_tridiagonal_launch *own,
                         size_t blocks)
{
    kernel.threads = ups_round_up((size_t)own->parts * own->teams, UPS_WARP);
    return ups_run_launch(run, &kernel, blocks,
                          kernel.threads * UPS_STRETCH_WORDS * run->plan->item_size, own);
}

/* Chooses the tiles and their teams, and returns the blocks that they take. */
static size_t shape_tiles(const ups_tridiagonal_plan *plan, ups_tridiagonal_launch *own)
{
    const size_t systems = own->batch.systems;
    const size_t run_size = UPS_RUN_BYTES / plan->base.item_size;
    const size_t runs = ups_max(ups_divide_up(own->batch.size, run_size), 1);
    size_t width = ups_min(narrowest(plan, NARROWEST_BYTES), systems);
    size_t threads = FEWEST_THREADS;
    own->tiles = 1;
    if (runs * width > MOST_THREADS) {
        width = ups_min(narrowest(plan, TILE_WIDTH_BYTES), systems);
        threads = TILE_THREADS;
        own->tiles = ups_divide_up(runs, threads / width);
    }
    own->parts = (uint32_t)ups_divide_up(runs, own->tiles);
    own->tile_size = (uint32_t)(own->parts * run_size);
    own->teams = (uint32_t)(ups_max(threads / own->parts / width, 1) * width);
    if (!plan->interleaved)
        return ups_divide_up(systems * own->tiles, own->teams);
    own->teams = (uint32_t)ups_min(own->teams, systems);
    return ups_divide_up(systems, own->teams) * own->tiles;
}

static ups_status bind(ups_run *run, const ups_batch *batch)
{
    UPS_TRY(ups_run_count(run, batch->systems, NULL));
    UPS_TRY(ups_run_array(run, "singular", batch->singular));
    run->launch.count *= batch->size;
    UPS_TRY(ups_run_array(run, "x", batch->x));
    UPS_TRY(ups_run_array(run, "lower", batch->lower));
    UPS_TRY(ups_run_array(run, "diagonal", batch->diagonal));
    UPS_TRY(ups_run_array(run, "upper", batch->upper));
    return ups_run_array(run, "rhs", batch->rhs);
}

static ups_status run(ups_tridiagonal_plan *solver, const ups_batch *batch,
                      const ups_tridiagonal_args *args)
{
    cuda_solver *plan = (cuda_solver *)solver;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &solver->base, &plan->scratch, args->stream));
    UPS_TRY(bind(&run, batch));
    ups_tridiagonal_launch by_tile = {.batch = *batch};
    const size_t blocks = shape_tiles(solver, &by_tile);
    if (blocks > INT32_MAX)
        return ups_fail(UPS_ERROR_ARGUMENT, "the batch is too large for one launch; split it");
    if (by_tile.tiles == 1)
        return launch(&run, plan->whole, &by_tile, blocks);

    ups_tridiagonal_launch by_system = by_tile;
    by_system.parts = (uint32_t)ups_min(by_tile.tiles, MOST_THREADS);
    by_system.teams = (uint32_t)ups_max(FEWEST_THREADS / by_system.parts, 1);
    const size_t system_blocks = ups_divide_up(batch->systems, by_system.teams);
    UPS_TRY(ups_run_claim(&run, &args->workspace));
    UPS_TRY(launch(&run, plan->sum, &by_tile, blocks));
    UPS_TRY(launch(&run, plan->join, &by_system, system_blocks));
    UPS_TRY(launch(&run, plan->solve, &by_tile, blocks));
    UPS_TRY(launch(&run, plan->judge, &by_system, system_blocks));
    return ups_run_finish(&run);
}

static ups_status init(ups_tridiagonal_plan *solver)
{
    cuda_solver *plan = (cuda_solver *)solver;
    ups_plan_base *base = &solver->base;
    ups_plan_summarize(base, ", %zu unknowns on chip",
                       MOST_THREADS / narrowest(solver, NARROWEST_BYTES) * UPS_RUN_BYTES /
                           base->item_size);
    ups_program program = {.main_file = "tridiagonal/tridiagonal.cu"};
    ups_program_define(&program, "UPS_REAL_BYTES", base->item_size);
    ups_program_define(&program, "UPS_INTERLEAVED", solver->interleaved);
    ups_program_define(&program, "UPS_THREADS", MOST_THREADS);
    ups_program_define(&program, "UPS_BLOCKS", 2);
    UPS_TRY(
        ups_kernel_load(&plan->whole, base, &program, "ups_whole_systems_kernel", MOST_THREADS, 0));
    UPS_TRY(ups_kernel_beside(&plan->sum, &plan->whole, base, "ups_sum_tiles_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->join, &plan->whole, base, "ups_join_tiles_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->solve, &plan->whole, base, "ups_solve_tiles_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->judge, &plan->whole, base, "ups_judge_systems_kernel"));
    return ups_scratch_init(&plan->scratch, base);
}

static void destroy(ups_plan_base *base)
{
    cuda_solver *plan = (cuda_solver *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->whole, base->device);
}

const ups_tridiagonal_class ups_tridiagonal_cuda = {
    {"tridiagonal", sizeof(cuda_solver), destroy, workspace_size}, init, run};
