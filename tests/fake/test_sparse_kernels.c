#include "generations.h"

/* The fake driver's memory is no GPU's, so the matrices have no rows. */
static void make_matrices(void)
{
    static const ups_type types[] = {UPS_F32, UPS_I64};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        ups_plan plan;
        assert_ok(
            ups_plan_sparse(&plan, device, &(ups_sparse_desc){types[i], .offsets = &(int32_t){0}}));
        hold_plan(plan);
    }
}

TEST(sparse_products_compile)
{
    for_every_generation(make_matrices);
}
