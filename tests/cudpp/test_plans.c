/* Instances, plans and result codes. */
#include "../c/cuda_calls.h"
#include "fixture.h"

#include <pthread.h>

enum { PLANNED = 4, ARRAYS = 7 };

_Static_assert(CUDPP_ERROR_INSUFFICIENT_RESOURCES == 4 && CUDPP_ERROR_UNKNOWN == 9999, "");
_Static_assert(CUDPP_FLOAT == 6 && CUDPP_LONGLONG == 8 && CUDPP_DATATYPE_INVALID == 10, "");
_Static_assert(CUDPP_MIN == 2 && CUDPP_OPERATOR_INVALID == 4 && PAIRS == 0x40, "");
_Static_assert(CUDPP_SPMVMULT == 7 && CUDPP_LISTRANK == 11 && CUDPP_ALGORITHM_INVALID == 16, "");
_Static_assert(CUDPP_DEFAULT_BUCKET_MAPPER == 2 && CUDPP_INVALID_HASH_TABLE == 3, "");
_Static_assert(sizeof(CUDPPConfiguration) == 20 && CUDPP_INVALID_HANDLE == 0xC0DABAD1, "");

/* Each call that takes a plan: its algorithm, how many arrays it needs, and its use of those. */
#define CALLS(X)                                                                                   \
    X(SCAN, 2, cudppScan(plan, a[0], a[1], n))                                                     \
    X(SCAN, 2, cudppMultiScan(plan, a[0], a[1], n, 1))                                             \
    X(SEGMENTED_SCAN, 3, cudppSegmentedScan(plan, a[0], a[1], a[2], n))                            \
    X(COMPACT, 4, cudppCompact(plan, a[3], a[0], a[1], a[2], n))                                   \
    X(REDUCE, 2, cudppReduce(plan, a[0], a[1], n))                                                 \
    X(SORT_RADIX, 2, cudppRadixSort(plan, a[0], a[1], n))                                          \
    X(SORT_MERGE, 1, cudppMergeSort(plan, a[0], a[1], n))                                          \
    X(SORT_STRING, 2, cudppStringSort(plan, a[0], a[1], 0, n, n))                                  \
    X(SORT_STRING, 3, cudppStringSortAligned(plan, a[0], a[1], a[2], n, n))                        \
    X(SPMVMULT, 2, cudppSparseMatrixVectorMultiply(plan, a[0], a[1]))                              \
    X(SPMVMULT, 0, cudppDestroySparseMatrix(plan))                                                 \
    X(RAND_MD5, 1, cudppRand(plan, a[0], n))                                                       \
    X(RAND_MD5, 0, cudppRandSeed(plan, 1))                                                         \
    X(TRIDIAGONAL, 5, cudppTridiagonal(plan, a[0], a[1], a[2], a[3], a[4], (int)n, 1))             \
    X(COMPRESS, 6, cudppCompress(plan, a[0], a[1], NULL, a[2], a[3], a[4], a[5], n))               \
    X(LISTRANK, 3, cudppListRank(plan, a[0], a[1], a[2], 0, n))                                    \
    X(BWT, 3, cudppBurrowsWheelerTransform(plan, a[0], a[1], a[2], n))                             \
    X(MTF, 2, cudppMoveToFrontTransform(plan, a[0], a[1], n))                                      \
    X(SA, 2, cudppSuffixArray(plan, a[0], a[1], n))                                                \
    X(MULTISPLIT, 1, cudppMultiSplit(plan, a[0], NULL, n, 1))                                      \
    X(MULTISPLIT, 1, cudppMultiSplitCustomBucketMapper(plan, a[0], NULL, n, 1, NULL))

#define DESCRIBE(algorithm, arrays, call) {CUDPP_##algorithm, arrays},
static const struct {
    CUDPPAlgorithm algorithm;
    size_t arrays;
} calls[] = {CALLS(DESCRIBE)};

static CUDPPResult make_call(size_t which, CUDPPHandle plan, void *const *a, size_t n)
{
#define MAKE(algorithm, arrays, call)                                                              \
    if (which-- == 0)                                                                              \
        return call;
    CALLS(MAKE)
    return CUDPP_ERROR_UNKNOWN;
}

static CUDPPHandle plan_for(CUDPPHandle lib, CUDPPAlgorithm algorithm)
{
    const bool takes_bytes =
        algorithm == CUDPP_COMPRESS || (algorithm >= CUDPP_BWT && algorithm <= CUDPP_SA);
    const CUDPPConfiguration config = {algorithm, CUDPP_ADD,
                                       takes_bytes ? CUDPP_UCHAR : CUDPP_FLOAT};
    if (algorithm != CUDPP_SPMVMULT)
        return plan_in(lib, config, PLANNED, 1, 0);
    CUDPPHandle matrix;
    const unsigned zero = 0;
    assert_success(cudppSparseMatrix(lib, &matrix, config, 1, 1, &(float){2}, &zero, &zero));
    return hold_plan(matrix);
}

static void make_arrays(void **arrays)
{
    for (size_t i = 0; i < ARRAYS; i++)
        arrays[i] = on_device(on_host(8192), 8192);
}

TEST(every_call_refuses_a_bad_handle)
{
    void *arrays[ARRAYS] = {0};
    const CUDPPHandle lib = new_instance();
    const CUDPPHandle stale = plan_for(lib, CUDPP_SCAN);
    assert_success(cudppDestroyPlan(stale));
    const CUDPPHandle bad[] = {
        0, CUDPP_INVALID_HANDLE, 12345, stale, lib, scan_plan((ups_scan_desc){UPS_F32})};
    for (const CUDPPHandle *handle = bad; handle < bad + COUNT_OF(bad); handle++) {
        for (size_t i = 0; i < COUNT_OF(calls); i++)
            assert_gives(make_call(i, *handle, arrays, 1), CUDPP_ERROR_INVALID_HANDLE);
        assert_gives(cudppDestroyPlan(*handle), CUDPP_ERROR_INVALID_HANDLE);
        assert_gives(cudppSetStream(*handle, NULL), CUDPP_ERROR_INVALID_HANDLE);
        if (*handle == lib)
            continue;
        CUDPPHandle plan = 0;
        assert_gives(cudppPlan(*handle, &plan, (CUDPPConfiguration){0}, 1, 1, 0),
                     CUDPP_ERROR_INVALID_HANDLE);
        assert_true(plan == CUDPP_INVALID_HANDLE);
        assert_gives(cudppDestroy(*handle), CUDPP_ERROR_INVALID_HANDLE);
    }
}

static void check_calls(CUDPPAlgorithm algorithm)
{
    void *arrays[ARRAYS];
    make_arrays(arrays);
    const CUDPPHandle plan = plan_for(new_instance(), algorithm);
    const bool may_exceed = algorithm == CUDPP_SORT_RADIX || algorithm == CUDPP_RAND_MD5 ||
                            algorithm == CUDPP_REDUCE || algorithm == CUDPP_TRIDIAGONAL ||
                            algorithm == CUDPP_SPMVMULT;
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (calls[i].algorithm != algorithm)
            assert_gives(make_call(i, plan, arrays, 1), CUDPP_ERROR_INVALID_PLAN);
        if (calls[i].algorithm != algorithm || calls[i].arrays == 0)
            continue;
        assert_success(make_call(i, plan, arrays, 0));
        assert_success(make_call(i, plan, arrays, PLANNED));
        assert_gives(make_call(i, plan, arrays, PLANNED + 1),
                     may_exceed ? CUDPP_SUCCESS : CUDPP_ERROR_ILLEGAL_CONFIGURATION);
        for (size_t k = 0; k < calls[i].arrays; k++) {
            void *lacking[ARRAYS];
            memcpy(lacking, arrays, sizeof arrays);
            lacking[k] = NULL;
            assert_illegal(make_call(i, plan, lacking, PLANNED));
        }
        /* With no items, only a count or a total has somewhere to go. */
        const bool writes = algorithm == CUDPP_COMPACT || algorithm == CUDPP_REDUCE;
        if (algorithm != CUDPP_SPMVMULT)
            assert_success(make_call(i, plan, (void *[ARRAYS]){writes ? arrays[0] : NULL}, 0));
    }
    for (size_t i = 0; i < ARRAYS; i++)
        fetch(arrays[i]);
}

TEST(numeric_calls_check_their_plan_size_and_pointers)
{
    for (CUDPPAlgorithm algorithm = CUDPP_SCAN; algorithm <= CUDPP_SORT_MERGE; algorithm++)
        check_calls(algorithm);
    check_calls(CUDPP_MULTISPLIT);
}

TEST(other_calls_check_their_plan_size_and_pointers)
{
    for (CUDPPAlgorithm algorithm = CUDPP_SORT_STRING; algorithm <= CUDPP_SA; algorithm++)
        check_calls(algorithm);
}

static size_t live_plans(void)
{
    size_t count;
    assert_ok(ups_live_plans(NULL, 0, &count));
    return count;
}

static void assert_no_plan(CUDPPHandle lib, CUDPPConfiguration config, size_t n, size_t rows)
{
    const size_t live = live_plans();
    CUDPPHandle plan = 0;
    assert_illegal(cudppPlan(lib, &plan, config, n, rows, 0));
    assert_true(plan == CUDPP_INVALID_HANDLE);
    assert_int_equal(live_plans(), live);
}

TEST(illegal_configurations_make_no_plan)
{
    const CUDPPHandle lib = new_instance();
    for (CUDPPAlgorithm algorithm = CUDPP_SCAN; algorithm <= CUDPP_MULTISPLIT; algorithm++) {
        CUDPPConfiguration config = {algorithm, CUDPP_ADD, CUDPP_FLOAT, FORWARD | BACKWARD};
        assert_no_plan(lib, config, 1, 1);
        config.options = EXCLUSIVE | INCLUSIVE;
        assert_no_plan(lib, config, 1, 1);
        if (algorithm <= CUDPP_SORT_MERGE) {
            assert_no_plan(lib, (CUDPPConfiguration){algorithm, 0, CUDPP_DATATYPE_INVALID}, 1, 1);
            assert_no_plan(lib, (CUDPPConfiguration){algorithm, 0, CUDPP_FLOAT}, SIZE_MAX, 1);
        }
        if (algorithm <= CUDPP_REDUCE && algorithm != CUDPP_COMPACT)
            assert_no_plan(lib, (CUDPPConfiguration){algorithm, CUDPP_OPERATOR_INVALID}, 1, 1);
    }
    assert_no_plan(lib, (CUDPPConfiguration){CUDPP_COMPACT}, 1, 2);
    assert_no_plan(lib, (CUDPPConfiguration){CUDPP_SCAN, 0, CUDPP_FLOAT}, 4, (size_t)1 << 62);
    assert_no_plan(lib, (CUDPPConfiguration){CUDPP_MULTISPLIT}, 1, ((size_t)1 << 32) + 1);
    assert_no_plan(lib, (CUDPPConfiguration){CUDPP_TRIDIAGONAL, 0, CUDPP_INT}, 0, 0);
    assert_no_plan(lib, (CUDPPConfiguration){CUDPP_SPMVMULT, 0, CUDPP_FLOAT}, 1, 1);
    assert_no_plan(lib, (CUDPPConfiguration){CUDPP_ALGORITHM_INVALID}, 1, 1);
    assert_no_plan(lib, (CUDPPConfiguration){(CUDPPAlgorithm)-1}, 1, 1);
    assert_illegal(cudppPlan(lib, NULL, (CUDPPConfiguration){0}, 1, 1, 0));
    assert_illegal(cudppCreate(NULL));
}

TEST(plans_outlive_their_instance_and_leave_nothing)
{
    const size_t live = live_plans();
    const CUDPPHandle first = new_instance();
    const CUDPPHandle second = new_instance();
    const CUDPPConfiguration config = {CUDPP_SORT_RADIX, CUDPP_ADD, CUDPP_UINT, BACKWARD};
    const CUDPPHandle plans[] = {plan_in(first, config, 3, 1, 0), plan_in(second, config, 0, 1, 0)};
    assert_success(cudppDestroy(first));
    assert_gives(cudppDestroy(first), CUDPP_ERROR_INVALID_HANDLE);
    for (size_t i = 0; i < COUNT_OF(plans); i++) {
        unsigned *values = WORDS(7, 8, 9);
        assert_success(cudppRadixSort(plans[i], WORDS(1, 3, 2), values, 3));
        assert_success(cudppDestroyPlan(plans[i]));
        assert_words(values, 8, 9, 7);
    }
    assert_success(cudppDestroy(second));
    assert_int_equal(live_plans(), live);
}

typedef struct worker {
    pthread_t thread;
    CUDPPHandle lib;
    unsigned *words;
    int failures;
} worker;

static void *scan_with_new_plans(void *given)
{
    worker *own = given;
    const CUDPPConfiguration config = {CUDPP_SCAN, CUDPP_ADD, CUDPP_UINT};
    for (int i = 0; i < 20; i++) {
        CUDPPHandle plan;
        own->failures += cudppPlan(own->lib, &plan, config, 2, 1, 0) ||
                         cudppScan(plan, own->words, own->words, 2) || cudppDestroyPlan(plan);
    }
    return NULL;
}

TEST(threads_share_an_instance)
{
    const CUDPPHandle lib = new_instance();
    worker workers[4];
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        workers[i] = (worker){.lib = lib, .words = WORDS(3, 1)};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, scan_with_new_plans, &workers[i]),
                         0);
    }
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        pthread_join(workers[i].thread, NULL);
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        assert_int_equal(workers[i].failures, 0);
        assert_words(workers[i].words, 3, 61);
    }
}

TEST(the_setting_chooses_the_cpu_and_no_call_needs_a_compiler)
{
    void *arrays[ARRAYS];
    for (size_t i = 0; i < ARRAYS; i++)
        arrays[i] = on_host(8192);
    CUDPPHandle lib;
    set_setting("UPSWEEP_DEVICE", "neither");
    assert_illegal(cudppCreate(&lib));
    assert_true(lib == CUDPP_INVALID_HANDLE);
    set_setting("UPSWEEP_DEVICE", "cpu");
    set_setting("UPSWEEP_CC", "/no/such/compiler");
    assert_success(cudppCreate(&lib));
    hold_plan(lib);
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        assert_success(make_call(i, plan_for(lib, calls[i].algorithm), arrays, PLANNED));
}

TEST(a_machine_with_no_gpu_uses_the_cpu)
{
    int gpus;
    ups_gpu_count(&gpus);
    CUDPPHandle lib;
    ups_device_info info;
    set_setting("UPSWEEP_DEVICE", NULL);
    assert_success(cudppCreate(&lib));
    assert_ok(ups_device_describe(describe(hold_plan(lib)).device, &info));
    assert_int_equal(info.kind, gpus > 0 ? UPS_DEVICE_CUDA : UPS_DEVICE_CPU);
}

/* A capture would fail if any of the work went to the default stream. */
TEST(every_call_goes_to_the_stream_that_is_set)
{
    skip_unless(on_gpu());
    void *arrays[ARRAYS];
    ups_stream stream = new_stream();
    const CUDPPHandle lib = new_instance();
    make_arrays(arrays);
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (calls[i].arrays == 0 || calls[i].algorithm == CUDPP_MULTISPLIT)
            continue;
        const CUDPPHandle plan = plan_for(lib, calls[i].algorithm);
        assert_success(cudppSetStream(plan, stream));
        assert_success(make_call(i, plan, arrays, PLANNED));
        assert_ok(ups_stream_wait(device, stream));
        size_t nodes;
        begin_capture(stream);
        const CUDPPResult result = make_call(i, plan, arrays, PLANNED);
        destroy_graph(end_capture(stream, &nodes));
        assert_success(result);
        assert_true(nodes > 0);
    }
}

TEST(a_captured_split_replays)
{
    skip_unless(on_gpu());
    const CUDPPConfiguration config = {CUDPP_MULTISPLIT, .options = PAIRS};
    const CUDPPHandle plan = plan_in(new_instance(), config, 4, 3, 0);
    unsigned *keys = WORDS(2, 1, 0, 1);
    unsigned *values = counted_words(4);
    ups_stream stream = new_stream();
    size_t nodes;
    assert_success(cudppSetStream(plan, stream));
    begin_capture(stream);
    assert_success(cudppMultiSplit(plan, keys, values, 4, 3));
    void *graph = end_capture(stream, &nodes);
    assert_words(values, 0, 1, 2, 3);
    replay(graph, stream);
    assert_ok(ups_stream_wait(device, stream));
    destroy_graph(graph);
    assert_words(values, 2, 1, 3, 0);
}
