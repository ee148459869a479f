/* A multisplit on the CPU: its scratch, and the threads' shares of the labels and the offsets. */
#include "cpu/loan.h"
#include "cpu/stretches.h"
#include "multisplit/multisplit_simd.h"
#include "sort/buckets_cpu.h"

enum { BYTES_PER_BUCKET = 32 };

/* A pass from the `words` that name buckets to labels, or from sorted keys to offsets. */
typedef struct pass {
    const ups_multisplit_plan *plan;
    char *out;
    const char *words;
    size_t count;
    atomic_bool strays;
} pass;

static const ups_cpu *cpu_of(const ups_multisplit_plan *plan)
{
    return (const ups_cpu *)plan->base.device;
}

static void share_out(ups_stretch_work *work, pass *all, size_t count, size_t item_bytes)
{
    const ups_cpu *cpu = cpu_of(all->plan);
    ups_share_stretches(cpu, (size_t)ups_cpu_threads_for(cpu, count * item_bytes), count, work,
                        all);
}

static void label_share(void *job, size_t part, size_t first, size_t end)
{
    (void)part;
    pass *all = job;
    const ups_multisplit_plan *plan = all->plan;
    if (!UPS_AT_LEVEL(cpu_of(plan), ups_multisplit_loops)
             ->label(plan, all->out + first * plan->key.size, all->words + first * plan->given.size,
                     end - first))
        all->strays = true;
}

static bool label(const ups_multisplit_plan *plan, void *labels, const void *words, size_t count)
{
    pass all = {plan, labels, words, count, false};
    share_out(label_share, &all, count, plan->given.size + plan->key.size);
    return !all.strays;
}

static void search_share(void *job, size_t part, size_t first, size_t end)
{
    (void)part;
    const pass *all = job;
    UPS_AT_LEVEL(cpu_of(all->plan), ups_multisplit_loops)
        ->find_offsets(all->plan, all->out, all->words, all->count, first, end);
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
    UPS_TRY(ups_borrow_kept(&loan, &plan->base, &args.workspace, bytes, args.stream));

    uint64_t fault = UPS_FAULT_NONE;
    const void *keys;
    UPS_TRY(
        ups_multisplit_in(plan, &args, (ups_workspace){loan.memory, bytes, NULL}, &fault, &keys));
    if (args.offsets)
        share_out(search_share, &(pass){plan, args.offsets, keys, args.count, false},
                  plan->buckets + 1, BYTES_PER_BUCKET);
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
