#include "generations.h"

static void make_plans(void)
{
    static const ups_sort_desc descs[] = {
        {UPS_F64, .of = UPS_SORT_ROWS},
        {UPS_I16, .descending = true, .value_bytes = 12, .of = UPS_SORT_SEGMENTS},
    };
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        ups_plan plan;
        assert_ok(ups_plan_sort(&plan, device, &descs[i]));
        hold_plan(plan);
    }
}

TEST(sorts_compile)
{
    for_every_generation(make_plans);
}
