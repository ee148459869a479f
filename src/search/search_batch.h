/*
 * A batch of binary searches, which all take each step together. A step first loads every search's
 * probe, with nothing between the loads to wait for, and then compares them in vectors.
 *
 *   UPS_BITS  the width of a rank: 32 or 64
 */
#define UPS_WORD    UPS_PASTE(UPS_PASTE(uint, UPS_BITS), _t)
#define UPS_RANK    UPS_PASTE(UPS_PASTE(int, UPS_BITS), _t)
#define UPS_HIGHEST UPS_PASTE(UPS_PASTE(INT, UPS_BITS), _MAX)
#define UPS_NAME(f) UPS_PASTE(f##_, UPS_BITS)

UPS_INLINE UPS_RANK UPS_NAME(rank)(number_kind is, UPS_WORD bits)
{
    return UPS_NAME(ups_rank)(bits << (UPS_BITS - 8 * is.size), is.is_float, (UPS_WORD)is.mark);
}

UPS_INLINE void UPS_NAME(search)(const ups_search_job *job, size_t first, size_t count, size_t size,
                                 bool is_float)
{
    const number_kind is = {size, is_float, job->plan->mark};
    const char *values = (const char *)job->values + first * size;
    const char *sorted = job->sorted;
    const UPS_WORD upper = job->plan->upper;

    /* An upper bound is the lower bound of the next rank. After the highest, that wraps. */
    UPS_RANK targets[UPS_SEARCHES_AT_ONCE];
    UPS_RANK lowest = UPS_HIGHEST;
    UPS_RANK highest = -UPS_HIGHEST - 1;
    for (size_t k = 0; k < count; k++) {
        const UPS_RANK rank = UPS_NAME(rank)(is, (UPS_WORD)bits_at(values, size, k));
        const UPS_RANK target = (UPS_RANK)((UPS_WORD)rank + upper);
        targets[k] = target;
        lowest = target < lowest ? target : lowest;
        highest = target > highest ? target : highest;
    }

    /* Each answer is one of `length` from its base on. Close values share their first steps. */
    size_t length = job->sorted_count + 1;
    size_t base = 0;
    while (length > 1) {
        const size_t step = step_in(length);
        const UPS_RANK rank = UPS_NAME(rank)(is, (UPS_WORD)bits_at(sorted, size, base + step - 1));
        if ((rank < lowest) != (rank < highest))
            break;
        base += rank < lowest ? step : 0;
        length -= step;
    }

    size_t bases[UPS_SEARCHES_AT_ONCE];
    for (size_t k = 0; k < count; k++)
        bases[k] = base;
    while (length > 1) {
        const size_t step = step_in(length);
        UPS_WORD probes[UPS_SEARCHES_AT_ONCE];
        load_probes(probes, sizeof *probes, sorted + (step - 1) * size, size, bases, count);
        for (size_t k = 0; k < count; k++)
            bases[k] += step & -(size_t)(UPS_NAME(rank)(is, probes[k]) < targets[k]);
        length -= step;
    }

    if (upper && lowest == -UPS_HIGHEST - 1)
        for (size_t k = 0; k < count; k++)
            bases[k] = targets[k] == lowest ? job->sorted_count : bases[k];
    write_bounds(job, first, bases, count);
}

#undef UPS_BITS
#undef UPS_WORD
#undef UPS_RANK
#undef UPS_HIGHEST
#undef UPS_NAME
