/* What the files of the matrix share. Each back end's plan starts with a ups_matrix. */
#ifndef UPS_MATRIX_MATRIX_H
#define UPS_MATRIX_MATRIX_H

#include "matrix/matrix_launch.h"
#include "runtime/checks.h"
#include "runtime/entry.h"
#include "runtime/types.h"

#include <upsweep/matrix.h>

#include <string.h>

/* This many bytes before the first item, and after the last, may be read. */
#define UPS_MATRIX_MARGIN 64

/* The memory of one shape. Its padding is zero. */
typedef struct ups_storage {
    ups_panel panel;
    void *memory;
    size_t bytes;
} ups_storage;

typedef struct ups_matrix {
    ups_plan_base base;
    ups_value_type item;
    /* Calls pass the gate and count themselves. A change of shape shuts it and waits for them. */
    ups_mutex gate;
    atomic_int readers;
    ups_storage storage;
    atomic_uint products; /* Counted by the CPU. */
} ups_matrix;

/* Arguments are checked, as far as that takes no knowledge of the device. */
typedef struct ups_matrix_class {
    ups_plan_class plan;
    ups_status (*init)(ups_matrix *matrix); /* Optional. */
    size_t alignment;                       /* Of the first item. */
    size_t (*pitch_for)(const ups_matrix *matrix, size_t rows, size_t columns);
    ups_status (*clear)(ups_matrix *matrix, void *memory, size_t bytes, ups_stream stream);
    /* One of the panels is storage. The other is the caller's, and may be on the host. */
    ups_status (*copy)(ups_matrix *matrix, ups_copying job, bool stores, ups_stream stream);
    /* Optional: readies the back end for new storage, and on success frees the old. */
    ups_status (*move)(ups_matrix *matrix, ups_panel panel);

    ups_status (*texture)(ups_matrix *matrix, ups_texture *texture, ups_edge row_edge,
                          ups_edge column_edge);
    ups_status (*sample)(ups_matrix *matrix, ups_sampling *job, const ups_sample_args *args);
    ups_status (*multiply)(ups_matrix *matrix, ups_product *job, const ups_matrix_args *args);
} ups_matrix_class;

extern const ups_matrix_class ups_matrix_cpu, ups_matrix_cuda;

static inline const ups_matrix_class *ups_matrix_class_of(const ups_matrix *matrix)
{
    return (const ups_matrix_class *)matrix->base.class;
}

typedef ups_status ups_matrix_body(ups_matrix *matrix, const void *given);

/* Runs `body`, during which the shape stays as it is. `range` names the call for profilers. */
ups_status ups_matrix_enter(ups_plan handle, const char *range, ups_matrix_body *body,
                            const void *given);

ups_span ups_matrix_span(const ups_matrix *matrix, const char *name, ups_panel panel);

/* Checks that a type from `field` is f32 or f64. */
ups_status ups_resolve_real(ups_type *type, ups_type named, ups_type usual, const char *field);

/* Both panels are on the host. */
void ups_copy_rows(ups_copying job, size_t item_size);

/* Some of a panel's rows. */
static inline ups_panel ups_rows_of(ups_panel panel, size_t first, size_t rows, size_t item_size)
{
    return (ups_panel){(char *)panel.items + first * panel.pitch * item_size, rows, panel.columns,
                       panel.pitch};
}

static inline bool ups_is_compact(ups_panel panel)
{
    return panel.pitch == panel.columns || panel.rows <= 1;
}

#endif
