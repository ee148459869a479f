/* A text plan's run on a GPU: its scratch, and the launches of steps.cu. */
#include "cuda/run.h"
#include "text/job.h"

#include <stdlib.h>

enum { THREADS = 256, BLOCKS_PER_PROCESSOR = 8 };

typedef struct kernels {
    ups_kernel steps[UPS_STEP_KINDS];
    ups_scratch scratch;
} kernels;

static ups_status take(ups_job *job, ups_text_step step, const void *arguments, size_t units,
                       const uint64_t *units_at, size_t unit_cost)
{
    (void)unit_cost;
    const kernels *own = job->plan->kernels;
    ups_run *run = job->run;
    run->launch.count = units;
    run->launch.count_at = units_at;
    const size_t blocks = ups_min(ups_divide_up(units, THREADS / UPS_WARP),
                                  (size_t)run->gpu->device.processors * BLOCKS_PER_PROCESSOR);
    return ups_run_launch(run, &own->steps[step], blocks, 0, arguments);
}

static ups_status run(ups_text_plan *plan, const ups_request *request)
{
    kernels *own = plan->kernels;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &plan->base, &own->scratch, request->stream));
    UPS_TRY(ups_run_count(&run, request->count, NULL));
    for (const ups_array_use *use = request->arrays; use < request->arrays + UPS_MOST_ARRAYS; use++)
        if (use->span.bytes > 0)
            UPS_TRY(ups_gpu_check_array(run.gpu, use->span.name, use->span.start));
    ups_job job = {.plan = plan, .stream = request->stream, .fault = run.launch.fault, .run = &run};
    const ups_span given = request->given.span;
    const ups_span result = request->result.span;
    const void *on_host = NULL;
    UPS_TRY(ups_run_scalar(&run, given.name, given.start, &job.given_at, &on_host));
    UPS_TRY(ups_run_result(&run, result.name, (void *)result.start, result.bytes, &job.result));

    UPS_TRY(ups_run_claim(&run, request->workspace));
    job.scratch = run.launch.exchange.cells;
    const ups_status status = request->work(&job, request->args);
    if (status != UPS_OK && run.awaited_count > 0) {
        run.awaited_count = 0; /* No result will come. */
        ups_unlock(&own->scratch.mailbox_lock);
    }
    UPS_TRY(ups_run_finish(&run)); /* Whatever was launched uses the lane. */
    return status;
}

#define KERNEL_NAME(name, type) "ups_" #name "_kernel",

static ups_status init(ups_text_plan *plan)
{
    static const char *const names[] = {UPS_TEXT_STEPS(KERNEL_NAME)};
    kernels *own = plan->kernels = calloc(1, sizeof *own);
    if (!own)
        return ups_fail_memory();
    int cache_bytes = 0;
    UPS_TRY(UPS_CU(DeviceGetAttribute, &cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,
                   ((const ups_gpu *)plan->base.device)->handle));
    plan->cache_bytes = (size_t)cache_bytes;
    ups_program program = {.main_file = "text/steps.cu"};
    ups_program_define(&program, "UPS_THREADS", THREADS);
    UPS_TRY(ups_kernel_load(&own->steps[0], &plan->base, &program, names[0], THREADS, 0));
    for (size_t step = 1; step < UPS_COUNT_OF(names); step++)
        UPS_TRY(ups_kernel_beside(&own->steps[step], &own->steps[0], &plan->base, names[step]));
    return ups_scratch_init_bulk(&own->scratch, &plan->base);
}

static void destroy(ups_text_plan *plan)
{
    kernels *own = plan->kernels;
    ups_scratch_destroy(&own->scratch, &plan->base);
    ups_kernel_destroy(&own->steps[0], plan->base.device);
    free(own);
}

const ups_job_runner ups_cuda_runner = {init, destroy, run, take};
