/*
 * Top-k. Each rank finds its own first k in order. If those of all ranks are few, everyone gets
 * them all. Otherwise exact cuts first pick out the wanted ones, so that no rank gets more than k
 * keys.
 */
#include "cuts.h"

#include <inttypes.h>

enum { WHOLE, PART, FINAL };

/* Sorting this many is quicker than cutting, whose rounds cost more with more ranks. */
enum { FEW_CANDIDATES = 4096, FEW_PER_RANK = 128 };

typedef struct topk_plan {
    ups_mpi_plan base;
    ups_topk_desc desc;
    size_t key_size;
} topk_plan;

/* Keys and their indices, which are a slice's own on the device, and the whole's on the host. */
typedef struct candidates {
    char *keys;
    uint64_t *indices;
} candidates;

static ups_status init(ups_mpi_call *call, const void *given)
{
    topk_plan *plan = (topk_plan *)call->plan;
    ups_plan *children = plan->base.children;
    const ups_topk_desc *desc = given;
    UPS_CHECK_AFTER(desc, capacity);
    if (desc->in_rows)
        return ups_fail(UPS_ERROR_ARGUMENT, "a top-k across ranks has no rows");
    UPS_NOTE(call, desc->type, desc->index_type, desc->smallest, desc->only_kth, desc->most_k);
    UPS_TRY(ups_plan_topk(&children[WHOLE], plan->base.device, desc));
    plan->desc = *desc;
    plan->key_size = ups_type_size(desc->type);
    if (call->ranks == 1)
        return UPS_OK;

    ups_topk_desc part = *desc;
    part.index_type = UPS_U64;
    part.only_kth = false;
    const ups_sort_desc order = {
        .type = desc->type, .descending = !desc->smallest, .value_bytes = sizeof(uint64_t)};
    UPS_TRY(ups_plan_topk(&children[PART], plan->base.device, &part));
    UPS_TRY(ups_plan_sort(&children[FINAL], plan->base.host, &order));
    return ups_cuts_init(call, &order);
}

static const ups_mpi_class class = {"MPI top-k", sizeof(topk_plan), init};

ups_status ups_mpi_plan_topk(ups_plan *plan, ups_device *device, const ups_topk_desc *desc,
                             MPI_Comm comm)
{
    return ups_mpi_enter_planning(plan, device, &class, desc, comm);
}

static ups_status take_candidates(ups_mpi_call *call, ups_side side, candidates *it, size_t count)
{
    UPS_TRY(ups_mpi_take(call, side, &it->keys, count, ((topk_plan *)call->plan)->key_size));
    return ups_mpi_take(call, side, &it->indices, count, sizeof *it->indices);
}

/* Gives all ranks the `sent` candidates of each, in order. `first` is the slice's first index. */
static ups_status pool(ups_mpi_call *call, candidates *all, candidates mine, ups_stretch sent,
                       uint64_t first)
{
    const size_t size = ((const topk_plan *)call->plan)->key_size;
    uint64_t *places;
    UPS_TRY(ups_mpi_tally(call, sent.count, &places));
    UPS_TRY(take_candidates(call, UPS_HOST, all, places[call->ranks]));
    uint64_t *indices = all->indices + places[call->rank];
    UPS_TRY(ups_mpi_move(call, all->keys + places[call->rank] * size, UPS_HOST,
                         mine.keys + sent.first * size, UPS_DEVICE, sent.count * size));
    UPS_TRY(ups_mpi_move(call, indices, UPS_HOST, mine.indices + sent.first, UPS_DEVICE,
                         sent.count * sizeof *indices));
    for (size_t i = 0; i < sent.count; i++)
        indices[i] += first;
    UPS_TRY(ups_mpi_complete(call, all->keys, places, size));
    UPS_TRY(ups_mpi_complete(call, all->indices, places, sizeof *indices));
    return ups_sort_with(call->plan->children[FINAL], &(ups_sort_args){.out = all->keys,
                                                                       .in = all->keys,
                                                                       .count = places[call->ranks],
                                                                       .values_out = all->indices,
                                                                       .values = all->indices});
}

/* Finds the keys from place `from` to below `k` in the order, and leaves them first in `found`. */
static ups_status choose(ups_mpi_call *call, candidates *found, const ups_topk_args *args,
                         const uint64_t *firsts, uint64_t from)
{
    const topk_plan *plan = (const topk_plan *)call->plan;
    ups_stretch sent = {0, ups_min(args->k, args->count)};
    candidates mine;
    uint64_t *offered;
    uint64_t *cuts;
    UPS_TRY(take_candidates(call, UPS_DEVICE, &mine, sent.count));
    UPS_TAKE(call, offered, call->ranks + 1);
    UPS_TAKE(call, cuts, call->ranks);
    UPS_TRY(ups_topk(plan->base.children[PART], mine.keys, mine.indices, args->in, args->count,
                     sent.count, call->stream));
    offered[0] = 0;
    for (int rank = 0; rank < call->ranks; rank++)
        offered[rank + 1] = offered[rank] + ups_min(args->k, firsts[rank + 1] - firsts[rank]);

    const bool are_many =
        offered[call->ranks] > ups_max(FEW_CANDIDATES, FEW_PER_RANK * (size_t)call->ranks);
    if (are_many) {
        /* The first two ranks own the two cuts. */
        const uint64_t targets[] = {from, args->k, 0};
        const ups_cutting cutting = {mine.keys, plan->key_size, offered,
                                     targets[ups_min((uint64_t)call->rank, 2)]};
        UPS_TRY(ups_cuts_find(call, &cutting, cuts));
        sent = (ups_stretch){cuts[0], cuts[1] - cuts[0]};
    }
    UPS_TRY(pool(call, found, mine, sent, firsts[call->rank]));
    found->keys += are_many ? 0 : from * plan->key_size;
    found->indices += are_many ? 0 : from;
    return UPS_OK;
}

static ups_status check_k(const ups_topk_desc *desc, const ups_topk_args *args)
{
    if (desc->most_k && args->k > desc->most_k)
        return ups_fail(UPS_ERROR_ARGUMENT, "k is %zu, and the plan's `most_k` is %zu", args->k,
                        desc->most_k);
    if (desc->only_kth && args->k == 0)
        return ups_fail(UPS_ERROR_ARGUMENT, "k is 0; the first key is that of k = 1");
    if (args->indices && !desc->index_type)
        return ups_fail(UPS_ERROR_ARGUMENT, "`indices` are for a plan with an `index_type`");
    return UPS_OK;
}

static ups_status run(ups_mpi_call *call, const void *given)
{
    const topk_plan *plan = (const topk_plan *)call->plan;
    const ups_topk_desc *desc = &plan->desc;
    const ups_topk_args *args = given;
    if (call->ranks == 1)
        return ups_topk_with(plan->base.children[WHOLE], args);

    const size_t key = plan->key_size;
    const size_t index = ups_type_size(desc->index_type);
    const size_t results = desc->only_kth ? 1 : args->k;
    const ups_array arrays[] = {{"out", args->out, index && !args->out ? 0 : results, key, key},
                                {"indices", args->indices, results, index, index},
                                {"in", args->in, args->count, key, key}};
    UPS_TRY(check_k(desc, args));
    for (size_t i = 0; i < 3; i++) {
        UPS_TRY(ups_mpi_check_array(call, arrays[i]));
        UPS_TRY(ups_mpi_check_apart(arrays[i], arrays[(i + 1) % 3]));
    }
    uint64_t *firsts;
    UPS_NOTE(call, args->k);
    UPS_TRY(ups_mpi_tally(call, args->count, &firsts));
    UPS_TRY(ups_mpi_check_width(desc->index_type, firsts[call->ranks]));
    if (args->k > firsts[call->ranks])
        return ups_fail(UPS_ERROR_ARGUMENT, "k is %zu, and the ranks have %" PRIu64 " keys",
                        args->k, firsts[call->ranks]);

    candidates found;
    UPS_TRY(choose(call, &found, args, firsts, args->k - results));
    ups_mpi_narrow(found.indices, desc->index_type, results);
    UPS_TRY(ups_mpi_deliver(call, arrays[0], found.keys, UPS_HOST));
    return ups_mpi_deliver(call, arrays[1], found.indices, UPS_HOST);
}

ups_status ups_mpi_topk(ups_plan plan, void *out, void *indices, const void *in, size_t count,
                        size_t k, ups_stream stream, MPI_Comm comm)
{
    const ups_topk_args args = {
        .out = out, .indices = indices, .in = in, .count = count, .k = k, .stream = stream};
    return ups_mpi_enter_run(plan, &class, __func__, stream, comm, run, &args);
}
