/*
 * Many threads make, run and destroy plans of every kind for STRESS_SECONDS, on streams of their
 * own, beside a kernel that holds most of the GPU.
 */
#include "../c/cuda_calls.h"
#include "catalogue.h"
#include "spies.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { COUNTS = 4, STREAMS = 3, HOG_MILLISECONDS = 3, PATIENCE_SECONDS = 240, SHORT_SECONDS = 10 };

static size_t entry_count, count_choices;
static trial references[MOST_ENTRIES][COUNTS];
static _Atomic ups_plan common_plans[MOST_ENTRIES]; /* Which any thread runs or destroys. */
static bool has_real_gpu;
static double halfway, deadline;
static atomic_size_t next_entry, trials, halfway_bytes;

static size_t resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    assert_true(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtoul(strchr(line, ' '), NULL, 10) * (size_t)getpagesize();
}

/* Each entry also runs once on the device, so that the time goes to more than compiling. */
static void prepare_entries(size_t thread)
{
    (void)thread;
    for (size_t index; (index = next_entry++) < entry_count;) {
        const size_t full = catalogue[index]->count;
        const size_t counts[COUNTS] = {full / 300 + 1, full / 7, full, 3 * full + 1};
        for (size_t i = 0; i < count_choices; i++)
            references[index][i] = reference_trial(catalogue[index], counts[i]);
        trial t = {catalogue[index], device, counts[0]};
        assert_runs(&t);
        end_trial(&t);
    }
}

static void run_and_check(trial *t, const trial *reference)
{
    assert_runs(t);
    assert_true(agrees(t, reference));
}

/* One thread at a time: the test's own calls on graphs are not allowed during another's capture. */
static void replay_and_check(trial *t, const trial *reference)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    size_t nodes;
    if (pthread_mutex_trylock(&turn) != 0)
        return;
    begin_capture(t->stream);
    assert_runs(t);
    void *graph = end_capture(t->stream, &nodes);
    for (int i = 0; i < 2; i++) {
        spoil_outputs(t);
        replay(graph, t->stream);
        assert_true(agrees(t, reference));
    }
    destroy_graph(graph);
    pthread_mutex_unlock(&turn);
}

static void use_own_plan(trial *t, const trial *reference, ups_stream other, bool may_capture)
{
    run_and_check(t, reference);
    t->stream = other;
    if (may_capture && has_real_gpu && !t->entry->waits) {
        replay_and_check(t, reference);
    } else {
        spoil_outputs(t);
        run_and_check(t, reference);
    }
}

/* Another thread may destroy the plan at any moment, which must be all that goes wrong. */
static void use_common_plan(trial *t, const trial *reference, _Atomic ups_plan *common, bool ends)
{
    const ups_plan found = t->plan = *common;
    const ups_status status = run_trial(t);
    const ups_plan used = t->plan;
    t->plan = 0;
    if (status == UPS_OK)
        assert_true(agrees(t, reference));
    else
        assert_refused(status, UPS_ERROR_HANDLE, "not a live plan");
    if (!found || ends)
        assert_ok(ups_plan_destroy(atomic_exchange(common, found ? 0 : used)));
}

static void look_at_other_plans(void)
{
    ups_plan plans[16];
    size_t live;
    assert_ok(ups_live_plans(plans, COUNT_OF(plans), &live));
    for (size_t i = 0; i < live && i < COUNT_OF(plans); i++) {
        ups_plan_info info;
        const ups_status status = ups_plan_describe(plans[i], &info);
        assert_true(status == UPS_ERROR_HANDLE || (status == UPS_OK && info.summary[0]));
    }
}

static void churn(size_t thread)
{
    ups_stream streams[STREAMS];
    for (size_t i = 0; i < STREAMS; i++)
        assert_ok(ups_stream_create(device, &streams[i]));
    for (uint64_t dice = scramble(thread + 1); now() < deadline; dice = scramble(dice), trials++) {
        const size_t index = (dice >> 32) % entry_count;
        const trial *reference = &references[index][(dice >> 16) % count_choices];
        trial t = {reference->entry, device, reference->count, streams[dice & 1]};
        if (has_real_gpu && thread == 0)
            hog_gpu(streams[2], HOG_MILLISECONDS);
        if (dice & 2 && !t.entry->holds_data)
            use_common_plan(&t, reference, &common_plans[index], (dice >> 8) % 4 == 0);
        else
            use_own_plan(&t, reference, streams[~dice & 1], dice & 4);
        end_trial(&t);
        look_at_other_plans();
        if (thread == 0 && now() < halfway && resident_bytes() > halfway_bytes)
            halfway_bytes = resident_bytes();
    }
    for (size_t i = 0; i < STREAMS; i++) {
        assert_ok(ups_stream_wait(device, streams[i]));
        assert_ok(ups_stream_destroy(device, streams[i]));
    }
}

static void make_tables_or_list_them(size_t thread)
{
    for (int turn = 0; turn < 300; turn++) {
        ups_plan plans[64];
        size_t live = 0;
        ups_plan_info info;
        if (thread % 2) {
            assert_ok(ups_plan_hash(plans, device, &(ups_hash_desc){UPS_U32, .capacity = FEW}));
            assert_ok(ups_plan_destroy(plans[0]));
        } else {
            assert_ok(ups_live_plans(plans, COUNT_OF(plans), &live));
            sched_yield();
        }
        for (size_t i = 0; i < live && i < COUNT_OF(plans); i++)
            if (ups_plan_describe(plans[i], &info) == UPS_OK)
                assert_string_equal(info.kind, "hash");
    }
}

TEST(soak_never_lists_the_children_of_a_plan_in_the_making)
{
    skip_unless(is_fake());
    on_threads(make_tables_or_list_them);
}

TEST(soak_gives_right_results_and_keeps_no_memory)
{
    const size_t seconds = number_setting("STRESS_SECONDS", 1);
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    has_real_gpu = on_gpu() && !strstr(info.model, "make-believe");
    count_choices = number_setting("STRESS_COUNTS", seconds < SHORT_SECONDS ? COUNTS / 2 : COUNTS);
    assert_in_range(count_choices, 1, COUNTS);
    while (catalogue[entry_count])
        entry_count++;
    if (has_real_gpu) /* Loading it is not allowed during another thread's capture. */
        hog_gpu(new_stream(), 0);
    spy_on(device);
    forget_modules(device);
    const books before = read_books();

    alarm((unsigned)seconds + PATIENCE_SECONDS); /* A hang ends the process. */
    on_threads(prepare_entries);
    halfway = now() + (double)seconds / 2;
    deadline = now() + (double)seconds;
    on_threads(churn);
    const size_t last_bytes = resident_bytes();
    for (size_t index = 0; index < entry_count; index++) {
        assert_ok(ups_plan_destroy(common_plans[index]));
        for (size_t i = 0; i < count_choices; i++)
            end_trial(&references[index][i]);
    }
    alarm(0);

    forget_modules(device);
    const books after = read_books();
    printf("%zu trials; resident: at most %zu MiB in the first half, and %zu MiB at the end\n",
           (size_t)trials, (size_t)halfway_bytes >> 20, last_bytes >> 20);
    assert_int_equal(after.blocks, before.blocks);
    assert_int_equal(after.handles, before.handles);
    assert_int_equal(after.contexts, before.contexts);
    assert_true(seconds < SHORT_SECONDS || last_bytes < halfway_bytes + halfway_bytes / 2);
}
