#include "cpu/parts.h"

#include "runtime/numbers.h"

#include <stdatomic.h>

enum { MOST_SHARES = 256 };

void ups_share_parts(const ups_cpu *cpu, size_t threads, size_t parts, bool helps,
                     ups_part_work *work, void *job)
{
    if (threads <= 1 || parts <= 1) {
        for (size_t part = 0; part < parts; part++)
            work(job, part);
        return;
    }
    const size_t shares = ups_min(ups_min(threads, parts), MOST_SHARES);
    struct {
        _Alignas(64) atomic_size_t parts;
    } taken[helps ? shares : 1];
    for (size_t share = 0; helps && share < shares; share++)
        atomic_init(&taken[share].parts, 0);

#pragma omp parallel for num_threads(ups_cpu_team(cpu)) schedule(static)
    for (size_t own = 0; own < shares; own++) {
        for (size_t turn = 0; turn < (helps ? shares : 1); turn++) {
            const size_t share = (own + turn) % shares;
            const size_t first = share * parts / shares;
            const size_t count = (share + 1) * parts / shares - first;
            /* Looking first leaves a finished share's cache line with all who look. */
            for (size_t next = 0; !helps || taken[share].parts < count; next++) {
                if (helps)
                    next = atomic_fetch_add(&taken[share].parts, 1);
                if (next >= count)
                    break;
                work(job, first + next);
            }
        }
    }
}
