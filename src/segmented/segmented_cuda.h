/* What the two segmented algorithms share on a GPU. */
#ifndef UPS_SEGMENTED_SEGMENTED_CUDA_H
#define UPS_SEGMENTED_SEGMENTED_CUDA_H

#include "cuda/run.h"
#include "segmented/segmented.h"
#include "segmented/segmented_launch.h"

/* A program with the definitions that results.cuh asks for. */
ups_program ups_segmented_program(const ups_segmented_plan *plan, const char *main_file,
                                  const ups_code *code);

/* Begins a run, and binds the items and results. */
ups_status ups_segmented_begin(ups_run *run, ups_segmented_plan *plan, ups_scratch *scratch,
                               const ups_segmented_call *call, ups_segmented_launch *common);

#endif
