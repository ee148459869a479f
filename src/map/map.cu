/*
 * The map on a GPU. A block takes one tile, and a thread reads all that it can before it writes.
 * Tiles start at a line of the output, and a block of its own takes any items before that.
 *
 *   UPS_GROUP  neighbouring items that a thread moves at once, if the arrays are aligned for that
 *   UPS_ROWS   groups for each thread
 */
#include "generic/map.h"

#include "cuda/count.cuh"
#include "map/map_launch.h"

#define UPS_ITEMS (UPS_GROUP * UPS_ROWS)
#define UPS_BATCH (UPS_ITEMS < 8 ? UPS_ITEMS : 8)

#define UPS_GROUP_OF(type, name)                                                                   \
    typedef struct alignas(UPS_GROUP > 1 ? UPS_GROUP * sizeof(type) : alignof(type)) {             \
        type items[UPS_GROUP];                                                                     \
    } name;
#define UPS_DECLARE_GROUP(k, ...) UPS_GROUP_OF(ups_stored_##k, ups_group_##k)
UPS_OPERANDS(UPS_DECLARE_GROUP, UPS_SKIP)
UPS_GROUP_OF(ups_out_value, ups_out_group)

#define UPS_READ_SCALAR(k, offset, ...)                                                            \
    ups_stored_##k ups_scalar_##k;                                                                 \
    memcpy(&ups_scalar_##k, map.scalars + (offset), sizeof ups_scalar_##k);                        \
    if (map.operands[k])                                                                           \
        ups_scalar_##k = *(const ups_stored_##k *)map.operands[k];

#define UPS_HOLD_GROUPS(k, ...) ups_group_##k ups_held_##k[UPS_ROWS];
#define UPS_READ_GROUP(k, ...)                                                                     \
    ups_held_##k[row] = ((const ups_group_##k *)((const ups_stored_##k *)map.operands[k] +         \
                                                 index))[row * UPS_THREADS];
#define UPS_OF_GROUP(k, ...) ups_operand_##k(ups_held_##k[row].items[item]),

#define UPS_HOLD_ITEMS(k, ...) ups_stored_##k ups_held_##k[UPS_BATCH];
#define UPS_READ_ITEM(k, ...)                                                                      \
    ups_held_##k[row] = ((const ups_stored_##k *)map.operands[k])[index + row * UPS_THREADS];
#define UPS_OF_ITEMS(k, ...) ups_operand_##k(ups_held_##k[row]),

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_map_kernel(ups_launch launch, ups_map_launch map)
{
    ups_await_previous_kernel();
    uint64_t count;
    if (!ups_read_count(launch, &count))
        return;
    UPS_OPERANDS(UPS_SKIP, UPS_READ_SCALAR)
    const bool is_head = map.head > 0 && blockIdx.x == 0;
    const uint64_t tile = blockIdx.x - (map.head > 0);
    const uint64_t first = is_head ? 0 : map.head + tile * UPS_THREADS * UPS_ITEMS;
    const uint64_t end = is_head ? map.head : first + UPS_THREADS * UPS_ITEMS;

    if (UPS_GROUP > 1 && map.grouped && !is_head && end <= count) {
        const uint64_t index = first + threadIdx.x * UPS_GROUP;
        UPS_OPERANDS(UPS_HOLD_GROUPS, UPS_SKIP)
#pragma unroll
        for (int row = 0; row < UPS_ROWS; row++) {
            UPS_OPERANDS(UPS_READ_GROUP, UPS_SKIP)
        }
#pragma unroll
        for (int row = 0; row < UPS_ROWS; row++) {
            const uint64_t at = index + row * UPS_THREADS * UPS_GROUP;
            ups_out_group mapped;
#pragma unroll
            for (int item = 0; item < UPS_GROUP; item++)
                mapped.items[item] = UPS_MAPPED(UPS_OF_GROUP, at + item);
            *(ups_out_group *)((ups_out_value *)map.out + at) = mapped;
        }
        return;
    }

#pragma unroll 1
    for (uint64_t index = first + threadIdx.x; index < end && index < count;
         index += UPS_BATCH * UPS_THREADS) {
        const uint32_t left = (end < count ? end : count) - index;
        UPS_OPERANDS(UPS_HOLD_ITEMS, UPS_SKIP)
#pragma unroll
        for (int row = 0; row < UPS_BATCH; row++) {
            if (row * UPS_THREADS < left) {
                UPS_OPERANDS(UPS_READ_ITEM, UPS_SKIP)
            }
        }
#pragma unroll
        for (int row = 0; row < UPS_BATCH; row++) {
            const uint64_t at = index + row * UPS_THREADS;
            if (row * UPS_THREADS < left)
                ((ups_out_value *)map.out)[at] = UPS_MAPPED(UPS_OF_ITEMS, at);
        }
    }
}
