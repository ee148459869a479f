#include "fake.h"
#include "generations.h"

/* These programs are long, and only one function in them depends on the chip. */
static void make_plans(void)
{
    static const ups_points_desc indexed = {UPS_F32, 3};
    static const ups_points_desc in_text = {UPS_F64, 40, .distance = "fabs(a[0] - b[39])"};
    ups_plan plan;
    if (fake_gpu.chip == 80 || fake_gpu.chip == 120)
        return;
    assert_ok(ups_plan_points(&plan, device, fake_gpu.chip == 90 ? &indexed : &in_text));
    hold_plan(plan);
}

TEST(point_sets_compile)
{
    for_every_generation(make_plans);
}
