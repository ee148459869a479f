/* A caller's query, between its checks in request.c and its searches in query.c. */
#ifndef UPS_NEIGHBORS_REQUEST_H
#define UPS_NEIGHBORS_REQUEST_H

#include "neighbors/points.h"
#include "runtime/checks.h"

enum {
    DISTANCES,
    IDS,
    COUNTS,
    IN_RADIUS,
    OFFSETS,
    TOTAL,
    CLOUD_OFFSETS,
    QUERY_OFFSETS,
    COUNT_AT,
    QUERIES,
    ARRAYS
};

typedef struct array {
    ups_span given;
    bool is_read, is_written;
    bool is_away;
    size_t staged; /* Its place in the scratch, if it is away. */
    void *at;      /* On the device. */
} array;

typedef struct request {
    ups_aim aim; /* A list stands for any search within a radius. */
    const ups_result_block *block;
    const ups_points_query *query;
} request;

/* Checks the request, and gives its quest and its ARRAYS arrays, as far as they need no scratch. */
ups_status ups_read_request(ups_points_call *call, const request *asked, ups_quest *quest,
                            array *arrays);

#endif
