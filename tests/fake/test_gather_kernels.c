#include "generations.h"

static void make_plans(void)
{
    ups_plan plan;
    assert_ok(ups_plan_gather(&plan, device, &(ups_gather_desc){4, UPS_U32}));
    hold_plan(plan);
    assert_ok(ups_plan_scatter(&plan, device, &(ups_scatter_desc){48, UPS_I64, true}));
    hold_plan(plan);
    assert_ok(ups_plan_scatter(&plan, device, &(ups_scatter_desc){4, UPS_I32}));
    hold_plan(plan);
}

TEST(gathers_and_scatters_compile)
{
    for_every_generation(make_plans);
}
