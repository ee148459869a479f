#include "generations.h"

static void make_plans(void)
{
    static const ups_search_desc descs[] = {{UPS_F16, UPS_U32}, {UPS_I64, .upper = true}};
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        ups_plan plan;
        assert_ok(ups_plan_search(&plan, device, &descs[i]));
        hold_plan(plan);
    }
}

TEST(searches_compile)
{
    for_every_generation(make_plans);
}
