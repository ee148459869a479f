/* Heaps and sorts of one query's keys. */
#include "vectors/vectors_simd.h"

#include "runtime/numbers.h"

#include <string.h>

enum { LONGEST_INSERTED = 12 };

void ups_heap_add(uint64_t *heap, uint32_t length, uint64_t key)
{
    size_t at = length;
    for (; at > 0 && heap[(at - 1) / 2] < key; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = key;
}

/* The hole sinks to the bottom without branches, since most keys belong near there. */
void ups_heap_replace_top(uint64_t *heap, uint32_t length, uint64_t key)
{
    size_t hole = 0;
    for (size_t child = 1; child < length; child = 2 * hole + 1) {
        child += heap[child + (child + 1 < length)] > heap[child];
        heap[hole] = heap[child];
        hole = child;
    }
    ups_heap_add(heap, (uint32_t)hole, key);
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
