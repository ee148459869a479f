/* A text plan's run on the CPU: its scratch, and the threads' shares of each step. */
#include "cpu/loan.h"
#include "cpu/parts.h"
#include "text/job.h"
#include "text/steps_simd.h"

enum { PARTS_PER_THREAD = 8 };

typedef struct shared_step {
    ups_step_loop *loop;
    const void *arguments;
    size_t units, parts;
} shared_step;

static void take_part(void *shared, size_t part)
{
    const shared_step *step = shared;
    step->loop(step->arguments, step->units * part / step->parts,
               step->units * (part + 1) / step->parts);
}

static ups_status take(ups_job *job, ups_text_step step, const void *arguments, size_t units,
                       const uint64_t *units_at, size_t unit_cost)
{
    const ups_cpu *cpu = (const ups_cpu *)job->plan->base.device;
    units = units_at ? *units_at : units;
    const size_t threads = (size_t)ups_cpu_threads_for(cpu, units * unit_cost);
    shared_step shared = {UPS_AT_LEVEL(cpu, ups_text_loops)->steps[step], arguments, units,
                          ups_min(units, threads > 1 ? threads * PARTS_PER_THREAD : 1)};
    ups_share_parts(cpu, threads, shared.parts, true, take_part, &shared);
    return UPS_OK;
}

static ups_status run(ups_text_plan *plan, const ups_request *request)
{
    UPS_LOAN(loan);
    UPS_TRY(ups_borrow_kept(&loan, &plan->base, request->workspace,
                            plan->base.class->workspace_size(&plan->base, request->count),
                            request->stream));
    uint64_t fault = UPS_FAULT_NONE;
    ups_job job = {
        .plan = plan,
        .stream = request->stream,
        .scratch = loan.memory,
        .fault = &fault,
        .is_direct = true,
        .result = {.memory = (void *)request->result.span.start},
    };
    UPS_TRY(request->work(&job, request->args));
    return fault == UPS_FAULT_NONE ? UPS_OK : ups_fail_fault((ups_fault)fault);
}

const ups_job_runner ups_cpu_runner = {NULL, NULL, run, take};
