/* A point set's steps as a map, which is how a GPU runs them. */
#ifndef UPS_MPI_STEPS_MAP_H
#define UPS_MPI_STEPS_MAP_H

#include "steps.h"

#include <upsweep.h>

/* The text of regions.h and steps.h. */
static const char steps_text[] = {
#include "steps_text.inc"
};

static const ups_map_desc steps_as_map = {
    .out_type = UPS_I64,
    .expression = "take_step(&work, work.kind, i)",
    .source = steps_text,
    .operands = {{"work", UPS_STRUCT, true, UPS_STRUCT_OF(job)}},
};

#endif
