"""What test_mpi.py runs on every rank. Each knows the whole array, and checks its own slice."""

import sys

import numpy as np
import pytest
import upsweep as ups
import upsweep.mpi
from mpi4py import MPI
from support import Place, assert_same

comm = MPI.COMM_WORLD
is_last = comm.rank == comm.size - 1
place = Place(sys.argv[1])
random = np.random.default_rng(7)


def mine(whole):
    """Uneven slices, of which the second is empty."""
    weights = np.cumsum([0, *(0 if rank == 1 else rank + 1 for rank in range(comm.size))])
    first, end = len(whole) * weights[comm.rank : comm.rank + 2] // weights[-1]
    return whole[first:end]


def part(whole):
    return place.put(mine(whole))


def check_folds():
    x = random.integers(-99, 99, (500, 3), np.int16)
    scanned = ups.mpi.scan(part(x), axis=0, exclusive=True, initial=5)
    assert_same(place.get(scanned), mine(ups.scan(x, axis=0, exclusive=True, initial=5)))
    for op in ("sum", "mean", "minmax", "argmax"):
        for axis in (None, 0):
            got = ups.mpi.reduce(part(x), op, axis=axis, comm=comm)
            assert_same(place.get(got), ups.reduce(x, op, axis=axis))
    assert place.get(ups.mpi.reduce(part(x), "dot", other=part(x))) == (x.astype(int) ** 2).sum()

    latest = ups.Op("b ? b : a", transform="x > *params ? i : 0", params=np.int16)
    column = x[:, 0].astype(np.int64)
    got = ups.mpi.scan(part(column), latest, params=90)
    assert_same(place.get(got), mine(ups.scan(column, latest, params=90)))


def check_sorts():
    keys = random.integers(0, 9, 1000).astype(np.float32)
    rows = random.random((1000, 2))
    order = np.argsort(-keys, kind="stable")
    even = np.array_split(order, comm.size)[comm.rank]
    ordered, moved = ups.mpi.sort(part(keys), values=part(rows), descending=True)
    assert_same(place.get(ordered), keys[even])
    assert_same(place.get(moved), rows[even])
    assert_same(place.get(ups.mpi.argsort(part(keys), descending=True)), even)
    assert_same(place.get(ups.mpi.sort(part(keys), balance=False)), mine(np.sort(keys)))


def check_points():
    points = random.random((700, 3), np.float32)
    queries = random.random((90, 3), np.float32)
    plain = ups.PointSet(points, periods=1)
    spread = ups.mpi.PointSet(part(points[:600]), periods=1, comm=comm)
    assert list(spread.insert(part(points[600:]))) == mine(list(range(600, 700)))
    found = (*spread.nearest(part(queries), 5), *spread.within(part(queries), 0.2))
    wanted = (*plain.nearest(mine(queries), 5), *plain.within(mine(queries), 0.2))
    for got, right in zip(found, wanted, strict=True):
        assert_same(place.get(got), right)
    with pytest.raises(ValueError, match="`queries` has shape"):
        spread.nearest(queries[:, :2] if is_last else queries)
    spread.clear()
    assert spread.within(queries, 1)[2].size == 0


def check_failures():
    with pytest.raises(TypeError, match="no item type"):
        ups.mpi.sort([1j] if is_last else [1.0])
    for call in (ups.mpi.sort, ups.mpi.argsort):
        with pytest.raises(ValueError, match="ambiguous"):
            call([1], balance=np.ones(1 + is_last))
    with pytest.raises(ups.CompileError, match="nonsense"):
        ups.mpi.reduce([1], ups.Op("nonsense") if is_last else "sum")
    with pytest.raises(ValueError, match="an empty array has no min"):
        ups.mpi.reduce(np.empty(0), "min")
    with pytest.raises(ValueError, match="along axis 0"):
        ups.mpi.scan(np.ones((2, 2)), axis=int(is_last))
    if comm.size > 1:
        with pytest.raises(ValueError, match="the ranks disagree"):
            ups.mpi.scan([1] if is_last else [1.0])


def check_communicators():
    if is_last:
        ups.mpi.clear_plans()
    assert ups.mpi.reduce([1]) == comm.size
    plans = ups._core.live_plans()
    halves = comm.Split(comm.rank % 2)
    assert_same(ups.mpi.sort([-halves.rank], comm=halves), [halves.rank - halves.size + 1])
    halves.Free()
    assert ups._core.live_plans() == plans
    with pytest.raises(ValueError, match="freed"):
        ups.mpi.sort([1], comm=halves)
    assert ups.mpi.pick_device("cpu") == "cpu"


for check in (check_folds, check_sorts, check_points, check_failures, check_communicators):
    check()
comm.Barrier()
if comm.rank == 0:
    print("all is well")
