/*
 * cudppMultiSplitCustomBucketMapper for files that nvcc compiles; cudpp.h includes this.
 *
 * A device function's address means something only in its own module, so the kernel that calls it
 * is compiled into the caller's. These are templates so that other files do not get that kernel.
 */
#ifndef UPSWEEP_CUDPP_MAPPER_CUH
#define UPSWEEP_CUDPP_MAPPER_CUH

extern "C++" {
namespace cudpp_detail
{

enum { THREADS = 256, KEYS_PER_THREAD = 4 };

template <typename Label> static __global__ void label_keys(CUDPPLabelling job)
{
    const size_t first = (size_t)blockIdx.x * THREADS * KEYS_PER_THREAD + threadIdx.x;
    unsigned int keys[KEYS_PER_THREAD];
#pragma unroll
    for (int k = 0; k < KEYS_PER_THREAD; k++)
        keys[k] = first + k * THREADS < job.n ? job.d_keys[first + k * THREADS] : 0;
#pragma unroll
    for (int k = 0; k < KEYS_PER_THREAD; k++) {
        if (first + k * THREADS < job.n) {
            const unsigned int bucket = job.f(keys[k]);
            static_cast<Label *>(job.d_labels)[first + k * THREADS] =
                static_cast<Label>(bucket < job.lastBucket ? bucket : job.lastBucket);
        }
    }
}

template <typename Word> static int launch(const CUDPPLabelling *given)
{
    CUDPPLabelling job = *given;
    void *arguments[] = {&job};
    void (*const kernel)(CUDPPLabelling) = job.labelBytes == 1   ? label_keys<unsigned char>
                                           : job.labelBytes == 2 ? label_keys<unsigned short>
                                                                 : label_keys<Word>;
    const size_t blocks = (job.n - 1) / (THREADS * KEYS_PER_THREAD) + 1;
    /* To the library, no stream is the legacy one, however this file is compiled. */
    return cudaLaunchKernel(kernel, dim3(static_cast<unsigned int>(blocks)), dim3(THREADS),
                            arguments, 0, job.stream ? job.stream : cudaStreamLegacy);
}

} // namespace cudpp_detail

template <typename Word = unsigned int>
static CUDPPResult cudppMultiSplitCustomBucketMapper(CUDPPHandle plan, unsigned int *d_keys,
                                                     unsigned int *d_values, size_t n,
                                                     size_t numBuckets, BucketMappingFunc f)
{
    return cudppMultiSplitWithLabeller(plan, d_keys, d_values, n, numBuckets, f,
                                       cudpp_detail::launch<Word>);
}
}

#ifdef __CUDACC_RDC__
/* Such a program is one module, so any of its files can serve the calls that nvcc never sees. */
extern "C" __attribute__((weak, visibility("default"))) int
cudppProgramLabeller(const CUDPPLabelling *job)
{
    return cudpp_detail::launch<unsigned int>(job);
}
#endif

#endif
