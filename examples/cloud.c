/*
 * Measures a point cloud: its bounding box, its centroid, and where each height layer would start
 * if the points were sorted by layer.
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

enum { LAYERS = 64, MADE_UP_POINTS = 4000000 };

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

static void count_layers(cloud scene, double lowest, double highest, uint64_t counts[LAYERS])
{
    for (size_t i = 0; i < scene.count; i++) {
        const double layer = (scene.points[i].z - lowest) / (highest - lowest) * LAYERS;
        counts[layer < LAYERS ? (size_t)layer : LAYERS - 1]++;
    }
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

    ups_plan find_box;
    ups_plan find_centroid;
    ups_plan find_offsets;
    check(ups_plan_reduce(&find_box, device,
                          &(ups_reduce_desc){.type = UPS_F64, .components = 3, .op = UPS_MINMAX}));
    check(ups_plan_reduce(&find_centroid, device,
                          &(ups_reduce_desc){.type = UPS_F64, .components = 3, .op = UPS_MEAN}));
    check(
        ups_plan_scan(&find_offsets, device, &(ups_scan_desc){.type = UPS_U64, .exclusive = true}));
    lap("plan");

    void *points;
    void *offsets;
    uint64_t counts[LAYERS] = {0};
    check(ups_alloc(device, &points, scene.count * sizeof(point)));
    check(ups_alloc(device, &offsets, sizeof counts));
    check(ups_upload(device, points, scene.points, scene.count * sizeof(point), NULL));
    lap("upload");

    point box[2];
    check(ups_reduce(find_box, box, points, scene.count, NULL));
    lap("bounding box");

    point centroid;
    check(ups_reduce(find_centroid, &centroid, points, scene.count, NULL));
    lap("centroid");

    count_layers(scene, box[0].z, box[1].z, counts);
    check(ups_upload(device, offsets, counts, sizeof counts, NULL));
    lap("count layers");

    uint64_t total;
    check(ups_scan_with(
        find_offsets,
        &(ups_scan_args){.out = offsets, .in = offsets, .count = LAYERS, .total = &total}));
    lap("scan");

    ups_device_info info;
    check(ups_device_describe(device, &info));
    printf("device     %s (%s)\n", info.name, info.model);
    if (*info.passed_over)
        printf("           no GPU: %s\n", info.passed_over);
    printf("points     %zu\n", scene.count);
    printf("box        %.2f %.2f %.2f to %.2f %.2f %.2f\n", box[0].x, box[0].y, box[0].z, box[1].x,
           box[1].y, box[1].z);
    printf("centroid   %.2f %.2f %.2f\n", centroid.x, centroid.y, centroid.z);
    printf("scan total %" PRIu64 " points in %d layers\n", total, LAYERS);

    check(ups_free(device, offsets));
    check(ups_free(device, points));
    check(ups_plan_destroy(find_offsets));
    check(ups_plan_destroy(find_centroid));
    check(ups_plan_destroy(find_box));
    check(ups_device_close(device));
    free(scene.points);
    return 0;
}
