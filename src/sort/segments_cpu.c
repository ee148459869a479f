/*
 * Shares out segments, or buckets. Their keys and their ends, as one sequence, are cut into equal
 * tasks, which threads take in turn. A segment too long for one thread is left to the whole team.
 */
#include "runtime/numbers.h"
#include "sort/sort_cpu.h"

#include <stdatomic.h>

enum { TASKS_PER_THREAD = 16, FEWEST_IN_SHARE = 4096 };

static ups_piece segment_of(ups_piece piece, ups_sort_cuts cuts, size_t k)
{
    const size_t first = ups_cut_at(cuts, k);
    piece.first += first;
    piece.count = ups_cut_at(cuts, k + 1) - first;
    return piece;
}

/*
 * Unless a task's keys were dealt into a spare array, all its stretch of that is free. Its segments
 * then share the end of the stretch, which stays in the cache.
 */
static void sort_with_warm_spares(const ups_sort_job *job, char *arena, ups_piece segment,
                                  size_t keys_after)
{
    ups_sort_job moved = *job;
    for (size_t array = 0; array < job->array_count; array++)
        if (segment.arrays[array] != job->arrays[array].spare)
            moved.arrays[array].spare += keys_after * job->arrays[array].size;
    ups_sort_piece(&moved, (ups_team){arena, 1}, segment);
}

/* Skips those of more than `longest` keys. */
static void sort_alone(const ups_sort_job *job, char *arena, ups_piece piece, ups_sort_cuts cuts,
                       size_t next, size_t end, size_t longest)
{
    while (next < end) {
        const ups_piece segment = segment_of(piece, cuts, next);
        if (segment.count <= UPS_SHORT_KEYS) {
            next = ups_sort_batch(job, arena, piece, cuts, next, end);
            continue;
        }
        next++;
        if (segment.count <= UPS_FEWEST_DEALT)
            ups_sort_piece(job, (ups_team){arena, 1}, segment);
        else if (segment.count <= longest)
            sort_with_warm_spares(job, arena, segment,
                                  ups_cut_at(cuts, end) - ups_cut_at(cuts, next));
    }
}

/* The first segment that starts in this task or a later one. */
static size_t first_of_task(ups_sort_cuts cuts, size_t task, size_t tasks)
{
    const size_t origin = ups_cut_at(cuts, 0);
    const size_t start =
        origin + (ups_cut_at(cuts, cuts.count) - origin + cuts.count) * task / tasks;
    size_t low = 0;
    size_t high = cuts.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (ups_cut_at(cuts, middle) + middle < start)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void ups_sort_segments(const ups_sort_job *job, ups_team team, ups_piece piece, ups_sort_cuts cuts)
{
    if (team.threads == 1) {
        sort_alone(job, team.arenas, piece, cuts, 0, cuts.count, SIZE_MAX);
        return;
    }
    /* One that is skipped is longer than a task, so it is the last to start in its own. */
    const size_t tasks = TASKS_PER_THREAD * team.threads;
    const size_t longest = ups_max((piece.count + cuts.count) / (2 * team.threads),
                                   ups_max(FEWEST_IN_SHARE * team.threads, UPS_FEWEST_SHARED));
    atomic_size_t taken = 0;
#pragma omp parallel for num_threads(ups_cpu_team(job->cpu)) schedule(static)
    for (size_t thread = 0; thread < team.threads; thread++)
        for (size_t task = taken++; task < tasks; task = taken++)
            sort_alone(job, team.arenas + thread * job->arena_bytes, piece, cuts,
                       first_of_task(cuts, task, tasks), first_of_task(cuts, task + 1, tasks),
                       longest);

    for (size_t task = 1, first = 0; task <= tasks; task++) {
        const size_t end = first_of_task(cuts, task, tasks);
        if (end > first && segment_of(piece, cuts, end - 1).count > longest)
            ups_sort_piece(job, team, segment_of(piece, cuts, end - 1));
        first = end;
    }
}
