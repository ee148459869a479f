/*
 * A tag stands for a key while its piece is sorted. Its high bits rise with the segment and with
 * the key's leading bits, and its low bits tell where the key came from. So tags are quick to
 * compare, and keep equal keys in order. Only those whose high bits tie need a look at their keys.
 */
#ifndef UPS_SORT_TAGS_CUH
#define UPS_SORT_TAGS_CUH

#include "sort/bins.cuh"
#include "sort/heads.cuh"

/* If no segment is longer than this, a tag has its segment's start on top, and counts from it. */
#define UPS_SHORT_BITS    4
#define UPS_SHORT_SEGMENT (1 << UPS_SHORT_BITS)
#define UPS_START_SHIFT   18
static_assert(UPS_PIECE <= 1 << (32 - UPS_START_SHIFT), "a place must fit");

typedef struct ups_piece_room {
    union {
        ups_bins bins;
        ups_counters counters;
        uint16_t sources[UPS_PIECE]; /* For each rank, the place that its key came from. */
    };
    ups_words words;
    union { /* As they came. */
        ups_word keys[UPS_PIECE];
        ups_value values[UPS_PIECE];
    };
#if UPS_SEGMENTED
    ups_heads heads[UPS_HEAD_WORDS];
#else
    static constexpr ups_heads *heads = NULL;
#endif
} ups_piece_room;

/* What a piece's keys have in common. */
typedef struct ups_spread {
    ups_word low, high;
    uint32_t bits; /* Of their difference. */
    uint32_t count;
    uint32_t place_bits; /* Of a tag. */
    bool is_packed, is_short, reverses_ties;
} ups_spread;

/* Whether tags that tie have equal keys. */
UPS_INLINE bool ups_tags_are_exact(ups_spread spread)
{
    const uint32_t room = spread.is_short    ? UPS_START_SHIFT - UPS_SHORT_BITS
                          : spread.is_packed ? 32 - 2 * spread.place_bits
                                             : 32 - spread.place_bits;
    return spread.bits <= room;
}

UPS_INLINE uint32_t ups_place_mask(ups_spread spread)
{
    return (1U << spread.place_bits) - 1;
}

/* Turns a place into a tag's low bits, and those back. */
UPS_INLINE uint32_t ups_flip_place(ups_spread spread, uint32_t place)
{
    return place ^ (spread.reverses_ties ? ups_place_mask(spread) : 0);
}

/* How far a key is above the lowest, moved to the top of 32 bits. */
UPS_INLINE uint32_t ups_height(ups_spread spread, ups_word order)
{
    return ups_top_of(order - spread.low, -spread.bits % UPS_WORD_BITS);
}

/* A thread's keys come from its place in each row. Segments share out the tags by length. */
UPS_INLINE void ups_make_tags(uint32_t *tags, const ups_word *keys, const ups_heads *heads,
                              ups_spread spread)
{
    const uint32_t thread = ups_thread(), mask = ups_place_mask(spread);
#pragma unroll
    for (uint32_t row = 0; row < UPS_PIECE_ROWS; row++)
        tags[row] = ups_height(spread, ups_order(keys[row]));
    if (spread.is_short) {
#pragma unroll
        for (uint32_t row = 0; row < UPS_PIECE_ROWS; row++) {
            const uint32_t begin = ups_segment_at(heads, row * UPS_THREADS, thread).begin;
            tags[row] = __funnelshift_r(tags[row], begin, 32 - UPS_START_SHIFT) & ~mask |
                        ups_flip_place(spread, row * UPS_THREADS + thread - begin);
        }
        return;
    }
    if (spread.is_packed) {
        const uint32_t unit = 1U << (32 - spread.place_bits);
#pragma unroll
        for (uint32_t row = 0; row < UPS_PIECE_ROWS; row++) {
            const ups_extent segment = ups_segment_at(heads, row * UPS_THREADS, thread);
            tags[row] =
                segment.begin * unit + __umulhi(tags[row], (segment.end - segment.begin) * unit);
        }
    }
#pragma unroll
    for (uint32_t row = 0; row < UPS_PIECE_ROWS; row++)
        tags[row] = tags[row] & ~mask | ups_flip_place(spread, row * UPS_THREADS + thread);
}

UPS_INLINE uint32_t ups_highest_tag(ups_spread spread)
{
    if (spread.is_packed)
        return (spread.count << (32 - spread.place_bits)) - 1;
    return ups_height(spread, spread.high) | ups_place_mask(spread);
}

UPS_INLINE uint32_t ups_source_of(ups_spread spread, uint32_t tag)
{
    return ups_flip_place(spread, tag & ups_place_mask(spread)) +
           (spread.is_short ? tag >> UPS_START_SHIFT : 0);
}

/* Whether tags tie that lie too far apart to be settled quickly. It has a barrier. */
UPS_INLINE bool ups_has_long_tie(const ups_words *tags, ups_spread spread)
{
    bool found = false;
#pragma unroll 4
    for (uint32_t i = ups_thread(); i + UPS_MARGIN < spread.count; i += UPS_THREADS)
        found |= (tags->at[i] ^ tags->at[i + UPS_MARGIN]) <= ups_place_mask(spread);
    return __syncthreads_or(found);
}

/* How many keys that tie with the one at `place`, going by `step` from it, belong on its far side.
 */
UPS_INLINE uint32_t ups_count_crossing(const ups_piece_room *room, ups_spread spread,
                                       uint32_t place, int step, uint32_t tag, ups_word order)
{
    uint32_t crossing = 0;
#pragma unroll 1
    for (int i = place + step;; i += step) {
        const uint32_t rival = room->words.margin[UPS_MARGIN + i];
        if ((rival ^ tag) > ups_place_mask(spread) | (uint32_t)i >= spread.count)
            return crossing;
        const ups_word other = ups_order(room->keys[ups_source_of(spread, rival)]);
        crossing += step < 0 ? other > order : other < order;
    }
}

/* Writes the keys of the sorted tags to `to`, unless that is NULL, and leaves their sources. */
UPS_INLINE void ups_follow_tags(ups_piece_room *room, ups_key *to, ups_spread spread)
{
    enum { ROWS = 3 };
    const bool may_tie = !ups_tags_are_exact(spread);
    const uint32_t mask = ups_place_mask(spread);
#pragma unroll 1
    for (uint32_t first = ups_place_in_row(to, sizeof *to); first < spread.count;
         first += ROWS * UPS_THREADS) {
        uint32_t tags[ROWS];
        ups_word held[ROWS];
        bool ties[ROWS];
#pragma unroll
        for (uint32_t row = 0; row < ROWS; row++) {
            const uint32_t *tag = room->words.at + min(first + row * UPS_THREADS, spread.count - 1);
            tags[row] = *tag;
            held[row] = room->keys[ups_source_of(spread, *tag)];
            ties[row] = may_tie && min(tag[-1] ^ *tag, tag[1] ^ *tag) <= mask;
        }
#pragma unroll
        for (uint32_t row = 0; row < ROWS && first + row * UPS_THREADS < spread.count; row++) {
            const uint32_t place = first + row * UPS_THREADS;
            const ups_word order = ups_order(held[row]);
            uint32_t rank = place;
            if (ties[row])
                rank += ups_count_crossing(room, spread, place, 1, tags[row], order) -
                        ups_count_crossing(room, spread, place, -1, tags[row], order);
            if (!UPS_INDEXES || to)
                to[rank] = ups_release(held[row]);
            if (UPS_VALUE_BYTES)
                room->sources[rank] = ups_source_of(spread, tags[row]);
        }
    }
}

#endif
