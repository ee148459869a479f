/* The suffix array, the two transforms and compression. */
#include "plan.h"

enum { FILL_PART };

/* As in CUDPP, another datatype is refused by the call, and not by the plan. */
static ups_status check(const cudpp_object *plan, size_t count)
{
    if (plan->config.datatype != CUDPP_UCHAR)
        return cudpp_refuse("this call needs a plan whose datatype is CUDPP_UCHAR");
    return cudpp_check_count(plan, count);
}

ups_status cudpp_plan_suffix_array(cudpp_object *plan)
{
    const ups_suffix_array_desc desc = {.index_type = UPS_U32, .capacity = cudpp_capacity(plan)};
    TRY(ups_plan_suffix_array(&plan->main, plan->device, &desc));
    return ups_plan_map(cudpp_part(plan, FILL_PART), plan->device,
                        &(ups_map_desc){.out_type = UPS_U32, .kind = UPS_FILL});
}

CUDPPResult cudppSuffixArray(CUDPPHandle plan, unsigned char *d_in, unsigned int *d_out, size_t n)
{
    USE_PLAN(held, plan, CUDPP_SA);
    CHECK(check(held, n));
    if (!d_out)
        return cudpp_result_of(NEED(d_out, n));
    CHECK(ups_suffix_array(held->main, d_out + 1, d_in, n, held->stream));
    const uint32_t end_mark = (uint32_t)n + 1;
    return cudpp_result_of(
        ups_map(*cudpp_part(held, FILL_PART), d_out, (const void *[]){&end_mark}, 1, held->stream));
}

ups_status cudpp_plan_bwt(cudpp_object *plan)
{
    return ups_plan_bwt(&plan->main, plan->device,
                        &(ups_transform_desc){.capacity = cudpp_capacity(plan)});
}

CUDPPResult cudppBurrowsWheelerTransform(CUDPPHandle plan, unsigned char *d_in,
                                         unsigned char *d_out, int *d_index, size_t n)
{
    USE_PLAN(held, plan, CUDPP_BWT);
    CHECK(check(held, n));
    if (n == 0 && !d_index)
        return CUDPP_SUCCESS;
    return cudpp_result_of(ups_bwt(held->main, d_out, (uint32_t *)d_index, d_in, n, held->stream));
}

ups_status cudpp_plan_move_to_front(cudpp_object *plan)
{
    return ups_plan_move_to_front(&plan->main, plan->device,
                                  &(ups_transform_desc){.capacity = cudpp_capacity(plan)});
}

CUDPPResult cudppMoveToFrontTransform(CUDPPHandle plan, unsigned char *d_in, unsigned char *d_out,
                                      size_t n)
{
    USE_PLAN(held, plan, CUDPP_MTF);
    CHECK(check(held, n));
    return cudpp_result_of(ups_move_to_front(held->main, d_out, d_in, n, held->stream));
}

ups_status cudpp_plan_compress(cudpp_object *plan)
{
    return ups_plan_compress(&plan->main, plan->device,
                             &(ups_compress_desc){.capacity = cudpp_capacity(plan)});
}

// NOLINTBEGIN(readability-non-const-parameter): the signature is CUDPP's.
CUDPPResult cudppCompress(CUDPPHandle plan, unsigned char *d_in, int *d_bwtIndex,
                          unsigned int *d_histSize, unsigned int *d_hist,
                          unsigned int *d_encodeOffset, unsigned int *d_compressedSize,
                          unsigned int *d_compressed, size_t n)
{
    (void)d_histSize;
    USE_PLAN(held, plan, CUDPP_COMPRESS);
    CHECK(check(held, n));
    if (n == 0 && !(d_bwtIndex && d_hist && d_compressedSize))
        return CUDPP_SUCCESS;
    const ups_coded_arrays out = {
        .index = (uint32_t *)d_bwtIndex,
        .histogram = d_hist,
        .offsets = d_encodeOffset,
        .words = d_compressed,
        .word_room = ups_coded_word_bound(n),
        .size = d_compressedSize,
    };
    return cudpp_result_of(ups_compress_arrays(held->main, &out, d_in, n, held->stream));
}
// NOLINTEND(readability-non-const-parameter)
