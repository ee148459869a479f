"""Dense matrices, against SciPy and NumPy."""

import numpy as np
import pytest
import upsweep as ups
from scipy.ndimage import map_coordinates
from support import ROOT, Place, assert_same

DTYPES = ["float32", "float64", "int8", "uint8", "int16", "uint16", "int32", "uint32"]
MODES = {"clamp": "nearest", "border": "grid-constant", "wrap": "grid-wrap", "mirror": "reflect"}


def random_items(dtype, shape=(13, 37)):
    return np.random.default_rng(0).uniform(0, 127, shape).astype(dtype)


@pytest.mark.parametrize("edge", MODES)
def test_sampling_matches_scipy(place, edge):
    items = random_items("float64")
    matrix = ups.Matrix(place.put(items))
    at = np.random.default_rng(1).uniform(-90, 90, (2, 40, 50)) * np.linspace(0.1, 1, 50)
    for filter, order in (("nearest", 0), ("bilinear", 1)):
        wanted = map_coordinates(items, at, order=order, mode=MODES[edge], cval=-5)
        for _ in range(2):  # C repeats the call.
            got = matrix.sample(*map(place.put, at), filter=filter, edge=edge, border=-5)
            np.testing.assert_allclose(place.get(got), wanted, rtol=0, atol=1e-12, strict=True)


def test_every_type_is_read_fetched_and_sampled(place):
    for dtype in DTYPES if place.library == "numpy" else DTYPES[::3]:
        items = random_items(dtype)
        matrix = ups.Matrix(place.put(items))
        assert (matrix.shape, matrix.dtype) == (items.shape, items.dtype)
        assert_same(place.get(matrix.read()), items)
        assert_same(np.asarray(matrix), items)
        at = np.array([[-1, 5, 40], [3, -80, 37]])
        for _ in range(2):
            got = matrix.fetch(*map(place.put, at), edge="wrap")
            assert_same(place.get(got), items[at[0] % 13, at[1] % 37])
        rows, columns = np.float32([[0.5], [11.25]]), np.arange(30)
        wanted = map_coordinates(items.astype(float), np.broadcast_arrays(rows, columns), order=1)
        got = matrix.sample(place.put(rows), place.put(columns))
        assert_same(place.get(got), wanted.astype(np.result_type(dtype, np.float32)))


def test_the_hardware_filter_is_close(place):
    matrix = ups.Matrix(place.put(random_items("uint8")))
    at = [*map(place.put, np.random.default_rng(2).uniform(0, 12, (2, 500)))]
    errors = place.get(matrix.sample(*at, filter="hardware")) - place.get(matrix.sample(*at))
    assert abs(errors).max() < 127 / 128
    assert errors.any() == place.on_gpu


def test_products(place):
    items = random_items("int8").astype(np.float32)
    matrix = ups.Matrix(place.put(items))
    for dtype in ("float32", "float32", "float64", "int16", "float32"):
        x = np.arange(37).astype(dtype)
        assert_same(place.get(matrix @ place.put(x)), items @ x)
        assert_same(place.get(matrix.multiply(place.put(x[:13]), transpose=True)), x[:13] @ items)
    if place.library != "jax":
        for _ in range(2):
            assert_same(place.get(place.put(x[:13]) @ matrix), x[:13] @ items)
        y = place.put(np.ones(13))
        assert matrix.multiply(place.put(x), alpha=2, beta=place.put(3.0), out=y) is y
        assert_same(place.get(y), 2 * (items @ x).astype(float) + 3)


def test_scans_and_reductions(place):
    items = random_items("int16", (5, 3))
    matrix = ups.Matrix(items, like=place.put([0]))
    assert_same(place.get(matrix.scan(axis=0)), items.cumsum(0))
    assert_same(place.get(matrix.reduce("minmax", axis=-1)), np.int16([items.min(1), items.max(1)]))
    assert matrix.scan("max", axis=1, out=matrix) is matrix
    assert_same(np.asarray(matrix), np.maximum.accumulate(items, 1))


def test_assigning_and_reshaping(place):
    matrix = ups.Matrix(dtype="float32", like=place.put([0]))
    assert matrix.shape == (0, 0)
    x = place.put(np.float32([1, 1]))
    for items in ([[1, 2]], [[3, 4]], [[1, 2], [3, 4], [5, 6]]):
        matrix.assign(place.put(items))
        assert_same(place.get(matrix @ x), np.float32(items).sum(1))
    matrix.reshape(2, 3)
    assert_same(np.asarray(matrix), np.float32([[1, 2, 3], [4, 5, 6]]))
    with pytest.raises(ValueError, match=r"needs \(3,\)"):
        matrix @ x


def test_lists_scalars_and_strided_arrays():
    matrix = ups.Matrix([[0, 10], [20, 30]])
    assert_same(matrix.sample(0.5, 0.5), np.float64(15))
    assert_same(matrix.sample([-1, 2], 2, edge=("mirror", "wrap")), [0.0, 20.0])
    assert_same(matrix.fetch([], []), np.empty(0))
    assert_same(matrix @ np.ones(2), [10.0, 50.0])
    assert_same(matrix @ np.arange(4.0)[::2], [20.0, 60.0])
    assert_same(ups.Matrix(np.eye(3, 2, dtype=np.uint8).T).read(), np.eye(2, 3, dtype=np.uint8))
    assert_same(ups.Matrix(shape=(2, 0)) @ [], np.zeros(2))
    out = np.full(2, 7, np.float32)
    assert_same(matrix.sample([1, 1], [1, 1], out=out, count=1), np.float32([30, 7]))


def test_a_repeated_call_still_refuses_gradients():
    torch = pytest.importorskip("torch")
    matrix = ups.Matrix(torch.eye(2))
    assert (matrix @ torch.ones(2)).tolist() == [1, 1]
    with pytest.raises(ValueError, match="gradients"):
        matrix @ torch.ones(2, requires_grad=True)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda m: ups.Matrix([1, 2]), ValueError, "rows and columns"),
        (lambda m: ups.Matrix([[1]], dtype="int64"), TypeError, "not int64"),
        (lambda m: ups.Matrix([[1]], shape=(1, 1)), ValueError, "not both"),
        (lambda m: m.assign(np.zeros(3)), ValueError, "rows and columns"),
        (lambda m: m.assign([[1, 2, 3], [4, 5, 256]]), ValueError, "256, which uint8"),
        (lambda m: m.assign([[np.nan]]), ValueError, "nan, which uint8"),
        (lambda m: m.scan(axis=0, out=m, dtype="int32"), TypeError, "in place writes uint8"),
        (lambda m: m.reduce(axis=0, out=m), TypeError, "must be an array"),
        (lambda m: m.reshape(4, 4), ValueError, "do not fill"),
        (lambda m: m.sample(0, 0, edge="reflect"), ValueError, "clamp, border"),
        (lambda m: m.sample(0, 0, filter="cubic"), ValueError, "bilinear, nearest"),
        (lambda m: m.sample([0, 1], [0, 1, 2]), ValueError, "broadcast"),
        (lambda m: m.sample(0, 0, dtype="int32"), TypeError, "float32 or float64"),
        (lambda m: m.fetch(0.5, 0), TypeError, "integers"),
        (lambda m: m.fetch(0, 0, border=-1), ValueError, "cannot hold"),
        (lambda m: m.multiply([1, 2, 3], beta=1), ValueError, "needs `out`"),
        (lambda m: m.reduce(axis=2), ValueError, "axis"),
        (lambda m: m.texture(), ups.Error, "CPU has no textures"),
    ],
)
def test_bad_calls_lose_nothing(call, kind, words):
    items = random_items("uint8", (2, 3))
    matrix = ups.Matrix(items)
    with pytest.raises(kind, match=words):
        call(matrix)
    assert_same(matrix.read(), items)


TEXTURE_KERNEL = """
#include <upsweep/texture.h>
extern "C" __global__ void read(void *out, ups_texture matrix) {
    const int row = blockIdx.x - 20, column = threadIdx.x - 40;
    auto item = ups_texture_TYPE(matrix, row, column);
    ((decltype(item) *)out)[blockIdx.x * blockDim.x + threadIdx.x] = item;
}
"""


def test_a_kernel_of_the_callers_reads_the_texture():
    place = Place("cupy-cuda")
    rows, columns = place.put(np.arange(60)[:, None] - 20), place.put(np.arange(120) - 40)
    for dtype in map(np.dtype, DTYPES):
        bits = np.random.default_rng(3).bytes(13 * 37 * dtype.itemsize)
        matrix = ups.Matrix(place.put(np.frombuffer(bits, dtype).reshape(13, 37)))
        text = TEXTURE_KERNEL.replace("TYPE", f"{dtype.kind}{8 * dtype.itemsize}")
        kernel = place.module.RawKernel(text, "read", (f"-I{ROOT / 'include'}",))
        for edge in (*MODES, ("border", "wrap"), ("mirror", "clamp")):
            out = place.module.empty((60, 120), dtype)
            kernel((60,), (120,), (out, matrix.texture(edge).as_struct()))
            assert out.get().tobytes() == matrix.fetch(rows, columns, edge=edge).get().tobytes()
