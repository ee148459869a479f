// The structs that bench_merge.c sorts, and the order of all its keys.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define ON_BOTH __host__ __device__
#else
#define ON_BOTH
#endif

template <int words> struct alignas(words % 4 ? 4 : 16) record {
    uint32_t w[words];

    ON_BOTH bool operator<(const record &b) const
    {
        return w[0] < b.w[0] || (w[0] == b.w[0] && w[1] < b.w[1]);
    }
};

struct by_less {
    template <class T> ON_BOTH bool operator()(const T &a, const T &b) const
    {
        return a < b;
    }
};
