/* A hash table on a GPU: the order of its calls, and the launches of hash.cu. */
#include "cuda/run.h"
#include "cuda/tiling.h"
#include "hash/hash.h"
#include "runtime/numbers.h"

enum {
    THREADS = UPS_BUCKET_GROUP,
    BLOCKS_PER_PROCESSOR = 64,
    MOST_ELECTED = 1 << 18,
    SEATS_PER_KEY = 4
};

typedef struct cuda_hash {
    ups_hash hash;
    ups_kernel step, find, fill, election;
    ups_scratch scratch;
    ups_mutex lock;
    CUevent done; /* After the latest direct call. */
    unsigned long long last_stream;
} cuda_hash;

static ups_status bind(ups_hash_call *call, ups_run *run)
{
    UPS_TRY(ups_run_count(run, call->count, call->count_at));
    for (const ups_span *it = call->arrays; it < call->arrays + UPS_COUNT_OF(call->arrays); it++)
        if (it->bytes > 0)
            UPS_TRY(ups_gpu_check_array(run->gpu, it->name, it->start));
    call->count = run->launch.count;
    call->count_at = run->launch.count_at;
    call->is_captured = run->capture;
    call->hash->was_captured |= call->is_captured;
    return UPS_OK;
}

static ups_status follow_last_call(cuda_hash *plan, CUstream stream)
{
    const unsigned long long last = plan->last_stream;
    UPS_TRY(UPS_CU(StreamGetId, stream, &plan->last_stream));
    return plan->last_stream == last ? UPS_OK : UPS_CU(StreamWaitEvent, stream, plan->done, 0);
}

static ups_status run_body(ups_hash_call *call, ups_hash_body *body, const void *given)
{
    cuda_hash *plan = (cuda_hash *)call->hash;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &plan->hash.base, &plan->scratch, call->stream));
    UPS_TRY(bind(call, &run));
    if (!run.capture)
        UPS_TRY(follow_last_call(plan, run.stream));
    call->own = &run;
    const ups_status status = body(call, given);
    call->own = NULL;
    if (run.lane)
        UPS_TRY(ups_run_finish(&run));
    if (!run.capture)
        UPS_TRY(UPS_CU(EventRecord, plan->done, run.stream));
    return status;
}

static ups_status enter(ups_hash_call *call, ups_hash_body *body, const void *given)
{
    ups_mutex *lock = &((cuda_hash *)call->hash)->lock;
    ups_lock(lock);
    const ups_status status = call->stays_on_host ? body(call, given) : run_body(call, body, given);
    ups_unlock(lock);
    return status;
}

static ups_status claim(ups_hash_call *call, const ups_workspace *given, size_t count,
                        char **scratch)
{
    ups_run *run = call->own;
    run->launch.count = count;
    UPS_TRY(ups_run_claim(run, given));
    *scratch = run->launch.exchange.cells;
    return UPS_OK;
}

static ups_status launch(ups_hash_call *call, const ups_kernel *kernel, const ups_hash_step *step)
{
    ups_run *run = call->own;
    const size_t blocks = ups_divide_up(step->items ? step->items : step->count, THREADS);
    run->launch.count = step->count;
    const size_t most = (size_t)run->gpu->device.processors * BLOCKS_PER_PROCESSOR;
    return ups_run_launch(run, kernel, ups_min(blocks, most), 0, step);
}

static ups_status step(ups_hash_call *call, const ups_hash_step *step)
{
    const cuda_hash *plan = (const cuda_hash *)call->hash;
    if (step->kind != UPS_HASH_FILL)
        return launch(call, step->kind == UPS_HASH_FIND ? &plan->find : &plan->step, step);
    ups_hash_step bounding = *step;
    bounding.kind = UPS_HASH_BOUND;
    bounding.items = step->items / UPS_BUCKET_GROUP + 1;
    UPS_TRY(launch(call, &plan->step, &bounding));
    return launch(call, &plan->fill, step);
}

/* An election cannot refuse a batch, which a replay may need. */
static bool spares_sort(const ups_hash_call *call, const ups_hash_step *step, bool fits)
{
    return fits && !step->gives_ids && !step->overwrites &&
           (step->replaces || !call->is_captured) &&
           call->count <= ups_dial("ELECTED", MOST_ELECTED);
}

/* The scratch that a sort would have holds two seats for each key at least. */
static ups_status insert_unsorted(ups_hash_call *call, ups_hash_step *step,
                                  const ups_workspace *given)
{
    const ups_kernel *kernel = &((const cuda_hash *)call->hash)->election;
    const size_t quarters = (size_t)step->table.bucket_count * UPS_BUCKET_BYTES / 16 + 1;
    const size_t room = ups_hash_workspace_size(&call->hash->base, call->count);
    UPS_TRY(claim(call, given, call->count, (char **)&step->seats));
    step->seat_count = (uint32_t)ups_min(SEATS_PER_KEY * call->count, room / 16 * 4);
    step->kind = UPS_HASH_CLEAR_SEATS;
    step->items = ups_max(step->seat_count / 4, step->replaces ? quarters : 0);
    UPS_TRY(launch(call, kernel, step));
    step->kind = UPS_HASH_ELECT;
    step->items = 0;
    UPS_TRY(launch(call, kernel, step));
    step->kind = UPS_HASH_PLACE_ELECTED;
    step->items = step->seat_count;
    step->tally = &step->table.counts->size;
    return launch(call, kernel, step);
}

static void keep(ups_hash *hash, void *memory)
{
    ups_text_append(&((cuda_hash *)hash)->scratch.retired, (const void *)&memory, sizeof memory);
}

static ups_status init(ups_hash *hash, ups_stream *stream)
{
    cuda_hash *plan = (cuda_hash *)hash;
    ups_plan_base *base = &hash->base;
    plan->lock = UPS_MUTEX_INIT;
    *stream = ((const ups_gpu *)base->device)->own_stream;

    ups_program program = {.main_file = "hash/hash.cu"};
    ups_program_define(&program, "UPS_KEY_BYTES", hash->format.key);
    ups_program_define(&program, "UPS_VALUE_BYTES", hash->format.value);
    UPS_TRY(ups_kernel_load(&plan->step, base, &program, "ups_hash_step_kernel", THREADS, 0));
    UPS_TRY(ups_kernel_beside(&plan->find, &plan->step, base, "ups_hash_find_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->fill, &plan->step, base, "ups_hash_fill_kernel"));
    UPS_TRY(ups_kernel_beside(&plan->election, &plan->step, base, "ups_hash_election_kernel"));
    UPS_TRY(ups_scratch_init_bulk(&plan->scratch, base));
    UPS_ENTER(base->device);
    return UPS_CU(EventCreate, &plan->done, CU_EVENT_DISABLE_TIMING);
}

static void destroy(ups_plan_base *base)
{
    cuda_hash *plan = (cuda_hash *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_hash_release(&plan->hash);
    ups_kernel_destroy(&plan->step, base->device);
    UPS_UNTIL_RETURN(ups_gpu_leave) ups_entry entry = {0};
    if (plan->done && ups_gpu_enter((const ups_gpu *)base->device, &entry) == UPS_OK)
        ups_cu.EventDestroy(plan->done);
}

const ups_hash_class ups_hash_cuda = {
    .plan = {"hash", sizeof(cuda_hash), destroy, ups_hash_workspace_size},
    .init = init,
    .enter = enter,
    .claim = claim,
    .step = step,
    .spares_sort = spares_sort,
    .insert_unsorted = insert_unsorted,
    .keep = keep,
};
