/* Shapes and launches select.cu. One kernel serves every count: only the length of a run varies. */
#include "cuda/run.h"
#include "cuda/tiling.h"
#include "runtime/numbers.h"
#include "select/select.h"
#include "select/select_launch.h"

static const ups_tuning tunings[] = {
    {.chip = 90, .threads = 384, .blocks_per_processor = 1, .ahead = 1, .delay = 2},
    {.chip = 75, .threads = 256, .blocks_per_processor = 1, .ahead = 1, .delay = 1},
};

/* An encoding's partial results are dearer to gather from many warps. */
static const ups_tuning encoding_tunings[] = {
    {.chip = 90, .threads = 256, .blocks_per_processor = 1, .ahead = 1, .delay = 2},
    {.chip = 75, .threads = 256, .blocks_per_processor = 1, .ahead = 1, .delay = 1},
};

enum {
    WIDEST_STAGED = 32, /* Wider items fill whole sectors, so only those kept are read at all. */
    MOST_MARKS = 128,   /* For one thread. */
    WIDE_TILE_BYTES = 256 << 10,    /* Keeps many blocks at work on few, wide items. */
    LEAST_COUNTED_BYTES = 32 << 10, /* Of flags, for a block that only counts them. */
    LEAST_PART_BYTES = 8 << 10,     /* The same, if it waits for no other. */
};

typedef struct cuda_select {
    ups_select_plan select;
    ups_kernel kernel;
    ups_scratch scratch;
    ups_tiling tiling;
    ups_rooms rooms;
    size_t counting_blocks;
} cuda_select;

/* A partition's counts lie after the cells. */
static size_t cell_bytes(const cuda_select *plan, size_t count)
{
    const ups_tiling *tiling = &plan->tiling;
    const size_t tiles = ups_tiling_longest_tiles(tiling, count);
    return ups_tiling_scratch(tiling,
                              ups_max(tiles, ups_max(tiling->most_blocks, plan->counting_blocks)));
}

static size_t workspace_size(const ups_plan_base *base, size_t count)
{
    const cuda_select *plan = (const cuda_select *)base;
    const size_t parts = plan->select.partitions ? plan->counting_blocks : 0;
    return cell_bytes(plan, count) + parts * sizeof(uint64_t);
}

/* A block that only counts flags needs no rooms, and so may take a tile of any length. */
static ups_tile_shape shape_for(const cuda_select *plan, size_t count, size_t least_counted_bytes)
{
    const ups_tiling *tiling = &plan->tiling;
    const size_t all_rows = ups_tiling_all_rows(tiling, count);
    const size_t row_bytes = tiling->row_items * plan->select.flag.size;
    if (row_bytes == 0 || least_counted_bytes == 0)
        return ups_tiling_shape(tiling, ups_tiling_spread(tiling, all_rows, tiling->most_blocks),
                                tiling->most_rows);
    const size_t least = ups_min(all_rows, ups_divide_up(least_counted_bytes, row_bytes));
    return ups_tiling_shape(tiling, ups_max(ups_divide_up(all_rows, plan->counting_blocks), least),
                            SIZE_MAX);
}

static ups_status launch(const cuda_select *plan, ups_run *run, const ups_select_launch *own)
{
    const ups_tiling *tiling = &plan->tiling;
    const bool counts_flags = plan->select.flag.size > 0 && !own->out;
    return ups_run_launch(
        run, &plan->kernel, ups_tiling_blocks(tiling, own->shape, run->launch.count),
        counts_flags ? 0 : ups_tiling_shared_bytes(tiling, own->shape.groups, plan->rooms), own);
}

/* Finds where the rest starts, for a partition into one array. */
static ups_status count_kept(const cuda_select *plan, ups_run *run, ups_select_launch *own)
{
    const size_t count = run->launch.count;
    own->kept_parts = (uint64_t *)(run->launch.exchange.cells + cell_bytes(plan, count));
    const ups_select_launch counting = {.flags = own->flags,
                                        .kept_parts = own->kept_parts,
                                        .found.memory = own->kept_parts,
                                        .shape = shape_for(plan, count, LEAST_PART_BYTES)};
    own->parts = plan->select.flag.size > 0
                     ? (uint32_t)ups_tiling_blocks(&plan->tiling, counting.shape, count)
                     : 1;
    return launch(plan, run, &counting);
}

static ups_status run(ups_select_plan *select, const ups_selection *selection)
{
    cuda_select *plan = (cuda_select *)select;
    ups_select_launch own = {.flags = selection->flags,
                             .out = selection->out,
                             .rest = selection->rest,
                             .lengths = selection->lengths,
                             .room = selection->room};
    UPS_RUN(run);
    UPS_TRY(ups_run_begin(&run, &select->base, &plan->scratch, selection->call.stream));
    UPS_TRY(ups_run_operands(&run, &select->op, &selection->call));
    UPS_TRY(ups_run_array(&run, "flags", own.flags));
    UPS_TRY(ups_run_array(&run, "out", own.out));
    UPS_TRY(ups_run_array(&run, "rest", own.rest));
    UPS_TRY(ups_run_array(&run, "lengths", own.lengths));
    UPS_TRY(ups_run_result(&run, selection->found_name, selection->found, sizeof(uint64_t),
                           &own.found));
    UPS_TRY(ups_run_claim(&run, selection->call.workspace));

    if (select->partitions && own.out && !own.rest)
        UPS_TRY(count_kept(plan, &run, &own));
    own.shape = shape_for(plan, run.launch.count, own.out ? 0 : LEAST_COUNTED_BYTES);
    UPS_TRY(launch(plan, &run, &own));
    return ups_run_finish(&run);
}

/* What waits in shared memory for each item: of size 0 if the items are wide, or are not read. */
static ups_struct staged_layout(const ups_select_plan *select)
{
    const ups_operator *op = &select->op;
    const bool reads_items = select->marking != UPS_MARK_FLAGGED || select->index.size == 0;
    const bool is_narrow = op->in_size <= WIDEST_STAGED;
    const bool stages = reads_items && (is_narrow || select->marking == UPS_MARK_MATCHING);
    return (ups_struct){"ups_staged", stages ? op->in_size : 0, op->in.alignment};
}

/* Describes the kernel's partial results, and what it stages, as an operator. */
static ups_status resolve_counting(ups_operator *counting, ups_code *code,
                                   const ups_select_plan *select)
{
    ups_operator_desc desc = {.type = select->op.in.type, .out_type = UPS_U64, .code = code};
    if (select->marking != UPS_MARK_MATCHING) {
        *code = (ups_code){.source = "#include \"select/operands.cuh\"",
                           .transform = "ups_acc_value()",
                           .type = staged_layout(select)};
        code->type.size = ups_max(code->type.size, select->op.in.size);
        desc.type = UPS_STRUCT;
    }
    if (select->length.size > 0) {
        code->combine = "ups_join_heads(a, b)";
        code->out_type = (ups_struct){"ups_heads", 2 * sizeof(uint64_t), sizeof(uint64_t)};
        desc.out_type = UPS_STRUCT;
    }
    return ups_operator_resolve(counting, &desc);
}

static void define_unsigned(ups_program *program, const char *name, size_t size)
{
    if (size > 0)
        ups_text_print(&program->definitions, "#define %s uint%zu_t\n", name, 8 * size);
}

static void define_work(const ups_select_plan *select, const ups_operator *counting,
                        ups_program *program)
{
    const ups_value_type value = select->op.in;
    ups_operator_define(counting, program);
    ups_items_define(&select->op, program);
    ups_program_define(program, "UPS_BY_FLAGS", select->marking == UPS_MARK_FLAGGED);
    ups_program_define(program, "UPS_BY_PREDICATE", select->marking == UPS_MARK_MATCHING);
    ups_program_define(program, "UPS_REVERSE", select->reverse);
    ups_program_define(program, "UPS_PARTITIONS", select->partitions);
    define_unsigned(program, "UPS_FLAG_T", ups_max(select->flag.size, 1));
    define_unsigned(program, "UPS_INDEX_T", select->index.size);
    define_unsigned(program, "UPS_LENGTH_T", select->length.size);
    if (select->marking == UPS_MARK_MATCHING)
        return;
    define_unsigned(program, "UPS_VALUE_T", value.size);
    ups_program_define(program, "UPS_STAGED_VALUES", counting->in_size / value.size);
    const uint64_t infinity = select->marking == UPS_MARK_HEADS ? ups_infinity_of(value.type) : 0;
    ups_text_print(&program->definitions, "#define UPS_DIFFER(a, b) ups_differ_%zu(a, b, %zu)\n",
                   8 * value.size, (size_t)infinity);
}

static ups_status init(ups_select_plan *select, const ups_code *predicate)
{
    cuda_select *plan = (cuda_select *)select;
    const ups_gpu *gpu = (const ups_gpu *)select->base.device;
    ups_code code = predicate ? *predicate : (ups_code){0};
    ups_operator counting;
    UPS_TRY(resolve_counting(&counting, &code, select));

    /* Items keep their room from their fetch until they are written, and flags until they are read.
     */
    const size_t size = select->op.in_size;
    const size_t staged = staged_layout(select).size;
    const size_t flag_size = ups_max(select->flag.size, staged == 0);
    const bool by_flags = select->marking == UPS_MARK_FLAGGED;
    ups_tuning tuned = ups_tuning_for(gpu, select->length.size > 0 ? encoding_tunings : tunings);
    const size_t in_rooms =
        staged == 0 ? 0
                    : 1 + (by_flags ? 0 : tuned.ahead) + (select->index.size > 0 ? 0 : tuned.delay);
    const size_t flag_rooms = by_flags ? 1 + tuned.ahead : flag_size;
    plan->rooms = (ups_rooms){in_rooms + flag_rooms + 1,
                              in_rooms * staged + flag_rooms * flag_size + sizeof(uint16_t)};

    /* Short tiles of wide items also keep a slice's bytes within 31 bits. */
    const bool is_wide = size > WIDEST_STAGED && staged == 0;
    const size_t wide_items = is_wide ? WIDE_TILE_BYTES / size : SIZE_MAX;
    if (wide_items < tuned.threads) {
        tuned.threads = ups_max(wide_items / UPS_WARP, 2) * UPS_WARP;
        tuned.blocks_per_processor = 2;
    }
    ups_tiling *tiling = &plan->tiling;
    const size_t widest = is_wide ? WIDEST_STAGED : ups_max(staged, flag_size);
    *tiling = ups_tiling_choose(gpu, &counting, tuned, widest, plan->rooms);
    while (tiling->most_rows > 1 && (tiling->most_rows * tiling->group > MOST_MARKS ||
                                     tiling->most_rows * tiling->row_items > wide_items))
        tiling->most_rows -= 2;
    plan->counting_blocks = ups_min(2 * (size_t)gpu->device.processors, UPS_MOST_TILE_BLOCKS);
    ups_plan_summarize(&select->base, "; %s, pipelined tiles of %zu threads x up to %zu items",
                       gpu->device.code_path, tiling->threads, tiling->most_rows * tiling->group);

    ups_program program = {.main_file = "select/select.cu", .code = &code};
    define_work(select, &counting, &program);
    ups_tiling_define(tiling, &program);
    ups_program_define(&program, "UPS_MOST_GROUPS", tiling->most_rows);
    ups_program_define(&program, "UPS_AHEAD", tuned.ahead);
    ups_program_define(&program, "UPS_DELAY", tuned.delay);
    ups_program_define(&program, "UPS_IN_ROOMS", in_rooms);
    ups_program_define(&program, "UPS_FLAG_ROOMS", flag_rooms);
    UPS_TRY(ups_kernel_load(&plan->kernel, &select->base, &program, "ups_select_kernel",
                            tiling->threads,
                            ups_tiling_shared_bytes(tiling, tiling->most_rows, plan->rooms)));
    return ups_scratch_init(&plan->scratch, &select->base);
}

static void destroy(ups_plan_base *base)
{
    cuda_select *plan = (cuda_select *)base;
    ups_scratch_destroy(&plan->scratch, base);
    ups_kernel_destroy(&plan->kernel, base->device);
}

UPS_SELECT_CLASSES(cuda, sizeof(cuda_select), destroy, workspace_size, init, run);
