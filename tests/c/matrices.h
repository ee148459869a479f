/* Matrices for the tests, with their items on the host. */
#ifndef TESTS_MATRICES_H
#define TESTS_MATRICES_H

#include "reference.h"

DEFINE_PLAN_MAKER(matrix_plan, ups_matrix_desc, ups_plan_matrix)

static const ups_type matrix_types[] = {UPS_F32, UPS_F64, UPS_I8,  UPS_U8,
                                        UPS_I16, UPS_U16, UPS_I32, UPS_U32};

/* Any integers, or floats from -1 to 1. */
static inline void *random_numbers(ups_type type, size_t count)
{
    void *values = random_bytes(count * ups_type_size(type) + 1);
    for (size_t i = 0; i < count && is_float(type); i++) {
        const double value = (double)(int64_t)random_bits() * 0x1p-63;
        if (type == UPS_F32)
            ((float *)values)[i] = (float)value;
        else
            ((double *)values)[i] = value;
    }
    return values;
}

static inline ups_matrix_desc random_matrix(ups_type type, size_t rows, size_t columns)
{
    return (ups_matrix_desc){type, rows, columns, random_numbers(type, rows * columns)};
}

static inline ups_matrix_view view_of(ups_plan matrix)
{
    ups_matrix_view view;
    assert_ok(ups_matrix_describe(matrix, &view));
    return view;
}

#endif
