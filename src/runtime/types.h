/* Facts about the built-in types, and about the types that a plan resolves to. */
#ifndef UPS_RUNTIME_TYPES_H
#define UPS_RUNTIME_TYPES_H

#include <upsweep/types.h>

#include <stdbool.h>

/* A built-in type or a user's struct. */
typedef struct ups_value_type {
    ups_type type;
    size_t size;
    size_t alignment;
} ups_value_type;

/* Room for any one item, accumulator or set of parameters. */
typedef struct ups_item {
    _Alignas(16) unsigned char bytes[UPS_MAX_STRUCT_BYTES];
} ups_item;

static inline bool ups_is_integer(ups_type type)
{
    return type >= UPS_I8 && type <= UPS_U64;
}

static inline bool ups_is_float(ups_type type)
{
    return type >= UPS_F16 && type <= UPS_F64;
}

static inline bool ups_is_half(ups_type type)
{
    return type == UPS_F16 || type == UPS_BF16;
}

/* Whether converting between the two leaves the bits as they are. */
static inline bool ups_same_bits(ups_type a, ups_type b)
{
    return a == b ||
           (ups_is_integer(a) && ups_is_integer(b) && ups_type_size(a) == ups_type_size(b));
}

/* Checks a type from the descriptor's `field`. Without a `layout` it may not be a struct. */
ups_status ups_type_resolve(ups_value_type *type, ups_type named, const ups_struct *layout,
                            const char *field);

/* The same for indices, offsets or lengths, which have 32 or 64 bits. */
ups_status ups_resolve_counter(ups_value_type *type, ups_type named, const char *field);

/* The name that generic code knows a built-in type by. */
const char *ups_type_c_name(ups_type type);

/* The largest value of an integer type. */
uint64_t ups_type_highest(ups_type type);

/* Writes the value that a built-in operator gives for no items. */
void ups_type_identity(ups_type type, ups_op op, void *value);

/* The bits of a float type's infinity, or 0 for any other type; see generic/equality.h. */
static inline uint64_t ups_infinity_of(ups_type type)
{
    uint64_t bits = 0;
    if (ups_is_float(type))
        ups_type_identity(type, UPS_MIN, &bits);
    return bits;
}

#endif
