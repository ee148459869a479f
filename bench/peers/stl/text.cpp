#include "calls.hpp"

#include <cstring>
#include <string_view>

namespace
{

void sort_strings(bench_job *job)
{
    const int32_t *offsets = other<int32_t>(job);
    const auto string = [=](int32_t k) {
        return std::string_view(input<char>(job) + offsets[k], offsets[k + 1] - offsets[k]);
    };
    int32_t *order = output<int32_t>(job);
    std::iota(order, order + job->other_count, 0);
    std::stable_sort(policy, order, order + job->other_count,
                     [=](int32_t a, int32_t b) { return string(a) < string(b); });
}

// The usual loop, which no policy can share out.
template <bool inverse> [[maybe_unused]] void move_to_front(bench_job *job)
{
    const uint8_t *in = other<uint8_t>(job);
    uint8_t *out = output<uint8_t>(job);
    uint8_t list[256];
    std::iota(list, list + 256, 0);
    for (size_t i = 0, count = job->count; i < count; i++) {
        const size_t place = inverse ? in[i] : std::find(list, list + 256, in[i]) - list;
        const uint8_t symbol = list[place];
        if (place > 0)
            std::memmove(list + 1, list, place);
        list[0] = symbol;
        out[i] = inverse ? symbol : uint8_t(place);
    }
}

const offer works = {
    {"string sort, words", sort_strings},
    {"string sort, lines", sort_strings},
#if !BENCH_PARALLEL
    {"move to front", move_to_front<false>},
    {"inverse move to front", move_to_front<true>},
#endif
};

} // namespace
