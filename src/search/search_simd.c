/* Builds search_batch.h for every kind of number. */
#include "search/search_simd.h"

#include "cpu/simd/target.h"
#include "generic/ranking.h"

typedef struct number_kind {
    size_t size;
    bool is_float;
    uint64_t mark;
} number_kind;

UPS_INLINE uint64_t bits_at(const char *array, size_t size, size_t i)
{
    if (size == 1)
        return ((const uint8_t *)array)[i];
    if (size == 2)
        return ((const uint16_t *)array)[i];
    return size == 4 ? ((const uint32_t *)array)[i] : ((const uint64_t *)array)[i];
}

/* A little under half, or in 2^k items the first probes would all fall in one set of the cache. */
UPS_INLINE size_t step_in(size_t length)
{
    return length / 2 - length / 1024 * 5;
}

UPS_INLINE void load_probes(void *probes, size_t probe_size, const char *array, size_t size,
                            const size_t *places, size_t count)
{
#pragma GCC unroll 8
    for (size_t k = 0; k < count; k++) {
        uint64_t bits = bits_at(array, size, places[k]);
        __asm__("" : "+r"(bits)); /* Keeps the compiler from building vectors lane by lane. */
        if (probe_size == 4)
            ((uint32_t *)probes)[k] = (uint32_t)bits;
        else
            ((uint64_t *)probes)[k] = bits;
    }
}

static void write_bounds(const ups_search_job *job, size_t first, const size_t *bounds,
                         size_t count)
{
    if (job->plan->out.size == sizeof *bounds) {
        memcpy((size_t *)job->out + first, bounds, count * sizeof *bounds);
        return;
    }
    uint32_t *out = (uint32_t *)job->out + first;
    for (size_t k = 0; k < count; k++)
        out[k] = (uint32_t)bounds[k];
}

#define UPS_BITS 32
#include "search/search_batch.h"
#define UPS_BITS 64
#include "search/search_batch.h"

static void search(const ups_search_job *job, size_t first, size_t count)
{
    switch (job->plan->in.type) {
    case UPS_I8:
    case UPS_U8:
        search_32(job, first, count, 1, false);
        break;
    case UPS_I16:
    case UPS_U16:
        search_32(job, first, count, 2, false);
        break;
    case UPS_I32:
    case UPS_U32:
        search_32(job, first, count, 4, false);
        break;
    case UPS_F16:
    case UPS_BF16:
        search_32(job, first, count, 2, true);
        break;
    case UPS_F32:
        search_32(job, first, count, 4, true);
        break;
    case UPS_F64:
        search_64(job, first, count, 8, true);
        break;
    default:
        search_64(job, first, count, 8, false);
    }
}

const ups_search_loops UPS_THIS_LEVEL(ups_search_loops) = {search};
