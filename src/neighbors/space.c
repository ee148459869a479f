/* Turns a descriptor's metric into terms, weights and periods. */
#include "neighbors/points.h"

#include "runtime/numbers.h"
#include "vectors/vectors.h"

enum { MOST_DIMENSIONS = 1 << 20 };

static const struct {
    const char *name;
    int dimensions;
} metrics[] = {
    [UPS_EUCLIDEAN] = {"Euclidean", 0},
    [UPS_SQUARED] = {"squared", 0},
    [UPS_MANHATTAN] = {"Manhattan", 0},
    [UPS_CHEBYSHEV] = {"Chebyshev", 0},
    [UPS_SO2] = {"SO(2)", 1},
    [UPS_SO3] = {"SO(3)", 4},
    [UPS_SE2] = {"SE(2)", 3},
    [UPS_SE3] = {"SE(3)", 7},
    [UPS_INNER_PRODUCT] = {"inner product", 0},
    [UPS_COSINE] = {"cosine", 0},
};

/* Returns whether the number is finite, and not negative, in the set's type. */
static bool store(const ups_points *set, ups_scales *scales, size_t at, double number)
{
    if (set->real_size == sizeof(double))
        return isfinite(scales->f64[at] = fabs(number)) && number >= 0;
    return isfinite(scales->f32[at] = (float)fabs(number)) && number >= 0;
}

ups_status ups_points_weigh(const ups_points *set, ups_scales *scales, const double *weights)
{
    if (set->weight_count == 0)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "`weights` are for SE(2), SE(3), products, and C text that was given some");
    for (size_t i = 0; i < set->weight_count; i++)
        if (!store(set, scales, i, weights[i]))
            return ups_fail(UPS_ERROR_ARGUMENT,
                            "weights[%zu] is %g; it must be finite and 0 or more", i, weights[i]);
    return UPS_OK;
}

static ups_status set_period(ups_points *set, size_t c, double period)
{
    if (c >= UPS_SHORT_VECTOR)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "only the first %d coordinates can be periodic or angles",
                        UPS_SHORT_VECTOR);
    if (!store(set, &set->scales, UPS_MOST_TERMS + c, period))
        return ups_fail(UPS_ERROR_ARGUMENT, "periods[%zu] is %g; it must be finite and 0 or more",
                        c, period);
    set->space.periodic |= 1U << c;
    return UPS_OK;
}

static ups_status add_term(ups_points *set, ups_term_kind kind, int dimensions)
{
    ups_space *space = &set->space;
    if (space->term_count == UPS_MOST_TERMS)
        return ups_fail(UPS_ERROR_ARGUMENT, "a product has at most %d weights", UPS_MAX_WEIGHTS);
    const uint32_t first = space->dimensions;
    space->dimensions += (uint32_t)dimensions;
    space->terms[space->term_count++] = (ups_term){kind, first, space->dimensions};
    return UPS_OK;
}

static ups_status check_dimensions(int dimensions)
{
    if (dimensions < 1 || dimensions > MOST_DIMENSIONS)
        return ups_fail(UPS_ERROR_ARGUMENT, "`dimensions` is %d; it must be from 1 to %d",
                        dimensions, MOST_DIMENSIONS);
    return UPS_OK;
}

static ups_status add_part(ups_points *set, ups_metric_part part)
{
    if ((size_t)part.metric >= UPS_COUNT_OF(metrics))
        return ups_fail(UPS_ERROR_ARGUMENT, "%d is not a ups_metric", (int)part.metric);
    const int known = metrics[part.metric].dimensions;
    ups_plan_summarize(&set->base, "%s%s", set->space.term_count ? " + " : "",
                       metrics[part.metric].name);
    if (!known) {
        UPS_TRY(check_dimensions(part.dimensions));
        const bool is_term = part.metric <= UPS_CHEBYSHEV; /* Vectors have their own measures. */
        return add_term(set, is_term ? (ups_term_kind)part.metric : UPS_TERM_SQUARED,
                        part.dimensions);
    }
    if (part.dimensions != 0 && part.dimensions != known)
        return ups_fail(UPS_ERROR_ARGUMENT, "a point in %s has %d coordinates, not %d",
                        metrics[part.metric].name, known, part.dimensions);
    if (part.metric == UPS_SE2 || part.metric == UPS_SE3)
        UPS_TRY(add_term(set, UPS_TERM_EUCLIDEAN, part.metric == UPS_SE2 ? 2 : 3));
    if (part.metric == UPS_SO3 || part.metric == UPS_SE3)
        return add_term(set, UPS_TERM_ROTATION, 4);
    UPS_TRY(set_period(set, set->space.dimensions, 2 * M_PI));
    return add_term(set, UPS_TERM_MANHATTAN, 1);
}

static ups_status resolve_terms(ups_points *set, const ups_points_desc *desc)
{
    ups_space *space = &set->space;
    if (!desc->parts)
        UPS_TRY(add_part(set, (ups_metric_part){desc->metric, desc->dimensions}));
    for (size_t i = 0; desc->parts && i < desc->part_count; i++) {
        if (desc->parts[i].metric == UPS_INNER_PRODUCT || desc->parts[i].metric == UPS_COSINE)
            return ups_fail(UPS_ERROR_ARGUMENT, "the %s cannot be a part of a product",
                            metrics[desc->parts[i].metric].name);
        UPS_TRY(add_part(set, desc->parts[i]));
    }
    if (desc->dimensions != 0 && (uint32_t)desc->dimensions != space->dimensions)
        return ups_fail(UPS_ERROR_ARGUMENT, "the parts have %u coordinates, not %d",
                        space->dimensions, desc->dimensions);
    space->is_sum = desc->parts || space->term_count > 1;
    space->is_rooted = !space->is_sum && desc->metric == UPS_EUCLIDEAN;
    space->is_indexed = !desc->brute_force && space->dimensions <= UPS_SHORT_VECTOR;
    set->weight_count = space->is_sum ? space->term_count : 0;

    for (const ups_term *term = space->terms; term < space->terms + space->term_count; term++) {
        for (uint32_t c = term->first; desc->periods && c < term->end; c++) {
            if (desc->periods[c] != 0 && term->kind == UPS_TERM_ROTATION)
                return ups_fail(UPS_ERROR_ARGUMENT, "periods[%u] is a quaternion's; make it 0", c);
            if (desc->periods[c] != 0)
                UPS_TRY(set_period(set, c, desc->periods[c]));
        }
    }
    return UPS_OK;
}

static ups_status resolve_text(ups_points *set, const ups_points_desc *desc)
{
    UPS_TRY(check_dimensions(desc->dimensions));
    if (desc->periods)
        return ups_fail(UPS_ERROR_ARGUMENT, "`periods` are not for C text; wrap in the text");
    if (desc->weight_count > UPS_MAX_WEIGHTS)
        return ups_fail(UPS_ERROR_ARGUMENT, "C text has at most %d weights", UPS_MAX_WEIGHTS);
    set->space.dimensions = (uint32_t)desc->dimensions;
    set->weight_count = desc->weight_count;
    ups_plan_summarize(&set->base, "C text");
    return UPS_OK;
}

ups_status ups_points_resolve_metric(ups_points *set, const ups_points_desc *desc)
{
    if ((desc->metric != UPS_EUCLIDEAN) + !!desc->parts + !!desc->distance > 1)
        return ups_fail(UPS_ERROR_ARGUMENT, "give only one of `metric`, `parts` and `distance`");
    if (!desc->parts != !desc->part_count || !desc->weights != !desc->weight_count)
        return ups_fail(UPS_ERROR_ARGUMENT, "`parts` and `weights` each go with a count above 0");
    if (desc->source && !desc->distance)
        return ups_fail(UPS_ERROR_ARGUMENT, "`source` is only for a `distance` in C text");
    UPS_TRY(desc->distance ? resolve_text(set, desc) : resolve_terms(set, desc));
    for (size_t i = 0; i < UPS_MOST_TERMS; i++)
        store(set, &set->scales, i, 1);
    if (desc->weights && set->weight_count > 0 && desc->weight_count != set->weight_count)
        return ups_fail(UPS_ERROR_ARGUMENT, "this metric has %zu weights, not %zu",
                        set->weight_count, desc->weight_count);
    return desc->weights ? ups_points_weigh(set, &set->scales, desc->weights) : UPS_OK;
}

static double next_real(const ups_points *set, double real, double toward)
{
    return set->real_size == sizeof(float) ? nextafterf((float)real, (float)toward)
                                           : nextafter(real, toward);
}

static double rounded(const ups_points *set, double number)
{
    return set->real_size == sizeof(float) ? (float)number : number;
}

static bool has_likeness(const ups_points *set, ups_likeness likeness)
{
    return set->vectors && set->vectors->form.likeness == likeness;
}

static double distance_of(const ups_points *set, double measure)
{
    if (has_likeness(set, UPS_BY_ANGLE))
        return rounded(set, measure / 2);
    return set->space.is_rooted ? rounded(set, sqrt(measure)) : measure;
}

double ups_points_reach(const ups_points *set, double radius)
{
    const double largest = set->real_size == sizeof(float) ? FLT_MAX : DBL_MAX;
    if (has_likeness(set, UPS_BY_PRODUCT))
        return fmin(rounded(set, radius), largest);
    radius = rounded(set, fabs(radius));
    if (radius >= distance_of(set, largest))
        return largest;
    double reach = rounded(set, set->space.is_rooted ? radius * radius : radius);
    reach *= has_likeness(set, UPS_BY_ANGLE) ? 2 : 1;
    while (distance_of(set, reach) > radius)
        reach = next_real(set, reach, 0);
    for (;;) {
        const double next = next_real(set, reach, INFINITY);
        /* In a thread that flushes subnormal numbers, the one after 0 is 0. */
        if (next == reach || distance_of(set, next) > radius)
            return reach;
        reach = next;
    }
}
