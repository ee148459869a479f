"""Lower and upper bounds in a sorted array."""

from typing import Any

from . import _calls, _core
from ._convert import converted
from ._core import Array
from ._devices import CPU
from ._libraries import Library, take
from ._plans import PlainRecipe, Plan, recipe_for
from ._shortcuts import shortcut
from ._types import BF16, NAMES, STRUCT, ItemType


def _take_values(values: Any, library: Library, source: Array) -> Array:
    """Those of another type are converted on the host, if that changes none of them."""
    array = _calls.take_beside("values", values, library, source)
    if array.type == source.type:
        return array
    has = NAMES.get(array.type, "structs")
    problem = (
        f"`sorted` has dtype {NAMES[source.type]}, and `values` has {has}; convert one of them"
    )
    if array.gpu != CPU or {array.type, source.type} & {BF16, STRUCT}:
        raise TypeError(problem)
    return converted(array, source.type, (TypeError, problem))


def _search(
    upper: bool,
    x: Any,
    values: Any,
    dtype: Any,
    out: Any,
    count: Any,
    sorted_count: Any,
    check: bool,
    plan: Plan | None,
) -> Any:
    library, source = take(x)
    if source.type == STRUCT:
        raise TypeError("a search takes numbers, not structs")
    if len(source.shape) != 1:
        raise ValueError(f"`sorted` must have one dimension, not the shape {source.shape}")
    sought = _take_values(values, library, source)
    index = _calls.index_type(library, dtype, out)
    result = _calls.result_for(out, library, source, sought.shape, index)
    counted = count is not None or sorted_count is not None
    request = (_core.plan_search, source.gpu, ItemType(source.type).in_c(), index.number, upper)
    recipe = recipe_for(PlainRecipe, request, source, plan, counted)
    count = _calls.count_at(count, library, source)
    sorted_count = _calls.count_at(sorted_count, library, source)

    _core.search(recipe.plan, source.stream, result, source, sought, count, sorted_count)
    _calls.settle(library, source, recipe.plan, check and counted)
    return library.result(result, x) if out is None else out


@shortcut(scalars=("values",))
def lower_bound(
    sorted: Any,
    values: Any,
    *,
    dtype: Any = None,
    out: Any = None,
    count: Any = None,
    sorted_count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """How many items of `sorted` are below each value, as `np.searchsorted` gives.

    Args:
        sorted: Numbers in ascending order, with NaNs last; -0 equals +0. That is not checked: in
            any other order, each result is some number from 0 to its length.
        values: An array of any shape, with the device and dtype of `sorted`. On the CPU, other
            numbers are converted if they are exact in that dtype.
        dtype: That of the result: a 32- or 64-bit integer. By default that of `out`, or int64.
        count: Search for only this many values, and leave the rest of the result unset.
        sorted_count: Search in only this many items. Either count may be a 64-bit integer on the
            device, which is read when the work runs.

    The other arguments are those of `scan`.

    Returns:
        An array of the same library and device as `sorted`, with the shape of `values`.
    """
    return _search(False, sorted, values, dtype, out, count, sorted_count, check, plan)


@shortcut(scalars=("values",))
def upper_bound(
    sorted: Any,
    values: Any,
    *,
    dtype: Any = None,
    out: Any = None,
    count: Any = None,
    sorted_count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """How many items of `sorted` are below each value or equal to it. See `lower_bound`."""
    return _search(True, sorted, values, dtype, out, count, sorted_count, check, plan)
