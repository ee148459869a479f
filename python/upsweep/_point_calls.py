"""The steps of a point set's calls: converting their arrays, and running them."""

import math
from typing import Any, NamedTuple

import numpy as np

from . import _calls, _core
from ._convert import converted
from ._core import Array
from ._devices import CPU
from ._libraries import NUMPY, Library, take
from ._metrics import NARROW
from ._progress import Progress, reporter
from ._tape import NoRoute, Tape, whole
from ._types import BF16, BOOL, F32, F64, I8, I64, NAMES, STRUCT, U64

OF_SELF, EXCLUDES_SELF, UNORDERED, COUNTED = 1, 2, 4, 8  # As in python/src/points.c.
NO_LIMIT = 1 << 62


def natural(name: str, value: int) -> int:
    if (number := whole(value)) < 0:
        raise ValueError(f"`{name}` is {number}; it must be 0 or more")
    return min(number, NO_LIMIT)


class Query(NamedTuple):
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
        return _calls.new(self.library, self.like, shape, number)

    def result(self, array: Array) -> Any:
        return self.library.result(array, self.given)


class PointCalls:
    """The private side of `PointSet`."""

    dimensions: int
    _plan: _core.Plan
    _gpu: int
    _coordinate_type: int
    _id_type: int
    _weight_count: int
    _token: Any  # Stands for the points, which the caller may free, in queries of the set itself.
    _clouds: Array | None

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
        if number in NARROW:  # Rounding a query to a few bits would silently ask another question.
            problem = (
                f"`{name}` has values that the set's {NAMES[number]} cannot hold; round them, or "
                "make the set from float32"
            )
            return library, converted(array, number, (ValueError, problem))
        if not is_id:
            return library, converted(array, number)
        # What is out of range must stay so.
        ids = np.clip(np.asarray(array.owner).astype(np.int64), -1, np.iinfo(NAMES[number]).max)
        return library, NUMPY.view(ids.astype(NAMES[number], order="C"))

    def _take_points(self, name: str, value: Any) -> tuple[Library, Array]:
        library, array = self._take(name, value, self._coordinate_type)
        if array.shape[-1:] != (self.dimensions,):
            raise ValueError(
                f"`{name}` has shape {array.shape}, and a point has {self.dimensions} coordinates"
            )
        return library, array

    def _stream(self, array: Array | None = None) -> int:
        if array and array.gpu == self._gpu:
            return array.stream
        return 0 if self._gpu == CPU else take(self._token)[1].stream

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
    ) -> Query:
        if queries is None:
            array = None
            library, like = take(self._token)
            shape: tuple[int, ...] = (_core.points_ids(self._plan, 0),)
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
            NO_LIMIT if limit is None else natural("limit", limit),
            None if radius is None else NUMPY.view(np.array(float(radius))),
            weights,
            self._clouds,
            offsets,
        )
        flags = OF_SELF * (queries is None) | EXCLUDES_SELF * bool(exclude_self)
        given = self._token if queries is None else queries
        return Query(library, like, given, shape, self._stream(like), array, flags, rest)

    def _ask(
        self,
        ask: Any,
        query: Query,
        *results: Array | int | None,
        flags: int = 0,
        check: bool = True,
        progress: Progress = False,
        turn: tuple[int, int] = (0, 1),
    ) -> int:
        """`turn` has the passes over the queries before this one, and in all."""
        if progress is not False and isinstance(query.stream, Tape):
            raise NoRoute  # A route would leave out the last report.
        count = math.prod(query.shape)
        report = reporter(progress, turn[0] * count, turn[1] * count)
        total: int = ask(
            self._plan,
            query.stream,
            report,
            query.queries,
            count,
            query.flags | flags,
            *query.rest,
            *results,
        )
        checks = (check and self._clouds is not None) or report is not None
        _calls.settle(query.library, query.like, self._plan, checks)
        if report is not None:
            report(count)
        return total

    def _take_ids(self, ids: Any) -> Query:
        """Results are of the ids' kind."""
        library, array = self._take("ids", ids, self._id_type)
        like = take(ids)[1] if array.gpu == CPU else array
        return Query(library, like, ids, array.shape, self._stream(array), array, 0, ())

    def _settle_ids(self, asked: Query, check: bool) -> None:
        like = asked.like if asked.like.gpu != CPU else take(self._token)[1]
        _calls.settle(asked.library, like, self._plan, check)
