/*
 * A merge's stride over bare keys, a vector at a time. Equal keys have the same bits here, so the
 * network need not be stable. Keys of up to 4 bytes take lanes of 4.
 */
#ifndef UPS_MERGE_BITONIC_H
#define UPS_MERGE_BITONIC_H

#include "cpu/merge_loops.h"
#include "cpu/simd/target.h"

typedef ups_stream_vector keys_v;
typedef int32_t words_v __attribute__((vector_size(UPS_VECTOR_BYTES)));

#if defined(__AVX512F__)

#define HAS_VECTORS_OF(size) true
static const words_v words = {UPS_LANES_16(0, 1)};

UPS_INLINE keys_v load_keys(const char *from, size_t size)
{
    if (size == 1)
        return _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from));
    if (size == 2)
        return _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)from));
    return _mm512_loadu_si512(from);
}

UPS_INLINE void store_keys(char *to, keys_v keys, size_t size)
{
    if (size == 1)
        _mm_storeu_si128((__m128i *)to, _mm512_cvtepi32_epi8(keys));
    else if (size == 2)
        _mm256_storeu_si256((__m256i *)to, _mm512_cvtepi32_epi16(keys));
    else
        _mm512_storeu_si512(to, keys);
}

UPS_INLINE keys_v repeated(uint64_t bits, size_t size)
{
    return size == 8 ? _mm512_set1_epi64((int64_t)bits) : _mm512_set1_epi32((int32_t)bits);
}

UPS_INLINE keys_v lower(keys_v x, keys_v y, size_t size)
{
    return size == 8 ? _mm512_min_epu64(x, y) : _mm512_min_epu32(x, y);
}

UPS_INLINE keys_v higher(keys_v x, keys_v y, size_t size)
{
    return size == 8 ? _mm512_max_epu64(x, y) : _mm512_max_epu32(x, y);
}

UPS_INLINE unsigned lanes_not_above(keys_v x, keys_v y, size_t size)
{
    return size == 8 ? _mm512_cmple_epu64_mask(x, y) : _mm512_cmple_epu32_mask(x, y);
}

UPS_INLINE keys_v words_at(keys_v keys, words_v places)
{
    return _mm512_permutexvar_epi32((keys_v)places, keys);
}

UPS_INLINE keys_v where_above(words_v x, words_v y, keys_v then, keys_v otherwise)
{
    return _mm512_mask_blend_epi32(_mm512_cmpgt_epi32_mask((keys_v)x, (keys_v)y), otherwise, then);
}

#else

/* Other widths lack the instructions to gain anything. */
#define HAS_VECTORS_OF(size) ((size) == 4)
static const words_v words = {UPS_LANES_8(0, 1)};

#define load_keys(from, size)              _mm256_loadu_si256((const keys_v *)(from))
#define store_keys(to, keys, size)         _mm256_storeu_si256((keys_v *)(to), keys)
#define repeated(bits, size)               _mm256_set1_epi32((int32_t)(bits))
#define lower(x, y, size)                  _mm256_min_epu32(x, y)
#define higher(x, y, size)                 _mm256_max_epu32(x, y)
#define words_at(keys, places)             _mm256_permutevar8x32_epi32(keys, (keys_v)(places))
#define where_above(x, y, then, otherwise) _mm256_blendv_epi8(otherwise, then, (keys_v)((x) > (y)))
#define lanes_not_above(x, y, size)                                                                \
    ((unsigned)_mm256_movemask_ps((__m256)_mm256_cmpeq_epi32(x, lower(x, y, size))))

#endif

/* Sorts lanes that rise and then fall, or the reverse. Any others it only permutes. */
UPS_INLINE keys_v sort_bitonic(keys_v keys, size_t size)
{
    const int lane_words = size == 8 ? 2 : 1;
#pragma GCC unroll 4
    for (int apart = UPS_VECTOR_BYTES / 8; apart >= lane_words; apart /= 2) {
        const keys_v other = words_at(keys, words ^ apart);
        keys =
            where_above(words, words ^ apart, higher(keys, other, size), lower(keys, other, size));
    }
    return keys;
}

/*
 * Of two vectors' keys, writes the lower half or the higher. Against `b` reversed, `a` is the lower
 * in its first few lanes, whose number is returned.
 */
UPS_INLINE size_t merge_vectors(const ups_merge_job *job, ups_point at, size_t rank, bool is_higher)
{
    const size_t size = job->format.key_size;
    const int lane_words = size == 8 ? 2 : 1;
    const keys_v flip = repeated(*(const uint64_t *)job->order, size);
    const keys_v a = load_keys(job->a + at.a * size, size) ^ flip;
    const keys_v b = words_at(load_keys(job->b + at.b * size, size) ^ flip,
                              words ^ (UPS_VECTOR_BYTES / 4 - lane_words));
    const int a_lanes = __builtin_popcount(lanes_not_above(a, b, size));
    /* By that number, and not lane by lane, so that unsorted keys are not lost. */
    const words_v edge = (words_v){0} + a_lanes * lane_words;
    const keys_v half = is_higher ? where_above(edge, words, b, a) : where_above(edge, words, a, b);
    store_keys(job->out + rank * size, sort_bitonic(half, size) ^ flip, size);
    return (size_t)a_lanes;
}

UPS_INLINE void stride_by_vectors(const ups_merge_job *job, ups_precedes *precedes,
                                  ups_point *front, ups_point *back, size_t count)
{
    const size_t lanes = UPS_VECTOR_BYTES / (job->format.key_size == 8 ? 8 : 4);
    if (job->format.value_size > 0 || !HAS_VECTORS_OF(job->format.key_size) || count < lanes) {
        ups_stride_by_keys(job, precedes, front, back, count);
        return;
    }
    for (; count >= lanes; count -= lanes) {
        const size_t first = merge_vectors(job, *front, front->a + front->b, false);
        const ups_point last = {back->a - lanes, back->b - lanes};
        const size_t kept = merge_vectors(job, last, last.a + back->b, true);
        *front = (ups_point){front->a + first, front->b + lanes - first};
        *back = (ups_point){last.a + kept, back->b - kept};
    }
}

#endif
