/*
 * The CUDA back end's host side, with no GPU: the driver is the fake
 * one. The driver starts once in a process, so each case runs in a child.
 */
#include "../c/support.h"
#include "fake.h"

#include <stdio.h>

static void use_fake_nvrtc(const char *version)
{
    set_setting("UPSWEEP_NVRTC", FAKE_NVRTC);
    set_setting("FAKE_NVRTC_VERSION", version);
    set_setting("UPSWEEP_CACHE_DIR", new_directory());
}

typedef struct mismatch {
    int driver, chip;
    const char *nvrtc, *words;
} mismatch;

static bool names_the_mismatch(void *context)
{
    const mismatch *wrong = context;
    fake_gpu.version = wrong->driver;
    fake_gpu.chip = wrong->chip;
    assert_refused(ups_device_open(&device, "cuda"), UPS_ERROR_UNAVAILABLE, wrong->words);

    ups_device_info info;
    int32_t sum;
    assert_ok(ups_device_open(&device, "auto"));
    assert_ok(ups_device_describe(device, &info));
    assert_ok(ups_reduce(reduce_plan((ups_reduce_desc){.type = UPS_I32}), &sum, (int32_t[]){1, 2},
                         2, NULL));
    return sum == 3 && strstr(info.passed_over, wrong->words) && fake_gpu.held == 0;
}

TEST(a_missing_or_mismatched_piece_is_named)
{
    mismatch cases[] = {
        {0, 90, "1204", "stub"},
        {11080, 90, "1204", "supports CUDA 11.8"},
        {12020, 90, "1300", "NVRTC 13.0, but the driver supports only CUDA 12.2"},
        {12020, 90, "1201", "NVRTC 12.1; install 12.4"},
        {12020, 90, "1277", "libnvrtc-builtins.so.12.77"},
        {12020, 90, NULL, "UPSWEEP_NVRTC"},
        {12020, 61, "1204", "sm_61"},
    };
    set_setting("UPSWEEP_DEVICE", NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        use_fake_nvrtc(cases[i].nvrtc);
        if (!cases[i].nvrtc)
            set_setting("UPSWEEP_NVRTC", "/no/such/libnvrtc.so");
        if (!passes_in_child(names_the_mismatch, &cases[i]))
            fail_msg("\"%s\" was not reported", cases[i].words);
    }
}

static bool compiles(void *context)
{
    fake_gpu.chip = *(int *)context;
    assert_ok(ups_device_open(&device, "cuda"));
    return describe(scan_plan((ups_scan_desc){.type = UPS_U32})).compiled;
}

TEST(the_cache_tells_chips_options_and_compilers_apart)
{
    use_fake_nvrtc("1204");
    assert_true(passes_in_child(compiles, &(int){90}));
    assert_false(passes_in_child(compiles, &(int){90}));
    assert_true(passes_in_child(compiles, &(int){80}));
    set_setting("FAKE_NVRTC_VERSION", "1205");
    assert_true(passes_in_child(compiles, &(int){90}));
    set_setting("UPSWEEP_GPU_PATH", "sm_80");
    assert_true(passes_in_child(compiles, &(int){90}));
}

static bool notices_a_reset(void *context)
{
    (void)context;
    void *array;
    assert_ok(ups_device_open(&device, "cuda"));
    assert_ok(ups_alloc(device, &array, 1));
    const ups_plan scan = scan_plan((ups_scan_desc){.type = UPS_U8});
    fake_gpu.context_id++;
    const int held = fake_gpu.held;
    assert_refused(ups_scan(scan, array, array, 1, NULL), UPS_ERROR_DEVICE, "was reset");
    assert_ok(ups_plan_destroy(scan));
    return fake_gpu.launches == 0 && fake_gpu.held == held && fake_gpu.context_depth == 0;
}

TEST(a_reset_device_is_refused_and_nothing_is_freed_twice)
{
    use_fake_nvrtc("1204");
    assert_true(passes_in_child(notices_a_reset, NULL));
}

static bool keeps_few_modules(void *context)
{
    (void)context;
    assert_ok(ups_device_open(&device, "cuda"));
    for (int i = 0; i < 200; i++) {
        char text[32];
        ups_plan plan;
        snprintf(text, sizeof text, "x + %d", i);
        assert_ok(ups_plan_scan(&plan, device,
                                &(ups_scan_desc){UPS_U8, .code = &(ups_code){.transform = text}}));
        assert_ok(ups_plan_destroy(plan));
    }
    return fake_gpu.held < 50;
}

TEST(idle_modules_do_not_pile_up)
{
    use_fake_nvrtc("1204");
    assert_true(passes_in_child(keeps_few_modules, NULL));
}
