/* A multisplit on the CPU: its scratch, and the threads' shares of the labels and the offsets. */
#include "cpu/cpu.h"
#include "cpu/loan.h"
#include "multisplit/multisplit_simd.h"
#include "sort/buckets_cpu.h"

enum { BYTES_PER_BUCKET = 32 };

static bool label(const ups_multisplit_plan *plan, void *labels, const void *words, size_t count)
{
    const ups_cpu *cpu = (const ups_cpu *)plan->base.device;
    const ups_multisplit_loops *loops = UPS_AT_LEVEL(cpu, ups_multisplit_loops);
    const size_t threads =
        (size_t)ups_cpu_threads_for(cpu, count * (plan->given.size + plan->key.size));
    if (threads == 1)
        return loops->label(plan, labels, words, count);
    bool all = true;
#pragma omp parallel for num_threads(ups_cpu_team(cpu)) schedule(static) reduction(& : all)
    for (size_t t = 0; t < threads; t++) {
        const size_t first = count * t / threads;
        all &= loops->label(plan, (char *)labels + first * plan->key.size,
                            (const char *)words + first * plan->given.size,
                            count * (t + 1) / threads - first);
    }
    return all;
}

static void find_offsets(const ups_multisplit_plan *plan, void *offsets, const void *keys,
                         size_t count)
{
    const ups_cpu *cpu = (const ups_cpu *)plan->base.device;
    const ups_multisplit_loops *loops = UPS_AT_LEVEL(cpu, ups_multisplit_loops);
    const size_t all = plan->buckets + 1;
    const size_t threads = (size_t)ups_cpu_threads_for(cpu, all * BYTES_PER_BUCKET);
    if (threads == 1) {
        loops->find_offsets(plan, offsets, keys, count, 0, all);
        return;
    }
#pragma omp parallel for num_threads(ups_cpu_team(cpu)) schedule(static)
    for (size_t t = 0; t < threads; t++)
        loops->find_offsets(plan, offsets, keys, count, all * t / threads, all * (t + 1) / threads);
}

static ups_status run(ups_multisplit_plan *plan, const ups_multisplit_args *given)
{
    ups_multisplit_args args = *given;
    UPS_TRY(ups_cpu_count(&args.count, given->count, given->count_at));
    args.count_at = NULL;
    /* A workspace may have been sized for fewer threads, and the sorts then make do with those. */
    size_t bytes = args.workspace.bytes;
    if (args.workspace.memory)
        UPS_TRY(ups_check_room(&args.workspace,
                               ups_multisplit_room(plan, args.count, ups_sort_least_room)));
    else
        bytes = ups_multisplit_workspace_size(&plan->base, args.count);
    UPS_LOAN(loan);
    UPS_TRY(ups_borrow(&loan, &args.workspace, bytes, args.stream));

    uint64_t fault = UPS_FAULT_NONE;
    const void *keys;
    UPS_TRY(
        ups_multisplit_in(plan, &args, (ups_workspace){loan.memory, bytes, NULL}, &fault, &keys));
    if (args.offsets)
        find_offsets(plan, args.offsets, keys, args.count);
    return fault == UPS_FAULT_NONE ? UPS_OK : ups_fail_fault((ups_fault)fault);
}

static void destroy(ups_plan_base *plan)
{
    (void)plan;
}

const ups_multisplit_class ups_multisplit_cpu = {
    {"multisplit", sizeof(ups_multisplit_plan), destroy, ups_multisplit_workspace_size},
    NULL,
    run,
    label};
