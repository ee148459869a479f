/*
 * Inserts a short batch without sorting it. Equal keys meet at one seat of a small table with
 * linear probing, and the earliest of them is elected: a seat holds the count of keys from that one
 * to the batch's end, or 0. Seats are in the order of the buckets.
 */
#ifndef UPS_HASH_ELECTION_CUH
#define UPS_HASH_ELECTION_CUH

#include "generic/table_steps.h"

/* A build also clears the buckets, and the counts that follow them. */
UPS_INLINE void ups_clear_seats(const ups_hash_step *step, size_t i)
{
    if (i < step->seat_count / 4)
        ((uint4 *)step->seats)[i] = make_uint4(0, 0, 0, 0);
    uint4 *quarter = (uint4 *)step->table.buckets + i;
    if (step->replaces && quarter <= (uint4 *)step->table.counts)
        *quarter = make_uint4(0, 0, 0, 0);
}

UPS_INLINE void ups_elect(ups_slot_format is, const ups_hash_step *step, size_t i)
{
    const uint64_t code = ups_given_code(is, step, i);
    if (!step->replaces && ups_seek(is, &step->table, code).bit)
        return;
    ups_table seats = step->table;
    seats.bucket_count = step->seat_count;
    const uint32_t mine = (uint32_t)(step->count - i);
    for (uint32_t at = ups_home_of(is, &seats, code);; at = ups_bucket_after(&seats, at)) {
        uint32_t holder = ups_peek(&step->seats[at]);
        if (!holder && !(holder = atomicCAS(&step->seats[at], 0, mine)))
            return;
        if (ups_given_code(is, step, step->count - holder) == code) {
            if (holder < mine)
                atomicMax(&step->seats[at], mine);
            return;
        }
    }
}

UPS_INLINE bool ups_place_elected(ups_slot_format is, const ups_hash_step *step, size_t seat)
{
    const uint32_t holder = step->seats[seat];
    if (holder)
        ups_place_code(is, &step->table, ups_given_code(is, step, step->count - holder),
                       ups_word_at(step->in_values, step->count - holder, is.value), false);
    return holder;
}

#endif
