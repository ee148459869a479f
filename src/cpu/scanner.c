#include "cpu/scanner.h"

enum { LINE_BYTES = 64 };

ups_scanner ups_new_scanner(const ups_pipeline *pipeline, bool exclusive, bool reverse)
{
    /* See ups_loops.scan and ups_level.loops for what the built-in loops can read and write. */
    const ups_operator *op = pipeline->op;
    const bool needs_buffers = op->op != UPS_CUSTOM && op->components > 1;
    const bool narrows = pipeline->on_input && op->in.type == UPS_F32 && op->acc.type == UPS_F64;
    const bool reads =
        pipeline->on_input && !needs_buffers && (!narrows || op->out.type == UPS_F32);
    const bool writes =
        !needs_buffers && ((narrows && reads) || ups_same_bits(op->acc.type, op->out.type));
    return (ups_scanner){pipeline, exclusive, reverse, reads, writes};
}

static void scan_block(const ups_scanner *scanner, ups_scanning *scanning, char *out,
                       const ups_call *call, ups_range items, size_t done)
{
    const ups_pipeline *pipeline = scanner->pipeline;
    const ups_operator *op = pipeline->op;
    ups_buffer read;
    ups_buffer scanned;
    const ups_block input = ups_pipeline_input(pipeline, call, items.first, items.count);
    const ups_block block =
        scanner->reads_input ? input
                             : ups_pipeline_buffer(pipeline, call, items.first, items.count, &read);
    if (!scanner->reads_input && scanning->lead != 0)
        for (size_t at = 0; at < items.count * op->in_size; at += LINE_BYTES)
            __builtin_prefetch((const char *)input.in + scanning->lead + at, 0, 2);
    const ups_scan_step step = {
        .out = scanner->writes_output && !scanning->streams ? out : scanned.bytes,
        .carry = &scanning->carry,
        .carries = scanning->carries,
        .exclusive = scanner->exclusive,
        .reverse = scanner->reverse,
        .upcoming = (const char *)block.in + (scanner->reads_input ? scanning->lead : 0),
        .heads = scanning->heads ? scanning->heads + done / 8 : NULL,
        .fresh = scanning->fresh,
    };
    (scanner->reads_input ? pipeline->on_input : pipeline->on_accumulators)->scan(&step, &block);
    scanning->carries = true;

    if (!scanner->writes_output)
        ups_pipeline_convert(pipeline, scanning->streams ? read.bytes : out, op->out, scanned.bytes,
                             op->acc, items.count);
    if (scanning->streams)
        pipeline->cpu->level->stream(out, scanner->writes_output ? scanned.bytes : read.bytes,
                                     items.count * op->out_size);
}

void ups_scan_range(const ups_scanner *scanner, ups_scanning *scanning, char *out,
                    const ups_call *call, ups_range items)
{
    const ups_pipeline *pipeline = scanner->pipeline;
    const size_t out_size = pipeline->op->out_size;
    const bool buffered = !scanner->reads_input || !scanner->writes_output || scanning->streams;
    const size_t size = buffered ? pipeline->buffer_items : items.count;
    for (size_t done = 0; done < items.count; done += size) {
        const size_t count = ups_min(size, items.count - done);
        const size_t at = scanner->reverse ? items.count - done - count : done;
        scan_block(scanner, scanning, out + at * out_size, call,
                   (ups_range){items.first + at, count}, done);
    }
}
