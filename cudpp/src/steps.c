#include "steps.h"

/* Fewer bytes than this do not repay waking the threads. */
enum { PARALLEL_BYTES = 128 << 10 };

struct cudpp_step {
    ups_struct out, in, by;
    const char *expression;
    void (*loop)(void *out, const void *in, const void *scalar, size_t first, size_t end);
};

static const unsigned char items_text[] = {
#include "items.h.bytes"
    0};

CUDPP_INLINE uint32_t cudpp_clamp(uint32_t bucket, uint32_t last)
{
    return bucket < last ? bucket : last;
}

#if CUDPP_HAVE_AVX && defined __GLIBC__
#define AT_EACH_LEVEL __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define AT_EACH_LEVEL
#endif

#define TEXT_OF(...) #__VA_ARGS__

#define DEFINE_STEP(name, out_type, in_type, by_type, value)                                       \
    AT_EACH_LEVEL static void name(void *out, const void *in, const void *scalar, size_t first,    \
                                   size_t end)                                                     \
    {                                                                                              \
        const by_type by __attribute__((unused)) = *(const by_type *)scalar;                       \
        for (size_t i = first; i < end; i++) {                                                     \
            const in_type x __attribute__((unused)) = ((const in_type *)in)[i];                    \
            ((out_type *)out)[i] = value;                                                          \
        }                                                                                          \
    }                                                                                              \
    const cudpp_step cudpp_##name = {UPS_STRUCT_OF(out_type), UPS_STRUCT_OF(in_type),              \
                                     UPS_STRUCT_OF(by_type), TEXT_OF(value), name};
CUDPP_STEPS(DEFINE_STEP)

static ups_status find_map(cudpp_object *plan, const cudpp_step *step, ups_plan *map)
{
    ups_plan *part = cudpp_part(plan, (uintptr_t)step);
    if (!*part) {
        const ups_map_desc desc = {
            .out_type = UPS_STRUCT,
            .expression = step->expression,
            .source = (const char *)items_text,
            .operands = {{"x", UPS_STRUCT, false, step->in}, {"by", UPS_STRUCT, true, step->by}},
            .out_layout = step->out,
        };
        TRY(ups_plan_map(part, plan->device, &desc));
    }
    *map = *part;
    return UPS_OK;
}

ups_status cudpp_ready_step(cudpp_object *plan, const cudpp_step *step)
{
    ups_plan map;
    return plan->on_gpu ? find_map(plan, step, &map) : UPS_OK;
}

static ups_status run_on_cpu(ups_device *device, const cudpp_step *step, void *out, const void *in,
                             const void *by, size_t count)
{
    if ((uintptr_t)in % step->in.alignment != 0)
        return cudpp_refuse("an array (%p) is not aligned for its type", in);
    if (count > UPS_MAX_BYTES / step->in.size)
        return cudpp_refuse("%zu items are over the limit of 1 TiB", count);
    if (count * step->in.size < PARALLEL_BYTES) {
        step->loop(out, in, by, 0, count);
        return UPS_OK;
    }
    ups_device_info info;
    TRY(ups_device_describe(device, &info));
    const size_t threads = (size_t)info.processors;
#pragma omp parallel for num_threads(info.processors) schedule(static)
    for (size_t t = 0; t < threads; t++)
        step->loop(out, in, by, count * t / threads, count * (t + 1) / threads);
    return UPS_OK;
}

ups_status cudpp_run_step(cudpp_object *plan, const cudpp_step *step, void *out, const void *in,
                          const void *by, size_t count)
{
    if (count == 0)
        return UPS_OK;
    if (!plan->on_gpu)
        return run_on_cpu(plan->device, step, out, in, by, count);
    ups_plan map;
    TRY(find_map(plan, step, &map));
    return ups_map(map, out, (const void *[]){in, by}, count, plan->stream);
}
