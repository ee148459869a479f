/* Sorts pieces that fit a core's cache: finds their order, then moves keys and values once. */
#include "runtime/numbers.h"
#include "sort/sort_cpu.h"

#include <string.h>

static size_t first_wanted(const ups_sort_job *job)
{
    return job->drops_keys ? UPS_VALUE_ARRAY : UPS_KEY_ARRAY;
}

void ups_keep_order(const ups_sort_job *job, ups_piece piece, size_t first, size_t end)
{
    for (size_t array = first_wanted(job); array < job->array_count; array++) {
        const size_t size = job->arrays[array].size;
        char *out = ups_out_of(job, array, piece.first + first);
        if (!piece.arrays[array])
            ups_write_indices(job, out, ups_first_index(job, piece) + first, NULL, end - first);
        else if (piece.arrays[array] != job->arrays[array].out)
            memcpy(out, ups_items_of(job, piece, array, first), (end - first) * size);
    }
}

/* Values are first copied to `room` even if not in place, since memory is best read in order. */
static void move_in_order(const ups_sort_job *job, ups_piece piece, size_t array,
                          const uint32_t *order, char *room)
{
    const size_t size = job->arrays[array].size;
    char *out = ups_out_of(job, array, piece.first);
    const char *in = ups_items_of(job, piece, array, 0);
    if (in == out || array == UPS_VALUE_ARRAY)
        in = memcpy(room, in, piece.count * size);
    ups_move_plan mover; /* Its loops read no more of it than is set here. */
    mover.item_bytes = size;
    mover.index_bytes = sizeof *order;
    mover.scatters = false;
    const ups_move move = {.out = out, .in = in, .indices = order, .places = piece.count};
    UPS_AT_LEVEL(job->cpu, ups_move_loops)
        ->move(&(ups_move_job){&mover, &move, false}, 0, piece.count);
}

static const ups_key_format *format_of(const ups_sort_job *job, ups_piece piece)
{
    return piece.reverses_ties ? &job->opposite : &job->format;
}

static void reverse_order(const ups_sort_job *job, uint32_t *order, size_t count, char *room)
{
    ups_reverse(job, order, memcpy(room, order, count * sizeof *order), sizeof *order, count);
}

void ups_sort_leaf(const ups_sort_job *job, char *arena, ups_piece piece)
{
    uint32_t *order = (uint32_t *)arena;
    char *room = arena + ups_round_up(piece.count * sizeof *order, 64);
    job->loops->order_leaf(order, format_of(job, piece), ups_items_of(job, piece, UPS_KEY_ARRAY, 0),
                           piece.count, room);
    if (piece.reverses_ties)
        reverse_order(job, order, piece.count, room);
    for (size_t array = first_wanted(job); array < job->array_count; array++)
        if (piece.arrays[array])
            move_in_order(job, piece, array, order, room);
        else
            ups_write_indices(job, ups_out_of(job, array, piece.first), ups_first_index(job, piece),
                              order, piece.count);
}

size_t ups_sort_batch(const ups_sort_job *job, char *arena, ups_piece piece, ups_sort_cuts cuts,
                      size_t next, size_t end)
{
    static const uint8_t rising[UPS_SHORT_KEYS] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                   8, 9, 10, 11, 12, 13, 14, 15};
    uint8_t places[UPS_BATCH_KEYS + 2 * UPS_SHORT_KEYS];
    const size_t first = ups_cut_at(cuts, next);
    size_t count = 0;
    size_t longest = 0;
    for (; next < end; next++) {
        const size_t stop = ups_cut_at(cuts, next + 1) - first;
        if (stop - count > UPS_SHORT_KEYS || stop > UPS_BATCH_KEYS)
            break;
        memcpy(places + count, rising, sizeof rising);
        longest = ups_max(longest, stop - count);
        count = stop;
    }
    if (count == 0)
        return next;
    piece.first += first;
    piece.count = count;

    uint32_t order[UPS_BATCH_KEYS];
    job->loops->order_batch(order, format_of(job, piece),
                            ups_items_of(job, piece, UPS_KEY_ARRAY, 0), count, places, longest);
    for (size_t stop = count; piece.reverses_ties && stop > 0; stop -= places[stop - 1] + 1U)
        reverse_order(job, order + stop - 1 - places[stop - 1], places[stop - 1] + 1U, arena);
    for (size_t array = first_wanted(job); array < job->array_count; array++) {
        if (piece.arrays[array]) {
            move_in_order(job, piece, array, order, arena);
            continue;
        }
        for (uint32_t i = 0; !job->indexes_whole && i < count; i++)
            order[i] -= i - places[i];
        ups_write_indices(job, ups_out_of(job, array, piece.first), ups_first_index(job, piece),
                          order, count);
    }
    return next;
}
