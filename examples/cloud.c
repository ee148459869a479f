/*
 * Measures a point cloud: its bounding box, its centroid, how it fills a grid, where each height
 * layer would start if the points were sorted by layer, and how far each is from its 16 nearest.
 *
 *   cloud [FILE]    x y z columns; without a file, a made-up terrain of four million points
 */
#include "cloud_file.h"

#include <upsweep.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIDE = 64, CELLS = SIDE * SIDE * SIDE, NEIGHBORS = 16, MADE_UP_POINTS = 4000000 };

static void check(ups_status status)
{
    if (status != UPS_OK) {
        fprintf(stderr, "%s\n", ups_last_error());
        exit(1);
    }
}

/* Prints the time since the last call. */
static void lap(const char *step)
{
    static struct timespec start;
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    if (step)
        printf("  %-16s %9.3f ms\n", step,
               (double)(now.tv_sec - start.tv_sec) * 1e3 +
                   (double)(now.tv_nsec - start.tv_nsec) / 1e6);
    timespec_get(&start, TIME_UTC);
}

/* Rolling hills on a square kilometre. */
static cloud make_up_cloud(void)
{
    cloud made = {malloc(MADE_UP_POINTS * sizeof(point)), MADE_UP_POINTS};
    for (size_t i = 0; made.points && i < made.count; i++) {
        const double x = 1000 * fmod((double)i * 0.7548776662466927, 1);
        const double y = 1000 * fmod((double)i * 0.5698402909980532, 1);
        made.points[i] = (point){x, y, 100 + 30 * sin(x / 90) * cos(y / 140)};
    }
    return made;
}

/* Numbers each point's cell in a grid over the box, layer by layer. */
static const ups_map_desc cell_of_point = {
    .out_type = UPS_U32,
    .source = "typedef struct { double x, y, z; } point;"
              "int slot(double at, double low, double high, int side) {"
              "    const double scaled = (at - low) / (high - low) * side;"
              "    return scaled < side ? (int)scaled : side - 1;"
              "}",
    .expression = "(slot(p.z, low.z, high.z, side) * side + slot(p.y, low.y, high.y, side)) * side"
                  " + slot(p.x, low.x, high.x, side)",
    .operands = {{"p", UPS_STRUCT, false, UPS_STRUCT_OF(point)},
                 {"low", UPS_STRUCT, true, UPS_STRUCT_OF(point)},
                 {"high", UPS_STRUCT, true, UPS_STRUCT_OF(point)},
                 {.name = "side", .type = UPS_I32, .scalar = true}},
};

enum {
    BOX,
    CENTROID,
    CELL_OF_POINT,
    PER_CELL,
    PER_LAYER,
    OCCUPIED,
    FULLEST,
    OFFSETS,
    POINT_SET,
    SPACING,
    PLANS
};

static void make_plans(ups_plan plans[PLANS], ups_device *device)
{
    const ups_reduce_desc box = {.type = UPS_F64, .components = 3, .op = UPS_MINMAX};
    const ups_reduce_desc centroid = {.type = UPS_F64, .components = 3, .op = UPS_MEAN};
    const ups_histogram_desc per_cell = {.type = UPS_U32, .bins = CELLS, .high = CELLS};
    const ups_histogram_desc per_layer = {.type = UPS_U32, .bins = SIDE, .high = CELLS};
    const ups_reduce_desc occupied = {.type = UPS_U64, .code = &(ups_code){.transform = "x > 0"}};
    const ups_reduce_desc fullest = {.type = UPS_U64, .op = UPS_ARGMAX};
    const ups_scan_desc offsets = {.type = UPS_U64, .exclusive = true};
    const ups_points_desc point_set = {.type = UPS_F64, .dimensions = 3};
    const ups_reduce_desc spacing = {.type = UPS_F64, .op = UPS_MEAN};
    check(ups_plan_reduce(&plans[BOX], device, &box));
    check(ups_plan_reduce(&plans[CENTROID], device, &centroid));
    check(ups_plan_map(&plans[CELL_OF_POINT], device, &cell_of_point));
    check(ups_plan_histogram(&plans[PER_CELL], device, &per_cell));
    check(ups_plan_histogram(&plans[PER_LAYER], device, &per_layer));
    check(ups_plan_reduce(&plans[OCCUPIED], device, &occupied));
    check(ups_plan_reduce(&plans[FULLEST], device, &fullest));
    check(ups_plan_scan(&plans[OFFSETS], device, &offsets));
    check(ups_plan_points(&plans[POINT_SET], device, &point_set));
    check(ups_plan_reduce(&plans[SPACING], device, &spacing));
}

int main(int argc, char **argv)
{
    puts("time of each step");
    lap(NULL);
    const cloud scene = argc > 1 ? read_cloud(argv[1]) : make_up_cloud();
    if (!scene.points)
        return 1;
    lap(argc > 1 ? "read" : "make up");

    ups_device *device;
    check(ups_device_open(&device, "auto"));
    lap("open device");

    ups_plan plans[PLANS];
    make_plans(plans, device);
    lap("plan");

    void *points;
    void *cells;
    void *counts;
    check(ups_alloc(device, &points, scene.count * sizeof(point)));
    check(ups_alloc(device, &cells, scene.count * sizeof(uint32_t)));
    check(ups_alloc(device, &counts, CELLS * sizeof(uint64_t)));
    check(ups_upload(device, points, scene.points, scene.count * sizeof(point), NULL));
    lap("upload");

    point box[2];
    check(ups_reduce(plans[BOX], box, points, scene.count, NULL));
    lap("bounding box");

    point centroid;
    check(ups_reduce(plans[CENTROID], &centroid, points, scene.count, NULL));
    lap("centroid");

    uint64_t occupied;
    uint64_t most;
    int64_t fullest;
    const void *operands[] = {points, &box[0], &box[1], &(int32_t){SIDE}};
    check(ups_map(plans[CELL_OF_POINT], cells, operands, scene.count, NULL));
    check(ups_histogram(plans[PER_CELL], counts, cells, scene.count, NULL));
    check(ups_reduce(plans[OCCUPIED], &occupied, counts, CELLS, NULL));
    check(ups_reduce_with(
        plans[FULLEST],
        &(ups_reduce_args){.result = &fullest, .in = counts, .count = CELLS, .value = &most}));
    lap("grid");

    uint64_t total;
    check(ups_histogram(plans[PER_LAYER], counts, cells, scene.count, NULL));
    check(ups_scan_with(
        plans[OFFSETS],
        &(ups_scan_args){.out = counts, .in = counts, .count = SIDE, .total = &total}));
    lap("layer offsets");

    check(ups_points_insert(plans[POINT_SET], points, scene.count, NULL, NULL));
    check(ups_stream_wait(device, NULL));
    lap("index");

    double spacing;
    ups_result_block nearest = {0};
    const size_t k = scene.count > NEIGHBORS ? NEIGHBORS : scene.count - 1;
    const ups_points_query others = {
        .count = scene.count, .k = k, .of_self = true, .excludes_self = true};
    check(ups_alloc(device, &nearest.distances, scene.count * k * sizeof(double)));
    check(ups_points_nearest_with(plans[POINT_SET], &nearest, &others));
    check(ups_reduce(plans[SPACING], &spacing, nearest.distances, scene.count * k, NULL));
    lap("nearest");

    ups_device_info info;
    check(ups_device_describe(device, &info));
    printf("device     %s (%s)\n", info.name, info.model);
    if (*info.passed_over)
        printf("           no GPU: %s\n", info.passed_over);
    printf("points     %zu\n", scene.count);
    printf("box        %.2f %.2f %.2f to %.2f %.2f %.2f\n", box[0].x, box[0].y, box[0].z, box[1].x,
           box[1].y, box[1].z);
    printf("centroid   %.2f %.2f %.2f\n", centroid.x, centroid.y, centroid.z);
    printf("grid       %" PRIu64 " of %d cells occupied\n", occupied, CELLS);
    printf("fullest    %d %d %d with %" PRIu64 " points\n", (int)(fullest % SIDE),
           (int)(fullest / SIDE % SIDE), (int)(fullest / SIDE / SIDE), most);
    printf("scan total %" PRIu64 " points in %d layers\n", total, SIDE);
    if (k > 0)
        printf("spacing    %.3f on average to each point's %zu nearest\n", spacing, k);

    check(ups_free(device, nearest.distances));
    check(ups_free(device, counts));
    check(ups_free(device, cells));
    check(ups_free(device, points));
    for (int i = 0; i < PLANS; i++)
        check(ups_plan_destroy(plans[i]));
    check(ups_device_close(device));
    free(scene.points);
    return 0;
}
