#include "spies.h"

#include "runtime/device.h"
#include "spying.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>

tallies tally;
static size_t most_bytes = SIZE_MAX;

static _Thread_local struct {
    long countdown;
    bool is_paused;
    const char *only;
    spied_call failed;
} plot;

books read_books(void)
{
    return (books){tally.blocks, tally.handles,  tally.contexts, tally.acquisitions,
                   tally.waits,  tally.launches, tally.records};
}

void fail_call(long nth, const char *name)
{
    plot.countdown = nth;
    plot.only = name;
    plot.failed = (spied_call){0};
}

void pause_failing(bool is_paused)
{
    plot.is_paused = is_paused;
}

spied_call stop_failing(void)
{
    plot.countdown = 0;
    return plot.failed;
}

bool must_fail(const char *name, unsigned kind)
{
    if (plot.countdown == 0 || plot.is_paused || (plot.only && strcmp(name, plot.only) != 0) ||
        --plot.countdown > 0)
        return false;
    plot.failed = (spied_call){name, kind};
    errno = kind & ALLOCATES ? ENOMEM : EMFILE;
    return true;
}

void forget_modules(ups_device *any)
{
    ups_modules_unload(any, 0);
}

#if !UPS_HAVE_CUDA
void spy_on(ups_device *gpu)
{
    (void)gpu;
}
#endif

void limit_blocks(size_t bytes)
{
    most_bytes = bytes;
}

static bool refuses(const char *name, size_t bytes)
{
    return must_fail(name, ALLOCATES | ON_HOST) || bytes > most_bytes;
}

static void *note_block(void *memory, bool is_new)
{
    count(&tally.blocks, memory && is_new);
    count(&tally.acquisitions, 1);
    return memory;
}

/* The linker's --wrap sets these names. */
// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t bytes)
{
    return refuses("malloc", bytes) ? NULL : note_block(__real_malloc(bytes), true);
}

WRAP(void *, calloc, size_t items, size_t size)
{
    return refuses("calloc", items * size) ? NULL : note_block(__real_calloc(items, size), true);
}

WRAP(void *, realloc, void *memory, size_t bytes)
{
    return refuses("realloc", bytes) ? NULL : note_block(__real_realloc(memory, bytes), !memory);
}

WRAP(int, posix_memalign, void **memory, size_t alignment, size_t bytes)
{
    if (refuses("posix_memalign", bytes))
        return ENOMEM;
    const int error = __real_posix_memalign(memory, alignment, bytes);
    note_block(error ? NULL : *memory, true);
    return error;
}

WRAP(void, free, void *memory)
{
    count(&tally.blocks, -(memory != NULL));
    __real_free(memory);
}

WRAP(char *, mkdtemp, char *path)
{
    return must_fail("mkdtemp", ON_HOST) ? NULL : __real_mkdtemp(path);
}

WRAP(int, mkostemp, char *path, int flags)
{
    return must_fail("mkostemp", ON_HOST) ? -1 : __real_mkostemp(path, flags);
}

WRAP(int, memfd_create, const char *name, unsigned flags)
{
    return must_fail("memfd_create", ON_HOST) ? -1 : __real_memfd_create(name, flags);
}

WRAP(int, posix_spawnp, pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,
     const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[])
{
    return must_fail("posix_spawnp", ON_HOST)
               ? EAGAIN
               : __real_posix_spawnp(child, file, actions, attributes, arguments, environment);
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
