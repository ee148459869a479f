/* Compiles users' text with the system's C compiler, in a directory that lasts for one program. */
#include "cpu/cpu.h"
#include "runtime/numbers.h"

#include <stdio.h>
#include <string.h>

enum { PATH_ROOM = UPS_PATH_BYTES + 64 };

/* As on the GPU, integers wrap and products are rounded before they are added. */
static const char *const flags[] = {
    "-std=gnu11",
    "-O3",
    "-shared",
    "-fPIC",
    "-fwrapv",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-Wl,-Bsymbolic",
    "-Wl,-z,defs",
    "-Werror=implicit",
    "-Werror=return-type",
    "-fno-strict-aliasing",
    "-Ulinux",
    "-Uunix",
};

void ups_cpu_describe_toolchain(ups_cpu *cpu)
{
    ups_device *device = &cpu->device;
    snprintf(device->compiler, sizeof device->compiler, "%s", ups_setting("UPSWEEP_CC", "cc"));
    ups_text_print(&device->toolchain, "%s %s %s", device->compiler, UPS_PLATFORM,
                   device->code_path);
    for (size_t i = 0; i < UPS_COUNT_OF(flags); i++)
        ups_text_print(&device->toolchain, " %s", flags[i]);
}

static ups_status write_files(const char *directory, const ups_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char path[PATH_ROOM];
        snprintf(path, sizeof path, "%s/%s", directory, files[i].name);
        if (!strstr(files[i].name, ".cu") &&
            !ups_replace_file(path, files[i].text, strlen(files[i].text)))
            return ups_fail(UPS_ERROR_UNAVAILABLE,
                            "cannot write %s; set TMPDIR to a directory with room", path);
    }
    return UPS_OK;
}

/* Leaves the files in a compiler's message with the names that NVRTC would give them. */
static void drop_directory(ups_text *log, const char *directory)
{
    const size_t length = strlen(directory);
    for (char *at = log->bytes; at && (at = strstr(at, directory));) {
        const char *rest = at + length + (at[length] == '/');
        memmove(at, rest, strlen(rest) + 1);
    }
}

static ups_status build(const ups_cpu *cpu, const char *directory, const char *main_file,
                        ups_text *log, ups_text *binary)
{
    char input[PATH_ROOM];
    char output[PATH_ROOM];
    snprintf(input, sizeof input, "%s/%s", directory, main_file);
    snprintf(output, sizeof output, "%s/code.so", directory);

    const char *command[32] = {cpu->device.compiler, "-I", directory, "-o", output, input, "-lm"};
    size_t count = 7;
    for (size_t i = 0; i < UPS_COUNT_OF(flags); i++)
        command[count++] = flags[i];
    for (const char *const *flag = cpu->level_flags; *flag; flag++)
        command[count++] = *flag;

    bool succeeded = false;
    const ups_status status = ups_run_program(command, log, &succeeded);
    if (status == UPS_ERROR_UNAVAILABLE)
        return ups_fail(status,
                        "C text on the CPU needs a C compiler, but %s; install gcc or clang, "
                        "or name one in UPSWEEP_CC",
                        ups_last_error());
    UPS_TRY(status);
    if (succeeded && ups_read_file(output, binary))
        return UPS_OK;
    UPS_TRY(ups_text_status(binary));
    drop_directory(log, directory);
    return ups_fail(UPS_ERROR_COMPILE, "%s rejected the C text:\n%s", cpu->device.compiler,
                    ups_text_string(log));
}

ups_status ups_cpu_compile(ups_device *device, const ups_file *files, size_t file_count,
                           const char *main_file, ups_text *binary)
{
    char directory[UPS_PATH_BYTES];
    UPS_TRY(ups_make_temporary_directory(directory));
    ups_text log = {0};
    ups_status status = write_files(directory, files, file_count);
    if (status == UPS_OK)
        status = build((const ups_cpu *)device, directory, main_file, &log, binary);
    ups_text_free(&log);
    ups_remove_directory(directory);
    return status;
}

ups_status ups_cpu_load(ups_device *device, const ups_text *binary, void **loaded)
{
    (void)device;
    return ups_library_load(loaded, binary->bytes, binary->size);
}

void ups_cpu_unload(ups_device *device, void *loaded)
{
    (void)device;
    ups_library_unload(loaded);
}
