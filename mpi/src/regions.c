/* Draws up the regions on the host. Every rank does so from the same data, and gets the same. */
#include "points.h"

/* A region's load is then off by about a sixteenth, or less among few ranks. */
enum { SAMPLES_PER_RANK = 256, FEWEST_SAMPLES = 4096 };

typedef struct sample {
    double place[MOST_AXES];
    uint64_t id;
} sample;

/* By variance, which a few outliers do not decide as they would an extent. */
static int widest_axis(const sample *samples, size_t count, int axes)
{
    int widest = 0;
    double most = 0;
    for (int c = 0; c < axes && count > 0; c++) {
        double sum = 0;
        double squares = 0;
        for (size_t i = 0; i < count; i++) {
            const double x = samples[i].place[c] - samples[0].place[c];
            sum += x;
            squares += x * x;
        }
        const double spread = squares - sum * sum / (double)count;
        widest = spread > most ? c : widest;
        most = greater(spread, most);
    }
    return widest;
}

/* SplitMix64's last step. */
static uint64_t scrambled(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static void swap(sample *a, sample *b)
{
    const sample was = *a;
    *a = *b;
    *b = was;
}

/* Quickselect: puts the n-th sample along the axis in its place, with the lower ones before it. */
static void select_nth(sample *samples, size_t count, size_t nth, int axis)
{
    for (size_t low = 0, end = count; end - low > 1;) {
        sample *pivot = &samples[end - 1];
        swap(pivot, &samples[low + scrambled(low + end) % (end - low)]);
        size_t lower = low;
        for (sample *it = samples + low; it < pivot; it++)
            if (is_before(it->place[axis], it->id, pivot->place[axis], pivot->id))
                swap(it, &samples[lower++]);
        swap(pivot, &samples[lower]);
        low = lower <= nth ? lower + (lower < nth) : low;
        end = lower >= nth ? lower : end;
    }
}

static void choose_splits(const regions *space, sample *samples, size_t total)
{
    const size_t ranks = (size_t)space->ranks;
    for (walk nodes = {{{0, space->ranks}}, 1}; nodes.count > 0;) {
        const span node = nodes.waiting[--nodes.count];
        if (node.end - node.first == 1)
            continue;
        const size_t first = ups_even_start(total, ranks, (size_t)node.first);
        const size_t count = ups_even_start(total, ranks, (size_t)node.end) - first;
        const size_t nth = ups_even_start(total, ranks, (size_t)middle_of(node)) - first;
        const int axis = widest_axis(samples + first, count, space->axes);
        split *cut = &space->splits[middle_of(node)];
        *cut = (split){INFINITY, 0, axis};
        if (nth < count) {
            select_nth(samples + first, count, nth, axis);
            *cut = (split){samples[first + nth].place[axis], samples[first + nth].id, axis};
        }
        descend(&nodes, node);
    }
}

/* One point from each even stretch, at random within it so that no lattice can fool them. */
static ups_status draw_samples(ups_mpi_call *call, job work, size_t points, cloud *drawn)
{
    const size_t size = ups_set_of(call)->point_size;
    const size_t count = drawn->count;
    uint64_t *chosen;
    void *ids;
    UPS_TAKE(call, chosen, count);
    for (size_t i = 0; i < count; i++) {
        const size_t start = ups_even_start(points, count, i);
        const size_t length = ups_even_start(points, count, i + 1) - start;
        chosen[i] = start + scrambled(work.of.points.first_id + i) % length;
    }
    UPS_TRY(ups_mpi_bring(call, (ups_array){"", chosen, count, sizeof *chosen, 1}, UPS_DEVICE,
                          &work.of.points.order));
    UPS_TAKE_THERE(call, work.of.points.packed, count, size);
    UPS_TAKE_THERE(call, ids, count, sizeof *drawn->ids);
    UPS_TRY(ups_steps_take(call, &work, PACK_POINT, count, ids));
    UPS_TRY(ups_mpi_bring(call, (ups_array){"", ids, count, sizeof *drawn->ids, 1}, UPS_HOST,
                          &drawn->ids));
    return ups_mpi_bring(call, (ups_array){"", work.of.points.packed, count, size, 1}, UPS_HOST,
                         &drawn->coordinates);
}

ups_status ups_regions_divide(ups_mpi_call *call, const regions *space, job work, size_t count)
{
    const ups_taken before = call->taken;
    uint64_t *firsts;
    sample *samples;
    UPS_TRY(ups_mpi_tally(call, count, &firsts));
    const uint64_t wanted = ups_max(FEWEST_SAMPLES, SAMPLES_PER_RANK * (size_t)call->ranks);
    const uint64_t stride = ups_max(firsts[call->ranks] / wanted, 1);
    for (int rank = 0; rank <= call->ranks; rank++)
        firsts[rank] /= stride;
    cloud drawn = {.count = firsts[call->rank + 1] - firsts[call->rank]};
    UPS_TAKE(call, samples, firsts[call->ranks]);
    UPS_TRY(draw_samples(call, work, count, &drawn));
    for (size_t i = 0; i < drawn.count; i++) {
        sample *it = &samples[firsts[call->rank] + i];
        *it = (sample){.id = drawn.ids[i]};
        if (!find_place(space, drawn.coordinates, i, it->place))
            it->id = UINT64_MAX;
    }
    UPS_TRY(ups_mpi_complete(call, samples, firsts, sizeof *samples));

    size_t finite = 0;
    for (size_t i = 0; i < firsts[call->ranks]; i++)
        if (samples[i].id != UINT64_MAX)
            samples[finite++] = samples[i];
    choose_splits(space, samples, finite);
    call->taken = before;
    return UPS_OK;
}

static void widen(box *to, const box *part, int axes)
{
    for (int c = 0; c < axes && part->points > 0; c++) {
        to->low[c] = to->points > 0 ? lesser(to->low[c], part->low[c]) : part->low[c];
        to->high[c] = to->points > 0 ? greater(to->high[c], part->high[c]) : part->high[c];
    }
    to->points += part->points;
}

ups_status ups_regions_enclose(ups_mpi_call *call, const regions *space, box kept, cloud arrived)
{
    box added = {.points = arrived.count};
    union {
        float singles[2 * MOST_AXES];
        double doubles[2 * MOST_AXES];
    } corners;
    if (space->axes > 0)
        UPS_TRY(ups_reduce(call->plan->children[UPS_BOUNDS], &corners, arrived.coordinates,
                           arrived.count, call->stream));
    for (int c = 0; c < space->axes; c++) {
        added.low[c] = real_at(space, &corners, c);
        added.high[c] = real_at(space, &corners, space->axes + c);
    }
    widen(&kept, &added, space->axes);
    UPS_TOGETHER(call, MPI_Allgather(&kept, sizeof kept, MPI_BYTE, space->boxes, sizeof kept,
                                     MPI_BYTE, call->comm));
    for (walk nodes = {{{0, space->ranks}}, 1}; nodes.count > 0;) {
        const span node = nodes.waiting[--nodes.count];
        if (node.end - node.first == 1)
            continue;
        *box_of(space, node) = (box){0};
        for (int rank = node.first; rank < node.end; rank++)
            widen(box_of(space, node), &space->boxes[rank], space->axes);
        descend(&nodes, node);
    }
    return UPS_OK;
}
