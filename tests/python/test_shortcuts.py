"""Plain calls are repeated in C, and mean what the Python function says they do."""

import sys

import numpy as np
import pytest
import upsweep as ups
from support import assert_same

X = np.float32([[0.1, 0.2, 0.3], [0.7, 0.9, 0.4]])
N = np.arange(6, dtype=np.int32).reshape(2, 3)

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


def python_functions_in(call):
    names = []
    sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code.co_name))
    try:
        call()
    finally:
        sys.setprofile(None)
    return names


def test_a_repeated_call_gives_the_same_without_the_function(place):
    def put(value):
        return place.put(value) if isinstance(value, np.ndarray) else value

    for function, args, keywords in CALLS:
        args, keywords = [*map(put, args)], {name: put(it) for name, it in keywords.items()}
        wanted = place.get(function.__wrapped__(*args, **keywords))
        for _ in range(2):
            assert_same(place.get(function(*args, **keywords)), wanted)
        if type(put(X)) is np.ndarray:
            assert function.__name__ not in python_functions_in(lambda: function(*args, **keywords))  # noqa: B023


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
    assert (sys.getrefcount(x), sys.getrefcount(a)) == before
