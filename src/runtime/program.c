#include "runtime/program.h"

#include "runtime/cache.h"
#include "runtime/device.h"

#include <stdlib.h>
#include <string.h>

/* Kept loaded, so that a plan is cheap enough to make around one call. */
enum { IDLE_MODULES = 32 };

void ups_program_define(ups_program *program, const char *name, size_t value)
{
    ups_text_print(&program->definitions, "#define %s %zu\n", name, value);
}

static void list_own_files(const ups_program *program, ups_file files[UPS_OWN_FILES])
{
    const ups_code code = program->code ? *program->code : (ups_code){0};
    files[0] = (ups_file){"definitions", ups_text_string(&program->definitions)};
    files[1] = (ups_file){"source", code.source ? code.source : ""};
    files[2] = (ups_file){"combine", code.combine ? code.combine : ""};
    files[3] = (ups_file){"transform", code.transform ? code.transform : ""};
}

static ups_status write_key(ups_text *key, const ups_device *device, const ups_program *program)
{
    ups_file files[UPS_OWN_FILES];
    list_own_files(program, files);
    ups_text_print(key, "%s\n%s\n%s\n", ups_text_string(&device->toolchain), ups_embedded_digest,
                   program->main_file);
    for (int i = 0; i < UPS_OWN_FILES; i++)
        ups_text_append(key, files[i].text, strlen(files[i].text) + 1);
    UPS_TRY(ups_text_status(&program->definitions));
    return ups_text_status(key);
}

static ups_status compile(ups_device *device, const ups_program *program, ups_text *binary)
{
    const size_t count = UPS_OWN_FILES + ups_embedded_count;
    ups_file *files = calloc(count, sizeof *files);
    if (!files)
        return ups_fail_memory();
    list_own_files(program, files);
    memcpy(files + UPS_OWN_FILES, ups_embedded_files, ups_embedded_count * sizeof *files);
    const ups_status status =
        device->backend->compile(device, files, count, program->main_file, binary);
    free(files);
    return status;
}

static ups_status load(ups_module *module, ups_device *device, const ups_program *program,
                       ups_text *binary, bool *compiled)
{
    if (ups_cache_find(device->cache, &module->key, binary)) {
        UPS_TRY(ups_text_status(binary));
        const ups_status status = device->backend->load(device, binary, &module->loaded);
        if (status == UPS_OK || status == UPS_ERROR_MEMORY)
            return status;
        ups_text_free(binary); /* It may come from a machine with other system libraries. */
    }
    UPS_TRY(compile(device, program, binary));
    UPS_TRY(device->backend->load(device, binary, &module->loaded));
    ups_cache_store(device->cache, &module->key, binary);
    *compiled = true;
    return UPS_OK;
}

static void destroy(ups_module *module, ups_device *device)
{
    if (module->loaded)
        device->backend->unload(device, module->loaded);
    ups_text_free(&module->key);
    free(module);
}

/* Takes a use of the device's module with this one's key, adding this one if it is loaded. */
static ups_module *share(ups_device *device, ups_module *module)
{
    ups_lock_library();
    ups_module **link = &device->modules;
    while (*link && ((*link)->key.size != module->key.size ||
                     memcmp((*link)->key.bytes, module->key.bytes, module->key.size) != 0))
        link = &(*link)->next;

    ups_module *shared = *link;
    if (shared)
        *link = shared->next;
    else if (module->loaded)
        shared = module;
    if (shared) {
        shared->users++;
        shared->next = device->modules;
        device->modules = shared;
    }
    ups_unlock_library();
    return shared;
}

static ups_status acquire(ups_module **module, ups_module *fresh, ups_device *device,
                          const ups_program *program, bool *compiled)
{
    UPS_TRY(write_key(&fresh->key, device, program));
    *module = share(device, fresh);
    if (*module)
        return UPS_OK;

    /* No lock is held here. Threads that race to one program each load it, and the first wins. */
    ups_text binary = {0};
    const ups_status status = load(fresh, device, program, &binary, compiled);
    ups_text_free(&binary);
    if (status == UPS_OK)
        *module = share(device, fresh);
    return status;
}

ups_status ups_module_acquire(ups_module **module, ups_device *device, ups_program *program,
                              bool *compiled)
{
    ups_module *fresh = calloc(1, sizeof *fresh);
    const ups_status status =
        fresh ? acquire(module, fresh, device, program, compiled) : ups_fail_memory();
    if (fresh && fresh != *module)
        destroy(fresh, device);
    ups_text_free(&program->definitions);
    return status;
}

void ups_module_release(ups_module *module, ups_device *device)
{
    if (!module)
        return;
    ups_lock_library();
    module->users--;
    ups_unlock_library();
    ups_modules_unload(device, IDLE_MODULES);
}

void ups_modules_unload(ups_device *device, int keep)
{
    ups_module *unwanted = NULL;
    ups_lock_library();
    for (ups_module **link = &device->modules; *link;) {
        ups_module *module = *link;
        if (module->users > 0 || keep-- > 0) {
            link = &module->next;
            continue;
        }
        *link = module->next;
        module->next = unwanted;
        unwanted = module;
    }
    ups_unlock_library();

    while (unwanted) {
        ups_module *next = unwanted->next;
        destroy(unwanted, device);
        unwanted = next;
    }
}
