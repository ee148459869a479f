/* Checks a point set's queries, and turns what the visits found into the caller's results. */
#include "points.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { DISTANCES, IDS, COUNTS, IN_RADIUS, OFFSETS, TOTAL, QUERIES, ARRAYS };

typedef struct request {
    bool is_within;
    const ups_result_block *block;
    const ups_query *query;
} request;

static ups_status ask_plain(const ups_mpi_call *call, const request *asked)
{
    return (asked->is_within ? ups_points_within : ups_points_nearest_with)(
        call->plan->children[UPS_OWN_SET], asked->block, asked->query);
}

/* The plain set checks which arguments go together, in a run without queries. */
static ups_status check(const ups_mpi_call *call, const request *asked, ups_array *arrays)
{
    const size_t real = ((const ups_mpi_points *)call->plan)->real_size;
    const size_t point = ((const ups_mpi_points *)call->plan)->point_size;
    const size_t wide = sizeof(int64_t);
    const size_t count = asked->query->count;
    ups_result_block block = *asked->block;
    ups_query query = *asked->query;
    const size_t pitch = block.pitch ? block.pitch : query.k;
    if (ups_max(count, pitch) > UPS_MAX_POINTS)
        return ups_fail(UPS_ERROR_ARGUMENT, "`count`, `k` and `pitch` are at most %d", UPS_MAX_POINTS);
    const size_t in_rows = count > 0 ? (count - 1) * pitch + query.k : 0;
    const size_t items = asked->is_within ? block.room : in_rows;
    const ups_array all[ARRAYS] = {
        [DISTANCES] = {"distances", block.distances, items, real, real},
        [IDS] = {"ids", block.ids, items, wide, wide},
        [COUNTS] = {"counts", block.counts, count, wide, wide},
        [IN_RADIUS] = {"in_radius", block.in_radius, count, wide, wide},
        [OFFSETS] = {"offsets", block.offsets, count + 1, wide, wide},
        [TOTAL] = {"total", block.total, 1, wide, wide},
        [QUERIES] = {"queries", query.queries, count, point, real},
    };
    for (size_t i = 0; i < ARRAYS; i++) {
        ups_side side;
        arrays[i] = all[i];
        arrays[i].count = all[i].start || i == QUERIES ? all[i].count : 0;
        UPS_TRY(ups_mpi_find(call, arrays[i], &side));
        for (size_t j = 0; j < i; j++)
            UPS_TRY(ups_mpi_check_apart(arrays[j], arrays[i]));
    }
    int64_t unused[2] = {0};
    block.offsets = block.offsets ? &unused[0] : NULL;
    block.total = block.total ? &unused[1] : NULL;
    block.room = asked->is_within ? 0 : block.room;
    query.count = 0;
    return ask_plain(call, &(request){asked->is_within, &block, &query});
}

static double rounded(const ups_mpi_points *set, double number)
{
    return set->real_size == sizeof(float) ? (float)number : number;
}

static double next_real(const ups_mpi_points *set, double real, double toward)
{
    return set->real_size == sizeof(float) ? nextafterf((float)real, (float)toward)
                                           : nextafter(real, toward);
}

/* The largest measure whose distance, as rounded, is within the radius. */
static double reach_of(const ups_mpi_points *set, const double *radius)
{
    const double largest = set->real_size == sizeof(float) ? FLT_MAX : DBL_MAX;
    const double distance = rounded(set, radius ? fmin(fabs(*radius), largest) : largest);
    if (!set->is_rooted)
        return distance;
    double reach = rounded(set, fmin(distance * distance, largest));
    for (int i = 0; i < 4; i++)
        reach = next_real(set, reach, largest);
    while (rounded(set, sqrt(reach)) > distance)
        reach = next_real(set, reach, 0);
    return reach;
}

/* Results are made in the caller's array if it is on the host, and else in `items` of scratch. */
static ups_status stand_in(ups_mpi_call *call, ups_array array, size_t items, bool keeps, void *to)
{
    ups_side side;
    void *memory = (void *)array.start;
    UPS_TRY(ups_mpi_find(call, array, &side));
    if (!array.start || array.count == 0 || (side == UPS_DEVICE && call->plan->on_gpu)) {
        UPS_TRY(ups_mpi_take(call, UPS_HOST, &memory, items, array.size));
        if (keeps)
            UPS_TRY(ups_mpi_move(call, memory, UPS_HOST, array.start, side, array.count * array.size));
    }
    memcpy(to, &memory, sizeof memory);
    return UPS_OK;
}

/* Takes the roots of `found` measures from `first` on, and pads them to `length`. */
static void finish_row(const ups_mpi_points *set, const ups_inquiry *inquiry, size_t first,
                       size_t found, size_t length)
{
    float *singles = (float *)inquiry->distances;
    double *doubles = (double *)inquiry->distances;
    const bool is_single = set->real_size == sizeof(float);
    const size_t roots = set->is_rooted ? first + found : first;
    for (size_t i = first; is_single && i < roots; i++)
        singles[i] = sqrtf(singles[i]);
    for (size_t i = first; !is_single && i < roots; i++)
        doubles[i] = sqrt(doubles[i]);
    for (size_t i = first + found; i < first + length; i++) {
        if (is_single)
            singles[i] = INFINITY;
        else
            doubles[i] = INFINITY;
        inquiry->ids[i] = -1;
    }
}

/* Counts the points within reach of each query, if any rank wants that. */
static ups_status count_within(ups_mpi_call *call, ups_inquiry inquiry, bool is_wanted)
{
    uint64_t is_needed = is_wanted;
    UPS_TRY(ups_mpi_agree(call, &is_needed));
    inquiry.aim = UPS_AIM_COUNT;
    inquiry.count = is_wanted ? inquiry.count : 0;
    return is_needed ? ups_mpi_points_ask(call, &inquiry) : UPS_OK;
}

static ups_status find_nearest(ups_mpi_call *call, ups_inquiry *inquiry, const request *asked,
                               const ups_array *arrays)
{
    const ups_mpi_points *set = (const ups_mpi_points *)call->plan;
    const size_t k = asked->query->k;
    inquiry->aim = UPS_AIM_NEAREST;
    inquiry->k = ups_min(k, ups_min(set->ids, inquiry->limit));
    inquiry->pitch = asked->block->pitch ? asked->block->pitch : k;
    const size_t items = inquiry->count * inquiry->pitch;
    UPS_TRY(stand_in(call, arrays[DISTANCES], items, inquiry->pitch > k, &inquiry->distances));
    UPS_TRY(stand_in(call, arrays[IDS], items, inquiry->pitch > k, &inquiry->ids));
    UPS_TRY(ups_mpi_points_ask(call, inquiry));
    for (size_t query = 0; query < inquiry->count; query++)
        finish_row(set, inquiry, query * inquiry->pitch, (size_t)inquiry->found[query], k);
    UPS_TRY(ups_mpi_deliver(call, arrays[DISTANCES], inquiry->distances));
    UPS_TRY(ups_mpi_deliver(call, arrays[IDS], inquiry->ids));
    UPS_TRY(ups_mpi_deliver(call, arrays[COUNTS], inquiry->found));
    UPS_TRY(count_within(call, *inquiry, arrays[IN_RADIUS].count > 0));
    return ups_mpi_deliver(call, arrays[IN_RADIUS], inquiry->found);
}

static ups_status find_offsets(ups_mpi_call *call, ups_inquiry *inquiry, bool are_given,
                               const ups_array *arrays)
{
    UPS_TRY(count_within(call, *inquiry, !are_given));
    if (are_given && arrays[OFFSETS].start)
        return ups_mpi_fetch(call, arrays[OFFSETS], (const void **)&inquiry->offsets);
    if (are_given)
        return UPS_OK;
    int64_t *offsets;
    UPS_TAKE(call, offsets, inquiry->count + 1);
    offsets[0] = 0;
    for (size_t query = 0; query < inquiry->count; query++)
        offsets[query + 1] = offsets[query] + inquiry->found[query];
    inquiry->offsets = offsets;
    UPS_TRY(ups_mpi_deliver(call, arrays[COUNTS], inquiry->found));
    UPS_TRY(ups_mpi_deliver(call, arrays[OFFSETS], offsets));
    return ups_mpi_deliver(call, arrays[TOTAL], offsets + inquiry->count);
}

static ups_status check_offsets(const ups_inquiry *inquiry, size_t room)
{
    const int64_t *offsets = inquiry->offsets;
    bool rise = offsets[0] == 0;
    for (size_t query = 0; query < inquiry->count; query++)
        rise &= offsets[query] <= offsets[query + 1];
    if (!rise)
        return ups_fail(UPS_ERROR_DATA, "`offsets` are not those of these queries");
    if ((uint64_t)offsets[inquiry->count] > room)
        return ups_fail(UPS_ERROR_DATA, "there are %" PRId64 " neighbours, and `room` is %zu",
                        offsets[inquiry->count], room);
    return UPS_OK;
}

static ups_status find_within(ups_mpi_call *call, ups_inquiry *inquiry, const request *asked,
                              ups_array *arrays)
{
    const bool lists = asked->block->distances || asked->block->ids;
    UPS_TRY(find_offsets(call, inquiry, asked->query->counted, arrays));
    if (lists)
        UPS_TRY(check_offsets(inquiry, asked->block->room));
    uint64_t any_lists = lists;
    UPS_TRY(ups_mpi_agree(call, &any_lists));
    if (!any_lists)
        return UPS_OK;

    const size_t total = lists ? (size_t)inquiry->offsets[inquiry->count] : 0;
    inquiry->aim = UPS_AIM_LIST;
    inquiry->count = lists ? inquiry->count : 0;
    arrays[DISTANCES].count = ups_min(arrays[DISTANCES].count, total);
    arrays[IDS].count = ups_min(arrays[IDS].count, total);
    UPS_TRY(stand_in(call, arrays[DISTANCES], total, false, &inquiry->distances));
    UPS_TRY(stand_in(call, arrays[IDS], total, false, &inquiry->ids));
    UPS_TRY(ups_mpi_points_ask(call, inquiry));
    for (size_t query = 0; query < inquiry->count; query++)
        if (inquiry->found[query] != inquiry->offsets[query + 1] - inquiry->offsets[query])
            return ups_fail(UPS_ERROR_DATA, "`offsets` are not those of these queries");
    finish_row((const ups_mpi_points *)call->plan, inquiry, 0, total, total);
    UPS_TRY(ups_mpi_deliver(call, arrays[DISTANCES], inquiry->distances));
    return ups_mpi_deliver(call, arrays[IDS], inquiry->ids);
}

static ups_status answer(ups_mpi_call *call, const void *given)
{
    const ups_mpi_points *set = (const ups_mpi_points *)call->plan;
    const request *asked = given;
    const ups_result_block *block = asked->block;
    const ups_query *query = asked->query;
    UPS_REQUIRE(block, "block");
    UPS_REQUIRE(query, "query");
    UPS_CHECK_AFTER(block, total);
    UPS_CHECK_AFTER(query, clouds);
    if (query->of_self || query->weights || query->cloud_offsets)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "a query across ranks takes no `of_self`, `weights` or clouds");
    if (call->ranks == 1)
        return ask_plain(call, asked);

    ups_array arrays[ARRAYS];
    UPS_TRY(check(call, asked, arrays));
    ups_inquiry inquiry = {.count = query->count,
                           .reach = reach_of(set, query->radius),
                           .limit = ups_min(query->limit ? *query->limit : UINT64_MAX, set->ids)};
    UPS_NOTE(call, asked->is_within, query->k, inquiry.limit);
    ups_mpi_note(call, &inquiry.reach, sizeof inquiry.reach);
    UPS_TRY(ups_mpi_fetch(call, arrays[QUERIES], (const void **)&inquiry.queries));
    UPS_TAKE(call, inquiry.found, inquiry.count);
    return asked->is_within ? find_within(call, &inquiry, asked, arrays)
                            : find_nearest(call, &inquiry, asked, arrays);
}

static ups_status ask(ups_plan points, request asked, MPI_Comm comm)
{
    return ups_mpi_enter_run(points, &ups_mpi_points_class, "query",
                             asked.query ? asked.query->stream : NULL, comm, answer, &asked);
}

ups_status ups_mpi_points_nearest(ups_plan points, const ups_result_block *block,
                                  const void *queries, size_t count, size_t k, ups_stream stream,
                                  MPI_Comm comm)
{
    return ups_mpi_points_nearest_with(
        points, block, &(ups_query){.queries = queries, .count = count, .k = k, .stream = stream},
        comm);
}

ups_status ups_mpi_points_nearest_with(ups_plan points, const ups_result_block *block,
                                       const ups_query *query, MPI_Comm comm)
{
    return ask(points, (request){false, block, query}, comm);
}

ups_status ups_mpi_points_within(ups_plan points, const ups_result_block *block,
                                 const ups_query *query, MPI_Comm comm)
{
    return ask(points, (request){true, block, query}, comm);
}
