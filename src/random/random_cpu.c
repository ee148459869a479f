/* Random numbers on the CPU. Threads share out chunks of blocks. */
#include "cpu/parts.h"
#include "random/random.h"
#include "random/random_simd.h"
#include "runtime/numbers.h"

#include <string.h>

enum { CHUNKS_PER_PART = 16 };

typedef struct job {
    const ups_cpu *cpu;
    ups_random_form form;
    const ups_draw *draw;
    size_t part_bytes;
    bool streams;
} job;

static void make_part(void *given, size_t part)
{
    const job *work = given;
    const ups_draw *draw = work->draw;
    const ups_random_loops *loops = UPS_AT_LEVEL(work->cpu, ups_random_loops);
    const size_t yield = ups_block_yield(work->form);
    const size_t part_end = ups_min((part + 1) * work->part_bytes, draw->end);
    _Alignas(64) char chunk[UPS_BLOCKS_AT_ONCE * UPS_PHILOX_BYTES];
    for (size_t at = part * work->part_bytes; at < part_end; at += UPS_BLOCKS_AT_ONCE * yield) {
        const size_t first = ups_max(at, draw->skipped);
        const size_t end = ups_min(at + UPS_BLOCKS_AT_ONCE * yield, part_end);
        char *out = (char *)draw->out + (first - draw->skipped);
        const bool is_direct = first == at && end % yield == 0 && !work->streams;
        loops->make(work->form, draw, is_direct ? out : chunk, at / yield,
                    ups_divide_up(end - at, yield));
        if (work->streams)
            work->cpu->level->stream(out, chunk + (first - at), end - first);
        else if (!is_direct)
            memcpy(out, chunk + (first - at), end - first);
    }
    if (work->streams)
        work->cpu->level->finish_streaming();
}

static ups_status run(ups_random_plan *plan, ups_draw *draw, ups_stream stream)
{
    (void)stream;
    const ups_cpu *cpu = (const ups_cpu *)plan->base.device;
    draw->sequence += draw->sequence_at ? *draw->sequence_at : 0;
    job work = {cpu, plan->form, draw,
                (size_t)CHUNKS_PER_PART * UPS_BLOCKS_AT_ONCE * ups_block_yield(plan->form),
                draw->end > cpu->cache_bytes};
    const size_t threads = (size_t)ups_cpu_threads_for(cpu, 2 * draw->end);
    ups_share_parts(cpu, threads, ups_divide_up(draw->end, work.part_bytes),
                    draw->end / threads >= UPS_HELPED_BYTES, make_part, &work);
    return UPS_OK;
}

static void destroy(ups_plan_base *plan)
{
    (void)plan;
}

const ups_random_class ups_random_cpu = {
    {"random", sizeof(ups_random_plan), destroy, NULL}, NULL, run};
