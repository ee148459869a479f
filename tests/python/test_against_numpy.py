import numpy as np
import pytest
import upsweep as ups
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same

UFUNCS = {
    "sum": np.add,
    "product": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
INTEGERS = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "float32", "float64"]
COUNTS = st.one_of(st.integers(1, 70), st.integers(1, 70_000))


@st.composite
def cases(draw, ops):
    """An operator, values on which floats are exact, and an axis."""
    op = draw(st.sampled_from(ops))
    dtype = np.dtype(draw(st.sampled_from(INTEGERS + FLOATS * (op not in ("and", "or", "xor")))))
    rest, axis = draw(st.sampled_from([((), None), ((), -1), ((3,), None), ((3,), 0), ((2, 2), 0)]))
    shape = (draw(COUNTS), *rest)
    random = np.random.default_rng(draw(st.integers(0, 9)))
    if dtype.kind == "b":
        return op, random.random(shape) < draw(st.sampled_from([0.01, 0.99])), axis
    if dtype.kind != "f":
        return op, random.integers(0, 2**64, shape, np.uint64).astype(dtype), axis
    values = random.choice([-1.0, 1.0] if op == "product" else [-2.0, -1.0, 1.0, 2.0], shape)
    if draw(st.integers(0, 4)) == 0:
        values.flat[random.integers(values.size)] = np.nan
    return op, values.astype(dtype), axis


def in_float64(function, values):
    """NumPy's own sums of narrow floats drift, and ours must not."""
    if values.dtype.kind != "f":
        return function(values)
    with np.errstate(over="ignore"):
        return function(values.astype(np.float64)).astype(values.dtype)


@given(case=cases(list(UFUNCS)), reverse=st.booleans())
def test_scan(place, case, reverse):
    op, values, axis = case
    order = slice(None, None, -1 if reverse else 1)
    along = values.ravel() if axis is None else values
    wanted = in_float64(lambda x: UFUNCS[op].accumulate(x[order])[order], along)
    assert_same(place.get(ups.scan(place.put(values), op, reverse=reverse, axis=axis)), wanted)


@given(case=cases(list(UFUNCS)))
def test_exclusive_scan_and_its_total(place, case):
    op, values, _ = case
    wanted = in_float64(UFUNCS[op].accumulate, values.ravel())
    first, rest = values.ravel()[0], place.put(values.ravel()[1:])
    scanned, total = ups.scan(rest, op, exclusive=True, initial=first, return_total=True)
    assert_same(place.get(scanned), wanted[:-1])
    assert_same(place.get(total), wanted[-1])


@given(case=cases([*UFUNCS, "minmax", "argmin", "argmax"]))
def test_reduce(place, case):
    op, values, axis = case
    if op == "minmax":
        wanted = np.stack([values.min(axis), values.max(axis)])
    elif op in UFUNCS:
        wanted = in_float64(lambda x: UFUNCS[op].reduce(x, axis), values)
    else:
        wanted = getattr(np, op)(values, axis)
    assert_same(place.get(ups.reduce(place.put(values), op, axis=axis)), wanted)
    assert_same(ups.reduce(place.put(values), op, axis=axis, to_host=True), wanted)


@given(case=cases(["mean"]))
def test_mean(place, case):
    _, values, axis = case
    got = place.get(ups.reduce(place.put(values), "mean", axis=axis))
    wanted = in_float64(lambda x: x.mean(axis), values)
    assert got.dtype == wanted.dtype
    np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-12 * np.abs(values.astype(float)).max())


@pytest.mark.parametrize("dtype", ["int8", "uint32", "float32", "float64"])
def test_dot(place, dtype):
    x, y = np.random.default_rng(1).integers(0, 100, (2, 1001)).astype(dtype)
    got = place.get(ups.reduce(place.put(x), "dot", other=place.put(y)))
    assert_same(got, np.sum(x.astype(float) * y).astype(x.sum().dtype))


def test_dtype_and_accumulator(place):
    assert_same(place.get(ups.reduce(place.put(np.uint8([200, 100])), dtype="uint8")), np.uint8(44))
    assert_same(place.get(ups.scan(place.put([1, 2]), dtype=np.float32)), np.float32([1, 3]))
    stalls = place.put(np.float32([2**24, 1]))
    assert place.get(ups.reduce(stalls, dtype="float64")) == 2**24 + 1
    assert place.get(ups.reduce(stalls, dtype="float64", accumulator="float32")) == 2**24


def test_value_count_and_initial_on_the_device(place):
    x = place.put(np.float32([4, 9, 2, 11]))
    index, value = ups.reduce(x, "argmax", return_value=True, count=place.put(np.int64(3)))
    assert (place.get(index), place.get(value)) == (1, 9)
    assert place.get(ups.reduce(x, initial=place.put(np.float32(10)), count=2)) == 23
    with pytest.raises(ValueError, match="must bound it"):
        ups.scan(x, count=place.put(np.int64(5)))
    assert place.get(ups.scan(x))[-1] == 26


def test_empty_and_zero_dimensional(place):
    empty = place.put(np.zeros((0, 3), np.float32))
    assert_same(place.get(ups.scan(empty)), np.zeros(0, np.float32))
    assert_same(place.get(ups.scan(empty, axis=0)), np.zeros((0, 3), np.float32))
    assert_same(place.get(ups.reduce(empty, "product", axis=0)), np.ones(3, np.float32))
    assert_same(place.get(ups.reduce(place.put(np.zeros(0, bool)), "and")), np.True_)
    assert np.isnan(place.get(ups.reduce(empty, "mean")))
    assert place.get(ups.reduce(empty, "min", initial=5)) == 5
    with pytest.raises(ValueError, match="empty array has no argmax"):
        ups.reduce(empty, "argmax")
    assert_same(place.get(ups.scan(place.put(np.int8(7)))), np.cumsum(np.int8(7)))
    assert_same(place.get(ups.reduce(place.put(np.int8(7)))), np.sum(np.int8(7)))


def test_past_the_plans_capacity(place):
    count = 2**23 + 2**20
    x = place.put(np.ones(count, np.int64))
    assert place.get(ups.reduce(x)) == count
    assert_same(place.get(ups.scan(x)), np.arange(1, count + 1))
