/* What compression and decompression share: the transforms, the scratch, and the checksums. */
#ifndef UPS_TEXT_CODEC_H
#define UPS_TEXT_CODEC_H

#include "text/job.h"

#include <upsweep/compress.h>

typedef struct ups_codec {
    ups_text_plan text;
    ups_plan bwt, move_to_front;
    ups_plan histogram, block_scan; /* Only to compress. */
} ups_codec;

/* A run in either direction, on a frame or on arrays. */
typedef struct ups_coding {
    uint8_t *original;
    size_t count;
    uint8_t *frame;
    size_t frame_bytes;
    const ups_coded_arrays *arrays;
    ups_stream stream; /* With arrays. */
} ups_coding;

enum { UPS_BLOCK_COST = 16 * UPS_BLOCK_SYMBOLS };

ups_status ups_codec_init(ups_codec *codec, const ups_compress_desc *desc, bool inverse);
size_t ups_codec_workspace_size(const ups_plan_base *plan, size_t count);

/* Binds the steps' arguments, and gives the children's room. */
ups_coding_step ups_bind_coding(const ups_job *job, const ups_coding *coding, ups_workspace *room);

/* `count_at` is optional, and `count` then bounds it. */
ups_status ups_start_checksum(ups_job *job, uint32_t *parts, const uint8_t *bytes, size_t count,
                              const uint64_t *count_at);

/* Does the `work` on `count` original bytes and on arrays, which it either writes or reads. */
ups_status ups_run_on_arrays(ups_plan_base *plan, ups_status (*work)(ups_job *, const void *),
                             const ups_coding *coding);

#endif
