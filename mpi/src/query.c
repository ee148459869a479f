/* Checks a point set's queries, and turns what the visits found into the caller's results. */
#include "points.h"

#include <inttypes.h>

enum { DISTANCES, IDS, FOUND, IN_RADIUS, OFFSETS, TOTAL, QUERIES, ARRAYS };

typedef struct request {
    bool is_within;
    const ups_result_block *block;
    const ups_points_query *query;
} request;

static ups_status ask_plain(const ups_mpi_call *call, const request *asked)
{
    return (asked->is_within ? ups_points_within : ups_points_nearest_with)(
        call->plan->children[UPS_OWN_SET], asked->block, asked->query);
}

/* A GPU's plain set keeps a lack of room in its fault record, where no caller could look. */
static ups_status ask_alone(const ups_mpi_call *call, const request *asked)
{
    uint64_t capture;
    UPS_TRY(ask_plain(call, asked));
    if (!asked->is_within || !(asked->block->distances || asked->block->ids))
        return UPS_OK;
    UPS_TRY(ups_stream_capture_id(call->plan->device, call->stream, &capture));
    return capture ? UPS_OK : ups_plan_check(call->plan->children[UPS_OWN_SET], call->stream);
}

/* The plain set checks which arguments go together, in a run without queries. */
static ups_status check(const ups_mpi_call *call, const request *asked, ups_array *arrays)
{
    const size_t real = ups_set_of(call)->real_size;
    const size_t point = ups_set_of(call)->point_size;
    const size_t wide = sizeof(int64_t);
    const size_t count = asked->query->count;
    ups_result_block block = *asked->block;
    ups_points_query query = *asked->query;
    const size_t pitch = block.pitch ? block.pitch : query.k;
    if (ups_max(count, pitch) > UPS_MAX_POINTS)
        return ups_fail(UPS_ERROR_ARGUMENT, "`count`, `k` and `pitch` are at most %d",
                        UPS_MAX_POINTS);
    const size_t in_rows = count > 0 ? (count - 1) * pitch + query.k : 0;
    const size_t items = asked->is_within ? block.room : in_rows;
    const ups_array all[ARRAYS] = {
        [DISTANCES] = {"distances", block.distances, items, real, real},
        [IDS] = {"ids", block.ids, items, wide, wide},
        [FOUND] = {"counts", block.counts, count, wide, wide},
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

/* Results are made in the caller's array if it is on the device, and else in `items` of scratch. */
static ups_status stand_in(ups_mpi_call *call, ups_array array, size_t items, bool keeps, void *to)
{
    ups_side side;
    UPS_TRY(ups_mpi_find(call, array, &side));
    if (array.count > 0 && (side == UPS_DEVICE || keeps))
        return ups_mpi_bring(call, array, UPS_DEVICE, to);
    return ups_mpi_take(call, UPS_DEVICE, to, items, array.size);
}

/* Makes `items` distances and ids. The gaps between rows must come back as they were. */
static ups_status find_neighbours(ups_mpi_call *call, job *work, uint64_t limit,
                                  const ups_array *arrays, size_t items)
{
    inquiry *asked = &work->of.queries.asked;
    const bool has_gaps = asked->pitch > work->of.queries.columns;
    UPS_TRY(stand_in(call, arrays[DISTANCES], items, has_gaps, &asked->distances));
    UPS_TRY(stand_in(call, arrays[IDS], items, has_gaps, &asked->ids));
    UPS_TRY(ups_mpi_points_ask(call, work, limit));
    UPS_TRY(ups_steps_take(call, work, FINISH_QUERY, asked->count, NULL));
    UPS_TRY(ups_mpi_deliver(call, arrays[DISTANCES], asked->distances, UPS_DEVICE));
    return ups_mpi_deliver(call, arrays[IDS], asked->ids, UPS_DEVICE);
}

/* Counts the points within reach of each query, if any rank wants that. */
static ups_status count_within(ups_mpi_call *call, job work, uint64_t limit, bool is_wanted)
{
    inquiry *asked = &work.of.queries.asked;
    uint64_t is_needed = is_wanted;
    UPS_TRY(ups_mpi_agree(call, &is_needed));
    asked->wants = COUNTS;
    asked->count = is_wanted ? asked->count : 0;
    return is_needed ? ups_mpi_points_ask(call, &work, limit) : UPS_OK;
}

static ups_status find_nearest(ups_mpi_call *call, job *work, uint64_t limit, const request *given,
                               const ups_array *arrays)
{
    inquiry *asked = &work->of.queries.asked;
    const size_t k = work->of.queries.columns = given->query->k;
    asked->wants = NEAREST;
    asked->k = ups_min(k, limit);
    asked->pitch = given->block->pitch ? given->block->pitch : k;
    UPS_TRY(find_neighbours(call, work, limit, arrays, asked->count * asked->pitch));
    UPS_TRY(ups_mpi_deliver(call, arrays[FOUND], asked->found, UPS_DEVICE));
    UPS_TRY(count_within(call, *work, limit, arrays[IN_RADIUS].count > 0));
    return ups_mpi_deliver(call, arrays[IN_RADIUS], asked->found, UPS_DEVICE);
}

static ups_status find_offsets(ups_mpi_call *call, job *work, uint64_t limit, bool are_given,
                               const ups_array *arrays)
{
    inquiry *asked = &work->of.queries.asked;
    int64_t *offsets;
    UPS_TRY(count_within(call, *work, limit, !are_given));
    if (are_given)
        return ups_mpi_bring(call, arrays[OFFSETS], UPS_DEVICE, &asked->offsets);
    UPS_TAKE_THERE(call, offsets, asked->count + 1, sizeof *offsets);
    UPS_TRY(ups_steps_add_up(call, offsets, asked->found, asked->count, NULL));
    asked->offsets = offsets;
    UPS_TRY(ups_mpi_deliver(call, arrays[FOUND], asked->found, UPS_DEVICE));
    UPS_TRY(ups_mpi_deliver(call, arrays[OFFSETS], offsets, UPS_DEVICE));
    return ups_mpi_deliver(call, arrays[TOTAL], offsets + asked->count, UPS_DEVICE);
}

static ups_status check_fault(const ups_mpi_call *call, const job *work)
{
    int64_t fault;
    UPS_TRY(ups_mpi_move(call, &fault, UPS_HOST, work->of.queries.fault, UPS_DEVICE, sizeof fault));
    return fault ? ups_fail(UPS_ERROR_DATA, "`offsets` are not those of these queries") : UPS_OK;
}

static ups_status check_offsets(ups_mpi_call *call, const job *work, size_t room, uint64_t *total)
{
    const inquiry *asked = &work->of.queries.asked;
    UPS_TRY(ups_steps_take(call, work, CHECK_OFFSET, asked->count + 1, NULL));
    UPS_TRY(check_fault(call, work));
    UPS_TRY(ups_mpi_move(call, total, UPS_HOST, asked->offsets + asked->count, UPS_DEVICE,
                         sizeof *total));
    if (*total > room)
        return ups_fail(UPS_ERROR_DATA, "there are %" PRIu64 " neighbours, and `room` is %zu",
                        *total, room);
    return UPS_OK;
}

static ups_status find_within(ups_mpi_call *call, job *work, uint64_t limit, const request *given,
                              ups_array *arrays)
{
    query_job *queries = &work->of.queries;
    const bool lists = given->block->distances || given->block->ids;
    uint64_t any_lists = lists;
    uint64_t total = 0;
    UPS_TAKE_THERE(call, queries->fault, 1, sizeof *queries->fault);
    UPS_TRY(ups_steps_take(call, work, ZERO, 1, queries->fault));
    UPS_TRY(find_offsets(call, work, limit, given->query->counted, arrays));
    if (lists)
        UPS_TRY(check_offsets(call, work, given->block->room, &total));
    UPS_TRY(ups_mpi_agree(call, &any_lists));
    if (!any_lists)
        return UPS_OK;

    queries->asked.wants = LISTS;
    queries->asked.count = lists ? queries->asked.count : 0;
    queries->asked.k = total;
    arrays[DISTANCES].count = ups_min(arrays[DISTANCES].count, total);
    arrays[IDS].count = ups_min(arrays[IDS].count, total);
    UPS_TRY(find_neighbours(call, work, limit, arrays, total));
    return check_fault(call, work);
}

static ups_status answer(ups_mpi_call *call, const void *given)
{
    const ups_mpi_points *set = ups_set_of(call);
    const request *asked = given;
    const ups_result_block *block = asked->block;
    const ups_points_query *query = asked->query;
    UPS_REQUIRE(block, "block");
    UPS_REQUIRE(query, "query");
    UPS_CHECK_AFTER(block, total);
    UPS_CHECK_AFTER(query, clouds);
    if (query->of_self || query->weights || query->cloud_offsets)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "a query across ranks takes no `of_self`, `weights` or clouds");
    if (call->ranks == 1)
        return ask_alone(call, asked);

    ups_array arrays[ARRAYS];
    UPS_TRY(check(call, asked, arrays));
    const uint64_t limit = ups_min(query->limit ? *query->limit : UINT64_MAX, set->ids);
    job work = {
        .of.queries = {.asked = {.count = query->count, .reach = reach_of(set, query->radius)},
                       .takes_root = set->is_rooted}};
    inquiry *own = &work.of.queries.asked;
    UPS_NOTE(call, asked->is_within, query->k, limit);
    ups_mpi_note(call, &own->reach, sizeof own->reach);
    UPS_TRY(ups_steps_locate(call, &work, &set->space));
    UPS_TRY(ups_mpi_bring(call, arrays[QUERIES], UPS_DEVICE, &own->queries));
    UPS_TAKE_THERE(call, own->found, own->count, sizeof *own->found);
    return (asked->is_within ? find_within(call, &work, limit, asked, arrays)
                             : find_nearest(call, &work, limit, asked, arrays));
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
        points, block,
        &(ups_points_query){.queries = queries, .count = count, .k = k, .stream = stream}, comm);
}

ups_status ups_mpi_points_nearest_with(ups_plan points, const ups_result_block *block,
                                       const ups_points_query *query, MPI_Comm comm)
{
    return ask(points, (request){false, block, query}, comm);
}

ups_status ups_mpi_points_within(ups_plan points, const ups_result_block *block,
                                 const ups_points_query *query, MPI_Comm comm)
{
    return ask(points, (request){true, block, query}, comm);
}
