/* The catalogue's entries for strings, transforms and compression. */
#include "catalogue.h"

static const void *prose(trial *t, size_t n)
{
    return input(t, UPS_U8, n, PROSE, 0);
}

ENTRY(string_sort, 6 * USUAL_COUNT)
{
    PLAN(ups_plan_string_sort, ups_string_sort_desc, .capacity = FEW);
    const size_t strings = n / 12 + 1;
    const ups_string_sort_args args = {output(t, UPS_I64, strings),
                                       prose(t, n),
                                       n,
                                       input(t, UPS_I64, strings + 1, RISING, n),
                                       strings,
                                       t->stream,
                                       .out = output(t, UPS_U8, n),
                                       .out_offsets = output(t, UPS_I64, strings + 1)};
    CALL(ups_string_sort_with(t->plan, &args));
    return UPS_OK;
}

ENTRY(suffix_array, USUAL_COUNT / 2)
{
    PLAN(ups_plan_suffix_array, ups_suffix_array_desc, .capacity = FEW);
    const ups_suffix_array_args args = {output(t, UPS_I32, n), prose(t, n), n, t->stream,
                                        output(t, UPS_I32, n)};
    CALL(ups_suffix_array_with(t->plan, &args));
    return UPS_OK;
}

ENTRY(bwt, USUAL_COUNT / 5, .waits = true)
{
    PLAN(ups_plan_bwt, ups_transform_desc, .capacity = FEW);
    CALL(ups_bwt(t->plan, output(t, UPS_U8, n), host_output(t, UPS_U32, 1), prose(t, n), n,
                 t->stream));
    return UPS_OK;
}

ENTRY(bwt_inverse, USUAL_COUNT / 5)
{
    PLAN(ups_plan_bwt, ups_transform_desc, true, FEW);
    /* Equal bytes are their own transform, and the whole input is their greatest suffix. */
    CALL(ups_bwt(t->plan, output(t, UPS_U8, n), &(uint32_t){(uint32_t)n - 1},
                 noise(t, UPS_U8, n, 1), n, t->stream));
    return UPS_OK;
}

static ups_status move_to_front(trial *t, size_t n, bool inverse)
{
    PLAN(ups_plan_move_to_front, ups_transform_desc, inverse, FEW);
    CALL(ups_move_to_front(t->plan, output(t, UPS_U8, n), prose(t, n), n, t->stream));
    return UPS_OK;
}

ENTRY(move_to_front_forward, USUAL_COUNT / 2)
{
    return move_to_front(t, n, false);
}

ENTRY(move_to_front_inverse, USUAL_COUNT / 2)
{
    return move_to_front(t, n, true);
}

ENTRY(compress, USUAL_COUNT / 5)
{
    PLAN(ups_plan_compress, ups_compress_desc, FEW);
    const size_t room = n + UPS_FRAME_HEADER_BYTES;
    CALL(ups_compress(t->plan, output(t, UPS_U8, room), room, output(t, UPS_U64, 1), prose(t, n), n,
                      t->stream));
    return UPS_OK;
}

ENTRY(decompress, USUAL_COUNT / 5)
{
    size_t bytes;
    const void *frame = framed_prose(t, n, &bytes);
    PLAN(ups_plan_decompress, ups_compress_desc, FEW);
    CALL(ups_decompress(t->plan, output(t, UPS_U8, n), n, frame, bytes, t->stream));
    return UPS_OK;
}
