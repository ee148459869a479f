/* Reads points back by id. */
#include "neighbors/points.h"

#include "runtime/checks.h"
#include "runtime/numbers.h"

enum { IDS, COORDINATES, PRESENT, ARRAYS };

ups_status ups_points_look_up(ups_points_call *call, const ups_id_call *given, ups_step *step,
                              size_t bytes, char **scratch)
{
    ups_points *set = call->set;
    const ups_points_class *class = ups_points_class_of(set);
    const size_t sizes[] = {set->id_size, set->point_size, sizeof(bool)};
    const size_t alignments[] = {set->id_size, set->coordinate_size, sizeof(bool)};
    ups_span spans[] = {{"ids", given->ids, 0},
                        {"coordinates", given->coordinates, 0},
                        {call->changes_set ? "was_present" : "present", given->present, 0}};
    bool is_away[ARRAYS];
    size_t staged[ARRAYS];
    size_t end = 0;
    for (size_t i = 0; i < ARRAYS; i++) {
        const size_t count = spans[i].start || i == IDS ? given->count : 0;
        UPS_TRY(ups_points_check_items(call, spans[i].name, spans[i].start, count, sizes[i],
                                       alignments[i], &is_away[i]));
        spans[i].bytes = count * sizes[i];
        for (size_t j = 0; j < i; j++)
            UPS_TRY(ups_check_apart(spans[j], spans[i]));
        staged[i] = ups_allot(&end, is_away[i] ? spans[i].bytes : 0, 1);
    }
    UPS_TRY(class->claim(call, ups_max(end, bytes), scratch));
    void *at[ARRAYS];
    for (size_t i = 0; i < ARRAYS; i++)
        at[i] = is_away[i] ? *scratch + staged[i] : (void *)spans[i].start;
    if (is_away[IDS])
        UPS_TRY(class->send(call, at[IDS], given->ids, spans[IDS].bytes));
    step->in = at[IDS];
    step->out = at[COORDINATES];
    step->present = at[PRESENT];
    if (!step->out && !step->present)
        return UPS_OK;

    /* A removal goes on past a bad id, and reports it then. */
    const ups_status status = ups_points_step(call, step, UPS_STEP_READ, 0, given->count);
    if (status != UPS_OK && !(status == UPS_ERROR_DATA && call->changes_set))
        return status;
    for (size_t i = COORDINATES; i < ARRAYS; i++)
        if (is_away[i])
            UPS_TRY(ups_download(set->base.device, (void *)spans[i].start, at[i], spans[i].bytes,
                                 call->stream));
    const bool has_waited = is_away[COORDINATES] || is_away[PRESENT];
    return has_waited && !call->changes_set ? ups_plan_take_fault(&set->base) : UPS_OK;
}

static ups_status read_points(ups_points_call *call, const void *given)
{
    ups_step step = {.has_wide_ids = call->set->id_size == 8, .tree = call->set->tree};
    char *scratch;
    return ups_points_look_up(call, given, &step, 0, &scratch);
}

ups_status ups_points_read(ups_plan points, void *coordinates, bool *present, const void *ids,
                           size_t count, ups_stream stream)
{
    return ups_points_enter(points, __func__, (ups_points_call){.stream = stream}, read_points,
                            &(ups_id_call){ids, count, coordinates, present});
}
