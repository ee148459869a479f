import numpy as np
import pytest
import upsweep as ups
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import assert_same

PERSON = np.dtype([("age", "u1"), ("height", "f8")])
BY_AGE_THEN_HEIGHT = "a.age < b.age || (a.age == b.age && a.height < b.height)"


def people(count):
    numbers = np.random.default_rng(count).integers(0, 9, 2 * count)
    return numbers.view("i8, i8").astype(PERSON)


@pytest.mark.parametrize("dtype", ["?", "u1", "i4", "f2", "f8"])
@given(data=st.data())
def test_merges_agree_with_a_stable_sort(place, dtype, data):
    a, b = (np.sort(data.draw(arrays(dtype, st.integers(0, 40)))) for _ in range(2))
    both = np.concatenate([a, b])
    order = np.argsort(both, kind="stable")
    assert place.get(ups.merge(place.put(a), place.put(b))).tobytes() == both[order].tobytes()
    keys, indices = ups.merge(place.put(a), place.put(b), return_indices=True)
    assert_same(place.get(keys), both[order])
    assert_same(place.get(indices), order)


def test_an_empty_list_takes_the_other_inputs_dtype():
    keys, values = ups.merge([], np.float32([1.5]), values=([], [[2.5, 3]]))
    assert_same(keys, np.float32([1.5]))
    assert_same(values, np.array([[2.5, 3]]))
    assert_same(ups.merge([1.5], []), np.array([1.5]))


def test_merges_move_rows_of_values(place):
    values = (place.put([[1, 2], [3, 4]]), place.put([[5, 6]]))
    keys, rows = ups.merge(place.put([9, 2]), place.put([9]), descending=True, values=values)
    assert_same(place.get(keys), np.int64([9, 9, 2]))
    assert_same(place.get(rows), np.int64([[1, 2], [5, 6], [3, 4]]))


def test_out_and_counts(place):
    if place.library == "jax":
        pytest.skip("JAX has no `out`")
    a, b = place.put([1, 5, 0]), place.put([3])
    out = (place.put([7] * 4), place.put(np.int32([7] * 4)))
    got = ups.merge(a, b, return_indices=True, out=out, counts=(place.put([2]), None))
    assert got[0] is out[0]
    assert_same(place.get(got[0]), np.int64([1, 3, 5, 7]))
    assert_same(place.get(got[1]), np.int32([0, 2, 1, 7]))
    with pytest.raises(ValueError, match="count"):
        ups.merge(a, b, counts=(None, place.put([2])))
    assert ups.sort(a, less="a > b", count=2, out=a) is a
    assert_same(place.get(a), np.int64([5, 1, 0]))


@pytest.mark.parametrize("count", [0, 1, 50, 100_000])
def test_structs_sort_and_merge_as_in_numpy(count):
    x = people(count)
    order = np.argsort(x, kind="stable")
    assert_same(ups.sort(x, less=BY_AGE_THEN_HEIGHT), x[order])
    indices, keys = ups.argsort(x, less=BY_AGE_THEN_HEIGHT, return_sorted=True)
    assert_same(indices, order)
    assert_same(keys, x[order])
    assert_same(ups.merge(keys[::3], keys, less=BY_AGE_THEN_HEIGHT), np.sort(np.r_[x, keys[::3]]))


def test_structs_of_another_byte_order_keep_their_values():
    x = people(20)
    swapped = x.astype(PERSON.newbyteorder())
    assert ups.sort(swapped, less=BY_AGE_THEN_HEIGHT).tolist() == sorted(x.tolist())


def test_rows_sort_as_items_by_parameters(place):
    nearer = ups.Op(
        transform="far(a, *params) < far(b, *params)",
        source="float far(item p, item q) { return fabsf(p.x - q.x) + fabsf(p.y - q.y); }",
        params=[("x", "f4"), ("y", "f4")],
        item=[("x", "f4"), ("y", "f4")],
    )
    points = np.random.default_rng(1).integers(0, 50, (30_000, 2)).astype("f4")
    for centre in ((0, 0), (20, 30)):
        order = np.argsort(np.abs(points - centre).sum(1), kind="stable")
        x = place.put(points)
        rows, moved = ups.sort(x, less=nearer, params=centre, values=place.put(order))
        assert_same(place.get(rows), points[order])
        assert_same(place.get(moved), order[order])
        assert_same(place.get(ups.argsort(x, less=nearer, params=centre)), order)


def test_descending_is_stable_and_a_false_order_loses_nothing(place):
    assert_same(
        place.get(ups.argsort(place.put([12, 1, 2]), less="a % 10 < b % 10", descending=True)),
        np.int64([0, 2, 1]),
    )
    shuffled = ups.sort(place.put(np.arange(50_000)), less="(a * 31 ^ b) & 4")
    assert_same(np.sort(place.get(shuffled)), np.arange(50_000))


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: ups.merge([1], [1.0]), TypeError, "one dtype"),
        (lambda: ups.merge([[1]], [[1]]), ValueError, "one dimension"),
        (lambda: ups.merge(np.int8(1), np.int8(1)), ValueError, "one dimension"),
        (lambda: ups.merge(people(1), people(1)), TypeError, "`less`"),
        (lambda: ups.merge([1], [1], values=([1], [1, 2])), ValueError, "as long"),
        (lambda: ups.merge([1], [1], values=[1, 2]), TypeError, "tuple of two"),
        (lambda: ups.merge([1], [1], values=([1], [1]), return_indices=True), ValueError, "both"),
        (lambda: ups.merge([1], [1], dtype="i4"), TypeError, "indices"),
        (lambda: ups.merge([1], [1], out=np.zeros(2)), TypeError, "float64"),
        (lambda: ups.merge([1], [1], params=1), ValueError, "params"),
        (lambda: ups.sort([1], params=1), ValueError, "`less`"),
        (lambda: ups.sort([1], less=min), TypeError, "C text"),
        (lambda: ups.sort([1], less=ups.Op("a < b")), ValueError, "transform"),
        (lambda: ups.sort([1], less="a < b", offsets=[0, 1]), ValueError, "one whole list"),
        (lambda: ups.sort([1], less="a < typo"), ups.CompileError, "typo"),
        (lambda: ups.argsort([1], less="a < b", dtype="i2"), TypeError, "32- or 64-bit"),
    ],
)
def test_mistakes_are_named(call, kind, words):
    with pytest.raises(kind, match=words):
        call()
