/* The radix and merge sorts. */
#include "../c/keys.h"
#include "fixture.h"

typedef CUDPPResult sorter(CUDPPHandle plan, void *d_keys, void *d_values, size_t n);

static void check_sort(sorter *sort, CUDPPHandle plan, ups_type type, unsigned options,
                       spread shape, size_t count)
{
    const ups_sort_desc ascending = {.type = type};
    const size_t size = ups_type_size(type);
    const char *given = random_keys(type, shape, count, 0);
    size_t *order = sorted_order(ascending, given, (size_t[]){0, count}, 1);
    for (size_t i = 0; options & BACKWARD && i < count / 2; i++) {
        const size_t first = order[i];
        order[i] = order[count - 1 - i];
        order[count - 1 - i] = first;
    }
    void *keys = often_shifted(size, given, count * size);
    unsigned *values = options & KEYS_ONLY ? NULL : counted_words(count);
    assert_success(sort(plan, keys, values, count));
    if (values) {
        assert_order(values, order, count);
        assert_gathered(keys, given, size, order, count);
    }
    const char *got = fetch(keys);
    for (size_t i = 0; i < count; i++)
        assert_true(keys_tie(ascending, got + i * size, given + order[i] * size));
}

static void check_kinds_of_sort(unsigned stride)
{
    static const unsigned manners[] = {PAIRS | FORWARD, BACKWARD, KEYS_ONLY, KEYS_ONLY | BACKWARD};
    static const spread shapes[] = {UNIFORM, FEW, SPECIAL};
    for (unsigned kind = 0; kind < 4 * CUDPP_DATATYPE_INVALID; kind += stride) {
        const CUDPPDatatype datatype = kind / 4;
        const ups_type type = type_of(datatype);
        const unsigned options = manners[(kind + 1) % 4];
        /* A radix sort may be larger than its plan, and a merge sort ignores the key options. */
        const CUDPPHandle radix = new_plan(CUDPP_SORT_RADIX, datatype, options, 100);
        check_sort(cudppRadixSort, radix, type, options, UNIFORM, 1);
        check_sort(cudppRadixSort, radix, type, options, TWINS, on_gpu() ? 20011 : 3001);
        const CUDPPHandle merge =
            new_plan(CUDPP_SORT_MERGE, datatype, (options ^ KEYS_ONLY) | EXCLUSIVE, 500);
        for (size_t i = 0; i < COUNT_OF(shapes); i++) {
            check_sort(cudppRadixSort, radix, type, options, shapes[i], 2 + random_below(400));
            check_sort(cudppMergeSort, merge, type, options, shapes[i], 500 - i);
        }
        release_all();
    }
}

TEST_CASES(sorts_by_datatype_and_option, check_kinds_of_sort, 28)

TEST(sorts_the_worked_example)
{
    unsigned *keys = WORDS(2, 1, 2, 1);
    unsigned *values = WORDS('a', 'b', 'c', 'd');
    assert_success(cudppRadixSort(new_plan(CUDPP_SORT_RADIX, CUDPP_UINT, 0, 4), keys, values, 4));
    assert_words(keys, 1, 1, 2, 2);
    assert_words(values, 'b', 'd', 'a', 'c');

    keys = WORDS(2, 1, 2, 1);
    values = WORDS('a', 'b', 'c', 'd');
    assert_success(
        cudppRadixSort(new_plan(CUDPP_SORT_RADIX, CUDPP_UINT, BACKWARD, 4), keys, values, 4));
    assert_words(keys, 2, 2, 1, 1);
    assert_words(values, 'c', 'a', 'd', 'b');

    assert_success(cudppRadixSort(new_plan(CUDPP_SORT_RADIX, CUDPP_UINT, KEYS_ONLY | PAIRS, 4),
                                  keys, values, 4));
    assert_words(keys, 1, 1, 2, 2);
    assert_words(values, 'c', 'a', 'd', 'b');
}
