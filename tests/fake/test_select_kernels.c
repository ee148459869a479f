#include "../c/select_plans.h"
#include "generations.h"

static void make_plans(void)
{
    const ups_code small = {.transform = "x < *params", .params = UPS_STRUCT_OF(float)};
    select_plan((ups_select_desc){UPS_U32});
    partition_plan((ups_select_desc){UPS_U8, .reverse = true});
    select_plan((ups_select_desc){UPS_U16, 24, UPS_I64});
    select_plan((ups_select_desc){UPS_F16, .index_type = UPS_U32, .code = &small});
    encode_plan((ups_runs_desc){UPS_F32});
    unique_plan((ups_runs_desc){UPS_U8});
    unique_plan((ups_runs_desc){UPS_F64, 9});
    decode_plan((ups_runs_desc){UPS_U16, 6, UPS_I32});
}

TEST(selects_compile)
{
    for_every_generation(make_plans);
}
