/*
 * What the kernels that count and those that weigh share.
 *
 *   UPS_IN_T, UPS_OUT_T, UPS_KEY_T   types of samples, results and keys
 *   UPS_KEY_OF, UPS_FOR_KEY(f)       a sample's conversion, and the name of f in binning.h
 *   UPS_SEARCHES, UPS_CACHES         a guess may be in doubt; a block has room for only some bins
 */
#ifndef UPS_HISTOGRAM_BINS_CUH
#define UPS_HISTOGRAM_BINS_CUH

#include "cuda/count.cuh"
#include "generic/half.h"
#include "histogram/histogram_launch.h"

#define UPS_NO_BIN 0xffffffffU

UPS_INLINE uint32_t ups_bin_of(const ups_binning *binning, UPS_IN_T sample)
{
    const UPS_KEY_T key = UPS_KEY_OF(sample);
    const bool counted = UPS_FOR_KEY(ups_is_counted)(binning, key);
    int32_t first, last;
    UPS_FOR_KEY(ups_bracket)(binning, key, &first, &last);
    if (UPS_SEARCHES && counted && first < last)
        first = UPS_FOR_KEY(ups_settle)(binning, key, first, last);
    return counted ? first : UPS_NO_BIN;
}

/* Where a block would keep a bin, if it has room for only a power of two of them. */
UPS_INLINE uint32_t ups_hot_place(uint32_t bin, uint32_t places)
{
    return bin * 0x9e3779b1U / (0x100000000 / places);
}

/* A place belongs to the first bin that claims it. Its holder is one more than that bin, or 0. */
UPS_INLINE bool ups_claim_place(uint32_t *holder, uint32_t bin)
{
    const uint32_t held = atomicCAS(holder, 0, bin + 1);
    return held == 0 || held == bin + 1;
}

/* One kernel of a run reports a bad count, since a second report could outlive its check. */
UPS_INLINE bool ups_reread_count(ups_launch launch, uint64_t *count)
{
    *count = launch.count_at ? *launch.count_at : launch.count;
    return *count <= launch.count;
}

#endif
