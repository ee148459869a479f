/* The targets under libFuzzer. STRESS_DEVICE is "cpu", or "cuda" for the fake GPU. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    if (!fuzzed) {
        const char *name = getenv("STRESS_DEVICE");
        open_fuzzed_devices(name ? name : "cpu");
    }
    fuzz(input, size);
    return 0;
}
