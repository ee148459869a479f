"""The steps of a matrix's calls: converting their arrays, and running them."""

import sys
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _calls, _convert, _core, _map
from ._core import Array
from ._devices import CPU
from ._libraries import NUMPY, Library, take
from ._types import BF16, F32, F64, I8, I32, I64, NAMES, STRUCT, U32, U64, ItemType, item_type

Edge: TypeAlias = str | tuple[str, str]

EDGES = ("clamp", "border", "wrap", "mirror")
FILTERS = ("bilinear", "nearest", "hardware")
FETCH = object()  # In place of a filter.


class Storage(NamedTuple):
    """A C matrix whose shape never changes, so no thread can change it under another's call."""

    plan: _core.Plan
    shape: tuple[int, int]
    type: int
    gpu: int


def number_in(names: tuple[str, ...], name: object) -> int:
    if name not in names:
        raise ValueError(f"{name!r} is not one of {', '.join(names)}")
    return names.index(name)


def edge_numbers(edge: Edge) -> tuple[int, int]:
    of_rows, of_columns = (edge, edge) if isinstance(edge, str) else edge
    return number_in(EDGES, of_rows), number_in(EDGES, of_columns)


def real_type(library: Library, *numbers: int) -> int:
    """The float that NumPy would compute with these types in."""
    is_wide = any(number == F64 or I32 <= number <= U64 for number in numbers)
    return library.usual(ItemType(F64 if is_wide else F32)).number


def converted(library: Library, array: Array, number: int) -> Array:
    if array.type == number:
        return array
    if array.gpu == CPU and array.type != BF16:
        return _convert.converted(array, number)
    return take(_map.map("x", x=array.owner, dtype=NAMES[number]))[1]


def _take(storage: Storage, name: str, value: Any) -> tuple[Library, Array]:
    library, array = take(value)
    if array.gpu != storage.gpu:
        raise ValueError(f"`{name}` is not on the same device as the matrix")
    if array.type == STRUCT:
        raise TypeError(f"`{name}` must be numbers, not structs")
    return library, array


def _broadcast(library: Library, array: Array, shape: tuple[int, ...]) -> Array:
    if array.shape == shape:
        return array
    owner = array.owner
    if array.gpu == CPU:
        return take(np.broadcast_to(np.asarray(owner), shape))[1]
    module = sys.modules.get(library.kind.__module__.partition(".")[0])
    functions: Any = module if hasattr(module, "broadcast_to") else owner.__array_namespace__()
    return take(functions.broadcast_to(owner, shape))[1]


def _coordinate_type(library: Library, fetches: bool, *arrays: Array) -> int:
    numbers = {array.type for array in arrays if array.size}
    if not fetches:
        return real_type(library, *numbers)
    if not all(I8 <= number < U64 for number in numbers):
        raise TypeError("a fetch takes integers that fit int64; `sample` takes other numbers")
    return library.usual(ItemType(I64)).number if numbers & {U32, I64} else I32


def look_up(
    storage: Storage,
    rows: Any,
    columns: Any,
    filter: object,
    edge: Edge,
    border: float,
    dtype: Any,
    out: Any,
    count: Any,
    check: bool,
) -> Any:
    """Samples, or fetches."""
    library, like = _take(storage, "rows", rows)
    other, second = _take(storage, "columns", columns)
    first, model = like, rows
    if like.gpu != CPU:
        _calls.check_beside("columns", library, like, other, second)
    elif not hasattr(rows, "__dlpack__"):
        library, like, model = other, second, columns
    shape = first.shape
    if second.shape != shape:
        shape = np.broadcast_shapes(shape, second.shape)
    given = _coordinate_type(library, filter is FETCH, first, second)
    first, second = (
        _broadcast(library, converted(library, it, given), shape) for it in (first, second)
    )

    number = storage.type if filter is FETCH else real_type(library, storage.type)
    if filter is not FETCH and (dtype is not None or out is not None):
        number = take(out)[1].type if dtype is None else item_type(dtype).number
        if number not in (F32, F64):
            raise TypeError("samples are float32 or float64")
    library.require(ItemType(number))
    result = _calls.result_for(out, library, like, shape, ItemType(number))
    settings = (
        given,
        *((0, 0) if filter is FETCH else (number, number_in(FILTERS, filter))),
        *edge_numbers(edge),
        NUMPY.view(np.array(float(border))),
    )
    count_at = _calls.count_at(count, library, like)
    _core.matrix_look_up(storage.plan, like.stream, result, first, second, *settings, count_at)
    _calls.settle(library, like, storage.plan, check and count is not None)
    return library.result(result, model) if out is None else out


def multiply(storage: Storage, x: Any, transpose: bool, alpha: Any, beta: Any, out: Any) -> Any:
    library, like = _take(storage, "x", x)
    outputs, depth = storage.shape[::-1] if transpose else storage.shape
    if like.shape != (depth,):
        raise ValueError(f"`x` has shape {like.shape}, and the product needs {(depth,)}")
    if beta is not None and out is None:
        raise ValueError("`beta` scales what `out` holds, so it needs `out`")
    number = real_type(library, storage.type, like.type)
    if out is not None and take(out)[1].type in (F32, F64):
        number = take(out)[1].type
    result = _calls.result_for(out, library, like, (outputs,), ItemType(number))
    factors = (
        None if it is None else _calls.scalar(name, it, ItemType(number), 1, library, like)
        for name, it in (("alpha", alpha), ("beta", beta))
    )
    vector = converted(library, like, number)
    _core.matrix_multiply(storage.plan, like.stream, result, vector, number, transpose, *factors)
    _calls.settle(library, like, storage.plan, False)
    return library.result(result, x) if out is None else out


def stored_type(library: Library, number: int) -> int:
    """A float stands in for the types that a matrix cannot hold."""
    if number == STRUCT:
        raise TypeError("a matrix holds numbers, not structs")
    return real_type(library, number) if I64 <= number <= BF16 or number > F64 else number
