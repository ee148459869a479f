/* The GPU's side with no GPU. The driver starts once in a process, so each case runs in a child. */
#include "../../cudpp/src/steps.h"
#include "../fake/fake.h"
#include "fixture.h"

static bool finds_nvrtc(void *context)
{
    (void)context;
    return ups_device_open(&device, "cuda") == UPS_OK;
}

/* The map's own test covers each chip, and the steps' text is the same for all. */
static bool compiles_steps(void *context)
{
#define LIST_STEP(name, ...) {#name, &cudpp_##name},
    static const struct {
        const char *name;
        const cudpp_step *step;
    } steps[] = {CUDPP_STEPS(LIST_STEP)};
    static cudpp_object plan = {.on_gpu = true};
    (void)context;
    assert_ok(ups_device_open(&plan.device, "cuda"));
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (!strstr(steps[i].name, "custom"))
            assert_ok(cudpp_ready_step(&plan, steps[i].step));
    return plan.part_count > 0;
}

TEST(steps_compile)
{
    skip_unless(passes_in_child(finds_nvrtc, NULL));
    assert_true(passes_in_child(compiles_steps, NULL));
}

static void use_fake_nvrtc(void)
{
    set_setting("UPSWEEP_DEVICE", NULL);
    set_setting("UPSWEEP_NVRTC", FAKE_NVRTC);
    set_setting("FAKE_NVRTC_VERSION", "1300");
    set_setting("UPSWEEP_CACHE_DIR", new_directory());
}

/* A table stands in for the algorithm that has no plan. */
static CUDPPResult live_once(CUDPPAlgorithm algorithm)
{
    const CUDPPConfiguration config = {algorithm, CUDPP_ADD, CUDPP_FLOAT, BACKWARD};
    const CUDPPHashTableConfig table = {CUDPP_MULTIVALUE_HASH_TABLE, 9, 2};
    CUDPPHandle lib;
    CUDPPHandle made;
    CUDPPResult result = cudppCreate(&lib);
    if (result != CUDPP_SUCCESS)
        return result;
    result = algorithm == CUDPP_SPMVMULT
                 ? cudppHashTable(lib, &made, &table)
                 : cudppPlan(lib, &made, config, 9, algorithm == CUDPP_COMPACT ? 1 : 3, 9);
    if (result == CUDPP_SUCCESS)
        assert_ok(ups_plan_destroy(made));
    else
        assert_true(made == CUDPP_INVALID_HANDLE);
    assert_success(cudppDestroy(lib));
    return result;
}

static bool survives_each_shortage(void *context)
{
    (void)context;
    for (CUDPPAlgorithm algorithm = CUDPP_SCAN; algorithm <= CUDPP_MULTISPLIT; algorithm++) {
        int shortages = 0;
        for (int at = 1; at == 1 || fake_gpu.fail_in == 0; at++) {
            fake_gpu.fail_in = at;
            const CUDPPResult result = live_once(algorithm);
            shortages += result == CUDPP_ERROR_INSUFFICIENT_RESOURCES;
            if (result != CUDPP_ERROR_INSUFFICIENT_RESOURCES)
                assert_success(result);
            assert_int_equal(fake_gpu.held, 0);
        }
        assert_true(shortages > 4);
    }
    return fake_gpu.context_depth == 0;
}

TEST(a_lack_of_memory_is_returned_and_leaks_nothing)
{
    use_fake_nvrtc();
    assert_true(passes_in_child(survives_each_shortage, NULL));
}

static bool sorts_by_every_terminator(void *context)
{
    (void)context;
    device_name = "auto";
    const CUDPPHandle plan = new_plan(CUDPP_SORT_STRING, 0, 0, 1);
    void *memory;
    assert_ok(ups_alloc(describe(plan).device, &memory, 3 * sizeof(unsigned)));
    unsigned *words = memory;
    for (int end = 0; end <= UINT8_MAX; end++)
        assert_success(cudppStringSort(plan, memory, words + 1, (unsigned char)end, 1, 1));
    return cudppStringSortAligned(plan, words + 2, words + 1, words, 1, 1) == CUDPP_SUCCESS;
}

TEST(one_plan_serves_every_kind_of_string_sort)
{
    use_fake_nvrtc();
    assert_true(passes_in_child(sorts_by_every_terminator, NULL));
}

static bool refuses_the_gpu(void *context)
{
    CUDPPHandle lib;
    fake_gpu.chip = *(int *)context;
    return cudppCreate(&lib) == CUDPP_ERROR_UNKNOWN && lib == CUDPP_INVALID_HANDLE;
}

/* The program's pointers would be the GPU's, so the CPU must not take over. */
TEST(a_gpu_that_cannot_be_used_is_an_error)
{
    use_fake_nvrtc();
    assert_true(passes_in_child(refuses_the_gpu, &(int){35}));
    set_setting("UPSWEEP_NVRTC", "/no/such/libnvrtc.so");
    assert_true(passes_in_child(refuses_the_gpu, &(int){90}));
}

static bool reports_a_reset(void *context)
{
    (void)context;
    device_name = "auto";
    const CUDPPHandle plan = new_plan(CUDPP_RAND_MD5, 0, 0, 4);
    void *out;
    assert_ok(ups_alloc(describe(plan).device, &out, 16));
    assert_success(cudppRand(plan, out, 4));
    fake_gpu.context_id++;
    return cudppRand(plan, out, 4) == CUDPP_ERROR_UNKNOWN &&
           cudppDestroyPlan(plan) == CUDPP_SUCCESS;
}

TEST(a_failure_of_the_device_is_returned)
{
    use_fake_nvrtc();
    assert_true(passes_in_child(reports_a_reset, NULL));
}
