#include "fold.h"

static void note_desc(ups_mpi_call *call, const ups_fold *fold, ups_type type, const ups_code *code)
{
    UPS_NOTE(call, type, fold->out_type, fold->accumulator, fold->op, fold->components,
             fold->in_size, fold->out_size, fold->params_size, code->identity != NULL);
    ups_mpi_note_text(call, code->source);
    ups_mpi_note_text(call, code->combine);
    ups_mpi_note_text(call, code->transform);
}

ups_status ups_fold_init(ups_mpi_call *call, const ups_reduce_desc *desc)
{
    ups_fold *fold = (ups_fold *)call->plan;
    ups_plan *children = fold->base.children;
    ups_code code = desc->code ? *desc->code : (ups_code){0};
    ups_plan_info whole;
    UPS_TRY(ups_plan_describe(children[UPS_WHOLE], &whole));
    const bool gives_struct = whole.out_type == UPS_STRUCT;
    const ups_struct layout = desc->out_type == UPS_STRUCT ? code.out_type : code.type;
    const size_t components = fold->components = ups_max((size_t)desc->components, 1);
    fold->op = code.combine ? UPS_CUSTOM : desc->op;
    fold->out_type = whole.out_type;
    fold->accumulator = whole.accumulator;
    fold->in_size =
        desc->type == UPS_STRUCT ? code.type.size : components * ups_type_size(desc->type);
    fold->out_alignment = gives_struct ? layout.alignment : ups_type_size(whole.out_type);
    fold->out_size = gives_struct ? layout.size : components * fold->out_alignment;
    fold->acc_size = gives_struct ? layout.size : components * ups_type_size(whole.accumulator);
    fold->params_size = code.params.name ? code.params.size : 0;
    fold->transforms = code.transform != NULL;
    fold->joins_on = code.combine ? UPS_DEVICE : UPS_HOST;
    note_desc(call, fold, desc->type, &code);
    if (call->ranks == 1)
        return UPS_OK;

    code.identity = NULL;
    ups_reduce_desc part = *desc;
    part.code = &code;
    part.accumulator = whole.accumulator;
    part.op = desc->op == UPS_MEAN ? UPS_SUM : desc->op;
    if (!gives_struct)
        part.out_type = ups_gives_index(desc->op) ? UPS_U64 : whole.accumulator;
    UPS_TRY(ups_plan_reduce(&children[UPS_PART], fold->base.device, &part));

    const ups_code joining = {
        .source = code.source, .combine = code.combine, .type = layout, .params = code.params};
    const ups_reduce_desc join = {.type = whole.accumulator,
                                  .accumulator = whole.accumulator,
                                  .op = part.op == UPS_DOT ? UPS_SUM : part.op,
                                  .components = desc->components,
                                  .capacity = (size_t)call->ranks + 1,
                                  .code = code.combine ? &joining : NULL};
    return ups_plan_reduce(&children[UPS_JOIN], fold->base.pools[fold->joins_on].device, &join);
}

/* What a rank sends: its count, the indices of its winners if it has such, and its total. */
typedef struct report {
    uint64_t count;
    uint64_t rest[UPS_MAX_COMPONENTS + sizeof(ups_items) / sizeof(uint64_t)];
} report;

static ups_status reduce_slice(ups_mpi_call *call, ups_reduce_args slice, report *mine,
                               size_t index_bytes, size_t total_bytes)
{
    const ups_fold *fold = (const ups_fold *)call->plan;
    ups_items total = {0};
    uint64_t *firsts = NULL;
    if (fold->params_size > 0)
        UPS_REQUIRE(slice.params, "params");
    if (fold->transforms)
        UPS_TRY(ups_mpi_tally(call, slice.count, &firsts));
    if (slice.count == 0)
        return UPS_OK;
    const ups_reduce_args args = {.result = index_bytes ? (void *)mine->rest : &total,
                                  .value = index_bytes ? &total : NULL,
                                  .in = slice.in,
                                  .other = slice.other,
                                  .count = slice.count,
                                  .stream = call->stream,
                                  .params = slice.params,
                                  .first_index = firsts ? firsts[call->rank] : 0};
    UPS_TRY(ups_reduce_with(fold->base.children[UPS_PART], &args));
    memcpy((char *)mine->rest + index_bytes, &total, total_bytes);
    return UPS_OK;
}

ups_status ups_fold_totals(ups_mpi_call *call, ups_reduce_args slice, ups_totals *totals)
{
    const ups_fold *fold = (const ups_fold *)call->plan;
    const size_t ranks = (size_t)call->ranks;
    const size_t indices = ups_gives_index(fold->op) ? fold->components : 0;
    const size_t total_bytes = fold->acc_size * (fold->op == UPS_MINMAX ? 2 : 1);
    const size_t words = 1 + indices + ups_divide_up(total_bytes, sizeof(uint64_t));
    report mine = {.count = slice.count};
    uint64_t *all;
    *totals = (ups_totals){0};
    UPS_TAKE(call, all, ranks * words);
    UPS_TAKE(call, totals->indices, ranks * indices);
    UPS_TAKE(call, totals->items, (ranks + 2) * total_bytes);
    totals->items += total_bytes;
    UPS_TRY(reduce_slice(call, slice, &mine, indices * sizeof(uint64_t), total_bytes));
    UPS_TOGETHER(call, MPI_Allgather(&mine, (int)words, MPI_UINT64_T, all, (int)words, MPI_UINT64_T,
                                     call->comm));

    for (int rank = 0; rank < call->ranks; rank++, all += words) {
        if (rank == call->rank) {
            totals->earlier = totals->count;
            totals->first = totals->total;
        }
        for (size_t c = 0; c < indices; c++)
            totals->indices[totals->count * indices + c] = totals->total + all[1 + c];
        memcpy(totals->items + totals->count * total_bytes, all + 1 + indices, total_bytes);
        totals->count += all[0] > 0;
        totals->total += all[0];
    }
    return UPS_OK;
}

ups_status ups_fold_join(ups_mpi_call *call, ups_reduce_args args)
{
    const ups_fold *fold = (const ups_fold *)call->plan;
    if (fold->joins_on == UPS_DEVICE) {
        void *items;
        UPS_TAKE_THERE(call, items, args.count, fold->acc_size);
        UPS_TRY(
            ups_mpi_move(call, items, UPS_DEVICE, args.in, UPS_HOST, args.count * fold->acc_size));
        args.in = items;
        args.stream = call->stream;
    } else {
        args.params = NULL;
    }
    return ups_reduce_with(fold->base.children[UPS_JOIN], &args);
}

ups_status ups_fold_convert(const ups_mpi_call *call, void *to, ups_type to_type, const void *from,
                            ups_type from_type)
{
    const ups_fold *fold = (const ups_fold *)call->plan;
    if (to_type == from_type) {
        memcpy(to, from,
               to_type == UPS_STRUCT ? fold->acc_size : fold->components * ups_type_size(to_type));
        return UPS_OK;
    }
    /* The sum of one item is that item, rounded once. */
    const ups_reduce_desc desc = {
        .type = from_type, .out_type = to_type, .components = (int)fold->components};
    ups_plan plan;
    UPS_TRY(ups_plan_reduce(&plan, fold->base.host, &desc));
    const ups_status status = ups_reduce(plan, to, from, 1, NULL);
    ups_plan_destroy(plan);
    return status;
}

ups_status ups_fold_resume(ups_mpi_call *call, void *to, const void *initial)
{
    const ups_fold *fold = (const ups_fold *)call->plan;
    UPS_TRY(ups_mpi_bring(call, ups_fold_output(fold, "initial", initial, 1), UPS_HOST, &initial));
    return ups_fold_convert(call, to, fold->accumulator, initial, fold->out_type);
}
