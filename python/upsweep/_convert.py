"""Conversions on the host, which a shortcut can repeat."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from ._core import Array
from ._libraries import NUMPY
from ._tape import StandIn
from ._types import BF16, F16, F64, I64, SIZES, STRUCT, U8, U64, ItemType, carrier_of, item_type


def _through(convert: Callable[[Any], Any], value: Any, number: int) -> Array:
    """`convert` gives a compact NumPy array."""
    if type(value) is StandIn:
        return cast(Array, value.copied(convert, None, number, SIZES.get(number, 0)))
    return NUMPY.view(convert(value))


def _cast(dtype: Any, value: Any) -> Any:
    return np.asarray(value).astype(dtype, order="C")


def _cast_exactly(dtype: Any, wide: Any, refusal: tuple[type, str], value: Any) -> Any:
    given = np.asarray(value)
    with np.errstate(all="ignore"):
        made = given.astype(dtype, order="C")
    a, b = (made.astype(wide), given.astype(wide)) if wide else (made, given)
    if np.count_nonzero(a != b) and not np.array_equal(a, b, equal_nan=True):
        raise refusal[0](refusal[1])
    return made


def converted(array: Array, number: int, refusal: tuple[type, str] | None = None) -> Array:
    """Its numbers as that type. If one would change, any `refusal` is raised, with its message."""
    dtype, types = ItemType(number).on_host(), {array.type, number}
    if refusal is None:
        return _through(partial(_cast, dtype), array.owner, number)
    has_float = any(F16 <= it <= F64 for it in types)
    wide = np.longdouble if has_float and types & {I64, U64} else None
    return _through(partial(_cast_exactly, dtype, wide, refusal), array.owner, number)


def _encode(name: str, of: ItemType, count: int, value: Any) -> Any:
    if of.struct is None:
        if hasattr(value, "tolist"):
            value = value.tolist()  # NumPy checks the range of Python's numbers only.
    else:
        if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
            value = np.from_dlpack(value)
        if isinstance(value, np.ndarray) and value.dtype.names is None:
            is_struct = value.nbytes == of.struct.itemsize
            if not is_struct or item_type(value.dtype) not in (ItemType(U8), carrier_of(of.struct)):
                raise TypeError(f"`{name}` must be a tuple, or an array that holds one {of}")
            value = np.frombuffer(value.astype(value.dtype.newbyteorder("=")).tobytes(), of.struct)
    try:
        values = of.encode(value)
    except OverflowError as error:
        raise ValueError(f"`{name}` does not fit {of}: {error}") from error
    if values.size not in (1, count):
        raise ValueError(f"`{name}` has {values.size} values, where {count} are needed")
    return values.repeat(count // values.size)


def encoded(name: str, value: Any, of: ItemType, count: int) -> Array:
    """`count` values of that type, from one or as many."""
    is_plain = count == 1 and of.number not in (BF16, STRUCT)
    if is_plain and type(value) is StandIn and value.kind in (int, float):
        # The quickest way. If it fails, the function runs, and words the problem.
        return _through(partial(np.array, dtype=of.on_host()), value, of.number)
    return _through(partial(_encode, name, of, count), value, of.number)
