"""Lower and upper bounds in a sorted array."""

import functools
from typing import Any

import numpy as np

from . import _calls, _core
from ._core import Array
from ._devices import CPU, device
from ._libraries import NUMPY, Library, take
from ._plans import Plan, recipe_for
from ._shortcuts import Open, Route, is_array_like, route_for, shortcut
from ._types import BF16, I64, NAMES, STRUCT, ItemType, item_type


class SearchRecipe:
    """A plan, with the dtype of its bounds."""

    def __init__(self, request: tuple[Any, ...], captured: bool = False) -> None:
        del captured  # A search has no scratch to keep small.
        library, _, gpu, number, wanted, upper = request
        self.out_type = result = wanted or library.usual(ItemType(I64))
        library.require(result)
        self.plan = _core.plan_search(device(gpu), ItemType(number).in_c(), result.in_c(), upper)
        self.capacity = self.plan.describe()[2]
        self.dtype = library.dtype(result)


def _take_values(values: Any, library: Library, source: Array) -> Array:
    """Those of another type are converted on the host, if that changes none of them."""
    array = _calls.take_beside("values", values, library, source)
    if array.type == source.type:
        return array
    if array.gpu == CPU and not {array.type, source.type} & {BF16, STRUCT}:
        given = np.asarray(array.owner)
        with np.errstate(all="ignore"):
            converted = given.astype(NAMES[source.type])
        exact = (converted.astype(np.longdouble), given.astype(np.longdouble))
        if np.array_equal(*exact, equal_nan=True):
            return NUMPY.view(converted)
    raise TypeError(
        f"`sorted` has dtype {NAMES[source.type]}, and `values` has "
        f"{NAMES.get(array.type, 'structs')}; convert one of them"
    )


def _read(x: Any, values: Any) -> tuple[Library, Array, Array]:
    library, source = take(x)
    if source.type == STRUCT:
        raise TypeError("a search takes numbers, not structs")
    if len(source.shape) != 1:
        raise ValueError(f"`sorted` must have one dimension, not the shape {source.shape}")
    return library, source, _take_values(values, library, source)


def _recipe(
    upper: bool, library: Library, source: Array, dtype: Any, plan: Plan | None, counted: bool
) -> SearchRecipe:
    wanted = None if dtype is None else item_type(dtype)
    request = (library, library.mode, source.gpu, source.type, wanted, upper)
    return recipe_for(SearchRecipe, request, source, plan, counted)


def _learn(upper: bool, sorted: Any, values: Any, *, dtype: Any = None) -> Route | None:
    if not is_array_like(sorted, values) or values.dtype != sorted.dtype:
        return None
    library, source, sought = _read(sorted, values)
    recipe = _recipe(upper, library, source, dtype, None, False)
    shape = (Open.SECOND_LENGTH, *sought.shape[1:])
    return route_for("search", recipe, library, source, recipe.out_type, shape)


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
    library, source, sought = _read(x, values)
    target = None
    if out is not None:
        target, dtype = _calls.given_out(out, library, source, None, sought.shape, dtype)

    counted = count is not None or sorted_count is not None
    recipe = _recipe(upper, library, source, dtype, plan, counted)
    result = target or library.new(source, sought.shape, recipe.dtype)
    count = _calls.count_at(count, library, source)
    sorted_count = _calls.count_at(sorted_count, library, source)

    _core.search(recipe.plan, source.stream, result, source, sought, count, sorted_count)
    _calls.settle(library, source, recipe.plan, check and counted)
    return library.result(result, x) if out is None else out


@shortcut(functools.partial(_learn, False), "dtype")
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


@shortcut(functools.partial(_learn, True), "dtype")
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
