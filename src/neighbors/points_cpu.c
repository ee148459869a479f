/* A point set on the CPU. Queries from several threads run at once, and changes alone. */
#include "neighbors/points.h"

#include "cpu/cpu.h"
#include "neighbors/points_simd.h"
#include "runtime/numbers.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* Work is told in the bytes that take as long to move. */
enum { BYTES_PER_STEP = 32, BYTES_PER_SAMPLED = 1024, BYTES_PER_QUERY = 2048 };
enum { LONGEST_SHARE = 512, SHARES_PER_THREAD = 8 };

typedef struct cpu_points {
    ups_points set;
    const ups_points_loops *loops;
    ups_cpu_metric metric;
    ups_module *module;
    ups_mutex lock; /* Held by a change throughout, and by a query only to become a reader. */
    atomic_size_t readers;
} cpu_points;

static ups_status enter(ups_points_call *call, ups_points_body *body, const void *given)
{
    cpu_points *plan = (cpu_points *)call->set;
    ups_lock(&plan->lock);
    if (call->changes_set) {
        for (unsigned turn = 0; plan->readers > 0; turn++)
            ups_relax(turn);
    } else {
        plan->readers++;
        ups_unlock(&plan->lock);
    }
    const ups_status status = body(call, given);
    if (call->changes_set)
        ups_unlock(&plan->lock);
    else
        plan->readers--;
    free(call->own);
    return status;
}

static ups_status locate(ups_points_call *call, const char *name, const void *array, bool *is_away)
{
    (void)call, (void)name, (void)array;
    *is_away = false;
    return UPS_OK;
}

/* Aligning a few bytes costs more than a single query's search. */
static ups_status allocate(void **memory, size_t bytes)
{
    *memory = bytes < 1 << 20 ? malloc(bytes + 1) : ups_host_alloc(bytes);
    return *memory ? UPS_OK : ups_fail_memory();
}

static ups_status claim(ups_points_call *call, size_t bytes, char **scratch)
{
    UPS_TRY(allocate(&call->own, bytes));
    *scratch = call->own;
    return UPS_OK;
}

static void retire(ups_points *set, void *memory, size_t bytes)
{
    ups_free(set->base.device, memory);
    set->base.scratch_bytes -= bytes;
}

static ups_status status_of(ups_fault fault)
{
    return fault ? ups_fail_fault(fault) : UPS_OK;
}

/* All threads or one: OpenMP ends those that a smaller team leaves out. */
static size_t threads_for(const ups_points *set, size_t bytes)
{
    const ups_device *device = set->base.device;
    return ups_cpu_threads_for((const ups_cpu *)device, bytes) > 1 ? (size_t)device->processors : 1;
}

static ups_status step(ups_points_call *call, const ups_step *step)
{
    const cpu_points *plan = (const cpu_points *)call->set;
    const size_t count = step->end - step->first;
    const bool is_heavy = step->kind == UPS_STEP_CHOOSE || step->kind == UPS_STEP_FIT;
    const size_t threads =
        threads_for(call->set, count * (is_heavy ? BYTES_PER_SAMPLED : BYTES_PER_STEP));
    if (threads == 1)
        return status_of(plan->loops->step(&plan->metric, step, step->first, step->end));
    const size_t share = ups_round_up(ups_divide_up(count, threads), UPS_FAN);
    size_t fault = UPS_FAULT_NONE;
#pragma omp parallel for num_threads(threads) schedule(static) reduction(max : fault)
    for (size_t first = step->first; first < step->end; first += share)
        fault = ups_max(fault, plan->loops->step(&plan->metric, step, (uint32_t)first,
                                                 (uint32_t)ups_min(first + share, step->end)));
    return status_of((ups_fault)fault);
}

static size_t longest_list(const ups_quest *quest)
{
    size_t longest = quest->aim == UPS_AIM_NEAREST ? ups_longest_list(quest->k) : 0;
    for (size_t i = 0; quest->aim == UPS_AIM_LIST && i < quest->count; i++)
        longest =
            ups_max(longest, ups_min((size_t)quest->offsets[i + 1] - (size_t)quest->offsets[i],
                                     quest->limit));
    return longest;
}

static ups_status hunt(ups_points_call *call, ups_quest *quest)
{
    const cpu_points *plan = (const cpu_points *)call->set;
    const ups_points *set = call->set;
    const bool by_leaves = quest->aim == UPS_AIM_DISTANCES;
    const size_t count = by_leaves ? ups_divide_up(quest->limit, UPS_FAN) : quest->count;
    const size_t longest = longest_list(quest);
    const size_t work = set->space.is_indexed && !by_leaves
                            ? BYTES_PER_QUERY + BYTES_PER_STEP * longest
                            : quest->limit * set->point_size / quest->parts;
    const size_t threads = count > 1 ? threads_for(set, quest->count * work) : 1;
    quest->list_room = (uint32_t)ups_round_up(longest + UPS_FAN, UPS_FAN);
    const size_t bytes = quest->list_room * UPS_LIST_BYTES(set->real_size);
    void *lists;
    UPS_TRY(allocate(&lists, threads * bytes));

    size_t fault = UPS_FAULT_NONE;
    if (threads == 1) {
        fault = plan->loops->hunt(&plan->metric, quest, lists, 0, (uint32_t)count);
    } else {
        size_t share = LONGEST_SHARE;
        while (share > 1 && share * threads * SHARES_PER_THREAD > count)
            share /= 2;
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(max : fault)
        for (size_t first = 0; first < count; first += share) {
            char *mine = (char *)lists + (size_t)omp_get_thread_num() * bytes;
            fault = ups_max(fault, plan->loops->hunt(&plan->metric, quest, mine, (uint32_t)first,
                                                     (uint32_t)ups_min(first + share, count)));
        }
    }
    free(lists);
    return status_of((ups_fault)fault);
}

static bool is_same_space(const ups_space *a, const ups_space *b)
{
    return a->periodic == b->periodic && a->is_sum == b->is_sum && a->is_indexed == b->is_indexed &&
           memcmp(a->terms, b->terms, sizeof a->terms) == 0;
}

static ups_status init(ups_points *set, ups_program *program)
{
    cpu_points *plan = (cpu_points *)set;
    const ups_cpu *cpu = (const ups_cpu *)set->base.device;
    const ups_space *space = &set->space;
    plan->lock = UPS_MUTEX_INIT;
    plan->loops = set->real_size == sizeof(float) ? UPS_AT_LEVEL(cpu, ups_points_f32)
                                                  : UPS_AT_LEVEL(cpu, ups_points_f64);
    plan->metric.space = space;
    ups_space like = *space; /* Squares are searched as Euclidean distances are. */
    if (!like.is_sum && like.terms[0].kind == UPS_TERM_SQUARED)
        like.terms[0].kind = UPS_TERM_EUCLIDEAN;
    while (plan->metric.form < UPS_ANY_FORM && !is_same_space(&like, &ups_forms[plan->metric.form]))
        plan->metric.form++;
    if (space->term_count > 0)
        return UPS_OK;

    program->main_file = "neighbors/user_metric.c";
    UPS_TRY(ups_module_acquire(&plan->module, set->base.device, program, &set->base.compiled));
    plan->metric.user_loop =
        (ups_user_loop *)ups_library_symbol(plan->module->loaded, "ups_user_measures");
    return UPS_OK;
}

static void destroy(ups_plan_base *base)
{
    ups_points_release((ups_points *)base);
    ups_module_release(((cpu_points *)base)->module, base->device);
}

const ups_points_class ups_points_cpu = {
    .plan = {"points", sizeof(cpu_points), destroy, NULL},
    .init = init,
    .enter = enter,
    .locate = locate,
    .claim = claim,
    .retire = retire,
    .step = step,
    .hunt = hunt,
    .fewest_arranged = 2048,
    .hunters_per_processor = 1,
};
