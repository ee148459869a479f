/*
 * Samples a batch in three stages: vectors find the places, loads fetch the items, and vectors
 * blend them. A load takes a sample's two items of a row at once, and none waits for another, so
 * many are in flight.
 */
#include "matrix/matrix_simd.h"

#include "matrix/reals.h"
#include "runtime/numbers.h"

#include "generic/straddle.h"

#define UPS_V(name) ups_wholes /* The mask of UPS_SHUFFLE. */

enum { LANES = UPS_DOUBLES, BATCH = 256, VECTORS = BATCH / LANES };
enum { AHEAD = 256, CACHED_BYTES = 2 << 20 };
/* Blending keeps this many vectors behind the loads, so that it reads no store still under way. */
enum { LAG = 32 / LANES };

/* A copy of the job, so that the compiler can hold it in registers or know parts of it. */
typedef struct sampler {
    ups_sampling job;
    ups_value_type item;
    const ups_level *level;
    bool is_far, gathers;
} sampler;

typedef union places {
    ups_wholes all;
    int64_t each[LANES];
} places;

/* A vector of samples. Unless it meets an edge, it has only its weights and its `top`. */
typedef struct spot {
    ups_straddle down, across;
    places top, bottom; /* Of the first column's items. Outside the matrix, any will do. */
} spot;

typedef struct batch {
    spot spots[VECTORS];
    /* For each vector its nearest items, or else its top pairs and then its bottom ones. */
    _Alignas(64) double items[4 * BATCH];
    bool meets_edge[VECTORS];
} batch;

UPS_INLINE ups_wholes place_of(const sampler *it, ups_reals row, ups_reals column)
{
    const ups_reals pitch = ups_all((double)it->job.matrix.pitch);
#ifdef __AVX512F__
    return (ups_wholes)_mm512_cvttpd_epi64(_mm512_fmadd_pd(row, pitch, column));
#else
    return ups_whole(row * pitch + column);
#endif
}

UPS_INLINE ups_reals row_to_read(ups_reals row)
{
#ifdef UPS_GREATEST
    return UPS_GREATEST(row, ups_all(0));
#else
    return ups_if_below(row, ups_all(0), ups_all(0), row);
#endif
}

/* Tells whether the samples from `at` on meet an edge. */
UPS_INLINE bool locate(spot *found, const sampler *it, size_t at)
{
    const ups_sampling *job = &it->job;
    const size_t size = job->wide_coordinates ? 8 : 4;
    const ups_reals row = ups_load_reals(job->rows, at, job->wide_coordinates);
    const ups_reals column = ups_load_reals(job->columns, at, job->wide_coordinates);
    __builtin_prefetch((const char *)job->rows + (at + AHEAD) * size);
    __builtin_prefetch((const char *)job->columns + (at + AHEAD) * size);
    const bool rows_inside = ups_all_within(row, job->down.length - 1);
    const bool columns_inside = ups_all_within(column, job->across.length - 1);
    if (__builtin_expect(rows_inside && columns_inside, true)) {
        const ups_straddle down = ups_straddle_inside(row, job->nearest);
        const ups_straddle across = ups_straddle_inside(column, job->nearest);
        found->down.weight = down.weight;
        found->across.weight = across.weight;
        found->top.all = place_of(it, down.first, across.first);
        return false;
    }
    const ups_straddle down = rows_inside ? ups_straddle_inside(row, job->nearest)
                                          : ups_straddle_at(row, job->down, job->nearest);
    const ups_straddle across = columns_inside ? ups_straddle_inside(column, job->nearest)
                                               : ups_straddle_at(column, job->across, job->nearest);
    found->down = down;
    found->across = across;
    found->top.all = place_of(it, row_to_read(down.first), across.first);
    found->bottom.all = place_of(it, row_to_read(down.second), across.first);
    return true;
}

/* A large matrix's items are asked for early, to arrive during the arithmetic. */
UPS_INLINE void prefetch(const sampler *it, const spot *found)
{
    const int64_t size = (int64_t)it->item.size;
#pragma GCC unroll 8
    for (size_t k = 0; k < LANES; k++) {
        const char *item = (const char *)it->job.matrix.items + found->top.each[k] * size;
        __builtin_prefetch(item);
        if (!it->job.nearest)
            __builtin_prefetch(item + it->job.matrix.pitch * it->item.size);
    }
}

/* Keeps the compiler from building vectors lane by lane. */
UPS_INLINE void copy_plainly(char *to, const char *from, size_t bytes)
{
    memcpy(to, from, bytes);
    __asm__("" ::: "memory");
}

/* Where the columns wrap, the last one's neighbour is not the item after it. */
UPS_INLINE void wrap_pairs(char *pairs, const sampler *it, const spot *found, size_t size)
{
    const ups_panel matrix = it->job.matrix;
    const char *row_back = (const char *)matrix.items - (matrix.columns - 1) * size;
    for (unsigned lanes = ups_lanes_below(found->across.second, ups_all(1)); lanes;
         lanes &= lanes - 1) {
        const size_t k = (size_t)__builtin_ctz(lanes);
        memcpy(pairs + (2 * k + 1) * size, row_back + found->top.each[k] * (int64_t)size, size);
        memcpy(pairs + (2 * (LANES + k) + 1) * size,
               row_back + found->bottom.each[k] * (int64_t)size, size);
    }
}

/* The bottom pairs lie `further` items beyond their places. */
UPS_INLINE void load_pairs(char *to, const sampler *it, const places *top, const places *bottom,
                           size_t further, size_t size)
{
    const char *items = it->job.matrix.items;
    const char *below = items + further * size;
#ifdef __AVX512F__
    if (size == 4 && it->gathers) {
        _mm512_store_pd(to, _mm512_i64gather_pd((__m512i)top->all, items, 4));
        _mm512_store_pd(to + 64, _mm512_i64gather_pd((__m512i)bottom->all, below, 4));
        return;
    }
#endif
#pragma GCC unroll 8
    for (size_t k = 0; k < LANES; k++) {
        const int64_t above = top->each[k] * (int64_t)size;
        const int64_t under = bottom->each[k] * (int64_t)size;
        copy_plainly(to + 2 * k * size, items + above, 2 * size);
        copy_plainly(to + 2 * (LANES + k) * size, below + under, 2 * size);
    }
}

UPS_INLINE void load_sized(char *to, const sampler *it, const spot *found, bool meets_edge,
                           size_t size)
{
    const char *items = it->job.matrix.items;
    if (it->job.nearest) {
#pragma GCC unroll 8
        for (size_t k = 0; k < LANES; k++)
            copy_plainly(to + k * size, items + found->top.each[k] * (int64_t)size, size);
        return;
    }
    if (meets_edge)
        load_pairs(to, it, &found->top, &found->bottom, 0, size);
    else
        load_pairs(to, it, &found->top, &found->top, it->job.matrix.pitch, size);
    if (meets_edge && it->job.across.edge == UPS_EDGE_WRAP)
        wrap_pairs(to, it, found, size);
}

UPS_INLINE size_t items_in_vector(const sampler *it)
{
    return (it->job.nearest ? 1 : 4) * (size_t)LANES;
}

UPS_INLINE void load(void *items, const sampler *it, const batch *found, size_t i, size_t size)
{
    char *to = (char *)items + i * items_in_vector(it) * size;
    if (found->meets_edge[i])
        load_sized(to, it, &found->spots[i], true, size);
    else
        load_sized(to, it, &found->spots[i], false, size);
}

UPS_INLINE ups_reals or_border(const sampler *it, ups_reals values, ups_reals index)
{
    return ups_if_below(index, ups_all(0), ups_all(it->job.border), values);
}

UPS_INLINE ups_reals nearest_at_edge(const sampler *it, const spot *found, ups_reals values)
{
    const ups_reals weights = found->down.weight + found->across.weight;
    values = or_border(it, or_border(it, values, found->down.first), found->across.first);
    return ups_if_equal(weights, weights, values, weights);
}

/* `row` is NULL unless the border may show. */
UPS_INLINE ups_reals blend_row(const sampler *it, const double *items, size_t at, bool wide,
                               const ups_straddle *across, const ups_reals *row)
{
    const ups_reals low = ups_load_reals(items, at, wide);
    const ups_reals high = ups_load_reals(items, at + LANES, wide);
    ups_reals left = UPS_SHUFFLE(low, high, UPS_DOUBLES, 0, 2);
    ups_reals right = UPS_SHUFFLE(low, high, UPS_DOUBLES, 1, 2);
    if (row) {
        left = or_border(it, or_border(it, left, across->first), *row);
        right = or_border(it, or_border(it, right, across->second), *row);
    }
    return ups_blend(left, right, across->weight);
}

UPS_INLINE ups_reals blend(const sampler *it, const double *items, size_t at, bool wide,
                           const spot *found, bool shows_border)
{
    const ups_straddle *down = &found->down;
    return ups_blend(
        blend_row(it, items, at, wide, &found->across, shows_border ? &down->first : NULL),
        blend_row(it, items, at + 2 * LANES, wide, &found->across,
                  shows_border ? &down->second : NULL),
        down->weight);
}

/* Writes vector `i` of a batch, whose items are f64 if `wide`, and else f32. */
UPS_INLINE void finish(const sampler *it, const batch *found, size_t first, size_t i, bool wide)
{
    const ups_sampling *job = &it->job;
    const size_t at = i * items_in_vector(it);
    ups_reals values;
    if (job->nearest) {
        values = ups_load_reals(found->items, at, wide);
        if (found->meets_edge[i])
            values = nearest_at_edge(it, &found->spots[i], values);
    } else if ((job->down.edge == UPS_EDGE_BORDER || job->across.edge == UPS_EDGE_BORDER) &&
               found->meets_edge[i]) {
        values = blend(it, found->items, at, wide, &found->spots[i], true);
    } else {
        values = blend(it, found->items, at, wide, &found->spots[i], false);
    }
    ups_store_reals(job->out, first + i * LANES, job->wide_out, values);
}

/* The loads and the arithmetic take turns, since they use different parts of a core. */
UPS_INLINE void finish_floats(const sampler *it, batch *found, size_t first, size_t vectors,
                              size_t size)
{
    const size_t lag = it->gathers ? LAG / 2 : LAG;
    for (size_t i = 0; i < vectors + lag; i++) {
        if (i < vectors)
            load(found->items, it, found, i, size);
        if (i >= lag)
            finish(it, found, first, i - lag, size == sizeof(double));
    }
}

UPS_INLINE void finish_integers(const sampler *it, batch *found, size_t first, size_t vectors)
{
    _Alignas(64) int32_t integers[4 * BATCH];
    for (size_t i = 0; i < vectors; i++) {
        if (it->item.size == 1)
            load(integers, it, found, i, 1);
        else if (it->item.size == 2)
            load(integers, it, found, i, 2);
        else
            load(integers, it, found, i, 4);
    }
    it->level->convert(found->items, UPS_F64, integers, it->item.type,
                       vectors * items_in_vector(it));
    for (size_t i = 0; i < vectors; i++)
        finish(it, found, first, i, true);
}

UPS_INLINE void sample_batches(const sampler *it, size_t first, size_t end)
{
    batch found;
    for (; first < end; first += BATCH) {
        const size_t vectors = ups_min(BATCH, end - first) / LANES;
        for (size_t i = 0; i < vectors; i++) {
            found.meets_edge[i] = locate(&found.spots[i], it, first + i * LANES);
            if (it->is_far && i > 0)
                prefetch(it, &found.spots[i - 1]);
        }
        if (it->item.type == UPS_F32)
            finish_floats(it, &found, first, vectors, sizeof(float));
        else if (it->item.type == UPS_F64)
            finish_floats(it, &found, first, vectors, sizeof(double));
        else
            finish_integers(it, &found, first, vectors);
    }
}

#ifdef __AVX512F__
/* With one cached f32 to fetch for each sample, and no arithmetic, a gather beats the stages. */
UPS_INLINE void gather_nearest(const sampler *it, size_t first, size_t end)
{
    for (; first < end; first += LANES) {
        spot found;
        const bool meets_edge = locate(&found, it, first);
        const __m256 items = _mm512_i64gather_ps((__m512i)found.top.all, it->job.matrix.items, 4);
        if (meets_edge)
            ups_store_reals(it->job.out, first, false,
                            nearest_at_edge(it, &found, _mm512_cvtps_pd(items)));
        else
            _mm256_storeu_ps((float *)it->job.out + first, items);
    }
}
#endif

UPS_INLINE void sample_filtered(const sampler *it, size_t first, size_t end, bool all_f32)
{
#ifdef __AVX512F__
    if (all_f32 && it->job.nearest && !it->is_far) {
        gather_nearest(it, first, end);
        return;
    }
#endif
    (void)all_f32;
    if (it->job.nearest) // NOLINT(bugprone-branch-clone): each copy knows its filter.
        sample_batches(it, first, end);
    else
        sample_batches(it, first, end);
}

/* Jobs that are all in f32 have loops of their own. */
static __attribute__((noinline)) void
sample_vectors(const ups_matrix *matrix, const ups_sampling *job, size_t first, size_t count)
{
    const ups_cpu *cpu = (const ups_cpu *)matrix->base.device;
    sampler it = {*job, matrix->item, cpu->level, matrix->storage.bytes > CACHED_BYTES,
                  cpu->gathers};
    if (it.item.type == UPS_F32 && !it.job.wide_coordinates && !it.job.wide_out) {
        it.item.size = sizeof(float);
        sample_filtered(&it, first, first + count, true);
    } else {
        sample_filtered(&it, first, first + count, false);
    }
}

static void sample(const ups_matrix *matrix, const ups_sampling *job, size_t first, size_t count)
{
    const size_t rest = count % LANES;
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
    sample_vectors(matrix, &last, 0, LANES);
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
