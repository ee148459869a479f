/*
 * Induced sorting for the CPU, after Nong, Zhang and Chan. A valley is a suffix that is smaller
 * than both its neighbours in the text, which in prose a quarter to a third are. Only those are
 * sorted: their ridges get names, and the names' suffixes are sorted by prefix doubling. Two passes
 * by one thread then put all other suffixes in their places.
 */
#include "text/suffixes.h"

#include <upsweep/histogram.h>
#include <upsweep/scan.h>

#include <string.h>

enum { AHEAD = 32, RUN_STEP = 2 * sizeof(uint64_t) };

ups_status ups_inducer_init(ups_suffix_sorter *sorter, ups_text_plan *plan)
{
    ups_device *device = plan->base.device;
    const ups_scan_desc scan = {.type = UPS_U8, .out_type = UPS_U32, .capacity = 1};
    UPS_TRY(ups_refiner_init(&sorter->namer, plan, sizeof(uint64_t)));
    UPS_TRY(ups_adopt_made(plan, &sorter->counter, ups_plan_scan(&sorter->counter, device, &scan)));
    return ups_adopt_byte_histogram(plan, &sorter->histogram);
}

/* The rounds' room comes first. It also holds `sums` between rounds, and at last the results. */
typedef struct layout {
    size_t marks, column, starts, names, order, ones, end;
} layout;

static layout lay_out(const ups_suffix_sorter *sorter, size_t count)
{
    const size_t most = count / 2 + 1;
    layout at = {0};
    ups_allot(&at.end, count, sizeof(uint32_t));
    at.marks = at.column = ups_allot(&at.end, count, 1);
    at.end = ups_max(at.end, ups_max(ups_refiner_room(&sorter->namer, most),
                                     ups_refiner_room(&sorter->doubler, most)));
    at.starts = ups_allot(&at.end, most, sizeof(uint32_t));
    at.names = ups_allot(&at.end, most, sizeof(uint32_t));
    at.order = ups_allot(&at.end, most, sizeof(uint32_t));
    at.ones = ups_allot(&at.end, most, 1);
    return at;
}

size_t ups_inducer_room(const ups_suffix_sorter *sorter, size_t count)
{
    return lay_out(sorter, count).end;
}

/* Gives each valley its ridge's rank among the distinct ones, from 1. */
static ups_status name_valleys(const ups_suffix_sorter *sorter, ups_job *job, ups_valley_step *step,
                               size_t valleys)
{
    ups_refinement work = ups_begin_refining(&sorter->namer, job, &step->round, valleys);
    step->round.end_mask = 1;
    while (!ups_is_refined(&work))
        UPS_TRY(ups_refine(&work, work.number ? UPS_STEP_key_ridges : UPS_STEP_start_ridges,
                           UPS_STEP_regroup_ridges));
    UPS_TRY(ups_scan(sorter->counter, step->sums, step->ones, valleys, NULL));
    return ups_take_rows(job, UPS_STEP_name_ridges, step, valleys);
}

/* Leaves the valleys' starts in the step's `order`, and their number in its round. */
static ups_status sort_valleys(const ups_suffix_sorter *sorter, ups_job *job, ups_valley_step *step)
{
    const size_t rows = ups_divide_up(step->text_bytes, UPS_ROW);
    UPS_TRY(ups_take(job, UPS_STEP_find_valleys, step, rows, NULL, UPS_ROW_COST / 4));
    UPS_TRY(ups_scan(sorter->counter, step->sums, step->ones, rows, NULL));
    const size_t valleys = step->sums[rows - 1];
    if (valleys == 0)
        return UPS_OK;
    UPS_TRY(ups_take(job, UPS_STEP_list_valleys, step, rows, NULL, UPS_ROW_COST / 4));
    UPS_TRY(name_valleys(sorter, job, step, valleys));

    const uint32_t bits = 32 - (uint32_t)__builtin_clz(step->sums[valleys - 1]);
    ups_suffix_step names = {.names = step->names,
                             .name_bits = bits,
                             .span = 64 / bits,
                             .out = step->order,
                             .index_bytes = sizeof *step->order};
    UPS_TRY(ups_double_prefixes(&sorter->doubler, job, UPS_STEP_start_names, &names, valleys));
    return ups_take_rows(job, UPS_STEP_locate_valleys, step, valleys);
}

/*
 * A bucket has the suffixes that start with one byte: first those that fall, being greater than the
 * next suffix, and then those that rise.
 */
typedef struct induction {
    const uint8_t *text;
    size_t count;
    uint32_t *starts;
    uint8_t *column; /* The byte before each suffix. */
    uint32_t bounds[UPS_SYMBOLS + 1];
    uint32_t middles[UPS_SYMBOLS];
    uint32_t index;
} induction;

/* The start may be junk, from a place that is not filled yet. */
static inline void expect_byte_before(const uint8_t *text, uint32_t start)
{
    __builtin_prefetch((const void *)((uintptr_t)text + start - 1));
}

static void note_index(induction *it, size_t at)
{
    it->index = (uint32_t)at;
    it->column[at] = it->text[it->count - 1];
}

/* Whether the next RUN_STEP bytes are all `byte`. */
static inline bool is_run(const uint8_t *bytes, uint8_t byte)
{
    uint64_t words[2];
    memcpy(words, bytes, sizeof words);
    return words[0] == words[1] && words[0] == byte * 0x0101010101010101U;
}

/*
 * When the suffix at `at` is the only one that waits in its bucket, the rest of its run follows it
 * place by place. This writes most of those at once, in the direction of `step`, and returns the
 * last place.
 */
static inline size_t follow_run(const induction *it, size_t at, ptrdiff_t step)
{
    const uint32_t start = it->starts[at];
    const uint8_t *text = it->text;
    uint32_t first = start;
    while (first >= RUN_STEP && is_run(text + first - RUN_STEP, text[start]))
        first -= RUN_STEP;
    const size_t length = start - first;
    memset(it->column + (step > 0 ? at : at + 1 - length), text[start], length);
    uint32_t *starts = it->starts + at;
    for (size_t k = 1; k <= length; k++)
        starts[step * (ptrdiff_t)k] = start - (uint32_t)k;
    return at + (size_t)step * length;
}

/* Goes up through the sorted suffixes. The one before each, if it falls, is its bucket's next. */
static void place_falling(induction *it, const uint32_t *valleys, size_t valley_count)
{
    const uint8_t *text = it->text;
    const size_t last = it->count - 1;
    uint32_t *starts = it->starts;
    uint8_t *column = it->column;
    size_t next[UPS_SYMBOLS];
    for (size_t byte = 0; byte < UPS_SYMBOLS; byte++)
        next[byte] = it->bounds[byte];
    starts[next[text[last]]++] = (uint32_t)last;
    for (size_t byte = 0, valley = 0; byte < UPS_SYMBOLS; byte++) {
        for (size_t at = it->bounds[byte]; at < next[byte]; at++) {
            if (at + 1 == next[byte]) {
                at = follow_run(it, at, 1);
                next[byte] = at + 1;
            }
            expect_byte_before(text, starts[ups_min(at + AHEAD, last)]);
            if (starts[at] == 0) {
                note_index(it, at);
                continue;
            }
            /* One that rises is written too, where the other pass will write over it. */
            const uint32_t start = starts[at] - 1;
            const uint8_t before = column[at] = text[start];
            const size_t place = next[before];
            starts[place] = start;
            next[before] = place + (before >= byte);
        }
        it->middles[byte] = (uint32_t)next[byte];
        for (; valley < valley_count && text[valleys[valley]] == byte; valley++) {
            expect_byte_before(text, valleys[ups_min(valley + AHEAD, valley_count - 1)]);
            starts[next[text[valleys[valley] - 1]]++] = valleys[valley] - 1;
        }
    }
}

/* Without a branch, which would often be guessed wrong. */
static inline void place_if(bool rises, uint32_t *starts, size_t *end, uint32_t start)
{
    uint32_t unused;
    uint32_t *const places[] = {&unused, starts + (*end -= rises)};
    *places[rises] = start;
}

/* Comes down again, and fills each bucket's rising suffixes in from its end. */
static void place_rising(induction *it)
{
    const uint8_t *text = it->text;
    uint32_t *starts = it->starts;
    uint8_t *column = it->column;
    size_t ends[UPS_SYMBOLS];
    for (size_t byte = 0; byte < UPS_SYMBOLS; byte++)
        ends[byte] = it->bounds[byte + 1];
    for (size_t byte = UPS_SYMBOLS; byte-- > 0;) {
        const size_t first = it->bounds[byte];
        const size_t middle = it->middles[byte];
        for (size_t at = it->bounds[byte + 1]; at-- > middle;) {
            if (at == ends[byte])
                at = ends[byte] = follow_run(it, at, -1);
            expect_byte_before(text, starts[at - ups_min(at, AHEAD)]);
            if (starts[at] == 0) {
                note_index(it, at);
                continue;
            }
            const uint32_t start = starts[at] - 1;
            const uint8_t before = column[at] = text[start];
            place_if(before <= byte, starts, &ends[before], start);
        }
        for (size_t end = middle, stop; byte > 0 && end > first; end = stop) {
            stop = end - ups_min(end - first, RUN_STEP);
            if (end - stop == RUN_STEP && is_run(column + stop, (uint8_t)byte))
                continue;
            for (size_t at = end; at-- > stop;)
                if (starts[at] > 0)
                    place_if(column[at] < byte, starts, &ends[column[at]], starts[at] - 1);
        }
    }
}

ups_status ups_induce_suffixes(const ups_suffix_sorter *sorter, ups_job *job, ups_suffix_step step,
                               size_t count)
{
    const layout at = lay_out(sorter, count);
    char *scratch = job->scratch;
    ups_valley_step valleys = {
        .text = step.text,
        .text_bytes = count,
        .marks = (uint32_t *)(scratch + at.marks),
        .sums = (uint32_t *)scratch,
        .starts = (uint32_t *)(scratch + at.starts),
        .names = (uint32_t *)(scratch + at.names),
        .order = (uint32_t *)(scratch + at.order),
        .ones = (uint8_t *)scratch + at.ones,
    };
    UPS_TRY(sort_valleys(sorter, job, &valleys));

    induction it = {
        .text = step.text,
        .count = count,
        .starts = step.index_bytes == sizeof(uint32_t) ? step.out : (void *)scratch,
        .column = step.index_bytes ? (void *)(scratch + at.column) : step.out,
    };
    UPS_TRY(ups_histogram(sorter->histogram, it.bounds + 1, step.text, count, NULL));
    for (size_t byte = 0; byte < UPS_SYMBOLS; byte++)
        it.bounds[byte + 1] += it.bounds[byte];
    place_falling(&it, valleys.order, valleys.round.count);
    place_rising(&it);
    if (!step.index_bytes) {
        memcpy(step.index.memory, &it.index, sizeof it.index);
        return UPS_OK;
    }
    step.ranks = it.starts;
    step.round.count = count;
    return ups_take_rows(job, UPS_STEP_give_induced, &step,
                         step.ranks_out || step.out != it.starts ? count : 0);
}
