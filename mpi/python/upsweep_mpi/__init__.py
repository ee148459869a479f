"""What `upsweep.mpi` offers.

An array is its ranks' slices, in rank order. Every call is a collective on `comm=`, which is
`MPI.COMM_WORLD` by default. If it raises on one rank, it raises the same on all.
"""

from ._folds import reduce, scan
from ._points import PointSet
from ._sort import argsort, sort
from ._team import clear_plans, pick_device

__all__ = ["PointSet", "argsort", "clear_plans", "pick_device", "reduce", "scan", "sort"]
