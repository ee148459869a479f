import pickle

import numpy as np
import pytest
import upsweep as ups
from support import assert_same

AFFINE = np.dtype([("a", "i4"), ("b", "i4")])
COMPOSE = "(item){a.a * b.a, a.b * b.a + b.b}"
MAPS = [(2, 1), (3, 0), (1, 5)]


def test_an_operator_on_numbers(place):
    last_set = ups.Op("b != 0 ? b : a", identity=-1)
    x = place.put(np.int16([0, 4, 0, 7, 0]))
    assert_same(place.get(ups.scan(x, last_set)), np.int16([0, 4, 4, 7, 7]))
    assert_same(place.get(ups.scan(x, last_set, exclusive=True)), np.int16([-1, -1, 4, 4, 7]))
    assert place.get(ups.reduce(x, last_set)) == 7


def test_a_transform_with_parameters_compiles_once(place):
    above = ups.Op(transform="x > *params", params=np.float32)
    x = place.put(np.arange(10, dtype=np.float32))
    with ups.Plan() as plan:
        for limit in (2.5, place.put(np.float32(6))):
            count = ups.reduce(x, above, params=limit, dtype=np.int64, plan=plan)
            assert place.get(count) == (7 if isinstance(limit, float) else 3)
    nearest = ups.Op(transform="fabsf(x - 6.8f)", op="argmin")
    assert place.get(ups.reduce(x, nearest)) == 7


def test_the_last_axis_as_a_struct(place):
    compose = ups.Op(COMPOSE, item=AFFINE)
    x = place.put(np.int32(MAPS))
    assert_same(place.get(ups.scan(x, compose)), np.int32([(2, 1), (6, 3), (6, 8)]))
    assert_same(place.get(ups.reduce(x, compose)), np.int32([6, 8]))
    assert ups.reduce(x, compose, to_host=True).tolist() == (6, 8)
    twice = ups.reduce(x, compose, initial=ups.reduce(x, compose))
    assert_same(place.get(twice), np.int32([36, 56]))
    with pytest.raises(TypeError, match="read from int32, not float32"):
        ups.scan(place.put(np.float32(MAPS)), compose)
    if place.library != "jax":
        assert_same(place.get(ups.scan(x, compose, out=x))[-1], np.int32([6, 8]))


def test_structured_arrays(place):
    if place.library not in ("numpy", "cupy"):
        pytest.skip("the library has no structured types")
    x = place.put(np.int32(MAPS)).view(AFFINE).reshape(3)
    scanned = ups.scan(x, ups.Op(COMPOSE, identity=(1, 0)), exclusive=True)
    assert_same(place.get(scanned), np.array([(1, 0), (2, 1), (6, 3)], AFFINE))
    assert place.get(ups.reduce(x, ups.Op(COMPOSE), initial=(5, 1))).tolist() == (30, 14)


@pytest.mark.parametrize("align", [False, True])
def test_packed_and_padded_structs_on_every_device(place, align):
    inner = np.dtype([("low", "u1"), ("high", "f8")], align=align)
    dtype = np.dtype([("flag", "?"), ("ends", inner), ("counts", "i2", (3,))], align=align)
    items = np.zeros(5000, dtype)
    items["counts"] = [1, 2, 3]
    items["ends"]["high"] = np.arange(5000)
    source = """item add(item a, item b) {
        for (int k = 0; k < 3; k++) b.counts[k] += a.counts[k];
        b.ends.high += a.ends.high;
        return b;
    }"""
    op = ups.Op("add(a, b)", source=source, item=dtype)
    total = ups.reduce(place.put(items.view(np.uint8).reshape(5000, -1)), op, to_host=True)
    assert total["counts"].tolist() == [5000, 10000, 15000]
    assert total["ends"]["high"] == 4999 * 2500


def test_structs_in_any_layout_and_into_another_type():
    moments = np.dtype([("count", "i8"), ("sum", "f8")])
    op = ups.Op("(result){a.count + b.count, a.sum + b.sum}", transform="(result){1, x.b}")
    maps = np.array(MAPS, AFFINE)
    shifted = np.frombuffer(b"." + maps.tobytes(), AFFINE, offset=1)
    for x in (maps, maps[::-1], maps.astype(AFFINE.newbyteorder()), shifted):
        assert ups.reduce(x, op, dtype=moments).tolist() == (3, 6.0)


def test_padding_survives_a_dtype_that_has_lost_its_aligned_flag():
    padded = np.dtype({"names": ["k", "v"], "formats": ["i4", "f8"], "offsets": [0, 8]})
    add = ups.Op("(item){a.k + b.k, a.v + b.v}")
    x = np.array([(1, 1.0), (2, 2.0)], padded)
    assert ups.reduce(x, add, initial=(10, 100.0)).tolist() == (13, 103.0)
    assert ups.reduce([4.0], ups.Op(transform="x * params->v", params=padded), params=(1, 3)) == 12


def test_less_usual_types(place):
    x = place.put(np.float64([1, 2]))
    line = ups.Op(transform="params->k[0] * x + params->k[1]", params=[("k", "f8", 2)])
    assert place.get(ups.reduce(x, line, params=([10, 1],))) == 32
    with pytest.raises(TypeError, match="cannot be an array"):
        ups.Op(transform="x", params=("f8", 2))
    counted = ups.scan(place.put([True, True, False]), ups.Op("a + b"))
    assert_same(place.get(counted), np.uint8([1, 2, 2]))
    both = ups.Op("(result){a.n + b.n, a.s + b.s}", transform="(result){1, x}")
    assert ups.reduce(x, both, dtype=[("n", "i8"), ("s", "f8")], to_host=True).tolist() == (2, 3)


def test_the_argmax_of_structs_needs_a_type_to_compare_in():
    largest = ups.Op(transform="x.b", op="argmax")
    assert ups.reduce(np.array(MAPS, AFFINE), largest, accumulator="i4") == 2
    with pytest.raises(TypeError, match="needs `accumulator=`"):
        ups.reduce(np.array(MAPS, AFFINE), largest)


def test_mistakes_are_named(place):
    x = place.put(np.int32([1, 2]))
    with pytest.raises(ups.CompileError, match="bee"):
        ups.scan(x, ups.Op("a + bee"))
    with pytest.raises(ValueError, match="identity"):
        ups.scan(x, ups.Op("a + b"), exclusive=True)
    with pytest.raises(ValueError, match="params"):
        ups.scan(x, ups.Op("a + b * *params", params="i4"))
    with pytest.raises(TypeError, match="not a name in C"):
        ups.reduce(x, ups.Op("a", item=[("x; int y", "i4"), ("z", "i4")]))
    with pytest.raises(TypeError, match="gaps"):
        ups.reduce(x, ups.Op("a", item={"names": ["a"], "formats": ["i4"], "itemsize": 8}))


def test_ops_are_values():
    assert ups.Op("a + b", identity=0) == ups.Op("a + b", identity=0)
    assert ups.Op("a + b", identity=0.0) != ups.Op("a + b", identity=-0.0)
    assert ups.Op(transform="x") != ups.Op(transform="x", params="f8")
    assert pickle.loads(pickle.dumps(ups.Op(COMPOSE, item=AFFINE))) == ups.Op(COMPOSE, item=AFFINE)
    with pytest.raises(AttributeError, match="cannot be changed"):
        ups.Op("a + b").combine = "a * b"
