import numpy as np
import pytest
import upsweep as ups
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same


def split(numbers, buckets):
    order = np.argsort(numbers, kind="stable")
    return order, np.searchsorted(numbers[order], np.arange(buckets + 1))


def assert_all_same(place, results, *wanted):
    for got, expected in zip(results, wanted, strict=True):
        assert_same(place.get(got), expected)


@given(count=st.integers(0, 3000), seed=st.integers(0, 99))
def test_every_kind_of_bucket_agrees_with_numpy(place, count, seed):
    x = np.random.default_rng(seed).integers(-(2**31), 2**31, count).astype(np.int32)
    numbers = x >> 24 & 255
    order, offsets = split(numbers, 256)
    on = place.put(x)
    assert_all_same(place, ups.multisplit(on, 256, first_bit=24), x[order], offsets)
    assert_all_same(place, ups.multisplit(on, 256, "x >> 24 & 255"), x[order], offsets)
    results = ups.multisplit(on, 256, place.put(numbers), return_indices=True, dtype=np.int32)
    assert_all_same(place, results, x[order], offsets.astype(np.int32), order.astype(np.int32))


def test_rows_and_values_move_in_place_or_not(place):
    if place.library == "jax":
        pytest.skip("JAX arrays are immutable")
    x = np.arange(10, dtype=np.int16).reshape(5, 2)
    values, numbers = np.arange(5, dtype=np.float32), np.array([200, 0, 200, 7, 0], np.uint8)
    order, offsets = split(numbers, 201)
    pair = place.put(x.copy()), place.put(values.copy())
    for out in (None, pair):
        results = ups.multisplit(pair[0], 201, place.put(numbers), values=pair[1], out=out)
        assert_all_same(place, results, x[order], values[order], offsets)
    assert results[0] is pair[0]
    assert results[1] is pair[1]


def test_an_op_sees_structs_and_params():
    point = np.dtype([("x", "f4"), ("id", "i4")])
    points = np.array([(0.9, 0), (0.1, 1), (0.6, 2), (0.0, 3)], point)
    op = ups.Op(transform="x.x * *params", params=np.float32)
    items, offsets = ups.multisplit(points, 2, op, params=2, count=3)
    assert items["id"][:3].tolist() == [1, 0, 2]
    assert offsets.tolist() == [0, 1, 3]
    rows = np.array([[0.9, 5], [0.1, 6]], np.float32)
    op = ups.Op(transform="x.a < 0.5f ? 0 : 1", item=[("a", "f4"), ("b", "f4")])
    assert_same(ups.multisplit(rows, 2, op)[0], rows[::-1])


def test_a_number_out_of_range_raises_and_loses_nothing(place):
    if place.library == "jax":
        pytest.skip("JAX arrays are immutable")
    x = place.put(np.array([10, 11, 12, 13], np.int32))
    with pytest.raises(ValueError, match="bucket number"):
        ups.multisplit(x, 200, place.put(np.array([-1, 199, 200, 0], np.int32)), out=x)
    assert place.get(x).tolist() == [13, 10, 11, 12]


@pytest.mark.parametrize(
    ("args", "keywords", "error", "words"),
    [
        (([1], 0), {}, ValueError, "1 to"),
        (([1.5], 2), {}, TypeError, "integers"),
        (([[1]], 2), {}, TypeError, "one dimension"),
        (([1], 2, [0.5]), {}, TypeError, "bucket numbers"),
        (([1], 2, [0, 1]), {}, ValueError, "`by` has shape"),
        (([1], 2, [0]), {"first_bit": 1}, ValueError, "only one"),
        (([1], 2), {"first_bit": 64}, ValueError, "first_bit"),
        (([1], 2), {"values": [1, 2]}, ValueError, "`values` has shape"),
        (([1], 2), {"values": [1], "return_indices": True}, ValueError, "not both"),
        (([1], 2), {"dtype": "i2"}, TypeError, "32- or 64-bit"),
        (([1], 2), {"out": np.empty(1, "f8")}, TypeError, "`out` has dtype"),
        (([1], 2, "x +"), {}, ups.CompileError, "error"),
    ],
)
def test_mistakes_are_refused(args, keywords, error, words):
    with pytest.raises(error, match=words):
        ups.multisplit(*args, **keywords)
