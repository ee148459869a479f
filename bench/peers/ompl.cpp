// OMPL's GNAT, in the form that its single-threaded planners use, over plain arrays of doubles.
#include "../points.h"
#include "offer.hpp"

#include <iostream> // The next header needs it.

#include <ompl/datastructures/NearestNeighborsGNATNoThreadSafety.h>

namespace
{

template <int dimensions> double distance(const double *a, const double *b)
{
    const double x = a[0] - b[0], y = a[1] - b[1], z = std::abs(a[2] - b[2]);
    if (dimensions == 3)
        return std::sqrt(x * x + y * y) + std::min(z, 2 * M_PI - z);
    const double cosine = std::abs(a[3] * b[3] + a[4] * b[4] + a[5] * b[5] + a[6] * b[6]);
    return std::sqrt(x * x + y * y + z * z) + 2 * std::acos(std::min(cosine, 1.0));
}

template <int dimensions> void plan(bench_job *job)
{
    ompl::NearestNeighborsGNATNoThreadSafety<const double *> tree;
    tree.setDistanceFunction(distance<dimensions>);
    std::vector<double> poses(job->count * dimensions);
    std::vector<const double *> near;
    for (size_t i = 0; i < job->count; i++) {
        double *pose = &poses[i * dimensions];
        bench_pose(pose, dimensions, i);
        tree.nearestK(pose, BENCH_PLANNER_K, near);
        tree.add(pose);
        static_cast<double *>(job->out)[i] =
            i < BENCH_PLANNER_K ? 0 : distance<dimensions>(pose, near.back());
    }
}

const offer works = {{"planner SE(2) f64", plan<3>}, {"planner SE(3) f64", plan<7>}};

} // namespace

const bench_peer *bench_describe_peer()
{
    static const bench_peer peer = {"OMPL GNAT", false, offered_works.data()};
    return &peer;
}
