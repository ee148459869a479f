/*
 * Chooses a row's first k keys. Given the k-th ordinal, they are all those below it and the
 * earliest of its ties.
 *
 * For a small k the row is first cut into groups, and read once for the least ordinal of each. The
 * groups of the first k minima hold all the first k keys, so the choice is made among those alone.
 * That takes the same time however the keys are ordered.
 */
#include "topk/topk_cpu.h"

#include <string.h>

enum { MOST_GROUP_BYTES = 1024 };

/* Keys below the k-th, and ties with it. */
typedef struct tally {
    size_t lower, ties;
} tally;

typedef struct harvest {
    const ups_row *row;
    ups_chosen to;
    uint64_t kth;
    tally *earlier; /* For each part and for the end: what is chosen before it. */
} harvest;

static void count_part(void *job, size_t part, size_t first, size_t end)
{
    const harvest *all = job;
    tally found = {0};
    for (ups_sifting chunk; first < end; first += chunk.count) {
        ups_sift(&chunk, all->row, first, end, (ups_window){all->kth, all->kth}, all->kth);
        found = (tally){found.lower + chunk.below, found.ties + chunk.marked};
    }
    all->earlier[part + 1] = found;
}

/* Writes the keys at `places` of the chunk at `first`. */
static void give(const harvest *all, size_t at, size_t first, const uint16_t *places, size_t count)
{
    const ups_row *row = all->row;
    const ups_chosen *to = &all->to;
    if (to->keys)
        row->select->gather(to->keys + at * row->size, row->keys + first * row->size, places, count,
                            row->size, false);
    if (to->indices)
        row->select->add(to->indices + at * to->index_size, places, count, to->index_size, first);
}

/* Clears the marks of all but the chunk's first `wanted` ties. */
static void drop_ties(const harvest *all, ups_sifting *chunk, size_t first, size_t wanted)
{
    ups_sifting ties;
    ups_sift(&ties, all->row, first, first + chunk->count, (ups_window){all->kth, all->kth}, 0);
    chunk->marked = chunk->below + wanted;
    for (size_t w = 0; w < ups_divide_up(chunk->count, UPS_MARKS_IN_WORD); w++) {
        for (; wanted > 0 && ties.marks[w]; wanted--)
            ties.marks[w] &= ties.marks[w] - 1;
        chunk->marks[w] &= ~ties.marks[w];
    }
}

static void give_part(void *job, size_t part, size_t first, size_t end)
{
    const harvest *all = job;
    const tally *earlier = all->earlier + part;
    size_t ties = earlier[1].ties - earlier[0].ties;
    size_t at = earlier[0].lower + earlier[0].ties;
    uint16_t places[UPS_CHUNK_KEYS + UPS_SPILL_BYTES];
    for (ups_sifting chunk; at < earlier[1].lower + earlier[1].ties; first += chunk.count) {
        ups_sift(&chunk, all->row, first, end, (ups_window){0, all->kth - !ties}, all->kth);
        if (chunk.marked - chunk.below > ties)
            drop_ties(all, &chunk, first, ties);
        all->row->select->list(places, chunk.marks, chunk.count, chunk.marked);
        give(all, at, first, places, chunk.marked);
        at += chunk.marked;
        ties -= chunk.marked - chunk.below;
    }
}

/* Gives the tie that is number `wanted` from `first` on. */
static void give_tie(const harvest *all, size_t first, size_t wanted)
{
    ups_sifting chunk;
    for (;; first += chunk.count, wanted -= chunk.marked) {
        ups_sift(&chunk, all->row, first, all->row->count, (ups_window){all->kth, all->kth}, 0);
        if (chunk.marked >= wanted)
            break;
    }
    uint16_t places[UPS_CHUNK_KEYS + UPS_SPILL_BYTES];
    all->row->select->list(places, chunk.marks, chunk.count, chunk.marked);
    give(all, 0, first, &places[wanted - 1], 1);
}

static void choose_among_all(const ups_row *row, size_t k, ups_chosen to, char *room)
{
    const ups_kth kth = ups_find_kth(row, k, room);
    const size_t ties = k - kth.before;
    const size_t parts = ups_parts_for(row);
    tally earlier[UPS_MOST_PARTS + 1];
    harvest all = {row, to, kth.ordinal, earlier};
    earlier[0] = (tally){0};
    earlier[1] = (tally){kth.before, ties};
    if (parts > 1)
        ups_share_stretches(row->cpu, parts, row->count, count_part, &all);
    size_t last = 0; /* The part that has the k-th. */
    for (size_t part = 0; part < parts; part++) {
        last = earlier[part].ties < ties ? part : last;
        earlier[part + 1].lower += earlier[part].lower;
        earlier[part + 1].ties = ups_min(earlier[part].ties + earlier[part + 1].ties, ties);
    }
    if (to.only_kth)
        give_tie(&all, row->count * last / parts, ties - earlier[last].ties);
    else
        ups_share_stretches(row->cpu, parts, row->count, give_part, &all);
}

/* How a row is grouped, and the offsets of the arrays for that. */
typedef struct grouping {
    size_t length, count;
    size_t keys, end; /* The chosen groups come first. */
} grouping;

/* The length balances the minima against the candidates. It is 0 if they would be too many. */
static grouping grouping_for(size_t count, size_t size, size_t k)
{
    size_t length = UPS_LINE_BYTES / size;
    while (2 * length * size <= MOST_GROUP_BYTES && k * length * length < count)
        length *= 2;
    const size_t groups = ups_divide_up(count, length);
    if (groups + k * length > count / 4)
        return (grouping){0};
    const size_t keys = ups_round_up(k * sizeof(uint64_t), UPS_LINE_BYTES);
    return (grouping){length, groups, keys,
                      keys + ups_round_up(ups_max(groups, k * length) * size, UPS_LINE_BYTES)};
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as ups_choose.
size_t ups_choosing_room(size_t count, size_t size, size_t k)
{
    const grouping groups = grouping_for(count, size, k);
    if (groups.length == 0)
        return ups_finding_room(count, size);
    return groups.end + ups_max(ups_choosing_room(groups.count, size, k),
                                ups_finding_room(k * groups.length, size));
}

typedef struct grouped {
    const ups_row *row;
    size_t length;
    const uint64_t *picks; /* The chosen groups, rising. */
    char *keys;            /* First the minima, and then those groups' keys. */
} grouped;

static void find_minima(void *job, size_t part, size_t first, size_t end)
{
    (void)part;
    const grouped *all = job;
    const ups_row *row = all->row;
    row->loops->find_minima(
        all->keys + first * row->size, &row->order, row->keys + first * all->length * row->size,
        ups_min(end * all->length, row->count) - first * all->length, all->length);
}

static void copy_picks(void *job, size_t part, size_t first, size_t end)
{
    (void)part;
    const grouped *all = job;
    const ups_row *row = all->row;
    for (size_t i = first; i < end; i++) {
        const size_t start = all->picks[i] * all->length;
        memcpy(all->keys + i * all->length * row->size, row->keys + start * row->size,
               ups_min(all->length, row->count - start) * row->size);
    }
}

/* Turns indices among the candidates into indices in the row. */
static void restore_indices(const grouped *all, ups_chosen to, size_t count)
{
    const int shift = __builtin_ctzl(all->length);
    for (size_t i = 0; i < count; i++) {
        uint32_t *narrow = (uint32_t *)to.indices + i;
        uint64_t *wide = (uint64_t *)to.indices + i;
        const uint64_t place = to.index_size == sizeof *narrow ? *narrow : *wide;
        const uint64_t index = all->picks[place >> shift] << shift | (place & (all->length - 1));
        if (to.index_size == sizeof *narrow)
            *narrow = (uint32_t)index;
        else
            *wide = index;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): each level has at most an eighth of the keys.
void ups_choose(const ups_row *row, size_t k, ups_chosen to, char *room)
{
    const grouping groups = grouping_for(row->count, row->size, k);
    if (groups.length == 0) {
        choose_among_all(row, k, to, room);
        return;
    }
    grouped all = {row, groups.length, (const uint64_t *)room, room + groups.keys};
    ups_share_stretches(row->cpu, ups_parts_for(row), groups.count, find_minima, &all);
    ups_row minima = ups_row_like(row, all.keys, groups.count);
    minima.order = (ups_ordering){.mask = row->order.mask};
    ups_choose(&minima, k, (ups_chosen){NULL, room, sizeof *all.picks, false}, room + groups.end);

    const size_t last = ups_min(groups.length, row->count - all.picks[k - 1] * groups.length);
    const ups_row candidates = ups_row_like(row, all.keys, (k - 1) * groups.length + last);
    ups_share_stretches(row->cpu, ups_parts_for(&candidates), k, copy_picks, &all);
    choose_among_all(&candidates, k, to, room + groups.end);
    if (to.indices)
        restore_indices(&all, to, to.only_kth ? 1 : k);
}
