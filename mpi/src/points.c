/* Making a point set, and moving new points to the ranks that are to hold them. */
#include "points.h"

#include <stdlib.h>

/* Space is divided anew when a rank would hold over one and a half times its share, and this. */
enum { SLACK_POINTS = 1024 };

static void destroy(ups_mpi_plan *base)
{
    ups_mpi_points *set = (ups_mpi_points *)base;
    void *owned[] = {set->regions.splits, set->regions.boxes, set->held.coordinates, set->held.ids};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        ups_free(base->host, owned[i]);
}

static ups_status check_desc(const ups_points_desc *desc)
{
    UPS_CHECK_AFTER(desc, capacity);
    bool is_known = (unsigned)desc->metric <= UPS_SE3;
    for (size_t i = 0; desc->parts && i < desc->part_count; i++)
        is_known &= (unsigned)desc->parts[i].metric <= UPS_SE3;
    const char *need = NULL;
    if (desc->type != UPS_F32 && desc->type != UPS_F64)
        need = "the type f32 or f64";
    else if (!is_known)
        need = "a metric up to UPS_SE3, or C text";
    else if (desc->dimensions < 1)
        need = "its `dimensions`";
    else if (desc->id_type && desc->id_type != UPS_I64 && desc->id_type != UPS_U64)
        need = "64-bit ids";
    return need ? ups_fail(UPS_ERROR_ARGUMENT, "a point set across ranks needs %s", need) : UPS_OK;
}

static void note_desc(ups_mpi_call *call, const ups_points_desc *desc)
{
    UPS_NOTE(call, desc->type, desc->dimensions, desc->metric, desc->brute_force);
    ups_mpi_note(call, desc->parts, desc->part_count * sizeof *desc->parts);
    ups_mpi_note(call, desc->weights, desc->weight_count * sizeof *desc->weights);
    ups_mpi_note(call, desc->periods, desc->periods ? desc->dimensions * sizeof(double) : 0);
    ups_mpi_note_text(call, desc->distance);
    ups_mpi_note_text(call, desc->source);
}

static ups_status init_regions(ups_mpi_points *set, const ups_points_desc *desc)
{
    const size_t ranks = (size_t)set->base.ranks;
    ups_regions *regions = &set->regions;
    const bool has_boxes = desc->metric <= UPS_CHEBYSHEV && !desc->parts && !desc->distance;
    *regions = (ups_regions){
        .ranks = set->base.ranks,
        .axes = has_boxes && desc->dimensions <= UPS_MOST_AXES ? desc->dimensions : 0,
        .real_size = set->real_size,
        .metric = desc->metric,
    };
    for (int c = 0; desc->periods && c < regions->axes; c++)
        regions->periods[c] = desc->type == UPS_F32 ? (float)desc->periods[c] : desc->periods[c];
    UPS_TRY(ups_alloc(set->base.host, (void **)&regions->splits, ranks * sizeof(ups_split)));
    UPS_TRY(ups_alloc(set->base.host, (void **)&regions->boxes, 2 * ranks * sizeof(ups_box)));
    memset(regions->splits, 0, ranks * sizeof(ups_split));
    memset(regions->boxes, 0, 2 * ranks * sizeof(ups_box));
    return UPS_OK;
}

static ups_status init(ups_mpi_call *call, const void *given)
{
    ups_mpi_points *set = (ups_mpi_points *)call->plan;
    UPS_TRY(check_desc(given));
    ups_points_desc own = *(const ups_points_desc *)given;
    own.id_type = UPS_I64;
    set->is_rooted = call->ranks > 1 && own.metric == UPS_EUCLIDEAN && !own.parts && !own.distance;
    own.metric = set->is_rooted ? UPS_SQUARED : own.metric;
    UPS_TRY(ups_plan_points(&set->base.children[UPS_OWN_SET], set->base.device, &own));
    note_desc(call, given);
    set->base.destroy = destroy;
    set->real_size = ups_type_size(own.type);
    set->point_size = (size_t)own.dimensions * set->real_size;
    UPS_TRY(init_regions(set, &own));
    return ups_plan_sort(&set->base.children[UPS_ID_SORT], set->base.host,
                         &(ups_sort_desc){.type = UPS_U64, .value_bytes = set->point_size});
}

const ups_mpi_class ups_mpi_points_class = {"MPI point set", sizeof(ups_mpi_points), init};

ups_status ups_mpi_plan_points(ups_plan *points, ups_device *device, const ups_points_desc *desc,
                               MPI_Comm comm)
{
    return ups_mpi_enter_planning(points, device, &ups_mpi_points_class, desc, comm);
}

ups_status ups_mpi_points_refresh(ups_mpi_call *call)
{
    ups_mpi_points *set = (ups_mpi_points *)call->plan;
    const ups_plan own = set->base.children[UPS_OWN_SET];
    if (!set->is_stale)
        return UPS_OK;
    UPS_TRY(ups_points_clear(own));
    UPS_TRY(ups_points_insert(own, set->held.coordinates, set->held.count, NULL, call->stream));
    set->is_stale = false;
    return UPS_OK;
}

static ups_status take_cloud(ups_mpi_call *call, ups_cloud *cloud, size_t count)
{
    cloud->count = count;
    UPS_TAKE(call, cloud->ids, count);
    return ups_mpi_take(call, UPS_HOST, &cloud->coordinates, count,
                        ((const ups_mpi_points *)call->plan)->point_size);
}

static void copy_cloud(const ups_mpi_points *set, ups_cloud to, size_t at, ups_cloud from)
{
    if (from.count == 0)
        return;
    memcpy(to.coordinates + at * set->point_size, from.coordinates, from.count * set->point_size);
    memcpy(to.ids + at, from.ids, from.count * sizeof *from.ids);
}

static ups_status make_room(ups_mpi_points *set, size_t count)
{
    if (count <= set->room)
        return UPS_OK;
    ups_device *host = set->base.host;
    const size_t room = ups_max(count, set->room + set->room / 2);
    ups_cloud spare = {.count = set->held.count};
    ups_status status = ups_alloc(host, (void **)&spare.coordinates, room * set->point_size);
    if (status == UPS_OK)
        status = ups_alloc(host, (void **)&spare.ids, room * sizeof *spare.ids);
    if (status == UPS_OK) {
        const ups_cloud old = set->held;
        copy_cloud(set, spare, 0, old);
        set->held = spare;
        set->room = room;
        set->base.held_bytes = room * (set->point_size + sizeof *spare.ids);
        spare = old;
    }
    ups_free(host, spare.coordinates);
    ups_free(host, spare.ids);
    return status;
}

/* An insertion in the making. The set changes only once every rank has all of it. */
typedef struct move {
    uint64_t first_id, new_ids; /* This rank's first, and the number of those of all ranks. */
    ups_regions regions;
    bool is_afresh; /* Space is divided anew, and all points move. */
    ups_cloud leaving;
    ups_route route;
    uint64_t *places;
} move;

/* Points that are not finite have their ids, but are nobody's neighbours. */
static ups_status admit(ups_mpi_call *call, move *it, const char *coordinates, size_t count)
{
    const ups_mpi_points *set = (const ups_mpi_points *)call->plan;
    UPS_TRY(take_cloud(call, &it->leaving, count));
    it->leaving.count = 0;
    for (size_t i = 0; i < count; i++, coordinates += set->point_size) {
        double place[UPS_MOST_AXES];
        ups_copy_item(it->leaving.coordinates + it->leaving.count * set->point_size, coordinates,
                      set->point_size);
        it->leaving.ids[it->leaving.count] = it->first_id + i;
        it->leaving.count += ups_regions_place(&set->regions, coordinates, place);
    }
    return UPS_OK;
}

/* Without regions, an insertion is cut evenly, and its odd points go to the ranks in turn. */
static int rank_in_turn(const ups_mpi_points *set, const move *it, uint64_t id)
{
    const uint64_t ranks = (uint64_t)set->base.ranks;
    const uint64_t share = it->new_ids / ranks;
    const uint64_t nth = id - set->ids;
    return (int)(nth < share * ranks ? nth / share : id % ranks);
}

static ups_status find_route(ups_mpi_call *call, move *it)
{
    const ups_mpi_points *set = (const ups_mpi_points *)call->plan;
    int *homes;
    UPS_TAKE(call, homes, it->leaving.count);
    for (size_t i = 0; i < it->leaving.count; i++) {
        double place[UPS_MOST_AXES];
        const uint64_t id = it->leaving.ids[i];
        ups_regions_place(&it->regions, it->leaving.coordinates + i * set->point_size, place);
        homes[i] = it->regions.axes ? ups_regions_home(&it->regions, place, id)
                                    : rank_in_turn(set, it, id);
    }
    return ups_mpi_deal(call, &it->route, homes, it->leaving.count, &it->places);
}

static ups_status divide_afresh(ups_mpi_call *call, move *it)
{
    const ups_mpi_points *set = (const ups_mpi_points *)call->plan;
    const ups_cloud added = it->leaving;
    it->is_afresh = true;
    if (set->held.count > 0) {
        UPS_TRY(take_cloud(call, &it->leaving, set->held.count + added.count));
        copy_cloud(set, it->leaving, 0, set->held);
        copy_cloud(set, it->leaving, set->held.count, added);
    }
    UPS_TRY(ups_regions_divide(call, &it->regions, it->leaving));
    return find_route(call, it);
}

static ups_status choose_route(ups_mpi_call *call, move *it)
{
    const ups_mpi_points *set = (const ups_mpi_points *)call->plan;
    const ups_taken before = call->taken;
    if (it->regions.axes && set->ids == 0)
        return divide_afresh(call, it);
    UPS_TRY(find_route(call, it));
    uint64_t *loads;
    uint64_t most = set->held.count + it->route.received[call->ranks];
    UPS_TRY(ups_mpi_tally(call, most, &loads));
    UPS_TRY(ups_mpi_agree(call, &most));
    const uint64_t share = loads[call->ranks] / (uint64_t)call->ranks;
    if (!it->regions.axes || most <= share + share / 2 + SLACK_POINTS)
        return UPS_OK;
    call->taken = before;
    return divide_afresh(call, it);
}

static ups_status send_points(ups_mpi_call *call, const move *it, ups_cloud *arrived)
{
    const ups_mpi_points *set = (const ups_mpi_points *)call->plan;
    const size_t size = set->point_size;
    ups_cloud dealt;
    UPS_TRY(take_cloud(call, &dealt, it->leaving.count));
    UPS_TRY(take_cloud(call, arrived, it->route.received[call->ranks]));
    for (size_t i = 0; i < dealt.count; i++) {
        ups_copy_item(dealt.coordinates + it->places[i] * size, it->leaving.coordinates + i * size,
                      size);
        dealt.ids[it->places[i]] = it->leaving.ids[i];
    }
    const ups_cargo cargo[] = {{arrived->coordinates, dealt.coordinates, size},
                               {arrived->ids, dealt.ids, sizeof *dealt.ids}};
    UPS_TRY(ups_mpi_exchange(call, UPS_HOST, it->route, cargo, 2));
    /* New points alone arrive in the order of their ids. */
    if (!it->is_afresh || set->ids == 0)
        return UPS_OK;
    return ups_sort_with(set->base.children[UPS_ID_SORT],
                         &(ups_sort_args){.out = arrived->ids,
                                          .in = arrived->ids,
                                          .count = arrived->count,
                                          .values_out = arrived->coordinates,
                                          .values = arrived->coordinates});
}

static ups_status settle(ups_mpi_call *call, move *it, ups_cloud arrived)
{
    static const ups_box empty;
    ups_mpi_points *set = (ups_mpi_points *)call->plan;
    const ups_plan own = set->base.children[UPS_OWN_SET];
    const size_t ranks = (size_t)call->ranks;
    const size_t kept = it->is_afresh ? 0 : set->held.count;
    UPS_TRY(make_room(set, kept + arrived.count));
    UPS_TRY(ups_regions_enclose(call, &it->regions,
                                it->is_afresh ? &empty : &set->regions.boxes[call->rank], arrived));
    UPS_TRY(it->is_afresh ? UPS_OK : ups_mpi_points_refresh(call));
    set->is_stale = true;
    UPS_TRY(it->is_afresh ? ups_points_clear(own) : UPS_OK);
    UPS_TRY(ups_points_insert(own, arrived.coordinates, arrived.count, NULL, call->stream));
    UPS_TRY(ups_stream_wait(set->base.device, call->stream));
    UPS_TRY(ups_mpi_agree(call, NULL));

    copy_cloud(set, set->held, kept, arrived);
    memcpy(set->regions.splits, it->regions.splits, ranks * sizeof(ups_split));
    memcpy(set->regions.boxes, it->regions.boxes, 2 * ranks * sizeof(ups_box));
    set->held.count = kept + arrived.count;
    set->ids += it->new_ids;
    set->is_stale = false;
    return UPS_OK;
}

typedef struct insertion {
    const void *coordinates;
    size_t count;
    uint64_t *first_id;
} insertion;

static ups_status insert_across(ups_mpi_call *call, const insertion *asked, uint64_t *first_id)
{
    const ups_mpi_points *set = (const ups_mpi_points *)call->plan;
    const ups_array given = {"coordinates", asked->coordinates, asked->count, set->point_size,
                             set->real_size};
    const void *coordinates;
    uint64_t *firsts;
    UPS_TRY(ups_mpi_fetch(call, given, &coordinates));
    UPS_TRY(ups_mpi_tally(call, asked->count, &firsts));
    *first_id = set->ids + firsts[call->rank];

    move it = {.first_id = *first_id, .new_ids = firsts[call->ranks], .regions = set->regions};
    ups_cloud arrived;
    UPS_TAKE(call, it.regions.splits, call->ranks);
    UPS_TAKE(call, it.regions.boxes, 2 * (size_t)call->ranks);
    memcpy(it.regions.splits, set->regions.splits, (size_t)call->ranks * sizeof(ups_split));
    UPS_TRY(admit(call, &it, coordinates, asked->count));
    UPS_TRY(choose_route(call, &it));
    UPS_TRY(send_points(call, &it, &arrived));
    return settle(call, &it, arrived);
}

static ups_status insert(ups_mpi_call *call, const void *given)
{
    ups_mpi_points *set = (ups_mpi_points *)call->plan;
    const insertion *asked = given;
    uint64_t first_id = set->ids;
    if (call->ranks > 1) {
        UPS_TRY(insert_across(call, asked, &first_id));
    } else {
        UPS_TRY(ups_points_insert(set->base.children[UPS_OWN_SET], asked->coordinates, asked->count,
                                  NULL, call->stream));
        set->held.count = set->ids += asked->count;
    }
    if (asked->first_id)
        *asked->first_id = first_id;
    return UPS_OK;
}

ups_status ups_mpi_points_insert(ups_plan points, const void *coordinates, size_t count,
                                 uint64_t *first_id, ups_stream stream, MPI_Comm comm)
{
    return ups_mpi_enter_run(points, &ups_mpi_points_class, __func__, stream, comm, insert,
                             &(insertion){coordinates, count, first_id});
}

static ups_status clear(ups_mpi_call *call, const void *given)
{
    (void)given;
    ups_mpi_points *set = (ups_mpi_points *)call->plan;
    UPS_TRY(ups_mpi_agree(call, NULL));
    memset(set->regions.boxes, 0, 2 * (size_t)call->ranks * sizeof(ups_box));
    set->held.count = set->ids = 0;
    set->is_stale = true;
    return ups_mpi_points_refresh(call);
}

ups_status ups_mpi_points_clear(ups_plan points, MPI_Comm comm)
{
    return ups_mpi_enter_run(points, &ups_mpi_points_class, __func__, NULL, comm, clear, &points);
}

typedef struct sizes {
    uint64_t *ids;
    size_t *held;
} sizes;

static ups_status tell_size(ups_mpi_call *call, const void *given)
{
    const ups_mpi_points *set = (const ups_mpi_points *)call->plan;
    const sizes *asked = given;
    if (asked->ids)
        *asked->ids = set->ids;
    if (asked->held)
        *asked->held = set->held.count;
    return UPS_OK;
}

ups_status ups_mpi_points_size(ups_plan points, uint64_t *ids, size_t *held, MPI_Comm comm)
{
    return ups_mpi_enter_run(points, &ups_mpi_points_class, __func__, NULL, comm, tell_size,
                             &(sizes){ids, held});
}
