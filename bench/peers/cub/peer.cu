#include "../offer.hpp"

#include <cub/version.cuh>

#include <cstdio>

const bench_peer *bench_describe_peer()
{
    static char name[32];
    std::snprintf(name, sizeof name, "CUB %d.%d", CUB_MAJOR_VERSION, CUB_MINOR_VERSION);
    static const bench_peer peer = {name, true, offered_works.data()};
    return &peer;
}
