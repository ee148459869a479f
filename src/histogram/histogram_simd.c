/* All of a CPU histogram but the additions to scattered bins, which vectors do not speed up. */
#include "histogram/histogram_simd.h"

#include "cpu/simd/target.h"

/* The guesses in vectors, and then any that are in doubt. Many plans have shown that none can be.
 */
#define UPS_DEFINE_FIND_BINS(name, key_t, real_t)                                                  \
    static void find_sure_bins_##name(int32_t *restrict bins, const key_t *keys, size_t count,     \
                                      ups_binning binning, int32_t outside)                        \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            const real_t guess = ups_guess_##name(&binning, keys[i]);                              \
            const real_t bin = UPS_AT_MOST(guess, (real_t)binning.last);                           \
            bins[i] = (int32_t)(ups_is_counted_##name(&binning, keys[i]) ? bin : (real_t)outside); \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    /* For uneven edges, where all are in doubt: they search in step, so none waits for a load. */ \
    static void search_all_##name(int32_t *restrict bins, const int32_t *lasts, const key_t *keys, \
                                  size_t count, const key_t *thresholds, int32_t widest)           \
    {                                                                                              \
        for (int32_t step = 1 << (31 - __builtin_clz((uint32_t)widest)); step > 0; step /= 2)      \
            for (size_t i = 0; i < count; i++) {                                                   \
                const int32_t tried = UPS_AT_MOST(bins[i] + step, lasts[i]);                       \
                const int32_t reached = tried & -(int32_t)(thresholds[tried] <= keys[i]);          \
                bins[i] = UPS_AT_LEAST(reached, bins[i]);                                          \
            }                                                                                      \
    }                                                                                              \
                                                                                                   \
    static void find_bins_##name(int32_t *restrict bins, const key_t *keys, size_t count,          \
                                 ups_binning binning, int32_t outside)                             \
    {                                                                                              \
        int32_t lasts[UPS_BINS_AT_ONCE];                                                           \
        int32_t doubts = 0;                                                                        \
        for (size_t i = 0; i < count; i++) {                                                       \
            const int32_t counted = -(int32_t)ups_is_counted_##name(&binning, keys[i]);            \
            int32_t first;                                                                         \
            int32_t last;                                                                          \
            ups_bracket_##name(&binning, keys[i], &first, &last);                                  \
            bins[i] = (first & counted) | (outside & ~counted);                                    \
            lasts[i] = last & counted;                                                             \
            doubts |= (last - first) & counted;                                                    \
        }                                                                                          \
        if (doubts && binning.up + binning.down >= 1)                                              \
            search_all_##name(bins, lasts, keys, count, binning.thresholds, doubts);               \
        else                                                                                       \
            for (size_t i = 0; doubts && i < count; i++)                                           \
                if (bins[i] < lasts[i])                                                            \
                    bins[i] = ups_settle_##name(&binning, keys[i], bins[i], lasts[i]);             \
    }

UPS_DEFINE_FIND_BINS(f32, float, float)
UPS_DEFINE_FIND_BINS(f64, double, double)
UPS_DEFINE_FIND_BINS(i64, int64_t, double)
UPS_DEFINE_FIND_BINS(u64, uint64_t, double)

static void find_bins(int32_t *bins, const void *keys, ups_type type, size_t count,
                      const ups_binning *binning, int32_t outside)
{
    const bool sure = !binning->thresholds;
    if (type == UPS_F32)
        (sure ? find_sure_bins_f32 : find_bins_f32)(bins, keys, count, *binning, outside);
    else if (type == UPS_F64)
        (sure ? find_sure_bins_f64 : find_bins_f64)(bins, keys, count, *binning, outside);
    else if (type == UPS_I64)
        (sure ? find_sure_bins_i64 : find_bins_i64)(bins, keys, count, *binning, outside);
    else
        (sure ? find_sure_bins_u64 : find_bins_u64)(bins, keys, count, *binning, outside);
}

#if defined(__AVX512F__)
/* Lists those of the 16 places from `first` on that are chosen, and gives their number. */
static size_t list_places(int32_t *places, size_t first, __mmask16 chosen)
{
    const __v16si lanes = {UPS_LANES_16(0, 1)};
    const __m512i all = (__m512i)(lanes + (int32_t)first);
    _mm512_storeu_si512(places, _mm512_mask_compress_epi32(all, chosen, all));
    return (size_t)__builtin_popcount(chosen);
}
#endif

static size_t find_runs(int32_t *lasts, const int32_t *bins, size_t count)
{
    enum { GROUP = 16 };
    int32_t differences = 0;
    for (size_t i = 0; i < count; i++)
        differences |= bins[i] ^ bins[0];
    size_t found = 0;
    size_t i = differences ? 0 : count;
#if defined(__AVX512F__)
    for (; i + 1 < count; i += GROUP) {
        const size_t left = count - 1 - i;
        const __mmask16 present = left < GROUP ? (1U << left) - 1 : 0xffff;
        const __m512i here = _mm512_maskz_loadu_epi32(present, bins + i);
        const __m512i next = _mm512_maskz_loadu_epi32(present, bins + i + 1);
        found += list_places(lasts + found, i, _mm512_cmpneq_epi32_mask(here, next));
    }
#else
    while (i + 1 < count) {
        const size_t end = i + GROUP < count ? i + GROUP : count - 1;
        if (end == i + GROUP && memcmp(bins + i, bins + i + 1, GROUP * sizeof *bins) == 0)
            i = end;
        for (; i < end; i++) {
            lasts[found] = (int32_t)i;
            found += bins[i] != bins[i + 1];
        }
    }
#endif
    lasts[found] = (int32_t)count - 1;
    return found + 1;
}

static size_t find_slice(int32_t *places, const int32_t *bins, size_t count, uint32_t first,
                         uint32_t length)
{
    size_t found = 0;
    size_t i = 0;
#if defined(__AVX512F__)
    for (; i + 16 <= count; i += 16) {
        const __m512i from_first = (__m512i)((__v16su)_mm512_loadu_si512(bins + i) - first);
        found += list_places(places + found, i,
                             _mm512_cmplt_epu32_mask(from_first, _mm512_set1_epi32((int)length)));
    }
#endif
    for (; i < count; i++) {
        places[found] = (int32_t)i;
        found += (uint32_t)bins[i] - first < length;
    }
    return found;
}

#define UPS_DEFINE_ADD_TABLES(name, entry_t, sum_t)                                                \
    static void add_tables_##name(void *restrict sums, ups_tables tables, size_t first,            \
                                  size_t count)                                                    \
    {                                                                                              \
        for (size_t i = 0; i < count; i++)                                                         \
            ((sum_t *)sums)[i] = ((const entry_t *)tables.first)[first + i];                       \
        for (size_t k = 1; k < tables.count; k++)                                                  \
            for (size_t i = 0; i < count; i++)                                                     \
                ((sum_t *)sums)[i] +=                                                              \
                    ((const entry_t *)(tables.first + k * tables.stride))[first + i];              \
    }

UPS_DEFINE_ADD_TABLES(u8, uint8_t, uint32_t)
UPS_DEFINE_ADD_TABLES(u32, uint32_t, uint32_t)
UPS_DEFINE_ADD_TABLES(u64, uint64_t, uint64_t)
UPS_DEFINE_ADD_TABLES(f64, double, double)

static void add_tables(void *sums, const ups_tables *tables, size_t first, size_t count)
{
    if (tables->type == UPS_U8)
        add_tables_u8(sums, *tables, first, count);
    else if (tables->type == UPS_U32)
        add_tables_u32(sums, *tables, first, count);
    else if (tables->type == UPS_U64)
        add_tables_u64(sums, *tables, first, count);
    else
        add_tables_f64(sums, *tables, first, count);
    /* Which of two NaNs a sum keeps may differ between the loops that filled the tables. */
    double *floats = sums;
    if (tables->type == UPS_F64)
        for (size_t i = 0; i < count; i++)
            floats[i] = floats[i] == floats[i] ? floats[i] : NAN;
}

static void add_counts(void *restrict counts, size_t size, const uint32_t *tallies, size_t count)
{
    if (size == 4)
        for (size_t i = 0; i < count; i++)
            ((uint32_t *)counts)[i] += tallies[i];
    else
        for (size_t i = 0; i < count; i++)
            ((uint64_t *)counts)[i] += tallies[i];
}

const ups_histogram_loops UPS_THIS_LEVEL(ups_histogram_loops) = {find_bins, find_runs, find_slice,
                                                                 add_tables, add_counts};
