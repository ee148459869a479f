// A plain loop along the list, which no standard algorithm can share among threads.
#include "calls.hpp"

namespace
{

template <bool has_values> void follow(bench_job *job)
{
    int32_t *out = output<int32_t>(job);
    for (int32_t node = 0, rank = 0; node >= 0; node = other<int32_t>(job)[node], rank++)
        out[has_values ? rank : node] = has_values ? input<int32_t>(job)[node] : rank;
}

#if !BENCH_PARALLEL
const offer works = {{"list rank i32", follow<false>}, {"list in order u32", follow<true>}};
#endif

} // namespace
