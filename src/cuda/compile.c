/* Compiles kernels with NVRTC, and loads them. */
#include "cuda/dialect.h"
#include "cuda/gpu.h"
#include "runtime/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 8, MOST_ARCHS = 64 };

/* Including one of these is harmless in a user's text: generic/prelude.h has done their work. */
static const char *const standard_headers[] = {"float.h",   "limits.h", "math.h",
                                               "stdbool.h", "stddef.h", "stdint.h"};

static int list_options(const ups_gpu *gpu, const char *options[MOST_OPTIONS])
{
    int count = 0;
    options[count++] = gpu->target_option;
    options[count++] = gpu->path_option;
    options[count++] = "--device-as-default-execution-space"; /* Plain C needs no __device__. */
    options[count++] = "--fmad=false"; /* As on the CPU, products are rounded before they add. */
    options[count++] = "--std=c++20";  /* For designated initialisers. */
    options[count++] = "--minimal";
    options[count++] = "--disable-warnings";
    if (gpu->nvrtc.major * 100 + gpu->nvrtc.minor >= 1209)
        options[count++] = "--no-cache"; /* We keep our own. */
    return count;
}

ups_status ups_gpu_choose_target(ups_gpu *gpu)
{
    const ups_nvrtc *nvrtc = &gpu->nvrtc;
    int archs[MOST_ARCHS];
    int count = 0;
    int target = 0;
    if (nvrtc->GetNumSupportedArchs(&count) != NVRTC_SUCCESS || count > MOST_ARCHS ||
        nvrtc->GetSupportedArchs(archs) != NVRTC_SUCCESS)
        count = 0;
    for (int i = 0; i < count; i++)
        if (archs[i] <= gpu->chip && archs[i] > target)
            target = archs[i];
    if (target == 0)
        return ups_fail(UPS_ERROR_UNAVAILABLE, "NVRTC %d.%d cannot compile for sm_%d; use another",
                        nvrtc->major, nvrtc->minor, gpu->chip);

    gpu->builds_ptx = target != gpu->chip;
    gpu->path = gpu->path < target ? gpu->path : target;
    /* Only sm_90a has wgmma. */
    snprintf(gpu->target_option, sizeof gpu->target_option, "--gpu-architecture=%s_%d%s",
             gpu->builds_ptx ? "compute" : "sm", target,
             gpu->chip == 90 && target == 90 ? "a" : "");
    snprintf(gpu->path_option, sizeof gpu->path_option, "-DUPS_SM=%d", gpu->path);

    ups_device *device = &gpu->device;
    snprintf(device->compiler, sizeof device->compiler, "NVRTC %d.%d (%s)", nvrtc->major,
             nvrtc->minor, nvrtc->path);
    ups_text_print(&device->toolchain, "NVRTC %d.%d of %zu bytes", nvrtc->major, nvrtc->minor,
                   nvrtc->file_size);
    const char *options[MOST_OPTIONS];
    for (int i = 0, all = list_options(gpu, options); i < all; i++)
        ups_text_print(&device->toolchain, " %s", options[i]);
    return ups_text_status(&device->toolchain);
}

static ups_status fail_nvrtc(const ups_nvrtc *nvrtc, nvrtcResult result, nvrtcProgram program)
{
    ups_text log = {0};
    size_t size = 0;
    if (program && nvrtc->GetProgramLogSize(program, &size) == NVRTC_SUCCESS &&
        ups_text_extend(&log, size))
        nvrtc->GetProgramLog(program, log.bytes);

    ups_status status;
    if (result == NVRTC_ERROR_OUT_OF_MEMORY)
        status = ups_fail_memory();
    else if (result == NVRTC_ERROR_COMPILATION)
        status =
            ups_fail(UPS_ERROR_COMPILE, "NVRTC rejected the C text:\n%s", ups_text_string(&log));
    else
        status = ups_fail(UPS_ERROR_DEVICE, "NVRTC failed: %s %s", nvrtc->GetErrorString(result),
                          ups_text_string(&log));
    ups_text_free(&log);
    return status;
}

static nvrtcResult build(const ups_gpu *gpu, nvrtcProgram program, ups_text *binary)
{
    const ups_nvrtc *nvrtc = &gpu->nvrtc;
    const char *options[MOST_OPTIONS];
    size_t size = 0;
    nvrtcResult result = nvrtc->CompileProgram(program, list_options(gpu, options), options);
    if (result == NVRTC_SUCCESS)
        result = (gpu->builds_ptx ? nvrtc->GetPTXSize : nvrtc->GetCUBINSize)(program, &size);
    if (result != NVRTC_SUCCESS)
        return result;
    char *bytes = ups_text_extend(binary, size);
    if (!bytes)
        return NVRTC_ERROR_OUT_OF_MEMORY;
    return (gpu->builds_ptx ? nvrtc->GetPTX : nvrtc->GetCUBIN)(program, bytes);
}

/* Lists every file that the program may include, the user's ones as copies in `rewritten`. */
static void list_headers(const ups_file *files, size_t file_count, ups_text *rewritten,
                         const char **names, const char **texts)
{
    for (size_t i = 0; i < file_count; i++) {
        names[i] = files[i].name;
        texts[i] = files[i].text;
        if (i < UPS_OWN_FILES) {
            ups_text_print(&rewritten[i], "%s", files[i].text);
            texts[i] = rewritten[i].bytes;
            if (!rewritten[i].failed)
                ups_rewrite_compound_literals(rewritten[i].bytes);
        }
    }
    for (size_t i = 0; i < UPS_COUNT_OF(standard_headers); i++) {
        names[file_count + i] = standard_headers[i];
        texts[file_count + i] = "";
    }
}

static ups_status compile(const ups_gpu *gpu, const char *main_file, const char **names,
                          const char **texts, size_t count, ups_text *binary)
{
    char include[128];
    snprintf(include, sizeof include, "#include \"%s\"\n", main_file);
    nvrtcProgram program = NULL;
    nvrtcResult result =
        gpu->nvrtc.CreateProgram(&program, include, "upsweep", (int)count, texts, names);
    if (result == NVRTC_SUCCESS)
        result = build(gpu, program, binary);
    const ups_status status =
        result == NVRTC_SUCCESS ? UPS_OK : fail_nvrtc(&gpu->nvrtc, result, program);
    if (program)
        gpu->nvrtc.DestroyProgram(&program);
    return status;
}

ups_status ups_gpu_compile(ups_device *device, const ups_file *files, size_t file_count,
                           const char *main_file, ups_text *binary)
{
    const size_t count = file_count + UPS_COUNT_OF(standard_headers);
    const char **names = calloc(2 * count, sizeof *names);
    if (!names)
        return ups_fail_memory();
    ups_text rewritten[UPS_OWN_FILES] = {0};
    list_headers(files, file_count, rewritten, names, names + count);

    ups_status status = UPS_OK;
    for (size_t i = 0; i < UPS_OWN_FILES && status == UPS_OK; i++)
        status = ups_text_status(&rewritten[i]);
    if (status == UPS_OK)
        status = compile((const ups_gpu *)device, main_file, names, names + count, count, binary);
    for (size_t i = 0; i < UPS_OWN_FILES; i++)
        ups_text_free(&rewritten[i]);
    free(names);
    return status;
}

ups_status ups_gpu_load(ups_device *device, const ups_text *binary, void **loaded)
{
    UPS_ENTER(device);
    CUmodule module;
    UPS_TRY(UPS_CU(ModuleLoadData, &module, binary->bytes));
    *loaded = module;
    return UPS_OK;
}

void ups_gpu_unload(ups_device *device, void *loaded)
{
    UPS_UNTIL_RETURN(ups_gpu_leave) ups_entry entry = {0};
    if (ups_gpu_enter((const ups_gpu *)device, &entry) == UPS_OK)
        ups_cu.ModuleUnload(loaded);
}
