"""Gather and scatter."""

import functools
import math
import operator
from typing import Any

import numpy as np

from . import _calls, _core
from ._core import Array
from ._devices import CPU, device
from ._libraries import NUMPY, Library, take
from ._plans import Plan, recipe_for
from ._types import I32, I64, NAMES, STRUCT, U64, ItemType, item_type


class MoveRecipe:
    """A gather's or a scatter's plan, with the dtype of its items."""

    def __init__(self, request: tuple[Any, ...], captured: bool = False) -> None:
        library, gpu, number, struct, item_bytes, index_type, distinct = request
        if struct is not None and struct.hasobject:
            raise TypeError("items that hold Python objects cannot be moved as bytes")
        self.device = device(gpu)
        # Items of no bytes are never moved, but have a plan like any others.
        desc = (max(item_bytes, 1), index_type)
        if distinct is None:
            self.plan = _core.plan_gather(self.device, *desc)
        else:
            self.plan = _core.plan_scatter(self.device, *desc, distinct, 1 if captured else 0)
        self.capacity = self.plan.describe()[2]
        self.item_type = ItemType(number, struct)
        self.dtype = library.dtype(self.item_type)

    @functools.cached_property
    def clearing(self) -> _core.Plan:
        return _core.plan_clear(self.device)


def _take_indices(indices: Any, library: Library, source: Array) -> Array:
    owner, array = take(indices)
    if array.gpu != CPU or source.gpu != CPU:
        _calls.check_beside("indices", library, source, owner, array)
    if I32 <= array.type <= U64:
        return array
    if isinstance(indices, list | tuple) and array.size == 0:  # NumPy takes these for floats.
        return NUMPY.view(np.empty(array.shape, NAMES[I64]))
    raise TypeError(
        f"indices must be 32- or 64-bit integers, not {NAMES.get(array.type, 'structs')}"
    )


def _recipe(
    library: Library,
    source: Array,
    item_bytes: int,
    indices: Array,
    distinct: bool | None,
    plan: Plan | None,
) -> MoveRecipe:
    struct = source.owner.dtype if source.type == STRUCT else None
    request = (library, source.gpu, source.type, struct, item_bytes, indices.type, distinct)
    return recipe_for(MoveRecipe, request, source, plan, True)


def _given_out(
    out: Any, library: Library, source: Array, shape: tuple[int, ...], recipe: MoveRecipe
) -> Array:
    target, dtype = _calls.given_out(out, library, source, None, shape, None)
    if target.type != source.type or (source.type == STRUCT and dtype != source.owner.dtype):
        raise TypeError(f"`out` has dtype {item_type(dtype)}, and `x` has {recipe.item_type}")
    return target


def gather(
    x: Any,
    indices: Any,
    *,
    out: Any = None,
    count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """The items of `x`, along its first axis, that the indices name: `result[i] = x[indices[i]]`.

    Args:
        x: An array of any library that speaks DLPack or the buffer protocol, or a list.
        indices: 32- or 64-bit integers, of any shape, on the same device. A negative one is out of
            range: it does not count from the end.
        out: A contiguous array to write to, which overlaps neither `x` nor `indices`.
        count: Use only this many indices, and leave the rest of the result unset. It may be a
            64-bit integer on the device, which is read when the work runs.
        check: Wait for a GPU, and raise ValueError if an index was out of range or `count` too
            large. It is ignored during graph capture, and on the CPU, which always raises.
            Unchecked, a later call of the same kind raises instead.
        plan: A `Plan` to use in place of the cache.

    Returns:
        An array of the same library, device and dtype as `x`, with the shape
        `indices.shape + x.shape[1:]`. Items whose indices are out of range are left unset.
    """
    library, source = take(x)
    named = _take_indices(indices, library, source)
    if not source.shape:
        raise ValueError("`x` has no first axis to gather along")
    tail = source.shape[1:]
    item_bytes = source.itemsize * math.prod(tail)
    recipe = _recipe(library, source, item_bytes, named, None, plan)
    if out is None:
        result = library.new(source, named.shape + tail, recipe.dtype)
    else:
        result = _given_out(out, library, source, named.shape + tail, recipe)
    count_at = None if count is None else _calls.count_at(count, library, source)

    if item_bytes:
        _core.gather(recipe.plan, source.stream, result, source, named, source.shape[0], count_at)
    if source.gpu != CPU:
        _calls.settle(library, source, recipe.plan, check)
    return library.result(result, x) if out is None else out


def scatter(
    x: Any,
    indices: Any,
    length: int | None = None,
    *,
    out: Any = None,
    distinct: bool = False,
    count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """Puts each item of `x` where its index says: `result[indices[i]] = x[i]`.

    Where indices repeat, the last of their items wins, on every device and in every run.

    Args:
        x: The items. Its shape starts with that of `indices`.
        length: The result's along its first axis. By default that of `out`, or else the number of
            indices.
        out: An array to update, whose other items keep their values. In a new result they are zero.
        distinct: A promise that no index repeats, which is faster. It is not checked: a place that
            is named twice gets any mix of those items' bytes.

    The other arguments are those of `gather`. Items whose indices are out of range are skipped.

    Returns:
        An array of the same library, device and dtype as `x`.
    """
    library, source = take(x)
    named = _take_indices(indices, library, source)
    axes = len(named.shape)
    if source.shape[:axes] != named.shape:
        raise ValueError(f"`x` has shape {source.shape}, which must start with {named.shape}")
    if length is not None:
        length = operator.index(length)
        if length < 0:
            raise ValueError(f"`length` is {length}, and may not be negative")
    else:
        length = named.size if out is None or not np.shape(out) else np.shape(out)[0]
    tail = source.shape[axes:]
    item_bytes = source.itemsize * math.prod(tail)
    recipe = _recipe(library, source, item_bytes, named, bool(distinct), plan)
    count_at = None if count is None else _calls.count_at(count, library, source)
    if out is None:
        result = library.new(source, (length, *tail), recipe.dtype)
        _core.clear(recipe.clearing, source.stream, result, length * item_bytes)
    else:
        result = _given_out(out, library, source, (length, *tail), recipe)
    scratch = None
    if named.size > recipe.capacity:
        scratch = _calls.new_workspace(library, source, recipe, named.size)

    if item_bytes:
        _core.scatter(recipe.plan, source.stream, result, source, named, length, count_at, scratch)
    if source.gpu != CPU:
        _calls.settle(library, source, recipe.plan, check)
    return library.result(result, x) if out is None else out
