/* Matrices and batches of just over 2^32 items. These skip without the memory. */
#include "support.h"

#include <math.h>
#include <sys/mman.h>

DEFINE_PLAN_MAKER(sparse_matrix, ups_sparse_desc, ups_plan_sparse)
DEFINE_PLAN_MAKER(solver_plan, ups_tridiagonal_desc, ups_plan_tridiagonal)

#define BOUNDARY ((size_t)1 << 32)

static void need_bytes_per_item(size_t bytes)
{
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes >= bytes * BOUNDARY);
}

static float *new_floats(size_t count)
{
    void *array;
    assert_ok(ups_alloc(device, &array, count * sizeof(float)));
    return array;
}

static void set_floats(float *array, size_t count, const char *expression)
{
    const ups_plan plan = map_plan((ups_map_desc){UPS_F32, .expression = expression});
    assert_ok(ups_map(plan, array, NULL, count, NULL));
}

/* Rows that are just too short to be cut fill the boundary. Past it, short and long take turns. */
TEST(large_sparse_passes_32_bits)
{
    enum { LENGTH = 1024, EVEN_ROWS = BOUNDARY / LENGTH, ROWS = EVEN_ROWS + 100 };
    need_bytes_per_item(11);
    uint64_t *offsets = on_host((ROWS + 1) * sizeof *offsets);
    offsets[0] = 0;
    for (size_t row = 0; row < ROWS; row++)
        offsets[row + 1] = offsets[row] + (row < EVEN_ROWS ? LENGTH : row % 2 ? 3 : 3 * LENGTH);
    const size_t entries = offsets[ROWS];
    /* These zeros take no memory, and few page faults. */
    const size_t index_bytes = entries * sizeof(int32_t);
    void *indices = mmap(NULL, index_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(indices != MAP_FAILED);
    madvise(indices, index_bytes, MADV_HUGEPAGE);
    float *values = new_floats(entries);
    set_floats(values, entries, "i / 1024");
    const ups_plan matrix = sparse_matrix((ups_sparse_desc){UPS_F32, UPS_I32, UPS_U64, .rows = ROWS,
                                                            1, entries, offsets, indices, values});
    munmap(indices, index_bytes);
    assert_ok(ups_free(device, values));

    void *y = on_device(NULL, ROWS * sizeof(float));
    assert_ok(ups_sparse_multiply(matrix, y, ARRAY(float, 1), NULL));
    const float *got = fetch(y);
    for (size_t row = 0; row < ROWS; row++) {
        size_t wanted = row < EVEN_ROWS ? row * LENGTH : 0;
        for (size_t entry = offsets[row]; row >= EVEN_ROWS && entry < offsets[row + 1]; entry++)
            wanted += entry / LENGTH;
        assert_int_equal((size_t)got[row], (size_t)(float)wanted);
    }
}

/* Each system's unknowns all equal its number, modulo 1,000, plus 1. */
TEST(large_tridiagonal_passes_32_bits)
{
    enum { SIZE = 4099, SYSTEMS = BOUNDARY / 4096 };
    need_bytes_per_item(9);
    const size_t count = (size_t)SIZE * SYSTEMS;
    float *x = new_floats(count);
    float *rhs = new_floats(count);
    const void *beside = filled(&(float){-1}, sizeof(float), SIZE);
    const ups_tridiagonal_args args = {x,
                                       beside,
                                       filled(&(float){4}, sizeof(float), SIZE),
                                       beside,
                                       rhs,
                                       SIZE,
                                       SYSTEMS,
                                       .one_matrix = true};
    for (int interleaved = 0; interleaved < 2; interleaved++) {
        set_floats(rhs, count,
                   interleaved ? "(i % 1048576 % 1000 + 1) * (i / 1048576 % 4098 ? 2 : 3)"
                               : "(i / 4099 % 1000 + 1) * (i % 4099 % 4098 ? 2 : 3)");
        const ups_plan plan = solver_plan((ups_tridiagonal_desc){UPS_F32, interleaved});
        assert_ok(ups_tridiagonal_with(plan, &args));
        assert_ok(ups_plan_check(plan, NULL));
        for (size_t back = 1; back <= count; back += back / 8 + 1) {
            const size_t at = count - back;
            const size_t wanted = (interleaved ? at % SYSTEMS : at / SIZE) % 1000 + 1;
            float got;
            assert_ok(ups_download(device, &got, x + at, sizeof got, NULL));
            assert_true(fabs(got / (double)wanted - 1) < 1e-6);
        }
    }
    assert_ok(ups_free(device, x));
    assert_ok(ups_free(device, rhs));
}
