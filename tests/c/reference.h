/* Plain loops that define the right answers, for values of any built-in type. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "support.h"

/* An integer's bits, extended by its sign, and any value as a float. */
typedef struct number {
    uint64_t bits;
    long double real;
    long double slack; /* How far rounding in an f64 accumulator may have moved it. */
} number;

#define FOR_EACH_TYPE(type) for (ups_type type = UPS_I8; (type) <= UPS_F64; (type)++)

bool is_float(ups_type type);
bool applies(ups_op op, ups_type type);

number read_number(ups_type type, const void *array, size_t index);
void write_number(ups_type type, void *array, size_t index, number value);
number real_number(long double value);
/* As C converts to an integer type; a float type keeps the value exact. */
number converted(ups_type type, number value);

number identity_of(ups_op op, ups_type type);
number combined(ups_op op, ups_type type, number a, number b);

/* Values that keep the running result of `op` changing, and finite in every type. */
void *random_values(ups_type type, ups_op op, size_t count);

/* Integers must be equal. Floats may be off by the slack and one rounding to `type`. */
bool is_close(ups_type type, number got, number wanted);

/* Fails unless the array's value at `index` is close to the wanted one. */
void expect(ups_plan plan, size_t count, const char *name, const void *array, size_t index,
            ups_type type, number wanted);

/* An array on the device, `shift` values past a boundary. */
void *placed(ups_type type, size_t shift, const void *contents, size_t values);

/* Evenly spaced values, with those of a dot product's other array. */
typedef struct column {
    ups_type type;
    const void *in, *other;
    size_t count, first, stride;
} column;

/* Their reduction into `type`; the `second` result is a minmax's maximum. */
number wanted_result(column values, ups_op op, ups_type type, bool second);

/* Each runs the plan on random items, with `shift` added to every pointer, and checks it all. */
void check_scan(ups_plan plan, ups_scan_desc desc, size_t count, size_t shift, bool with_initial);
void check_reduce(ups_plan plan, ups_reduce_desc desc, size_t count, size_t shift);

#endif
