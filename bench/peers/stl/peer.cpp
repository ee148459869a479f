#include "calls.hpp"

const bench_peer *bench_describe_peer()
{
    static const bench_peer peer = {name, false, offered_works.data()};
    return &peer;
}
