"""Stable partitions into many buckets."""

import math
import operator
from typing import Any, cast

from . import _calls, _core
from ._core import Array
from ._devices import device
from ._libraries import Library, library_of
from ._op import Op
from ._plans import Plan, recipe_for
from ._recipes import Recipe
from ._rows import describe_row_code, one_for_each_row, take_rows
from ._types import BOOL, I32, I64, U64, Dtype, ItemType, item_type

MOST_BUCKETS = 1 << 30


class SplitRecipe:
    """A plan, with the dtype of its offsets and indices."""

    def __init__(self, request: tuple[Any, ...], captured: bool = False) -> None:
        library, _, gpu, given, row, by, buckets, first_bit, value_bytes, indices, wanted = request
        counter = wanted or library.usual(ItemType(I64))
        if not I32 <= counter.number <= U64:
            raise TypeError(f"offsets and indices are 32- or 64-bit integers, not {counter}")
        library.require(counter)
        self.dtype = library.dtype(counter)
        self.params: Dtype | None = by.params if isinstance(by, Op) else None
        self.plan = _core.plan_multisplit(
            device(gpu),
            buckets=buckets,
            first_bit=first_bit,
            value_bytes=value_bytes,
            index_type=counter.number if indices else 0,
            offset_type=counter.number,
            capacity=1 if captured else 0,
            **self._bucketing(given, row, by),
        )
        self.capacity = self.plan.describe()[2]

    @staticmethod
    def _bucketing(given: ItemType, row: tuple[int, ...], by: Any) -> dict[str, Any]:
        if isinstance(by, str | Op):
            return describe_row_code("a bucket function", by, given, row)
        if by is None:
            if row or U64 < given.number != BOOL:
                raise TypeError("bits are those of integers in one dimension; or give `by`")
            return {"type": given.in_c()}
        if U64 < by != BOOL:
            raise TypeError("bucket numbers must be integers or booleans")
        item_bytes = math.prod(row) * given.on_host().itemsize
        if item_bytes == 0:
            raise ValueError(f"rows of shape {row} hold no values")
        return {"number_type": ItemType(by).in_c(), "item_bytes": item_bytes}


def _type_of(array: Array) -> ItemType:
    return ItemType(array.type, _calls.struct_to_move(array))


def _result_like(array: Array, given: Any, out: Any, library: Library, source: Array) -> Array:
    of = _type_of(array)
    if out is None:
        owner = library if array is source else library_of(given)
        return owner.new(array, array.shape, owner.dtype(of))
    result, dtype = _calls.given_out(out, library, source, None, array.shape, None)
    if item_type(dtype) != of:
        raise TypeError(f"`out` has dtype {item_type(dtype)}, and the result has {of}")
    return result


def multisplit(
    x: Any,
    buckets: int,
    by: Any = None,
    *,
    first_bit: int = 0,
    values: Any = None,
    indices: bool = False,
    dtype: Any = None,
    out: Any = None,
    params: Any = None,
    count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> tuple[Any, ...]:
    """The items of bucket 0, then those of bucket 1 and so on, each in their order.

    Args:
        x: An array of any library, or a list. Its items lie along axis 0.
        buckets: How many there are, up to 2**30.
        by: An integer for each item. Or C text that gives it, and sees an item `x` and its index
            `i`; or an `Op` whose `transform` is that. Floats are rounded down. By default the bits
            of `x` from `first_bit` on, as few as can name every bucket.
        values: An array whose items move with those of `x`.
        indices: In place of values, give the index that each item came from.
        dtype: That of the offsets and indices: a 32- or 64-bit integer. By default int64.
        out: A contiguous array to write to, which may be `x`; with `values`, a pair of them.
        check: Wait for a GPU, and raise ValueError if a bucket number was out of range or `count`
            too large. The CPU always raises. Unchecked, such items go to the last bucket, and a
            later call of the same kind raises.

    The other arguments are those of `scan`.

    Returns:
        The items, then any values or indices, and last the `buckets + 1` offsets: bucket `k` is
        `items[offsets[k]:offsets[k + 1]]`.

    Example:
        >>> multisplit([5, 2, 7, 4], 2)
        (array([2, 4, 5, 7]), array([0, 2, 4]))
    """
    library, source = take_rows(x)
    items, buckets = source.shape[0], operator.index(buckets)
    if not 1 <= buckets <= MOST_BUCKETS:
        raise ValueError(f"there may be 1 to {MOST_BUCKETS} buckets, not {buckets}")
    numbers = moved = second = None
    if isinstance(by, str | Op):
        source = _calls.as_structs(library, source, None)[0]
        _calls.as_structs(library, source, by)
    elif by is not None:
        numbers = one_for_each_row("by", by, library, source)
    outs = (out, None) if values is None or out is None else out
    value_bytes = 0
    if values is not None:
        if indices:
            raise ValueError("give `values` or `indices`, not both")
        if not (isinstance(outs, tuple) and len(outs) == 2):
            raise TypeError("with `values`, `out` must be a tuple of two arrays")
        moved = _calls.take_beside("values", values, library, source)
        if moved.shape[:1] != (items,):
            raise ValueError(f"`values` has shape {moved.shape}, and `x` has {items} items")
        value_bytes = moved.itemsize * math.prod(moved.shape[1:])
        second = _result_like(moved, values, outs[1], library, source)

    what = (_type_of(source), source.shape[1:], numbers.type if numbers else by, buckets)
    how = (operator.index(first_bit), value_bytes, bool(indices))
    wanted = None if dtype is None else item_type(dtype)
    request = (library, library.mode, source.gpu, *what, *how, wanted)
    may_fault = count is not None or by is not None or buckets & (buckets - 1) != 0
    recipe = recipe_for(SplitRecipe, request, source, plan, may_fault)
    result = _result_like(source, x, outs[0], library, source)
    offsets = library.new(source, (buckets + 1,), recipe.dtype)
    if indices:
        second = library.new(source, (items,), recipe.dtype)
    if count is not None or params is not None:
        _, count, params = _calls.scalars(
            library, source, cast(Recipe, recipe), 1, None, count, params
        )
    scratch = _calls.workspace_for(library, source, recipe, items)

    pair = (second, moved) if value_bytes or indices else (None, None)
    arrays = (result, source, *pair, offsets, numbers, count, params, scratch)
    _core.multisplit(recipe.plan, source.stream, items, *arrays)
    _calls.settle(library, source, recipe.plan, check and may_fault)
    results = [library.result(result, x) if outs[0] is None else outs[0]]
    if second is not None:
        like = x if indices else values
        results.append(library_of(like).result(second, like) if outs[1] is None else outs[1])
    return (*results, library.result(offsets, x))
