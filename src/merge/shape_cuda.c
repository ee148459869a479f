#include "merge/shape_cuda.h"

#include "cuda/launch.h"
#include "cuda/tiling.h"
#include "merge/merge_launch.h"
#include "runtime/numbers.h"

enum {
    WIDEST_PAWN = 8,
    FEWEST_THREADS = 128,
    FEWEST_ITEMS = 9,      /* Below that, a thread's search outweighs its merge. */
    MOST_SMALL_TILES = 16, /* For each multiprocessor. */
    REGISTERS = 65536,
    OTHER_REGISTERS = 24,
    OTHER_SHARED_BYTES = 5 << 10, /* Of a block: the driver's, static arrays, and margins. */
};

static size_t bits_for(size_t count)
{
    return count > 1 ? 64 - (size_t)__builtin_clzll(count - 1) : 0;
}

static ups_merge_grid grid_of(const ups_merge_shape *shape, size_t threads, size_t items,
                              size_t count)
{
    const size_t ways = (size_t)1 << shape->most_levels;
    const size_t pawns = (threads + 2) * items; /* The last thread looks ahead by another share. */
    ups_merge_grid grid = {.threads = threads, .items = items};
    /* Each list of the first level may leave a thread idle. Whole 16s keep the tiles aligned. */
    grid.tile = (threads - ways / 2) * items / 16 * 16;
    grid.tiles = ups_max(ups_divide_up(count, grid.tile), 1);
    grid.keys_at = shape->is_tagged ? ups_round_up(pawns * sizeof(uint32_t), 16) : 0;
    grid.shared_bytes = grid.keys_at +
                        (shape->is_tagged && shape->sorts ? grid.tile : pawns) * shape->key_size +
                        ways * UPS_PIECE_MARGIN;
    grid.levels = bits_for(grid.tiles);
    grid.passes = shape->sorts ? ups_divide_up(grid.levels, shape->most_levels) : grid.tiles > 1;
    return grid;
}

/*
 * A rough time, in cycles of an H100. A level takes as long as one thread's steps, or as the
 * busiest multiprocessor's shared memory needs for all of its own. Passes of two runs wait for
 * their launches and for memory, and others for their cuts.
 */
static size_t cycles_for(const ups_merge_shape *shape, const ups_merge_grid *grid, size_t count)
{
    const size_t blocks = ups_divide_up(grid->tiles, shape->processors);
    const size_t warps = blocks * grid->threads / UPS_WARP;
    const size_t level = ups_max(900 + 50 * grid->items, warps * (60 + 5 * grid->items));
    const size_t sorting = bits_for(ups_divide_up(count, grid->items)) + grid->items / 12;
    const size_t on_chip = ((shape->sorts ? sorting : 1) + grid->passes) * level;
    if (!shape->sorts || grid->passes == grid->levels)
        return on_chip +
               grid->passes * (7000 + count * (shape->key_size + shape->value_size) / 1000);
    return on_chip + grid->levels * 9000 + grid->passes * (3000 + 2000 * blocks);
}

/* Their cuts stay within a twelfth of the keys' bytes. */
static size_t most_small_tiles(const ups_merge_shape *shape, size_t count)
{
    const size_t affordable =
        count * shape->key_size / 12 / (sizeof(uint64_t) << shape->most_levels);
    return ups_min(ups_max(affordable, 1), MOST_SMALL_TILES * shape->processors);
}

/* A small input may be quicker in smaller blocks, with shorter shares, or two runs at a time. */
ups_merge_grid ups_merge_grid_for(const ups_merge_shape *shape, size_t count)
{
    ups_merge_grid best = grid_of(shape, shape->threads, shape->items, count);
    for (size_t threads = shape->threads; threads >= FEWEST_THREADS; threads /= 2) {
        for (int choice = 0; choice < (shape->sorts ? 4 : 2); choice++) {
            ups_merge_grid grid =
                grid_of(shape, threads, choice & 1 ? shape->few_items : shape->items, count);
            grid.passes = choice & 2 ? grid.levels : grid.passes;
            if (grid.tiles <= most_small_tiles(shape, count) &&
                cycles_for(shape, &grid, count) < cycles_for(shape, &best, count))
                best = grid;
        }
    }
    return best;
}

size_t ups_merge_most_tiles(const ups_merge_shape *shape, size_t count)
{
    return ups_max(grid_of(shape, shape->threads, shape->items, count).tiles,
                   most_small_tiles(shape, count));
}

/* As many as both shared memory and the registers hold. A sort starts with its keys in those. */
static size_t items_for(const ups_merge_shape *shape, const ups_gpu *gpu)
{
    const size_t tag = shape->is_tagged ? sizeof(uint32_t) : 0;
    const size_t bytes = shape->key_size + tag;
    const size_t room = gpu->shared_limit / shape->blocks - OTHER_SHARED_BYTES;
    const size_t registers = ups_min(REGISTERS / (shape->threads * shape->blocks), 255) / 8 * 8;
    const size_t words = ups_divide_up(shape->sorts || !tag ? bytes : tag, sizeof(uint32_t));
    const size_t most =
        ups_min(room / ((shape->threads + 2) * bytes), (registers - OTHER_REGISTERS) / words);
    return (ups_max(most, 1) - 1) | 1;
}

/* Blocks also wait for values, so more of them must take turns, if they have room. */
static size_t blocks_to_merge(const ups_merge_plan *plan, const ups_gpu *gpu)
{
    const bool has_room = gpu->shared_limit >= 160 << 10 && plan->op.in.size <= sizeof(uint32_t);
    return plan->value_size && has_room ? 6 : 4;
}

ups_merge_shape ups_merge_shape_for(const ups_merge_plan *plan)
{
    const ups_gpu *gpu = (const ups_gpu *)plan->base.device;
    ups_merge_shape shape = {
        .threads = ups_dial("THREADS", plan->sorts ? 512 : 256),
        .blocks = ups_dial("BLOCKS", plan->sorts ? 2 : blocks_to_merge(plan, gpu)),
        .most_levels = plan->sorts ? ups_dial("LEVELS", 5) : 1,
        .key_size = plan->op.in.size,
        .value_size = plan->value_size,
        .processors = (size_t)gpu->device.processors,
        .sorts = plan->sorts,
        .is_tagged = plan->value_size > 0 || plan->op.in.size > WIDEST_PAWN,
    };
    while (items_for(&shape, gpu) < FEWEST_ITEMS && shape.threads / 2 >= FEWEST_THREADS)
        shape.threads /= 2;
    shape.items = ups_dial("ITEMS", items_for(&shape, gpu));
    shape.few_items = ups_dial("FEW_ITEMS", shape.items / 4 | 1);
    shape.shared_bytes = grid_of(&shape, shape.threads, shape.items, 0).shared_bytes;
    return shape;
}
