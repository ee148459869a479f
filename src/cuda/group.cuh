/*
 * A few neighbouring items, which a thread moves in as few instructions as their size allows.
 *
 *   UPS_GROUP  items in a group
 */
#ifndef UPS_CUDA_GROUP_CUH
#define UPS_CUDA_GROUP_CUH

#include "cuda/operator.cuh"

/* The widest access that divides a group of this type. */
#define UPS_GROUP_ALIGNMENT(type)                                                                  \
    (UPS_GROUP * sizeof(type) % 16 == 0 ? 16                                                       \
                                        : UPS_GROUP * sizeof(type) & -(UPS_GROUP * sizeof(type)))

typedef struct __align__(UPS_GROUP_ALIGNMENT(ups_in)) ups_in_group
{
    ups_in items[UPS_GROUP];
}
ups_in_group;

typedef struct __align__(UPS_GROUP_ALIGNMENT(ups_out)) ups_out_group
{
    ups_out items[UPS_GROUP];
}
ups_out_group;

/*
 * Left to itself the compiler moves narrow items one by one, or packs them with 64-bit shifts.
 * So groups go between memory and registers as 32-bit words.
 */

/* A group as it was read, which stays packed until it is needed. */
typedef struct __align__(16) ups_packed_group
{
    uint32_t words[(sizeof(ups_in_group) + 3) / 4];
}
ups_packed_group;

UPS_INLINE ups_packed_group ups_load_group(const ups_in_group *from)
{
    enum { UPS_WIDTH = alignof(ups_in_group) };
    ups_packed_group packed = {};
#pragma unroll
    for (uint32_t at = 0; at < sizeof *from; at += UPS_WIDTH) {
        const char *source = (const char *)from + at;
        char *target = (char *)&packed + at;
        if (UPS_WIDTH == 16)
            *(uint4 *)target = *(const uint4 *)source;
        else if (UPS_WIDTH == 8)
            *(uint2 *)target = *(const uint2 *)source;
        else if (UPS_WIDTH == 4)
            *(uint32_t *)target = *(const uint32_t *)source;
        else if (UPS_WIDTH == 2)
            *(uint16_t *)target = *(const uint16_t *)source;
        else
            *target = *source;
    }
    return packed;
}

UPS_INLINE ups_in_group ups_unpack(ups_packed_group packed)
{
#pragma unroll
    for (uint32_t i = 0; UPS_IN_ALIGNMENT < 4 && i < sizeof packed.words / 4; i++)
        packed.words[i] = ups_opaque(packed.words[i]);
    ups_in_group group;
    memcpy(&group, &packed, sizeof group);
    return group;
}

UPS_INLINE uint32_t ups_pack_word(const uint8_t bytes[4])
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return UPS_OUT_ALIGNMENT < 4 ? ups_opaque(word) : word;
}

UPS_INLINE void ups_store_group(ups_out_group *to, ups_out_group group)
{
    enum { UPS_WIDTH = alignof(ups_out_group) };
    if (UPS_WIDTH < 4) {
        *to = group;
        return;
    }
#pragma unroll
    for (uint32_t at = 0; at < sizeof group; at += UPS_WIDTH) {
        const uint8_t *bytes = (const uint8_t *)&group + at;
        char *target = (char *)to + at;
        if (UPS_WIDTH == 16)
            *(uint4 *)target = make_uint4(ups_pack_word(bytes), ups_pack_word(bytes + 4),
                                          ups_pack_word(bytes + 8), ups_pack_word(bytes + 12));
        else if (UPS_WIDTH == 8)
            *(uint2 *)target = make_uint2(ups_pack_word(bytes), ups_pack_word(bytes + 4));
        else
            *(uint32_t *)target = ups_pack_word(bytes);
    }
}

#endif
