/* See mapper.cu. */
#include <cudpp.h>

CUDPPResult split(CUDPPHandle plan, unsigned *keys, unsigned *values, size_t count, size_t buckets,
                  BucketMappingFunc mapper)
{
    return cudppMultiSplitCustomBucketMapper(plan, keys, values, count, buckets, mapper);
}
