#include "generations.h"

static void make_plans(void)
{
    histogram_plan((ups_histogram_desc){UPS_F16, UPS_U32, 22, .high = 1});
    histogram_plan((ups_histogram_desc){UPS_I8, .bins = 4, .high = 4});
    histogram_plan((ups_histogram_desc){UPS_U64, .bins = 1 << 18, .high = 1 << 18});
}

TEST(histograms_compile)
{
    for_every_generation(make_plans);
}
