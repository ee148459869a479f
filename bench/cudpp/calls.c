#include "calls.h"

enum { ROW = 64, BUCKETS = 100, STRING_BYTES = 8, ROW_ENTRIES = 8 };

static int plan(job *j, CUDPPAlgorithm algorithm, CUDPPDatatype datatype, unsigned options)
{
    const CUDPPConfiguration config = {algorithm, CUDPP_ADD, datatype, options, 0};
    return cudppPlan(j->lib, &j->plan, config, j->count, 1, 0);
}

/* Sets each word of a device array to `value`, an expression in its index `i` and its old `x`. */
#define REWRITE(array, words, value)                                                               \
    do {                                                                                           \
        ups_download(j->device, j->host, array, (words) * sizeof *j->host, NULL);                  \
        for (size_t i = 0; i < (words); i++) {                                                     \
            const uint32_t x __attribute__((unused)) = j->host[i];                                 \
            j->host[i] = (uint32_t)(value);                                                        \
        }                                                                                          \
        ups_upload(j->device, array, j->host, (words) * sizeof *j->host, NULL);                    \
    } while (0)

#define NATIVE(maker, desc_type, ...)                                                              \
    maker(&j->native, j->device, &(desc_type){__VA_ARGS__, .capacity = j->count})

/* Ends a call's function with its two runs. */
#define RUNS(native, old) return what == RUN_NATIVE ? (int)(native) : (int)(old)

static int scan(job *j, action what)
{
    if (what == PLAN)
        return NATIVE(ups_plan_scan, ups_scan_desc, .type = UPS_U32) ||
               plan(j, CUDPP_SCAN, CUDPP_UINT, 0);
    RUNS(ups_scan(j->native, j->out, j->in, j->count, NULL),
         cudppScan(j->plan, j->out, j->in, j->count));
}

static int multi_scan(job *j, action what)
{
    const CUDPPConfiguration config = {.algorithm = CUDPP_SCAN, .datatype = CUDPP_UINT};
    const size_t columns = j->count / ROW;
    if (what == PLAN)
        return NATIVE(ups_plan_segmented_scan, ups_segmented_desc, .type = UPS_U32,
                      .by = UPS_ROWS) ||
               cudppPlan(j->lib, &j->plan, config, columns, ROW, columns);
    RUNS(ups_segmented_grid(j->native, j->out, j->in, ROW, columns, NULL),
         cudppMultiScan(j->plan, j->out, j->in, columns, ROW));
}

static int segmented_scan(job *j, action what)
{
    if (what == PLAN) {
        REWRITE(j->other, j->count, x % 100 == 0);
        return NATIVE(ups_plan_segmented_scan, ups_segmented_desc, .type = UPS_U32,
                      .by = UPS_HEAD_FLAGS, .mark_type = UPS_U32) ||
               plan(j, CUDPP_SEGMENTED_SCAN, CUDPP_UINT, 0);
    }
    RUNS(ups_segmented(j->native, j->out, j->in, j->count, j->other, 0, NULL),
         cudppSegmentedScan(j->plan, j->out, j->in, j->other, j->count));
}

static int compact(job *j, action what)
{
    if (what == PLAN) {
        REWRITE(j->other, j->count, x % 2);
        return NATIVE(ups_plan_select, ups_select_desc, .type = UPS_U32, .flag_type = UPS_U32) ||
               plan(j, CUDPP_COMPACT, CUDPP_UINT, 0);
    }
    RUNS(ups_select(j->native, j->out, j->spare, j->in, j->other, j->count, NULL),
         cudppCompact(j->plan, j->out, j->spare, j->in, j->other, j->count));
}

static int reduce(job *j, action what)
{
    if (what == PLAN)
        return NATIVE(ups_plan_reduce, ups_reduce_desc, .type = UPS_U32) ||
               plan(j, CUDPP_REDUCE, CUDPP_UINT, 0);
    RUNS(ups_reduce(j->native, j->out, j->in, j->count, NULL),
         cudppReduce(j->plan, j->out, j->in, j->count));
}

static int sort(job *j, action what, CUDPPAlgorithm algorithm, unsigned options)
{
    void *values = options & CUDPP_OPTION_KEYS_ONLY ? NULL : j->spare;
    if (what == PLAN)
        return NATIVE(ups_plan_sort, ups_sort_desc, .type = UPS_U32,
                      .descending = options & CUDPP_OPTION_BACKWARD,
                      .value_bytes = values ? 4 : 0) ||
               plan(j, algorithm, CUDPP_UINT, options);
    RUNS(ups_sort_with(j->native,
                       &(ups_sort_args){j->out, j->out, j->count, NULL, values, .values = values}),
         (algorithm == CUDPP_SORT_MERGE ? cudppMergeSort : cudppRadixSort)(j->plan, j->out, values,
                                                                           j->count));
}

static int sort_keys(job *j, action what)
{
    return sort(j, what, CUDPP_SORT_RADIX, CUDPP_OPTION_KEYS_ONLY);
}

static int sort_pairs(job *j, action what)
{
    return sort(j, what, CUDPP_SORT_RADIX, 0);
}

static int sort_pairs_backward(job *j, action what)
{
    return sort(j, what, CUDPP_SORT_RADIX, CUDPP_OPTION_BACKWARD);
}

static int merge_sort(job *j, action what)
{
    return sort(j, what, CUDPP_SORT_MERGE, 0);
}

static int split(job *j, action what, CUDPPBucketMapper mapper, size_t buckets)
{
    static const ups_code by_default = {
        .source = "typedef struct { uint32_t n, width; } sizes;",
        .transform = "x % params->n / params->width",
        .params = {"sizes", 2 * sizeof(uint32_t), sizeof(uint32_t)},
    };
    const ups_code *code = mapper == CUDPP_DEFAULT_BUCKET_MAPPER ? &by_default : NULL;
    const CUDPPConfiguration config = {CUDPP_MULTISPLIT, .bucket_mapper = mapper};
    const uint32_t sizes[] = {j->count, (j->count - 1) / buckets + 1};
    if (what == PLAN)
        return NATIVE(ups_plan_multisplit, ups_multisplit_desc, .type = UPS_U32, .buckets = buckets,
                      .code = code) ||
               cudppPlan(j->lib, &j->plan, config, j->count, buckets, 0);
    RUNS(ups_multisplit_with(j->native, &(ups_multisplit_args){j->out, NULL, j->out, NULL, j->count,
                                                               .params = code ? sizes : NULL}),
         cudppMultiSplit(j->plan, j->out, NULL, j->count, buckets));
}

static int split_by_bits(job *j, action what)
{
    return split(j, what, CUDPP_LSB_BUCKET_MAPPER, 256);
}

static int split_by_default(job *j, action what)
{
    return split(j, what, CUDPP_DEFAULT_BUCKET_MAPPER, BUCKETS);
}

/* Both sides sort the starts in place, and any keys with them. */
static int sort_strings(job *j, action what, bool aligned)
{
    const size_t bytes = j->count * STRING_BYTES;
    const size_t character = aligned ? sizeof(uint32_t) : 1;
    void *keys = aligned ? j->spare : NULL;
    if (what == PLAN) {
        REWRITE(j->other, 2 * j->count, i % 2 ? (x | 0x101) & 0xffff00 : x | 0x01010101);
        REWRITE(j->in, j->count, i * STRING_BYTES / character);
        return NATIVE(ups_plan_string_sort, ups_string_sort_desc, .offset_type = UPS_U32,
                      .index_type = UPS_U32, .end = UPS_END_AT_TERMINATOR,
                      .value_bytes = aligned ? 4 : 0, .character_bytes = character,
                      .terminator_mask = UINT8_MAX) ||
               plan(j, CUDPP_SORT_STRING, CUDPP_UINT, 0);
    }
    RUNS(ups_string_sort_with(j->native,
                              &(ups_string_sort_args){NULL, j->other, bytes, j->out, j->count,
                                                      .out_offsets = j->out, .values_out = keys,
                                                      .values = keys}),
         aligned ? cudppStringSortAligned(j->plan, keys, j->out, j->other, j->count, bytes / 4)
                 : cudppStringSort(j->plan, j->other, j->out, 0, j->count, bytes));
}

static int string_sort(job *j, action what)
{
    return sort_strings(j, what, false);
}

static int aligned_sort(job *j, action what)
{
    return sort_strings(j, what, true);
}

static int sparse(job *j, action what)
{
    const size_t rows = j->count / ROW_ENTRIES;
    if (what == PLAN) {
        REWRITE(j->in, j->count, 0x3f000000 | x >> 9);
        REWRITE(j->other, j->count, (i + x % 8000) % j->count / ROW_ENTRIES);
        uint32_t *starts = j->host + j->count;
        for (size_t i = 0; i <= rows; i++)
            starts[i] = (uint32_t)(i * ROW_ENTRIES);
        float *values = calloc(j->count, sizeof *values);
        const CUDPPConfiguration config = {.algorithm = CUDPP_SPMVMULT, .datatype = CUDPP_FLOAT};
        const ups_sparse_desc desc = {
            .type = UPS_F32,
            .rows = rows,
            .columns = rows,
            .entries = j->count,
            .offsets = starts,
            .indices = j->host,
            .values = values,
        };
        const int failed =
            ups_plan_sparse(&j->native, j->device, &desc) ||
            cudppSparseMatrix(j->lib, &j->plan, config, j->count, rows, values, starts, j->host);
        free(values);
        return failed;
    }
    RUNS(
        ups_sparse_multiply_with(j->native, &(ups_sparse_args){j->out, j->in, .beta = &(float){1}}),
        cudppSparseMatrixVectorMultiply(j->plan, j->out, j->in));
}

static int tridiagonal(job *j, action what)
{
    if (what == PLAN) {
        REWRITE(j->in, 2 * j->count, 0x3f000000 | x >> 9);
        REWRITE(j->other, 2 * j->count, 0x41000000 | x >> 9);
        return NATIVE(ups_plan_tridiagonal, ups_tridiagonal_desc, .type = UPS_F32) ||
               plan(j, CUDPP_TRIDIAGONAL, CUDPP_FLOAT, 0);
    }
    float *upper = (float *)j->in + j->count;
    float *rhs = (float *)j->other + j->count;
    const size_t systems = j->count / ROW;
    RUNS(ups_tridiagonal(j->native, j->out, j->in, j->other, upper, rhs, ROW, systems, NULL),
         cudppTridiagonal(j->plan, j->in, j->other, upper, rhs, j->out, ROW, (int)systems));
}

static int list_rank(job *j, action what)
{
    enum { LEAP = 1000003 }; /* A prime, so the leaps meet every node. */
    if (what == PLAN) {
        REWRITE(j->other, j->count, (i + LEAP) % j->count ? (i + LEAP) % j->count : UINT32_MAX);
        return NATIVE(ups_plan_list_rank, ups_list_rank_desc, .value_bytes = 4) ||
               plan(j, CUDPP_LISTRANK, CUDPP_UINT, 0);
    }
    RUNS(ups_list_rank_with(j->native, &(ups_list_rank_args){NULL, j->other, 0, j->count, NULL,
                                                             j->out, .values = j->in}),
         cudppListRank(j->plan, j->out, j->in, j->other, 0, j->count));
}

static int suffix_array(job *j, action what)
{
    if (what == PLAN)
        return NATIVE(ups_plan_suffix_array, ups_suffix_array_desc, .index_type = UPS_U32) ||
               plan(j, CUDPP_SA, CUDPP_UCHAR, 0);
    RUNS(ups_suffix_array(j->native, j->out, j->in, j->count, NULL),
         cudppSuffixArray(j->plan, j->in, j->out, j->count));
}

static int bwt(job *j, action what)
{
    if (what == PLAN)
        return NATIVE(ups_plan_bwt, ups_transform_desc, .inverse = false) ||
               plan(j, CUDPP_BWT, CUDPP_UCHAR, 0);
    RUNS(ups_bwt(j->native, j->out, j->spare, j->in, j->count, NULL),
         cudppBurrowsWheelerTransform(j->plan, j->in, j->out, j->spare, j->count));
}

static int move_to_front(job *j, action what)
{
    if (what == PLAN)
        return NATIVE(ups_plan_move_to_front, ups_transform_desc, .inverse = false) ||
               plan(j, CUDPP_MTF, CUDPP_UCHAR, 0);
    RUNS(ups_move_to_front(j->native, j->out, j->in, j->count, NULL),
         cudppMoveToFrontTransform(j->plan, j->in, j->out, j->count));
}

static int compress(job *j, action what)
{
    if (what == PLAN)
        return NATIVE(ups_plan_compress, ups_compress_desc, .reserved = {0}) ||
               plan(j, CUDPP_COMPRESS, CUDPP_UCHAR, 0);
    uint32_t *small = j->spare;
    const ups_coded_arrays to = {small,  small + 2,    small + 258,
                                 j->out, 2 * j->count, .size = small + 1};
    RUNS(ups_compress_arrays(j->native, &to, j->in, j->count, NULL),
         cudppCompress(j->plan, j->in, (int *)to.index, NULL, to.histogram, to.offsets, to.size,
                       to.words, j->count));
}

static int insert(job *j, action what, ups_hash_kind kind)
{
    const CUDPPHashTableConfig config = {(CUDPPHashTableType)kind, (unsigned)j->count, 2};
    if (what == PLAN)
        return NATIVE(ups_plan_hash, ups_hash_desc, .key_type = UPS_U32, .kind = kind) ||
               cudppHashTable(j->lib, &j->plan, &config);
    RUNS(ups_hash_build(j->native, j->in, kind == UPS_HASH_IDS ? NULL : j->other, j->count, NULL),
         cudppHashInsert(j->plan, j->in, j->other, j->count));
}

static int insert_pairs(job *j, action what)
{
    return insert(j, what, UPS_HASH_MAP);
}

static int insert_keys(job *j, action what)
{
    return insert(j, what, UPS_HASH_IDS);
}

static int insert_lists(job *j, action what)
{
    return insert(j, what, UPS_HASH_MULTI);
}

static int retrieve(job *j, action what, ups_hash_kind kind)
{
    if (what == PLAN)
        return insert(j, PLAN, kind) || insert(j, RUN_NATIVE, kind) || insert(j, RUN_CUDPP, kind);
    RUNS(ups_hash_find(j->native, NULL, j->out, j->in, j->count, NULL),
         cudppHashRetrieve(j->plan, j->in, j->out, j->count));
}

static int retrieve_values(job *j, action what)
{
    return retrieve(j, what, UPS_HASH_MAP);
}

static int retrieve_ids(job *j, action what)
{
    return retrieve(j, what, UPS_HASH_IDS);
}

static int retrieve_lists(job *j, action what)
{
    return retrieve(j, what, UPS_HASH_MULTI);
}

/* No native call gives these words, so this one is beside a fill of as many. */
static int random_words(job *j, action what)
{
    if (what == PLAN)
        return ups_plan_map(&j->native, j->device,
                            &(ups_map_desc){.out_type = UPS_U32, .kind = UPS_FILL}) ||
               plan(j, CUDPP_RAND_MD5, CUDPP_UINT, 0);
    RUNS(ups_map(j->native, j->out, (const void *[]){&(uint32_t){1}}, j->count, NULL),
         cudppRand(j->plan, j->out, j->count));
}

const call calls[] = {
    {"Scan", scan, false, 1},
    {"MultiScan", multi_scan, false, 1},
    {"SegmentedScan", segmented_scan, false, 1},
    {"Compact", compact, false, 1},
    {"Reduce", reduce, false, 1},
    {"RadixSort, keys", sort_keys, true, 1},
    {"RadixSort, pairs", sort_pairs, true, 1},
    {"RadixSort, pairs backward", sort_pairs_backward, true, 1},
    {"MergeSort", merge_sort, true, 1},
    {"MultiSplit, 8 low bits", split_by_bits, true, 1},
    {"MultiSplit, default mapper", split_by_default, true, 1},
    {"StringSort", string_sort, true, 4},
    {"StringSortAligned", aligned_sort, true, 4},
    {"SparseMatrixVectorMultiply", sparse, false, 2},
    {"Tridiagonal", tridiagonal, false, 1},
    {"ListRank", list_rank, false, 4},
    {"SuffixArray", suffix_array, false, 8},
    {"BurrowsWheelerTransform", bwt, false, 8},
    {"MoveToFrontTransform", move_to_front, false, 8},
    {"Compress", compress, false, 8},
    {"HashInsert, basic", insert_pairs, false, 2},
    {"HashInsert, compacting", insert_keys, false, 2},
    {"HashInsert, multivalue", insert_lists, false, 2},
    {"HashRetrieve, basic", retrieve_values, false, 2},
    {"HashRetrieve, compacting", retrieve_ids, false, 2},
    {"HashRetrieve, multivalue", retrieve_lists, false, 2},
    {"Rand, beside a fill", random_words, false, 1},
};
const size_t call_count = sizeof calls / sizeof *calls;
