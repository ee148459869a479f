/* Top-k on the CPU: its scratch, and how threads share its rows. */
#include "topk/topk_cpu.h"

#include "cpu/loan.h"
#include "topk/topk.h"

enum { SHORT_ROOM_BYTES = 68 << 10, SHARED_BYTES = 512 << 10 };
/* What a row costs besides its keys, as bytes that take as long to move. */
enum { ROW_BYTES = 4096 };

/* A team of threads takes its rows in turn, in a room of its own. */
typedef struct job {
    const ups_topk_plan *plan;
    const ups_topk_args *args;
    ups_row row;
    size_t teams, room_bytes;
    ups_topk_layout at;
    char *out, *rooms;
} job;

/*
 * A row's room is at most half of its keys, and for a small k it is that for the groups' minima and
 * for the keys of k groups. A short row needs a little more.
 */
static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    const ups_topk_plan *plan = (const ups_topk_plan *)base;
    const size_t threads = (size_t)base->device->processors;
    const size_t most_k = ups_min(plan->most_k, count);
    const size_t bytes = count * plan->key.size;
    const size_t rooms = ups_min(bytes / 2, bytes / 64 + (threads * most_k << 11));
    const size_t survivors = plan->in_rows ? count : most_k;
    return ups_topk_lay_out(plan, survivors, !plan->index.size, rooms + threads * SHORT_ROOM_BYTES)
               .end +
           UPS_LINE_BYTES;
}

static void choose_in_rows(void *given, size_t team, size_t first, size_t end)
{
    const job *all = given;
    const ups_topk_plan *plan = all->plan;
    const ups_topk_args *args = all->args;
    const size_t results = plan->only_kth ? 1 : args->k;
    ups_row row = all->row;
    for (size_t i = first; i < end; i++) {
        row.keys = (const char *)args->in + i * args->pitch * row.size;
        const ups_chosen to = {
            all->out ? all->out + i * results * row.size : NULL,
            args->indices ? (char *)args->indices + i * results * plan->index.size : NULL,
            plan->index.size, plan->only_kth};
        ups_choose(&row, args->k, to, all->rooms + team * all->room_bytes);
    }
}

static ups_status run_in(job *all, char *scratch)
{
    scratch += -(uintptr_t)scratch % UPS_LINE_BYTES;
    all->out = all->args->out || !all->plan->sort ? all->args->out : scratch + all->at.keys;
    all->rooms = scratch + all->at.work;
    ups_share_stretches((const ups_cpu *)all->plan->base.device, all->teams, all->args->rows,
                        choose_in_rows, all);
    return ups_topk_sort(all->plan, all->args, scratch, all->at, NULL);
}

static job job_for(const ups_topk_plan *plan, const ups_topk_args *args, size_t count)
{
    const ups_cpu *cpu = (const ups_cpu *)plan->base.device;
    const size_t size = plan->key.size;
    const size_t threads =
        (size_t)ups_cpu_threads_for(cpu, args->rows * (count * size + ROW_BYTES));
    /* Threads share each row only if the rows are long, and too few to keep them evenly busy. */
    const bool shares_rows =
        args->rows == 1 || (args->rows < 2 * threads && count * size >= args->rows * SHARED_BYTES);
    const ups_topk_loops *loops = UPS_AT_LEVEL(cpu, ups_topk_level)->by_size + __builtin_ctzl(size);
    job all = {plan, args,
               .row = {NULL, count, size, plan->order, loops, UPS_AT_LEVEL(cpu, ups_select_loops),
                       shares_rows ? cpu : NULL},
               .teams = shares_rows ? 1 : ups_min(threads, args->rows),
               .room_bytes = ups_choosing_room(count, size, args->k)};
    all.at = ups_topk_lay_out(plan, args->rows * args->k, args->out, all.teams * all.room_bytes);
    return all;
}

static size_t scratch_for(const ups_topk_plan *plan, const ups_topk_args *args)
{
    /* Fewer keys may need more, since they may be too few to group. */
    return args->count_at ? workspace_size(&plan->base, args->count)
                          : job_for(plan, args, args->count).at.end + UPS_LINE_BYTES;
}

static ups_status run(ups_topk_plan *plan, const ups_topk_args *args)
{
    size_t count;
    UPS_TRY(ups_cpu_count(&count, args->count, args->count_at));
    if (count < args->k)
        return ups_fail_fault(UPS_FAULT_FEW);
    job all = job_for(plan, args, count);
    const size_t bytes = all.at.end + UPS_LINE_BYTES;

    const ups_workspace *given = &args->workspace;
    if (given->memory && given->bytes < bytes)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "the workspace has %zu bytes and this run needs %zu; see "
                        "ups_topk_workspace_size",
                        given->bytes, bytes);
    UPS_LOAN(loan);
    UPS_TRY(ups_borrow_kept(&loan, &plan->base, given, bytes, args->stream));
    return run_in(&all, loan.memory);
}

static ups_status init(ups_topk_plan *plan)
{
    return plan->only_kth ? UPS_OK : ups_topk_adopt_sort(plan);
}

static void destroy(ups_plan_base *plan)
{
    (void)plan;
}

const ups_topk_class ups_topk_cpu = {
    {"topk", sizeof(ups_topk_plan), destroy, workspace_size}, init, run, scratch_for};
