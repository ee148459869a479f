"""Plain calls are repeated in C, and mean what the Python function says they do."""

import re
import sys
from unittest import mock

import numpy as np
import pytest
import upsweep as ups
from support import Place, assert_same
from upsweep import _core, _libraries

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
    yield from further_calls_on(n, x, points, indices)


def further_calls_on(n, x, points, indices):
    flags, offsets, order = x < 0.5, np.r_[0, n // 2, n], np.argsort(x)
    yield ups.scan, (x,), {"out": x.copy(), "initial": n, "return_total": True}
    yield ups.scan, (x, ups.Op(transform="i")), {"first_index": 3 * n}
    yield ups.reduce, (x, "argmax"), {"return_value": True, "to_host": True}
    yield ups.reduce, (x, "dot"), {"other": x, "count": np.array(n // 2)}
    yield ups.reduce, (x,), {"keys": indices // 2}
    yield ups.partition, (points, flags), {}
    yield ups.run_length_encode, (indices // 2,), {}
    yield ups.run_length_decode, (points, indices % 3), {}
    yield ups.sort, (x,), {"values": points, "out": (x.copy(), points.copy())}
    yield ups.argsort, (x,), {"less": "a > b", "return_sorted": True}
    yield ups.topk, (points, 2), {}
    yield ups.kth, (x, 1), {"out": (np.array(0, x.dtype), np.array(0))}
    yield ups.merge, (x[order], np.sort(np.tile(x, 2))), {"return_indices": True}
    yield ups.multisplit, (points, 3, indices % 3), {"return_indices": True}
    yield ups.multisplit, (indices, 4), {"values": x}
    yield ups.histogram, (x, 2, (0, 1)), {"closed": False, "out": offsets[1:].copy()}
    yield ups.list_order, (np.arange(n) - 1, points), {"head": n - 1}
    yield ups.tridiagonal, (x, x + 2, x, np.tile(x, (2, 1)).T.copy()), {"axis": 0}
    yield ups.sort, (points,), {"axis": 0, "values": points}
    yield ups.lower_bound, (np.sort(indices), np.array(n // 2)), {}
    yield ups.argsort_strings, (indices.astype(np.uint8), offsets), {}
    yield ups.suffix_array, (indices.astype(np.uint8),), {"return_ranks": True}
    yield ups.move_to_front, (indices.astype(np.uint8),), {}
    yield ups.random_bits, (None, n), {"like": points, "first": 5 * n, "sequence": n}
    yield ups.random_normal, ((n, n + 1), 7, -0.0, 2), {"like": x[:0], "dtype": np.float32}
    yield ups.random_integers, (n, n, 0, 9), {"out": indices.copy()}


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
        if isinstance(value, tuple):
            return tuple(map(put, value))
        return place.put(value) if isinstance(value, np.ndarray) else value

    return put(args), {name: put(it) for name, it in keywords.items()}


def on_host(place, results):
    results = results if isinstance(results, tuple) else (results,)
    copies = [it if isinstance(it, np.generic) else place.get(it).copy() for it in results]
    return [*map(type, results)], copies


def assert_repeated(place, function, args, keywords, owner=()):
    args, keywords = placed(place, args, keywords)
    kinds, wanted = on_host(place, function.__wrapped__(*owner, *args, **keywords))
    for _ in range(3):
        its_kinds, got = on_host(place, function(*args, **keywords))
        assert its_kinds == kinds
        for arrays in zip(got, wanted, strict=True):
            assert_same(*arrays)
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


def test_methods_are_repeated_for_their_own_objects(place):
    if place.library not in ("numpy", "torch"):
        pytest.skip("this library has no shortcuts")
    for x in (X, X[::-1]):
        keys = place.put(np.int64(x * 10))
        matrix, points = ups.Matrix(place.put(x)), ups.PointSet(place.put(x))
        sparse = ups.SparseMatrix(tuple(map(place.put, (x[0], V - 1, V[:2] * 3 - 3))), (1, 3))
        for method, args, keywords in [
            (ups.HashTable(keys, place.put(x)).find, (V,), {"missing": 5}),
            (ups.IdTable(keys).contains, (V,), {}),
            (ups.MultiTable(keys, keys).find, (V,), {}),
            (matrix.__matmul__, (X[0],), {}),
            (matrix.multiply, (X[:, 0],), {"transpose": True, "alpha": 2.0}),
            (matrix.sample, (X, X), {"edge": ("wrap", "border"), "border": 1}),
            (matrix.fetch, (V, V), {}),
            (sparse.__matmul__, (X[1],), {}),
            (points.nearest, (X, 2), {"radius": 0.5, "return_counts": True}),
            (points.read, (V % 2,), {"return_present": True}),
            (points.count_within, (X[0], 0.5), {"limit": 1}),
        ]:
            assert_repeated(place, method, args, keywords, (method.__self__,))


def test_strided_arrays_are_copied_on_the_way(place):
    if place.library not in ("numpy", "torch"):
        pytest.skip("this library has no shortcuts")
    ups.clear_plans()
    for x in (place.put(X).T[:0], place.put(X).T, place.put(X)[:, ::2], place.put(X)[:, 1]):
        for _ in range(3):
            assert_same(place.get(ups.map("x - y", x=x, y=2 * x)), -place.get(x))
        assert "map" not in python_functions_in(lambda x=x: ups.map("x - y", x=x, y=2 * x))
    with pytest.raises(ValueError, match="contiguous"):
        ups.map("x", x=place.put(X).T, out=place.put(X).T)


def test_a_route_brings_the_scratch_of_a_large_call(place):
    if place.library not in ("numpy", "torch"):
        pytest.skip("this library has no shortcuts")
    x = np.random.default_rng(0).random(300_000, np.float32)
    for length in (9, 300_000, 290_000):
        assert_repeated(place, ups.argsort, (x[:length],), {})
        assert_repeated(place, ups.topk, (x[:length], 2), {})


def test_a_plan_holds_its_own_routes():
    before = _core.live_plans()
    with ups.Plan() as plan:
        for _ in range(3):
            assert ups.reduce(V, plan=plan) == 6
        assert "reduce" not in python_functions_in(lambda: ups.reduce(V, plan=plan))
    assert _core.live_plans() == before
    assert ups.reduce(V, "max", plan=plan) == 3
    with pytest.raises(ValueError, match="not the one"):
        ups.reduce(V, plan=plan)


def test_a_matrix_forgets_its_routes_with_its_shape():
    matrix = ups.Matrix(X)
    for items in (X, X[:1], X[:, :2]):
        matrix.assign(items)
        for _ in range(3):
            assert_same(matrix @ np.eye(items.shape[1], dtype=X.dtype)[0], items[:, 0])


def test_a_route_serves_only_the_lengths_that_pass_its_guards():
    for length in (5, 5, 5, 2, 1, 0, 1, 0, 5):
        x = np.arange(length)
        if length < 2:
            with pytest.raises(ValueError, match="k is 2"):
                ups.topk(x, 2)
        else:
            assert ups.topk(x, 2)[0].tolist() == [length - 1, length - 2]
    for seed in (1, 1, 2, 2**64 - 1):
        assert_same(ups.random_bits(3, seed, like=V), ups.random_bits(3, seed))
    with pytest.raises(ValueError, match="seed"):
        ups.random_bits(3, -1, like=V)


def test_an_array_is_never_taken_for_a_setting():
    truth = np.array(True)
    for value in (True, True, True, False):
        truth[()] = value
        assert ups.sort(V, descending=truth)[0] == (3 if value else 1)
        assert ups.reduce(V, initial=truth) == 6 + value


def test_a_route_converts_and_judges_each_call_s_numbers():
    small, matrix = np.uint8([1, 2]), ups.SparseMatrix((V, V - 1, [0, 3]), (1, 3))
    table = ups.HashTable(np.int32(V), V)
    for n in (1, 2, 3):
        assert ups.reduce(small, "max", initial=n) == max(n, 2)
        assert ups.lower_bound(small, float(n)) == n - 1
        assert table.find(V * n)[1].tolist() == [it * (it < 4) for it in V * n]
        assert matrix.multiply(V, alpha=float(n)) == 14 * n
    with pytest.raises(ValueError, match="does not fit"):
        ups.reduce(small, "max", initial=256)
    with pytest.raises(TypeError, match="convert"):
        ups.lower_bound(small, 0.5)
    with pytest.raises(ValueError, match="do not fit"):
        table.find(V << 40)
    with pytest.raises(ValueError, match="whole number"):
        matrix.multiply(V, alpha=0.5)


def test_a_learned_out_must_still_be_writable():
    out = np.zeros_like(V)
    for _ in range(3):
        assert ups.scan(V, out=out) is out
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        ups.scan(V, out=out)


def test_pytorch_can_make_the_results_as_it_does_on_a_gpu():
    place = Place("torch")
    ups.clear_plans()
    with mock.patch.object(_libraries, "CPU", None):
        for call in calls_on(6):
            assert_repeated(place, *call)
    ups.clear_plans()


def test_operands_may_be_named_in_any_order():
    for _ in range(3):
        assert ups.gather(indices=np.int64([1, 1]), x=np.int64([1, 0])).tolist() == [0, 0]
        assert ups.scatter(V, length=4, indices=np.int64([3, 0, 1])).tolist() == [2, 3, 0, 1]


def test_values_of_another_type_are_judged_each_time():
    for _ in range(3):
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
    function(x, **good)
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
    for _ in range(2):
        ups.scatter(x, indices, 3)
    with pytest.raises((ValueError, RuntimeError)) as slowly:
        ups.scatter.__wrapped__(x, indices, length)
    with pytest.raises(slowly.type, match=re.escape(str(slowly.value).splitlines()[0])):
        ups.scatter(x, indices, length)


def test_a_range_may_change_in_place():
    ends, high = [0, 1], np.array(1.0)
    for top in (1, 1, 1, 2):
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
    for _ in range(2):
        ups.map("x + y", x=N, **good)
    with pytest.raises(kind, match=words):
        ups.map("x + y", x=N, **bad)


def test_a_learned_histogram_still_names_mistakes():
    for _ in range(2):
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


def test_every_call_reports_its_progress(capsys):
    points = ups.PointSet(X)
    for _ in range(4):
        points.nearest(X[0], progress=True)
        assert capsys.readouterr().err.count("100%") == 1


@pytest.mark.parametrize(
    ("kind", "args"),
    [(ups.Matrix, ([[1.0, 2, 3]],)), (ups.SparseMatrix, ((V, V - 1, [0, 3]), (1, 3)))],
)
def test_a_route_holds_no_state_of_a_subclass(kind, args):
    class Scaled(kind):
        def multiply(self, x):
            return super().multiply(x, alpha=self.scale)

    matrix = Scaled(*args)
    for matrix.scale in (1, 2, 3):
        assert matrix.multiply(V) == 14 * matrix.scale
        assert matrix @ V == 14
