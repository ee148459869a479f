"""Where plans are kept: out of sight, or in a Plan of the caller's."""

import functools
import weakref
from typing import Any, Protocol, Self, TypeVar, cast

from . import _core
from ._core import Array
from ._devices import CPU, device
from ._tape import Tape


class AnyRecipe(Protocol):
    """A C plan, made from all that it depends on."""

    plan: _core.Plan
    capacity: int

    def __init__(self, request: tuple[Any, ...], /, captured: bool = False) -> None: ...


class PlainRecipe:
    """One whose request is a function of `_core`, a GPU, and a descriptor but for its capacity."""

    def __init__(self, request: tuple[Any, ...], captured: bool = False) -> None:
        make, gpu, *desc = request
        self.plan: _core.Plan = make(device(gpu), *desc, 1 if captured else 0)
        self.capacity = self.plan.describe()[2]


Kind = TypeVar("Kind", bound=AnyRecipe)

MOST_CACHED = 128

# A graph replays its plans for as long as it lives, which we cannot see. Each capture gets plans of
# its own, with next to no scratch, so that any two graphs can be replayed at once.
_captured: dict[tuple[Any, ...], Any] = {}

# A route may outlive its recipe's place in the cache. Calls of one kind must still share one plan,
# because that holds their unchecked faults.
_alive: weakref.WeakValueDictionary[tuple[Any, ...], Any] = weakref.WeakValueDictionary()

# For each function, the routes that its shortcut has learned. It keeps 64 at most.
routes: dict[str, list[Any]] = {}


class Plan:
    """Holds one plan explicitly, in place of the cache.

    Pass it as `plan=`. The first call fills it, and later ones must ask for the same operation,
    types and device; counts may differ. A graph that captured it must not outlive it, and two such
    graphs must not be replayed at once.
    """

    def __init__(self) -> None:
        self._held: tuple[tuple[Any, ...], AnyRecipe] | None = None
        self._routes: list[Any] = []

    def _recipe_for(self, kind: type[Kind], request: tuple[Any, ...]) -> Kind:
        if self._held is None:
            self._held = (request, kind(request))
        held, recipe = self._held
        if not isinstance(recipe, kind) or held != request:
            raise ValueError(f"this call is not the one that the Plan holds: {self.summary}")
        return recipe

    @property
    def summary(self) -> str:
        """The operation, algorithm and tile shape."""
        return self._held[1].plan.describe()[0] if self._held else "no plan yet"

    @property
    def scratch_bytes(self) -> int:
        """The device memory that the plan holds."""
        return self._held[1].plan.describe()[3] if self._held else 0

    def close(self) -> None:
        """Frees the plan. The next call would fill it again."""
        self._held, self._routes = None, []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is empty, so that it shares no scratch with this."""
        return type(self), ()

    def __repr__(self) -> str:
        return f"<Plan: {self.summary}>"


@functools.lru_cache(MOST_CACHED)
def cached_recipe(kind: Any, request: tuple[Any, ...], counted: bool) -> Any:
    """A bad count leaves a fault in its plan, which calls without a count must never meet."""
    key = (kind, request, counted)
    return _alive.get(key) or _alive.setdefault(key, kind(request))


def clear_plans() -> None:
    """Frees the cached plans, except those that a CUDA graph has captured."""
    cached_recipe.cache_clear()
    _alive.clear()
    for known in routes.values():
        known.clear()


def capture_id(source: Array) -> int:
    """Shortcuts neither learn nor repeat a call during capture."""
    if source.gpu == CPU or isinstance(source.stream, Tape):
        return 0
    return device(source.gpu).capture_id(source.stream)


def recipe_for(
    kind: type[Kind], request: tuple[Any, ...], source: Array, plan: Plan | None, counted: bool
) -> Kind:
    if plan is not None:
        return plan._recipe_for(kind, request)
    if capture := source.gpu != CPU and capture_id(source):
        key = (capture, kind, request)
        if key not in _captured:
            _captured[key] = kind(request, captured=True)
        return cast(Kind, _captured[key])
    recipe: Kind = cached_recipe(cast(Any, kind), request, counted)
    if isinstance(source.stream, Tape):
        source.stream.kept.append(recipe)
    return recipe
