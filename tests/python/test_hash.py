import numpy as np
import pytest
import upsweep as ups
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same

KEYS = st.lists(st.integers(-9, 9) | st.sampled_from([-(2**31), 2**31 - 1]), max_size=30)


@given(st.lists(st.tuples(st.sampled_from(["insert", "overwrite", "remove"]), KEYS), max_size=5))
def test_a_map_agrees_with_a_dict(calls):
    table, wanted = ups.HashTable(np.int32([]), np.float64([])), {}
    for turn, (call, keys) in enumerate(calls):
        values = np.arange(len(keys)) + turn / 8
        if call == "remove":
            table.remove(keys)
            wanted = {key: value for key, value in wanted.items() if key not in keys}
        else:
            table.insert(keys, values, overwrite=call == "overwrite")
            add = wanted.__setitem__ if call == "overwrite" else wanted.setdefault
            for key, value in zip(keys, values, strict=True):
                add(key, value)
    assert len(table) == len(wanted)
    assert list(zip(*table.items(), strict=True)) == sorted(wanted.items())
    found, values = table.find(range(-9, 9), missing=-1)
    assert found.tolist() == [key in wanted for key in range(-9, 9)]
    assert values.tolist() == [wanted.get(key, -1) for key in range(-9, 9)]


def test_a_map(place):
    table = ups.HashTable(place.put([7, -1, 7, 0]), place.put(np.float32([1, 2, 3, 4])))
    table.insert(place.put([5, 6]), place.put(np.float32([5, 6])), count=place.put([1]))
    table.remove(place.put([0]))
    found, values = table.find(place.put([[7, 0], [5, 6]]))
    assert_same(place.get(found), np.array([[True, False], [True, False]]))
    assert_same(place.get(values), np.float32([[1, 0], [5, 0]]))
    assert_same(place.get(table.items()[0]), np.int64([-1, 5, 7]))
    table.reserve(100)
    assert table.capacity == 100
    assert place.get(table.contains(place.put([-1, 1]))).tolist() == [True, False]
    table.clear()
    assert len(table) == 0


def test_ids(place):
    keys = np.random.default_rng(0).integers(0, 500, 80000, np.int32)
    table = ups.IdTable(place.put(keys))
    table.insert(place.put(np.int32([3, 900, 900])))
    firsts = np.sort(np.unique(keys, return_index=True)[1])
    assert_same(place.get(table.keys()), np.append(keys[firsts], np.int32(900)))
    assert table.capacity <= 80000
    ids = table.find(place.put(np.int32([keys[0], 900, -4])))[1]
    assert_same(place.get(ids), np.int64([0, 500, -1]))


def test_many_values(place):
    table = ups.MultiTable(place.put([7, 3]), place.put([10, 20]))
    table.insert(place.put([7]), place.put([30]))
    starts, counts = table.find(place.put([7, 3, 5]))
    assert place.get(starts).tolist() == [1, 0, 0]
    assert place.get(counts).tolist() == [2, 1, 0]
    assert_same(place.get(table.items()[1]), np.int64([20, 10, 30]))
    assert len(table) == 2


def test_a_fixed_table_that_is_full_raises_and_stays(place):
    table = ups.HashTable(place.put([1, 2]), place.put([1, 2]), fixed=True)
    with pytest.raises(ValueError, match="full"):
        table.insert(place.put([2, 3]), place.put([0, 0]), overwrite=True)
    assert place.get(table.items()[1]).tolist() == [1, 2]


def test_lists_of_64_bit_integers_stay_exact():
    table = ups.HashTable([2**64 - 1, 1], [5, 2**64 - 3])
    assert table.find([1, 2**64 - 1, 2**64 - 2])[1].tolist() == [2**64 - 3, 5, 0]


def test_one_key():
    assert ups.HashTable([4], [0.5]).find(4) == (True, 0.5)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda _: ups.HashTable([0.5], [1]), TypeError, "keys are"),
        (lambda _: ups.HashTable([1], np.uint8([1])), TypeError, "values are"),
        (lambda _: ups.HashTable([1, 2], [1]), ValueError, "shape"),
        (lambda _: ups.IdTable([1], load=2), ValueError, "load"),
        (lambda table: table.reserve(-1), ValueError, "0 or more"),
        (lambda table: table.find([-1]), ValueError, "do not fit"),
        (lambda table: table.find([1.0]), TypeError, "must be uint32"),
        (lambda table: table.insert([1], [0.5]), TypeError, "must be int32"),
        (lambda table: table.find([1], missing=2**40), ValueError, "does not fit"),
    ],
)
def test_mistakes_are_named(call, kind, words):
    with pytest.raises(kind, match=words):
        call(ups.HashTable(np.uint32([1]), np.int32([2])))


def test_a_hidden_key_is_absent_and_takes_no_id(place):
    keys = place.put([5, 0, 7])
    found, ids = map(place.get, ups.IdTable(keys).find(keys, hidden=0))
    assert (found.tolist(), ids.tolist()) == ([1, 0, 1], [0, -1, 1])
