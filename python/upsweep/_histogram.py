"""Histograms."""

import math
import operator
from typing import Any

import numpy as np

from . import _calls, _core
from ._core import Array
from ._devices import device
from ._libraries import take
from ._plans import Plan, recipe_for
from ._reduce import reduce
from ._shortcuts import shortcut
from ._types import BF16, F16, F32, F64, I64, STRUCT, U8, U16, U32, U64, ItemType, item_type

MOST_BINS = 1 << 24

# The result's type for these weights. Other weights, and counts, give int64.
_SUMS = {U8: U64, U16: U64, U32: U64, U64: U64, F16: F32, BF16: F32, F32: F32, F64: F64}


class HistogramRecipe:
    """A plan, with the dtype of its results."""

    def __init__(self, request: tuple[Any, ...], captured: bool = False) -> None:
        del captured  # Any large scratch comes from the array library.
        library, _, gpu, samples, weight, bins, ends, closed, wanted = request
        self.out_type = result = wanted or library.usual(ItemType(_SUMS.get(weight, I64)))
        library.require(result)
        if ends is not None:
            # NumPy's edges are in the samples' own precision, which is too little for 16 bits.
            like = ItemType(F32) if samples.number in (F16, BF16) else ItemType(samples.in_c())
            low, high = (kind(end) for end, kind in ends)
            edges = np.histogram_bin_edges(np.empty(0, like.on_host()), bins, (low, high))
            bins = edges.astype(np.float64).tobytes()
        self.plan = _core.plan_histogram(
            device(gpu), samples.in_c(), ItemType(weight).in_c(), result.in_c(), closed, bins
        )
        self.capacity = self.plan.describe()[2]
        self.dtype = library.dtype(result)


def _ends_of(x: Any, source: Array) -> tuple[Any, Any]:
    if source.size == 0:
        return 0.0, 1.0
    dtype = np.float32 if source.type in (F16, BF16) else None
    low, high = reduce(x, "minmax", dtype=dtype, to_host=True)
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ValueError("some samples are not finite, so even bins need a `range`")
    return low, high


def _end(end: Any, outward: float) -> tuple[float, type]:
    """An end of the range with its type, since NumPy spaces edges in its own scalars' precision."""
    end = end[()] if isinstance(end, np.ndarray) else end
    if isinstance(end, int | np.integer) and float(end) != int(end):
        is_inside = (float(end) < int(end)) == (outward > 0)
        return math.nextafter(end, outward) if is_inside else float(end), float
    if isinstance(end, np.integer | np.float16 | np.float32 | np.float64):
        return end.item(), type(end)
    return float(end), float


def _edges(bins: Any) -> bytes:
    is_double = isinstance(bins, np.ndarray) and bins.dtype == np.float64
    exact = np.asarray(bins, np.float64 if is_double else np.longdouble)
    edges = exact.astype(np.float64)
    if edges.ndim != 1 or edges.size == 0:
        raise ValueError(f"edges in `bins` must have one dimension, not the shape {edges.shape}")
    if not is_double and not np.array_equal(edges, exact, equal_nan=True):
        raise ValueError(
            "edges must be exact as float64; subtract an offset from them and from `x`"
        )
    return edges.tobytes()


def _bins_of(x: Any, source: Array, bins: Any, range: Any, count: Any) -> tuple[int, Any, Any]:
    """How many there are; their number or their edges; and the ends of even ones."""
    if isinstance(bins, str):
        raise TypeError(f"`bins` is a number or edges; np.histogram_bin_edges knows {bins!r}")
    if type(bins) is int or np.ndim(bins) == 0:
        length = bins = operator.index(bins)
    elif range is not None:
        raise ValueError("edges in `bins` take no `range`")
    else:
        bins = _edges(bins)
        length = len(bins) // 8 - 1
    if not 1 <= length <= MOST_BINS:
        raise ValueError(f"a histogram may have 1 to {MOST_BINS} bins, not {length}")
    if not isinstance(bins, int):
        return length, bins, None
    if range is None and count is not None:
        raise ValueError("`count=` needs a `range`, or edges")
    low, high = _ends_of(x, source) if range is None else range
    return length, bins, (_end(low, -math.inf), _end(high, math.inf))


@shortcut()
def histogram(
    x: Any,
    bins: Any = 10,
    range: tuple[float, float] | None = None,
    *,
    weights: Any = None,
    closed: bool = True,
    dtype: Any = None,
    out: Any = None,
    count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """The counts, or sums of weights, of `np.histogram`: the last bin includes its top edge.

    Edges are float64, and 64-bit integers are compared with them exactly, where NumPy rounds.

    Args:
        x: The samples, of any shape. Those outside the edges, and NaNs, are not counted.
        bins: The number of even bins, up to 2**24, or all their edges, on the host.
        range: The outer edges of even bins. By default the least and greatest sample, for which
            the call waits.
        weights: An array of the shape of `x`, to add in place of ones. Sums of floats are as
            accurate as in float64, and repeat bit for bit.
        closed: False leaves the top edge out of the last bin, as it is of the others.
        dtype: The result's, of 32 or 64 bits: a float for float weights, and else an integer. By
            default that of `out`; or int64, uint64 for unsigned weights, and float32 for floats
            narrower than float64.

    The other arguments are those of `scan`.

    Returns:
        An array of the same library and device as `x`. `np.histogram_bin_edges` gives its edges,
        for 16-bit floats once they are float32.
    """
    library, source = take(x)
    weighing = None if weights is None else _calls.take_beside("weights", weights, library, source)
    if weighing and weighing.shape != source.shape:
        raise ValueError(f"`weights` has shape {weighing.shape}, and `x` has {source.shape}")
    if STRUCT in (source.type, weighing and weighing.type):
        raise TypeError("a histogram takes numbers, not structs")
    length, bins, ends = _bins_of(x, source, bins, range, count)
    target = None
    if out is not None:
        target, dtype = _calls.given_out(out, library, source, None, (length,), dtype)
    types = ItemType(source.type), weighing.type if weighing else 0
    wanted = None if dtype is None else item_type(dtype)
    request = (library, library.mode, source.gpu, *types, bins, ends, bool(closed), wanted)
    recipe = recipe_for(HistogramRecipe, request, source, plan, count is not None)
    result = target or library.new(source, (length,), recipe.dtype)
    count_at = _calls.count_at(count, library, source)
    workspace = _calls.workspace_for(library, source, recipe, source.size)

    _core.histogram(recipe.plan, source.stream, source, result, count_at, weighing, workspace)
    _calls.settle(library, source, recipe.plan, check and count is not None)
    return library.result(result, x) if out is None else out
