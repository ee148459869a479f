/*
 * A matrix as a texture, and how the caller's own CUDA kernels read it. Beyond the matrix, its
 * edges apply. This header needs no other, so NVRTC can read it too.
 */
#ifndef UPSWEEP_TEXTURE_H
#define UPSWEEP_TEXTURE_H

/** A kernel takes this by value. */
typedef struct ups_texture {
    /** A cudaTextureObject_t whose texels are the items. An f64 is two 32-bit channels. */
    unsigned long long items;
    /** One that blends f32, u8 or u16 items, or else 0. Its values want `value_scale`. */
    unsigned long long blends;
    int rows, columns;
    /** Turn texels into coordinates: 1, or 1 / length if either edge wraps or mirrors. */
    float row_scale, column_scale;
    float value_scale;
} ups_texture;

#ifdef __CUDACC__

/** The texture's own x and y for a place in the matrix. Texels have their centres at halves. */
static __device__ __forceinline__ float2 ups_texture_place(ups_texture matrix, float row,
                                                           float column)
{
    return make_float2((column + 0.5F) * matrix.column_scale, (row + 0.5F) * matrix.row_scale);
}

/** Each of these gives an item with its bits, from a matrix of just that type. */
#define UPS_DEFINE_FETCH(name, type)                                                               \
    static __device__ __forceinline__ type name(ups_texture matrix, int row, int column)           \
    {                                                                                              \
        const float2 place = ups_texture_place(matrix, (float)row, (float)column);                 \
        return tex2D<type>(matrix.items, place.x, place.y);                                        \
    }
UPS_DEFINE_FETCH(ups_texture_i8, signed char)
UPS_DEFINE_FETCH(ups_texture_u8, unsigned char)
UPS_DEFINE_FETCH(ups_texture_i16, short)
UPS_DEFINE_FETCH(ups_texture_u16, unsigned short)
UPS_DEFINE_FETCH(ups_texture_i32, int)
UPS_DEFINE_FETCH(ups_texture_u32, unsigned)
UPS_DEFINE_FETCH(ups_texture_f32, float)
UPS_DEFINE_FETCH(ups_texture_halves, int2)
#undef UPS_DEFINE_FETCH

static __device__ __forceinline__ double ups_texture_f64(ups_texture matrix, int row, int column)
{
    const int2 halves = ups_texture_halves(matrix, row, column);
    return __hiloint2double(halves.y, halves.x);
}

/** The hardware's bilinear value in an f32, u8 or u16 matrix, with centres at whole numbers. */
static __device__ __forceinline__ float ups_texture_blend(ups_texture matrix, float row,
                                                          float column)
{
    const float2 place = ups_texture_place(matrix, row, column);
    return tex2D<float>(matrix.blends, place.x, place.y) * matrix.value_scale;
}

#endif
#endif
