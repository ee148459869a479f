/*
 * Moves items by their indices. One inlined loop becomes a copy for each common size and width.
 * It takes a cycle an item, which the vector gather instructions do not beat on every chip.
 */
#include "gather/gather_simd.h"

#include "cpu/simd/target.h"
#include "generic/prelude.h"
#include "runtime/numbers.h"

enum {
    LINE = 64,
    AHEAD = 160,
    ROWS_AHEAD = 12,
    MOST_PREFETCHED_BYTES = 256,
    MOST_INLINE_BYTES = 512
};
/* Places are owned in stretches of up to a page, and indices are sifted a block at a time. */
enum { STRETCH_BYTES = 4096, BLOCK = 2048, MOST_LANES = 16 };
/* More prefetches can be in flight to this cache than to the first. */
enum { SECOND_CACHE = 2 };
#define GOLDEN_RATIO 0x9e3779b1U

/* What a loop is compiled for. */
typedef struct shape {
    size_t item_bytes, index_bytes;
    bool scatters;
    bool listed; /* It visits first + list[k] for each k, and not first + k. */
} shape;

typedef struct visit {
    size_t first, count;
    const uint32_t *list;
} visit;

/* For `piece` to twice as many bytes. */
UPS_INLINE void copy_both_ends(char *to, const char *from, size_t bytes, size_t piece)
{
    memcpy(to, from, piece);
    memcpy(to + bytes - piece, from + bytes - piece, piece);
}

UPS_INLINE void copy_item(char *to, const char *from, size_t bytes)
{
    if (__builtin_constant_p(bytes) || bytes > MOST_INLINE_BYTES) {
        memcpy(to, from, bytes);
    } else if (bytes >= LINE) {
        for (size_t at = 0; at + LINE < bytes; at += LINE)
            memcpy(to + at, from + at, LINE);
        memcpy(to + bytes - LINE, from + bytes - LINE, LINE);
    } else if (bytes >= 32) {
        copy_both_ends(to, from, bytes, 32);
    } else if (bytes >= 16) {
        copy_both_ends(to, from, bytes, 16);
    } else if (bytes >= 8) {
        copy_both_ends(to, from, bytes, 8);
    } else if (bytes >= 4) {
        copy_both_ends(to, from, bytes, 4);
    } else {
        copy_both_ends(to, from, bytes, 2);
    }
}

UPS_INLINE size_t visited(shape is, visit items, size_t k)
{
    return is.listed ? items.list[k] : k;
}

/* A prefetch cannot fault, so the index needs no check. */
UPS_INLINE void prefetch_place(shape is, const ups_move *move, size_t i)
{
    const uintptr_t start = (uintptr_t)(is.scatters ? move->out : move->in) +
                            ups_index_at(move->indices, is.index_bytes, i) * is.item_bytes;
    if (is.item_bytes > LINE) {
        for (size_t at = 0; at < ups_min(is.item_bytes, MOST_PREFETCHED_BYTES); at += LINE)
            __builtin_prefetch((const void *)(start + at));
        return;
    }
    __builtin_prefetch((const void *)start, 0, SECOND_CACHE);
    if (is.item_bytes > 8)
        __builtin_prefetch((const void *)(start + is.item_bytes - 1), 0, SECOND_CACHE);
}

UPS_INLINE bool move_item(shape is, const ups_move *move, size_t i)
{
    const size_t place = ups_index_at(move->indices, is.index_bytes, i);
    if (__builtin_expect(place >= move->places, false))
        return false;
    copy_item(move->out + (is.scatters ? place : i) * is.item_bytes,
              move->in + (is.scatters ? i : place) * is.item_bytes, is.item_bytes);
    return true;
}

UPS_INLINE bool move_items(shape is, const ups_move_job *job, visit items)
{
    /* A copy, which no item's bytes can alias. Starting it at `first` spares the loops an add. */
    ups_move move = *job->move;
    move.indices = (const char *)move.indices + items.first * is.index_bytes;
    if (is.scatters)
        move.in += items.first * is.item_bytes;
    else
        move.out += items.first * is.item_bytes;

    bool good = true;
    size_t k = 0;
    if (job->prefetches) {
        const size_t ahead = ups_min(is.item_bytes > LINE ? ROWS_AHEAD : AHEAD, items.count);
        for (size_t early = 0; early < ahead; early++)
            prefetch_place(is, &move, visited(is, items, early));
        for (; k < items.count - ahead; k++) {
            prefetch_place(is, &move, visited(is, items, k + ahead));
            if (!move_item(is, &move, visited(is, items, k)))
                good = false;
        }
    }
    if (__builtin_constant_p(is.item_bytes))
        for (; k + 8 <= items.count; k += 8)
#pragma GCC unroll 8
            for (size_t next = 0; next < 8; next++)
                if (!move_item(is, &move, visited(is, items, k + next)))
                    good = false;
    for (; k < items.count; k++)
        if (!move_item(is, &move, visited(is, items, k)))
            good = false;
    return good;
}

UPS_INLINE bool move_sized(size_t item_bytes, bool scatters, bool listed, const ups_move_job *job,
                           visit items)
{
    return job->plan->index_bytes == 4
               ? move_items((shape){item_bytes, 4, scatters, listed}, job, items)
               : move_items((shape){item_bytes, 8, scatters, listed}, job, items);
}

UPS_INLINE bool move_any(bool scatters, bool listed, const ups_move_job *job, visit items)
{
    switch (job->plan->item_bytes) {
    case 1:
        return move_sized(1, scatters, listed, job, items);
    case 2:
        return move_sized(2, scatters, listed, job, items);
    case 4:
        return move_sized(4, scatters, listed, job, items);
    case 8:
        return move_sized(8, scatters, listed, job, items);
    case 12:
        return move_sized(12, scatters, listed, job, items);
    case 16:
        return move_sized(16, scatters, listed, job, items);
    default:
        return move_sized(job->plan->item_bytes, scatters, listed, job, items);
    }
}

static bool move(const ups_move_job *job, size_t first, size_t end)
{
    const visit items = {first, end - first, NULL};
    return job->plan->scatters ? move_any(true, false, job, items)
                               : move_any(false, false, job, items);
}

/* An owner has the stretches whose hashes lie from `low` to `low + span`. */
typedef struct estate {
    uint32_t shift, low, span;
} estate;

/* Lists the owned ones among a block of indices, and returns how many. It may write a vector more.
 */
UPS_INLINE size_t sift(uint32_t *list, const char *indices, size_t index_bytes, size_t first,
                       size_t end, estate mine)
{
    size_t kept = 0;
#if defined(__AVX512F__)
    const __v16su lanes = {UPS_LANES_16(0, 1)};
    for (__v16su numbers = lanes + (uint32_t)first; first + 16 <= end; first += 16, numbers += 16) {
        const char *at = indices + first * index_bytes;
        ups_prefetch_ahead(at, 16 * index_bytes);
        __m512i places = _mm512_loadu_si512(at);
        if (index_bytes == 8)
            places = _mm512_permutex2var_epi32(places, (__m512i)(2 * lanes),
                                               _mm512_loadu_si512(at + LINE));
        const __v16su hashes = ((__v16su)places >> mine.shift) * GOLDEN_RATIO - mine.low;
        const __mmask16 owned =
            _mm512_cmple_epu32_mask((__m512i)hashes, _mm512_set1_epi32((int)mine.span));
        _mm512_storeu_si512(list + kept,
                            _mm512_mask_compress_epi32(places, owned, (__m512i)numbers));
        kept += (size_t)__builtin_popcount(owned);
    }
#endif
    uint8_t owned[BLOCK + 64];
    for (size_t i = first; i < end; i++) {
        const uint32_t place = (uint32_t)ups_index_at(indices, index_bytes, i);
        owned[i - first] = (place >> mine.shift) * GOLDEN_RATIO - mine.low <= mine.span;
    }
    memset(owned + (end - first), 0, 64);
    for (size_t i = first; i < end; i += 64) {
        uint64_t bits = 0;
        for (size_t k = 0; k < 64; k += 8) {
            uint64_t flags;
            memcpy(&flags, owned + (i - first) + k, sizeof flags);
            bits |= (flags * 0x0102040810204080 >> 56) << k; /* A bit from each byte. */
        }
        for (; bits; bits &= bits - 1)
            list[kept++] = (uint32_t)i + (uint32_t)__builtin_ctzll(bits);
    }
    return kept;
}

static bool move_owned(const ups_move_job *job, size_t count, size_t owner, size_t owners)
{
    const ups_move_plan *plan = job->plan;
    const uint64_t low = (owner << 32) / owners;
    estate mine = {0, (uint32_t)low, (uint32_t)(((owner + 1) << 32) / owners - low - 1)};
    while (plan->item_bytes << (mine.shift + 1) <= STRETCH_BYTES &&
           owners << (mine.shift + 4) <= job->move->places)
        mine.shift++;

    /* A list spans several blocks if it must, to be much longer than the prefetches' lead. */
    bool good = true;
    uint32_t list[2 * BLOCK + MOST_LANES];
    for (size_t first = 0, sifted = 0; first < count; first += sifted) {
        const char *indices = (const char *)job->move->indices + first * plan->index_bytes;
        const size_t most = ups_min(count - first, UINT32_MAX);
        size_t kept = 0;
        for (sifted = 0; sifted < most && kept < BLOCK / 2;) {
            const size_t end = ups_min(sifted + BLOCK, most);
            kept += plan->index_bytes == 4 ? sift(list + kept, indices, 4, sifted, end, mine)
                                           : sift(list + kept, indices, 8, sifted, end, mine);
            sifted = end;
        }
        good &= move_any(true, true, job, (visit){first, kept, list});
    }
    return good;
}

UPS_INLINE bool block_rises(const void *indices, size_t index_bytes, size_t first, size_t end)
{
    int falls = 0;
    for (size_t i = first; i < end; i++)
        falls |= ups_index_at(indices, index_bytes, i) <= ups_index_at(indices, index_bytes, i - 1);
    return !falls;
}

static bool rises(const ups_move_job *job, size_t first, size_t end)
{
    const void *indices = job->move->indices;
    for (size_t at = ups_max(first, 1); at < end; at += BLOCK) {
        const size_t stop = ups_min(at + BLOCK, end);
        if (!(job->plan->index_bytes == 4 ? block_rises(indices, 4, at, stop)
                                          : block_rises(indices, 8, at, stop)))
            return false;
    }
    return true;
}

const ups_move_loops UPS_THIS_LEVEL(ups_move_loops) = {move, move_owned, rises};
