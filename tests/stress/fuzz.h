/*
 * A fuzz target turns the bytes of an input into a descriptor and some runs. Most fields are valid
 * and a few are wild, but an array is always as long as its run says, unless no array can be.
 * C text only reaches the fake NVRTC: the CPU is opened without a compiler.
 */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "../c/support.h"

/* Opens the CPU at each SIMD level, or the fake GPU on each path. */
void open_fuzzed_devices(const char *name);
void close_fuzzed_devices(void);
/* Returns how many calls of the library succeeded. */
size_t fuzz(const uint8_t *input, size_t size);

/* The rest is for writing targets. */

void add_target(const char *name, void (*target)(void));

#define TARGET(name)                                                                               \
    static void fuzz_##name(void);                                                                 \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        add_target(#name, fuzz_##name);                                                            \
    }                                                                                              \
    static void fuzz_##name(void)

extern ups_device *fuzzed;
extern ups_plan plan;
bool fuzzes_the_cpu(void);

/* Checks what every call promises, and returns whether it succeeded. */
bool tried(ups_status status);

#define MAKE(planner, desc)                                                                        \
    if (!tried(planner(&plan, fuzzed, desc)))                                                      \
    return

unsigned a_byte(void);
bool a_flag(void);
bool rarely(void);
int a_choice(int choices); /* Nearly always below `choices`. */
size_t a_count(void);      /* Nearly always some hundreds or thousands, at most. */
size_t a_few(size_t most); /* Nearly always up to `most`. */
double a_real(void);
ups_type a_type(void);
ups_type a_counter(void); /* Nearly always a 32- or 64-bit integer. */
ups_type a_float(void);   /* Nearly always f32 or f64. */
const char *a_text(void);
ups_struct a_layout(void);
const ups_code *a_code(void);

/* The default, half or three quarters of the time. */
#define OR_ZERO(value) (a_flag() ? (value) : 0)
#define SELDOM(value)  (a_byte() >= 192 ? (value) : 0)

static inline ups_type type_or(ups_type named, ups_type usual)
{
    return named ? named : usual;
}

/* These saturate, so that a size which overflows is still one that no array can have. */
size_t times(size_t a, size_t b);
size_t plus(size_t a, size_t b);
/* The items from the start of the first row to the end of the last. */
size_t extent(size_t rows, size_t columns, size_t pitch);

/*
 * Integers in an array are random, small, or rise to `limit`. It may also be NULL, misaligned or
 * an earlier array. One that would be too large for the machine ends the input.
 */
void *array_to(ups_type type, size_t count, size_t limit);
void *array(ups_type type, size_t count);
void *bytes(size_t count, size_t size);
/* Always there, and always whole. */
void *host_array(ups_type type, size_t count, size_t limit);
/* On either side. */
void *scalars(ups_type type, size_t count);
const uint64_t *a_count_at(size_t bound);
ups_workspace a_workspace(size_t count);

/* Changes a few bytes of host memory. */
void damage(void *memory, size_t size);

#endif
