/* Finds the bins of a block of keys: the guesses in vectors, and then any that are in doubt. */
#include "histogram/histogram_simd.h"

#include "cpu/simd/target.h"

#define UPS_DEFINE_FIND_BINS(name, key_t)                                                          \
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
            doubts |= (first ^ last) & counted;                                                    \
        }                                                                                          \
        for (size_t i = 0; doubts && i < count; i++)                                               \
            if (bins[i] < lasts[i])                                                                \
                bins[i] = ups_settle_##name(&binning, keys[i], bins[i], lasts[i]);                 \
    }

UPS_DEFINE_FIND_BINS(f32, float)
UPS_DEFINE_FIND_BINS(f64, double)
UPS_DEFINE_FIND_BINS(i64, int64_t)
UPS_DEFINE_FIND_BINS(u64, uint64_t)

static void find_bins(int32_t *bins, const void *keys, ups_type type, size_t count,
                      const ups_binning *binning, int32_t outside)
{
    if (type == UPS_F32)
        find_bins_f32(bins, keys, count, *binning, outside);
    else if (type == UPS_F64)
        find_bins_f64(bins, keys, count, *binning, outside);
    else if (type == UPS_I64)
        find_bins_i64(bins, keys, count, *binning, outside);
    else
        find_bins_u64(bins, keys, count, *binning, outside);
}

const ups_histogram_loops UPS_THIS_LEVEL(ups_histogram_loops) = {find_bins};
