#include "fake.h"
#include "generations.h"

/* Each chip gets another type, metric and shape of ring. */
static void make_plans(void)
{
    const int chip = fake_gpu.chip;
    const ups_points_desc desc =
        chip == 75    ? (ups_points_desc){UPS_U8, 784, UPS_COSINE}
        : chip == 80  ? (ups_points_desc){UPS_F16, 40, UPS_INNER_PRODUCT}
        : chip == 90  ? (ups_points_desc){UPS_F32, 128}
        : chip == 120 ? (ups_points_desc){UPS_BF16, 200, UPS_SQUARED}
                      : (ups_points_desc){UPS_F32, 3, UPS_COSINE, .brute_force = true};
    ups_plan plan;
    assert_ok(ups_plan_points(&plan, device, &desc));
    hold_plan(plan);
    if (chip == 90) { /* Redrawn sketches with wgmma. */
        assert_ok(ups_plan_points(&plan, device, &(ups_points_desc){UPS_U8, 128}));
        hold_plan(plan);
    }
}

TEST(vector_sets_compile)
{
    for_every_generation(make_plans);
}
