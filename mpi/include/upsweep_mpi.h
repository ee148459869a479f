/*
 * Upsweep's plans over the ranks of an MPI communicator.
 *
 * An array is its ranks' slices, in rank order. Slices may be uneven or empty, and each is on its
 * rank's own device. Results are those of the plain call on the whole array.
 *
 * Every function here is a blocking collective on `comm`: all ranks call it, in the same order as
 * their other collectives. If it fails on any rank, all return the status and the message of the
 * lowest such rank. Ranks whose calls, plans or descriptors differ fail too. Only `comm` itself
 * must be right, as for any MPI call.
 *
 * With several ranks a call waits for its stream, so it cannot be captured. With one it is the
 * plain call. No call takes `count_at` or a `workspace`: a plan keeps its scratch, and serves one
 * call at a time. It holds nothing of MPI's, so ups_plan_destroy frees it on each rank alone, at
 * any time.
 */
#ifndef UPSWEEP_MPI_H
#define UPSWEEP_MPI_H

#include <mpi.h>
#include <upsweep.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * As ups_device_open, but "cuda" and "auto" deal a machine's GPUs to its ranks in turn, and a CPU
 * device uses at most its rank's share of the job's cores there, unless OMP_NUM_THREADS is set.
 */
UPS_API ups_status ups_mpi_device_open(ups_device **device, const char *name, MPI_Comm comm);

/** Where a rank's items lie in the whole array. */
typedef struct ups_mpi_slice {
    uint64_t first, total;
    uint64_t even_first; /**< These two are for slices that differ by one item at most. */
    size_t even_count;
} ups_mpi_slice;

UPS_API ups_status ups_mpi_slice_of(ups_mpi_slice *slice, size_t count, MPI_Comm comm);

/**
 * Lets the caller's own steps fail together. Each rank gives a status, with ups_last_error as its
 * message, and all get that of the lowest rank that failed.
 */
UPS_API ups_status ups_mpi_check(ups_status status, MPI_Comm comm);

/** These make a plan for any communicator with the same ranks. On failure `*plan` is 0. */
UPS_API ups_status ups_mpi_plan_reduce(ups_plan *plan, ups_device *device,
                                       const ups_reduce_desc *desc, MPI_Comm comm);
UPS_API ups_status ups_mpi_plan_scan(ups_plan *plan, ups_device *device, const ups_scan_desc *desc,
                                     MPI_Comm comm);
/** Only for UPS_SORT_WHOLE. */
UPS_API ups_status ups_mpi_plan_sort(ups_plan *plan, ups_device *device, const ups_sort_desc *desc,
                                     MPI_Comm comm);
UPS_API ups_status ups_mpi_plan_histogram(ups_plan *plan, ups_device *device,
                                          const ups_histogram_desc *desc, MPI_Comm comm);
/** Not for rows. */
UPS_API ups_status ups_mpi_plan_topk(ups_plan *plan, ups_device *device, const ups_topk_desc *desc,
                                     MPI_Comm comm);
/** `dimensions` is always required, and ids are i64 or u64. */
UPS_API ups_status ups_mpi_plan_points(ups_plan *points, ups_device *device,
                                       const ups_points_desc *desc, MPI_Comm comm);

/**
 * Gives every rank the reduction of the whole array. Indices, and a transform's `i`, count through
 * all slices. Ranks' totals are combined in rank order and in the accumulator type, so floats
 * repeat for a given split. `initial` and `params` must hold the same values on all ranks.
 */
UPS_API ups_status ups_mpi_reduce(ups_plan plan, void *result, const void *in, size_t count,
                                  ups_stream stream, MPI_Comm comm);
UPS_API ups_status ups_mpi_reduce_with(ups_plan plan, const ups_reduce_args *args, MPI_Comm comm);

/** Gives each rank its slice of the scan, on the same terms. Any rank may ask for the `total`. */
UPS_API ups_status ups_mpi_scan(ups_plan plan, void *out, const void *in, size_t count,
                                ups_stream stream, MPI_Comm comm);
UPS_API ups_status ups_mpi_scan_with(ups_plan plan, const ups_scan_args *args, MPI_Comm comm);

/**
 * Sorts the whole array, and gives each rank exactly `out_count` keys of it, whatever they are.
 * Pass `count` to keep the split, or a ups_mpi_slice's `even_count` to even it out. An argsort's
 * indices count through all slices. Each output starts where its input does, or overlaps nothing.
 *
 * @return UPS_ERROR_ARGUMENT unless the ranks' `out_count` and `count` have the same sum.
 */
UPS_API ups_status ups_mpi_sort(ups_plan plan, void *out, size_t out_count, const void *in,
                                size_t count, ups_stream stream, MPI_Comm comm);
UPS_API ups_status ups_mpi_sort_with(ups_plan plan, const ups_sort_args *args, size_t out_count,
                                     MPI_Comm comm);

/** Gives every rank all the bins. Sums of float weights repeat for a given split. */
UPS_API ups_status ups_mpi_histogram(ups_plan plan, void *out, const void *in, size_t count,
                                     ups_stream stream, MPI_Comm comm);
UPS_API ups_status ups_mpi_histogram_with(ups_plan plan, const ups_histogram_args *args,
                                          MPI_Comm comm);

/** Gives every rank the first `k` of all keys, and their indices in the whole array. */
UPS_API ups_status ups_mpi_topk(ups_plan plan, void *out, void *indices, const void *in,
                                size_t count, size_t k, ups_stream stream, MPI_Comm comm);

/**
 * Adds every rank's points, and moves them to the ranks that are to hold them. Ids count up through
 * the ranks' points in rank order; `first_id`, which is optional, gets this rank's first. After a
 * failure the set is as it was.
 */
UPS_API ups_status ups_mpi_points_insert(ups_plan points, const void *coordinates, size_t count,
                                         uint64_t *first_id, ups_stream stream, MPI_Comm comm);

/** Empties the set and keeps its memory. Ids start from 0 again. */
UPS_API ups_status ups_mpi_points_clear(ups_plan points, MPI_Comm comm);

/** Gives the number of ids given out, and of the points that this rank holds. Both are optional. */
UPS_API ups_status ups_mpi_points_size(ups_plan points, uint64_t *ids, size_t *held, MPI_Comm comm);

/**
 * As the plain calls, for each rank's own queries among the points of all ranks. Every rank gives
 * the same `k`, `radius` and `limit`. `of_self`, `weights` and clouds are refused.
 */
UPS_API ups_status ups_mpi_points_nearest(ups_plan points, const ups_result_block *block,
                                          const void *queries, size_t count, size_t k,
                                          ups_stream stream, MPI_Comm comm);
UPS_API ups_status ups_mpi_points_nearest_with(ups_plan points, const ups_result_block *block,
                                               const ups_points_query *query, MPI_Comm comm);
/**
 * If any rank lacks `room`, all get UPS_ERROR_DATA, and their `counts`, `offsets` and `total`. So a
 * single rank also waits for its lists, unless it is being captured: then the next call tells.
 */
UPS_API ups_status ups_mpi_points_within(ups_plan points, const ups_result_block *block,
                                         const ups_points_query *query, MPI_Comm comm);

#ifdef __cplusplus
}
#endif

#endif
