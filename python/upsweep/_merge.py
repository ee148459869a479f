"""Merges, and sorts by a comparator. A sort is the case of one input."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _calls, _core
from ._core import Array
from ._devices import device
from ._libraries import Library, library_of, take
from ._op import Op
from ._plans import Plan, recipe_for
from ._shortcuts import shortcut
from ._types import STRUCT, Dtype, ItemType, Structs, item_type


class MergeRecipe:
    """A plan, with the dtype of its comparator's parameters."""

    def __init__(self, request: tuple[Any, ...], captured: bool = False) -> None:
        gpu, sorts, key, less, *desc = request
        self.params: Dtype | None = None
        code: tuple[Any, ...] = ()
        if less is not None:
            op = less if isinstance(less, Op) else Op(transform=less)
            if op.combine is not None or op.op != "sum" or op.identity is not None:
                raise ValueError("an Op for a comparator has it in `transform`, and no operator")
            self.params, structs = op.params, Structs()
            layouts = (structs.name("item", key.struct), structs.name("ups_parameters", op.params))
            code = (op.transform, structs.before(op.source), *layouts)
        elif key.number == STRUCT:
            raise TypeError("structs have no order of their own; give one as `less`")
        capacity = 1 if captured else 0
        self.plan = _core.plan_merge(device(gpu), sorts, key.in_c(), *desc, capacity, *code)
        self.capacity = self.plan.describe()[2]


class Rows(NamedTuple):
    """The inputs' keys, or their values: arrays whose items lie along axis 0."""

    model: Any
    arrays: list[Array]
    of: ItemType
    tail: tuple[int, ...]


def _typed(x: Any, other: Any) -> Any:
    """An empty list has no dtype of its own, and takes that of the other input."""
    is_empty_list = isinstance(x, list | tuple) and not x
    if is_empty_list and isinstance(other, list | tuple | np.ndarray):
        return np.atleast_1d(other)[:0]
    return x


def _rows(name: str, given: Sequence[Any], library: Library, source: Array) -> Rows:
    given = list(map(_typed, given, reversed(given)))
    arrays = [_calls.take_beside(name, x, library, source) for x in given]
    kinds = {(ItemType(x.type, _calls.struct_to_move(x)), x.shape[1:]) for x in arrays}
    if len(kinds) > 1:
        raise TypeError(f"the {name} must have one dtype, and one shape after their lengths")
    return Rows(given[0], arrays, *kinds.pop())


class Call:
    """Reads the inputs, and holds what the steps after that share."""

    def __init__(self, inputs: Sequence[Any], less: str | Op | None, descending: bool) -> None:
        if not (less is None or isinstance(less, str | Op)):
            raise TypeError("`less` must be C text, or an Op whose `transform` is")
        self.library, self.source = take(inputs[0])
        self.keys = _rows("keys", inputs, self.library, self.source)
        items = [_calls.as_structs(library_of(x.owner), x, less) for x in self.keys.arrays]
        self.items = [array for array, _ in items]
        if any(len(array.shape) != 1 for array in self.items):
            raise ValueError("keys must have one dimension; an Op's `item` makes structs of rows")
        self.size = sum(array.size for array in self.items)
        key = ItemType(self.items[0].type, items[0][1])
        if self.keys.of.struct is not None:
            self.keys = self.keys._replace(of=key)  # In native byte order.
        self.request = (self.source.gpu, len(inputs) == 1, key, less, bool(descending))

    def recipe(self, *values: int, plan: Plan | None = None, counted: bool = False) -> MergeRecipe:
        """`values` are the bytes of one, and the type of an index."""
        return recipe_for(MergeRecipe, (*self.request, *values), self.source, plan, counted)

    def values(self, given: Sequence[Any]) -> Rows:
        rows = _rows("values", given, self.library, self.source)
        if [x.shape[:1] for x in rows.arrays] != [x.shape for x in self.items]:
            raise ValueError("`values` must be as long as their keys")
        return rows

    def indices(self, dtype: Any, out: Any) -> Rows:
        return Rows(self.keys.model, [], _calls.index_type(self.library, dtype, out), ())

    def _output(self, rows: Rows, out: Any) -> Array:
        shape = (self.size, *rows.tail)
        if out is None:
            library = library_of(rows.model)
            return library.new((rows.arrays or self.keys.arrays)[0], shape, library.dtype(rows.of))
        return _calls.result_for(out, self.library, self.source, shape, rows.of)

    def run(
        self,
        second: Rows | None,
        outs: Sequence[Any],
        counts: Sequence[Any],
        params: Any,
        check: bool,
        plan: Plan | None,
        gives_keys: bool = True,
    ) -> list[Any]:
        """Gives the keys, and then `second`, which are values or indices."""
        library, source = self.library, self.source
        moved = second.arrays if second else []
        value_bytes = moved[0].itemsize * math.prod(moved[0].shape[1:]) if moved else 0
        index_type = second.of.number if second and not moved else 0
        counted = any(count is not None for count in counts)
        recipe = self.recipe(value_bytes, index_type, plan=plan, counted=counted)
        if params is not None:
            if recipe.params is None:
                raise ValueError("`params=` needs an Op that was given the dtype of its `params`")
            params = _calls.scalar("params", params, item_type(recipe.params), 1, library, source)

        wanted = list(zip((self.keys if gives_keys else None, second), outs, strict=True))
        arrays = [rows and self._output(rows, out) for rows, out in wanted]
        args = [arrays[0], arrays[1] if value_bytes or index_type else None, params]
        args.append(_calls.workspace_for(library, source, recipe, self.size))
        for k, keys in enumerate(self.items):
            count_at = _calls.count_at(counts[k], library, source)
            args += [keys, moved[k] if value_bytes else None, count_at]
        run = _core.merge if len(self.items) > 1 else _core.merge_sort
        run(recipe.plan, source.stream, *args)
        _calls.settle(library, source, recipe.plan, check and counted)
        return [
            library_of(rows.model).result(array, rows.model) if out is None else out
            for (rows, out), array in zip(wanted, arrays, strict=True)
            if rows and array
        ]


def call_for_sort(
    x: Any, less: Any, descending: bool, reverse_ties: bool, axis: Any, *others: Any
) -> Call:
    """`others` are the offsets and the bits."""
    if less is None:
        raise ValueError("`params=` are for a comparator, given as `less`")
    if axis not in (0, -1, None) or any(other is not None for other in others):
        raise ValueError("`less` sorts one whole list, with no other `axis`, `offsets` or `bits`")
    if reverse_ties:
        raise ValueError("`less` keeps equal items in their order, so it takes no `reverse_ties`")
    return Call((x,), less, descending)


def sort(call: Call, values: Any, out: Any, count: Any, *rest: Any) -> Any:
    if values is None:
        return call.run(None, (out, None), (count,), *rest)[0]
    return tuple(call.run(call.values((values,)), _calls.pair("out", out), (count,), *rest))


def argsort(call: Call, dtype: Any, out: Any, count: Any, *rest: Any) -> Any:
    *keys, indices = call.run(call.indices(dtype, out), (None, out), (count,), *rest)
    return (indices, *keys) if keys else indices


@shortcut()
def merge(
    a: Any,
    b: Any,
    *,
    descending: bool = False,
    less: str | Op | None = None,
    params: Any = None,
    values: tuple[Any, Any] | None = None,
    return_indices: bool = False,
    dtype: Any = None,
    out: Any = None,
    counts: tuple[Any, Any] | None = None,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """The items of two sorted arrays, in order. Among equal ones, those of `a` come first.

    Args:
        a, b: One-dimensional arrays of one dtype, each in the order of `sort`. That is not checked:
            in any other order, the result is some permutation of their items.
        descending: Both are sorted with the largest first, as the result is.
        less: A comparator that gives the order, as for `sort`; `params` are its parameters.
        values: A pair of arrays, whose items move with the keys.
        return_indices: Also give each item's index in `a` followed by `b`.
        dtype: That of the indices: a 32- or 64-bit integer. By default that of `out`, or int64.
        out: A contiguous array that overlaps no input; with values or indices, a pair of them.
        counts: Merge only so many items of each, and leave the rest of the result unset. Either may
            be None, or a 64-bit integer on the device, which is read when the work runs.

    The other arguments are those of `sort`.

    Returns:
        An array of the same library, device and dtype as `a`, or that and the values or indices.

    Example:
        >>> merge([1, 4], [2, 4, 5])
        array([1, 2, 4, 4, 5])
    """
    if return_indices and values is not None:
        raise ValueError("give `values` or `return_indices`, not both")
    if dtype is not None and not return_indices:
        raise TypeError("`dtype` is that of indices; items keep theirs")
    call = Call((a, b), less, descending)
    rest = (_calls.pair("counts", counts), params, check, plan)
    if values is None and not return_indices:
        return call.run(None, (out, None), *rest)[0]
    outs = _calls.pair("out", out)
    if values is None:
        return tuple(call.run(call.indices(dtype, outs[1]), outs, *rest))
    return tuple(call.run(call.values(_calls.pair("values", values)), outs, *rest))
