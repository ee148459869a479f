#include "generations.h"

static void make_plans(void)
{
    histogram_plan((ups_histogram_desc){UPS_F16, UPS_U32, 22, .high = 1});
    histogram_plan((ups_histogram_desc){UPS_I8, .bins = 4, .high = 4});
    histogram_plan((ups_histogram_desc){UPS_U64, .bins = 1 << 18, .high = 1 << 18});
}

/* With 2,000 bins, f32 sums span a window on sm_75, and their whole range on later chips. */
static void make_weighted_plans(void)
{
    histogram_plan((ups_histogram_desc){UPS_F32, .bins = 2000, .high = 1, .weight_type = UPS_F32});
    histogram_plan((ups_histogram_desc){UPS_F64, .bins = 2000, .high = 1, .weight_type = UPS_F64});
    histogram_plan(
        (ups_histogram_desc){UPS_F32, .bins = 1 << 18, .high = 1, .weight_type = UPS_F16});
    histogram_plan((ups_histogram_desc){UPS_U8, UPS_I32, 4, .high = 4, .weight_type = UPS_I16});
}

TEST(histograms_compile)
{
    for_every_generation(make_plans);
}

TEST(weighted_histograms_compile)
{
    for_every_generation(make_weighted_plans);
}
