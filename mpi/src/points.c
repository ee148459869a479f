/* Making a point set, and moving new points to the ranks that are to hold them. */
#include "points.h"

/* Space is divided anew when a rank would hold over one and a half times its share, and this. */
enum { SLACK_POINTS = 1024 };

static void destroy(ups_mpi_plan *base)
{
    ups_mpi_points *set = (ups_mpi_points *)base;
    ups_free(base->host, set->space.splits);
    ups_free(base->host, set->space.boxes);
    ups_free(base->device, set->held.coordinates);
    ups_free(base->device, set->held.ids);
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
    static const norm_kind norms[] = {[UPS_MANHATTAN] = SUM, [UPS_CHEBYSHEV] = LARGEST};
    const size_t ranks = (size_t)set->base.ranks;
    const bool has_boxes = desc->metric <= UPS_CHEBYSHEV && !desc->parts && !desc->distance;
    regions *space = &set->space;
    *space = (regions){
        .ranks = set->base.ranks,
        .dimensions = desc->dimensions,
        .axes = has_boxes && desc->dimensions <= MOST_AXES ? desc->dimensions : 0,
        .norm = has_boxes ? norms[desc->metric] : SQUARES,
        .is_single = desc->type == UPS_F32,
        .periods = set->periods,
    };
    for (int c = 0; desc->periods && c < space->axes; c++)
        set->periods[c] = space->is_single ? (float)desc->periods[c] : desc->periods[c];
    UPS_TRY(ups_alloc(set->base.host, (void **)&space->splits, ranks * sizeof(split)));
    UPS_TRY(ups_alloc(set->base.host, (void **)&space->boxes, 2 * ranks * sizeof(box)));
    memset(space->splits, 0, ranks * sizeof(split));
    memset(space->boxes, 0, 2 * ranks * sizeof(box));
    return UPS_OK;
}

static ups_status init_helpers(ups_mpi_call *call, ups_type type)
{
    const ups_mpi_points *set = ups_set_of(call);
    ups_plan *children = call->plan->children;
    ups_device *device = call->plan->device;
    UPS_TRY(ups_steps_init(call));
    UPS_TRY(ups_plan_search(&children[UPS_ID_SEARCH], device, &(ups_search_desc){.type = UPS_U64}));
    if (set->space.axes == 0)
        return UPS_OK;
    const ups_reduce_desc bounds = {.type = type, .op = UPS_MINMAX, .components = set->space.axes};
    const ups_sort_desc by_id = {.type = UPS_U64, .value_bytes = set->point_size, .capacity = 1};
    UPS_TRY(ups_plan_reduce(&children[UPS_BOUNDS], device, &bounds));
    return ups_plan_sort(&children[UPS_ID_SORT], device, &by_id);
}

static ups_status init(ups_mpi_call *call, const void *given)
{
    ups_mpi_points *set = ups_set_of(call);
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
    return call->ranks > 1 ? init_helpers(call, own.type) : UPS_OK;
}

const ups_mpi_class ups_mpi_points_class = {"MPI point set", sizeof(ups_mpi_points), init};

ups_status ups_mpi_plan_points(ups_plan *points, ups_device *device, const ups_points_desc *desc,
                               MPI_Comm comm)
{
    return ups_mpi_enter_planning(points, device, &ups_mpi_points_class, desc, comm);
}

ups_status ups_mpi_points_refresh(ups_mpi_call *call)
{
    ups_mpi_points *set = ups_set_of(call);
    const ups_plan own = set->base.children[UPS_OWN_SET];
    if (!set->is_stale)
        return UPS_OK;
    UPS_TRY(ups_points_clear(own));
    UPS_TRY(ups_points_insert(own, set->held.coordinates, set->held.count, NULL, call->stream));
    set->is_stale = false;
    return UPS_OK;
}

static ups_status take_cloud(ups_mpi_call *call, cloud *points, size_t count)
{
    points->count = count;
    UPS_TAKE_THERE(call, points->ids, count, sizeof *points->ids);
    UPS_TAKE_THERE(call, points->coordinates, count, ups_set_of(call)->point_size);
    return UPS_OK;
}

static ups_status copy_cloud(const ups_mpi_call *call, cloud to, size_t at, cloud from)
{
    const size_t size = ups_set_of(call)->point_size;
    if (from.count == 0)
        return UPS_OK;
    UPS_TRY(ups_mpi_move(call, to.coordinates + at * size, UPS_DEVICE, from.coordinates, UPS_DEVICE,
                         from.count * size));
    return ups_mpi_move(call, to.ids + at, UPS_DEVICE, from.ids, UPS_DEVICE,
                        from.count * sizeof *from.ids);
}

static ups_status make_room(const ups_mpi_call *call, size_t count)
{
    ups_mpi_points *set = ups_set_of(call);
    if (count <= set->room)
        return UPS_OK;
    ups_device *device = set->base.device;
    const size_t room = ups_max(count + count / 16, set->room + set->room / 2);
    cloud spare = {.count = set->held.count};
    ups_status status = ups_alloc(device, (void **)&spare.coordinates, room * set->point_size);
    if (status == UPS_OK)
        status = ups_alloc(device, (void **)&spare.ids, room * sizeof *spare.ids);
    if (status == UPS_OK)
        status = copy_cloud(call, spare, 0, set->held);
    if (status == UPS_OK) {
        const cloud old = set->held;
        set->held = spare;
        set->room = room;
        set->base.held_bytes = room * (set->point_size + sizeof *spare.ids);
        spare = old;
    }
    ups_free(device, spare.coordinates);
    ups_free(device, spare.ids);
    return status;
}

/* An insertion in the making. The set changes only once every rank has all of it. */
typedef struct move {
    job work;
    regions space;
    size_t count;   /* Of the points that leave. */
    bool is_afresh; /* Space is divided anew, and all points move. */
    ups_route route;
    uint64_t *order;
} move;

static ups_status find_route(ups_mpi_call *call, move *it)
{
    int64_t *homes;
    UPS_TAKE_THERE(call, homes, it->count, sizeof *homes);
    UPS_TRY(ups_steps_take(call, &it->work, HOUSE_POINT, it->count, homes));
    return ups_steps_deal(call, homes, it->count, &it->route, &it->order);
}

static ups_status divide_afresh(ups_mpi_call *call, move *it)
{
    it->is_afresh = true;
    it->work.of.points.held = ups_set_of(call)->held;
    it->count += it->work.of.points.held.count;
    UPS_TRY(ups_regions_divide(call, &it->space, it->work, it->count));
    UPS_TRY(ups_steps_locate(call, &it->work, &it->space));
    return find_route(call, it);
}

static ups_status choose_route(ups_mpi_call *call, move *it)
{
    const ups_mpi_points *set = ups_set_of(call);
    const ups_taken before = call->taken;
    if (it->space.axes > 0 && set->ids == 0)
        return divide_afresh(call, it);
    UPS_TRY(find_route(call, it));
    uint64_t *loads;
    uint64_t most = set->held.count + it->route.received[call->ranks];
    UPS_TRY(ups_mpi_tally(call, most, &loads));
    UPS_TRY(ups_mpi_agree(call, &most));
    const uint64_t share = loads[call->ranks] / (uint64_t)call->ranks;
    if (it->space.axes == 0 || most <= share + share / 2 + SLACK_POINTS)
        return UPS_OK;
    call->taken = before;
    return divide_afresh(call, it);
}

static ups_status send_points(ups_mpi_call *call, move *it, cloud *arrived)
{
    const ups_mpi_points *set = ups_set_of(call);
    cloud packed;
    UPS_TRY(take_cloud(call, &packed, it->route.sent[call->ranks]));
    UPS_TRY(take_cloud(call, arrived, it->route.received[call->ranks]));
    it->work.of.points.order = it->order;
    it->work.of.points.packed = packed.coordinates;
    UPS_TRY(ups_steps_take(call, &it->work, PACK_POINT, packed.count, packed.ids));
    const ups_cargo cargo[] = {{arrived->coordinates, packed.coordinates, set->point_size},
                               {arrived->ids, packed.ids, sizeof *packed.ids}};
    UPS_TRY(ups_mpi_exchange(call, UPS_DEVICE, it->route, cargo, 2));
    /* New points alone arrive in the order of their ids. */
    if (!it->is_afresh || set->ids == 0)
        return UPS_OK;
    ups_sort_args by_id = {.out = arrived->ids,
                           .in = arrived->ids,
                           .count = arrived->count,
                           .stream = call->stream,
                           .values_out = arrived->coordinates,
                           .values = arrived->coordinates};
    const ups_plan sort = set->base.children[UPS_ID_SORT];
    UPS_TRY(ups_plan_workspace_size(sort, by_id.count, &by_id.workspace.bytes));
    UPS_TAKE_THERE(call, by_id.workspace.memory, by_id.workspace.bytes, 1);
    return ups_sort_with(sort, &by_id);
}

static ups_status settle(ups_mpi_call *call, const move *it, cloud arrived)
{
    ups_mpi_points *set = ups_set_of(call);
    const ups_plan own = set->base.children[UPS_OWN_SET];
    const size_t ranks = (size_t)call->ranks;
    const size_t kept = it->is_afresh ? 0 : set->held.count;
    UPS_TRY(make_room(call, kept + arrived.count));
    UPS_TRY(ups_regions_enclose(call, &it->space, kept ? set->space.boxes[call->rank] : (box){0},
                                arrived));
    UPS_TRY(it->is_afresh ? UPS_OK : ups_mpi_points_refresh(call));
    set->is_stale = true;
    UPS_TRY(it->is_afresh ? ups_points_clear(own) : UPS_OK);
    UPS_TRY(ups_points_insert(own, arrived.coordinates, arrived.count, NULL, call->stream));
    UPS_TRY(ups_stream_wait(set->base.device, call->stream));
    UPS_TRY(ups_mpi_agree(call, NULL));

    memcpy(set->space.splits, it->space.splits, ranks * sizeof(split));
    memcpy(set->space.boxes, it->space.boxes, 2 * ranks * sizeof(box));
    set->held.count = kept + arrived.count;
    set->ids += it->work.of.points.added_ids;
    set->is_stale = false;
    return copy_cloud(call, set->held, kept, arrived);
}

typedef struct insertion {
    const void *coordinates;
    size_t count;
    uint64_t *first_id;
} insertion;

static ups_status insert_across(ups_mpi_call *call, const insertion *asked, uint64_t *first_id)
{
    const ups_mpi_points *set = ups_set_of(call);
    const ups_array given = {"coordinates", asked->coordinates, asked->count, set->point_size,
                             set->real_size};
    move it = {.space = set->space, .count = asked->count};
    point_job *points = &it.work.of.points;
    uint64_t *firsts;
    UPS_TRY(ups_mpi_bring(call, given, UPS_DEVICE, &points->added));
    UPS_TRY(ups_mpi_tally(call, asked->count, &firsts));
    points->ids = set->ids;
    points->added_ids = firsts[call->ranks];
    points->first_id = *first_id = set->ids + firsts[call->rank];

    cloud arrived;
    UPS_TRY(ups_steps_locate(call, &it.work, &set->space));
    UPS_TAKE(call, it.space.splits, call->ranks);
    UPS_TAKE(call, it.space.boxes, 2 * (size_t)call->ranks);
    memcpy(it.space.splits, set->space.splits, (size_t)call->ranks * sizeof(split));
    UPS_TRY(choose_route(call, &it));
    UPS_TRY(send_points(call, &it, &arrived));
    return settle(call, &it, arrived);
}

static ups_status insert(ups_mpi_call *call, const void *given)
{
    ups_mpi_points *set = ups_set_of(call);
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
    ups_mpi_points *set = ups_set_of(call);
    UPS_TRY(ups_mpi_agree(call, NULL));
    memset(set->space.boxes, 0, 2 * (size_t)call->ranks * sizeof(box));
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
    const ups_mpi_points *set = ups_set_of(call);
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
