/* An entry is a file named by the hash of its key. It holds a header, the key and the binary. */
#include "runtime/cache.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct header {
    uint64_t key_size;
    uint64_t binary_size;
    uint64_t binary_hash;
} header;

/* FNV-1a. */
static uint64_t hash(const char *bytes, size_t size)
{
    uint64_t state = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        state = (state ^ (unsigned char)bytes[i]) * 0x100000001b3;
    return state;
}

void ups_cache_directory(char directory[UPS_PATH_BYTES])
{
    static const struct {
        const char *setting, *suffix;
    } places[] = {
        {"UPSWEEP_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/upsweep"}, {"HOME", "/.cache/upsweep"}};

    directory[0] = '\0';
    for (size_t i = 0; i < sizeof places / sizeof *places && !directory[0]; i++) {
        const char *base = ups_setting(places[i].setting, NULL);
        if (base)
            snprintf(directory, UPS_PATH_BYTES, "%s%s", base, places[i].suffix);
    }
}

static bool entry_path(char path[UPS_PATH_BYTES], const char *directory, const ups_text *key)
{
    return directory[0] && snprintf(path, UPS_PATH_BYTES, "%s/%016" PRIx64 ".bin", directory,
                                    hash(key->bytes, key->size)) < UPS_PATH_BYTES;
}

static bool unpack(const ups_text *entry, const ups_text *key, ups_text *binary)
{
    const size_t binary_at = sizeof(header) + key->size;
    if (entry->size <= binary_at)
        return false;
    const size_t size = entry->size - binary_at;
    const header expected = {key->size, size, hash(entry->bytes + binary_at, size)};
    if (memcmp(entry->bytes, &expected, sizeof expected) != 0 ||
        memcmp(entry->bytes + sizeof expected, key->bytes, key->size) != 0)
        return false;
    ups_text_append(binary, entry->bytes + binary_at, size);
    return true;
}

bool ups_cache_find(const char *directory, const ups_text *key, ups_text *binary)
{
    char path[UPS_PATH_BYTES];
    ups_text entry = {0};
    const bool found = entry_path(path, directory, key) && ups_read_own_file(path, &entry) &&
                       unpack(&entry, key, binary);
    ups_text_free(&entry);
    return found;
}

void ups_cache_store(const char *directory, const ups_text *key, const ups_text *binary)
{
    const header head = {key->size, binary->size, hash(binary->bytes, binary->size)};
    ups_text entry = {0};
    ups_text_append(&entry, &head, sizeof head);
    ups_text_append(&entry, key->bytes, key->size);
    ups_text_append(&entry, binary->bytes, binary->size);

    char path[UPS_PATH_BYTES];
    if (!entry.failed && entry_path(path, directory, key))
        ups_replace_file(path, entry.bytes, entry.size);
    ups_text_free(&entry);
}
