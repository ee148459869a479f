import numpy as np
import pytest
import upsweep as ups
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same


def stable_order(x, axis=-1, descending=False):
    if not descending:
        return np.argsort(x, axis, kind="stable")
    length = x.size if axis is None else x.shape[axis]
    backward = np.argsort(np.flip(x, axis), axis, kind="stable")
    return length - 1 - np.flip(backward, axis)


@pytest.mark.parametrize(
    ("dtype", "descending"),
    [("?", False), ("i2", True), ("f2", False), ("f4", True), ("i8", False)],
)
@given(count=st.integers(0, 3000), spread=st.sampled_from([2, 999]), seed=st.integers(0, 99))
def test_agree_with_numpy(place, dtype, descending, count, spread, seed):
    x = np.random.default_rng(seed).integers(-spread, spread, count).astype(dtype)
    if x.dtype.kind == "f":
        x[::7], x[3::11] = np.nan, -0.0
    order = stable_order(x, descending=descending)
    assert_same(place.get(ups.argsort(place.put(x), descending=descending)), order)
    assert_same(place.get(ups.sort(place.put(x), descending=descending)), x[order])


def test_many_keys(place):
    x = np.random.default_rng(1).standard_normal(400_000, np.float32)
    order, keys = ups.argsort(place.put(x), dtype="i4", return_sorted=True)
    assert_same(place.get(order), stable_order(x).astype("i4"))
    assert_same(place.get(keys), np.sort(x))


@pytest.mark.parametrize("axis", [None, 0, 1, -1, -3])
@pytest.mark.parametrize("shape", [(4, 30, 5), (3, 0, 2), (2, 3, 0)])
def test_along_an_axis(place, axis, shape):
    x = np.random.default_rng(2).integers(0, 9, shape, np.int32)
    order = stable_order(x, axis)
    assert_same(place.get(ups.argsort(place.put(x), axis=axis)), order)
    values = np.arange(2 * x.size, dtype="f4").reshape(*shape, 2)
    keys, moved = ups.sort(place.put(x), axis=axis, values=place.put(values))
    assert_same(place.get(keys), np.sort(x, axis))
    for k in range(2):
        assert_same(place.get(moved)[..., k], np.take_along_axis(values[..., k], order, axis))


def test_segments_and_bits(place):
    x, offsets = place.put([5, 4, 3, 2, 1, 9, 8]), place.put([2, 2, 5])
    assert_same(place.get(ups.sort(x, offsets=offsets)), np.int64([4, 5, 1, 2, 3, 8, 9]))
    assert_same(place.get(ups.argsort(x, offsets=offsets)), np.int64([1, 0, 2, 1, 0, 1, 0]))
    assert_same(place.get(ups.sort(x, bits=(0, 1))), np.int64([4, 2, 8, 5, 3, 1, 9]))
    with pytest.raises(ValueError, match="offsets fall"):
        ups.sort(x, offsets=place.put([0, 5, 4]))


def test_out_count_and_plan(place):
    if place.library == "jax":
        pytest.skip("JAX has no out=")
    x, values = place.put([3, 2, 1, 0]), place.put([0.0, 1, 2, 3])
    with ups.Plan() as plan:
        got = ups.sort(x, values=values, out=(x, values), count=place.put([3]), plan=plan)
        assert "values of 8 bytes" in plan.summary
    assert got[0] is x
    assert got[1] is values
    assert_same(place.get(x), np.int64([1, 2, 3, 0]))
    assert_same(place.get(values), np.float64([2, 1, 0, 3]))

    matrix, out = place.put([[3, 0, 5], [1, 2, 4]]), place.put(np.zeros((2, 3), "i4"))
    assert ups.argsort(matrix, axis=0, out=out) is out
    assert_same(place.get(out), np.int32([[1, 0, 1], [0, 1, 0]]))
    ups.sort(matrix, axis=0, out=matrix)
    assert_same(place.get(matrix), np.int64([[1, 0, 4], [3, 2, 5]]))


def test_lists_strides_and_structs():
    assert_same(ups.sort([[2, 1], [0, 3]], axis=0), np.int64([[0, 1], [2, 3]]))
    assert_same(ups.argsort(np.arange(6)[::-2]), np.int64([2, 1, 0]))
    records = np.array([(2, 0.5), (1, 1.5)], [("id", "i4"), ("mass", "f8")])
    assert_same(ups.sort(records["id"], values=records)[1], records[::-1])
    assert ups.sort([2, 1], values=np.empty((2, 0)))[1].shape == (2, 0)


X = np.int32([3, 1, 2])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ups.sort(np.zeros(2, "i4,i4")), TypeError, "not structs"),
        (lambda: ups.sort(X, axis=1), np.exceptions.AxisError, "out of bounds"),
        (lambda: ups.sort(X, bits=(0, 0)), ValueError, "must rise"),
        (lambda: ups.sort(X / 2, bits=(0, 8)), ValueError, "integer keys"),
        (lambda: ups.sort(X, values=[1, 2]), ValueError, "must start with"),
        (lambda: ups.sort(X, values=X, out=X), TypeError, "tuple of two"),
        (lambda: ups.sort(X, out=np.empty(3, "f4")), TypeError, "has dtype float32"),
        (lambda: ups.sort(X, offsets=[0.5]), TypeError, "integers"),
        (lambda: ups.sort(X, offsets=np.int64([])), ValueError, "one more"),
        (lambda: ups.sort(X, count=4), ValueError, "must bound it"),
        (lambda: ups.sort([X, X], offsets=[0, 3]), ValueError, "one dimension"),
        (lambda: ups.sort([X, X], count=1), ValueError, "not for rows"),
        (lambda: ups.argsort(X, dtype="i2"), TypeError, "32- or 64-bit"),
        (lambda: ups.argsort(X, out=X), ValueError, "overlaps"),
    ],
)
def test_mistakes(call, error, words):
    with pytest.raises(error, match=words):
        call()
    assert X.tolist() == [3, 1, 2]


@pytest.mark.parametrize("axis", [0, 1])
def test_overlapping_outputs_are_refused(axis):
    x = np.array([[3, 1, 2], [0, 9, -1]])
    out = np.zeros_like(x)
    with pytest.raises(ValueError, match="overlap"):
        ups.sort(x, values=x * 10, axis=axis, out=(out, out))
    assert not out.any()


@pytest.mark.parametrize("descending", [False, True])
def test_ties_may_be_reversed(place, descending):
    x = np.random.default_rng(3).integers(0, 9, 500, np.int32)
    order = stable_order(x, descending=not descending)[::-1]
    how = {"descending": descending, "reverse_ties": True}
    assert_same(place.get(ups.argsort(place.put(x), **how)), order)
    assert_same(
        place.get(ups.sort(place.put(x), values=place.put(np.arange(500)), **how)[1]), order
    )
    with pytest.raises(ValueError, match="reverse_ties"):
        ups.sort(x, less="a < b", **how)
