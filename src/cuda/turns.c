#include "cuda/turns.h"

#include <stdlib.h>

enum { KEPT_IN_A_TURN = 4 };

ups_status ups_turns_init(ups_turns *turns, ups_device *device)
{
    turns->lock = UPS_MUTEX_INIT;
    UPS_ENTER(device);
    return UPS_CU(EventCreate, &turns->done, CU_EVENT_DISABLE_TIMING);
}

void ups_turns_destroy(ups_turns *turns, ups_device *device)
{
    for (size_t i = 0; i < turns->kept_count; i++)
        ups_free(device, turns->kept[i]);
    free((void *)turns->kept);
    UPS_UNTIL_RETURN(ups_gpu_leave) ups_entry entry = {0};
    if (turns->done && ups_gpu_enter((const ups_gpu *)device, &entry) == UPS_OK)
        ups_cu.EventDestroy(turns->done);
}

ups_status ups_begin_turn(ups_turns *turns, const ups_run *run)
{
    if (turns->kept_count + KEPT_IN_A_TURN > turns->kept_room) {
        const size_t room = 2 * turns->kept_count + KEPT_IN_A_TURN;
        void **kept = (void **)realloc((void *)turns->kept, room * sizeof *kept);
        if (!kept)
            return ups_fail_memory();
        turns->kept = kept;
        turns->kept_room = room;
    }
    if (run->capture)
        return UPS_OK;
    unsigned long long stream;
    UPS_TRY(UPS_CU(StreamGetId, run->stream, &stream));
    if (stream != turns->last_stream)
        UPS_TRY(UPS_CU(StreamWaitEvent, run->stream, turns->done, 0));
    turns->last_stream = stream;
    return UPS_OK;
}

ups_status ups_end_turn(ups_turns *turns, const ups_run *run)
{
    return run->capture ? UPS_OK : UPS_CU(EventRecord, turns->done, run->stream);
}

void ups_turns_keep(ups_turns *turns, void *memory)
{
    turns->kept[turns->kept_count++] = memory;
}
