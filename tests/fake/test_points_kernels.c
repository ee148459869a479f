#include "generations.h"

static void make_plans(void)
{
    static const ups_points_desc descs[] = {{UPS_F32, 3},
                                            {UPS_F64, 40, .distance = "fabs(a[0] - b[39])"}};
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        ups_plan plan;
        assert_ok(ups_plan_points(&plan, device, &descs[i]));
        hold_plan(plan);
    }
}

TEST(point_sets_compile)
{
    for_every_generation(make_plans);
}
