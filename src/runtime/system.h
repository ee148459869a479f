/* Everything that Upsweep asks of the operating system. A port replaces system.c and these types.
 */
#ifndef UPS_RUNTIME_SYSTEM_H
#define UPS_RUNTIME_SYSTEM_H

#include "runtime/text.h"

#include <pthread.h>
#include <stdint.h>

#define UPS_PATH_BYTES 4096

typedef pthread_mutex_t ups_mutex;
#define UPS_MUTEX_INIT ((ups_mutex)PTHREAD_MUTEX_INITIALIZER)

void ups_lock(ups_mutex *mutex);
void ups_unlock(ups_mutex *mutex);

/* One lock for the library's short process-wide sections. It is safe to take after a fork. */
void ups_lock_library(void);
void ups_unlock_library(void);

/* One turn of a wait for another thread: spins at first, then gives up the processor. */
void ups_relax(unsigned turn);

/* Runs `prepare` in the parent before every fork. */
void ups_before_fork(void (*prepare)(void));
/* Counts the forks between the process that loaded the library and this one. */
unsigned ups_fork_depth(void);
/* Whether this process was forked and has not started a new program since. */
bool ups_is_forked(void);

uint64_t ups_nanoseconds(void);
/* Differs between processes, and between calls. Not for secrets. */
uint64_t ups_entropy(void);
size_t ups_host_memory_bytes(void);
size_t ups_host_cache_bytes(void);
void ups_host_model(char *model, size_t room);
void *ups_host_alloc(size_t bytes);

/* An environment variable, or `fallback` if it is unset or empty. */
const char *ups_setting(const char *name, const char *fallback);

bool ups_read_file(const char *path, ups_text *contents);
/* The same, but false also if another user could have written the file. */
bool ups_read_own_file(const char *path, ups_text *contents);
/* Makes missing directories. Readers see the old file or the whole new one, never a part. */
bool ups_replace_file(const char *path, const void *bytes, size_t size);
ups_status ups_make_temporary_directory(char path[UPS_PATH_BYTES]);
void ups_remove_directory(const char *path);

/* Runs a program found on PATH, with no shell, and collects what it prints. */
ups_status ups_run_program(const char *const arguments[], ups_text *output, bool *succeeded);

/* NULL on failure, with the reason in ups_library_error. Such a library stays loaded. */
void *ups_library_open(const char *path);
const char *ups_library_error(void);
void *ups_library_symbol(void *library, const char *name);
/* The file that holds `symbol`, with links resolved, and its size. */
bool ups_library_file(const void *symbol, char path[UPS_PATH_BYTES], size_t *size);

/* Loads a shared library from memory, so that no directory needs to allow execution. */
ups_status ups_library_load(void **library, const void *bytes, size_t size);
void ups_library_unload(void *library);

#endif
