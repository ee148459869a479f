#include "generations.h"

#include "fake.h"

typedef struct attempt {
    int chip;
    void (*make_plans)(void);
} attempt;

static bool finds_nvrtc(void *context)
{
    (void)context;
    return ups_device_open(&device, "cuda") == UPS_OK;
}

static bool compiles(void *context)
{
    const attempt *tried = context;
    fake_gpu.chip = tried->chip;
    fake_gpu.shared_limit = fake_gpu.chip == 75 ? 64 << 10 : 99 << 10;
    assert_ok(ups_device_open(&device, "cuda"));
    tried->make_plans();
    return fake_gpu.chip < 120 ? !fake_gpu.loaded_ptx : fake_gpu.chip == 120 || fake_gpu.loaded_ptx;
}

void for_chip(int chip, void (*make_plans)(void))
{
    skip_unless(passes_in_child(finds_nvrtc, NULL));
    if (!passes_in_child(compiles, &(attempt){chip, make_plans}))
        fail_msg("a kernel failed for sm_%d", chip);
}

void for_every_generation(void (*make_plans)(void))
{
    const int chips[] = {75, 80, 90, 120};
    for (size_t i = 0; i < COUNT_OF(chips); i++)
        for_chip(chips[i], make_plans);
}
