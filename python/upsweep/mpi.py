"""Scans, reductions, sorts and point sets over MPI ranks, from the package upsweep-mpi."""

try:
    from upsweep_mpi import PointSet, argsort, clear_plans, pick_device, reduce, scan, sort
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "upsweep.mpi is built against your own MPI: run `pip install ./mpi` in Upsweep's source",
        name=error.name,
    ) from error

__all__ = ["PointSet", "argsort", "clear_plans", "pick_device", "reduce", "scan", "sort"]
