/* A frame's header and checksums, as docs/frames.md defines them. None of this may ever change. */
#ifndef UPS_GENERIC_FRAME_H
#define UPS_GENERIC_FRAME_H

#include "generic/fault.h"
#include "text/steps_launch.h"

#define UPS_FRAME_MAGIC   0x5a505589U /* 0x89, "UPZ" */
#define UPS_FRAME_VERSION 1
#define UPS_HEADER_WORDS  10
#define UPS_HEADER_BYTES  40
#define UPS_LONGEST_DATA  0x80000000U
#define UPS_LONGEST_CODE  48

typedef enum ups_method { UPS_STORED, UPS_CODED } ups_method;

/* Little-endian, like every device that the library runs on. */
typedef struct ups_header {
    uint32_t magic;
    uint16_t version, method;
    uint64_t data_bytes, body_bytes;
    uint32_t index;
    uint32_t data_checksum, body_checksum, header_checksum;
} ups_header;

_Static_assert(sizeof(ups_header) == UPS_HEADER_BYTES, "the header has no padding");

/* A CRC is a polynomial modulo the generator. The top bit stands for 1, and the next for x. */
#define UPS_X_TO_0    0x80000000U
#define UPS_X_TO_8    0x00800000U
#define UPS_X_TO_32   0xedb88320U
#define UPS_X_TO_1024 0xd7bbfe6aU

UPS_INLINE uint32_t ups_times_x(uint32_t a)
{
    return a >> 1 ^ (-(a & 1) & UPS_X_TO_32);
}

/* Takes in more bytes, without the inversions at a checksum's start and end. */
UPS_INLINE uint32_t ups_extend_crc(uint32_t crc, const uint8_t *bytes, size_t count)
{
#ifdef __CUDACC__
#pragma unroll 1 /* Unrolled after a test of the magic, CUDA 13.0's ptxas folds it wrongly. */
#endif
    for (size_t i = 0; i < count; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = ups_times_x(crc);
    }
    return crc;
}

UPS_INLINE uint32_t ups_header_checksum(const ups_header *header)
{
    return ~ups_extend_crc(UINT32_MAX, (const uint8_t *)header, UPS_HEADER_BYTES - 4);
}

UPS_INLINE uint64_t ups_blocks_in(uint64_t count)
{
    return (count + UPS_CODED_SYMBOLS - 1) / UPS_CODED_SYMBOLS;
}

/* A coded body has the code's lengths, each block's end, and the blocks' words. */
UPS_INLINE uint64_t ups_coded_body_bytes(uint64_t count, uint64_t words)
{
    return UPS_SYMBOLS + 4 * (ups_blocks_in(count) + words);
}

/* No code is shorter than a bit, which bounds what a frame can make its reader allocate. */
UPS_INLINE uint64_t ups_least_coded_bytes(uint64_t count)
{
    return ups_coded_body_bytes(count, (count + 31) / 32);
}

UPS_INLINE bool ups_lengths_agree(uint64_t data_bytes, uint64_t body_bytes)
{
    return data_bytes <= UPS_LONGEST_DATA &&
           (body_bytes == data_bytes || (body_bytes < data_bytes && body_bytes % 4 == 0 &&
                                         body_bytes >= ups_least_coded_bytes(data_bytes)));
}

UPS_INLINE ups_fault ups_judge_header(const ups_header *header)
{
    if (header->magic != UPS_FRAME_MAGIC || header->header_checksum != ups_header_checksum(header))
        return UPS_FAULT_FRAME;
    if (header->version > UPS_FRAME_VERSION)
        return UPS_FAULT_VERSION;
    const bool is_coded = header->body_bytes < header->data_bytes;
    const bool is_sound = header->version == UPS_FRAME_VERSION &&
                          header->method == (is_coded ? UPS_CODED : UPS_STORED) &&
                          ups_lengths_agree(header->data_bytes, header->body_bytes) &&
                          header->index < (is_coded ? header->data_bytes : 1);
    return is_sound ? UPS_FAULT_NONE : UPS_FAULT_FRAME;
}

#endif
