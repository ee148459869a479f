#include "cuda/nvrtc_library.h"

#include <upsweep/device.h>

#include <stdio.h>
#include <string.h>

/* 12.4 brought 128-bit atomic loads and stores, and the quick `--minimal` compilation. */
enum { OLDEST_MAJOR = 12, OLDEST_MINOR = 4, PATH_ROOM = UPS_PATH_BYTES + 64 };

/* One after another, each with its NUL. Guarded by the library lock. */
static ups_text added_directories;

ups_status ups_add_nvrtc_directory(const char *directory)
{
    UPS_REQUIRE(directory);
    ups_lock_library();
    ups_text_append(&added_directories, directory, strlen(directory) + 1);
    const ups_status status = ups_text_status(&added_directories);
    added_directories.failed = false;
    ups_unlock_library();
    return status;
}

/* NVRTC opens this library by name, which off the loader's path works only if it is loaded. */
static ups_status load_builtins(const ups_nvrtc *nvrtc)
{
    char path[PATH_ROOM];
    const int name_at = (int)(strrchr(nvrtc->path, '/') + 1 - nvrtc->path);
    snprintf(path, sizeof path, "%.*slibnvrtc-builtins.so.%d.%d", name_at, nvrtc->path,
             nvrtc->major, nvrtc->minor);
    if (ups_library_open(path) || ups_library_open(path + name_at))
        return UPS_OK;
    return ups_fail(UPS_ERROR_UNAVAILABLE,
                    "NVRTC %d.%d lacks its builtins library %s; reinstall it", nvrtc->major,
                    nvrtc->minor, path);
}

static ups_status adopt(ups_nvrtc *nvrtc, void *library, const char *name, int driver_version)
{
    bool complete = true;
#define UPS_FIND(name)                                                                             \
    nvrtc->name = (__typeof__(nvrtc->name))ups_library_symbol(library, "nvrtc" #name);             \
    complete = complete && nvrtc->name;
    UPS_NVRTC_FUNCTIONS(UPS_FIND)
#undef UPS_FIND
    if (!complete || nvrtc->Version(&nvrtc->major, &nvrtc->minor) != NVRTC_SUCCESS ||
        !ups_library_file((const void *)nvrtc->Version, nvrtc->path, &nvrtc->file_size))
        return ups_fail(UPS_ERROR_UNAVAILABLE, "%s is not a working NVRTC", name);

    if (nvrtc->major * 100 + nvrtc->minor < OLDEST_MAJOR * 100 + OLDEST_MINOR)
        return ups_fail(UPS_ERROR_UNAVAILABLE, "%s is NVRTC %d.%d; install %d.%d or later",
                        nvrtc->path, nvrtc->major, nvrtc->minor, OLDEST_MAJOR, OLDEST_MINOR);
    if (nvrtc->major > driver_version / 1000)
        return ups_fail(UPS_ERROR_UNAVAILABLE,
                        "%s is NVRTC %d.%d, but the driver supports only CUDA %d.%d; install "
                        "NVRTC %d or update the driver",
                        nvrtc->path, nvrtc->major, nvrtc->minor, driver_version / 1000,
                        driver_version % 1000 / 10, driver_version / 1000);
    return load_builtins(nvrtc);
}

/* Where nothing is found the message is left alone, so that it keeps the last near miss. */
static bool search(ups_nvrtc *nvrtc, const char *directory, const char *subdirectory,
                   int driver_version)
{
    /* An NVRTC ahead of the driver is of no use, but it makes for a better message than none. */
    for (int major = driver_version / 1000 + 1; major >= OLDEST_MAJOR; major--) {
        char path[PATH_ROOM];
        snprintf(path, sizeof path, "%s%slibnvrtc.so.%d", directory, subdirectory, major);
        void *library = ups_library_open(path);
        if (library && adopt(nvrtc, library, path, driver_version) == UPS_OK)
            return true;
    }
    return false;
}

static bool search_added(ups_nvrtc *nvrtc, int driver_version)
{
    for (size_t at = 0;;) {
        char directory[UPS_PATH_BYTES];
        ups_lock_library();
        const bool more = at < added_directories.size;
        if (more)
            at += (size_t)snprintf(directory, sizeof directory, "%s", added_directories.bytes + at);
        ups_unlock_library();
        if (!more || search(nvrtc, directory, "/", driver_version))
            return more;
        at++;
    }
}

ups_status ups_nvrtc_open(ups_nvrtc *nvrtc, int driver_version)
{
    const char *chosen = ups_setting("UPSWEEP_NVRTC", NULL);
    if (chosen) {
        void *library = ups_library_open(chosen);
        return library ? adopt(nvrtc, library, chosen, driver_version)
                       : ups_fail(UPS_ERROR_UNAVAILABLE, "UPSWEEP_NVRTC does not name NVRTC: %s",
                                  ups_library_error());
    }
    const int major = driver_version / 1000;
    ups_set_message("NVRTC (libnvrtc.so.%d) was not found; install the CUDA %d toolkit or "
                    "`pip install upsweep[cu%d]`, or give its path in UPSWEEP_NVRTC",
                    major, major, major);
    const bool found =
        search_added(nvrtc, driver_version) || search(nvrtc, "", "", driver_version) ||
        search(nvrtc, ups_setting("CUDA_HOME", "/usr/local/cuda"), "/lib64/", driver_version);
    return found ? UPS_OK : UPS_ERROR_UNAVAILABLE;
}
