#include "cuda/scratch.h"

#include "runtime/numbers.h"

#include <string.h>

/* A run that needs more than HOME_BYTES is long enough to hide the cost of an event. */
enum { LINE_BYTES = 128, HOME_BYTES = 129 << 10 };

static char *place_lane(ups_lane *lane, char *memory, size_t bytes)
{
    lane->tickets = (uint64_t *)memory;
    lane->cells = memory + LINE_BYTES;
    lane->bytes = bytes;
    return lane->cells + bytes;
}

static ups_status clear(const ups_gpu *gpu, void *memory, size_t bytes)
{
    UPS_TRY(UPS_CU(MemsetD8Async, (CUdeviceptr)memory, 0, bytes, gpu->own_stream));
    return UPS_CU(StreamSynchronize, gpu->own_stream);
}

static ups_status keep_for_graphs(ups_scratch *scratch, void *memory)
{
    ups_text_append(&scratch->retired, (const void *)&memory, sizeof memory);
    const ups_status status = ups_text_status(&scratch->retired);
    scratch->retired.failed = false;
    return status;
}

static ups_status retire(ups_scratch *scratch, ups_plan_base *plan)
{
    if (!scratch->graph.used || scratch->is_bulk) {
        plan->scratch_bytes -= scratch->bytes;
        ups_free(plan->device, scratch->memory);
        return UPS_OK;
    }
    const ups_status status = keep_for_graphs(scratch, scratch->memory);
    scratch->graph.used = status != UPS_OK;
    return status;
}

static ups_status reserve(ups_scratch *scratch, ups_plan_base *plan, size_t count)
{
    const size_t wanted =
        plan->class->workspace_size ? plan->class->workspace_size(plan, count) : 0;
    const size_t bytes = ups_round_up(wanted, LINE_BYTES);
    if (!scratch->memory || bytes > scratch->guest.bytes) {
        const size_t home_bytes = ups_min(bytes, HOME_BYTES);
        const size_t all_bytes = 3 * LINE_BYTES + home_bytes + (scratch->is_bulk ? 1 : 2) * bytes;
        void *memory;
        UPS_TRY(ups_alloc(plan->device, &memory, all_bytes));
        ups_status status =
            scratch->is_bulk ? UPS_OK : clear((const ups_gpu *)plan->device, memory, all_bytes);
        if (status == UPS_OK)
            status = retire(scratch, plan);
        if (status != UPS_OK) {
            ups_cu.MemFree((CUdeviceptr)memory);
            return status;
        }
        scratch->memory = memory;
        scratch->bytes = all_bytes;
        plan->scratch_bytes += all_bytes;
        char *next = place_lane(&scratch->home, memory, home_bytes);
        next = place_lane(&scratch->guest, next, bytes);
        if (!scratch->is_bulk)
            place_lane(&scratch->graph, next, bytes);
    }
    plan->capacity = count;
    return UPS_OK;
}

ups_status ups_scratch_init(ups_scratch *scratch, ups_plan_base *plan)
{
    scratch->mailbox_lock = UPS_MUTEX_INIT;
    scratch->lanes_lock = UPS_MUTEX_INIT;
    scratch->nonce = ups_entropy();
    UPS_ENTER(plan->device);
    UPS_TRY(UPS_CU(EventCreate, &scratch->guest.done, CU_EVENT_DISABLE_TIMING));
    UPS_TRY(UPS_CU(EventCreate, &scratch->graph.done, CU_EVENT_DISABLE_TIMING));
    void *mailbox;
    UPS_TRY(UPS_CU(MemHostAlloc, &mailbox, sizeof(ups_mailbox), CU_MEMHOSTALLOC_DEVICEMAP));
    scratch->mailbox = memset(mailbox, 0, sizeof(ups_mailbox));
    plan->fault = &scratch->mailbox->fault;
    return reserve(scratch, plan, plan->capacity);
}

ups_status ups_scratch_init_bulk(ups_scratch *scratch, ups_plan_base *plan)
{
    scratch->is_bulk = true;
    return ups_scratch_init(scratch, plan);
}

void ups_scratch_destroy(ups_scratch *scratch, ups_plan_base *plan)
{
    UPS_UNTIL_RETURN(ups_gpu_leave) ups_entry entry = {0};
    if (ups_gpu_enter((const ups_gpu *)plan->device, &entry) == UPS_OK) {
        ups_free(plan->device, scratch->memory); /* This waits for queued work. */
        for (size_t i = 0; i < scratch->retired.size / sizeof(void *); i++)
            ups_free(plan->device, ((void **)scratch->retired.bytes)[i]);
        if (scratch->mailbox)
            ups_cu.MemFreeHost(scratch->mailbox);
        if (scratch->guest.done)
            ups_cu.EventDestroy(scratch->guest.done);
        if (scratch->graph.done)
            ups_cu.EventDestroy(scratch->graph.done);
    }
    ups_text_free(&scratch->retired);
}

ups_status ups_scratch_grow(ups_scratch *scratch, ups_plan_base *plan, size_t count)
{
    /* Growing by a share at least keeps a slowly rising count from allocating on every run. */
    const size_t step = plan->capacity / (scratch->is_bulk ? 16 : 2);
    const size_t roomy = ups_min(plan->capacity + step, UPS_MAX_BYTES / plan->item_size);
    return reserve(scratch, plan, ups_max(count, roomy));
}

ups_status ups_scratch_ready_graph(ups_scratch *scratch, ups_plan_base *plan, size_t bytes)
{
    if (!scratch->is_bulk || bytes <= scratch->graph.bytes)
        return UPS_OK;
    /* Doubling bounds what a series of ever larger captures leaves behind. */
    bytes = ups_min(ups_max(bytes, 2 * scratch->graph.bytes), scratch->guest.bytes);
    void *cells;
    UPS_TRY(ups_alloc(plan->device, &cells, bytes));
    const ups_status status = keep_for_graphs(scratch, cells);
    if (status != UPS_OK) {
        ups_cu.MemFree((CUdeviceptr)cells);
        return status;
    }
    scratch->graph.cells = cells;
    scratch->graph.bytes = bytes;
    plan->scratch_bytes += bytes;
    return UPS_OK;
}

ups_status ups_scratch_claim(ups_scratch *scratch, size_t bytes, CUstream stream, uint64_t capture,
                             ups_lane **claimed)
{
    ups_lane *lane = &scratch->graph;
    unsigned long long owner = capture;
    bool follows = lane->used && lane->owner == capture; /* A capture may span several streams. */
    if (!capture) {
        /* Unlike a stream's handle, its id is never used again. */
        UPS_TRY(UPS_CU(StreamGetId, stream, &owner));
        const ups_lane *home = &scratch->home;
        const bool at_home = bytes <= home->bytes && (!home->used || home->owner == owner);
        lane = at_home ? &scratch->home : &scratch->guest;
        follows = lane->used && lane->owner != owner;
    }
    if (follows)
        UPS_TRY(UPS_CU(StreamWaitEvent, stream, lane->done, 0));
    /* Recorded here too, so that the event is this owner's even if the launch fails. */
    if (capture && !follows)
        UPS_TRY(UPS_CU(EventRecord, lane->done, stream));
    lane->used = true;
    lane->owner = owner;
    *claimed = lane;
    return UPS_OK;
}
