/*
 * Gather and scatter on the CPU. Threads share out the indices, unless two of them might then write
 * one place. In that case they share out the places: each sifts all the indices for its own, and
 * moves those items in order, which takes no scratch and no synchronisation.
 */
#include "cpu/cpu.h"
#include "gather/gather_simd.h"
#include "runtime/numbers.h"

enum { LINE = 64, PAGE = 4096, CORE_CACHE_BYTES = 2 << 20, SAMPLES = 16, FEWEST_SAMPLED = 256 };

/* A guess from a few neighbouring pairs. It affects only speed. */
static bool jumps_about(const ups_move_plan *plan, const void *indices, size_t count)
{
    if (count < FEWEST_SAMPLED)
        return true;
    size_t jumps = 0;
    for (size_t k = 0; k < SAMPLES; k++) {
        const size_t i = k * (count / SAMPLES - 1);
        const size_t a = ups_index_at(indices, plan->index_bytes, i);
        const size_t b = ups_index_at(indices, plan->index_bytes, i + 1);
        const size_t distance = ups_max(a, b) - ups_min(a, b);
        jumps += distance > 1 && distance * plan->item_bytes > PAGE;
    }
    return jumps > SAMPLES / 4;
}

/* Whether `loop` returns true for every thread's share of the indices. */
static bool in_shares(const ups_cpu *cpu, bool (*loop)(const ups_move_job *, size_t, size_t),
                      const ups_move_job *job, size_t count, size_t threads)
{
    bool all = true;
#pragma omp parallel for num_threads(ups_cpu_team(cpu)) if (threads > 1) schedule(static) reduction(&& : all)
    for (size_t t = 0; t < threads; t++)
        all = loop(job, count * t / threads, count * (t + 1) / threads) && all;
    return all;
}

static bool by_owners(const ups_cpu *cpu, const ups_move_loops *loops, const ups_move_job *job,
                      size_t count, size_t threads)
{
    bool all = true;
#pragma omp parallel for num_threads(ups_cpu_team(cpu)) if (threads > 1) schedule(static) reduction(&& : all)
    for (size_t t = 0; t < threads; t++)
        all = loops->move_owned(job, count, t, threads) && all;
    return all;
}

static bool move_all(const ups_move_plan *plan, const ups_move *move, size_t count)
{
    const ups_cpu *cpu = (const ups_cpu *)plan->base.device;
    const ups_move_loops *loops = UPS_AT_LEVEL(cpu, ups_move_loops);
    const size_t indexed_bytes = move->places * plan->item_bytes;
    const bool is_far = indexed_bytes > CORE_CACHE_BYTES;
    const bool jumps = (is_far || plan->scatters) && jumps_about(plan, move->indices, count);
    const ups_move_job job = {plan, move, is_far && jumps};
    const size_t cost = plan->item_bytes + plan->index_bytes + (job.prefetches ? LINE : 0);
    const size_t threads = ups_min((size_t)ups_cpu_threads_for(cpu, count * cost), count);
    if (threads <= 1)
        return loops->move(&job, 0, count);

    /* Owners also keep lines from passing between cores, which pays while the output is cached. */
    const bool shares_lines = plan->scatters && jumps && plan->item_bytes < LINE &&
                              indexed_bytes <= threads * CORE_CACHE_BYTES;
    if (shares_lines ||
        (plan->may_clash && (jumps || !in_shares(cpu, loops->rises, &job, count, threads))))
        return by_owners(cpu, loops, &job, count, threads);
    return in_shares(cpu, loops->move, &job, count, threads);
}

static ups_status run(ups_move_plan *plan, const ups_move *move)
{
    size_t count;
    UPS_TRY(ups_cpu_count(&count, move->count, move->count_at));
    return move_all(plan, move, count) ? UPS_OK : ups_fail_fault(UPS_FAULT_INDEX);
}

static void destroy(ups_plan_base *plan)
{
    (void)plan;
}

const ups_move_class ups_gather_cpu = {{"gather", sizeof(ups_move_plan), destroy, NULL}, NULL, run};
const ups_move_class ups_scatter_cpu = {
    {"scatter", sizeof(ups_move_plan), destroy, NULL}, NULL, run};
