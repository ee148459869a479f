"""Point sets."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from mpi4py import MPI
from upsweep._core import Array
from upsweep._devices import CPU, device
from upsweep._libraries import NUMPY, Library, take
from upsweep._types import F32, F64, I64, NAMES, U64, ItemType

from . import _ranks
from ._team import Plan, Team, result

METRICS = ("euclidean", "squared", "manhattan", "chebyshev", "so2", "so3", "se2", "se3")


def _number(metric: str) -> int:
    if metric not in METRICS:
        raise ValueError(f"across ranks the metrics are {', '.join(METRICS)}, and not {metric!r}")
    return METRICS.index(metric)


def _metric(metric: str | Sequence[str | tuple[str, int]]) -> tuple[int, bytes | None]:
    """A descriptor's `metric` and `parts`."""
    if isinstance(metric, str):
        return _number(metric), None
    parts = ((part, 0) if isinstance(part, str) else part for part in metric)
    return 0, np.array([(_number(name), width) for name, width in parts], np.intc).tobytes()


def _text(name: str, text: str | None) -> str | None:
    """The extension must not be the one to refuse it, on this rank alone."""
    if text is not None and (not isinstance(text, str) or b"\0" in text.encode()):
        raise TypeError(f"`{name}` must be a string without null characters")
    return text


def _doubles(numbers: Any) -> bytes | None:
    return None if numbers is None else np.array(numbers, float).tobytes()


def _radius(radius: float) -> Array:
    return NUMPY.view(np.array(float(radius)))


class PointSet:
    """The points of all ranks, for exact searches of their neighbours.

    Ids have 64 bits, and count up through the ranks' points in rank order. Each rank asks about its
    own queries, with the same `k` or `radius` as the others. The arguments are those of
    `upsweep.PointSet`. The set uses `comm` as long as it lives.
    """

    def __init__(
        self,
        points: Any,
        metric: str | Sequence[str | tuple[str, int]] = "euclidean",
        *,
        comm: MPI.Comm | None = None,
        weights: Any = None,
        periods: Any = None,
        distance: str | None = None,
        source: str | None = None,
    ) -> None:
        self._comm = comm
        with (team := Team(comm)):
            array = take(points)[1]
            if len(array.shape) != 2:
                raise ValueError(f"`points` must have two dimensions, not the shape {array.shape}")
            self.dimensions = array.shape[1]
            self._type = F32 if array.type == F32 else F64
            desc = (
                device(array.gpu),
                self._type,
                min(self.dimensions, 2**31 - 1),
                *_metric(metric),
                _doubles(weights),
                _doubles(None if periods is None else np.broadcast_to(periods, self.dimensions)),
                _text("distance", distance),
                _text("source", source),
            )
        self._plan = Plan(_ranks.plan_points(team.handle, *desc), array.gpu)
        self.ids = self.insert(points)
        """The ids of the points that this rank gave at the start."""

    def _take(self, name: str, value: Any) -> tuple[Library, Array, Array]:
        """The library and its array, and the coordinates, which on the host are converted."""
        library, given = take(value)
        if given.gpu not in (CPU, self._plan.gpu):
            raise ValueError(f"`{name}` is neither on the host nor on the set's device")
        if given.shape[-1:] != (self.dimensions,):
            raise ValueError(f"`{name}` has shape {given.shape}, not (..., {self.dimensions})")
        if given.type == self._type:
            return library, given, given
        if given.gpu != CPU or not (given.type <= U64 or given.type in (F32, F64)):
            raise TypeError(f"`{name}` must be {NAMES[self._type]}")
        return library, given, NUMPY.view(np.asarray(given.owner).astype(NAMES[self._type], "C"))

    def _new(self, library: Library, like: Array, shape: tuple[int, ...]) -> list[Array]:
        """Distances and ids."""
        library.require(ItemType(I64))
        return [library.new(like, shape, library.dtype(ItemType(it))) for it in (self._type, I64)]

    def _ask(self, team: Team, queries: Array, *args: Any) -> int:
        count = math.prod(queries.shape[:-1])
        where = (team.handle, self._plan.number, queries.stream)
        return _ranks.points_ask(*where, count, queries, *args)

    def insert(self, points: Any) -> range:
        """Adds every rank's points, and returns the ids of this rank's."""
        with (team := Team(self._comm)):
            library, _, array = self._take("points", points)
        count = array.size // self.dimensions
        first = _ranks.points_insert(team.handle, self._plan.number, array.stream, count, array)
        if array.gpu != CPU and library.waits:
            device(array.gpu).wait(array.stream)
        return range(first, first + count)

    def clear(self) -> None:
        """Empties the set and keeps its memory. Ids start from 0 again."""
        _ranks.points_clear(Team(self._comm).handle, self._plan.number)

    def nearest(self, queries: Any, k: int = 1, *, radius: float | None = None) -> tuple[Any, Any]:
        """The distances and ids of each query's `k` nearest points, padded with infinity and -1."""
        with (team := Team(self._comm)):
            library, like, array = self._take("queries", queries)
            if not 0 <= (k := operator.index(k)) < 2**31:
                raise ValueError(f"`k` is {k}; it must be from 0 to below 2^31")
            reach = None if radius is None else _radius(radius)
            distances, ids = self._new(library, like, (*array.shape[:-1], k))
        self._ask(team, array, k, reach, distances, ids, None, 0, False)
        return result(library, distances, queries), result(library, ids, queries)

    def within(self, queries: Any, radius: float) -> tuple[Any, Any, Any]:
        """Offsets, distances and ids. Query `i` has those from `offsets[i]` to `offsets[i + 1]`."""
        with (team := Team(self._comm)):
            library, like, array = self._take("queries", queries)
            reach = _radius(radius)
            _, offsets = self._new(library, like, (math.prod(array.shape[:-1]) + 1,))
        total = self._ask(team, array, 0, reach, None, None, offsets, 0, False)
        with team:
            distances, ids = self._new(library, like, (total,))
        self._ask(team, array, 0, reach, distances, ids, offsets, total, True)
        cuts, found, found_ids = (result(library, it, queries) for it in (offsets, distances, ids))
        return cuts, found, found_ids
