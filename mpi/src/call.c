#include "call.h"

#include "memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MESSAGE_BYTES = 4096 };

/* An extension of Open MPI and MPICH. Under another MPI its address is NULL. */
extern int ups_query_cuda_support(void) __asm__("MPIX_Query_cuda_support") __attribute__((weak));

void ups_mpi_word(const char *format, ...)
{
    char text[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ups_set_error(UPS_OK, text);
}

/* FNV-1a. */
void ups_mpi_note(ups_mpi_call *call, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        call->terms = (call->terms ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
}

void ups_mpi_note_text(ups_mpi_call *call, const char *text)
{
    ups_mpi_note(call, text ? text : "", text ? strlen(text) + 1 : 1);
}

ups_status ups_mpi_outcome(ups_mpi_call *call, int code)
{
    if (code == MPI_SUCCESS)
        return UPS_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, text, &length);
    call->is_over = true;
    return ups_fail(UPS_ERROR_DEVICE, "MPI failed: %s", text);
}

static ups_status spread_failure(ups_mpi_call *call, int root, ups_status status)
{
    struct {
        ups_status status;
        char message[MESSAGE_BYTES];
    } failure = {status, ""};
    snprintf(failure.message, sizeof failure.message, "%s", ups_last_error());
    call->is_over = true;
    UPS_TRY(ups_mpi_outcome(call, MPI_Bcast(&failure, sizeof failure, MPI_BYTE, root, call->comm)));
    return ups_fail(failure.status, "rank %d: %s", root, failure.message);
}

static ups_status roll_call(ups_mpi_call *call, ups_status status, uint64_t *most)
{
    enum { FAILED, HIGHEST_TERMS, LOWEST_TERMS, MOST, WORDS };
    if (call->ranks == 1)
        return status;
    const int64_t terms = (int64_t)(call->terms >> 1);
    const int64_t mine[WORDS] = {status == UPS_OK ? 0 : call->ranks - call->rank, terms, -terms,
                                 most ? (int64_t)*most : 0};
    int64_t all[WORDS];
    UPS_TRY(
        ups_mpi_outcome(call, MPI_Allreduce(mine, all, WORDS, MPI_INT64_T, MPI_MAX, call->comm)));
    if (all[FAILED] || status != UPS_OK)
        return spread_failure(call, call->ranks - (int)all[FAILED], status);
    if (most)
        *most = (uint64_t)all[MOST];
    call->is_over = all[HIGHEST_TERMS] != -all[LOWEST_TERMS];
    if (call->is_over)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "the ranks disagree: all must make the same call, with the same plan or "
                        "descriptor and the same settings");
    return UPS_OK;
}

ups_status ups_mpi_agree(ups_mpi_call *call, uint64_t *most)
{
    return roll_call(call, UPS_OK, most);
}

static ups_status join(ups_mpi_call *call, MPI_Comm comm)
{
    int has_started;
    int has_ended;
    int is_inter;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    if (!has_started || has_ended)
        return ups_fail(UPS_ERROR_UNAVAILABLE, "call this between MPI_Init and MPI_Finalize");
    if (comm == MPI_COMM_NULL)
        return ups_fail(UPS_ERROR_ARGUMENT, "`comm` is MPI_COMM_NULL");
    UPS_TRY(ups_mpi_outcome(call, MPI_Comm_test_inter(comm, &is_inter)));
    if (is_inter)
        return ups_fail(UPS_ERROR_ARGUMENT, "`comm` is an intercommunicator; merge it first");
    call->comm = comm;
    MPI_Comm_rank(comm, &call->rank);
    MPI_Comm_size(comm, &call->ranks);
    return UPS_OK;
}

ups_status ups_mpi_enter(const char *name, MPI_Comm comm, ups_mpi_step *step, const void *given)
{
    ups_mpi_call call = {0};
    UPS_TRY(join(&call, comm));
    ups_mpi_note_text(&call, name);
    const ups_status status = step(&call, given);
    return call.is_over ? status : roll_call(&call, status, NULL);
}

static void destroy_plan(void *state)
{
    ups_mpi_plan *plan = state;
    if (plan->destroy)
        plan->destroy(plan);
    for (size_t i = 0; i < UPS_MOST_CHILDREN; i++)
        ups_plan_destroy(plan->children[i]);
    ups_mpi_drop_scratch(plan);
    ups_device_close(plan->host);
    free(plan);
}

static ups_status settle_in(ups_mpi_call *call, ups_device *device)
{
    ups_mpi_plan *plan = call->plan;
    ups_device_info info;
    UPS_TRY(ups_device_describe(device, &info));
    UPS_TRY(ups_device_open(&plan->host, "cpu"));
    UPS_TRY(ups_device_set_threads(plan->host, 1));
    plan->device = plan->pools[UPS_DEVICE].device = device;
    plan->pools[UPS_HOST].device = plan->host;
    plan->on_gpu = info.kind != UPS_DEVICE_CPU;
    plan->rank = call->rank;
    plan->ranks = call->ranks;

    const char *direct = getenv("UPSWEEP_MPI_DIRECT");
    const char *buffer = getenv("UPSWEEP_MPI_BUFFER");
    if (plan->on_gpu && direct && *direct)
        plan->is_direct = strcmp(direct, "0") != 0;
    else
        plan->is_direct = !plan->on_gpu || (ups_query_cuda_support && ups_query_cuda_support());
    plan->buffer_bytes = buffer ? strtoull(buffer, NULL, 10) : 0;
    return UPS_OK;
}

static ups_status publish(ups_plan *handle, ups_mpi_plan *plan, const char *kind)
{
    ups_plan_info own;
    char summary[sizeof own.summary + 64];
    UPS_TRY(ups_plan_describe(plan->children[0], &own));
    const char *passage = plan->is_direct ? ", GPU memory direct" : ", GPU memory staged";
    snprintf(summary, sizeof summary, "rank %d of %d%s: %s", plan->rank, plan->ranks,
             plan->on_gpu ? passage : "", own.summary);
    return ups_plan_extension(handle, plan->device,
                              &(ups_extension_desc){.kind = kind,
                                                    .state = plan,
                                                    .destroy = destroy_plan,
                                                    .summary = summary,
                                                    .out_type = own.out_type,
                                                    .accumulator = own.accumulator});
}

typedef struct planning {
    ups_plan *handle;
    ups_device *device;
    const ups_mpi_class *class;
    const void *desc;
} planning;

static ups_status make_plan(ups_mpi_call *call, const void *given)
{
    const planning *asked = given;
    UPS_REQUIRE(asked->handle, "plan");
    UPS_REQUIRE(asked->device, "device");
    UPS_REQUIRE(asked->desc, "desc");
    call->plan = calloc(1, asked->class->size);
    if (!call->plan)
        return ups_fail(UPS_ERROR_MEMORY, "out of host memory");
    ups_status status = settle_in(call, asked->device);
    if (status == UPS_OK)
        status = asked->class->init(call, asked->desc);
    if (status == UPS_OK)
        status = publish(asked->handle, call->plan, asked->class->kind);
    if (status != UPS_OK) {
        destroy_plan(call->plan);
        return status;
    }
    call->plan->token = call->rank == 0 ? *asked->handle & INT64_MAX : 0;
    return ups_mpi_agree(call, &call->plan->token);
}

ups_status ups_mpi_enter_planning(ups_plan *plan, ups_device *device, const ups_mpi_class *class,
                                  const void *desc, MPI_Comm comm)
{
    if (plan)
        *plan = 0;
    const ups_status status =
        ups_mpi_enter(class->kind, comm, make_plan, &(planning){plan, device, class, desc});
    if (status != UPS_OK && plan) {
        ups_plan_destroy(*plan);
        *plan = 0;
    }
    return status;
}

typedef struct running {
    ups_plan handle;
    const char *kind;
    ups_stream stream;
    ups_mpi_step *run;
    const void *args;
    ups_mpi_call *call;
} running;

static ups_status run_awaited(ups_mpi_call *call, const running *asked)
{
    ups_device *device = call->plan->device;
    UPS_TRY(ups_stream_wait(device, call->stream));
    const ups_status status = asked->run(call, asked->args);
    /* Also after a failure, since the next call may use the scratch on another stream. */
    const ups_status waited = ups_stream_wait(device, call->stream);
    return status != UPS_OK ? status : waited;
}

static ups_status run_held(void *state, void *context, size_t *scratch_bytes)
{
    const running *asked = context;
    ups_mpi_call *call = asked->call;
    ups_mpi_plan *plan = call->plan = state;
    if (plan->rank != call->rank || plan->ranks != call->ranks)
        return ups_fail(UPS_ERROR_ARGUMENT, "the plan was made by rank %d of %d, not %d of %d",
                        plan->rank, plan->ranks, call->rank, call->ranks);
    /* Waiting could hang: another rank may have let the other thread in first. */
    if (atomic_exchange(&plan->is_busy, true))
        return ups_fail(UPS_ERROR_ARGUMENT, "another thread is running this plan; make one each");
    UPS_NOTE(call, plan->token);
    call->stream = asked->stream;
    const ups_status status =
        call->ranks == 1 ? asked->run(call, asked->args) : run_awaited(call, asked);
    *scratch_bytes = ups_mpi_bytes_held(plan);
    plan->is_busy = false;
    return status;
}

static ups_status run_plan(ups_mpi_call *call, const void *given)
{
    running asked = *(const running *)given;
    UPS_REQUIRE(asked.args, "args");
    asked.call = call;
    return ups_extension(asked.handle, asked.kind, run_held, &asked);
}

ups_status ups_mpi_enter_run(ups_plan plan, const ups_mpi_class *class, const char *name,
                             ups_stream stream, MPI_Comm comm, ups_mpi_step *run, const void *args)
{
    return ups_mpi_enter(name, comm, run_plan,
                         &(running){plan, class->kind, stream, run, args, NULL});
}
