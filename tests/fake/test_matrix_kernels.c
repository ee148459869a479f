#include "fake.h"
#include "generations.h"

/* Nothing in these kernels depends on the chip, so each chip takes another type. */
static void make_plans(void)
{
    const ups_type type = fake_gpu.chip == 90 ? UPS_F32 : fake_gpu.chip == 80 ? UPS_F64 : UPS_U8;
    const ups_matrix_desc desc = {type, 3, 5, .accumulator = fake_gpu.chip < 80 ? UPS_F32 : 0};
    ups_plan plan;
    assert_ok(ups_plan_matrix(&plan, device, &desc));
    hold_plan(plan);
}

TEST(matrices_compile)
{
    for_every_generation(make_plans);
}
