/*
 * Checks a pattern, cuts its long rows, groups the pieces into windows, and slices each window
 * twice: to size it, and to write it.
 *
 * Where long rows read x many times over, they are cut at the borders of panels of columns, and
 * the cuts are taken panel by panel. Their reads of x then stay in the nearest cache.
 */
#include "sparse/analysis.h"

#include "cpu/parts.h"
#include "runtime/numbers.h"

#include <stdlib.h>

enum {
    PANEL_BYTES = 128 << 10,
    FEWEST_IN_PANEL = 12, /* A row's mean. Shorter cuts would cost more bytes than they save. */
    CHECKED_AT_ONCE = 1 << 16,
    MOST_WINDOW_ENTRIES = UPS_NO_TAG >> UPS_TAG_ROW_BITS,
};

typedef struct analysis {
    const ups_cpu *cpu;
    const ups_pattern *pattern;
    atomic_bool has_bad_column;
    bool has_empty_rows, uses_panels;
    unsigned panel_bits;
    ups_long_row *long_rows; /* With one more for the end. */
    size_t long_row_count, slots;
    ups_piece *cuts;  /* By slot, and after those by panel. */
    uint32_t *panels; /* For each slot: 0 if it is loose, or else one more than its panel. */
    size_t *panel_ends;
    ups_window *windows;
    size_t window_count, cut_window_count, loose_window_count;
    const ups_sliced *matrix; /* Once there is one to write. */
} analysis;

static void share(analysis *it, size_t parts, ups_part_work *work)
{
    const int threads = ups_cpu_threads_for(it->cpu, it->pattern->entries * sizeof(uint32_t));
    ups_share_parts(it->cpu, (size_t)threads, parts, true, work, it);
}

static size_t length_of(const ups_pattern *pattern, size_t row)
{
    return ups_offset_at(pattern, row + 1) - ups_offset_at(pattern, row);
}

static long long as_signed(size_t word, size_t size)
{
    return size == sizeof(int32_t) ? (int32_t)word : (long long)word;
}

static ups_status check_offsets(const ups_pattern *pattern)
{
    for (size_t row = 0, before = 0; row <= pattern->rows; row++) {
        const size_t offset = ups_offset_at(pattern, row);
        if (offset < (row == pattern->rows ? pattern->entries : before) ||
            offset > (row == 0 ? 0 : pattern->entries))
            return ups_fail(UPS_ERROR_ARGUMENT,
                            "offsets[%zu] is %lld, but the offsets must go from 0 to the %zu "
                            "entries and never fall",
                            row, as_signed(offset, pattern->offset_size), pattern->entries);
        before = offset;
    }
    return UPS_OK;
}

static void check_some_columns(void *job, size_t part)
{
    analysis *it = job;
    const ups_pattern pattern = *it->pattern;
    const size_t end = ups_min((part + 1) * CHECKED_AT_ONCE, pattern.entries);
    size_t most = 0;
    for (size_t entry = part * CHECKED_AT_ONCE; entry < end; entry++)
        most = ups_max(most, ups_column_at(&pattern, entry));
    if (most >= pattern.columns)
        it->has_bad_column = true;
}

static ups_status check_columns(analysis *it)
{
    const ups_pattern *pattern = it->pattern;
    share(it, ups_divide_up(pattern->entries, CHECKED_AT_ONCE), check_some_columns);
    for (size_t entry = 0; it->has_bad_column && entry < pattern->entries; entry++)
        if (ups_column_at(pattern, entry) >= pattern->columns)
            return ups_fail(UPS_ERROR_ARGUMENT, "indices[%zu] is %lld, outside the %zu columns",
                            entry, as_signed(ups_column_at(pattern, entry), pattern->index_size),
                            pattern->columns);
    return UPS_OK;
}

static ups_status find_long_rows(analysis *it)
{
    const ups_pattern *pattern = it->pattern;
    it->long_rows = calloc(pattern->entries / UPS_LONGEST_WHOLE + 1, sizeof *it->long_rows);
    if (!it->long_rows)
        return ups_fail_memory();
    size_t entries = 0;
    for (size_t row = 0; row < pattern->rows; row++) {
        const size_t length = length_of(pattern, row);
        it->has_empty_rows |= length == 0;
        if (length > UPS_LONGEST_WHOLE) {
            it->long_rows[it->long_row_count++].row = (uint32_t)row;
            entries += length;
        }
    }
    it->panel_bits = (unsigned)__builtin_ctzll(PANEL_BYTES / pattern->value_size);
    it->uses_panels = entries >= 2 * pattern->columns && entries > 0;
    return UPS_OK;
}

static size_t panel_at(const analysis *it, size_t entry)
{
    return ups_column_at(it->pattern, entry) >> it->panel_bits;
}

/* Leaves the number of its cuts in the row's `first_slot`, or, once there is room, writes them. */
static void cut_row(void *job, size_t index)
{
    analysis *it = job;
    ups_long_row *row = &it->long_rows[index];
    const size_t first = ups_offset_at(it->pattern, row->row);
    const size_t end = ups_offset_at(it->pattern, row->row + 1);
    size_t stays = 1;
    for (size_t entry = first + 1; it->uses_panels && entry < end; entry++)
        stays += panel_at(it, entry) != panel_at(it, entry - 1);
    const bool by_panel = it->uses_panels && end - first >= FEWEST_IN_PANEL * stays;
    /* Neither a cut nor the join of all cuts may be long enough to hold up the rest. */
    size_t longest = UPS_LONGEST_WHOLE;
    while (longest * longest < end - first)
        longest *= 2;

    uint32_t slot = row->first_slot;
    for (size_t start = first, stop; start < end; start = stop, slot++) {
        const size_t limit = ups_min(start + longest, end);
        stop = by_panel && stays > 1 ? start + 1 : limit;
        while (stop < limit && panel_at(it, stop) == panel_at(it, start))
            stop++;
        if (it->cuts) {
            it->cuts[slot] = (ups_piece){start, (uint32_t)(stop - start), slot};
            it->panels[slot] = by_panel ? (uint32_t)panel_at(it, start) + 1 : 0;
        }
    }
    if (!it->cuts)
        row->first_slot = slot;
}

static ups_status fail_too_large(void)
{
    return ups_fail(UPS_ERROR_ARGUMENT, "the matrix has too many entries; split it by rows");
}

static ups_status cut_long_rows(analysis *it)
{
    share(it, it->long_row_count, cut_row);
    for (ups_long_row *row = it->long_rows; row <= it->long_rows + it->long_row_count; row++) {
        const size_t count = row->first_slot;
        row->first_slot = (uint32_t)it->slots;
        it->slots += count;
    }
    if (it->slots >= UPS_NO_TAG)
        return fail_too_large();
    it->cuts = malloc((2 * it->slots + 1) * sizeof *it->cuts);
    it->panels = calloc(it->slots + 1, sizeof *it->panels);
    if (!it->cuts || !it->panels)
        return ups_fail_memory();
    share(it, it->long_row_count, cut_row);
    return UPS_OK;
}

static void add_windows_of_cuts(analysis *it, size_t panel_count)
{
    size_t *ends = it->panel_ends;
    ups_piece *by_panel = it->cuts + it->slots;
    for (size_t slot = 0; slot < it->slots; slot++)
        ends[it->panels[slot] + 1]++;
    for (size_t panel = 1; panel < panel_count; panel++)
        ends[panel] += ends[panel - 1];
    for (size_t slot = 0; slot < it->slots; slot++)
        by_panel[ends[it->panels[slot]]++] = it->cuts[slot];
    for (size_t panel = 0, first = 0; panel < panel_count; panel++) {
        while (first < ends[panel]) {
            const size_t end = ups_min(first + UPS_WINDOW_PIECES, ends[panel]);
            it->windows[it->window_count++] = (ups_window){first, end, by_panel, 0, 0, 0};
            first = end;
        }
    }
    it->cut_window_count = it->window_count;
    it->loose_window_count = ups_divide_up(ends[0], UPS_WINDOW_PIECES);
}

/*
 * A window's rows are written in no order, so threads that share one fight over its part of y. A
 * small matrix gets shorter windows, and its narrow columns pay for their padding.
 */
static size_t window_entries_for(const ups_pattern *pattern)
{
    enum { WINDOWS = 16, FEWEST_ENTRIES = 4096, FEWEST_FOR_THREADS = 1 << 15 };
    if (pattern->columns > UINT16_MAX || pattern->entries < FEWEST_FOR_THREADS)
        return MOST_WINDOW_ENTRIES;
    return ups_min(ups_max(pattern->entries / WINDOWS, FEWEST_ENTRIES), MOST_WINDOW_ENTRIES);
}

static ups_status list_windows(analysis *it)
{
    const ups_pattern *pattern = it->pattern;
    const size_t panel_count = (pattern->columns >> it->panel_bits) + 2;
    const size_t window_entries = window_entries_for(pattern);
    const size_t most = (it->slots + pattern->rows) / UPS_WINDOW_PIECES + panel_count +
                        pattern->entries / window_entries + 2;
    it->windows = calloc(most, sizeof *it->windows);
    it->panel_ends = calloc(panel_count + 1, sizeof *it->panel_ends);
    if (!it->windows || !it->panel_ends)
        return ups_fail_memory();
    add_windows_of_cuts(it, panel_count);
    for (size_t first = 0, end; first < pattern->rows; first = end) {
        const size_t limit = ups_offset_at(pattern, first) + window_entries;
        const size_t last = ups_min(first + UPS_WINDOW_PIECES, pattern->rows);
        end = first + 1;
        while (end < last && ups_offset_at(pattern, end) < limit)
            end++;
        it->windows[it->window_count++] = (ups_window){.first = first, .end = end};
    }
    return UPS_OK;
}

static void slice_window(void *job, size_t index)
{
    analysis *it = job;
    ups_slice_window(&it->windows[index], it->pattern, it->matrix);
}

/* Turns each window's counts into those before it, and returns the totals. */
static ups_window add_up_windows(analysis *it)
{
    ups_window all = {0};
    for (ups_window *window = it->windows; window <= it->windows + it->window_count; window++) {
        const ups_window own = *window;
        window->slices = all.slices;
        window->steps = all.steps;
        window->units = all.units;
        all.slices += own.slices;
        all.steps += own.steps;
        all.units += own.units;
    }
    return all;
}

static void *moved(const void *part, const void *old, char *block)
{
    return block + ((uintptr_t)part - (uintptr_t)old);
}

void ups_move_layout(ups_layout *layout, char *block)
{
    ups_sliced *matrix = &layout->matrix;
    const void *old = matrix->slices;
    matrix->slices = (ups_sparse_slice *)block;
    matrix->tags = moved(matrix->tags, old, block);
    matrix->columns = moved(matrix->columns, old, block);
    matrix->sources = moved(matrix->sources, old, block);
    matrix->long_rows = moved(matrix->long_rows, old, block);
    matrix->empty_rows = moved(matrix->empty_rows, old, block);
    matrix->values = block + layout->pattern_bytes;
}

static ups_status allocate(ups_layout *layout, analysis *it, bool holds_values)
{
    const ups_window all = add_up_windows(it);
    if (ups_max(all.steps, all.units) > UINT32_MAX || all.slices > INT32_MAX)
        return fail_too_large();
    const size_t words = it->has_empty_rows ? ups_divide_up(it->pattern->rows, 32) : 0;
    size_t *bytes = &layout->bytes;
    ups_allot(bytes, all.slices, sizeof(ups_sparse_slice));
    const size_t tags = ups_allot(bytes, all.slices * UPS_SLICE_LANES, sizeof(uint32_t));
    const size_t columns = ups_allot(bytes, all.units, UPS_COLUMN_UNIT);
    const size_t sources = ups_allot(bytes, it->slots, sizeof(uint64_t));
    const size_t long_rows = ups_allot(bytes, it->long_row_count + 1, sizeof(ups_long_row));
    const size_t empty_rows = ups_allot(bytes, words, sizeof(uint32_t));
    layout->pattern_bytes = ups_allot(bytes, all.steps * UPS_SLICE_LANES, it->pattern->value_size);
    layout->slots = it->slots;

    char *block = ups_host_alloc(holds_values ? layout->bytes : layout->pattern_bytes);
    if (!block)
        return ups_fail_memory();
    layout->matrix = (ups_sliced){
        .slices = (ups_sparse_slice *)block,
        .tags = (uint32_t *)(block + tags),
        .columns = block + columns,
        .values = block + layout->pattern_bytes,
        .sources = (uint64_t *)(block + sources),
        .long_rows = (ups_long_row *)(block + long_rows),
        .empty_rows = (uint32_t *)(block + empty_rows),
        .slice_count = (uint32_t)all.slices,
        .cut_slice_count = (uint32_t)it->windows[it->cut_window_count].slices,
        .loose_slice_count = (uint32_t)it->windows[it->loose_window_count].slices,
        .long_row_count = (uint32_t)it->long_row_count,
        .empty_word_count = (uint32_t)words,
    };
    return UPS_OK;
}

static void write_lists(const analysis *it, const ups_sliced *matrix)
{
    for (size_t slot = 0; slot < it->slots; slot++)
        matrix->sources[slot] = it->cuts[slot].first_entry;
    for (size_t i = 0; i <= it->long_row_count; i++)
        matrix->long_rows[i] = it->long_rows[i];
    for (size_t word = 0; word < matrix->empty_word_count; word++) {
        uint32_t bits = 0;
        for (size_t row = 32 * word; row < ups_min(32 * word + 32, it->pattern->rows); row++)
            bits |= (uint32_t)(length_of(it->pattern, row) == 0) << row % 32;
        matrix->empty_rows[word] = bits;
    }
}

static ups_status analyse(ups_layout *layout, analysis *it, bool holds_values)
{
    UPS_TRY(check_offsets(it->pattern));
    UPS_TRY(check_columns(it));
    UPS_TRY(find_long_rows(it));
    UPS_TRY(cut_long_rows(it));
    UPS_TRY(list_windows(it));
    share(it, it->window_count, slice_window);
    UPS_TRY(allocate(layout, it, holds_values));
    it->matrix = &layout->matrix;
    share(it, it->window_count, slice_window);
    write_lists(it, &layout->matrix);
    return UPS_OK;
}

ups_status ups_analyse(ups_layout *layout, const ups_cpu *cpu, const ups_pattern *pattern,
                       bool holds_values)
{
    analysis it = {.cpu = cpu, .pattern = pattern};
    const ups_status status = analyse(layout, &it, holds_values);
    free(it.long_rows);
    free(it.cuts);
    free(it.panels);
    free(it.panel_ends);
    free(it.windows);
    return status;
}
