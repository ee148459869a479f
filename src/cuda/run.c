#include "cuda/run.h"

#include "runtime/numbers.h"

#include <string.h>

/* Polling sees a result microseconds before the driver does, which is left any longer wait. */
enum { POLL_NANOSECONDS = 1000000 };

ups_status ups_run_begin(ups_run *run, ups_plan_base *plan, ups_scratch *scratch, CUstream stream)
{
    run->gpu = (const ups_gpu *)plan->device;
    run->plan = plan;
    run->scratch = scratch;
    run->stream = stream;
    UPS_TRY(ups_gpu_enter(run->gpu, &run->entry));
    UPS_TRY(ups_plan_take_fault(plan));
    return ups_gpu_capture_id(stream, &run->capture);
}

void ups_run_release(ups_run *run)
{
    /* A run that failed may have launched work, which still uses its lane and its mailbox. */
    if (run->holds_lanes && run->lane) {
        if (run->lane->done)
            ups_cu.EventRecord(run->lane->done, run->stream);
        if (run->awaited_count > 0)
            ups_cu.StreamSynchronize(run->stream);
    }
    if (run->holds_lanes)
        ups_unlock(&run->scratch->lanes_lock);
    if (run->awaited_count > 0)
        ups_unlock(&run->scratch->mailbox_lock);
    if (run->borrowed)
        run->lender->release(run->lender->context, run->borrowed, run->stream);
    ups_gpu_leave(&run->entry);
}

ups_status ups_run_scalar(const ups_run *run, const char *name, const void *scalar, const void **at,
                          const void **value)
{
    ups_place place;
    if (scalar) {
        UPS_TRY(ups_gpu_locate(run->gpu, name, scalar, &place));
        *(place == UPS_ON_GPU ? at : value) = scalar;
    }
    return UPS_OK;
}

ups_status ups_run_count(ups_run *run, size_t count, const uint64_t *count_at)
{
    const void *on_gpu = NULL;
    const void *on_host = NULL;
    UPS_TRY(ups_run_scalar(run, "count_at", count_at, &on_gpu, &on_host));
    run->launch.fault = (uint64_t *)ups_plan_eldest(run->plan)->fault;
    run->launch.count_at = on_gpu;
    run->launch.count = on_host ? *count_at : count;
    return run->launch.count <= count ? UPS_OK : ups_fail_fault(UPS_FAULT_COUNT);
}

ups_status ups_run_operands(ups_run *run, const ups_operator *op, const ups_call *call)
{
    static const ups_item unused;
    ups_launch *launch = &run->launch;
    UPS_TRY(ups_run_count(run, call->count, call->count_at));
    launch->in = call->in;
    launch->start = op->has_identity ? UPS_START_IDENTITY : UPS_START_NONE;
    if (call->initial)
        launch->start = UPS_START_INITIAL;
    run->initial = &op->identity;
    run->params = &unused;
    UPS_TRY(ups_run_scalar(run, "initial", call->initial, &launch->initial_at, &run->initial));
    if (op->params.size > 0)
        UPS_TRY(ups_run_scalar(run, "params", call->params, &launch->params_at, &run->params));
    UPS_TRY(ups_run_array(run, "other", call->other));
    return ups_run_array(run, "in", call->in);
}

ups_status ups_run_array(const ups_run *run, const char *name, const void *array)
{
    return array && run->launch.count > 0 ? ups_gpu_check_array(run->gpu, name, array) : UPS_OK;
}

ups_status ups_run_result(ups_run *run, const char *name, void *to, size_t bytes, ups_sink *sink)
{
    ups_place place = UPS_ON_GPU;
    if (to)
        UPS_TRY(ups_gpu_locate(run->gpu, name, to, &place));
    if (place == UPS_ON_GPU) {
        *sink = (ups_sink){.memory = to};
        return UPS_OK;
    }
    if (run->capture)
        return ups_fail(UPS_ERROR_CAPTURE,
                        "`%s` is on the host, so the call must wait and cannot be captured; give "
                        "it device memory",
                        name);

    if (run->awaited_count == 0)
        ups_lock(&run->scratch->mailbox_lock);
    *sink = (ups_sink){.mailbox = (uint64_t *)run->scratch->mailbox->words + run->awaited_words};
    run->awaited[run->awaited_count].to = to;
    run->awaited[run->awaited_count++].bytes = bytes;
    run->awaited_words += ups_divide_up(bytes, sizeof(uint32_t));
    return UPS_OK;
}

static size_t load_of(const ups_run *run)
{
    return run->launch.count + run->extra_items;
}

/* Sets `*cells` if the caller provides the scratch. */
static ups_status borrow_cells(ups_run *run, const ups_workspace *workspace, size_t bytes,
                               char **cells)
{
    const size_t count = load_of(run);
    const ups_allocator *allocator = workspace->allocator;
    if (workspace->memory) {
        if (workspace->bytes < bytes)
            return ups_fail(UPS_ERROR_ARGUMENT,
                            "the workspace has %zu bytes, and %zu items need %zu; see "
                            "ups_plan_workspace_size",
                            workspace->bytes, count, bytes);
        *cells = workspace->memory;
        return ups_gpu_check_array(run->gpu, "workspace.memory", *cells);
    }
    if (!allocator || count <= run->plan->capacity)
        return UPS_OK;
    run->lender = allocator;
    run->borrowed = *cells = allocator->allocate(allocator->context, bytes, run->stream);
    if (!*cells)
        return ups_fail(UPS_ERROR_MEMORY, "the allocator had no %zu bytes of scratch", bytes);
    UPS_TRY(ups_check_aligned((ups_span){"allocate()", *cells, bytes}, UPS_CELL_BYTES));
    return ups_gpu_check_array(run->gpu, "allocate()", *cells);
}

static ups_status grow(ups_run *run)
{
    const size_t count = load_of(run);
    if (run->capture)
        return ups_fail(UPS_ERROR_CAPTURE,
                        "%zu items are over the plan's capacity of %zu, and it cannot grow during "
                        "capture; raise `capacity`, or pass a workspace",
                        count, (size_t)run->plan->capacity);
    return ups_scratch_grow(run->scratch, run->plan, count);
}

ups_status ups_run_claim(ups_run *run, const ups_workspace *workspace)
{
    const size_t bytes = run->plan->class->workspace_size(run->plan, load_of(run));
    char *cells = NULL;
    UPS_TRY(borrow_cells(run, workspace, bytes, &cells));
    ups_lock(&run->scratch->lanes_lock);
    run->holds_lanes = true;
    if (!cells && load_of(run) > run->plan->capacity)
        UPS_TRY(grow(run));
    if (!cells && run->capture)
        UPS_TRY(ups_scratch_ready_graph(run->scratch, run->plan, bytes));
    UPS_TRY(
        ups_scratch_claim(run->scratch, cells ? 0 : bytes, run->stream, run->capture, &run->lane));
    run->scratch->nonce += 0x9e3779b97f4a7c15;
    run->launch.exchange =
        (ups_exchange){run->lane->tickets, cells ? cells : run->lane->cells, run->scratch->nonce};

    for (size_t i = 0; i < run->awaited_words; i++)
        atomic_store_explicit(&run->scratch->mailbox->words[i], 0, memory_order_relaxed);
    return UPS_OK;
}

ups_status ups_run_launch(ups_run *run, const ups_kernel *kernel, size_t blocks,
                          size_t shared_bytes, const void *own)
{
    /* The kernel may be set up while the one before it runs; it waits before it touches memory. */
    CUlaunchAttribute overlap = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                 .value.programmaticStreamSerializationAllowed = 1};
    const CUlaunchConfig config = {
        .gridDimX = (unsigned)blocks,
        .gridDimY = 1,
        .gridDimZ = 1,
        .blockDimX = (unsigned)kernel->threads,
        .blockDimY = 1,
        .blockDimZ = 1,
        .sharedMemBytes = (unsigned)shared_bytes,
        .hStream = run->stream,
        .attrs = &overlap,
        .numAttrs = run->gpu->path >= 90 && !run->capture,
    };
    const void *arguments[] = {&run->launch, own, run->initial, run->params};
    return UPS_CU(LaunchKernelEx, &config, kernel->function, (void **)arguments, NULL);
}

static bool all_delivered(const ups_run *run)
{
    for (size_t i = run->awaited_words; i-- > 0;)
        if (!(run->scratch->mailbox->words[i] & UPS_DELIVERED))
            return false;
    return true;
}

static ups_status await_results(const ups_run *run)
{
    const uint64_t deadline = ups_nanoseconds() + POLL_NANOSECONDS;
    while (ups_nanoseconds() < deadline)
        if (all_delivered(run))
            return UPS_OK;
    UPS_TRY(UPS_CU(StreamSynchronize, run->stream));
    if (all_delivered(run))
        return UPS_OK;
    UPS_TRY(ups_plan_take_fault(ups_plan_eldest(run->plan)));
    return ups_fail(UPS_ERROR_DATA, "the run met bad data, which another call has reported");
}

ups_status ups_run_finish(ups_run *run)
{
    if (run->lane->done)
        UPS_TRY(UPS_CU(EventRecord, run->lane->done, run->stream));
    ups_unlock(&run->scratch->lanes_lock);
    run->holds_lanes = false;
    if (run->awaited_count == 0)
        return UPS_OK;
    UPS_TRY(await_results(run));

    const _Atomic uint64_t *word = run->scratch->mailbox->words;
    for (size_t i = 0; i < run->awaited_count; i++) {
        for (size_t at = 0; at < run->awaited[i].bytes; at += sizeof(uint32_t)) {
            const uint32_t bits = (uint32_t)*word++;
            memcpy((char *)run->awaited[i].to + at, &bits,
                   ups_min(sizeof bits, run->awaited[i].bytes - at));
        }
    }
    return UPS_OK;
}
