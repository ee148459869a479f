import numpy as np
import pytest
import upsweep as ups
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import ROOT, assert_same

sparse = pytest.importorskip("scipy.sparse")
pytestmark = pytest.mark.filterwarnings("ignore:Sparse .*:UserWarning")


def matrix_at(place, csr, **options):
    """From the library's own kind of sparse matrix, or from arrays where it has none."""
    values, indices, offsets = map(place.put, (csr.data, csr.indices, csr.indptr))
    if place.library == "numpy":
        return ups.SparseMatrix(csr, **options)
    if place.library == "torch":
        own = place.module.sparse_csr_tensor(offsets, indices, values, csr.shape)
    elif place.library == "cupy" and csr.dtype.kind == "f":
        kind = pytest.importorskip("cupyx.scipy.sparse").csr_matrix
        own = kind((values, indices, offsets), csr.shape)
    else:
        return ups.SparseMatrix((values, indices, offsets), csr.shape, **options)
    return ups.SparseMatrix(own, **options)


@pytest.mark.parametrize("dtype", ["i4", "f4"])
@given(data=st.data())
def test_agrees_with_a_dense_product(place, dtype, data):
    shape = data.draw(st.tuples(st.integers(0, 40), st.integers(0, 40)))
    dense = data.draw(arrays(dtype, shape, elements=st.integers(-9, 9)))
    x = data.draw(arrays(dtype, shape[1], elements=st.integers(-9, 9)))
    matrix = matrix_at(place, sparse.csr_array(dense))
    assert (matrix.shape, matrix.dtype, matrix.nnz) == (shape, dtype, np.count_nonzero(dense))
    assert_same(place.get(matrix @ place.put(x)), dense @ x)


@pytest.mark.parametrize("name", ["wiki-Vote", "bcsstk13", "cryg2500", "rajat01"])
def test_real_matrices_match_scipy(place, name):
    path = ROOT.parent / f"shared/data/{name}.mtx"
    if not path.exists():
        pytest.skip("the real matrices are not here")
    read = pytest.importorskip("scipy.io").mmread(path, spmatrix=False).tocsr()
    for dtype, rounding in ((np.float32, 2**-24), (np.float64, 0)):
        csr = read.astype(dtype)
        x = np.random.default_rng(0).normal(size=csr.shape[1]).astype(dtype)
        matrix = matrix_at(place, csr)
        got = place.get(matrix @ place.put(x))
        wanted = csr.astype(float) @ x.astype(float)
        bound = rounding * abs(wanted) + 1e-14 * (abs(csr) @ abs(x))
        assert np.all(abs(got - wanted) <= bound)
        assert_same(got, ups.SparseMatrix(csr) @ x)
        assert matrix.nbytes <= 1.2 * (csr.data.nbytes + csr.indices.nbytes + csr.indptr.nbytes)


def test_scales_and_new_values(place):
    matrix = matrix_at(place, sparse.csr_array([[1.0, 2.0], [0.0, 0.0], [0.0, 3.0]]))
    x = place.put([1.0, 10.0])
    assert_same(place.get(matrix.multiply(x, alpha=place.put(2.0))), [42.0, 0.0, 60.0])
    matrix.set_values(place.put([4.0, 5.0, 6.0]))
    assert_same(place.get(y := matrix @ x), [54.0, 0.0, 60.0])
    matrix.set_values([1, 1, 1])
    if place.library != "jax":
        assert matrix.multiply(x, alpha=-1, beta=0.5, out=y) is y
        assert_same(place.get(y), [16.0, 0.0, 20.0])


def test_other_formats_and_types():
    dense = np.array([[0, 200], [100, 1]], np.uint8)
    for given_as in (sparse.coo_matrix(dense), sparse.csc_array(dense)):
        assert_same(ups.SparseMatrix(given_as) @ [2, 3], np.int64([600, 203]))
        with pytest.raises(ValueError, match="reorders"):
            ups.SparseMatrix(given_as).set_values(given_as.data)
    matrix = ups.SparseMatrix(sparse.csr_array(dense), dtype="f4", accumulator="f4")
    assert "summed in f32" in repr(matrix)
    assert_same(matrix @ np.arange(4, dtype="f4")[::2], np.float32([400, 2]))


@pytest.mark.parametrize("layout", ["coo", "csc", "bsr", "bsc"])
def test_other_layouts_of_pytorch(layout):
    torch = pytest.importorskip("torch")
    blocks = (2, 2) if layout[0] == "b" else None
    dense = torch.tensor([[0.0, 2.0], [3.0, 4.0]])
    given_as = dense.to_sparse(layout=getattr(torch, f"sparse_{layout}"), blocksize=blocks)
    matrix = ups.SparseMatrix(given_as)
    assert (matrix @ torch.tensor([1.0, 10.0])).tolist() == [20, 43]
    with pytest.raises(ValueError, match="reorders"):
        matrix.set_values(given_as.values().reshape(-1))


def test_unsigned_matrices_take_integers_that_fit():
    matrix = ups.SparseMatrix(([2, 3], [1, 0], [0, 2]), (1, 2), dtype="u4")
    assert_same(matrix @ [1, 10], np.uint32([23]))
    with pytest.raises(TypeError, match="convert it"):
        matrix @ [-1, 10]


def test_serves_scipys_solvers():
    linalg = pytest.importorskip("scipy.sparse.linalg")
    csr = sparse.diags_array([-1.0, 3.0, -1.0], offsets=[-1, 0, 1], shape=(50, 50))
    x, failed = linalg.cg(ups.SparseMatrix(csr), np.ones(50), rtol=1e-12)
    assert not failed
    np.testing.assert_allclose(csr @ x, 1)


def test_replays_in_a_graph(place):
    if (place.library, place.on_gpu) != ("torch", True):
        pytest.skip("needs PyTorch's graphs")
    matrix = matrix_at(place, sparse.csr_array(np.ones((2, 3000))))
    x = place.put(np.ones(3000))
    graph = place.module.cuda.CUDAGraph()
    with place.module.cuda.graph(graph):
        y = matrix @ x
    del matrix
    x += 1
    graph.replay()
    assert_same(place.get(y), [6000.0, 6000.0])


@pytest.mark.parametrize(
    ("csr", "options", "kind", "words"),
    [
        (np.eye(2), {}, TypeError, "expected a sparse matrix"),
        (([1.0], ([0], [0])), {"shape": (1, 1)}, TypeError, "tuple of 2"),
        (sparse.eye_array(2), {"shape": (2, 3)}, ValueError, r"matrix has \(2, 2\)"),
        (([1.0], [0], [0, 1]), {}, ValueError, "shape"),
        (([1.0], [0], [0, 1]), {"shape": (2, 2)}, ValueError, "for 2 rows"),
        (([1.0], [0, 1], [0, 1]), {"shape": (1, 2)}, ValueError, "indices"),
        (([1.0], [2], [0, 1]), {"shape": (1, 2)}, ValueError, r"indices\[0\] is 2"),
        (([1.0], [0], [0, 2, 1]), {"shape": (2, 2)}, ValueError, r"offsets\[1\] is 2"),
        (([1.0], [0.0], [0, 1]), {"shape": (1, 2)}, TypeError, "integers"),
        (([0.5], [0], [0, 1]), {"shape": (1, 2), "dtype": "i4"}, TypeError, "convert it"),
        (([1], [0], [0, 1]), {"shape": (1, 2), "dtype": "i2"}, TypeError, "one of"),
        (([1j], [0], [0, 1]), {"shape": (1, 2)}, TypeError, "no item type"),
    ],
)
def test_bad_matrices_are_named(csr, options, kind, words):
    with pytest.raises(kind, match=words):
        ups.SparseMatrix(csr, **options)


@pytest.mark.parametrize(
    ("x", "options", "kind", "words"),
    [
        ([1, 2, 3], {}, ValueError, "shape"),
        ([0.5, 1], {}, TypeError, "convert it"),
        ([2**40, 1], {}, TypeError, "convert it"),
        ([1, 2], {"beta": 1}, ValueError, "not given"),
        ([1, 2], {"alpha": 0.5}, ValueError, "whole number"),
        ([1, 2], {"out": np.zeros(2)}, TypeError, "dtype"),
    ],
)
def test_bad_products_are_named(x, options, kind, words):
    with pytest.raises(kind, match=words):
        ups.SparseMatrix(sparse.eye_array(2, dtype="i4")).multiply(x, **options)
