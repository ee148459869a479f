/*
 * Top-k and the k-th key.
 *
 *   UPS_ONLY_KTH    whether a row's result is one key
 *   UPS_HAS_ROUNDS  whether k may be too large for few.cuh
 */
#include "definitions"

#include "topk/few.cuh"

#if UPS_HAS_ROUNDS
#include "topk/rounds.cuh"
#endif
