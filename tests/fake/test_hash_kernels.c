#include "fake.h"
#include "generations.h"

/* Each chip gets some of the forms: these kernels barely depend on it, and a sort is slow to make.
 */
static void make_plans(void)
{
    static const ups_random_desc draws[][2] = {
        {{UPS_U8}, {UPS_F32, UPS_RANDOM_NORMAL}},
        {{UPS_F32, UPS_RANDOM_UNIFORM}, {UPS_F64, UPS_RANDOM_NORMAL}},
        {{UPS_U32}, {UPS_I32, UPS_RANDOM_UNIFORM}},
        {{UPS_F64, UPS_RANDOM_UNIFORM}, {UPS_U64, UPS_RANDOM_UNIFORM}},
    };
    const int chip = fake_gpu.chip;
    const size_t turn = (size_t)(chip >= 80) + (chip >= 90) + (chip >= 120);
    ups_plan plan;
    for (size_t i = 0; i < 2; i++) {
        assert_ok(ups_plan_random(&plan, device, &draws[turn][i]));
        hold_plan(plan);
    }
    assert_ok(
        ups_plan_list_rank(&plan, device, &(ups_list_rank_desc){turn % 2 ? UPS_I64 : UPS_I32}));
    hold_plan(plan);
    if (turn % 2)
        return;
    const ups_hash_desc table = {turn ? UPS_U32 : UPS_I64,
                                 .kind = turn ? UPS_HASH_MAP : UPS_HASH_MULTI};
    assert_ok(ups_plan_hash(&plan, device, &table));
    hold_plan(plan);
}

TEST(hash_tables_lists_and_random_numbers_compile)
{
    for_every_generation(make_plans);
}
