#include "runtime/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static ups_mutex library_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned fork_depth;

void ups_lock(ups_mutex *mutex)
{
    pthread_mutex_lock(mutex);
}

void ups_unlock(ups_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

void ups_lock_library(void)
{
    ups_lock(&library_lock);
}

void ups_unlock_library(void)
{
    ups_unlock(&library_lock);
}

void ups_relax(unsigned turn)
{
    if (turn > 1000) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void enter_child(void)
{
    fork_depth++;
    ups_unlock_library();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(ups_lock_library, ups_unlock_library, enter_child);
}

void ups_before_fork(void (*prepare)(void))
{
    pthread_atfork(prepare, NULL, NULL);
}

unsigned ups_fork_depth(void)
{
    return fork_depth;
}

/* Reads the start of a file in /proc. */
static void read_head(const char *path, char *head, size_t room)
{
    FILE *file = fopen(path, "re");
    head[file ? fread(head, 1, room - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
}

bool ups_is_forked(void)
{
    enum { FIELDS_FROM_NAME_TO_FLAGS = 7, PF_FORKNOEXEC = 0x40 };
    char stat[512];
    read_head("/proc/self/stat", stat, sizeof stat);
    const char *field = strrchr(stat, ')');
    for (int i = 0; field && i < FIELDS_FROM_NAME_TO_FLAGS; i++)
        field = strchr(field + 1, ' ');
    return field && (strtoul(field, NULL, 10) & PF_FORKNOEXEC);
}

uint64_t ups_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t ups_entropy(void)
{
    uint64_t bits = ups_nanoseconds();
    getentropy(&bits, sizeof bits); /* The clock stands in where a sandbox forbids this. */
    return bits;
}

size_t ups_host_memory_bytes(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

size_t ups_host_cache_bytes(void)
{
    char size[32];
    read_head("/sys/devices/system/cpu/cpu0/cache/index3/size", size, sizeof size);
    const size_t kibibytes = strtoul(size, NULL, 10);
    return kibibytes ? kibibytes << 10 : (size_t)32 << 20;
}

void ups_host_model(char *model, size_t room)
{
    char head[1024];
    read_head("/proc/cpuinfo", head, sizeof head);
    const char *line = strstr(head, "model name");
    const char *name = line ? strstr(line, ": ") : NULL;
    name = name ? name + 2 : "CPU";
    snprintf(model, room, "%.*s", (int)strcspn(name, "\n"), name);
}

void *ups_host_alloc(size_t bytes)
{
    /* Below MOST_REUSED, malloc hands out freed pages again, unless they must be widely aligned. */
    enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, MOST_REUSED = 32 << 20 };
    void *memory;
    if (posix_memalign(&memory, bytes >= MOST_REUSED ? HUGE_PAGE : CACHE_LINE, bytes) != 0)
        return NULL;
    const size_t skew = -(uintptr_t)memory % HUGE_PAGE;
    if (bytes >= 2 * HUGE_PAGE)
        madvise((char *)memory + skew, bytes - skew, MADV_HUGEPAGE);
    return memory;
}

const char *ups_setting(const char *name, const char *fallback)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : fallback;
}

static bool read_all(int file, ups_text *contents)
{
    char block[16384];
    for (;;) {
        const ssize_t size = read(file, block, sizeof block);
        if (size > 0)
            ups_text_append(contents, block, (size_t)size);
        else if (size == 0 || errno != EINTR)
            return size == 0 && !contents->failed;
    }
}

static bool write_all(int file, const char *bytes, size_t size)
{
    while (size > 0) {
        const ssize_t written = write(file, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

static bool is_own(const struct stat *about)
{
    return about->st_uid == geteuid() && !(about->st_mode & (S_IWGRP | S_IWOTH));
}

static bool read_file(const char *path, ups_text *contents, bool only_own)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    struct stat about;
    const bool whole = fstat(file, &about) == 0 && S_ISREG(about.st_mode) &&
                       (!only_own || is_own(&about)) && read_all(file, contents);
    close(file);
    return whole;
}

bool ups_read_file(const char *path, ups_text *contents)
{
    return read_file(path, contents, false);
}

bool ups_read_own_file(const char *path, ups_text *contents)
{
    return read_file(path, contents, true);
}

bool ups_replace_file(const char *path, const void *bytes, size_t size)
{
    char draft[UPS_PATH_BYTES];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= (int)sizeof draft)
        return false;
    for (char *slash = strchr(draft + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(draft, 0700);
        *slash = '/';
    }
    const int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return false;
    const bool written = write_all(file, bytes, size);
    if (close(file) == 0 && written && rename(draft, path) == 0)
        return true;
    unlink(draft);
    return false;
}

ups_status ups_make_temporary_directory(char path[UPS_PATH_BYTES])
{
    const char *parent = ups_setting("TMPDIR", "/tmp");
    /* "./" keeps a relative path from reading as an option of the program it is given to. */
    snprintf(path, UPS_PATH_BYTES, "%s%s/upsweep.XXXXXX", *parent == '/' ? "" : "./", parent);
    if (!mkdtemp(path))
        return ups_fail(UPS_ERROR_UNAVAILABLE,
                        "cannot make a directory in %s (%s); set TMPDIR to a writable one", parent,
                        strerror(errno));
    return UPS_OK;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void ups_remove_directory(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

ups_status ups_run_program(const char *const arguments[], ups_text *output, bool *succeeded)
{
    /* A file and not a pipe, whose end would never come if another thread forked meanwhile. */
    const int log = memfd_create("upsweep-log", MFD_CLOEXEC);
    if (log < 0)
        return ups_fail(UPS_ERROR_UNAVAILABLE, "cannot run %s: %s", arguments[0], strerror(errno));

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
    pid_t child;
    const int error =
        posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error == 0) {
        int ending = 0; /* It stays so if the caller ignores SIGCHLD, and the ending is lost. */
        while (waitpid(child, &ending, 0) < 0 && errno == EINTR)
            continue;
        *succeeded = ending == 0;
        lseek(log, 0, SEEK_SET);
        read_all(log, output);
    }
    close(log);
    if (error != 0)
        return ups_fail(UPS_ERROR_UNAVAILABLE, "cannot run %s: %s", arguments[0], strerror(error));
    return ups_text_status(output);
}

void *ups_library_open(const char *path)
{
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

const char *ups_library_error(void)
{
    const char *error = dlerror();
    return error ? error : "no reason given";
}

void *ups_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

bool ups_library_file(const void *symbol, char path[UPS_PATH_BYTES], size_t *size)
{
    Dl_info found;
    struct stat about;
    if (!dladdr(symbol, &found) || !realpath(found.dli_fname, path) || stat(path, &about) != 0)
        return false;
    *size = (size_t)about.st_size;
    return true;
}

ups_status ups_library_load(void **library, const void *bytes, size_t size)
{
    const int file = memfd_create("upsweep-code", MFD_CLOEXEC);
    const bool written = file >= 0 && write_all(file, bytes, size);
    *library = NULL;
    if (written) {
        /* The loader knows a library by its path, so each load spells its own number in "." and "".
         */
        static _Atomic uint64_t loads;
        char path[192] = "/proc/self/fd/";
        char *end = path + strlen(path);
        for (uint64_t bits = ups_entropy() << 32 | (uint32_t)++loads, n = 64; n-- > 0; bits >>= 1)
            end = stpcpy(end, bits & 1 ? "./" : "/");
        snprintf(end, (size_t)(path + sizeof path - end), "%d", file);
        *library = ups_library_open(path);
    }
    if (!*library)
        ups_set_message("cannot load compiled code: %s",
                        written ? ups_library_error() : strerror(errno));
    if (file >= 0)
        close(file);
    return *library ? UPS_OK : UPS_ERROR_UNAVAILABLE;
}

void ups_library_unload(void *library)
{
    dlclose(library);
}
