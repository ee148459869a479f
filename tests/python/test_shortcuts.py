"""Plain calls are repeated in C, and mean what the Python function says they do."""

import re
import sys
from unittest import mock

import numpy as np
import pytest
import upsweep as ups
from support import Place, assert_same
from upsweep import _libraries

X = np.float32([[0.1, 0.2, 0.3], [0.7, 0.9, 0.4]])
N = np.arange(6, dtype=np.int32).reshape(2, 3)
V = np.int64([1, 2, 3])

# Neighbours differ in one thing, so that a route taken for the wrong call shows.
CALLS = [
    (ups.scan, (X,), {}),
    (ups.scan, (X,), {"axis": 0}),
    (ups.scan, (X.T.copy(),), {"axis": 0}),
    (ups.scan, (X, "max"), {"reverse": True}),
    (ups.reduce, (X,), {"dtype": None}),
    (ups.reduce, (X,), {"dtype": np.dtype("f8")}),
    (ups.map, ("a * x",), {"a": 2, "x": X}),
    (ups.map, ("a * x",), {"a": -3, "x": X}),
    (ups.map, ("a * x",), {"a": 2.5, "x": X}),
    (ups.map, ("a * x",), {"a": True, "x": X}),
    (ups.map, ("a * x",), {"a": np.float64(2.5), "x": X}),
    (ups.map, ("a * x",), {"a": np.array(3, np.int32), "x": X}),
    (ups.map, ("a * x",), {"a": N, "x": X}),
    (ups.map, ("a * x",), {"a": N.ravel(), "x": X.ravel()}),
    (ups.map, ("a * x",), {"a": N, "x": X, "dtype": bool}),
    (ups.map, ("a - x",), {"a": N, "x": X}),
    (ups.map, ("a - x",), {"x": N, "a": X}),
    (ups.histogram, (X, 10, (0, 1)), {}),
    (ups.histogram, (X, 10, (np.float64(0), np.float64(1))), {}),
    (ups.histogram, (X, 10, [0, 2]), {"weights": None}),
    (ups.histogram, (X,), {"range": (0, 1), "bins": 3}),
    (ups.histogram, (X, 3, (0, 1)), {"weights": N}),
    (ups.histogram, (X, 3, (0, 1)), {"weights": X, "dtype": "f8"}),
]


def calls_on(n):
    """Calls whose routes must serve every first length `n`."""
    rng = np.random.default_rng(n)
    x, cube = rng.random(n, np.float32), rng.random((n, 5, 20), np.float32)
    points, indices = cube[:, 0, :3].copy(), rng.integers(n, size=n)
    flags, offsets = x < 0.5, np.r_[0, np.sort(indices[1:]), n, n]
    for fold in (ups.scan, ups.reduce):
        for array in (x, points, cube, cube.reshape(n, 20, 5)):
            yield fold, (array,), {}
            yield from ((fold, (array,), {"axis": axis}) for axis in range(-1, array.ndim))
        yield fold, (cube,), {"op": "max", "axis": -3}
        yield fold, (x,), {"offsets": offsets}
        yield fold, (x,), {"offsets": offsets[:1], "check": False}
        yield fold, (points,), {"axis": 0, "offsets": offsets.astype(np.int32)}
    yield ups.reduce, (cube, "minmax"), {"axis": 1}
    yield ups.reduce, (x, "minmax"), {"offsets": np.int64([0, n])}
    yield ups.scan, (x,), {"heads": flags, "exclusive": True}
    yield ups.scan, (points,), {"axis": 0, "keys": indices // 3}
    yield ups.select, (x, flags), {}
    yield ups.select, (x, x > 1), {}
    yield ups.select, (points,), {"flags": flags, "reverse": True}
    yield ups.select, (indices,), {}
    yield ups.select, (indices,), {"indices": True, "dtype": "i4"}
    yield ups.select, (x, "x < 0.5f"), {}
    yield ups.unique, (indices // 3,), {}
    yield ups.gather, (x, indices), {}
    yield ups.gather, (flags, np.tile(indices, 2)), {"check": False}
    yield ups.gather, (points,), {"indices": np.tile(indices, (2, 1)).T.copy()}
    yield ups.scatter, (x, indices), {}
    yield ups.scatter, (points, indices, n + 3), {}
    yield ups.scatter, (x,), {"indices": rng.permutation(n), "length": 2 * n, "distinct": True}
    for order in (ups.sort, ups.argsort):
        yield order, (x,), {}
        yield order, (x,), {"descending": True, "offsets": offsets}
        yield order, (cube,), {}
        yield order, (points,), {"axis": None}
        yield order, (indices,), {"bits": (0, 2)}
    yield ups.argsort, (points,), {"axis": 1, "dtype": "i4"}
    yield ups.lower_bound, (np.sort(x), x), {}
    yield ups.upper_bound, (np.sort(x), x), {}
    yield ups.upper_bound, (np.sort(x), np.tile(points, (2, 1))), {"dtype": "i4"}


def python_functions_in(call):
    names = []
    sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code.co_name))
    try:
        call()
    finally:
        sys.setprofile(None)
    return names


def placed(place, args, keywords):
    def put(value):
        return place.put(value) if isinstance(value, np.ndarray) else value

    return [*map(put, args)], {name: put(it) for name, it in keywords.items()}


def assert_repeated(place, function, args, keywords):
    args, keywords = placed(place, args, keywords)
    wanted = place.get(function.__wrapped__(*args, **keywords))
    for _ in range(2):
        got = place.get(function(*args, **keywords))
        assert_same(got, wanted)
        assert type(got) is type(wanted)
    if type(place.put(X)) in _libraries.readers:
        assert function.__name__ not in python_functions_in(lambda: function(*args, **keywords))


def test_a_repeated_call_gives_the_same_without_the_function(place):
    for call in CALLS:
        assert_repeated(place, *call)


def test_a_route_serves_other_lengths(place):
    if place.library not in ("numpy", "torch"):
        pytest.skip("this library has no shortcuts")
    for calls in zip(*map(calls_on, (1, 6, 37, 2, 1)), strict=True):
        for call in calls:
            assert_repeated(place, *call)


def test_pytorch_can_make_the_results_as_it_does_on_a_gpu():
    place = Place("torch")
    ups.clear_plans()
    with mock.patch.object(_libraries, "CPU", None):
        for call in calls_on(6):
            assert_repeated(place, *call)
    ups.clear_plans()


def test_operands_may_be_named_in_any_order():
    for _ in range(2):
        assert ups.gather(indices=np.int64([1, 1]), x=np.int64([1, 0])).tolist() == [0, 0]
        assert ups.scatter(V, length=4, indices=np.int64([3, 0, 1])).tolist() == [2, 3, 0, 1]


def test_values_of_another_type_are_judged_each_time():
    assert ups.lower_bound(V, np.float64([2, 3])).tolist() == [1, 2]
    with pytest.raises(TypeError, match="convert"):
        ups.lower_bound(V, np.float64([2, 2.5]))


@pytest.mark.parametrize(
    ("function", "name", "good", "bad"),
    [
        (ups.gather, "indices", [0, 2], [0, 3]),
        (ups.gather, "indices", [0, 2], [-1, 2]),
        (ups.gather, "indices", [0, 2], [0.0, 2.0]),
        (ups.scatter, "indices", [0, 2, 1], [0, 3, 1]),
        (ups.scatter, "indices", [0, 2, 1], [0, 1]),
        (ups.select, "flags", [0, 2, 1], [0, 1]),
        (ups.select, "flags", [0, 2, 1], [[0], [2], [1]]),
        (ups.reduce, "offsets", [0, 2, 3], [0, 2, 1]),
        (ups.reduce, "offsets", [0, 2, 3], []),
        (ups.scan, "offsets", [0, 2, 3], [0, 2, 4]),
        (ups.scan, "keys", [0, 2, 2], [0, 2]),
    ],
)
def test_a_learned_call_fails_as_the_function_does(place, function, name, good, bad):
    x, good, bad = place.put(V), {name: place.put(good)}, {name: place.put(bad)}
    wanted = place.get(function(x, **good))
    with pytest.raises((TypeError, ValueError)) as slowly:
        function.__wrapped__(x, **bad)
    for _ in range(2):
        with pytest.raises(slowly.type, match=re.escape(str(slowly.value))):
            function(x, **bad)
        assert_same(place.get(function(x, **good)), wanted)


@pytest.mark.parametrize("length", [-1, 0, 2**62])
def test_a_learned_scatter_refuses_a_bad_length_as_the_function_does(place, length):
    if place.library not in ("numpy", "torch"):
        pytest.skip("this library has no shortcuts")
    x, indices = place.put(V), place.put([0, 1, 2])
    ups.scatter(x, indices, 3)
    with pytest.raises((ValueError, RuntimeError)) as slowly:
        ups.scatter.__wrapped__(x, indices, length)
    with pytest.raises(slowly.type, match=re.escape(str(slowly.value).splitlines()[0])):
        ups.scatter(x, indices, length)


def test_a_range_may_change_in_place():
    ends, high = [0, 1], np.array(1.0)
    for top in (1, 2):
        ends[1] = high[()] = top
        for given in (ends, (0, high)):
            assert_same(ups.histogram(X, 2, given), np.histogram(X, 2, (0, top))[0])


@pytest.mark.parametrize(
    ("good", "bad", "kind", "words"),
    [
        ({"y": N}, {"y": N[:1]}, ValueError, "`y` has shape"),
        ({"y": 1}, {"y": 2**63}, ValueError, "does not fit"),
        ({"y": N}, {"y": np.ma.array(N)}, TypeError, "mask"),
        ({"y": 1}, {"y": None}, TypeError, "`y`"),
    ],
)
def test_a_learned_map_still_names_mistakes(good, bad, kind, words):
    ups.map("x + y", x=N, **good)
    with pytest.raises(kind, match=words):
        ups.map("x + y", x=N, **bad)


def test_a_learned_histogram_still_names_mistakes():
    ups.histogram(X, 2, (0, 1), weights=X)
    for weights in (X[:1], np.array(1, X.dtype), 1.0):
        with pytest.raises(ValueError, match="`weights` has shape"):
            ups.histogram(X, 2, (0, 1), weights=weights)
    with pytest.raises(TypeError, match="integer"):
        ups.histogram(X, 2.0, (0, 1), weights=X)


def test_no_argument_is_kept():
    x, a = X.copy(), np.float32(2)
    before = sys.getrefcount(x), sys.getrefcount(a)
    for _ in range(3):
        ups.map("a * x", a=a, x=x)
        ups.map("a * x", a=a, x=x, out=x)
        ups.histogram(x, 2, (0, 1), weights=x)
        ups.select(x, np.int32([0, 1]))
        ups.gather(x, np.int32([0, 1]))
    assert (sys.getrefcount(x), sys.getrefcount(a)) == before
