/* Writes a chunk's outputs, once all that comes before it is known. */
#include "cpu/fill.h"
#include "segmented/chunk.h"

#include <string.h>

/* The number of a chunk's cuts that are below `place`. */
static size_t cuts_below(const ups_chunk *chunk, size_t low, size_t high, size_t place)
{
    while (low < high) {
        const size_t middle = (low + high) / 2;
        const bool below = chunk->cuts[middle] < place;
        low = below ? middle + 1 : low;
        high = below ? high : middle;
    }
    return low;
}

/* Short rows repeat a pattern, which marks a word at a time. `first` is the first head's bit. */
static void mark_rows(uint64_t *heads, size_t count, size_t first, size_t columns)
{
    uint64_t pattern = 0;
    for (size_t bit = 0; bit < 64; bit += columns)
        pattern |= (uint64_t)1 << bit;
    first %= columns; /* A head at the very start may be the cut of the chunk before. */
    const size_t drift = columns - 64 % columns;
    for (size_t word = 0; word <= count / 64; word++) {
        heads[word] = pattern << first;
        first = first + drift >= columns ? first + drift - columns : first + drift;
    }
    heads[count / 64] &= ((uint64_t)1 << count % 64) - 1;
}

void ups_scan_chunk(const ups_segments_job *job, const ups_chunk *chunk, const ups_partial *before,
                    ptrdiff_t lead)
{
    const ups_scanner *scanner = &job->plan->scanner;
    const ups_operator *op = &job->plan->segmented.op;
    const size_t columns = job->call->grid.columns;
    const bool is_pitched = job->call->grid.out_pitch != columns;
    const size_t size =
        is_pitched || job->call->grid.in_pitch != columns ? job->block_items : UPS_MOST_STEPS;
    ups_scanning scanning = {.carries = before->any,
                             .streams = job->streams,
                             .lead = lead,
                             .fresh = job->starts ? &job->start : NULL};
    memcpy(&scanning.carry, &before->sum, before->any ? op->acc_size : 0);
    ups_buffer packed[2];
    uint64_t heads[UPS_MOST_STEPS / 64 + 1];
    for (size_t index = 0; index * size < chunk->items.count; index++) {
        const ups_range items = ups_piece_of(chunk->items, size, index, scanner->reverse);
        /* In reverse, the item that starts a segment is the one below its cut. */
        const size_t origin = items.first - chunk->items.first + scanner->reverse;
        const size_t first = cuts_below(chunk, 0, chunk->count, origin);
        const size_t end = cuts_below(chunk, first, chunk->count, origin + items.count);
        scanning.heads = first < end ? memset(heads, 0, items.count / 8 + 2) : NULL;
        const size_t last = origin + items.count - 1;
        if (first < end && columns > 0 && columns < 64)
            mark_rows(heads, items.count,
                      scanner->reverse ? last - chunk->cuts[end - 1] : chunk->cuts[first] - origin,
                      columns);
        else if (first < end)
            job->loops->mark_heads(heads, items.count, chunk->cuts + first, end - first,
                                   scanner->reverse ? last : origin, scanner->reverse);

        const ups_call call = ups_packed_call(job, items, packed);
        char *out =
            is_pitched ? packed[1].bytes : (char *)job->call->out + items.first * op->out_size;
        ups_scan_range(scanner, &scanning, out, &call, items);
        if (is_pitched)
            ups_unpack_output(job, items, out);
    }
}

static bool are_singles(const uint16_t *at, size_t count)
{
    if ((size_t)(at[count] - at[0]) != count)
        return false;
    uint16_t empties = 0;
    for (size_t k = 0; k < count; k++)
        empties |= at[k] == at[k + 1];
    return !empties;
}

/* Segments of one item each, as distinct keys make, are a row that joins their starts. */
static void fold_singles(const ups_segments_job *job, char *totals, ups_block block)
{
    const ups_pipeline *pipeline = &job->plan->pipeline;
    ups_fill_items(pipeline->cpu, totals, &job->start, pipeline->op->acc_size, block.count);
    block.count *= block.components;
    ups_pipeline_loops(pipeline)->join_rows(&(ups_rows){.carry = totals, .count = 1}, &block);
}

/* Reduces `count` whole segments, which fit a block unless it is read in place. */
static void reduce_batch(const ups_segments_job *job, size_t origin, const uint16_t *at,
                         size_t segment, size_t count)
{
    const ups_pipeline *pipeline = &job->plan->pipeline;
    const ups_operator *op = pipeline->op;
    const ups_range items = {origin + at[0], at[count] - at[0]};
    ups_buffer packed[2];
    ups_buffer buffers[2];
    ups_buffer totals;
    ups_buffer seconds;
    const ups_call call = ups_packed_call(job, items, packed);
    const ups_block block =
        items.count > 0 ? ups_pipeline_read(pipeline, &call, items.first, items.count, buffers)
                        : (ups_block){.in = buffers, .components = op->components};
    const ups_cuts cuts = {at, count, &job->start, job->starts};
    if (job->starts && items.count == 0)
        ups_fill_items(pipeline->cpu, totals.bytes, &job->start, op->acc_size, count);
    else if (job->starts && are_singles(at, count))
        fold_singles(job, totals.bytes, block);
    else
        ups_pipeline_loops(pipeline)->fold_segments(totals.bytes, &block, &cuts);
    if (op->op == UPS_MINMAX)
        job->plan->highs.on_accumulators->fold_segments(seconds.bytes, &block, &cuts);
    for (size_t k = 0; ups_gives_index(op->op) && k < count; k++) {
        const ups_block one = {.in =
                                   (const char *)block.in + (size_t)(at[k] - at[0]) * op->acc_size,
                               .count = at[k + 1] - at[k],
                               .components = op->components};
        ups_pipeline_locate(pipeline, &one, totals.bytes + k * op->acc_size,
                            (int64_t *)seconds.bytes + k * op->components);
    }
    ups_write_results(job->plan, job->call,
                      &(ups_results){segment, count, totals.bytes, seconds.bytes, at, 0});
}

void ups_end_segment(const ups_segments_job *job, ups_partial *sum, size_t end, size_t number)
{
    const ups_operator *op = &job->plan->segmented.op;
    if (number == 0)
        return;
    if (end == sum->start) {
        reduce_batch(job, end, (const uint16_t[]){0, 0}, number - 1, 1);
        return;
    }
    void *second = sum->sum.bytes + ups_second_at(op);
    for (size_t c = 0; ups_gives_index(op->op) && c < op->components; c++)
        ((int64_t *)second)[c] -= (int64_t)sum->start;
    ups_write_results(job->plan, job->call,
                      &(ups_results){number - 1, 1, &sum->sum, second, NULL, end - sum->start});
}

void ups_reduce_between_cuts(const ups_segments_job *job, const ups_chunk *chunk,
                             size_t first_number)
{
    const size_t origin = chunk->items.first;
    const size_t most = ups_most_results(&job->plan->segmented.op);
    const size_t last = ups_min(chunk->count - 1, job->segments - first_number);
    for (size_t k = 0, end; k < last; k = end) {
        end = ups_min(k + most, last);
        if (!ups_reads_in_place(job))
            end = cuts_below(chunk, k, end + 1, chunk->cuts[k] + job->block_items + 1) - 1;
        if (end > k) {
            reduce_batch(job, origin, chunk->cuts + k, first_number + k, end - k);
            continue;
        }
        ups_partial sum;
        ups_begin_segment(job, &sum, origin + chunk->cuts[end++]);
        ups_add_items(job, &sum, (ups_range){sum.start, chunk->cuts[end] - chunk->cuts[k]});
        ups_end_segment(job, &sum, origin + chunk->cuts[end], first_number + end);
    }
}

static void copy_keys(const ups_segments_job *job, const ups_chunk *chunk, size_t first,
                      size_t room)
{
    const size_t size = job->plan->segmented.mark.size;
    const size_t count = chunk->count - (chunk->cuts[chunk->count - 1] == chunk->items.count);
    if (count == 0 || room == 0)
        return;
    char *to = (char *)job->call->keys + first * size;
    const char *from = (const char *)job->call->marks + chunk->items.first * size;
    if (count == chunk->items.count)
        memcpy(to, from, ups_min(count, room) * size);
    else
        job->loops->copy_keys(to, from, size, chunk->cuts, ups_min(count, room));
}

void ups_reduce_chunk(const ups_segments_job *job, const ups_chunk *chunk,
                      const ups_partial *before)
{
    if (chunk->count == 0 || before->cuts > job->segments)
        return;
    const size_t room = job->segments - before->cuts;
    if (job->call->keys)
        copy_keys(job, chunk, before->cuts, room);
    ups_partial sum = *before;
    ups_add_items(job, &sum, (ups_range){chunk->items.first, chunk->cuts[0]});
    ups_end_segment(job, &sum, chunk->items.first + chunk->cuts[0], before->cuts);
    ups_reduce_between_cuts(job, chunk, before->cuts);
}
