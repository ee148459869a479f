/* Sparse products. BENCH_MATRICES may name a folder of square Matrix Market files to time too. */
#include "harness.h"
#include "sparse.h"
#include "values.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_ROW = 4000000, MOST_ROWS = 1 << 24 };

/* Gives a row's length, and writes its rising columns unless that is NULL. */
typedef size_t row_maker(int32_t *columns, size_t row, size_t rows, size_t size);

static size_t stencil(int32_t *columns, size_t row, size_t rows, size_t side, int reach)
{
    size_t length = 0;
    for (int k = 0; k < 27; k++) {
        const int z = k / 9 - 1;
        const int y = k / 3 % 3 - 1;
        const int x = k % 3 - 1;
        if (abs(x) + abs(y) + abs(z) > reach || row % side + x >= side ||
            row / side % side + y >= side || row / side / side + z >= rows / side / side)
            continue;
        if (columns)
            columns[length] = (int32_t)(row + (z * side + y) * side + x);
        length++;
    }
    return length;
}

static size_t cube(int32_t *columns, size_t row, size_t rows, size_t side)
{
    return stencil(columns, row, rows, side, 3);
}

static size_t star(int32_t *columns, size_t row, size_t rows, size_t side)
{
    return stencil(columns, row, rows, side, 1);
}

/* A column at random from each of `length` equal parts of a range. */
static size_t scatter(int32_t *columns, size_t row, size_t length, size_t first, size_t width)
{
    for (size_t i = 0; columns && i < length; i++) {
        const size_t start = i * width / length;
        const size_t room = (i + 1) * width / length - start;
        columns[i] = (int32_t)(first + start + bench_random_bits(row << 32 | i) % room);
    }
    return length;
}

static size_t power_law(int32_t *columns, size_t row, size_t rows, size_t size)
{
    const size_t length = UINT64_MAX / (bench_random_bits(~row - size) | 1);
    const size_t most = rows < LONGEST_ROW ? rows : LONGEST_ROW;
    return scatter(columns, row, length < most ? length : most, 0, rows);
}

static size_t uniform(int32_t *columns, size_t row, size_t rows, size_t length)
{
    return scatter(columns, row, length, 0, rows);
}

/* Like a mesh's: 20 to 60 entries near the diagonal. */
static size_t band(int32_t *columns, size_t row, size_t rows, size_t width)
{
    return scatter(columns, row, 20 + bench_random_bits(~row) % 41, row * (rows - width) / rows,
                   width);
}

static const struct shape {
    const char *name;
    row_maker *make_row;
    size_t rows, size;
} shapes[] = {
    {"27-point stencil", cube, 2097152, 128},
    {"27-point stencil", cube, 50653, 37},
    {"7-point stencil", star, 8120601, 201},
    {"power law", power_law, 3200000, 0},
    {"power law", power_law, 100003, 0},
    {"16 anywhere", uniform, 1000003, 16},
    {"band", band, 1000003, 5000},
    {"band", band, 10007, 500},
};

static const struct work {
    const char *name;
    ups_type type;
    bool sets_values;
} works[] = {{"SpMV f32", UPS_F32, false},
             {"SpMV f64", UPS_F64, false},
             {"new values and SpMV f32", UPS_F32, true}};

static ups_sparse_desc desc;

static bench_csr adopt(bench_case *row, void *other, size_t entries)
{
    const bench_csr matrix = bench_csr_in(other, row->count, entries);
    bench_fill(matrix.values, row->type, entries, BENCH_RANDOM);
    desc.rows = desc.columns = row->count;
    desc.entries = row->other_count = entries;
    desc.offsets = matrix.offsets;
    desc.indices = matrix.indices;
    desc.values = matrix.values;
    row->extra_bytes = (size_t)((char *)matrix.values - (char *)other) + entries * row->item_size;
    return matrix;
}

static void make_matrix(bench_case *row, void *other)
{
    const struct shape *shape = row->shape;
    int32_t *offsets = other;
    offsets[0] = 0;
#pragma omp parallel for
    for (size_t r = 0; r < row->count; r++)
        offsets[r + 1] = (int32_t)shape->make_row(NULL, r, row->count, shape->size);
    for (size_t r = 0; r < row->count; r++)
        offsets[r + 1] += offsets[r];
    const bench_csr matrix = adopt(row, other, (size_t)offsets[row->count]);
#pragma omp parallel for schedule(dynamic, 1024)
    for (size_t r = 0; r < row->count; r++)
        shape->make_row(matrix.indices + offsets[r], r, row->count, shape->size);
}

/* Each place is its row times 2^32 plus its column. */
typedef struct places {
    uint64_t *list;
    size_t count, rows;
} places;

static int compare_places(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Only the pattern is read. It has no rows if the file holds no square sparse matrix. */
static places read_places(FILE *file)
{
    places it = {0};
    char line[1024] = "";
    bool is_symmetric = false;
    while (fgets(line, sizeof line, file) && line[0] == '%')
        is_symmetric |= line[1] == '%' && !strstr(line, "general");
    char *rest;
    const size_t rows = strtoul(line, &rest, 10);
    const size_t columns = strtoul(rest, &rest, 10);
    size_t left = strtoul(rest, NULL, 10);
    if (rows != columns || rows > MOST_ROWS || left == 0 || left > MOST_ROWS)
        return it;
    it.list = malloc(2 * left * sizeof *it.list);
    for (; left > 0 && fgets(line, sizeof line, file); left--) {
        const uint64_t row = strtoul(line, &rest, 10) - 1;
        const uint64_t column = strtoul(rest, NULL, 10) - 1;
        if (row >= rows || column >= rows)
            return it;
        it.list[it.count++] = row << 32 | column;
        if (is_symmetric && row != column)
            it.list[it.count++] = column << 32 | row;
    }
    qsort(it.list, it.count, sizeof *it.list, compare_places);
    it.rows = rows;
    return it;
}

static void take_places(bench_case *row, void *other)
{
    const places *it = row->shape;
    const bench_csr matrix = adopt(row, other, it->count);
    for (size_t r = 0, k = 0; r <= it->rows; r++) {
        matrix.offsets[r] = (int32_t)k;
        for (; k < it->count && it->list[k] >> 32 == r; k++)
            matrix.indices[k] = (int32_t)it->list[k];
    }
}

static void time_files(bench_case row, const char *folder)
{
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/*.mtx", folder);
    glob_t paths = {0};
    glob(pattern, 0, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        FILE *file = fopen(paths.gl_pathv[i], "r");
        if (!file)
            continue;
        const places it = read_places(file);
        fclose(file);
        row.variant.name = strrchr(paths.gl_pathv[i], '/') + 1;
        row.count = it.rows;
        row.shape = &it;
        row.prepare = take_places;
        if (it.rows > 0)
            bench_row(row);
        else
            fprintf(stderr, "%s is skipped: it is no square sparse matrix\n", paths.gl_pathv[i]);
        free(it.list);
    }
    globfree(&paths);
}

static ups_status make_plan(ups_plan *plan, ups_device *device, const void *given)
{
    return ups_plan_sparse(plan, device, given);
}

static ups_status multiply(ups_plan matrix, const bench_job *job)
{
    return ups_sparse_multiply(matrix, job->out, job->in, job->stream);
}

static ups_status renew_and_multiply(ups_plan matrix, const bench_job *job)
{
    const void *values = bench_csr_in(job->other, job->count, job->other_count).values;
    bench_check(ups_sparse_set_values(matrix, values, job->stream));
    return multiply(matrix, job);
}

BENCH_FAMILY(time_sparse)
{
    for (const struct work *what = works; what < works + COUNT_OF(works); what++) {
        desc = (ups_sparse_desc){.type = what->type};
        bench_case row = {
            .work = what->name,
            .type = what->type,
            .components = 1,
            .item_size = ups_type_size(what->type),
            .inputs = 1,
            .desc = &desc,
            .prepare = make_matrix,
            .plan = make_plan,
            .run = what->sets_values ? renew_and_multiply : multiply,
        };
        for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
            row.variant.name = shape->name;
            const size_t layer =
                shape->make_row == cube || shape->make_row == star ? shape->size * shape->size : 1;
            row.count = bench_scaled(shape->rows / layer) * layer;
            row.shape = shape;
            if (!what->sets_values || shape->rows > 2000000)
                bench_row(row);
        }
        const char *folder = getenv("BENCH_MATRICES");
        if (folder && !what->sets_values)
            time_files(row, folder);
    }
}
