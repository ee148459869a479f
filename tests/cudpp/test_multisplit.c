/* Multisplit. tests/cudpp/mapper.cu has a custom mapper on a GPU. */
#include "../c/keys.h"
#include "fixture.h"

static unsigned remainder_of_300(unsigned key)
{
    return key % 300;
}

static uint64_t bucket_of(CUDPPBucketMapper mapper, uint64_t key, size_t count, size_t buckets)
{
    int bits = 0;
    while (((size_t)1 << bits) < buckets)
        bits++;
    switch (mapper) {
    case CUDPP_LSB_BUCKET_MAPPER:
        return key % ((size_t)1 << bits) % buckets;
    case CUDPP_MSB_BUCKET_MAPPER:
        return (key >> (32 - bits)) % buckets;
    case CUDPP_CUSTOM_BUCKET_MAPPER:
        return key % 300 < buckets ? key % 300 : buckets - 1;
    default:
        return key % count / ((count + buckets - 1) / buckets);
    }
}

static CUDPPHandle split_plan(CUDPPBucketMapper mapper, unsigned options, size_t n, size_t buckets)
{
    const CUDPPConfiguration config = {CUDPP_MULTISPLIT, (CUDPPOperator)UNSET, (CUDPPDatatype)UNSET,
                                       options, mapper};
    return plan_in(new_instance(), config, n, buckets, UNSET);
}

static void check_split(CUDPPHandle plan, CUDPPBucketMapper mapper, bool has_values, size_t count,
                        size_t buckets)
{
    unsigned *given = (unsigned *)random_bytes(count * sizeof *given);
    given[0] = UINT32_MAX;
    uint64_t *labels = on_host(count * sizeof *labels);
    for (size_t i = 0; i < count; i++)
        labels[i] = bucket_of(mapper, given[i], count, buckets);
    const size_t *order = sorted_order((ups_sort_desc){UPS_U64}, labels, (size_t[]){0, count}, 1);

    unsigned *keys = often_shifted(sizeof *keys, given, count * sizeof *keys);
    unsigned *values = has_values ? counted_words(count) : on_device(NULL, count * sizeof *values);
    if (mapper == CUDPP_CUSTOM_BUCKET_MAPPER || random_below(2))
        assert_success(cudppMultiSplitCustomBucketMapper(plan, keys, values, count, buckets,
                                                         remainder_of_300));
    else
        assert_success(cudppMultiSplit(plan, keys, has_values ? values : NULL, count, buckets));
    assert_gathered(keys, given, sizeof *keys, order, count);
    if (has_values)
        assert_order(values, order, count);
    else
        assert_untouched(values);
}

/* A GPU's custom mapper needs nvcc. */
static void check_kinds_of_split(unsigned stride)
{
    static const size_t buckets[] = {3, 1, 4, 145, 257, 256, 70001, (size_t)1 << 32};
    static const CUDPPBucketMapper mappers[] = {CUDPP_DEFAULT_BUCKET_MAPPER,
                                                CUDPP_LSB_BUCKET_MAPPER, CUDPP_MSB_BUCKET_MAPPER,
                                                CUDPP_CUSTOM_BUCKET_MAPPER};
    const size_t most = on_gpu() ? 20011 : 3001;
    for (unsigned kind = 0; kind < 16 * (COUNT_OF(mappers) - on_gpu()); kind += stride) {
        const CUDPPBucketMapper mapper = mappers[kind / 16];
        const bool has_values = kind / 8 % 2 == 0;
        const size_t wanted = buckets[kind % 8];
        const CUDPPHandle plan =
            split_plan(mapper, has_values ? PAIRS | KEYS_ONLY : BACKWARD, most, wanted);
        check_split(plan, mapper, has_values, 1 + random_below(300), wanted);
        check_split(plan, mapper, has_values, most, wanted);
        release_all();
    }
}

TEST_CASES(splits_by_mapper_option_and_buckets, check_kinds_of_split, 18)

TEST(splits_by_labels_of_each_width)
{
    const CUDPPHandle plan = split_plan(CUDPP_DEFAULT_BUCKET_MAPPER, 0, 999, 70001);
    check_split(plan, CUDPP_DEFAULT_BUCKET_MAPPER, false, 999, 3);
    check_split(plan, CUDPP_DEFAULT_BUCKET_MAPPER, false, 999, 257);
    check_split(plan, CUDPP_DEFAULT_BUCKET_MAPPER, false, 999, 70001);
}

TEST(splits_into_any_number_of_buckets_on_one_plan)
{
    skip_unless(!on_gpu());
    const CUDPPHandle by_bits = split_plan(CUDPP_MSB_BUCKET_MAPPER, PAIRS, 99, (size_t)1 << 32);
    const CUDPPHandle by_width = split_plan(CUDPP_DEFAULT_BUCKET_MAPPER, 0, 70001, 999);
    for (size_t buckets = 2; buckets <= (size_t)1 << 32; buckets *= 2) {
        check_split(by_bits, CUDPP_MSB_BUCKET_MAPPER, true, 99, buckets);
        check_split(by_bits, CUDPP_MSB_BUCKET_MAPPER, true, 99, buckets - 1);
    }
    for (size_t count = 1; count < 130; count++)
        check_split(by_width, CUDPP_DEFAULT_BUCKET_MAPPER, false, count, 1 + random_below(40));
    check_split(by_width, CUDPP_DEFAULT_BUCKET_MAPPER, false, 70001, 999);
}

TEST(splits_the_worked_examples)
{
    unsigned *keys = WORDS(7, 2, 5, 0, 3, 6);
    assert_success(
        cudppMultiSplit(split_plan((CUDPPBucketMapper)UNSET, 0, 9, 3), keys, NULL, 6, 3));
    assert_words(keys, 7, 0, 6, 2, 3, 5);
    keys = WORDS(7, 2, 5, 0, 3, 6);
    assert_success(cudppMultiSplit(split_plan(0, 0, 6, 3), keys, NULL, 6, 3));
    assert_words(keys, 7, 0, 3, 5, 2, 6);
    keys = WORDS(0x40000000, 0x80000000, 0xc0000000);
    assert_success(cudppMultiSplit(split_plan(CUDPP_MSB_BUCKET_MAPPER, 0, 3, 3), keys, NULL, 3, 3));
    assert_words(keys, 0xc0000000, 0x40000000, 0x80000000);
}

TEST(a_refused_split_moves_nothing)
{
    unsigned *keys = WORDS(2, 1, 0);
    const CUDPPHandle plan = split_plan(CUDPP_LSB_BUCKET_MAPPER, PAIRS, 3, 3);
    unsigned *values = WORDS(7, 8, 9);
    assert_illegal(cudppMultiSplit(plan, keys, values, 3, 0));
    assert_illegal(cudppMultiSplit(plan, keys, values, 3, 4));
    assert_illegal(cudppMultiSplit(plan, keys, NULL, 3, 3));
    assert_illegal(cudppMultiSplit(plan, NULL, values, 3, 3));
    assert_illegal(cudppMultiSplit(plan, keys, keys, 3, 3));
    assert_illegal(cudppMultiSplit(plan, keys + 1, keys, 2, 3));
    assert_illegal(cudppMultiSplit(plan, (unsigned *)((char *)keys + 1), values, 2, 3));

    const CUDPPHandle custom = split_plan(CUDPP_CUSTOM_BUCKET_MAPPER, 0, 3, 3);
    assert_illegal(cudppMultiSplit(custom, keys, NULL, 3, 3));
    assert_illegal(cudppMultiSplitCustomBucketMapper(custom, keys, NULL, 3, 3, NULL));
    if (on_gpu()) {
        assert_illegal(cudppMultiSplit(plan, (unsigned[]){2, 1, 0}, values, 3, 3));
        assert_illegal(
            cudppMultiSplitCustomBucketMapper(custom, keys, NULL, 3, 3, remainder_of_300));
        assert_non_null(strstr(ups_last_error(), "nvcc"));
    }
    assert_words(keys, 2, 1, 0);
    assert_words(values, 7, 8, 9);
}
