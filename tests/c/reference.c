#include "reference.h"

#include <math.h>

/* Significand bits, and the exponent of the smallest normal value. */
static const struct {
    int precision, lowest_exponent;
} formats[] = {
    [UPS_F16] = {11, -14}, [UPS_BF16] = {8, -126}, [UPS_F32] = {24, -126}, [UPS_F64] = {53, -1022}};

bool is_float(ups_type type)
{
    return type >= UPS_F16;
}

static bool is_signed(ups_type type)
{
    return ups_type_name(type)[0] == 'i';
}

bool applies(ups_op op, ups_type type)
{
    return op != UPS_CUSTOM && !(is_float(type) && op >= UPS_AND && op <= UPS_XOR);
}

number real_number(long double value)
{
    return (number){.real = value};
}

number converted(ups_type type, number value)
{
    if (is_float(type))
        return value;
    const int unused = 64 - 8 * (int)ups_type_size(type);
    const uint64_t high = value.bits << unused;
    if (is_signed(type))
        return (number){(uint64_t)((int64_t)high >> unused), (int64_t)high >> unused, 0};
    return (number){high >> unused, high >> unused, 0};
}

static long double step_at(ups_type type, long double value)
{
    const int lowest = formats[type].lowest_exponent;
    const int exponent = value != 0 && ilogbl(value) > lowest ? ilogbl(value) : lowest;
    return ldexpl(1, exponent + 1 - formats[type].precision);
}

static long double decode_half(ups_type type, unsigned bits)
{
    const int fraction_bits = formats[type].precision - 1;
    const unsigned fraction = bits & ((1U << fraction_bits) - 1);
    const int field = (int)(bits & 0x7fff) >> fraction_bits;
    const int scale = formats[type].lowest_exponent - fraction_bits;
    long double size = field == 0 ? ldexpl(fraction, scale)
                                  : ldexpl(fraction + (1U << fraction_bits), scale + field - 1);
    if (field == 0x7fff >> fraction_bits)
        size = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -size : size;
}

static uint16_t encode_half(ups_type type, long double value)
{
    const int fraction_bits = formats[type].precision - 1;
    const unsigned infinity = 0x7fff >> fraction_bits << fraction_bits;
    unsigned bits = isnan(value) ? 0x7fff : infinity;
    if (isfinite(value)) {
        const long double step = step_at(type, value);
        const int binades = ilogbl(step) - ilogbl(step_at(type, 0));
        bits = ((unsigned)binades << fraction_bits) + (unsigned)rintl(fabsl(value) / step);
        bits = bits < infinity ? bits : infinity;
    }
    return (uint16_t)(bits | (signbit(value) ? 0x8000 : 0));
}

number read_number(ups_type type, const void *array, size_t index)
{
    if (type == UPS_F64)
        return real_number(((const double *)array)[index]);
    if (type == UPS_F32)
        return real_number(((const float *)array)[index]);
    if (is_float(type))
        return real_number(decode_half(type, ((const uint16_t *)array)[index]));
    number value = {0};
    memcpy(&value.bits, (const char *)array + index * ups_type_size(type), ups_type_size(type));
    return converted(type, value);
}

void write_number(ups_type type, void *array, size_t index, number value)
{
    if (type == UPS_F64)
        ((double *)array)[index] = (double)value.real;
    else if (type == UPS_F32)
        ((float *)array)[index] = (float)value.real;
    else if (is_float(type))
        ((uint16_t *)array)[index] = encode_half(type, value.real);
    else
        memcpy((char *)array + index * ups_type_size(type), &value.bits, ups_type_size(type));
}

number identity_of(ups_op op, ups_type type)
{
    const uint64_t lowest = is_signed(type) ? (uint64_t)1 << (8 * ups_type_size(type) - 1) : 0;
    const number identities[UPS_CUSTOM] = {
        [UPS_PRODUCT] = {1, 1, 0},
        [UPS_MIN] = {lowest - 1, INFINITY, 0},
        [UPS_MAX] = {lowest, -INFINITY, 0},
        [UPS_AND] = {UINT64_MAX, 0, 0},
    };
    return converted(type, identities[op]);
}

number combined(ups_op op, ups_type type, number a, number b)
{
    number result = {0};
    switch (op) {
    case UPS_SUM:
        result = (number){a.bits + b.bits, a.real + b.real, a.slack + b.slack};
        result.slack += 0x1p-52L * (fabsl(a.real) + fabsl(b.real));
        break;
    case UPS_PRODUCT:
        result = (number){a.bits * b.bits, a.real * b.real, a.slack * fabsl(b.real)};
        result.slack += 0x1p-52L * fabsl(result.real);
        break;
    case UPS_MIN:
        return b.real < a.real ? b : a;
    case UPS_MAX:
        return b.real > a.real ? b : a;
    case UPS_AND:
        result.bits = a.bits & b.bits;
        break;
    case UPS_OR:
        result.bits = a.bits | b.bits;
        break;
    default:
        result.bits = a.bits ^ b.bits;
    }
    return converted(type, result);
}

static number random_value(ups_op op, size_t count)
{
    const uint64_t bits = random_bits();
    const long double unit = (long double)(int64_t)bits * 0x1p-63L;
    const bool rare = random_below(count / 8 + 1) == 0;
    const uint64_t rare_bits = rare ? (uint64_t)1 << random_below(8) << 8 * random_below(8) : 0;
    switch (op) {
    case UPS_PRODUCT:
        return (number){bits | 1, copysignl(rare ? 1 + unit / 4 : 1, unit), 0};
    case UPS_AND:
        return (number){~rare_bits, 0, 0};
    case UPS_OR:
        return (number){rare_bits, 0, 0};
    default:
        return (number){bits, unit * (rare ? 16 : 1), 0};
    }
}

void *random_values(ups_type type, ups_op op, size_t count)
{
    void *values = on_host(count * ups_type_size(type));
    for (size_t i = 0; i < count; i++)
        write_number(type, values, i, random_value(op, count));
    return values;
}

bool is_close(ups_type type, number got, number wanted)
{
    if (!is_float(type))
        return got.bits == wanted.bits;
    if (got.real == wanted.real || (isnan(got.real) && isnan(wanted.real)))
        return true;
    if (!isfinite(wanted.real))
        return false;
    if (isinf(got.real)) {
        long double rounded[1];
        write_number(type, rounded, 0, wanted);
        return got.real == read_number(type, rounded, 0).real;
    }
    return fabsl(got.real - wanted.real) <= wanted.slack + step_at(type, wanted.real) / 2;
}

void expect(ups_plan plan, size_t count, const char *name, const void *array, size_t index,
            ups_type type, number wanted)
{
    const number got = read_number(type, array, index);
    if (!is_close(type, got, wanted))
        fail_msg("%s, %zu items: %s[%zu] is %.21Lg, not %.21Lg", describe(plan).summary, count,
                 name, index, got.real, wanted.real);
}

void *placed(ups_type type, size_t shift, const void *contents, size_t values)
{
    return on_device_at(shift * ups_type_size(type), contents, values * ups_type_size(type));
}

void check_scan(ups_plan plan, ups_scan_desc desc, size_t count, size_t shift, bool with_initial)
{
    const size_t components = desc.components ? (size_t)desc.components : 1;
    const size_t values = count * components;
    const ups_type type = describe(plan).out_type;
    const void *in = random_values(desc.type, desc.op, values);
    const void *initial = with_initial ? random_values(type, desc.op, components) : NULL;
    const bool in_place = ups_type_size(type) == ups_type_size(desc.type) && random_below(3) == 0;
    ups_scan_args args = {.count = count, .initial = initial};
    args.in = placed(desc.type, shift, in, values);
    args.out =
        in_place ? (void *)args.in : placed(type, shift ? random_below(16) : 0, NULL, values);
    args.total = placed(type, shift, NULL, components);
    assert_ok(ups_scan_with(plan, &args));

    const void *out = fetch(args.out);
    const void *total = fetch(args.total);
    for (size_t c = 0; c < components; c++) {
        number sum = initial ? read_number(type, initial, c) : identity_of(desc.op, type);
        for (size_t done = 0; done < count; done++) {
            const size_t at = (desc.reverse ? count - 1 - done : done) * components + c;
            const number before = sum;
            sum = combined(desc.op, type, sum, converted(type, read_number(desc.type, in, at)));
            expect(plan, count, "out", out, at, type, desc.exclusive ? before : sum);
        }
        expect(plan, count, "total", total, c, type, sum);
    }
}

/* Also gives the index of the last item that changed the result. */
static number fold_column(column values, ups_op op, ups_type type, int64_t *changed_at)
{
    number sum = identity_of(op, type);
    *changed_at = values.count > 0 ? 0 : -1;
    for (size_t i = 0; i < values.count; i++) {
        const size_t at = values.first + i * values.stride;
        number x = converted(type, read_number(values.type, values.in, at));
        if (values.other)
            x = combined(UPS_PRODUCT, type, x,
                         converted(type, read_number(values.type, values.other, at)));
        const number before = sum;
        sum = combined(op, type, sum, x);
        if (sum.real != before.real)
            *changed_at = (int64_t)i;
    }
    return sum;
}

number wanted_result(column values, ups_op op, ups_type type, bool second)
{
    int64_t index;
    switch (op) {
    case UPS_MINMAX:
        return fold_column(values, second ? UPS_MAX : UPS_MIN, type, &index);
    case UPS_MEAN: {
        const number sum = fold_column(values, UPS_SUM, type, &index);
        return (number){0, sum.real / values.count, 2 * sum.slack / values.count};
    }
    case UPS_ARGMIN:
    case UPS_ARGMAX:
        fold_column(values, op == UPS_ARGMIN ? UPS_MIN : UPS_MAX, values.type, &index);
        return converted(type, (number){(uint64_t)index, 0, 0});
    default:
        return fold_column(values, op == UPS_DOT ? UPS_SUM : op, type, &index);
    }
}

void check_reduce(ups_plan plan, ups_reduce_desc desc, size_t count, size_t shift)
{
    const size_t components = desc.components ? (size_t)desc.components : 1;
    const size_t values = count * components;
    const size_t results = components * (desc.op == UPS_MINMAX ? 2 : 1);
    const ups_type type = describe(plan).out_type;
    const void *in = random_values(desc.type, desc.op, values);
    const void *other = desc.op == UPS_DOT ? random_values(desc.type, desc.op, values) : NULL;
    const bool to_host = random_below(2);
    ups_reduce_args args = {.count = count};
    args.in = placed(desc.type, shift, in, values);
    args.other = other ? placed(desc.type, shift / 2, other, values) : NULL;
    args.result =
        to_host ? on_host(results * ups_type_size(type)) : placed(type, shift, NULL, results);
    assert_ok(ups_reduce_with(plan, &args));

    const void *result = to_host ? args.result : fetch(args.result);
    for (size_t i = 0; i < results; i++) {
        const column of_i = {desc.type, in, other, count, i % components, components};
        expect(plan, count, "result", result, i, type,
               wanted_result(of_i, desc.op, type, i >= components));
    }
}
