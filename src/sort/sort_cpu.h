/*
 * What the parts of the CPU's sort share. From the top down:
 *
 *   sort_cpu.c      finds scratch, and sorts wide values by their indices;
 *   segments_cpu.c  shares out segments among threads;
 *   pieces_cpu.c    deals a long one into buckets (deal_simd.c), which are segments in turn, or
 *                   by one or two digits, if keys have no more;
 *   counting_cpu.c  finishes one that is in order, or has only a few values;
 *   leaves_cpu.c    sorts one that fits the cache, or a batch of short ones;
 *   keys_simd.c     reads keys, and packs a leaf into 32-bit words;
 *   words_simd.c    sorts those, by vector quicksort down to sorting networks.
 */
#ifndef UPS_SORT_SORT_CPU_H
#define UPS_SORT_SORT_CPU_H

#include "cpu/cpu.h"
#include "gather/gather_simd.h"
#include "sort/scale.h"
#include "sort/sort.h"

enum { UPS_KEY_ARRAY, UPS_VALUE_ARRAY, UPS_SORT_ARRAYS };

enum {
    /* The most keys that are sorted with their indices in one word. */
    UPS_LEAF_KEYS = 1 << 15,
    /* An arena has room for each key of its longest leaf, which is at least this, and padding. */
    UPS_FEWEST_DEALT = 4096,
    UPS_ARENA_PADDING = 512,
    /* One thread sorts fewer short, bare keys than this sooner than a team can deal them. */
    UPS_FEWEST_SHARED = 1 << 16,
    /* Segments of up to UPS_SHORT_KEYS are sorted together, in batches. */
    UPS_SHORT_KEYS = 16,
    UPS_BATCH_KEYS = 256,
    /* Wider values stay put while their indices are sorted, and are then gathered. */
    UPS_WIDEST_MOVED = 16,
};

/* How keys become ordinals. Bare keys become codes; see generic/ordering.h. */
typedef struct ups_key_format {
    ups_ordering order;
    size_t size;
    bool is_bare;    /* No values, and no bits left out: so equal keys are the same. */
    uint64_t centre; /* The ordinal of zero. */
} ups_key_format;

/* The loops for keys of up to 32 bits, or of 64. Counts are not 0. */
typedef struct ups_key_loops {
    /* A survey that is not `exact` reads a sample. */
    ups_extent (*survey)(const ups_key_format *format, const char *keys, size_t count, bool exact);
    bool (*rises)(const ups_key_format *format, const char *keys, size_t count);
    /* Adds up the bare keys that have each of some codes. It may stop at a key that has none. */
    void (*tally)(size_t *counts, const uint64_t *codes, size_t values,
                  const ups_key_format *format, const char *keys, size_t count);
    /* Ordinals beyond the scale get the cells at its ends. */
    void (*find_cells)(uint16_t *cells, const ups_key_format *format, const ups_scale *scale,
                       const char *keys, size_t count);
    /* Writes a bare key `count` times. */
    void (*fill)(char *out, const ups_key_format *format, uint64_t code, size_t count);
    /* Lists a leaf's indices in stable order. It needs 12 bytes of `room` a key, and a line. */
    void (*order_leaf)(uint32_t *order, const ups_key_format *format, const char *keys,
                       size_t count, void *room);
    /* The same for a batch, given each key's place in its segment, and the longest's length. */
    void (*order_batch)(uint32_t *order, const ups_key_format *format, const char *keys,
                        size_t count, const uint8_t *places, size_t longest);
} ups_key_loops;

typedef struct ups_sort_loops {
    ups_key_loops narrow, wide;
    /*
     * Sorts bare keys of up to 32 bits. `room` has a word for each, or two if they are narrower.
     * Keys of 32 bits may be in `out` or in `room`.
     */
    void (*sort_bare)(char *out, const ups_key_format *format, const char *keys, size_t count,
                      uint32_t *room);
} ups_sort_loops;

UPS_DECLARE_LEVELS(ups_sort_loops, ups_sort_loops);

/* Appends items to the buckets that their cells name. */
typedef struct ups_dealer {
    size_t size;
    char *array;
    const size_t *starts; /* In `array`, of each bucket. */
    size_t buckets;
    char **ends;
    char *lines; /* UPS_LINE_BYTES for each bucket, to write past the caches; or NULL. */
} ups_dealer;

enum { UPS_LINE_BYTES = 128, UPS_BLOCK_KEYS = 512 };

/* A block's cells are found in a burst that would wait for memory, so the slower loops fetch it. */
static inline void ups_prefetch_next_block(const char *item, size_t size)
{
    __builtin_prefetch((const void *)((uintptr_t)item + UPS_BLOCK_KEYS * size));
}

/* Cells come a block at a time. */
typedef struct ups_deal_loops {
    /* Adds to the buckets' counts, while it fetches the block after the cells' `keys`. */
    void (*count)(size_t *counts, size_t buckets, const uint16_t *cells, size_t count,
                  const char *keys, size_t size);
    void (*deal)(const ups_dealer *dealer, const uint16_t *cells, const char *items, size_t count);
    /* Deals keys and values in one loop, by the keys' `ends`. Returns false if it cannot. */
    bool (*deal_pairs)(const ups_dealer dealers[UPS_SORT_ARRAYS], const uint16_t *cells,
                       const char *const items[UPS_SORT_ARRAYS], size_t count);
    void (*finish)(const ups_dealer *dealer);
    void (*write_indices)(char *to, size_t size, size_t first, const uint32_t *order, size_t count);
    /* Copies items, the last one first. Their size may be 0. */
    void (*reverse)(void *to, const void *from, size_t size, size_t count);
} ups_deal_loops;

UPS_DECLARE_LEVELS(ups_deal_loops, ups_deal_loops);

/* One run. Items move between `out` and `spare`, each at its piece's own place. */
typedef struct ups_sort_job {
    const ups_cpu *cpu;
    const ups_key_loops *loops;
    ups_key_format format;
    ups_key_format opposite; /* Its stable order, read backward, has the ties reversed. */
    struct {
        size_t size;
        char *out, *spare;
    } arrays[UPS_SORT_ARRAYS];
    size_t array_count;
    bool drops_keys;    /* Their `out` is only more scratch. */
    bool indexes_whole; /* Indices count from the array's start, and not their segment's. */
    bool has_spares;    /* Otherwise all keys fit one leaf. */
    size_t arena_bytes, leaf_keys;
} ups_sort_job;

/* Keys to be sorted together. Without an array of values, those are the keys' indices. */
typedef struct ups_piece {
    const char *arrays[UPS_SORT_ARRAYS]; /* Where they are now. */
    size_t first, count;
    bool is_bucket;
    bool reverses_ties; /* Its first move does that, and all later ones keep them. */
} ups_piece;

/* Cuts a piece into `count` segments: by offsets from its start, or else into rows. */
typedef struct ups_sort_cuts {
    const void *offsets;
    size_t offset_size, columns, count;
} ups_sort_cuts;

/* Bare keys of up to 32 bits are sorted as they are, and others by way of their indices. */
static inline bool ups_sorts_codes(const ups_key_format *format)
{
    return format->is_bare && format->size <= sizeof(uint32_t);
}

/* Floats are seldom spread as evenly as a bucket's keys, so their leaves have more ties. */
static inline size_t ups_longest_undealt(const ups_key_format *format)
{
    return format->order.infinity && !ups_sorts_codes(format) ? UPS_LEAF_KEYS / 2 : UPS_LEAF_KEYS;
}

/* Threads, each with an arena. */
typedef struct ups_team {
    char *arenas;
    size_t threads;
} ups_team;

static inline size_t ups_cut_at(ups_sort_cuts cuts, size_t k)
{
    return cuts.offsets ? ups_index_at(cuts.offsets, cuts.offset_size, k) : k * cuts.columns;
}

/* From the piece's item `i` on. */
static inline const char *ups_items_of(const ups_sort_job *job, ups_piece piece, size_t array,
                                       size_t i)
{
    return piece.arrays[array] + (piece.first + i) * job->arrays[array].size;
}

static inline char *ups_out_of(const ups_sort_job *job, size_t array, size_t first)
{
    return job->arrays[array].out + first * job->arrays[array].size;
}

static inline size_t ups_first_index(const ups_sort_job *job, ups_piece piece)
{
    return job->indexes_whole ? piece.first : 0;
}

void ups_sort_piece(const ups_sort_job *job, ups_team team, ups_piece piece);

/* Returns false, and does nothing, unless one pass can sort the piece. */
bool ups_deal_buckets(ups_sort_job job, ups_team team, ups_piece piece, const ups_buckets *buckets);

/* Leaves any keys before the first offset, or after the last. */
void ups_sort_segments(const ups_sort_job *job, ups_team team, ups_piece piece, ups_sort_cuts cuts);

void ups_sort_leaf(const ups_sort_job *job, char *arena, ups_piece piece);

/* Sorts some short segments from `next` on, and returns the first that it left. */
size_t ups_sort_batch(const ups_sort_job *job, char *arena, ups_piece piece, ups_sort_cuts cuts,
                      size_t next, size_t end);

/* Moves a part of a piece that is already in order to the outputs. */
void ups_keep_order(const ups_sort_job *job, ups_piece piece, size_t first, size_t end);

/* Writes `first` plus each number of `order`, or without that the indices from `first` on. */
static inline void ups_write_indices(const ups_sort_job *job, char *to, size_t first,
                                     const uint32_t *order, size_t count)
{
    UPS_AT_LEVEL(job->cpu, ups_deal_loops)
        ->write_indices(to, job->arrays[UPS_VALUE_ARRAY].size, first, order, count);
}

static inline void ups_reverse(const ups_sort_job *job, void *to, const void *from, size_t size,
                               size_t count)
{
    UPS_AT_LEVEL(job->cpu, ups_deal_loops)->reverse(to, from, size, count);
}

#endif
