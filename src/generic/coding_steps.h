/* The steps that code symbols in blocks and read them back, for frames and for CUDPP's arrays. */
#ifndef UPS_GENERIC_CODING_STEPS_H
#define UPS_GENERIC_CODING_STEPS_H

#include "generic/checksum_steps.h"
#include "generic/huffman.h"

UPS_INLINE uint8_t *ups_body(const ups_coding_step *step)
{
    return step->frame + UPS_HEADER_BYTES;
}

UPS_INLINE uint8_t *ups_end_of_block(const ups_coding_step *step, size_t block)
{
    return ups_body(step) + UPS_SYMBOLS + 4 * block;
}

UPS_INLINE uint8_t *ups_coded_word(const ups_coding_step *step, uint64_t word)
{
    return step->frame ? ups_body(step) + ups_coded_body_bytes(step->count, word)
                       : (uint8_t *)(step->words + word);
}

/* One unit. A frame's code has the lengths of CUDPP's, but is canonical. */
UPS_INLINE void ups_make_code(const ups_coding_step *step, size_t unit)
{
    UPS_CREW_LOCAL uint8_t lengths[UPS_SYMBOLS];
    uint64_t *codes = step->book->codes;
    ups_code_from_counts(codes, step->histogram);
    if (unit > 0 || !step->frame)
        return;
    UPS_EACH (s, UPS_SYMBOLS)
        lengths[s] = (uint8_t)ups_length_of(codes[s]);
    ups_crew_meet();
    ups_code_from_lengths(codes, lengths);
}

UPS_INLINE void ups_measure_block(const ups_coding_step *step, size_t block)
{
    const uint8_t *symbols = step->symbols + block * UPS_CODED_SYMBOLS;
    uint32_t bits = 0;
    UPS_EACH (i, ups_in_unit(step->count, block, UPS_CODED_SYMBOLS))
        bits += ups_length_of(step->book->codes[symbols[i]]);
    bits = ups_crew_sum(bits);
    if (UPS_LEADS)
        step->ends[block] = (bits + 31) / 32 + !step->frame;
}

/* The first unit also writes what all blocks share. It runs even if there are none. */
UPS_INLINE void ups_write_block(const ups_coding_step *step, size_t block)
{
    const uint64_t count = step->count;
    const size_t first = block * UPS_CODED_SYMBOLS;
    const uint32_t length = ups_in_unit(count, block, UPS_CODED_SYMBOLS);
    const uint32_t words = step->is_stored || count == 0 ? 0 : step->ends[ups_blocks_in(count) - 1];
    const uint64_t coded_bytes = ups_coded_body_bytes(count, words);
    const bool stores = step->frame && (step->is_stored || coded_bytes >= count);
    if (block == 0 && UPS_LEADS) {
        if (step->frame)
            step->book->body_bytes = stores ? count : coded_bytes;
        else
            *step->size = words;
    }
    if (length == 0)
        return;
    if (stores) {
        ups_crew_copy(ups_body(step) + first, step->original + first, length);
        return;
    }
    UPS_EACH (s, block == 0 && step->frame ? UPS_SYMBOLS : 0)
        ups_body(step)[s] = (uint8_t)ups_length_of(step->book->codes[s]);
    if (!UPS_LEADS)
        return;
    uint32_t start = block > 0 ? step->ends[block - 1] : 0;
    if (step->frame) {
        ups_store_4(ups_end_of_block(step, block), step->ends[block]);
    } else {
        step->offsets[block] = start++;
        step->words[start - 1] = step->ends[block] - start;
    }
    ups_encode_symbols(ups_coded_word(step, start), step->book->codes, step->symbols + first,
                       length);
}

/* One unit. */
UPS_INLINE void ups_seal_frame(const ups_coding_step *step, size_t unit)
{
    const uint64_t body_bytes = step->book->body_bytes;
    const bool is_coded = body_bytes < step->count;
    ups_header header = {
        .magic = UPS_FRAME_MAGIC,
        .version = UPS_FRAME_VERSION,
        .method = (uint16_t)(is_coded ? UPS_CODED : UPS_STORED),
        .data_bytes = step->count,
        .body_bytes = body_bytes,
        .index = is_coded ? *step->index : 0,
        .data_checksum = ups_checksum_of(step->data_parts, step->count),
        .body_checksum = ups_checksum_of(step->body_parts, body_bytes),
    };
    if (unit > 0 || !UPS_LEADS)
        return;
    header.header_checksum = ups_header_checksum(&header);
    memcpy(step->frame, &header, sizeof header);
    ups_send_word(step->size_sink, 0, (uint32_t)(UPS_HEADER_BYTES + body_bytes));
    ups_send_word(step->size_sink, 1, 0);
}

UPS_INLINE ups_fault ups_open_frame(const ups_coding_step *step)
{
    ups_header header;
    memcpy(&header, step->frame, sizeof header);
    const ups_fault fault = ups_judge_header(&header);
    if (fault)
        return fault;
    if (header.data_bytes != step->count ||
        header.body_bytes != step->frame_bytes - UPS_HEADER_BYTES)
        return UPS_FAULT_CUT;
    if (header.body_checksum != ups_checksum_of(step->body_parts, header.body_bytes))
        return UPS_FAULT_DAMAGE;
    if (step->is_stored)
        return UPS_FAULT_NONE;
    if (UPS_LEADS)
        step->book->index = header.index;
    const uint32_t words = ups_load_4(ups_end_of_block(step, ups_blocks_in(step->count) - 1));
    return ups_coded_body_bytes(step->count, words) == header.body_bytes &&
                   ups_code_from_lengths(step->book->codes, ups_body(step))
               ? UPS_FAULT_NONE
               : UPS_FAULT_DAMAGE;
}

UPS_INLINE ups_fault ups_open_arrays(const ups_coding_step *step)
{
    uint64_t sum = 0;
    for (uint32_t s = 0; s < UPS_SYMBOLS; s++)
        sum += step->histogram[s];
    if (sum != step->count || *step->size > step->word_room)
        return UPS_FAULT_DAMAGE;
    ups_code_from_counts(step->book->codes, step->histogram);
    return UPS_FAULT_NONE;
}

/* One unit. */
UPS_INLINE void ups_open_code(const ups_coding_step *step, size_t unit)
{
    if (unit == 0 && UPS_LEADS)
        step->book->index = 0;
    const ups_fault fault = step->frame ? ups_open_frame(step) : ups_open_arrays(step);
    if (UPS_LEADS)
        step->book->fault = fault;
    if (!fault && !step->is_stored)
        ups_fill_quick_table(step->book);
}

/* False if the block does not lie within the words. */
UPS_INLINE bool ups_find_block(const ups_coding_step *step, size_t block, uint64_t *start,
                               uint64_t *end)
{
    if (step->frame) {
        *start = block > 0 ? ups_load_4(ups_end_of_block(step, block - 1)) : 0;
        *end = ups_load_4(ups_end_of_block(step, block));
        return *start <= *end &&
               UPS_HEADER_BYTES + ups_coded_body_bytes(step->count, *end) <= step->frame_bytes;
    }
    *start = step->offsets[block] + (uint64_t)1;
    *end = *start <= *step->size ? *start + step->words[*start - 1] : *start;
    return *end <= *step->size;
}

/* A block that cannot be read becomes zeros, which later steps work through like any symbols. */
UPS_INLINE void ups_read_block(const ups_coding_step *step, size_t block)
{
    const size_t first = block * UPS_CODED_SYMBOLS;
    const uint32_t length = ups_in_unit(step->count, block, UPS_CODED_SYMBOLS);
    uint8_t *symbols = step->symbols + first;
    if (step->is_stored) {
        ups_crew_copy(symbols, ups_body(step) + first, length);
        return;
    }
    uint64_t start;
    uint64_t end;
    const bool is_read = UPS_LEADS && !step->book->fault &&
                         ups_find_block(step, block, &start, &end) &&
                         ups_decode_symbols(symbols, length, step->book,
                                            ups_coded_word(step, start), (uint32_t)(end - start));
    if (UPS_LEADS)
        step->ends[block] = is_read;
    if (!ups_crew_or(is_read))
        UPS_EACH (i, length)
            symbols[i] = 0;
}

/* One unit. It comes last, so its report replaces any by the children that junk has upset. */
UPS_INLINE void ups_judge(const ups_coding_step *step, size_t unit)
{
    uint32_t is_bad = 0;
    UPS_EACH (block, step->is_stored ? 0 : (uint32_t)ups_blocks_in(step->count))
        is_bad |= !step->ends[block];
    if (step->frame && !step->book->fault)
        is_bad |= ups_load_4(step->frame + offsetof(ups_header, data_checksum)) !=
                  ups_checksum_of(step->data_parts, step->count);
    is_bad = ups_crew_or(is_bad);
    if (unit == 0 && UPS_LEADS && (step->book->fault || is_bad))
        ups_report(step->fault,
                   step->book->fault ? (ups_fault)step->book->fault : UPS_FAULT_DAMAGE);
}

#endif
