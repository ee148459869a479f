/* One CPU thread as the crew of generic/text_steps.h. The compiler vectorizes its loops. */
#ifndef UPS_TEXT_CREW_SIMD_H
#define UPS_TEXT_CREW_SIMD_H

#include "cpu/simd/target.h"
#include "generic/fault.h"
#include "text/steps_launch.h"

#define UPS_EACH(i, count) for (uint32_t i = 0, i##_end = (count); i < i##_end; i++)
#define UPS_EACH_IN(lane, mask)                                                                    \
    for (uint32_t left = (mask), lane; left && ((lane) = (uint32_t)__builtin_ctz(left), true);     \
         left &= left - 1)
#define UPS_EACH_AT_LEAST(lane, mask) UPS_EACH (lane, UPS_ROW)
#define UPS_LEADS                     true
#define UPS_CREW_LOCAL
#define UPS_OWN_LANES        UPS_ROW
#define UPS_OWN(array, lane) (array)[lane]
#define UPS_OF_LANE          UPS_OWN
#define UPS_LOOKS_AHEAD      2
#define UPS_UNROLLED_32      _Pragma("GCC unroll 32")

#define ups_crew_or(mine)  (mine)
#define ups_crew_sum(mine) (mine)
#define ups_crew_xor(mine) (mine)
#define ups_crew_meet()    ((void)0)
#define ups_crew_copy      memcpy
#define ups_expect(words, i, writes)                                                               \
    __builtin_prefetch((void *)((uintptr_t)(words) + 4 * (size_t)(i)), writes)
#define ups_ones(word)          ((uint32_t)__builtin_popcount(word))
#define ups_leading_zeros(word) ((uint32_t)__builtin_clzll(word))
#define ups_swap_bytes          __builtin_bswap64
#define ups_report(fault, kind) __atomic_store_n(fault, kind, __ATOMIC_RELAXED)

UPS_INLINE void ups_pack_lanes(uint32_t *to, const uint32_t *own, uint32_t mask)
{
#if defined(__AVX512F__)
    for (int half = 0; half < 2; half++, mask >>= 16) {
        const uint32_t count = ups_ones(mask & 0xffff);
        const __m512i lanes = _mm512_loadu_si512(own + 16 * half);
        _mm512_mask_storeu_epi32(to, (__mmask16)((1U << count) - 1),
                                 _mm512_maskz_compress_epi32((__mmask16)mask, lanes));
        to += count;
    }
#else
    if (mask == UINT32_MAX)
        memcpy(to, own, UPS_ROW * sizeof *own);
    else
        UPS_EACH_IN (lane, mask)
            *to++ = own[lane];
#endif
}

UPS_INLINE void ups_send_word(ups_sink sink, uint32_t word, uint32_t bits)
{
    memcpy((uint32_t *)sink.memory + word, &bits, sizeof bits);
}

/* Zeros follow the data's `size` bytes. */
UPS_INLINE uint64_t ups_load_8(const uint8_t *data, uint64_t size, uint64_t at)
{
    uint64_t word = 0;
    if (__builtin_expect(at + sizeof word <= size, 1))
        memcpy(&word, data + at, sizeof word);
    else
        for (uint64_t i = size; i > at; i--)
            word = word << 8 | data[i - 1];
    return word;
}

UPS_INLINE uint32_t ups_load_4(const uint8_t *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

UPS_INLINE void ups_store_4(uint8_t *at, uint32_t word)
{
    memcpy(at, &word, sizeof word);
}

UPS_INLINE void ups_note_last_seen(uint32_t *table, const uint8_t *in, uint32_t count,
                                   uint32_t first_time)
{
    for (uint32_t i = 0; i < count; i++)
        table[in[i]] = first_time + i;
}

/* With the list kept as each byte's place, a move is a few vector steps without a branch. */
UPS_INLINE uint8_t ups_move_to_front_from(uint8_t *places, uint8_t place)
{
    uint8_t moved = 0;
    uint8_t symbol = 0;
    for (int k = 0; k < UPS_SYMBOLS; k++, symbol++) {
        moved |= places[k] == place ? symbol : 0;
        places[k] = places[k] == place ? 0 : (uint8_t)(places[k] + (places[k] < place));
    }
    return moved;
}

/* A byte that is already in front costs no turn. `given[-1]` is the one in front. */
UPS_INLINE void ups_move_row_to_front(uint8_t *places, uint8_t *results, const uint8_t *given,
                                      uint32_t lanes, bool inverse)
{
    uint32_t turns = 0;
    for (int lane = 0; lane < UPS_ROW; lane++)
        turns |= (uint32_t)(given[lane] != (inverse ? 0 : given[lane - 1])) << lane;
    memset(results, inverse ? results[UPS_ROW - 1] : 0, UPS_ROW);
    UPS_EACH_IN (lane, turns & UINT32_MAX >> (UPS_ROW - lanes)) {
        if (inverse)
            memset(results + lane, ups_move_to_front_from(places, given[lane]), UPS_ROW);
        else
            ups_move_to_front_from(places, results[lane] = places[given[lane]]);
    }
}

UPS_INLINE void ups_copy_row(uint8_t *to, const uint8_t *from, uint32_t lanes)
{
    if (lanes == UPS_ROW)
        memcpy(to, from, UPS_ROW);
    else
        memcpy(to, from, lanes);
}

UPS_INLINE void ups_move_all_to_front(uint8_t *list, uint8_t *out, const uint8_t *in,
                                      uint32_t count, bool inverse)
{
    _Alignas(64) uint8_t places[UPS_SYMBOLS];
    uint8_t given[1 + UPS_ROW] = {[UPS_ROW] = list[0]};
    uint8_t results[2 * UPS_ROW] = {[UPS_ROW - 1] = list[0]};
    for (int k = 0; k < UPS_SYMBOLS; k++)
        places[list[k]] = (uint8_t)k;
    for (uint32_t first = 0; first < count; first += UPS_ROW) {
        const uint32_t lanes = count - first < UPS_ROW ? count - first : UPS_ROW;
        given[0] = given[UPS_ROW];
        ups_copy_row(given + 1, in + first, lanes);
        ups_move_row_to_front(places, results, given + 1, lanes, inverse);
        ups_copy_row(out + first, results, lanes);
    }
    for (int k = 0; k < UPS_SYMBOLS; k++)
        list[places[k]] = (uint8_t)k;
}

#endif
