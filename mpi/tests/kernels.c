/* Joins the suite that has a fake driver and the real NVRTC. */
#include "../../tests/fake/generations.h"
#include "../src/steps_map.h"

static void make_plan(void)
{
    map_plan(steps_as_map);
}

TEST(the_steps_of_a_point_set_across_ranks_compile)
{
    for_every_generation(make_plan);
}
