// The C++ parallel algorithms, which libstdc++ runs on oneTBB, and their serial forms, which win on
// small inputs. The build makes one peer of each.
#pragma once

#include "../offer.hpp"

#include <algorithm>
#include <execution>
#include <numeric>

#if BENCH_PARALLEL
constexpr auto policy = std::execution::par_unseq;
constexpr const char *name = "parallel STL";
#else
constexpr auto policy = std::execution::unseq;
constexpr const char *name = "serial STL";
#endif

template <class T> const T *first(const bench_job *job)
{
    return input<T>(job);
}

template <class T> const T *last(const bench_job *job)
{
    return first<T>(job) + job->count;
}

template <class T> T *output(const bench_job *job)
{
    return static_cast<T *>(job->host_result ? job->host_result : job->out);
}
