/* upsweep_bench DEVICE OUT.json PATTERN [PEER.so ...], where PATTERN matches "work/variant/count".
 */
#include "harness.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: upsweep_bench DEVICE OUT.json PATTERN [PEER.so ...]\n", stderr);
        return 2;
    }
    bench_start(argv[1], argv[3], argv[2]);
    for (int i = 4; i < argc; i++)
        bench_add_peer(argv[i]);
    bench_scan();
    bench_reduce();
    bench_map();
    bench_histogram();
    bench_finish();
    return 0;
}
