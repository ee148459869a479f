/* Items of any size, which this folder's primitives move without computing on them. */
#ifndef UPS_SELECT_ITEMS_H
#define UPS_SELECT_ITEMS_H

#include "runtime/operator.h"

/*
 * Describes items of any number of `components` as the input of `op`, whose checks and bindings
 * then serve them. With `code`, the operator sums its transform in bytes.
 */
ups_status ups_items_resolve(ups_operator *op, ups_type type, int components, size_t capacity,
                             const ups_code *code);

/* Fills in what a plan says of itself. */
void ups_items_describe(const ups_operator *op, ups_plan_base *plan);

/* Adds the definitions that units.cuh asks for. */
void ups_items_define(const ups_operator *op, ups_program *program);

/* The widest power of two, up to 16, that divides an item. */
size_t ups_items_unit(const ups_operator *op);

/* Checks an input beside `call->in` as ups_operator_check does that one, and both against outputs.
 */
ups_status ups_items_check(const ups_operator *op, const ups_call *call, ups_span second,
                           size_t alignment, const ups_span *outputs, size_t output_count);

#endif
