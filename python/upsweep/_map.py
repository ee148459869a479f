"""Maps."""

from typing import Any

import numpy as np

from . import _calls, _core
from ._core import Array
from ._devices import CPU
from ._libraries import Library, library_of, take
from ._map_recipe import MapRecipe, Operand
from ._plans import Plan, recipe_for
from ._shortcuts import shortcut
from ._tape import class_of
from ._types import ItemType, item_type

_PYTHON_NUMBERS = (bool, int, float)


def _take(name: str, value: Any) -> tuple[Library, Array]:
    try:
        return take(np.int64(value) if type(value) is int else value)
    except OverflowError:
        raise ValueError(f"`{name}` does not fit an int64_t; pass a np.uint64 or a float") from None
    except TypeError as error:
        raise TypeError(f"`{name}`: {error}") from error


def _model(taken: dict[str, tuple[Library, Array]], out: Any) -> tuple[Library, Array]:
    """The array whose library, device and shape the result has."""
    for library, array in taken.values():
        if array.shape:
            return library, array
    if out is None:
        raise ValueError("a map needs an array among its operands, or `out`")
    return library_of(out), library_of(out).view(out)


def _read(
    source: str, operands: dict[str, Any], out: Any
) -> tuple[Library, Array, list[Array], tuple[Operand, ...]]:
    if not isinstance(source, str):
        raise TypeError("`source` is for C text; give this operand another name")
    taken = {name: _take(name, value) for name, value in operands.items()}
    library, model = _model(taken, out)
    arrays, described = [], []
    for name, (owner, given) in taken.items():
        if given.shape or given.gpu != CPU:
            _calls.check_beside(name, library, model, owner, given)
        if given.shape and given.shape != model.shape:
            raise ValueError(f"`{name}` has shape {given.shape}, and the result has {model.shape}")
        array, struct = _calls.as_structs(owner, given, None)
        arrays.append(array)
        weak = class_of(operands[name]) in _PYTHON_NUMBERS
        described.append(Operand(name, ItemType(array.type, struct), not array.shape, weak))
    return library, model, arrays, tuple(described)


@shortcut()
def map(
    expression: str,
    /,
    *,
    dtype: Any = None,
    out: Any = None,
    source: str = "",
    count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
    **operands: Any,
) -> Any:
    """An expression in C text, item by item, in one pass over its arrays.

    Args:
        expression: In the operands' names and the flat index `i`, a uint64_t. C's rules apply.
        dtype: The result's. By default that of `out`, or NumPy's for the sum of the operands.
        out: A contiguous array to write to. It may be an operand.
        source: Functions and types for the expression. The structured type of an operand `p` is
            declared as `p_type`, and a structured result's as `result`.
        operands: Arrays of one shape, and scalars: numbers, or arrays of no dimensions on the host
            or the device. A Python float is a double and an int an int64_t. A new value compiles
            nothing. No operand can be named `i`, or like another argument.

    The other arguments are those of `scan`.

    Returns:
        An array of the same library, device and shape as the first array operand.

    Example:
        >>> map("a * x + y", a=2, x=[1, 2], y=[10, 20])
        array([12, 24])
    """
    library, model, arrays, described = _read(source, operands, out)
    target = None
    if out is not None:
        target, dtype = _calls.given_out(out, library, model, None, model.shape, dtype)
    wanted = None if dtype is None else item_type(dtype)
    request = (library, library.mode, model.gpu, expression, source, described, wanted)
    recipe = recipe_for(MapRecipe, request, model, plan, count is not None)
    result = target or library.new(model, model.shape, recipe.dtype)
    count_at = _calls.count_at(count, library, model)

    _core.map(recipe.plan, model.stream, model.size, result, count_at, *arrays)
    _calls.settle(library, model, recipe.plan, check and count is not None)
    return library.result(result, model.owner) if out is None else out
