#include "cuda/tiling.h"

#include "runtime/numbers.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    WIDEST_WORD = 16,
    WIDEST_GROUP = 64,
    ALONE_ROWS = 5, /* Up to this many, one block is quicker than several that must exchange. */
    STATIC_SHARED_BYTES =
        1536, /* What the system and a kernel's own variables take, nodes aside. */
};

size_t ups_dial(const char *name, size_t value)
{
    char setting[64];
    snprintf(setting, sizeof setting, "UPSWEEP_%s", name);
    const char *text = UPS_TUNING ? ups_setting(setting, NULL) : NULL;
    return text ? strtoul(text, NULL, 10) : value;
}

ups_tuning ups_tuning_for(const ups_gpu *gpu, const ups_tuning *table)
{
    while (table->chip > gpu->path)
        table++;
    return (ups_tuning){table->chip, ups_dial("THREADS", table->threads),
                        ups_dial("BLOCKS", table->blocks_per_processor),
                        ups_dial("AHEAD", table->ahead), ups_dial("DELAY", table->delay)};
}

/* Enough items to fill 16-byte words, if a few do. */
static size_t group_items(size_t item_size)
{
    size_t items = WIDEST_WORD / ups_min(item_size & -item_size, WIDEST_WORD);
    while (items > 1 && items * item_size > WIDEST_GROUP)
        items /= 2;
    return items;
}

size_t ups_partial_bytes(const ups_operator *op)
{
    size_t size = op->acc_size * (op->op == UPS_MINMAX ? 2 : 1);
    if (ups_gives_index(op->op))
        size = ups_round_up(size, sizeof(uint64_t)) + op->components * sizeof(uint64_t);
    size += op->op == UPS_CUSTOM;
    if (op->cut_words > 0)
        size = ups_round_up(size, sizeof(uint64_t)) + op->cut_words * sizeof(uint64_t);
    return ups_round_up(size, op->acc.alignment);
}

size_t ups_outcome_bytes(const ups_operator *op)
{
    if (!ups_gives_index(op->op))
        return op->out_size * (op->op == UPS_MINMAX ? 2 : 1);
    return ups_round_up(ups_round_up(op->out_size, op->acc.alignment) + op->acc_size,
                        op->out.alignment);
}

ups_tiling ups_tiling_choose(const ups_gpu *gpu, const ups_operator *op, ups_tuning tuned,
                             size_t widest_item, ups_rooms rooms)
{
    ups_tiling tiling = {
        .threads = tuned.threads,
        .group = group_items(widest_item),
        .most_rows = 1,
        .most_blocks = ups_min((size_t)gpu->device.processors * tuned.blocks_per_processor,
                               UPS_MOST_TILE_BLOCKS),
        .node_bytes = UPS_CELLS_FOR(ups_partial_bytes(op)) * UPS_CELL_BYTES,
    };
    const size_t budget = gpu->shared_limit / tuned.blocks_per_processor - STATIC_SHARED_BYTES -
                          tuned.threads / UPS_WARP * tiling.node_bytes;
    while (tiling.threads > UPS_WARP && ups_tiling_shared_bytes(&tiling, 1, rooms) > budget)
        tiling.threads = ups_round_up(tiling.threads / 2, UPS_WARP);
    while (ups_tiling_shared_bytes(&tiling, tiling.most_rows + 2, rooms) <= budget)
        tiling.most_rows += 2;
    tiling.row_items = tiling.threads * tiling.group;
    /* Gathering a few more totals than there are threads would take a second round. */
    if (tiling.most_blocks < tiling.threads + UPS_WARP)
        tiling.most_blocks = ups_min(tiling.most_blocks, tiling.threads);
    return tiling;
}

void ups_tiling_define(const ups_tiling *tiling, ups_program *program)
{
    ups_program_define(program, "UPS_THREADS", tiling->threads);
    ups_program_define(program, "UPS_GROUP", tiling->group);
    ups_program_define(program, "UPS_NODE_BYTES", tiling->node_bytes);
}

size_t ups_tiling_shared_bytes(const ups_tiling *tiling, size_t rows, ups_rooms rooms)
{
    return rows * tiling->threads * tiling->group * rooms.item_bytes +
           rooms.count * tiling->threads / UPS_WARP * UPS_SLICE_MARGIN;
}

size_t ups_tiling_all_rows(const ups_tiling *tiling, size_t count)
{
    return ups_max(ups_divide_up(count, tiling->row_items), 1);
}

size_t ups_tiling_spread(const ups_tiling *tiling, size_t all_rows, size_t blocks)
{
    const bool alone = all_rows <= ups_min(ALONE_ROWS, tiling->most_rows);
    return (alone ? all_rows : ups_divide_up(all_rows, blocks)) | 1;
}

ups_tile_shape ups_tiling_shape(const ups_tiling *tiling, size_t rows, size_t most_rows)
{
    const bool one_each = rows <= most_rows;
    rows = one_each ? rows : tiling->most_rows;
    return (ups_tile_shape){UINT64_MAX / (rows * tiling->row_items) + 1, (uint32_t)rows, one_each};
}

size_t ups_tiling_blocks(const ups_tiling *tiling, ups_tile_shape shape, size_t count)
{
    const size_t tiles = ups_divide_up(ups_tiling_all_rows(tiling, count), shape.groups);
    return shape.one_each ? tiles : ups_min(tiles, tiling->most_blocks);
}

size_t ups_tiling_longest_tiles(const ups_tiling *tiling, size_t count)
{
    return ups_divide_up(count, tiling->most_rows * tiling->row_items);
}

size_t ups_tiling_scratch(const ups_tiling *tiling, size_t nodes)
{
    return (UPS_CHECKPOINTS + ups_min(nodes, UPS_RING_NODES)) * tiling->node_bytes;
}
