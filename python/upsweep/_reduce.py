"""Reductions."""

from typing import Any

from . import _calls, _core
from ._libraries import NUMPY, take
from ._op import Op
from ._plans import Plan, recipe_for
from ._recipes import Recipe, request_for
from ._shortcuts import with_shortcut
from ._types import STRUCT

_NEED_ITEMS = ("min", "max", "minmax", "argmin", "argmax")


@with_shortcut("reduce", "axis", "dtype", "accumulator")
def reduce(
    x: Any,
    op: str | Op = "sum",
    *,
    axis: int | None = None,
    dtype: Any = None,
    out: Any = None,
    accumulator: Any = None,
    other: Any = None,
    initial: Any = None,
    params: Any = None,
    count: Any = None,
    check: bool = True,
    return_value: bool = False,
    to_host: bool = False,
    plan: Plan | None = None,
) -> Any:
    """The combination of all of `x`: `x[0] op ... op x[-1]`.

    Args:
        x: An array of any library that speaks DLPack or the buffer protocol, or a list.
        op: An operator of `scan`, or "minmax", "mean", "argmin", "argmax" or "dot". The result of
            "minmax" has a first axis of two, so on (n, 3) points with `axis=0` it is their box.
        axis: None flattens `x`. Axis 0 of an (n, k) array reduces each of up to 16 columns.
        other: The second array of "dot", of the same dtype and shape.
        return_value: With "argmin" and "argmax", also return the winning value, in the dtype in
            which values are compared: that of `x`, or float32 for the 16-bit floats.
        to_host: Wait for the result, and return it as NumPy does. It is quicker than a copy.

    The other arguments are those of `scan`.

    Returns:
        An array of the same library and device as `x`, or a NumPy scalar where NumPy gives one.
    """
    library, source = take(x)
    struct = target = value = None
    if source.type == STRUCT or type(op) is not str:
        source, struct = _calls.as_structs(library, source, op)
    items, components = source.size, 1
    rest: tuple[int, ...] = ()
    if axis is not None:
        items, components, rest = _calls.along(source.shape, axis)
    shape = (2, *rest) if (op.op if isinstance(op, Op) else op) == "minmax" else rest
    if out is not None:
        target, dtype = _calls.given_out(out, library, source, op, shape, dtype)

    request = request_for("reduce", library, source, struct, components, op, dtype, accumulator)
    recipe = recipe_for(Recipe, request, source, plan, count is not None)
    if items == 0 and initial is None and recipe.name in _NEED_ITEMS:
        raise ValueError(f"an empty array has no {recipe.name}")
    maker = NUMPY if to_host else library
    result = target or _calls.new_result(library, source, recipe, shape, to_host)
    if return_value:
        value = maker.new(source, rest, maker.dtype(recipe.accumulator))
    if other is not None:
        other = _calls.second_input(other, library, source, op, struct)
    if initial is not None or count is not None or params is not None:
        initial, count, params = _calls.scalars(
            library, source, recipe, components, initial, count, params
        )
    scratch = (
        _calls.new_workspace(library, source, recipe, items) if items > recipe.capacity else None
    )

    _core.reduce(
        recipe.plan,
        source.stream,
        items,
        source,
        result,
        scratch,
        initial,
        count,
        params,
        value,
        other,
    )
    if library.waits or count is not None:
        _calls.settle(library, source, recipe.plan, check and count is not None)
    reduced = maker.result(result, x) if out is None else out
    return reduced if value is None else (reduced, maker.result(value, x))
