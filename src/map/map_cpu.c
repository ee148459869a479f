/* The map on the CPU. An output too large for the caches is written past them, through a buffer. */
#include "cpu/fill.h"
#include "cpu/pipeline.h"
#include "map/map.h"
#include "runtime/numbers.h"

/* Short blocks keep reads and streaming writes in flight together. */
enum { STREAMED_BYTES = 1024, IOTA_ITEMS = 512, LINE = 64 };

typedef struct cpu_map cpu_map;

/* Writes the `count` items from `first` on, to the start of `out`. */
typedef void writer(const cpu_map *plan, char *out, const void *const *operands, size_t first,
                    size_t count);

struct cpu_map {
    ups_map_plan map;
    const ups_cpu *cpu;
    writer *write;
    ups_module *module;
    ups_map_loop *loop;
};

static void write_mapped(const cpu_map *plan, char *out, const void *const *operands, size_t first,
                         size_t count)
{
    plan->loop(out, operands, first, count);
}

static void write_filled(const cpu_map *plan, char *out, const void *const *operands, size_t first,
                         size_t count)
{
    (void)first;
    ups_fill_items(plan->cpu, out, operands[0], plan->map.out.size, count);
}

static void write_counted(const cpu_map *plan, char *out, const void *const *operands, size_t first,
                          size_t count)
{
    const ups_level *level = plan->cpu->level;
    if (ups_is_integer(plan->map.out.type)) {
        const uint64_t step = *(const uint64_t *)operands[1];
        const uint64_t start = *(const uint64_t *)operands[0] + step * first;
        ups_fill_words(plan->cpu, out, plan->map.out.size, start, step, count);
        return;
    }
    _Alignas(LINE) double reals[IOTA_ITEMS];
    for (size_t done = 0; done < count; done += IOTA_ITEMS) {
        const size_t items = ups_min(IOTA_ITEMS, count - done);
        level->real_iota(reals, *(const double *)operands[0], *(const double *)operands[1],
                         first + done, items);
        level->convert(out + done * plan->map.out.size, plan->map.out.type, reals, UPS_F64, items);
    }
}

static void write_share(const cpu_map *plan, const ups_map_args *args, size_t first, size_t end,
                        bool streams)
{
    const size_t size = plan->map.out.size;
    char *out = args->out;
    if (!streams) {
        plan->write(plan, out + first * size, args->operands, first, end - first);
        return;
    }
    ups_buffer buffer;
    const size_t most = ups_min(ups_round_up(STREAMED_BYTES / size, 64), UPS_BLOCK_BYTES / size);
    const bool repeats = plan->write == write_filled;
    if (repeats)
        plan->write(plan, buffer.bytes, args->operands, first, most);
    for (size_t at = first, count; at < end; at += count) {
        /* Blocks end at cache lines, where items do, so that they stream whole ones. */
        count = ups_min(most - (uintptr_t)(out + at * size) % LINE / size, end - at);
        if (!repeats)
            plan->write(plan, buffer.bytes, args->operands, at, count);
        plan->cpu->level->stream(out + at * size, buffer.bytes, count * size);
    }
    plan->cpu->level->finish_streaming();
}

static ups_status run(ups_map_plan *map, const ups_map_args *args)
{
    const cpu_map *plan = (const cpu_map *)map;
    size_t count;
    UPS_TRY(ups_cpu_count(&count, args->count, args->count_at));
    bool streams = count * map->out.size > plan->cpu->cache_bytes;
    for (size_t k = 0; k < map->operand_count; k++)
        streams = streams && args->operands[k] != args->out;

    const int threads = ups_cpu_threads_for(plan->cpu, count * (map->read_size + map->out.size));
    if (threads > 1) {
        const size_t share = ups_round_up(ups_divide_up(count, (size_t)threads), 64);
#pragma omp parallel for num_threads(ups_cpu_team(plan->cpu)) schedule(static)
        for (size_t first = 0; first < count; first += share)
            write_share(plan, args, first, ups_min(first + share, count), streams);
    } else if (count > 0) {
        write_share(plan, args, 0, count, streams);
    }
    return UPS_OK;
}

static ups_status init(ups_map_plan *map, const ups_map_desc *desc)
{
    static writer *const writers[] = {
        [UPS_EXPRESSION] = write_mapped, [UPS_FILL] = write_filled, [UPS_IOTA] = write_counted};
    cpu_map *plan = (cpu_map *)map;
    plan->cpu = (const ups_cpu *)map->base.device;
    plan->write = writers[desc->kind];
    ups_plan_summarize(&map->base, "; %s", map->base.device->code_path);
    if (desc->kind != UPS_EXPRESSION)
        return UPS_OK;

    ups_code code;
    ups_program program = ups_map_program(map, desc, &code);
    program.main_file = "map/user_map.c";
    UPS_TRY(ups_module_acquire(&plan->module, map->base.device, &program, &map->base.compiled));
    plan->loop = (ups_map_loop *)ups_library_symbol(plan->module->loaded, "ups_user_map_loop");
    return UPS_OK;
}

static void destroy(ups_plan_base *plan)
{
    ups_module_release(((cpu_map *)plan)->module, plan->device);
}

const ups_map_class ups_map_cpu = {{"map", sizeof(cpu_map), destroy, NULL}, init, run};
