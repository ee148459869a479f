"""Reductions."""

from typing import Any

import numpy as np

from . import _calls, _core, _segments
from ._core import Array
from ._libraries import NUMPY, Library, take
from ._op import Op
from ._plans import Plan, capture_id, recipe_for
from ._recipes import Recipe, request_for
from ._rows import Call
from ._segments import HEADS, KEYS
from ._shortcuts import with_shortcut
from ._types import I64, STRUCT, ItemType

_NEED_ITEMS = ("min", "max", "minmax", "argmin", "argmax")


def _count_segments(library: Library, marks: Array, by_heads: bool, count: Any) -> int:
    """Waits for the number of segments. With heads it may be one too many."""
    marks = marks.cast(marks.type, marks.itemsize, (marks.size,), marks.owner)
    if capture_id(marks):
        raise ValueError("an exact length takes a wait, which no graph can; pass trim=False")
    kind, flags = ("select", marks) if by_heads else ("unique", None)
    call = Call(kind, library, marks, flags, count=count, check=True, plan=None)
    return min(call.recipe.run(*call.inputs, True) + by_heads, marks.size)


@with_shortcut("reduce", "axis", "dtype", "accumulator")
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
    count: Any = None,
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
    finds = cut is not None and cut[0] in (HEADS, KEYS)
    if cut and to_host:
        raise ValueError("`to_host` is for a single result")
    if marks:
        room = items if finds else marks.size - 1
        if finds and out is not None:
            room = np.shape(out)[len(planes)] if np.ndim(out) > len(planes) else 0
            if room == 0 < items:
                raise ValueError(f"`out` of shape {tuple(np.shape(out))} has room for no segment")
        elif finds and trim and items:
            room = _count_segments(library, marks, keys is None, count) or 1
        rest = (room, *rest)
    if out is not None:
        target, dtype = _calls.given_out(out, library, source, op, planes + rest, dtype)

    request = request_for(
        "reduce", library, source, struct, components, op, dtype, accumulator, cut=cut
    )
    may_fault = _segments.may_fault(layout, count) or (finds and out is not None)
    recipe = recipe_for(Recipe, request, source, plan, may_fault)
    length = items if axis is None else (source.shape or (1,))[axis]
    if length == 0 and not marks and initial is None and recipe.name in _NEED_ITEMS:
        raise ValueError(f"an empty array has no {recipe.name}")
    maker = NUMPY if to_host else library
    result = target or _calls.new_result(library, source, recipe, planes + rest, to_host)
    value = maker.new(source, rest, maker.dtype(recipe.accumulator)) if return_value else None
    if other is not None:
        other = _calls.second_input(other, library, source, op, struct)
    scalars = _calls.scalars(library, source, recipe, components, initial, count, params)

    firsts = number = None
    if marks and finds:
        if keys is not None:
            firsts = library.new(source, rest[:1], library.dtype(ItemType(marks.type)))
        number = None if trim else library.new(source, (), library.dtype(ItemType(I64)))
        found = _segments.run(
            library,
            source,
            recipe,
            layout,
            result,
            scalars,
            rest[0],
            value,
            other,
            firsts,
            number or 1,
        )
    elif cut:
        _segments.run(library, source, recipe, layout, result, scalars, 0, value, other)
    else:
        scratch = _calls.workspace_for(library, source, recipe, items)
        _core.reduce(
            recipe.plan, source.stream, items, source, result, scratch, *scalars, value, other
        )
    _calls.settle(library, source, recipe.plan, check and may_fault)

    reduced = maker.result(result, x) if out is None else out
    if not finds and value is None:
        return reduced
    before, after = ([maker.result(array, x)] if array else [] for array in (firsts, value))
    if number:
        return (*before, reduced, *after, library.result(number, x))
    if finds and found < rest[0]:
        reduced = reduced[:, :found] if planes else reduced[:found]
        before, after = ([array[:found] for array in arrays] for arrays in (before, after))
    return (*before, reduced, *after) if before or after else reduced
