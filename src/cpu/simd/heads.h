/*
 * The lane masks of a segmented scan, worked out for many vectors at once. The scan then loads each
 * from memory, which costs it far less than deriving it from the vector's heads.
 */
#ifndef UPS_CPU_SIMD_HEADS_H
#define UPS_CPU_SIMD_HEADS_H

#include "generic/prelude.h"

#include <string.h>

enum { UPS_MASKED_ITEMS = 2048, UPS_MASK_WORDS = UPS_MASKED_ITEMS / 64, UPS_LOG_STEPS = 4 };

/* Each has a bit for each item, in the order of the work. */
typedef struct ups_head_masks {
    _Alignas(64) uint64_t heads[UPS_MASK_WORDS];
    /* For each log step: the lanes that reach back within their vector, and past no head. */
    uint64_t open[UPS_LOG_STEPS][UPS_MASK_WORDS];
    uint64_t before_head[UPS_MASK_WORDS];
    uint64_t headless[UPS_MASK_WORDS]; /* All lanes of a vector with no head. */
} ups_head_masks;

static void ups_mask_heads(ups_head_masks *masks, const uint8_t *heads, size_t count, int lanes)
{
    const uint64_t firsts = UINT64_MAX / ((1U << lanes) - 1);
    memset(masks->heads, 0, sizeof masks->heads);
    memcpy(masks->heads, heads, (count + 7) / 8);
    for (size_t word = 0; word < (count + 511) / 512 * 8; word++) {
        uint64_t open = ~(masks->heads[word] | firsts);
        uint64_t past = masks->heads[word];
#pragma GCC unroll 4
        for (int step = 0; step < UPS_LOG_STEPS; step++) {
            masks->open[step][word] = open;
            past |= past << (1 << step) & open;
            open &= open << (1 << step);
        }
        const uint64_t any = past >> (lanes - 1) & firsts;
        masks->before_head[word] = ~past;
        masks->headless[word] = ~((any << lanes) - any);
    }
}

/* The bits of vector `k`. Those beyond its `lanes` may be anything. */
UPS_INLINE unsigned ups_mask_at(const uint64_t *mask, size_t k, size_t lanes)
{
    const uint8_t *bytes = (const uint8_t *)mask;
#if defined(__AVX512F__)
    /* Compilers go by way of a general register, which takes the port that shuffles need. */
    if (lanes == 8) {
        uint8_t loaded;
        __asm__("kmovb %1, %0" : "=k"(loaded) : "m"(bytes[k]));
        return loaded;
    }
#endif
    if (lanes <= 8)
        return bytes[k / (8 / lanes)] >> k % (8 / lanes) * lanes;
    uint16_t two;
    memcpy(&two, bytes + 2 * k, sizeof two);
    return two;
}

/* The bits of the first `count` lanes, up to 16. */
UPS_INLINE unsigned ups_first_lanes(size_t count)
{
    static const uint16_t masks[] = {0,     0x1,    0x3,    0x7,    0xf,   0x1f,
                                     0x3f,  0x7f,   0xff,   0x1ff,  0x3ff, 0x7ff,
                                     0xfff, 0x1fff, 0x3fff, 0x7fff, 0xffff};
#if defined(__AVX512F__)
    uint16_t loaded;
    __asm__("kmovw %1, %0" : "=k"(loaded) : "m"(masks[count]));
    return loaded;
#else
    return masks[count];
#endif
}

#endif
