#include "cuda/kernel.h"

ups_status ups_kernel_load(ups_kernel *kernel, ups_plan_base *plan, ups_program *program,
                           const char *name, size_t threads, size_t shared_bytes)
{
    kernel->threads = threads;
    /* Plans share a module by its definitions, so each shared-memory limit gets its own. */
    ups_program_define(program, "UPS_MOST_SHARED_BYTES", shared_bytes);
    UPS_TRY(ups_module_acquire(&kernel->module, plan->device, program, &plan->compiled));

    UPS_ENTER(plan->device);
    UPS_TRY(UPS_CU(ModuleGetFunction, &kernel->function, kernel->module->loaded, name));
    return shared_bytes > 0 ? ups_kernel_allow_shared(kernel, plan, shared_bytes) : UPS_OK;
}

ups_status ups_kernel_allow_shared(const ups_kernel *kernel, ups_plan_base *plan,
                                   size_t shared_bytes)
{
    UPS_ENTER(plan->device);
    return UPS_CU(FuncSetAttribute, kernel->function,
                  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)shared_bytes);
}

ups_status ups_kernel_beside(ups_kernel *kernel, const ups_kernel *loaded, ups_plan_base *plan,
                             const char *name)
{
    UPS_ENTER(plan->device);
    kernel->threads = loaded->threads;
    return UPS_CU(ModuleGetFunction, &kernel->function, loaded->module->loaded, name);
}

void ups_kernel_destroy(ups_kernel *kernel, ups_device *device)
{
    ups_module_release(kernel->module, device);
}
