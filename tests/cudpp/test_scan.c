/* The scans, reduce and compact. */
#include "../c/reference.h"
#include "fixture.h"

#include <float.h>
#include <math.h>

enum { MOST = 2500, ROWS = 3, PITCH = MOST + 1 };

static const ups_op ops[] = {UPS_SUM, UPS_PRODUCT, UPS_MIN, UPS_MAX};
static const unsigned manners[] = {FORWARD | EXCLUSIVE, FORWARD | INCLUSIVE, BACKWARD | EXCLUSIVE,
                                   BACKWARD | INCLUSIVE};

static number identity(CUDPPConfiguration config)
{
    const ups_type type = type_of(config.datatype);
    const number native = identity_of(ops[config.op], type);
    return isinf(native.real)
               ? real_number(copysignl(type == UPS_F32 ? FLT_MAX : DBL_MAX, native.real))
               : native;
}

static void expect_scan(CUDPPHandle plan, CUDPPConfiguration config, const void *got,
                        const void *in, const unsigned *flags, size_t first, size_t count)
{
    const ups_type type = type_of(config.datatype);
    const bool backward = config.options & BACKWARD;
    number total = identity(config);
    for (size_t step = 0; step < count; step++) {
        const size_t i = first + (backward ? count - 1 - step : step);
        if (flags && step > 0 && flags[i + backward])
            total = identity(config);
        const number before = total;
        total = combined(ops[config.op], type, total, read_number(type, in, i));
        expect(plan, count, "out", got, i, type, config.options & EXCLUSIVE ? before : total);
    }
}

static void check_scans(CUDPPHandle lib, CUDPPConfiguration config)
{
    const ups_type type = type_of(config.datatype);
    const size_t size = ups_type_size(type);
    const CUDPPHandle plan = plan_in(lib, config, MOST, ROWS, PITCH);
    config.algorithm = CUDPP_SEGMENTED_SCAN;
    const CUDPPHandle by_flags = plan_in(lib, config, MOST, UNSET, UNSET);
    const size_t count = random_below(2) ? MOST : 1 + random_below(200);
    const char *values = random_values(type, ops[config.op], ROWS * PITCH);
    const void *in = often_shifted(size, values, ROWS * PITCH * size);

    void *out = often_shifted(size, values, count * size);
    assert_success(cudppScan(plan, out, random_below(2) ? in : out, count));
    expect_scan(plan, config, fetch(out), values, NULL, 0, count);

    unsigned *flags = on_host(count * sizeof *flags);
    for (size_t i = 0; i < count; i++)
        flags[i] = random_below(i < count / 2 ? 2 : 90) ? 0 : 1U << random_below(32);
    assert_success(
        cudppSegmentedScan(by_flags, out, in, on_device(flags, count * sizeof *flags), count));
    expect_scan(plan, config, fetch(out), values, flags, 0, count);

    out = often_shifted(size, values, ROWS * PITCH * size);
    assert_success(cudppMultiScan(plan, out, random_below(2) ? in : out, count, ROWS));
    const char *got = fetch(out);
    for (size_t row = 0; row < ROWS; row++) {
        const size_t padding = (row * PITCH + count) * size;
        expect_scan(plan, config, got, values, NULL, row * PITCH, count);
        assert_memory_equal(got + padding, values + padding, (PITCH - count) * size);
    }
    assert_memory_equal(fetch(in), values, ROWS * PITCH * size);
}

static void check_kinds_of_scan(unsigned stride)
{
    for (unsigned kind = 0; kind < 16 * CUDPP_DATATYPE_INVALID; kind += stride) {
        check_scans(new_instance(),
                    (CUDPPConfiguration){CUDPP_SCAN, kind / 4 % 4, kind / 16, manners[kind % 4]});
        release_all();
    }
}

TEST_CASES(scans_by_datatype_operator_and_option, check_kinds_of_scan, 54)

TEST(scans_of_worked_examples)
{
    static const unsigned plain[][4] = {{0, 3, 4, 8}, {3, 4, 8, 10}, {7, 6, 2, 0}, {10, 7, 6, 2}};
    static const unsigned segmented[][5] = {
        {0, 1, 0, 3, 7}, {1, 3, 3, 7, 12}, {2, 0, 9, 5, 0}, {3, 2, 12, 9, 5}};
    const CUDPPHandle lib = new_instance();
    unsigned *out = on_device(NULL, sizeof *segmented);
    for (size_t i = 0; i < COUNT_OF(manners); i++) {
        /* Forward and inclusive need not be asked for, and other options have no effect. */
        const unsigned options = (manners[i] & (BACKWARD | EXCLUSIVE)) | CUDPP_OPTION_CTA_LOCAL;
        CUDPPConfiguration config = {CUDPP_SCAN, CUDPP_ADD, CUDPP_UINT, options | KEYS_ONLY};
        assert_success(cudppScan(plan_in(lib, config, 4, 0, 0), out, WORDS(3, 1, 4, 2), 4));
        assert_memory_equal(fetch(out), plain[i], sizeof *plain);
        config.algorithm = CUDPP_SEGMENTED_SCAN;
        assert_success(cudppSegmentedScan(plan_in(lib, config, 5, 0, 0), out, WORDS(1, 2, 3, 4, 5),
                                          WORDS(0, 0, 1, 0, 0), 5));
        assert_memory_equal(fetch(out), segmented[i], sizeof *segmented);
    }
}

TEST(scans_of_rows_keep_to_the_plan)
{
    const CUDPPHandle lib = new_instance();
    const CUDPPConfiguration sum = {CUDPP_SCAN, CUDPP_ADD, CUDPP_UINT};
    const CUDPPHandle plan = plan_in(lib, sum, 5, 2, 4);
    unsigned *rows = WORDS(1, 2, 9, 9, 3, 4, 9, 9);
    assert_illegal(cudppMultiScan(plan, rows, rows, 5, 2));
    assert_illegal(cudppMultiScan(plan, rows, rows, 1, 3));
    assert_illegal(cudppMultiScan(plan_in(lib, sum, 2, 2, 0), rows, rows, 2, 2));
    assert_success(cudppMultiScan(plan, rows, rows, 2, 0));
    assert_success(cudppMultiScan(plan, NULL, NULL, 0, 2));
    assert_success(cudppMultiScan(plan, rows, rows, 2, 2));
    assert_words(rows, 1, 3, 9, 9, 3, 7, 9, 9);
    assert_success(cudppMultiScan(plan, rows, rows, 5, 1));
    assert_words(rows, 1, 4, 13, 22, 25, 7, 9, 9);
}

static void check_reductions(unsigned stride)
{
    const CUDPPHandle lib = new_instance();
    for (unsigned kind = 0; kind < 4 * CUDPP_DATATYPE_INVALID; kind += stride) {
        const CUDPPDatatype datatype = kind / 4;
        const CUDPPOperator op = kind % 4;
        const ups_type type = type_of(datatype);
        const size_t size = ups_type_size(type);
        const CUDPPConfiguration config = {CUDPP_REDUCE, op, datatype, BACKWARD | EXCLUSIVE};
        const CUDPPHandle plan = plan_in(lib, config, 39, UNSET, UNSET);
        const size_t counts[] = {0, 1, 39, 9001};
        for (const size_t *count = counts; count < counts + COUNT_OF(counts); count++) {
            const void *values = random_values(type, ops[op], *count);
            void *out = on_device(NULL, size);
            number total = identity(config);
            for (size_t i = 0; i < *count; i++)
                total = combined(ops[op], type, total, read_number(type, values, i));
            assert_success(
                cudppReduce(plan, out, often_shifted(size, values, *count * size), *count));
            expect(plan, *count, "out", fetch(out), 0, type, total);
        }
    }
}

TEST_CASES(reductions_by_datatype_and_operator, check_reductions, 13)

/* Interleaved float accumulators each take one sign here, and lose what should cancel. */
TEST(reduces_floats_of_alternating_sign)
{
    enum { COUNT = 1 << 18 };
    float *values = on_host(COUNT * sizeof *values);
    double sum = 0;
    for (size_t i = 0; i < COUNT; i++)
        sum += values[i] = (i % 2 ? -1.0F : 1.0F) * (float)(1000 + random_below(1000)) / 7;
    const CUDPPConfiguration config = {CUDPP_REDUCE, CUDPP_ADD, CUDPP_FLOAT};
    float *out = on_device(NULL, sizeof *out);
    assert_success(cudppReduce(plan_in(new_instance(), config, COUNT, 1, 0), out,
                               on_device(values, COUNT * sizeof *values), COUNT));
    assert_holds(out, float, (float)sum);
}

static void check_compact(CUDPPHandle plan, size_t size, bool backward, size_t count)
{
    const char *items = random_bytes(count * size);
    unsigned *flags = on_host(count * sizeof *flags);
    char *wanted = on_host(count * size);
    size_t kept = 0;
    for (size_t step = 0; step < count; step++) {
        const size_t i = backward ? count - 1 - step : step;
        flags[i] = random_below(3) ? 0 : 1U << random_below(32);
        if (flags[i])
            memcpy(wanted + kept++ * size, items + i * size, size);
    }
    void *out = often_shifted(size, NULL, count * size);
    size_t *number_kept = on_device(NULL, sizeof kept);
    assert_success(cudppCompact(plan, out, number_kept, often_shifted(size, items, count * size),
                                on_device(flags, count * sizeof *flags), count));
    assert_holds(number_kept, size_t, kept);
    assert_only_starts_with(out, count * size, wanted, kept * size);
}

static void check_compactions(unsigned stride)
{
    static const size_t counts[] = {0, 1, 9001};
    for (unsigned kind = 0; kind < 2 * CUDPP_DATATYPE_INVALID; kind += stride) {
        const unsigned way = kind % 2 ? BACKWARD : FORWARD;
        const CUDPPHandle plan = new_plan(CUDPP_COMPACT, kind / 2, way | EXCLUSIVE, 9001);
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            check_compact(plan, ups_type_size(type_of(kind / 2)), way == BACKWARD, counts[i]);
        release_all();
    }
}

TEST_CASES(compactions_by_datatype_and_direction, check_compactions, 17)

TEST(compacts_into_just_enough_room_before_the_input)
{
    const unsigned *flags = WORDS(1, 0, 1, 1, 0);
    size_t *kept = on_device(NULL, sizeof *kept);
    char *both = on_device("...abcde", 8);
    assert_success(
        cudppCompact(new_plan(CUDPP_COMPACT, CUDPP_CHAR, 0, 5), both, kept, both + 3, flags, 5));
    assert_memory_equal(fetch(both), "acdabcde", 8);

    const CUDPPHandle backward = new_plan(CUDPP_COMPACT, CUDPP_CHAR, BACKWARD, 5);
    assert_success(cudppCompact(backward, both, kept, both + 3, flags, 5));
    assert_illegal(cudppCompact(backward, both, kept, both, flags, 5));
    assert_memory_equal(fetch(both), "dcaabcde", 8);
    assert_holds(kept, size_t, 3);
}
