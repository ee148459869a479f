/*
 * A buffer in the L1 cache on the way to an output. Loops may spill into it, where in the output
 * they would overwrite another thread's items, or go past the end. Large outputs leave it in whole
 * cache lines, past the caches.
 */
#ifndef UPS_SELECT_OUTLET_H
#define UPS_SELECT_OUTLET_H

#include "cpu/cpu.h"
#include "select/select_simd.h"

#include <string.h>

enum { UPS_OUTLET_BYTES = 4096, UPS_OUTLET_LINE = 64 };

typedef struct ups_outlet {
    const ups_level *streamer; /* NULL for plain stores. */
    char *to;
    size_t held; /* Bytes that wait for the rest of their line. */
    _Alignas(UPS_OUTLET_LINE) char bytes[UPS_OUTLET_LINE + UPS_OUTLET_BYTES + UPS_SPILL_BYTES];
} ups_outlet;

static inline void ups_outlet_open(ups_outlet *outlet, const ups_level *streamer, void *to)
{
    outlet->streamer = streamer;
    outlet->to = to;
    outlet->held = 0;
}

/* Where up to UPS_OUTLET_BYTES go next. */
static inline char *ups_outlet_space(ups_outlet *outlet)
{
    return outlet->bytes + outlet->held;
}

/* Follows the writing of that many bytes there. */
static inline void ups_outlet_send(ups_outlet *outlet, size_t bytes)
{
    const size_t all = outlet->held + bytes;
    const size_t over = outlet->streamer ? (uintptr_t)(outlet->to + all) % UPS_OUTLET_LINE : 0;
    outlet->held = over < all ? over : all;
    const size_t sent = all - outlet->held;
    if (outlet->streamer) {
        outlet->streamer->stream(outlet->to, outlet->bytes, sent);
        memmove(outlet->bytes, outlet->bytes + sent, UPS_OUTLET_LINE);
    } else {
        memcpy(outlet->to, outlet->bytes, sent);
    }
    outlet->to += sent;
}

/* The thread must still call its streamer's `finish_streaming`. */
static inline void ups_outlet_close(ups_outlet *outlet)
{
    if (outlet->held > 0)
        memcpy(outlet->to, outlet->bytes, outlet->held);
}

#endif
