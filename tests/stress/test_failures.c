/* Each call that the library makes fails in turn: a clear error, no leak, and the next one works.
 */
#include "catalogue.h"
#include "spies.h"

#include <stdio.h>
#include <unistd.h>

/* What is under way, for the message of a test that fails. */
static const char *subject;
static long turn;
static bool was_reported;

static void demand(bool holds, const char *complaint)
{
    const spied_call failed = stop_failing();
    if (!holds)
        fail_msg("%s, with call %ld (%s) failing: %s; the last error is \"%s\"", subject, turn,
                 failed.name ? failed.name : "none", complaint, ups_last_error());
}

static void check_report(ups_status status)
{
    const spied_call failed = stop_failing();
    const char *message = ups_last_error();
    demand(failed.name && !was_reported, "a call failed without a cause");
    was_reported = true;
    if (failed.kind & ALLOCATES)
        demand(status == UPS_ERROR_MEMORY && strstr(message, "memory"),
               "no lack of memory is told");
    else if (failed.kind & ON_HOST)
        demand(status == UPS_ERROR_UNAVAILABLE && strstr(message, "cannot"), "no cause is told");
    else
        demand(status == UPS_ERROR_DEVICE &&
                   (strstr(message, failed.name) || strstr(message, "NVRTC failed") ||
                    strstr(message, "was reset")),
               "the message does not name the call");
}

/* A lack of memory leaves a table or a set as it was, so the run goes on from there. */
static bool retries_for_memory(ups_status status)
{
    check_report(status);
    return status == UPS_ERROR_MEMORY;
}

/* Returns whether the turns go on. */
static bool check_books(books before)
{
    const spied_call failed = stop_failing();
    const books after = read_books();
    demand(!failed.name || was_reported || failed.kind & (ON_HOST | RELEASES | ENTERS) ||
               strcmp(failed.name, "cuModuleLoadData") == 0,
           "the failure went unreported");
    demand(after.blocks == before.blocks, "host memory leaked");
    demand(after.contexts == before.contexts, "a context stayed current");
    demand(after.handles == before.handles || (failed.kind & ENTERS && !was_reported),
           "a resource of the driver leaked");
    return failed.name != NULL;
}

static books begin_turn(void)
{
    const books before = read_books();
    was_reported = false;
    ups_set_error(UPS_OK, "");
    fail_call(turn, NULL);
    return before;
}

/* Makes, grows, runs and destroys the entry's plan. Only the fake compiles for nothing. */
static bool live_once(trial *t, const trial *reference, bool is_cold)
{
    if (!is_cold)
        spoil_outputs(t);
    const books before = begin_turn();
    if (run_trial(t) != UPS_OK)
        demand(run_trial(t) == UPS_OK, "the next run failed too");
    pause_failing(true);
    const bool is_right = is_cold || agrees(t, reference);
    pause_failing(false);
    if (!is_right)
        demand(false, "a result is wrong");
    drop_plan(t);
    if (is_cold)
        forget_modules(t->device);
    return check_books(before);
}

TEST(failures_in_every_entry_are_reported_and_survived)
{
    const bool is_cold = is_fake();
    long turns = 0;
    spy_on(device);
    for (const entry **which = catalogue; *which; which++) {
        const size_t count =
            is_cold || (*which)->count < USUAL_COUNT ? (*which)->count : USUAL_COUNT;
        trial reference = reference_trial(*which, count);
        trial t = {*which, device, count, new_stream()};
        subject = t.entry->name;
        forget_modules(device);
        assert_ok(run_trial(&t));
        drop_plan(&t);
        if (is_cold)
            forget_modules(device);
        t.retries = retries_for_memory;
        for (turn = 1; live_once(&t, &reference, is_cold); turn++)
            turns++;
        assert_true(turn > 2);
        end_trial(&t);
        end_trial(&reference);
    }
    printf("%ld calls failed in turn\n", turns);
}

#if UPS_HAVE_CUDA
static void run_through_failure(trial *t, bool is_captured)
{
    feign_capture(is_captured);
    const ups_status status = run_trial(t) == UPS_OK ? UPS_OK : run_trial(t);
    feign_capture(false);
    if (status != UPS_OK)
        demand(false, "the next run failed too");
}

/* A plan that a graph refers to keeps its old memory when it grows. */
static bool grow_after_capture(trial *small, trial *large)
{
    const books before = begin_turn();
    pause_failing(true);
    assert_runs(small);
    pause_failing(false);
    run_through_failure(small, true);
    large->plan = small->entry->has_one_size ? 0 : small->plan;
    run_through_failure(large->plan ? large : small, false);
    pause_failing(true);
    drop_plan(small);
    pause_failing(false);
    large->plan = 0;
    return check_books(before);
}

TEST(failures_in_capturing_and_then_growing_are_reported_and_survived)
{
    skip_unless(is_fake());
    spy_on(device);
    for (const entry **which = catalogue; *which; which++) {
        if ((*which)->waits)
            continue;
        trial small = {*which, device, (*which)->count / 300 + 1, .retries = retries_for_memory};
        trial large = small;
        large.count = (*which)->count;
        subject = small.entry->name;
        forget_modules(device);
        assert_runs(&small);
        assert_runs(&large);
        drop_plan(&small);
        drop_plan(&large);
        for (turn = 1; grow_after_capture(&small, &large); turn++)
            continue;
        end_trial(&small);
        end_trial(&large);
    }
}

/* Or else a run on another stream could use the scratch at the same time. */
TEST(failures_between_launches_leave_the_scratch_ordered)
{
    skip_unless(on_gpu());
    spy_on(device);
    const ups_stream streams[] = {new_stream(), new_stream()};
    for (const entry **which = catalogue; *which; which++) {
        trial t = {*which, device, (*which)->count, streams[0]};
        assert_runs(&t);
        assert_true(agrees(&t, &(trial){0}));
        t.stream = streams[1];
        const books first = read_books();
        assert_runs(&t);
        const books second = read_books();
        fail_call(second.launches - first.launches, "cuLaunchKernelEx");
        const ups_status status = run_trial(&t);
        const bool has_failed = stop_failing().name != NULL;
        assert_int_equal(status, has_failed ? UPS_ERROR_DEVICE : UPS_OK);
        if (!t.entry->holds_data && second.launches > first.launches + 1 &&
            second.records > first.records && read_books().records == second.records)
            fail_msg("%s left launches that no event follows", t.entry->name);
        end_trial(&t);
    }
}

/* Half of an insertion leaves slots claimed, or keys uncounted, so a second try would lose keys. */
TEST(failures_between_launches_leave_a_table_that_must_be_built_anew)
{
    skip_unless(on_gpu());
    spy_on(device);
    const void *keys = ARRAY(uint32_t, 7, 8, 9);
    void *out = on_device(NULL, 3 * sizeof(uint32_t));
    ups_plan table;
    assert_ok(ups_plan_hash(&table, device, &(ups_hash_desc){UPS_U32, .capacity = 9, .seed = 8}));
    hold_plan(table);
    for (int overwrites = 0; overwrites < 2; overwrites++) {
        const ups_hash_insert_args batch = {keys, keys, 3, .overwrites = overwrites};
        assert_ok(ups_hash_build(table, keys, keys, 1, NULL));
        const long before = read_books().launches;
        assert_ok(ups_hash_insert_with(table, &batch));
        const long launches = read_books().launches - before;
        assert_ok(ups_hash_build(table, keys, keys, 1, NULL));
        fail_call(launches, "cuLaunchKernelEx");
        assert_refused(ups_hash_insert_with(table, &batch), UPS_ERROR_DEVICE, "cuLaunchKernelEx");
        stop_failing();
        assert_refused(ups_hash_insert_with(table, &batch), UPS_ERROR_DEVICE, "ups_hash_build");
        assert_refused(ups_hash_size(table, NULL, NULL, NULL), UPS_ERROR_DEVICE, "lost");
        assert_ok(ups_hash_reserve(table, 9 + overwrites, NULL));
        assert_ok(ups_hash_build(table, NULL, NULL, 0, NULL));
        assert_ok(ups_hash_insert(table, keys, keys, 3, NULL));
        assert_ok(ups_hash_find(table, NULL, out, keys, 3, NULL));
        if (!is_fake())
            assert_holds(out, uint32_t, 7, 8, 9);
    }
}
#endif

static ups_status open_and_compile(void)
{
    static const ups_map_desc desc = {UPS_U8, .expression = "i"};
    ups_device *own;
    ups_plan plan = 0;
    ups_status status = ups_device_open(&own, device_name);
    if (status == UPS_OK) {
        spy_on(own);
        status = ups_plan_map(&plan, own, &desc);
    }
    if (status != UPS_OK)
        check_report(status);
    ups_plan_destroy(plan);
    ups_device_close(own);
    return status;
}

static int lowest_free_file(void)
{
    const int file = dup(STDERR_FILENO);
    close(file);
    return file;
}

/* The first round has an empty cache in every turn, and the second a full one. */
TEST(failures_in_opening_and_compiling_are_reported_and_survived)
{
    const char *temporary = new_directory();
    const int free_file = lowest_free_file();
    set_setting("TMPDIR", temporary);
    spy_on(device);
    subject = "a new device";
    for (int round = 0; round < 2; round++) {
        bool goes_on = true;
        for (turn = 1; goes_on; turn++) {
            if (round == 0)
                set_setting("UPSWEEP_CACHE_DIR", new_directory());
            const books before = begin_turn();
            open_and_compile();
            goes_on = check_books(before);
        }
        assert_false(was_reported);
        assert_true(turn > 5);
    }
    assert_int_equal(lowest_free_file(), free_file);
    assert_int_equal(rmdir(temporary), 0);
}

TEST(failures_of_the_c_compiler_are_reported_by_every_entry)
{
    skip_unless(!on_gpu());
    set_setting("UPSWEEP_CC", "false");
    size_t refusals = 0;
    for (const entry **which = catalogue; *which; which++) {
        const books before = read_books();
        trial t = {*which, .count = 1};
        assert_ok(ups_device_open(&t.device, "cpu"));
        const ups_status status = run_trial(&t);
        if (status != UPS_OK) {
            assert_refused(status, UPS_ERROR_COMPILE, "false rejected");
            refusals++;
        }
        end_trial(&t);
        assert_int_equal(read_books().blocks, before.blocks);
    }
    assert_true(refusals > 0 || getenv("STRESS_ENTRIES"));
}
