"""Objects come back from a pickle or a copy as their own, where they lived."""

import copy
import pickle
import pickletools

import numpy as np
import pytest
import upsweep as ups
from support import assert_same


def pickled(it):
    return pickle.loads(pickle.dumps(it))


def test_a_point_set_keeps_its_ids_and_its_metric(place):
    poses = np.random.default_rng(0).random((40, 3))
    points = ups.PointSet(place.put(poses), "se2", weights=[1, 3])
    points.remove([0, 39])
    again = pickled(points)
    assert (len(again), again.id_count) == (38, 40)
    for got, wanted in zip(again.nearest(None, 3), points.nearest(None, 3), strict=True):
        assert_same(place.get(got), place.get(wanted))


def test_tables_keep_their_order_and_their_room(place):
    keys, values = place.put([9, 4, 9]), place.put([1.0, 2.0, 3.0])
    assert place.get(pickled(ups.IdTable(keys)).keys()).tolist() == [9, 4]
    assert place.get(pickled(ups.MultiTable(keys, values)).items()[1]).tolist() == [2, 1, 3]
    table = pickled(ups.HashTable(keys, values, capacity=3, fixed=True))
    assert place.get(table.find(keys)[1]).tolist() == [1, 2, 1]
    with pytest.raises(ValueError, match="full"):
        table.insert(place.put(np.arange(99)), place.put(np.ones(99)))


def test_a_copy_of_a_matrix_is_its_own(place):
    items = np.int8([[1, 2], [3, 4]])
    matrix = ups.Matrix(place.put(items))
    other = copy.copy(matrix)
    matrix.assign(-items)
    assert_same(place.get(other.read()), items)


def test_a_sparse_matrix_says_that_it_cannot():
    with pytest.raises(TypeError, match="was made of"):
        pickled(ups.SparseMatrix(([1.0], [0], [0, 1]), (1, 1)))


def test_unsigned_items_come_back(place):
    keys, items = np.uint64([1, 2**64 - 1]), np.uint16([[1, 65535]])
    table = pickled(ups.HashTable(place.put(keys), place.put(np.uint32(keys))))
    for got, wanted in zip(table.items(), (keys, np.uint32(keys)), strict=True):
        assert_same(place.get(got), wanted)
    assert_same(place.get(pickled(ups.Matrix(place.put(items))).read()), items)


@pytest.mark.parametrize("count", [0, 3])
def test_empty_objects_come_back(place, count):
    ids = place.put(np.arange(count))
    points, table = ups.PointSet(place.put(np.ones((count, 2)))), ups.HashTable(ids, ids)
    points.remove(ids)
    table.remove(ids)
    assert (len(pickled(points)), len(pickled(table))) == (0, 0)
    assert pickled(points).insert(place.put(np.ones(2))) == range(count, count + 1)
    assert pickled(ups.Matrix(place.put(np.ones((count, 0))))).shape == (count, 0)


def test_a_point_set_keeps_the_metric_that_it_was_given():
    metric = [("euclidean", 2), "so2"]
    points = ups.PointSet([[3.0, 4.0, 0.0]], metric)
    metric[0] = ("manhattan", 2)
    assert pickled(points).distances(np.zeros(3)) == 5


def test_a_pickle_names_nothing_private():
    tables = ups.HashTable([1], [2]), ups.IdTable([1]), ups.MultiTable([1], [2])
    others = ups.PointSet([[1.0]]), ups.Matrix([[1.0]]), ups.Op("a"), ups.Plan()
    for it in (*tables, *others, ups.compress_arrays(b"banana")):
        words = [word for _, word, _ in pickletools.genops(pickle.dumps(it)) if type(word) is str]
        private = {word for word in words if word.startswith(("_", "upsweep."))}
        assert private <= {"_reconstruct", "_frombuffer"}  # NumPy's.


def test_a_pickle_of_another_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("upsweep._pickles.VERSION", 2)
        stored = pickle.dumps(ups.IdTable([1]))
    with pytest.raises(ValueError, match="format 2"):
        pickle.loads(stored)


def test_a_copy_of_a_plan_is_empty():
    plan, x = ups.Plan(), np.arange(4)
    for _ in range(3):
        assert ups.reduce(x, plan=plan) == 6
    for other in (copy.copy(plan), pickled(plan)):
        assert ups.reduce(x, "max", plan=other) == 3
