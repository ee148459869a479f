"""Calls that move the rows of an array, and find out how many their result has."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from . import _calls, _core
from ._core import Array
from ._devices import device
from ._libraries import Library, take
from ._op import Op
from ._plans import Plan, capture_id, recipe_for
from ._recipes import Recipe, describe_code
from ._types import BOOL, I64, STRUCT, U8, U64, Dtype, ItemType, has_padding, item_type

_RUNS = {
    "select": _core.select_items,
    "partition": _core.partition,
    "unique": _core.unique,
    "run_length_encode": _core.run_length_encode,
    "run_length_decode": _core.run_length_decode,
}


class Request(NamedTuple):
    """All that a plan depends on. Calls pass it around as a plain tuple, which is quicker."""

    kind: str
    library: Library
    mode: object
    gpu: int
    type: int
    struct: Dtype | None
    row: tuple[int, ...]
    second: int | str | Op | None  # The type of the flags or lengths that are read, or a predicate.
    counts: bool  # Indices or lengths are written.
    dtype: ItemType | None  # Theirs.
    reverse: bool


class RowsRecipe:
    """A plan, with the row shape and dtype of each of its results."""

    __slots__ = ("__weakref__", "capacity", "outputs", "params", "plan", "run")

    def __init__(self, fields: tuple[Any, ...], captured: bool = False) -> None:
        request = Request(*fields)
        library, given = request.library, ItemType(request.type, request.struct)
        counter = self._counter(request)
        self.outputs: list[tuple[tuple[int, ...], ItemType, Any]] = []
        if counter is None or request.kind == "run_length_encode":
            self.outputs.append((request.row, given, library.dtype(given)))
        if counter is not None:
            self.outputs.append(((), counter, library.dtype(counter)))

        if request.kind in ("unique", "run_length_encode") and has_padding(given.struct):
            raise TypeError(
                f"{given} has padding, whose bytes would be compared too; use "
                "numpy.lib.recfunctions.repack_fields"
            )
        values = math.prod(request.row) * (given.struct.itemsize if given.struct else 1)
        if values == 0:
            raise ValueError(f"rows of shape {request.row} hold no values")
        desc: dict[str, Any] = {
            "type": U8 if given.struct else given.in_c(),
            "components": values,
            "capacity": 1 if captured else 0,
        }
        self.params: Dtype | None = None
        written = counter.number if counter else 0
        if request.kind in ("select", "partition"):
            desc |= self._marking(request, given) | {
                "index_type": written,
                "reverse": request.reverse,
            }
            self.plan = _core.plan_select(device(request.gpu), request.kind == "partition", **desc)
        else:
            length = written or cast(int, request.second or 0)
            self.plan = _core.plan_runs(device(request.gpu), request.kind, *desc.values(), length)
        self.capacity = self.plan.describe()[2]
        self.run: Callable[..., int] = _RUNS[request.kind]

    @staticmethod
    def _counter(request: Request) -> ItemType | None:
        if not request.counts:
            if request.dtype is not None:
                raise TypeError("`dtype` is that of indices; items keep theirs")
            return None
        return _calls.index_type(request.library, request.dtype and str(request.dtype))

    def _marking(self, request: Request, given: ItemType) -> dict[str, Any]:
        if isinstance(request.second, int):
            if U64 < request.second != BOOL:
                raise TypeError("flags must be booleans or integers; or give a predicate")
            return {"flag_type": ItemType(request.second).in_c()}
        text = cast(str | Op, request.second)
        self.params = text.params if isinstance(text, Op) else None
        code = describe_row_code("a predicate", text, given, request.row)
        return code | {"components": 1, "flag_type": 0}


def describe_row_code(
    name: str, text: str | Op, given: ItemType, row: tuple[int, ...]
) -> dict[str, Any]:
    """A descriptor's type and code, for C text that judges each item."""
    op = text if isinstance(text, Op) else Op(transform=text)
    if op.combine is not None or op.op != "sum" or op.identity is not None:
        raise ValueError(f"an Op for {name} has it in `transform`, and no operator")
    seen = ItemType(STRUCT, op.item) if op.item is not None and given.struct is None else given
    if len(row) != (seen.number != given.number):
        raise ValueError(f"{name} needs one dimension; an Op's `item` makes structs of rows")
    code = describe_code(op, seen, ItemType(BOOL))
    del code["result"]
    return code | {"type": seen.in_c()}


def take_rows(x: Any) -> tuple[Library, Array]:
    library, source = take(x)
    if not source.shape:
        raise ValueError("`x` must have at least one dimension")
    return library, source


def one_for_each_row(name: str, values: Any, library: Library, source: Array) -> Array:
    array = _calls.take_beside(name, values, library, source)
    if array.shape != source.shape[:1]:
        raise ValueError(f"`{name}` has shape {array.shape}, and `x` has {source.shape[0]} items")
    return array


class Call:
    """One call's plan and inputs. It may run twice: to count, and to write."""

    __slots__ = ("checks", "inputs", "library", "recipe", "source")

    def __init__(
        self,
        kind: str,
        library: Library,
        source: Array,
        second: Array | str | Op | None,
        *,
        count: Any = None,
        check: bool = True,
        plan: Plan | None = None,
        counts: bool = False,
        dtype: Any = None,
        reverse: bool = False,
        params: Any = None,
    ) -> None:
        array = None if isinstance(second, str | Op) else second
        if array is None and second is not None:
            source = _calls.as_structs(library, source, None)[0]
            _calls.as_structs(library, source, second)
        struct = _calls.struct_to_move(source)
        what = (source.type, struct, source.shape[1:], array.type if array else second)
        dtype = None if dtype is None else item_type(dtype)
        request = (kind, library, library.mode, source.gpu, *what, counts, dtype, bool(reverse))
        may_fault = count is not None or kind == "run_length_decode"
        self.recipe = recipe = recipe_for(RowsRecipe, request, source, plan, may_fault)
        self.library, self.source, self.checks = library, source, check and may_fault

        items = source.shape[0]
        if count is not None or params is not None:
            _, count, params = _calls.scalars(
                library, source, cast(Recipe, recipe), 1, None, count, params
            )
        scratch = _calls.workspace_for(library, source, recipe, items)
        self.inputs = (recipe.plan, source.stream, items, source, array, scratch, count, params)

    def new(self, length: int) -> list[Array]:
        return [
            self.library.new(self.source, (length, *row), dtype)
            for row, _, dtype in self.recipe.outputs
        ]

    def given(self, outs: tuple[Any, ...]) -> list[Array]:
        """The memory of the caller's results, which share any length."""
        length = _calls.length_of(outs[0])
        return [
            _calls.result_for(out, self.library, self.source, (length, *row), of)
            for out, (row, of, _) in zip(outs, self.recipe.outputs, strict=True)
        ]

    def exact(self, x: Any, outs: tuple[Any, ...] | None, most: int | None) -> list[Any]:
        """Results of the length found, which is at `most` that, if it is known."""
        run, library = self.recipe.run, self.library
        if capture_id(self.source):
            raise ValueError("an exact length takes a wait, which no graph can; pass trim=False")
        if outs is None:
            found = run(*self.inputs, True)
            results = self.new(found)
            run(*self.inputs, None, found, *results)
        else:
            results = self.given(outs)
            room = results[0].shape[0]
            if most is not None and room < most and room < (found := run(*self.inputs, True)):
                raise ValueError(f"`out` has room for {room} items, and the result has {found}")
            found = run(*self.inputs, True, room, *results)
        _calls.settle(library, self.source, self.recipe.plan, False)
        if outs is None:
            return [library.result(result, x) for result in results]
        return [out[:found] for out in outs]

    def whole(self, x: Any, outs: tuple[Any, ...] | None, length: int) -> list[Any]:
        """Results of that length, or that of `outs`, and then the number found, with no wait."""
        library = self.library
        results = self.new(length) if outs is None else self.given(outs)
        found = _calls.new(library, self.source, (), I64)
        self.recipe.run(*self.inputs, found, results[0].shape[0], *results)
        _calls.settle(library, self.source, self.recipe.plan, self.checks)
        made = [library.result(result, x) for result in results] if outs is None else outs
        return [*made, library.result(found, x)]

    def finish(self, x: Any, outs: tuple[Any, ...] | None, trim: bool) -> Any:
        """The results of a call that gives no more items than it takes."""
        items = self.source.shape[0]
        results = self.exact(x, outs, items) if trim else self.whole(x, outs, items)
        return results[0] if len(results) == 1 else tuple(results)
