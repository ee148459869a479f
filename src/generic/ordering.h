/*
 * Keys as unsigned numbers that rise in a sort's order. A key comes in the low bits of a word, with
 * zeros above it, and so does each result. With a constant ordering, all that it does not need
 * folds away.
 *
 * A key's ordinal is what a stable sort compares: it has `end_bit - first_bit` bits, and is the
 * same for both zeros, and for all NaNs. Its code has all the key's bits and can be decoded, so a
 * sort of bare keys may move codes alone. Codes order -0 below +0, and NaNs, last, by their bits.
 */
#ifndef UPS_GENERIC_ORDERING_H
#define UPS_GENERIC_ORDERING_H

#include "generic/prelude.h"

typedef struct ups_ordering {
    uint64_t sign;     /* The top bit of a signed integer or a float, and otherwise 0. */
    uint64_t infinity; /* A float's bits for it, and otherwise 0. */
    uint64_t reversal; /* All the key's bits if the sort descends, and otherwise 0. */
    uint64_t mask;     /* All the bits of an ordinal. */
    int first_bit;
} ups_ordering;

UPS_INLINE ups_ordering ups_ordering_of(int key_bits, bool has_sign, uint64_t infinity,
                                        bool descending, int first_bit, int end_bit)
{
    const ups_ordering order = {(uint64_t)has_sign << (key_bits - 1), infinity,
                                descending ? UINT64_MAX >> (64 - key_bits) : 0,
                                UINT64_MAX >> (64 - (end_bit - first_bit)), first_bit};
    return order;
}

/*
 * Flipping a negative float's every bit, and another's sign, leaves the negative NaNs below
 * -infinity. A code then subtracts their number, which wraps them around to the top.
 */
#define UPS_DEFINE_ORDERING(bits, word_t)                                                          \
    UPS_INLINE word_t ups_ordinal_##bits(word_t key, ups_ordering order)                           \
    {                                                                                              \
        const word_t sign = (word_t)order.sign;                                                    \
        const word_t magnitude = key & (sign - 1);                                                 \
        const word_t number = key & sign ? sign - magnitude : sign + magnitude;                    \
        const word_t real = magnitude > (word_t)order.infinity ? sign | (sign - 1) : number;       \
        if (order.infinity)                                                                        \
            return real ^ (word_t)order.reversal;                                                  \
        return (key ^ (word_t)(order.sign ^ order.reversal)) >> order.first_bit &                  \
               (word_t)order.mask;                                                                 \
    }                                                                                              \
                                                                                                   \
    UPS_INLINE word_t ups_encode_##bits(word_t key, ups_ordering order)                            \
    {                                                                                              \
        const word_t sign = (word_t)order.sign;                                                    \
        const word_t all = sign | (sign - 1);                                                      \
        const word_t nans = sign - 1 - (word_t)order.infinity;                                     \
        if (order.infinity)                                                                        \
            return (((key ^ (key & sign ? all : sign)) - nans) & all) ^ (word_t)order.reversal;    \
        return key ^ (word_t)(order.sign ^ order.reversal);                                        \
    }                                                                                              \
                                                                                                   \
    UPS_INLINE word_t ups_decode_##bits(word_t code, ups_ordering order)                           \
    {                                                                                              \
        const word_t sign = (word_t)order.sign;                                                    \
        const word_t all = sign | (sign - 1);                                                      \
        const word_t nans = sign - 1 - (word_t)order.infinity;                                     \
        const word_t flipped = ((code ^ (word_t)order.reversal) + nans) & all;                     \
        if (order.infinity)                                                                        \
            return flipped ^ (flipped & sign ? sign : all);                                        \
        return code ^ (word_t)(order.sign ^ order.reversal);                                       \
    }

UPS_DEFINE_ORDERING(32, uint32_t)
UPS_DEFINE_ORDERING(64, uint64_t)

#endif
