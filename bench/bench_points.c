/* Point sets. Every row builds its set anew, and then searches it. */
#include "harness.h"
#include "points.h"

#include <stdlib.h>

typedef ups_status runner(ups_plan set, const bench_job *job);
static runner run_nearest, run_within, run_planner;

static const struct work {
    const char *name;
    runner *run;
    ups_type type;
    int dimensions;
    size_t k;
    size_t queries; /* Of another cloud, or 0 for the set's own points. */
    size_t counts[3];
} works[] = {
    {"16 nearest 3-D f32", run_nearest, UPS_F32, 3, 16, 0, {100000, 1000000, 10000000}},
    {"one query 3-D f32", run_nearest, UPS_F32, 3, 16, 1, {100000, 1000000, 10000000}},
    {"1 nearest 3-D f32 of others", run_nearest, UPS_F32, 3, 1, 1000000, {1000000}},
    {"64 nearest 3-D f32", run_nearest, UPS_F32, 3, 64, 0, {1000000}},
    {"1,000 nearest 3-D f32", run_nearest, UPS_F32, 3, 1000, 0, {100000}},
    {"16 nearest 2-D f32", run_nearest, UPS_F32, 2, 16, 0, {1000000}},
    {"16 nearest 7-D f32", run_nearest, UPS_F32, 7, 16, 0, {100000}},
    {"16 nearest 3-D f64", run_nearest, UPS_F64, 3, 16, 0, {1000000}},
    {"30 within a radius 3-D f32", run_within, UPS_F32, 3, 0, 0, {100000, 1000000}},
    {"planner SE(2) f64", run_planner, UPS_F64, 3, BENCH_PLANNER_K, 0, {1000, 100000, 1000000}},
    {"planner SE(3) f64", run_planner, UPS_F64, 7, BENCH_PLANNER_K, 0, {1000, 100000}},
};

static const struct work *current;

static ups_status make_set(ups_plan *set, ups_device *device, const void *desc)
{
    return ups_plan_points(set, device, desc);
}

static void refill(ups_plan set, const bench_job *job)
{
    bench_check(ups_points_clear(set));
    bench_check(ups_points_insert(set, job->in, job->count, NULL, job->stream));
}

static ups_status run_nearest(ups_plan set, const bench_job *job)
{
    refill(set, job);
    const ups_points_query query = {.queries = current->queries ? job->other : NULL,
                                    .count = current->queries ? current->queries : job->count,
                                    .k = current->k,
                                    .stream = job->stream,
                                    .of_self = !current->queries};
    return ups_points_nearest_with(
        set, &(ups_result_block){.distances = job->out, .ids = job->spare}, &query);
}

/* Offsets and ids, as a particle code wants them. The offsets are what is compared. */
static ups_status run_within(ups_plan set, const bench_job *job)
{
    refill(set, job);
    const double radius = bench_radius(job->count);
    const ups_result_block block = {
        .ids = job->spare, .offsets = job->out, .room = 40 * job->count};
    return ups_points_within(set, &block,
                             &(ups_points_query){.count = job->count,
                                                 .radius = &radius,
                                                 .stream = job->stream,
                                                 .of_self = true,
                                                 .unordered = true});
}

/* One query and then one insertion, both from the host. The last distance of each is compared. */
static ups_status run_planner(ups_plan set, const bench_job *job)
{
    ups_plan_info info;
    bench_check(ups_plan_describe(set, &info));
    bench_check(ups_points_clear(set));
    double *reached = malloc(job->count * sizeof *reached);
    for (size_t i = 0; i < job->count; i++) {
        double pose[7];
        double distances[BENCH_PLANNER_K];
        int32_t ids[BENCH_PLANNER_K];
        bench_pose(pose, current->dimensions, i);
        bench_check(ups_points_nearest(set, &(ups_result_block){.distances = distances, .ids = ids},
                                       pose, 1, BENCH_PLANNER_K, job->stream));
        bench_check(ups_points_insert(set, pose, 1, NULL, job->stream));
        reached[i] = i < BENCH_PLANNER_K ? 0 : distances[BENCH_PLANNER_K - 1];
    }
    const ups_status status =
        ups_upload(info.device, job->out, reached, job->count * sizeof *reached, job->stream);
    free(reached);
    return status;
}

BENCH_FAMILY(time_points)
{
    for (current = works; current < works + COUNT_OF(works); current++) {
        const size_t dimensions = (size_t)current->dimensions;
        ups_points_desc desc = {.type = current->type, .dimensions = current->dimensions};
        if (current->run == run_planner)
            desc.metric = dimensions == 3 ? UPS_SE2 : UPS_SE3;
        bench_case row = {
            .work = current->name,
            .variant = {.name = ""},
            .type = current->type,
            .components = dimensions,
            .inputs = current->queries ? 2 : 1,
            .desc = &desc,
            .plan = make_set,
            .run = current->run,
        };
        for (size_t i = 0; i < COUNT_OF(current->counts) && current->counts[i]; i++) {
            row.count = bench_scaled(current->counts[i]);
            const size_t rows = current->queries ? current->queries : row.count;
            row.results = rows * (current->run == run_nearest ? current->k : 1) / dimensions;
            /* A GPU waits for each of a planner's queries, so long loops would take it minutes. */
            if (current->run != run_planner || i == 0 || !bench_on_gpu())
                bench_row(row);
        }
        if (current == works) {
            row.count = bench_scaled(current->counts[1]);
            row.results = row.count * current->k / dimensions;
            row.variant = (bench_variant){"normal", .data = BENCH_NORMAL};
            bench_row(row);
            bench_planning(&row);
        }
    }
}
