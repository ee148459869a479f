import numpy as np
import pytest
import upsweep as ups
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same


@pytest.mark.parametrize("dtype", ["u1", "i4", "f4", "f8"])
@given(
    bins=st.integers(1, 300), low=st.integers(-20, 20), width=st.integers(0, 500), own=st.booleans()
)
def test_gives_numpys_counts_on_the_very_edges(place, dtype, bins, low, width, own):
    ends = (low / 10, (low + width) / 10)
    x = np.abs(np.linspace(*ends, bins + 1)).astype(dtype)
    ends = None if own else ends
    edges = np.histogram_bin_edges(x, bins, ends)
    assert_same(place.get(ups.histogram(place.put(x), bins, ends)), np.histogram(x, edges)[0])


def test_edges_out_and_count(place):
    x = place.put(np.float32([[0, 1, np.nan], [5, 9, np.inf]]))
    counts = ups.histogram(x, [0, 1, 9], dtype=np.int32)
    assert_same(place.get(counts), np.int32([1, 3]))
    assert_same(place.get(ups.histogram(x, 2, (0, 2), count=1)), np.int64([1, 0]))
    if place.library != "jax":
        assert ups.histogram(x, [-np.inf, 2, np.inf], out=counts) is counts
        assert_same(place.get(counts), np.int32([2, 3]))


@pytest.mark.parametrize(
    ("given", "wanted"),
    [("?", "i8"), ("i1", "i8"), ("u1", "u8"), ("f2", "f4"), ("f4", "f4"), ("f8", "f8")],
)
@pytest.mark.parametrize("bins", [7, 100_000])
def test_weights_add_up_as_in_numpy(place, given, wanted, bins):
    random = np.random.default_rng(bins)
    x, weights = random.random((50, 41)), random.integers(-99, 99, (50, 41)).astype(given)
    sums = ups.histogram(place.put(x), bins, (0, 0.9), weights=place.put(weights))
    assert_same(place.get(sums), np.histogram(x, bins, (0, 0.9), weights=weights.astype(wanted))[0])


def test_float32_weights_add_up_in_float64(place):
    x, weights = np.int32([0, 0, 0, 1, 1, 2]), np.float32([2**24, 1, 1, 1e-30, 1e-30, np.nan])
    sums = ups.histogram(place.put(x), [0, 1, 2, 3], weights=place.put(weights), dtype="f8")
    assert_same(place.get(sums), np.bincount(x, weights))


def test_booleans_halves_and_nothing():
    assert_same(ups.histogram([True, False, True], 2), np.int64([1, 2]))
    assert_same(ups.histogram(np.float16([0, 0.5, 1]), 2), np.int64([1, 2]))
    assert_same(ups.histogram([], 2), np.int64([0, 0]))
    assert ups.histogram(np.int64([2**60 + 1, -(2**60) - 1, 0]), 2).sum() == 3
    assert_same(ups.histogram([0, 2**53 + 1], 2, (0, 2**53 + 1)), np.int64([1, 1]))


@pytest.mark.parametrize("kind", [int, float, np.int64, np.float32, np.float64, np.array])
def test_the_type_of_the_range_sets_the_edges_as_in_numpy(kind):
    x, ends = np.float32([0.1, 0.2, 0.3, 0.7, 0.9]), (kind(0), kind(1))
    assert_same(ups.histogram(x, 10, ends), np.histogram(x, 10, ends)[0])


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        ({"bins": 0}, ValueError, "1 to"),
        ({"bins": 2**40}, ValueError, "1 to"),
        ({"bins": 2.5}, TypeError, "integer"),
        ({"bins": "auto"}, TypeError, "histogram_bin_edges"),
        ({"bins": [0, 2**60 + 1]}, ValueError, "exact as float64"),
        ({"bins": [2, 1]}, ValueError, "may not fall"),
        ({"bins": [1, 2], "range": (1, 2)}, ValueError, "no `range`"),
        ({"range": (2, 1)}, ValueError, "larger"),
        ({"range": (0, 1), "dtype": "f4"}, ValueError, "integers"),
        ({"range": (0, 1), "weights": [1]}, ValueError, "`weights` has shape"),
        ({"range": (0, 1), "weights": np.zeros(2, "i4,i4")}, TypeError, "not structs"),
        ({"range": (0, 1), "weights": [1.0, 2], "dtype": "i8"}, ValueError, "floats"),
        ({}, ValueError, "not finite"),
    ],
)
def test_mistakes_are_named(arguments, kind, words):
    with pytest.raises(kind, match=words):
        ups.histogram([1.0, np.nan], **arguments)


def test_the_top_edge_may_be_open(place):
    assert place.get(ups.histogram(place.put([0, 1, 2]), 2, (0, 2), closed=False)).tolist() == [
        1,
        1,
    ]
