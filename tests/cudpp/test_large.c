/* Sizes past each of CUDPP's limits. These skip on a device with too little memory. */
#include "fixture.h"
#include "generator.h"

#define PAST_SCANS ((size_t)67107840 + 1027)
#define PAST_SORTS ((size_t)2147450880 + 40001)
#define PAST_RAND  ((size_t)33554432 + 7)
#define SCRAMBLED  "(uint32_t)(i * 2654435761U)" /* Each word once. */

static void *arrays[8];
static size_t array_count;

static void begin(size_t gigabytes)
{
    ups_device_info info;
    assert_ok(ups_device_describe(device, &info));
    skip_unless(info.memory_bytes > gigabytes << 30);
}

static void end(void)
{
    while (array_count > 0)
        assert_ok(ups_free(device, arrays[--array_count]));
}

/* An array whose item `i` is that C text. It lasts until end(). */
static void *computed(ups_type type, size_t count, const char *item)
{
    void **array = &arrays[array_count++];
    assert_ok(ups_alloc(device, array, count * ups_type_size(type)));
    assert_ok(
        ups_map(map_plan((ups_map_desc){type, .expression = item}), *array, NULL, count, NULL));
    return *array;
}

/* `is_right` sees the item `x`, its index `i`, and the item `y` of an optional second array. */
static void assert_each(ups_type type, const void *array, const void *other, size_t count,
                        const char *is_right)
{
    const ups_reduce_desc desc = {type, UPS_U64, .op = UPS_DOT,
                                  .code = &(ups_code){.transform = is_right}};
    uint64_t right;
    assert_ok(
        ups_reduce_with(reduce_plan(desc),
                        &(ups_reduce_args){&right, array, count, .other = other ? other : array}));
    assert_int_equal(right, count);
}

TEST(large_scans_and_compactions)
{
    begin(2);
    const CUDPPHandle lib = new_instance();
    const unsigned *ones = computed(UPS_U32, PAST_SCANS, "1");
    const unsigned *flags = computed(UPS_U32, PAST_SCANS, "i % 1000 == 0");
    unsigned *out = computed(UPS_U32, PAST_SCANS, "0");
    unsigned *kept_items = computed(UPS_U32, PAST_SCANS / 1000 + 1, "1");
    size_t *kept = on_device(NULL, sizeof *kept);

    CUDPPConfiguration config = {CUDPP_SEGMENTED_SCAN, CUDPP_ADD, CUDPP_UINT, EXCLUSIVE};
    assert_success(
        cudppSegmentedScan(plan_in(lib, config, PAST_SCANS, 1, 0), out, ones, flags, PAST_SCANS));
    assert_each(UPS_U32, out, NULL, PAST_SCANS, "x == i % 1000");
    config.algorithm = CUDPP_SCAN;
    assert_success(cudppScan(plan_in(lib, config, PAST_SCANS, 1, 0), out, ones, PAST_SCANS));
    assert_each(UPS_U32, out, NULL, PAST_SCANS, "x == i");
    config.algorithm = CUDPP_COMPACT;
    assert_success(cudppCompact(plan_in(lib, config, PAST_SCANS, 1, 0), kept_items, kept, out,
                                flags, PAST_SCANS));
    assert_holds(kept, size_t, PAST_SCANS / 1000 + 1);
    assert_each(UPS_U32, kept_items, NULL, PAST_SCANS / 1000 + 1, "x == i * 1000");
    end();
}

TEST(large_radix_sorts)
{
    begin(12);
    uint8_t *keys = computed(UPS_U8, PAST_SORTS, "i < 1234567 ? 9 : i % 2 ? 200 : 3");
    assert_success(cudppRadixSort(new_plan(CUDPP_SORT_RADIX, CUDPP_UCHAR, KEYS_ONLY, PAST_SORTS),
                                  keys, NULL, PAST_SORTS));
    assert_each(UPS_U8, keys, NULL, PAST_SORTS,
                "x == (i < 1073128157 ? 3 : i < 1073128157 + 1234567 ? 9 : 200)");
    end();
}

TEST(large_merge_sorts_and_splits)
{
    enum { COUNT = 100000007 };
    begin(5);
    unsigned *keys = computed(UPS_U32, COUNT, SCRAMBLED);
    unsigned *values = computed(UPS_U32, COUNT, "i");
    assert_success(cudppMergeSort(new_plan(CUDPP_SORT_MERGE, CUDPP_UINT, BACKWARD, COUNT), keys,
                                  values, COUNT));
    assert_each(UPS_U32, keys, keys + 1, COUNT - 1, "x > y");
    release_all();

    const CUDPPConfiguration config = {CUDPP_MULTISPLIT, .options = PAIRS};
    assert_success(
        cudppMultiSplit(plan_in(new_instance(), config, COUNT, 145, 0), keys, values, COUNT, 145));
    assert_each(UPS_U32, keys, keys + 1, COUNT - 1,
                "x % 256 % 145 < y % 256 % 145 || (x % 256 % 145 == y % 256 % 145 && x > y)");
    assert_each(UPS_U32, keys, values, COUNT, "x == y * 2654435761U");
    end();
}

TEST(large_draws_of_random_words)
{
    begin(1);
    unsigned *out = computed(UPS_U32, PAST_RAND, "0");
    assert_success(cudppRand(new_plan(CUDPP_RAND_MD5, CUDPP_UINT, 0, PAST_RAND), out, PAST_RAND));
    for (size_t back = 1; back <= PAST_RAND; back += 1 + back / 8) {
        unsigned word;
        assert_ok(ups_download(device, &word, out + PAST_RAND - back, sizeof word, NULL));
        assert_int_equal(word, generated_word(0, PAST_RAND, PAST_RAND - back));
    }
    end();
}

TEST(large_sparse_matrices)
{
    enum { ROW = 128, ROWS = PAST_SCANS / ROW };
    begin(3);
    unsigned *starts = on_host(ROWS * sizeof *starts);
    unsigned *columns = on_host((size_t)ROWS * ROW * sizeof *columns);
    for (size_t i = 0; i < (size_t)ROWS * ROW; i++) {
        starts[i / ROW] = (unsigned)(i / ROW * ROW);
        columns[i] = (unsigned)(i / ROW);
    }
    CUDPPHandle matrix;
    const CUDPPConfiguration config = {CUDPP_SPMVMULT, CUDPP_ADD, CUDPP_UINT};
    assert_success(cudppSparseMatrix(new_instance(), &matrix, config, (size_t)ROWS * ROW, ROWS,
                                     columns, starts, columns));
    unsigned *y = computed(UPS_U32, ROWS, "1");
    assert_success(
        cudppSparseMatrixVectorMultiply(hold_plan(matrix), y, computed(UPS_U32, ROWS, "i")));
    assert_each(UPS_U32, y, NULL, ROWS, "x == (uint32_t)(1 + 128 * i * i)");
    end();
}

TEST(large_hash_tables)
{
    begin(7);
    const unsigned *keys = computed(UPS_U32, PAST_SCANS, "i");
    const unsigned *values = computed(UPS_U32, PAST_SCANS, SCRAMBLED);
    uint64_t *out = computed(UPS_U64, PAST_SCANS, "0");
    static const char *const is_right[] = {("x == " SCRAMBLED), "x == i", "x == (i | 1UL << 32)"};
    for (CUDPPHashTableType type = 0; type != CUDPP_INVALID_HASH_TABLE; type++) {
        const CUDPPHandle table = new_table(type, PAST_SCANS, 1.25F);
        assert_success(cudppHashInsert(table, keys, values, PAST_SCANS));
        assert_success(cudppHashRetrieve(table, keys, out, PAST_SCANS));
        assert_each(type == CUDPP_MULTIVALUE_HASH_TABLE ? UPS_U64 : UPS_U32, out, NULL, PAST_SCANS,
                    is_right[type]);
        release_all();
    }
    end();
}

/* In a text that rises in long runs, the suffixes are in order but for those of the last run. */
TEST(large_suffix_arrays_and_transforms)
{
    enum { RUN = 1 << 16, COUNT = 256 * RUN };
    begin(3);
    unsigned char *text = computed(UPS_U8, COUNT, "i >> 16");
    unsigned *suffixes = computed(UPS_U32, COUNT + 1, "0");
    unsigned char *bwt = computed(UPS_U8, COUNT, "0");
    int *index = on_device(NULL, sizeof *index);
    assert_success(cudppBurrowsWheelerTransform(new_plan(CUDPP_BWT, CUDPP_UCHAR, 0, COUNT), text,
                                                bwt, index, COUNT));
    assert_holds(index, int, 0);
    assert_each(UPS_U8, bwt, NULL, COUNT,
                "x == (i >> 16 < 255 ? (uint8_t)((i - 1) >> 16) : i < 0xffffff ? 255 : 254)");
    assert_success(
        cudppSuffixArray(new_plan(CUDPP_SA, CUDPP_UCHAR, 0, COUNT), text, suffixes, COUNT));
    assert_each(UPS_U32, suffixes + 1, NULL, COUNT, "x == (i >> 16 < 255 ? i : i ^ 0xffff)");
    end();
}

TEST(large_plans_beyond_memory_are_refused)
{
    skip_unless(on_gpu());
    const CUDPPConfiguration config = {CUDPP_SORT_RADIX, CUDPP_ADD, CUDPP_ULONGLONG};
    CUDPPHandle plan;
    assert_gives(cudppPlan(new_instance(), &plan, config, (size_t)1 << 36, 1, 0),
                 CUDPP_ERROR_INSUFFICIENT_RESOURCES);
}
