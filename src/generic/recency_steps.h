/*
 * The steps of move-to-front. A unit is a chunk.
 *
 * Each chunk is summed up in a table, and a scan joins the tables into the list that each chunk
 * starts from. Forward, a table says when each byte was last seen. For the inverse it is a
 * permutation: a chunk decodes to places in its first list, whatever that list holds.
 */
#ifndef UPS_GENERIC_RECENCY_STEPS_H
#define UPS_GENERIC_RECENCY_STEPS_H

#include "generic/group_steps.h"

UPS_INLINE uint32_t ups_chunk_length(const ups_recency_step *step, size_t chunk)
{
    return ups_in_unit(step->count, chunk, (uint32_t)step->chunk_bytes);
}

/* Writes the next chunk's table. The last chunk writes the first table instead. */
UPS_INLINE void ups_sum_up_chunk(const ups_recency_step *step, size_t chunk)
{
    const size_t first = chunk * step->chunk_bytes;
    const uint32_t length = ups_chunk_length(step, chunk);
    const bool is_last = chunk + 1 == step->chunks;
    uint32_t *table = step->tables + (is_last ? 0 : chunk + 1) * UPS_SYMBOLS;
    uint8_t *list = step->lists + chunk * UPS_SYMBOLS;
    UPS_EACH (k, UPS_SYMBOLS) {
        list[k] = (uint8_t)k;
        table[k] = step->inverse ? k : UPS_SYMBOLS - 1 - k;
    }
    ups_crew_meet();
    if (step->inverse)
        ups_move_all_to_front(list, step->out + first, step->in + first, length, true);
    if (is_last)
        return;
    ups_crew_meet();
    if (step->inverse) {
        UPS_EACH (k, UPS_SYMBOLS)
            table[k] = list[k];
    } else {
        ups_note_last_seen(table, step->in + first, length, (uint32_t)(UPS_SYMBOLS + first));
    }
}

UPS_INLINE void ups_join_chunks(const ups_recency_step *step, size_t chunk)
{
    const uint32_t *own = step->tables + chunk * UPS_SYMBOLS;
    const uint32_t *earlier = chunk >= step->distance ? own - step->distance * UPS_SYMBOLS : NULL;
    UPS_EACH (k, UPS_SYMBOLS)
        step->joined[chunk * UPS_SYMBOLS + k] = !earlier              ? own[k]
                                                : step->inverse       ? earlier[own[k]]
                                                : earlier[k] > own[k] ? earlier[k]
                                                                      : own[k];
}

UPS_INLINE uint32_t ups_seen_later(const uint32_t *table, uint32_t symbol)
{
    uint32_t later = 0;
    for (uint32_t k = 0; k < UPS_SYMBOLS; k++)
        later += table[k] > table[symbol];
    return later;
}

UPS_INLINE void ups_finish_chunk(const ups_recency_step *step, size_t chunk)
{
    const size_t first = chunk * step->chunk_bytes;
    const uint32_t length = ups_chunk_length(step, chunk);
    const uint32_t *table = step->tables + chunk * UPS_SYMBOLS;
    uint8_t *list = step->lists + chunk * UPS_SYMBOLS;
    uint8_t *out = step->out + first;
    if (step->inverse) {
        UPS_EACH (i, chunk > 0 ? length : 0)
            out[i] = (uint8_t)table[out[i]];
        return;
    }
    UPS_EACH (symbol, chunk > 0 ? UPS_SYMBOLS : 0)
        list[ups_seen_later(table, symbol)] = (uint8_t)symbol;
    ups_crew_meet();
    ups_move_all_to_front(list, out, step->in + first, length, false);
}

#endif
