/* A call's scratch, the checks on its arrays, and copies between the host and the device. */
#ifndef UPS_MPI_MEMORY_H
#define UPS_MPI_MEMORY_H

#include "call.h"

#define UPS_REQUIRE(pointer, name)                                                                 \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return ups_fail(UPS_ERROR_ARGUMENT, "`%s` is NULL", name);                             \
    } while (0)

/* Sets the pointer at `to` to scratch for `count` items, until the call ends. It is never NULL. */
ups_status ups_mpi_take(ups_mpi_call *call, ups_side side, void *to, size_t count, size_t size);
#define UPS_TAKE(call, pointer, count)                                                             \
    UPS_TRY(ups_mpi_take(call, UPS_HOST, &(pointer), count, sizeof *(pointer)))
#define UPS_TAKE_THERE(call, pointer, count, size)                                                 \
    UPS_TRY(ups_mpi_take(call, UPS_DEVICE, &(pointer), count, size))

void ups_mpi_drop_scratch(ups_mpi_plan *plan);
size_t ups_mpi_bytes_held(const ups_mpi_plan *plan);

/* A caller's array. */
typedef struct ups_array {
    const char *name;
    const void *start;
    size_t count, size, alignment;
} ups_array;

/* Refuses an array that is missing, misaligned or too long, and says where it is. */
ups_status ups_mpi_find(const ups_mpi_call *call, ups_array array, ups_side *side);
/* The same, for one that must be on the device. */
ups_status ups_mpi_check_array(const ups_mpi_call *call, ups_array array);
ups_status ups_mpi_check_apart(ups_array a, ups_array b);

/* Refuses a struct with any field set after `last`, so also one that a later Upsweep gave meaning.
 */
ups_status ups_mpi_check_rest(const char *name, const void *start, const void *end);
#define UPS_CHECK_AFTER(given, last)                                                               \
    UPS_TRY(ups_mpi_check_rest(#given, &(given)->last + 1, (given) + 1))

ups_status ups_mpi_check_plain(const uint64_t *count_at, const ups_workspace *workspace);

/* Refuses a 32-bit type for an index or a count in a whole array of `total` items. */
ups_status ups_mpi_check_width(ups_type type, uint64_t total);

/* Copies in the order of the call's stream. A copy within the device is not awaited. */
ups_status ups_mpi_move(const ups_mpi_call *call, void *to, ups_side to_side, const void *from,
                        ups_side from_side, size_t bytes);

/* Sets the pointer at `to` to an input's contents on that side, which may be the input itself. */
ups_status ups_mpi_bring(ups_mpi_call *call, ups_array input, ups_side side, void *to);

/* Writes to an output on either side. */
ups_status ups_mpi_deliver(const ups_mpi_call *call, ups_array output, const void *from,
                           ups_side from_side);

/* Turns 64-bit indices on the host into ones of `type`, in place. */
void ups_mpi_narrow(void *indices, ups_type type, size_t count);

#endif
