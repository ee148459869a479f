#include "catalogue.h"
#include "fuzz.h"

#include <stdio.h>

TEST(fuzz_targets_survive_seeded_inputs)
{
    enum { INPUT_BYTES = 512 };
    skip_unless(!on_gpu() || is_fake());
    const size_t inputs = number_setting("STRESS_INPUTS", 2000);
    size_t deep = 0;
    open_fuzzed_devices(device_name);
    for (size_t i = 0; i < inputs; i++) {
        uint64_t words[INPUT_BYTES / sizeof(uint64_t)];
        for (size_t at = 0; at < COUNT_OF(words); at++)
            words[at] = random_bits();
        deep += fuzz((const uint8_t *)words, sizeof words) > 1;
    }
    close_fuzzed_devices();
    printf("%zu of %zu inputs made a plan and ran it\n", deep, inputs);
    assert_true(deep > inputs / 5 || getenv("STRESS_TARGETS"));
}
