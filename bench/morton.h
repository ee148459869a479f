#ifndef BENCH_MORTON_H
#define BENCH_MORTON_H

#include "../examples/cloud_file.h"

/* The 4- or 8-byte Morton codes of copies of a cloud, laid side by side. From malloc. */
void *bench_morton_codes(cloud scan, size_t copies, size_t code_bytes);

#endif
