/*
 * The weighted histogram on a GPU. Sums are long integers, so the order of additions does not
 * matter. Blocks add in shared memory as in histogram.cu, and then to the scratch (sums.cuh).
 *
 * Where shared memory has room, its sums span the whole range of a float. For weights of up to 32
 * bits they may span only a window around a sample, and the rest go straight to the scratch. f64
 * weights in many bins have 128 bits, placed by each bin's largest exponent in a first pass.
 *
 * Besides the parameters of bins.cuh:
 *
 *   UPS_WEIGHT_T, UPS_WEIGHT_OF   the type of a weight, and its conversion if it is a 16-bit float
 *   UPS_DIGITS                    53 for f64 weights, 24 for other floats, 0 for integers
 *   UPS_WORDS, UPS_LIMBS          a sum's 64-bit words in the scratch, and 32-bit ones on chip
 *   UPS_SCALES                    there is a first pass
 */
#include "definitions"

#include "histogram/sums.cuh"

#define UPS_ROWS (sizeof(UPS_IN_T) + sizeof(UPS_WEIGHT_T) > 8 ? 4 : 8)

/* Limbs start half full, so that a sum which changes sign does not borrow from all of them. */
#define UPS_EMPTY_LIMB 0x80000000U

/* The limbs that a weight usually changes. */
#define UPS_TERM_LIMBS (UPS_DIGITS == 53 ? 3 : UPS_DIGITS || sizeof(UPS_WEIGHT_T) >= 4 ? 2 : 1)

/* A window's shifts leave its last limb to carries. Some of them lie above the sample's largest. */
#define UPS_HAS_WINDOW    (UPS_LIMBS < 2 * UPS_WORDS)
#define UPS_WINDOW_SHIFTS (32 * (UPS_LIMBS - 1) - UPS_DIGITS)
#define UPS_WINDOW_MARGIN (UPS_WINDOW_SHIFTS / 4)

/* A place's note is its holder; or else, in the second pass, a copy of its bin's top. */
#define UPS_HAS_NOTES (UPS_CACHES || UPS_SCALES)

/* A block's sums. Shared memory has any notes, and then each limb of all copies of all places. */
typedef struct {
    uint32_t *notes, *limbs;
    uint32_t base; /* The shift of the lowest bit. */
    bool is_used;  /* False where samples are so few that they go straight to the scratch. */
} ups_table;

/* A window leaves no room for copies. */
UPS_INLINE uint32_t ups_copies(const ups_weights_launch *own)
{
    return UPS_CACHES || UPS_HAS_WINDOW ? 1 : own->copies;
}

UPS_INLINE ups_table ups_table_of(const ups_weights_launch *own)
{
    uint32_t *notes = (uint32_t *)ups_shared_memory;
    return {notes, notes + (UPS_HAS_NOTES ? (own->places + 3) / 4 * 4 : 0), 0,
            UPS_SCALES || own->places > 0};
}

UPS_INLINE ups_term ups_term_of(UPS_WEIGHT_T weight)
{
#if UPS_DIGITS == 0
    return {(int64_t)weight, 0};
#elif UPS_DIGITS == 53
    return ups_term_of_f64(weight);
#else
    return ups_term_of_f32(UPS_WEIGHT_OF(weight));
#endif
}

UPS_INLINE bool ups_is_oddity(UPS_WEIGHT_T weight)
{
    return UPS_DIGITS == 53 ? !isfinite((double)UPS_WEIGHT_OF(weight))
                            : UPS_DIGITS > 0 && !isfinite((float)UPS_WEIGHT_OF(weight));
}

/* Leaves the next digit, with any carry, in its place. */
UPS_INLINE void ups_add_digit(uint32_t *limb, uint32_t *digit, int64_t *rest)
{
    *rest += atomicAdd(limb, *digit) > ~*digit;
    *digit = (uint32_t)*rest;
    *rest >>= 32;
}

/* The limbs lie `stride` apart. A carry past those of the weight itself is rare. */
UPS_INLINE void ups_add_to_limbs(uint32_t *limbs, uint32_t stride, ups_term term)
{
    uint32_t digit = (uint32_t)term.digits << term.shift % 32;
    int64_t rest = term.digits >> (32 - term.shift % 32);
    uint32_t at = term.shift / 32;
#pragma unroll
    for (int k = 0; k < UPS_TERM_LIMBS; k++, at++)
        if (!UPS_SCALES || at < UPS_LIMBS)
            ups_add_digit(limbs + at * stride, &digit, &rest);
#pragma unroll 1
    for (; (digit || rest) && at < UPS_LIMBS; at++)
        ups_add_digit(limbs + at * stride, &digit, &rest);
}

/* Reading first spares most atomics. */
UPS_INLINE void ups_raise(uint32_t *top, uint32_t shift)
{
    if (*(volatile uint32_t *)top < shift)
        atomicMax(top, shift);
}

UPS_INLINE bool ups_find_place(ups_table table, uint32_t bin, uint32_t *place)
{
    *place = UPS_CACHES ? ups_hot_place(bin, UPS_HOT_SUMS) : bin;
    return UPS_CACHES ? ups_claim_place(table.notes + *place, bin) : table.is_used;
}

UPS_INLINE uint32_t ups_bin_at(ups_table table, uint32_t place)
{
    return UPS_CACHES ? table.notes[place] - 1 : place;
}

UPS_INLINE void ups_scale(const ups_weights_launch *own, ups_table table, uint32_t bin,
                          UPS_WEIGHT_T weight)
{
    const uint32_t shift = ups_term_of(weight).shift; /* An oddity's makes no difference. */
    uint32_t place;
    if (ups_find_place(table, bin, &place))
        ups_raise(table.limbs + place, shift);
    else
        ups_raise(own->tops + bin, shift);
}

/* False if the weight is left for its bin's head. */
UPS_INLINE bool ups_weigh(const ups_weights_launch *own, ups_table table, uint32_t bin,
                          UPS_WEIGHT_T weight, uint64_t count)
{
    if (ups_is_oddity(weight)) {
        ups_add_oddity(own, bin, UPS_WEIGHT_OF(weight));
        return true;
    }
    ups_term term = ups_term_of(weight);
    if (UPS_SCALES)
        term =
            ups_rebase(term, ups_base_shift(UPS_CACHES ? own->tops[bin] : table.notes[bin], count));
    term.shift -= table.base;
    uint32_t place;
    if (ups_find_place(table, bin, &place) && (!UPS_HAS_WINDOW || term.shift < UPS_WINDOW_SHIFTS))
        ups_add_to_limbs(table.limbs + place * ups_copies(own) +
                             (threadIdx.x & (ups_copies(own) - 1)),
                         own->places * ups_copies(own), term);
    else if (!UPS_USES_HEADS)
        ups_add_to_words(own->words, bin, term);
    else
        return false;
    return true;
}

/* This leaves the cache to the sums. */
UPS_INLINE void ups_read_once(void *to, const void *from, size_t bytes)
{
    const uint64_t bits = bytes == 8   ? __ldcs((const uint64_t *)from)
                          : bytes == 4 ? __ldcs((const uint32_t *)from)
                          : bytes == 2 ? __ldcs((const uint16_t *)from)
                                       : __ldcs((const uint8_t *)from);
    memcpy(to, &bits, bytes);
}

/* This thread's samples from `at` on, within `left`. All are fetched before any is used. */
UPS_INLINE void ups_visit(ups_launch launch, const ups_weights_launch *own, ups_table table,
                          uint64_t count, bool scales, uint64_t at, uint32_t stride, uint32_t left)
{
    UPS_IN_T samples[UPS_ROWS];
    UPS_WEIGHT_T weights[UPS_ROWS];
#pragma unroll
    for (int row = 0; row < UPS_ROWS; row++) {
        if (row * stride < left) {
            ups_read_once(samples + row, (const UPS_IN_T *)launch.in + at + row * stride,
                          sizeof *samples);
            ups_read_once(weights + row, (const UPS_WEIGHT_T *)own->weights + at + row * stride,
                          sizeof *weights);
        }
    }
    uint32_t bins[UPS_ROWS];
    uint32_t for_heads = 0; /* A bit for each row. */
#pragma unroll
    for (int row = 0; row < UPS_ROWS && row * stride < left; row++) {
        bins[row] = ups_bin_of(&own->binning, samples[row]);
        if (bins[row] != UPS_NO_BIN && scales)
            ups_scale(own, table, bins[row], weights[row]);
        else if (bins[row] != UPS_NO_BIN && !ups_weigh(own, table, bins[row], weights[row], count))
            for_heads |= 1 << row;
    }
#pragma unroll
    for (int first = 0; first < UPS_ROWS && for_heads >> first; first += UPS_IN_FLIGHT) {
        double values[UPS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < UPS_IN_FLIGHT; i++)
            values[i] = for_heads >> (first + i) & 1 ? UPS_WEIGHT_OF(weights[first + i]) : 0;
        ups_add_to_heads(own, bins + first, values, UPS_IN_FLIGHT);
    }
}

/* Every block takes as many whole tiles, and what remains is spread over all threads. */
UPS_INLINE void ups_pass(ups_launch launch, const ups_weights_launch *own, ups_table table,
                         uint64_t count, bool scales)
{
    const uint32_t tile = UPS_ROWS * UPS_THREADS;
    uint64_t first = 0;
    for (; count - first >= gridDim.x * tile; first += gridDim.x * tile)
        ups_visit(launch, own, table, count, scales, first + blockIdx.x * tile + threadIdx.x,
                  UPS_THREADS, tile);
    const uint64_t at = first + blockIdx.x * UPS_THREADS + threadIdx.x;
    if (at < count)
        ups_visit(launch, own, table, count, scales, at, gridDim.x * UPS_THREADS, count - at);
    __syncthreads();
}

/* Any window gives the same sums. Where the sample has only zeros, it lies around 1. */
UPS_INLINE uint32_t ups_place_window(const ups_weights_launch *own, uint64_t count, uint32_t *top)
{
    const UPS_WEIGHT_T weight =
        ((const UPS_WEIGHT_T *)own->weights)[count * threadIdx.x / UPS_THREADS];
    if (!ups_is_oddity(weight))
        atomicMax(top, ups_term_of(weight).shift);
    __syncthreads();
    const uint32_t end = (*top > 0 ? *top : ups_term_of_f32(1).shift) + UPS_WINDOW_MARGIN;
    return end > UPS_WINDOW_SHIFTS ? end - UPS_WINDOW_SHIFTS : 0;
}

/* Adds up `count` limbs of a place, from `first` on, over all their copies. */
UPS_INLINE void ups_total_limbs(const ups_weights_launch *own, ups_table table, uint32_t place,
                                uint32_t first, int64_t *totals, int count)
{
    const uint32_t copies = ups_copies(own);
#pragma unroll 1
    for (uint32_t k = 0; k < copies; k++) {
        const uint32_t *copy = table.limbs + place * copies + ((k + threadIdx.x) & (copies - 1));
#pragma unroll
        for (int i = 0; i < count; i++)
            totals[i] += (int32_t)(copy[(first + i) * own->places * copies] - UPS_EMPTY_LIMB);
    }
}

#if !UPS_USES_HEADS

UPS_INLINE void ups_empty(const ups_weights_launch *own, ups_table table)
{
    for (uint32_t i = threadIdx.x; i < UPS_LIMBS * own->places; i += UPS_THREADS) {
        const uint32_t place = i % own->places;
        ups_term total = {0, 32 * (i / own->places)};
        ups_total_limbs(own, table, place, i / own->places, &total.digits, 1);
        if (total.digits != 0)
            ups_add_to_words(own->words, ups_bin_at(table, place), total);
    }
}

#else

/* A place's limbs as one f64. Its bin's words get whatever that rounds away. */
UPS_INLINE double ups_place_total(const ups_weights_launch *own, ups_table table, uint32_t place)
{
    int64_t totals[UPS_LIMBS] = {};
    ups_total_limbs(own, table, place, 0, totals, UPS_LIMBS);
    double unit = __longlong_as_double(((int64_t)table.base + UPS_LEAST_EXPONENT + 1023) << 52);
    double sum = 0;
#pragma unroll
    for (int limb = 0; limb < UPS_LIMBS; limb++, unit *= 0x1p32) {
        if (totals[limb] != 0) {
            ups_keep_rounding(own, ups_bin_at(table, place), sum, totals[limb] * unit);
            sum += totals[limb] * unit;
        }
    }
    return sum;
}

UPS_INLINE void ups_empty(const ups_weights_launch *own, ups_table table)
{
    const int rows = UPS_HAS_WINDOW ? UPS_IN_FLIGHT : 1;
    for (uint32_t first = threadIdx.x; first < own->places; first += rows * UPS_THREADS) {
        uint32_t bins[rows];
        double totals[rows] = {};
#pragma unroll
        for (int row = 0; row < rows && first + row * UPS_THREADS < own->places; row++) {
            bins[row] = ups_bin_at(table, first + row * UPS_THREADS);
            totals[row] = ups_place_total(own, table, first + row * UPS_THREADS);
        }
        ups_add_to_heads(own, bins, totals, rows);
    }
}

#endif

/* True in the block that finishes last, which then sees what all have added. */
UPS_INLINE bool ups_finishes_last(uint32_t *finished)
{
    __syncthreads();
    bool is_last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicAdd(finished, 1) == gridDim.x - 1;
        if (is_last) {
            __threadfence();
            *finished = 0;
        }
    }
    return __syncthreads_or(is_last);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_clear_kernel(ups_launch launch, ups_weights_launch own)
{
    ups_follow_previous_kernel();
    for (uint32_t cell = blockIdx.x * UPS_THREADS + threadIdx.x; cell < own.cells;
         cell += gridDim.x * UPS_THREADS)
        ((uint4 *)launch.exchange.cells)[cell] = make_uint4(0, 0, 0, 0);
}

#if UPS_SCALES
extern "C" __global__ void __launch_bounds__(UPS_THREADS, 1)
    ups_scale_kernel(ups_launch launch, ups_weights_launch own)
{
    const ups_table table = ups_table_of(&own);
    for (uint32_t place = threadIdx.x; place < own.places; place += UPS_THREADS)
        table.notes[place] = table.limbs[place] = 0;
    __syncthreads();
    ups_follow_previous_kernel();
    uint64_t count;
    if (!ups_reread_count(launch, &count))
        return;
    ups_pass(launch, &own, table, count, true);
    for (uint32_t place = threadIdx.x; place < own.places; place += UPS_THREADS)
        if (table.limbs[place] > 0)
            atomicMax(own.tops + ups_bin_at(table, place), table.limbs[place]);
}
#endif

extern "C" __global__ void __launch_bounds__(UPS_THREADS, 1)
    ups_weigh_kernel(ups_launch launch, ups_weights_launch own)
{
    ups_table table = ups_table_of(&own);
    const uint32_t quads = (UPS_LIMBS * own.places * own.copies + 3) / 4;
    for (uint32_t i = threadIdx.x; i < quads; i += UPS_THREADS)
        ((uint4 *)table.limbs)[i] =
            make_uint4(UPS_EMPTY_LIMB, UPS_EMPTY_LIMB, UPS_EMPTY_LIMB, UPS_EMPTY_LIMB);
    uint32_t *top = table.limbs + 4 * quads;
    if (threadIdx.x == 0)
        *top = 0;
    ups_follow_previous_kernel();
    for (uint32_t place = threadIdx.x; UPS_HAS_NOTES && place < own.places; place += UPS_THREADS)
        table.notes[place] = UPS_CACHES ? 0 : own.tops[place];
    __syncthreads();
    uint64_t count;
    if (!(own.rounds ? ups_read_count(launch, &count) : ups_reread_count(launch, &count)))
        return;

    if (UPS_HAS_WINDOW && table.is_used && count > 0)
        table.base = ups_place_window(&own, count, top);
    ups_pass(launch, &own, table, count, false);
    ups_empty(&own, table);

    if (UPS_CACHES || !own.rounds || !ups_finishes_last(own.finished))
        return;
    for (uint32_t bin = threadIdx.x; bin < own.bins; bin += UPS_THREADS)
        ups_write_result(&own, bin, count);
}

extern "C" __global__ void __launch_bounds__(UPS_THREADS)
    ups_round_kernel(ups_launch launch, ups_weights_launch own)
{
    ups_follow_previous_kernel();
    uint64_t count;
    const uint32_t bin = blockIdx.x * UPS_THREADS + threadIdx.x;
    if (ups_read_count(launch, &count) && bin < own.bins)
        ups_write_result(&own, bin, count);
}
