#include "calls.hpp"

namespace
{

template <class T> void unique(bench_job *job)
{
    std::unique_copy(policy, other<T>(job), other<T>(job) + job->count, output<T>(job));
}

// The library has no such algorithm, so this is the plain loop.
void encode(bench_job *job)
{
    const uint32_t *end = other<uint32_t>(job) + job->count;
    uint32_t *values = output<uint32_t>(job);
    uint32_t *lengths = spare<uint32_t>(job);
    for (const uint32_t *head = other<uint32_t>(job), *next; head < end; head = next) {
        next = std::find_if(head, end, [=](uint32_t x) { return x != *head; });
        *values++ = *head;
        *lengths++ = uint32_t(next - head);
    }
}

void decode(bench_job *job)
{
    const uint32_t *lengths = other<uint32_t>(job);
    uint32_t *starts = spare<uint32_t>(job);
    std::exclusive_scan(policy, lengths, lengths + job->other_count, starts, 0U);
    std::for_each(policy, starts, starts + job->other_count, [=](const uint32_t &start) {
        const size_t run = &start - starts;
        std::fill_n(output<uint32_t>(job) + start, lengths[run], first<uint32_t>(job)[run]);
    });
}

const offer works = {
    {"unique u32, runs of 2", unique<uint32_t>}, {"unique u8, runs of 16", unique<uint8_t>},
    {"encode u32, runs of 16", encode},          {"decode u32, runs of 2", decode},
    {"decode u32, runs of 16", decode},          {"decode u32, power law", decode},
};

} // namespace
