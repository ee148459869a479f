/* A GPU as a device. */
#ifndef UPS_CUDA_GPU_H
#define UPS_CUDA_GPU_H

#include "cuda/driver.h"
#include "cuda/nvrtc_library.h"
#include "runtime/device.h"

typedef struct ups_gpu {
    ups_device device;
    CUdevice handle;
    CUcontext context;
    bool retained; /* The context is the primary one, and ours to release. */
    unsigned long long context_id;
    CUstream own_stream; /* For setting plans up, whatever the caller's streams are doing. */
    /* The driver cuts small allocations from large blocks; these keep one of each kind for plans.
     */
    void *device_anchor, *pinned_anchor;

    int chip;            /* Its compute capability: 90 for 9.0. */
    int path;            /* The chip whose features and tile shapes are used; at most `chip`. */
    size_t shared_limit; /* The most shared memory for one block. */

    ups_nvrtc nvrtc;
    char target_option[40], path_option[24];
    bool builds_ptx; /* The chip is newer than NVRTC, so the driver finishes the compilation. */
} ups_gpu;

typedef struct ups_entry {
    bool entered, pushed;
    CUstreamCaptureMode mode;
} ups_entry;

/*
 * Makes the GPU's context current, and lets this thread allocate and wait while other streams are
 * being captured. Leaving restores both, and accepts an entry that failed.
 */
ups_status ups_gpu_enter(const ups_gpu *gpu, ups_entry *entry);
void ups_gpu_leave(ups_entry *entry);

/* Enters the GPU for the rest of the function. */
#define UPS_ENTER(gpu)                                                                             \
    UPS_UNTIL_RETURN(ups_gpu_leave) ups_entry entry = {0};                                         \
    UPS_TRY(ups_gpu_enter((const ups_gpu *)(gpu), &entry))

typedef enum ups_place { UPS_PAGEABLE, UPS_PINNED, UPS_ON_GPU } ups_place;

/* These three need the GPU entered. Memory of another GPU is refused. */
ups_status ups_gpu_locate(const ups_gpu *gpu, const char *name, const void *memory,
                          ups_place *place);
ups_status ups_gpu_check_array(const ups_gpu *gpu, const char *name, const void *memory);
ups_status ups_gpu_capture_id(CUstream stream, uint64_t *id);

/* The back end's functions: memory.c, then compile.c. A loaded module is a CUmodule. */
extern const ups_backend ups_gpu_backend;
void ups_gpu_close(ups_device *device);
ups_status ups_gpu_choose_target(ups_gpu *gpu);
ups_status ups_gpu_compile(ups_device *device, const ups_file *files, size_t file_count,
                           const char *main_file, ups_text *binary);
ups_status ups_gpu_load(ups_device *device, const ups_text *binary, void **loaded);
void ups_gpu_unload(ups_device *device, void *loaded);

#endif
