/*
 * Merges of numbers. The quick loops compare unsigned bits, of which some are flipped. That serves
 * integers, and also floats of one sign between zero and NaN, so other floats are cut apart first.
 */
#include "merge/merge_simd.h"

#include "cpu/simd/target.h"

enum { FEWEST_CUT = 32 };

UPS_INLINE uint64_t bits_at(const char *key, size_t size)
{
    if (size == 1)
        return *(const uint8_t *)key;
    if (size == 2)
        return *(const uint16_t *)key;
    return size == 4 ? *(const uint32_t *)key : *(const uint64_t *)key;
}

/* Not UPS_INLINE: these are called through pointers, which GCC cannot inline at -Og. */
static inline bool precedes_in_order(const ups_merge_job *job, const char *x, const char *y)
{
    const ups_ordering *order = job->order;
    return ups_ordinal_64(bits_at(x, job->format.key_size), *order) <
           ups_ordinal_64(bits_at(y, job->format.key_size), *order);
}

/* The job's `order` points to the bits to flip. */
static inline bool precedes_flipped(const ups_merge_job *job, const char *x, const char *y)
{
    const uint64_t flip = *(const uint64_t *)job->order;
    return (bits_at(x, job->format.key_size) ^ flip) < (bits_at(y, job->format.key_size) ^ flip);
}

#if defined(__AVX2__)
#include "merge/bitonic.h"
#define STRIDE stride_by_vectors
#else
#define STRIDE ups_stride_by_keys
#endif

UPS_INLINE void weave_as(ups_merge_job job, ups_merge_format format, ups_point front,
                         ups_point back)
{
    job.format = format;
    ups_weave(&job, precedes_flipped, STRIDE, front, back);
}

UPS_INLINE void weave_keys_of(size_t size, ups_merge_job job, ups_point front, ups_point back)
{
    const size_t value_size = job.format.value_size;
    if (value_size == 0)
        weave_as(job, (ups_merge_format){size, 0, false}, front, back);
    else if (job.format.makes_indices && value_size == 4)
        weave_as(job, (ups_merge_format){size, 4, true}, front, back);
    else if (job.format.makes_indices)
        weave_as(job, (ups_merge_format){size, 8, true}, front, back);
    else if (value_size == 4)
        weave_as(job, (ups_merge_format){size, 4, false}, front, back);
    else if (value_size == 8)
        weave_as(job, (ups_merge_format){size, 8, false}, front, back);
    else
        ups_weave(&job, precedes_flipped, ups_stride_by_keys, front, back);
}

static void weave_flipped(ups_merge_job job, uint64_t flip, ups_point front, ups_point back)
{
    job.order = &flip;
    if (job.format.key_size == 1)
        weave_keys_of(1, job, front, back);
    else if (job.format.key_size == 2)
        weave_keys_of(2, job, front, back);
    else if (job.format.key_size == 4)
        weave_keys_of(4, job, front, back);
    else
        weave_keys_of(8, job, front, back);
}

/* Sets the bits to flip, if there are any that put all the keys between two points in order. */
static bool find_flip(const ups_merge_job *job, ups_point front, ups_point back, uint64_t *flip)
{
    const ups_ordering *order = job->order;
    const size_t size = job->format.key_size;
    *flip = order->sign ^ order->reversal;
    if (!order->infinity || front.a == back.a || front.b == back.b)
        return true;
    const uint64_t ends[] = {
        bits_at(job->a + front.a * size, size), bits_at(job->a + (back.a - 1) * size, size),
        bits_at(job->b + front.b * size, size), bits_at(job->b + (back.b - 1) * size, size)};
    const uint64_t sign = ends[0] & order->sign;
    bool is_plain = true;
    for (int i = 0; i < 4; i++)
        is_plain &= (ends[i] ^ sign) - 1 < order->infinity;
    *flip = (sign ? order->mask : 0) ^ order->reversal;
    return is_plain;
}

static ups_point cut(const ups_merge_job *job, ups_point front, ups_point back, size_t rank)
{
    return ups_cut_path(job, precedes_in_order, front, back, rank);
}

// NOLINTNEXTLINE(misc-no-recursion): each call halves the keys.
static void merge(const ups_merge_job *job, ups_point front, ups_point back)
{
    const size_t first = front.a + front.b;
    const size_t count = back.a + back.b - first;
    uint64_t flip;
    if (find_flip(job, front, back, &flip)) {
        weave_flipped(*job, flip, front, back);
    } else if (count < FEWEST_CUT) {
        ups_weave(job, precedes_in_order, ups_stride_by_keys, front, back);
    } else {
        const ups_point middle = cut(job, front, back, first + count / 2);
        merge(job, front, middle);
        merge(job, middle, back);
    }
}

const ups_merge_loops UPS_THIS_LEVEL(ups_merge_loops) = {cut, merge, NULL};
