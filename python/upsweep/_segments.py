"""How a scan or a reduction cuts its input: along an axis, or by offsets, head flags or keys."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from . import _calls, _core
from ._core import Array
from ._libraries import Library, take
from ._op import Op
from ._plans import recipe_for
from ._recipes import Recipe, request_for
from ._shortcuts import Open, Route, is_array_like, route_for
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
        load += segments
    scratch = _calls.workspace_for(library, source, recipe, load)
    count = 0 if marks is None else layout.items
    given = (count, source, result, scratch, *scalars, marks, segments, *layout.grid, *more)
    return _core.segmented(recipe.plan, source.stream, *given)


def may_fault(layout: Layout, count: Any) -> bool:
    return count is not None or (layout.cut is not None and layout.cut[0] == OFFSETS)


def learn(
    kind: str,
    x: Any,
    op: str | Op = "sum",
    *,
    exclusive: bool = False,
    reverse: bool = False,
    axis: int | None = None,
    offsets: Any = None,
    heads: Any = None,
    keys: Any = None,
    dtype: Any = None,
    accumulator: Any = None,
    check: bool = True,
) -> Route | None:
    """A shortcut's route for a scan or a reduction."""
    if not (axis is None or type(axis) is int) or (isinstance(op, Op) and op.item is not None):
        return None
    if not all(it is None or is_array_like(x, it) for it in (offsets, heads, keys)):
        return None
    library, source = take(x)
    layout = layout_of(library, source, axis, offsets, heads, keys)
    _, components, rest, cut, marks, grid = layout
    crosses_first = not axis or axis == -len(source.shape)
    if offsets is not None:
        job, rest = "by_offsets", (Open.SEGMENTS, *rest)
    elif marks:
        # Only equal first lengths are sure to leave a mark for each item in every such call.
        if kind == "reduce" or marks.shape[:1] != source.shape[:1]:
            return None
        job = "by_marks"
    elif cut:
        job, rest = "along_axis", rest if crosses_first else (Open.LENGTH, *rest[1:])
        grid = (0, *grid[1:]) if crosses_first or cut[0] == ROWS else (*grid[:2], 0)
    else:
        job = kind

    asked = (op, dtype, accumulator, exclusive, reverse, cut)
    request = request_for(kind, library, source, None, components, *asked)
    faults = may_fault(layout, None)
    recipe = recipe_for(Recipe, request, source, None, faults)
    if kind == "scan":
        shape = (Open.SIZE,) if axis is None else (Open.LENGTH, *source.shape[1:])
    else:
        shape = (2, *rest) if recipe.name == "minmax" else rest
    result = (recipe.out_type, shape, components)
    return route_for(job, recipe, library, source, *result, grid=grid, checks=check and faults)
