import numpy as np
import pytest
import upsweep as ups
from support import assert_same


@pytest.mark.parametrize(("count", "dtype"), [(0, "i4"), (1, "i8"), (9001, "i4"), (9001, "i8")])
def test_ranks_and_order(place, count, dtype):
    order = np.random.default_rng(count).permutation(count).astype(dtype)
    links = np.full(count, -1, dtype)
    links[order[:-1]] = order[1:]
    values = np.arange(3 * count, dtype=np.float32).reshape(count, 3)
    given = place.put(links)
    assert_same(place.get(ups.list_rank(given)), np.argsort(order).astype(dtype))
    assert_same(place.get(ups.list_order(given, head=order[:1].sum())), order)
    assert_same(place.get(ups.list_order(given, place.put(values))), values[order])


def test_a_cycle_raises(place):
    with pytest.raises(ValueError, match="cycle"):
        ups.list_rank(place.put([-1, 2, 1]))


def test_structs_and_out():
    values = np.array([(1, 2), (3, 4)], "i1,f8")
    out = np.empty_like(values)
    assert ups.list_order([-1, 0], values, out=out) is out
    assert_same(out, values[::-1])


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        ({"next": [-1.0]}, TypeError, "integers"),
        ({"next": [[-1]]}, ValueError, "one dimension"),
        ({"next": [-1], "head": -1}, ValueError, "`head` is -1"),
        ({"next": [-1], "values": [1, 2]}, ValueError, "shape"),
    ],
)
def test_mistakes_are_named(arguments, kind, words):
    with pytest.raises(kind, match=words):
        ups.list_order(**arguments)
