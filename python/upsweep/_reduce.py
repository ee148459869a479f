"""Reductions."""

from typing import Any, cast

from . import _calls, _core, _segments
from ._core import Array
from ._libraries import Library, take
from ._op import Op
from ._plans import Plan, capture_id, recipe_for
from ._recipes import Recipe, request_for
from ._rows import Call
from ._segments import HEADS, KEYS, Layout
from ._shortcuts import shortcut
from ._types import BOOL, I64, STRUCT, ItemType

_NEED_ITEMS = ("min", "max", "minmax", "argmin", "argmax")


def _count_segments(library: Library, marks: Array, by_heads: bool, count: Any) -> int:
    """Waits for the number of segments."""
    if len(marks.shape) != 1:
        marks = marks.cast(marks.type, marks.itemsize, (marks.size,), marks.owner)
    if capture_id(marks):
        raise ValueError("an exact length takes a wait, which no graph can; pass trim=False")

    def kept(kind: str, flags: Array | None, count: Any) -> int:
        call = Call(kind, library, marks, flags, count=count)
        return call.recipe.run(*call.inputs, True)

    if not by_heads:
        return kept("unique", None, count)
    return kept("select", marks, count) + 1 - kept("select", marks, 1)  # Item 0 needs no flag.


class _Found:
    """The segments that heads or keys mark, whose number is known only once they are read."""

    def __init__(self, library: Library, source: Array, layout: Layout, trim: bool) -> None:
        self.library, self.source, self.layout, self.trim = library, source, layout, trim
        self.marks = cast(Array, layout.marks)
        self.by_keys = layout.cut is not None and layout.cut[0] == KEYS

    def room(self, out: Any, axis: int, count: Any) -> int:
        """The segments that the results will hold, which in `out` lie along that axis."""
        items = self.layout.items
        self.is_exact = self.trim and out is None and count is None
        if self.is_exact:
            return _count_segments(self.library, self.marks, not self.by_keys, None) if items else 0
        room = items if out is None else _calls.length_of(out, axis)
        if self.trim and items and (out is None or room < items):
            found = _count_segments(self.library, self.marks, not self.by_keys, count)
            if found > room:
                raise ValueError(f"`out` has room for {room} segments, and there are {found}")
            room = max(found, 1) if out is None else room
        if room == 0 < items:
            raise ValueError("`out` has room for no segment")
        return room

    def run(
        self,
        recipe: Recipe,
        result: Array,
        scalars: tuple[Array | None, ...],
        room: int,
        value: Array | None,
        other: Array | None,
    ) -> None:
        library, source = self.library, self.source
        key = ItemType(self.marks.type)
        if self.by_keys:
            library.require(key)
        self.firsts = library.new(source, (room,), library.dtype(key)) if self.by_keys else None
        self.number = None if self.trim else _calls.new(library, source, (), I64)
        more = (value, other, self.firsts, self.number or not self.is_exact)
        found = _segments.run(
            library, source, recipe, self.layout, result, scalars, None, room, *more
        )
        self.kept = slice(found) if self.trim and not self.is_exact and found < room else None

    def results(self, x: Any, reduced: Any, has_planes: bool, values: list[Any]) -> list[Any]:
        """The first keys, the reductions and their values: trimmed, or else with their number."""
        keys = [self.library.result(self.firsts, x)] if self.firsts else []
        if self.kept:
            reduced = reduced[:, self.kept] if has_planes else reduced[self.kept]
            keys, values = ([array[self.kept] for array in arrays] for arrays in (keys, values))
        number = [self.library.result(self.number, x)] if self.number else []
        return [*keys, reduced, *values, *number]


@shortcut("first_index")
def reduce(
    x: Any,
    op: str | Op = "sum",
    *,
    axis: int | None = None,
    offsets: Any = None,
    heads: Any = None,
    keys: Any = None,
    dtype: Any = None,
    out: Any = None,
    accumulator: Any = None,
    other: Any = None,
    initial: Any = None,
    params: Any = None,
    first_index: int = 0,
    count: Any = None,
    segment_count: Any = None,
    check: bool = True,
    return_value: bool = False,
    trim: bool = True,
    to_host: bool = False,
    plan: Plan | None = None,
) -> Any:
    """The combination of all of `x`: `x[0] op ... op x[-1]`.

    Args:
        x: An array of any library that speaks DLPack or the buffer protocol, or a list.
        op: An operator of `scan`, or "minmax", "mean", "argmin", "argmax" or "dot". The result of
            "minmax" has a first axis of two, so on (n, 3) points with `axis=0` it is their box.
        axis: None flattens `x`. Otherwise each line along that axis is reduced apart.
        offsets: Give a result for each segment `x[offsets[k]:offsets[k + 1]]`. That of an empty one
            is the operator's identity. Argmin and argmax count from the segment's start.
        heads: Likewise, for segments that start where these flags are true.
        keys: Likewise, for runs of equal keys. The first key of each is returned first.
        other: The second array of "dot", of the same dtype and shape.
        return_value: With "argmin" and "argmax", also return the winning value, in the dtype in
            which values are compared: that of `x`, or float32 for the 16-bit floats.
        trim: With `heads` or `keys`, wait for the number of segments, and give just their results.
            If false, nothing waits, so a graph can capture the call: there is room for a segment
            for each item, or as many as `out` holds, and their number is returned last.
        to_host: Wait for a single result, and return it as NumPy does. It is quicker than a copy.

    The other arguments are those of `scan`.

    Returns:
        An array of the same library and device as `x`, or a NumPy scalar where NumPy gives one.
    """
    library, source = take(x)
    struct = target = None
    if source.type == STRUCT or type(op) is not str:
        source, struct = _calls.as_structs(library, source, op)
    layout = _segments.layout_of(library, source, axis, offsets, heads, keys)
    items, components, rest, cut, marks, _ = layout
    planes = (2,) if (op.op if isinstance(op, Op) else op) == "minmax" else ()
    if cut and to_host:
        raise ValueError("`to_host` is for a single result, of up to 16 values along axis 0")
    found = _Found(library, source, layout, trim) if cut and cut[0] in (HEADS, KEYS) else None
    if marks:
        rest = (found.room(out, len(planes), count) if found else marks.size - 1, *rest)
    if out is not None:
        target, dtype = _calls.given_out(out, library, source, op, planes + rest, dtype)

    request = request_for(
        "reduce", library, source, struct, components, op, dtype, accumulator, cut=cut
    )
    may_fault = _segments.may_fault(layout, count) or (found is not None and out is not None)
    recipe = recipe_for(Recipe, request, source, plan, may_fault)
    length = items if axis is None else (source.shape or (1,))[axis]
    if length == 0 and not marks and initial is None and recipe.name in _NEED_ITEMS:
        raise ValueError(f"an empty array has no {recipe.name}")
    if return_value and not recipe.name.startswith("arg"):
        raise ValueError(f"`return_value` is for argmin and argmax, not {recipe.name}")
    if marks and not found and recipe.name == "minmax" and recipe.out_type.number == BOOL:
        raise TypeError('an empty segment has no minmax in bool; use "min" and "max", or a `dtype`')
    maker = library.host if to_host else library
    result = target or _calls.new_result(library, source, recipe, planes + rest, to_host)
    value = maker.new(source, rest, maker.dtype(recipe.accumulator)) if return_value else None
    if other is not None:
        other = _calls.second_input(other, library, source, op, struct)
    scalars = _calls.scalars(library, source, recipe, components, initial, count, params)
    segments_at = _segments.segments_at(library, source, layout, segment_count)
    first = _segments.first_index(layout, first_index)

    if found:
        found.run(recipe, result, scalars, rest[0], value, other)
    elif cut:
        _segments.run(
            library, source, recipe, layout, result, scalars, segments_at, 0, value, other
        )
    else:
        scratch = _calls.workspace_for(library, source, recipe, items)
        arrays = (source, result, scratch, *scalars)
        _core.reduce(recipe.plan, source.stream, items, *arrays, first, value, other)
    _calls.settle(library, source, recipe.plan, check and may_fault)

    reduced = maker.result(result, x) if out is None else out
    values = [maker.result(value, x)] if value else []
    results = found.results(x, reduced, bool(planes), values) if found else [reduced, *values]
    return tuple(results) if len(results) > 1 else results[0]
