"""Point sets, and exact searches for their neighbours."""

import math
import operator
import threading
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from . import _calls, _core
from ._core import Array
from ._devices import CPU, device
from ._libraries import NUMPY, Library, take
from ._metrics import NARROW, metric_number, narrowed, parts_of, stored_type
from ._progress import Progress, reporter
from ._types import BF16, BOOL, F32, F64, I8, I64, NAMES, STRUCT, U64, ItemType

OF_SELF, EXCLUDES_SELF, UNORDERED, COUNTED = 1, 2, 4, 8  # As in python/src/points.c.
NO_LIMIT = 1 << 62


def _count(name: str, value: int) -> int:
    if (number := operator.index(value)) < 0:
        raise ValueError(f"`{name}` is {number}; it must be 0 or more")
    return min(number, NO_LIMIT)


def _memory_bytes(gpu: int) -> int:
    return device(gpu).describe()[4]


class _Query(NamedTuple):
    """Where a query's results go, and the arguments that all kinds of query have."""

    library: Library
    like: Array
    given: Any
    shape: tuple[int, ...]
    stream: int
    queries: Array | None
    flags: int
    rest: tuple[Array | int | None, ...]

    def new(self, shape: tuple[int, ...], number: int) -> Array:
        return self.library.new(self.like, shape, self.library.dtype(ItemType(number)))

    def result(self, array: Array) -> Any:
        return self.library.result(array, self.given)


class PointSet:
    """Points with stable ids, for exact searches of their neighbours.

    The set copies its points, and lives where they do. Ids count up from 0. Later points and
    queries have the shape `(..., dimensions)`, and are on that device or the host. Results are of
    the queries' library and device, and `None` for the queries stands for the set's own points.

    Args:
        points: Of the shape `(count, dimensions)`, perhaps with no rows. They are float32 or
            float64; on the host, other numbers become float64. Vectors of 16 or more float16,
            bfloat16 or uint8 stay so under the first two metrics, and have float32 distances.
        metric: "euclidean", "squared", "manhattan" or "chebyshev"; "so2" for an angle; "so3" for a
            quaternion; "se2" or "se3" for a position followed by one of those. A list of these is
            their weighted sum, in which the first four go with their widths: `[("euclidean", 3),
            "so2"]`. "cosine" is 1 minus the cosine, and "inner_product" is minus the product, so
            that the largest comes first. These two keep the narrow types, and else use float32.
        weights: One for each part of a sum, and two for an "se2" or "se3". By default all are 1.
        periods: The sides of a periodic box, or one for all; 0 leaves an axis open.
        distance: A metric in C text, in the pointers `a` (the query), `b` and `w` (the weights).
        source: C functions for `distance`.
        offsets: Cuts the points into independent clouds, which are searched by brute force.
            Queries then need `offsets` too. The set keeps this array, and does not copy it.
        brute_force: Keep no index, and no sketches of vectors.
    """

    def __init__(
        self,
        points: Any,
        metric: str | Sequence[str | tuple[str, int]] = "euclidean",
        *,
        weights: Any = None,
        periods: Any = None,
        distance: str | None = None,
        source: str | None = None,
        offsets: Any = None,
        brute_force: bool = False,
    ) -> None:
        library, array = take(points)
        if len(array.shape) != 2:
            raise ValueError(f"`points` must have two dimensions, not the shape {array.shape}")
        self.dimensions = array.shape[1]
        self._gpu = array.gpu
        is_plain = periods is None and distance is None
        self._coordinate_type = stored_type(array, metric if is_plain else None)
        self._type = F64 if self._coordinate_type == F64 else F32
        self._id_type = library.usual(ItemType(I64)).number
        if weights is not None:
            weights = np.array(weights, float).ravel()
        if periods is not None:
            periods = np.array(periods, float)
            if periods.shape not in ((), (self.dimensions,)):
                raise ValueError(f"`periods` must be one number or {self.dimensions}")
        names = [
            it if isinstance(it, str) else it[0]
            for it in ([metric] if isinstance(metric, str) else metric)
        ]
        self._weight_count = len(names) + names.count("se2") + names.count("se3")
        if distance is not None:
            self._weight_count = 0 if weights is None else len(weights)
        self._plan = _core.plan_points(
            device(self._gpu),
            self._coordinate_type,
            self.dimensions,
            metric_number(metric) if isinstance(metric, str) else 0,
            None if isinstance(metric, str) else parts_of(metric),
            None if weights is None else weights.tobytes(),
            None if periods is None else np.full(self.dimensions, periods).tobytes(),
            distance,
            source,
            self._id_type,
            brute_force or offsets is not None,
        )
        # Stands for the points, which the caller may free, in queries of the set itself.
        self._token = library.result(
            library.new(array, (1,), library.dtype(ItemType(self._type))), points
        )
        self._clouds = None if offsets is None else self._take_offsets(offsets)
        self._unchanged = threading.RLock()  # Between the count and the lists of `within`.
        self.insert(points)

    def _take(self, name: str, value: Any, number: int) -> tuple[Library, Array]:
        """An array of that type, which on the host it is converted to."""
        library, array = take(value)
        if array.gpu not in (CPU, self._gpu):
            raise ValueError(f"`{name}` is neither on the host nor on the set's device")
        if array.type == number:
            return library, array
        is_integer = I8 <= array.type <= U64 or array.size == 0
        is_id = number not in (F32, F64, *NARROW)
        can_convert = is_integer if is_id else array.type not in (BF16, STRUCT, BOOL)
        if array.gpu != CPU or not can_convert:
            raise TypeError(
                f"`{name}` must be {NAMES[number]}, not {NAMES.get(array.type, 'structs')}"
            )
        given = np.asarray(array.owner)
        if number in NARROW:
            return library, narrowed(name, given, number)
        if is_id:  # What is out of range must stay so.
            given = np.clip(given.astype(np.int64), -1, np.iinfo(NAMES[number]).max)
        return library, NUMPY.view(given.astype(NAMES[number], order="C"))

    def _take_points(self, name: str, value: Any) -> tuple[Library, Array]:
        library, array = self._take(name, value, self._coordinate_type)
        if array.shape[-1:] != (self.dimensions,):
            raise ValueError(
                f"`{name}` has shape {array.shape}, and a point has {self.dimensions} coordinates"
            )
        return library, array

    def _stream(self, array: Array | None = None) -> int:
        if self._gpu == CPU:
            return 0
        return (array if array is not None and array.gpu != CPU else take(self._token)[1]).stream

    def _take_offsets(self, offsets: Any) -> Array:
        array = self._take("offsets", offsets, I64)[1]
        if len(array.shape) != 1 or array.size == 0:
            raise ValueError(f"`offsets` must be a list of one or more, not of shape {array.shape}")
        return array

    def _query(
        self,
        queries: Any,
        limit: int | None,
        weights: Any,
        radius: float | None = None,
        exclude_self: bool = False,
        offsets: Any = None,
    ) -> _Query:
        if queries is None:
            array = None
            library, like = take(self._token)
            shape: tuple[int, ...] = (self.id_count,)
        else:
            library, like = self._take_points("queries", queries)
            array, shape = like, like.shape[:-1]
            if library is not NUMPY and like.gpu == CPU:
                like = take(queries)[1]  # They may have been converted.
        if weights is not None:
            weights = NUMPY.view(np.array(weights, float).ravel())
            if weights.size != self._weight_count:
                raise ValueError(
                    f"this metric has {self._weight_count} weights, not {weights.size}"
                )
        if offsets is not None:
            offsets = self._take_offsets(offsets)
            if self._clouds is None or offsets.size != self._clouds.size:
                raise ValueError(
                    "`offsets` must cut the queries into as many clouds as the set has"
                )
        rest = (
            NO_LIMIT if limit is None else _count("limit", limit),
            None if radius is None else NUMPY.view(np.array(float(radius))),
            weights,
            self._clouds,
            offsets,
        )
        flags = OF_SELF * (queries is None) | EXCLUDES_SELF * bool(exclude_self)
        given = self._token if queries is None else queries
        return _Query(library, like, given, shape, self._stream(like), array, flags, rest)

    def _ask(
        self,
        ask: Any,
        query: _Query,
        *results: Array | int | None,
        flags: int = 0,
        progress: Progress = False,
        turn: tuple[int, int] = (0, 1),
    ) -> int:
        """`turn` has the passes over the queries before this one, and in all."""
        count = math.prod(query.shape)
        report = reporter(progress, turn[0] * count, turn[1] * count)
        total: int = ask(
            self._plan,
            query.stream,
            query.queries,
            count,
            query.flags | flags,
            *query.rest,
            *results,
            report,
        )
        checks = self._clouds is not None or report is not None
        _calls.settle(query.library, query.like, self._plan, checks)
        if report is not None:
            report(count)
        return total

    def nearest(
        self,
        queries: Any = None,
        k: int = 1,
        *,
        radius: float | None = None,
        exclude_self: bool = False,
        limit: int | None = None,
        weights: Any = None,
        offsets: Any = None,
        out: tuple[Any, Any] | None = None,
        progress: Progress = False,
    ) -> tuple[Any, Any]:
        """Each query's `k` nearest points, by rising distance and then id.

        Args:
            radius: Leave out points further away than this.
            exclude_self: In a query of the set itself, no point is its own neighbour.
            limit: Find only ids below this.
            weights: In place of the set's.
            offsets: Cuts the queries into the set's clouds.
            out: Arrays for the two results.
            progress: True for a bar on standard error, or a function of `done` and `total` that
                does not use the set. With or without it, Ctrl-C stops a long search among vectors.

        Returns:
            The distances and the ids, of the shape `(..., k)`. A row with fewer than `k` points is
            filled up with infinity and -1.
        """
        query = self._query(queries, limit, weights, radius, exclude_self, offsets)
        k = _count("k", k)
        shape = (*query.shape, k)
        if out is None:
            distances, ids = query.new(shape, self._type), query.new(shape, self._id_type)
        else:
            distances, ids = (
                _calls.given_out(it, query.library, query.like, None, shape, NAMES[number])[0]
                for it, number in zip(out, (self._type, self._id_type), strict=True)
            )
        self._ask(_core.points_nearest, query, distances, ids, k, progress=progress)
        return (query.result(distances), query.result(ids)) if out is None else (out[0], out[1])

    def within(
        self,
        queries: Any,
        radius: float,
        *,
        ordered: bool = True,
        exclude_self: bool = False,
        limit: int | None = None,
        weights: Any = None,
        offsets: Any = None,
        progress: Progress = False,
    ) -> tuple[Any, Any, Any]:
        """All points within the radius of each query, or just on it. On a GPU it waits.

        Args:
            ordered: Sort each list by distance and then id. Without that it is quicker.

        The other arguments are those of `nearest`.

        Returns:
            Offsets, distances and ids. Query `i` has those from `offsets[i]` to `offsets[i + 1]`.

        Raises:
            MemoryError: If the lists would not fit.
        """
        with self._unchanged:
            query = self._query(queries, limit, weights, float(radius), exclude_self, offsets)
            cuts = query.new((math.prod(query.shape) + 1,), I64)
            ask = partial(self._ask, _core.points_within, query, progress=progress)
            total = ask(None, None, 0, None, cuts, turn=(0, 2))
            needed = total * sum(np.dtype(NAMES[it]).itemsize for it in (self._type, self._id_type))
            if needed > _memory_bytes(self._gpu):
                raise MemoryError(
                    f"{total:,} neighbours within {radius} need {needed / 2**30:,.1f} GiB; use a "
                    "smaller radius, fewer queries at once, `count_within`, or `nearest` with a "
                    "radius"
                )
            distances, ids = query.new((total,), self._type), query.new((total,), self._id_type)
            flags = COUNTED | UNORDERED * (not ordered)
            ask(distances, ids, 0, None, cuts, flags=flags, turn=(1, 2))
        return query.result(cuts), query.result(distances), query.result(ids)

    def count_within(
        self,
        queries: Any,
        radius: float,
        *,
        exclude_self: bool = False,
        limit: int | None = None,
        weights: Any = None,
        offsets: Any = None,
        progress: Progress = False,
    ) -> Any:
        """How many points `within` would list for each query."""
        query = self._query(queries, limit, weights, float(radius), exclude_self, offsets)
        counts = query.new(query.shape, I64)
        self._ask(_core.points_within, query, None, None, 0, counts, progress=progress)
        return query.result(counts)

    def distances(
        self, queries: Any = None, *, limit: int | None = None, weights: Any = None
    ) -> Any:
        """From each query to every point, in any cloud, by id. It is NaN for a removed point."""
        columns = min(self.id_count, NO_LIMIT if limit is None else _count("limit", limit))
        query = self._query(queries, columns, weights)
        distances = query.new((*query.shape, columns), self._type)
        if distances.size > 0:
            self._ask(
                _core.points_distances,
                query._replace(rest=(*query.rest[:3], None, None)),
                distances,
            )
        return query.result(distances)

    def insert(self, points: Any) -> range:
        """Adds one point or many, and returns their ids."""
        library, array = self._take_points("points", points)
        count = array.size // self.dimensions
        with self._unchanged:
            first = _core.points_insert(self._plan, self._stream(array), array, count)
        _calls.settle(library, array, self._plan, False)
        return range(first, first + count)

    def _take_ids(self, ids: Any) -> _Query:
        """Results are of the ids' kind."""
        library, array = self._take("ids", ids, self._id_type)
        like = take(ids)[1] if array.gpu == CPU else array
        return _Query(library, like, ids, array.shape, self._stream(array), array, 0, ())

    def _settle_ids(self, asked: _Query, check: bool) -> None:
        like = asked.like if asked.like.gpu != CPU else take(self._token)[1]
        _calls.settle(asked.library, like, self._plan, check)

    def read(self, ids: Any, *, check: bool = True) -> Any:
        """The points with these ids, of the shape `(..., dimensions)`, as the set holds them.

        A point that is removed, or can be no neighbour, is all NaN, or 0 in uint8. `check` is as
        for `remove`.
        """
        asked = self._take_ids(ids)
        points = asked.new((*asked.shape, self.dimensions), self._coordinate_type)
        _core.points_read(self._plan, asked.stream, asked.queries, points)
        self._settle_ids(asked, check)
        return asked.result(points)

    def remove(self, ids: Any, *, report: bool = False, check: bool = True) -> Any:
        """Removes points. Other ids stay as they are, and none is given out again.

        Returns:
            With `report`, whether each id's point was present before this call.

        Raises:
            ValueError: For an id that was never given out. The others are removed. With
                `check=False` a GPU does not wait, and the set's next call raises it.
        """
        asked = self._take_ids(ids)
        was_present = asked.new(asked.shape, BOOL) if report else None
        with self._unchanged:
            _core.points_remove(self._plan, asked.stream, asked.queries, was_present)
        self._settle_ids(asked, check)
        return None if was_present is None else asked.result(was_present)

    def reserve(self, capacity: int) -> None:
        """Makes room for this many ids, so that insertions up to there do not move the set."""
        _core.points_reserve(self._plan, self._stream(), _count("capacity", capacity))

    def clear(self) -> None:
        """Empties the set and keeps its memory. Ids start from 0 again."""
        with self._unchanged:
            _core.points_clear(self._plan, 0)

    @property
    def id_count(self) -> int:
        """How many ids have been given out, to points since removed as well."""
        return _core.points_size(self._plan, 0)

    @property
    def nbytes(self) -> int:
        """The memory that the set holds on its device."""
        return self._plan.describe()[3]

    def __len__(self) -> int:
        return _core.points_size(self._plan, self._stream(), 1)

    def __repr__(self) -> str:
        return f"<PointSet of {self.id_count} ids: {self._plan.describe()[0]}>"
