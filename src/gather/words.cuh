/* Items move in words: the widest accesses that their size and addresses allow. */
#ifndef UPS_GATHER_WORDS_CUH
#define UPS_GATHER_WORDS_CUH

#include "cuda/count.cuh"
#include "gather/gather_launch.h"

/*
 * Calls `move` with the word's size as a constant, after the other arguments. As a loop, this would
 * not be unrolled.
 */
#define UPS_FOR_WORD(bytes, move, ...)                                                             \
    (UPS_ITEM_BYTES % 16 == 0 && (bytes) == 16 ? move(__VA_ARGS__, 16)                             \
     : UPS_ITEM_BYTES % 8 == 0 && (bytes) == 8 ? move(__VA_ARGS__, 8)                              \
     : UPS_ITEM_BYTES % 4 == 0 && (bytes) == 4 ? move(__VA_ARGS__, 4)                              \
     : UPS_ITEM_BYTES % 2 == 0 && (bytes) == 2 ? move(__VA_ARGS__, 2)                              \
                                               : move(__VA_ARGS__, 1))

/* What is used once is marked so, which leaves the cache to the array that the indices name. */
#define UPS_LOAD(type, from, once) ((once) ? __ldcs((const type *)(from)) : *(const type *)(from))
#define UPS_STORE(type, to, value, once)                                                           \
    ((once) ? __stcs((type *)(to), (type)(value)) : (void)(*(type *)(to) = (type)(value)))

UPS_INLINE uint4 ups_load_word(const char *from, uint32_t bytes, bool once)
{
    if (bytes == 16)
        return UPS_LOAD(uint4, from, once);
    if (bytes == 8) {
        const uint2 pair = UPS_LOAD(uint2, from, once);
        return make_uint4(pair.x, pair.y, 0, 0);
    }
    return make_uint4(bytes == 4   ? UPS_LOAD(uint32_t, from, once)
                      : bytes == 2 ? UPS_LOAD(uint16_t, from, once)
                                   : UPS_LOAD(uint8_t, from, once),
                      0, 0, 0);
}

UPS_INLINE void ups_store_word(char *to, uint4 word, uint32_t bytes, bool once)
{
    if (bytes == 16)
        UPS_STORE(uint4, to, word, once);
    else if (bytes == 8)
        UPS_STORE(uint2, to, make_uint2(word.x, word.y), once);
    else if (bytes == 4)
        UPS_STORE(uint32_t, to, word.x, once);
    else if (bytes == 2)
        UPS_STORE(uint16_t, to, word.x, once);
    else
        UPS_STORE(uint8_t, to, word.x, once);
}

/* It has a barrier. */
UPS_INLINE void ups_report_skipping(ups_launch launch, bool skipped)
{
    if (__syncthreads_or(skipped) && threadIdx.x == 0)
        ups_report(launch.fault, UPS_FAULT_INDEX);
}

#endif
