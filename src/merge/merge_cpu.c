/* Merges and merge sorts on the CPU. Each thread sorts a part, and all share every merge. */
#include "cpu/cpu.h"
#include "cpu/loan.h"
#include "gather/gather.h"
#include "merge/merge.h"
#include "merge/merge_simd.h"
#include "runtime/numbers.h"

enum { LINE = 64, MOST_PARTS = 128, WIDEST_MOVED = 32 };
/* What a key costs, as bytes that take as long to move. */
enum { MERGING_BYTES = 16, SORTING_BYTES = 128 };

typedef struct cpu_merge {
    ups_merge_plan merge;
    const ups_cpu *cpu;
    ups_module *module;
    const ups_merge_loops *loops;
    ups_merge_format format;
    bool gathers; /* Wide values stay put while their indices are sorted. */
} cpu_merge;

static size_t parts_for(const cpu_merge *plan, size_t bytes)
{
    return ups_min((size_t)ups_cpu_threads_for(plan->cpu, bytes), MOST_PARTS);
}

/* Where the `k`th of a merge's parts starts in its output. */
static size_t rank_of(const ups_merge_job *job, size_t k, size_t parts)
{
    return (job->end.a + job->end.b) * k / parts;
}

/* Runs merges that have `width` of the parts each, or what is left of them. */
static void merge_in_parts(const cpu_merge *plan, const ups_merge_job *jobs, size_t width,
                           size_t parts)
{
    size_t cuts[MOST_PARTS];
#pragma omp parallel num_threads(ups_cpu_team(plan->cpu))
    {
#pragma omp for schedule(static)
        for (size_t part = 0; part < parts; part++) {
            const ups_merge_job *job = &jobs[part / width];
            const size_t own = ups_min(width, parts - part / width * width);
            const size_t rank = rank_of(job, part % width + 1, own);
            cuts[part] = plan->loops->cut(job, (ups_point){0, 0}, job->end, rank).a;
        }
#pragma omp for schedule(static) nowait
        for (size_t part = 0; part < parts; part++) {
            const ups_merge_job *job = &jobs[part / width];
            const size_t first = part / width * width;
            ups_point front = {0, 0};
            ups_point back = {0, 0};
            /* Each cut is kept from falling behind the one before, as a false order may have it. */
            for (size_t k = first; k <= part; k++) {
                const size_t rank = rank_of(job, k - first + 1, ups_min(width, parts - first));
                front = back;
                back.a = ups_min(ups_max(cuts[k], front.a), rank - front.b);
                back.b = rank - back.a;
            }
            plan->loops->merge(job, front, back);
        }
    }
}

static ups_status run_merge(ups_merge_plan *merge, const ups_merge_args *args)
{
    const cpu_merge *plan = (const cpu_merge *)merge;
    ups_merge_job job = {.out = args->out,
                         .values_out = args->values_out,
                         .a = args->a,
                         .b = args->b,
                         .a_values = args->a_values,
                         .b_values = args->b_values,
                         .order = merge->is_built_in ? &merge->order : args->params,
                         .format = plan->format};
    UPS_TRY(ups_cpu_count(&job.end.a, args->a_count, args->a_count_at));
    UPS_TRY(ups_cpu_count(&job.end.b, args->b_count, args->b_count_at));
    const size_t bytes = ups_max(MERGING_BYTES, 2 * (merge->op.in.size + merge->value_size));
    const size_t parts = parts_for(plan, (job.end.a + job.end.b) * bytes);
    if (parts > 1)
        merge_in_parts(plan, &job, parts, parts);
    else
        plan->loops->merge(&job, (ups_point){0, 0}, job.end);
    return UPS_OK;
}

static void sort_in_parts(const cpu_merge *plan, const ups_merge_sort_job *job, size_t count)
{
    const size_t parts = parts_for(plan, count * SORTING_BYTES);
    if (parts == 1) {
        plan->loops->sort(job, 0, count, 0);
        return;
    }
    int side = (64 - __builtin_clzll(parts - 1)) % 2;
#pragma omp parallel for num_threads(ups_cpu_team(plan->cpu)) schedule(static)
    for (size_t part = 0; part < parts; part++) {
        const size_t first = count * part / parts;
        plan->loops->sort(job, first, count * (part + 1) / parts - first, side);
    }
    for (size_t half = 1; half < parts; half *= 2) {
        ups_merge_job merges[MOST_PARTS / 2];
        side = !side;
        for (size_t first = 0; first < parts; first += 2 * half)
            merges[first / (2 * half)] =
                ups_merge_of_runs(job, plan->format, count * first / parts,
                                  count * ups_min(first + half, parts) / parts,
                                  count * ups_min(first + 2 * half, parts) / parts, side);
        merge_in_parts(plan, merges, 2 * half, parts);
    }
}

/* The parts of a sort's scratch, by their offsets. The spare keys come first. */
typedef struct layout {
    size_t spare_values, dropped_keys, indices, end;
} layout;

static layout layout_for(const cpu_merge *plan, size_t count)
{
    const size_t keys = ups_round_up(count * plan->format.key_size, LINE);
    const size_t values = ups_round_up(count * plan->format.value_size, LINE);
    layout at = {.spare_values = keys, .dropped_keys = keys + values};
    at.end = at.dropped_keys + (plan->merge.gives_indices ? keys : 0);
    if (plan->gathers) {
        /* Values that are sorted in place are copied over the parts above, once those are free. */
        at.indices = ups_max(at.end, ups_round_up(count * plan->merge.value_size, LINE));
        at.end = at.indices + values;
    }
    return at;
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    return layout_for((const cpu_merge *)base, count).end;
}

static ups_status sort_in(const cpu_merge *plan, const ups_merge_args *args, size_t count,
                          char *scratch)
{
    const layout at = layout_for(plan, count);
    char *values = args->values_out && !plan->gathers ? args->values_out : scratch + at.indices;
    const ups_merge_sort_job job = {
        .in = args->a,
        .in_values = args->a_values,
        .keys = {args->out ? args->out : scratch + at.dropped_keys, scratch},
        .values = {values, scratch + at.spare_values},
        .order = args->params,
    };
    sort_in_parts(plan, &job, count);
    if (!plan->gathers)
        return UPS_OK;

    ups_device *device = plan->merge.base.device;
    const size_t size = plan->merge.value_size;
    ups_move move = {args->values_out, args->a_values, values, count, .places = count};
    if (move.in == move.out) {
        UPS_TRY(ups_copy(device, scratch, move.in, count * size, NULL));
        move.in = scratch;
    }
    ups_move_plan mover = {
        .base.device = device, .item_bytes = size, .index_bytes = sizeof(size_t)};
    return ups_gather_cpu.run(&mover, &move);
}

static ups_status run_sort(ups_merge_plan *merge, const ups_merge_args *args)
{
    const cpu_merge *plan = (const cpu_merge *)merge;
    size_t count;
    UPS_TRY(ups_cpu_count(&count, args->a_count, args->a_count_at));
    UPS_LOAN(loan);
    UPS_TRY(ups_borrow_kept(&loan, &merge->base, &args->workspace, layout_for(plan, count).end,
                            args->stream));
    return count > 0 ? sort_in(plan, args, count, loan.memory) : UPS_OK;
}

static ups_status init(ups_merge_plan *merge, const ups_code *code)
{
    cpu_merge *plan = (cpu_merge *)merge;
    plan->cpu = (const ups_cpu *)merge->base.device;
    plan->gathers = merge->sorts && merge->value_size > WIDEST_MOVED;
    plan->format =
        (ups_merge_format){merge->op.in.size, plan->gathers ? sizeof(size_t) : merge->value_size,
                           merge->gives_indices};
    plan->loops = UPS_AT_LEVEL(plan->cpu, ups_merge_loops);
    if (merge->is_built_in)
        return UPS_OK;

    ups_program program = ups_merge_program(merge, code);
    program.main_file = "merge/user_merge.c";
    ups_program_define(&program, "UPS_VALUE_BYTES", plan->format.value_size);
    ups_program_define(&program, "UPS_INDEXES", merge->gives_indices || plan->gathers);
    UPS_TRY(ups_module_acquire(&plan->module, merge->base.device, &program, &merge->base.compiled));
    plan->loops = (const void *)ups_library_symbol(plan->module->loaded, "ups_user_merge_loops");
    return UPS_OK;
}

static void destroy(ups_plan_base *plan)
{
    ups_module_release(((cpu_merge *)plan)->module, plan->device);
}

const ups_merge_class ups_merge_cpu = {
    {"merge", sizeof(cpu_merge), destroy, NULL}, init, run_merge};
const ups_merge_class ups_merge_sort_cpu = {
    {"merge sort", sizeof(cpu_merge), destroy, workspace_size}, init, run_sort};
