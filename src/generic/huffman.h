/* Huffman codes: made from counts or from lengths, written and read. */
#ifndef UPS_GENERIC_HUFFMAN_H
#define UPS_GENERIC_HUFFMAN_H

#include "generic/frame.h"

/* There is one more leaf than symbols, of weight 1, so that no code is empty. */
#define UPS_LEAVES (UPS_SYMBOLS + 1)

UPS_INLINE uint32_t ups_length_of(uint64_t code)
{
    return (uint8_t)code;
}

/* As numbers, these order a tree's nodes: by weight, then by height, then by tag. */
UPS_INLINE uint64_t ups_tree_node(uint64_t weight, uint64_t height, uint64_t tag, uint64_t id)
{
    return weight << 28 | height << 20 | tag << 10 | id;
}

/* Joins the least two nodes until one is left. A link is twice the parent's id, plus the bit. */
UPS_INLINE void ups_grow_tree(uint16_t *links, const uint64_t *leaves, uint32_t leaf_count,
                              uint64_t *parents)
{
    uint32_t next_leaf = 0;
    uint32_t next_parent = 0;
    for (uint32_t made = 0; made + 1 < leaf_count; made++) {
        uint64_t pair[2];
        for (uint32_t bit = 0; bit < 2; bit++) {
            const bool takes_leaf =
                next_parent == made ||
                (next_leaf < leaf_count && leaves[next_leaf] < parents[next_parent]);
            pair[bit] = takes_leaf ? leaves[next_leaf++] : parents[next_parent++];
            links[pair[bit] & 1023] = (uint16_t)(2 * (UPS_LEAVES + made) + bit);
        }
        const uint8_t heights[] = {(uint8_t)(pair[0] >> 20), (uint8_t)(pair[1] >> 20)};
        const uint64_t parent =
            ups_tree_node((pair[0] >> 28) + (pair[1] >> 28),
                          (heights[0] > heights[1] ? heights[0] : heights[1]) + 1U,
                          pair[0] >> 10 & 1023, UPS_LEAVES + made);
        uint32_t at = made;
        for (; at > next_parent && parents[at - 1] > parent; at--)
            parents[at] = parents[at - 1];
        parents[at] = parent;
    }
}

/* CUDPP's code. The counts add up to at most 2^31, so no code passes UPS_LONGEST_CODE bits. */
UPS_INLINE void ups_code_from_counts(uint64_t *codes, const uint32_t *counts)
{
    UPS_CREW_LOCAL uint64_t leaves[UPS_LEAVES];
    UPS_CREW_LOCAL uint64_t others[UPS_LEAVES];
    UPS_CREW_LOCAL uint16_t links[2 * UPS_LEAVES];
    uint32_t leaf_count = 0;
    UPS_EACH (s, UPS_LEAVES) {
        const uint32_t weight = s < UPS_SYMBOLS ? counts[s] : 1;
        others[s] = weight ? ups_tree_node(weight, 0, s, s) : UINT64_MAX;
        leaf_count += weight > 0;
    }
    leaf_count = ups_crew_sum(leaf_count);
    ups_crew_meet();
    UPS_EACH (s, UPS_LEAVES) {
        if (others[s] == UINT64_MAX)
            continue;
        uint32_t less = 0;
        for (uint32_t k = 0; k < UPS_LEAVES; k++)
            less += others[k] < others[s];
        leaves[less] = others[s];
    }
    ups_crew_meet();
    if (UPS_LEADS)
        ups_grow_tree(links, leaves, leaf_count, others);
    ups_crew_meet();
    UPS_EACH (s, UPS_SYMBOLS) {
        uint64_t bits = 0;
        uint32_t length = 0;
        for (uint32_t id = s; counts[s] && id != UPS_LEAVES + leaf_count - 2; length++) {
            bits = bits >> 1 | (uint64_t)(links[id] & 1) << 63;
            id = links[id] / 2;
        }
        codes[s] = bits | length;
    }
    ups_crew_meet();
}

/* The canonical code, ordered by length and then by symbol. False if there is no such code. */
UPS_INLINE bool ups_code_from_lengths(uint64_t *codes, const uint8_t *lengths)
{
    uint32_t is_bad = 0;
    UPS_EACH (s, UPS_SYMBOLS)
        is_bad |= lengths[s] > UPS_LONGEST_CODE;
    if (ups_crew_or(is_bad))
        return false;
    const uint64_t whole = (uint64_t)1 << UPS_LONGEST_CODE;
    UPS_EACH (s, UPS_SYMBOLS) {
        const uint32_t length = lengths[s];
        uint64_t taken = 0;
        for (uint32_t k = 0; length && k < UPS_SYMBOLS; k++)
            taken += lengths[k] && lengths[k] < length + (k < s) ? whole >> lengths[k] : 0;
        is_bad |= taken >= whole;
        codes[s] = taken << (64 - UPS_LONGEST_CODE) | length;
    }
    ups_crew_meet();
    return !ups_crew_or(is_bad);
}

UPS_INLINE void ups_fill_quick_table(ups_codebook *book)
{
    UPS_EACH (k, 1 << UPS_QUICK_BITS)
        book->quick[k] = 0;
    ups_crew_meet();
    for (uint32_t s = 0; s < UPS_SYMBOLS; s++) {
        const uint32_t length = ups_length_of(book->codes[s]);
        uint16_t *first = book->quick + (book->codes[s] >> (64 - UPS_QUICK_BITS));
        UPS_EACH (k, length && length <= UPS_QUICK_BITS ? 1U << (UPS_QUICK_BITS - length) : 0)
            first[k] = (uint16_t)(length << 8 | s);
    }
}

/* Fills words from their top bit down, and the last one up with zeros. */
UPS_INLINE void ups_encode_symbols(uint8_t *words, const uint64_t *codes, const uint8_t *symbols,
                                   uint32_t count)
{
    uint64_t held = 0;
    uint32_t filled = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t code = codes[symbols[i]];
        const uint64_t bits = code >> 8 << 8;
        const uint32_t before = filled;
        held |= bits >> before;
        for (filled += ups_length_of(code); filled >= 32; filled -= 32, words += 4) {
            ups_store_4(words, (uint32_t)(held >> 32));
            held = filled == before + ups_length_of(code) ? bits << (32 - before) : held << 32;
        }
    }
    if (filled > 0)
        ups_store_4(words, (uint32_t)(held >> 32));
}

/* The 64 bits from bit `at` on. Zeros follow the last word. */
UPS_INLINE uint64_t ups_bits_at(const uint8_t *words, uint32_t word_count, uint32_t at)
{
    uint64_t near[3];
    for (uint32_t k = 0; k < 3; k++)
        near[k] = at / 32 + k < word_count ? ups_load_4(words + (size_t)4 * (at / 32 + k)) : 0;
    return (near[0] << 32 | near[1]) << at % 32 | near[2] << at % 32 >> 32;
}

/* As an entry of the quick table. Long codes are rare, so a plain search does for them. */
UPS_INLINE uint32_t ups_find_code(const uint64_t *codes, uint64_t bits)
{
    for (uint32_t s = 0; s < UPS_SYMBOLS; s++) {
        const uint32_t length = ups_length_of(codes[s]);
        if (length && (bits ^ codes[s]) >> (64 - length) == 0)
            return length << 8 | s;
    }
    return 0;
}

/* False unless the words hold just these symbols, and then zeros to the end of a word. */
UPS_INLINE bool ups_decode_symbols(uint8_t *symbols, uint32_t count, const ups_codebook *book,
                                   const uint8_t *words, uint32_t word_count)
{
    uint32_t at = 0;
    for (uint32_t i = 0; i < count;) {
        uint64_t bits = ups_bits_at(words, word_count, at);
        const uint32_t last_start = at + 64 - UPS_QUICK_BITS;
        uint32_t entry = book->quick[bits >> (64 - UPS_QUICK_BITS)];
        if (!entry && at / 32 < word_count)
            entry = ups_find_code(book->codes, bits);
        if (!entry)
            return false;
        do {
            symbols[i++] = (uint8_t)entry;
            at += entry >> 8;
            bits <<= entry >> 8;
            entry = book->quick[bits >> (64 - UPS_QUICK_BITS)];
        } while (entry && at <= last_start && i < count);
    }
    return (at + 31) / 32 == word_count && ups_bits_at(words, word_count, at) == 0;
}

#endif
