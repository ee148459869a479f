/* What a map's back ends share. Each one's plan starts with a ups_map_plan. */
#ifndef UPS_MAP_MAP_H
#define UPS_MAP_MAP_H

#include "runtime/plan.h"
#include "runtime/types.h"

#include <upsweep/map.h>

typedef struct ups_map_plan ups_map_plan;

typedef struct ups_map_class {
    ups_plan_class plan;
    /* The descriptor of a built-in map has been spelled out as an expression too. */
    ups_status (*init)(ups_map_plan *plan, const ups_map_desc *desc);
    /* The arguments are checked, as far as that takes no knowledge of the device. */
    ups_status (*run)(ups_map_plan *plan, const ups_map_args *args);
} ups_map_class;

typedef struct ups_map_operand {
    char label[16]; /* For messages. */
    ups_value_type type;
    bool scalar;
    size_t offset; /* Of a scalar, among the others. */
} ups_map_operand;

struct ups_map_plan {
    ups_plan_base base;
    ups_value_type out;
    ups_map_operand operands[UPS_MAX_OPERANDS];
    size_t operand_count;
    size_t read_size; /* Of one item of every array. */
};

/* Starts a program with the definitions that generic/map.h asks for. It refers to `code`. */
ups_program ups_map_program(const ups_map_plan *plan, const ups_map_desc *desc, ups_code *code);

extern const ups_map_class ups_map_cpu, ups_map_cuda;

#endif
