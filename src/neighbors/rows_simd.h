/* The search's rows and lists on the CPU: a thread has one query, and a row is a few vectors. */
#ifndef UPS_NEIGHBORS_ROWS_SIMD_H
#define UPS_NEIGHBORS_ROWS_SIMD_H

#include "neighbors/lanes_simd.h"
#include "neighbors/points_simd.h"
#include "sort/words_simd.h"

#include <stdlib.h>

#define UPS_EACH(i, count) for (uint32_t i = 0, i##_end = (count); i < i##_end; i++)
#define UPS_EACH_IN(lane, mask)                                                                    \
    for (uint32_t left = (mask), lane; left && (lane = ups_first_lane(left), true);                \
         left &= left - 1)
#define UPS_OUTLINED        static __attribute__((noinline))
#define UPS_HELD_DIMENSIONS 3

#define ups_swap_word(word, value) __atomic_exchange_n(word, value, __ATOMIC_RELAXED)
#define ups_increment_word(word)   __atomic_fetch_add(word, 1, __ATOMIC_RELAXED)

enum { VECTORS = UPS_FAN / LANES };

typedef struct ups_row {
    union {
        ups_lanes vectors[VECTORS];
        ups_real measures[UPS_FAN];
    };
    const uint32_t *ids;
} ups_row;

/* A sort goes from the first two arrays to the spares, and then they trade places. */
typedef struct ups_list {
    ups_real *measures, *spare_measures;
    uint32_t *ids, *spare_ids;
    uint32_t *words, *spare_words;
    const ups_cpu_metric *metric;
} ups_list;

#include "generic/walk.h"

UPS_INLINE uint32_t ups_count_lanes(uint32_t mask)
{
    return (uint32_t)__builtin_popcount(mask);
}

UPS_INLINE uint32_t ups_first_lane(uint32_t mask)
{
    return (uint32_t)__builtin_ctz(mask);
}

UPS_INLINE void measure_row(ups_row *row, ups_pair pair, const ups_space *space, bool has_boxes)
{
    pair.space = space;
    pair.stride = UPS_FAN;
    pair.has_boxes = has_boxes;
    for (int v = 0; v < VECTORS; v++, pair.low += LANES)
        row->vectors[v] = ups_measure(&pair);
}

UPS_INLINE void measure_by_form(ups_row *row, const ups_pair *pair, ups_form form, bool has_boxes)
{
    if (form == UPS_PLANE)
        measure_row(row, *pair, &ups_forms[UPS_PLANE], has_boxes);
    else if (form == UPS_SOLID)
        measure_row(row, *pair, &ups_forms[UPS_SOLID], has_boxes);
    else if (form == UPS_FLAT_POSE)
        measure_row(row, *pair, &ups_forms[UPS_FLAT_POSE], has_boxes);
    else if (form == UPS_POSE)
        measure_row(row, *pair, &ups_forms[UPS_POSE], has_boxes);
    else
        measure_row(row, *pair, pair->space, has_boxes);
}

/* This is much code, so there is only one copy. */
UPS_OUTLINED void measure_any(ups_row *row, const ups_pair *pair, ups_form form)
{
    if (pair->has_boxes)
        measure_by_form(row, pair, form, true);
    else
        measure_by_form(row, pair, form, false);
}

UPS_INLINE void measure(ups_row *row, const ups_hunt *hunt, const ups_real *query_high,
                        const ups_real *low, bool has_boxes)
{
    const ups_pair pair = {hunt->space, &hunt->quest->scales, hunt->query, query_high, low, UPS_FAN,
                           has_boxes};
    if (__builtin_constant_p(hunt->space->term_count))
        measure_row(row, pair, hunt->space, has_boxes);
    else
        measure_any(row, &pair, hunt->list.metric->form);
}

UPS_INLINE void ups_measure_leaf(ups_row *row, const ups_hunt *hunt, uint32_t leaf)
{
    const ups_tree *tree = &hunt->quest->tree;
    const uint32_t first = leaf * UPS_FAN;
    if (!hunt->space->is_indexed && hunt->quest->finalists) {
        row->ids = hunt->quest->finalist_ids + first;
        memcpy(row->measures, (const ups_real *)hunt->quest->finalists + first,
               sizeof row->measures);
        return;
    }
    row->ids = tree->ids + first;
    if (hunt->space->term_count > 0) {
        measure(row, hunt, hunt->query, ups_slot(hunt->space, tree, first), false);
        return;
    }
    for (int v = 0; v < VECTORS; v++)
        row->vectors[v] = ups_spread(NAN);
    hunt->list.metric->user_loop(row->measures, hunt->query, ups_point(hunt->space, tree, first),
                                 tree->count - first < UPS_FAN ? tree->count - first : UPS_FAN,
                                 &hunt->quest->scales);
}

UPS_INLINE void ups_measure_boxes(ups_row *row, const ups_hunt *hunt, const ups_real *query_high,
                                  const ups_real *boxes, const uint32_t *least)
{
    row->ids = least;
    measure(row, hunt, query_high, boxes, true);
}

UPS_INLINE uint32_t row_below(const ups_row *row, ups_real bound, bool or_equal)
{
    uint32_t mask = 0;
    for (int v = 0; v < VECTORS; v++)
        mask |= lanes_below(row->vectors[v], bound, or_equal) << v * LANES;
    return mask;
}

UPS_INLINE uint32_t row_among(const ups_row *row, uint32_t first, uint32_t count)
{
    uint32_t mask = 0;
    for (uint32_t lane = 0; lane < UPS_FAN; lane += ID_LANES)
        mask |= ids_among(row->ids + lane, first, count) << lane;
    return mask;
}

UPS_INLINE uint32_t ups_lanes_before(const ups_row *row, ups_match bound)
{
    const uint32_t within = row_below(row, bound.measure, true);
    if (bound.id == UPS_NO_ID)
        return within;
    return within & (row_below(row, bound.measure, false) | row_among(row, 0, bound.id));
}

UPS_INLINE uint32_t ups_lanes_wanted(const ups_row *row, const ups_hunt *hunt, ups_way way,
                                     bool are_boxes)
{
    const uint32_t mask = way == UPS_NARROW ? ups_lanes_before(row, hunt->bound)
                                            : row_below(row, hunt->bound.measure, true);
    if (!hunt->filters)
        return mask;
    if (are_boxes)
        return mask & row_among(row, 0, hunt->end_id);
    return mask & row_among(row, hunt->first_id, hunt->end_id - hunt->first_id) &
           ~row_among(row, hunt->self, 1);
}

UPS_INLINE uint32_t ups_near_lane(const ups_row *row, uint32_t mask)
{
    uint32_t least = UINT32_MAX;
#pragma GCC unroll 1
    for (uint32_t lane = 0; lane < UPS_FAN; lane++) {
        const uint32_t priority = ups_priority(row->measures[lane], lane, mask);
        least = priority < least ? priority : least;
    }
    return least % UPS_FAN;
}

UPS_INLINE ups_match ups_match_in(const ups_row *row, uint32_t lane)
{
    return ups_match_of(row->measures[lane], row->ids[lane]);
}

/* A list has room for the longest of all. */
UPS_INLINE void ups_open_list(ups_hunt *hunt, uint64_t start, uint32_t length)
{
    (void)hunt, (void)start, (void)length;
}

UPS_INLINE ups_match ups_listed(const ups_list *list, uint32_t at)
{
    return ups_match_of(list->measures[at], list->ids[at]);
}

UPS_INLINE void ups_enlist(ups_list *list, uint32_t at, ups_match match)
{
    list->measures[at] = match.measure;
    list->ids[at] = match.id;
}

UPS_INLINE void ups_extend_list(ups_hunt *hunt, const ups_row *row, uint32_t mask)
{
    ups_list *list = &hunt->list;
    uint32_t at = hunt->found < hunt->longest ? hunt->found : hunt->longest;
#if defined(__AVX512F__)
    for (int v = 0; v < VECTORS; v++, mask >>= LANES) {
        const uint32_t some = mask & ((1U << LANES) - 1);
        const __m512i ids = _mm512_maskz_loadu_epi32((1U << LANES) - 1, row->ids + v * LANES);
        X86(PACKED(storeu))
        (list->measures + at, X86(PACKED(maskz_compress))(some, row->vectors[v]));
        _mm512_storeu_si512(list->ids + at, _mm512_maskz_compress_epi32(some, ids));
        at += ups_count_lanes(some);
    }
#else
    UPS_EACH_IN (lane, mask)
        ups_enlist(list, at++, ups_match_in(row, lane));
#endif
}

/* Heapsort, for a run of a list that 32-bit words could not tell apart. */
static void sift(ups_list *list, uint32_t first, uint32_t length, uint32_t at, ups_match match)
{
    for (uint32_t child; (child = 2 * at + 1) < length; at = child) {
        child += child + 1 < length && ups_is_before(ups_listed(list, first + child),
                                                     ups_listed(list, first + child + 1));
        if (!ups_is_before(match, ups_listed(list, first + child)))
            break;
        ups_enlist(list, first + at, ups_listed(list, first + child));
    }
    ups_enlist(list, first + at, match);
}

static void sort_run(ups_list *list, uint32_t first, uint32_t length)
{
    for (uint32_t at = length / 2; at-- > 0;)
        sift(list, first, length, at, ups_listed(list, first + at));
    while (--length > 0) {
        const ups_match last = ups_listed(list, first + length);
        ups_enlist(list, first + length, ups_listed(list, first));
        sift(list, first, length, 0, last);
    }
}

/* Sorts words that hold a rough measure above a place in the list, and then settles their ties. */
UPS_OUTLINED void sort_list(ups_list *list, uint32_t length)
{
    const ups_list old = *list;
    const uint32_t places = UINT32_MAX >> __builtin_clz(length - 1);
    ups_real_bits largest_bits = 0;
    for (uint32_t i = 0; i < length; i++) {
        ups_real_bits bits;
        memcpy(&bits, &old.measures[i], sizeof bits);
        largest_bits = bits > largest_bits ? bits : largest_bits;
    }
    ups_real largest;
    memcpy(&largest, &largest_bits, sizeof largest);
    const ups_real scale =
        largest * UPS_LARGEST_REAL > (ups_real)0x1p32 ? (ups_real)0x1.fp30 / largest : 0;
    for (uint32_t i = 0; i < length; i++)
        old.words[i] = ((uint32_t)(int32_t)(old.measures[i] * scale) << 1 & ~places) | i;
    ups_sort_words(old.words, old.spare_words, length, 0, UINT32_MAX);

    *list = (ups_list){old.spare_measures, old.measures,    old.spare_ids, old.ids,
                       old.words,          old.spare_words, old.metric};
    for (uint32_t i = 0; i < length; i++)
        ups_enlist(list, i, ups_listed(&old, old.words[i] & places));
    /* Duplicates come in the order of their ids, so most ties need nothing done. */
    uint32_t falls = 0;
    for (uint32_t i = 1; i < length; i++)
        falls += (list->measures[i] < list->measures[i - 1]) |
                 ((list->measures[i] == list->measures[i - 1]) & (list->ids[i] < list->ids[i - 1]));
    for (uint32_t at = 1; falls > 0 && at < length; at++) {
        if (!ups_is_before(ups_listed(list, at), ups_listed(list, at - 1)))
            continue;
        uint32_t first = at - 1;
        while (first > 0 && (old.words[first - 1] ^ old.words[at]) <= places)
            first--;
        while (at + 1 < length && (old.words[at + 1] ^ old.words[at]) <= places)
            at++;
        sort_run(list, first, at + 1 - first);
        falls--;
    }
}

UPS_INLINE void ups_sort_list(ups_list *list, uint32_t length)
{
    ups_list copy = *list; /* If the hunt's own address got out, it could not stay in registers. */
    if (length > 1)
        sort_list(&copy, length);
    *list = copy;
}

UPS_INLINE void ups_meet(void)
{
}

UPS_INLINE uint32_t ups_agreed(uint32_t mask)
{
    return mask;
}

UPS_INLINE ups_real ups_least_of_lanes(ups_real mine)
{
    return mine;
}

/* Queries in spatial order, and their rows of results, lie all over memory. */
UPS_INLINE void ups_look_ahead(const ups_hunt *hunt, uint32_t at)
{
    enum { NEAR = 2, FAR = UPS_FAN + 8 };
    const ups_quest *quest = hunt->quest;
    if (!quest->order || at + FAR >= quest->count)
        return;
    __builtin_prefetch(ups_query_of(hunt, quest->order[at + FAR]));
    if (quest->aim == UPS_AIM_LIST)
        __builtin_prefetch(quest->offsets + quest->order[at + FAR]);
    if (quest->aim == UPS_AIM_COUNT)
        return;
    const uint32_t index = quest->order[at + NEAR];
    const uint64_t start =
        quest->aim == UPS_AIM_LIST ? (uint64_t)quest->offsets[index] : index * quest->pitch;
    for (uint64_t item = start; item < start + UPS_FAN; item += 15) {
        __builtin_prefetch((void *)((uintptr_t)quest->distances + item * sizeof(ups_real)), 1);
        __builtin_prefetch(
            (void *)((uintptr_t)quest->ids + (item * sizeof(uint32_t) << quest->has_wide_ids)), 1);
        if (quest->aim == UPS_AIM_NEAREST && item + 1 >= start + quest->k)
            break;
    }
}

#endif
