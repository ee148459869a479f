/*
 * The CPU's merge, for built-in orders and users' alike. Each function is inlined where its format
 * is a constant. Whatever the order answers, each key is written exactly once.
 */
#ifndef UPS_CPU_MERGE_LOOPS_H
#define UPS_CPU_MERGE_LOOPS_H

#include "generic/ordering.h"

/* A point on the path of a merge: the keys of each input that come before it. */
typedef struct ups_point {
    size_t a, b;
} ups_point;

typedef struct ups_merge_format {
    size_t key_size, value_size;
    bool makes_indices; /* In place of reading values. */
} ups_merge_format;

typedef struct ups_merge_job {
    char *out, *values_out;
    const char *a, *b, *a_values, *b_values;
    ups_point end;
    const void *order; /* A user's parameters, or a built-in order's ups_ordering. */
    ups_merge_format format;
} ups_merge_job;

/* A sort goes back and forth between two sides, of which the first is its output. */
typedef struct ups_merge_sort_job {
    const char *in, *in_values; /* Without values, it makes indices. */
    char *keys[2], *values[2];
    const void *order;
} ups_merge_sort_job;

typedef struct ups_merge_loops {
    /* The point with `rank` keys before it, in the box between two others. */
    ups_point (*cut)(const ups_merge_job *job, ups_point front, ups_point back, size_t rank);
    void (*merge)(const ups_merge_job *job, ups_point front, ups_point back);
    /* Sorts a stretch of the input into its place on one side. Only a user's loops have it. */
    void (*sort)(const ups_merge_sort_job *job, size_t first, size_t count, int side);
} ups_merge_loops;

/* Whether the key at `x` goes before that at `y`. */
typedef bool ups_precedes(const ups_merge_job *job, const char *x, const char *y);

/* Merges `count` keys, or fewer, at each end. Both inputs have at least as many left. */
typedef void ups_stride(const ups_merge_job *job, ups_precedes *precedes, ups_point *front,
                        ups_point *back, size_t count);

/* The merge of two neighbouring runs of a sort, onto `side` from the other. */
UPS_INLINE ups_merge_job ups_merge_of_runs(const ups_merge_sort_job *job, ups_merge_format format,
                                           size_t first, size_t middle, size_t end, int side)
{
    const size_t key = format.key_size;
    const size_t value = format.value_size;
    return (ups_merge_job){job->keys[side] + first * key,
                           job->values[side] + first * value,
                           job->keys[!side] + first * key,
                           job->keys[!side] + middle * key,
                           job->values[!side] + first * value,
                           job->values[!side] + middle * value,
                           {middle - first, end - middle},
                           job->order,
                           {key, value, false}};
}

UPS_INLINE bool ups_overtakes(const ups_merge_job *job, ups_precedes *precedes, size_t a, size_t b)
{
    return precedes(job, job->b + b * job->format.key_size, job->a + a * job->format.key_size);
}

UPS_INLINE ups_point ups_cut_path(const ups_merge_job *job, ups_precedes *precedes, ups_point front,
                                  ups_point back, size_t rank)
{
    size_t low = rank > back.b + front.a ? rank - back.b : front.a;
    size_t high = rank < back.a + front.b ? rank - front.b : back.a;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (ups_overtakes(job, precedes, middle, rank - 1 - middle))
            high = middle;
        else
            low = middle + 1;
    }
    return (ups_point){low, rank - low};
}

/* A place in both inputs, and in the output. `values` holds indices, if the merge makes those. */
typedef struct ups_cursor {
    uintptr_t keys[2], values[2];
    char *out, *values_out;
} ups_cursor;

UPS_INLINE size_t ups_value_step(ups_merge_format format)
{
    return format.makes_indices ? 1 : format.value_size;
}

UPS_INLINE ups_cursor ups_cursor_at(const ups_merge_job *job, ups_point at, size_t rank)
{
    const size_t key = job->format.key_size;
    const size_t value = job->format.value_size;
    const bool counts = job->format.makes_indices;
    return (ups_cursor){{(uintptr_t)job->a + at.a * key, (uintptr_t)job->b + at.b * key},
                        {counts ? at.a : (uintptr_t)job->a_values + at.a * value,
                         counts ? job->end.a + at.b : (uintptr_t)job->b_values + at.b * value},
                        job->out + rank * key,
                        job->values_out + rank * value};
}

/* The piece that one bit of an item's size stands for. */
UPS_INLINE void ups_copy_piece(char *to, const char *from, size_t size, size_t piece)
{
    if (size & piece)
        __builtin_memcpy(to + (size & -2 * piece), from + (size & -2 * piece), piece);
}

/* Small items go through registers: beside a call or a loop, GCC keeps a comparator's branches. */
UPS_INLINE void ups_copy_items(char *to, const char *from, size_t count, size_t size)
{
    if (count > 1 || size >= 64) {
        __builtin_memcpy(to, from, count * size);
        return;
    }
    ups_copy_piece(to, from, size, 32);
    ups_copy_piece(to, from, size, 16);
    ups_copy_piece(to, from, size, 8);
    ups_copy_piece(to, from, size, 4);
    ups_copy_piece(to, from, size, 2);
    ups_copy_piece(to, from, size, 1);
}

/* Writes `count` keys and values, without a branch: from the second input if the mask is set. */
UPS_INLINE void ups_take(ups_merge_format format, const ups_cursor *at, size_t mask, size_t count)
{
    const uintptr_t keys = at->keys[0] + (mask & (at->keys[1] - at->keys[0]));
    const uintptr_t values = at->values[0] + (mask & (at->values[1] - at->values[0]));
    ups_copy_items(at->out, (const char *)keys, count, format.key_size);
    if (format.value_size > 0 && !format.makes_indices)
        ups_copy_items(at->values_out, (const char *)values, count, format.value_size);
    for (size_t i = 0; format.makes_indices && i < count; i++) {
        if (format.value_size == sizeof(uint32_t))
            ((uint32_t *)at->values_out)[i] = (uint32_t)(values + i);
        else
            ((uint64_t *)at->values_out)[i] = values + i;
    }
}

/* Merges one key, and moves on in a direction of 1 or -1. */
UPS_INLINE void ups_step(const ups_merge_job *job, ups_precedes *precedes, ups_cursor *at,
                         ptrdiff_t direction)
{
    const bool overtakes = precedes(job, (const char *)at->keys[1], (const char *)at->keys[0]);
    const size_t mask = direction > 0 ? -(size_t)overtakes : (size_t)overtakes - 1;
    const size_t key = direction * job->format.key_size;
    const size_t value = direction * ups_value_step(job->format);
    ups_take(job->format, at, mask, 1);
    at->keys[0] += key + mask * key;
    at->keys[1] -= mask * key;
    at->values[0] += value + mask * value;
    at->values[1] -= mask * value;
    at->out += direction * (ptrdiff_t)job->format.key_size;
    at->values_out += direction * (ptrdiff_t)job->format.value_size;
}

/* Each step waits for the one before it, so two ends keep a core twice as busy as one would. */
UPS_INLINE void ups_stride_by_keys(const ups_merge_job *job, ups_precedes *precedes,
                                   ups_point *front, ups_point *back, size_t count)
{
    const size_t low = front->a + front->b;
    const size_t high = back->a + back->b;
    ups_cursor first = ups_cursor_at(job, *front, low);
    ups_cursor last = ups_cursor_at(job, (ups_point){back->a - 1, back->b - 1}, high - 1);
    for (size_t i = 0; i < count; i++) {
        ups_step(job, precedes, &first, 1);
        ups_step(job, precedes, &last, -1);
    }
    front->a = (first.keys[0] - (uintptr_t)job->a) / job->format.key_size;
    front->b = low + count - front->a;
    back->a = (last.keys[0] + job->format.key_size - (uintptr_t)job->a) / job->format.key_size;
    back->b = high - count - back->a;
}

UPS_INLINE void ups_copy_on(const ups_merge_job *job, ups_point *front, bool from_b, size_t count)
{
    const ups_cursor at = ups_cursor_at(job, *front, front->a + front->b);
    ups_take(job->format, &at, -(size_t)from_b, count);
    *(from_b ? &front->b : &front->a) += count;
}

UPS_INLINE void ups_weave(const ups_merge_job *job, ups_precedes *precedes, ups_stride *stride,
                          ups_point front, ups_point back)
{
    const size_t leap = 64; /* So many keys in a row from one input are simply copied. */
    while (front.a < back.a && front.b < back.b) {
        const ups_point left = {back.a - front.a, back.b - front.b};
        if (left.a >= leap && !ups_overtakes(job, precedes, front.a + leap - 1, front.b)) {
            ups_copy_on(job, &front, false, leap);
        } else if (left.b >= leap && ups_overtakes(job, precedes, front.a, front.b + leap - 1)) {
            ups_copy_on(job, &front, true, leap);
        } else {
            const size_t fewer = left.a < left.b ? left.a : left.b;
            ups_point reached = back;
            stride(job, precedes, &front, &reached, fewer < leap ? fewer : leap);
            /* Only a false order lets the ends cross. The back's keys are then written again. */
            if (front.a <= reached.a && front.b <= reached.b)
                back = reached;
        }
    }
    if (front.a < back.a)
        ups_copy_on(job, &front, false, back.a - front.a);
    else if (front.b < back.b)
        ups_copy_on(job, &front, true, back.b - front.b);
}

#endif
