/*
 * Deals items into buckets. Where those lie beyond the caches, each has a line of its own to fill,
 * which is then written whole: memory is not read first, and few pages are in use at a time.
 */
#include "cpu/simd/target.h"
#include "sort/sort_cpu.h"

enum { LINE = UPS_LINE_BYTES };

/* Writes the bytes of a bucket's line up to `end`, but none from before the bucket's start. */
static void write_part(const ups_dealer *dealer, size_t bucket, char *end)
{
    const size_t filled = ((uintptr_t)end - 1) % LINE + 1;
    const size_t held = (size_t)(end - dealer->array) - dealer->starts[bucket] * dealer->size;
    const size_t bytes = held < filled ? held : filled;
    memcpy(end - bytes, dealer->lines + bucket * LINE + filled - bytes, bytes);
}

UPS_INLINE void write_line(char *to, const char *line)
{
#ifdef UPS_STREAM_STORE
    for (size_t i = 0; i < LINE / UPS_VECTOR_BYTES; i++)
        UPS_STREAM_STORE((ups_stream_vector *)to + i, ((const ups_stream_vector *)line)[i]);
#else
    memcpy(to, line, LINE);
#endif
}

UPS_INLINE void deal_sized(const ups_dealer *dealer, const uint16_t *cells, const char *items,
                           size_t count, size_t size)
{
    char **const ends = dealer->ends, *const lines = dealer->lines;
    if (!lines) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            char *const end = ends[cells[i]];
            ends[cells[i]] = end + size;
            memcpy(end, items + i * size, size);
            __builtin_prefetch((const void *)((uintptr_t)end + 64), 1);
        }
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const size_t bucket = cells[i];
        char *const line = lines + bucket * LINE, *const at = ends[bucket], *const end = at + size;
        ends[bucket] = end;
        memcpy(line + (uintptr_t)at % LINE, items + i * size, size);
        if (__builtin_expect((uintptr_t)end % LINE != 0, true))
            continue;
        if ((size_t)(end - dealer->array) >= dealer->starts[bucket] * size + LINE)
            write_line(end - LINE, line);
        else
            write_part(dealer, bucket, end);
    }
}

static void deal(const ups_dealer *dealer, const uint16_t *cells, const char *items, size_t count)
{
    switch (dealer->size) {
    case 1:
        return deal_sized(dealer, cells, items, count, 1);
    case 2:
        return deal_sized(dealer, cells, items, count, 2);
    case 4:
        return deal_sized(dealer, cells, items, count, 4);
    case 8:
        return deal_sized(dealer, cells, items, count, 8);
    case 12:
        return deal_sized(dealer, cells, items, count, 12);
    case 16:
        return deal_sized(dealer, cells, items, count, 16);
    default:
        return deal_sized(dealer, cells, items, count, dealer->size);
    }
}

static void finish(const ups_dealer *dealer)
{
    if (!dealer->lines)
        return;
    for (size_t bucket = 0; bucket < dealer->buckets; bucket++)
        if ((uintptr_t)dealer->ends[bucket] % LINE != 0)
            write_part(dealer, bucket, dealer->ends[bucket]);
    UPS_THIS_LEVEL(ups_level).finish_streaming();
}

const ups_deal_loops UPS_THIS_LEVEL(ups_deal_loops) = {deal, finish};
