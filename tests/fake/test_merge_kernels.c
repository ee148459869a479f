#include "generations.h"

DEFINE_PLAN_MAKER(merge_plan, ups_merge_desc, ups_plan_merge)
DEFINE_PLAN_MAKER(merge_sort_plan, ups_merge_desc, ups_plan_merge_sort)

static void make_plans(void)
{
    const ups_code code = {.source = "typedef struct { float x, y, z; } point;",
                           .type = {"point", 12, 4},
                           .params = {"float", 4, 4}};
    merge_plan((ups_merge_desc){UPS_F64, .descending = true});
    merge_sort_plan(
        (ups_merge_desc){UPS_STRUCT, "a.x * *params < b.x * *params", &code, .value_bytes = 12});
}

TEST(merges_compile)
{
    for_every_generation(make_plans);
}
