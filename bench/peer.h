/* What a peer's shared library offers the harness. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bench_job {
    void *out;
    const void *in, *other;
    void *spare; /* For further outputs, which are not compared. */
    size_t count, other_count;
    struct CUstream_st *stream;
    void *host_result; /* If not NULL, the result must be here when the call returns. */
    size_t result_bytes;
    void *scratch; /* On the device. */
    size_t scratch_room;
    size_t scratch_used; /* Set by the peer. */
} bench_job;

typedef struct bench_work {
    const char *name; /* The same as that of the harness's row. */
    void (*run)(bench_job *job);
} bench_work;

typedef struct bench_peer {
    const char *name;
    bool on_gpu;
    const bench_work *works; /* Ends with a zeroed one. */
} bench_peer;

__attribute__((visibility("default"))) const bench_peer *bench_describe_peer(void);

#ifdef __cplusplus
}
#endif

#endif
