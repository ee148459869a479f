#include "text/refine.h"

#include <upsweep/scan.h>
#include <upsweep/sort.h>

ups_status ups_refiner_init(ups_refiner *refiner, ups_text_plan *plan, size_t key_bytes)
{
    ups_device *device = plan->base.device;
    refiner->key_bytes = key_bytes;
    refiner->pads_groups = device->kind != UPS_DEVICE_CPU;
    ups_sort_desc sort = {.type = UPS_U64, .value_bytes = sizeof(uint32_t), .capacity = 1};
    UPS_TRY(ups_adopt_made(plan, &refiner->first_sort,
                           ups_plan_sort(&refiner->first_sort, device, &sort)));
    sort.type = key_bytes == sizeof(uint64_t) ? UPS_U64 : UPS_U32;
    sort.of = UPS_SORT_SEGMENTS;
    sort.offset_type = UPS_U32;
    UPS_TRY(ups_adopt_made(plan, &refiner->group_sort,
                           ups_plan_sort(&refiner->group_sort, device, &sort)));
    ups_scan_desc scan = {.type = UPS_U64, .exclusive = true, .capacity = 1};
    UPS_TRY(
        ups_adopt_made(plan, &refiner->sum_scan, ups_plan_scan(&refiner->sum_scan, device, &scan)));
    if (key_bytes == sizeof(uint64_t))
        return UPS_OK;
    scan.type = UPS_U32;
    scan.op = UPS_MAX;
    return ups_adopt_made(plan, &refiner->head_scan,
                          ups_plan_scan(&refiner->head_scan, device, &scan));
}

/*
 * Two lists lie at the ends of one area. The children's room covers whichever is idle, and in the
 * first round also the slots, which that round does without.
 */
typedef struct layout {
    size_t array_bytes, room_bytes;
    size_t keys, offsets, marks, sums, last_heads, tallies, end;
} layout;

static layout lay_out(const ups_refiner *refiner, size_t count)
{
    const size_t rows = ups_divide_up(count, UPS_ROW);
    const size_t array = ups_round_up(count * sizeof(uint32_t), 128);
    const size_t first = ups_child_sort_room(refiner->first_sort, !refiner->pads_groups, count);
    const size_t later = ups_child_sort_room(refiner->group_sort, !refiner->pads_groups,
                                             count + (refiner->pads_groups ? count / 2 : 0));
    const size_t scans =
        ups_max(ups_child_room(refiner->sum_scan, rows), ups_child_room(refiner->head_scan, rows));
    layout at = {.array_bytes = array};
    at.room_bytes = ups_max(ups_max(first, 3 * array) - array, ups_max(later, scans));
    if (refiner->key_bytes == sizeof(uint64_t))
        at.room_bytes = ups_max(at.room_bytes, 3 * array);
    at.end = 2 * array + at.room_bytes;
    at.tallies = ups_allot(&at.end, 3, sizeof(ups_tally));
    at.keys = ups_allot(&at.end, 2, array);
    at.offsets = ups_allot(&at.end, count / 2 + 1, sizeof(uint32_t));
    at.marks = ups_allot(&at.end, rows, sizeof(ups_marks));
    at.sums = ups_allot(&at.end, rows, sizeof(uint64_t));
    at.last_heads = ups_allot(&at.end, rows, sizeof(uint32_t));
    return at;
}

size_t ups_refiner_room(const ups_refiner *refiner, size_t count)
{
    return lay_out(refiner, count).end;
}

static ups_tied list_for(const ups_refinement *work, size_t number)
{
    char *start = work->job->scratch + (number % 2 ? work->room_bytes : 0);
    return (ups_tied){(uint32_t *)start, (uint32_t *)(start + work->array_bytes),
                      &work->tallies[number % 2]};
}

ups_workspace ups_idle_room(const ups_refinement *work)
{
    const size_t start = work->number % 2 ? 0 : work->number ? 2 : 1;
    return (ups_workspace){work->job->scratch + start * work->array_bytes,
                           work->room_bytes + start % 2 * work->array_bytes, NULL};
}

ups_refinement ups_begin_refining(const ups_refiner *refiner, ups_job *job, ups_round *round,
                                  size_t count)
{
    const layout at = lay_out(refiner, count);
    char *scratch = job->scratch;
    ups_tally *tallies = (ups_tally *)(scratch + at.tallies);
    *round = (ups_round){
        .list = {.items = (uint32_t *)scratch},
        .count = count,
        .keys = scratch + at.keys,
        .has_wide_keys = true,
        .sweeps = 1,
        .marks = (ups_marks *)(scratch + at.marks),
        .sums = (uint64_t *)(scratch + at.sums),
        .last_heads = (uint32_t *)(scratch + at.last_heads),
        .total = &tallies[2].items,
        .offsets = (uint32_t *)(scratch + at.offsets),
    };
    return (ups_refinement){refiner, job, round, at.array_bytes, at.room_bytes, tallies, 0};
}

static ups_status sort_groups(const ups_refinement *work)
{
    const ups_round *round = work->round;
    const ups_tally *tally = round->list.tally;
    const ups_sort_args args = {
        .out = round->keys,
        .in = round->keys,
        .count = round->count,
        .stream = work->job->stream,
        .values_out = round->list.items,
        .values = round->list.items,
        .offsets = tally ? round->offsets : NULL,
        .segments = round->segments,
        .count_at = tally ? &tally->items : NULL,
        .workspace = ups_idle_room(work),
    };
    return ups_sort_with(tally ? work->refiner->group_sort : work->refiner->first_sort, &args);
}

static ups_status scan_rows(const ups_refinement *work, ups_plan scan, void *rows, void *total)
{
    const ups_tally *tally = work->round->list.tally;
    const ups_scan_args args = {
        .out = rows,
        .in = rows,
        .count = ups_divide_up(work->round->count, UPS_ROW),
        .stream = work->job->stream,
        .total = total,
        .count_at = tally ? &tally->rows : NULL,
        .workspace = ups_idle_room(work),
    };
    return ups_scan_with(scan, &args);
}

static ups_status take_listed(const ups_refinement *work, ups_text_step step)
{
    const ups_round *round = work->round;
    return ups_take(work->job, step, round, ups_divide_up(round->count, UPS_ROW),
                    round->list.tally ? &round->list.tally->rows : NULL, UPS_ROW_COST);
}

ups_status ups_refine(ups_refinement *work, ups_text_step key, ups_text_step regroup)
{
    const ups_refiner *refiner = work->refiner;
    ups_round *round = work->round;
    round->next = list_for(work, work->number + 1);
    UPS_TRY(take_listed(work, key));
    UPS_TRY(sort_groups(work));
    UPS_TRY(take_listed(work, UPS_STEP_mark_groups));
    UPS_TRY(scan_rows(work, refiner->sum_scan, round->sums, round->total));
    if (refiner->head_scan)
        UPS_TRY(scan_rows(work, refiner->head_scan, round->last_heads, NULL));
    UPS_TRY(ups_take(work->job, regroup, round,
                     ups_divide_up(round->count, UPS_ROW) * round->sweeps,
                     round->list.tally ? &round->list.tally->swept_rows : NULL, UPS_ROW_COST));

    round->segments = refiner->pads_groups ? round->count / 2 : *round->total >> 32;
    const size_t units = refiner->pads_groups ? round->segments / UPS_PAD_UNIT + 1 : 1;
    UPS_TRY(ups_take(work->job, UPS_STEP_close_round, round, units, NULL, 0));
    round->list = round->next;
    round->has_wide_keys = refiner->key_bytes == sizeof(uint64_t);
    work->number++;
    return UPS_OK;
}

bool ups_is_refined(const ups_refinement *work)
{
    const ups_tally *tally = work->round->list.tally;
    return work->round->count == 0 || (work->job->is_direct && tally && tally->items == 0);
}
