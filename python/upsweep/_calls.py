"""The arguments and steps that calls share."""

import functools
import operator
from typing import Any

import numpy as np

from . import _core
from ._convert import encoded
from ._core import Array, Plan
from ._devices import CPU, device
from ._libraries import Library, library_of, take
from ._op import Op
from ._plans import AnyRecipe, capture_id
from ._recipes import Recipe
from ._types import I32, I64, NAMES, STRUCT, U8, U32, U64, Dtype, ItemType, carrier_of, item_type

MOST_COMPONENTS = 16


def _grouped(array: Array, op: object) -> tuple[Array, Dtype | None]:
    if array.type == STRUCT:
        return array, array.owner.dtype
    if not isinstance(op, Op) or op.item is None:
        return array, None
    size = op.item.itemsize
    if not array.shape or array.shape[-1] * array.itemsize != size:
        raise ValueError(f"the last axis of shape {array.shape} is not one item of {size} bytes")
    if array.type not in (U8, carrier_of(op.item).number):
        raise TypeError(
            f"items of {op.item} are read from {carrier_of(op.item)}, not {NAMES[array.type]}"
        )
    return array.cast(STRUCT, size, array.shape[:-1], array.owner), op.item


def as_structs(library: Library, array: Array, op: object) -> tuple[Array, Dtype | None]:
    """An input as the structs that it, or the Op's `item`, says it holds."""
    if array.type == STRUCT and array.gpu == CPU:
        dtype = array.owner.dtype
        if array.address % 8 or dtype != dtype.newbyteorder("="):
            array = library.view(library.compact(array.owner))
    return _grouped(array, op)


def check_beside(name: str, library: Library, source: Array, owner: Library, array: Array) -> None:
    if array.gpu != source.gpu:
        raise ValueError(f"`{name}` is not on the same device as the input")
    if array.gpu != CPU and type(owner) is not type(library):
        raise TypeError(f"on a GPU, `{name}` must be from the same array library as the input")


def take_beside(name: str, value: Any, library: Library, source: Array) -> Array:
    is_empty_list = isinstance(value, list | tuple) and not value  # NumPy would say floats.
    owner, array = take(np.empty(0, np.int64) if is_empty_list else value)
    check_beside(name, library, source, owner, array)
    return array


def struct_to_move(source: Array) -> Dtype | None:
    """The structured dtype, if any, of items that are copied as bytes."""
    struct: Dtype | None = source.owner.dtype if source.type == STRUCT else None
    if struct is not None and struct.hasobject:
        raise TypeError("items that hold Python objects cannot be moved as bytes")
    return struct


def second_input(other: Any, library: Library, source: Array, op: object, struct: Any) -> Array:
    owner, array = take(other)
    check_beside("other", library, source, owner, array)
    array, its_struct = as_structs(owner, array, op)
    if (array.type, its_struct) != (source.type, struct):
        raise TypeError("`other` must have the same dtype as `x`")
    if array.shape != source.shape:
        raise ValueError(f"`other` has shape {array.shape}, and `x` has {source.shape}")
    return array


def given_out(
    out: Any, library: Library, source: Array, op: object, shape: tuple[int, ...], dtype: Any
) -> tuple[Array, Any]:
    """The memory of `out`, and the result's dtype, which is that of `out`."""
    owner = library_of(out)
    owner.prepare_out(out)
    array = owner.view(out)
    check_beside("out", library, source, owner, array)
    if not array.writable:
        raise ValueError("`out` is read-only")
    if not array.plain:
        raise ValueError(
            "`out` must be contiguous, aligned, in native byte order and of a known type"
        )
    array, struct = _grouped(array, op if len(array.shape) > len(shape) else None)
    if array.shape != shape:
        raise ValueError(f"`out` has shape {array.shape}, and the result has {shape}")
    has = NAMES[array.type] if struct is None else struct
    if dtype is not None and item_type(dtype) != item_type(has):
        raise TypeError(f"`out` has dtype {has}, where the result has {dtype}")
    return array, has


def new(library: Library, like: Array, shape: tuple[int, ...], number: int) -> Array:
    return library.new(like, shape, library.dtype(ItemType(number)))


def result_for(
    out: Any, library: Library, like: Array, shape: tuple[int, ...], of: ItemType
) -> Array:
    """A result whose type is settled: the memory of `out`, or else a new array."""
    if out is None:
        return library.new(like, shape, library.dtype(of))
    array, dtype = given_out(out, library, like, None, shape, None)
    if item_type(dtype) != of:
        raise TypeError(f"`out` has dtype {dtype}, where the result has {of}")
    return array


def pair(name: str, given: Any) -> tuple[Any, Any]:
    """An argument that is None, or a tuple of two."""
    if not (given is None or (isinstance(given, tuple) and len(given) == 2)):
        raise TypeError(f"here `{name}` must be a tuple of two")
    return given or (None, None)


def index_type(library: Library, dtype: Any, out: Any = None) -> ItemType:
    """That of indices, offsets or lengths: as given, else as in `out`, else the library's usual."""
    dtype = getattr(out, "dtype", None) if dtype is None else dtype
    wanted = library.usual(ItemType(I64)) if dtype is None else item_type(dtype)
    if not I32 <= wanted.number <= U64:
        raise TypeError(f"indices, offsets and lengths are 32- or 64-bit integers, not {wanted}")
    library.require(wanted)
    return wanted


def length_of(out: Any, axis: int = 0) -> int:
    shape = library_of(out).view(out).shape
    return shape[axis] if len(shape) > axis else 0


def new_result(
    library: Library, source: Array, recipe: Recipe, shape: tuple[int, ...], to_host: bool
) -> Array:
    if to_host:
        return library.host.new(source, shape, recipe.out_type.on_host())
    return library.new(source, shape + recipe.tail, recipe.dtype)


def scalar(name: str, value: Any, of: ItemType, count: int, library: Library, x: Array) -> Array:
    """`count` values, left where they are if that is a GPU, and otherwise converted."""
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        owner, array = take(value)
        if array.gpu != CPU:
            check_beside(name, library, x, owner, array)
            if of.struct is not None:
                fits = array.size * array.itemsize == of.struct.itemsize
            else:
                same = array.type == of.number or (array.type, of.number) == (I64, U64)
                fits = same and array.size == count
            if not fits:
                raise TypeError(f"on a GPU, `{name}` must hold exactly {count} of type {of}")
            return array
    return encoded(name, value, of, count)


@functools.cache
def _widening(gpu: int, number: int) -> Plan:
    desc = {"out_type": I64, "accumulator": 0, "op": 0, "components": 1, "capacity": 1}
    return _core.plan_fold(device(gpu), False, cut=(-1, 0), type=number, **desc)


def _widened(owner: Library, count: Array, library: Library, source: Array) -> Array:
    """A 32-bit count on a GPU, which is all that JAX has by default, as 64 bits there."""
    check_beside("count", library, source, owner, count)
    if count.size != 1:
        raise TypeError(f"`count` must be one number, not {count.size}")
    wide = new(library, source, (), I64)
    _core.scan(_widening(source.gpu, count.type), source.stream, 1, count, wide)
    return wide


def count_at(count: Any, library: Library, source: Array) -> Array | None:
    if count is None:
        return None
    if not hasattr(count, "__dlpack__"):
        count = operator.index(count)
    elif source.gpu != CPU and (given := take(count))[1].gpu != CPU and given[1].type in (I32, U32):
        return _widened(*given, library, source)
    return scalar("count", count, ItemType(U64), 1, library, source)


def scalars(
    library: Library, source: Array, recipe: Recipe, components: int, *given: Any
) -> tuple[Array | None, ...]:
    """The initial value, the count and the parameters."""
    initial, count, params = given
    if params is not None and recipe.params is None:
        raise ValueError("`params=` needs an Op that was given the dtype of its `params`")
    if initial is not None:
        initial = scalar("initial", initial, recipe.out_type, components, library, source)
    count = count_at(count, library, source)
    if params is not None:
        params = scalar("params", params, item_type(recipe.params), 1, library, source)
    return initial, count, params


def scratch(library: Library, like: Array, size: int) -> Array | None:
    """A trace cannot tell whether the size is 0, and an empty array serves as well as None."""
    return None if type(size) is int and size == 0 else new(library, like, (size,), U8)


def workspace_for(library: Library, source: Array, recipe: AnyRecipe, items: int) -> Array | None:
    """Scratch past the plan's own comes from the array library, which so sees all that we use."""
    if items <= recipe.capacity:
        return None
    return scratch(library, source, _core.workspace_size(recipe.plan, source.stream, items))


def settle(library: Library, source: Array, plan: Plan, checks: bool) -> None:
    """Waits for a GPU where a fault is to be raised, or the library cannot order our stream."""
    if source.gpu == CPU:
        return
    if checks and not capture_id(source):
        _core.check(plan, source.stream)
    elif library.waits:
        device(source.gpu).wait(source.stream)
