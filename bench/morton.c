#include "morton.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

static uint64_t interleaved(uint64_t x, uint64_t y, uint64_t z, size_t bits)
{
    uint64_t code = 0;
    for (size_t bit = 0; bit < bits; bit++)
        code |= ((x >> bit & 1) | (y >> bit & 1) << 1 | (z >> bit & 1) << 2) << 3 * bit;
    return code;
}

void *bench_morton_codes(cloud scan, size_t copies, size_t code_bytes)
{
    point low = scan.points[0];
    point high = low;
    for (const point *p = scan.points; p < scan.points + scan.count; p++) {
        low = (point){fmin(low.x, p->x), fmin(low.y, p->y), fmin(low.z, p->z)};
        high = (point){fmax(high.x, p->x), fmax(high.y, p->y), fmax(high.z, p->z)};
    }
    const point size = {high.x - low.x, high.y - low.y, high.z - low.z};
    const size_t across = (size_t)ceil(sqrt((double)copies));
    const size_t bits = 8 * code_bytes / 3;
    const double side = fmax(fmax(size.x, size.y) * (double)across, size.z);
    const double scale = (ldexp(1, (int)bits) - 1) / side;

    void *codes = malloc(copies * scan.count * code_bytes);
#pragma omp parallel for
    for (size_t i = 0; i < copies * scan.count; i++) {
        const point p = scan.points[i % scan.count];
        const size_t row = i / scan.count / across;
        const size_t column = i / scan.count % across;
        const uint64_t code =
            interleaved((uint64_t)((p.x - low.x + size.x * (double)column) * scale),
                        (uint64_t)((p.y - low.y + size.y * (double)row) * scale),
                        (uint64_t)((p.z - low.z) * scale), bits);
        if (code_bytes == sizeof code)
            ((uint64_t *)codes)[i] = code;
        else
            ((uint32_t *)codes)[i] = (uint32_t)code;
    }
    return codes;
}
