/* Instructions that CUDA C has no name for. UPS_SM is the chip whose features may be used. */
#ifndef UPS_CUDA_PTX_CUH
#define UPS_CUDA_PTX_CUH

#include "generic/prelude.h"

extern __shared__ __align__(128) char ups_shared_memory[];

UPS_INLINE uint32_t ups_shared_address(const void *memory)
{
    return (uint32_t)__cvta_generic_to_shared(memory);
}

/*
 * Waits until the kernel before this one has finished, and lets the next one be set up.
 * Every kernel calls this or the next before it touches global memory or returns.
 */
UPS_INLINE void ups_follow_previous_kernel(void)
{
#if UPS_SM >= 90
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/*
 * The same, but the next kernel is set up only as this one ends. That suits many short blocks,
 * which the next kernel's waiting ones would keep from spreading evenly.
 */
UPS_INLINE void ups_await_previous_kernel(void)
{
#if UPS_SM >= 90
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Hides where a word came from, and costs no instruction. */
UPS_INLINE uint32_t ups_opaque(uint32_t word)
{
    asm("" : "+r"(word));
    return word;
}

/* The same for an address in global memory, whose parts the compiler would add again at each use.
 */
UPS_INLINE void *ups_opaque_global(const void *global)
{
    size_t address = __cvta_generic_to_global(global);
    asm("" : "+l"(address));
    return __cvta_global_to_generic(address);
}

/* And in shared memory, whose start it would read again from a slow register. */
UPS_INLINE void *ups_opaque_shared(void *shared)
{
    return __cvta_shared_to_generic(ups_opaque(ups_shared_address(shared)));
}

/* threadIdx.x, read afresh, so that what follows from it takes no registers across a long loop. */
UPS_INLINE uint32_t ups_thread(void)
{
    uint32_t thread;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
    return thread;
}

/* Within one unit in the last place, for subnormal numbers too. */
UPS_INLINE float ups_near_inverse(float a)
{
    asm("rcp.approx.f32 %0, %0;" : "+f"(a));
    return a;
}

UPS_INLINE void ups_prefetch(const void *global)
{
    asm volatile("prefetch.global.L1 [%0];" ::"l"(global));
}

/* The whole block asks for these bytes to be brought into the L2 cache. */
UPS_INLINE void ups_prefetch_far(const void *global, uint32_t bytes)
{
#pragma unroll 1
    for (uint32_t at = 128 * ups_thread(); at < bytes; at += 128 * blockDim.x)
        asm volatile("prefetch.global.L2 [%0];" ::"l"((const char *)global + at));
}

/* What its writer did before a fence is seen after this, and by the whole block after a barrier. */
UPS_INLINE uint32_t ups_load_acquire(const uint32_t *global)
{
    uint32_t word;
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(global) : "memory");
    return word;
}

/* The lanes in whose words one bit is as in this lane's. In C it takes more instructions. */
UPS_INLINE uint32_t ups_lanes_alike(uint32_t word, uint32_t bit)
{
    uint32_t lanes;
    asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                 "  vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
                 : "=r"(lanes)
                 : "r"(word), "r"(bit));
    return lanes;
}

/* In one instruction, which the compiler does not find after a predicated one. */
UPS_INLINE uint32_t ups_and_3(uint32_t a, uint32_t b, uint32_t c)
{
    asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(a) : "r"(b), "r"(c));
    return a;
}

/* Given atomicAdd, the compiler would combine the warp's lanes, and so wait for the result. */
UPS_INLINE uint64_t ups_increment_by_first_thread(uint64_t *counter)
{
    uint64_t before;
    asm volatile("{ .reg .u32 zero; .reg .u64 address; mov.u32 zero, %%tid.x;"
                 "  mad.wide.u32 address, zero, 8, %1;"
                 "  atom.relaxed.gpu.global.add.u64 %0, [address], 1; }"
                 : "=l"(before)
                 : "l"(counter));
    return before;
}

/* Another block sees both words of a cell or neither. */
UPS_INLINE void ups_store_cell(void *cell, uint64_t low, uint64_t high)
{
    asm volatile("{ .reg .b128 both; mov.b128 both, {%1, %2};"
                 "  st.relaxed.gpu.global.b128 [%0], both; }" ::"l"(cell),
                 "l"(low), "l"(high)
                 : "memory");
}

UPS_INLINE void ups_load_cell(const void *cell, uint64_t *low, uint64_t *high)
{
    asm volatile("{ .reg .b128 both; ld.relaxed.gpu.global.b128 both, [%2];"
                 "  mov.b128 {%0, %1}, both; }"
                 : "=l"(*low), "=l"(*high)
                 : "l"(cell)
                 : "memory");
}

UPS_INLINE void ups_store_to_host(uint64_t *word, uint64_t bits)
{
    asm volatile("st.relaxed.sys.global.u64 [%0], %1;" ::"l"(word), "l"(bits) : "memory");
}

/* The four channels of a texture that gives floats. */
UPS_INLINE void ups_texture_values(uint64_t texture, float x, float y, float values[4])
{
    asm volatile("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
                 : "=f"(values[0]), "=f"(values[1]), "=f"(values[2]), "=f"(values[3])
                 : "l"(texture), "f"(x), "f"(y));
}

#if UPS_SM >= 80
/* These give NaN if either operand is NaN, and put -0 below +0. */
UPS_INLINE float ups_min_f32(float a, float b)
{
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

UPS_INLINE float ups_max_f32(float a, float b)
{
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

/*
 * An arrival is a word of shared memory that tells when copies into shared memory have landed.
 * Each use completes a phase, of parity 0, 1, 0 and so on, once `senders` threads have sealed it.
 */
UPS_INLINE void ups_init_arrival(uint64_t *arrival, uint32_t senders)
{
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(ups_shared_address(arrival)),
                 "r"(senders)
                 : "memory");
}

UPS_INLINE void ups_seal_arrival(uint64_t *arrival)
{
#if UPS_SM >= 90
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(ups_shared_address(arrival))
                 : "memory");
#else
    asm volatile(
        "cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(ups_shared_address(arrival))
        : "memory");
#endif
}

UPS_INLINE bool ups_has_arrived(uint64_t *arrival, uint32_t parity)
{
    uint32_t arrived;
    asm volatile("{ .reg .pred done;"
#if UPS_SM >= 90
                 "  mbarrier.try_wait.parity.shared.b64 done, [%1], %2;"
#else
                 "  mbarrier.test_wait.parity.shared.b64 done, [%1], %2;"
#endif
                 "  selp.u32 %0, 1, 0, done; }"
                 : "=r"(arrived)
                 : "r"(ups_shared_address(arrival)), "r"(parity)
                 : "memory");
    return arrived;
}

/* Starts a copy from global to shared memory. */
UPS_INLINE void ups_fetch_16(void *shared, const void *global)
{
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(ups_shared_address(shared)),
                 "l"(global)
                 : "memory");
}
#endif

#if UPS_SM >= 90
/* Bulk copies are made by the copy engine. Addresses and sizes are multiples of 16. */

/* Lets the copy engine see what this thread wrote to shared memory. */
UPS_INLINE void ups_fence_for_bulk(void)
{
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

UPS_INLINE void ups_bulk_fetch(void *shared, const void *global, uint32_t bytes, uint64_t *arrival)
{
    asm volatile("mbarrier.expect_tx.shared.b64 [%3], %2;"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1], %2, [%3];" ::"r"(ups_shared_address(shared)),
                 "l"(global), "r"(bytes), "r"(ups_shared_address(arrival))
                 : "memory");
}

UPS_INLINE void ups_bulk_store(void *global, const void *shared, uint32_t bytes)
{
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(global),
                 "r"(ups_shared_address(shared)), "r"(bytes)
                 : "memory");
}

/* Ends this thread's batch of bulk stores, and waits until the batch before has been read. */
UPS_INLINE void ups_end_bulk_batch(void)
{
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 1;" ::: "memory");
}

UPS_INLINE void ups_await_bulk_stores(void)
{
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}
#endif

#endif
