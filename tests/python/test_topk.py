import numpy as np
import pytest
import upsweep as ups
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same
from test_sort import stable_order


def assert_chosen(place, got, x, indices, axis=-1):
    values = np.take_along_axis(x, indices, axis)
    assert isinstance(got, tuple)
    assert_same(place.get(got[1]), indices)
    assert place.get(got[0]).tobytes() == values.tobytes()
    assert_same(place.get(got[0]), values)


@pytest.mark.parametrize(
    ("dtype", "largest"), [("?", True), ("f2", False), ("f4", True), ("i8", False)]
)
@given(count=st.integers(0, 3000), part=st.floats(0, 1), spread=st.sampled_from([2, 999]))
def test_topk_is_the_head_of_a_stable_sort(place, dtype, largest, count, part, spread):
    x = np.random.default_rng(count).integers(-spread, spread, count).astype(dtype)
    if x.dtype.kind == "f":
        x[::70], x[3::11] = np.nan, -0.0
    k = int(part * count)
    order = stable_order(x, descending=largest)
    assert_chosen(place, ups.topk(place.put(x), k, largest=largest), x, order[:k])


def test_many_keys(place):
    x = np.random.default_rng(1).standard_normal(400_000, np.float32)
    order = stable_order(x, descending=True)
    for k in (100, 50_000):
        assert_chosen(place, ups.topk(place.put(x), k), x, order[:k])
    value, index = ups.kth(place.put(x), 200_000, largest=True, dtype="i4")
    assert_same(place.get(value), x[order[199_999]])
    assert_same(place.get(index), np.int32(order[199_999]))


@pytest.mark.parametrize("axis", [None, 0, 1, -1])
@pytest.mark.parametrize("shape", [(4, 30, 5), (6, 30, 5), (9,), (3, 3, 0, 3)])
def test_along_an_axis(place, axis, shape):
    x = np.random.default_rng(2).integers(0, 9, shape, np.int32)
    if axis == x.ndim or (axis is None and x.size == 0):
        with pytest.raises(ValueError, match=r"axis 1|k is 3"):
            ups.topk(place.put(x), 3, axis=axis)
        return
    order = stable_order(x, axis).take(range(3), axis)
    assert_chosen(place, ups.topk(place.put(x), 3, largest=False, axis=axis), x, order, axis)
    value, index = ups.kth(place.put(x), 3, axis=axis)
    assert_same(place.get(value), np.sort(x, axis).take(2, axis))
    assert_same(place.get(index), order.take(2, axis))


def test_count(place):
    x = place.put(np.float32([1, 3, 2, 9]))
    assert place.get(ups.topk(x, 2, count=3)[1]).tolist() == [1, 2]
    assert place.get(ups.kth(x, 2, count=place.put(np.int64(2)))[0]) == 3
    with pytest.raises(ValueError, match="below k"):
        ups.topk(x, 2, count=place.put(np.int64(1)))


def test_out_and_plan():
    x = np.array([[1.0, 5.0], [4.0, 2.0], [3.0, 6.0]])
    out = (np.empty((2, 2)), np.empty((2, 2), np.int32))
    with ups.Plan() as plan:
        values, indices = ups.topk(x, 2, axis=0, out=out, plan=plan)
        assert "largest of f64 keys in each row" in plan.summary
    assert values is out[0]
    assert indices is out[1]
    assert (values.tolist(), indices.tolist()) == ([[4, 6], [3, 5]], [[1, 2], [2, 0]])


def test_lists_and_scalars():
    assert ups.topk([4, 9, 9, 1, 9], 2)[1].tolist() == [1, 2]
    value, index = ups.kth(np.array([3.0, 1.0, 2.0]), np.int32(2))
    assert (type(value), type(index)) == (np.float64, np.int64)
    assert (value, index) == (2, 2)


def test_mistakes():
    x = np.arange(6.0)
    ups.topk(x, 6)  # A shortcut that has learned this k must still refuse it for a shorter array.
    for call, error, words in [
        (lambda: ups.topk(x[:3], 6), ValueError, "k is 6"),
        (lambda: ups.topk(x, -1), ValueError, "k is -1"),
        (lambda: ups.kth(x, 0), ValueError, "k is 0"),
        (lambda: ups.topk(x, 6.0), TypeError, "integer"),
        (lambda: ups.topk(x, 2, dtype="i2"), TypeError, "32- or 64-bit"),
        (lambda: ups.topk(x, 2, out=np.empty(2)), TypeError, "tuple"),
        (lambda: ups.topk(x, 2, out=(x[:2], np.empty(2, int))), ValueError, "overlaps"),
        (lambda: ups.topk(x, 2, out=(np.empty(3), np.empty(2, int))), ValueError, "shape"),
        (lambda: ups.topk(x.reshape(2, 3), 2, count=2), ValueError, "not for rows"),
    ]:
        with pytest.raises(error, match=words):
            call()
