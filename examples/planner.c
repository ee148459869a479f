/*
 * Grows an RRT* in SE(2), for a small robot that must get round two walls and turn about.
 *
 * Each step asks for the nearest pose, then for the several hundred nearest, and inserts one. Each
 * depends on the last, so the CPU serves it better than a GPU would.
 */
#include <upsweep.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define PI     3.14159265358979323846
#define SIDE   10.0
#define STRIDE 1.0 /* The longest step toward a sample. */

enum { POSES = 20000, MOST_NEIGHBORS = 1024, NONE = -1 };

typedef struct pose {
    double x, y, angle;
} pose;

static const double weights[] = {1, 0.5};
static const pose start = {1, 1, 0}, goal = {9, 9, PI / 2};
static const struct wall {
    double left, right, bottom, top;
} walls[] = {{3, 3.5, 0, 7}, {6.5, 7, 3, 10}};

/* By id. A cost is that of the edge from the parent, so rewiring a pose updates all below it. */
static struct node {
    pose at;
    int32_t parent;
    double cost;
} tree[POSES];

static void check(ups_status status)
{
    if (status != UPS_OK) {
        fprintf(stderr, "%s\n", ups_last_error());
        exit(1);
    }
}

static double random_below(double limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) * 0x1p-53 * limit;
}

/* Narrows the part of a motion, from 0 to 1, that lies between two parallel lines. */
static void clip(double part[2], double from, double to, double low, double high)
{
    const double enters = (low - from) / (to - from);
    const double leaves = (high - from) / (to - from);
    part[0] = fmax(part[0], fmin(enters, leaves));
    part[1] = fmin(part[1], fmax(enters, leaves));
}

static bool is_free(pose from, pose to)
{
    for (size_t i = 0; i < sizeof walls / sizeof *walls; i++) {
        double inside[] = {0, 1};
        clip(inside, from.x, to.x, walls[i].left, walls[i].right);
        clip(inside, from.y, to.y, walls[i].bottom, walls[i].top);
        if (inside[0] <= inside[1])
            return false;
    }
    return true;
}

static pose toward(pose from, pose to, double share)
{
    return (pose){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y),
                  from.angle + share * remainder(to.angle - from.angle, 2 * PI)};
}

static double cost_to(int32_t id)
{
    double cost = 0;
    for (; id != NONE; id = tree[id].parent)
        cost += tree[id].cost;
    return cost;
}

typedef struct neighbors {
    double distances[MOST_NEIGHBORS];
    int32_t ids[MOST_NEIGHBORS];
    int64_t count;
} neighbors;

static void find(neighbors *near, ups_plan poses, pose query, size_t k)
{
    const ups_result_block block = {
        .distances = near->distances, .ids = near->ids, .counts = &near->count};
    check(ups_points_nearest(poses, &block, &query, 1, k, NULL));
}

/* The cheapest way to a pose from any of its neighbours. It has no parent if walls bar them all. */
static struct node connect(pose at, const neighbors *near)
{
    struct node best = {at, NONE, 0};
    double least = INFINITY;
    for (int64_t i = 0; i < near->count; i++) {
        const double cost = cost_to(near->ids[i]) + near->distances[i];
        if (cost < least && is_free(tree[near->ids[i]].at, at)) {
            least = cost;
            best = (struct node){at, near->ids[i], near->distances[i]};
        }
    }
    return best;
}

static void rewire(int32_t id, const neighbors *near)
{
    const double cost = cost_to(id);
    for (int64_t i = 0; i < near->count; i++) {
        struct node *other = &tree[near->ids[i]];
        if (cost + near->distances[i] < cost_to(near->ids[i]) && is_free(tree[id].at, other->at))
            *other = (struct node){other->at, id, near->distances[i]};
    }
}

int main(void)
{
    const ups_points_desc desc = {
        .type = UPS_F64, .metric = UPS_SE2, .weights = weights, .weight_count = 2};
    ups_device *cpu;
    ups_plan poses;
    check(ups_device_open(&cpu, "cpu"));
    check(ups_plan_points(&poses, cpu, &desc));
    check(ups_points_insert(poses, &start, 1, NULL, NULL));
    tree[0] = (struct node){start, NONE, 0};

    static neighbors near;
    for (int32_t count = 1, report = POSES / 16; count < POSES;) {
        const pose sample = {random_below(SIDE), random_below(SIDE), random_below(2 * PI)};
        find(&near, poses, sample, 1);
        const pose nearest = tree[near.ids[0]].at;
        const pose fresh = toward(nearest, sample, fmin(1, STRIDE / near.distances[0]));
        if (!is_free(nearest, fresh))
            continue;

        /* With this many neighbours in three dimensions, the path converges to the best. */
        const size_t k = (size_t)ceil(64 * log(count + 1));
        find(&near, poses, fresh, k);
        tree[count] = connect(fresh, &near);
        rewire(count, &near);
        check(ups_points_insert(poses, &fresh, 1, NULL, NULL));

        if (++count == report) {
            find(&near, poses, goal, k);
            const struct node last = connect(goal, &near);
            if (last.parent != NONE)
                printf("%5d poses, %3zu neighbours each: cost %.3f\n", count, k,
                       cost_to(last.parent) + last.cost);
            report *= 2;
        }
    }
    check(ups_plan_destroy(poses));
    check(ups_device_close(cpu));
    return 0;
}
