/* Stand-ins for the NVIDIA driver and NVRTC. They keep books and run nothing. */
#ifndef TESTS_FAKE_H
#define TESTS_FAKE_H

#include <stdbool.h>

typedef struct fake_driver {
    int version; /* 0 acts as the toolkit's stub library does. */
    int chip;
    int shared_limit;
    unsigned long long context_id;
    int fail_in; /* The acquisition that fails, counted from 1; 0 for none. */

    int held;         /* Allocations, modules, streams, events and context references. */
    int acquisitions; /* Of those, ever. */
    int context_depth;
    int launches;
    bool loaded_ptx;
} fake_driver;

extern fake_driver fake_gpu;

#endif
