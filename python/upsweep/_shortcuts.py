"""Teaches shortcut.c the plain calls on NumPy and PyTorch arrays, which it then repeats."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _core
from ._calls import along
from ._devices import device
from ._libraries import NUMPY, readers, take
from ._op import Op
from ._plans import cached_recipe, routes
from ._recipes import Recipe, request_for
from ._types import BF16, STRUCT

Function = TypeVar("Function", bound=Callable[..., Any])


def _learn(
    kind: str,
    x: Any,
    op: str | Op = "sum",
    dtype: Any = None,
    accumulator: Any = None,
    axis: int | None = None,
    **direction: bool,
) -> tuple[Any, ...] | None:
    library, source = take(x)
    if axis not in (None, 0) or (isinstance(op, Op) and op.item is not None):
        return None
    _, components, rest = (0, 1, ()) if axis is None else along(source.shape, axis)
    request = request_for(
        kind, library, source, None, components, op, dtype, accumulator, **direction
    )
    recipe = cached_recipe(Recipe, request, False)
    result = recipe.out_type
    if result.number == STRUCT or (result.number == BF16 and library is NUMPY):
        return None

    shape = (-1, *rest) if kind == "scan" else (2, *rest) if recipe.name == "minmax" else rest
    make = library.maker(source, result, shape)
    return recipe.plan, device(source.gpu), components, recipe.capacity, result.number, make


def with_shortcut(kind: str, *keywords: str) -> Callable[[Function], Function]:
    """`keywords` are those of the function that choose a plan and nothing else."""

    def wrap(function: Function) -> Function:
        learn = functools.partial(_learn, kind)
        known = routes.setdefault(kind, {})
        quick = _core.Shortcut(function, learn, readers, frozenset(keywords), known, kind == "scan")
        return cast(Function, functools.update_wrapper(quick, function, updated=()))

    return wrap
