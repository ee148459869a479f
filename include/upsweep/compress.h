/*
 * Lossless compression: the Burrows-Wheeler transform, move-to-front, and Huffman coding in blocks.
 *
 * The result is a frame, which is one buffer that describes and checks itself, or else the separate
 * arrays that CUDPP gives. Every device writes the same bytes, and every later release reads them.
 * What text.h says of arrays, streams and scratch holds here too.
 */
#ifndef UPSWEEP_COMPRESS_H
#define UPSWEEP_COMPRESS_H

#include "text.h"

#ifdef __cplusplus
extern "C" {
#endif

#define UPS_FRAME_HEADER_BYTES 40   /**< A frame is never more than this longer than its data. */
#define UPS_BLOCK_SYMBOLS      4096 /**< Coded together, from a word's start. */

typedef struct ups_compress_desc {
    size_t capacity; /**< Original bytes that a GPU reserves scratch for. Default: 32,768. */
    uint64_t reserved[8];
} ups_compress_desc;

typedef struct ups_compress_args {
    void *out;
    size_t out_bytes;
    const void *in;
    size_t in_bytes;
    ups_stream stream;
    uint64_t *size;          /**< Only for ups_compress_with, which requires it. */
    ups_workspace workspace; /**< Sized for the number of original bytes. */
    uint64_t reserved[8];
} ups_compress_args;

UPS_API ups_status ups_plan_compress(ups_plan *plan, ups_device *device,
                                     const ups_compress_desc *desc);

/**
 * Writes the frame of `in` to `out`, which has room for `in_bytes + UPS_FRAME_HEADER_BYTES`, and
 * the frame's length to `*size`. That may be on the host or the device. On the host, the call waits
 * for the result and cannot be captured.
 */
UPS_API ups_status ups_compress(ups_plan plan, void *out, size_t out_bytes, uint64_t *size,
                                const void *in, size_t in_bytes, ups_stream stream);

UPS_API ups_status ups_compress_with(ups_plan plan, const ups_compress_args *args);

typedef struct ups_frame_info {
    int version;
    size_t original_bytes; /**< At most eight times `frame_bytes`. */
    size_t frame_bytes;    /**< With the header. */
    uint32_t checksum;     /**< The original's CRC-32, as zlib computes it. */
    uint64_t reserved[8];
} ups_frame_info;

/**
 * Reads a frame's header, of which `header` holds at least UPS_FRAME_HEADER_BYTES on the host.
 * Compare `frame_bytes` with the bytes at hand before making room for the original.
 *
 * @return UPS_ERROR_DATA if it is short, damaged, no frame, or of a later version.
 */
UPS_API ups_status ups_frame_describe(const void *header, size_t bytes, ups_frame_info *info);

UPS_API ups_status ups_plan_decompress(ups_plan *plan, ups_device *device,
                                       const ups_compress_desc *desc);

/**
 * Restores the original. `in_bytes` and `out_bytes` are the lengths that the header gives.
 *
 * A frame that is damaged, or has other lengths, is a fault (see ups_plan_check), and `out` then
 * holds junk. Time and scratch depend on the two lengths given, never on what the frame claims.
 */
UPS_API ups_status ups_decompress(ups_plan plan, void *out, size_t out_bytes, const void *in,
                                  size_t in_bytes, ups_stream stream);

UPS_API ups_status ups_decompress_with(ups_plan plan, const ups_compress_args *args);

/** The compressed form as CUDPP has it. All the arrays are on the device. */
typedef struct ups_coded_arrays {
    uint32_t *index;     /**< One word: that of the Burrows-Wheeler transform. */
    uint32_t *histogram; /**< 256 counts of the coded symbols, which determine the code. */
    uint32_t *offsets;   /**< For each block, where it starts in `words`. */
    uint32_t *words;     /**< For each block, the number of its code words, and then those. */
    size_t word_room;    /**< The length of `words`; to compress, ups_coded_word_bound or more. */
    uint32_t *size;      /**< One word: how many of `words` are used. */
    ups_workspace workspace;
    uint64_t reserved[8];
} ups_coded_arrays;

/** The most words that the blocks of `count` bytes can take. */
UPS_API size_t ups_coded_word_bound(size_t count);

/** Fills the arrays from `count` bytes, with a plan from ups_plan_compress. It never waits. */
UPS_API ups_status ups_compress_arrays(ups_plan plan, const ups_coded_arrays *out, const void *in,
                                       size_t count, ups_stream stream);

/**
 * Restores `count` bytes, with a plan from ups_plan_decompress. Arrays that cannot be decoded are a
 * fault, and `out` then holds junk. They have no checksum, so other damage can go unnoticed.
 */
UPS_API ups_status ups_decompress_arrays(ups_plan plan, void *out, const ups_coded_arrays *in,
                                         size_t count, ups_stream stream);

#ifdef __cplusplus
}
#endif

#endif
