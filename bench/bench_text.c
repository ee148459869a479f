/*
 * Suffix arrays, transforms and compression of 16 MiB and less, and sorts of strings. The real text
 * is the CUDA toolkit's headers in path order, and the files that BENCH_TEXTS lists.
 */
#include "harness.h"
#include "values.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 16 << 20, MOST_PATHS = 1 << 14 };

typedef enum source { HEADERS, LISTED, RANDOM, GENES, CONSTANT, FIBONACCI } source;

static uint8_t text[MOST_BYTES];
static uint8_t result[MOST_BYTES + UPS_FRAME_HEADER_BYTES];
static char *paths[MOST_PATHS];
static size_t path_count;

static int note_path(const char *path, const struct stat *about, int kind)
{
    (void)about;
    if (kind == FTW_F && path_count < MOST_PATHS)
        paths[path_count++] = strdup(path);
    return 0;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static size_t append_file(size_t count, const char *path)
{
    FILE *file = fopen(path, "rb");
    if (file) {
        count += fread(text + count, 1, MOST_BYTES - count, file);
        fclose(file);
    }
    return count;
}

static size_t read_headers(void)
{
    if (path_count == 0) {
        ftw("/usr/local/cuda/include/", note_path, 16);
        qsort(paths, path_count, sizeof *paths, compare_paths);
    }
    size_t count = 0;
    for (size_t i = 0; i < path_count && count < MOST_BYTES; i++)
        count = append_file(count, paths[i]);
    return count;
}

static void make_up(source from)
{
    for (size_t i = 0, shorter = 1, length = 2; i < MOST_BYTES; i++) {
        if (i == length + shorter) {
            shorter = length;
            length = i;
        }
        text[i] = from == RANDOM              ? (uint8_t)bench_random_bits(i)
                  : from == GENES             ? (uint8_t) "ACGT"[bench_random_bits(i) % 4]
                  : from == CONSTANT || i < 2 ? (uint8_t)('a' + (from == FIBONACCI ? i : 0))
                                              : text[i - length];
    }
}

static ups_status plan_suffix_array(ups_plan *plan, ups_device *device, const void *desc)
{
    (void)desc;
    return ups_plan_suffix_array(plan, device, &(ups_suffix_array_desc){0});
}

static ups_status plan_bwt(ups_plan *plan, ups_device *device, const void *inverse)
{
    return ups_plan_bwt(plan, device, &(ups_transform_desc){.inverse = inverse});
}

static ups_status plan_move_to_front(ups_plan *plan, ups_device *device, const void *inverse)
{
    return ups_plan_move_to_front(plan, device, &(ups_transform_desc){.inverse = inverse});
}

static ups_status plan_codec(ups_plan *plan, ups_device *device, const void *inverse)
{
    return (inverse ? ups_plan_decompress : ups_plan_compress)(plan, device,
                                                               &(ups_compress_desc){0});
}

static ups_status plan_string_sort(ups_plan *plan, ups_device *device, const void *desc)
{
    (void)desc;
    return ups_plan_string_sort(
        plan, device, &(ups_string_sort_desc){.offset_type = UPS_I32, .index_type = UPS_I32});
}

static ups_status suffix_array(ups_plan plan, const bench_job *job)
{
    return ups_suffix_array(plan, job->out, job->in, job->count, job->stream);
}

static ups_status bwt(ups_plan plan, const bench_job *job)
{
    return ups_bwt(plan, job->out, job->spare, job->in, job->count, job->stream);
}

/* From pageable memory and back to it. */
static ups_status bwt_with_transfers(ups_plan plan, const bench_job *job)
{
    ups_plan_info info;
    uint32_t index;
    bench_check(ups_plan_describe(plan, &info));
    bench_check(ups_upload(info.device, job->spare, text, job->count, job->stream));
    bench_check(ups_bwt(plan, job->out, &index, job->spare, job->count, job->stream));
    return ups_download(info.device, result, job->out, job->count, job->stream);
}

static ups_status inverse_bwt(ups_plan plan, const bench_job *job)
{
    return ups_bwt(plan, job->out, &(uint32_t){(uint32_t)job->other_count}, job->other, job->count,
                   job->stream);
}

static ups_status move_to_front(ups_plan plan, const bench_job *job)
{
    return ups_move_to_front(plan, job->out, job->other, job->count, job->stream);
}

static ups_status compress(ups_plan plan, const bench_job *job)
{
    return ups_compress(plan, job->out, job->count + UPS_FRAME_HEADER_BYTES, job->spare, job->in,
                        job->count, job->stream);
}

static ups_status decompress(ups_plan plan, const bench_job *job)
{
    return ups_decompress(plan, job->out, job->count, job->other, job->other_count, job->stream);
}

static ups_status string_sort(ups_plan plan, const bench_job *job)
{
    return ups_string_sort(plan, job->out, job->in, job->count, job->other, job->other_count,
                           job->stream);
}

/* What `other` holds. */
typedef enum stage { NOTHING, TRANSFORMED, MOVED, FRAME, WORDS, LINES } stage;

static void cut_text(bench_case *row, int32_t *offsets, bool at_spaces)
{
    offsets[0] = 0;
    for (size_t i = 1; i <= row->count; i++)
        if (i == row->count || text[i - 1] == '\n' ||
            (at_spaces && text[i - 1] == ' ' && text[i] != ' '))
            offsets[++row->other_count] = (int32_t)i;
    row->results = row->other_count;
    row->extra_bytes = (row->other_count + 1) * sizeof *offsets;
}

static void prepare(bench_case *row, void *other)
{
    const stage wanted = *(const stage *)row->shape;
    if (wanted >= WORDS) {
        cut_text(row, other, wanted == WORDS);
        return;
    }
    ups_device *cpu;
    ups_plan plans[2] = {0};
    uint64_t scalar = 0;
    const bench_job job = {
        .out = other, .in = text, .other = other, .spare = &scalar, .count = row->count};
    bench_check(ups_device_open(&cpu, "cpu"));
    bench_check((wanted == FRAME ? plan_codec : plan_bwt)(&plans[0], cpu, NULL));
    bench_check((wanted == FRAME ? compress : bwt)(plans[0], &job));
    if (wanted == MOVED) {
        bench_check(plan_move_to_front(&plans[1], cpu, NULL));
        bench_check(move_to_front(plans[1], &job));
    }
    row->other_count = scalar; /* The index, or the frame's length. */
    row->extra_bytes = wanted == FRAME ? scalar : row->count;
    if (row->run == compress)
        row->results = scalar;
    bench_check(ups_plan_destroy(plans[0]));
    bench_check(ups_plan_destroy(plans[1]));
    bench_check(ups_device_close(cpu));
}

static void time_text(const char *name, size_t count, source from)
{
    static const struct {
        const char *name;
        ups_status (*plan)(ups_plan *, ups_device *, const void *);
        ups_status (*run)(ups_plan, const bench_job *);
        bool inverse;
        stage other;
        source last; /* Of those that it is timed on. */
    } works[] = {
        {"bwt", plan_bwt, bwt, false, NOTHING, FIBONACCI},
        {"bwt with transfers", plan_bwt, bwt_with_transfers, false, NOTHING, HEADERS},
        {"suffix array", plan_suffix_array, suffix_array, false, NOTHING, LISTED},
        {"inverse bwt", plan_bwt, inverse_bwt, true, TRANSFORMED, RANDOM},
        {"move to front", plan_move_to_front, move_to_front, false, TRANSFORMED, RANDOM},
        {"inverse move to front", plan_move_to_front, move_to_front, true, MOVED, RANDOM},
        {"compress", plan_codec, compress, false, FRAME, LISTED},
        {"decompress", plan_codec, decompress, true, FRAME, LISTED},
        {"string sort, words", plan_string_sort, string_sort, false, WORDS, LISTED},
        {"string sort, lines", plan_string_sort, string_sort, false, LINES, RANDOM},
    };
    count = bench_scaled(count) < count ? bench_scaled(count) : count; /* A text cannot grow. */
    for (size_t i = 0; count > 0 && i < COUNT_OF(works); i++)
        if (from <= works[i].last && (bench_on_gpu() || works[i].run != bwt_with_transfers))
            bench_row((bench_case){
                .work = works[i].name,
                .variant = {.name = name, .values = text},
                .count = count,
                .type = UPS_U8,
                .components = 1,
                .inputs = 1,
                .desc = works[i].inverse ? &works[i] : NULL,
                .prepare = works[i].other ? prepare : NULL,
                .shape = &works[i].other,
                .plan = works[i].plan,
                .run = works[i].run,
            });
}

BENCH_FAMILY(time_texts)
{
    const size_t count = read_headers();
    time_text("CUDA headers", count, HEADERS);
    time_text("CUDA headers", count < 1000003 ? 0 : 1000003, LISTED);

    const char *setting = getenv("BENCH_TEXTS");
    char *list = strdup(setting ? setting : "");
    for (char *rest = list, *path; (path = strsep(&rest, ":"));)
        time_text(strrchr(path, '/') ? strrchr(path, '/') + 1 : path, append_file(0, path), LISTED);
    free(list);

    static const char *const names[] = {"random", "four letters", "constant", "Fibonacci"};
    for (source from = RANDOM; from <= FIBONACCI; from++) {
        make_up(from);
        time_text(names[from - RANDOM], MOST_BYTES, from);
    }
}
