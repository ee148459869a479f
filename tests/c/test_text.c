/* Suffix arrays and the two transforms. */
#include "cuda_calls.h"
#include "texts.h"

static void check_suffix_array(ups_plan plan, const uint8_t *text, size_t count)
{
    const size_t size = ups_type_size(describe(plan).out_type);
    const ups_suffix_array_args args = {
        often_shifted(size, NULL, count * size), often_shifted(1, text, count), count,
        .ranks = often_shifted(size, NULL, count * size), tight_workspace(plan, count)};
    assert_ok(ups_suffix_array_with(plan, &args));
    const uint32_t *wanted = suffixes_by_loop(text, count);
    uint32_t *starts = memset(on_host(count * size + 1), 0, count * size);
    uint32_t *ranks = memset(on_host(count * size + 1), 0, count * size);
    for (size_t i = 0; i < count; i++) {
        starts[i * size / 4] = wanted[i];
        ranks[wanted[i] * size / 4] = (uint32_t)i;
    }
    assert_memory_equal(fetch(args.out), starts, count * size);
    assert_memory_equal(fetch(args.ranks), ranks, count * size);
    fetch(args.workspace.memory);
}

/* Forward and back, where the way back is in place. */
static void check_transform(ups_status (*run)(ups_plan, const ups_transform_args *),
                            const ups_plan plans[2], const uint8_t *text, const uint8_t *wanted,
                            size_t count, void *index)
{
    ups_transform_args args = {often_shifted(1, NULL, count), often_shifted(1, text, count), count,
                               .index = index};
    for (size_t way = 0; way < 2; way++) {
        args.workspace = tight_workspace(plans[way], count);
        assert_ok(run(plans[way], &args));
        assert_ok(ups_plan_check(plans[way], NULL));
        assert_memory_equal(fetch(args.out), way ? text : wanted, count);
        fetch(args.workspace.memory);
        args.in = args.out;
    }
}

static void check_bwt(const ups_plan plans[2], const uint8_t *text, size_t count)
{
    uint32_t wanted_index;
    uint32_t index = 77;
    const uint8_t *wanted = bwt_by_loop(text, count, &wanted_index);
    uint32_t *index_at = count % 2 ? &index : on_device(NULL, sizeof index);
    check_transform(ups_bwt_with, plans, text, wanted, count, index_at);
    assert_int_equal(count % 2 ? index : *(uint32_t *)fetch(index_at), wanted_index);
}

TEST(text_small_known_answers)
{
    const void *banana = on_device("banana", 6);
    int32_t *starts = on_device(NULL, 6 * sizeof *starts);
    assert_ok(
        ups_suffix_array(suffix_array_plan((ups_suffix_array_desc){0}), starts, banana, 6, 0));
    assert_holds(starts, int32_t, 5, 3, 1, 0, 4, 2);

    char *out = on_device(NULL, 6);
    uint32_t index;
    assert_ok(ups_bwt(bwt_plan((ups_transform_desc){0}), out, &index, banana, 6, NULL));
    assert_memory_equal(fetch(out), "nnbaaa", 6);
    assert_int_equal(index, 3);

    /* The inverse that suits rotations would give "cac". */
    out = on_device(NULL, 3);
    assert_ok(ups_bwt(bwt_plan((ups_transform_desc){.inverse = true}), out, &(uint32_t){2},
                      on_device("aca", 3), 3, NULL));
    assert_memory_equal(fetch(out), "caa", 3);

    uint8_t *bytes = ARRAY(uint8_t, 2, 2, 0, 3, 2);
    assert_ok(ups_move_to_front(move_to_front_plan((ups_transform_desc){0}), bytes, bytes, 5, 0));
    assert_holds(bytes, uint8_t, 2, 0, 1, 3, 2);
}

static const size_t small_counts[] = {0, 1, 2, 7, 8, 9, 16, 17, 31, 32, 33, 64, 257, 1000};

/* The tests named text_quick_ run every step once, and so suit a slow checker. */
TEST(text_quick_suffix_array)
{
    check_suffix_array(suffix_array_plan((ups_suffix_array_desc){0}), make_text(RUNS, 100), 100);
}

TEST(text_small_suffix_arrays_match_a_loop)
{
    const ups_plan plans[] = {suffix_array_plan((ups_suffix_array_desc){0}),
                              suffix_array_plan((ups_suffix_array_desc){UPS_U64})};
    for (size_t i = 0; i < COUNT_OF(small_counts); i++)
        for (text_kind kind = 0; kind < TEXT_KINDS; kind++)
            if (!on_gpu() || kind == (i % 3 ? i % TEXT_KINDS : ZEROS))
                check_suffix_array(plans[i % 2], make_text(kind, small_counts[i]), small_counts[i]);
}

/* Slopes that start alike, and end at other places, in the bytes that the sorts fill keys up with.
 */
TEST(text_suffix_arrays_of_hills_match_a_loop)
{
    static const uint8_t levels[] = {0, 1, 2, 252, 253, 254, 255};
    for (size_t round = 0; round < (on_gpu() ? 2 : 1500); round++) {
        const size_t count = 1 + random_below(400);
        const size_t period = 1 + random_below(60);
        const size_t calm = 1 + random_below(4);
        uint8_t *text = on_host(count);
        for (size_t i = 0, level = 0; i < count; i++) {
            level = (level + (random_below(calm) ? 0 : round % 2 ? 6 : random_below(7))) % 7;
            text[i] = i >= period && random_below(40) ? text[i - period] : levels[level];
        }
        check_suffix_array(suffix_array_plan((ups_suffix_array_desc){0}), text, count);
        release_all();
    }
}

/* A run that is the longest of its byte is induced at once, rising or falling. */
TEST(text_suffix_arrays_of_lone_runs_match_a_loop)
{
    const ups_plan plan = suffix_array_plan((ups_suffix_array_desc){0});
    for (size_t round = 0; round < (on_gpu() ? 1 : 200); round++) {
        uint8_t text[400];
        size_t count = 0;
        for (size_t runs = 1 + round % 4; runs > 0; runs--) {
            const size_t length = 1 + random_below(100);
            memset(text + count, (int)random_below(3), length);
            count += length;
        }
        check_suffix_array(plan, text, count);
    }
}

TEST(text_long_suffix_arrays_match_a_loop)
{
    const ups_plan plan = suffix_array_plan((ups_suffix_array_desc){0});
    for (text_kind kind = 0; kind < TEXT_KINDS; kind++) {
        const bool is_slow_to_check = kind == ZEROS || kind == FIBONACCI || kind == PERIODIC;
        const size_t count = (is_slow_to_check ? 20000 : 70000) + random_below(1000);
        check_suffix_array(plan, make_text(kind, count), count);
    }
}

/* A GPU ranks these in several sweeps. Each suffix must follow the last by its byte and its rest.
 */
TEST(text_suffix_arrays_beyond_the_cache_are_in_order)
{
    skip_unless(on_gpu());
    const ups_plan plan = suffix_array_plan((ups_suffix_array_desc){0});
    for (size_t count = 1500007; count < 1 << 24; count *= 3) {
        const uint8_t *text = make_text(REPEATS, count);
        const ups_suffix_array_args args = {on_device(NULL, 4 * count), on_device(text, count),
                                            count, .ranks = on_device(NULL, 4 * count)};
        assert_ok(ups_suffix_array_with(plan, &args));
        const uint32_t *starts = fetch(args.out);
        const uint32_t *ranks = fetch(args.ranks);
        uint64_t last = 0;
        for (size_t i = 0; i < count; i++) {
            const size_t at = starts[i];
            assert_true(at < count && ranks[at] == i);
            const uint64_t key =
                (uint64_t)text[at] << 32 | (at + 1 < count ? ranks[at + 1] + 1 : 0);
            assert_true(i == 0 || key > last);
            last = key;
        }
    }
}

TEST(text_small_bwt_matches_a_loop_and_is_undone)
{
    const ups_plan plans[] = {bwt_plan((ups_transform_desc){0}),
                              bwt_plan((ups_transform_desc){.inverse = true})};
    for (size_t i = 0; i < COUNT_OF(small_counts); i++)
        check_bwt(plans, make_text((i + 3) % TEXT_KINDS, small_counts[i]), small_counts[i]);
    check_bwt(plans, make_text(REPEATS, 40001), 40001);
}

/* The transform is one to one, so just as many pairs of bytes and index are sound as texts. */
TEST(text_small_inverse_bwt_refuses_what_is_no_transform)
{
    enum { COUNT = 4, KINDS = 1 << COUNT };
    const ups_plan plan = bwt_plan((ups_transform_desc){.inverse = true});
    size_t accepted = 0;
    for (unsigned bits = 0; bits < KINDS; bits += on_gpu() ? 5 : 1) {
        const uint8_t given[COUNT] = {bits & 1, bits >> 1 & 1, bits >> 2 & 1, bits >> 3 & 1};
        for (uint32_t index = 0; index <= COUNT; index++) {
            uint32_t found;
            void *out = on_device(NULL, COUNT);
            ups_status status = ups_bwt(plan, out, index < COUNT ? &index : ARRAY(uint32_t, ~bits),
                                        on_device(given, COUNT), COUNT, NULL);
            status = status ? status : ups_plan_check(plan, NULL);
            const uint8_t *text = fetch(out);
            if (status != UPS_OK) {
                assert_refused(status, UPS_ERROR_DATA, "Burrows-Wheeler");
                continue;
            }
            assert_memory_equal(bwt_by_loop(text, COUNT, &found), given, COUNT);
            assert_int_equal(found, index);
            accepted++;
        }
    }
    assert_true(on_gpu() ? accepted > 0 : accepted == KINDS);
}

TEST(text_small_move_to_front_matches_a_loop_and_is_undone)
{
    static const size_t counts[] = {0, 1, 31, 33, 511, 513, 5000, 70001};
    const ups_plan plans[] = {move_to_front_plan((ups_transform_desc){0}),
                              move_to_front_plan((ups_transform_desc){.inverse = true})};
    for (size_t i = 0; i < 3 * COUNT_OF(counts); i += on_gpu() ? 2 : 1) {
        const size_t count = counts[i / 3];
        const uint8_t *text = make_text((text_kind[]){NOISE, RUNS, REPEATS}[i % 3], count);
        check_transform(ups_move_to_front_with, plans, text, move_to_front_by_loop(text, count),
                        count, NULL);
    }
}

TEST(text_results_and_scratch_are_the_same_for_any_threads)
{
    enum { COUNT = 200003 };
    skip_unless(!on_gpu());
    const ups_plan plans[] = {bwt_plan((ups_transform_desc){0}),
                              move_to_front_plan((ups_transform_desc){0})};
    const uint8_t *text = make_text(REPEATS, COUNT);
    uint32_t index;
    const uint8_t *wanted = move_to_front_by_loop(bwt_by_loop(text, COUNT, &index), COUNT);
    uint8_t *out = on_host(COUNT);
    assert_ok(ups_device_set_threads(device, 1));
    const ups_transform_args args = {out,  text,   COUNT,
                                     NULL, &index, tight_workspace(plans[0], COUNT)};
    for (int threads = 1; threads <= 16; threads *= 4) {
        assert_ok(ups_device_set_threads(device, threads));
        assert_ok(ups_bwt_with(plans[0], &args));
        assert_ok(ups_move_to_front(plans[1], out, out, COUNT, NULL));
        assert_memory_equal(out, wanted, COUNT);
    }
    assert_ok(ups_device_set_threads(device, 0));
}

TEST(text_scratch_is_at_most_32_bytes_a_byte)
{
    const ups_plan plans[] = {suffix_array_plan((ups_suffix_array_desc){UPS_I64}),
                              bwt_plan((ups_transform_desc){0}),
                              bwt_plan((ups_transform_desc){.inverse = true}),
                              move_to_front_plan((ups_transform_desc){0})};
    for (size_t p = 0; p < COUNT_OF(plans); p++) {
        size_t before = 0;
        for (size_t count = UPS_MAX_TEXT; count > 0; count = count * 7 / 8) {
            size_t bytes;
            assert_ok(ups_plan_workspace_size(plans[p], count, &bytes));
            assert_true(bytes <= 32 * (count > 1 << 20 ? count : 1 << 20));
            assert_true(before == 0 || bytes <= before);
            before = bytes;
        }
    }
}

TEST(text_small_mistakes_are_refused)
{
    ups_plan plan;
    assert_refused(ups_plan_suffix_array(&plan, device, &(ups_suffix_array_desc){UPS_U16}),
                   UPS_ERROR_ARGUMENT, "index_type");
    assert_refused(ups_plan_bwt(&plan, device, &(ups_transform_desc){true, UPS_MAX_TEXT + 1}),
                   UPS_ERROR_ARGUMENT, "capacity");
    assert_refused(ups_plan_move_to_front(&plan, device, &(ups_transform_desc){.reserved = {1}}),
                   UPS_ERROR_ARGUMENT, "reserved");

    char *a = on_device(NULL, 256);
    char *b = a + 128;
    uint32_t index = 77;
    plan = suffix_array_plan((ups_suffix_array_desc){0});
    assert_refused(ups_suffix_array(plan, NULL, a, 4, NULL), UPS_ERROR_ARGUMENT, "`out` is NULL");
    assert_refused(ups_suffix_array(plan, b + 1, a, 4, NULL), UPS_ERROR_ARGUMENT, "aligned");
    assert_refused(ups_suffix_array(plan, a, a + 15, 4, NULL), UPS_ERROR_ARGUMENT, "overlaps");
    assert_refused(ups_suffix_array(plan, b, a, UPS_MAX_TEXT + 1, 0), UPS_ERROR_ARGUMENT, "2^31");
    assert_refused(ups_bwt(plan, b, &index, a, 4, NULL), UPS_ERROR_HANDLE, "suffix array");
    plan = bwt_plan((ups_transform_desc){0});
    assert_refused(ups_bwt(plan, b, NULL, a, 4, NULL), UPS_ERROR_ARGUMENT, "`index` is NULL");
    assert_refused(ups_bwt(plan, a, &index, a, 4, NULL), UPS_ERROR_ARGUMENT, "overlaps");
    assert_refused(ups_bwt_with(plan, &(ups_transform_args){b, a, 4, NULL, &index, {a + 16, 16}}),
                   UPS_ERROR_ARGUMENT, "workspace");
    plan = move_to_front_plan((ups_transform_desc){0});
    assert_refused(ups_move_to_front(plan, a + 1, a, 4, NULL), UPS_ERROR_ARGUMENT, "overlaps");
    assert_refused(ups_move_to_front_with(plan, &(ups_transform_args){b, a, 4, NULL, &index}),
                   UPS_ERROR_ARGUMENT, "`index`");
    assert_untouched(a);
    assert_int_equal(index, 77);
}

/* One graph serves texts that need few rounds and many. */
TEST(text_graphs_replay_on_new_texts)
{
    enum { COUNT = 20011 };
    skip_unless(on_gpu());
    const ups_plan plan = bwt_plan((ups_transform_desc){0});
    ups_stream stream = new_stream();
    void *in = on_device(NULL, COUNT);
    void *out = on_device(NULL, COUNT);
    uint32_t *index = on_device(NULL, sizeof *index);
    uint32_t wanted;
    size_t nodes;
    begin_capture(stream);
    assert_refused(ups_bwt(plan, out, &wanted, in, COUNT, stream), UPS_ERROR_CAPTURE, "host");
    assert_ok(ups_bwt(plan, out, index, in, COUNT, stream));
    void *graph = end_capture(stream, &nodes);
    for (text_kind kind = 0; kind < TEXT_KINDS; kind++) {
        const uint8_t *text = make_text(kind, COUNT);
        assert_ok(ups_upload(device, in, text, COUNT, stream));
        replay(graph, stream);
        assert_ok(ups_stream_wait(device, stream));
        assert_memory_equal(fetch(out), bwt_by_loop(text, COUNT, &wanted), COUNT);
        assert_holds(index, uint32_t, wanted);
    }
    destroy_graph(graph);
}
