"""Sorts."""

import math
from typing import Any

from mpi4py import MPI
from upsweep import _calls
from upsweep._core import Array
from upsweep._libraries import Library, library_of, take
from upsweep._types import I64, STRUCT, ItemType

from . import _ranks
from ._team import Team, result


def _keys(x: Any) -> tuple[Library, Array]:
    library, keys = take(x)
    if keys.type == STRUCT:
        raise TypeError("a sort's keys are numbers, not structs")
    if len(keys.shape) != 1:
        raise ValueError(f"a slice of keys has one dimension, not the shape {keys.shape}")
    return library, keys


def _new_like(library: Library, array: Array, length: int) -> Array:
    of = ItemType(array.type, _calls.struct_to_move(array))
    return library.new(array, (length, *array.shape[1:]), library.dtype(of))


def _length(team: Team, keys: Array, balance: bool) -> int:
    even = _ranks.slice_of(team.handle, keys.size)[1]
    return even if balance else keys.size


def sort(
    x: Any,
    *,
    values: Any = None,
    comm: MPI.Comm | None = None,
    descending: bool = False,
    balance: bool = True,
) -> Any:
    """This rank's slice of the stable sort of all ranks' `x`.

    Args:
        values: Items or rows that move with the keys. They are returned after those.
        balance: The results' lengths differ by one at most. If false, each is that of its `x`.
    """
    team = Team(comm)
    rows, moved, row_bytes = None, None, 0
    with team:
        library, keys = _keys(x)
        order = (ItemType(keys.type).in_c(), bool(descending))
        balance = bool(balance)
        if values is not None:
            rows = _calls.take_beside("values", values, library, keys)
            row_bytes = math.prod(rows.shape[1:]) * rows.itemsize
            if rows.shape[:1] != keys.shape:
                raise ValueError(f"`values` has shape {rows.shape}, and `x` has {keys.shape}")
    length = _length(team, keys, balance)
    with team:
        out = _new_like(library, keys, length)
        moved = rows and _new_like(library_of(values), rows, length)
    plan = team.plan(_ranks.plan_sort, keys.gpu, *order, row_bytes, 0)
    given, wanted = (rows, moved) if row_bytes else (None, None)
    _ranks.sort(team.handle, plan, keys.stream, keys.size, keys, given, length, out, wanted)
    ordered = result(library, out, x)
    return ordered if moved is None else (ordered, result(library_of(values), moved, values))


def argsort(
    x: Any, *, comm: MPI.Comm | None = None, descending: bool = False, balance: bool = True
) -> Any:
    """This rank's slice of the indices, into all ranks' `x`, that `sort` would move."""
    team = Team(comm)
    with team:
        library, keys = _keys(x)
        order = (ItemType(keys.type).in_c(), bool(descending))
        balance = bool(balance)
        index = library.usual(ItemType(I64))
    length = _length(team, keys, balance)
    with team:
        indices = library.new(keys, (length,), library.dtype(index))
    plan = team.plan(_ranks.plan_sort, keys.gpu, *order, 0, index.number)
    _ranks.sort(team.handle, plan, keys.stream, keys.size, keys, None, length, None, indices)
    return result(library, indices, x)
