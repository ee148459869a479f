/* upsweep_tests [--large] (--list | DEVICE [PATTERN]) */
#include "support.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    const bool large = argc > 1 && strcmp(argv[1], "--large") == 0;
    argc -= large;
    argv += large;
    if (argc < 2) {
        fputs("usage: upsweep_tests [--large] (--list | DEVICE [PATTERN])\n", stderr);
        return 2;
    }
    if (strcmp(argv[1], "--list") == 0) {
        list_tests(large);
        return 0;
    }
    return run_suite(argv[1], argc > 2 ? argv[2] : "*", large) != 0;
}
