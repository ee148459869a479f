#include "support.h"

#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GUARD_BYTES = 256, JUNK = 0xa5, MOST_TESTS = 512, MOST_HELD = 4096 };

ups_device *device;
const char *device_name;

static struct CMUnitTest tests[MOST_TESTS];
static size_t test_count;
static uint64_t random_state;

typedef struct held {
    void (*release)(const struct held *);
    void *memory;
    char *array;
    size_t bytes;
    ups_plan plan;
    const char *name;
} held;

static held holdings[MOST_HELD];
static size_t held_count;

static void hold(held thing)
{
    assert_true(held_count < MOST_HELD);
    holdings[held_count++] = thing;
}

void release_all(void)
{
    while (held_count > 0) {
        const held *thing = &holdings[--held_count];
        thing->release(thing);
    }
}

static int begin_test(void **state)
{
    (void)state;
    random_state = 2027;
    return 0;
}

static int end_test(void **state)
{
    (void)state;
    release_all();
    if (device)
        ups_device_set_threads(device, 0);
    return 0;
}

static void cannot_run(void **state)
{
    (void)state;
    skip();
}

void add_test(const char *name, CMUnitTestFunction function)
{
    tests[test_count++] = (struct CMUnitTest){name, function, begin_test, end_test, NULL};
}

static bool in_tier(const struct CMUnitTest *test, bool large)
{
    return (strncmp(test->name, "large_", strlen("large_")) == 0) == large;
}

void list_tests(bool large)
{
    for (size_t i = 0; i < test_count; i++)
        if (in_tier(&tests[i], large))
            puts(tests[i].name);
}

int run_suite(const char *name_of_device, const char *pattern, bool large)
{
    device_name = name_of_device;
    if (ups_device_open(&device, device_name) != UPS_OK)
        printf("%s cannot be tested: %s\n", device_name, ups_last_error());

    static struct CMUnitTest chosen[MOST_TESTS];
    size_t count = 0;
    for (size_t i = 0; i < test_count; i++) {
        if (!in_tier(&tests[i], large) || fnmatch(pattern, tests[i].name, 0) != 0)
            continue;
        chosen[count] = tests[i];
        if (!device)
            chosen[count].test_func = cannot_run;
        count++;
    }
    const int failures = _cmocka_run_group_tests(device_name, chosen, count, NULL, NULL);
    ups_device_close(device);
    return failures;
}

bool on_gpu(void)
{
    return strcmp(device_name, "cpu") != 0;
}

void skip_unless(bool possible)
{
    if (!possible)
        skip();
}

void check_status(ups_status got, ups_status wanted, const char *words, const char *file, int line)
{
    if (got == wanted && strstr(ups_last_error(), words))
        return;
    print_error("wanted %s \"%s\", got %s \"%s\"\n", ups_status_name(wanted), words,
                ups_status_name(got), got == UPS_OK ? "" : ups_last_error());
    _fail(file, line);
}

static void free_on_host(const held *thing)
{
    free(thing->memory);
}

void *on_host(size_t bytes)
{
    void *memory = calloc(bytes + 1, 1);
    assert_non_null(memory);
    hold((held){.release = free_on_host, .memory = memory});
    return memory;
}

static void free_on_device(const held *thing)
{
    ups_free(device, thing->memory);
}

void *on_device_at(size_t shift, const void *contents, size_t bytes)
{
    const size_t start = GUARD_BYTES + shift;
    const size_t whole = start + bytes + GUARD_BYTES;
    void *memory;
    assert_ok(ups_alloc(device, &memory, whole));
    char *array = (char *)memory + start;
    hold((held){.release = free_on_device, .memory = memory, .array = array, .bytes = bytes});

    char *image = malloc(whole);
    memset(image, JUNK, whole);
    if (contents)
        memcpy(image + start, contents, bytes);
    const ups_status status = ups_upload(device, memory, image, whole, NULL);
    free(image);
    assert_ok(status);
    return array;
}

void *on_device(const void *contents, size_t bytes)
{
    return on_device_at(0, contents, bytes);
}

void *filled(const void *value, size_t size, size_t count)
{
    char *values = on_host(size * count);
    for (size_t i = 0; i < count; i++)
        memcpy(values + i * size, value, size);
    return on_device(values, size * count);
}

static size_t size_of(const void *array)
{
    for (size_t i = 0; i < held_count; i++)
        if (holdings[i].array == array)
            return holdings[i].bytes;
    fail_msg("%p is not from on_device", array);
    return 0;
}

static void assert_junk(const unsigned char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (bytes[i] != JUNK)
            fail_msg("byte %zu of %zu that should be untouched was written", i, count);
}

void *fetch(const void *array)
{
    const size_t bytes = size_of(array);
    const size_t whole = GUARD_BYTES + bytes + GUARD_BYTES;
    unsigned char *image = on_host(whole);
    assert_ok(ups_download(device, image, (const char *)array - GUARD_BYTES, whole, NULL));
    assert_junk(image, GUARD_BYTES);
    assert_junk(image + GUARD_BYTES + bytes, GUARD_BYTES);
    return image + GUARD_BYTES;
}

void assert_untouched(const void *array)
{
    assert_junk(fetch(array), size_of(array));
}

static void destroy_plan(const held *thing)
{
    ups_plan_destroy(thing->plan);
}

ups_plan hold_plan(ups_plan plan)
{
    hold((held){.release = destroy_plan, .plan = plan});
    return plan;
}

ups_plan_info describe(ups_plan plan)
{
    ups_plan_info info;
    assert_ok(ups_plan_describe(plan, &info));
    return info;
}

static void destroy_stream(const held *thing)
{
    ups_stream_wait(device, thing->memory);
    ups_stream_destroy(device, thing->memory);
}

ups_stream new_stream(void)
{
    ups_stream stream;
    assert_ok(ups_stream_create(device, &stream));
    hold((held){.release = destroy_stream, .memory = stream});
    return stream;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static void remove_directory(const held *thing)
{
    nftw(thing->memory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *new_directory(void)
{
    static const char pattern[] = "/tmp/upsweep test's $HOME;XXXXXX";
    char *path = memcpy(on_host(sizeof pattern), pattern, sizeof pattern);
    assert_non_null(mkdtemp(path));
    hold((held){.release = remove_directory, .memory = path});
    return path;
}

static void apply_setting(const char *name, const char *value)
{
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

static void restore_setting(const held *thing)
{
    apply_setting(thing->name, thing->memory);
    free(thing->memory);
}

void set_setting(const char *name, const char *value)
{
    const char *old = getenv(name);
    hold((held){.release = restore_setting, .name = name, .memory = old ? strdup(old) : NULL});
    apply_setting(name, value);
}

/* SplitMix64. */
uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

uint64_t random_bits(void)
{
    return scramble(random_state += 0x9e3779b97f4a7c15);
}

size_t random_below(size_t limit)
{
    return random_bits() % limit;
}

char *random_bytes(size_t bytes)
{
    char *memory = on_host(bytes + sizeof(uint64_t));
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t))
        memcpy(memory + at, &(uint64_t){random_bits()}, sizeof(uint64_t));
    return memory;
}

void *often_shifted(size_t alignment, const void *contents, size_t bytes)
{
    return on_device_at(random_below(2) * random_below(16) * alignment, contents, bytes);
}

void assert_only_starts_with(const void *array, size_t whole, const void *wanted, size_t bytes)
{
    char *image = memcpy(fetch(on_device(NULL, whole)), wanted, bytes);
    const char *got = fetch(array);
    for (size_t at = memcmp(got, image, whole) ? 0 : whole; at < whole; at++)
        if (got[at] != image[at])
            fail_msg("byte %zu is wrong; %zu of %zu should be written", at, bytes, whole);
}

bool passes_in_child(bool (*body)(void *context), void *context)
{
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1",
               1); /* A failed check must not run the rest of the suite. */
        signal(SIGSEGV, SIG_DFL);
        alarm(60);
        _exit(body(context) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
}
