/* The CPU's loops over a user's comparator. They are compiled when a plan is made. */

/* A comparison is a coin toss, so a branch for its || or && costs more than both sides do. */
#if __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC optimize("tree-loop-if-convert", "no-tree-sink", "no-thread-jumps", "no-split-paths")
#endif

#include "generic/comparator.h"

#include "cpu/merge_loops.h"

#define UPS_LEAF_KEYS      4
#define UPS_FEWEST_SCANNED 64 /* For being in order already. */

static const ups_merge_format ups_format = {sizeof(ups_key), UPS_VALUE_BYTES,
                                            UPS_INDEXES && !UPS_SORTS};

UPS_INLINE bool ups_user_precedes(const ups_merge_job *job, const char *x, const char *y)
{
    return ups_less(*(const ups_key *)x, *(const ups_key *)y, job->order);
}

static ups_point ups_cut(const ups_merge_job *job, ups_point front, ups_point back, size_t rank)
{
    return ups_cut_path(job, ups_user_precedes, front, back, rank);
}

static void ups_merge(const ups_merge_job *given, ups_point front, ups_point back)
{
    ups_merge_job job = *given;
    job.format = ups_format;
    ups_weave(&job, ups_user_precedes, ups_stride_by_keys, front, back);
}

#if UPS_SORTS

/* Exchanges neighbours, which is stable and loses nothing. The input may be where it writes. */
UPS_INLINE void ups_sort_leaf(const ups_merge_sort_job *job, size_t first, size_t count, int side)
{
    ups_key keys[UPS_LEAF_KEYS];
    char values[UPS_LEAF_KEYS][UPS_VALUE_BYTES];
    size_t places[UPS_LEAF_KEYS];
    for (size_t i = 0; i < count; i++) {
        const size_t index = first + i;
        places[i] = i;
        __builtin_memcpy(&keys[i], job->in + index * sizeof *keys, sizeof *keys);
        if (UPS_INDEXES)
            __builtin_memcpy(values[i], &index, UPS_VALUE_BYTES);
        else
            __builtin_memcpy(values[i], job->in_values + index * UPS_VALUE_BYTES, UPS_VALUE_BYTES);
    }
    for (size_t round = 0; round < count; round++) {
        for (size_t i = round % 2; i + 1 < count; i += 2) {
            const size_t swaps = ups_less(keys[places[i + 1]], keys[places[i]], job->order);
            const size_t change = -swaps & (places[i] ^ places[i + 1]);
            places[i] ^= change;
            places[i + 1] ^= change;
        }
    }
    for (size_t i = 0; i < count; i++) {
        __builtin_memcpy(job->keys[side] + (first + i) * sizeof *keys, &keys[places[i]],
                         sizeof *keys);
        __builtin_memcpy(job->values[side] + (first + i) * UPS_VALUE_BYTES, values[places[i]],
                         UPS_VALUE_BYTES);
    }
}

/* On random keys the scan stops at once. */
static bool ups_copy_if_sorted(const ups_merge_sort_job *job, size_t first, size_t count, int side)
{
    const ups_key *keys = (const ups_key *)job->in + first;
    for (size_t i = 1; i < count; i++)
        if (ups_less(keys[i], keys[i - 1], job->order))
            return false;
    const ups_merge_job copy = {.out = job->keys[side],
                                .values_out = job->values[side],
                                .a = job->in,
                                .a_values = job->in_values,
                                .format = {sizeof *keys, UPS_VALUE_BYTES, UPS_INDEXES}};
    ups_copy_on(&copy, &(ups_point){first, 0}, false, count);
    return true;
}

/* Depth first, so that all the short merges stay in the caches. */
// NOLINTNEXTLINE(misc-no-recursion): each call halves the keys.
static void ups_sort(const ups_merge_sort_job *job, size_t first, size_t count, int side)
{
    if (count == UPS_LEAF_KEYS) {
        ups_sort_leaf(job, first, UPS_LEAF_KEYS, side);
    } else if (count < UPS_LEAF_KEYS) {
        ups_sort_leaf(job, first, count, side);
    } else if (count < UPS_FEWEST_SCANNED || !ups_copy_if_sorted(job, first, count, side)) {
        const size_t half = (count / 2 + UPS_LEAF_KEYS - 1) / UPS_LEAF_KEYS * UPS_LEAF_KEYS;
        ups_sort(job, first, half, !side);
        ups_sort(job, first + half, count - half, !side);
        const ups_merge_job merge =
            ups_merge_of_runs(job, ups_format, first, first + half, first + count, side);
        ups_weave(&merge, ups_user_precedes, ups_stride_by_keys, (ups_point){0, 0}, merge.end);
    }
}

#else
#define ups_sort NULL
#endif

const ups_merge_loops ups_user_merge_loops = {ups_cut, ups_merge, ups_sort};
