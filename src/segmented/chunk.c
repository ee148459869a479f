/* Finds a chunk's cuts and items. */
#include "segmented/chunk.h"

#include "generic/cuts.h"

#include <string.h>

/* As ups_cuts_before, given that there are `least`. It keeps to the offsets near those. */
static size_t cuts_from(const ups_segments_job *job, size_t least, size_t steps)
{
    const void *offsets = job->call->marks;
    const size_t size = job->plan->segmented.mark.size;
    size_t stride = 1;
    for (bool grows = true; stride > 0; stride = grows ? 2 * stride : stride / 2) {
        const size_t last = least + stride - 1;
        if (last <= job->segments && ups_offset_at(offsets, size, last) + last < steps)
            least += stride;
        else
            grows = false;
    }
    return least;
}

static void cut_by_offsets(const ups_segments_job *job, size_t first, size_t end, bool follows,
                           ups_chunk *chunk)
{
    const char *offsets = job->call->marks;
    const size_t size = job->plan->segmented.mark.size;
    const size_t low = follows
                           ? chunk->first_cut + chunk->count
                           : ups_cuts_before(offsets, size, job->segments + 1, job->items, first);
    const size_t high = cuts_from(job, low, end);
    chunk->first_cut = low;
    chunk->count = high - low;
    chunk->items = (ups_range){first - low, end - first - chunk->count};
    job->loops->list_offsets(chunk->cuts, offsets + low * size, size, chunk->count,
                             chunk->items.first);
}

static void cut_by_rows(size_t columns, size_t first, size_t end, ups_chunk *chunk)
{
    if (columns == 0) {
        chunk->first_cut = first;
        chunk->count = end - first;
        memset(chunk->cuts, 0, chunk->count * sizeof *chunk->cuts);
        return;
    }
    const size_t first_row = chunk->first_cut = ups_divide_up(first, columns);
    const size_t count = chunk->count = ups_divide_up(end, columns) - first_row;
    uint16_t cut = (uint16_t)(first_row * columns - first);
    for (size_t k = 0; k < count; k++, cut += (uint16_t)columns)
        chunk->cuts[k] = cut;
}

static void cut_by_marks(const ups_segments_job *job, bool has_last_cut, ups_chunk *chunk)
{
    const ups_segmented_plan *plan = &job->plan->segmented;
    const ups_range items = chunk->items;
    const size_t given = items.first == 0 && items.count > 0;
    chunk->cuts[0] = 0;
    chunk->count = given;
    if (items.count > 0)
        chunk->count += job->loops->list_marks(
            chunk->cuts + given, (const char *)job->call->marks + items.first * plan->mark.size,
            plan->mark, plan->by == UPS_KEYS, given, items.count);
    if (has_last_cut)
        chunk->cuts[chunk->count++] = (uint16_t)items.count;
}

void ups_find_cuts(const ups_segments_job *job, size_t index, bool follows, ups_chunk *chunk)
{
    const ups_cut by = job->plan->segmented.by;
    const size_t first = index * job->chunk_steps;
    const size_t end = ups_min(first + job->chunk_steps, job->steps);
    chunk->items.first = ups_min(first, job->items);
    chunk->items.count = ups_min(end, job->items) - chunk->items.first;
    if (by == UPS_OFFSETS)
        cut_by_offsets(job, first, end, follows, chunk);
    else if (by == UPS_ROWS)
        cut_by_rows(job->call->grid.columns, first, end, chunk);
    else
        cut_by_marks(job, end == job->steps, chunk);
}

static void copy_rows(char *to, const char *from, bool packs, ups_range items, size_t columns,
                      size_t pitch, size_t size)
{
    size_t row = items.first / columns;
    size_t column = items.first % columns;
    for (size_t done = 0; done < items.count; row++, column = 0) {
        const size_t count = ups_min(columns - column, items.count - done);
        const size_t pitched = row * pitch + column;
        memcpy(to + (packs ? done : pitched) * size, from + (packs ? pitched : done) * size,
               count * size);
        done += count;
    }
}

ups_call ups_packed_call(const ups_segments_job *job, ups_range items, ups_buffer packed[2])
{
    const ups_grid *grid = &job->call->grid;
    const size_t size = job->plan->segmented.op.in_size;
    ups_call call = job->call->items;
    if (grid->in_pitch == grid->columns || items.count == 0)
        return call;
    call.origin = items.first;
    const void **arrays[] = {&call.in, &call.other};
    for (size_t i = 0; i < UPS_COUNT_OF(arrays) && *arrays[i]; i++) {
        copy_rows(packed[i].bytes, *arrays[i], true, items, grid->columns, grid->in_pitch, size);
        *arrays[i] = packed[i].bytes;
    }
    return call;
}

void ups_unpack_output(const ups_segments_job *job, ups_range items, const char *packed)
{
    const ups_grid *grid = &job->call->grid;
    copy_rows(job->call->out, packed, false, items, grid->columns, grid->out_pitch,
              job->plan->segmented.op.out_size);
}
