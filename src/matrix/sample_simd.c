/*
 * Samples a batch in stages, each a vector loop but for the loads. Those take a sample's two items
 * of a row at once, and nothing in them waits for another, so many are in flight.
 */
#include "matrix/matrix_simd.h"

#include "cpu/simd/target.h"

enum { BATCH = UPS_SAMPLES_AT_ONCE };

typedef struct straddles {
    _Alignas(64) double first[BATCH], second[BATCH], weight[BATCH];
} straddles;

UPS_INLINE void straddle_with(straddles *restrict out, const double *restrict at, size_t count,
                              ups_axis axis, int edge, bool nearest)
{
    for (size_t i = 0; i < count; i++) {
        const ups_straddle straddle = ups_straddle_at(at[i], axis, edge, nearest);
        out->first[i] = straddle.first;
        out->second[i] = straddle.second;
        out->weight[i] = straddle.weight;
    }
}

UPS_INLINE void straddle_by_edge(straddles *out, const double *at, size_t count, ups_axis axis,
                                 bool nearest)
{
    if (axis.edge == UPS_EDGE_CLAMP)
        straddle_with(out, at, count, axis, UPS_EDGE_CLAMP, nearest);
    else if (axis.edge == UPS_EDGE_BORDER)
        straddle_with(out, at, count, axis, UPS_EDGE_BORDER, nearest);
    else if (axis.edge == UPS_EDGE_WRAP)
        straddle_with(out, at, count, axis, UPS_EDGE_WRAP, nearest);
    else
        straddle_with(out, at, count, axis, UPS_EDGE_MIRROR, nearest);
}

/* Whole vectors at every level, which spares the compiler the loops for what is left over. */
static size_t padded(size_t count)
{
    return (count + 15) / 16 * 16;
}

static __attribute__((noinline)) void straddle_all(straddles *out, const ups_sampling *job,
                                                   const void *coordinates, ups_axis axis,
                                                   size_t first, size_t count)
{
    _Alignas(64) double buffer[BATCH];
    const double *at = buffer;
    if (count < BATCH) {
        for (size_t i = 0; i < padded(count); i++)
            buffer[i] = i < count ? ups_real_at(coordinates, first + i, job->wide_coordinates) : 0;
    } else if (job->wide_coordinates) {
        at = (const double *)coordinates + first;
    } else {
        for (size_t i = 0; i < BATCH; i++)
            buffer[i] = ((const float *)coordinates)[first + i];
    }
    if (job->nearest)
        straddle_by_edge(out, at, padded(count), axis, true);
    else
        straddle_by_edge(out, at, padded(count), axis, false);
}

UPS_INLINE void load_sized(char *pairs, const char *items, const int64_t *places, size_t count,
                           size_t size)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const char *pair = items + places[i] * (int64_t)size;
        __asm__("" : "+r"(pair)); /* Keeps the compiler from building vectors lane by lane. */
        memcpy(pairs + 2 * i * size, pair, 2 * size);
    }
}

/* The items at the samples' first columns and the next, in these rows. Outside, any will do. */
static __attribute__((noinline)) void load_pairs(double *pairs, const ups_matrix *matrix,
                                                 const ups_sampling *job, const double *rows,
                                                 const straddles *across, size_t count)
{
    _Alignas(64) int64_t places[BATCH];
    _Alignas(64) char narrow[2 * BATCH * sizeof(float)];
    const char *items = job->matrix.items;
    const size_t size = matrix->item.size;
    const double pitch = (double)job->matrix.pitch;
    char *loaded = size == sizeof *pairs ? (char *)pairs : narrow;
    count = padded(count);
    for (size_t i = 0; i < count; i++)
        places[i] = ups_whole((rows[i] > 0 ? rows[i] : 0) * pitch + across->first[i]);
    if (size == 1)
        load_sized(loaded, items, places, count, 1);
    else if (size == 2)
        load_sized(loaded, items, places, count, 2);
    else if (size == 4)
        load_sized(loaded, items, places, count, 4);
    else
        load_sized(loaded, items, places, count, 8);

    if (job->across.edge == UPS_EDGE_WRAP)
        for (size_t i = 0; i < count; i++)
            if (across->second[i] == 0)
                memcpy(loaded + (2 * i + 1) * size,
                       items + (places[i] + 1 - (int64_t)job->matrix.columns) * (int64_t)size,
                       size);
    if (loaded == narrow)
        ((const ups_cpu *)matrix->base.device)
            ->level->convert(pairs, UPS_F64, narrow, matrix->item.type, 2 * count);
}

UPS_INLINE double blend_pair(const double *pairs, double row, const straddles *across, size_t i,
                             bool has_border, double border)
{
    const double left = pairs[2 * i];
    const double right = pairs[2 * i + 1];
    return ups_blend(has_border & ((row < 0) | (across->first[i] < 0)) ? border : left,
                     has_border & ((row < 0) | (across->second[i] < 0)) ? border : right,
                     across->weight[i]);
}

UPS_INLINE void blend_all(double *restrict values, const double *top, const double *bottom,
                          const straddles *down, const straddles *across, size_t count,
                          bool has_border, double border)
{
    for (size_t i = 0; i < count; i++)
        values[i] = ups_blend(blend_pair(top, down->first[i], across, i, has_border, border),
                              blend_pair(bottom, down->second[i], across, i, has_border, border),
                              down->weight[i]);
}

static void sample(const ups_matrix *matrix, const ups_sampling *job, size_t first, size_t count)
{
    straddles down;
    straddles across;
    _Alignas(64) double top[2 * BATCH];
    _Alignas(64) double second_row[2 * BATCH];
    _Alignas(64) double values[BATCH];
    straddle_all(&down, job, job->rows, job->down, first, count);
    straddle_all(&across, job, job->columns, job->across, first, count);
    load_pairs(top, matrix, job, down.first, &across, count);
    if (!job->nearest)
        load_pairs(second_row, matrix, job, down.second, &across, count);
    const double *bottom = job->nearest ? top : second_row;
    if (job->down.edge == UPS_EDGE_BORDER || job->across.edge == UPS_EDGE_BORDER)
        blend_all(values, top, bottom, &down, &across, padded(count), true, job->border);
    else
        blend_all(values, top, bottom, &down, &across, padded(count), false, 0);
    ((const ups_cpu *)matrix->base.device)
        ->level->convert((char *)job->out + first * (job->wide_out ? 8 : 4),
                         job->wide_out ? UPS_F64 : UPS_F32, values, UPS_F64, count);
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
