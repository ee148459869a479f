"""Objects come back from a pickle or a copy as their own, where they lived."""

import copy
import pickle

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
