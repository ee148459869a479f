/*
 * The disk cache of compiled code. It is disposable: an entry that is missing, damaged or cannot
 * be written only costs a compilation, so nothing here reports an error.
 */
#ifndef UPS_RUNTIME_CACHE_H
#define UPS_RUNTIME_CACHE_H

#include "runtime/system.h"

/* Gives "" where the environment names no place for it. */
void ups_cache_directory(char directory[UPS_PATH_BYTES]);

bool ups_cache_find(const char *directory, const ups_text *key, ups_text *binary);
void ups_cache_store(const char *directory, const ups_text *key, const ups_text *binary);

#endif
