import numpy as np
import pytest
import upsweep as ups
from support import assert_same

linalg = pytest.importorskip("scipy.linalg")


def by_lapack(lower, diagonal, upper, rhs):
    bands = np.stack([np.roll(upper, 1), diagonal, np.roll(lower, -1)]).astype(float)
    return linalg.solve_banded((1, 1), bands, rhs.astype(float))


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 2e-6), (np.float64, 4e-15)])
@pytest.mark.parametrize("size", [1, 37, 5000])
def test_agrees_with_lapack(place, dtype, error, size):
    given = np.random.default_rng(size).uniform(-1, 1, (4, 2, 3, size)).astype(dtype)
    given[1] += 3
    wanted = np.vectorize(by_lapack, signature="(n),(n),(n),(n)->(n)")(*given)
    got = place.get(ups.tridiagonal(*map(place.put, given)))
    assert got.dtype == dtype
    np.testing.assert_allclose(got, wanted, rtol=0, atol=error)
    across = ups.tridiagonal(*map(place.put, np.moveaxis(given, -1, 1)), axis=0)
    np.testing.assert_allclose(np.moveaxis(place.get(across), 0, -1), wanted, rtol=0, atol=error)


def test_any_random_matrix_has_a_small_residual(place):
    lower, diagonal, upper, rhs = given = np.random.default_rng(1).normal(size=(4, 200, 300))
    lower[:, 0] = upper[:, -1] = 0
    x = place.get(ups.tridiagonal(*map(place.put, given)))
    residual = lower * np.roll(x, 1, 1) + diagonal * x + upper * np.roll(x, -1, 1) - rhs
    assert np.all(abs(residual) <= 1e-14 * abs(given[:3]).max(0) * abs(x).max(1, keepdims=True))


def test_one_matrix_and_out(place):
    swap = map(place.put, ([0.0, 2.0], [0.0, 0.0], [4.0, 0.0]))
    rhs = place.put([[4.0, 2.0], [8.0, 6.0], [0.0, 1.0]])
    out = None if place.library == "jax" else place.put(np.zeros((3, 2)))
    x = ups.tridiagonal(*swap, rhs, out=out)
    assert out is None or x is out
    assert_same(place.get(x), [[1.0, 1.0], [3.0, 2.0], [0.5, 0.0]])


def test_singular_systems_are_reported(place):
    ones = place.put(np.ones((3, 2)))
    given = (ones, place.put([[3.0, 3.0], [1.0, 1.0], [0.0, 0.0]]), ones, ones)
    with pytest.raises(ValueError, match="system 1 "):
        ups.tridiagonal(*given)
    x, singular = ups.tridiagonal(*given, return_singular=True)
    assert_same(place.get(singular), [False, True, False])
    np.testing.assert_allclose(place.get(x)[::2], [[0.25, 0.25], [1, 1]])


def test_lists_and_empty_batches():
    np.testing.assert_allclose(
        ups.tridiagonal([0, 1, 1], [2, 2, 2], [1, 1, 0], [4, 8, 8]), [1, 2, 3]
    )
    assert ups.tridiagonal(*np.ones((4, 0, 5))).shape == (0, 5)
    assert not ups.tridiagonal(*np.ones((4, 5, 0)), return_singular=True)[1].any()


def test_mistakes_are_named():
    ones = np.ones((2, 3, 4))
    with pytest.raises(ValueError, match="first or the last"):
        ups.tridiagonal(ones, ones, ones, ones, axis=1)
    with pytest.raises(ValueError, match=r"shapes \(3,\), \(4,\) and \(3,\)"):
        ups.tridiagonal(np.ones(3), np.ones(4), np.ones(3), np.ones(4))
    with pytest.raises(ValueError, match="overlaps"):
        ups.tridiagonal(ones, ones, ones, ones, out=ones)
