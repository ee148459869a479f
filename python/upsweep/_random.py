"""Random numbers that are defined by a seed and their index alone."""

import functools
import operator
from typing import Any

import numpy as np

from . import _calls, _core
from ._core import Array
from ._libraries import NUMPY, Library, library_of
from ._plans import PlainRecipe, recipe_for
from ._shortcuts import shortcut
from ._tape import Length, whole
from ._types import BOOL, F64, I64, NAMES, STRUCT, U32, U64, ItemType, item_type

BITS, UNIFORM, NORMAL = range(3)
_VARYING = ("shape", "seed", "first", "sequence")
_NOTHING = NUMPY.view(np.empty(0))


@functools.lru_cache(64)
def _type_for(library: Library, mode: object, dtype: Any, usual: int) -> tuple[int, Any]:
    """The result's type, by its number and as the library names it."""
    del mode
    of = library.usual(ItemType(usual)) if dtype is None else item_type(dtype)
    if of.number in (BOOL, STRUCT) or (of.number <= U64) != (usual <= U64):
        raise TypeError(f"these numbers are {'integers' if usual <= U64 else 'floats'}, not {of}")
    library.require(of)
    return of.number, library.dtype(of)


@functools.lru_cache(64)
def _params(number: int, first: float, second: float) -> Array:
    try:
        with np.errstate(over="ignore"):  # The plan refuses what is not finite.
            return NUMPY.view(np.array([first, second], NAMES[number]))
    except OverflowError as error:
        raise ValueError(f"the bounds do not fit {NAMES[number]}") from error


def _draw(
    distribution: int,
    usual: int,
    params: tuple[float, float] | None,
    shape: Any,
    seed: int,
    dtype: Any,
    first: int,
    sequence: Any,
    like: Any,
    out: Any,
) -> Any:
    model = like if out is None else out
    library = NUMPY if model is None else library_of(model)
    source = _NOTHING if model is None else library.view(model)
    if shape is None:
        shape = source.shape if model is not None else ()
    elif type(shape) in (int, Length) or not np.iterable(shape):
        shape = (whole(shape),)
    else:
        shape = tuple(map(whole, shape))
    if any(length < 0 for length in shape):
        raise ValueError(f"`shape` is {shape}, and no length may be negative")
    if out is not None:
        result, dtype = _calls.given_out(out, library, source, None, shape, dtype)
    number, dtype = _type_for(library, library.mode, dtype, usual)
    request = (_core.plan_random, source.gpu, number, distribution)
    plan = recipe_for(PlainRecipe, request, source, None, False).plan
    if out is None:
        result = library.new(source, shape, dtype)
    if type(sequence) not in (int, Length):
        sequence = _calls.scalar("sequence", sequence, ItemType(U64), 1, library, source)
    given = params and _params(number, *params)
    try:
        _core.random_fill(plan, source.stream, result, given, whole(seed), whole(first), sequence)
    except OverflowError as error:
        raise ValueError("`seed`, `first` and `sequence` must be from 0 to 2**64 - 1") from error
    if model is None:
        return library.result(result, None)
    _calls.settle(library, source, plan, False)
    return library.result(result, like) if out is None else out


@shortcut(*_VARYING)
def random_bits(
    shape: Any,
    seed: int,
    *,
    dtype: Any = None,
    first: int = 0,
    sequence: Any = 0,
    like: Any = None,
    out: Any = None,
) -> Any:
    """Integers of random bits, from Philox4x32-10. They are not for secrets.

    There is no state: the same arguments give the same numbers, on every device.

    Args:
        shape: Of the result. `None` stands for that of `out` or `like`.
        seed: From 0 to 2**64 - 1.
        dtype: Any integer type. By default that of `out`, or uint32.
        first: The index of the first number, so that a long array can be drawn in parts.
        sequence: One of the seed's 2**64 independent sequences. It may be a 64-bit integer on the
            device, which is read when the work runs.
        like: An array of the library and device that the result is to have. By default NumPy's.
        out: An array to write to.
    """
    return _draw(BITS, U32, None, shape, seed, dtype, first, sequence, like, out)


@shortcut(*_VARYING)
def random_integers(
    shape: Any,
    seed: int,
    low: int,
    high: int,
    *,
    dtype: Any = None,
    first: int = 0,
    sequence: Any = 0,
    like: Any = None,
    out: Any = None,
) -> Any:
    """32- or by default 64-bit integers from `low` to below `high`. See `random_bits`."""
    low, high = operator.index(low), operator.index(high)
    if high <= low:
        raise ValueError(f"there is no integer from {low} to below {high}")
    return _draw(UNIFORM, I64, (low, high - 1), shape, seed, dtype, first, sequence, like, out)


@shortcut(*_VARYING)
def random_uniform(
    shape: Any,
    seed: int,
    low: float = 0.0,
    high: float = 1.0,
    *,
    dtype: Any = None,
    first: int = 0,
    sequence: Any = 0,
    like: Any = None,
    out: Any = None,
) -> Any:
    """float32 or by default float64 numbers from `low` to below `high`. See `random_bits`."""
    bounds = (float(low), float(high))
    return _draw(UNIFORM, F64, bounds, shape, seed, dtype, first, sequence, like, out)


@shortcut(*_VARYING)
def random_normal(
    shape: Any,
    seed: int,
    mean: float = 0.0,
    deviation: float = 1.0,
    *,
    dtype: Any = None,
    first: int = 0,
    sequence: Any = 0,
    like: Any = None,
    out: Any = None,
) -> Any:
    """float32 or by default float64 numbers of a normal distribution. See `random_bits`."""
    law = (float(mean), float(deviation))
    return _draw(NORMAL, F64, law, shape, seed, dtype, first, sequence, like, out)
