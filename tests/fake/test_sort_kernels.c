#include "generations.h"

static void make_plans(void)
{
    static const ups_sort_desc descs[] = {
        {UPS_U32, .of = UPS_SORT_ROWS},
        {UPS_F64, .value_bytes = 8, .reverses_ties = true},
        {UPS_I16, .descending = true, .value_bytes = 12, .of = UPS_SORT_SEGMENTS},
    };
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        ups_plan plan;
        assert_ok(ups_plan_sort(&plan, device, &descs[i]));
        hold_plan(plan);
    }
}

TEST(sorts_compile)
{
    for_every_generation(make_plans);
}

static bool holds_one_copy(void *context)
{
    (void)context;
    enum { KEYS = 1 << 22 };
    set_setting("UPSWEEP_NVRTC", FAKE_NVRTC);
    set_setting("FAKE_NVRTC_VERSION", "1300");
    set_setting("UPSWEEP_CACHE_DIR", new_directory());
    assert_ok(ups_device_open(&device, "cuda"));
    ups_plan plan;
    ups_plan_info info;
    assert_ok(ups_plan_sort(&plan, device, &(ups_sort_desc){UPS_U32, .capacity = KEYS}));
    hold_plan(plan);
    assert_ok(ups_plan_describe(plan, &info));
    return info.scratch_bytes <= KEYS * sizeof(uint32_t) * 11 / 10;
}

TEST(sorts_keep_their_scratch_once)
{
    assert_true(passes_in_child(holds_one_copy, NULL));
}
