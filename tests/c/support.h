/* What every test uses: the device under test, guarded arrays, and checks on statuses. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <upsweep.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Declares a test, and adds it to the suite. Names that start with `large_` need gigabytes. */
#define TEST(name)                                                                                 \
    static void name(void **state);                                                                \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        add_test(#name, name);                                                                     \
    }                                                                                              \
    static void name(void **state __attribute__((unused)))

void add_test(const char *name, CMUnitTestFunction function);

/* Runs the tests whose names match `pattern`, on the device of that name. Returns the failures. */
int run_suite(const char *name_of_device, const char *pattern, bool large);
void list_tests(bool large);

extern ups_device *device;
extern const char *device_name;

bool on_gpu(void);
void skip_unless(bool possible);

#define assert_ok(call) check_status(call, UPS_OK, "", __FILE__, __LINE__)
/* The call must give `status`, with `words` in its message. */
#define assert_refused(call, status, words) check_status(call, status, words, __FILE__, __LINE__)
void check_status(ups_status got, ups_status wanted, const char *words, const char *file, int line);

/* Whichever back end it is that reports the fault. */
#define assert_fault(call, plan, words)                                                            \
    do {                                                                                           \
        const ups_status returned = (call);                                                        \
        assert_refused(returned != UPS_OK ? returned : ups_plan_check(plan, NULL), UPS_ERROR_DATA, \
                       words);                                                                     \
    } while (0)

/* Everything that the functions below make is freed when the test ends, or by this. */
void release_all(void);

void *on_host(size_t bytes);

/* Device memory that starts `shift` bytes past a boundary. It holds `contents`, or else junk. */
void *on_device_at(size_t shift, const void *contents, size_t bytes);
void *on_device(const void *contents, size_t bytes);
/* `count` copies of one value. */
void *filled(const void *value, size_t size, size_t count);

/* A host copy of all of an array from on_device, once its guard bytes are found intact. */
void *fetch(const void *array);
void assert_untouched(const void *array);
#define assert_holds(array, type, ...)                                                             \
    assert_memory_equal(fetch(array), ((const type[]){__VA_ARGS__}),                               \
                        sizeof((const type[]){__VA_ARGS__}))
#define ARRAY(type, ...) on_device((const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}))

ups_plan hold_plan(ups_plan plan);

#define DEFINE_PLAN_MAKER(name, desc_type, function)                                               \
    static inline ups_plan name(desc_type desc)                                                    \
    {                                                                                              \
        ups_plan plan;                                                                             \
        assert_ok(function(&plan, device, &desc));                                                 \
        return hold_plan(plan);                                                                    \
    }

DEFINE_PLAN_MAKER(scan_plan, ups_scan_desc, ups_plan_scan)
DEFINE_PLAN_MAKER(reduce_plan, ups_reduce_desc, ups_plan_reduce)
DEFINE_PLAN_MAKER(segmented_scan_plan, ups_segmented_desc, ups_plan_segmented_scan)
DEFINE_PLAN_MAKER(segmented_reduce_plan, ups_segmented_desc, ups_plan_segmented_reduce)
DEFINE_PLAN_MAKER(histogram_plan, ups_histogram_desc, ups_plan_histogram)
DEFINE_PLAN_MAKER(map_plan, ups_map_desc, ups_plan_map)

ups_plan_info describe(ups_plan plan);
ups_stream new_stream(void);
/* A new, empty directory. */
const char *new_directory(void);
/* Sets, or with NULL unsets, an environment variable until the test ends. */
void set_setting(const char *name, const char *value);

/* A one-to-one hash. */
uint64_t scramble(uint64_t bits);
/* The same sequence in every run of a test. */
uint64_t random_bits(void);
size_t random_below(size_t limit);
char *random_bytes(size_t bytes);

/* An array that is aligned for its values, and often for no more. */
void *often_shifted(size_t alignment, const void *contents, size_t bytes);

/* The array of `whole` bytes starts with those `wanted`, and its others are as they were made. */
void assert_only_starts_with(const void *array, size_t whole, const void *wanted, size_t bytes);

/* Runs `body` in a forked child, which passes by returning true within a minute. */
bool passes_in_child(bool (*body)(void *context), void *context);

#endif
