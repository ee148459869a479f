#define CUDPP_INTERFACE_1_1
#include <cudpp.h>

#include "../c/cuda_calls.h"
#include "../c/keys.h"
#include "generator.h"
#include "results.h"

#include <limits.h>

_Static_assert(CUDPP_INT == 2 && CUDPP_FLOAT == 4 && sizeof(CUDPPConfiguration) == 16, "");
_Static_assert(CUDPP_SORT_RADIX == 4 && CUDPP_SPMVMULT == 5 && CUDPP_ALGORITHM_INVALID == 7, "");

static CUDPPHandle old_plan(CUDPPConfiguration config, size_t n, size_t rows, size_t pitch)
{
    CUDPPHandle plan;
    set_setting("UPSWEEP_DEVICE", device_name);
    assert_success(cudppPlan(&plan, config, n, rows, pitch));
    return hold_plan(plan);
}

TEST(old_scans_take_the_old_numbers)
{
    CUDPPConfiguration config = {CUDPP_SCAN, CUDPP_MAX, CUDPP_INT, CUDPP_OPTION_EXCLUSIVE};
    int *numbers = ARRAY(int, -3, 5, -7, 1);
    assert_success(cudppScan(old_plan(config, 4, 1, 0), numbers, numbers, 4));
    assert_holds(numbers, int, INT_MIN, -3, 5, 5);

    config = (CUDPPConfiguration){CUDPP_SCAN, CUDPP_MULTIPLY, CUDPP_FLOAT};
    float *rows = ARRAY(float, 0.5F, 3, 9, 2, 4);
    assert_success(cudppMultiScan(old_plan(config, 2, 2, 3), rows, rows, 2, 2));
    assert_holds(rows, float, 0.5F, 1.5F, 9, 2, 8);

    config = (CUDPPConfiguration){CUDPP_SEGMENTED_SCAN, CUDPP_MIN, CUDPP_UINT};
    unsigned *words = WORDS(UINT_MAX, 2, 8, 9);
    const unsigned *flags = WORDS(0, 0, 1, 0);
    assert_success(cudppSegmentedScan(old_plan(config, 4, 1, 0), words, words, flags, 4));
    assert_words(words, UINT_MAX, 2, 8, 8);

    config = (CUDPPConfiguration){CUDPP_COMPACT, CUDPP_ADD, CUDPP_CHAR, CUDPP_OPTION_BACKWARD};
    char *out = on_device(NULL, 2);
    size_t *kept = on_device(NULL, sizeof *kept);
    assert_success(cudppCompact(old_plan(config, 4, 1, 0), out, kept, on_device("abcd", 4),
                                WORDS(1, 0, 1, 0), 4));
    assert_holds(out, char, 'c', 'a');
    assert_holds(kept, size_t, 2);
}

TEST(old_random_words_are_the_same)
{
    const CUDPPHandle plan = old_plan((CUDPPConfiguration){CUDPP_RAND_MD5}, 2, 1, 0);
    unsigned *out = on_device(NULL, 2 * sizeof *out);
    assert_success(cudppRandSeed(plan, 5));
    assert_success(cudppRand(plan, out, 2));
    assert_words(out, generated_word(5, 2, 0), generated_word(5, 2, 1));
}

TEST(old_matrices_multiply_and_either_call_destroys_them)
{
    const CUDPPConfiguration config = {CUDPP_SPMVMULT, CUDPP_ADD, CUDPP_FLOAT};
    set_setting("UPSWEEP_DEVICE", device_name);
    for (int round = 0; round < 2; round++) {
        CUDPPHandle matrix;
        float *y = ARRAY(float, 10, 20);
        assert_success(cudppSparseMatrix(&matrix, config, 3, 2, (float[]){1, 2, 3},
                                         (unsigned[]){0, 2}, (unsigned[]){0, 2, 1}));
        assert_success(cudppSparseMatrixVectorMultiply(matrix, y, ARRAY(float, 1, 2, 3)));
        assert_holds(y, float, 17, 26);
        assert_success(round ? cudppDestroyPlan(matrix) : cudppDestroySparseMatrix(matrix));
    }
    assert_success(cudppDestroySparseMatrix(old_plan((CUDPPConfiguration){CUDPP_SCAN}, 1, 1, 0)));
}

static void check_old_sort(CUDPPHandle plan, ups_sort_desc desc, int keybits, size_t count)
{
    const size_t size = ups_type_size(desc.type);
    const char *given = random_keys(desc.type, UNIFORM, count, 0);
    const size_t *order = sorted_order(desc, given, (size_t[]){0, count}, 1);
    void *keys = often_shifted(size, given, count * size);
    unsigned *values = desc.value_bytes ? counted_words(count) : NULL;
    assert_success(cudppSort(plan, keys, values, keybits, count));
    assert_gathered(keys, given, size, order, count);
    if (values)
        assert_order(values, order, count);
}

TEST(old_sorts_order_integers_by_exactly_the_low_bits)
{
    CUDPPConfiguration config = {CUDPP_SORT_RADIX, CUDPP_ADD, CUDPP_UINT, CUDPP_OPTION_BACKWARD};
    const CUDPPHandle pairs = old_plan(config, 1500, 1, 0);
    config.options |= CUDPP_OPTION_KEYS_ONLY;
    const CUDPPHandle bare = old_plan(config, 1500, 1, 0);
    for (int bits = 32; bits >= 1; bits -= on_gpu() ? 25 : 1) {
        check_old_sort(pairs, (ups_sort_desc){UPS_U32, .value_bytes = 4, .end_bit = bits}, bits,
                       bits % 2 ? 1000 : 2001);
        check_old_sort(bare, (ups_sort_desc){UPS_U32, .end_bit = bits}, bits, 1025);
    }
    unsigned *keys = WORDS(2, 1);
    assert_illegal(cudppSort(bare, keys, NULL, 0, 2));
    assert_illegal(cudppSort(bare, keys, NULL, 33, 2));
    assert_illegal(cudppSort(pairs, keys, NULL, 32, 2));
    assert_words(keys, 2, 1);
}

TEST(old_sorts_order_other_keys_whole)
{
    CUDPPConfiguration config = {CUDPP_SORT_RADIX, CUDPP_ADD, CUDPP_FLOAT};
    check_old_sort(old_plan(config, 2001, 1, 0), (ups_sort_desc){UPS_F32, .value_bytes = 4}, 12,
                   2001);
    if (on_gpu())
        return;
    config.datatype = CUDPP_INT;
    check_old_sort(old_plan(config, 99, 1, 0), (ups_sort_desc){UPS_I32, .value_bytes = 4}, 32, 99);
    config.datatype = CUDPP_UCHAR;
    check_old_sort(old_plan(config, 99, 1, 0), (ups_sort_desc){UPS_U8, .value_bytes = 4}, 32, 99);
}

TEST(old_calls_give_only_the_old_results)
{
    const CUDPPConfiguration scan = {CUDPP_SCAN, CUDPP_ADD, CUDPP_UINT};
    const CUDPPHandle stale = old_plan(scan, 2, 1, 0);
    const CUDPPHandle kept = old_plan(scan, 2, 1, 0);
    assert_success(cudppDestroyPlan(stale));
    const CUDPPHandle later = old_plan(scan, 2, 1, 0);
    unsigned *words = WORDS(1, 1);
    assert_true(later != kept && later != stale);
    assert_success(cudppSetStream(later, NULL));
    assert_success(cudppScan(kept, words, words, 2));
    assert_success(cudppScan(later, words, words, 2));

    const CUDPPHandle unknown[] = {stale, 0, CUDPP_INVALID_HANDLE};
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        assert_gives(cudppScan(unknown[i], words, words, 2), CUDPP_ERROR_UNKNOWN);
        assert_gives(cudppSort(unknown[i], words, words, 32, 2), CUDPP_ERROR_UNKNOWN);
        assert_gives(cudppDestroyPlan(unknown[i]), CUDPP_ERROR_INVALID_HANDLE);
        assert_gives(cudppDestroySparseMatrix(unknown[i]), CUDPP_ERROR_INVALID_HANDLE);
    }
    assert_illegal(cudppRand(kept, words, 2));
    assert_words(words, 1, 3);

    const CUDPPConfiguration illegal[] = {
        {CUDPP_REDUCE},
        {CUDPP_SPMVMULT},
        {CUDPP_ALGORITHM_INVALID},
        {CUDPP_SCAN, CUDPP_ADD, (CUDPPDatatype)(CUDPP_FLOAT + 1)},
        {CUDPP_SCAN, (CUDPPOperator)(CUDPP_MAX + 1)},
        {CUDPP_SORT_RADIX, .options = CUDPP_OPTION_FORWARD | CUDPP_OPTION_BACKWARD},
    };
    for (size_t i = 0; i < COUNT_OF(illegal); i++) {
        CUDPPHandle plan = 0;
        assert_illegal(cudppPlan(&plan, illegal[i], 1, 1, 0));
        assert_true(plan == CUDPP_INVALID_HANDLE);
    }
}

/* As LAMMPS bins its atoms, with a new plan whenever there are more of them. */
TEST(old_sorts_work_in_a_context_from_the_driver)
{
    const CUDPPConfiguration config = {CUDPP_SORT_RADIX, CUDPP_ADD, CUDPP_UINT,
                                       CUDPP_OPTION_KEY_VALUE_PAIRS};
    ups_device *const usual = device;
    void *context = on_gpu() ? push_new_context() : NULL;
    if (context)
        assert_ok(ups_device_adopt(&device));
    for (size_t atoms = 1000; atoms < 30000; atoms *= 5) {
        const CUDPPHandle plan = old_plan(config, atoms, 1, 0);
        const char *cells = random_keys(UPS_U32, FEW, atoms, 0);
        unsigned *ids = counted_words(atoms);
        assert_success(cudppSort(plan, on_device(cells, atoms * sizeof *ids), ids, 32, atoms));
        assert_order(ids, sorted_order((ups_sort_desc){UPS_U32}, cells, (size_t[]){0, atoms}, 1),
                     atoms);
        assert_success(cudppDestroyPlan(plan));
    }
    if (!context)
        return;
    assert_ptr_equal(current_context(), context);
    release_all();
    assert_ok(ups_device_close(device));
    device = usual;
    destroy_context(context);
}
