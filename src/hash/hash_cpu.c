/* A hash table on the CPU. Finds from several threads run at once, and changes alone. */
#include "cpu/loan.h"
#include "cpu/parts.h"
#include "generic/table_steps.h"
#include "hash/hash.h"
#include "hash/hash_simd.h"
#include "runtime/numbers.h"

#include <string.h>

/* An item takes about as long as moving this many bytes does. */
enum { BYTES_PER_ITEM = 32, BYTES_PER_SIFTED = 16 };
enum { PARTS_PER_THREAD = 8, MOST_SIFTERS = 32, MOST_IN_TURN = 1 << 16 };

typedef struct cpu_hash {
    ups_hash hash;
    ups_hash_loop *loop;
    ups_mutex lock; /* Held by a change throughout, and by others only to become readers. */
    atomic_size_t readers;
} cpu_hash;

static ups_status run_body(ups_hash_call *call, ups_hash_body *body, const void *given)
{
    UPS_LOAN(loan);
    UPS_TRY(ups_cpu_count(&call->count, call->count, call->count_at));
    call->count_at = NULL;
    call->own = &loan;
    const ups_status status = body(call, given);
    call->own = NULL;
    return status;
}

static ups_status enter(ups_hash_call *call, ups_hash_body *body, const void *given)
{
    cpu_hash *plan = (cpu_hash *)call->hash;
    ups_lock(&plan->lock);
    if (!call->changes_table) {
        plan->readers++;
        ups_unlock(&plan->lock);
        const ups_status status = run_body(call, body, given);
        plan->readers--;
        return status;
    }
    for (unsigned turn = 0; plan->readers > 0; turn++)
        ups_relax(turn);
    const ups_status status = run_body(call, body, given);
    plan->hash.most_keys = plan->hash.table.counts ? plan->hash.table.counts->size : 0;
    ups_unlock(&plan->lock);
    return status;
}

static ups_status claim(ups_hash_call *call, const ups_workspace *given, size_t count,
                        char **scratch)
{
    ups_loan *loan = call->own;
    UPS_TRY(ups_borrow(loan, given, ups_hash_workspace_size(&call->hash->base, count), NULL));
    *scratch = loan->memory;
    return UPS_OK;
}

/* The steps of a sorted batch, which is rarer here, are not compiled for each width. */
static int64_t take_plainly(ups_slot_format is, ups_hash_step step, size_t first, size_t end)
{
    int64_t tally = 0;
    if (step.kind == UPS_HASH_FILL) {
        size_t at = ups_first_for(is, &step, first, 0, step.count);
        for (uint32_t index = (uint32_t)first; index < end; index++)
            tally += ups_fill_bucket(is, &step, ups_bucket(&step.table, index), index, &at);
    } else {
        for (size_t i = first; i < end; i++)
            tally += ups_take_hash_step(is, &step, step.kind, i);
    }
    return tally;
}

typedef struct job {
    const cpu_hash *plan;
    const ups_hash_step *step;
    size_t items, part_items;
    _Atomic int64_t tally;
} job;

static void take_part(void *given, size_t part)
{
    job *work = given;
    const ups_hash_step *step = work->step;
    const size_t first = part * work->part_items;
    const size_t end = ups_min(first + work->part_items, work->items);
    if (step->kind == UPS_HASH_CLEAR)
        memset((uint64_t *)step->out + first, 0, (end - first) * sizeof(uint64_t));
    else if (step->kind == UPS_HASH_FIND)
        work->tally += work->plan->loop(step, first, end, NULL);
    else
        work->tally += take_plainly(work->plan->hash.format, *step, first, end);
}

/*
 * Each thread owns a stretch of the buckets, and picks its keys out of the whole batch. The few
 * that would run past its last bucket are taken afterwards. If they are too many to list, the
 * whole batch is, which changes nothing for the others.
 */
static int64_t take_in_turn(const cpu_hash *plan, const ups_hash_step *step)
{
    const ups_cpu *cpu = (const ups_cpu *)plan->hash.base.device;
    const ups_slot_format is = plan->hash.format;
    const size_t buckets = step->table.bucket_count;
    const size_t wanted = (size_t)ups_cpu_threads_for(cpu, step->count * BYTES_PER_SIFTED);
    const size_t threads = step->gives_ids ? 1 : ups_min(wanted, MOST_SIFTERS);
    if (threads == 1)
        return plan->loop(step, 0, buckets, NULL);

    ups_put_off lists[MOST_SIFTERS];
    int64_t tally = 0;
#pragma omp parallel for num_threads(ups_cpu_team(cpu)) schedule(static) reduction(+ : tally)
    for (size_t own = 0; own < threads; own++) {
        lists[own].count = 0;
        tally +=
            plan->loop(step, buckets * own / threads, buckets * (own + 1) / threads, &lists[own]);
    }
    for (const ups_put_off *list = lists; list < lists + threads; list++) {
        if (list->count > UPS_MOST_PUT_OFF) {
            ups_hash_step again = *step;
            again.replaces = false;
            return tally + plan->loop(&again, 0, buckets, NULL);
        }
        for (const size_t *i = list->keys; i < list->keys + list->count; i++)
            tally += UPS_AT_LEVEL(cpu, ups_hash_loops)->take_key(is, step, *i, 0);
    }
    return tally;
}

static ups_status step(ups_hash_call *call, const ups_hash_step *step)
{
    const ups_cpu *cpu = (const ups_cpu *)call->hash->base.device;
    if (step->kind == UPS_HASH_SETTLE)
        return ups_settle(step) ? ups_fail_fault(UPS_FAULT_FULL) : UPS_OK;
    if (step->is_guarded && ups_overfills(step))
        return UPS_OK;
    if (step->kind == UPS_HASH_ERASE || step->kind == UPS_HASH_PLACE_RUN) {
        *step->tally += (uint64_t)take_in_turn((const cpu_hash *)call->hash, step);
        return UPS_OK;
    }
    const size_t items = step->items ? step->items : step->count;
    const size_t bytes = items * (step->kind == UPS_HASH_CLEAR ? 1 : BYTES_PER_ITEM);
    const size_t threads = (size_t)ups_cpu_threads_for(cpu, bytes);
    const bool helps = bytes / threads >= UPS_HELPED_BYTES;
    const size_t parts = threads > 1 && helps ? threads * PARTS_PER_THREAD : threads;
    job work = {(const cpu_hash *)call->hash, step, items,
                ups_round_up(ups_divide_up(items, parts), 64), 0};
    ups_share_parts(cpu, threads, ups_divide_up(items, work.part_items), helps, take_part, &work);
    if (step->tally)
        *step->tally += (uint64_t)work.tally;
    return UPS_OK;
}

/* A sort shares out the numbering of ids, and tells how far a table must grow. */
static bool spares_sort(const ups_hash_call *call, const ups_hash_step *step, bool fits)
{
    const bool is_shared = !step->gives_ids || call->hash->base.device->processors <= 2;
    return call->count <= MOST_IN_TURN || (fits && is_shared);
}

static ups_status insert_unsorted(ups_hash_call *call, ups_hash_step *step,
                                  const ups_workspace *given)
{
    (void)given;
    step->kind = UPS_HASH_IN_TURN;
    const int64_t fresh = take_in_turn((const cpu_hash *)call->hash, step);
    step->table.counts->size = ups_keys_kept(step) + (uint64_t)fresh;
    return UPS_OK;
}

static ups_status init(ups_hash *hash, ups_stream *stream)
{
    cpu_hash *plan = (cpu_hash *)hash;
    const ups_hash_loops *loops = UPS_AT_LEVEL((const ups_cpu *)hash->base.device, ups_hash_loops);
    plan->loop = loops->by_width[hash->format.key == 8][hash->format.value == 8];
    plan->lock = UPS_MUTEX_INIT;
    *stream = NULL;
    return UPS_OK;
}

static void destroy(ups_plan_base *base)
{
    ups_hash_release((ups_hash *)base);
}

const ups_hash_class ups_hash_cpu = {
    .plan = {"hash", sizeof(cpu_hash), destroy, ups_hash_workspace_size},
    .init = init,
    .enter = enter,
    .claim = claim,
    .step = step,
    .spares_sort = spares_sort,
    .insert_unsorted = insert_unsorted,
};
