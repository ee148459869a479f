#include "topk/topk_simd.h"

#include "cpu/simd/target.h"
#include "generic/sampling.h"
#include "runtime/numbers.h"

/* In their own width, narrow keys fill more lanes. */
UPS_DEFINE_ORDERING(8, uint8_t)
UPS_DEFINE_ORDERING(16, uint16_t)

/* Gives floats and integers a loop each, without the parts of an ordering that they do not use. */
#define FOR_ORDER(order, loop, ...)                                                                \
    ((order)->infinity                                                                             \
         ? loop(                                                                                   \
               (ups_ordering){1ULL << (UPS_BITS - 1), (order)->infinity, (order)->reversal, 0, 0}, \
               __VA_ARGS__)                                                                        \
         : loop((ups_ordering){(order)->sign, 0, (order)->reversal, UINT64_MAX, 0}, __VA_ARGS__))

#define UPS_BITS 8
#include "topk/ordinals.h"
#define UPS_BITS 16
#include "topk/ordinals.h"
#define UPS_BITS 32
#include "topk/ordinals.h"
#define UPS_BITS 64
#include "topk/ordinals.h"

const ups_topk_level UPS_THIS_LEVEL(ups_topk_level) = {{
    {flag_8, find_minima_8, rank_8, sample_8},
    {flag_16, find_minima_16, rank_16, sample_16},
    {flag_32, find_minima_32, rank_32, sample_32},
    {flag_64, find_minima_64, rank_64, sample_64},
}};
