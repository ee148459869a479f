#include "segmented/segmented_cuda.h"

ups_program ups_segmented_program(const ups_segmented_plan *plan, const char *main_file,
                                  const ups_code *code)
{
    ups_program program = {.main_file = main_file, .code = code};
    ups_operator_define(&plan->op, &program);
    ups_program_define(&program, "UPS_REDUCES", plan->reduces);
    ups_program_define(&program, "UPS_EXCLUSIVE", plan->exclusive);
    ups_program_define(&program, "UPS_REVERSE", plan->reverse);
    ups_program_define(&program, "UPS_COUNTS_CUTS", plan->reduces && !ups_takes_shares(plan));
    return program;
}

ups_status ups_segmented_begin(ups_run *run, ups_segmented_plan *plan, ups_scratch *scratch,
                               const ups_segmented_call *call, ups_segmented_launch *common)
{
    *common = (ups_segmented_launch){
        .other = call->items.other,
        .out = call->out,
        .second = call->second,
        .rows = call->grid.rows,
        .columns = call->grid.columns,
        .in_pitch = call->grid.in_pitch,
        .out_pitch = call->grid.out_pitch,
        .segments = call->segments,
        .starts = ups_segments_start(plan, &call->items),
    };
    UPS_TRY(ups_run_begin(run, &plan->base, scratch, call->items.stream));
    UPS_TRY(ups_run_operands(run, &plan->op, &call->items));
    if (!plan->reduces)
        return ups_run_array(run, "out", call->out);
    if (call->segments == 0)
        return UPS_OK;
    UPS_TRY(ups_gpu_check_array(run->gpu, "out", call->out));
    if (call->keys)
        UPS_TRY(ups_gpu_check_array(run->gpu, "keys", call->keys));
    return call->second ? ups_gpu_check_array(run->gpu, "values", call->second) : UPS_OK;
}
