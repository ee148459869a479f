// The plainest kernels for what CUB lacks: linear probing in a half-full table, with a reserved key
// and one compare-and-swap for each probe, and list ranking by pointer jumping. Equal keys race.
#include "offer.hpp"

#include <utility>

namespace
{

constexpr unsigned threads = 256, checked = 1024, batches = 16;

template <class T> struct alignas(2 * sizeof(T)) slot {
    T key, value;
};

template <class T> struct table {
    slot<T> *slots;
    unsigned count;

    explicit table(bench_job *job) : slots((slot<T> *)job->scratch), count(2 * job->count)
    {
        job->scratch_used = count * sizeof *slots;
    }

    __device__ unsigned home(T key) const
    {
        uint64_t bits = key * 0x9e3779b97f4a7c15;
        return __umulhi((bits ^ bits >> 32) * 0xd6e8feb86659fd93 >> 32, count);
    }

    __device__ unsigned after(unsigned at) const
    {
        return at + 1 < count ? at + 1 : 0;
    }
};

template <class Work> __global__ void for_each_kernel(size_t first, size_t end, Work work)
{
    const size_t i = first + size_t(blockIdx.x) * threads + threadIdx.x;
    if (i < end)
        work(i);
}

template <class Work> void for_each(const bench_job *job, size_t first, size_t end, Work work)
{
    for_each_kernel<<<(end - first) / threads + 1, threads, 0, job->stream>>>(first, end, work);
}

template <class T> void insert(bench_job *job, size_t first, size_t end)
{
    const table<T> it(job);
    const T *keys = other<T>(job), *values = input<T>(job);
    if (first == 0)
        cudaMemsetAsync(it.slots, 0xff, job->scratch_used, job->stream);
    for_each(job, first, end, [=] __device__(size_t i) {
        const T key = keys[i];
        const unsigned long long value = values[i];
        const auto word = sizeof key == 4 ? key | value << 32 : key;
        for (unsigned at = it.home(key);; at = it.after(at)) {
            const T seen = atomicCAS((unsigned long long *)&it.slots[at], ~0ULL, word);
            if (sizeof key == 8 && seen == T(-1))
                it.slots[at].value = value;
            if (seen == T(-1) || seen == key)
                break;
        }
    });
}

template <class T> void probe(bench_job *job, const T *keys, size_t count)
{
    const table<T> it(job);
    T *out = static_cast<T *>(job->out);
    for_each(job, 0, count, [=] __device__(size_t i) {
        const T key = keys[i];
        unsigned at = it.home(key);
        slot<T> seen = it.slots[at];
        while (seen.key != key && seen.key != T(-1))
            seen = it.slots[at = it.after(at)];
        out[i] = seen.key == key ? seen.value : 0;
    });
}

template <class T, size_t parts> void build(bench_job *job)
{
    for (size_t k = 0; k < parts; k++)
        insert<T>(job, job->count * k / parts, job->count * (k + 1) / parts);
    probe(job, other<T>(job), checked);
}

template <class T, bool absent> void find(bench_job *job)
{
    if (job->scratch_used == 0)
        insert<T>(job, 0, job->count);
    probe(job, absent ? input<T>(job) : other<T>(job), job->count);
}

// Calls `work` with each key's value, and whether this thread put the key there.
template <class Work> void visit(bench_job *job, size_t count, Work work)
{
    const table<uint32_t> it(job);
    const uint32_t *keys = other<uint32_t>(job);
    for_each(job, 0, count, [=] __device__(size_t i) {
        unsigned at = it.home(keys[i]), seen;
        while (seen = atomicCAS(&it.slots[at].key, ~0U, keys[i]), seen != ~0U && seen != keys[i])
            at = it.after(at);
        work(i, &it.slots[at].value, seen == ~0U);
    });
}

// Ids come from a counter, in no set order. A key's values are chained by their indices.
template <bool chains> void group(bench_job *job)
{
    const table<uint32_t> it(job);
    uint32_t *counter = &it.slots[it.count].key, *next = spare<uint32_t>(job);
    cudaMemsetAsync(it.slots, 0xff, job->scratch_used + sizeof *counter, job->stream);
    visit(job, job->count, [=] __device__(size_t i, uint32_t * value, bool is_fresh) {
        if (chains)
            next[i] = atomicExch(value, i);
        else if (is_fresh)
            *value = atomicAdd(counter, 1) + 1;
    });
    probe(job, other<uint32_t>(job), checked);
}

// An erased key keeps its slot, with a reserved value.
void erase_and_insert(bench_job *job)
{
    if (job->scratch_used == 0)
        insert<uint32_t>(job, 0, job->count);
    const uint32_t *values = input<uint32_t>(job);
    for (const bool erases : {true, false})
        visit(job, job->count / 4, [=] __device__(size_t i, uint32_t * value, bool) {
            *value = erases ? ~0U : values[i];
        });
    probe(job, other<uint32_t>(job), checked);
}

// One read for each key, right or wrong: the least that any table costs.
void read_homes(bench_job *job)
{
    if (job->scratch_used == 0)
        insert<uint32_t>(job, 0, job->count);
    const table<uint32_t> it(job);
    const uint32_t *keys = other<uint32_t>(job);
    uint32_t *out = static_cast<uint32_t *>(job->out);
    for_each(job, checked, job->count, [=] __device__(size_t i) {
        const slot<uint32_t> seen = it.slots[it.home(keys[i])];
        out[i] = seen.key == keys[i] ? seen.value : 0;
    });
    probe(job, keys, checked);
}

template <bool has_values> void jump_pointers(bench_job *job)
{
    const size_t count = job->count;
    const int *next = other<int>(job), *values = input<int>(job);
    int *out = static_cast<int *>(job->out);
    int2 *from = static_cast<int2 *>(job->scratch), *to = from + count;
    job->scratch_used = 2 * count * sizeof *from;
    for_each(job, 0, count, [=] __device__(size_t i) { from[i] = {next[i], 1}; });
    for (size_t reach = 1; reach < count; reach *= 2, std::swap(from, to))
        for_each(job, 0, count, [=] __device__(size_t i) {
            const int2 node = from[i];
            const int2 ahead = node.x < 0 ? int2{-1, 0} : from[node.x];
            to[i] = {ahead.x, node.y + ahead.y};
        });
    for_each(job, 0, count, [=] __device__(size_t i) {
        const int rank = count - from[i].y;
        out[has_values ? rank : i] = has_values ? values[i] : rank;
    });
}

const offer works = {
    {"hash build u32", build<uint32_t, 1>},
    {"hash build u64", build<uint64_t, 1>},
    {"hash insert u32 in 16 batches", build<uint32_t, batches>},
    {"hash find u32", find<uint32_t, false>},
    {"hash find u64", find<uint64_t, false>},
    {"hash find absent u32", find<uint32_t, true>},
    {"hash find u32, beside bare reads", read_homes},
    {"hash erase and insert u32", erase_and_insert},
    {"hash ids u32", group<false>},
    {"hash multi u32", group<true>},
    {"list rank i32", jump_pointers<false>},
    {"list in order u32", jump_pointers<true>},
};

} // namespace

const bench_peer *bench_describe_peer()
{
    static const bench_peer peer = {"bare kernel", true, offered_works.data()};
    return &peer;
}
