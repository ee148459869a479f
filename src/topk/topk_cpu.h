/*
 * What the parts of the CPU's top-k share. From the top down:
 *
 *   topk_cpu.c    finds scratch, shares out rows, and has their survivors sorted;
 *   choose_cpu.c  writes a row's survivors, or its k-th key;
 *   kth_cpu.c     finds the k-th ordinal, which tells them from the others;
 *   topk_simd.c   reads keys.
 */
#ifndef UPS_TOPK_TOPK_CPU_H
#define UPS_TOPK_TOPK_CPU_H

#include "cpu/stretches.h"
#include "runtime/numbers.h"
#include "select/select_simd.h"
#include "topk/topk_simd.h"

enum { UPS_CHUNK_KEYS = 2048, UPS_MOST_PARTS = 256 };

/* Keys, and the means to work on them. */
typedef struct ups_row {
    const char *keys;
    size_t count, size;
    ups_ordering order;
    const ups_topk_loops *loops;
    const ups_select_loops *select;
    const ups_cpu *cpu; /* Whose threads may help, or NULL. */
} ups_row;

static inline ups_row ups_row_like(const ups_row *row, const char *keys, size_t count)
{
    ups_row other = *row;
    other.keys = keys;
    other.count = count;
    return other;
}

static inline size_t ups_parts_for(const ups_row *row)
{
    const int threads = row->cpu ? ups_cpu_threads_for(row->cpu, row->count * row->size) : 1;
    return ups_min((size_t)threads, UPS_MOST_PARTS);
}

/* What a look at a chunk of keys finds. */
typedef struct ups_sifting {
    size_t count, marked, below;
    uint64_t marks[UPS_CHUNK_KEYS / UPS_MARKS_IN_WORD];
} ups_sifting;

/* In the chunk at `first`, marks the keys inside the window and counts those below `limit`. */
static inline void ups_sift(ups_sifting *chunk, const ups_row *row, size_t first, size_t end,
                            ups_window window, uint64_t limit)
{
    _Alignas(UPS_LINE_BYTES) char flags[UPS_CHUNK_KEYS];
    chunk->count = ups_min(end - first, UPS_CHUNK_KEYS);
    chunk->below = row->loops->flag(flags, &row->order, row->keys + first * row->size, chunk->count,
                                    window, limit);
    chunk->marked = row->select->mark_flagged(chunk->marks, flags,
                                              ups_round_up(chunk->count, UPS_BATCH_KEYS), 1);
}

/* Each of these two takes the `room` that the function after it gives, aligned for a line. */
ups_kth ups_find_kth(const ups_row *row, size_t k, char *room);
size_t ups_finding_room(size_t count, size_t size);

/* Either array may be NULL. */
typedef struct ups_chosen {
    char *keys, *indices;
    size_t index_size;
    bool only_kth;
} ups_chosen;

/* Writes the first k keys in the order of their indices, or just the k-th. */
void ups_choose(const ups_row *row, size_t k, ups_chosen to, char *room);
size_t ups_choosing_room(size_t count, size_t size, size_t k);

#endif
