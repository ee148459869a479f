/*
 * Select, partition, unique and run-length encoding on the CPU, as a relay: a thread marks its
 * chunk, posts the number of marks, and then moves the chunk block by block. Narrow items are
 * compressed in vectors; all else goes by a list of the marks' places.
 */
#include "cpu/pipeline.h"
#include "cpu/relay.h"
#include "runtime/numbers.h"
#include "select/outlet.h"
#include "select/select.h"

enum {
    WORD = UPS_MARKS_IN_WORD,
    MOST_CHUNK_ITEMS = 64 << 10,
    STREAMED_BYTES = 1024, /* Short blocks keep reads and streaming writes in flight together. */
    WIDEST_BUFFERED = 256,
    SPARSE = 32 /* With under one mark in this many, a list beats reading every cached item. */
};

typedef struct cpu_select {
    ups_select_plan select;
    ups_pipeline pipeline; /* Of the predicate. */
    const ups_cpu *cpu;
    const ups_select_loops *loops;
    size_t chunk_items, block_items;
    size_t value_size; /* In which items are compared. */
    uint64_t infinity;
} cpu_select;

/* Of some items: how many are marked, and the index of the last of those. */
typedef struct tally {
    size_t marked, last;
} tally;

typedef struct job {
    const cpu_select *plan;
    const ups_selection *selection;
    size_t count, chunks;
    char *out, *rest;  /* NULL while it only counts. */
    size_t rest_start; /* Where `rest` lies in `out`, if it does. */
    const ups_level *streamer;
    tally all;
} job;

typedef struct chunk {
    size_t first, count;
    uint64_t marks[MOST_CHUNK_ITEMS / WORD];
} chunk;

static size_t mark_matching(const job *work, chunk *items)
{
    const cpu_select *plan = work->plan;
    const size_t size = plan->select.op.in_size;
    const size_t step = ups_round_up(ups_divide_up(2048, size), WORD);
    ups_buffer flags;
    size_t marked = 0;
    for (size_t at = 0; at < items->count; at += step) {
        const size_t count = ups_min(step, items->count - at);
        ups_prefetch_ahead((const char *)work->selection->call.in + (items->first + at) * size,
                           count * size);
        ups_pipeline_buffer(&plan->pipeline, &work->selection->call, items->first + at, count,
                            &flags);
        marked += plan->loops->mark_flagged(items->marks + at / WORD, flags.bytes, count, 1);
    }
    return marked;
}

static size_t mark_heads_from(const job *work, uint64_t *marks, size_t first, size_t count)
{
    const cpu_select *plan = work->plan;
    const size_t size = plan->select.op.in_size;
    return plan->loops->mark_heads(marks, (const char *)work->selection->call.in + first * size,
                                   count, plan->value_size, size / plan->value_size,
                                   plan->infinity);
}

static size_t mark_heads(const job *work, chunk *items)
{
    if (items->first > 0)
        return mark_heads_from(work, items->marks, items->first, items->count);
    /* The very first item has no neighbour to be compared with. */
    const size_t early = ups_min(items->count, WORD);
    uint64_t after_first = 0;
    const size_t marked = 1 + mark_heads_from(work, &after_first, 1, early - 1);
    items->marks[0] = after_first << 1 | 1;
    return marked + mark_heads_from(work, items->marks + 1, early, items->count - early);
}

static tally mark(const job *work, chunk *items)
{
    const ups_select_plan *select = &work->plan->select;
    const char *flags = work->selection->flags;
    if (select->marking == UPS_MARK_FLAGGED)
        return (tally){work->plan->loops->mark_flagged(items->marks,
                                                       flags + items->first * select->flag.size,
                                                       items->count, select->flag.size),
                       0};
    if (select->marking == UPS_MARK_MATCHING)
        return (tally){mark_matching(work, items), 0};
    tally heads = {mark_heads(work, items), 0};
    for (size_t w = ups_divide_up(items->count, WORD); heads.marked > 0 && w-- > 0;)
        if (items->marks[w])
            return (tally){heads.marked, items->first + (w + 1) * WORD - 1 -
                                             (size_t)__builtin_clzll(items->marks[w])};
    return heads;
}

static tally joined(tally before, tally after)
{
    return (tally){before.marked + after.marked, after.marked > 0 ? after.last : before.last};
}

typedef struct block {
    size_t first, count;
    const uint64_t *marks;
    size_t marked;
} block;

typedef struct list {
    uint16_t places[UPS_MOST_PLACES + UPS_SPILL_BYTES / sizeof(uint16_t)];
} list;

/* Sends the first `wanted` of the block's marked items, in the order of the output. */
static void move_block(const job *work, block items, size_t wanted, ups_outlet *outlet,
                       list *listed)
{
    const ups_select_plan *select = &work->plan->select;
    const ups_select_loops *loops = work->plan->loops;
    const size_t size = select->out_size;
    const char *in = (const char *)work->selection->call.in + items.first * select->op.in_size;
    char *space = ups_outlet_space(outlet);
    const bool needs_list =
        select->index.size > 0 || select->length.size > 0 || !ups_is_narrow(size);
    if (!needs_list && items.marked * (work->streamer ? 8 * SPARSE : SPARSE) >= items.count) {
        loops->compress(space, in, items.marks, items.count, size);
        if (select->reverse)
            loops->reverse(space, items.marked, size);
        ups_outlet_send(outlet, wanted * size);
        return;
    }

    loops->list(listed->places, items.marks, items.count, items.marked);
    if (select->reverse)
        loops->reverse(listed->places, items.marked, sizeof(uint16_t));
    if (work->streamer)
        memset(listed->places + items.marked, 0, UPS_GATHER_AHEAD * sizeof(uint16_t));

    /* These loops do not spill, so they need the outlet only to stream. */
    const bool is_direct = !work->streamer || size > WIDEST_BUFFERED;
    const size_t most = is_direct ? wanted : STREAMED_BYTES / size;
    for (size_t done = 0; done < wanted; done += most) {
        const size_t count = ups_min(most, wanted - done);
        char *to = is_direct ? outlet->to : ups_outlet_space(outlet);
        if (select->index.size > 0)
            loops->add(to, listed->places + done, count, size, items.first);
        else
            loops->gather(to, in, listed->places + done, count, size, work->streamer);
        if (is_direct)
            outlet->to += count * size;
        else
            ups_outlet_send(outlet, count * size);
    }
}

/* Ends the last run of those `before`, if there is one and it has room, at index `end`. */
static void end_run(const job *work, tally before, size_t end)
{
    const size_t size = work->plan->select.length.size;
    const uint64_t length = end - before.last;
    if (before.marked - 1 < work->selection->room)
        memcpy((char *)work->selection->lengths + (before.marked - 1) * size, &length, size);
}

/* Each head ends the run before it. */
static void write_lengths(const job *work, block heads, const uint16_t *places, tally before)
{
    const size_t size = work->plan->select.length.size;
    const size_t ended = ups_min(heads.marked - 1, work->selection->room - before.marked);
    end_run(work, before, heads.first + places[0]);
    work->plan->loops->subtract((char *)work->selection->lengths + before.marked * size, places,
                                ended, size);
}

/* Writes the chunk's marked items to `out`, after those `before`, as far as it has `room`. */
static void move_chunk(const job *work, const chunk *items, char *out, size_t room, tally before)
{
    const cpu_select *plan = work->plan;
    const size_t blocks = ups_divide_up(items->count, plan->block_items);
    ups_outlet outlet;
    list listed;
    ups_outlet_open(&outlet, work->streamer,
                    out + ups_min(before.marked, room) * plan->select.out_size);
    for (size_t b = 0; b < blocks && before.marked <= room; b++) {
        const size_t at = (plan->select.reverse ? blocks - 1 - b : b) * plan->block_items;
        block some = {items->first + at, ups_min(plan->block_items, items->count - at),
                      items->marks + at / WORD, 0};
        some.marked = plan->loops->count_marks(some.marks, some.count);
        if (some.marked == 0)
            continue;
        move_block(work, some, ups_min(some.marked, room - before.marked), &outlet, &listed);
        if (plan->select.length.size > 0) {
            write_lengths(work, some, listed.places, before);
            before.last = some.first + listed.places[some.marked - 1];
        }
        before.marked += some.marked;
    }
    ups_outlet_close(&outlet);
}

static void move_rest(const job *work, chunk *items, size_t kept_before)
{
    const ups_select_plan *select = &work->plan->select;
    const size_t passed =
        select->reverse ? work->count - items->first - items->count : items->first;
    for (size_t w = 0; w < items->count / WORD; w++)
        items->marks[w] = ~items->marks[w];
    if (items->count % WORD)
        items->marks[items->count / WORD] ^= ((uint64_t)1 << items->count % WORD) - 1;
    move_chunk(work, items, work->rest, work->count - work->rest_start,
               (tally){passed - kept_before, 0});
}

static void work_on_chunks(void *given, const ups_relay *relay)
{
    job *work = given;
    const cpu_select *plan = work->plan;
    tally before = {0};
    chunk items;
    for (size_t nth = relay->thread; nth < work->chunks; nth += relay->threads) {
        items.first = (plan->select.reverse ? work->chunks - 1 - nth : nth) * plan->chunk_items;
        items.count = ups_min(plan->chunk_items, work->count - items.first);
        const tally own = mark(work, &items);
        ups_relay_post(relay, nth, &own);
        for (size_t earlier = ups_relay_catch_up(relay, nth); earlier < nth; earlier++)
            before = joined(before, *(const tally *)ups_relay_await(relay, earlier));
        if (work->out && own.marked > 0)
            move_chunk(work, &items, work->out, work->selection->room, before);
        if (work->rest && own.marked < items.count)
            move_rest(work, &items, before.marked);
        if (nth + 1 == work->chunks)
            work->all = joined(before, own);
    }
    if (work->streamer)
        work->streamer->finish_streaming();
}

static void pass(job *work)
{
    const cpu_select *plan = work->plan;
    const ups_select_plan *select = &plan->select;
    const size_t read = select->flag.size > 0 && !work->out ? 0 : select->op.in_size;
    const size_t bytes =
        work->count * (select->flag.size + read + (work->out ? select->out_size : 0));
    const size_t threads = ups_min((size_t)ups_cpu_threads_for(plan->cpu, bytes / 2), work->chunks);
    work->streamer = work->out && bytes > plan->cpu->cache_bytes ? plan->cpu->level : NULL;
    ups_relay_run(plan->cpu, threads, sizeof(tally), work_on_chunks, work);
}

static ups_status run(ups_select_plan *select, const ups_selection *selection)
{
    job work = {.plan = (const cpu_select *)select, .selection = selection};
    UPS_TRY(ups_cpu_count(&work.count, selection->call.count, selection->call.count_at));
    work.chunks = ups_divide_up(work.count, work.plan->chunk_items);
    if (work.count > 0) {
        char *rest = selection->rest;
        if (select->partitions && selection->out && !rest) {
            pass(&work);
            work.rest_start = work.all.marked;
            rest = (char *)selection->out + work.rest_start * select->out_size;
        }
        work.out = selection->out;
        work.rest = rest;
        pass(&work);
    }
    if (selection->lengths)
        end_run(&work, work.all, work.count);
    if (selection->found)
        *selection->found = work.all.marked;
    return UPS_OK;
}

static ups_status init(ups_select_plan *select, const ups_code *code)
{
    cpu_select *plan = (cpu_select *)select;
    const ups_operator *op = &select->op;
    plan->cpu = (const ups_cpu *)select->base.device;
    plan->loops = UPS_AT_LEVEL(plan->cpu, ups_select_loops);
    plan->infinity = ups_infinity_of(op->in.type);
    plan->value_size = plan->infinity ? op->in.size : ups_min(ups_items_unit(op), sizeof(uint64_t));

    const size_t widest = ups_max(op->in_size, select->flag.size);
    plan->chunk_items =
        ups_min(ups_round_up(ups_divide_up(UPS_CHUNK_BYTES, widest), WORD), MOST_CHUNK_ITEMS);
    plan->block_items =
        ups_is_narrow(select->out_size) ? UPS_OUTLET_BYTES / select->out_size : UPS_MOST_PLACES;
    ups_plan_summarize(&select->base, "; %s, chunks of %zu items", select->base.device->code_path,
                       plan->chunk_items);
    return code ? ups_pipeline_init(&plan->pipeline, &select->base, op, code) : UPS_OK;
}

static void destroy(ups_plan_base *plan)
{
    ups_pipeline_destroy(&((cpu_select *)plan)->pipeline, plan->device);
}

UPS_SELECT_CLASSES(cpu, sizeof(cpu_select), destroy, NULL, init, run);
