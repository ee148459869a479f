/*
 * An exchange is one MPI_Alltoallv on the arrays themselves, if MPI can take their memory and their
 * offsets. Otherwise it takes rounds, each of which packs an even part of every message in a
 * buffer: on the host if the memory must be staged, and else beside the arrays.
 */
#include "exchange.h"

#include <limits.h>

enum { STAGING_BYTES = 16 << 20, PACKING_BYTES = 256 << 20, MOST_BUFFER_BYTES = 1 << 30 };

static void accumulate(uint64_t *offsets, int ranks)
{
    offsets[0] = 0;
    for (int rank = 0; rank < ranks; rank++)
        offsets[rank + 1] += offsets[rank];
}

ups_status ups_mpi_tally(ups_mpi_call *call, uint64_t count, uint64_t **firsts)
{
    UPS_TAKE(call, *firsts, call->ranks + 1);
    UPS_TOGETHER(call,
                 MPI_Allgather(&count, 1, MPI_UINT64_T, *firsts + 1, 1, MPI_UINT64_T, call->comm));
    accumulate(*firsts, call->ranks);
    return UPS_OK;
}

/* One side of an MPI_Alltoallv, in bytes. */
typedef struct parcels {
    int *lengths, *places;
} parcels;

static ups_status new_parcels(ups_mpi_call *call, parcels *it)
{
    UPS_TAKE(call, it->lengths, 2 * (size_t)call->ranks);
    it->places = it->lengths + call->ranks;
    return UPS_OK;
}

static size_t buffer_bytes(const ups_mpi_call *call, size_t usual)
{
    return call->plan->buffer_bytes ? ups_min(call->plan->buffer_bytes, MOST_BUFFER_BYTES) : usual;
}

ups_status ups_mpi_complete(ups_mpi_call *call, void *list, const uint64_t *firsts, size_t size)
{
    const ups_taken before = call->taken;
    parcels parts;
    uint64_t window = buffer_bytes(call, MOST_BUFFER_BYTES);
    UPS_TRY(new_parcels(call, &parts));
    UPS_TRY(ups_mpi_agree(call, &window));
    for (uint64_t start = 0; start < firsts[call->ranks] * size; start += window) {
        for (int rank = 0; rank < call->ranks; rank++) {
            const uint64_t low = ups_min(ups_max(firsts[rank] * size, start), start + window);
            const uint64_t high = ups_min(ups_max(firsts[rank + 1] * size, start), start + window);
            parts.places[rank] = (int)(low - start);
            parts.lengths[rank] = (int)(high - low);
        }
        UPS_TRY(ups_mpi_outcome(call,
                                MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, (char *)list + start,
                                               parts.lengths, parts.places, MPI_BYTE, call->comm)));
    }
    call->taken = before;
    return UPS_OK;
}

ups_status ups_mpi_new_route(ups_mpi_call *call, ups_route *route)
{
    const size_t length = (size_t)call->ranks + 1;
    UPS_TAKE(call, route->sent, 2 * length);
    memset(route->sent, 0, 2 * length * sizeof *route->sent);
    route->received = route->sent + length;
    return UPS_OK;
}

ups_status ups_mpi_announce(ups_mpi_call *call, ups_route route)
{
    uint64_t *counts;
    UPS_TAKE(call, counts, call->ranks);
    for (int rank = 0; rank < call->ranks; rank++)
        counts[rank] = route.sent[rank + 1] - route.sent[rank];
    UPS_TOGETHER(call, MPI_Alltoall(counts, 1, MPI_UINT64_T, route.received + 1, 1, MPI_UINT64_T,
                                    call->comm));
    accumulate(route.received, call->ranks);
    return UPS_OK;
}

typedef struct transfer {
    ups_route route;
    ups_side side, buffer_side;
    uint64_t rounds;
    parcels out, in;
    char *out_buffer, *in_buffer; /* NULL if MPI is given the arrays. */
} transfer;

/* Lays out one side of a round, and copies it between the array and the buffer if asked to. */
typedef enum packing { LAY_OUT, PACK, UNPACK } packing;

static ups_status handle(ups_mpi_call *call, const transfer *it, ups_cargo cargo, uint64_t round,
                         packing way)
{
    const parcels side = way == PACK ? it->out : it->in;
    const uint64_t *offsets = way == PACK ? it->route.sent : it->route.received;
    uint64_t packed = 0;
    for (int peer = 0; peer < call->ranks; peer++) {
        const ups_stretch part = ups_round_of(call, offsets, cargo.size, peer, round, it->rounds);
        const size_t bytes = peer == call->rank ? 0 : part.count;
        side.lengths[peer] = (int)bytes;
        side.places[peer] = (int)(it->out_buffer ? packed : part.first);
        if (it->out_buffer && bytes > 0 && way == PACK)
            UPS_TRY(ups_mpi_move(call, it->out_buffer + packed, it->buffer_side,
                                 (const char *)cargo.from + part.first, it->side, bytes));
        if (it->in_buffer && bytes > 0 && way == UNPACK)
            UPS_TRY(ups_mpi_move(call, (char *)cargo.to + part.first, it->side,
                                 it->in_buffer + packed, it->buffer_side, bytes));
        packed += bytes;
    }
    return UPS_OK;
}

static ups_status carry(ups_mpi_call *call, const transfer *it, ups_cargo cargo)
{
    const uint64_t *sent = it->route.sent + call->rank;
    for (uint64_t round = 0; round < it->rounds; round++) {
        UPS_TRY(handle(call, it, cargo, round, PACK));
        UPS_TRY(handle(call, it, cargo, round, LAY_OUT));
        /* MPI knows nothing of streams. */
        UPS_TRY(ups_stream_wait(call->plan->device, call->stream));
        UPS_TOGETHER(call, MPI_Alltoallv(it->out_buffer ? it->out_buffer : cargo.from,
                                         it->out.lengths, it->out.places, MPI_BYTE,
                                         it->in_buffer ? it->in_buffer : cargo.to, it->in.lengths,
                                         it->in.places, MPI_BYTE, call->comm));
        UPS_TRY(handle(call, it, cargo, round, UNPACK));
    }
    if (sent[1] == sent[0])
        return UPS_OK;
    return ups_mpi_move(call, (char *)cargo.to + it->route.received[call->rank] * cargo.size,
                        it->side, (const char *)cargo.from + sent[0] * cargo.size, it->side,
                        (sent[1] - sent[0]) * cargo.size);
}

ups_status ups_mpi_exchange(ups_mpi_call *call, ups_side side, ups_route route,
                            const ups_cargo *cargo, size_t arrays)
{
    const ups_taken before = call->taken;
    const bool is_staged = side == UPS_DEVICE && !call->plan->is_direct;
    size_t widest = 0;
    for (size_t i = 0; i < arrays; i++)
        widest = ups_max(widest, cargo[i].size);
    const uint64_t own = (route.sent[call->rank + 1] - route.sent[call->rank]) * widest;
    const uint64_t span = ups_max(route.sent[call->ranks], route.received[call->ranks]) * widest;
    const bool fits = !is_staged && span <= buffer_bytes(call, INT_MAX);
    const size_t room = buffer_bytes(call, is_staged ? STAGING_BYTES : PACKING_BYTES);

    transfer it = {.route = route,
                   .side = side,
                   .buffer_side = is_staged ? UPS_HOST : side,
                   .rounds = fits ? 1 : ups_max(ups_divide_up(span - own, room), 1)};
    UPS_TRY(new_parcels(call, &it.out));
    UPS_TRY(new_parcels(call, &it.in));
    UPS_TRY(ups_mpi_agree(call, &it.rounds));
    if (!fits || it.rounds > 1) {
        const size_t bytes = (span - own) / it.rounds + (size_t)call->ranks;
        UPS_TRY(ups_mpi_take(call, it.buffer_side, &it.out_buffer, bytes, 1));
        UPS_TRY(ups_mpi_take(call, it.buffer_side, &it.in_buffer, bytes, 1));
    }
    for (size_t i = 0; i < arrays; i++)
        if (cargo[i].size > 0)
            UPS_TRY(carry(call, &it, cargo[i]));
    call->taken = before;
    return UPS_OK;
}
