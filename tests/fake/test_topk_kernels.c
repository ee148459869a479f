#include "generations.h"

static void make_plans(void)
{
    static const ups_topk_desc descs[] = {
        {UPS_F16, UPS_I32, .most_k = 100},
        {UPS_F64, UPS_I64, .smallest = true, .only_kth = true},
        {UPS_F32, UPS_U32},
    };
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        ups_plan plan;
        assert_ok(ups_plan_topk(&plan, device, &descs[i]));
        hold_plan(plan);
    }
}

TEST(topk_compiles)
{
    for_every_generation(make_plans);
}
