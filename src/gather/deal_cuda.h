/* The kernels of deal.cu, which serve most scatters whose indices may clash. */
#ifndef UPS_GATHER_DEAL_CUDA_H
#define UPS_GATHER_DEAL_CUDA_H

#include "cuda/run.h"
#include "gather/gather.h"
#include "gather/gather_launch.h"

/* With wider items, too few blocks would have too much to move. */
#define UPS_MOST_SETTLED_BYTES 1024

typedef struct ups_dealer {
    ups_kernel deal, settle;
    size_t shared_words;
    size_t item_bytes;
} ups_dealer;

/* The program has the parameters of deal.cu. */
ups_status ups_dealer_init(ups_dealer *dealer, ups_move_plan *move, ups_program *program);

/* False if the dealer is zeroed. */
bool ups_dealer_suits(const ups_dealer *dealer, size_t count, size_t places);

/* The run has claimed 8 bytes for each index. */
ups_status ups_dealer_launch(const ups_dealer *dealer, ups_run *run, const ups_move_launch *move);

#endif
