/*
 * What a point set across ranks does for each point, query or visit. The CPU has these steps built
 * in, and a GPU runs this text as a map. Each returns one number, which goes to an optional array.
 */
#ifndef UPS_MPI_STEPS_H
#define UPS_MPI_STEPS_H

#ifndef __CUDACC_RTC__
#include "regions.h"
#endif

typedef struct cloud {
    char *coordinates;
    uint64_t *ids;
    size_t count;
} cloud;

/* Points are numbered through those `held` and then those `added`, whose ids count up. */
typedef struct point_job {
    cloud held;
    const void *added;
    uint64_t first_id;       /* Of those added here. */
    uint64_t ids, added_ids; /* Of all ranks, before and in this insertion. */
    const uint64_t *order;
    void *packed;
} point_job;

typedef enum aim { NEAREST, COUNTS, LISTS } aim;

/* A rank's queries, and their answers so far. Distances are measures until they are finished. */
typedef struct inquiry {
    aim wants;
    const void *queries;
    size_t count;
    size_t k;     /* For lists, their length in all. */
    double reach; /* The largest measure of a neighbour. */
    void *distances;
    int64_t *ids;
    size_t pitch;           /* Of the nearest. */
    const int64_t *offsets; /* Of lists. */
    int64_t *found;         /* For each query, its neighbours. */
} inquiry;

/* The answers to some visits: rows padded with -1, or else lists. */
typedef struct answers {
    void *distances;
    int64_t *ids;
    int64_t *counts, *offsets;
} answers;

typedef enum whom { HOME, OTHERS, ALL } whom;

typedef struct query_job {
    inquiry asked;
    whom visits;
    const int64_t *starts;   /* Each query's first visit, and last their end. Not for HOME. */
    size_t first, end;       /* The visits that start a batch's queries, or those to merge. */
    int64_t *hosts, *askers; /* For each visit, its rank and its query. */
    const uint64_t *order;
    void *packed;
    answers got;
    size_t columns;
    bool takes_root;
    int64_t *fault;
} query_job;

typedef enum step {
    HOUSE_POINT,
    PACK_POINT,
    COUNT_VISITS,
    CLEAR_VISIT,
    LIST_VISITS,
    PACK_QUERY,
    NAME_NEIGHBOR,
    PICK_OFFSET,
    MERGE_ANSWER,
    CHECK_OFFSET,
    FINISH_QUERY,
    ZERO
} step;

typedef struct job {
    step kind;
    regions space;
    union {
        point_job points;
        query_job queries;
    } of;
} job;

static inline const void *point_source(const point_job *it, size_t *point, uint64_t *id)
{
    const bool is_held = *point < it->held.count;
    *point -= is_held ? 0 : it->held.count;
    *id = is_held ? it->held.ids[*point] : it->first_id + *point;
    return is_held ? it->held.coordinates : it->added;
}

/* Returns its rank, or one past the last for a point that nobody is to hold. */
static inline int64_t house_point(const regions *space, const point_job *it, size_t point)
{
    double place[MOST_AXES];
    uint64_t id;
    const void *points = point_source(it, &point, &id);
    if (space->axes > 0)
        return find_place(space, points, point, place) ? home_of(space, place, id) : space->ranks;
    /* Without regions an insertion is cut evenly, and its odd points go to the ranks in turn. */
    const uint64_t share = it->added_ids / space->ranks;
    const uint64_t nth = id - it->ids;
    return (int64_t)(nth < share * space->ranks ? nth / share : id % space->ranks);
}

/* Returns its id. */
static inline int64_t pack_point(const regions *space, const point_job *it, size_t nth)
{
    size_t point = it->order[nth];
    uint64_t id;
    const void *points = point_source(it, &point, &id);
    for (int c = 0; c < space->dimensions; c++)
        set_real(space, it->packed, nth * space->dimensions + c, wrapped(space, points, point, c));
    return (int64_t)id;
}

/* Returns the number of a query's visits, and lists their `hosts` unless that is NULL. */
static inline int find_hosts(const regions *space, const query_job *it, size_t query,
                             int64_t *hosts)
{
    const inquiry *asked = &it->asked;
    double place[MOST_AXES];
    if (!find_place(space, asked->queries, query, place))
        return 0;
    const int home = it->visits == ALL ? -1 : home_of(space, place, 0);
    if (it->visits == HOME && hosts) {
        *hosts = home;
        return 1;
    }
    const bool is_full = it->visits == OTHERS && (size_t)asked->found[query] == asked->k;
    const double reach = is_full
                             ? real_at(space, asked->distances, query * asked->pitch + asked->k - 1)
                             : asked->reach;
    return ranks_near(space, place, reach, home, hosts);
}

/* All of a query's visits are in the batch in which they start. */
static inline int64_t list_visits(const regions *space, const query_job *it, size_t query)
{
    const size_t start = it->starts ? (size_t)it->starts[query] : query;
    const size_t end = it->starts ? (size_t)it->starts[query + 1] : query + 1;
    if (start == end || start < it->first || start >= it->end)
        return 0;
    const int count = find_hosts(space, it, query, it->hosts + (start - it->first));
    for (int i = 0; i < count; i++)
        it->askers[start - it->first + i] = (int64_t)query;
    return count;
}

/* Returns the query's number. */
static inline int64_t pack_query(const regions *space, const query_job *it, size_t nth)
{
    const int64_t query = it->askers[it->order[nth]];
    for (int c = 0; c < space->dimensions; c++)
        set_real(space, it->packed, nth * space->dimensions + c,
                 real_at(space, it->asked.queries, query * space->dimensions + c));
    return query;
}

/* Where a query's neighbours start among the results. */
static inline size_t start_of(const inquiry *asked, size_t query)
{
    return asked->wants == NEAREST ? query * asked->pitch : (size_t)asked->offsets[query];
}

static inline size_t room_of(const inquiry *asked, size_t query)
{
    return asked->wants == NEAREST ? asked->k : start_of(asked, query + 1) - start_of(asked, query);
}

/* Merges one visit's neighbours into its query's, in place from the end. What lacks room is lost.
 */
static inline int64_t merge_answer(const regions *space, const query_job *it, size_t visit)
{
    const inquiry *asked = &it->asked;
    const answers *got = &it->got;
    const size_t query = (size_t)it->askers[visit];
    if (asked->wants == COUNTS)
        return asked->found[query] += got->counts[visit];

    const size_t to = start_of(asked, query);
    const size_t room = room_of(asked, query);
    const size_t from = asked->wants == NEAREST ? visit * room : (size_t)got->offsets[visit];
    size_t count = asked->wants == NEAREST ? room : (size_t)got->counts[visit];
    while (count > 0 && got->ids[from + count - 1] < 0)
        count--;
    const size_t all = (size_t)asked->found[query] + count;
    size_t had = all - count < room ? all - count : room;
    while (had > 0 && count > 0) {
        const double own = real_at(space, asked->distances, to + had - 1);
        const double other = real_at(space, got->distances, from + count - 1);
        const int64_t own_id = asked->ids[to + had - 1];
        const int64_t other_id = got->ids[from + count - 1];
        const bool is_own = is_before(other, (uint64_t)other_id, own, (uint64_t)own_id);
        const size_t place = had + count - 1;
        if (place < room) {
            set_real(space, asked->distances, to + place, is_own ? own : other);
            asked->ids[to + place] = is_own ? own_id : other_id;
        }
        had -= is_own;
        count -= !is_own;
    }
    count = count < room ? count : room;
    for (size_t i = 0; i < count; i++)
        set_real(space, asked->distances, to + i, real_at(space, got->distances, from + i));
    for (size_t i = 0; i < count; i++)
        asked->ids[to + i] = got->ids[from + i];
    return asked->found[query] = (int64_t)(asked->wants == NEAREST && all > room ? room : all);
}

/* Offsets may be the caller's. Once they start at 0 and rise, no list can stray. */
static inline int64_t check_offset(const query_job *it, size_t nth)
{
    const int64_t *offsets = it->asked.offsets;
    if (nth == 0 ? offsets[0] != 0 : offsets[nth] < offsets[nth - 1])
        *it->fault = 1;
    return 0;
}

/* Turns measures into distances, and pads a row. */
static inline int64_t finish_query(const regions *space, const query_job *it, size_t query)
{
    const inquiry *asked = &it->asked;
    const size_t start = start_of(asked, query);
    const size_t found = (size_t)asked->found[query];
    if (asked->wants == LISTS && found != room_of(asked, query))
        return *it->fault = 1;
    float *singles = (float *)asked->distances + start;
    double *doubles = (double *)asked->distances + start;
    for (size_t i = 0; it->takes_root && space->is_single && i < found; i++)
        singles[i] = sqrtf(singles[i]);
    for (size_t i = 0; it->takes_root && !space->is_single && i < found; i++)
        doubles[i] = sqrt(doubles[i]);
    for (size_t i = found; i < it->columns; i++) {
        set_real(space, asked->distances, start + i, INFINITY);
        asked->ids[start + i] = -1;
    }
    return 0;
}

/* A map's kernel has its expression several times over. */
#ifdef __CUDACC_RTC__
static __noinline__
#else
static inline __attribute__((always_inline))
#endif
    int64_t
    take_step(const job *work, step kind, size_t i)
{
    const regions *space = &work->space;
    const query_job *queries = &work->of.queries;
    switch (kind) {
    case HOUSE_POINT:
        return house_point(space, &work->of.points, i);
    case PACK_POINT:
        return pack_point(space, &work->of.points, i);
    case COUNT_VISITS:
        return find_hosts(space, queries, i, (int64_t *)0);
    case CLEAR_VISIT:
        return space->ranks;
    case LIST_VISITS:
        return list_visits(space, queries, i);
    case PACK_QUERY:
        return pack_query(space, queries, i);
    case NAME_NEIGHBOR: /* From a plain set's id to the whole set's, which `order` has. */
        return queries->got.ids[i] < 0 ? -1 : (int64_t)queries->order[queries->got.ids[i]];
    case PICK_OFFSET:
        return queries->got.offsets[queries->order[i]];
    case MERGE_ANSWER:
        return merge_answer(space, queries, queries->first + i);
    case CHECK_OFFSET:
        return check_offset(queries, i);
    case FINISH_QUERY:
        return finish_query(space, queries, i);
    default:
        return 0;
    }
}

#endif
