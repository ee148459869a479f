#include "catalogue.h"

#include <fnmatch.h>
#include <math.h>
#include <pthread.h>
#include <time.h>

enum { JUNK = 0x5a, MOST_THREADS = 64 };

const entry *catalogue[MOST_ENTRIES];

void add_entry(const entry *one)
{
    static size_t count;
    const char *wanted = getenv("STRESS_ENTRIES");
    assert_true(count + 1 < MOST_ENTRIES);
    if (!wanted || fnmatch(wanted, one->name, FNM_EXTMATCH) == 0)
        catalogue[count++] = one;
}

size_t number_setting(const char *name, size_t fallback)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : fallback;
}

bool is_fake(void)
{
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    return strstr(info.compiler, "fake_nvrtc") != NULL;
}

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

typedef struct worker {
    pthread_t thread;
    void (*work)(size_t thread);
    size_t number;
} worker;

static void *start_worker(void *given)
{
    const worker *self = given;
    self->work(self->number);
    return NULL;
}

void on_threads(void (*work)(size_t thread))
{
    worker workers[MOST_THREADS];
    const size_t count = number_setting("STRESS_THREADS", 16);
    assert_in_range(count, 1, MOST_THREADS);
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* No other thread can end a test, or say why. */
    for (size_t i = 0; i < count; i++) {
        workers[i] = (worker){.work = work, .number = i};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, start_worker, &workers[i]), 0);
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(workers[i].thread, NULL);
    unsetenv("CMOCKA_TEST_ABORT");
}

static uint64_t value_at(pattern holds, uint64_t seed, size_t i, size_t count, uint64_t limit)
{
    const uint64_t prime = 2654435761;
    switch (holds) {
    case NOISE:
        return limit ? scramble(seed + i) % limit : scramble(seed + i);
    case RISING:
        return (uint64_t)((double)limit * pow(count > 1 ? (double)i / (double)(count - 1) : 1, 5));
    case SHUFFLED:
        return (i * prime + seed % count) % count;
    case LINKS:
        return (i + prime) % count ? (i + prime) % count : UINT64_MAX;
    case PROSE:
        return 'a' + scramble(scramble(seed + i % 30000 / 6) % 200 * 6 + i % 6) % 20;
    default:
        return 2 * limit + scramble(seed + i) % limit;
    }
}

static void store(char *item, ups_type type, uint64_t value)
{
    enum { F16_ONE = 0x3c00 };
    value += type == UPS_F16 ? F16_ONE : 0;
    if (type == UPS_F32)
        *(float *)item = (float)value;
    else if (type == UPS_F64)
        *(double *)item = (double)value;
    else
        memcpy(item, &value, ups_type_size(type));
}

static size_t bytes_of(const trial_array *array)
{
    return array->count * ups_type_size(array->type);
}

static void put(const trial *t, const trial_array *array, void *contents)
{
    if (array->on_host)
        memcpy(array->memory, contents, bytes_of(array));
    else
        assert_ok(ups_upload(t->device, array->memory, contents, bytes_of(array), t->stream));
    free(contents);
}

static void spoil(const trial *t, const trial_array *array)
{
    put(t, array, memset(malloc(bytes_of(array) + 1), JUNK, bytes_of(array)));
}

/* Arrays have their exact size, so that a sanitizer sees any access beyond them. */
static void *next_array(trial *t, trial_array wanted, pattern holds, uint64_t limit)
{
    assert_true(t->next_array < MOST_ARRAYS);
    trial_array *array = &t->arrays[t->next_array++];
    if (array->type)
        return array->memory;
    *array = wanted;
    if (array->on_host)
        array->memory = malloc(bytes_of(array));
    else
        assert_ok(ups_alloc(t->device, &array->memory, bytes_of(array)));
    if (array->is_output) {
        spoil(t, array);
        return array->memory;
    }
    const uint64_t seed = scramble(t->count * MOST_ARRAYS + t->next_array);
    const size_t size = ups_type_size(array->type);
    char *items = malloc(bytes_of(array) + 1);
    for (size_t i = 0; i < array->count; i++)
        store(items + i * size, array->type, value_at(holds, seed, i, array->count, limit));
    put(t, array, items);
    return array->memory;
}

const void *input(trial *t, ups_type type, size_t count, pattern holds, uint64_t limit)
{
    return next_array(t, (trial_array){NULL, type, count}, holds, limit);
}

const void *host_input(trial *t, ups_type type, size_t count, pattern holds, uint64_t limit)
{
    return next_array(t, (trial_array){NULL, type, count, .on_host = true}, holds, limit);
}

/* The CPU compresses it, so that no device needs a second plan. */
const void *framed_prose(trial *t, size_t count, size_t *bytes)
{
    assert_true(t->next_array < MOST_ARRAYS);
    trial_array *array = &t->arrays[t->next_array++];
    if (!array->type) {
        trial packer = {.count = count};
        const size_t room = count + UPS_FRAME_HEADER_BYTES;
        void *frame = malloc(room);
        uint64_t size;
        assert_ok(ups_device_open(&packer.device, "cpu"));
        assert_ok(ups_plan_compress(&packer.plan, packer.device, &(ups_compress_desc){0}));
        assert_ok(ups_compress(packer.plan, frame, room, &size,
                               input(&packer, UPS_U8, count, PROSE, 0), count, NULL));
        end_trial(&packer);
        *array = (trial_array){NULL, UPS_U8, size};
        assert_ok(ups_alloc(t->device, &array->memory, size));
        put(t, array, frame);
    }
    *bytes = array->count;
    return array->memory;
}

void *output(trial *t, ups_type type, size_t count)
{
    return next_array(t, (trial_array){NULL, type, count, true}, NOISE, 0);
}

void *host_output(trial *t, ups_type type, size_t count)
{
    return next_array(t, (trial_array){NULL, type, count, true, true}, NOISE, 0);
}

ups_status run_trial(trial *t)
{
    t->next_array = 0;
    return t->entry->run(t, t->count);
}

void spoil_outputs(const trial *t)
{
    for (size_t i = 0; i < MOST_ARRAYS; i++)
        if (t->arrays[i].is_output)
            spoil(t, &t->arrays[i]);
}

void drop_plan(trial *t)
{
    assert_ok(ups_plan_destroy(t->plan));
    t->plan = 0;
}

void end_trial(trial *t)
{
    drop_plan(t);
    for (size_t i = 0; i < MOST_ARRAYS; i++) {
        if (t->arrays[i].on_host)
            free(t->arrays[i].memory);
        else
            assert_ok(ups_free(t->device, t->arrays[i].memory));
    }
    assert_ok(ups_device_close(t->device == device ? NULL : t->device));
}

trial reference_trial(const entry *which, size_t count)
{
    trial t = {which, .count = count};
    assert_ok(ups_device_open(&t.device, "cpu"));
    assert_ok(ups_device_set_threads(t.device, 1));
    if (!is_fake())
        assert_runs(&t);
    drop_plan(&t);
    return t;
}

static bool is_close(const char *got, const char *wanted, ups_type type, double tolerance)
{
    if (memcmp(got, wanted, ups_type_size(type)) == 0)
        return true;
    if (type != UPS_F32 && type != UPS_F64)
        return false;
    const double a = type == UPS_F32 ? *(const float *)got : *(const double *)got;
    const double b = type == UPS_F32 ? *(const float *)wanted : *(const double *)wanted;
    return (isnan(a) && isnan(b)) || (tolerance > 0 && fabs(a - b) <= tolerance * fmax(fabs(b), 1));
}

/* Gives the first item that differs, or else the count. */
static size_t compare(const trial *t, const trial_array *array, const char *wanted)
{
    const size_t size = ups_type_size(array->type);
    char *got = malloc(bytes_of(array) + 1);
    if (array->on_host)
        memcpy(got, array->memory, bytes_of(array));
    else
        assert_ok(ups_download(t->device, got, array->memory, bytes_of(array), t->stream));
    size_t i = !array->count || memcmp(got, wanted, bytes_of(array)) == 0 ? array->count : 0;
    while (i < array->count &&
           is_close(got + i * size, wanted + i * size, array->type, t->entry->tolerance))
        i++;
    free(got);
    return i;
}

bool agrees(const trial *t, const trial *reference)
{
    if (t->plan && ups_plan_check(t->plan, t->stream) != UPS_OK) {
        print_error("%s of %zu: %s\n", t->entry->name, t->count, ups_last_error());
        return false;
    }
    for (size_t i = 0; i < MOST_ARRAYS; i++) {
        const trial_array *wanted = &reference->arrays[i];
        const size_t at = wanted->is_output ? compare(t, &t->arrays[i], wanted->memory) : SIZE_MAX;
        if (at < wanted->count) {
            print_error("%s of %zu: item %zu of array %zu is wrong\n", t->entry->name, t->count, at,
                        i);
            return false;
        }
    }
    return true;
}

void assert_runs(trial *t)
{
    if (run_trial(t) != UPS_OK)
        fail_msg("%s of %zu: %s", t->entry->name, t->count, ups_last_error());
}
