/*
 * The loops of topk_simd.h. Inner loops have fixed lengths, and so become whole vectors.
 *
 *   UPS_BITS  of a key
 */

#define NAME(f) UPS_PASTE(f##_, UPS_BITS)
#define WORD    UPS_PASTE(UPS_PASTE(uint, UPS_BITS), _t)
#define LANES   (UPS_LINE_BYTES / sizeof(WORD))

UPS_INLINE size_t NAME(flag_batch)(ups_ordering order, char *restrict flags,
                                   const WORD *restrict keys, WORD present, ups_window window,
                                   WORD limit)
{
    const WORD low = (WORD)window.low;
    const WORD width = (WORD)(window.high - window.low);
    WORD below = 0;
    for (WORD i = 0; i < UPS_BATCH_KEYS; i++) {
        const WORD ordinal = NAME(ups_ordinal)(keys[i], order);
        flags[i] = (char)(((WORD)(ordinal - low) <= width) & (i < present));
        below += (ordinal < limit) & (i < present);
    }
    return below;
}

UPS_INLINE size_t NAME(flag_all)(ups_ordering order, char *flags, const WORD *keys, size_t count,
                                 ups_window window, WORD limit)
{
    size_t below = 0;
    size_t i = 0;
    for (; i + UPS_BATCH_KEYS <= count; i += UPS_BATCH_KEYS) {
        ups_prefetch_ahead(keys + i, UPS_BATCH_KEYS * sizeof *keys);
        below += NAME(flag_batch)(order, flags + i, keys + i, UPS_BATCH_KEYS, window, limit);
    }
    if (i == count)
        return below;
    WORD rest[UPS_BATCH_KEYS] = {0};
    memcpy(rest, keys + i, (count - i) * sizeof *keys);
    return below + NAME(flag_batch)(order, flags + i, rest, (WORD)(count - i), window, limit);
}

static size_t NAME(flag)(char *flags, const ups_ordering *order, const void *keys, size_t count,
                         ups_window window, uint64_t limit)
{
    return FOR_ORDER(order, NAME(flag_all), flags, keys, count, window, (WORD)limit);
}

UPS_INLINE WORD NAME(least_of)(ups_ordering order, const WORD *keys, size_t count)
{
    WORD least = (WORD)-1;
    for (size_t i = 0; i < count; i++) {
        const WORD ordinal = NAME(ups_ordinal)(keys[i], order);
        least = ordinal < least ? ordinal : least;
    }
    return least;
}

UPS_INLINE void NAME(find_all_minima)(ups_ordering order, WORD *minima, const WORD *keys,
                                      size_t count, size_t group)
{
    for (; count >= group; count -= group, keys += group) {
        ups_prefetch_ahead(keys, group * sizeof *keys);
        *minima++ = NAME(least_of)(order, keys, group / LANES * LANES);
    }
    if (count > 0)
        *minima = NAME(least_of)(order, keys, count);
}

static void NAME(find_minima)(void *minima, const ups_ordering *order, const void *keys,
                              size_t count, size_t group)
{
    FOR_ORDER(order, NAME(find_all_minima), minima, keys, count, group);
}

/* The k-th is the highest of the keys that have fewer than k below them. `room` is a constant. */
UPS_INLINE ups_kth NAME(rank_in)(ups_ordering order, const WORD *keys, WORD count, WORD k,
                                 size_t room)
{
    WORD ordinals[UPS_BATCH_KEYS];
    memset(ordinals, 0, room * sizeof *keys);
    memcpy(ordinals, keys, count * sizeof *keys);
    for (WORD j = 0; j < room; j++)
        ordinals[j] = NAME(ups_ordinal)(ordinals[j], order) | (j < count ? 0 : (WORD)-1);

    typedef WORD vector __attribute__((vector_size(UPS_VECTOR_BYTES)));
    const size_t vectors = ups_divide_up(room * sizeof *keys, sizeof(vector));
    vector below[UPS_BATCH_KEYS * sizeof(WORD) / UPS_VECTOR_BYTES] = {0};
    for (size_t i = 0; i < count; i++) {
#pragma GCC unroll 16
        for (size_t v = 0; v < vectors; v++) {
            vector some;
            memcpy(&some, (char *)ordinals + v * sizeof some, sizeof some);
            below[v] -= (vector)(ordinals[i] < some);
        }
    }
    WORD ranks[UPS_BATCH_KEYS];
    memcpy(ranks, below, room * sizeof *ranks);
    WORD kth = 0;
    WORD before = 0;
    for (size_t j = 0; j < room; j++) {
        const WORD is_early = ranks[j] < k ? (WORD)-1 : 0;
        kth = (ordinals[j] & is_early) > kth ? ordinals[j] & is_early : kth;
        before = (ranks[j] & is_early) > before ? ranks[j] & is_early : before;
    }
    return (ups_kth){kth, before};
}

static ups_kth NAME(rank)(const ups_ordering *order, const void *keys, size_t count, size_t k)
{
    const size_t half = ups_max(UPS_BATCH_KEYS / 2, UPS_VECTOR_BYTES / sizeof(WORD));
    if (count <= half)
        return FOR_ORDER(order, NAME(rank_in), keys, (WORD)count, (WORD)k, half);
    return FOR_ORDER(order, NAME(rank_in), keys, (WORD)count, (WORD)k, UPS_BATCH_KEYS);
}

static void NAME(sample)(void *to, const void *keys, size_t count, uint32_t samples, uint32_t seed)
{
    const uint32_t stretch = (uint32_t)(count / samples);
    for (uint32_t i = 0; i < samples; i++)
        ((WORD *)to)[i] = ((const WORD *)keys)[ups_sample_place(i, stretch, seed)];
}

#undef NAME
#undef WORD
#undef LANES
#undef UPS_BITS
