import numpy as np
import pytest
import upsweep as ups
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import assert_same


@pytest.mark.parametrize("dtype", ["?", "u1", "i4", "i8", "f2", "f8"])
@given(data=st.data())
def test_agree_with_searchsorted(place, dtype, data):
    x = np.sort(data.draw(arrays(dtype, st.integers(0, 40))))
    values = data.draw(arrays(dtype, array_shapes(max_dims=2, min_side=0)))
    for search, side in ((ups.lower_bound, "left"), (ups.upper_bound, "right")):
        got = place.get(search(place.put(x), place.put(values)))
        assert_same(got, np.searchsorted(x, values, side))


def test_dtype_out_and_counts(place):
    x, values = place.put([1, 3, 3, 5]), place.put([3, 9])
    bounds = ups.upper_bound(x, values, dtype=np.int32, sorted_count=place.put([2]))
    assert_same(place.get(bounds), np.int32([2, 2]))
    if place.library != "jax":
        assert ups.lower_bound(x, values, out=bounds, count=1) is bounds
        assert_same(place.get(bounds), np.int32([1, 2]))
    with pytest.raises(ValueError, match="count"):
        ups.lower_bound(x, values, sorted_count=place.put([5]))


def test_bfloat16():
    torch = pytest.importorskip("torch")
    x = torch.tensor([-2, 0, 1, torch.inf, torch.nan], dtype=torch.bfloat16)
    assert ups.upper_bound(x, x.flip(0)).tolist() == [5, 4, 3, 2, 1]


def test_other_numbers_are_converted_if_exact():
    assert ups.lower_bound(np.float32([0, 0.5, 1]), 0.5) == 1
    assert_same(ups.upper_bound(np.uint8([1, 2, 255]), [2.0, 255]), np.int64([2, 3]))
    assert_same(ups.lower_bound([1, 2], []), np.int64([]))


@pytest.mark.parametrize(
    ("x", "values", "arguments", "kind", "words"),
    [
        (np.uint8([1]), [-1], {}, TypeError, "convert one"),
        (np.float32([1]), [0.1], {}, TypeError, "convert one"),
        ([1.0], [2**53 + 1], {}, TypeError, "convert one"),
        ([[1]], [1], {}, ValueError, "one dimension"),
        (np.zeros(1, [("a", "i4")]), [1], {}, TypeError, "structs"),
        ([1], [1], {"dtype": "i2"}, TypeError, "32- or 64-bit"),
    ],
)
def test_mistakes_are_named(x, values, arguments, kind, words):
    with pytest.raises(kind, match=words):
        ups.lower_bound(x, values, **arguments)
