/* Chooses a GPU sort's tiles and pieces, and bounds its work lists. */
#include "cuda/tiling.h"
#include "runtime/numbers.h"
#include "sort/sort_cuda.h"

/* A row serves items of up to so many bytes, on GPUs that give a block that much shared memory. */
static const struct {
    size_t shared_bytes, word_bytes, value_bytes;
    size_t threads, blocks, tile_rows, piece_rows;
} shapes[] = {
    {160 << 10, 4, 0, 512, 2, 16, 18},
    {160 << 10, 4, 8, 1024, 1, 12, 16},
    {160 << 10, 8, 8, 1024, 1, 12, 9},
    {0, 8, 8, 512, 1, 16, 18},
};

enum {
    STATIC_SHARED_BYTES = 2048, /* What the system and the kernel's own variables take. */
    THRIFTY_CHUNK_BYTES = 32 << 10,
    LEAST_CHUNK_KEYS = 2048,
    FEW_CHUNKS = 64,         /* A short input is cut into this many. */
    MOST_SPARSE_KEYS = 6144, /* For each multiprocessor. */
    LEAST_PACKED_KEYS = 2048,
    LEAST_LONE_CHUNKS = 2,
    MOST_LONE_CHUNKS = 4,
    LINE_BYTES = 128,
};

static size_t counter_bytes(const ups_sort_shape *shape)
{
    return UPS_COUNTERS_FOR(shape->threads) * sizeof(uint32_t);
}

static size_t bins(const ups_sort_shape *shape)
{
    return 2 * shape->threads * UPS_BIN_PAIRS_FOR(shape->piece_rows);
}

static size_t bin_bytes(const ups_sort_shape *shape)
{
    return (bins(shape) / 2 + UPS_WARP) * sizeof(uint32_t);
}

static size_t ruler_bytes(const ups_sort_shape *shape)
{
    return UPS_RULER_HEAD_BYTES + bins(shape);
}

/* These two are at least the sizes of ups_split_room and ups_piece_room. */
static size_t split_room(const ups_sort_shape *shape)
{
    const size_t slots = UPS_SLOTS_FOR(shape->threads * shape->tile_rows, shape->group);
    return counter_bytes(shape) + ups_max(slots * shape->word_bytes, bin_bytes(shape)) +
           slots * shape->value_bytes + UPS_MARK_WORDS_FOR(slots, shape->group) * sizeof(uint32_t) +
           UPS_DIGITS * (2 * sizeof(uint64_t) + sizeof(uint32_t)) + ruler_bytes(shape) +
           2 * LINE_BYTES;
}

static size_t piece_room(const ups_sort_shape *shape)
{
    const size_t keys = shape->threads * shape->piece_rows;
    return ups_max(counter_bytes(shape), bin_bytes(shape)) + 3 * UPS_MARGIN * sizeof(uint32_t) +
           keys * (ups_max(shape->word_bytes, shape->value_bytes) + sizeof(uint32_t)) +
           (shape->is_segmented ? keys / 4 : 0) + LINE_BYTES;
}

/*
 * A group fills a sector of keys and one of values, unless that takes more than 8 slots, or its
 * slack would crowd out the tile.
 */
static size_t group_for(const ups_sort_shape *shape, size_t budget)
{
    const size_t slots = (budget - counter_bytes(shape)) / (shape->word_bytes + shape->value_bytes);
    const size_t vector = 16 / ups_max(shape->word_bytes, shape->value_bytes);
    size_t group = shape->key_bytes < 8 || shape->value_bytes % 8 != 0 ? 8 : 4;
    while (group > vector && 3 * UPS_SLOTS_FOR(0, group) > slots)
        group /= 2;
    return group;
}

/* Wide values need 64-bit indices only on a GPU that could hold a sort of more than 2^32. */
static size_t index_bytes_for(const ups_sort_plan *plan)
{
    const size_t item_bytes = 2 * (plan->key.size + plan->value_size + sizeof(uint64_t));
    return plan->base.device->memory_bytes / item_bytes > UINT32_MAX ? 8 : 4;
}

ups_sort_shape ups_sort_shape_for(const ups_sort_plan *plan)
{
    const ups_gpu *gpu = (const ups_gpu *)plan->base.device;
    const size_t bits = (size_t)(plan->end_bit - plan->first_bit);
    const bool is_wide = plan->value_size > 8 || (plan->value_size & (plan->value_size - 1));
    ups_sort_shape shape = {
        .key_bytes = plan->key.size,
        .word_bytes = ups_max(plan->key.size, sizeof(uint32_t)),
        .value_bytes = is_wide ? index_bytes_for(plan) : plan->value_size,
        .wide_bytes = is_wide ? plan->value_size : 0,
        .indexes = is_wide || plan->gives_indices,
        .is_stable = !plan->is_bare,
        .is_segmented = plan->of != UPS_SORT_WHOLE,
        .splits_once = bits <= UPS_DIGIT_BITS,
    };
    /* Bare keys gain more from unstable splits than from a second pass. */
    if (!shape.is_segmented && bits <= (shape.is_stable ? 2 : 1) * UPS_DIGIT_BITS)
        shape.passes = ups_divide_up(bits, UPS_DIGIT_BITS);
    size_t row = 0;
    while (shapes[row].shared_bytes > gpu->shared_limit ||
           shapes[row].word_bytes < shape.word_bytes || shapes[row].value_bytes < shape.value_bytes)
        row++;
    shape.threads = ups_dial("SORT_THREADS", shapes[row].threads);
    shape.blocks_per_processor = ups_dial("SORT_BLOCKS", shapes[row].blocks);
    shape.tile_rows = ups_dial("SORT_TILE_ROWS", shapes[row].tile_rows);
    shape.piece_rows = ups_dial("SORT_PIECE_ROWS", shapes[row].piece_rows);
    shape.processors = (size_t)gpu->device.processors;
    shape.most_blocks = shape.processors * shape.blocks_per_processor;

    const size_t budget = gpu->shared_limit / shape.blocks_per_processor - STATIC_SHARED_BYTES;
    shape.group = group_for(&shape, budget);
    while (shape.piece_rows > 1 && piece_room(&shape) > budget)
        shape.piece_rows--;
    while (shape.tile_rows > 1 && split_room(&shape) > budget)
        shape.tile_rows--;
    shape.shared_bytes = ups_max(split_room(&shape), piece_room(&shape));
    return shape;
}

static size_t tile_keys(const ups_sort_shape *shape)
{
    return shape->threads * shape->tile_rows;
}

static bool needs_spare(const ups_sort_shape *shape)
{
    return shape->is_stable || !shape->splits_once;
}

/* A thrifty chunk is long enough that its census is a small part of the scratch. */
static size_t thrifty_chunk_keys(const ups_sort_shape *shape)
{
    return needs_spare(shape) ? THRIFTY_CHUNK_BYTES / (shape->key_bytes + shape->value_bytes)
                              : tile_keys(shape);
}

/* A few censuses are worth their scratch in any case. */
static size_t least_chunk_keys(const ups_sort_shape *shape, size_t count)
{
    const size_t share = ups_max(ups_divide_up(count, FEW_CHUNKS), LEAST_CHUNK_KEYS);
    return ups_min(share, thrifty_chunk_keys(shape));
}

/* The root of a block's share of tiles weighs a chunk's overhead against the wait for the last. */
static size_t chunk_tiles(const ups_sort_shape *shape, size_t count)
{
    const size_t share = ups_divide_up(count, tile_keys(shape) * shape->most_blocks);
    size_t tiles = ups_divide_up(thrifty_chunk_keys(shape), tile_keys(shape));
    while (tiles * tiles < share)
        tiles += tiles / 16 + 1;
    return tiles;
}

/* A short input is cut finer than tiles, so that more blocks work on it. */
static size_t chunk_keys(const ups_sort_shape *shape, size_t count)
{
    const size_t share =
        ups_max(ups_divide_up(count, shape->most_blocks), least_chunk_keys(shape, count));
    return ups_min(ups_round_up(share, UPS_WARP), chunk_tiles(shape, count) * tile_keys(shape));
}

size_t ups_sort_share_out(const ups_sort_shape *shape, size_t count, ups_sort_launch *own)
{
    const size_t piece = shape->threads * shape->piece_rows;
    /* Blocks that share a multiprocessor slow each other, so a short input gets one for each. */
    const bool is_sparse = !shape->is_segmented && count <= shape->processors * MOST_SPARSE_KEYS;
    const size_t blocks = is_sparse ? shape->processors : shape->most_blocks;
    /* It is also packed loosely, so that every block gets a piece. */
    const size_t share = ups_max(ups_divide_up(3 * count, 2 * blocks), LEAST_PACKED_KEYS);
    /* A loner should not take much longer than an even bucket, or than a block's share. */
    const size_t lone_share = ups_min(share, 3 * count / (2 * UPS_DIGITS));
    own->piece_keys = (uint32_t)ups_min(share, piece);
    own->window_keys = own->piece_keys - own->piece_keys / 8;
    own->chunk_keys = (uint32_t)chunk_keys(shape, count);
    own->lone_keys =
        (uint32_t)ups_max(LEAST_LONE_CHUNKS * (size_t)own->chunk_keys,
                          ups_min(lone_share, MOST_LONE_CHUNKS * (size_t)own->chunk_keys));
    own->most_chunks = (uint32_t)ups_max(shape->most_blocks, (count >> 30) + 1);
    own->most_loners = (uint32_t)(count / piece);
    return ups_min(2 * count / LEAST_PACKED_KEYS + 1, blocks);
}

ups_sort_layout ups_sort_lay_out(const ups_sort_shape *shape, size_t count)
{
    const size_t piece = shape->threads * shape->piece_rows;
    /* Rounding up gains a range of more than LEAST_LONE_CHUNKS chunks less than one. */
    const size_t few_chunks = ups_min(count / LEAST_CHUNK_KEYS, FEW_CHUNKS);
    const size_t even_chunks = ups_min(ups_max(count / thrifty_chunk_keys(shape), few_chunks),
                                       chunk_tiles(shape, count) * shape->most_blocks) +
                               1;
    const size_t chunks = even_chunks + even_chunks / LEAST_LONE_CHUNKS;
    /* A window gives two pieces, and a range one more for each overfull group of its buckets. */
    const size_t packs =
        ups_max(count / piece, ups_min(count / LEAST_PACKED_KEYS, shape->most_blocks));
    const size_t pieces = (shape->splits_once ? 3 : UPS_DIGIT_BITS + 1) * (packs + 2);

    ups_sort_layout layout = {0};
    ups_allot(&layout.end, 1, sizeof(ups_sort_state));
    for (size_t i = 0; i < 2 && !shape->passes; i++) {
        layout.chunks[i] = ups_allot(&layout.end, chunks, sizeof(ups_chunk));
        layout.loners[i] = ups_allot(&layout.end, count / piece, sizeof(ups_chunk));
        layout.pieces[i] = ups_allot(&layout.end, pieces, sizeof(ups_piece));
    }
    layout.censuses = ups_allot(&layout.end, chunks, sizeof(ups_census));
    layout.ruler = ups_allot(&layout.end, count > piece && !shape->is_segmented && !shape->passes,
                             ruler_bytes(shape));
    const size_t moved = count > piece && needs_spare(shape) ? count : 0;
    layout.spare_keys = ups_allot(&layout.end, moved, shape->key_bytes);
    layout.spare_values = ups_allot(&layout.end, moved, shape->value_bytes);
    const bool may_lack_keys = shape->indexes && !shape->wide_bytes && !shape->passes;
    layout.keys = ups_allot(&layout.end, may_lack_keys ? moved : 0, shape->key_bytes);
    layout.indices = ups_allot(&layout.end, shape->wide_bytes ? count : 0, shape->value_bytes);
    layout.wide = ups_allot(&layout.end, count, shape->wide_bytes);
    return layout;
}
