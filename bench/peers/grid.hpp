// A plain sorted grid over the unit cube, for both processors. Cells are at least a radius wide.
#pragma once

#include "../points.h"

#ifdef __CUDACC__
#define GRID_FUNCTION __host__ __device__
#else
#define GRID_FUNCTION
#endif

struct alignas(16) grid_point {
    float x, y, z;
    uint32_t id;
};

struct grid {
    int side;
    float squared_radius;
    uint32_t *starts; // Of each cell's points, and last their end.
    grid_point *sorted;

    explicit grid(size_t count) : side(int(1 / bench_radius(count)))
    {
        // The largest square whose root is within the radius, as Upsweep has it.
        const float radius = float(bench_radius(count));
        squared_radius = radius * radius;
        while (sqrtf(nextafterf(squared_radius, 1)) <= radius)
            squared_radius = nextafterf(squared_radius, 1);
    }

    GRID_FUNCTION uint32_t cell_of(const float *point) const
    {
        return (int(point[2] * side) * side + int(point[1] * side)) * side + int(point[0] * side);
    }

    // Goes through nine runs of three cells.
    template <bool lists> GRID_FUNCTION int64_t search(grid_point query, uint32_t *ids) const
    {
        const int x = int(query.x * side), y = int(query.y * side), z = int(query.z * side);
        int64_t found = 0;
        for (int k = z - (z > 0); k <= z + (z < side - 1); k++) {
            for (int j = y - (y > 0); j <= y + (y < side - 1); j++) {
                const uint32_t *row = starts + (k * side + j) * side + x;
                for (uint32_t i = row[-(x > 0)], end = row[1 + (x < side - 1)]; i < end; i++) {
                    const grid_point point = sorted[i];
                    const float a = point.x - query.x, b = point.y - query.y, c = point.z - query.z;
                    const bool is_near = a * a + b * b + c * c <= squared_radius;
                    if (lists && is_near)
                        ids[found] = point.id;
                    found += is_near;
                }
            }
        }
        return found;
    }
};
