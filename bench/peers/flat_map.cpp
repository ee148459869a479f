// Boost's flat map, with its room reserved beforehand. All threads share a search. For
// a long build each thread has a map of its own, and picks its keys out of them all.
#include "offer.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <omp.h>

#include <algorithm>
#include <utility>

namespace
{

constexpr size_t checked = 1024, fewest_shared = 50000, block = 1024;

template <class T> struct shards {
    struct alignas(128) shard : boost::unordered_flat_map<T, T> {
    };
    std::vector<shard> maps;

    size_t owner(T key) const
    {
        return (key * 0x9e3779b97f4a7c15 >> 32) * maps.size() >> 32;
    }

    void prepare(size_t count, bool is_shared)
    {
        maps.resize(is_shared && count >= fewest_shared ? omp_get_max_threads() : 1);
#pragma omp parallel for if (maps.size() > 1)
        for (shard &map : maps) {
            if (map.bucket_count() > 3 * count / maps.size())
                map = shard();
            map.clear();
            map.reserve(count / maps.size());
        }
    }

    template <class Work> void visit(const T *keys, size_t count, Work work)
    {
        if (maps.size() == 1) {
            for (size_t i = 0; i < count; i++)
                work(maps[0], i);
            return;
        }
#pragma omp parallel for
        for (size_t own = 0; own < maps.size(); own++) {
            for (size_t first = 0; first < count; first += block) {
                size_t picked[block], found = 0;
                for (size_t i = first; i < std::min(first + block, count); i++) {
                    picked[found] = i;
                    found += owner(keys[i]) == own;
                }
                for (size_t k = 0; k < found; k++)
                    work(maps[own], picked[k]);
            }
        }
    }

    void find(const bench_job *job, const T *keys, size_t count) const
    {
#pragma omp parallel for if (count >= fewest_shared)
        for (size_t i = 0; i < count; i++) {
            const shard &map = maps.size() > 1 ? maps[owner(keys[i])] : maps[0];
            const auto at = map.find(keys[i]);
            static_cast<T *>(job->out)[i] = at == map.end() ? 0 : at->second;
        }
    }
};

template <class T> shards<T> table;

template <class T> void insert(bench_job *job, size_t count)
{
    const T *keys = other<T>(job), *values = input<T>(job);
    table<T>.visit(keys, count, [=](auto &map, size_t i) { map.try_emplace(keys[i], values[i]); });
    job->scratch_used =
        table<T>.maps.size() * table<T>.maps[0].bucket_count() * (2 * sizeof(T) + 1);
}

template <class T> void fill_once(bench_job *job, bool is_shared)
{
    if (job->scratch_used > 0)
        return;
    table<T>.prepare(job->count, is_shared);
    insert<T>(job, job->count);
}

template <class T> void build(bench_job *job)
{
    table<T>.prepare(job->count, true);
    insert<T>(job, job->count);
    table<T>.find(job, other<T>(job), checked);
}

template <class T, bool absent> void find(bench_job *job)
{
    fill_once<T>(job, false);
    table<T>.find(job, absent ? input<T>(job) : other<T>(job), job->count);
}

void erase_and_insert(bench_job *job)
{
    const uint32_t *keys = other<uint32_t>(job);
    fill_once<uint32_t>(job, true);
    table<uint32_t>.visit(keys, job->count / 4, [=](auto &map, size_t i) { map.erase(keys[i]); });
    insert<uint32_t>(job, job->count / 4);
    table<uint32_t>.find(job, keys, checked);
}

// Ids in the order of first appearance take one thread.
void number(bench_job *job)
{
    const uint32_t *keys = other<uint32_t>(job);
    table<uint32_t>.prepare(job->count, false);
    table<uint32_t>.visit(keys, job->count,
                          [=](auto &map, size_t i) { map.try_emplace(keys[i], map.size()); });
    table<uint32_t>.find(job, keys, checked);
}

// A key's values are chained by their indices, so its answers are not ranges.
void chain(bench_job *job)
{
    const uint32_t *keys = other<uint32_t>(job);
    uint32_t *next = spare<uint32_t>(job);
    table<uint32_t>.prepare(job->count, true);
    table<uint32_t>.visit(keys, job->count, [=](auto &map, size_t i) {
        next[i] = std::exchange(map[keys[i]], i + 1);
    });
    table<uint32_t>.find(job, keys, checked);
}

const offer works = {
    {"hash build u32", build<uint32_t>},
    {"hash build u64", build<uint64_t>},
    {"hash insert u32 in 16 batches", build<uint32_t>},
    {"hash find u32", find<uint32_t, false>},
    {"hash find u64", find<uint64_t, false>},
    {"hash find absent u32", find<uint32_t, true>},
    {"hash erase and insert u32", erase_and_insert},
    {"hash ids u32", number},
    {"hash multi u32", chain},
};

} // namespace

const bench_peer *bench_describe_peer()
{
    static const bench_peer peer = {"Boost", false, offered_works.data()};
    return &peer;
}
