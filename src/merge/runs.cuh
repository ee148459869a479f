/* The sorted runs that a pass merges: a merge's two arrays, or even stretches of a sort's one. */
#ifndef UPS_MERGE_RUNS_CUH
#define UPS_MERGE_RUNS_CUH

#include "generic/comparator.h"

#include "cuda/count.cuh"
#include "merge/merge_launch.h"

typedef struct ups_job {
    ups_pass pass;
    const ups_params *params;
    uint64_t first_count, count;
    uint32_t ways;
} ups_job;

/* What a thread keeps of a key, to compare it. The compiler loads only the fields that it needs. */
#if UPS_BY_REFERENCE
typedef ups_key *ups_seen;
#define UPS_SEE(key)  ((ups_key *)&(key))
#define UPS_KEY(seen) (*(seen))
#else
typedef ups_key ups_seen;
#define UPS_SEE(key)  (key)
#define UPS_KEY(seen) (seen)
#endif

UPS_INLINE bool ups_precedes(const ups_job *job, ups_seen a, ups_seen b)
{
    return ups_less(UPS_KEY(a), UPS_KEY(b), job->params);
}

/* Every kernel starts with this. It is false if a count is above its bound. */
UPS_INLINE bool ups_begin(ups_job *job, ups_launch launch, ups_pass pass, ups_params *params)
{
    ups_follow_previous_kernel();
    job->pass = pass;
    job->params = params;
    if (UPS_HAS_PARAMS && launch.params_at)
        *params = *(const ups_params *)launch.params_at;
    job->ways = UPS_SORTS ? 1U << pass.levels : 2;
    uint64_t second_count = 0;
    bool fits = ups_read_count(launch, &job->first_count);
    launch.count = pass.second_count;
    launch.count_at = pass.second_count_at;
    if (!UPS_SORTS)
        fits &= ups_read_count(launch, &second_count);
    job->count = job->first_count + second_count;
    return fits;
}

/* The number of a tile within its group. */
UPS_INLINE uint32_t ups_place_in_group(const ups_job *job, uint32_t tile)
{
    return UPS_SORTS ? tile & ((job->ways << job->pass.height) - 1) : tile;
}

typedef struct ups_sorted_run {
    const ups_key *keys;
    const char *values;
    uint64_t first, count; /* Among all the keys. */
} ups_sorted_run;

/* One of the runs of a tile's group. Those past its last are empty. */
UPS_INLINE ups_sorted_run ups_run_of(const ups_job *job, uint32_t tile, uint32_t way)
{
    const ups_pass *pass = &job->pass;
    if (!UPS_SORTS && way == 0)
        return {(const ups_key *)pass->keys[0], (const char *)pass->values[0], 0, job->first_count};
    if (!UPS_SORTS)
        return {(const ups_key *)pass->keys[1], (const char *)pass->values[1], job->first_count,
                way == 1 ? job->count - job->first_count : 0};
    const uint64_t length = (uint64_t)pass->tile << pass->height;
    const uint64_t group = (uint64_t)pass->tile * (tile - ups_place_in_group(job, tile));
    const uint64_t first = min(group + way * length, job->count);
    return {(const ups_key *)pass->keys[0] + first,
            (const char *)pass->values[0] + first * UPS_VALUE_BYTES, first,
            way < job->ways ? min(length, job->count - first) : 0};
}

#endif
