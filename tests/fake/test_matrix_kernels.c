#include "fake.h"
#include "generations.h"

static ups_status live_once(void)
{
    ups_plan matrix;
    ups_texture texture;
    ups_status status = ups_plan_matrix(&matrix, device, &(ups_matrix_desc){UPS_F32, 3, 5});
    if (status == UPS_OK)
        status = ups_matrix_texture(matrix, &texture, UPS_WRAP, UPS_MIRROR);
    if (status == UPS_OK) {
        size_t rows;
        status = ups_matrix_reshape(matrix, 300, 500, NULL);
        assert_ok(ups_matrix_shape(matrix, &rows, NULL));
        assert_int_equal(rows, status == UPS_OK ? 300 : 3);
    }
    assert_ok(ups_plan_destroy(matrix));
    return status;
}

static void fail_at_each_step(void)
{
    assert_ok(live_once());
    const int held = fake_gpu.held;
    int refusals = 0;
    for (int nth = 1; fake_gpu.fail_in == 0; nth++) {
        fake_gpu.fail_in = nth;
        refusals += live_once() == UPS_ERROR_MEMORY;
        assert_int_equal(fake_gpu.held, held);
    }
    fake_gpu.fail_in = 0;
    assert_true(refusals > 10);
}

/* Nothing in these kernels depends on the chip, so each chip takes another type. */
static void make_plans(void)
{
    const ups_type type = fake_gpu.chip == 90 ? UPS_F32 : fake_gpu.chip == 80 ? UPS_F64 : UPS_U8;
    const ups_matrix_desc desc = {type, 3, 5, .accumulator = fake_gpu.chip < 80 ? UPS_F32 : 0};
    ups_plan plan;
    assert_ok(ups_plan_matrix(&plan, device, &desc));
    hold_plan(plan);
    if (fake_gpu.chip == 90)
        fail_at_each_step();
}

TEST(matrices_compile_and_leak_nothing)
{
    for_every_generation(make_plans);
}
