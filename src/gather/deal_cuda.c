/* Shapes and launches deal.cu. */
#include "gather/deal_cuda.h"

#include "runtime/numbers.h"

enum { THREADS = UPS_DEAL_THREADS, STATIC_SHARED_WORDS = THREADS / UPS_WARP };
/* Buckets grow to the fewest seats, multiply until they fill the GPU, and then grow to the most. */
enum { FEWEST_SEATS = 64, MOST_SEATS = 16384 };
/* A multiprocessor with more indices than this is quicker with two buckets. */
enum { MOST_FOR_ONE_BLOCK = 8192 };
/* Every block can read this many indices in less time than a launch takes. */
enum { MOST_UNDEALT = 16384, MOST_UNDEALT_PLACES = 1 << 21 };
/* With more places for each index most seats stay empty, and with fewer the buckets crowd. */
enum { MOST_DISPARITY = 16 };
/* Beside the time to move more than this, a claim in global memory costs little. */
enum { MOST_DEALT_BYTES = 64 };

static size_t seats_for(size_t places, size_t buckets)
{
    return ups_divide_up(places, buckets * UPS_LINE_PLACES) * UPS_LINE_PLACES;
}

bool ups_dealer_suits(const ups_dealer *dealer, size_t count, size_t places)
{
    if (!dealer->deal.module || count == 0 || places == 0)
        return false;
    if (count <= MOST_UNDEALT)
        return places <= MOST_UNDEALT_PLACES;
    return dealer->item_bytes <= MOST_DEALT_BYTES &&
           count <= ups_min(MOST_DISPARITY * places, UPS_BATCH_INDICES) &&
           places <= MOST_DISPARITY * count &&
           seats_for(places, UPS_MOST_BUCKETS) <= dealer->shared_words;
}

static size_t buckets_for(const ups_dealer *dealer, size_t places, size_t blocks)
{
    const size_t most_seats = ups_min(MOST_SEATS, dealer->shared_words);
    size_t buckets = 1;
    while (buckets < UPS_MOST_BUCKETS &&
           seats_for(places, buckets) > (2 * buckets <= blocks ? FEWEST_SEATS : most_seats))
        buckets *= 2;
    return buckets;
}

/* Half the entries that a bucket has in a tile, or more if threads would idle. */
static size_t team_for(size_t tiles, size_t entries)
{
    size_t team = 4;
    while (team < THREADS && (2 * team < entries || 2 * team * tiles <= UPS_DEAL_PIECES * THREADS))
        team *= 2;
    return team;
}

ups_status ups_dealer_launch(const ups_dealer *dealer, ups_run *run, const ups_move_launch *move)
{
    const size_t count = run->launch.count;
    const size_t processors = (size_t)run->gpu->device.processors;
    const size_t blocks = count > MOST_FOR_ONE_BLOCK * processors ? 2 * processors : processors;
    const size_t buckets = buckets_for(dealer, move->places, blocks);
    ups_deal_launch own = {.out = move->out,
                           .indices = move->indices,
                           .places = (uint32_t)move->places,
                           .word_bytes = move->word_bytes,
                           .bucket_bits = (uint32_t)__builtin_ctzll(buckets),
                           .seats = (uint32_t)seats_for(move->places, buckets)};
    if (count > MOST_UNDEALT) {
        const size_t most_rows = ups_min((dealer->shared_words - buckets) / THREADS, UPS_DEAL_ROWS);
        const size_t all_rows = ups_divide_up(count, processors * THREADS);
        const size_t tile = THREADS * ups_divide_up(all_rows, ups_divide_up(all_rows, most_rows));
        const size_t tiles = ups_divide_up(count, tile);
        /* A tile has fewer than two buckets for each index, so the starts fit. */
        own.entries = (uint32_t *)run->launch.exchange.cells;
        own.starts = (uint16_t *)(own.entries + count);
        own.tile_items = (uint32_t)tile;
        own.team_bits = (uint32_t)__builtin_ctzll(team_for(tiles, tile / buckets));
        UPS_TRY(
            ups_run_launch(run, &dealer->deal, tiles, (tile + buckets) * sizeof(uint32_t), &own));
    }
    return ups_run_launch(run, &dealer->settle, buckets, own.seats * sizeof(uint32_t), &own);
}

ups_status ups_dealer_init(ups_dealer *dealer, ups_move_plan *move, ups_program *program)
{
    ups_plan_base *plan = &move->base;
    const size_t room = ((const ups_gpu *)plan->device)->shared_limit;
    dealer->shared_words = room / sizeof(uint32_t) - STATIC_SHARED_WORDS;
    dealer->item_bytes = move->item_bytes;
    const size_t bytes = dealer->shared_words * sizeof(uint32_t);
    UPS_TRY(ups_kernel_load(&dealer->deal, plan, program, "ups_deal_kernel", THREADS, bytes));
    UPS_TRY(ups_kernel_beside(&dealer->settle, &dealer->deal, plan, "ups_settle_kernel"));
    return ups_kernel_allow_shared(&dealer->settle, plan, bytes);
}
