/* Compression, into a frame or into arrays. */
#include "generic/frame.h"
#include "runtime/entry.h"
#include "text/codec.h"

#include <upsweep/histogram.h>
#include <upsweep/scan.h>

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_codec *codec = (ups_codec *)base;
    const ups_compress_desc *desc = given;
    const ups_scan_desc scan = {.type = UPS_U32, .capacity = 1};
    UPS_TRY(ups_codec_init(codec, desc, false));
    UPS_TRY(ups_adopt_byte_histogram(&codec->text, &codec->histogram));
    UPS_TRY(ups_adopt_made(&codec->text, &codec->block_scan,
                           ups_plan_scan(&codec->block_scan, base->device, &scan)));
    return ups_text_plan_finish(&codec->text, desc->capacity);
}

static const ups_plan_class class = {"compress", sizeof(ups_codec), ups_text_plan_destroy,
                                     ups_codec_workspace_size};

ups_status ups_plan_compress(ups_plan *plan, ups_device *device, const ups_compress_desc *desc)
{
    return ups_enter_planning(plan, device, &class, __func__, init, desc);
}

/* Finds the symbols, their code, and where each block will end. */
static ups_status prepare_blocks(ups_job *job, const ups_coding_step *step, ups_workspace room)
{
    const ups_codec *codec = (const ups_codec *)job->plan;
    const size_t blocks = ups_blocks_in(step->count);
    ups_transform_args transform = {step->symbols, step->original, step->count,
                                    job->stream,   step->index,    .workspace = room};
    UPS_TRY(ups_bwt_with(codec->bwt, &transform));
    transform.in = step->symbols;
    transform.index = NULL;
    UPS_TRY(ups_move_to_front_with(codec->move_to_front, &transform));
    UPS_TRY(
        ups_histogram(codec->histogram, step->histogram, step->symbols, step->count, job->stream));
    UPS_TRY(ups_take(job, UPS_STEP_make_code, step, 1, NULL, 0));
    UPS_TRY(ups_take(job, UPS_STEP_measure_block, step, blocks, NULL, UPS_BLOCK_COST / 4));
    return ups_scan_with(codec->block_scan, &(ups_scan_args){step->ends, step->ends, blocks,
                                                             job->stream, .workspace = room});
}

static ups_status work(ups_job *job, const void *given)
{
    ups_workspace room;
    ups_coding_step step = ups_bind_coding(job, given, &room);
    step.is_stored = step.frame && step.count <= ups_least_coded_bytes(step.count);
    if (!step.is_stored)
        UPS_TRY(prepare_blocks(job, &step, room));
    UPS_TRY(ups_take(job, UPS_STEP_write_block, &step, ups_max(ups_blocks_in(step.count), 1), NULL,
                     UPS_BLOCK_COST));
    if (!step.frame)
        return UPS_OK;
    UPS_TRY(ups_start_checksum(job, step.data_parts, step.original, step.count, NULL));
    UPS_TRY(ups_start_checksum(job, step.body_parts, step.frame + UPS_HEADER_BYTES, step.count,
                               &step.book->body_bytes));
    return ups_take(job, UPS_STEP_seal_frame, &step, 1, NULL, 0);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    const ups_compress_args *args = given;
    const size_t room = args->in_bytes + UPS_HEADER_BYTES;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    if (args->out_bytes < room)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "`out` has %zu bytes, and needs %zu in case the input does not shrink",
                        args->out_bytes, room);
    const ups_request request = {
        .work = work,
        .args = &(ups_coding){(uint8_t *)args->in, args->in_bytes, args->out, .frame_bytes = room},
        .count = args->in_bytes,
        .stream = args->stream,
        .workspace = &args->workspace,
        .arrays = {{{"out", args->out, room}, 1}, {{"in", args->in, args->in_bytes}, 1}},
        .outputs = 1,
        .result = {{"size", args->size, sizeof *args->size}, sizeof *args->size},
    };
    return ups_run_request(base, &request);
}

ups_status ups_compress_with(ups_plan plan, const ups_compress_args *args)
{
    return ups_enter_run(plan, class.kind, "ups_compress", run, args);
}

ups_status ups_compress(ups_plan plan, void *out, size_t out_bytes, uint64_t *size, const void *in,
                        size_t in_bytes, ups_stream stream)
{
    return ups_compress_with(
        plan, &(ups_compress_args){out, out_bytes, in, in_bytes, stream, .size = size});
}

static ups_status run_on_arrays(ups_plan_base *base, const void *given)
{
    const ups_coding *coding = given;
    const size_t bound = ups_coded_word_bound(coding->count);
    if (coding->arrays->word_room < bound)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "word_room is %zu, and %zu bytes may need %zu; see ups_coded_word_bound",
                        coding->arrays->word_room, coding->count, bound);
    return ups_run_on_arrays(base, work, coding);
}

ups_status ups_compress_arrays(ups_plan plan, const ups_coded_arrays *out, const void *in,
                               size_t count, ups_stream stream)
{
    UPS_REQUIRE(out);
    return ups_enter_run(plan, class.kind, __func__, run_on_arrays,
                         &(ups_coding){(uint8_t *)in, count, .arrays = out, .stream = stream});
}
