/* Both string sorts. */
#include "fixture.h"

/* A pool of bytes or words, as numbers. A string's last one has `end` in its lowest byte. */
typedef struct strings {
    const unsigned *units, *starts;
    size_t length;
    unsigned end;
} strings;

static int compare(const void *first, const void *second, void *context)
{
    const strings *pool = context;
    const size_t i = *(const size_t *)first;
    const size_t k = *(const size_t *)second;
    for (size_t a = pool->starts[i], b = pool->starts[k];; a++, b++) {
        const int64_t left = a < pool->length ? (int64_t)pool->units[a] : -1;
        const int64_t right = b < pool->length ? (int64_t)pool->units[b] : -1;
        if (left != right)
            return left < right ? -1 : 1;
        if (left < 0 || (left & 0xff) == pool->end)
            return i < k ? -1 : 1;
    }
}

/* The strings start anywhere, so they overlap and repeat, and the last ones lack their end. */
static void check_strings(CUDPPHandle plan, size_t count, bool aligned, unsigned char end)
{
    static const unsigned words[] = {0, 0x4100, 0x41, 0xff000001, 0x01000041, 0x41, 0x41};
    const unsigned letters[] = {end, 0, 'a', 'a', 'a', 'a', 0xfe};
    const size_t length = 2 * count + 3;
    unsigned *units = on_host(length * sizeof *units);
    unsigned char *bytes = on_host(length);
    for (size_t i = 0; i < length; i++) {
        units[i] = (aligned ? words : letters)[i + 3 < length ? random_below(7) : 2];
        bytes[i] = (unsigned char)units[i];
    }
    unsigned *starts = on_host(count * sizeof *starts);
    unsigned *firsts = on_host(count * sizeof *firsts);
    size_t *order = on_host(count * sizeof *order);
    for (size_t i = 0; i < count; i++) {
        starts[i] = (unsigned)(i < 3 ? length - 3 + i : random_below(length));
        firsts[i] = units[starts[i]];
        order[i] = i;
    }
    qsort_r(order, count, sizeof *order, compare, &(strings){units, starts, length, end});

    const size_t size = aligned ? sizeof *units : 1;
    const void *contents = aligned ? (void *)units : bytes;
    void *pool = often_shifted(size, contents, length * size);
    unsigned *addresses = often_shifted(sizeof *starts, starts, count * sizeof *starts);
    if (aligned) {
        unsigned *keys = on_device(firsts, count * sizeof *firsts);
        assert_success(cudppStringSortAligned(plan, keys, addresses, pool, count, length));
        assert_gathered(keys, firsts, sizeof *firsts, order, count);
    } else {
        assert_success(cudppStringSort(plan, pool, addresses, end, count, length));
    }
    assert_gathered(addresses, starts, sizeof *starts, order, count);
    assert_memory_equal(fetch(pool), contents, length * size);
}

TEST(strings_sort_stably_by_any_terminator)
{
    const CUDPPHandle plan = new_plan(CUDPP_SORT_STRING, UNSET, BACKWARD, 3001);
    check_strings(plan, 1, false, 0);
    check_strings(plan, 3001, false, 0);
    check_strings(plan, 3001, false, 0xff);
    for (int end = 1; end < 256; end += on_gpu() ? 200 : 2)
        check_strings(plan, 5 + random_below(50), false, (unsigned char)end);
    check_strings(plan, 99, false, 0);
}

TEST(strings_of_words_sort_stably)
{
    const CUDPPHandle plan = new_plan(CUDPP_SORT_STRING, CUDPP_UINT, 0, 3001);
    check_strings(plan, 1, true, 0);
    check_strings(plan, 3001, true, 0);
    check_strings(plan, 77, true, 0);
}

TEST(strings_of_the_worked_examples)
{
    const CUDPPHandle plan = new_plan(CUDPP_SORT_STRING, CUDPP_UINT, 0, 3);
    unsigned char *pool = on_device("pear\0fig\0figs", 14);
    unsigned *astray = WORDS(0, 4000000000, 9);
    assert_success(cudppStringSort(plan, pool, astray, 0, 3, 14));
    assert_words(astray, 4000000000, 9, 0);
    unsigned *addresses = WORDS(0, 5, 9);
    assert_success(cudppStringSort(plan, pool, addresses, 0, 3, 14));
    assert_words(addresses, 5, 9, 0);

    unsigned *words = WORDS(0x70656172, 0, 0x66696700, 0x66696773, 0);
    unsigned *keys = WORDS(0x70656172, 0x66696700, 0x66696773);
    assert_success(cudppStringSortAligned(plan, WORDS(1, 2, 3), astray, words, 3, 5));
    fetch(astray);
    addresses = WORDS(0, 2, 3);
    assert_illegal(cudppStringSortAligned(plan, addresses, addresses + 1, words, 2, 5));
    assert_success(cudppStringSortAligned(plan, keys, addresses, words, 3, 5));
    assert_words(addresses, 2, 3, 0);
    assert_words(keys, 0x66696700, 0x66696773, 0x70656172);
}
