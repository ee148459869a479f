/*
 * Decompression, of a frame or of arrays. The host plans all the work from the two lengths that the
 * caller gives, and the steps check the data against those.
 */
#include "generic/frame.h"
#include "runtime/entry.h"
#include "text/codec.h"

#include <string.h>

ups_status ups_frame_describe(const void *header, size_t bytes, ups_frame_info *info)
{
    UPS_REQUIRE(info);
    ups_header read;
    if (bytes < sizeof read)
        return ups_fail_fault(UPS_FAULT_CUT);
    UPS_REQUIRE(header);
    memcpy(&read, header, sizeof read);
    const ups_fault fault = ups_judge_header(&read);
    if (fault)
        return ups_fail_fault(fault);
    *info = (ups_frame_info){.version = read.version,
                             .original_bytes = read.data_bytes,
                             .frame_bytes = sizeof read + read.body_bytes,
                             .checksum = read.data_checksum};
    return UPS_OK;
}

static ups_status init(ups_plan_base *base, const void *given)
{
    ups_codec *codec = (ups_codec *)base;
    const ups_compress_desc *desc = given;
    UPS_TRY(ups_codec_init(codec, desc, true));
    return ups_text_plan_finish(&codec->text, desc->capacity);
}

static const ups_plan_class class = {"decompress", sizeof(ups_codec), ups_text_plan_destroy,
                                     ups_codec_workspace_size};

ups_status ups_plan_decompress(ups_plan *plan, ups_device *device, const ups_compress_desc *desc)
{
    return ups_enter_planning(plan, device, &class, __func__, init, desc);
}

static ups_status undo_transforms(ups_job *job, const ups_coding_step *step, ups_workspace room)
{
    const ups_codec *codec = (const ups_codec *)job->plan;
    ups_transform_args transform = {step->symbols, step->symbols, step->count, job->stream,
                                    .workspace = room};
    UPS_TRY(ups_move_to_front_with(codec->move_to_front, &transform));
    transform.index = step->index;
    const ups_status status = ups_bwt_with(codec->bwt, &transform);
    return status == UPS_ERROR_DATA ? ups_fail_fault(UPS_FAULT_DAMAGE) : status;
}

static ups_status work(ups_job *job, const void *given)
{
    ups_workspace room;
    ups_coding_step step = ups_bind_coding(job, given, &room);
    const size_t body_bytes = step.frame_bytes - UPS_HEADER_BYTES;
    step.is_stored = step.frame ? body_bytes == step.count : step.count == 0;
    if (step.frame)
        UPS_TRY(ups_start_checksum(job, step.body_parts, step.frame + UPS_HEADER_BYTES, body_bytes,
                                   NULL));
    UPS_TRY(ups_take(job, UPS_STEP_open_code, &step, 1, NULL, 0));
    if (job->is_direct && step.book->fault)
        return ups_fail_fault((ups_fault)step.book->fault);
    UPS_TRY(
        ups_take(job, UPS_STEP_read_block, &step, ups_blocks_in(step.count), NULL, UPS_BLOCK_COST));
    if (!step.is_stored)
        UPS_TRY(undo_transforms(job, &step, room));
    if (step.frame)
        UPS_TRY(ups_start_checksum(job, step.data_parts, step.original, step.count, NULL));
    return ups_take(job, UPS_STEP_judge, &step, 1, NULL, 0);
}

static ups_status run(ups_plan_base *base, const void *given)
{
    const ups_compress_args *args = given;
    UPS_TRY(ups_check_reserved("args", args->reserved));
    if (args->size)
        return ups_fail(UPS_ERROR_ARGUMENT, "`size` is only for ups_compress_with");
    if (args->in_bytes < UPS_HEADER_BYTES ||
        !ups_lengths_agree(args->out_bytes, args->in_bytes - UPS_HEADER_BYTES))
        return ups_fail_fault(UPS_FAULT_CUT);
    const ups_request request = {
        .work = work,
        .args = &(ups_coding){args->out, args->out_bytes, (uint8_t *)args->in,
                              .frame_bytes = args->in_bytes},
        .count = args->out_bytes,
        .stream = args->stream,
        .workspace = &args->workspace,
        .arrays = {{{"out", args->out, args->out_bytes}, 1}, {{"in", args->in, args->in_bytes}, 1}},
        .outputs = 1,
    };
    return ups_run_request(base, &request);
}

ups_status ups_decompress_with(ups_plan plan, const ups_compress_args *args)
{
    return ups_enter_run(plan, class.kind, "ups_decompress", run, args);
}

ups_status ups_decompress(ups_plan plan, void *out, size_t out_bytes, const void *in,
                          size_t in_bytes, ups_stream stream)
{
    return ups_decompress_with(
        plan, &(ups_compress_args){out, out_bytes, in, in_bytes, .stream = stream});
}

static ups_status run_on_arrays(ups_plan_base *base, const void *coding)
{
    return ups_run_on_arrays(base, work, coding);
}

ups_status ups_decompress_arrays(ups_plan plan, void *out, const ups_coded_arrays *in, size_t count,
                                 ups_stream stream)
{
    UPS_REQUIRE(in);
    return ups_enter_run(plan, class.kind, __func__, run_on_arrays,
                         &(ups_coding){out, count, .arrays = in, .stream = stream});
}
