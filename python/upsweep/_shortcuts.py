"""Teaches shortcut.c the plain calls on NumPy and PyTorch arrays, which it then repeats."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from . import _core
from ._calls import MOST_COMPONENTS
from ._devices import device
from ._libraries import NUMPY, Library, readers, take
from ._op import Op
from ._plans import cached_recipe, routes
from ._recipes import Recipe, request_for
from ._types import BF16, STRUCT, ItemType

Function = TypeVar("Function", bound=Callable[..., Any])


class Route(NamedTuple):
    """All that shortcut.c needs to repeat a call."""

    plan: _core.Plan
    device: _core.Device
    components: int
    capacity: int
    type: int
    make: Any


def route_for(
    plan: _core.Plan,
    library: Library,
    model: _core.Array,
    result: ItemType,
    shape: tuple[int, ...],
    components: int = 1,
) -> Route | None:
    """A first length of -1 in the result's shape stands for that of `model`, or else its size."""
    if result.number == STRUCT or (result.number == BF16 and library is NUMPY):
        return None
    make: Any
    if library is NUMPY:  # For C, None is the model's size and an ellipsis its shape.
        given = None if shape == (-1,) else ... if shape[:1] == (-1,) else shape
        make = (np.empty, given, result.on_host())
    else:
        make = library.maker(model, result, shape)
    return Route(plan, device(model.gpu), components, plan.describe()[2], result.number, make)


def shortcut(
    kind: str, learn: Callable[..., Route | None], *keywords: str
) -> Callable[[Function], Function]:
    """Lets C repeat the calls for which `learn`, given the same arguments, finds a route.

    A route may depend on the values of `keywords` and of the positional arguments that are not
    arrays. Any other argument is None or an operand, of which it may depend only on the class, the
    dtype, the device and whether it has a shape. With keywords, it may on all but the first length.
    """

    def wrap(function: Function) -> Function:
        known = routes.setdefault(kind, {})
        quick = _core.Shortcut(function, learn, readers, frozenset(keywords), known, kind)
        return cast(Function, functools.update_wrapper(quick, function, updated=()))

    return wrap


def _learn_fold(
    kind: str,
    x: Any,
    op: str | Op = "sum",
    *,
    dtype: Any = None,
    accumulator: Any = None,
    axis: int | None = None,
    **direction: Any,
) -> Route | None:
    library, source = take(x)
    rest = () if axis is None else source.shape[1:]
    components = math.prod(rest)
    if axis is not None and (type(axis) is not int or axis != 0 or components > MOST_COMPONENTS):
        return None
    if isinstance(op, Op) and op.item is not None:
        return None
    request = request_for(
        kind, library, source, None, components, op, dtype, accumulator, **direction
    )
    recipe = cached_recipe(Recipe, request, False)
    shape = (-1, *rest) if kind == "scan" else (2, *rest) if recipe.name == "minmax" else rest
    return route_for(recipe.plan, library, source, recipe.out_type, shape, components)


def with_shortcut(kind: str, *keywords: str) -> Callable[[Function], Function]:
    """For a scan or a reduction. `keywords` are those that choose a plan and nothing else."""

    def learn(*args: Any, **given: Any) -> Route | None:
        return _learn_fold(kind, *args, **given) if given.keys() <= set(keywords) else None

    return shortcut(kind, learn, *keywords)
