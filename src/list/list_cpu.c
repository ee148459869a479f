/* List ranking on the CPU. A thread takes many walks in turn, so that their misses overlap. */
#include "cpu/loan.h"
#include "cpu/parts.h"
#include "generic/list_steps.h"
#include "list/list.h"
#include "runtime/numbers.h"

enum { WALKERS = 32, BYTES_PER_NODE = 16, PARTS_PER_THREAD = 4 };
/* In a shorter list, walkers would mostly fetch their nodes from each other's caches. */
enum { FEWEST_SHARED = 1 << 18 };

UPS_INLINE void walk(const ups_list_step *step, size_t first, size_t end, size_t size)
{
    const uint64_t head = ups_head_of_level(step, size);
    ups_walker walkers[WALKERS];
    size_t busy = 0;
    while (busy < WALKERS && first < end)
        walkers[busy++] = ups_start_walk(step, head, first++);
    while (busy > 1) {
        for (ups_walker *it = walkers; it < walkers + busy; it++) {
            if (!ups_walk_on(step, head, it, size))
                *it = first < end ? ups_start_walk(step, head, first++) : walkers[--busy];
            __builtin_prefetch((const char *)step->nodes + it->node * 2 * size, 1);
        }
    }
    for (ups_walker last = walkers[0]; busy > 0;)
        busy = ups_walk_on(step, head, &last, size);
}

/* The step is a copy, so that no store can be taken to change it. */
UPS_INLINE void take(ups_list_step step, size_t first, size_t end, size_t size)
{
    if (step.kind == UPS_LIST_WALK)
        walk(&step, first, end, size);
    else if (step.kind == UPS_LIST_PACK)
        for (size_t i = first; i < end; i++)
            ups_pack_node(&step, i, size);
    else
        for (size_t i = first; i < end; i++)
            ups_rank_node(&step, step.kind, i, size);
}

typedef struct job {
    const ups_list_step *step;
    size_t size, parts;
} job;

static void take_part(void *given, size_t part)
{
    const job *work = given;
    const size_t first = work->step->items * part / work->parts;
    const size_t end = work->step->items * (part + 1) / work->parts;
    if (work->size == sizeof(uint32_t))
        take(*work->step, first, end, sizeof(uint32_t));
    else
        take(*work->step, first, end, sizeof(uint64_t));
}

static ups_status step(const ups_list_plan *plan, void *run, const ups_list_step *step)
{
    (void)run;
    const ups_cpu *cpu = (const ups_cpu *)plan->base.device;
    if (step->kind >= UPS_LIST_SPREAD && !*step->ranked)
        return ups_fail_fault(UPS_FAULT_LINKS);
    const size_t bytes = step->count * BYTES_PER_NODE;
    const size_t threads = step->count < FEWEST_SHARED
                               ? 1
                               : ups_min((size_t)ups_cpu_threads_for(cpu, bytes), step->items);
    const bool helps = threads > 1 && bytes / threads >= UPS_HELPED_BYTES;
    job work = {step, plan->index.size, helps ? threads * PARTS_PER_THREAD : threads};
    ups_share_parts(cpu, threads, work.parts, helps, take_part, &work);
    return UPS_OK;
}

static ups_status run(ups_list_plan *plan, const ups_list_rank_args *args)
{
    UPS_LOAN(loan);
    UPS_TRY(ups_borrow_kept(&loan, &plan->base, &args->workspace,
                            ups_list_workspace_size(&plan->base, args->count), args->stream));
    return ups_list_rank_in(plan, args, loan.memory, NULL);
}

static void destroy(ups_plan_base *plan)
{
    (void)plan;
}

const ups_list_class ups_list_cpu = {
    .plan = {"list rank", sizeof(ups_list_plan), destroy, ups_list_workspace_size},
    .run = run,
    .step = step,
    .longest_top = 1 << 12,
    .first_shift = 8,
    .later_shift = 6,
};
