/* Shapes and launches map.cu. */
#include "cuda/run.h"
#include "map/map.h"
#include "map/map_launch.h"
#include "runtime/numbers.h"

#include <string.h>

_Static_assert(UPS_MAP_OPERANDS == UPS_MAX_OPERANDS && UPS_MAP_SCALAR_BYTES == UPS_MAX_STRUCT_BYTES,
               "the launch has room for what a descriptor may ask");

enum { THREADS = 256, WIDEST_ACCESS = 16, LINE = 128, MOST_ROWS = 4, BYTES_IN_FLIGHT = 32 };

typedef struct cuda_map {
    ups_map_plan map;
    ups_kernel kernel;
    ups_scratch scratch;
    size_t group, rows;
} cuda_map;

static bool holds_groups(const cuda_map *plan, const void *array, ups_value_type type, size_t head)
{
    return (((uintptr_t)array + head * type.size) & (plan->group * type.size - 1)) == 0;
}

static ups_status bind(const cuda_map *plan, const ups_run *run, size_t k, const void *given,
                       ups_map_launch *own)
{
    const ups_map_operand *operand = &plan->map.operands[k];
    if (!operand->scalar) {
        own->operands[k] = given;
        own->grouped = own->grouped && holds_groups(plan, given, operand->type, own->head);
        return ups_run_array(run, operand->label, given);
    }
    const void *on_host = NULL;
    UPS_TRY(ups_run_scalar(run, operand->label, given, &own->operands[k], &on_host));
    if (on_host)
        memcpy(own->scalars + operand->offset, on_host, operand->type.size);
    return UPS_OK;
}

static ups_status run(ups_map_plan *map, const ups_map_args *args)
{
    cuda_map *plan = (cuda_map *)map;
    const size_t head = plan->group > 1 ? -(uintptr_t)args->out % LINE / map->out.size : 0;
    ups_map_launch own = {.out = args->out,
                          .head = (uint32_t)head,
                          .grouped = holds_groups(plan, args->out, map->out, head)};
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &map->base, &plan->scratch, args->stream));
    UPS_TRY(ups_run_count(&run, args->count, args->count_at));
    UPS_TRY(ups_run_array(&run, "out", args->out));
    for (size_t k = 0; k < map->operand_count; k++)
        UPS_TRY(bind(plan, &run, k, args->operands[k], &own));
    const size_t tiles = ups_divide_up(run.launch.count, THREADS * plan->group * plan->rows);
    return ups_run_launch(&run, &plan->kernel, ups_max(tiles + (head > 0), 1), 0, &own);
}

/* As many items as make the widest array's accesses full, if every size divides that. */
static size_t group_for(const ups_map_plan *map)
{
    bool divides = WIDEST_ACCESS % map->out.size == 0;
    for (size_t k = 0; k < map->operand_count; k++)
        if (!map->operands[k].scalar && WIDEST_ACCESS % map->operands[k].type.size != 0)
            divides = false;
    return divides ? WIDEST_ACCESS / map->base.item_size : 1;
}

static ups_status init(ups_map_plan *map, const ups_map_desc *desc)
{
    cuda_map *plan = (cuda_map *)map;
    plan->group = group_for(map);
    plan->rows = MOST_ROWS;
    while (plan->rows > 1 && plan->rows * plan->group * map->read_size > BYTES_IN_FLIGHT)
        plan->rows /= 2;
    ups_plan_summarize(&map->base, "; %s, %d threads x %zu groups of %zu items",
                       map->base.device->code_path, THREADS, plan->rows, plan->group);

    ups_code code;
    ups_program program = ups_map_program(map, desc, &code);
    program.main_file = "map/map.cu";
    ups_program_define(&program, "UPS_THREADS", THREADS);
    ups_program_define(&program, "UPS_GROUP", plan->group);
    ups_program_define(&program, "UPS_ROWS", plan->rows);
    UPS_TRY(ups_kernel_load(&plan->kernel, &map->base, &program, "ups_map_kernel", THREADS, 0));
    return ups_scratch_init(&plan->scratch, &map->base);
}

static void destroy(ups_plan_base *base)
{
    cuda_map *plan = (cuda_map *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->kernel, base->device);
}

const ups_map_class ups_map_cuda = {{"map", sizeof(cuda_map), destroy, NULL}, init, run};
