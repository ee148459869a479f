import numpy as np
import pytest
import upsweep as ups
from support import assert_same

DRAWS = [
    (ups.random_bits, ()),
    (ups.random_integers, (-3, 9)),
    (ups.random_uniform, (-1, 2)),
    (ups.random_normal, (1, 2)),
]


def test_the_published_vector():
    assert_same(ups.random_bits(4, 0), np.uint32([0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]))


@pytest.mark.parametrize(("draw", "law"), DRAWS)
def test_parts_on_any_device_are_the_whole(place, draw, law):
    whole = draw(1000, 5, *law, sequence=2)
    part = draw((3, 7), 5, *law, first=333, sequence=place.put([2]), like=place.put([0]))
    assert_same(place.get(part), whole[333:354].reshape(3, 7))
    assert not np.array_equal(whole, draw(1000, 5, *law))
    if place.library != "jax":
        assert draw(None, 5, *law, sequence=2, out=part) is part
        assert_same(place.get(part).ravel(), whole[:21])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_distributions(dtype):
    stats = pytest.importorskip("scipy.stats")
    normal = ups.random_normal(200000, 1, 3, 2, dtype=dtype)
    assert stats.kstest(normal, stats.norm(3, 2).cdf).pvalue > 0.01
    assert abs(np.corrcoef(normal[::2], normal[1::2])[0, 1]) < 0.01
    uniform = ups.random_uniform(200000, 1, 3, 5, dtype=dtype)
    assert stats.kstest(uniform, stats.uniform(3, 2).cdf).pvalue > 0.01
    dice = np.bincount(ups.random_integers(60000, 1, 0, 6, dtype=dtype.replace("f", "i")))
    assert len(dice) == 6
    assert stats.chisquare(dice).pvalue > 0.01


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: ups.random_bits(1, -1), ValueError, "from 0"),
        (lambda: ups.random_bits(1, 0, dtype="f4"), TypeError, "integers"),
        (lambda: ups.random_uniform(1, 0, dtype="i4"), TypeError, "floats"),
        (lambda: ups.random_uniform(1, 0, dtype="f2"), ValueError, "f32"),
        (lambda: ups.random_uniform(1, 0, 0, 1e99, dtype="f4"), ValueError, "finite"),
        (lambda: ups.random_integers(1, 0, 2, 2), ValueError, "no integer"),
        (lambda: ups.random_integers(1, 0, -1, 2, dtype="u4"), ValueError, "do not fit"),
        (lambda: ups.random_normal(1, 0, 0, -1), ValueError, "deviation"),
        (lambda: ups.random_normal(2, 0, out=np.empty(3)), ValueError, "shape"),
    ],
)
def test_mistakes_are_named(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_no_library_gets_a_shape_that_cannot_be(place):
    with pytest.raises(ValueError, match="negative"):
        ups.random_bits((-1, -1), 1, like=place.put([0]))
    with pytest.raises((MemoryError, RuntimeError, ValueError)):
        ups.random_bits((2**32, 2**32), 1, like=place.put([0]))
