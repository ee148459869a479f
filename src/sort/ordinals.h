/*
 * The loops of ups_key_loops, on ordinals of one width. They are plain enough for a compiler to
 * vectorize.
 *
 *   UPS_BITS  32 or 64
 */
#define NAME(name) UPS_PASTE(name##_, UPS_BITS)
#define WORD       UPS_PASTE(UPS_PASTE(uint, UPS_BITS), _t)

#if UPS_BITS == 32
#define FOR_KEY_SIZE(size, loop, ...)                                                              \
    ((size) == 1 ? loop(__VA_ARGS__, 1) : (size) == 2 ? loop(__VA_ARGS__, 2) : loop(__VA_ARGS__, 4))
#else
#define FOR_KEY_SIZE(size, loop, ...) loop(__VA_ARGS__, 8)
#endif

UPS_INLINE WORD NAME(least)(WORD a, WORD b)
{
    return a < b ? a : b;
}

UPS_INLINE WORD NAME(most)(WORD a, WORD b)
{
    return a > b ? a : b;
}

UPS_INLINE void NAME(read_sized)(WORD *to, const ups_key_format *format, const char *keys,
                                 size_t count, size_t size)
{
    const ups_ordering order = format->order;
    if (!order.infinity)
        for (size_t i = 0; i < count; i++)
            to[i] = NAME(ups_ordinal)((WORD)ups_word_at(keys, i, size), order);
    else if (format->is_bare)
        for (size_t i = 0; i < count; i++)
            to[i] = NAME(ups_encode)((WORD)ups_word_at(keys, i, size), order);
    else
        for (size_t i = 0; i < count; i++)
            to[i] = NAME(ups_ordinal)((WORD)ups_word_at(keys, i, size), order);
}

static void NAME(read)(WORD *to, const ups_key_format *format, const char *keys, size_t count)
{
    FOR_KEY_SIZE(format->size, NAME(read_sized), to, format, keys, count);
}

/* Widens an extent by the ordinals that follow the first, which it has already. */
UPS_INLINE void NAME(extend)(ups_extent *extent, WORD centre, const WORD *ordinals, size_t count)
{
    WORD low = (WORD)extent->low, high = (WORD)extent->high;
    WORD below = (WORD)extent->clear_below, above = (WORD)extent->clear_above;
    WORD falls = extent->falls;
    for (size_t i = 1; i <= count; i++) {
        low = NAME(least)(low, ordinals[i]);
        high = NAME(most)(high, ordinals[i]);
        /* From the wrong side, a distance wraps around to more than any true one. */
        below = NAME(least)(below, centre - 1 - ordinals[i]);
        above = NAME(least)(above, ordinals[i] - centre - 1);
        falls |= ordinals[i] < ordinals[i - 1] ? ~(WORD)0 : 0;
    }
    *extent = (ups_extent){low, high, below, above, falls != 0};
}

static ups_extent NAME(survey)(const ups_key_format *format, const char *keys, size_t count,
                               bool exact)
{
    ups_extent extent = no_extent;
    WORD ordinals[1 + BLOCK];
    ordinals[0] = 0;
    const size_t step = exact ? BLOCK : SAMPLED_ONE_IN * BLOCK;
    /* The blocks end with the last key, which is where the extreme of nearly sorted keys is. */
    for (size_t first = 0, end = (count - 1) % step + 1; end <= count; end += step) {
        const size_t length = ups_min(end - first, BLOCK);
        const char *block = keys + (end - length) * format->size;
        for (size_t at = 0; at < length * format->size; at += LINE)
            __builtin_prefetch((const void *)((uintptr_t)block + 2 * step * format->size + at));
        NAME(read)(ordinals + 1, format, block, length);
        NAME(extend)(&extent, (WORD)format->centre, ordinals, length);
        ordinals[0] = ordinals[length];
        first = end;
    }
    return extent;
}

static bool NAME(rises)(const ups_key_format *format, const char *keys, size_t count)
{
    WORD ordinals[1 + 2 * BLOCK];
    WORD falls = 0;
    ordinals[0] = 0;
    for (size_t first = 0; first < count; first += 2 * BLOCK) {
        const size_t length = ups_min(count - first, 2 * BLOCK);
        for (size_t i = 0; i < length; i += LINE / format->size)
            ups_prefetch_next_block(keys + (first + 2 * BLOCK + i) * format->size, format->size);
        NAME(read)(ordinals + 1, format, keys + first * format->size, length);
        for (size_t i = 0; i < length; i++)
            falls |= ordinals[i + 1] < ordinals[i] ? ~(WORD)0 : 0;
        ordinals[0] = ordinals[length];
    }
    return !falls;
}

static void NAME(tally)(size_t *counts, const uint64_t *codes, size_t values,
                        const ups_key_format *format, const char *keys, size_t count)
{
    WORD ordinals[4 * BLOCK];
    for (size_t first = 0, seen = 0; first < count && seen == first; first += 4 * BLOCK) {
        const size_t length = ups_min(count - first, 4 * BLOCK);
        NAME(read)(ordinals, format, keys + first * format->size, length);
        for (size_t v = 0; v < values; v++) {
            WORD equal = 0;
#pragma GCC unroll 4
            for (size_t i = 0; i < length; i++)
                equal += ordinals[i] == (WORD)codes[v];
            counts[v] += equal;
            seen += equal;
        }
    }
}

UPS_INLINE WORD NAME(cell_of)(ups_scale scale, WORD ordinal)
{
    return (NAME(least)(ordinal, (WORD)scale.gap_low) + NAME(most)(ordinal, (WORD)scale.gap_high) -
            (WORD)(scale.gap_high + scale.base)) >>
           scale.shift;
}

UPS_INLINE uint32_t NAME(focused_cell_of)(ups_scale scale, WORD ordinal)
{
    const WORD focus = (WORD)scale.focus;
    const uint32_t steps =
        NAME(ups_logarithm)(NAME(most)(ordinal, focus) - NAME(least)(ordinal, focus)) >>
        scale.shift;
    return (uint32_t)scale.base + (ordinal < focus ? -steps : steps);
}

/* Narrow keys are shifted as 16-bit words, of which a vector holds more. */
UPS_INLINE void NAME(read_digits)(uint16_t *restrict cells, ups_ordering order, const char *keys,
                                  size_t count, size_t size)
{
    const uint16_t flips = (uint16_t)((order.sign ^ order.reversal) >> order.first_bit);
    const int shift = order.first_bit & (8 * (int)size - 1);
    for (size_t i = 0; i < count; i++) {
        const WORD key = (WORD)ups_word_at(keys, i, size);
        const uint16_t digit = size <= 2 ? (uint16_t)key >> shift : (uint16_t)(key >> shift);
        cells[i] = (digit ^ flips) & (uint16_t)order.mask;
    }
}

static void NAME(find_cells)(uint16_t *cells, const ups_key_format *format, const ups_scale *given,
                             const char *keys, size_t count)
{
    const ups_scale scale = *given;
    if (scale.is_digit) {
        FOR_KEY_SIZE(format->size, NAME(read_digits), cells, format->order, keys, count);
        return;
    }
    WORD ordinals[BLOCK];
    for (size_t first = 0; first < count; first += BLOCK) {
        const size_t length = ups_min(count - first, BLOCK);
        NAME(read)(ordinals, format, keys + first * format->size, length);
        for (size_t i = 0; i < length; i++) {
            const WORD ordinal =
                NAME(least)(NAME(most)(ordinals[i], (WORD)scale.low), (WORD)scale.high);
            cells[first + i] = (uint16_t)(scale.is_focused ? NAME(focused_cell_of)(scale, ordinal)
                                                           : NAME(cell_of)(scale, ordinal));
        }
    }
}

UPS_INLINE void NAME(fill_sized)(char *out, WORD key, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        ups_set_word(out, i, key, size);
}

static void NAME(fill)(char *out, const ups_key_format *format, uint64_t code, size_t count)
{
    const WORD key = NAME(ups_decode)((WORD)code, format->order);
    FOR_KEY_SIZE(format->size, NAME(fill_sized), out, key, count);
}

/* A leaf's words hold a key's cell above its index. */
typedef struct NAME(leaf) {
    const WORD *ordinals;
    WORD centre;
    int index_bits;
    uint32_t indices; /* Their mask. */
} NAME(leaf);

static void NAME(settle_ties)(const NAME(leaf) * leaf, uint32_t *words, uint32_t *room,
                              size_t count);

static void NAME(sort_cells)(const NAME(leaf) * leaf, ups_scale scale, uint32_t *words,
                             uint32_t *room, size_t count)
{
    ups_sort_words(words, room, count, 0,
                   (uint32_t)(scale.range >> scale.shift) << leaf->index_bits | leaf->indices);
    if (scale.shift > 0)
        NAME(settle_ties)(leaf, words, room, count);
}

/* Sorts words of one cell by their whole ordinals: by insertion, or on a finer scale. */
static void NAME(sort_tie)(const NAME(leaf) * leaf, uint32_t *words, uint32_t *room, size_t count)
{
    const WORD *ordinals = leaf->ordinals;
    const uint32_t indices = leaf->indices;
    if (count <= MOST_INSERTED) {
        for (size_t i = 1, k; i < count; i++) {
            const uint32_t word = words[i];
            for (k = i; k > 0 && ordinals[word & indices] < ordinals[words[k - 1] & indices]; k--)
                words[k] = words[k - 1];
            words[k] = word;
        }
        return;
    }
    WORD low = ~(WORD)0, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = NAME(least)(low, ordinals[words[i] & indices]);
        high = NAME(most)(high, ordinals[words[i] & indices]);
    }
    const ups_scale scale =
        ups_scale_of((ups_extent){.low = low, .high = high}, leaf->centre, 32 - leaf->index_bits);
    for (size_t i = 0; i < count; i++) {
        const uint32_t index = words[i] & indices;
        words[i] = (uint32_t)((ordinals[index] - low) >> scale.shift) << leaf->index_bits | index;
    }
    NAME(sort_cells)(leaf, scale, words, room, count);
}

/* Words of one cell are in the order of their indices, which is right unless an ordinal falls. */
static void NAME(settle_ties)(const NAME(leaf) * leaf, uint32_t *words, uint32_t *room,
                              size_t count)
{
    const WORD *ordinals = leaf->ordinals;
    const uint32_t indices = leaf->indices;
    for (size_t settled = 0; settled + 1 < count;) {
        uint32_t falls[BLOCK + MOST_LANES];
        const size_t stop = ups_min(settled + 1 + BLOCK, count);
        const size_t ties = list_ties(falls, words, settled + 1, stop, indices);
        size_t found = 0;
        for (size_t k = 0; k < ties; k++) {
            const uint32_t i = falls[found] = falls[k];
            found += ordinals[words[i] & indices] < ordinals[words[i - 1] & indices];
        }
        for (size_t k = 0; k < found; k++) {
            if (falls[k] <= settled)
                continue;
            const uint32_t word = words[falls[k]];
            size_t first = falls[k] - 1;
            size_t end = falls[k] + 1;
            while (first > 0 && (words[first - 1] ^ word) <= indices)
                first--;
            while (end < count && (words[end] ^ word) <= indices)
                end++;
            if (end - first == 2) {
                words[first + 1] = words[first];
                words[first] = word;
            } else {
                NAME(sort_tie)(leaf, words + first, room, end - first);
                /* A finer scale's cells must not be taken for this one's. */
                for (size_t i = first; end - first > MOST_INSERTED && i < end; i++)
                    words[i] = (word & ~indices) | (words[i] & indices);
            }
            settled = end - 1;
        }
        settled = ups_max(settled, stop - 1);
    }
}

static void NAME(order_leaf)(uint32_t *order, const ups_key_format *format, const char *keys,
                             size_t count, void *room)
{
    WORD *ordinals = (WORD *)((char *)room + LINE);
    ups_extent extent = no_extent;
    ordinals[-1] = 0;
    NAME(read)(ordinals, format, keys, count);
    NAME(extend)(&extent, (WORD)format->centre, ordinals - 1, count);

    const int index_bits = ups_bits_in(count - 1);
    const NAME(leaf) leaf = {ordinals, (WORD)format->centre, index_bits, (1U << index_bits) - 1};
    const ups_scale scale = ups_scale_of(extent, format->centre, 32 - index_bits);
    if (extent.falls && scale.shift == 0 && scale.cells <= ups_min(count / 2, MOST_COUNTED_CELLS)) {
        uint32_t *cells = (uint32_t *)(ordinals + count);
        for (size_t i = 0; i < count; i++)
            cells[i] = (uint32_t)NAME(cell_of)(scale, ordinals[i]);
        order_by_counting(order, cells, count, scale.cells);
        return;
    }
    for (uint32_t i = 0; i < (uint32_t)count; i++)
        order[i] = (uint32_t)NAME(cell_of)(scale, ordinals[i]) << index_bits | i;
    if (extent.falls)
        NAME(sort_cells)(&leaf, scale, order, (uint32_t *)(ordinals + count), count);
    for (size_t i = 0; i < count; i++)
        order[i] &= leaf.indices;
}

/* A key moves by one place for each key of its segment that is on the wrong side of it. */
static void NAME(order_batch)(uint32_t *order, const ups_key_format *format, const char *keys,
                              size_t count, const uint8_t *given, size_t longest)
{
    enum { MARGIN = UPS_SHORT_KEYS, ROOM = UPS_BATCH_KEYS + 3 * MARGIN };
    _Alignas(64) WORD padded[ROOM];
    _Alignas(64) WORD places[ROOM];
    _Alignas(64) WORD moves[ROOM];
    WORD *ordinals = padded + MARGIN;
    const size_t whole = (count + MARGIN - 1) & -(size_t)MARGIN;
    for (size_t i = 0; i < whole + MARGIN; i++) {
        places[i] = i < count ? given[i] : 0;
        moves[i] = 0;
    }
    memset(padded, 0, MARGIN * sizeof *padded);
    memset(ordinals + count, 0, 2 * MARGIN * sizeof *padded);
    NAME(read)(ordinals, format, keys, count);
    for (WORD apart = 1; apart < longest; apart++) {
        const WORD *before = ordinals - apart;
        const WORD *after = ordinals + apart;
        const WORD *later = places + apart;
        for (size_t i = 0; i < whole; i++)
            moves[i] += (WORD)((later[i] >= apart) & (after[i] < ordinals[i])) -
                        (WORD)((places[i] >= apart) & (before[i] > ordinals[i]));
    }
    for (uint32_t i = 0; i < count; i++)
        order[(uint32_t)(i + moves[i])] = i;
}

#undef FOR_KEY_SIZE
#undef WORD
#undef NAME
#undef UPS_BITS
