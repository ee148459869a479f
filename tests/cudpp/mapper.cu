/*
 * A custom bucket mapper on a GPU. With SPLIT_ELSEWHERE the call is made in mapper_caller.cpp,
 * which nvcc does not compile as CUDA, so the program must be relocatable device code.
 */
#include <cudpp.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#ifdef SPLIT_ELSEWHERE
CUDPPResult split(CUDPPHandle, unsigned *, unsigned *, size_t, size_t, BucketMappingFunc);
#else
#define split cudppMultiSplitCustomBucketMapper
#endif

__host__ __device__ unsigned scramble(unsigned key)
{
    return key * 2654435761U % 70001 >> key % 16;
}

__device__ BucketMappingFunc address_of_scramble = scramble;

static bool splits(CUDPPHandle plan, BucketMappingFunc mapper, unsigned count, unsigned buckets)
{
    std::vector<unsigned> wanted(count);
    for (unsigned i = 0; i < count; i++)
        wanted[i] = i;
    const size_t bytes = count * sizeof(unsigned);
    unsigned *both;
    cudaMalloc(&both, 2 * bytes);
    cudaMemcpy(both, wanted.data(), bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(both + count, both, bytes, cudaMemcpyDeviceToDevice);
    const CUDPPResult result = split(plan, both, both + count, count, buckets, mapper);
    std::vector<unsigned> got(2 * count);
    cudaMemcpy(got.data(), both, 2 * bytes, cudaMemcpyDeviceToHost);
    cudaFree(both);

    std::stable_sort(wanted.begin(), wanted.end(), [=](unsigned a, unsigned b) {
        return std::min(scramble(a), buckets - 1) < std::min(scramble(b), buckets - 1);
    });
    return result == CUDPP_SUCCESS && std::equal(wanted.begin(), wanted.end(), got.begin()) &&
           std::equal(wanted.begin(), wanted.end(), got.begin() + count);
}

int main()
{
    const CUDPPConfiguration config = {CUDPP_MULTISPLIT, CUDPP_ADD, CUDPP_UINT,
                                       CUDPP_OPTION_KEY_VALUE_PAIRS, CUDPP_CUSTOM_BUCKET_MAPPER};
    CUDPPHandle lib;
    CUDPPHandle plan;
    BucketMappingFunc mapper;
    if (cudppCreate(&lib) || cudppPlan(lib, &plan, config, 100003, 70001, 0) ||
        cudaMemcpyFromSymbol(&mapper, address_of_scramble, sizeof mapper))
        return 1;
    for (const unsigned buckets : {3, 257, 70001})
        for (const unsigned count : {1, 1025, 100003})
            if (!splits(plan, mapper, count, buckets))
                return std::printf("%u keys in %u buckets are wrong\n", count, buckets), 1;
    std::puts("split");
    return cudppDestroyPlan(plan) || cudppDestroy(lib) || cudaGetLastError();
}
