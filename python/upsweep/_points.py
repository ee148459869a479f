"""Point sets, and exact searches for their neighbours."""

import copy
import math
import threading
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from . import _calls, _core
from ._devices import device
from ._libraries import take
from ._metrics import metric_number, parts_of, stored_type
from ._pickles import Rebuilt
from ._point_calls import COUNTED, NO_LIMIT, UNORDERED, PointCalls, natural
from ._progress import Progress
from ._shortcuts import shortcut
from ._types import BOOL, F32, F64, I64, NAMES, SIZES, ItemType


@cache
def _memory_bytes(gpu: int) -> int:
    return device(gpu).describe()[4]


class PointSet(PointCalls, Rebuilt):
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
        capacity: The ids to reserve room for, as by `reserve`.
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
        capacity: int = 0,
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
        self._token = library.result(_calls.new(library, array, (1,), self._type), points)
        self._clouds = None if offsets is None else self._take_offsets(offsets)
        self._unchanged = threading.RLock()  # Between the count and the lists of `within`.
        self._routes: list[Any] = []
        self._settings = {"metric": copy.deepcopy(metric), "weights": weights, "periods": periods}
        self._settings |= {"distance": distance, "source": source, "brute_force": brute_force}
        self.reserve(capacity)
        self.insert(points)

    @shortcut("limit")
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
        return_counts: bool = False,
        check: bool = True,
        progress: Progress = False,
    ) -> tuple[Any, ...]:
        """Each query's `k` nearest points, by rising distance and then id.

        Args:
            radius: Leave out points further away than this.
            exclude_self: In a query of the set itself, no point is its own neighbour.
            limit: Find only ids below this.
            weights: In place of the set's.
            offsets: Cuts the queries into the set's clouds.
            out: Arrays for the two results.
            return_counts: Also return how many points each query has found; or with a radius, how
                many it has in it, which may be more than `k`.
            check: Wait for a GPU, and raise if the offsets were bad. Unchecked, the set's next call
                raises instead.
            progress: True for a bar on standard error, or a function of `done` and `total` that
                does not use the set. With or without it, Ctrl-C stops a long search among vectors.

        Returns:
            The distances and the ids, of the shape `(..., k)`. A row with fewer than `k` points is
            filled up with infinity and -1.
        """
        query = self._query(queries, limit, weights, radius, exclude_self, offsets)
        k = natural("k", k)
        shape = (*query.shape, k)
        outs = _calls.pair("out", out)
        distances, ids = (
            _calls.result_for(it, query.library, query.like, shape, ItemType(number))
            for it, number in zip(outs, (self._type, self._id_type), strict=True)
        )
        counts = query.new(query.shape, I64) if return_counts else None
        counted = (counts,) if radius is None else (None, None, counts)
        ask = _core.points_nearest
        self._ask(ask, query, distances, ids, k, *counted, check=check, progress=progress)
        results = tuple(
            query.result(array) if it is None else it
            for array, it in zip((distances, ids), outs, strict=True)
        )
        return (*results, query.result(counts)) if counts else results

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
            needed = total * (SIZES[self._type] + SIZES[self._id_type])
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

    @shortcut("limit")
    def count_within(
        self,
        queries: Any,
        radius: float,
        *,
        exclude_self: bool = False,
        limit: int | None = None,
        weights: Any = None,
        offsets: Any = None,
        check: bool = True,
        progress: Progress = False,
    ) -> Any:
        """How many points `within` would list for each query."""
        query = self._query(queries, limit, weights, float(radius), exclude_self, offsets)
        counts = query.new(query.shape, I64)
        self._ask(_core.points_within, query, None, None, 0, counts, check=check, progress=progress)
        return query.result(counts)

    def distances(
        self, queries: Any = None, *, limit: int | None = None, weights: Any = None
    ) -> Any:
        """From each query to every point, in any cloud, by id. It is NaN for a removed point."""
        columns = min(self.id_count, NO_LIMIT if limit is None else natural("limit", limit))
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

    @shortcut()
    def read(self, ids: Any, *, return_present: bool = False, check: bool = True) -> Any:
        """The points with these ids, of the shape `(..., dimensions)`, as the set holds them.

        A point that is removed, or can be no neighbour, is all NaN, or 0 in uint8. With
        `return_present`, whether each is not removed comes second. `check` is as for `remove`.
        """
        asked = self._take_ids(ids)
        points = asked.new((*asked.shape, self.dimensions), self._coordinate_type)
        present = asked.new(asked.shape, BOOL) if return_present else None
        _core.points_read(self._plan, asked.stream, asked.queries, points, present)
        self._settle_ids(asked, check)
        return (asked.result(points), asked.result(present)) if present else asked.result(points)

    def remove(self, ids: Any, *, return_present: bool = False, check: bool = True) -> Any:
        """Removes points. Other ids stay as they are, and none is given out again.

        Returns:
            With `return_present`, whether each id's point was present before this call.

        Raises:
            ValueError: For an id that was never given out. The others are removed. With
                `check=False` a GPU does not wait, and the set's next call raises it.
        """
        asked = self._take_ids(ids)
        was_present = asked.new(asked.shape, BOOL) if return_present else None
        with self._unchanged:
            _core.points_remove(self._plan, asked.stream, asked.queries, was_present)
        self._settle_ids(asked, check)
        return None if was_present is None else asked.result(was_present)

    def reserve(self, capacity: int) -> None:
        """Makes room for this many ids, so that insertions up to there do not move the set."""
        _core.points_reserve(self._plan, self._stream(), natural("capacity", capacity))

    def clear(self) -> None:
        """Empties the set and keeps its memory. Ids start from 0 again."""
        with self._unchanged:
            _core.points_clear(self._plan, 0)

    @property
    def id_count(self) -> int:
        """How many ids have been given out, to points since removed as well."""
        return _core.points_ids(self._plan, 0)

    @property
    def nbytes(self) -> int:
        """The memory that the set holds on its device."""
        return self._plan.describe()[3]

    def __len__(self) -> int:
        return _core.points_present(self._plan, self._stream())

    def _contents(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        library, like = take(self._token)
        with self._unchanged:
            ids = np.arange(self.id_count, dtype=NAMES[self._id_type])
            points = _calls.new(library, like, (ids.size, self.dimensions), self._coordinate_type)
            present = np.empty(ids.size, bool)
            _core.points_read(self._plan, like.stream, take(ids)[1], points, take(present)[1])
        keywords = {"offsets": self._clouds and self._clouds.owner, **self._settings}
        return (library.result(points, self._token), ids[~present]), keywords

    def _rebuild(self, *arrays: Any, **keywords: Any) -> None:
        points, removed = arrays
        super()._rebuild(points, **keywords)
        if removed.size:
            self.remove(removed)

    def __repr__(self) -> str:
        return f"<PointSet of {self.id_count} ids: {self._plan.describe()[0]}>"
