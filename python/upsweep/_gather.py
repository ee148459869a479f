"""Gather and scatter."""

import functools
import math
from typing import Any

from . import _calls, _core
from ._core import Array
from ._devices import device
from ._libraries import Library, take
from ._plans import Plan, recipe_for
from ._shortcuts import shortcut
from ._tape import whole
from ._types import I32, NAMES, U64, ItemType


class MoveRecipe:
    """A gather's or a scatter's plan, with the type of its items."""

    def __init__(self, request: tuple[Any, ...], captured: bool = False) -> None:
        gpu, number, struct, item_bytes, index_type, distinct = request
        self.device, self.item_bytes = device(gpu), item_bytes
        # Items of no bytes are never moved, but have a plan like any others.
        desc = (max(item_bytes, 1), index_type)
        if distinct is None:
            self.plan = _core.plan_gather(self.device, *desc)
        else:
            self.plan = _core.plan_scatter(self.device, *desc, distinct, 1 if captured else 0)
        self.capacity = self.plan.describe()[2]
        self.item_type = ItemType(number, struct)

    @functools.cached_property
    def clearing(self) -> _core.Plan:
        return _core.plan_clear(self.device)


def _take_indices(indices: Any, library: Library, source: Array) -> Array:
    array = _calls.take_beside("indices", indices, library, source)
    if I32 <= array.type <= U64:
        return array
    raise TypeError(
        f"indices must be 32- or 64-bit integers, not {NAMES.get(array.type, 'structs')}"
    )


def _recipe(
    source: Array,
    tail: tuple[int, ...],
    indices: Array,
    distinct: bool | None,
    plan: Plan | None,
) -> MoveRecipe:
    struct = _calls.struct_to_move(source)
    item_bytes = source.itemsize * math.prod(tail)
    request = (source.gpu, source.type, struct, item_bytes, indices.type, distinct)
    return recipe_for(MoveRecipe, request, source, plan, True)


@shortcut()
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
    named, tail = _take_indices(indices, library, source), source.shape[1:]
    if not source.shape:
        raise ValueError("`x` has no first axis to gather along")
    recipe = _recipe(source, tail, named, None, plan)
    result = _calls.result_for(out, library, source, named.shape + tail, recipe.item_type)
    count_at = _calls.count_at(count, library, source)

    if recipe.item_bytes:
        _core.gather(recipe.plan, source.stream, result, source, named, source.shape[0], count_at)
    _calls.settle(library, source, recipe.plan, check)
    return library.result(result, x) if out is None else out


@shortcut("length")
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
    if length is None:
        length = named.size if out is None else _calls.length_of(out)
    elif (length := whole(length)) < 0:
        raise ValueError(f"`length` is {length}, and may not be negative")
    tail = source.shape[axes:]
    recipe = _recipe(source, tail, named, bool(distinct), plan)
    count_at = _calls.count_at(count, library, source)
    result = _calls.result_for(out, library, source, (length, *tail), recipe.item_type)
    if out is None:
        _core.clear(recipe.clearing, source.stream, result, length * recipe.item_bytes)
    scratch = _calls.workspace_for(library, source, recipe, named.size)

    if recipe.item_bytes:
        _core.scatter(recipe.plan, source.stream, result, source, named, length, count_at, scratch)
    _calls.settle(library, source, recipe.plan, check)
    return library.result(result, x) if out is None else out
