#include "fake.h"
#include "generations.h"

static void make_plans(void)
{
    static const ups_code packed = {"typedef struct { char c[7]; } odd;", "a.c[0] ? a : b",
                                    .type = {"odd", 7, 1}};
    segmented_scan_plan((ups_segmented_desc){UPS_F32, .exclusive = true, .reverse = true});
    segmented_scan_plan((ups_segmented_desc){UPS_STRUCT, UPS_COLUMNS, .code = &packed});
    segmented_reduce_plan((ups_segmented_desc){UPS_STRUCT, UPS_HEAD_FLAGS, .code = &packed});
    segmented_reduce_plan(
        (ups_segmented_desc){UPS_F64, UPS_KEYS, UPS_F16, .op = UPS_ARGMIN, .components = 3});
    const ups_cut by = fake_gpu.chip == 80 || fake_gpu.chip == 120 ? UPS_ROWS : UPS_OFFSETS;
    segmented_reduce_plan((ups_segmented_desc){UPS_I64, by, .op = UPS_DOT});
}

TEST(segments_compile)
{
    for_every_generation(make_plans);
}
