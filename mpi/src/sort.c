/*
 * The sort. Each rank sorts its slice, exact cuts say which stretch of that goes to which rank, and
 * each rank merges the stretches that it gets. A key crosses the network once. Stretches arrive in
 * rank order and every step is stable, so the whole is too.
 */
#include "cuts.h"

#include <inttypes.h>

enum { WHOLE, MERGE, IOTA };

/* More stretches than these are sorted again, which is then quicker than passes of merges. */
enum { MOST_MERGED_KEYS = 256, MOST_MERGED_PAIRS = 8, MOST_MERGED_ON_GPU = 32 };

typedef struct sort_plan {
    ups_mpi_plan base;
    size_t key_size;
    size_t value_size; /* Indices travel as values. */
    ups_type index_type;
    size_t most_merged;
} sort_plan;

typedef struct request {
    const ups_sort_args *args;
    size_t out_count;
} request;

typedef struct pairs {
    char *keys, *values;
} pairs;

static ups_status init(ups_mpi_call *call, const void *given)
{
    sort_plan *plan = (sort_plan *)call->plan;
    ups_plan *children = plan->base.children;
    ups_device *device = plan->base.device;
    const ups_sort_desc *desc = given;
    UPS_CHECK_AFTER(desc, capacity);
    if (desc->of != UPS_SORT_WHOLE)
        return ups_fail(UPS_ERROR_ARGUMENT, "a sort across ranks has no segments or rows");
    UPS_NOTE(call, desc->type, desc->descending, desc->value_bytes, desc->index_type,
             desc->first_bit, desc->end_bit);
    UPS_TRY(ups_plan_sort(&children[WHOLE], device, desc));
    plan->key_size = ups_type_size(desc->type);
    plan->value_size = desc->value_bytes + ups_type_size(desc->index_type);
    plan->index_type = desc->index_type;
    if (call->ranks == 1)
        return UPS_OK;

    if (desc->index_type) {
        ups_sort_desc with_values = *desc;
        with_values.index_type = UPS_DEFAULT;
        with_values.value_bytes = plan->value_size;
        ups_plan_destroy(children[WHOLE]);
        UPS_TRY(ups_plan_sort(&children[WHOLE], device, &with_values));
        UPS_TRY(ups_plan_map(&children[IOTA], device,
                             &(ups_map_desc){.out_type = desc->index_type, .kind = UPS_IOTA}));
    }
    plan->most_merged = plan->value_size ? MOST_MERGED_PAIRS : MOST_MERGED_KEYS;
    plan->most_merged = plan->base.on_gpu ? MOST_MERGED_ON_GPU : plan->most_merged;
    if (desc->first_bit || desc->end_bit)
        plan->most_merged = 1; /* A merge compares whole keys. */
    else
        UPS_TRY(ups_plan_merge(&children[MERGE], device,
                               &(ups_merge_desc){.type = desc->type,
                                                 .value_bytes = plan->value_size,
                                                 .descending = desc->descending,
                                                 .capacity = 1}));
    return ups_cuts_init(call, desc);
}

static const ups_mpi_class class = {"MPI sort", sizeof(sort_plan), init};

ups_status ups_mpi_plan_sort(ups_plan *plan, ups_device *device, const ups_sort_desc *desc,
                             MPI_Comm comm)
{
    return ups_mpi_enter_planning(plan, device, &class, desc, comm);
}

static ups_status check(const ups_mpi_call *call, const ups_sort_args *args, size_t out_count)
{
    enum { OUT, VALUES_OUT, IN, VALUES, ARRAYS };
    const sort_plan *plan = (const sort_plan *)call->plan;
    const size_t key = plan->key_size;
    const size_t value = plan->value_size;
    const bool indexes = plan->index_type != UPS_DEFAULT;
    if ((args->values && (indexes || !value)) || (args->values_out && !value))
        return ups_fail(UPS_ERROR_ARGUMENT, "`values` are for a plan with `value_bytes`");
    const ups_array arrays[] = {
        [OUT] = {"out", args->out, indexes && !args->out ? 0 : out_count, key, key},
        [VALUES_OUT] = {"values_out", args->values_out, out_count, value, indexes ? value : 1},
        [IN] = {"in", args->in, args->count, key, key},
        [VALUES] = {"values", args->values, indexes ? 0 : args->count, value, 1},
    };
    for (size_t i = 0; i < ARRAYS; i++) {
        UPS_TRY(ups_mpi_check_array(call, arrays[i]));
        for (size_t j = 0; j < i && j < IN; j++)
            if (i != j + IN || arrays[i].start != arrays[j].start)
                UPS_TRY(ups_mpi_check_apart(arrays[j], arrays[i]));
    }
    return UPS_OK;
}

static size_t pair_bytes(const sort_plan *plan, size_t count)
{
    return ups_divide_up(count * plan->key_size, 256) * 256 + count * plan->value_size;
}

static pairs pairs_in(const sort_plan *plan, char *memory, size_t count)
{
    const size_t values = count * plan->value_size;
    return (pairs){memory, plan->value_size ? memory + pair_bytes(plan, count) - values : NULL};
}

static pairs pairs_from(const sort_plan *plan, pairs all, size_t first)
{
    return (pairs){all.keys + first * plan->key_size,
                   all.values ? all.values + first * plan->value_size : NULL};
}

static ups_status sort_pairs(const ups_mpi_call *call, pairs to, const void *keys,
                             const void *values, size_t count, ups_workspace workspace)
{
    return ups_sort_with(call->plan->children[WHOLE], &(ups_sort_args){.out = to.keys,
                                                                       .in = keys,
                                                                       .count = count,
                                                                       .stream = call->stream,
                                                                       .values_out = to.values,
                                                                       .values = values,
                                                                       .workspace = workspace});
}

static ups_status sort_slice(const ups_mpi_call *call, pairs to, const ups_sort_args *args,
                             uint64_t first, ups_workspace workspace)
{
    const sort_plan *plan = (const sort_plan *)call->plan;
    if (plan->index_type)
        UPS_TRY(ups_map(plan->base.children[IOTA], to.values,
                        (const void *[]){&first, &(const int64_t){1}}, args->count, call->stream));
    return sort_pairs(call, to, args->in, plan->index_type ? to.values : args->values, args->count,
                      workspace);
}

/* Leaves out the empty stretches, and returns how many remain. */
static size_t list_runs(uint64_t *runs, const uint64_t *offsets, size_t stretches)
{
    size_t count = 0;
    runs[0] = 0;
    for (size_t i = 1; i <= stretches; i++)
        if (offsets[i] > runs[count])
            runs[++count] = offsets[i];
    return count;
}

static size_t passes_for(size_t runs)
{
    return runs > 1 ? 64 - (size_t)__builtin_clzll(runs - 1) : 0;
}

/* Each pass merges neighbours, from one of the two arrays to the other. */
static ups_status merge_runs(const ups_mpi_call *call, const pairs *arrays, const uint64_t *runs,
                             size_t count, ups_workspace workspace)
{
    const sort_plan *plan = (const sort_plan *)call->plan;
    for (size_t width = 1, left = passes_for(count); left > 0; width *= 2, left--) {
        for (size_t run = 0; run < count; run += 2 * width) {
            const uint64_t middle = runs[ups_min(run + width, count)];
            const pairs to = pairs_from(plan, arrays[(left - 1) % 2], runs[run]);
            const pairs a = pairs_from(plan, arrays[left % 2], runs[run]);
            const pairs b = pairs_from(plan, arrays[left % 2], middle);
            const ups_merge_args args = {.out = to.keys,
                                         .a = a.keys,
                                         .a_count = middle - runs[run],
                                         .b = b.keys,
                                         .b_count = runs[ups_min(run + 2 * width, count)] - middle,
                                         .stream = call->stream,
                                         .values_out = to.values,
                                         .a_values = a.values,
                                         .b_values = b.values,
                                         .workspace = workspace};
            UPS_TRY(ups_merge_with(plan->base.children[MERGE], &args));
        }
    }
    return UPS_OK;
}

/*
 * Two blocks serve in turn. The first is the workspace of the slice's sort, and then the merges'
 * second array. The other holds the sorted slice, and then is the workspace of what follows.
 */
static ups_status take_blocks(ups_mpi_call *call, ups_workspace *blocks, size_t count,
                              size_t out_count)
{
    const sort_plan *plan = (const sort_plan *)call->plan;
    const ups_plan *children = plan->base.children;
    size_t sorting = 0;
    size_t merging = 0;
    UPS_TRY(ups_plan_workspace_size(children[WHOLE], count, &blocks[0].bytes));
    if ((size_t)call->ranks > plan->most_merged)
        UPS_TRY(ups_plan_workspace_size(children[WHOLE], out_count, &sorting));
    if (children[MERGE])
        UPS_TRY(ups_plan_workspace_size(children[MERGE], out_count, &merging));
    blocks[0].bytes = ups_max(blocks[0].bytes, pair_bytes(plan, out_count));
    blocks[1].bytes = ups_max(ups_max(sorting, merging), pair_bytes(plan, count));
    UPS_TAKE_THERE(call, blocks[0].memory, blocks[0].bytes, 1);
    return ups_mpi_take(call, UPS_DEVICE, &blocks[1].memory, blocks[1].bytes, 1);
}

static ups_status sort_across(ups_mpi_call *call, const ups_sort_args *args, size_t out_count,
                              ups_cutting cutting)
{
    const sort_plan *plan = (const sort_plan *)call->plan;
    ups_workspace blocks[2] = {0};
    ups_route route;
    uint64_t *runs;
    UPS_TRY(take_blocks(call, blocks, args->count, out_count));
    UPS_TRY(ups_mpi_new_route(call, &route));
    UPS_TAKE(call, runs, call->ranks + 1);
    const pairs sorted = pairs_in(plan, blocks[1].memory, args->count);
    pairs arrays[2] = {{args->out, args->values_out}, pairs_in(plan, blocks[0].memory, out_count)};
    if (!args->out)
        UPS_TAKE_THERE(call, arrays[0].keys, out_count, plan->key_size);

    if (args->count > 0)
        UPS_TRY(sort_slice(call, sorted, args, cutting.firsts[call->rank], blocks[0]));
    cutting.keys = sorted.keys;
    UPS_TRY(ups_cuts_find(call, &cutting, route.sent + 1));
    UPS_TRY(ups_mpi_announce(call, route));

    const size_t count = list_runs(runs, route.received, (size_t)call->ranks);
    const bool merges = count <= plan->most_merged;
    const pairs arrived = arrays[merges ? passes_for(count) % 2 : 0];
    const ups_cargo cargo[] = {{arrived.keys, sorted.keys, plan->key_size},
                               {arrived.values, sorted.values, plan->value_size}};
    UPS_TRY(ups_mpi_exchange(call, UPS_DEVICE, route, cargo, 2));
    if (merges)
        return merge_runs(call, arrays, runs, count, blocks[1]);
    return sort_pairs(call, arrived, arrived.keys, arrived.values, out_count, blocks[1]);
}

static ups_status check_sums(uint64_t given, uint64_t wanted)
{
    if (given != wanted)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "the ranks have %" PRIu64
                        " keys, and their `out_count` adds up to %" PRIu64,
                        given, wanted);
    return UPS_OK;
}

static ups_status run(ups_mpi_call *call, const void *given)
{
    const sort_plan *plan = (const sort_plan *)call->plan;
    const ups_sort_args *args = ((const request *)given)->args;
    const size_t out_count = ((const request *)given)->out_count;
    UPS_REQUIRE(args, "args");
    UPS_CHECK_AFTER(args, workspace);
    UPS_TRY(ups_mpi_check_plain(args->count_at, &args->workspace));
    if (args->offsets || args->segments || args->columns)
        return ups_fail(UPS_ERROR_ARGUMENT, "a sort across ranks has no segments or rows");
    if (call->ranks == 1) {
        UPS_TRY(check_sums(args->count, out_count));
        return ups_sort_with(plan->base.children[WHOLE], args);
    }

    uint64_t *firsts;
    uint64_t *out_firsts;
    UPS_TRY(check(call, args, out_count));
    UPS_TRY(ups_mpi_tally(call, args->count, &firsts));
    UPS_TRY(ups_mpi_tally(call, out_count, &out_firsts));
    UPS_TRY(check_sums(firsts[call->ranks], out_firsts[call->ranks]));
    UPS_TRY(ups_mpi_check_width(plan->index_type, firsts[call->ranks]));
    return sort_across(call, args, out_count,
                       (ups_cutting){NULL, plan->key_size, firsts, out_firsts[call->rank + 1]});
}

ups_status ups_mpi_sort_with(ups_plan plan, const ups_sort_args *args, size_t out_count,
                             MPI_Comm comm)
{
    return ups_mpi_enter_run(plan, &class, "sort", args ? args->stream : NULL, comm, run,
                             &(request){args, out_count});
}

ups_status ups_mpi_sort(ups_plan plan, void *out, size_t out_count, const void *in, size_t count,
                        ups_stream stream, MPI_Comm comm)
{
    return ups_mpi_sort_with(
        plan, &(ups_sort_args){.out = out, .in = in, .count = count, .stream = stream}, out_count,
        comm);
}
