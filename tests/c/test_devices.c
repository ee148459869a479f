/* Opening devices, their memory, threads and forks. */
#include "cuda_calls.h"

#include <pthread.h>

static ups_device_info info_of(ups_device *opened)
{
    ups_device_info info;
    assert_ok(ups_device_describe(opened, &info));
    return info;
}

TEST(devices_open_by_name)
{
    static const char *const bad_names[] = {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "CPU"};
    ups_device *opened;
    for (size_t i = 0; i < COUNT_OF(bad_names); i++) {
        assert_refused(ups_device_open(&opened, bad_names[i]), UPS_ERROR_ARGUMENT, "\"cuda:N\"");
        assert_null(opened);
    }
    assert_refused(ups_device_open(&opened, "cuda:999"), UPS_ERROR_UNAVAILABLE, "");

    set_setting("UPSWEEP_DEVICE", "tpu");
    assert_refused(ups_device_open(&opened, "auto"), UPS_ERROR_ARGUMENT,
                   "UPSWEEP_DEVICE is \"tpu\"");
    set_setting("UPSWEEP_DEVICE", device_name);
    assert_ok(ups_device_open(&opened, NULL));
    assert_string_equal(info_of(opened).name, info_of(device).name);
    assert_true(info_of(opened).memory_bytes > 0 && info_of(opened).processors > 0);
    assert_ok(ups_device_close(opened));
}

TEST(devices_say_why_auto_passed_over_a_gpu)
{
    ups_device *opened;
    set_setting("UPSWEEP_DEVICE", NULL);
    assert_refused(ups_device_open(&opened, "earlier"), UPS_ERROR_ARGUMENT, "earlier");
    assert_ok(ups_device_open(&opened, "auto"));
    assert_non_null(strstr(ups_last_error(), "earlier"));
    const ups_device_info info = info_of(opened);
    assert_int_equal(info.passed_over[0] != '\0', info.kind == UPS_DEVICE_CPU);
    assert_ok(ups_device_close(opened));
}

TEST(devices_copy_and_refuse_what_they_cannot)
{
    enum { BYTES = 3000001 };
    const void *bytes = memset(on_host(BYTES), 7, BYTES - 5);
    char *first = on_device(bytes, BYTES);
    void *second = on_device(NULL, BYTES);
    assert_ok(ups_copy(device, second, first, BYTES, NULL));
    assert_memory_equal(fetch(second), bytes, BYTES);
    assert_refused(ups_copy(device, first + 1, first, 2, NULL), UPS_ERROR_ARGUMENT, "overlaps");
    assert_refused(ups_upload(device, NULL, bytes, 2, NULL), UPS_ERROR_ARGUMENT, "NULL");

    void *memory;
    assert_refused(ups_alloc(device, &memory, (size_t)1 << 60), UPS_ERROR_MEMORY, "bytes");
    assert_null(memory);
}

enum { WORKERS = 16, WORKER_ITEMS = 200000 };

typedef struct worker {
    ups_plan shared;
    const void *ones;
    void *out;
    bool passed;
} worker;

static bool totals_right(ups_plan plan, const worker *self, size_t count, ups_stream stream)
{
    uint32_t last = 0;
    return ups_scan(plan, self->out, self->ones, count, stream) == UPS_OK &&
           ups_download(device, &last, (uint32_t *)self->out + count - 1, sizeof last, stream) ==
               UPS_OK &&
           last == count;
}

static void *work(void *context)
{
    worker *self = context;
    ups_plan own = 0;
    ups_stream stream = NULL;
    bool passed = ups_stream_create(device, &stream) == UPS_OK &&
                  ups_plan_scan(&own, device, &(ups_scan_desc){UPS_U32, .capacity = 1}) == UPS_OK;
    for (size_t round = 0; round < 20 && passed; round++)
        passed =
            totals_right(round % 4 ? self->shared : own, self, WORKER_ITEMS - 9000 * round, stream);
    passed =
        ups_plan_destroy(own) == UPS_OK && ups_stream_destroy(device, stream) == UPS_OK && passed;
    self->passed = passed && (!on_gpu() || current_context() == NULL);
    return NULL;
}

TEST(devices_serve_fresh_threads_with_own_and_shared_plans)
{
    const ups_plan shared = scan_plan((ups_scan_desc){UPS_U32, .capacity = 1});
    const void *ones = filled(&(uint32_t){1}, sizeof(uint32_t), WORKER_ITEMS);
    worker workers[WORKERS];
    pthread_t threads[WORKERS];
    if (on_gpu())
        current_context(); /* Loads the driver's functions before the threads race for them. */
    for (int i = 0; i < WORKERS; i++)
        workers[i] =
            (worker){shared, ones, on_device(NULL, WORKER_ITEMS * sizeof(uint32_t)), false};
    for (int i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < WORKERS; i++)
        assert_true(workers[i].passed);
}

static bool run_after_fork(void *context)
{
    const worker *self = context;
    if (!on_gpu())
        return totals_right(self->shared, self, WORKER_ITEMS, NULL);
    ups_device *again;
    return ups_scan(self->shared, self->out, self->ones, 1, NULL) == UPS_ERROR_UNAVAILABLE &&
           strstr(ups_last_error(), "fork") && ups_plan_destroy(self->shared) == UPS_OK &&
           ups_device_open(&again, "cuda") == UPS_ERROR_UNAVAILABLE;
}

TEST(devices_survive_a_fork)
{
    assert_ok(ups_device_set_threads(device, 4));
    worker self = {scan_plan((ups_scan_desc){.type = UPS_U32}),
                   filled(&(uint32_t){1}, sizeof(uint32_t), WORKER_ITEMS),
                   on_device(NULL, WORKER_ITEMS * sizeof(uint32_t)), false};
    assert_true(totals_right(self.shared, &self, WORKER_ITEMS, NULL));
    assert_true(passes_in_child(run_after_fork, &self));
    assert_true(totals_right(self.shared, &self, WORKER_ITEMS, NULL));
}

TEST(devices_start_no_more_threads_than_a_system_can)
{
    skip_unless(!on_gpu());
    ups_device_info info;
    assert_ok(ups_device_set_threads(device, INT32_MAX));
    assert_ok(ups_device_describe(device, &info));
    assert_int_equal(info.processors, 1024);
}

TEST(devices_adopt_the_callers_context)
{
    skip_unless(on_gpu());
    ups_device *adopted;
    assert_refused(ups_device_adopt(&adopted), UPS_ERROR_UNAVAILABLE, "no current CUDA context");
    void *context = push_new_context();
    assert_ok(ups_device_adopt(&adopted));
    ups_plan plan;
    void *array;
    int32_t sum = 0;
    assert_ok(ups_plan_reduce(&plan, adopted, &(ups_reduce_desc){.type = UPS_I32}));
    assert_ok(ups_alloc(adopted, &array, 2 * sizeof sum));
    assert_ok(ups_upload(adopted, array, (int32_t[]){3, 4}, 2 * sizeof sum, NULL));
    assert_ok(ups_reduce(plan, &sum, array, 2, NULL));
    assert_int_equal(sum, 7);

    /* A plan on the primary context leaves the caller's own one current. */
    assert_ok(ups_reduce(reduce_plan((ups_reduce_desc){.type = UPS_I32}), &sum, ARRAY(int32_t, 5),
                         1, NULL));
    assert_int_equal(sum, 5);
    assert_ptr_equal(current_context(), context);
    assert_ok(ups_free(adopted, array));
    assert_ok(ups_plan_destroy(plan));
    assert_ok(ups_device_close(adopted));
    destroy_context(context);
}
