/*
 * Code compiled at plan time. A program is one embedded file, plus the definitions and user's text
 * that it includes. A module is a loaded program, shared by the plans of one device.
 */
#ifndef UPS_RUNTIME_PROGRAM_H
#define UPS_RUNTIME_PROGRAM_H

#include "runtime/text.h"

#include <upsweep/device.h>
#include <upsweep/types.h>

typedef struct ups_file {
    const char *name;
    const char *text;
} ups_file;

/* Written by the build: the kernel files, named by their paths under src/, and their hash. */
extern const ups_file ups_embedded_files[];
extern const size_t ups_embedded_count;
extern const char ups_embedded_digest[];

/* A compiler is given the program's own files first, and then the embedded ones. */
#define UPS_OWN_FILES 4

typedef struct ups_program {
    const char *main_file;
    ups_text definitions; /* Included as "definitions". */
    const ups_code *code; /* Its parts are included as "source", "combine" and "transform". */
} ups_program;

void ups_program_define(ups_program *program, const char *name, size_t value);

typedef struct ups_module {
    struct ups_module *next;
    ups_text key;
    int users;
    void *loaded; /* The back end's handle. */
} ups_module;

/*
 * Finds the program on the device or in the disk cache, or else compiles it, which sets
 * `*compiled`. It frees the program's definitions, also on failure.
 */
ups_status ups_module_acquire(ups_module **module, ups_device *device, ups_program *program,
                              bool *compiled);

/* NULL is ignored. */
void ups_module_release(ups_module *module, ups_device *device);

/* Unloads the modules that no plan uses, except the `keep` latest. */
void ups_modules_unload(ups_device *device, int keep);

#endif
