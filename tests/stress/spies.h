/*
 * Stands between the library and what it asks of the C library, the driver and NVRTC: to keep
 * books, and to make one call fail. It serves any driver, the real one too.
 */
#ifndef TESTS_SPIES_H
#define TESTS_SPIES_H

#include <upsweep.h>

typedef struct books {
    long blocks;       /* Of host memory, held now. */
    long handles;      /* The driver's memory, modules, streams and so on, held now. */
    long contexts;     /* Pushed and not popped. */
    long acquisitions; /* Of blocks and handles, ever. */
    long waits, launches, records;
} books;

books read_books(void);

typedef enum call_kind {
    ALLOCATES = 1, /* Its failure is a lack of memory. */
    ACQUIRES = 2,
    RELEASES = 4, /* It does its work even when it is made to report a failure. */
    ENTERS = 8,   /* Nothing of a context can be released without it. */
    ON_HOST = 16,
} call_kind;

typedef struct spied_call {
    const char *name;
    unsigned kind;
} spied_call;

/* Makes this thread's nth call from now fail: of any function, or of the one so named. */
void fail_call(long nth, const char *name);
/* The test's own calls do not count. */
void pause_failing(bool is_paused);
/* Ends that, and gives the call that failed, which has no name if none did. */
spied_call stop_failing(void);

/* Refuses every block of host memory that is larger. */
void limit_blocks(size_t bytes);

/* From now on the driver's calls are seen, and this device's of NVRTC. The CPU is ignored. */
void spy_on(ups_device *gpu);

/* Has the driver say that every stream is being captured, though the work runs at once. */
void feign_capture(bool is_on);

/* Unloads the code that the device keeps for later plans. */
void forget_modules(ups_device *any);

/* Until it is given NULL: notes the kernels of a spied GPU, and fills its new memory with junk. */
void watch_kernels(ups_device *gpu);
/* Prints each kernel of the sources that was not launched meanwhile, and counts those. */
size_t list_idle_kernels(void);

#endif
