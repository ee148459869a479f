/*
 * poisson [SIDE]: solves Poisson's equation on the unit square by conjugate gradients.
 *
 * The step lengths stay on the device: dot products write them there, and maps read them there.
 * So an iteration only queues work, and the host looks at the residual once in many.
 */
#include <upsweep.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { USUAL_SIDE = 255, LONGEST_SIDE = 16383, ITERATIONS_PER_LOOK = 50 };
#define TOLERANCE 1e-10 /* Of the residual's length, against its first. */

/* The answer that the problem is made from, for the grid point `i`. It is 0 on the boundary. */
static const char source[] =
    "double along(uint64_t k, int side) { return (k + 1.0) / (side + 1); }\n"
    "double bump(double t) { return t * (1 - t); }\n"
    "double answer(double x, double y) { return bump(x) * bump(y) * y; }\n"
    "double load(double x, double y) { return 2 * bump(y) * y + bump(x) * (6 * y - 2); }\n"
    "#define AT(f) f(along(i % side, side), along(i / side, side))\n";

static ups_device *device;
static ups_stream stream;
static size_t count;

static void check(ups_status status)
{
    if (status != UPS_OK) {
        fprintf(stderr, "%s\n", ups_last_error());
        exit(1);
    }
}

/* Minus the Laplacian, by differences over five points. */
static ups_plan make_matrix(int32_t side)
{
    int32_t *offsets = malloc((count + 1) * sizeof *offsets);
    int32_t *indices = malloc(5 * count * sizeof *indices);
    double *values = malloc(5 * count * sizeof *values);
    if (!offsets || !indices || !values) {
        fputs("out of memory; choose a smaller side\n", stderr);
        exit(1);
    }
    int32_t entries = offsets[0] = 0;
    for (int32_t row = 0; row < side * side; row++) {
        const int32_t steps[] = {-side, -1, 0, 1, side};
        const bool is_inside[] = {row >= side, row % side > 0, true, row % side < side - 1,
                                  row < side * (side - 1)};
        for (int k = 0; k < 5; k++) {
            if (is_inside[k]) {
                indices[entries] = row + steps[k];
                values[entries++] = (steps[k] == 0 ? 4.0 : -1.0) * (side + 1) * (side + 1);
            }
        }
        offsets[row + 1] = entries;
    }
    ups_plan matrix;
    check(ups_plan_sparse(&matrix, device,
                          &(ups_sparse_desc){.type = UPS_F64,
                                             .rows = count,
                                             .columns = count,
                                             .entries = (size_t)entries,
                                             .offsets = offsets,
                                             .indices = indices,
                                             .values = values}));
    free(offsets);
    free(indices);
    free(values);
    return matrix;
}

/* A map of a vector `u` and the grid's `side`. */
static void map_grid(const char *expression, double *out, const double *u, int32_t side)
{
    const ups_map_desc desc = {.out_type = UPS_F64,
                               .expression = expression,
                               .source = source,
                               .operands = {{.name = "u", .type = UPS_F64},
                                            {.name = "side", .type = UPS_I32, .scalar = true}}};
    ups_plan plan;
    check(ups_plan_map(&plan, device, &desc));
    check(ups_map(plan, out, (const void *[]){u, &side}, count, stream));
    check(ups_plan_destroy(plan));
}

typedef struct solver {
    ups_plan matrix, dot, step;
    double *x, *residual, *direction, *image;
    double *square, *old_square, *curvature; /* One number each, on the device. */
} solver;

static void dot(const solver *it, double *result, const double *a, const double *b)
{
    check(ups_reduce_with(
        it->dot, &(ups_reduce_args){
                     .result = result, .in = a, .other = b, .count = count, .stream = stream}));
}

/* out = u + sign * top / bottom * v */
static void step(const solver *it, double *out, const double *u, double sign, const double *top,
                 const double *bottom, const double *v)
{
    check(ups_map(it->step, out, (const void *[]){u, v, &sign, top, bottom}, count, stream));
}

static void iterate(solver *it)
{
    double *spare = it->old_square;
    it->old_square = it->square;
    it->square = spare;
    check(ups_sparse_multiply(it->matrix, it->image, it->direction, stream));
    dot(it, it->curvature, it->direction, it->image);
    step(it, it->x, it->x, 1, it->old_square, it->curvature, it->direction);
    step(it, it->residual, it->residual, -1, it->old_square, it->curvature, it->image);
    dot(it, it->square, it->residual, it->residual);
    step(it, it->direction, it->residual, 1, it->square, it->old_square, it->direction);
}

static double residual_length(const solver *it)
{
    double square;
    check(ups_download(device, &square, it->square, sizeof square, stream));
    return sqrt(square);
}

static solver make_solver(int32_t side)
{
    double *memory;
    check(ups_alloc(device, (void **)&memory, (4 * count + 3) * sizeof *memory));
    solver it = {.matrix = make_matrix(side),
                 .x = memory,
                 .residual = memory + count,
                 .direction = memory + 2 * count,
                 .image = memory + 3 * count,
                 .square = memory + 4 * count,
                 .old_square = memory + 4 * count + 1,
                 .curvature = memory + 4 * count + 2};
    check(ups_plan_reduce(&it.dot, device,
                          &(ups_reduce_desc){.type = UPS_F64, .op = UPS_DOT, .capacity = count}));
    /* A small grid is solved exactly before the host looks, and 0 / 0 must not spoil that. */
    const ups_map_desc desc = {.out_type = UPS_F64,
                               .expression = "bottom > 0 ? u + sign * top / bottom * v : u",
                               .operands = {{.name = "u", .type = UPS_F64},
                                            {.name = "v", .type = UPS_F64},
                                            {.name = "sign", .type = UPS_F64, .scalar = true},
                                            {.name = "top", .type = UPS_F64, .scalar = true},
                                            {.name = "bottom", .type = UPS_F64, .scalar = true}}};
    check(ups_plan_map(&it.step, device, &desc));
    map_grid("0", it.x, it.x, side);
    map_grid("AT(load)", it.residual, it.x, side);
    check(ups_copy(device, it.direction, it.residual, count * sizeof(double), stream));
    dot(&it, it.square, it.residual, it.residual);
    return it;
}

int main(int argc, char **argv)
{
    char *rest = "";
    const long side = argc > 1 ? strtol(argv[1], &rest, 10) : USUAL_SIDE;
    if (argc > 2 || *rest || side < 1 || side > LONGEST_SIDE) {
        fprintf(stderr, "usage: poisson [SIDE], with a side from 1 to %d\n", LONGEST_SIDE);
        return 2;
    }
    count = (size_t)(side * side);
    ups_device_info info;
    check(ups_device_open(&device, "auto"));
    check(ups_device_describe(device, &info));
    check(ups_stream_create(device, &stream));
    solver it = make_solver((int32_t)side);

    const double first = residual_length(&it);
    double length = first;
    int iterations = 0;
    while (length > TOLERANCE * first) {
        for (int i = 0; i < ITERATIONS_PER_LOOK; i++, iterations++)
            iterate(&it);
        length = residual_length(&it);
    }

    /* The differences are exact for cubics, so all of the error is the solver's. */
    double error;
    map_grid("u - AT(answer)", it.image, it.x, (int32_t)side);
    dot(&it, &error, it.image, it.image);
    printf("%zu unknowns on %s: %d iterations, residual %.1e, error %.1e\n", count, info.name,
           iterations, length / first, sqrt(error / (double)count));

    check(ups_plan_destroy(it.matrix));
    check(ups_plan_destroy(it.dot));
    check(ups_plan_destroy(it.step));
    check(ups_free(device, it.x));
    check(ups_stream_destroy(device, stream));
    return ups_device_close(device);
}
