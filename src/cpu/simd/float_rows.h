/*
 * Scans short rows of floats in f64, eight rows abreast. A tile is transposed so that each row has
 * a lane, which takes fewer steps than a scan within the vector, and no masks of heads.
 */

#define UPS_LONGEST_ROW 256

enum { UPS_TILE_SIDE = 8 };

/* Each vector holds two lines of the tile. */
UPS_INLINE void transpose_tile(__m512 tile[4])
{
    const __v16si quarters = {0, 8, 16, 24, 1, 9, 17, 25, 2, 10, 18, 26, 3, 11, 19, 27};
    const __v16si lines = {0, 1, 2, 3, 16, 17, 18, 19, 4, 5, 6, 7, 20, 21, 22, 23};
    __m512 parts[4];
    for (int k = 0; k < 4; k++)
        parts[k] =
            _mm512_permutex2var_ps(tile[k & 2], (__m512i)(quarters + k % 2 * 4), tile[k | 1]);
    for (int k = 0; k < 4; k++)
        tile[k] =
            _mm512_permutex2var_ps(parts[k / 2], (__m512i)(lines + k % 2 * 8), parts[k / 2 + 2]);
}

UPS_INLINE __m512 join_lines(__m256 first, __m256 second)
{
    return _mm512_insertf32x8(_mm512_castps256_ps512(first), second, 1);
}

UPS_INLINE __m256 line_of(const __m512 tile[4], int line)
{
    return line % 2 ? _mm512_extractf32x8_ps(tile[line / 2], 1)
                    : _mm512_castps512_ps256(tile[line / 2]);
}

/* Returns the next carries. */
UPS_INLINE __m512d scan_tile(ups_rows rows, float *out, const float *in, __mmask8 present,
                             __m512d carries, bool reverse)
{
    __m256 lines[UPS_TILE_SIDE];
    __m512 tile[4];
    for (int k = 0; k < UPS_TILE_SIDE; k++)
        lines[k] = _mm256_mask_loadu_ps(_mm256_set1_ps(-0.0F), present, in + k * rows.in_stride);
    for (int k = 0; k < UPS_TILE_SIDE; k += 2)
        tile[k / 2] = join_lines(lines[k], lines[k + 1]);
    transpose_tile(tile);
#pragma GCC unroll 8
    for (int done = 0; done < UPS_TILE_SIDE; done++) {
        const int k = reverse ? UPS_TILE_SIDE - 1 - done : done;
        const __m512d before = carries;
        carries += _mm512_cvtps_pd(line_of(tile, k));
        lines[k] = _mm512_cvtpd_ps(rows.exclusive ? before : carries);
    }
    for (int k = 0; k < UPS_TILE_SIDE; k += 2)
        tile[k / 2] = join_lines(lines[k], lines[k + 1]);
    transpose_tile(tile);
#pragma GCC unroll 8
    for (int k = 0; k < UPS_TILE_SIDE; k++)
        _mm256_mask_storeu_ps(out + k * rows.out_stride, present, line_of(tile, k));
    return carries;
}

UPS_INLINE void scan_float_rows_one_way(ups_rows rows, ups_block block, bool reverse)
{
    enum { SIDE = UPS_TILE_SIDE };
    const size_t tiles = (block.count + SIDE - 1) / SIDE;
    const __m512d start = _mm512_set1_pd(rows.carry ? *(const double *)rows.carry : -0.0);
    /* The rows that are left over go one at a time, each in all the lanes. */
    for (ptrdiff_t row = 0, abreast = SIDE; row < rows.count; row += abreast) {
        ups_rows now = rows;
        if (rows.count - row < SIDE) {
            abreast = 1;
            now.in_stride = now.out_stride = 0;
        }
        const float *in = (const float *)block.in + row * rows.in_stride;
        float *out = (float *)rows.out + row * rows.out_stride;
        __m512d carries = start;
        for (size_t done = 0; done < tiles; done++) {
            const size_t first = (reverse ? tiles - 1 - done : done) * SIDE;
            const size_t count = block.count - first < SIDE ? block.count - first : SIDE;
            ups_prefetch_ahead(in + SIDE * rows.in_stride + done * SIDE * SIDE,
                               SIDE * SIDE * sizeof *in);
            carries = scan_tile(now, out + first, in + first, (__mmask8)ups_first_lanes(count),
                                carries, reverse);
        }
    }
}

static void UPS_NAME(scan_rows)(const ups_rows *rows, const ups_block *block)
{
    if (rows->reverse)
        scan_float_rows_one_way(*rows, *block, true);
    else
        scan_float_rows_one_way(*rows, *block, false);
}
