/* Selects and sorts one query's keys, which are distinct. */
#include "vectors/vectors_simd.h"

#include "runtime/numbers.h"

#include <string.h>

enum { LONGEST_INSERTED = 12 };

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

/* A merge sort whose merges stop at k. */
void ups_order_first(uint64_t *keys, uint64_t *spare, size_t count, size_t k)
{
    if (count <= LONGEST_INSERTED) {
        for (size_t i = 1; i < count; i++) {
            const uint64_t key = keys[i];
            size_t at = i;
            for (; at > 0 && keys[at - 1] > key; at--)
                keys[at] = keys[at - 1];
            keys[at] = key;
        }
        return;
    }
    const size_t half = count / 2;
    ups_order_first(keys, spare, half, k);
    ups_order_first(keys + half, spare, count - half, k);
    const size_t left = ups_min(half, k);
    const size_t end = ups_min(count, k);
    memcpy(spare, keys, left * sizeof *keys);
    size_t a = 0;
    size_t at = 0;
    for (size_t b = half; at < end && a < left && b < count; at++) {
        const bool takes_left = spare[a] < keys[b];
        keys[at] = takes_left ? spare[a] : keys[b];
        a += takes_left;
        b += !takes_left;
    }
    memcpy(keys + at, spare + a, ups_min(left - a, end - at) * sizeof *keys);
}
