#include "fixture.h"
#include "generator.h"

static const unsigned *draw(CUDPPHandle plan, size_t count)
{
    unsigned *out = often_shifted(sizeof *out, NULL, count * sizeof *out);
    assert_success(cudppRand(plan, out, count));
    return fetch(out);
}

TEST(random_words_are_those_that_cudpp_recorded)
{
    static const struct {
        size_t count;
        unsigned first[4], last;
    } samples[] = {
        {39, {0x1615c225, 0x3aa0dad3, 0x3fe96b4b, 0x871b2ca8}, 0xb14a9644},
        {128, {0xa8828ee4, 0xfdab75b8, 0x7106a041, 0x1d583617}, 0x9112630a},
        {1025, {0xb19519ed, 0x1bd6ba6a, 0x77e114e8, 0x6075213c}, 0xff02b6ce},
        {500001, {0xb19519ed, 0x1bd6ba6a, 0x77e114e8, 0x6075213c}, 0xaa280713},
    };
    const CUDPPHandle plan = new_plan(CUDPP_RAND_MD5, UNSET, 0, 128);
    assert_success(cudppRandSeed(plan, 9999));
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        const unsigned *words = draw(plan, samples[i].count);
        assert_memory_equal(words, samples[i].first, sizeof samples[i].first);
        assert_int_equal(words[samples[i].count - 1], samples[i].last);
    }
}

TEST(random_words_follow_from_the_seed_and_the_count)
{
    static const size_t counts[] = {1, 2, 3, 4, 5, 5, 507, 508, 509, 512, 513, 40002};
    const CUDPPHandle plan = new_plan(CUDPP_RAND_MD5, CUDPP_UINT, BACKWARD, 513);
    assert_success(cudppRandSeed(new_plan(CUDPP_RAND_MD5, CUDPP_UINT, 0, 1), 77));
    for (unsigned seed = 0, round = 0; round < 2; round++) {
        for (const size_t *count = counts; count < counts + COUNT_OF(counts); count++) {
            const unsigned *words = draw(plan, *count);
            for (size_t i = 0; i < *count; i++)
                assert_int_equal(words[i], generated_word(seed, *count, i));
        }
        seed = (unsigned)random_bits() | 0x80000000;
        assert_success(cudppRandSeed(plan, seed));
    }
}
