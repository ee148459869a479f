/*
 * A program's own kernels read a matrix through its texture. One finds the slopes of a surface of
 * doubles that wraps around, and the other enlarges an image with the hardware's filter.
 *
 *   nvcc texture.cu $(pkg-config --cflags --libs upsweep)
 */
#include <upsweep.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 48, COLUMNS = 75, ZOOM = 4 };

static void check(ups_status status)
{
    if (status != UPS_OK) {
        fprintf(stderr, "%s\n", ups_last_error());
        exit(1);
    }
}

/* The texture's edges spare the kernel every test for the ends of a row. */
__global__ static void find_slopes(double *slopes, ups_texture surface)
{
    const int row = blockIdx.x, column = threadIdx.x;
    slopes[row * surface.columns + column] =
        (ups_texture_f64(surface, row, column + 1) - ups_texture_f64(surface, row, column - 1)) / 2;
}

__global__ static void enlarge(float *line, ups_texture image)
{
    line[threadIdx.x] = ups_texture_blend(image, 0, (float)threadIdx.x / ZOOM);
}

static ups_plan new_matrix(ups_device *device, ups_type type, const void *items, size_t rows,
                           size_t columns)
{
    ups_plan matrix;
    const ups_matrix_desc desc = {type, rows, columns, items};
    check(ups_plan_matrix(&matrix, device, &desc));
    return matrix;
}

int main(void)
{
    static double heights[ROWS][COLUMNS], slopes[ROWS][COLUMNS];
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            heights[row][column] = row * sin(2 * M_PI * column / COLUMNS);
    const uint8_t pixels[] = {0, 100, 200};

    ups_device *device;
    void *out;
    check(ups_device_open(&device, "cuda"));
    check(ups_alloc(device, &out, sizeof slopes));
    const ups_plan surface = new_matrix(device, UPS_F64, heights, ROWS, COLUMNS);
    const ups_plan image = new_matrix(device, UPS_U8, pixels, 1, 3);

    /* A texture lasts until its matrix changes shape or is destroyed. */
    ups_texture texture;
    check(ups_matrix_texture(surface, &texture, UPS_CLAMP, UPS_WRAP));
    find_slopes<<<ROWS, COLUMNS>>>((double *)out, texture);
    check(ups_download(device, slopes, out, sizeof slopes, NULL));
    int exact = 0;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            exact += 2 * slopes[row][column] == heights[row][(column + 1) % COLUMNS] -
                                                    heights[row][(column + COLUMNS - 1) % COLUMNS];
    printf("%d of %d slopes are exact\n", exact, ROWS * COLUMNS);

    float line[4 * ZOOM + 1];
    check(ups_matrix_texture(image, &texture, UPS_CLAMP, UPS_MIRROR));
    enlarge<<<1, 4 * ZOOM + 1>>>((float *)out, texture);
    check(ups_download(device, line, out, sizeof line, NULL));
    printf("enlarged and mirrored:");
    for (int i = 0; i <= 4 * ZOOM; i++)
        printf(" %.0f", line[i]);
    printf("\n");

    check(ups_plan_destroy(surface));
    check(ups_plan_destroy(image));
    check(ups_free(device, out));
    check(ups_device_close(device));
    return 0;
}
