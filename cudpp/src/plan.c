/* Instances, and the life of a plan. */
#include "plan.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

/* Also one that Upsweep cannot see, with a driver too old for it or a build for the CPU alone. */
static bool has_gpu(void)
{
    int gpus;
    if (ups_gpu_count(&gpus) == UPS_OK)
        return gpus > 0;
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    int (*start)(unsigned) = driver ? (int (*)(unsigned))dlsym(driver, "cuInit") : NULL;
    return start && start(0) == 0;
}

/* A program on a machine with a GPU passes device pointers, so the CPU is no fallback there. */
static ups_status open_device(ups_device **device)
{
    const char *named = getenv("UPSWEEP_DEVICE");
    const bool is_auto = !named || !*named || strcmp(named, "auto") == 0;
    if (!is_auto && strncmp(named, "cuda", strlen("cuda")) != 0)
        return ups_device_open(device, "auto");
    if (is_auto && !has_gpu())
        return ups_device_open(device, "cpu");
    const ups_status adopted = ups_device_adopt(device);
    return adopted == UPS_ERROR_UNAVAILABLE ? ups_device_open(device, is_auto ? "cuda" : "auto")
                                            : adopted;
}

CUDPPResult cudppCreate(CUDPPHandle *lib)
{
    CHECK(NEED(lib, 1));
    *lib = CUDPP_INVALID_HANDLE;
    ups_device *device;
    CHECK(open_device(&device));
    ups_set_error(UPS_OK, ""); /* The devices that were passed over are no failure. */
    const ups_status status = cudpp_make_on(lib, device, CUDPP_INSTANCE, NULL, NULL);
    ups_device_close(device);
    return cudpp_result_of(status);
}

CUDPPResult cudppDestroy(CUDPPHandle lib)
{
    return cudpp_destroy(lib, CUDPP_INSTANCE);
}

void cudpp_configure(cudpp_object *plan, CUDPPConfiguration config)
{
    static const ups_type types[] = {
        [CUDPP_CHAR] = CHAR_MIN < 0 ? UPS_I8 : UPS_U8,
        [CUDPP_UCHAR] = UPS_U8,
        [CUDPP_SHORT] = UPS_I16,
        [CUDPP_USHORT] = UPS_U16,
        [CUDPP_INT] = UPS_I32,
        [CUDPP_UINT] = UPS_U32,
        [CUDPP_FLOAT] = UPS_F32,
        [CUDPP_DOUBLE] = UPS_F64,
        [CUDPP_LONGLONG] = UPS_I64,
        [CUDPP_ULONGLONG] = UPS_U64,
    };
    plan->config = config;
    plan->type = (size_t)config.datatype < COUNT_OF(types) ? types[config.datatype] : UPS_DEFAULT;
}

ups_status cudpp_check_type(const cudpp_object *plan)
{
    return plan->type != UPS_DEFAULT ? UPS_OK : cudpp_refuse("the plan's datatype is invalid");
}

ups_status cudpp_check_pairs(const unsigned int *keys, const unsigned int *values, size_t count)
{
    TRY(NEED(keys, count));
    TRY(NEED(values, count));
    const uintptr_t a = (uintptr_t)keys;
    const uintptr_t b = (uintptr_t)values;
    if ((a < b ? b - a : a - b) / sizeof *keys < count)
        return cudpp_refuse("the keys and the values overlap");
    return UPS_OK;
}

typedef struct request {
    CUDPPConfiguration config;
    size_t count, rows, pitch;
} request;

static ups_status init(cudpp_object *plan, const void *given)
{
    static cudpp_planner *const planners[] = {
        [CUDPP_SCAN] = cudpp_plan_scan,
        [CUDPP_SEGMENTED_SCAN] = cudpp_plan_segmented_scan,
        [CUDPP_COMPACT] = cudpp_plan_compact,
        [CUDPP_REDUCE] = cudpp_plan_reduce,
        [CUDPP_SORT_RADIX] = cudpp_plan_radix_sort,
        [CUDPP_SORT_MERGE] = cudpp_plan_merge_sort,
        [CUDPP_SORT_STRING] = cudpp_plan_string_sort,
        [CUDPP_RAND_MD5] = cudpp_plan_random,
        [CUDPP_TRIDIAGONAL] = cudpp_plan_tridiagonal,
        [CUDPP_COMPRESS] = cudpp_plan_compress,
        [CUDPP_LISTRANK] = cudpp_plan_list_rank,
        [CUDPP_BWT] = cudpp_plan_bwt,
        [CUDPP_MTF] = cudpp_plan_move_to_front,
        [CUDPP_SA] = cudpp_plan_suffix_array,
        [CUDPP_MULTISPLIT] = cudpp_plan_multisplit,
    };
    const request *asked = given;
    const size_t algorithm = asked->config.algorithm;
    cudpp_configure(plan, asked->config);
    plan->count = asked->count;
    plan->rows = asked->rows;
    plan->pitch = asked->pitch;
    if (cudpp_has(plan, CUDPP_OPTION_FORWARD) && cudpp_has(plan, CUDPP_OPTION_BACKWARD))
        return cudpp_refuse("a plan cannot be both forward and backward");
    if (cudpp_has(plan, CUDPP_OPTION_EXCLUSIVE) && cudpp_has(plan, CUDPP_OPTION_INCLUSIVE))
        return cudpp_refuse("a plan cannot be both exclusive and inclusive");
    if (algorithm == CUDPP_SPMVMULT)
        return cudpp_refuse("a plan for CUDPP_SPMVMULT is made by cudppSparseMatrix");
    if (algorithm >= COUNT_OF(planners))
        return cudpp_refuse("the plan's algorithm is invalid");
    return planners[algorithm](plan);
}

CUDPPResult cudppPlan(CUDPPHandle lib, CUDPPHandle *plan, CUDPPConfiguration config, size_t n,
                      size_t rows, size_t rowPitch)
{
    return cudpp_result_of(
        cudpp_make(plan, lib, CUDPP_PLAN, init, &(request){config, n, rows, rowPitch}));
}

CUDPPResult cudppDestroyPlan(CUDPPHandle plan)
{
    HOLD(CHECK, held, plan, CUDPP_PLAN);
    if (held->config.algorithm == CUDPP_SPMVMULT)
        CHECK(cudpp_refuse("a sparse matrix is destroyed by cudppDestroySparseMatrix"));
    return cudpp_result_of(ups_plan_destroy(plan));
}

static ups_status set_stream(CUDPPHandle handle, const char *kind, ups_stream stream)
{
    HOLD(TRY, object, handle, kind);
    object->stream = stream;
    return UPS_OK;
}

CUDPPResult cudppSetStream(CUDPPHandle plan, struct CUstream_st *stream)
{
    const ups_status status = set_stream(plan, CUDPP_PLAN, stream);
    return cudpp_result_of(status == UPS_OK ? UPS_OK : set_stream(plan, CUDPP_TABLE, stream));
}
