"""Teaches C the plain calls on NumPy and PyTorch arrays, which it then repeats: see shortcut.h."""

import enum
import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from . import _core
from ._devices import CPU, device
from ._libraries import NUMPY, Library, readers
from ._plans import AnyRecipe, capture_id, routes
from ._types import BF16, STRUCT, ItemType

Function = TypeVar("Function", bound=Callable[..., Any])

MOST_AXES = 8


class Open(enum.IntEnum):
    """In a result's shape, a length that each call has its own of."""

    SIZE = -1  # The model's size. The model is the first operand with a shape.
    LENGTH = -2  # Its first length.
    SECOND_LENGTH = -3  # That of the second operand.
    SEGMENTS = -4  # One less.
    GIVEN = -5  # The last operand, an int.
    FOUND = -6  # What the job finds when it only counts.
    BOTH = -7  # The first lengths of the model and the second operand together.


class Route(NamedTuple):
    """All that C needs to repeat a call."""

    job: str  # A function of shortcut_run.c.
    plan: _core.Plan
    device: _core.Device
    components: int  # The model's values in one item.
    capacity: int
    type: int
    shape: tuple[int, ...]
    make: Any  # Takes the shape and `dtype`; or without one, the model and the shape.
    dtype: Any
    grid: tuple[int, int, int]  # With 0 for the rows or the layers, which the count decides.
    checks: bool
    clearing: _core.Plan | None
    recipe: AnyRecipe  # Only kept alive.
    k: int = 0
    indices: "Route | None" = None  # Makes a second result, of the same shape.


def route_for(
    job: str,
    recipe: AnyRecipe,
    library: Library,
    model: _core.Array,
    result: ItemType,
    shape: tuple[int, ...],
    components: int = 1,
    *,
    grid: tuple[int, int, int] = (0, 0, 0),
    checks: bool = False,
    clearing: _core.Plan | None = None,
) -> Route | None:
    if capture_id(model):
        raise RuntimeError("a graph's own plan is no route")  # Unlike None, this is not remembered.
    if result.number == STRUCT or (result.number == BF16 and library is NUMPY):
        return None
    if not model.shape or len(shape) > MOST_AXES:
        return None
    if library is NUMPY:
        make, dtype = np.empty, result.on_host()
    else:
        is_alike = shape == (Open.LENGTH, *model.shape[1:]) or (
            shape == (Open.SIZE,) and len(model.shape) == 1
        )
        make, dtype = library.maker(model, result, is_alike), None
    runs = (job, recipe.plan, device(model.gpu), components, recipe.capacity)
    checks = bool(checks) and model.gpu != CPU
    return Route(*runs, result.number, shape, make, dtype, grid, checks, clearing, recipe)


def is_array_like(x: Any, other: Any) -> bool:
    """Whether a job can take `other` as its second array."""
    return type(other) is type(x) and other.ndim > 0


def shortcut(learn: Callable[..., Route | None], *settings: str) -> Callable[[Function], Function]:
    """Lets C repeat the calls for which `learn`, given the same arguments, finds a route.

    A route may depend on the values of `settings`, of strings and of Nones. Other arguments are
    operands. Of each, it may depend on the class, the dtype, the device and all lengths but the
    first; and of that, on whether it is 1 and whether it is the model's. None is empty.

    A call with an argument that `learn` has no parameter for has no route.
    """

    def wrap(function: Function) -> Function:
        signature = inspect.signature(function)
        parameters = signature.parameters
        positional = tuple(name for name, it in parameters.items() if it.kind < it.VAR_POSITIONAL)
        named = [name for name, it in parameters.items() if it.kind != it.VAR_KEYWORD]
        refused = set(named) - inspect.signature(learn).parameters.keys()
        operands = [name for name in named if name not in settings]

        def learn_in_order(*args: Any, **given: Any) -> Route | None:
            """Jobs take the operands as they come, so they must come as the function lists them."""
            signature.bind(*args, **given)
            places = [operands.index(name) for name in given if name in operands]
            if refused & given.keys() or places != sorted(places):
                return None
            return learn(*args, **given)

        known = routes.setdefault(function.__name__, {})
        reads = (readers, positional, frozenset(settings))
        quick = _core.Shortcut(function, learn_in_order, known, *reads)
        return cast(Function, functools.update_wrapper(quick, function, updated=()))

    return wrap
