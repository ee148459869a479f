#include "cpu/cpu.h"

#include "runtime/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if UPS_HAVE_AVX
#include <cpuid.h>
#endif

/* Narrowest first. The flags are those that CMakeLists.txt builds each level with. */
static const struct {
    const char *name;
    const char *flags[8];
} levels[] = {
    {"baseline", {NULL}},
#if UPS_HAVE_AVX
    {"avx2", {"-mavx2", "-mf16c", NULL}},
    {"avx512", {"-mf16c", "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", NULL}},
#endif
};

static size_t widest_level(void)
{
#if UPS_HAVE_AVX
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return 2;
    unsigned other;
    unsigned features = 0;
    __get_cpuid(1, &other, &other, &features, &other);
    if (__builtin_cpu_supports("avx2") && features & bit_F16C)
        return 1;
#endif
    return 0;
}

static ups_status choose_level(size_t *level)
{
    const size_t widest = widest_level();
    const char *wanted = ups_setting("UPSWEEP_CPU_PATH", levels[widest].name);
    for (*level = 0; *level <= widest; ++*level)
        if (strcmp(wanted, levels[*level].name) == 0)
            return UPS_OK;
    return ups_fail(UPS_ERROR_UNAVAILABLE,
                    "UPSWEEP_CPU_PATH is \"%s\"; of baseline, avx2 and avx512, this processor runs "
                    "up to %s",
                    wanted, levels[widest].name);
}

/* Only Intel's are quicker than plain loads, and microcode slows those of its older chips. */
static bool prefers_gathers(void)
{
    const char *usual = "0";
#if UPS_HAVE_AVX
    if (__builtin_cpu_is("intel") && __builtin_cpu_supports("avx512bf16"))
        usual = "1";
#endif
    return strcmp(ups_setting("UPSWEEP_CPU_GATHERS", usual), "0") != 0;
}

static ups_status cpu_alloc(ups_device *device, void **memory, size_t bytes)
{
    (void)device;
    *memory = ups_host_alloc(bytes);
    return *memory ? UPS_OK : ups_fail(UPS_ERROR_MEMORY, "out of host memory for %zu bytes", bytes);
}

static ups_status cpu_free(ups_device *device, void *memory)
{
    (void)device;
    free(memory);
    return UPS_OK;
}

static ups_status cpu_copy(ups_device *device, void *to, const void *from, size_t bytes,
                           ups_direction direction, ups_stream stream)
{
    (void)direction, (void)stream;
    const int threads = ups_cpu_threads_for((const ups_cpu *)device, bytes);
    const size_t share = ups_round_up(ups_divide_up(bytes, (size_t)threads), 64);
#pragma omp parallel for num_threads(ups_cpu_team((const ups_cpu *)device)) if (threads > 1)
    for (size_t first = 0; first < bytes; first += share)
        memcpy((char *)to + first, (const char *)from + first, ups_min(share, bytes - first));
    return UPS_OK;
}

static const ups_backend backend = {
    .alloc = cpu_alloc,
    .free = cpu_free,
    .copy = cpu_copy,
    .compile = ups_cpu_compile,
    .load = ups_cpu_load,
    .unload = ups_cpu_unload,
};

ups_status ups_cpu_open(ups_device **opened)
{
    size_t level;
    UPS_TRY(choose_level(&level));
    UPS_TRY(ups_device_create(opened, sizeof(ups_cpu), &backend));

    ups_device *device = *opened;
    device->kind = UPS_DEVICE_CPU;
    device->processors = ups_cpu_default_threads();
    device->memory_bytes = ups_host_memory_bytes();
    snprintf(device->name, sizeof device->name, "cpu");
    snprintf(device->code_path, sizeof device->code_path, "%s", levels[level].name);
    ups_host_model(device->model, sizeof device->model);

    ups_cpu *cpu = (ups_cpu *)device;
    cpu->rank = level;
    cpu->level = UPS_AT_LEVEL(cpu, ups_level);
    cpu->level_flags = levels[level].flags;
    cpu->gathers = level == 2 && prefers_gathers();
    cpu->cache_bytes = ups_host_cache_bytes();
    ups_cpu_describe_toolchain(cpu);
    return ups_text_status(&device->toolchain);
}
