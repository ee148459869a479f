#include "cuda/kernel.h"

#include "cuda/launch.h"
#include "runtime/numbers.h"

#include <stdio.h>
#include <stdlib.h>

enum { WIDEST_WORD = 16, WIDEST_GROUP = 64 };

ups_status ups_kernel_load(ups_kernel *kernel, ups_plan_base *plan, ups_program *program,
                           const char *name, size_t threads, size_t shared_bytes)
{
    kernel->threads = threads;
    ups_program_define(program, "UPS_THREADS", threads);
    /* Plans share a module by its definitions, so each shared-memory limit gets its own. */
    ups_program_define(program, "UPS_MOST_SHARED_BYTES", shared_bytes);
    UPS_TRY(ups_module_acquire(&kernel->module, plan->device, program, &plan->compiled));

    UPS_ENTER(plan->device);
    UPS_TRY(UPS_CU(ModuleGetFunction, &kernel->function, kernel->module->loaded, name));
    if (shared_bytes == 0)
        return UPS_OK;
    return UPS_CU(FuncSetAttribute, kernel->function,
                  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)shared_bytes);
}

void ups_kernel_destroy(ups_kernel *kernel, ups_device *device)
{
    ups_module_release(kernel->module, device);
}

size_t ups_group_items(size_t item_size)
{
    size_t items = WIDEST_WORD / ups_min(item_size & -item_size, WIDEST_WORD);
    while (items > 1 && items * item_size > WIDEST_GROUP)
        items /= 2;
    return items;
}

size_t ups_node_bytes(const ups_operator *op)
{
    /* The size of ups_partial, in which a flag is padded to the alignment of the rest. */
    size_t size = op->acc_size * (op->op == UPS_MINMAX ? 2 : 1);
    if (ups_gives_index(op->op))
        size = ups_round_up(size, sizeof(uint64_t)) + op->components * sizeof(uint64_t);
    else if (op->op == UPS_CUSTOM)
        size += op->acc.alignment;
    return UPS_CELLS_FOR(size) * UPS_CELL_BYTES;
}

size_t ups_dial(const char *name, size_t value)
{
    char setting[64];
    snprintf(setting, sizeof setting, "UPSWEEP_%s", name);
    const char *text = UPS_TUNING ? ups_setting(setting, NULL) : NULL;
    return text ? strtoul(text, NULL, 10) : value;
}
