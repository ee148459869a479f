/*
 * Samples a batch in three stages: vectors find the places, plain loads fetch the items, and
 * vectors blend them. Such loads beat the gather instructions, and take a sample's two items of a
 * row at once. Nothing in them waits for another, so many are in flight.
 */
#include "matrix/matrix_simd.h"

#include "matrix/reals.h"
#include "runtime/numbers.h"

#include "generic/straddle.h"

#define UPS_V(name) ups_wholes /* The mask of UPS_SHUFFLE. */

enum { BATCH = 256, VECTORS = BATCH / UPS_DOUBLES, AHEAD = 256, CACHED_BYTES = 2 << 20 };

typedef struct batch {
    ups_straddle down[VECTORS], across[VECTORS];
    ups_reals
        marks[VECTORS]; /* For the nearest, in place of those: negative for the border, or NaN. */
    /* Of the items in the first column, in the first row and the second. Outside, any will do. */
    union places {
        ups_wholes vectors[VECTORS];
        int64_t each[BATCH];
    } top, bottom;
    /*
     * Each sample's nearest item, or else its four corners. A gap before these would put each store
     * 4 KiB from the next load of a place, which some processors take for the same address.
     */
    double items[4 * BATCH];
    bool meets_edges;
} batch;

UPS_INLINE bool has_border(const ups_sampling *job)
{
    return job->down.edge == UPS_EDGE_BORDER || job->across.edge == UPS_EDGE_BORDER;
}

UPS_INLINE void prefetch(const char *items, const int64_t *places, size_t size)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < UPS_DOUBLES; i++)
        __builtin_prefetch(items + places[i] * (int64_t)size);
}

UPS_INLINE void locate(batch *restrict found, const ups_matrix *matrix, const ups_sampling *given,
                       size_t first, size_t count, bool nearest)
{
    const ups_sampling job = *given;
    const double pitch = (double)job.matrix.pitch;
    const size_t size = job.wide_coordinates ? 8 : 4;
    /* A large matrix's items are asked for early, to arrive during the arithmetic. */
    const bool is_far = matrix->storage.bytes > CACHED_BYTES;
    const bool keeps_indices = has_border(&job) || job.across.edge == UPS_EDGE_WRAP;
    found->meets_edges = false;
    for (size_t i = 0; i < count / UPS_DOUBLES; i++) {
        const size_t at = first + i * UPS_DOUBLES;
        const ups_reals row = ups_load_reals(job.rows, at, job.wide_coordinates);
        const ups_reals column = ups_load_reals(job.columns, at, job.wide_coordinates);
        ups_straddle down;
        ups_straddle across;
        ups_reals top;
        ups_reals bottom;
        ups_reals mark = {0};
        __builtin_prefetch((const char *)job.rows + (at + AHEAD) * size);
        __builtin_prefetch((const char *)job.columns + (at + AHEAD) * size);
        if (ups_all_within(row, job.down.length - 1) &
            ups_all_within(column, job.across.length - 1)) {
            down = ups_straddle_inside(row, nearest);
            across = ups_straddle_inside(column, nearest);
            top = down.first * pitch + across.first;
            bottom = top + pitch;
        } else {
            found->meets_edges = true;
            down = ups_straddle_at(row, job.down, nearest);
            across = ups_straddle_at(column, job.across, nearest);
            top =
                ups_if_below(down.first, ups_all(0), ups_all(0), down.first * pitch) + across.first;
            bottom = ups_if_below(down.second, ups_all(0), ups_all(0), down.second * pitch) +
                     across.first;
            mark = ups_if_below(down.first, across.first, down.first, across.first) + down.weight +
                   across.weight;
        }
        found->top.vectors[i] = ups_whole(top);
        if (nearest) {
            found->marks[i] = mark;
        } else {
            found->bottom.vectors[i] = ups_whole(bottom);
            found->down[i].weight = down.weight;
            found->across[i].weight = across.weight;
            if (keeps_indices) {
                found->down[i] = down;
                found->across[i] = across;
            }
        }
        if (is_far && i > 0) {
            prefetch(job.matrix.items, &found->top.each[(i - 1) * UPS_DOUBLES], matrix->item.size);
            if (!nearest)
                prefetch(job.matrix.items, &found->bottom.each[(i - 1) * UPS_DOUBLES],
                         matrix->item.size);
        }
    }
}

UPS_INLINE void load_sized(char *to, const char *items, const int64_t *places, size_t count,
                           size_t size, size_t width)
{
    for (size_t first = 0; first < count; first += UPS_DOUBLES) {
#pragma GCC unroll 8
        for (size_t i = first; i < first + UPS_DOUBLES; i++) {
            memcpy(to + i * width * size, items + places[i] * (int64_t)size, width * size);
            __asm__("" ::: "memory"); /* Keeps the compiler from building vectors lane by lane. */
        }
    }
}

UPS_INLINE void load(char *to, const char *items, const int64_t *places, size_t count, size_t size,
                     size_t width)
{
    if (size == 4)
        load_sized(to, items, places, count, 4, width);
    else if (size == 8)
        load_sized(to, items, places, count, 8, width);
    else if (size == 2)
        load_sized(to, items, places, count, 2, width);
    else
        load_sized(to, items, places, count, 1, width);
}

/* Where the columns wrap, the last one's neighbour is not the item after it. */
static void load_pairs(char *pairs, const ups_sampling *job, const batch *found,
                       const int64_t *places, size_t count, size_t size)
{
    const char *items = job->matrix.items;
    load(pairs, items, places, count, size, 2);
    if (!found->meets_edges || job->across.edge != UPS_EDGE_WRAP)
        return;
    for (size_t i = 0; i < count; i += UPS_DOUBLES) {
        const ups_straddle *across = &found->across[i / UPS_DOUBLES];
        if (ups_all_within(across->first, job->across.length - 1))
            continue;
        for (size_t k = 0; k < UPS_DOUBLES; k++) {
            const int64_t row_start = places[i + k] + 1 - (int64_t)job->matrix.columns;
            if (across->second[k] == 0)
                memcpy(pairs + (2 * (i + k) + 1) * size, items + row_start * (int64_t)size, size);
        }
    }
}

/* Leaves them as f32 if they are, and otherwise as f64. */
UPS_INLINE void load_items(batch *found, const ups_matrix *matrix, const ups_sampling *job,
                           size_t count, bool nearest)
{
    _Alignas(64) char integers[4 * BATCH * sizeof(int32_t)];
    const size_t size = matrix->item.size;
    char *loaded = ups_is_float(matrix->item.type) ? (char *)found->items : integers;
    if (nearest) {
        load(loaded, job->matrix.items, found->top.each, count, size, 1);
    } else {
        load_pairs(loaded, job, found, found->top.each, count, size);
        load_pairs(loaded + 2 * count * size, job, found, found->bottom.each, count, size);
    }
    if (loaded == integers)
        ((const ups_cpu *)matrix->base.device)
            ->level->convert(found->items, UPS_F64, integers, matrix->item.type,
                             (nearest ? 1 : 4) * count);
}

UPS_INLINE ups_reals or_border(ups_reals values, ups_reals index, double border)
{
    return ups_if_below(index, ups_all(0), ups_all(border), values);
}

UPS_INLINE ups_reals blend_row(const batch *found, size_t at, const ups_straddle *across,
                               const ups_reals *row, bool wide, const double *border)
{
    const ups_reals low = ups_load_reals(found->items, at, wide);
    const ups_reals high = ups_load_reals(found->items, at + UPS_DOUBLES, wide);
    ups_reals left = UPS_SHUFFLE(low, high, UPS_DOUBLES, 0, 2);
    ups_reals right = UPS_SHUFFLE(low, high, UPS_DOUBLES, 1, 2);
    if (border) {
        left = or_border(or_border(left, across->first, *border), *row, *border);
        right = or_border(or_border(right, across->second, *border), *row, *border);
    }
    return ups_blend(left, right, across->weight);
}

UPS_INLINE void blend(const batch *found, const ups_sampling *given, size_t first, size_t count,
                      bool wide, bool nearest)
{
    const ups_sampling job = *given;

    const double *border = found->meets_edges && has_border(&job) ? &job.border : NULL;
    for (size_t i = 0; i < count; i += UPS_DOUBLES) {
        const ups_straddle *down = &found->down[i / UPS_DOUBLES];
        const ups_straddle *across = &found->across[i / UPS_DOUBLES];
        ups_reals values;
        if (nearest) {
            values = ups_load_reals(found->items, i, wide);
            const ups_reals mark = found->marks[i / UPS_DOUBLES];
            values = ups_if_equal(mark, mark, or_border(values, mark, job.border), mark);
        } else {
            values =
                ups_blend(blend_row(found, 2 * i, across, &down->first, wide, border),
                          blend_row(found, 2 * (count + i), across, &down->second, wide, border),
                          down->weight);
        }
        ups_store_reals(job.out, first + i, job.wide_out, values);
    }
}

UPS_INLINE void finish(batch *found, const ups_matrix *matrix, const ups_sampling *job,
                       size_t first, size_t count, bool nearest)
{
    const size_t size = matrix->item.size;
    if (nearest && !found->meets_edges &&
        matrix->item.type == (job->wide_out ? UPS_F64 : UPS_F32)) {
        load((char *)job->out + first * size, job->matrix.items, found->top.each, count, size, 1);
    } else {
        load_items(found, matrix, job, count, nearest);
        blend(found, job, first, count, matrix->item.type != UPS_F32, nearest);
    }
}

UPS_INLINE void sample_with(const ups_matrix *matrix, const ups_sampling *job, size_t first,
                            size_t count, bool nearest)
{
    batch found;
    for (size_t at = 0; at < count; at += BATCH) {
        locate(&found, matrix, job, first + at, ups_min(BATCH, count - at), nearest);
        finish(&found, matrix, job, first + at, ups_min(BATCH, count - at), nearest);
    }
}

static __attribute__((noinline)) void
sample_vectors(const ups_matrix *matrix, const ups_sampling *job, size_t first, size_t count)
{
    if (job->nearest)
        sample_with(matrix, job, first, count, true);
    else
        sample_with(matrix, job, first, count, false);
}

static void sample(const ups_matrix *matrix, const ups_sampling *job, size_t first, size_t count)
{
    const size_t rest = count % UPS_DOUBLES;
    sample_vectors(matrix, job, first, count - rest);
    if (rest == 0)
        return;
    const size_t size = job->wide_coordinates ? 8 : 4;
    const size_t out_size = job->wide_out ? 8 : 4;
    ups_reals rows = {0};
    ups_reals columns = {0};
    ups_reals values;
    first += count - rest;
    ups_sampling last = *job;
    last.rows = memcpy(&rows, (const char *)job->rows + first * size, rest * size);
    last.columns = memcpy(&columns, (const char *)job->columns + first * size, rest * size);
    last.out = &values;
    sample_vectors(matrix, &last, 0, UPS_DOUBLES);
    memcpy((char *)job->out + first * out_size, &values, rest * out_size);
}

UPS_INLINE void fetch_sized(const ups_sampling *job, size_t first, size_t count, size_t size)
{
    const ups_sampling own = *job;
    for (size_t i = first; i < first + count; i++) {
        const int64_t place =
            ups_place_of_fetch(&own, ups_index_in(own.rows, i, own.wide_coordinates),
                               ups_index_in(own.columns, i, own.wide_coordinates));
        const char *item = place < 0 ? (const char *)&job->border_bits
                                     : (const char *)own.matrix.items + (size_t)place * size;
        memcpy((char *)own.out + i * size, item, size);
    }
}

static void fetch(const ups_matrix *matrix, const ups_sampling *job, size_t first, size_t count)
{
    if (matrix->item.size == 1)
        fetch_sized(job, first, count, 1);
    else if (matrix->item.size == 2)
        fetch_sized(job, first, count, 2);
    else if (matrix->item.size == 4)
        fetch_sized(job, first, count, 4);
    else
        fetch_sized(job, first, count, 8);
}

const ups_sample_loops UPS_THIS_LEVEL(ups_sample_loops) = {sample, fetch};
