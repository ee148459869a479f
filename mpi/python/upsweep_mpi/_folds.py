"""Scans and reductions. The plain calls' recipes decide the types."""

from typing import Any

from mpi4py import MPI
from upsweep import Op, _calls, _segments
from upsweep._libraries import take
from upsweep._plans import recipe_for
from upsweep._recipes import Recipe, request_for
from upsweep._reduce import _NEED_ITEMS

from . import _ranks
from ._team import Team, result

_NUMBERS = ("type", "out_type", "accumulator", "op", "components", "exclusive", "reverse")
_TEXTS = ("source", "combine", "transform", "identity")
_STRUCTS = ("item", "result", "params")


class _Slice:
    """This rank's items."""

    def __init__(self, x: Any, op: str | Op, axis: int | None) -> None:
        self.op = op
        self.library, array = take(x)
        self.source, self.struct = _calls.as_structs(self.library, array, op)
        self.items, self.components, self.rest, cut, _, _ = _segments.layout_of(
            self.library, self.source, axis
        )
        if cut:
            raise ValueError(
                f"slices are joined along axis 0, with up to {_calls.MOST_COMPONENTS} values after "
                f"it; axis {axis} of shape {self.source.shape} is not such"
            )

    def recipe(self, kind: str, *asked: Any) -> Recipe:
        where = (self.library, self.source, self.struct, self.components, self.op)
        return recipe_for(Recipe, request_for(kind, *where, *asked), self.source, None, False)

    def scalars(self, recipe: Recipe, initial: Any, params: Any) -> tuple[Any, ...]:
        given = (initial, None, params)
        return _calls.scalars(self.library, self.source, recipe, self.components, *given)[::2]

    def plan(self, team: Team, recipe: Recipe, reduces: bool) -> int:
        return team.plan(
            _ranks.plan_fold,
            self.source.gpu,
            reduces,
            *(recipe.desc[name] for name in _NUMBERS),
            *(recipe.desc.get(name) for name in _TEXTS),
            *(recipe.desc.get(name, (None, 0, 0)) for name in _STRUCTS),
        )


def scan(
    x: Any,
    op: str | Op = "sum",
    *,
    comm: MPI.Comm | None = None,
    exclusive: bool = False,
    reverse: bool = False,
    axis: int | None = None,
    dtype: Any = None,
    out: Any = None,
    accumulator: Any = None,
    initial: Any = None,
    params: Any = None,
) -> Any:
    """This rank's slice of `upsweep.scan` of all ranks' `x`. The axis is None or 0."""
    team = Team(comm)
    with team:
        mine = _Slice(x, op, axis)
        library, source, target = mine.library, mine.source, None
        shape = (mine.items,) if axis is None else source.shape or (1,)
        if out is not None:
            target, dtype = _calls.given_out(out, library, source, op, shape, dtype)
        recipe = mine.recipe("scan", dtype, accumulator, bool(exclusive), bool(reverse))
        target = target or library.new(source, shape + recipe.tail, recipe.dtype)
        scalars = mine.scalars(recipe, initial, params)
    plan = mine.plan(team, recipe, reduces=False)
    _ranks.scan(team.handle, plan, source.stream, mine.items, source, target, *scalars)
    scanned = result(library, target, x)
    return scanned if out is None else out


def reduce(
    x: Any,
    op: str | Op = "sum",
    *,
    comm: MPI.Comm | None = None,
    axis: int | None = None,
    dtype: Any = None,
    accumulator: Any = None,
    other: Any = None,
    initial: Any = None,
    params: Any = None,
) -> Any:
    """`upsweep.reduce` of all ranks' `x`, on every rank. The axis is None or 0."""
    team = Team(comm)
    with team:
        mine = _Slice(x, op, axis)
        library, source = mine.library, mine.source
        recipe = mine.recipe("reduce", dtype, accumulator)
        shape = (2, *mine.rest) if recipe.name == "minmax" else mine.rest
        target = _calls.new_result(library, source, recipe, shape, False)
        if other is not None:
            other = _calls.second_input(other, library, source, op, mine.struct)
        scalars = mine.scalars(recipe, initial, params)
    plan = mine.plan(team, recipe, reduces=True)
    _ranks.reduce(team.handle, plan, source.stream, mine.items, source, target, *scalars, other)
    needs_items = initial is None and recipe.name in _NEED_ITEMS
    if needs_items and _ranks.slice_of(team.handle, mine.items)[0] == 0:
        raise ValueError(f"an empty array has no {recipe.name}")
    return result(library, target, x)
