#include "generations.h"

static void make_plans(void)
{
    static const ups_code code = {.transform = "x * *params", .params = UPS_STRUCT_OF(float)};
    static const ups_multisplit_desc descs[] = {
        {UPS_U64, 1 << 14, 40, .offset_type = UPS_U32},
        {UPS_F32, 10, .code = &code},
    };
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        ups_plan plan;
        assert_ok(ups_plan_multisplit(&plan, device, &descs[i]));
        hold_plan(plan);
    }
}

TEST(multisplits_compile)
{
    for_every_generation(make_plans);
}
