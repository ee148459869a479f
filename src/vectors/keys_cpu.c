/* Selects and sorts one query's keys, which are distinct. */
#include "vectors/vectors_simd.h"

#include "runtime/numbers.h"

/* Hoare's selection, with scattered pivots and no branch on a key. */
uint64_t ups_keep_first(uint64_t *keys, size_t count, size_t k)
{
    size_t first = 0;
    size_t last = count - 1;
    for (uint32_t golden = 1U << 31; first < last; golden += 0x9e3779b9U) {
        const size_t chosen = first + ((uint64_t)golden * (last - first + 1) >> 32);
        const uint64_t pivot = keys[chosen];
        keys[chosen] = keys[last];
        size_t split = first;
        for (size_t i = first; i < last; i++) {
            const uint64_t key = keys[i];
            keys[i] = keys[split];
            keys[split] = key;
            split += key < pivot;
        }
        keys[last] = keys[split];
        keys[split] = pivot;
        first = split < k ? split + (split + 1 < k) : first;
        last = split + 1 >= k ? split - (split + 1 > k) : last;
    }
    return keys[k - 1];
}

static void merge(uint64_t *out, const uint64_t *in, size_t half, size_t count)
{
    size_t a = 0;
    size_t b = half;
    while (a < half && b < count) {
        const bool takes_left = in[a] < in[b];
        *out++ = takes_left ? in[a] : in[b];
        a += takes_left;
        b += !takes_left;
    }
    while (a < half)
        *out++ = in[a++];
    while (b < count)
        *out++ = in[b++];
}

const uint64_t *ups_sort_keys(uint64_t *keys, uint64_t *spare, size_t count)
{
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t first = 0; first < count; first += 2 * run)
            merge(spare + first, keys + first, ups_min(run, count - first),
                  ups_min(2 * run, count - first));
        uint64_t *merged = spare;
        spare = keys;
        keys = merged;
    }
    return keys;
}
