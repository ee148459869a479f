#include "generations.h"

/* All text plans share one program, and this is the one that has no children. */
static void make_plans(void)
{
    ups_plan plan;
    assert_ok(ups_plan_move_to_front(&plan, device, &(ups_transform_desc){0}));
    hold_plan(plan);
}

TEST(text_steps_compile)
{
    for_every_generation(make_plans);
}
