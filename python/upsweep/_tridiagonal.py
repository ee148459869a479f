"""Batches of tridiagonal systems."""

import math
from typing import Any

from . import _calls, _core
from ._convert import converted
from ._core import Array
from ._devices import CPU
from ._libraries import Library, take
from ._plans import PlainRecipe, Plan, recipe_for
from ._shortcuts import shortcut
from ._types import BF16, BOOL, F32, F64, NAMES, STRUCT, ItemType


def _of_one_type(arrays: list[Array]) -> list[Array]:
    """On the host, any other mix of numbers becomes float64."""
    types = {array.type for array in arrays}
    if types in ({F32}, {F64}):
        return arrays
    if arrays[0].gpu != CPU or types & {BF16, STRUCT}:
        names = " and ".join(sorted(NAMES.get(it, "structs") for it in types))
        raise TypeError(f"the arrays must all be float32 or all float64, not {names}")
    return [array if array.type == F64 else converted(array, F64) for array in arrays]


def _read(lower: Any, diagonal: Any, upper: Any, rhs: Any) -> tuple[Library, Array, list[Array]]:
    library, source = take(rhs)
    arrays = [
        _calls.take_beside("lower", lower, library, source),
        _calls.take_beside("diagonal", diagonal, library, source),
        _calls.take_beside("upper", upper, library, source),
        source,
    ]
    return library, source, _of_one_type(arrays)


@shortcut()
def tridiagonal(
    lower: Any,
    diagonal: Any,
    upper: Any,
    rhs: Any,
    *,
    axis: int = -1,
    out: Any = None,
    return_singular: bool = False,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """Solves `lower[i] * x[i - 1] + diagonal[i] * x[i] + upper[i] * x[i + 1] == rhs[i]` for `x`.

    Every answer's residual is checked, and a system is solved again with pivoting if it needs that.

    Args:
        lower: It has the shape of `rhs`, as do `diagonal` and `upper`; or all three are vectors
            that serve every system. The first `lower` and the last `upper` are ignored.
        rhs: All four are float32, or all float64. On the CPU, any other mix becomes float64.
        axis: That of `i`: the last or the first. The others number the systems.
        out: Gets the result. It must not overlap the other arrays.
        return_singular: Also give a bool for each system, in place of the error below.
        check: On a GPU, False spares the wait for that error, which a later call then raises.
        plan: As for `scan`.

    Returns:
        An array like `rhs`.

    Raises:
        ValueError: A system, which the message names, is not finite, or is singular at this
            precision.
    """
    library, source, arrays = _read(lower, diagonal, upper, rhs)
    shape = source.shape
    if not shape or axis not in (0, -1, len(shape) - 1, -len(shape)):
        raise ValueError(f"`axis` must be the first or the last of the shape {shape}, not {axis}")
    interleaved = axis not in (-1, len(shape) - 1)
    size, batch = shape[axis], shape[1:] if interleaved else shape[:-1]
    matrix = arrays[1].shape
    if matrix not in (shape, (size,)) or arrays[0].shape != matrix or arrays[2].shape != matrix:
        raise ValueError(
            f"the diagonals have shapes {arrays[0].shape}, {matrix} and {arrays[2].shape}; all "
            f"need the shape {shape}" + (f", or all ({size},)" if batch else "")
        )

    number = arrays[3].type
    request = (_core.plan_tridiagonal, source.gpu, number, interleaved)
    recipe = recipe_for(PlainRecipe, request, source, plan, not return_singular)
    library.require(ItemType(number))
    result = _calls.result_for(out, library, source, shape, ItemType(number))
    flags = _calls.new(library, source, batch, BOOL) if return_singular else None
    scratch = _calls.workspace_for(library, source, recipe, source.size)

    systems = math.prod(batch)
    _core.tridiagonal(recipe.plan, source.stream, result, *arrays, size, systems, flags, scratch)
    _calls.settle(library, source, recipe.plan, check and flags is None)
    x = library.result(result, rhs) if out is None else out
    return x if flags is None else (x, library.result(flags, rhs))
