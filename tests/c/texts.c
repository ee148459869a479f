#include "texts.h"

static void write_fibonacci(uint8_t *text, size_t count)
{
    for (size_t i = 0, shorter = 1, length = 2; i < count; i++) {
        if (i == length + shorter) {
            shorter = length;
            length = i;
        }
        text[i] = i < 2 ? (uint8_t)('a' + i) : text[i - length];
    }
}

uint8_t *make_text(text_kind kind, size_t count)
{
    uint8_t *text = on_host(count + 1);
    const size_t period = 2 + random_below(40);
    size_t left = 0;
    size_t distance = 1;
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = random_bits();
        if (left > 0 || (kind == PERIODIC && i >= period)) {
            text[i] = text[i - (left > 0 ? distance : period)];
            left -= left > 0;
            continue;
        }
        text[i] = kind == ZEROS         ? 0
                  : kind == TWO_LETTERS ? (uint8_t)(bits % 2 * 255)
                  : kind == RUNS        ? (uint8_t)(bits % 6 - 3)
                  : kind == REPEATS     ? (uint8_t)('a' + __builtin_ctzll(bits | 1 << 25))
                                        : (uint8_t)bits;
        if (kind == RUNS || (kind == REPEATS && random_below(50) == 0)) {
            left = random_below((size_t)2 << random_below(8));
            distance = kind == RUNS ? 1 : 1 + random_below(i + 1);
        }
    }
    if (kind == FIBONACCI)
        write_fibonacci(text, count);
    return text;
}

int compare_strings(const uint8_t *a, size_t a_bytes, const uint8_t *b, size_t b_bytes)
{
    const int order = memcmp(a, b, a_bytes < b_bytes ? a_bytes : b_bytes);
    return order ? order : (a_bytes > b_bytes) - (a_bytes < b_bytes);
}

static const uint8_t *sorted_text;
static size_t sorted_count;

static int compare_suffixes(const void *a, const void *b)
{
    const uint32_t i = *(const uint32_t *)a;
    const uint32_t j = *(const uint32_t *)b;
    return compare_strings(sorted_text + i, sorted_count - i, sorted_text + j, sorted_count - j);
}

uint32_t *suffixes_by_loop(const uint8_t *text, size_t count)
{
    uint32_t *starts = on_host((count + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[i] = (uint32_t)i;
    sorted_text = text;
    sorted_count = count;
    qsort(starts, count, sizeof *starts, compare_suffixes);
    return starts;
}

uint8_t *bwt_by_loop(const uint8_t *text, size_t count, uint32_t *index)
{
    const uint32_t *starts = suffixes_by_loop(text, count);
    uint8_t *out = on_host(count + 1);
    *index = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = text[(starts[i] + count - 1) % count];
        if (starts[i] == 0)
            *index = (uint32_t)i;
    }
    return out;
}

uint8_t *move_to_front_by_loop(const uint8_t *text, size_t count)
{
    uint8_t *out = on_host(count + 1);
    uint8_t list[256];
    for (size_t k = 0; k < sizeof list; k++)
        list[k] = (uint8_t)k;
    for (size_t i = 0; i < count; i++) {
        out[i] = (uint8_t)((uint8_t *)memchr(list, text[i], sizeof list) - list);
        memmove(list + 1, list, out[i]);
        list[0] = text[i];
    }
    return out;
}

ups_workspace tight_workspace(ups_plan plan, size_t count)
{
    ups_workspace workspace = {0};
    assert_ok(ups_plan_workspace_size(plan, count, &workspace.bytes));
    workspace.memory = on_device_at(16, NULL, workspace.bytes);
    return workspace;
}
