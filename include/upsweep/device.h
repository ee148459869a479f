/* Devices, their memory and their streams. */
#ifndef UPSWEEP_DEVICE_H
#define UPSWEEP_DEVICE_H

#include "status.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The CPU or one GPU. Any thread may use it. */
typedef struct ups_device ups_device;

/**
 * The same type as cudaStream_t and CUstream. NULL is the legacy default stream.
 * The CPU ignores streams: its calls finish before they return.
 */
typedef struct CUstream_st *ups_stream;

typedef enum ups_device_kind { UPS_DEVICE_CPU = 1, UPS_DEVICE_CUDA = 2 } ups_device_kind;

/** Strings are never NULL, and live as long as the device. */
typedef struct ups_device_info {
    ups_device_kind kind;
    int ordinal;             /**< The N of "cuda:N"; 0 for the CPU. */
    int processors;          /**< CPU threads in use, or GPU multiprocessors. */
    int driver_version;      /**< 1000 * major + 10 * minor; 0 for the CPU. */
    size_t memory_bytes;     /**< Installed, not free. */
    const char *name;        /**< "cpu", "cuda:0" */
    const char *model;       /**< "NVIDIA H100 80GB HBM3" */
    const char *code_path;   /**< "avx512", "sm_90" */
    const char *compiler;    /**< What compiles C text: "cc", "NVRTC 13.0 (/path/to/it)" */
    const char *cache;       /**< The kernel cache's directory, or "" if there is none. */
    const char *passed_over; /**< Why "auto" chose the CPU over a GPU, or "". */
    uint64_t reserved[8];
} ups_device_info;

/**
 * Opens "cpu", "cuda" (the same as "cuda:0"), "cuda:N" or "auto". NULL means "auto".
 *
 * "auto" is the device that UPSWEEP_DEVICE names, else the first usable GPU, else the CPU.
 * A GPU is used through its primary context, so pointers and streams are shared with the CUDA
 * runtime API, PyTorch and the like. Opening "cpu" does not start CUDA.
 *
 * @return UPS_ERROR_UNAVAILABLE, naming the missing piece, if the device cannot be used.
 */
UPS_API ups_status ups_device_open(ups_device **device, const char *name);

/** Opens a GPU through this thread's current CUDA context, which must outlive it and its plans. */
UPS_API ups_status ups_device_adopt(ups_device **device);

/** Gives up the caller's use of the device. Its plans stay usable. NULL is ignored. */
UPS_API ups_status ups_device_close(ups_device *device);

UPS_API ups_status ups_device_describe(ups_device *device, ups_device_info *info);

/**
 * Sets the most threads that a CPU device uses, of which more than 1,024 count as that many; 0
 * restores OpenMP's default. Results do not depend on it. A GPU ignores it.
 */
UPS_API ups_status ups_device_set_threads(ups_device *device, int threads);

/** Counts the GPUs. Without a working driver it gives 0 and UPS_ERROR_UNAVAILABLE. */
UPS_API ups_status ups_gpu_count(int *count);

/** Adds a directory in which to look for NVRTC, ahead of the system's. Call it before opening. */
UPS_API ups_status ups_add_nvrtc_directory(const char *directory);

/** Allocates device memory aligned to at least 64 bytes. Zero bytes give NULL. */
UPS_API ups_status ups_alloc(ups_device *device, void **memory, size_t bytes);

/** Frees memory from ups_alloc, after the device's queued work. NULL is ignored. */
UPS_API ups_status ups_free(ups_device *device, void *memory);

/**
 * Sets `*is_there` to 1 if the device's work can use this memory, and to 0 for ordinary host memory
 * beside a GPU. Memory of another GPU is refused.
 */
UPS_API ups_status ups_locate(ups_device *device, const void *memory, int *is_there);

/** Copies host memory to the device in the order of `stream`, and waits until it is there. */
UPS_API ups_status ups_upload(ups_device *device, void *to, const void *from, size_t bytes,
                              ups_stream stream);

/** Copies device memory to the host in the order of `stream`, and waits until it is there. */
UPS_API ups_status ups_download(ups_device *device, void *to, const void *from, size_t bytes,
                                ups_stream stream);

/** Queues a copy between two ranges of device memory that do not overlap. */
UPS_API ups_status ups_copy(ups_device *device, void *to, const void *from, size_t bytes,
                            ups_stream stream);

/** Makes a stream that is not ordered against the default one. The CPU gives NULL. */
UPS_API ups_status ups_stream_create(ups_device *device, ups_stream *stream);

/** Work already queued still runs. NULL is ignored. */
UPS_API ups_status ups_stream_destroy(ups_device *device, ups_stream stream);

/** Waits for everything queued on the stream. Refused during capture. */
UPS_API ups_status ups_stream_wait(ups_device *device, ups_stream stream);

/** Makes later work on `stream` follow what is queued on `leader` now. The host does not wait. */
UPS_API ups_status ups_stream_follow(ups_device *device, ups_stream stream, ups_stream leader);

/** Gives a number unique to the graph capture that the stream is part of, or 0 outside one. */
UPS_API ups_status ups_stream_capture_id(ups_device *device, ups_stream stream, uint64_t *id);

#ifdef __cplusplus
}
#endif

#endif
