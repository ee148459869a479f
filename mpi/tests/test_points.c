/* Point sets, beside a plain set that has every rank's points. */
#include "ranks.h"

#include <math.h>

typedef enum cloud { UNIFORM, LATTICE, HOSTILE, CLOUDS } cloud;

typedef struct twins {
    ups_points_desc desc;
    ups_plan plain, across;
    size_t real, point, ids;
} twins;

static twins new_twins(ups_points_desc desc)
{
    desc.id_type = UPS_I64;
    const size_t real = ups_type_size(desc.type);
    return (twins){desc, PLAIN(points, &desc), ACROSS(points, &desc), real,
                   real * (size_t)desc.dimensions};
}

static double coordinate(cloud kind)
{
    const double oddities[] = {NAN, INFINITY, 1e30, -1e-30};
    const double uniform = (double)random_below(1 << 20) / (1 << 18);
    if (kind == HOSTILE && random_below(100) == 0)
        return oddities[random_below(COUNT_OF(oddities))];
    return kind == LATTICE ? floor(uniform)
                           : uniform + (kind == HOSTILE ? 1e5 * floor(uniform) : 0);
}

static char *new_cloud(const twins *it, cloud kind, size_t count, double shift)
{
    void *points = on_host(count * it->point);
    for (size_t i = 0; i < count * (size_t)it->desc.dimensions; i++) {
        if (it->desc.type == UPS_F32)
            ((float *)points)[i] = (float)(coordinate(kind) + shift);
        else
            ((double *)points)[i] = coordinate(kind) + shift;
    }
    return points;
}

/* On the host for some ranks, and on the device for the others. */
static const void *slice_somewhere(slice mine, const char *whole, size_t size)
{
    return rank % 2 ? whole + mine.first * size : slice_on_device(mine, whole, size);
}

static void insert(twins *it, const char *points, size_t count, split how)
{
    const slice mine = slice_of(how, count);
    uint64_t first;
    assert_ok(ups_points_insert(it->plain, points, count, NULL, NULL));
    assert_ok(ups_mpi_points_insert(it->across, slice_somewhere(mine, points, it->point),
                                    mine.count, &first, NULL, WORLD));
    assert_int_equal(first, it->ids + mine.first);
    it->ids += count;
}

static void assert_alike(const void *got, const void *wanted, size_t bytes)
{
    if (got)
        assert_part(got, wanted, 0, bytes);
}

static void check_nearest(const twins *it, ups_points_query query, size_t pitch)
{
    const size_t items = query.count * (pitch ? pitch : query.k);
    const size_t counts = query.count * sizeof(int64_t);
    ups_result_block blocks[2];
    for (int i = 0; i < 2; i++)
        blocks[i] = (ups_result_block){on_device(NULL, items * it->real),
                                       on_device(NULL, items * 8), on_device(NULL, counts), pitch,
                                       query.radius && rank != 1 ? on_device(NULL, counts) : NULL};
    blocks[1].distances = rank == 2 ? NULL : blocks[1].distances;
    assert_ok(ups_points_nearest_with(it->plain, &blocks[0], &query));
    assert_ok(ups_mpi_points_nearest_with(it->across, &blocks[1], &query, WORLD));
    assert_alike(blocks[1].ids, blocks[0].ids, items * 8);
    assert_alike(blocks[1].distances, blocks[0].distances, items * it->real);
    assert_alike(blocks[1].counts, blocks[0].counts, counts);
    assert_alike(blocks[1].in_radius, blocks[0].in_radius, counts);
}

static void check_within(const twins *it, ups_points_query query, bool in_two_calls)
{
    const size_t offsets = (query.count + 1) * sizeof(int64_t);
    int64_t totals[2] = {0};
    ups_result_block blocks[2];
    for (int i = 0; i < 2; i++)
        blocks[i] = (ups_result_block){.offsets = on_device(NULL, offsets), .total = &totals[i]};
    assert_ok(ups_points_within(it->plain, &blocks[0], &query));
    if (in_two_calls)
        assert_ok(ups_mpi_points_within(it->across, &blocks[1], &query, WORLD));
    const size_t room = (size_t)totals[0] + 1;
    for (int i = 0; i < 2; i++) {
        blocks[i].distances = on_device(NULL, room * it->real);
        blocks[i].ids = on_device(NULL, room * 8);
        blocks[i].room = room;
    }
    assert_ok(ups_points_within(it->plain, &blocks[0], &query));
    query.counted = in_two_calls;
    blocks[1].total = in_two_calls ? NULL : blocks[1].total;
    assert_ok(ups_mpi_points_within(it->across, &blocks[1], &query, WORLD));
    assert_int_equal(totals[1], totals[0]);
    assert_alike(blocks[1].offsets, blocks[0].offsets, offsets);
    assert_alike(blocks[1].ids, blocks[0].ids, room * 8);
    assert_alike(blocks[1].distances, blocks[0].distances, room * it->real);
}

static void check_queries(const twins *it, cloud kind, size_t total, double radius)
{
    const char *whole = new_cloud(it, kind, total, 0);
    const slice mine = slice_of((split)random_below(SPLITS), total);
    ups_points_query query = {slice_somewhere(mine, whole, it->point), mine.count};
    check_within(it, (ups_points_query){query.queries, query.count, .radius = &radius},
                 random_below(2));
    query.k = 1 + random_below(20);
    check_nearest(it, query, 0);
    query.radius = &radius;
    query.limit = &(size_t){it->ids / 2};
    check_nearest(it, query, query.k + 3);
}

TEST(neighbours_equal_the_plain_ones)
{
    const ups_points_desc descs[] = {
        {UPS_F32, 3},
        {UPS_F64, 2, .periods = (const double[]){3.3, 0}},
        {UPS_F32, 2, UPS_CHEBYSHEV, .periods = (const double[]){4, 2.1}},
        {UPS_F64, 1, UPS_MANHATTAN},
        {UPS_F32, 3, UPS_SE2},
        {UPS_F32, 40},
    };
    for (size_t i = 0; i < FEWER(1, COUNT_OF(descs)) * CLOUDS; i++) {
        const cloud kind = (cloud)(i % CLOUDS);
        set_setting("UPSWEEP_MPI_BUFFER", i % 4 == 2 ? "4000" : NULL);
        twins it = new_twins(descs[i / CLOUDS]);
        const double radius = it.desc.dimensions > 3 ? 9 : 1;
        if (kind == UNIFORM) {
            check_queries(&it, kind, 3, radius);
            insert(&it, new_cloud(&it, kind, 3, 0), 3, UNEVEN);
            check_queries(&it, kind, 5, radius);
            assert_ok(ups_points_clear(it.plain));
            assert_ok(ups_mpi_points_clear(it.across, WORLD));
            it.ids = 0;
        }
        insert(&it, new_cloud(&it, kind, 500, 0), 500, (split)random_below(SPLITS));
        insert(&it, new_cloud(&it, kind, 101, 0), 101, UNEVEN);
        check_queries(&it, kind, 90, radius);
        release_all();
    }
}

static void assert_balanced(const twins *it)
{
    uint64_t ids;
    size_t held;
    assert_ok(ups_mpi_points_size(it->across, &ids, &held, WORLD));
    assert_int_equal(ids, it->ids);
    assert_true(held <= 3 * ids / 2 / (size_t)ranks + 1024);
}

TEST(equal_and_drifting_points_spread_evenly)
{
    twins it = new_twins((ups_points_desc){UPS_F32, 3});
    insert(&it, on_host(9000 * it.point), 9000, ALL_ON_LAST);
    assert_balanced(&it);
    check_nearest(&it, (ups_points_query){on_host(it.point), 1, 3}, 0);
    for (int step = 0; step < 2; step++) {
        insert(&it, new_cloud(&it, UNIFORM, 12000, 2 * step), 12000, EVEN);
        assert_balanced(&it);
    }
    check_queries(&it, LATTICE, 50, 0.2);
}

TEST(a_query_visits_only_the_ranks_that_can_matter)
{
    enum { POINTS = 8000, QUERIES = 500, K = 4 };
    twins it = new_twins((ups_points_desc){UPS_F32, 3});
    insert(&it, new_cloud(&it, UNIFORM, POINTS, 0), POINTS, EVEN);
    bytes_sent();
    check_nearest(&it, (ups_points_query){new_cloud(&it, UNIFORM, QUERIES, 0), QUERIES, K}, 0);
    unsigned long all = bytes_sent();
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_UNSIGNED_LONG, MPI_SUM, WORLD);
    const size_t visits = all / (it.point + K * (it.real + 8));
    assert_true(visits <= (size_t)(ranks - 1) * QUERIES * 3 / 2);
}

TEST(queries_with_one_home_take_turns_there)
{
    enum { POINTS = 400, QUERIES = 1500, K = 32 };
    skip_unless(ranks > 2 && !on_gpu()); /* A GPU has copies for the host besides. */
    set_setting("UPSWEEP_MPI_BUFFER", "100000");
    twins it = new_twins((ups_points_desc){UPS_F32, 3});
    insert(&it, new_cloud(&it, UNIFORM, POINTS, 0), POINTS, EVEN);
    const ups_points_query query = {on_host(QUERIES * it.point), QUERIES, K};
    const ups_result_block block = {on_host((size_t)QUERIES * K * 4),
                                    on_host((size_t)QUERIES * K * 8)};
    peak_bytes();
    const size_t before = peak_bytes();
    assert_ok(ups_mpi_points_nearest_with(it.across, &block, &query, WORLD));
    /* All at once, it would be a result's size for each rank, and one more. */
    const double results = (double)(peak_bytes() - before) / (QUERIES * K * 12);
    assert_true(results < fmin(ranks + 0.5, 5));
    check_nearest(&it, (ups_points_query){query.queries, QUERIES, 3}, 0);
}

/* The ranks have as many points and as many queries, but the first one's points are a heap. */
TEST(long_lists_from_one_rank_take_turns_there)
{
    enum { POINTS = 300, QUERIES = 200, ROOM = POINTS * QUERIES };
    skip_unless(ranks > 2);
    set_setting("UPSWEEP_MPI_BUFFER", "100000");
    twins it = new_twins((ups_points_desc){UPS_F32, 1});
    float *points = on_host((size_t)ranks * POINTS * sizeof *points);
    float *queries = on_host((size_t)ranks * QUERIES * sizeof *queries);
    for (int i = POINTS; i < ranks * POINTS; i++)
        points[i] = (float)i;
    for (int i = QUERIES; i < ranks * QUERIES; i++)
        queries[i] = -9;
    insert(&it, (const char *)points, (size_t)ranks * POINTS, EVEN);
    const ups_points_query query = {queries, (size_t)ranks * QUERIES, .radius = &(double){1}};
    const ups_result_block block = {on_host(ROOM * sizeof(float)), on_host(ROOM * sizeof(int64_t)),
                                    .offsets = on_host((query.count + 1) * 8), .room = ROOM};
    peak_bytes();
    const size_t before = peak_bytes();
    assert_ok(ups_mpi_points_within(it.across, &block, &query, WORLD));
    /* All at once, it would be a result's size for each rank, and one more. */
    const double results = (double)(peak_bytes() - before) / (ROOM * 12);
    assert_true(on_gpu() || results < fmin(ranks + 0.5, 5));
    check_within(&it, query, false);
}

TEST(lists_without_room_fail_on_all_ranks)
{
    twins it = new_twins((ups_points_desc){UPS_F32, 3});
    insert(&it, on_host(10 * it.point), 10, EVEN);
    int64_t *offsets = on_device(NULL, 2 * sizeof *offsets);
    const ups_result_block block = {on_device(NULL, 40), .offsets = offsets, .room = rank ? 10 : 9};
    ups_points_query query = {on_host(it.point), 1, .radius = &(double){1}};
    assert_refused(ups_mpi_points_within(it.across, &block, &query, WORLD), UPS_ERROR_DATA,
                   ranks > 1 ? "rank 0: there are 10 neighbours" : "bad data");
    assert_holds(offsets, int64_t, 0, 10);
    assert_untouched(block.distances);
    assert_ok(ups_upload(device, offsets + 1, &(int64_t){4}, sizeof *offsets, NULL));
    query.counted = true;
    assert_refused(ups_mpi_points_within(it.across, &block, &query, WORLD), UPS_ERROR_DATA,
                   ranks > 1 ? "not those of these queries" : "bad data");
    fetch(block.distances);
}
