"""Histograms."""

import math
import operator
from typing import Any

import numpy as np

from . import _calls
from ._core import Array
from ._devices import device
from ._libraries import take
from ._plans import Plan, recipe_for
from ._reduce import reduce
from ._types import BF16, F16, F32, I64, STRUCT, ItemType, item_type

MOST_BINS = 1 << 24


class HistogramRecipe:
    """A plan, with the dtype of its counts."""

    def __init__(self, request: tuple[Any, ...], captured: bool = False) -> None:
        del captured  # A histogram has no scratch to keep small.
        library, _, gpu, samples, bins, ends, wanted = request
        result = wanted or library.usual(ItemType(I64))
        if library.usual(result) != result:
            raise TypeError(f"this array library has no {result} in its present mode")
        if ends is not None:
            # NumPy's edges are in the samples' own precision, which is too little for 16 bits.
            like = ItemType(F32) if samples.number in (F16, BF16) else ItemType(samples.in_c())
            low, high = (kind(end) for end, kind in ends)
            edges = np.histogram_bin_edges(np.empty(0, like.on_host()), bins, (low, high))
            bins = edges.astype(np.float64).tobytes()
        self.plan = device(gpu).plan_histogram(samples.in_c(), result.in_c(), bins)
        self.dtype = library.dtype(result)


def _ends_of(x: Any, source: Array) -> tuple[Any, Any]:
    if source.size == 0:
        return 0.0, 1.0
    dtype = np.float32 if source.type in (F16, BF16) else None
    low, high = reduce(x, "minmax", dtype=dtype, to_host=True)
    if isinstance(low, np.floating):
        return low, high
    low, high = int(low), int(high)
    # A 64-bit integer may round to a double that would leave it outside.
    return (
        math.nextafter(low, -math.inf) if float(low) > low else low,
        math.nextafter(high, math.inf) if float(high) < high else high,
    )


def histogram(
    x: Any,
    bins: Any = 10,
    range: tuple[float, float] | None = None,
    *,
    dtype: Any = None,
    out: Any = None,
    count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """The counts of `np.histogram`: the last bin includes its top edge.

    Args:
        x: The samples, of any shape. Those outside the edges, and NaNs, are not counted.
        bins: The number of even bins, up to 2**24, or all their edges, on the host.
        range: The outer edges of even bins. By default the least and greatest sample, for which
            the call waits.
        dtype: That of the counts: a 32- or 64-bit integer. By default that of `out`, or int64.

    The other arguments are those of `scan`.

    Returns:
        An array of the same library and device as `x`. `np.histogram_bin_edges` gives its edges.
    """
    library, source = take(x)
    if source.type == STRUCT:
        raise TypeError("a histogram takes numbers, not structs")
    ends = None
    if type(bins) is int or np.ndim(bins) == 0:
        length = bins = operator.index(bins)
    else:
        edges = np.asarray(bins, np.float64)
        if edges.ndim != 1 or range is not None:
            raise ValueError("edges in `bins` must have one dimension, and take no `range`")
        length, bins = edges.size - 1, edges.tobytes()
    if not 1 <= length <= MOST_BINS:
        raise ValueError(f"a histogram may have 1 to {MOST_BINS} bins, not {length}")
    if isinstance(bins, int):
        if range is None and count is not None:
            raise ValueError("`count=` needs a `range`, or edges")
        low, high = _ends_of(x, source) if range is None else range
        # NumPy spaces edges in the precision of its own scalars, so their types are in the key.
        ends = tuple(
            (float(end), type(end) if isinstance(end, np.floating) else float)
            for end in (low, high)
        )

    target = None
    if out is not None:
        target, dtype = _calls.given_out(out, library, source, None, (length,), dtype)
    wanted = None if dtype is None else item_type(dtype)
    request = (library, library.mode, source.gpu, ItemType(source.type), bins, ends, wanted)
    recipe = recipe_for(HistogramRecipe, request, source, plan, count is not None)
    result = target or library.new(source, (length,), recipe.dtype)
    count_at = None if count is None else _calls.count_at(count, library, source)

    recipe.plan.histogram(source.size, source, result, None, None, count_at)
    if library.waits or count is not None:
        _calls.settle(library, source, recipe.plan, check and count is not None)
    return library.result(result, x) if out is None else out
