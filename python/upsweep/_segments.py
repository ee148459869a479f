"""How a scan or a reduction cuts its input: along an axis, or by offsets, head flags or keys."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from . import _calls, _core
from ._core import Array
from ._libraries import Library
from ._recipes import Recipe
from ._tape import whole
from ._types import F16, F64, STRUCT, ItemType

OFFSETS, HEADS, KEYS, ROWS, COLUMNS = range(5)
_MARKS = ("offsets", "heads", "keys")


class Layout(NamedTuple):
    """Items of some components. Without a `cut` they are all one segment."""

    items: int
    components: int = 1
    rest: tuple[int, ...] = ()  # The shape of one segment's result, or of all along an axis.
    cut: tuple[int, int] | None = None  # A ups_cut, and the type of its marks.
    marks: Array | None = None
    grid: tuple[int, int, int] = (0, 0, 0)


def _along(source: Array, axis: int) -> Layout:
    lengths = source.shape or (1,)
    index = operator.index(axis)
    if not -len(lengths) <= index < len(lengths):
        raise np.exceptions.AxisError(index, len(source.shape))
    index %= len(lengths)
    outer, length = math.prod(lengths[:index]), lengths[index]
    inner = math.prod(lengths[index + 1 :])
    rest = lengths[:index] + lengths[index + 1 :]
    if not 1 <= inner <= (1 if source.type == STRUCT else _calls.MOST_COMPONENTS):
        grid = (length, inner, outer) if outer else (length, 0, 1)
        return Layout(source.size, 1, rest, (COLUMNS, 0), None, grid)
    if index == 0:
        return Layout(length, inner, rest)
    return Layout(outer * length, inner, rest, (ROWS, 0), None, (outer, length, 1))


def layout_of(library: Library, source: Array, axis: int | None, *marks: Any) -> Layout:
    """`marks` are the call's offsets, heads and keys."""
    layout = Layout(source.size) if axis is None else _along(source, axis)
    given = [by for by, mark in enumerate(marks) if mark is not None]
    if not given:
        return layout
    if len(given) > 1:
        raise ValueError("give only one of `offsets`, `heads` and `keys`")
    by, name = given[0], _MARKS[given[0]]
    if layout.cut is not None or (axis is not None and source.shape[axis:] != source.shape):
        raise ValueError(
            f"with `{name}`, the axis must be the first, with 1 to {_calls.MOST_COMPONENTS} "
            f"numbers or one struct after it; axis {axis} of shape {source.shape} is not"
        )
    array = _calls.take_beside(name, marks[by], library, source)
    if by == OFFSETS and (len(array.shape) != 1 or array.size == 0):
        raise ValueError("`offsets` must be a list of one more than there are segments")
    if by != OFFSETS and array.size != layout.items:
        raise ValueError(f"there are {array.size} `{name}`, and {layout.items} items")
    if array.type == STRUCT:
        raise TypeError(f"`{name}` must be numbers, not structs")
    if by == HEADS and F16 <= array.type <= F64:
        raise TypeError("`heads` must be booleans or integers")
    return layout._replace(cut=(by, ItemType(array.type).in_c()), marks=array)


def run(
    library: Library,
    source: Array,
    recipe: Recipe,
    layout: Layout,
    result: Array,
    scalars: tuple[Array | None, ...],
    segments_at: Array | None = None,
    room: int = 0,
    *more: Array | int | None,
) -> int:
    """`more` are the values, the other input, the keys and where the number found goes."""
    marks = layout.marks
    load, segments = layout.items, room
    if marks is None:
        if scalars[1] is not None:
            raise ValueError(
                "`count=` is for all of `x`, or for axis 0 with up to 16 values in a row"
            )
        load = max(load, layout.grid[0])
    elif layout.cut and layout.cut[0] == OFFSETS:
        segments = marks.size - 1
    scratch = _calls.workspace_for(library, source, recipe, load)
    count = 0 if marks is None else layout.items
    given = (count, source, result, scratch, *scalars, marks, segments, *layout.grid)
    return _core.segmented(recipe.plan, source.stream, *given, segments_at, *more)


def segments_at(library: Library, source: Array, layout: Layout, count: Any) -> Array | None:
    if count is not None and (layout.cut is None or layout.cut[0] != OFFSETS):
        raise ValueError("`segment_count` is for `offsets`")
    return _calls.count_at(count, library, source)


def first_index(layout: Layout, index: int) -> int:
    if not 0 <= (index := whole(index)) <= 2**63 - 1 or (index and layout.cut):
        raise ValueError("`first_index` is from 0 to 2**63 - 1, and for one segment")
    return index


def may_fault(layout: Layout, count: Any) -> bool:
    return count is not None or (layout.cut is not None and layout.cut[0] == OFFSETS)
