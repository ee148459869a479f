/* Checks and arrays that serve the tests of both interfaces. */
#ifndef TESTS_CUDPP_RESULTS_H
#define TESTS_CUDPP_RESULTS_H

#include "../c/support.h"

#define assert_gives(call, result) check_result((int)(call), result, __FILE__, __LINE__)
#define assert_success(call)       assert_gives(call, CUDPP_SUCCESS)
#define assert_illegal(call)       assert_gives(call, CUDPP_ERROR_ILLEGAL_CONFIGURATION)
void check_result(int got, int wanted, const char *file, int line);

#define WORDS(...)               ARRAY(unsigned, __VA_ARGS__)
#define assert_words(array, ...) assert_holds(array, unsigned, __VA_ARGS__)

/* 0, 1, 2 and so on, on the device. */
unsigned *counted_words(size_t count);

/* The device's items must be those of the host's `items` at `order`. */
void assert_gathered(const void *array, const void *items, size_t size, const size_t *order,
                     size_t count);

/* The same for an array that came from counted_words. */
void assert_order(const unsigned *array, const size_t *order, size_t count);

#endif
