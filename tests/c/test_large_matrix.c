/* A matrix of more than 2^32 items. This skips without the memory. */
#include "matrices.h"

/* All is zero but the last row's last item, which is set through the view. */
static void check_shape(size_t rows, size_t columns)
{
    const ups_plan matrix = matrix_plan((ups_matrix_desc){UPS_U8, rows, columns});
    const ups_matrix_view view = view_of(matrix);
    assert_ok(ups_upload(device, (char *)view.items + (rows - 1) * view.pitch + columns - 1,
                         &(uint8_t){200}, 1, NULL));
    void *out = on_device(NULL, sizeof(float));
    assert_ok(ups_matrix_fetch(matrix, out, ARRAY(int64_t, (int64_t)rows - 1),
                               ARRAY(int64_t, (int64_t)columns - 1), 1, NULL));
    assert_holds(out, uint8_t, 200);
    assert_ok(
        ups_matrix_sample_with(matrix, &(ups_sample_args){out, ARRAY(double, (double)rows - 1.5),
                                                          ARRAY(double, (double)columns - 1.25), 1,
                                                          .coordinate_type = UPS_F64}));
    assert_holds(out, float, 75);

    const void *x = filled(&(float){2}, sizeof(float), rows > columns ? rows : columns);
    for (int transpose = 0; transpose < 2; transpose++) {
        const size_t outputs = transpose ? columns : rows;
        void *y = on_device(NULL, outputs * sizeof(float));
        assert_ok(
            ups_matrix_multiply_with(matrix, &(ups_matrix_args){y, x, .transpose = transpose}));
        const float *got = fetch(y);
        size_t wrong = 0;
        for (size_t i = 0; i < outputs; i++)
            wrong += got[i] != (i == outputs - 1 ? 400.0F : 0);
        assert_int_equal(wrong, 0);
    }
    release_all();
}

TEST(large_matrix_passes_32_bits)
{
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes > (size_t)9 << 30);
    check_shape(64001, 67200);
    if (!on_gpu())
        return; /* Each shape takes the CPU seconds. */
    check_shape(515, (size_t)1 << 23);
    check_shape((size_t)1 << 23, 515);
}
