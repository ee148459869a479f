"""A point set's metrics, and the types in which it holds their coordinates."""

from collections.abc import Sequence

import numpy as np

from ._core import Array
from ._devices import CPU
from ._types import BF16, F16, F32, F64, U8

DIRECTED = ("inner_product", "cosine")
METRICS = ("euclidean", "squared", "manhattan", "chebyshev", "so2", "so3", "se2", "se3", *DIRECTED)
NARROW = (U8, F16, BF16)
SHORTEST_VECTOR = 16  # As in src/vectors/vectors.c.


def metric_number(name: str) -> int:
    if name not in METRICS:
        raise ValueError(f"{name!r} is not one of {', '.join(METRICS)}; C text goes in `distance=`")
    return METRICS.index(name)


def parts_of(metric: Sequence[str | tuple[str, int]]) -> bytes:
    parts = [(part, 0) if isinstance(part, str) else part for part in metric]
    return np.array([(metric_number(name), width) for name, width in parts], np.intc).tobytes()


def stored_type(points: Array, metric: object) -> int:
    """Short vectors on the host are widened, so that they get a tree."""
    if metric in DIRECTED:
        return points.type if points.type in NARROW else F32
    stays = points.shape[1] >= SHORTEST_VECTOR or points.gpu != CPU or points.type == BF16
    if points.type in NARROW and stays and metric in ("euclidean", "squared"):
        return points.type
    return F32 if points.type == F32 else F64
