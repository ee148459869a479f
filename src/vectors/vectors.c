/*
 * Keeps a set of vectors and their sketches, and runs its searches batch by batch.
 *
 * The frame is chosen again, and every sketch redrawn, whenever the count has doubled. A frame that
 * fits badly meanwhile costs time, and never an answer. Narrow vectors keep only as many sketches
 * as take half their own bytes.
 */
#include "vectors/vectors.h"

#include "runtime/numbers.h"

#include <stdlib.h>

/* Shorter f32 vectors are better off in a tree. The bound is proved for up to the longest. */
enum { SHORTEST_VECTOR = 16, LONGEST_SKETCHED = 16384 };

static ups_element element_of(ups_type type)
{
    return type == UPS_F16    ? UPS_ELEMENT_F16
           : type == UPS_BF16 ? UPS_ELEMENT_BF16
           : type == UPS_U8   ? UPS_ELEMENT_U8
                              : UPS_ELEMENT_F32;
}

static ups_likeness likeness_of(ups_metric metric)
{
    return metric == UPS_SQUARED         ? UPS_BY_SQUARE
           : metric == UPS_COSINE        ? UPS_BY_ANGLE
           : metric == UPS_INNER_PRODUCT ? UPS_BY_PRODUCT
                                         : UPS_BY_DISTANCE;
}

ups_status ups_vectors_init(ups_points *set, const ups_points_desc *desc)
{
    const ups_space *space = &set->space;
    const bool is_narrow = element_of(desc->type) != UPS_ELEMENT_F32;
    const bool is_directed = desc->metric == UPS_COSINE || desc->metric == UPS_INNER_PRODUCT;
    const bool can = desc->type != UPS_F64 && !desc->parts && !desc->distance && !space->periodic &&
                     (is_directed || desc->metric <= UPS_SQUARED);
    if (!can && is_directed)
        return ups_fail(UPS_ERROR_ARGUMENT, "the inner product and the cosine are for f32, f16, "
                                            "bf16 and u8 vectors without `periods`");
    if (!can && is_narrow)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "%s vectors take the Euclidean and squared distances, the inner product "
                        "and the cosine, without `periods`; other metrics need f32 or f64",
                        ups_type_name(desc->type));
    const bool gains = space->dimensions >= SHORTEST_VECTOR && !desc->brute_force;
    if (!can || !(is_narrow || is_directed || gains))
        return UPS_OK;

    const ups_vectors_class *class = &ups_vectors_cpu;
#if UPS_HAVE_CUDA
    if (set->base.device->kind == UPS_DEVICE_CUDA)
        class = &ups_vectors_cuda;
#endif
    set->vectors = calloc(1, class->size);
    if (!set->vectors)
        return ups_fail_memory();
    set->vectors->class = class;
    set->vectors->form = (ups_vector_form){.dimensions = space->dimensions,
                                           .element = element_of(desc->type),
                                           .likeness = likeness_of(desc->metric)};
    set->space.is_indexed = false;
    return class->init(set, !desc->brute_force && space->dimensions <= LONGEST_SKETCHED);
}

void ups_vectors_release(ups_points *set)
{
    if (set->vectors)
        set->vectors->class->destroy(set);
    free(set->vectors);
}

static ups_status do_chore(ups_points_call *call, ups_chore_kind kind, size_t first, size_t end,
                           size_t count)
{
    const ups_vectors *vectors = call->set->vectors;
    const ups_chore chore = {kind, (uint32_t)first, (uint32_t)end, (uint32_t)count,
                             .shelf = vectors->shelf};
    return vectors->class->chore(call, &chore);
}

/* The arrays of a shelf, which are one allocation. */
enum { VECTORS, FACTORS, FRAME, CENTRE, SKETCHES, HIGHS, EXTRAS, ARRAYS };

/* The places that have room for a sketch, at this capacity. */
static size_t kept_at(const ups_points *set, size_t capacity)
{
    const ups_vectors *vectors = set->vectors;
    const size_t tile = vectors->class->tile;
    const size_t sketch_size = vectors->form.depth * vectors->class->sketch_bytes;
    const size_t all = sketch_size ? ups_round_up(capacity, tile) : 0;
    if (all == 0 || vectors->form.element == UPS_ELEMENT_F32)
        return all;
    return ups_min(all, all * set->point_size / 2 / sketch_size / tile * tile);
}

static void size_arrays(size_t *bytes, const ups_points *set, size_t count, size_t kept)
{
    const ups_vectors *vectors = set->vectors;
    const size_t sketched = vectors->form.depth ? ups_round_up(count, vectors->class->tile) : 0;
    bytes[VECTORS] = count * set->point_size;
    bytes[FACTORS] = count * sizeof(float);
    bytes[FRAME] = sketched ? sizeof(ups_frame) : 0;
    bytes[CENTRE] = sketched ? vectors->form.dimensions * sizeof(float) : 0;
    bytes[SKETCHES] = ups_min(sketched, kept) * vectors->form.depth * vectors->class->sketch_bytes;
    bytes[HIGHS] = bytes[EXTRAS] = sketched * sizeof(float);
}

ups_status ups_vectors_reserve(ups_points_call *call, size_t capacity)
{
    ups_points *set = call->set;
    ups_shelf *shelf = &set->vectors->shelf;
    const bool has_lows = set->vectors->class->has_lows;
    const void *old[ARRAYS] = {shelf->vectors,
                               shelf->factors,
                               shelf->frame,
                               shelf->centre,
                               shelf->sketches,
                               shelf->highs,
                               has_lows ? shelf->lows : shelf->steps};
    size_t room[ARRAYS];
    size_t used[ARRAYS];
    size_t bytes = 0;
    const size_t kept = kept_at(set, capacity);
    const size_t was_kept = shelf->kept;
    size_arrays(room, set, capacity, kept);
    size_arrays(used, set, ups_round_up(set->tree.count, UPS_FAN), was_kept);
    for (size_t i = 0; i < ARRAYS; i++)
        ups_allot(&bytes, room[i], 1);
    char *memory;
    UPS_TRY(ups_alloc(set->base.device, (void **)&memory, bytes));

    void *at[ARRAYS];
    for (size_t i = 0, end = 0; i < ARRAYS; i++) {
        at[i] = room[i] ? memory + ups_allot(&end, room[i], 1) : NULL;
        const ups_status status = ups_copy(set->base.device, at[i], old[i], used[i], call->stream);
        if (status != UPS_OK) {
            ups_free(set->base.device, memory);
            return status;
        }
    }
    ups_points_class_of(set)->retire(set, set->tree.points, set->tree_bytes);
    *shelf = (ups_shelf){.vectors = at[VECTORS],
                         .factors = at[FACTORS],
                         .frame = at[FRAME],
                         .centre = at[CENTRE],
                         .sketches = at[SKETCHES],
                         .highs = at[HIGHS],
                         .lows = has_lows ? at[EXTRAS] : NULL,
                         .steps = has_lows ? NULL : at[EXTRAS],
                         .kept = (uint32_t)kept};
    set->tree.points = memory;
    set->tree_bytes = bytes;
    set->base.scratch_bytes += bytes;
    set->base.capacity = capacity;

    /* More sketches have room now. A deal's places are in another order than its ids. */
    const size_t deal = set->vectors->class->deal;
    const size_t tiled = ups_round_up(set->tree.count, set->vectors->class->tile);
    if (was_kept >= ups_min(kept, tiled))
        return UPS_OK;
    return do_chore(call, UPS_CHORE_SKETCH, was_kept - was_kept % deal,
                    ups_min(ups_round_up(kept, deal), tiled), set->tree.count);
}

ups_status ups_vectors_insert(ups_points_call *call, const void *given, size_t count, bool is_away)
{
    ups_points *set = call->set;
    ups_vectors *vectors = set->vectors;
    const size_t first = set->tree.count;
    const size_t end = first + count;
    if (count == 0)
        return UPS_OK;
    char *place = (char *)vectors->shelf.vectors + first * set->point_size;
    const size_t bytes = count * set->point_size;
    UPS_TRY(is_away ? ups_points_class_of(set)->send(call, place, given, bytes)
                    : ups_copy(set->base.device, place, given, bytes, call->stream));
    UPS_TRY(do_chore(call, UPS_CHORE_WEIGH, first, end, end));

    const bool reframes = vectors->form.depth && (first == 0 || end >= 2 * vectors->framed);
    if (reframes) {
        UPS_TRY(do_chore(call, UPS_CHORE_CENTRE, 0, vectors->form.dimensions, end));
        UPS_TRY(do_chore(call, UPS_CHORE_SAMPLE, 0, UPS_FRAME_SAMPLES, end));
        UPS_TRY(do_chore(call, UPS_CHORE_SCALE, 0, 1, end));
        vectors->framed = end;
    }
    /* A deal is redrawn once it is whole, and a tile is filled up with absent points when begun. */
    const size_t deal = first - first % vectors->class->deal;
    const size_t from = reframes ? 0 : end - deal >= vectors->class->deal ? deal : first;
    const size_t tiled = ups_round_up(end, vectors->class->tile);
    const bool begins_tile = tiled > ups_round_up(from, vectors->class->tile);
    if (vectors->form.depth)
        UPS_TRY(do_chore(call, UPS_CHORE_SKETCH, from, begins_tile ? tiled : end, end));
    set->tree.count = (uint32_t)end;
    return UPS_OK;
}

ups_status ups_vectors_step(ups_points_call *call, const ups_step *step)
{
    const ups_vectors *vectors = call->set->vectors;
    static const ups_chore_kind kinds[] = {[UPS_STEP_REMOVE] = UPS_CHORE_REMOVE,
                                           [UPS_STEP_RESET] = UPS_CHORE_RESET,
                                           [UPS_STEP_CHECK] = UPS_CHORE_CHECK,
                                           [UPS_STEP_CHECK_COUNT] = UPS_CHORE_CHECK_COUNT,
                                           [UPS_STEP_READ] = UPS_CHORE_READ};
    ups_chore chore = {.kind = kinds[step->kind],
                       .first = step->first,
                       .end = step->end,
                       .count = step->tree.count,
                       .has_wide_ids = step->has_wide_ids,
                       .in = step->in,
                       .out = step->out,
                       .present = step->present,
                       .shelf = vectors->shelf};
    chore.shelf.removed = step->tree.removed;
    return vectors->class->chore(call, &chore);
}

size_t ups_vectors_scratch_bytes(const ups_points *set, const ups_quest *quest, bool counts_too)
{
    const ups_vectors_class *class = set->vectors->class;
    if (!class->scratch_bytes || quest->count == 0)
        return 0;
    ups_quest counting = *quest;
    counting.aim = counts_too ? UPS_AIM_COUNT : quest->aim;
    return ups_max(class->scratch_bytes(set, quest), class->scratch_bytes(set, &counting));
}

ups_status ups_vectors_hunt(ups_points_call *call, const ups_quest *quest)
{
    const ups_vectors *vectors = call->set->vectors;
    const ups_points_query *query = call->query;
    ups_batch batch = {.shelf = vectors->shelf, .quest = *quest};
    /* The searches need a k above 0, unless they have no points. */
    if (quest->aim == UPS_AIM_NEAREST && quest->k == 0)
        batch.quest.limit = 0;
    for (size_t reported = 0; batch.first < quest->count; batch.first += batch.count) {
        const double work =
            (double)(batch.first - reported) * quest->limit * vectors->form.dimensions;
        if (query->progress && !call->is_captured && work >= vectors->class->work_between_reports) {
            UPS_TRY(ups_stream_wait(call->set->base.device, call->stream));
            const ups_status status = ups_points_report(call, batch.first);
            if (status != UPS_OK)
                return ups_fail(status, "`progress` stopped the search after %u of %u queries",
                                batch.first, quest->count);
            reported = batch.first;
        }
        UPS_TRY(vectors->class->search(call, &batch));
    }
    return UPS_OK;
}
