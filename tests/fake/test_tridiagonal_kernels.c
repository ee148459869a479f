#include "generations.h"

static void make_plans(void)
{
    static const ups_tridiagonal_desc descs[] = {{UPS_F32}, {UPS_F64, .interleaved = true}};
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        ups_plan plan;
        assert_ok(ups_plan_tridiagonal(&plan, device, &descs[i]));
        hold_plan(plan);
    }
}

TEST(tridiagonal_solvers_compile)
{
    for_every_generation(make_plans);
}
