/*
 * Tridiagonal systems on the CPU. A vector's lanes take a short system each. Long systems, and a
 * few that would leave most lanes idle, are cut into tiles: those are summed up, joined, solved and
 * judged, with the threads sharing each pass.
 */
#include "cpu/loan.h"
#include "cpu/parts.h"
#include "runtime/numbers.h"
#include "tridiagonal/tridiagonal.h"
#include "tridiagonal/tridiagonal_simd.h"

#include <string.h>

enum { LONGEST_ALONE = 64, FEWEST_TO_FILL = 8, PARTS_PER_THREAD = 16 };
/* An unknown takes about as long as moving this many items does. */
enum { ITEMS_PER_UNKNOWN = 8 };

typedef struct pass {
    ups_solver_job *job;
    ups_solver_loop *loop;
    size_t count, parts;
} pass;

static void take_part(void *given, size_t part)
{
    const pass *it = given;
    it->loop(it->job, it->count * part / it->parts, it->count * (part + 1) / it->parts);
}

static void share(const ups_cpu *cpu, size_t bytes, pass it)
{
    const size_t threads = (size_t)ups_cpu_threads_for(cpu, bytes);
    const bool helps = threads > 1 && bytes >= UPS_HELPED_BYTES;
    it.parts = ups_min(it.count, threads * (helps ? PARTS_PER_THREAD : 1));
    ups_share_parts(cpu, threads, it.parts, helps, take_part, &it);
}

static size_t tile_size_for(const ups_batch *batch)
{
    const size_t size = batch->size;
    const size_t fewest = ups_divide_up(size, UPS_LONGEST_TILE);
    if (size <= LONGEST_ALONE ||
        (fewest == 1 && (batch->systems >= FEWEST_TO_FILL || batch->interleaved)))
        return size;
    return ups_round_up(ups_divide_up(size, ups_round_up(fewest, UPS_MOST_LANES)), UPS_MOST_LANES);
}

/* Tiles have at least UPS_MOST_LANES equations, and no system has twice its share of them. */
static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    return 2 * (count / UPS_MOST_LANES) * UPS_TILE_WORDS * base->item_size;
}

static ups_status run(ups_tridiagonal_plan *plan, const ups_batch *batch,
                      const ups_tridiagonal_args *args)
{
    const ups_cpu *cpu = (const ups_cpu *)plan->base.device;
    const ups_solver_loops *loops = plan->base.out_type == UPS_F32
                                        ? UPS_AT_LEVEL(cpu, ups_solver_f32)
                                        : UPS_AT_LEVEL(cpu, ups_solver_f64);
    if (batch->size == 0) {
        if (batch->singular)
            memset(batch->singular, 0, batch->systems);
        return UPS_OK;
    }
    ups_solver_job job = {.batch = *batch, .first_fault = SIZE_MAX};
    job.batch.interleaved &= batch->systems > 1;
    job.tile_size = tile_size_for(&job.batch);
    job.tiles = ups_divide_up(batch->size, job.tile_size);
    const size_t item_size = plan->base.item_size;
    const size_t bytes = batch->size * batch->systems * ITEMS_PER_UNKNOWN * item_size;
    const size_t tile_bytes =
        job.tiles > 1 ? job.tiles * batch->systems * UPS_TILE_WORDS * item_size : 0;
    const size_t bundles = loops->count_bundles(&job);
    UPS_LOAN(loan);
    UPS_TRY(ups_borrow(&loan, &args->workspace, tile_bytes, args->stream));
    job.scratch = loan.memory;

    if (job.tiles > 1) {
        share(cpu, bytes, (pass){&job, loops->sum_bundles, bundles, 0});
        share(cpu, tile_bytes * ITEMS_PER_UNKNOWN,
              (pass){&job, loops->join_systems, batch->systems, 0});
    }
    share(cpu, bytes, (pass){&job, loops->solve_bundles, bundles, 0});
    if (job.tiles > 1)
        share(cpu, bytes, (pass){&job, loops->judge_systems, batch->systems, 0});
    return job.first_fault == SIZE_MAX
               ? UPS_OK
               : ups_fail_fault(job.first_fault << UPS_FAULT_DETAIL_BIT | UPS_FAULT_SINGULAR);
}

static void destroy(ups_plan_base *plan)
{
    (void)plan;
}

const ups_tridiagonal_class ups_tridiagonal_cpu = {
    {"tridiagonal", sizeof(ups_tridiagonal_plan), destroy, workspace_size}, NULL, run};
