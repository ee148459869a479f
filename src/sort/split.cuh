/* What becomes of a long range once it is counted. Each of its chunks comes to the same choice. */
#ifndef UPS_SORT_SPLIT_CUH
#define UPS_SORT_SPLIT_CUH

#include "sort/scatter.cuh"

UPS_INLINE void ups_copy_chunk(const ups_sort_launch *own, const ups_chunk *chunk, uint32_t target)
{
    enum { ROWS = 8 };
    const ups_items from = ups_items_of(own, chunk, chunk->array);
    const ups_items to = ups_items_of(own, chunk, target);
    const uint32_t length = ups_length_of(chunk);
    const uint32_t key_count = ups_wants_keys(own, target) && to.keys != from.keys ? length : 0;
#pragma unroll 1
    for (uint32_t first = ups_place_in_row(to.keys, sizeof *to.keys); first < length;
         first += ROWS * UPS_THREADS) {
        ups_word keys[ROWS];
        ups_value values[ROWS];
        ups_read_keys(keys, ROWS, from, first, UPS_THREADS, key_count - first);
        if (UPS_VALUE_BYTES)
            ups_read_values(values, ROWS, from, first, UPS_THREADS, length);
#pragma unroll
        for (uint32_t row = 0; row < ROWS; row++) {
            const uint32_t i = first + row * UPS_THREADS;
            if (i < key_count)
                to.keys[i] = keys[row];
            if (UPS_VALUE_BYTES && i < length)
                ups_write_value(to, i, values[row]);
        }
    }
}

/* Bare keys that differ in one digit alone are told by their counts, and need no second read. */
UPS_INLINE void ups_fill_chunk(const ups_sort_launch *own, const ups_chunk *chunk,
                               const uint64_t *begins, ups_word common, ups_word differing)
{
    ups_key *to = ups_items_of(own, chunk, UPS_OUT).keys;
    const uint64_t skipped = ups_skipped_by(chunk);
    const uint32_t length = ups_length_of(chunk), shift = ups_shift_of(chunk);
    uint32_t until = 0;
    ups_key key = 0;
#pragma unroll 1
    for (uint32_t i = ups_place_in_row(to, sizeof *to); i < length; i += UPS_THREADS) {
        if (i >= until) {
            uint32_t digit = 0;
#pragma unroll
            for (uint32_t step = UPS_DIGITS / 2; step > 0; step /= 2)
                digit += begins[digit + step] <= skipped + i ? step : 0;
            until = min(begins[digit + 1] - skipped, (uint64_t)length);
            key = ups_release(common | (ups_word)digit << shift & differing);
        }
        to[i] = key;
    }
}

/* Gives each digit's bucket its place in the range. It ends with a barrier. */
UPS_INLINE void ups_place_buckets(uint64_t *begins, uint64_t count)
{
    /* In two parts, each of whose sums fits a word. */
    enum { LOW_BITS = 32 - UPS_DIGIT_BITS };
    const uint64_t mine = ups_leads_team() ? count : 0;
    const uint32_t low = ups_sum_before(mine % (1 << LOW_BITS));
    const bool is_long = __syncthreads_or(mine >> LOW_BITS != 0);
    const uint64_t high = is_long ? ups_sum_before(mine >> LOW_BITS) : 0;
    if (ups_leads_team())
        begins[ups_team_digit() + 1] = (high << LOW_BITS) + low + count;
    if (ups_thread() == 0)
        begins[0] = 0;
    __syncthreads();
}

/* Lists the buckets. Short ones join their buddies, as far as a piece has room. */
UPS_INLINE void ups_list_buckets(const ups_sort_launch *own, uint32_t level, const ups_chunk *chunk,
                                 const uint64_t *begins, uint32_t array, uint32_t bits)
{
    const uint32_t digit = ups_thread();
    if (digit >= UPS_DIGITS)
        return;
    uint32_t width = 1;
#pragma unroll
    for (uint32_t wider = 2; wider < UPS_DIGITS; wider *= 2)
        if (begins[(digit & -wider) + wider] - begins[digit & -wider] <= own->piece_keys)
            width = wider;
    if (digit & (width - 1))
        return;
    const uint64_t count = begins[digit + width] - begins[digit];
    const bool crowds = chunk->by_quantiles || count > chunk->count / 8;
    if (count > 0)
        ups_list_range(own, level, chunk->begin + begins[digit], count, array, bits, crowds);
}

/* Whether a range whose keys turn out to differ in `bits` had better be counted again by those. */
UPS_INLINE bool ups_is_miscounted(const ups_chunk *chunk, uint32_t bits, uint32_t bits_below)
{
    if (bits > chunk->bits || bits_below == 0)
        return bits > chunk->bits;
    if (chunk->by_quantiles)
        return bits <= UPS_DIGIT_BITS;
    /* Starting too high may cost evenly spread keys another level. */
    const uint32_t needed = 64 - __clzll((chunk->count - 1) / UPS_PIECE);
    return (needed - 1) % UPS_DIGIT_BITS + chunk->bits - bits >= UPS_DIGIT_BITS;
}

UPS_INLINE void ups_split_chunk(const ups_sort_launch *own, uint32_t next_level,
                                const ups_chunk *chunk, ups_findings found)
{
    uint64_t *begins = ups_room_to_split()->begins;
    const ups_word differing = chunk->bits ? found.any ^ found.all : 0;
    if (UPS_STABLE && !differing && !ups_reverses_from(chunk->array)) {
        if (chunk->array != UPS_OUT)
            ups_copy_chunk(own, chunk, UPS_OUT);
        return;
    }
    const uint32_t bits = ups_bits_in(differing);
    /* The bits in which a bucket's keys may differ. Quantiles promise nothing. */
    const uint32_t bits_below =
        chunk->by_quantiles ? bits
                            : ups_bits_in(differing & (((ups_word)1 << ups_shift_of(chunk)) - 1));
    const bool recounts = ups_is_miscounted(chunk, bits, bits_below);
    if (!recounts)
        ups_place_buckets(begins, found.count);
    if (!UPS_STABLE && bits_below == 0 && !recounts) {
        if (differing || own->keys[chunk->array] != own->keys[UPS_OUT])
            ups_fill_chunk(own, chunk, begins, found.all, differing);
        return;
    }

    const bool goes_out =
        chunk->array == UPS_SPARE || (chunk->array == UPS_IN && bits_below == 0 && !own->in_place);
    const uint32_t target = goes_out ? UPS_OUT : UPS_SPARE;
    const bool lists = chunk->index == chunk->chunks - 1; /* That one is the shortest. */
    if (lists && bits_below > 0 && !recounts)
        ups_list_buckets(own, next_level, chunk, begins, target, bits_below);
    else if (lists && ups_thread() == 0 && (recounts || !goes_out))
        ups_list_range(own, next_level, chunk->begin, chunk->count,
                       recounts ? chunk->array : target, recounts ? bits : 0, false);
    if (!recounts)
        ups_scatter_chunk(own, chunk, target, begins[ups_team_digit()] + found.before, NULL);
}

#endif
