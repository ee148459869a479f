/* A sort on the CPU: its scratch, the check of its offsets, and values too wide to move twice. */
#include "sort/sort_cpu.h"

#include "cpu/loan.h"
#include "runtime/numbers.h"
#include "sort/buckets_cpu.h"

enum { LINE = 64, KEYS_PER_THREAD = 1 << 14 };
/* Arenas take this part of a copy of the arrays, and none gains from being larger. */
enum { ARENAS_ONE_IN = 11, MOST_ARENA_BYTES = 641 << 10 };

typedef struct cpu_plan {
    ups_sort_plan sort;
    ups_sort_job job; /* What is the same in every run. */
} cpu_plan;

static bool gathers(const ups_sort_plan *plan)
{
    return plan->value_size > UPS_WIDEST_MOVED;
}

/* The parts of a run's scratch, by their offsets. Most runs touch only some of them. */
typedef struct layout {
    size_t threads, arena_bytes, leaf_keys, moved_size;
    size_t spare_keys, spare_values, dropped_keys, indices, end;
} layout;

/* For each key: its index, and then either its ordinal and a word of room, or its value. */
static size_t leaf_bytes_per_key(const ups_key_format *format, size_t moved_size)
{
    const size_t word = sizeof(uint32_t);
    if (ups_sorts_codes(format))
        return format->size < word ? 2 * word : word;
    return word + ups_max(ups_max(format->size, word) + word, moved_size);
}

static size_t arena_for(size_t keys, size_t bytes_per_key)
{
    return ups_round_up(keys * bytes_per_key, LINE) + UPS_ARENA_PADDING;
}

static layout layout_for(const ups_sort_plan *plan, size_t count, size_t threads)
{
    const ups_key_format *format = &((const cpu_plan *)plan)->job.format;
    const size_t undealt = ups_longest_undealt(format);
    const bool deals = count > undealt;
    layout at = {
        .threads = deals ? ups_max(ups_min(count / KEYS_PER_THREAD, threads), 1) : 1,
        .leaf_keys = count,
        .moved_size = !gathers(plan)        ? plan->value_size
                      : count <= UINT32_MAX ? sizeof(uint32_t)
                                            : sizeof(uint64_t),
    };
    const size_t per_key = leaf_bytes_per_key(format, at.moved_size);
    const size_t keys = ups_round_up(count * plan->key.size, LINE);
    const size_t values = ups_round_up(count * at.moved_size, LINE);
    at.spare_keys = at.arena_bytes = arena_for(ups_min(count, undealt), per_key);
    if (deals) {
        /* Buckets can be made short, but a caller's segments are best sorted whole. */
        const size_t least = plan->of == UPS_SORT_WHOLE ? UPS_FEWEST_DEALT : undealt;
        /* The scratch may not shrink as the count passes one leaf. */
        const size_t kept = at.arena_bytes - ups_min(at.arena_bytes, keys + values);
        const size_t wanted = ups_max(ups_round_up((keys + values) / ARENAS_ONE_IN, LINE), kept);
        at.spare_keys = ups_min(ups_max(wanted, at.threads * arena_for(least, per_key)),
                                at.threads * MOST_ARENA_BYTES);
        at.arena_bytes = at.spare_keys / at.threads / LINE * LINE;
        at.leaf_keys = (at.arena_bytes - UPS_ARENA_PADDING) / per_key;
    }
    at.spare_values = at.spare_keys + (deals ? keys : 0);
    at.dropped_keys = at.spare_values + (deals ? values : 0);
    at.end = at.dropped_keys + (deals && plan->gives_indices ? keys : 0);
    if (gathers(plan)) {
        /* Values that are sorted in place are copied over the parts above, once those are free. */
        at.indices = ups_max(at.end, ups_round_up(count * plan->value_size, LINE));
        at.end = at.indices + values;
    }
    return at;
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    return layout_for((const ups_sort_plan *)base, count, (size_t)base->device->processors).end +
           LINE;
}

static ups_status check_offsets(const ups_sort_plan *plan, ups_sort_cuts cuts, size_t count)
{
    /* Read as unsigned, a negative offset is above the highest of its type. */
    bool falls = ups_cut_at(cuts, cuts.count) > ups_min(count, ups_type_highest(plan->offset.type));
    const ups_cpu *cpu = (const ups_cpu *)plan->base.device;
    const bool shares = ups_cpu_threads_for(cpu, cuts.count * cuts.offset_size) > 1;
#pragma omp parallel for num_threads(ups_cpu_team(cpu)) if (shares) reduction(| : falls)
    for (size_t k = 0; k < cuts.count; k++)
        falls |= ups_cut_at(cuts, k + 1) < ups_cut_at(cuts, k);
    return falls ? ups_fail_fault(UPS_FAULT_OFFSETS) : UPS_OK;
}

/* A stretch that may be much shorter than the run. */
static void sort_stretch(const ups_sort_job *job, ups_team team, ups_piece piece, size_t first,
                         size_t end)
{
    piece.first = first;
    piece.count = end - first;
    team.threads = ups_max(ups_min(team.threads, piece.count / KEYS_PER_THREAD), 1);
    ups_sort_piece(job, team, piece);
}

static ups_status gather_values(const ups_sort_plan *plan, const ups_sort_args *args, size_t count,
                                layout at, char *scratch)
{
    ups_device *device = plan->base.device;
    ups_move move = {.out = args->values_out,
                     .in = args->values,
                     .indices = scratch + at.indices,
                     .count = count,
                     .places = count};
    if (move.in == move.out) {
        UPS_TRY(ups_copy(device, scratch, move.in, count * plan->value_size, NULL));
        move.in = scratch;
    }
    ups_move_plan mover = {
        .base.device = device, .item_bytes = plan->value_size, .index_bytes = at.moved_size};
    return ups_gather_cpu.run(&mover, &move);
}

static ups_status sort_in(const cpu_plan *cpu, const ups_sort_args *args, size_t count,
                          ups_sort_cuts cuts, layout at, char *scratch, ups_buckets *buckets)
{
    const ups_sort_plan *plan = &cpu->sort;
    scratch += -(uintptr_t)scratch % LINE;
    ups_sort_job job = cpu->job;
    job.drops_keys = !args->out;
    job.has_spares = at.spare_values > at.spare_keys;
    job.arena_bytes = at.arena_bytes;
    job.leaf_keys = at.leaf_keys;
    job.arrays[UPS_KEY_ARRAY].out = args->out ? args->out : scratch + at.dropped_keys;
    job.arrays[UPS_KEY_ARRAY].spare = scratch + at.spare_keys;
    job.arrays[UPS_VALUE_ARRAY].size = at.moved_size;
    job.arrays[UPS_VALUE_ARRAY].out = gathers(plan) ? scratch + at.indices : args->values_out;
    job.arrays[UPS_VALUE_ARRAY].spare = scratch + at.spare_values;

    const ups_team team = {scratch, at.threads};
    const ups_piece all = {.arrays = {args->in, gathers(plan) ? NULL : args->values},
                           .count = count,
                           .reverses_ties = plan->reverses_ties};
    if (buckets && ups_deal_buckets(job, team, all, buckets)) {
        buckets->is_dealt = true;
    } else if (plan->of == UPS_SORT_WHOLE) {
        ups_sort_piece(&job, team, all);
    } else {
        sort_stretch(&job, team, all, 0, ups_cut_at(cuts, 0));
        ups_sort_segments(&job, team, all, cuts);
        sort_stretch(&job, team, all, ups_cut_at(cuts, cuts.count), count);
    }
    return gathers(plan) ? gather_values(plan, args, count, at, scratch) : UPS_OK;
}

static ups_status run(ups_sort_plan *plan, const ups_sort_args *args, ups_buckets *buckets)
{
    const cpu_plan *cpu = (const cpu_plan *)plan;
    const ups_workspace *given = &args->workspace;
    if (given->memory)
        UPS_TRY(ups_check_room(given, layout_for(plan, args->count, 1).end + LINE));
    size_t count;
    UPS_TRY(ups_cpu_count(&count, args->count, args->count_at));
    const ups_sort_cuts cuts = {args->offsets, plan->offset.size, args->columns, args->segments};
    if (plan->of == UPS_SORT_SEGMENTS)
        UPS_TRY(check_offsets(plan, cuts, count));
    if (count == 0)
        return UPS_OK;

    /* The device's threads may have changed since a workspace was sized, and may change again. */
    layout at = layout_for(plan, count, (size_t)plan->base.device->processors);
    while (given->memory && at.end + LINE > given->bytes)
        at = layout_for(plan, count, at.threads - 1);
    UPS_LOAN(loan);
    UPS_TRY(ups_borrow_kept(&loan, &plan->base, given, at.end + LINE, args->stream));
    return sort_in(cpu, args, count, cuts, at, loan.memory, buckets);
}

ups_status ups_sort_least_room(ups_plan plan, size_t count, size_t *bytes)
{
    ups_plan_base *found;
    UPS_TRY(ups_plan_acquire(&found, plan, "sort"));
    *bytes = layout_for((const ups_sort_plan *)found, count, 1).end + LINE;
    ups_plan_release(found);
    return UPS_OK;
}

static ups_key_format format_for(const ups_sort_plan *plan, bool descending)
{
    const ups_ordering order =
        ups_ordering_of(8 * (int)plan->key.size, plan->order.sign, plan->order.infinity, descending,
                        plan->first_bit, plan->end_bit);
    const uint64_t centre = plan->is_bare ? ups_encode_64(0, order) : ups_ordinal_64(0, order);
    return (ups_key_format){order, plan->key.size, plan->is_bare, centre};
}

static ups_status init(ups_sort_plan *plan)
{
    cpu_plan *cpu = (cpu_plan *)plan;
    ups_sort_job *job = &cpu->job;
    const size_t size = plan->key.size;
    job->cpu = (const ups_cpu *)plan->base.device;
    const ups_sort_loops *loops = UPS_AT_LEVEL(job->cpu, ups_sort_loops);
    job->loops = size == sizeof(uint64_t) ? &loops->wide : &loops->narrow;
    job->format = format_for(plan, plan->descending);
    job->opposite = format_for(plan, !plan->descending);
    job->array_count = plan->value_size ? 2 : 1;
    job->indexes_whole = gathers(plan);
    job->arrays[UPS_KEY_ARRAY].size = size;
    return UPS_OK;
}

static void destroy(ups_plan_base *plan)
{
    (void)plan;
}

const ups_sort_class ups_sort_cpu = {
    {"sort", sizeof(cpu_plan), destroy, workspace_size}, init, run};
