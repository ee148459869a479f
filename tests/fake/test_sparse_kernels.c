#include "generations.h"

/* Short rows and longer ones have kernels of their own. */
static void make_matrices(void)
{
    static const int64_t zeros[20];
    static const int32_t offsets[] = {0, COUNT_OF(zeros)};
    static const ups_sparse_desc descs[] = {
        {UPS_F32, .rows = 1, 1, COUNT_OF(zeros), offsets, zeros, zeros},
        {UPS_I64, .offsets = offsets},
    };
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        ups_plan plan;
        assert_ok(ups_plan_sparse(&plan, device, &descs[i]));
        hold_plan(plan);
    }
}

TEST(sparse_products_compile)
{
    for_every_generation(make_matrices);
}
