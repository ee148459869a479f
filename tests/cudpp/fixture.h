/* What the tests of the 2.3 interface share. All that these make is destroyed when a test ends. */
#ifndef TESTS_CUDPP_FIXTURE_H
#define TESTS_CUDPP_FIXTURE_H

#include "results.h"

#include <cudpp_hash.h>

/*
 * Declares a test of `check(stride)`, which tries one case in every `stride`. The CPU tries all.
 * A GPU compiles for each, so there all are tried only by a second test, which is a large one.
 */
#define TEST_CASES(name, check, gpu_stride)                                                        \
    TEST(name)                                                                                     \
    {                                                                                              \
        check(on_gpu() ? (gpu_stride) : 1);                                                        \
    }                                                                                              \
    TEST(large_all_##name)                                                                         \
    {                                                                                              \
        skip_unless(on_gpu());                                                                     \
        check(1);                                                                                  \
    }

enum {
    FORWARD = CUDPP_OPTION_FORWARD,
    BACKWARD = CUDPP_OPTION_BACKWARD,
    EXCLUSIVE = CUDPP_OPTION_EXCLUSIVE,
    INCLUSIVE = CUDPP_OPTION_INCLUSIVE,
    KEYS_ONLY = CUDPP_OPTION_KEYS_ONLY,
    PAIRS = CUDPP_OPTION_KEY_VALUE_PAIRS,
    UNSET = 0x5a5a5a5a, /* For a field that a caller never wrote. */
};

ups_type type_of(CUDPPDatatype datatype);

/* On the device under test. */
CUDPPHandle new_instance(void);

CUDPPHandle plan_in(CUDPPHandle lib, CUDPPConfiguration config, size_t n, size_t rows,
                    size_t pitch);

/* For one row, with junk in each field that is not given. */
CUDPPHandle new_plan(CUDPPAlgorithm algorithm, unsigned datatype, unsigned options, size_t n);

CUDPPHandle new_table(CUDPPHashTableType type, unsigned keys, float space_usage);

#endif
