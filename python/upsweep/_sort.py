"""Sorts, of keys alone, with values, or for their indices."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from . import _calls, _core, _merge
from ._core import Array
from ._libraries import Library, library_of, take
from ._op import Op
from ._plans import PlainRecipe, Plan, recipe_for
from ._shortcuts import shortcut
from ._types import I32, STRUCT, U64, ItemType

WHOLE, SEGMENTS, ROWS = range(3)


class Keys(NamedTuple):
    """What is sorted, and how it is cut up."""

    library: Library
    source: Array
    shape: tuple[int, ...]  # The result's, before any axes are swapped back.
    offsets: Array | None
    swapped: int | None  # The axis that was made the last, in a copy.

    @property
    def columns(self) -> int:
        return self.shape[-1] if len(self.shape) > 1 and self.source.size else 0

    @property
    def given_shape(self) -> tuple[int, ...]:
        if self.swapped is None:
            return self.shape
        lengths = list(self.shape)
        lengths[self.swapped], lengths[-1] = lengths[-1], lengths[self.swapped]
        return tuple(lengths)

    def swap(self, x: Any) -> Any:
        """Makes the sorted axis the last of the keys' axes, or puts it back."""
        return x if self.swapped is None else _swap(x, self.swapped, len(self.shape) - 1)


def _swap(x: Any, axis: int, other: int) -> Any:
    if not hasattr(x, "swapaxes"):
        raise TypeError(
            f"a {type(x).__name__} has no swapaxes, so only its last axis can be sorted"
        )
    return x.swapaxes(axis, other)


def read_keys(x: Any, axis: int | None, offsets: Any) -> Keys:
    library, source = take(x)
    if source.type == STRUCT:
        raise TypeError("a sort's keys are numbers, not structs, unless `less` orders them")
    shape: tuple[int, ...] = (source.size,)
    swapped = None
    if axis is not None:
        index, axes = operator.index(axis), len(source.shape)
        if not -axes <= index < axes:
            raise np.exceptions.AxisError(index, axes)
        if index % axes < axes - 1:
            swapped = index % axes
            source = take(_swap(source.owner, swapped, axes - 1))[1]
        shape = source.shape
    if offsets is None:
        return Keys(library, source, shape, None, swapped)

    if len(shape) > 1:
        raise ValueError("with `offsets`, `x` must have one dimension, or `axis` be None")
    marks = _calls.take_beside("offsets", offsets, library, source)
    if len(marks.shape) != 1 or marks.size == 0:
        raise ValueError("`offsets` must be a list of one more than there are segments")
    if not I32 <= marks.type <= U64:
        raise TypeError("`offsets` must be 32- or 64-bit integers")
    return Keys(library, source, shape, marks, None)


def _recipe(
    keys: Keys,
    order: tuple[bool, bool],
    bits: tuple[int, int] | None,
    value_bytes: int,
    index_type: int,
    plan: Plan | None,
    may_fault: bool,
) -> PlainRecipe:
    """`order` is whether it descends, and whether it reverses ties."""
    source, offsets = keys.source, keys.offsets
    first, end = (0, 0) if bits is None else map(operator.index, bits)
    if bits is not None and not 0 <= first < end <= 8 * source.itemsize:
        raise ValueError(f"`bits` is {bits}, and must rise from 0 to at most {8 * source.itemsize}")
    cut = (SEGMENTS, offsets.type) if offsets else (ROWS if len(keys.shape) > 1 else WHOLE, 0)
    key = (ItemType(source.type).in_c(), *map(bool, order))
    request = (_core.plan_sort, source.gpu, *key, value_bytes, index_type, first, end, *cut)
    return recipe_for(PlainRecipe, request, source, plan, may_fault)


class Result:
    """One of a sort's outputs. Along another axis than the last, an `out` is filled from a copy."""

    def __init__(
        self, keys: Keys, x: Any, like: Array, of: ItemType, out: Any, tail: tuple[int, ...] = ()
    ) -> None:
        self.keys, self.x, self.out = keys, x, out
        self.library = library_of(x)
        self.given: Array | None = None
        if out is not None:
            shape = keys.given_shape + tail
            self.array = self.given = _calls.result_for(out, keys.library, keys.source, shape, of)
        if out is None or keys.swapped is not None:
            self.array = self.library.new(like, keys.shape + tail, self.library.dtype(of))

    def check_apart(self, other: "Result") -> None:
        """C cannot tell, where it is given copies."""
        if self.given and other.given and self.keys.swapped is not None:
            low, high = sorted((self.given, other.given), key=lambda array: array.address)
            if high.size and high.address < low.address + low.size * low.itemsize:
                raise ValueError("the two arrays of `out` overlap; give them separate memory")

    def finish(self) -> Any:
        if self.out is None:
            return self.keys.swap(self.library.result(self.array, self.x))
        if self.keys.swapped is not None:
            self.out[...] = self.keys.swap(self.library.result(self.array, self.x))
        return self.out


def _run(
    keys: Keys,
    recipe: PlainRecipe,
    count: Any,
    check: bool,
    out: Array | None,
    *values: Array | None,
) -> None:
    """`values` are where those go, and where they come from."""
    library, source, shape, offsets, _ = keys
    if count is not None and len(shape) > 1:
        raise ValueError("`count=` is for one dimension, not for rows")
    count_at = _calls.count_at(count, library, source)
    segments = offsets.size - 1 if offsets else 0
    scratch = _calls.workspace_for(library, source, recipe, source.size + segments)
    cut = (offsets, segments, keys.columns)
    _core.sort(recipe.plan, source.stream, out, source, *values, *cut, count_at, scratch)
    _calls.settle(library, source, recipe.plan, check and _may_fault(keys, count))


def _may_fault(keys: Keys, count: Any) -> bool:
    return count is not None or keys.offsets is not None


@shortcut()
def sort(
    x: Any,
    *,
    descending: bool = False,
    reverse_ties: bool = False,
    axis: int | None = -1,
    offsets: Any = None,
    values: Any = None,
    bits: tuple[int, int] | None = None,
    less: str | Op | None = None,
    params: Any = None,
    out: Any = None,
    count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """The numbers of `x` in order. NaN is the largest, and equal keys keep their order.

    Args:
        x: An array of any library that speaks DLPack or the buffer protocol, or a list.
        descending: Put the largest first.
        reverse_ties: Put equal keys last first. With `descending`, it reverses the rising sort.
        axis: Sort each line along this axis. None flattens `x`.
        offsets: Sort each segment `x[offsets[k]:offsets[k + 1]]` apart, and any keys before and
            after them. They are 32- or 64-bit integers that never fall, on the same device.
        values: An array to move with the keys. Its shape starts with that of `x`.
        bits: `(first, end)` orders integers by their bits from `first` to below `end` alone.
        less: C text that is true if the item `a` goes before the item `b`, or an `Op` whose
            `transform` is that. `x` then has one dimension, and its items may be structs.
        params: The value that the comparator's `params` points to.
        out: A contiguous array to write to, which may be `x`; with `values`, a pair of them.
        count: Sort only this many keys, and leave the rest of the result unset. It may be a 64-bit
            integer on the device, which is read when the work runs.
        check: Wait, and raise if `count` was too large or the offsets were bad. It is ignored
            during graph capture. Unchecked, a later call of the same kind raises instead.
        plan: A `Plan` to use in place of the cache.

    Returns:
        An array of the same library, device and dtype as `x`, or that and the values.
    """
    if less is not None or params is not None:
        call = _merge.call_for_sort(x, less, descending, reverse_ties, axis, offsets, bits)
        return _merge.sort(call, values, out, count, params, check, plan)
    keys, order = read_keys(x, axis, offsets), (descending, reverse_ties)
    source, faults = keys.source, _may_fault(keys, count)
    if values is None:
        result = Result(keys, x, source, ItemType(source.type), out)
        recipe = _recipe(keys, order, bits, 0, 0, plan, faults)
        _run(keys, recipe, count, check, result.array, None, None)
        return result.finish()

    outs = _calls.pair("out", out)
    moved = _calls.take_beside("values", values, keys.library, source)
    start = source.shape if keys.swapped is None else keys.given_shape
    if moved.shape[: len(start)] != start:
        raise ValueError(f"`values` has shape {moved.shape}, which must start with {start}")
    tail, of = moved.shape[len(start) :], ItemType(moved.type, _calls.struct_to_move(moved))
    if keys.swapped is not None:
        moved = take(keys.swap(moved.owner))[1]
    result = Result(keys, x, source, ItemType(source.type), outs[0])
    second = Result(keys, values, moved, of, outs[1], tail)
    result.check_apart(second)
    value_bytes = moved.itemsize * math.prod(tail)
    recipe = _recipe(keys, order, bits, value_bytes, 0, plan, faults)
    pair = (second.array, moved) if value_bytes else (None, None)
    _run(keys, recipe, count, check, result.array, *pair)
    return result.finish(), second.finish()


@shortcut()
def argsort(
    x: Any,
    *,
    descending: bool = False,
    reverse_ties: bool = False,
    axis: int | None = -1,
    offsets: Any = None,
    bits: tuple[int, int] | None = None,
    less: str | Op | None = None,
    params: Any = None,
    dtype: Any = None,
    out: Any = None,
    count: Any = None,
    check: bool = True,
    return_sorted: bool = False,
    plan: Plan | None = None,
) -> Any:
    """The indices that sort `x`, stably. Each counts from the start of its line or segment.

    Args:
        dtype: The indices': a 32- or 64-bit integer. By default that of `out`, or int64.
        out: A contiguous array for the indices.
        return_sorted: Also return the sorted keys.

    The other arguments are those of `sort`.

    Returns:
        An array of the same library and device as `x`, or that and the keys.
    """
    if less is not None or params is not None:
        call = _merge.call_for_sort(x, less, descending, reverse_ties, axis, offsets, bits)
        return _merge.argsort(call, dtype, out, count, params, check, plan, return_sorted)
    keys, order = read_keys(x, axis, offsets), (descending, reverse_ties)
    source = keys.source
    index_type = _calls.index_type(keys.library, dtype, out)
    indices = Result(keys, x, source, index_type, out)
    result = Result(keys, x, source, ItemType(source.type), None) if return_sorted else None
    recipe = _recipe(keys, order, bits, 0, index_type.number, plan, _may_fault(keys, count))
    _run(keys, recipe, count, check, result.array if result else None, indices.array, None)
    return (indices.finish(), result.finish()) if result else indices.finish()
