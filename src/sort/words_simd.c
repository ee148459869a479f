/*
 * Sorts words. With vectors that can be compressed it is a quicksort: small words go to the output
 * and large ones to the room beside it, each as a rising stream, so a part is always either where
 * it belongs or in its own share of the room. Without them it is a radix sort.
 */
#include "sort/words_simd.h"

#include "sort/network.h"

/* For up to NETWORK_WORDS. */
__attribute__((noinline)) static void sort_few(uint32_t *out, const uint32_t *in, size_t count)
{
    const ptrdiff_t words = (ptrdiff_t)count;
    if (words <= 2 * LANES)
        sort_in_rows(out, in, words, 2);
    else if (words <= 4 * LANES)
        sort_in_rows(out, in, words, 4);
    else if (words <= 8 * LANES)
        sort_in_rows(out, in, words, 8);
    else
        sort_in_rows(out, in, words, 16);
}

#if defined(UPS_X86)

enum { SAMPLES = 31, MOST_GUESSED = 16 * NETWORK_WORDS };

/* A pivot is guessed from the bounds until that fails. Halving the bounds limits the depth. */
typedef enum method { GUESS, SAMPLE, HALVE } method;

typedef struct part {
    uint32_t *out, *room;
    const uint32_t *words; /* One of those two. */
    size_t count;
    uint32_t low, high;
} part;

#if !defined(__AVX512F__)
/* For each set of large lanes, the numbers of the small ones and then the large, in 4 bits each. */
static uint32_t arrangements[1 << LANES];

/* This runs on any processor, so it may not use this level's instructions. */
__attribute__((constructor, target("no-avx"))) static void list_arrangements(void)
{
    for (uint32_t large = 0; large < 1 << LANES; large++)
        for (uint32_t turn = 2 * LANES; turn-- > 0;)
            if ((large >> turn % LANES & 1) == turn / LANES)
                arrangements[large] = arrangements[large] << 4 | turn % LANES;
}
#endif

/* Returns how many of the first `count` lanes are large. Only a whole row writes past them. */
UPS_INLINE size_t split_row(uint32_t *small, uint32_t *large, vector row, uint32_t pivot,
                            size_t count)
{
#if defined(__AVX512F__)
    const __m512i all = (__m512i)row;
    const __mmask16 above = _mm512_cmpgt_epu32_mask(all, _mm512_set1_epi32((int)pivot));
    const vector smaller = (vector)_mm512_mask_compress_epi32(all, _knot_mask16(above), all);
    const vector larger = (vector)_mm512_mask_compress_epi32(all, above, all);
#else
    const unsigned above = (unsigned)_mm256_movemask_ps((__m256)(row > pivot));
    const vector lanes = ((vector){0} + arrangements[above]) >> 4 * LANE_NUMBERS;
    const vector others = ((vector){0} + arrangements[above ^ 0xff]) >> 4 * LANE_NUMBERS;
    const vector smaller = (vector)_mm256_permutevar8x32_epi32((__m256i)row, (__m256i)lanes);
    const vector larger = (vector)_mm256_permutevar8x32_epi32((__m256i)row, (__m256i)others);
#endif
    /* The padding of a part of a row is large, since no pivot is the largest word. */
    const size_t larges = (size_t)__builtin_popcount(above) - (LANES - count);
    if (count == LANES) {
        memcpy(small, &smaller, sizeof smaller);
        memcpy(large, &larger, sizeof larger);
    } else {
        store_some(small, smaller, (ptrdiff_t)(count - larges));
        store_some(large, larger, (ptrdiff_t)larges);
    }
    return larges;
}

/* Returns the number of words above the pivot. No write passes the words that were read. */
static size_t split(part all, uint32_t pivot)
{
    enum { ROWS = 4 };
    size_t done = 0;
    size_t larges = 0;
    for (; done + ROWS * LANES <= all.count; done += ROWS * LANES) {
        vector rows[ROWS];
        UNROLLED for (size_t k = 0; k < ROWS; k++)
            memcpy(&rows[k], all.words + done + k * LANES, sizeof *rows);
        UNROLLED for (size_t k = 0; k < ROWS; k++) larges += split_row(
            all.out + done + k * LANES - larges, all.room + larges, rows[k], pivot, LANES);
    }
    for (; done + LANES <= all.count; done += LANES)
        larges += split_row(all.out + done - larges, all.room + larges,
                            load_some(all.words + done, LANES), pivot, LANES);
    const size_t rest = all.count % LANES;
    return larges + split_row(all.out + done - larges, all.room + larges,
                              load_some(all.words + done, (ptrdiff_t)rest), pivot, rest);
}

/* The share of `whole` to leave below a pivot, so that parts nearly fill a network or half of one.
 */
static uint32_t small_share(uint32_t whole, size_t count)
{
    const uint32_t halves = (uint32_t)(count - 1) / (NETWORK_WORDS * 7 / 16) + 1;
    return (uint32_t)((uint64_t)whole * ((halves / 2 + 1) & ~1U) / halves);
}

static uint32_t sampled_pivot(part all)
{
    uint32_t samples[SAMPLES];
    const size_t step = all.count / SAMPLES;
    for (size_t i = 0; i < SAMPLES; i++)
        samples[i] = all.words[i * step + step / 2];
    sort_few(samples, samples, SAMPLES);
    return samples[small_share(SAMPLES, all.count)];
}

static void tighten(part *all)
{
    uint32_t low = UINT32_MAX;
    uint32_t high = 0;
    for (size_t i = 0; i < all->count; i++) {
        low = all->words[i] < low ? all->words[i] : low;
        high = all->words[i] > high ? all->words[i] : high;
    }
    all->low = low;
    all->high = high;
}

static void quicksort(part all, method how)
{
    while (all.count > NETWORK_WORDS && all.low < all.high) {
        const bool samples = how == SAMPLE || (how == GUESS && all.count > MOST_GUESSED);
        uint32_t pivot = samples        ? sampled_pivot(all)
                         : how == GUESS ? all.low + small_share(all.high - all.low, all.count)
                                        : all.low + (all.high - all.low) / 2;
        pivot -= pivot == all.high;
        const size_t larges = split(all, pivot);
        const size_t smalls = all.count - larges;
        const bool is_lopsided = (larges < smalls ? larges : smalls) < all.count / 6;
        if (is_lopsided || how == HALVE)
            how = samples ? HALVE : SAMPLE;

        const part small = {all.out, all.room + larges, all.out, smalls, all.low, pivot};
        const part large = {all.out + smalls, all.room, all.room, larges, pivot + 1, all.high};
        if (smalls && larges)
            quicksort(small, how);
        all = larges ? large : small;
        if (!smalls || !larges)
            tighten(&all);
    }
    if (all.count <= NETWORK_WORDS)
        sort_few(all.out, all.words, all.count);
    else if (all.words != all.out)
        memcpy(all.out, all.words, all.count * sizeof *all.out);
}

static void sort_many(uint32_t *words, uint32_t *room, size_t count, uint32_t low, uint32_t high)
{
    quicksort((part){words, room, words, count, low, high}, GUESS);
}

#else

static void sort_many(uint32_t *words, uint32_t *room, size_t count, uint32_t low, uint32_t high)
{
    enum { DIGITS = 4, VALUES = 256 };
    uint32_t places[DIGITS][VALUES] = {{0}};
    for (size_t i = 0; i < count; i++)
        UNROLLED for (int digit = 0; digit < DIGITS; digit++)
            places[digit][(words[i] - low) >> 8 * digit & 0xff]++;

    uint32_t *from = words;
    uint32_t *to = room;
    for (int digit = 0; digit < DIGITS && (high - low) >> 8 * digit; digit++) {
        uint32_t *place = places[digit];
        for (uint32_t value = 0, sum = 0; value < VALUES; value++) {
            sum += place[value];
            place[value] = sum - place[value];
        }
        for (size_t i = 0; i < count; i++)
            to[place[(from[i] - low) >> 8 * digit & 0xff]++] = from[i];
        to = from;
        from = to == words ? room : words;
    }
    if (from != words)
        memcpy(words, from, count * sizeof *words);
}

#endif

void ups_sort_words(uint32_t *words, uint32_t *room, size_t count, uint32_t low, uint32_t high)
{
    if (count <= NETWORK_WORDS)
        sort_few(words, words, count);
    else
        sort_many(words, room, count, low, high);
}
