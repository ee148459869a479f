#include "runtime/types.h"

#include "runtime/status.h"
#include <string.h>

/* The notable values are bit patterns; for floats, the extremes are the infinities. */
static const struct {
    const char *name, *c_name;
    size_t size;
    uint64_t one, lowest, highest;
} types[] = {
    [UPS_DEFAULT] = {"default", NULL, 0, 0, 0, 0},
    [UPS_I8] = {"i8", "int8_t", 1, 1, 0x80, INT8_MAX},
    [UPS_U8] = {"u8", "uint8_t", 1, 1, 0, UINT8_MAX},
    [UPS_I16] = {"i16", "int16_t", 2, 1, 0x8000, INT16_MAX},
    [UPS_U16] = {"u16", "uint16_t", 2, 1, 0, UINT16_MAX},
    [UPS_I32] = {"i32", "int32_t", 4, 1, 0x80000000, INT32_MAX},
    [UPS_U32] = {"u32", "uint32_t", 4, 1, 0, UINT32_MAX},
    [UPS_I64] = {"i64", "int64_t", 8, 1, 0x8000000000000000, INT64_MAX},
    [UPS_U64] = {"u64", "uint64_t", 8, 1, 0, UINT64_MAX},
    [UPS_F16] = {"f16", "ups_f16", 2, 0x3c00, 0xfc00, 0x7c00},
    [UPS_BF16] = {"bf16", "ups_bf16", 2, 0x3f80, 0xff80, 0x7f80},
    [UPS_F32] = {"f32", "float", 4, 0x3f800000, 0xff800000, 0x7f800000},
    [UPS_F64] = {"f64", "double", 8, 0x3ff0000000000000, 0xfff0000000000000, 0x7ff0000000000000},
    [UPS_STRUCT] = {"struct", NULL, 0, 0, 0, 0},
};

size_t ups_type_size(ups_type type)
{
    return (unsigned)type <= UPS_STRUCT ? types[type].size : 0;
}

const char *ups_type_name(ups_type type)
{
    return (unsigned)type <= UPS_STRUCT ? types[type].name : NULL;
}

const char *ups_op_name(ups_op op)
{
    static const char *const names[] = {
        [UPS_SUM] = "sum",   [UPS_PRODUCT] = "product", [UPS_MIN] = "min",
        [UPS_MAX] = "max",   [UPS_AND] = "and",         [UPS_OR] = "or",
        [UPS_XOR] = "xor",   [UPS_CUSTOM] = "custom",   [UPS_MINMAX] = "minmax",
        [UPS_MEAN] = "mean", [UPS_ARGMIN] = "argmin",   [UPS_ARGMAX] = "argmax",
        [UPS_DOT] = "dot",
    };
    return (unsigned)op <= UPS_DOT ? names[op] : NULL;
}

const char *ups_type_c_name(ups_type type)
{
    return types[type].c_name;
}

uint64_t ups_type_highest(ups_type type)
{
    return types[type].highest;
}

void ups_type_identity(ups_type type, ups_op op, void *value)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low bytes are copied first");
    const uint64_t bits[UPS_CUSTOM] = {
        [UPS_PRODUCT] = types[type].one,
        [UPS_MIN] = types[type].highest,
        [UPS_MAX] = types[type].lowest,
        [UPS_AND] = UINT64_MAX,
    };
    memcpy(value, &bits[op], types[type].size);
}

static ups_status resolve_struct(ups_value_type *type, const ups_struct *layout, const char *field)
{
    const size_t alignment = layout->alignment;
    if (!layout->name)
        return ups_fail(UPS_ERROR_ARGUMENT, "UPS_STRUCT needs the struct's name and layout in %s",
                        field);
    if (layout->size == 0 || layout->size > UPS_MAX_STRUCT_BYTES)
        return ups_fail(UPS_ERROR_ARGUMENT,
                        "the size in %s is %zu; a struct may have 1 to %d bytes", field,
                        layout->size, UPS_MAX_STRUCT_BYTES);
    if (alignment == 0 || 16 % alignment != 0 || layout->size % alignment != 0)
        return ups_fail(
            UPS_ERROR_ARGUMENT,
            "the alignment in %s is %zu; it must be 1, 2, 4, 8 or 16, and divide the size", field,
            alignment);
    *type = (ups_value_type){UPS_STRUCT, layout->size, alignment};
    return UPS_OK;
}

ups_status ups_type_resolve(ups_value_type *type, ups_type named, const ups_struct *layout,
                            const char *field)
{
    if (named == UPS_STRUCT && layout)
        return resolve_struct(type, layout, field);
    const size_t size = ups_type_size(named);
    if (size == 0)
        return ups_fail(UPS_ERROR_ARGUMENT, "%s is %d; name a type such as UPS_F32", field, named);
    *type = (ups_value_type){named, size, size};
    return UPS_OK;
}

ups_status ups_resolve_counter(ups_value_type *type, ups_type named, const char *field)
{
    UPS_TRY(ups_type_resolve(type, named, NULL, field));
    if (!ups_is_integer(named) || type->size < 4)
        return ups_fail(UPS_ERROR_ARGUMENT, "%s must be a 32- or 64-bit integer, not %s", field,
                        ups_type_name(named));
    return UPS_OK;
}
