/*
 * A point set of long vectors. The calls, their checks and their order are those of neighbors/,
 * which hands the storage and the searches over to these functions.
 */
#ifndef UPS_VECTORS_VECTORS_H
#define UPS_VECTORS_VECTORS_H

#include "neighbors/points.h"
#include "vectors/vectors_launch.h"

typedef struct ups_vectors_class ups_vectors_class;

/* Each back end's own struct starts with this one. */
struct ups_vectors {
    const ups_vectors_class *class;
    ups_vector_form form;
    ups_shelf shelf;
    size_t framed;      /* The count when the frame was last chosen. */
    const char *method; /* For the summary. NULL without sketches. */
};

struct ups_vectors_class {
    size_t size;
    size_t tile, deal;   /* In points. */
    size_t sketch_bytes; /* For a coordinate. */
    bool has_lows;       /* Or else steps. */
    /* Completes the form. Its `depth` stays 0 unless the set `may_sketch`. */
    ups_status (*init)(ups_points *set, bool may_sketch);
    void (*destroy)(ups_points *set);
    ups_status (*chore)(ups_points_call *call, const ups_chore *chore);
    /* Optional. */
    size_t (*scratch_bytes)(const ups_points *set, const ups_quest *quest);
    /* Answers as many queries from `first` on as suit it, and sets their `count`. */
    ups_status (*search)(ups_points_call *call, ups_batch *batch);
    double work_between_reports; /* In coordinates of pairs. */
};

extern const ups_vectors_class ups_vectors_cpu, ups_vectors_cuda;

/* Gives the set its `vectors` if that is what the descriptor asks for. The metric is resolved. */
ups_status ups_vectors_init(ups_points *set, const ups_points_desc *desc);
void ups_vectors_release(ups_points *set);

ups_status ups_vectors_reserve(ups_points_call *call, size_t capacity);
ups_status ups_vectors_insert(ups_points_call *call, const void *given, size_t count, bool is_away);
/* Stands in for the steps that remove, read and check. */
ups_status ups_vectors_step(ups_points_call *call, const ups_step *step);

/* For the quest's `lists`. */
size_t ups_vectors_scratch_bytes(const ups_points *set, const ups_quest *quest, bool counts_too);
ups_status ups_vectors_hunt(ups_points_call *call, const ups_quest *quest);

#endif
