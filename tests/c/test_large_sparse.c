/* Matrices and batches of more than 2^32 items. These skip without the memory. */
#include "support.h"

#include <math.h>

DEFINE_PLAN_MAKER(sparse_matrix, ups_sparse_desc, ups_plan_sparse)
DEFINE_PLAN_MAKER(solver_plan, ups_tridiagonal_desc, ups_plan_tridiagonal)

static void need_gibibytes(size_t count)
{
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes >> 30 >= count);
}

/* An array whose item `i` is that C text. */
static void *new_array(ups_type type, size_t count, const char *expression)
{
    void *array;
    assert_ok(ups_alloc(device, &array, count * ups_type_size(type)));
    assert_ok(ups_map(map_plan((ups_map_desc){type, .expression = expression}), array, NULL, count,
                      NULL));
    return array;
}

/* Long rows take the first 2^32 entries, and then come one more and some short ones. */
TEST(large_sparse_passes_32_bits)
{
    enum { LENGTH = 1 << 20, LONG_ROWS = 4097, ROWS = LONG_ROWS + 100 };
    need_gibibytes(60);
    uint64_t *offsets = on_host((ROWS + 1) * sizeof *offsets);
    offsets[0] = 0;
    for (size_t row = 0; row < ROWS; row++)
        offsets[row + 1] = offsets[row] + (row < LONG_ROWS ? LENGTH : 3);
    const size_t entries = offsets[ROWS];
    void *indices = calloc(entries, sizeof(int32_t));
    void *values = new_array(UPS_F32, entries, "i >> 20");
    const ups_plan matrix = sparse_matrix((ups_sparse_desc){UPS_F32, UPS_I32, UPS_U64, .rows = ROWS,
                                                            1, entries, offsets, indices, values});
    free(indices);
    assert_ok(ups_free(device, values));

    void *y = on_device(NULL, ROWS * sizeof(float));
    assert_ok(ups_sparse_multiply(matrix, y, ARRAY(float, 1), NULL));
    const float *got = fetch(y);
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal((size_t)got[row], row < LONG_ROWS ? row * LENGTH : 3 * LONG_ROWS);
}

/* Each system's unknowns all equal its number, modulo 1,000, plus 1. */
TEST(large_tridiagonal_passes_32_bits)
{
    enum { SIZE = 4099, SYSTEMS = 1 << 20 };
    need_gibibytes(48);
    const size_t count = (size_t)SIZE * SYSTEMS;
    for (int interleaved = 0; interleaved < 2; interleaved++) {
        const ups_tridiagonal_args args = {
            new_array(UPS_F32, count, "0"),
            filled(&(float){-1}, sizeof(float), SIZE),
            filled(&(float){4}, sizeof(float), SIZE),
            filled(&(float){-1}, sizeof(float), SIZE),
            new_array(UPS_F32, count,
                      interleaved ? "(i % 1048576 % 1000 + 1) * ((i >> 20) % 4098 ? 2 : 3)"
                                  : "(i / 4099 % 1000 + 1) * (i % 4099 % 4098 ? 2 : 3)"),
            SIZE,
            SYSTEMS,
            .one_matrix = true};
        const ups_plan plan = solver_plan((ups_tridiagonal_desc){UPS_F32, interleaved});
        assert_ok(ups_tridiagonal_with(plan, &args));
        assert_ok(ups_plan_check(plan, NULL));
        for (size_t back = 1; back <= count; back += back / 8 + 1) {
            const size_t at = count - back;
            const size_t wanted = (interleaved ? at % SYSTEMS : at / SIZE) % 1000 + 1;
            float got;
            assert_ok(ups_download(device, &got, (float *)args.x + at, sizeof got, NULL));
            assert_true(fabs(got / (double)wanted - 1) < 1e-6);
        }
        assert_ok(ups_free(device, args.x));
        assert_ok(ups_free(device, (void *)args.rhs));
    }
}
