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

/* Hidden from the compiler, which would otherwise branch on what is a coin toss. */
UPS_INLINE size_t ups_toss(bool outcome)
{
    size_t bit = outcome;
    __asm__("" : "+r"(bit));
    return bit;
}

UPS_INLINE const char *ups_either(size_t second, const char *a, const char *b)
{
    __asm__("" : "+r"(a), "+r"(b));
    return second ? b : a;
}

/* Writes `count` keys with their values to `rank`, from one input's place in `at`. */
UPS_INLINE void ups_take(const ups_merge_job *job, size_t rank, ups_point at, size_t from_b,
                         size_t count)
{
    const size_t key = job->format.key_size;
    const size_t value = job->format.value_size;
    __builtin_memcpy(job->out + rank * key,
                     ups_either(from_b, job->a + at.a * key, job->b + at.b * key), count * key);
    if (value == 0)
        return;
    char *values = job->values_out + rank * value;
    if (!job->format.makes_indices) {
        const char *from =
            ups_either(from_b, job->a_values + at.a * value, job->b_values + at.b * value);
        __builtin_memcpy(values, from, count * value);
        return;
    }
    const size_t first = at.a + (-from_b & (job->end.a + at.b - at.a));
    for (size_t i = 0; i < count; i++) {
        if (value == sizeof(uint32_t))
            ((uint32_t *)values)[i] = (uint32_t)(first + i);
        else
            ((uint64_t *)values)[i] = first + i;
    }
}

/* Each step waits for the one before it, so two ends keep a core twice as busy as one would. */
UPS_INLINE void ups_stride_by_keys(const ups_merge_job *job, ups_precedes *precedes,
                                   ups_point *front, ups_point *back, size_t count)
{
    ups_point first = *front;
    ups_point last = {back->a - 1, back->b - 1};
    size_t low = first.a + first.b;
    size_t high = last.a + last.b + 1;
    for (const size_t end = low + count; low < end; low++, high--) {
        const size_t b_is_first = ups_toss(ups_overtakes(job, precedes, first.a, first.b));
        const size_t b_is_last = ups_toss(!ups_overtakes(job, precedes, last.a, last.b));
        ups_take(job, low, first, b_is_first, 1);
        ups_take(job, high, last, b_is_last, 1);
        first = (ups_point){first.a + 1 - b_is_first, first.b + b_is_first};
        last = (ups_point){last.a - 1 + b_is_last, last.b - b_is_last};
    }
    *front = first;
    *back = (ups_point){last.a + 1, last.b + 1};
}

UPS_INLINE void ups_weave(const ups_merge_job *job, ups_precedes *precedes, ups_stride *stride,
                          ups_point front, ups_point back)
{
    const size_t leap = 64; /* So many keys in a row from one input are simply copied. */
    while (front.a < back.a && front.b < back.b) {
        const ups_point left = {back.a - front.a, back.b - front.b};
        if (left.a >= leap && !ups_overtakes(job, precedes, front.a + leap - 1, front.b)) {
            ups_take(job, front.a + front.b, front, false, leap);
            front.a += leap;
        } else if (left.b >= leap && ups_overtakes(job, precedes, front.a, front.b + leap - 1)) {
            ups_take(job, front.a + front.b, front, true, leap);
            front.b += leap;
        } else {
            const size_t fewer = left.a < left.b ? left.a : left.b;
            ups_point reached = back;
            stride(job, precedes, &front, &reached, fewer < leap ? fewer : leap);
            /* Only a false order lets the ends cross. The back's keys are then written again. */
            if (front.a <= reached.a && front.b <= reached.b)
                back = reached;
        }
    }
    const size_t rank = front.a + front.b;
    if (rank < back.a + back.b)
        ups_take(job, rank, front, front.b < back.b, back.a + back.b - rank);
}

#endif
