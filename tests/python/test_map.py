import numpy as np
import pytest
import upsweep as ups
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support import assert_same

POINT = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4")])


@given(
    x=arrays.arrays(np.int32, arrays.array_shapes(min_side=0, max_side=30)), a=st.integers(-99, 99)
)
def test_gives_numpys_answer(place, x, a):
    y = np.arange(x.size, dtype=np.int16).reshape(x.shape)
    mapped = ups.map("a * x + y - i", a=a, x=place.put(x), y=place.put(y))
    assert_same(place.get(mapped), a * x)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.float32([1, 2]), 0.5),
        (np.int32([1, 2]), 0.5),
        (np.uint8([1, 2]), 3),
        (np.float16([1, 2]), np.float32([0.25, 4])),
        (np.float32([1, 2]), np.float64(0.1)),
        (np.array([True, False]), np.array([True, False])),
    ],
)
def test_result_types_are_numpys(x, y):
    assert_same(ups.map("x + y", x=x, y=y), x + y)


def test_a_reduction_on_the_device_is_a_scalar(place):
    x = place.put(np.float64([1, 2, 6]))
    centred = ups.map("x - mean", mean=ups.reduce(x, "mean"), x=x)
    assert_same(place.get(centred), np.float64([-2, -1, 3]))
    assert_same(place.get(ups.map("x - 2", x=x, dtype=bool)), np.array([True, False, True]))


def test_out_and_count(place):
    if place.library == "jax":
        pytest.skip("its arrays are immutable")
    x = place.put(np.int64([5, 5, 5]))
    assert ups.map("x + i", x=x, out=x, count=place.put(np.int64(2))) is x
    assert_same(place.get(x), np.int64([5, 6, 5]))
    with pytest.raises(ValueError, match="count"):
        ups.map("x + i", x=x, out=x, count=place.put(np.int64(4)))
    assert_same(place.get(ups.map("step * i", step=2, out=x)), np.int64([0, 2, 4]))


def test_structs_and_strided_arrays():
    points = np.array([(1, 2, 3), (4, 5, 6)], POINT)
    source = (
        "result minus(p_type a, p_type b) { return (result){a.x - b.x, a.y - b.y, a.z - b.z}; }"
    )
    moved = ups.map("minus(p, by)", p=points[::-1], by=points[0], source=source, dtype=POINT)
    assert_same(moved, np.array([(3, 3, 3), (0, 0, 0)], POINT))
    assert_same(ups.map("p.z", p=points, dtype="f4"), np.float32([3, 6]))


@pytest.mark.parametrize(
    ("operands", "kind", "words"),
    [
        ({"x": 1}, ValueError, "needs an array"),
        ({"x": [1, 2], "y": [1, 2, 3]}, ValueError, "`y` has shape"),
        ({"x": [1], "i": 2}, ValueError, "other than i"),
        ({"y": [1]}, ups.CompileError, "x"),
        ({"x": [1j]}, TypeError, "`x`.*complex"),
        ({"x": [1], "a": 2**63}, ValueError, "`a` does not fit"),
        ({"x": [1], "source": np.ones(1)}, TypeError, "another name"),
        ({"x": np.zeros(2, POINT)}, TypeError, "dtype="),
        ({f"x{k}": [1] for k in range(17)}, ValueError, "up to 16"),
    ],
)
def test_mistakes_are_named(operands, kind, words):
    with pytest.raises(kind, match=words):
        ups.map("x", **operands)
