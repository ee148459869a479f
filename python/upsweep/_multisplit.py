"""Stable partitions into many buckets."""

import math
import operator
from typing import Any, cast

from . import _calls, _core
from ._core import Array
from ._devices import device
from ._libraries import library_of
from ._op import Op
from ._plans import Plan, recipe_for
from ._recipes import Recipe
from ._rows import describe_row_code, one_for_each_row, take_rows
from ._shortcuts import shortcut
from ._types import BOOL, U64, Dtype, ItemType

MOST_BUCKETS = 1 << 30


class SplitRecipe:
    """A plan, with the dtype of its code's parameters."""

    def __init__(self, request: tuple[Any, ...], captured: bool = False) -> None:
        gpu, given, row, by, buckets, first_bit, value_bytes, indices, counter = request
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


def _result_like(array: Array, given: Any, out: Any) -> Array:
    return _calls.result_for(out, library_of(given), array, array.shape, _type_of(array))


@shortcut()
def multisplit(
    x: Any,
    buckets: int,
    by: Any = None,
    *,
    first_bit: int = 0,
    values: Any = None,
    return_indices: bool = False,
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
        return_indices: In place of values, also give the index that each item came from.
        dtype: That of the offsets and indices: a 32- or 64-bit integer. By default int64.
        out: A contiguous array to write to, which may be `x`; with `values`, a pair of them.
        check: Wait for a GPU, and raise ValueError if a bucket number was out of range or `count`
            too large. The CPU always raises. Unchecked, such items go to the last bucket, and a
            later call of the same kind raises.

    The other arguments are those of `scan`.

    Returns:
        The items, any values, and the `buckets + 1` offsets: bucket `k` is
        `items[offsets[k]:offsets[k + 1]]`. Any indices come last.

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
    outs = (out, None) if values is None else _calls.pair("out", out)
    value_bytes = 0
    if values is not None:
        if return_indices:
            raise ValueError("give `values` or `return_indices`, not both")
        moved = _calls.take_beside("values", values, library, source)
        if moved.shape[:1] != (items,):
            raise ValueError(f"`values` has shape {moved.shape}, and `x` has {items} items")
        value_bytes = moved.itemsize * math.prod(moved.shape[1:])
        second = _result_like(moved, values, outs[1])

    what = (_type_of(source), source.shape[1:], numbers.type if numbers else by, buckets)
    counter = _calls.index_type(library, dtype)
    how = (operator.index(first_bit), value_bytes, bool(return_indices), counter)
    may_fault = count is not None or by is not None or buckets & (buckets - 1) != 0
    recipe = recipe_for(SplitRecipe, (source.gpu, *what, *how), source, plan, may_fault)
    result = _result_like(source, x, outs[0])
    offsets = _calls.new(library, source, (buckets + 1,), counter.number)
    if return_indices:
        second = _calls.new(library, source, (items,), counter.number)
    if count is not None or params is not None:
        _, count, params = _calls.scalars(
            library, source, cast(Recipe, recipe), 1, None, count, params
        )
    scratch = _calls.workspace_for(library, source, recipe, items)

    pair = (second, moved) if value_bytes or return_indices else (None, None)
    arrays = (result, source, *pair, offsets, numbers, count, params, scratch)
    _core.multisplit(recipe.plan, source.stream, items, *arrays)
    _calls.settle(library, source, recipe.plan, check and may_fault)
    results = [library.result(result, x) if outs[0] is None else outs[0]]
    if second and not return_indices:
        results.append(library_of(values).result(second, values) if outs[1] is None else outs[1])
    results.append(library.result(offsets, x))
    return (*results, library.result(second, x)) if second and return_indices else tuple(results)
