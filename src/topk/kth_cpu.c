/*
 * Floyd and Rivest's selection. A sample suggests a narrow window around the k-th key; one pass
 * counts the keys before it and lists those inside; and the search goes on in that list.
 */
#include "generic/sampling.h"
#include "topk/topk_cpu.h"

#include <string.h>

enum { FEWEST_SAMPLES = 32, SHORT_KEYS = 2048, LONG_KEYS = 1 << 16, MOST_GUESSES = 6 };

static size_t most_listed(size_t count)
{
    return count / 4 + ups_min(count / 3, SHORT_KEYS);
}

static size_t list_bytes(size_t count, size_t size)
{
    return ups_round_up(count * size, UPS_LINE_BYTES);
}

size_t ups_finding_room(size_t count, size_t size)
{
    size_t bytes = 0;
    for (; count > UPS_BATCH_KEYS; count = most_listed(count))
        bytes += list_bytes(most_listed(count), size);
    return bytes;
}

/* Without `deviations` the window has one ordinal. */
// NOLINTNEXTLINE(misc-no-recursion): a sample is far shorter than its row.
static ups_window guess(const ups_row *row, size_t k, float deviations, uint32_t seed, char *room)
{
    const size_t count =
        row->count <= SHORT_KEYS ? FEWEST_SAMPLES : 2 * (size_t)sqrtf((float)row->count);
    row->loops->sample(room, row->keys, row->count, (uint32_t)count, seed);
    const ups_row sample = ups_row_like(row, room, count);
    room += list_bytes(count, row->size);
    const ups_bracket ranks = ups_bracket_of(k, row->count, (uint32_t)count, deviations);
    ups_window window = {0, row->order.mask};
    if (ranks.high <= (int)count || deviations == 0)
        window.high = ups_find_kth(&sample, ups_min((size_t)ranks.high, count), room).ordinal;
    if (deviations == 0)
        window.low = window.high;
    else if (ranks.low >= 1)
        window.low = ups_find_kth(&sample, (size_t)ranks.low, room).ordinal;
    return window;
}

typedef struct census {
    const ups_row *row;
    ups_window window;
    char *list; /* In no set order. */
    size_t room;
    atomic_size_t before, inside;
} census;

/* Inlined, its buffer would be on the stack once for each level of the search. */
__attribute__((noinline)) static void count_part(void *job, size_t part, size_t first, size_t end)
{
    (void)part;
    census *all = job;
    const ups_row *row = all->row;
    const ups_window window = all->window;
    size_t before = 0;
    size_t unlisted = 0;
    size_t held = 0; /* Keys wait here, so that threads seldom meet at the list. */
    _Alignas(UPS_LINE_BYTES) char keys[UPS_CHUNK_KEYS * sizeof(uint64_t) * 3 / 2 + UPS_SPILL_BYTES];
    bool lists = window.low < window.high;
    for (ups_sifting chunk; first < end; first += chunk.count) {
        ups_sift(&chunk, row, first, end, window, window.low);
        before += chunk.below;
        if (!lists) {
            unlisted += chunk.marked;
            continue;
        }
        row->select->compress(keys + held * row->size, row->keys + first * row->size, chunk.marks,
                              chunk.count, row->size);
        held += chunk.marked;
        if (held < UPS_CHUNK_KEYS / 2 && first + chunk.count < end)
            continue;
        const size_t at = atomic_fetch_add(&all->inside, held);
        lists = at + held <= all->room;
        if (lists)
            memcpy(all->list + at * row->size, keys, held * row->size);
        held = 0;
    }
    all->before += before;
    if (unlisted > 0)
        all->inside += unlisted;
}

static uint64_t clamp(uint64_t ordinal, ups_window window)
{
    return ups_min(ups_max(ordinal, window.low), window.high);
}

// NOLINTNEXTLINE(misc-no-recursion): each level has at most 60% of the keys.
ups_kth ups_find_kth(const ups_row *row, size_t k, char *room)
{
    if (row->count <= UPS_BATCH_KEYS)
        return row->loops->rank(&row->order, row->keys, row->count, k);
    ups_window known = {0, row->order.mask};
    bool was_crowded = false;
    for (uint32_t tries = 0;; tries++) {
        /* An overfull window has many equal keys, and the k-th is probably one of them. */
        const float deviations = was_crowded ? 0 : row->count < LONG_KEYS ? 1.5F : 3;
        /* Halving bounds the passes over keys that defeat every sample. */
        const uint64_t middle = known.low + (known.high - known.low) / 2;
        ups_window window = tries < MOST_GUESSES ? guess(row, k, deviations, tries, room)
                                                 : (ups_window){middle, middle};
        window = (ups_window){clamp(window.low, known), clamp(window.high, known)};

        census all = {row, window, room, .room = most_listed(row->count)};
        ups_share_stretches(row->cpu, ups_parts_for(row), row->count, count_part, &all);
        was_crowded = false;
        if (k <= all.before) {
            known.high = window.low - 1;
        } else if (k > all.before + all.inside) {
            known.low = window.high + 1;
        } else if (window.low == window.high) {
            return (ups_kth){window.low, all.before};
        } else if (all.inside > all.room) {
            known = window;
            was_crowded = true;
        } else {
            const ups_row list = ups_row_like(row, room, all.inside);
            const ups_kth kth =
                ups_find_kth(&list, k - all.before, room + list_bytes(list.count, row->size));
            return (ups_kth){kth.ordinal, all.before + kth.before};
        }
    }
}
