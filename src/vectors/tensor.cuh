/*
 * The tensor cores' instructions, for f16 products that add up in f32.
 *
 * Operands lie in shared memory as *columns*: eight coordinates of each vector in turn. A team
 * multiplies 64 queries by 256 points, 16 coordinates at a time. Each of its warps gets 16 queries,
 * and lane l the scores of queries l / 4 and l / 4 + 8 with points 8j + 2 (l % 4) and the next, in
 * scores[4j] to scores[4j + 3].
 */
#ifndef UPS_VECTORS_TENSOR_CUH
#define UPS_VECTORS_TENSOR_CUH

#include "cuda/ptx.cuh"

#if UPS_SM >= 80
UPS_INLINE void ups_await(uint64_t *arrival, uint32_t parity)
{
    while (!ups_has_arrived(arrival, parity))
        continue;
}
#endif

#if UPS_HAS_WGMMA

#define UPS_TEN_NAMES(tens)                                                                        \
    "%" #tens "0, %" #tens "1, %" #tens "2, %" #tens "3, %" #tens "4, %" #tens "5, %" #tens        \
    "6, %" #tens "7, %" #tens "8, %" #tens "9, "
#define UPS_4_SCORES(at) "+f"((at)[0]), "+f"((at)[1]), "+f"((at)[2]), "+f"((at)[3])
#define UPS_16_SCORES(at)                                                                          \
    UPS_4_SCORES(at), UPS_4_SCORES(at + 4), UPS_4_SCORES(at + 8), UPS_4_SCORES(at + 12)
#define UPS_64_SCORES(at)                                                                          \
    UPS_16_SCORES(at), UPS_16_SCORES(at + 16), UPS_16_SCORES(at + 32), UPS_16_SCORES(at + 48)

/* Its address, the step to the next column and that to the next 8 vectors, in units of 16 bytes. */
UPS_INLINE uint64_t ups_describe_operand(const char *columns, uint32_t vectors)
{
    return (uint64_t)8 << 32 | (vectors << 16) + (ups_shared_address(columns) >> 4);
}

/* Starts to add the products over `steps` times 16 coordinates. */
UPS_INLINE void ups_start_products(float *scores, const char *queries, const char *points,
                                   uint32_t steps)
{
    const uint64_t a = ups_describe_operand(queries, 64);
    const uint64_t b = ups_describe_operand(points, 256);
    asm volatile("wgmma.fence.sync.aligned;"
                 : UPS_64_SCORES(scores), UPS_64_SCORES(scores + 64)::"memory");
#pragma unroll
    for (uint32_t step = 0; step < steps; step++)
        // clang-format off
        asm volatile("wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {"
                     UPS_TEN_NAMES() UPS_TEN_NAMES(1) UPS_TEN_NAMES(2) UPS_TEN_NAMES(3)
                     UPS_TEN_NAMES(4) UPS_TEN_NAMES(5) UPS_TEN_NAMES(6) UPS_TEN_NAMES(7)
                     UPS_TEN_NAMES(8) UPS_TEN_NAMES(9) UPS_TEN_NAMES(10) UPS_TEN_NAMES(11)
                     "%120, %121, %122, %123, %124, %125, %126, %127}, %128, %129, 1, 1, 1, 0, 0;"
                     : UPS_64_SCORES(scores), UPS_64_SCORES(scores + 64)
                     : "l"(a + step * 2 * 64), "l"(b + step * 2 * 256));
    // clang-format on
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

UPS_INLINE void ups_await_earlier_products(void)
{
    asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

UPS_INLINE void ups_await_products(float *scores)
{
    asm volatile("wgmma.wait_group.sync.aligned 0;"
                 : UPS_64_SCORES(scores), UPS_64_SCORES(scores + 64)::"memory");
}

#else

/* Eight coordinates of 16 vectors from each of two columns, as a warp's product takes them. */
UPS_INLINE uint4 ups_load_operand(const char *columns, uint32_t vectors)
{
    const uint32_t lane = threadIdx.x % 32;
    uint4 words;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "r"(ups_shared_address(columns) + (lane / 16 * vectors + lane % 16) * 16)
                 : "memory");
    return words;
}

UPS_INLINE void ups_add_products(float *four, uint4 a, uint32_t b, uint32_t later_b)
{
#if UPS_SM >= 80
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
#else
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};"
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};"
#endif
        : "+f"(four[0]), "+f"(four[1]), "+f"(four[2]), "+f"(four[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b), "r"(later_b));
}

/* Here the products are done at once. */
UPS_INLINE void ups_start_products(float *scores, const char *queries, const char *points,
                                   uint32_t steps)
{
#pragma unroll 1
    for (uint32_t step = 0; step < steps; step++) {
        const uint4 a =
            ups_load_operand(queries + (step * 128 + threadIdx.x / 32 % 4 * 16) * 16, 64);
#pragma unroll
        for (uint32_t first = 0; first < 256; first += 16) {
            const uint4 b = ups_load_operand(points + (step * 512 + first) * 16, 256);
            ups_add_products(scores + first / 2, a, b.x, b.z);
            ups_add_products(scores + first / 2 + 4, a, b.y, b.w);
        }
    }
}

UPS_INLINE void ups_await_earlier_products(void)
{
}

UPS_INLINE void ups_await_products(float *scores)
{
}

#endif
#endif
