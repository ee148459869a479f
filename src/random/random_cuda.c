/* Launches random.cu. */
#include "cuda/run.h"
#include "random/random.h"
#include "runtime/numbers.h"

enum { THREADS = 256, ROWS = 8 };

typedef struct cuda_random {
    ups_random_plan random;
    ups_kernel kernel;
    ups_scratch scratch;
} cuda_random;

static ups_status run(ups_random_plan *random, ups_draw *draw, ups_stream stream)
{
    cuda_random *plan = (cuda_random *)random;
    const void *on_gpu = NULL;
    const void *on_host = NULL;
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &random->base, &plan->scratch, stream));
    UPS_TRY(ups_gpu_check_array(run.gpu, "out", draw->out));
    UPS_TRY(ups_run_scalar(&run, "sequence_at", draw->sequence_at, &on_gpu, &on_host));
    draw->sequence += on_host ? *draw->sequence_at : 0;
    draw->sequence_at = on_gpu;
    const size_t tile_bytes = (size_t)THREADS * ROWS * ups_block_yield(random->form);
    return ups_run_launch(&run, &plan->kernel, ups_divide_up(draw->end, tile_bytes), 0, draw);
}

static ups_status init(ups_random_plan *random)
{
    cuda_random *plan = (cuda_random *)random;
    ups_plan_summarize(&random->base, ", %d threads x %d blocks", THREADS, ROWS);
    ups_program program = {.main_file = "random/random.cu"};
    ups_text_print(&program.definitions, "#define UPS_ITEM_T uint%zu_t\n", 8 * random->item.size);
    ups_program_define(&program, "UPS_FORM", random->form);
    ups_program_define(&program, "UPS_THREADS", THREADS);
    ups_program_define(&program, "UPS_ROWS", ROWS);
    UPS_TRY(
        ups_kernel_load(&plan->kernel, &random->base, &program, "ups_random_kernel", THREADS, 0));
    return ups_scratch_init(&plan->scratch, &random->base);
}

static void destroy(ups_plan_base *base)
{
    cuda_random *plan = (cuda_random *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->kernel, base->device);
}

const ups_random_class ups_random_cuda = {
    {"random", sizeof(cuda_random), destroy, NULL}, init, run};
