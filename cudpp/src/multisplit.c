/*
 * Multisplit: a stable sort by the keys' own bits if those name just the buckets, and otherwise by
 * labels. ups_multisplit would fix the number of buckets in its plan, and needs a compiler for
 * labels on the CPU.
 */
#include "plan.h"
#include "steps.h"

/* cudpp_mapper.cuh defines this in a program that is built as relocatable device code. */
__attribute__((weak, visibility("default"))) int cudppProgramLabeller(const CUDPPLabelling *job);

enum { KEY_BITS = 32 };
enum { WORKSPACE, LABELS, SORTED_LABELS, PIECES };

typedef struct label_width {
    ups_type type;
    const cudpp_step *built_in, *custom;
} label_width;

typedef struct splitting {
    int bits;
    const label_width *labels; /* NULL if the keys' bits serve. */
    ups_plan sort;
    cudpp_piece pieces[PIECES];
} splitting;

static bool has_values(const cudpp_object *plan)
{
    return cudpp_has(plan, CUDPP_OPTION_KEY_VALUE_PAIRS);
}

static bool is_custom(const cudpp_object *plan)
{
    return plan->config.bucket_mapper == CUDPP_CUSTOM_BUCKET_MAPPER;
}

static bool takes_bits(const cudpp_object *plan)
{
    return plan->config.bucket_mapper == CUDPP_LSB_BUCKET_MAPPER ||
           plan->config.bucket_mapper == CUDPP_MSB_BUCKET_MAPPER;
}

static int first_bit(const cudpp_object *plan, int bits)
{
    return plan->config.bucket_mapper == CUDPP_MSB_BUCKET_MAPPER ? KEY_BITS - bits : 0;
}

/* For two buckets or more. */
static ups_status prepare(splitting *way, cudpp_object *plan, size_t count, size_t buckets)
{
    static const label_width widths[] = {
        {UPS_U8, &cudpp_label_8, &cudpp_custom_label_8},
        {UPS_U16, &cudpp_label_16, &cudpp_custom_label_16},
        {UPS_U32, &cudpp_label_32, &cudpp_custom_label_32},
    };
    const int bits = 64 - __builtin_clzll(buckets - 1);
    if (bits > KEY_BITS)
        return cudpp_refuse("%zu buckets are more than an unsigned int can number", buckets);
    *way = (splitting){.bits = bits};
    ups_sort_desc desc = {.type = UPS_U32, .value_bytes = sizeof(uint32_t)};
    if (takes_bits(plan) && buckets == (size_t)1 << bits) {
        desc.first_bit = first_bit(plan, bits);
        desc.value_bytes *= has_values(plan);
    } else {
        way->labels = &widths[(bits > 8) + (bits > 16)];
        desc.type = way->labels->type;
        way->pieces[LABELS] = (cudpp_piece){count, ups_type_size(desc.type), NULL};
        way->pieces[SORTED_LABELS] = way->pieces[LABELS];
    }
    desc.end_bit = desc.first_bit + bits;
    TRY(cudpp_find_sort(plan, desc, count, &way->sort, &way->pieces[WORKSPACE]));
    return cudpp_place(plan, way->pieces, PIECES);
}

ups_status cudpp_plan_multisplit(cudpp_object *plan)
{
    splitting way;
    if (plan->rows < 2)
        return UPS_OK;
    TRY(prepare(&way, plan, plan->count, plan->rows));
    return way.labels && !is_custom(plan) ? cudpp_ready_step(plan, way.labels->built_in) : UPS_OK;
}

static ups_status label(cudpp_object *plan, const splitting *way, const CUDPPLabelling *job,
                        CUDPPLabeller labeller)
{
    const size_t buckets = (size_t)job->lastBucket + 1;
    if (!is_custom(plan)) {
        const bool by_bits = takes_bits(plan);
        const cudpp_bucketing by = {
            .shift = (uint32_t)first_bit(plan, way->bits),
            .mask = by_bits ? UINT32_MAX >> (KEY_BITS - way->bits) : UINT32_MAX,
            .period = cudpp_divisor_of(by_bits ? buckets : job->n),
            .width = cudpp_divisor_of(by_bits ? 1 : (job->n - 1) / buckets + 1),
        };
        return cudpp_run_step(plan, way->labels->built_in, job->d_labels, job->d_keys, &by, job->n);
    }
    if (!plan->on_gpu)
        return cudpp_run_step(plan, way->labels->custom, job->d_labels, job->d_keys, job, job->n);
    if (!labeller)
        return cudpp_refuse("only nvcc can reach a __device__ mapper; make this call in the file "
                            "that defines it, or build with -rdc=true and include cudpp.h there");
    const int error = labeller(job);
    return error ? cudpp_fail(UPS_ERROR_DEVICE, "the mapper's launch failed (CUDA error %d)", error)
                 : UPS_OK;
}

CUDPPResult cudppMultiSplitWithLabeller(CUDPPHandle plan, unsigned int *d_keys,
                                        unsigned int *d_values, size_t n, size_t numBuckets,
                                        BucketMappingFunc f, CUDPPLabeller labeller)
{
    USE_PLAN(split, plan, CUDPP_MULTISPLIT);
    if (numBuckets == 0)
        CHECK(cudpp_refuse("there must be at least one bucket"));
    CHECK(cudpp_check_most("buckets", numBuckets, split->rows));
    CHECK(cudpp_check_count(split, n));
    CHECK(NEED(f, is_custom(split)));
    CHECK(has_values(split) ? cudpp_check_pairs(d_keys, d_values, n) : NEED(d_keys, n));
    if (n == 0 || numBuckets == 1)
        return CUDPP_SUCCESS;

    splitting way;
    CHECK(prepare(&way, split, n, numBuckets));
    const cudpp_piece *pieces = way.pieces;
    unsigned int *values = has_values(split) ? d_values : NULL;
    ups_sort_args args = cudpp_in_place(split, d_keys, values, n, pieces[WORKSPACE]);
    if (way.labels) {
        const CUDPPLabelling job = {
            .d_labels = pieces[LABELS].start,
            .d_keys = d_keys,
            .n = n,
            .f = f,
            .lastBucket = (unsigned)(numBuckets - 1),
            .labelBytes = (unsigned)pieces[LABELS].item_bytes,
            .stream = split->stream,
        };
        CHECK(label(split, &way, &job, labeller));
        args.in = pieces[LABELS].start;
        args.out = pieces[SORTED_LABELS].start;
        if (values)
            CHECK(ups_sort_with(way.sort, &args));
        args.values = args.values_out = d_keys;
    }
    return cudpp_result_of(ups_sort_with(way.sort, &args));
}

CUDPPResult cudppMultiSplitCustomBucketMapper(CUDPPHandle plan, unsigned int *d_keys,
                                              unsigned int *d_values, size_t n, size_t numBuckets,
                                              BucketMappingFunc f)
{
    return cudppMultiSplitWithLabeller(plan, d_keys, d_values, n, numBuckets, f,
                                       cudppProgramLabeller);
}

CUDPPResult cudppMultiSplit(CUDPPHandle plan, unsigned int *d_keys, unsigned int *d_values,
                            size_t n, size_t numBuckets)
{
    return cudppMultiSplitWithLabeller(plan, d_keys, d_values, n, numBuckets, NULL, NULL);
}
