// A peer has a file for each family, which offers its works as the library is loaded.
#pragma once

#include "../peer.h"

#include <cstdint>
#include <vector>

// Ends with a zeroed one.
inline std::vector<bench_work> offered_works(1);

struct offer {
    offer(std::initializer_list<bench_work> works)
    {
        offered_works.insert(offered_works.end() - 1, works);
    }
};

template <class T> const T *input(const bench_job *job)
{
    return static_cast<const T *>(job->in);
}

template <class T> const T *other(const bench_job *job)
{
    return static_cast<const T *>(job->other);
}

template <class T> T *spare(const bench_job *job)
{
    return static_cast<T *>(job->spare);
}
