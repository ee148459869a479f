/*
 * Deals items into buckets. Where those lie beyond the caches, each has a line of its own to fill,
 * which is then written whole: memory is not read first, and few pages are in use at a time.
 */
#include "cpu/simd/target.h"
#include "sort/sort_cpu.h"

enum { LINE = UPS_LINE_BYTES };

/* Writes the bytes of a bucket's line up to `end`, but none from before the bucket's start. */
static void write_part(ups_dealer dealer, size_t bucket, char *end)
{
    const size_t filled = ((uintptr_t)end - 1) % LINE + 1;
    const size_t held = (size_t)(end - dealer.array) - dealer.starts[bucket] * dealer.size;
    const size_t bytes = held < filled ? held : filled;
    memcpy(end - bytes, dealer.lines + bucket * LINE + filled - bytes, bytes);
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

UPS_INLINE void deal_item(const ups_dealer *dealer, size_t bucket, const char *item, size_t size,
                          bool has_lines)
{
    char *const at = dealer->ends[bucket];
    char *const end = at + size;
    dealer->ends[bucket] = end;
    if (!has_lines) {
        memcpy(at, item, size);
        __builtin_prefetch((const void *)((uintptr_t)at + 64), 1);
        return;
    }
    char *const line = dealer->lines + bucket * LINE;
    memcpy(line + (uintptr_t)at % LINE, item, size);
    if (__builtin_expect((uintptr_t)end % LINE != 0, true))
        return;
    if ((size_t)(end - dealer->array) >= dealer->starts[bucket] * size + LINE)
        write_line(end - LINE, line);
    else
        write_part(*dealer, bucket, end);
}

UPS_INLINE void deal_items(const ups_dealer *given, const uint16_t *cells, const char *items,
                           size_t count, size_t size, bool has_lines)
{
    const ups_dealer dealer = *given; /* A copy, which no item's bytes can alias. */
    size_t i = 0;
    for (; __builtin_constant_p(size) && size <= 8 && i + 8 <= count; i += 8) {
        ups_prefetch_next_block(items + i * size, size);
#pragma GCC unroll 8
        for (size_t k = 0; k < 8; k++)
            deal_item(&dealer, cells[i + k], items + (i + k) * size, size, has_lines);
    }
    for (; i < count; i++)
        deal_item(&dealer, cells[i], items + i * size, size, has_lines);
}

UPS_INLINE void deal_sized(const ups_dealer *dealer, const uint16_t *cells, const char *items,
                           size_t count, size_t size)
{
    if (LINE % size == 0 && dealer->lines)
        deal_items(dealer, cells, items, count, size, true);
    else
        deal_items(dealer, cells, items, count, size, false);
}

static void deal(const ups_dealer *dealer, const uint16_t *cells, const char *items, size_t count)
{
    switch (dealer->size) {
    case 1:
        deal_sized(dealer, cells, items, count, 1);
        break;
    case 2:
        deal_sized(dealer, cells, items, count, 2);
        break;
    case 4:
        deal_sized(dealer, cells, items, count, 4);
        break;
    case 8:
        deal_sized(dealer, cells, items, count, 8);
        break;
    case 12:
        deal_sized(dealer, cells, items, count, 12);
        break;
    case 16:
        deal_sized(dealer, cells, items, count, 16);
        break;
    default:
        deal_items(dealer, cells, items, count, dealer->size, false);
        break;
    }
}

static void finish(const ups_dealer *dealer)
{
    if (!dealer->lines)
        return;
    for (size_t bucket = 0; bucket < dealer->buckets; bucket++)
        if ((uintptr_t)dealer->ends[bucket] % LINE != 0)
            write_part(*dealer, bucket, dealer->ends[bucket]);
    UPS_THIS_LEVEL(ups_level).finish_streaming();
}

const ups_deal_loops UPS_THIS_LEVEL(ups_deal_loops) = {deal, finish};
