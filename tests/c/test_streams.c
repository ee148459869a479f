/* Stream order and graph capture. */
#include "cuda_calls.h"

#include <pthread.h>

static uint32_t last_of(const uint32_t *array, size_t count, ups_stream stream)
{
    uint32_t last;
    assert_ok(ups_download(device, &last, array + count - 1, sizeof last, stream));
    return last;
}

static void *words_of(uint32_t value, size_t count)
{
    return filled(&value, sizeof value, count);
}

TEST(streams_order_the_work_given_to_them)
{
    enum { COUNT = 1000 };
    const ups_plan sum = reduce_plan((ups_reduce_desc){.type = UPS_U32});
    const void *ones = words_of(1, COUNT);
    void *array = words_of(0, COUNT);
    void *result = on_device(NULL, sizeof(uint32_t));
    ups_stream stream = new_stream();
    ups_stream follower = new_stream();
    if (on_gpu())
        hog_gpu(stream, 20);
    assert_ok(ups_copy(device, array, ones, COUNT * sizeof(uint32_t), stream));
    assert_ok(ups_reduce(sum, result, array, COUNT, stream));
    assert_ok(ups_stream_follow(device, follower, stream));
    assert_int_equal(last_of(result, 1, follower), COUNT);
}

TEST(streams_feed_each_run_with_the_one_before)
{
    const ups_plan scan = scan_plan((ups_scan_desc){.type = UPS_U32});
    ups_stream stream = new_stream();
    for (size_t count = 100; count <= 1000000; count *= 10) {
        uint32_t *wanted = on_host(count * sizeof *wanted);
        wanted[0] = 1;
        void *arrays[] = {on_device(wanted, count * sizeof *wanted), words_of(0, count)};
        for (int run = 0; run < 50; run++)
            assert_ok(ups_scan(scan, arrays[!(run & 1)], arrays[run & 1], count, stream));
        for (int run = 0; run < 50; run++)
            for (size_t i = 1; i < count; i++)
                wanted[i] += wanted[i - 1];
        assert_ok(ups_stream_wait(device, stream));
        assert_memory_equal(fetch(arrays[0]), wanted, count * sizeof *wanted);
    }
}

TEST(streams_share_one_plan)
{
    enum { STREAMS = 4, COUNT = 1 << 22 };
    const ups_plan scan = scan_plan((ups_scan_desc){.type = UPS_U32});
    ups_stream streams[STREAMS];
    const void *ins[STREAMS];
    void *outs[STREAMS];
    void *totals[STREAMS];
    for (uint32_t s = 0; s < STREAMS; s++) {
        streams[s] = new_stream();
        ins[s] = words_of(s + 1, COUNT);
        outs[s] = words_of(0, COUNT);
        totals[s] = words_of(0, 1);
    }
    for (int run = 0; run < 25 * STREAMS; run++) {
        const int s = run % STREAMS;
        assert_ok(ups_scan_with(scan, &(ups_scan_args){outs[s], ins[s], COUNT, streams[s],
                                                       .initial = totals[s], .total = totals[s]}));
    }
    for (uint32_t s = 0; s < STREAMS; s++)
        assert_int_equal(last_of(outs[s], COUNT, streams[s]), 25 * (s + 1) * COUNT);
}

TEST(streams_make_progress_beside_a_hog)
{
    skip_unless(on_gpu());
    enum { COUNT = 1 << 26, RUNS = 1000 };
    const void *ones = words_of(1, COUNT);
    ups_plan plans[2];
    ups_scan_args args[2];
    for (int i = 0; i < 2; i++) {
        plans[i] = scan_plan((ups_scan_desc){UPS_U32, .capacity = COUNT});
        void *total = words_of(0, 1);
        args[i] = (ups_scan_args){on_device(NULL, COUNT * sizeof(uint32_t)),
                                  ones,
                                  COUNT - 1 + (size_t)i,
                                  new_stream(),
                                  .initial = total,
                                  .total = total};
    }
    ups_stream hog = new_stream();
    for (int run = 0; run < 2 * RUNS; run++) {
        if (run % 100 == 0)
            hog_gpu(hog, 20);
        assert_ok(ups_scan_with(plans[run % 2], &args[run % 2]));
    }
    for (int i = 0; i < 2; i++)
        assert_int_equal(last_of(args[i].out, args[i].count, args[i].stream),
                         (uint32_t)(RUNS * args[i].count));
}

/* Blocks that the hog kept out start in the middle of the scan, and must pick up its sum. */
TEST(streams_let_late_blocks_join_with_the_same_floats)
{
    skip_unless(on_gpu());
    enum { COUNT = 1 << 27 };
    const ups_plan scan =
        scan_plan((ups_scan_desc){UPS_F32, .accumulator = UPS_F32, .capacity = COUNT});
    float alone;
    float hindered;
    ups_scan_args args = {on_device(NULL, COUNT * sizeof alone),
                          filled(&(float){0.1F}, sizeof alone, COUNT), COUNT, new_stream(),
                          .total = &alone};
    assert_ok(ups_scan_with(scan, &args));
    ups_stream hog = new_stream();
    args.total = &hindered;
    for (unsigned milliseconds = 1; milliseconds <= 12; milliseconds++) {
        hog_gpu(hog, milliseconds);
        assert_ok(ups_scan_with(scan, &args));
        assert_true(hindered == alone);
        assert_ok(ups_stream_wait(device, hog));
    }
}

TEST(graphs_capture_a_first_run_as_one_launch)
{
    skip_unless(on_gpu());
    static const size_t counts[] = {1, 501, 100000, 20000000};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        const size_t count = counts[i];
        const ups_plan scan = scan_plan((ups_scan_desc){UPS_U32, .capacity = count});
        const ups_plan highest =
            reduce_plan((ups_reduce_desc){UPS_U32, .op = UPS_MAX, .capacity = count});
        const void *ones = words_of(1, count);
        void *out = words_of(0, count);
        void *result = words_of(0, 1);
        ups_stream stream = new_stream();
        size_t nodes;
        begin_capture(stream);
        assert_ok(ups_scan(scan, out, ones, count, stream));
        assert_ok(ups_reduce(highest, result, out, count, stream));
        void *graph = end_capture(stream, &nodes);
        assert_int_equal(nodes, 2);
        assert_int_equal(last_of(result, 1, stream), 0);
        replay(graph, stream);
        assert_int_equal(last_of(result, 1, stream), count);
        destroy_graph(graph);
    }
}

TEST(graphs_replay_between_direct_runs_and_growth)
{
    skip_unless(on_gpu());
    enum { COUNT = 1000000, MORE = 8 * COUNT };
    const ups_plan scan = scan_plan((ups_scan_desc){UPS_U32, .capacity = COUNT});
    void *in = words_of(1, COUNT);
    void *out = words_of(0, COUNT);
    const void *twos = words_of(2, MORE);
    void *elsewhere = words_of(0, MORE);
    ups_stream stream = new_stream();
    ups_stream other = new_stream();
    size_t nodes;
    begin_capture(stream);
    assert_ok(ups_scan(scan, out, in, COUNT, stream));
    void *graph = end_capture(stream, &nodes);

    replay(graph, stream);
    assert_int_equal(last_of(out, COUNT, stream), COUNT);
    assert_ok(ups_copy(device, in, twos, COUNT * sizeof(uint32_t), stream));
    for (size_t count = COUNT / 8; count <= MORE; count *= 2) {
        replay(graph, stream);
        assert_ok(ups_scan(scan, elsewhere, twos, count, other));
        replay(graph, stream);
        assert_int_equal(last_of(out, COUNT, stream), 2 * COUNT);
        assert_int_equal(last_of(elsewhere, count, other), 2 * count);
    }
    destroy_graph(graph);
}

TEST(graphs_order_one_plan_across_their_branches)
{
    skip_unless(on_gpu());
    enum { COUNT = 1 << 22 };
    const ups_plan scan = scan_plan((ups_scan_desc){.type = UPS_U32});
    const void *ins[] = {words_of(1, COUNT), words_of(2, COUNT)};
    void *outs[] = {words_of(0, COUNT), words_of(0, COUNT)};
    ups_stream trunk = new_stream();
    ups_stream branch = new_stream();
    size_t nodes;
    begin_capture(trunk);
    assert_ok(ups_stream_follow(device, branch, trunk));
    assert_ok(ups_scan(scan, outs[0], ins[0], COUNT, trunk));
    assert_ok(ups_scan(scan, outs[1], ins[1], COUNT, branch));
    assert_ok(ups_stream_follow(device, trunk, branch));
    void *graph = end_capture(trunk, &nodes);
    for (int run = 0; run < 10; run++) {
        replay(graph, trunk);
        assert_int_equal(last_of(outs[0], COUNT, trunk), COUNT);
        assert_int_equal(last_of(outs[1], COUNT, trunk), 2 * COUNT);
    }
    destroy_graph(graph);
}

static void *destroy_plan(void *plan)
{
    return ups_plan_destroy(*(ups_plan *)plan) == UPS_OK ? plan : NULL;
}

TEST(graphs_stay_valid_through_refusals_and_other_plans)
{
    skip_unless(on_gpu());
    enum { COUNT = 1000000 };
    const ups_plan scan = scan_plan((ups_scan_desc){UPS_U32, .capacity = 1000});
    ups_plan doomed[] = {scan_plan((ups_scan_desc){.type = UPS_U32}),
                         reduce_plan((ups_reduce_desc){.type = UPS_U32})};
    size_t bytes;
    assert_ok(ups_plan_workspace_size(scan, COUNT, &bytes));
    const ups_workspace workspace = {on_device(NULL, bytes), bytes, NULL};
    void *array = words_of(1, COUNT);
    ups_stream stream = new_stream();
    uint32_t total;
    uint64_t id;

    begin_capture(stream);
    assert_ok(ups_stream_capture_id(device, stream, &id));
    assert_true(id != 0);
    assert_refused(ups_scan(scan, array, array, COUNT, stream), UPS_ERROR_CAPTURE,
                   "capacity of 1000");
    assert_refused(ups_scan_with(scan, &(ups_scan_args){array, array, 9, stream, .total = &total}),
                   UPS_ERROR_CAPTURE, "`total` is on the host");
    assert_refused(ups_plan_check(scan, stream), UPS_ERROR_CAPTURE, "waits");
    assert_refused(ups_download(device, &total, array, 4, stream), UPS_ERROR_CAPTURE, "waits");
    pthread_t thread;
    void *outcome;
    assert_ok(ups_plan_destroy(doomed[0]));
    pthread_create(&thread, NULL, destroy_plan, &doomed[1]);
    pthread_join(thread, &outcome);
    assert_non_null(outcome);
    const ups_plan fresh = scan_plan((ups_scan_desc){UPS_U32, .op = UPS_MAX, .reverse = true});
    assert_ok(
        ups_scan_with(scan, &(ups_scan_args){array, array, COUNT, stream, .workspace = workspace}));
    assert_ok(ups_scan(fresh, array, array, COUNT, stream));
    size_t nodes;
    void *graph = end_capture(stream, &nodes);

    replay(graph, stream);
    assert_int_equal(last_of(array, 1, stream), COUNT);
    destroy_graph(graph);
}

/* Destroying this many gives whole blocks of memory back to the driver, and unloads modules. */
TEST(graphs_stay_valid_while_many_plans_are_destroyed)
{
    skip_unless(on_gpu());
    enum { PLANS = 40 };
    const ups_plan scan = scan_plan((ups_scan_desc){.type = UPS_U32});
    ups_plan doomed[2][PLANS];
    for (int i = 0; i < PLANS; i++) {
        const char number[] = {(char)('1' + i / 10), (char)('0' + i % 10), 0};
        doomed[0][i] = histogram_plan((ups_histogram_desc){UPS_F32, .bins = 100003, .high = 7});
        doomed[1][i] = map_plan((ups_map_desc){UPS_U32, .expression = number});
    }

    ups_stream stream = new_stream();
    for (int kind = 0; kind < 2; kind++) {
        void *array = words_of(1, 1000);
        size_t nodes;
        begin_capture(stream);
        assert_ok(ups_scan(scan, array, array, 1000, stream));
        for (int i = 0; i < PLANS; i++)
            assert_ok(ups_plan_destroy(doomed[kind][i]));
        void *graph = end_capture(stream, &nodes);
        replay(graph, stream);
        assert_int_equal(last_of(array, 1000, stream), 1000);
        destroy_graph(graph);
    }
}
