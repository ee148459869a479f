#include "catalogue.h"
#include "spies.h"

#include <stdatomic.h>

static atomic_size_t next_entry;

static const entry *draw_entry(void)
{
    const size_t index = next_entry++;
    return index < MOST_ENTRIES ? catalogue[index] : NULL;
}

static void check_entries(size_t thread)
{
    (void)thread;
    for (const entry *which; (which = draw_entry());) {
        const double start = now();
        const size_t counts[] = {which->count / 300 + 1, which->count};
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            trial reference = reference_trial(which, counts[i]);
            trial t = {which, device, counts[i]};
            assert_ok(ups_stream_create(device, &t.stream));
            assert_runs(&t);
            assert_true(agrees(&t, &reference));
            assert_ok(ups_stream_destroy(device, t.stream));
            end_trial(&t);
            end_trial(&reference);
        }
        if (getenv("STRESS_TIMES"))
            print_error("%s: %.1f s\n", which->name, now() - start);
    }
}

/* The threads are for a cold cache's sake. This is the test to give to compute-sanitizer. */
TEST(catalogue_agrees_with_one_thread)
{
    assert_non_null(catalogue[0]);
    assert_ok(ups_device_set_threads(device, 3));
    next_entry = 0;
    on_threads(check_entries);
}

TEST(catalogue_agrees_at_the_narrower_simd_levels)
{
    static const char *const levels[] = {"baseline", "avx2"};
    skip_unless(!on_gpu());
    for (const entry **which = catalogue; *which; which++) {
        const size_t count = (*which)->count < USUAL_COUNT ? (*which)->count : USUAL_COUNT;
        trial reference = reference_trial(*which, count);
        for (size_t i = 0; i < COUNT_OF(levels); i++) {
            trial t = {*which, .count = count};
            ups_device_info info;
            set_setting("UPSWEEP_CPU_PATH", levels[i]);
            if (ups_device_open(&t.device, "cpu") != UPS_OK)
                break;
            assert_ok(ups_device_describe(t.device, &info));
            assert_string_equal(info.code_path, levels[i]);
            assert_runs(&t);
            assert_true(agrees(&t, &reference));
            end_trial(&t);
        }
        release_all();
        end_trial(&reference);
    }
}

#if UPS_HAVE_CUDA
TEST(catalogue_launches_every_kernel)
{
    skip_unless(on_gpu() && !getenv("STRESS_ENTRIES"));
    spy_on(device);
    watch_kernels(device);
    next_entry = 0;
    check_entries(0);
    watch_kernels(NULL);
    assert_int_equal(list_idle_kernels(), 0);
}

TEST(catalogue_only_launches_within_its_capacity)
{
    skip_unless(on_gpu());
    spy_on(device);
    const ups_stream streams[] = {new_stream(), new_stream()};
    for (const entry **which = catalogue; *which; which++) {
        if ((*which)->waits)
            continue;
        trial t = {*which, device, (*which)->count, streams[0]};
        assert_runs(&t);
        assert_ok(ups_stream_follow(device, streams[1], streams[0]));
        const books before = read_books();
        t.stream = streams[1];
        assert_runs(&t);
        const books after = read_books();
        if (after.acquisitions != before.acquisitions || after.waits != before.waits)
            fail_msg("a second run of %s allocates or waits", t.entry->name);
        assert_true(after.launches > before.launches);
        end_trial(&t);
    }
}
#endif
