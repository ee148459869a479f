"""Scans."""

from typing import Any

from . import _calls, _core, _segments
from ._libraries import take
from ._op import Op
from ._plans import Plan, recipe_for
from ._recipes import Recipe, request_for
from ._shortcuts import shortcut
from ._types import STRUCT


@shortcut("first_index")
def scan(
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
    out: Any = None,
    accumulator: Any = None,
    initial: Any = None,
    params: Any = None,
    first_index: int = 0,
    count: Any = None,
    segment_count: Any = None,
    check: bool = True,
    return_total: bool = False,
    to_host: bool = False,
    plan: Plan | None = None,
) -> Any:
    """The running combination of `x`: `result[i] = x[0] op ... op x[i]`.

    Args:
        x: An array of any library that speaks DLPack or the buffer protocol, or a list.
        op: "sum", "product", "min", "max", "and", "or", "xor", or an `Op`.
        exclusive: Leave `x[i]` out of `result[i]`.
        reverse: Run from the end.
        axis: None flattens `x`. Otherwise each line along that axis is scanned apart.
        offsets: Scan each segment `x[offsets[k]:offsets[k + 1]]` apart, and any items before and
            after them. They are 32- or 64-bit integers that never fall, on the same device. With
            `axis=0`, an item is a row of up to 16 values.
        heads: Or a flag for each item, which is true at the lowest index of each segment.
        keys: Or a number for each item; equal neighbours are in one segment.
        dtype: The result's. By default that of `out`, or NumPy's: small integers sum to 64 bits.
        out: A contiguous array to write to. It may be `x`.
        accumulator: The dtype to combine in. Float sums and products default to float64.
        initial: A value that comes before each segment, on the host or the device.
        params: The value for an `Op` that has `params`, on the host or the device.
        first_index: The `i` that a transform sees for `x[0]`, in a part of a longer array.
        count: Scan only this many items, and leave the rest of the result unset. It may be an
            integer on the device, which is read when the work runs.
        segment_count: Likewise, use only this many of the segments that `offsets` gives.
        check: Wait, and raise if `count` was too large or the offsets were bad. It is ignored
            during graph capture. Unchecked, a later call of the same kind raises instead.
        return_total: Also return the combination of `initial` and all items of one segment.
        to_host: Wait for that total, and return it as NumPy does.
        plan: A `Plan` to use in place of the cache.

    Returns:
        An array of the same library and device as `x`, or that and the total.
    """
    library, source = take(x)
    struct = target = None
    if source.type == STRUCT or type(op) is not str:
        source, struct = _calls.as_structs(library, source, op)
    layout = _segments.layout_of(library, source, axis, offsets, heads, keys)
    items, components, rest, cut, _, _ = layout
    shape = (items,) if axis is None else source.shape or (1,)
    if out is not None:
        target, dtype = _calls.given_out(out, library, source, op, shape, dtype)
    if cut and return_total:
        raise ValueError("`return_total` is for one segment; `reduce` gives each segment's total")

    request = request_for(
        "scan", library, source, struct, components, op, dtype, accumulator, exclusive, reverse, cut
    )
    may_fault = _segments.may_fault(layout, count)
    recipe = recipe_for(Recipe, request, source, plan, may_fault)
    result = target or library.new(source, shape + recipe.tail, recipe.dtype)
    total = _calls.new_result(library, source, recipe, rest, to_host) if return_total else None
    scalars = _calls.scalars(library, source, recipe, components, initial, count, params)
    segments_at = _segments.segments_at(library, source, layout, segment_count)
    first = _segments.first_index(layout, first_index)
    if cut:
        _segments.run(library, source, recipe, layout, result, scalars, segments_at)
    else:
        scratch = _calls.workspace_for(library, source, recipe, items)
        _core.scan(
            recipe.plan, source.stream, items, source, result, scratch, *scalars, first, total
        )
    _calls.settle(library, source, recipe.plan, check and may_fault)
    scanned = library.result(result, x) if out is None else out
    if total is None:
        return scanned
    return scanned, (library.host if to_host else library).result(total, x)
