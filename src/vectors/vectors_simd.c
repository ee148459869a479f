/*
 * The loops of vectors_simd.h. A search takes tile after tile. Points that get through a query's
 * sieve are fetched, and measured a few at a time, and new neighbours raise the cut. A query
 * that lets much of a tile through has all of it measured in blocks, which is the float32 path.
 */
#include "vectors/sketch_simd.h"

#define ups_swap_word(word, value) __atomic_exchange_n(word, value, __ATOMIC_RELAXED)
#define ups_increment_word(word)   __atomic_fetch_add(word, 1, __ATOMIC_RELAXED)

#include "generic/vector_steps.h"
#include "runtime/numbers.h"

enum { MOST_SPARSE_HITS = 16, MOST_PREFETCHED = 1024 };
enum { FEWEST_TO_REDRAW = 2 }; /* Queries. Fewer measure a tile sooner than it is sketched. */

static ups_fault do_chores(const ups_cpu_form *cpu, const ups_chore *chore, float *spare,
                           uint32_t first, uint32_t end)
{
    ups_fault fault = UPS_FAULT_NONE;
    for (uint32_t item = first; item < end; item++) {
        if (chore->kind == UPS_CHORE_WEIGH) {
            widen(cpu, spare, ups_vector_at(&cpu->form, chore->shelf.vectors, item), 1);
            chore->shelf.factors[item] = ups_factor_for(&cpu->form, square_of(spare, cpu->width));
        } else if (chore->kind == UPS_CHORE_SKETCH) {
            sketch_point(cpu, chore, spare, item);
        } else {
            const ups_fault its_fault = ups_do_chore(&cpu->form, chore, item);
            fault = its_fault ? its_fault : fault;
        }
    }
    return fault;
}

static void narrow(ups_seeker *seeker, float reach)
{
    seeker->probe.reach = reach;
    seeker->probe.cut = ups_cut_for(&seeker->probe, reach);
}

static void probe(const ups_cpu_form *cpu, const ups_batch *batch, uint32_t query,
                  ups_seeker *seeker, float *row, int8_t *sketch, float *spare)
{
    const ups_quest *quest = &batch->quest;
    const uint32_t index = batch->first + query;
    const void *vector = ups_vector_at(&cpu->form, quest->queries, index);
    widen(cpu, row, vector, 1);
    const double square = square_of(row, cpu->width);
    const float factor = ups_query_factor(&cpu->form, batch, index, square);
    if (factor != 1)
        widen(cpu, row, vector, factor);
    *seeker = (ups_seeker){.probe = ups_probe_for(quest, index, factor), .bound = UPS_NO_KEY};
    if (batch->is_filtered)
        sketch_query(cpu, &batch->shelf, seeker, row, square, sketch, spare);
    narrow(seeker, (float)quest->reach);
}

static void take(const ups_cpu_form *cpu, const ups_cpu_unit *unit, size_t query, float total,
                 uint32_t id)
{
    const ups_quest *quest = &unit->batch->quest;
    ups_seeker *seeker = &unit->seekers[query];
    ups_probe *its = &seeker->probe;
    const float measure = ups_measure_of(&cpu->form, total, 1, 1); /* An absent one's row is NaN. */
    if (quest->aim == UPS_AIM_DISTANCES) {
        if (id < its->end_id)
            ((float *)quest->distances)[(unit->first_query + query) * quest->pitch + id] =
                ups_distance_of(&cpu->form, measure);
        return;
    }
    const uint64_t key = ups_match_key(its, seeker->probe.reach, measure, id);
    if (key >= seeker->bound)
        return;
    if (quest->aim == UPS_AIM_COUNT) {
        its->found++;
    } else if (quest->aim == UPS_AIM_LIST) {
        const uint32_t at = ups_increment_word(seeker->length);
        if (at < seeker->room)
            seeker->keys[at] = key;
    } else {
        seeker->keys[its->found++] = key;
        if (its->found < seeker->room)
            return;
        seeker->bound = ups_keep_first(seeker->keys, its->found, quest->k);
        its->found = quest->k;
        narrow(seeker, ups_measure_in(seeker->bound));
    }
}

static void widen_point(const ups_cpu_form *cpu, const ups_shelf *shelf, float *row, uint32_t id)
{
    widen(cpu, row, ups_vector_at(&cpu->form, shelf->vectors, id), shelf->factors[id]);
}

/* Pairs that wait for their points to be fetched. */
typedef struct pairs {
    size_t count;
    uint32_t queries[UPS_CPU_ROWS], ids[UPS_CPU_ROWS];
    _Alignas(UPS_VECTOR_BYTES) pair_sums sums[UPS_CPU_ROWS];
} pairs;

static void measure_pairs(const ups_cpu_form *cpu, const ups_cpu_unit *unit, pairs *waiting)
{
    for (size_t i = 0; i < waiting->count; i++) {
        const float *query = unit->rows + waiting->queries[i] * cpu->width;
        widen_point(cpu, &unit->batch->shelf, unit->spare_rows, waiting->ids[i]);
        if (cpu->form.likeness == UPS_BY_PRODUCT)
            sum_pair(true, waiting->sums[i], query, unit->spare_rows, cpu->width);
        else
            sum_pair(false, waiting->sums[i], query, unit->spare_rows, cpu->width);
    }
    float totals[UPS_CPU_ROWS];
    add_up(totals, (const float *)waiting->sums);
    for (size_t i = 0; i < waiting->count; i++)
        take(cpu, unit, waiting->queries[i], totals[i], waiting->ids[i]);
    waiting->count = 0;
}

static void add_pairs(const ups_cpu_form *cpu, const ups_cpu_unit *unit, pairs *waiting,
                      uint32_t query, uint32_t first, uint64_t mask)
{
    const ups_shelf *shelf = &unit->batch->shelf;
    const size_t bytes = cpu->form.dimensions * ups_element_bytes(cpu->form.element);
    for (; mask; mask &= mask - 1) {
        if (waiting->count == UPS_CPU_ROWS)
            measure_pairs(cpu, unit, waiting);
        const uint32_t id = first + (uint32_t)__builtin_ctzll(mask);
        __builtin_prefetch(shelf->factors + id);
        for (size_t at = 0; at < ups_min(bytes, MOST_PREFETCHED); at += 64)
            __builtin_prefetch((const char *)shelf->vectors + id * bytes + at);
        waiting->queries[waiting->count] = query;
        waiting->ids[waiting->count++] = id;
    }
}

/* These ids are above any that the query has met, so a tie with its k-th is no neighbour. */
static void take_totals(const ups_cpu_form *cpu, const ups_cpu_unit *unit, uint32_t query,
                        const float *totals, uint32_t first, uint32_t points)
{
    const ups_seeker *seeker = &unit->seekers[query];
    uint32_t mask = unit->batch->quest.aim == UPS_AIM_DISTANCES ? UINT32_MAX : 0;
    for (uint32_t p = 0; p < UPS_CPU_ROWS; p += LANES) {
        const ups_lanes total = ups_load(totals + p);
        mask |= lanes_below(cpu->form.likeness == UPS_BY_PRODUCT ? -total : total,
                            seeker->probe.reach, seeker->bound == UPS_NO_KEY)
                << p;
    }
    for (mask &= (1U << points) - 1; mask; mask &= mask - 1)
        take(cpu, unit, query, totals[__builtin_ctz(mask)], first + (uint32_t)__builtin_ctz(mask));
}

/* Measures UPS_CPU_ROWS points, or those that are left, against the listed queries. */
static void measure_blocks(const ups_cpu_form *cpu, const ups_cpu_unit *unit,
                           const uint32_t *queries, size_t count, uint32_t first)
{
    const bool is_product = cpu->form.likeness == UPS_BY_PRODUCT;
    const uint32_t points = (uint32_t)ups_min(UPS_CPU_ROWS, unit->end_id - first);
    for (uint32_t p = 0; p < UPS_CPU_ROWS; p++)
        widen_point(cpu, &unit->batch->shelf, unit->spare_rows + p * cpu->width,
                    first + (p < points ? p : 0));
    _Alignas(UPS_VECTOR_BYTES) column columns[UPS_SUMS];
    if (is_short(cpu))
        turn_rows(columns, unit->spare_rows, cpu->form.dimensions);
    for (size_t leader = 0; leader < count; leader += BLOCK_QUERIES) {
        const size_t members = ups_min(BLOCK_QUERIES, count - leader);
        const float *rows[BLOCK_QUERIES];
        for (size_t q = 0; q < BLOCK_QUERIES; q++)
            rows[q] = unit->rows + queries[leader + ups_min(q, members - 1)] * cpu->width;
        _Alignas(UPS_VECTOR_BYTES) column totals[BLOCK_QUERIES];
        _Alignas(UPS_VECTOR_BYTES) pair_sums sums[BLOCK_QUERIES][UPS_CPU_ROWS];
        if (is_short(cpu) && is_product)
            sum_columns(true, totals, rows, columns, cpu->form.dimensions);
        else if (is_short(cpu))
            sum_columns(false, totals, rows, columns, cpu->form.dimensions);
        else if (is_product)
            sum_block(true, sums, rows, unit->spare_rows, cpu->width);
        else
            sum_block(false, sums, rows, unit->spare_rows, cpu->width);
        for (size_t q = 0; q < members; q++) {
            if (!is_short(cpu))
                add_up(totals[q], (const float *)sums[q]);
            take_totals(cpu, unit, queries[leader + q], totals[q], first, points);
        }
    }
}

/* Sets each query's mask of the points that it must measure, in the tile from `first` on. */
static void sift_tile(const ups_cpu_form *cpu, const ups_cpu_unit *unit, uint64_t *masks,
                      uint32_t first, uint32_t points)
{
    const ups_shelf *shelf = &unit->batch->shelf;
    if (unit->batch->is_filtered && first < shelf->kept) {
        cpu->sieve(masks, shelf, first / UPS_CPU_TILE, cpu->form.depth, unit->seekers,
                   unit->sketches, unit->count);
    } else if (unit->batch->is_filtered && unit->count >= FEWEST_TO_REDRAW) {
        const ups_shelf redrawn = {.sketches = unit->spare_tile,
                                   .highs = shelf->highs + first,
                                   .steps = shelf->steps + first};
        redraw_tile(cpu, shelf, unit->spare_tile, unit->spare_rows, first, points);
        cpu->sieve(masks, &redrawn, 0, cpu->form.depth, unit->seekers, unit->sketches, unit->count);
    } else {
        memset(masks, 0xff, unit->count * sizeof *masks);
    }
}

static void search(const ups_cpu_form *cpu, const ups_cpu_unit *unit)
{
    const int most_sparse = MOST_SPARSE_HITS >> (is_short(cpu) && unit->count > BLOCK_QUERIES);
    pairs waiting = {0};
    for (uint32_t first = unit->first_id; first < unit->end_id; first += UPS_CPU_TILE) {
        const uint32_t points = (uint32_t)ups_min(UPS_CPU_TILE, unit->end_id - first);
        const uint64_t all = UINT64_MAX >> (UPS_CPU_TILE - points);
        uint64_t masks[UPS_CPU_UNIT_QUERIES];
        sift_tile(cpu, unit, masks, first, points);

        uint32_t dense[UPS_CPU_UNIT_QUERIES];
        size_t count = 0;
        for (uint32_t q = 0; q < unit->count; q++) {
            const ups_probe *its = &unit->seekers[q].probe;
            if (!masks[q] || first >= its->end_id || first + points <= its->first_id)
                continue;
            if (__builtin_popcountll(masks[q] & all) > most_sparse)
                dense[count++] = q;
            else
                add_pairs(cpu, unit, &waiting, q, first, masks[q] & all);
        }
        if (count == 1 && !is_short(cpu)) {
            add_pairs(cpu, unit, &waiting, dense[0], first, masks[dense[0]] & all);
            continue;
        }
        for (uint32_t at = 0; count > 0 && at < points; at += UPS_CPU_ROWS)
            measure_blocks(cpu, unit, dense, count, first + at);
    }
    measure_pairs(cpu, unit, &waiting);
}

const ups_vector_loops UPS_THIS_LEVEL(ups_vector_loops) = {do_chores, probe, search, sift};
