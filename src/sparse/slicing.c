/* Sorts a window's pieces by length, and packs them into slices. */
#include "runtime/numbers.h"
#include "sparse/analysis.h"

#include <string.h>

enum { MOST_SPREAD = 5 };

/* It has no length if it is not the window's to sum. */
static ups_piece piece_at(const ups_window *window, const ups_pattern *pattern, size_t at)
{
    if (window->cuts)
        return window->cuts[at];
    const size_t first = ups_offset_at(pattern, at);
    const size_t length = ups_offset_at(pattern, at + 1) - first;
    const size_t skipped = first - ups_offset_at(pattern, window->first);
    return (ups_piece){first, length > UPS_LONGEST_WHOLE ? 0 : (uint32_t)length,
                       (uint32_t)(skipped << UPS_TAG_ROW_BITS | (at - window->first))};
}

/* Those that fill a slice alone need no order among themselves. */
static size_t rank_of(ups_piece piece)
{
    return UPS_LONGEST_WHOLE - ups_min(piece.length, UPS_LONGEST_WHOLE);
}

/* Stably, the longest first. Returns how many have a length. */
static size_t sort_pieces(ups_piece *pieces, const ups_window *window, const ups_pattern *pattern)
{
    uint16_t starts[UPS_LONGEST_WHOLE + 2] = {0};
    for (size_t at = window->first; at < window->end; at++)
        starts[rank_of(piece_at(window, pattern, at)) + 1]++;
    for (size_t rank = 1; rank <= UPS_LONGEST_WHOLE; rank++)
        starts[rank] += starts[rank - 1];
    for (size_t at = window->first; at < window->end; at++) {
        const ups_piece piece = piece_at(window, pattern, at);
        pieces[starts[rank_of(piece)]++] = piece;
    }
    return starts[UPS_LONGEST_WHOLE - 1];
}

static size_t steps_for(ups_piece longest, unsigned spread)
{
    return ups_divide_up(longest.length, (size_t)1 << spread);
}

/* The least that fills seven eighths of a slice, which bounds its bytes, or else the thriftiest. */
static unsigned spread_for(const ups_piece *pieces, size_t count)
{
    unsigned best = MOST_SPREAD;
    size_t least_waste = SIZE_MAX;
    for (unsigned spread = 0; spread <= MOST_SPREAD; spread++) {
        const size_t steps = steps_for(pieces[0], spread);
        if (steps > UPS_USUAL_STEPS)
            continue;
        size_t waste = steps * UPS_SLICE_LANES;
        for (size_t i = 0; i < ups_min(count, UPS_SLICE_LANES >> spread); i++)
            waste -= pieces[i].length;
        if (8 * waste <= steps * UPS_SLICE_LANES)
            return spread;
        if (waste < least_waste) {
            least_waste = waste;
            best = spread;
        }
    }
    return best;
}

static bool are_diagonals(const ups_piece *pieces, const ups_pattern *pattern)
{
    const size_t length = pieces[0].length;
    bool alike = pieces[UPS_SLICE_LANES - 1].length == length;
    for (size_t lane = 1; alike && lane < UPS_SLICE_LANES; lane++) {
        const size_t shift = (pieces[lane].tag - pieces[0].tag) % UPS_WINDOW_PIECES;
        for (size_t i = 0; i < length; i++)
            alike &= ups_column_at(pattern, pieces[lane].first_entry + i) ==
                     ups_column_at(pattern, pieces[0].first_entry + i) + shift;
    }
    return alike;
}

static void choose_width(ups_sparse_slice *slice, const ups_piece *pieces, size_t count,
                         const ups_pattern *pattern)
{
    size_t least = SIZE_MAX;
    size_t most = 0;
    slice->coding = UPS_WIDE;
    for (const ups_piece *piece = pieces; piece < pieces + count; piece++) {
        for (size_t i = 0; i < piece->length; i++) {
            const size_t column = ups_column_at(pattern, piece->first_entry + i);
            least = ups_min(least, column);
            most = ups_max(most, column);
        }
        if (most - least >= UINT16_MAX)
            return;
    }
    slice->coding = UPS_NARROW;
    slice->first_column = (uint32_t)least;
}

static size_t column_bytes(ups_sparse_slice slice)
{
    const size_t step_bytes[] = {[UPS_DIAGONALS] = sizeof(uint32_t),
                                 [UPS_NARROW] = UPS_SLICE_LANES * sizeof(uint16_t),
                                 [UPS_WIDE] = UPS_SLICE_LANES * sizeof(uint32_t)};
    return ups_round_up(slice.steps * step_bytes[slice.coding], UPS_COLUMN_UNIT);
}

static void write_slice(const ups_sliced *matrix, size_t index, ups_sparse_slice slice,
                        const ups_piece *pieces, size_t count, const ups_pattern *pattern)
{
    matrix->slices[index] = slice;
    for (size_t lane = 0; lane < UPS_SLICE_LANES; lane++)
        matrix->tags[index * UPS_SLICE_LANES + lane] =
            lane >> slice.spread < count ? pieces[lane >> slice.spread].tag : UPS_NO_TAG;

    void *columns = memset(ups_columns_of(*matrix, slice), 0xff, column_bytes(slice));
    if (slice.coding == UPS_DIAGONALS) {
        for (size_t i = 0; i < slice.steps; i++)
            ((uint32_t *)columns)[i] = (uint32_t)ups_column_at(pattern, pieces->first_entry + i) -
                                       ups_row_of(slice, pieces->tag);
        return;
    }
    const size_t lanes = (size_t)1 << slice.spread;
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < pieces[k].length; i++)
            ups_set_word(columns,
                         (i >> slice.spread) * UPS_SLICE_LANES + k * lanes + (i & (lanes - 1)),
                         ups_column_at(pattern, pieces[k].first_entry + i) - slice.first_column,
                         slice.coding == UPS_NARROW ? sizeof(uint16_t) : sizeof(uint32_t));
}

void ups_slice_window(ups_window *window, const ups_pattern *pattern, const ups_sliced *matrix)
{
    ups_piece sorted[UPS_WINDOW_PIECES];
    const ups_piece *pieces = sorted;
    for (size_t left = sort_pieces(sorted, window, pattern); left > 0;) {
        const unsigned spread = spread_for(pieces, left);
        const size_t count = ups_min(left, UPS_SLICE_LANES >> spread);
        ups_sparse_slice slice = {.first_step = (uint32_t)window->steps,
                                  .first_unit = (uint32_t)window->units,
                                  .steps = (uint32_t)steps_for(pieces[0], spread),
                                  .coding = UPS_DIAGONALS,
                                  .spread = (uint8_t)spread};
        if (count << spread == UPS_SLICE_LANES)
            slice.full_steps = (uint16_t)(pieces[count - 1].length >> spread);
        if (!window->cuts) {
            slice.first_row = (uint32_t)window->first;
            slice.first_entry = ups_offset_at(pattern, window->first);
        }
        if (window->cuts || count < UPS_SLICE_LANES || !are_diagonals(pieces, pattern))
            choose_width(&slice, pieces, count, pattern);
        if (matrix)
            write_slice(matrix, window->slices, slice, pieces, count, pattern);
        window->slices++;
        window->steps += slice.steps;
        window->units += column_bytes(slice) / UPS_COLUMN_UNIT;
        pieces += count;
        left -= count;
    }
}

static size_t work_through(ups_slice_range range, size_t index)
{
    const ups_sparse_slice *slice = &range.slices[index];
    return (size_t)slice->first_step + slice->steps - range.slices[range.first].first_step +
           (index + 1 - range.first) * range.steps_per_slice;
}

size_t ups_first_slice_of(ups_slice_range range, size_t part, size_t parts)
{
    size_t low = range.first;
    size_t high = range.end;
    if (part == 0 || part == parts || low == high)
        return part == 0 ? low : high;
    const size_t wanted = work_through(range, high - 1) * part / parts;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (work_through(range, middle) <= wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
