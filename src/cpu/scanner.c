#include "cpu/scanner.h"

#include <string.h>

enum { LINE_BYTES = 64 };

ups_scanner ups_new_scanner(const ups_pipeline *pipeline, bool exclusive, bool reverse)
{
    /* See ups_loops.scan and ups_level.loops for what the built-in loops can read and write. */
    const ups_operator *op = pipeline->op;
    const bool widens = !ups_same_bits(op->in.type, op->acc.type) && op->op != UPS_CUSTOM;
    const bool narrows = pipeline->on_input && op->in.type == UPS_F32 && op->acc.type == UPS_F64;
    const bool reads =
        narrows ? op->out.type == UPS_F32 : pipeline->on_input && !(widens && op->components > 1);
    const bool writes = (narrows && reads) || ups_same_bits(op->acc.type, op->out.type);
    return (ups_scanner){pipeline, exclusive, reverse, reads, writes};
}

static void scan_block(const ups_scanner *scanner, ups_scanning *scanning, char *out, bool direct,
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
        .out = direct ? out : scanned.bytes,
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
    else if (scanner->writes_output && !direct)
        memcpy(out, scanned.bytes, items.count * op->out_size);
}

void ups_scan_range(const ups_scanner *scanner, ups_scanning *scanning, char *out,
                    const ups_call *call, ups_range items)
{
    const ups_pipeline *pipeline = scanner->pipeline;
    const ups_operator *op = pipeline->op;
    /* Built-in loops spill past an interleaved item, which in place would overwrite the next. */
    const bool spills = scanner->reads_input && op->op != UPS_CUSTOM && op->components > 1 &&
                        out == ups_pipeline_input(pipeline, call, items.first, items.count).in;
    const bool direct = scanner->writes_output && !scanning->streams && !spills;
    size_t size = pipeline->buffer_items;
    if (scanner->reads_input && scanner->writes_output)
        size = direct ? items.count : UPS_BLOCK_BYTES / op->out_size / 16 * 16;
    for (size_t done = 0; done < items.count; done += size) {
        const size_t count = ups_min(size, items.count - done);
        const size_t at = scanner->reverse ? items.count - done - count : done;
        scan_block(scanner, scanning, out + at * op->out_size, direct, call,
                   (ups_range){items.first + at, count}, done);
    }
}
