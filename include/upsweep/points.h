/*
 * Point sets: exact nearest neighbours, and all neighbours within a radius.
 *
 * A set is a plan: ups_plan_describe, ups_plan_check and ups_plan_destroy serve it. Any thread and
 * stream may use it, and calls take effect in the order in which they are made.
 *
 * Every array may be on the host or on the set's device. A call with results on the host waits.
 * A call whose arrays are all on the GPU only queues work, and can be captured. The host counts a
 * captured change as made, so launch its graph before using the set outside it. A graph stays
 * right while the set changes only if it starts from a ups_points_clear. A change that gives
 * UPS_ERROR_DEVICE may be half made: clear the set before using it again.
 */
#ifndef UPSWEEP_POINTS_H
#define UPSWEEP_POINTS_H

#include "plan.h"

#ifdef __cplusplus
extern "C" {
#endif

#define UPS_MAX_POINTS  INT32_MAX /**< Ids of one set, and queries in one call. */
#define UPS_MAX_WEIGHTS 16

/** SE(2) and SE(3) have a weight for the position and one for the angle. */
typedef enum ups_metric {
    UPS_EUCLIDEAN = 0, /**< Neighbours are ordered by their squared distances. */
    UPS_SQUARED = 1,
    UPS_MANHATTAN = 2,
    UPS_CHEBYSHEV = 3,
    UPS_SO2 = 4, /**< An angle in radians: the shorter way round. */
    UPS_SO3 = 5, /**< A quaternion of any length: the angle of the rotation between, 0 to pi. */
    UPS_SE2 = 6, /**< x, y, angle: Euclidean plus SO(2). */
    UPS_SE3 = 7, /**< x, y, z, quaternion: Euclidean plus SO(3). */
    /** Minus the inner product, so that the largest comes first. Not for f64, nor as a part. */
    UPS_INNER_PRODUCT = 8,
    UPS_COSINE = 9 /**< 1 minus the cosine of the angle between, 0 to 2. Likewise. */
} ups_metric;

typedef struct ups_metric_part {
    ups_metric metric;
    int dimensions; /**< Required for the first four metrics. The others know theirs. */
} ups_metric_part;

/** A set's metric is `metric`, or the weighted sum of `parts`, or the C text `distance`. */
typedef struct ups_points_desc {
    /**
     * Of coordinates and distances: f32 or f64. Required. The Euclidean and squared distances, the
     * inner product and the cosine also take f16, bf16 and u8 coordinates, with f32 distances.
     */
    ups_type type;
    int dimensions; /**< Coordinates in a point. Required, unless the metric knows them. */
    ups_metric metric;
    const ups_metric_part *parts; /**< Of a product, in the order of their coordinates. */
    size_t part_count;
    const double *weights; /**< One for each part, and two for an SE(2) or SE(3). Default: 1. */
    size_t weight_count;
    const double *periods; /**< One for each coordinate: 0 for none, as past the 32nd. */
    /**
     * An expression in `a`, the query, `b`, the point, and `w`, the weights: all pointers to the
     * set's type. It need not be symmetric. A negative value counts as 0. See ups_code.
     */
    const char *distance;
    const char *source; /**< Functions for `distance`. Optional. */
    ups_type id_type;   /**< Of ids in and out: a 32- or 64-bit integer. Default: i32. */
    bool brute_force;   /**< Keep no index or sketches, as is best for many small clouds. */
    size_t capacity;    /**< Points to reserve room for. */
    uint64_t reserved[8];
} ups_points_desc;

/** Where a query's results go. It is the caller's, and each array is optional. */
typedef struct ups_result_block {
    void *distances;
    void *ids;
    int64_t *counts;    /**< For each query, the neighbours found. */
    size_t pitch;       /**< Items, not bytes, from one query's row to the next. Default: no gap. */
    int64_t *in_radius; /**< For the k nearest within a radius: all that each query has in it. */

    /* For ups_points_within. */
    int64_t *offsets; /**< Where each query's list starts, and last where the lists end. */
    size_t room;      /**< The items that `distances` and `ids` can hold. */
    int64_t *total;   /**< Gets the last offset, perhaps on the other side than `offsets`. */
    uint64_t reserved[8];
} ups_result_block;

typedef struct ups_points_query {
    const void *queries;
    size_t count;
    size_t k;
    const double *radius; /**< On the host. A point at just this distance is within it. */
    ups_stream stream;
    bool of_self;        /**< The queries are the set's own points. `count` is that of its ids. */
    bool excludes_self;  /**< With `of_self`, no point is its own neighbour. Its duplicates are. */
    bool unordered;      /**< Lists within a radius may come in any order, which repeats. */
    bool counted;        /**< `offsets` holds what the same query gave, and is only read. */
    const size_t *limit; /**< On the host. Only ids below it are found. */
    const double *weights; /**< On the host. They replace the set's for this call. */
    /**
     * For independent clouds: queries from query_offsets[c] to below query_offsets[c + 1] find only
     * ids from cloud_offsets[c] to below cloud_offsets[c + 1]. Queries outside find nothing.
     * With `of_self`, `query_offsets` is left NULL.
     */
    const int64_t *cloud_offsets, *query_offsets;
    size_t clouds;
    /**
     * A long search among vectors calls this now and then, unless it is captured, with the queries
     * that its current pass has answered. A GPU waits for them first. It must not use the set.
     * Any status but UPS_OK ends the call with that status, and with its results partly written.
     */
    ups_status (*progress)(void *context, size_t done);
    void *context;
    /** On either side: the queries from this one to `count` find nothing. Not with `of_self`. */
    const uint64_t *count_at;
    /** With `memory` or `allocator`, which is asked once, a GPU set keeps no scratch for it. */
    ups_workspace workspace;
    /** On the host. If it is given, the call only checks itself and gives its workspace's size. */
    size_t *workspace_size;
    uint64_t reserved[8];
} ups_points_query;

/** Makes an empty set, compiling its kernels unless they are cached. On failure `*points` is 0. */
UPS_API ups_status ups_plan_points(ups_plan *points, ups_device *device,
                                   const ups_points_desc *desc);

/** Makes room for this many ids, so that insertions up to there do not move the set. */
UPS_API ups_status ups_points_reserve(ups_plan points, size_t capacity, ups_stream stream);

/**
 * Copies `count` points into the set, and brings the index up to date.
 *
 * Ids count up from 0; `first_id`, which is optional and on the host, gets the first new one.
 * A point with a coordinate that is not finite has an id, but is no neighbour and has none.
 *
 * @return UPS_ERROR_CAPTURE if the set would have to grow during capture.
 */
UPS_API ups_status ups_points_insert(ups_plan points, const void *coordinates, size_t count,
                                     size_t *first_id, ups_stream stream);

/**
 * Removes the points with these ids. Other ids stay as they are, and none is given out again.
 * An id may be removed twice. One that was never given out is a fault, and the others are removed.
 */
UPS_API ups_status ups_points_remove(ups_plan points, const void *ids, size_t count,
                                     ups_stream stream);

/** The same. `was_present`, which is optional, tells for each id if it was so before this call. */
UPS_API ups_status ups_points_remove_with(ups_plan points, bool *was_present, const void *ids,
                                          size_t count, ups_stream stream);

/**
 * Writes the `coordinates` of the points with these ids, and whether each is `present`, which is to
 * say not removed. Either array may be NULL.
 *
 * They are as the set holds them: periodic ones are wrapped, and quaternions have the length 1. A
 * point that is removed or can be no neighbour is all NaN, or 0 in u8. So is one whose id was never
 * given out, which is a fault.
 */
UPS_API ups_status ups_points_read(ups_plan points, void *coordinates, bool *present,
                                   const void *ids, size_t count, ups_stream stream);

/** Empties the set and keeps its memory. Ids start from 0 again. */
UPS_API ups_status ups_points_clear(ups_plan points);

/**
 * Gives the number of ids given out, and of those not removed. Both are optional and on the host.
 * After a removal on a GPU, asking for `present` waits for `stream`.
 */
UPS_API ups_status ups_points_size(ups_plan points, size_t *ids, size_t *present,
                                   ups_stream stream);

/**
 * Writes a row for each query with its `k` nearest points, by rising distance and then id.
 * A row with fewer is filled up with the distance infinity and the id -1.
 */
UPS_API ups_status ups_points_nearest(ups_plan points, const ups_result_block *block,
                                      const void *queries, size_t count, size_t k,
                                      ups_stream stream);

/** The same, with a radius and everything else that a query can be given. */
UPS_API ups_status ups_points_nearest_with(ups_plan points, const ups_result_block *block,
                                           const ups_points_query *query);

/**
 * Finds all points within the radius of each query: their `counts`, or the `offsets` of their
 * lists, or also the lists, by rising distance and then id. Ordered lists need `distances`.
 *
 * Lists that need more than `room` are a fault. Only `counts`, `offsets` and `total` are written
 * then, so the caller can make room and ask again with `counted`.
 */
UPS_API ups_status ups_points_within(ups_plan points, const ups_result_block *block,
                                     const ups_points_query *query);

/** Writes a row of `distances` for each query, by id, with NaN for a removed point. */
UPS_API ups_status ups_points_distances(ups_plan points, const ups_result_block *block,
                                        const ups_points_query *query);

#ifdef __cplusplus
}
#endif

#endif
