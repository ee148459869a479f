/*
 * The frame around every collective call, which makes all ranks fail together.
 *
 * Each message is preceded by a roll call: one small reduction, in which any rank can say that it
 * failed. A failing rank just returns, and the frame answers the roll call that the others reach
 * next, whichever that is. So between two messages a step may fail in any way, and nobody hangs.
 */
#ifndef UPS_MPI_CALL_H
#define UPS_MPI_CALL_H

#include <upsweep_mpi.h>

#include <stdatomic.h>
#include <string.h>

#define UPS_TRY(step)                                                                              \
    do {                                                                                           \
        const ups_status tried = (step);                                                           \
        if (tried != UPS_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

void ups_mpi_word(const char *format, ...) __attribute__((format(printf, 1, 2), cold));
#define ups_fail(status, ...) (ups_mpi_word(__VA_ARGS__), (status))

typedef enum ups_side { UPS_HOST, UPS_DEVICE } ups_side;

enum { UPS_MOST_BLOCKS = 40, UPS_MOST_CHILDREN = 7 };

/* A call's n-th request gets the n-th block, so a repeated call allocates nothing. */
typedef struct ups_pool {
    ups_device *device;
    struct {
        void *memory;
        size_t bytes;
    } blocks[UPS_MOST_BLOCKS];
} ups_pool;

/* Every plan's struct starts with this. */
typedef struct ups_mpi_plan {
    ups_device *device;
    ups_device *host; /* One CPU thread, for bookkeeping. */
    bool on_gpu;
    bool is_direct;      /* MPI can take the device's memory. */
    size_t buffer_bytes; /* UPSWEEP_MPI_BUFFER, or 0. */
    int rank, ranks;
    uint64_t token; /* The same on all ranks, and for no other plan. */
    atomic_bool is_busy;
    ups_pool pools[2];
    size_t held_bytes;                    /* Beside the pools and the children. */
    ups_plan children[UPS_MOST_CHILDREN]; /* The first is the plan that one rank would run. */
    void (*destroy)(struct ups_mpi_plan *plan);
} ups_mpi_plan;

/* The blocks of each pool that are taken. Assigning an earlier value gives the later ones back. */
typedef struct ups_taken {
    size_t blocks[2];
} ups_taken;

typedef struct ups_mpi_call {
    MPI_Comm comm;
    int rank, ranks;
    ups_stream stream;
    ups_mpi_plan *plan;
    uint64_t terms; /* A hash of what must be the same on all ranks. */
    bool is_over;   /* All ranks know of a failure, or MPI itself failed. */
    ups_taken taken;
} ups_mpi_call;

typedef ups_status ups_mpi_step(ups_mpi_call *call, const void *given);

typedef struct ups_mpi_class {
    const char *kind;
    size_t size; /* Of its struct. */
    ups_mpi_step *init;
} ups_mpi_class;

/* The three frames: without a plan, making one, and running one. `name` is the public function's.
 */
ups_status ups_mpi_enter(const char *name, MPI_Comm comm, ups_mpi_step *step, const void *given);
ups_status ups_mpi_enter_planning(ups_plan *plan, ups_device *device, const ups_mpi_class *class,
                                  const void *desc, MPI_Comm comm);
ups_status ups_mpi_enter_run(ups_plan plan, const ups_mpi_class *class, const char *name,
                             ups_stream stream, MPI_Comm comm, ups_mpi_step *run, const void *args);

/* Adds to the terms, which the next roll call compares. */
void ups_mpi_note(ups_mpi_call *call, const void *bytes, size_t size);
void ups_mpi_note_text(ups_mpi_call *call, const char *text);
#define UPS_NOTE(call, ...)                                                                        \
    ups_mpi_note(call, (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))

/* The roll call. `most` is optional, and becomes the largest of the ranks' values. */
ups_status ups_mpi_agree(ups_mpi_call *call, uint64_t *most);

/* Words the code that an MPI function returned. */
ups_status ups_mpi_outcome(ups_mpi_call *call, int code);

/* Makes an MPI call once all ranks are known to be there. */
#define UPS_TOGETHER(call, collective)                                                             \
    do {                                                                                           \
        UPS_TRY(ups_mpi_agree(call, NULL));                                                        \
        UPS_TRY(ups_mpi_outcome(call, collective));                                                \
    } while (0)

static inline uint64_t ups_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t ups_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t ups_divide_up(uint64_t a, uint64_t b)
{
    return (a + b - 1) / b;
}

/* Where part `index` of `parts` even ones starts. */
static inline uint64_t ups_even_start(uint64_t total, uint64_t parts, uint64_t index)
{
    return total / parts * index + ups_min(index, total % parts);
}

#endif
