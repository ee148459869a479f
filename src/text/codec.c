#include "text/codec.h"

#include "generic/frame.h"

_Static_assert(UPS_HEADER_BYTES == UPS_FRAME_HEADER_BYTES &&
                   UPS_CODED_SYMBOLS == UPS_BLOCK_SYMBOLS && UPS_LONGEST_DATA == UPS_MAX_TEXT,
               "kernels cannot read the public headers");

ups_status ups_codec_init(ups_codec *codec, const ups_compress_desc *desc, bool inverse)
{
    ups_text_plan *text = &codec->text;
    ups_device *device = text->base.device;
    const ups_transform_desc transform = {.inverse = inverse, .capacity = 1};
    UPS_TRY(ups_check_reserved("desc", desc->reserved));
    ups_plan_summarize(&text->base, "BWT, move-to-front and Huffman codes; frame version %d",
                       UPS_FRAME_VERSION);
    UPS_TRY(ups_adopt_made(text, &codec->bwt, ups_plan_bwt(&codec->bwt, device, &transform)));
    return ups_adopt_made(text, &codec->move_to_front,
                          ups_plan_move_to_front(&codec->move_to_front, device, &transform));
}

typedef struct layout {
    size_t book, symbols, ends, data_parts, body_parts, end; /* The children's room comes first. */
} layout;

static layout lay_out(const ups_codec *codec, size_t count)
{
    const size_t stretches = ups_divide_up(count, UPS_STRETCH_BYTES);
    layout at = {.end = ups_max(ups_max(ups_child_room(codec->bwt, count),
                                        ups_child_room(codec->move_to_front, count)),
                                ups_child_room(codec->block_scan, ups_blocks_in(count)))};
    at.book = ups_allot(&at.end, 1, sizeof(ups_codebook));
    at.symbols = ups_allot(&at.end, codec->histogram ? count : 0, 1);
    at.ends = ups_allot(&at.end, ups_blocks_in(count), sizeof(uint32_t));
    at.data_parts = ups_allot(&at.end, stretches, sizeof(uint32_t));
    at.body_parts = ups_allot(&at.end, stretches, sizeof(uint32_t));
    return at;
}

size_t ups_codec_workspace_size(const ups_plan_base *plan, size_t count)
{
    return lay_out((const ups_codec *)plan, count).end;
}

ups_coding_step ups_bind_coding(const ups_job *job, const ups_coding *coding, ups_workspace *room)
{
    const ups_codec *codec = (const ups_codec *)job->plan;
    const layout at = lay_out(codec, coding->count);
    ups_codebook *book = (ups_codebook *)(job->scratch + at.book);
    const ups_coded_arrays own = {.index = &book->index, .histogram = book->histogram};
    const ups_coded_arrays *arrays = coding->arrays ? coding->arrays : &own;
    *room = (ups_workspace){.memory = job->scratch, .bytes = at.book};
    return (ups_coding_step){
        .book = book,
        .symbols = codec->histogram ? (uint8_t *)job->scratch + at.symbols : coding->original,
        .original = coding->original,
        .count = coding->count,
        .ends = (uint32_t *)(job->scratch + at.ends),
        .frame = coding->frame,
        .frame_bytes = coding->frame_bytes,
        .data_parts = (uint32_t *)(job->scratch + at.data_parts),
        .body_parts = (uint32_t *)(job->scratch + at.body_parts),
        .size_sink = job->result,
        .index = arrays->index,
        .histogram = arrays->histogram,
        .offsets = arrays->offsets,
        .words = arrays->words,
        .size = arrays->size,
        .word_room = arrays->word_room,
        .fault = job->fault,
    };
}

ups_status ups_start_checksum(ups_job *job, uint32_t *parts, const uint8_t *bytes, size_t count,
                              const uint64_t *count_at)
{
    return ups_take(job, UPS_STEP_check_stretch,
                    &(ups_checksum_step){bytes, count, count_at, parts},
                    ups_divide_up(count, UPS_STRETCH_BYTES), NULL, 4 * UPS_STRETCH_BYTES);
}

/*
 * A Huffman code does no worse than one with 9 bits for the two rarest of its 257 leaves and 8 for
 * the others. That costs a block half a word, besides its count and its padding.
 */
size_t ups_coded_word_bound(size_t count)
{
    return count / 4 + 3 * ups_divide_up(count, UPS_BLOCK_SYMBOLS);
}

ups_status ups_run_on_arrays(ups_plan_base *plan, ups_status (*work)(ups_job *, const void *),
                             const ups_coding *coding)
{
    const size_t word = sizeof(uint32_t);
    const ups_coded_arrays *arrays = coding->arrays;
    const bool writes_arrays = ((const ups_codec *)plan)->histogram;
    UPS_TRY(ups_check_reserved("arrays", arrays->reserved));
    UPS_TRY(ups_check_count("word_room", arrays->word_room, word));
    const ups_request request = {
        .work = work,
        .args = coding,
        .count = coding->count,
        .stream = coding->stream,
        .workspace = &arrays->workspace,
        .arrays = {{{writes_arrays ? "in" : "out", coding->original, coding->count}, 1},
                   {{"index", arrays->index, word}, word},
                   {{"histogram", arrays->histogram, UPS_SYMBOLS * word}, word},
                   {{"offsets", arrays->offsets, ups_blocks_in(coding->count) * word}, word},
                   {{"words", arrays->words, arrays->word_room * word}, word},
                   {{"size", arrays->size, word}, word}},
        .outputs = writes_arrays ? UPS_MOST_ARRAYS : 1,
    };
    return ups_run_request(plan, &request);
}
