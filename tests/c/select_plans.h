/* Plans that select and that work on runs, held until the test ends. */
#ifndef TESTS_SELECT_PLANS_H
#define TESTS_SELECT_PLANS_H

#include "support.h"

#define DEFINE_PLAN_MAKER(name, desc_type, function)                                               \
    static inline ups_plan name(desc_type desc)                                                    \
    {                                                                                              \
        ups_plan plan;                                                                             \
        assert_ok(function(&plan, device, &desc));                                                 \
        return hold_plan(plan);                                                                    \
    }

DEFINE_PLAN_MAKER(select_plan, ups_select_desc, ups_plan_select)
DEFINE_PLAN_MAKER(partition_plan, ups_select_desc, ups_plan_partition)
DEFINE_PLAN_MAKER(unique_plan, ups_runs_desc, ups_plan_unique)
DEFINE_PLAN_MAKER(encode_plan, ups_runs_desc, ups_plan_run_length_encode)
DEFINE_PLAN_MAKER(decode_plan, ups_runs_desc, ups_plan_run_length_decode)

static inline char *random_bytes(size_t bytes)
{
    char *memory = on_host(bytes + sizeof(uint64_t));
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t))
        memcpy(memory + at, &(uint64_t){random_bits()}, sizeof(uint64_t));
    return memory;
}

/* An array that is aligned for its values, and often for no more. */
static inline void *often_shifted(size_t alignment, const void *contents, size_t bytes)
{
    return on_device_at(random_below(2) * random_below(16) * alignment, contents, bytes);
}

/* The array of `whole` bytes starts with those `wanted`, and its others are as they were made. */
static inline void assert_only_starts_with(const void *array, size_t whole, const void *wanted,
                                           size_t bytes)
{
    char *image = memcpy(fetch(on_device(NULL, whole)), wanted, bytes);
    const char *got = fetch(array);
    for (size_t at = memcmp(got, image, whole) ? 0 : whole; at < whole; at++)
        if (got[at] != image[at])
            fail_msg("byte %zu is wrong; %zu of %zu should be written", at, bytes, whole);
}

/* Whichever back end it is that reports the fault. */
#define assert_fault(call, plan, words)                                                            \
    do {                                                                                           \
        const ups_status returned = (call);                                                        \
        assert_refused(returned != UPS_OK ? returned : ups_plan_check(plan, NULL), UPS_ERROR_DATA, \
                       words);                                                                     \
    } while (0)

#endif
