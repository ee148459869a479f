/* Turns edges into a ups_binning. A long double holds any key exactly. */
#include "histogram/histogram.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold a 64-bit integer");

/* With more bins than this, a float's guess is worth having only if it is never in doubt. */
enum { MOST_FLOAT_BINS = 4096 };

static double edge_at(const ups_histogram_desc *desc, size_t k)
{
    if (desc->edges)
        return desc->edges[k];
    const long double width = (long double)desc->high - desc->low;
    return k == desc->bins ? desc->high : (double)(desc->low + width * k / desc->bins);
}

static ups_status check_edges(const ups_histogram_desc *desc)
{
    if (desc->edges && (desc->low != 0 || desc->high != 0))
        return ups_fail(UPS_ERROR_ARGUMENT, "give `edges`, or `low` and `high`, but not both");
    if (!desc->edges && !(isfinite(desc->low) && isfinite(desc->high) && desc->low < desc->high))
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "low is %g and high is %g; both must be finite, and low the lower",
                        desc->low, desc->high);
    for (size_t k = 0; desc->edges && k < desc->bins; k++)
        if (!(desc->edges[k] <= desc->edges[k + 1]))
            return ups_fail(UPS_ERROR_ARGUMENT,
                            "edges[%zu] is %g and the next is %g; edges may not fall or be NaN", k,
                            desc->edges[k], desc->edges[k + 1]);
    return UPS_OK;
}

/* The coarsest type of key that has every sample. Only its values need to be guessed right. */
static ups_type grid_for(ups_value_type in)
{
    if (in.size == 8)
        return in.type;
    return ups_is_integer(in.type) ? UPS_I64 : UPS_F32;
}

/* The key after `key`, toward an infinity. An integer's may be out of its range. */
static long double next_key(ups_type type, long double key, float toward)
{
    if (type == UPS_F32)
        return nextafterf((float)key, toward);
    return type == UPS_F64 ? nextafter((double)key, toward) : key + (toward > 0 ? 1 : -1);
}

static long double key_from(ups_type type, long double edge)
{
    if (ups_is_integer(type))
        return fminl(fmaxl(ceill(edge), type == UPS_I64 ? -0x1p63L : 0), 0x1p64L);
    const long double nearest = type == UPS_F32 ? (float)edge : edge;
    return nearest < edge ? next_key(type, nearest, INFINITY) : nearest;
}

/* The highest key that is counted, or NaN or one below the type's range if there is none. */
static long double highest_key(ups_type type, double top, bool closed)
{
    const long double key = key_from(type, top);
    const long double highest = closed && key == top ? key : next_key(type, key, -INFINITY);
    if (ups_is_integer(type))
        return fminl(highest, (long double)ups_type_highest(type));
    return top == -INFINITY && !closed ? NAN : highest;
}

static ups_key pack(ups_type type, long double key)
{
    if (ups_is_float(type))
        return type == UPS_F32 ? (ups_key){.f32 = (float)key} : (ups_key){.f64 = (double)key};
    return type == UPS_I64 ? (ups_key){.i64 = (int64_t)key} : (ups_key){.u64 = (uint64_t)key};
}

/* Rounds as the guess's own arithmetic does. For one operation on floats, twice is as once. */
static double rounded(ups_type real, double value)
{
    /* GCC 12's vectoriser drops a pair of roundings to float whose results are stored as doubles.
     */
    const volatile float narrow = (float)value;
    return real == UPS_F32 ? narrow : value;
}

static double guess_for(ups_type real, const ups_binning *binning, long double key)
{
    return rounded(real, rounded(real, (double)key - binning->origin) * binning->scale);
}

/* Raises `*slack` until adding it takes `guess` to `target` or beyond. */
static void widen(ups_type real, double *slack, double guess, double target)
{
    if (!isfinite(guess))
        *slack = INFINITY;
    while (*slack < INFINITY && rounded(real, guess + *slack) < target)
        *slack = fmax(rounded(real, target - guess), (double)next_key(real, *slack, INFINITY));
}

static long double threshold_of(const ups_histogram_plan *plan, const ups_histogram_desc *desc,
                                size_t k)
{
    return key_from(plan->key, key_from(grid_for(plan->in), edge_at(desc, k)));
}

static bool has_doubt(const ups_binning *binning)
{
    return binning->up != 0 || binning->down != 0;
}

/* A guess never falls as its key rises, so to be right on both sides of each edge is enough. */
static void measure(ups_histogram_plan *plan, const ups_histogram_desc *desc, long double lowest,
                    long double highest, bool until_doubt)
{
    ups_binning *binning = &plan->binning;
    const ups_type real = plan->key == UPS_F32 ? UPS_F32 : UPS_F64;
    const ups_type grid = grid_for(plan->in);
    const size_t size = ups_type_size(plan->key);
    const double span = edge_at(desc, desc->bins) - edge_at(desc, 0);
    /* Where samples are sparser than keys, a high guess lifts those on an edge and no others. */
    const double lift = grid == plan->key ? 0 : 2 * (real == UPS_F32 ? FLT_EPSILON : DBL_EPSILON);
    binning->origin = rounded(real, edge_at(desc, 0));
    binning->scale = rounded(real, (double)desc->bins / span * (1 + lift));
    if (!isfinite(guess_for(real, binning, lowest)) || !isfinite(guess_for(real, binning, highest)))
        binning->up = binning->down = INFINITY;

    for (size_t k = 0; k < desc->bins && !(until_doubt && has_doubt(binning)); k++) {
        const long double key = threshold_of(plan, desc, k);
        if (key > highest)
            break;
        const ups_key packed = pack(plan->key, key);
        memcpy((char *)plan->thresholds + k * size, &packed, size);
        binning->last = (int32_t)k;
        widen(real, &binning->up, guess_for(real, binning, key), (double)k);
        if (key > lowest)
            widen(real, &binning->down, -guess_for(real, binning, next_key(grid, key, -INFINITY)),
                  (double)-next_key(real, k, -INFINITY));
    }
}

static ups_status fit_key(ups_histogram_plan *plan, const ups_histogram_desc *desc, ups_type key,
                          bool until_doubt)
{
    plan->key = key;
    const long double lowest = threshold_of(plan, desc, 0);
    const long double highest = highest_key(key, edge_at(desc, desc->bins), desc->closed);
    const bool counts_any = lowest <= highest;
    plan->binning = (ups_binning){.lowest = pack(key, counts_any ? lowest : 1),
                                  .highest = pack(key, counts_any ? highest : 0)};
    if (!counts_any)
        return UPS_OK;

    plan->thresholds = malloc(desc->bins * ups_type_size(key));
    if (!plan->thresholds)
        return ups_fail_memory();
    measure(plan, desc, lowest, highest, until_doubt);
    if (until_doubt || !has_doubt(&plan->binning)) {
        free(plan->thresholds);
        plan->thresholds = NULL;
    }
    plan->binning.thresholds = plan->thresholds;
    return UPS_OK;
}

ups_status ups_histogram_fit(ups_histogram_plan *plan, const ups_histogram_desc *desc)
{
    UPS_TRY(check_edges(desc));
    if (plan->in.size < 4 || plan->in.type == UPS_F32) {
        const bool must_be_sure = desc->bins > MOST_FLOAT_BINS;
        UPS_TRY(fit_key(plan, desc, UPS_F32, must_be_sure));
        if (!must_be_sure || !has_doubt(&plan->binning))
            return UPS_OK;
    }
    return fit_key(plan, desc, plan->in.size == 8 ? plan->in.type : UPS_F64, false);
}
