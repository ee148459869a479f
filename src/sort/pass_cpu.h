/* A team's pass over the keys of a long piece, and the passes that can spare it a deal. */
#ifndef UPS_SORT_PASS_CPU_H
#define UPS_SORT_PASS_CPU_H

#include "cpu/stretches.h"
#include "sort/sort_cpu.h"

enum { UPS_PROBES = 32 };

/* A piece while a team works on it. Each thread's arena starts with its extent, then its counts. */
typedef struct ups_pass {
    const ups_sort_job *job;
    ups_team team;
    ups_piece piece;
    bool exact;
    ups_scale scale;
    const uint64_t *codes; /* Of the cells, in place of the scale's. Optional. */
    char *to[UPS_SORT_ARRAYS];
    size_t first_dealt; /* Of the arrays. */
} ups_pass;

/* Each thread takes a share of `count`, which is most often of the piece's keys. */
static inline void ups_share_out(ups_stretch_work *take, ups_pass *work, size_t count)
{
    ups_share_stretches(work->job->cpu, work->team.threads, count, take, work);
}

static inline void *ups_arena_of(const ups_pass *work, size_t thread)
{
    return work->team.arenas + thread * work->job->arena_bytes;
}

static inline const char *ups_keys_at(const ups_pass *work, size_t first)
{
    return ups_items_of(work->job, work->piece, UPS_KEY_ARRAY, first);
}

static inline uint64_t ups_ordinal_at(const ups_pass *work, size_t i)
{
    return work->job->loops->survey(&work->job->format, ups_keys_at(work, i), 1, true).low;
}

/* counting_cpu.c. Counts the keys in each cell of the pass's scale. */
void ups_count_share(void *pass, size_t thread, size_t first, size_t end);

/* If it returns false, the outputs hold nothing of use, unless they held the piece before. */
bool ups_keep_if_sorted(ups_pass *work);

/* Bare keys from a short range need not move: they are counted, and written anew. */
void ups_count_and_fill(ups_pass work, ups_scale scale);
size_t ups_counting_room(const ups_pass *work, char **start);

/* Nor need those of a few values in any range. Returns false, and writes nothing, for others. */
bool ups_tally_and_fill(ups_pass work);

#endif
