#include "regions.h"

#include <float.h>
#include <math.h>

/* A region's load is then off by about a sixteenth, or less among few ranks. */
enum { SAMPLES_PER_RANK = 256, FEWEST_SAMPLES = 8192 };

typedef struct span {
    int first, end;
} span;

static int middle_of(span ranks)
{
    return ranks.first + (ranks.end - ranks.first) / 2;
}

static ups_box *box_of(const ups_regions *regions, span ranks)
{
    return &regions->boxes[ranks.end - ranks.first == 1 ? ranks.first
                                                        : regions->ranks + middle_of(ranks)];
}

/* Walks down the tree with a stack, so it takes the parts of a node in rising order. */
typedef struct walk {
    span waiting[33];
    int count;
} walk;

static void descend(walk *it, span ranks)
{
    it->waiting[it->count++] = (span){middle_of(ranks), ranks.end};
    it->waiting[it->count++] = (span){ranks.first, middle_of(ranks)};
}

bool ups_regions_place(const ups_regions *regions, const void *point, double *place)
{
    bool is_finite = true;
    for (int c = 0; c < regions->axes; c++) {
        const double x = ups_real_at(point, regions->real_size, (size_t)c);
        const double period = regions->periods[c];
        place[c] = period > 0 && 2 * fabs(x) > period ? remainder(x, period) : x;
        is_finite &= fabs(x) <= DBL_MAX;
    }
    return is_finite;
}

static bool is_before(double x, uint64_t id, double other_x, uint64_t other_id)
{
    return (x < other_x) | ((x == other_x) & (id < other_id));
}

int ups_regions_home(const ups_regions *regions, const double *place, uint64_t id)
{
    span ranks = {0, regions->ranks};
    while (ranks.end - ranks.first > 1) {
        const int middle = middle_of(ranks);
        const ups_split *split = &regions->splits[middle];
        const int is_low = -is_before(place[split->axis], id, split->at, split->id);
        /* A branch would go each way half of the time. */
        ranks.end += (middle - ranks.end) & is_low;
        ranks.first += (middle - ranks.first) & ~is_low;
    }
    return ranks.first;
}

static double greater(double a, double b)
{
    return a > b ? a : b;
}

static double lesser(double a, double b)
{
    return a < b ? a : b;
}

/* Never above what the set computes for any point in the box, however it rounds or underflows. */
static double least_measure(const ups_regions *regions, const ups_box *box, const double *place)
{
    const bool is_single = regions->real_size == sizeof(float);
    const double error = 4 * UPS_MOST_AXES * (is_single ? FLT_EPSILON : DBL_EPSILON);
    double measure = 0;
    for (int c = 0; c < regions->axes; c++) {
        const double below = box->low[c] - place[c];
        const double above = place[c] - box->high[c];
        double gap = greater(below, above);
        if (regions->periods[c] > 0)
            gap = lesser(gap, regions->periods[c] * (1 - error) + lesser(below, above));
        gap = greater(gap, 0);
        if (regions->metric == UPS_CHEBYSHEV)
            measure = greater(measure, gap);
        else
            measure += regions->metric == UPS_SQUARED ? gap * gap : gap;
    }
    return lesser(measure, DBL_MAX) * (1 - error) - UPS_MOST_AXES * (is_single ? FLT_MIN : DBL_MIN);
}

size_t ups_regions_near(const ups_regions *regions, const double *place, double reach, int *ranks)
{
    size_t count = 0;
    walk it;
    it.count = 0;
    for (descend(&it, (span){0, regions->ranks}); it.count > 0;) {
        const span node = it.waiting[--it.count];
        const ups_box *box = box_of(regions, node);
        if (box->points == 0 || least_measure(regions, box, place) > reach)
            continue;
        if (node.end - node.first > 1)
            descend(&it, node);
        else
            ranks[count++] = node.first;
    }
    return count;
}

typedef struct sample {
    double place[UPS_MOST_AXES];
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

static void choose_splits(ups_regions *regions, sample *samples, size_t total)
{
    const size_t ranks = (size_t)regions->ranks;
    for (walk it = {{{0, regions->ranks}}, 1}; it.count > 0;) {
        const span node = it.waiting[--it.count];
        if (node.end - node.first == 1)
            continue;
        const size_t first = ups_even_start(total, ranks, (size_t)node.first);
        const size_t count = ups_even_start(total, ranks, (size_t)node.end) - first;
        const size_t nth = ups_even_start(total, ranks, (size_t)middle_of(node)) - first;
        const int axis = widest_axis(samples + first, count, regions->axes);
        ups_split *split = &regions->splits[middle_of(node)];
        *split = (ups_split){INFINITY, 0, axis};
        if (nth < count) {
            select_nth(samples + first, count, nth, axis);
            *split = (ups_split){samples[first + nth].place[axis], samples[first + nth].id, axis};
        }
        descend(&it, node);
    }
}

ups_status ups_regions_divide(ups_mpi_call *call, ups_regions *regions, ups_cloud cloud)
{
    const ups_taken before = call->taken;
    const size_t point_size = (size_t)regions->axes * regions->real_size;
    uint64_t *firsts;
    sample *samples;
    UPS_TRY(ups_mpi_tally(call, cloud.count, &firsts));
    const uint64_t wanted = ups_max(FEWEST_SAMPLES, SAMPLES_PER_RANK * (size_t)call->ranks);
    const uint64_t stride = ups_max(ups_divide_up(firsts[call->ranks], wanted), 1);
    for (int rank = 0; rank <= call->ranks; rank++)
        firsts[rank] /= stride;
    UPS_TAKE(call, samples, firsts[call->ranks]);

    /* One from each even stretch, at random within it so that no lattice can fool them. */
    const size_t count = firsts[call->rank + 1] - firsts[call->rank];
    for (size_t i = 0; i < count; i++) {
        const size_t start = ups_even_start(cloud.count, count, i);
        const size_t length = ups_even_start(cloud.count, count, i + 1) - start;
        const size_t chosen = start + scrambled(firsts[call->rank] + i) % length;
        sample *it = &samples[firsts[call->rank] + i];
        *it = (sample){.id = cloud.ids[chosen]};
        ups_regions_place(regions, cloud.coordinates + chosen * point_size, it->place);
    }
    UPS_TRY(ups_mpi_complete(call, samples, firsts, sizeof *samples));
    choose_splits(regions, samples, firsts[call->ranks]);
    call->taken = before;
    return UPS_OK;
}

static void widen(ups_box *box, int axes, const double *low, const double *high, uint64_t points)
{
    for (int c = 0; c < axes && points > 0; c++) {
        box->low[c] = box->points > 0 ? lesser(box->low[c], low[c]) : low[c];
        box->high[c] = box->points > 0 ? greater(box->high[c], high[c]) : high[c];
    }
    box->points += points;
}

ups_status ups_regions_enclose(ups_mpi_call *call, ups_regions *regions, const ups_box *kept,
                               ups_cloud cloud)
{
    const size_t point_size = (size_t)regions->axes * regions->real_size;
    ups_box mine = *kept;
    for (size_t i = 0; i < cloud.count; i++) {
        double place[UPS_MOST_AXES];
        ups_regions_place(regions, cloud.coordinates + i * point_size, place);
        widen(&mine, regions->axes, place, place, 1);
    }
    UPS_TOGETHER(call, MPI_Allgather(&mine, sizeof mine, MPI_BYTE, regions->boxes, sizeof mine,
                                     MPI_BYTE, call->comm));
    for (walk it = {{{0, regions->ranks}}, 1}; it.count > 0;) {
        const span node = it.waiting[--it.count];
        if (node.end - node.first == 1)
            continue;
        ups_box *box = box_of(regions, node);
        *box = (ups_box){0};
        for (const ups_box *leaf = regions->boxes + node.first; leaf < regions->boxes + node.end;
             leaf++)
            widen(box, regions->axes, leaf->low, leaf->high, leaf->points);
        descend(&it, node);
    }
    return UPS_OK;
}
