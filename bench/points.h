/* What the point sets' benchmark and its peers agree on. */
#ifndef BENCH_POINTS_H
#define BENCH_POINTS_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define BENCH_PLANNER_K 10

/* In a unit cube of that many points, about 30 are within it. */
static inline double bench_radius(size_t count)
{
    return (float)cbrt(30 / (4 * M_PI / 3 * (double)count));
}

/* A random pose in SE(2) or SE(3), in a workspace with a side of 10. */
static inline void bench_pose(double *pose, int dimensions, uint64_t index)
{
    const int positions = dimensions == 3 ? 2 : 3;
    double squared = 0;
    for (int c = 0; c < dimensions; c++) {
        uint64_t bits = (index * 8 + (uint64_t)c + 1) * 0x9e3779b97f4a7c15;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
        pose[c] = ((double)(bits >> 11) * 0x1p-52 - 1) * (c < positions ? 5 : M_PI);
        squared += c < positions ? 0 : pose[c] * pose[c];
    }
    for (int c = positions; dimensions == 7 && c < dimensions; c++)
        pose[c] /= sqrt(squared);
}

#endif
