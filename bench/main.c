/* upsweep_bench DEVICE OUT.json PATTERN [PEER.so ...], where PATTERN matches "work/variant/count".
 */
#include "results.h"

#include <stdio.h>

static void (*families[64])(void);
static size_t family_count;

void bench_add_family(void (*family)(void))
{
    families[family_count++] = family;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: upsweep_bench DEVICE OUT.json PATTERN [PEER.so ...]\n", stderr);
        return 2;
    }
    bench_start(argv[1], argv[3], argv[2]);
    for (int i = 4; i < argc; i++)
        bench_add_peer(argv[i]);
    for (size_t i = 0; i < family_count; i++)
        families[i]();
    results_close();
    return 0;
}
