/*
 * The loops of cuts_simd.c for flags and keys of one size.
 *
 *   UPS_T        unsigned, of that size
 *   UPS_NAME(f)  this instance's name for f
 */

UPS_INLINE void UPS_NAME(test_marks)(uint8_t *restrict set, const UPS_T *marks, size_t count,
                                     bool are_keys, UPS_T infinity)
{
    for (size_t i = 0; i < count && !are_keys; i++)
        set[i] = marks[i] != 0;
    for (size_t i = 0; i < count && are_keys && infinity == 0; i++)
        set[i] = marks[i] != (marks - 1)[i];
    for (size_t i = 0; i < count && are_keys && infinity != 0; i++)
        set[i] = UPS_NAME(ups_differ)(marks[i], (marks - 1)[i], infinity);
}

static size_t UPS_NAME(list_marks)(uint16_t *cuts, const void *marks, bool are_keys,
                                   uint64_t infinity, size_t first, size_t end)
{
    uint16_t *next = cuts;
    uint8_t set[WORD_BITS];
    for (; first + WORD_BITS <= end; first += WORD_BITS) {
        ups_prefetch_ahead((const UPS_T *)marks + first, WORD_BITS * sizeof(UPS_T));
        UPS_NAME(test_marks)
        (set, (const UPS_T *)marks + first, WORD_BITS, are_keys, (UPS_T)infinity);
        next = list_set(next, set, first);
    }
    memset(set, 0, sizeof set);
    UPS_NAME(test_marks)
    (set, (const UPS_T *)marks + first, (end - first) % WORD_BITS, are_keys, (UPS_T)infinity);
    return (size_t)(list_set(next, set, first) - cuts);
}

static void UPS_NAME(copy_keys)(void *restrict to, const void *keys, const uint16_t *cuts,
                                size_t count)
{
    for (size_t k = 0; k < count; k++)
        ((UPS_T *)to)[k] = ((const UPS_T *)keys)[cuts[k]];
}

#undef UPS_T
#undef UPS_NAME
