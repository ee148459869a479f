/*
 * Every cut lies within a window of each rank's keys. In a round, each rank sends evenly spaced
 * samples of its windows to the cuts' owners. An owner sorts them, which tells it to within one
 * spacing for each rank how many keys come before each sample, and narrows the windows to the
 * samples that may still be on either side. With s samples, that leaves at most 4/s of the keys.
 * No round depends on the keys' values, only on their order.
 */
#include "cuts.h"

enum { FEWEST_SAMPLES = 32, SAMPLES_PER_OWNER = 1024 };

typedef struct window {
    uint64_t low, high;
} window;

/* What an owner knows of one rank as it goes through the sorted samples. */
typedef struct witness {
    window was;
    uint64_t passed; /* Its samples so far. */
} witness;

typedef struct search {
    const ups_cutting *asked;
    size_t ranks, samples;
    window *mine;  /* This rank's, for each cut. */
    window *owned; /* Each rank's, for this rank's cut. */
    witness *witnesses;
    uint64_t *places, *places_there;
    char *keys, *keys_there, *arrived;
    uint32_t *senders;
} search;

ups_status ups_cuts_init(ups_mpi_call *call, const ups_sort_desc *order)
{
    ups_mpi_plan *plan = call->plan;
    UPS_TRY(ups_plan_gather(
        &plan->children[UPS_SAMPLER], plan->device,
        &(ups_gather_desc){.item_bytes = ups_type_size(order->type), .index_type = UPS_U64}));
    return ups_plan_sort(&plan->children[UPS_RANKER], plan->host,
                         &(ups_sort_desc){.type = order->type,
                                          .descending = order->descending,
                                          .value_bytes = sizeof(uint32_t),
                                          .first_bit = order->first_bit,
                                          .end_bit = order->end_bit});
}

static uint64_t samples_in(const search *it, window keys)
{
    return ups_min(keys.high - keys.low, it->samples);
}

/* One past the last sample is the window's end. */
static uint64_t place_of(const search *it, window keys, uint64_t nth)
{
    return keys.low + (nth + 1) * (keys.high - keys.low + 1) / (samples_in(it, keys) + 1) - 1;
}

static ups_status draw_samples(ups_mpi_call *call, const search *it)
{
    const uint64_t *firsts = it->asked->firsts + call->rank;
    const size_t all = it->ranks * it->samples;
    const size_t bytes = all * it->asked->key_size;
    if (firsts[1] == firsts[0]) {
        memset(it->keys, 0, bytes);
        return UPS_OK;
    }
    for (size_t cut = 0; cut < it->ranks; cut++)
        for (size_t nth = 0; nth < it->samples; nth++)
            it->places[cut * it->samples + nth] =
                nth < samples_in(it, it->mine[cut]) ? place_of(it, it->mine[cut], nth) : 0;
    UPS_TRY(ups_mpi_move(call, it->places_there, UPS_DEVICE, it->places, UPS_HOST,
                         all * sizeof *it->places));
    UPS_TRY(ups_gather(call->plan->children[UPS_SAMPLER], it->keys_there, it->asked->keys,
                       firsts[1] - firsts[0], it->places_there, all, call->stream));
    return ups_mpi_move(call, it->keys, UPS_HOST, it->keys_there, UPS_DEVICE, bytes);
}

/* A stable sort of the samples in rank order is the order of the whole array. */
static ups_status sort_samples(const ups_mpi_call *call, const search *it, size_t *count)
{
    const size_t size = it->asked->key_size;
    *count = 0;
    for (size_t rank = 0; rank < it->ranks; rank++) {
        const size_t sent = samples_in(it, it->owned[rank]);
        memmove(it->arrived + *count * size, it->arrived + rank * it->samples * size, sent * size);
        for (size_t i = 0; i < sent; i++)
            it->senders[(*count)++] = (uint32_t)rank;
    }
    return ups_sort_with(call->plan->children[UPS_RANKER],
                         &(ups_sort_args){.out = it->arrived,
                                          .in = it->arrived,
                                          .count = *count,
                                          .values_out = it->senders,
                                          .values = it->senders});
}

static void narrow(const search *it, size_t count)
{
    /* The keys before the next sample are at least `least`, and at most `most`. */
    uint64_t least = 0;
    uint64_t most = 0;
    for (size_t rank = 0; rank < it->ranks; rank++) {
        it->witnesses[rank] = (witness){it->owned[rank], 0};
        least += it->owned[rank].low;
        most += place_of(it, it->owned[rank], 0);
    }
    for (size_t i = 0; i < count; i++) {
        witness *sender = &it->witnesses[it->senders[i]];
        window *keys = &it->owned[it->senders[i]];
        const uint64_t nth = sender->passed++;
        const uint64_t place = place_of(it, sender->was, nth);
        least += place - (nth > 0 ? place_of(it, sender->was, nth - 1) + 1 : sender->was.low);
        if (most < it->asked->target)
            keys->low = place + 1;
        else if (least >= it->asked->target)
            keys->high = ups_min(keys->high, place);
        least++;
        most += place_of(it, sender->was, nth + 1) - place;
    }
}

/* Returns whether any window is open, after closing them if the cut is at their one end. */
static bool close_if_found(const search *it)
{
    window all = {0, 0};
    for (size_t rank = 0; rank < it->ranks; rank++) {
        all.low += it->owned[rank].low;
        all.high += it->owned[rank].high;
    }
    const uint64_t target = it->asked->target;
    for (window *keys = it->owned; keys < it->owned + it->ranks; keys++) {
        keys->high = all.low == target ? keys->low : keys->high;
        keys->low = all.high == target ? keys->high : keys->low;
    }
    return all.low < target && target < all.high;
}

static ups_status prepare(ups_mpi_call *call, search *it)
{
    const size_t all = it->ranks * it->samples;
    const size_t size = it->asked->key_size;
    UPS_TAKE(call, it->mine, it->ranks);
    UPS_TAKE(call, it->owned, it->ranks);
    UPS_TAKE(call, it->witnesses, it->ranks);
    UPS_TAKE(call, it->places, all);
    UPS_TAKE(call, it->senders, all);
    UPS_TAKE(call, it->keys, all * size);
    UPS_TAKE(call, it->arrived, all * size);
    UPS_TAKE_THERE(call, it->places_there, all, sizeof *it->places);
    UPS_TAKE_THERE(call, it->keys_there, all, size);
    for (size_t rank = 0; rank < it->ranks; rank++)
        it->owned[rank] = (window){0, it->asked->firsts[rank + 1] - it->asked->firsts[rank]};
    return UPS_OK;
}

ups_status ups_cuts_find(ups_mpi_call *call, const ups_cutting *asked, uint64_t *cuts)
{
    const size_t ranks = (size_t)call->ranks;
    search it = {.asked = asked,
                 .ranks = ranks,
                 .samples = ups_max(FEWEST_SAMPLES, SAMPLES_PER_OWNER / ranks)};
    const int bytes = (int)(it.samples * asked->key_size);
    UPS_TRY(prepare(call, &it));
    for (;;) {
        uint64_t is_open = close_if_found(&it);
        UPS_TRY(ups_mpi_agree(call, &is_open));
        UPS_TRY(ups_mpi_outcome(
            call, MPI_Alltoall(it.owned, 2, MPI_UINT64_T, it.mine, 2, MPI_UINT64_T, call->comm)));
        if (!is_open)
            break;
        size_t count;
        UPS_TRY(draw_samples(call, &it));
        UPS_TOGETHER(
            call, MPI_Alltoall(it.keys, bytes, MPI_BYTE, it.arrived, bytes, MPI_BYTE, call->comm));
        UPS_TRY(sort_samples(call, &it, &count));
        narrow(&it, count);
    }
    for (size_t cut = 0; cut < ranks; cut++)
        cuts[cut] = it.mine[cut].low;
    return UPS_OK;
}
