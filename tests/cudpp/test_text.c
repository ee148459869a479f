/* The suffix array, the two transforms and compression, each against a plain loop. */
#include "fixture.h"

enum { MOST = 9001, BLOCK = 4096, BLOCK_WORDS = 1537, END_SYMBOL = 256, LEAVES = 257 };

typedef struct text {
    const unsigned char *bytes;
    size_t count;
} text;

static CUDPPHandle byte_plan(CUDPPAlgorithm algorithm)
{
    return new_plan(algorithm, CUDPP_UCHAR, BACKWARD | INCLUSIVE, MOST);
}

static int compare_suffixes(const void *first, const void *second, void *context)
{
    const text *whole = context;
    const unsigned a = *(const unsigned *)first;
    const unsigned b = *(const unsigned *)second;
    for (size_t i = 0; i < whole->count - (a > b ? a : b); i++)
        if (whole->bytes[a + i] != whole->bytes[b + i])
            return whole->bytes[a + i] - whole->bytes[b + i];
    return a > b ? -1 : 1;
}

/* The results of each stage. */
typedef struct stages {
    unsigned *suffixes; /* After the end mark's slot. */
    unsigned char *bwt, *places;
    int index;
} stages;

static stages stages_of(text in)
{
    stages of = {on_host((in.count + 1) * sizeof(unsigned)), on_host(in.count), on_host(in.count)};
    of.suffixes[0] = (unsigned)in.count + 1;
    for (size_t i = 0; i < in.count; i++)
        of.suffixes[i + 1] = (unsigned)i;
    qsort_r(of.suffixes + 1, in.count, sizeof(unsigned), compare_suffixes, &in);
    unsigned char list[256];
    for (int i = 0; i < 256; i++)
        list[i] = (unsigned char)i;
    for (size_t i = 0; i < in.count; i++) {
        const size_t start = of.suffixes[i + 1];
        of.index = start == 0 ? (int)i : of.index;
        of.bwt[i] = in.bytes[(start + in.count - 1) % in.count];
        of.places[i] = (unsigned char)((unsigned char *)memchr(list, of.bwt[i], 256) - list);
        memmove(list + 1, list, of.places[i]);
        list[0] = of.bwt[i];
    }
    return of;
}

typedef struct code {
    uint64_t bits;
    int length;
} code;

/* A tree is known by its tag. Its rank is its weight, height and tag as one number; 0 once merged.
 */
static int take_least(uint64_t *ranks, uint64_t *rank)
{
    int least = -1;
    for (int tag = 0; tag < LEAVES; tag++)
        if (ranks[tag] && (least < 0 || ranks[tag] < ranks[least]))
            least = tag;
    if (least >= 0) {
        *rank = ranks[least];
        ranks[least] = 0;
    }
    return least;
}

static void find_codes(code *codes, const unsigned *histogram)
{
    uint64_t ranks[LEAVES];
    int trees[LEAVES];
    for (int s = 0; s < LEAVES; s++) {
        const uint64_t weight = s == END_SYMBOL ? 1 : histogram[s];
        ranks[s] = weight ? weight << 32 | (uint64_t)s : 0;
        trees[s] = s;
    }
    for (uint64_t a = 0, b = 0;;) {
        const int x = take_least(ranks, &a);
        const int y = take_least(ranks, &b);
        if (y < 0)
            return;
        for (int s = 0; s < LEAVES; s++) {
            if (trees[s] == x || trees[s] == y) {
                codes[s].bits |= (uint64_t)(trees[s] == y) << codes[s].length++;
                trees[s] = x;
            }
        }
        const uint64_t height = ((uint32_t)a > (uint32_t)b ? (uint32_t)a : (uint32_t)b) >> 16;
        ranks[x] = ((a >> 32) + (b >> 32)) << 32 | (height + 1) << 16 | (uint64_t)x;
    }
}

/* Returns the most words of codes in a block. */
static unsigned check_compression(CUDPPHandle plan, unsigned char *in, size_t count, stages wanted)
{
    const size_t blocks = (count + BLOCK - 1) / BLOCK;
    const size_t room = blocks * BLOCK_WORDS * sizeof(unsigned);
    unsigned histogram[256] = {0};
    code codes[LEAVES] = {{0}};
    for (size_t i = 0; i < count; i++)
        histogram[wanted.places[i]]++;
    find_codes(codes, histogram);
    unsigned *words = on_host(room);
    unsigned *offsets = on_host(blocks * sizeof *offsets);
    unsigned size = 0;
    unsigned longest = 0;
    for (size_t block = 0; block < blocks; block++) {
        unsigned bits = 0;
        for (size_t i = block * BLOCK; i < count && i / BLOCK == block; i++)
            for (code next = codes[wanted.places[i]]; next.length-- > 0; bits++)
                words[size + 1 + bits / 32] |= (unsigned)(next.bits >> next.length & 1)
                                               << (31 - bits % 32);
        offsets[block] = size;
        words[size] = (bits + 31) / 32;
        longest = words[size] > longest ? words[size] : longest;
        size += 1 + words[size];
    }

    int *index = on_device(NULL, sizeof *index);
    unsigned *unused = on_device(NULL, sizeof *unused);
    unsigned *got_histogram = on_device(NULL, sizeof histogram);
    unsigned *got_offsets = on_device(NULL, blocks * sizeof *offsets);
    unsigned *got_size = on_device(NULL, sizeof size);
    unsigned *got_words = often_shifted(sizeof *words, NULL, room);
    assert_success(cudppCompress(plan, in, index, unused, got_histogram, got_offsets, got_size,
                                 got_words, count));
    assert_holds(index, int, wanted.index);
    assert_untouched(unused);
    assert_memory_equal(fetch(got_histogram), histogram, sizeof histogram);
    assert_memory_equal(fetch(got_offsets), offsets, blocks * sizeof *offsets);
    assert_words(got_size, size);
    assert_memory_equal(fetch(got_words), words, size * sizeof *words);
    return longest;
}

TEST(texts_of_any_length_and_bytes_go_through_every_stage)
{
    /* Each has a length, a number of letters from 0 on, and a period. */
    static const size_t shapes[][3] = {{1, 256, 1}, {MOST, 256, MOST}, {BLOCK, 2, BLOCK},
                                       {300, 1, 1}, {700, 5, 7},       {BLOCK + 1, 40, BLOCK}};
    const CUDPPHandle plans[] = {byte_plan(CUDPP_SA), byte_plan(CUDPP_BWT), byte_plan(CUDPP_MTF),
                                 byte_plan(CUDPP_COMPRESS)};
    for (size_t s = 0; s < COUNT_OF(shapes); s++) {
        const size_t count = shapes[s][0];
        unsigned char *bytes = on_host(count);
        for (size_t i = 0; i < count; i++)
            bytes[i] = i < shapes[s][2] ? random_below(shapes[s][1]) : bytes[i - shapes[s][2]];
        const stages wanted = stages_of((text){bytes, count});
        unsigned char *in = often_shifted(1, bytes, count);

        unsigned *suffixes = on_device(NULL, (count + 1) * sizeof *suffixes);
        assert_success(cudppSuffixArray(plans[0], in, suffixes, count));
        assert_memory_equal(fetch(suffixes), wanted.suffixes, (count + 1) * sizeof *suffixes);

        unsigned char *bwt = often_shifted(1, NULL, count);
        unsigned char *places = often_shifted(1, NULL, count);
        int *index = on_device(NULL, sizeof *index);
        assert_success(cudppBurrowsWheelerTransform(plans[1], in, bwt, index, count));
        assert_success(cudppMoveToFrontTransform(plans[2], bwt, places, count));
        assert_holds(index, int, wanted.index);
        assert_memory_equal(fetch(bwt), wanted.bwt, count);
        assert_memory_equal(fetch(places), wanted.places, count);

        check_compression(plans[3], in, count, wanted);
        assert_memory_equal(fetch(in), bytes, count);
    }
}

/* The suffixes of the rare bytes come last, and fill a block with long codes. */
static void check_overlong_block(size_t count)
{
    unsigned char *bytes = on_host(count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = i < 2 * BLOCK ? 32 + random_below(224) : random_below(32);
    assert_true(check_compression(new_plan(CUDPP_COMPRESS, CUDPP_UCHAR, 0, count),
                                  on_device(bytes, count), count,
                                  stages_of((text){bytes, count})) > BLOCK_WORDS);
}

TEST(a_compressed_block_may_take_over_12_bits_a_symbol)
{
    check_overlong_block(70 * BLOCK);
}

TEST(large_texts_are_compressed)
{
    check_overlong_block(1 << 20);
    check_overlong_block(1500001);
}

TEST(texts_of_the_worked_examples)
{
    unsigned char *banana = on_device("banana", 7);
    unsigned *suffixes = on_device(NULL, 7 * sizeof *suffixes);
    assert_success(cudppSuffixArray(byte_plan(CUDPP_SA), banana, suffixes, 6));
    assert_words(suffixes, 7, 5, 3, 1, 0, 4, 2);

    const CUDPPHandle bwt = byte_plan(CUDPP_BWT);
    unsigned char *out = on_device(NULL, 6);
    int *index = on_device(NULL, sizeof *index);
    assert_success(cudppBurrowsWheelerTransform(bwt, banana, out, index, 6));
    assert_memory_equal(fetch(out), "nnbaaa", 6);
    assert_holds(index, int, 3);
    assert_success(cudppBurrowsWheelerTransform(bwt, on_device("caa", 3), out, index, 3));
    assert_memory_equal(fetch(out), "aca", 3);
    assert_holds(index, int, 2);
    assert_success(
        cudppMoveToFrontTransform(byte_plan(CUDPP_MTF), ARRAY(uint8_t, 2, 2, 0, 3, 2), out, 5));
    assert_holds(out, uint8_t, 2, 0, 1, 3, 2);

    unsigned *offset = on_device(NULL, sizeof *offset);
    unsigned *size = on_device(NULL, sizeof *size);
    unsigned *words = on_device(NULL, BLOCK_WORDS * sizeof *words);
    assert_success(cudppCompress(byte_plan(CUDPP_COMPRESS), banana, index, NULL,
                                 on_device(NULL, 256 * sizeof *words), offset, size, words, 7));
    assert_holds(index, int, 4);
    assert_words(words, 1, 0x98AA0000);
    assert_words(offset, 0);
    assert_words(size, 2);
}

TEST(texts_of_another_datatype_are_refused_by_the_call)
{
    unsigned char *in = on_device("abc", 3);
    void *out = on_device(NULL, 16);
    assert_illegal(cudppSuffixArray(new_plan(CUDPP_SA, CUDPP_CHAR, 0, 3), in, out, 3));
    assert_illegal(cudppMoveToFrontTransform(new_plan(CUDPP_MTF, UNSET, 0, 3), in, out, 3));
    assert_illegal(cudppBurrowsWheelerTransform(new_plan(CUDPP_BWT, CUDPP_UINT, 0, 3), in, out,
                                                ARRAY(int, 0), 3));
    assert_illegal(cudppCompress(new_plan(CUDPP_COMPRESS, CUDPP_INT, 0, 3), in, ARRAY(int, 0), NULL,
                                 on_device(NULL, 1024), WORDS(0), WORDS(0), out, 0));
    assert_untouched(out);
}
