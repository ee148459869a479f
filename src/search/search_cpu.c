/* The search on the CPU. Threads share out the values, a batch at a time. */
#include "cpu/cpu.h"
#include "runtime/numbers.h"
#include "search/search_simd.h"

/* One step of one search takes about as long as moving this many bytes does. */
enum { BYTES_PER_STEP = 8 };

static ups_status run(ups_search_plan *plan, const ups_search_args *args)
{
    const ups_cpu *cpu = (const ups_cpu *)plan->base.device;
    const ups_search_loops *loops = UPS_AT_LEVEL(cpu, ups_search_loops);
    ups_search_job job = {plan, args->out, args->sorted, args->values, 0};
    size_t count;
    UPS_TRY(ups_cpu_count(&count, args->count, args->count_at));
    UPS_TRY(ups_cpu_count(&job.sorted_count, args->sorted_count, args->sorted_count_at));

    const size_t steps = 64 - (size_t)__builtin_clzll(job.sorted_count | 1);
    const int threads = ups_cpu_threads_for(cpu, count * steps * BYTES_PER_STEP);
    if (threads > 1) {
#pragma omp parallel for num_threads(ups_cpu_team(cpu)) schedule(static)
        for (size_t first = 0; first < count; first += UPS_SEARCHES_AT_ONCE)
            loops->search(&job, first, ups_min(UPS_SEARCHES_AT_ONCE, count - first));
    } else {
        for (size_t first = 0; first < count; first += UPS_SEARCHES_AT_ONCE)
            loops->search(&job, first, ups_min(UPS_SEARCHES_AT_ONCE, count - first));
    }
    return UPS_OK;
}

static void destroy(ups_plan_base *plan)
{
    (void)plan;
}

const ups_search_class ups_search_cpu = {
    {"search", sizeof(ups_search_plan), destroy, NULL}, NULL, run};
