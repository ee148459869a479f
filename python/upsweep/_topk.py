"""The first k of a sort, or just the k-th."""

import math
import operator
from typing import Any

from . import _calls, _core
from ._devices import CPU
from ._plans import PlainRecipe, Plan, recipe_for
from ._shortcuts import shortcut
from ._sort import Result, read_keys
from ._types import ItemType

# A GPU's plan for no more than this is much quicker to compile.
_FEW = 1024


def _choose(
    only_kth: bool,
    x: Any,
    k: int,
    largest: bool,
    axis: int | None,
    dtype: Any,
    out: Any,
    count: Any,
    check: bool,
    plan: Plan | None,
) -> tuple[Any, Any]:
    keys = read_keys(x, axis, None)
    library, source, k = keys.library, keys.source, operator.index(k)
    *lines, length = keys.shape
    if not only_kth <= k <= length:
        raise ValueError(f"k is {k}, and must be from {only_kth:d} to the length, {length}")
    if count is not None and lines:
        raise ValueError("`count=` is for one dimension, not for rows")
    # The axis of the k-th stays, with a length of 1, until it has been swapped back.
    chosen = keys._replace(shape=(*lines, 1 if only_kth else k))
    if only_kth and keys.swapped is None:
        chosen = keys._replace(shape=tuple(lines))
    if out is not None and only_kth and keys.swapped is not None:
        raise ValueError("the k-th takes an `out` only along the last axis")
    outs = _calls.pair("out", out)
    index = _calls.index_type(library, dtype, outs[1])
    values = Result(chosen, x, source, ItemType(source.type), outs[0])
    indices = Result(chosen, x, source, index, outs[1])
    values.check_apart(indices)

    most_k = _FEW if k <= _FEW and source.gpu != CPU and plan is None else 0
    types = (ItemType(source.type).in_c(), index.number)
    request = (_core.plan_topk, source.gpu, *types, not largest, only_kth, bool(lines), most_k)
    recipe = recipe_for(PlainRecipe, request, source, plan, count is not None)
    arrays = (values.array, indices.array, source)
    sizes = (length, k, math.prod(lines) if lines else 0, _calls.count_at(count, library, source))
    run = (recipe.plan, source.stream, *arrays, *sizes)
    size = _core.topk_workspace_size(*run) if source.size > recipe.capacity else 0
    _core.topk(*run, _calls.scratch(library, source, size))
    _calls.settle(library, source, recipe.plan, check and count is not None)
    if only_kth and keys.swapped is not None:
        return values.finish().squeeze(keys.swapped), indices.finish().squeeze(keys.swapped)
    return values.finish(), indices.finish()


@shortcut()
def topk(
    x: Any,
    k: int,
    *,
    largest: bool = True,
    axis: int | None = -1,
    dtype: Any = None,
    out: tuple[Any, Any] | None = None,
    count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> tuple[Any, Any]:
    """The `k` largest numbers of `x` in order, and their indices: the head of a stable sort.

    NaN is the largest number, and of equal keys the one at the lower index comes first.

    Args:
        x: An array of any library that speaks DLPack or the buffer protocol, or a list.
        k: From 0 to the length of the axis.
        largest: False gives the smallest.
        axis: Choose from each line along this axis. None flattens `x`.
        dtype: The indices': a 32- or 64-bit integer. By default that of `out`, or int64.
        out: A pair of contiguous arrays to write to.
        count: Choose among only this many keys, at least `k`. It may be a 64-bit integer on the
            device, which is read when the work runs.
        check: Wait, and raise if `count` was out of range. It is ignored during graph capture.
            Unchecked, a later call of the same kind raises instead.
        plan: A `Plan` to use in place of the cache.

    Returns:
        The values and the indices, in arrays of the same library and device as `x`.
    """
    return _choose(False, x, k, largest, axis, dtype, out, count, check, plan)


@shortcut()
def kth(
    x: Any,
    k: int,
    *,
    largest: bool = False,
    axis: int | None = -1,
    dtype: Any = None,
    out: tuple[Any, Any] | None = None,
    count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> tuple[Any, Any]:
    """The `k`-th smallest number of `x` and its index, without sorting. The least has k = 1.

    The arguments are those of `topk`, whose last value and index these are. The results lack the
    axis.
    """
    return _choose(True, x, k, largest, axis, dtype, out, count, check, plan)
