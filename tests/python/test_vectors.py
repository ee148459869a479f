import signal

import numpy as np
import pytest
import upsweep as ups
from support import ROOT, Place, assert_same, need_gpu

rng = np.random.default_rng(5)
METRICS = ["euclidean", "inner_product", "cosine"]


def in_doubles(metric, queries, points):
    queries, points = queries.astype(float), points.astype(float)
    if metric == "euclidean":
        return np.linalg.norm(queries[:, None] - points, axis=2)
    if metric == "inner_product":
        return -queries @ points.T
    lengths = np.outer(np.linalg.norm(queries, axis=1), np.linalg.norm(points, axis=1))
    return 1 - queries @ points.T / lengths


@pytest.mark.parametrize(
    ("metric", "dtype"), list(zip(METRICS, [np.uint8, np.float16, np.float32], strict=True))
)
def test_searches_match_numpy(place, metric, dtype):
    vectors, queries = ((rng.random((n, 40)) * 200).astype(dtype) for n in (1500, 6))
    table = in_doubles(metric, queries, vectors)
    points = ups.PointSet(place.put(vectors), metric)
    distances, ids = map(place.get, points.nearest(place.put(queries), 5))
    assert distances.dtype == np.float32
    assert_same(ids, np.argsort(table, kind="stable")[:, :5])
    np.testing.assert_allclose(distances, np.sort(table)[:, :5], rtol=1e-5)

    radius = np.sort(table[0])[20:22].mean()
    offsets, _, listed = map(place.get, points.within(place.put(queries), radius))
    assert_same(np.diff(offsets), (table <= radius).sum(axis=1))
    assert_same(listed[:5], ids[0])
    assert_same(place.get(points.read(place.put(ids))), vectors[ids])


def test_bfloat16_stays_as_it_is():
    torch = pytest.importorskip("torch")
    vectors = torch.from_numpy(rng.normal(size=(300, 24))).to(torch.bfloat16)
    points = ups.PointSet(vectors, "cosine")
    assert torch.equal(points.read(torch.arange(300)), vectors)
    wanted = ups.PointSet(vectors.float(), "cosine").nearest(None, 3)
    assert all(map(torch.equal, points.nearest(None, 3), wanted))


def test_queries_are_not_rounded_to_narrow_types():
    points = ups.PointSet(np.eye(16, dtype=np.uint8))
    assert points.nearest(np.eye(16)[3])[1] == 3
    for value in (0.5, -1, 256, np.nan):
        with pytest.raises(ValueError, match="uint8 cannot hold"):
            points.nearest(np.full(16, value))
    assert ups.PointSet(np.eye(3, dtype=np.uint8)).nearest([0, 0.5, 0])[0] == 0.5


@pytest.mark.parametrize("width", [3, 40])
def test_removals_tell_what_was_present(place, width):
    given = rng.random((5, width), np.float32)
    points = ups.PointSet(place.put(given))
    assert points.remove(1) is None
    assert place.get(points.remove(place.put([3, 1, 3]), return_present=True)).tolist() == [1, 0, 1]
    assert points.remove(4, return_present=True)
    assert_same(points.read(2), given[2])
    assert np.isnan(points.read([1, 3])).all()
    with pytest.raises(ValueError, match="index"):
        points.read(5)


@pytest.fixture(scope="module")
def long_search():
    vectors = rng.integers(0, 256, (1 << 16, 64), np.uint8)
    return ups.PointSet(vectors[: 1 << 13]), vectors


def test_progress_rises_to_the_total(long_search, capsys):
    points, queries = long_search
    reports = []
    points.within(queries[:20000], 0, progress=lambda *report: reports.append(report))
    assert len(reports) > 2
    assert reports == sorted(set(reports))
    assert reports[-1] == (40000, 40000)
    ups.PointSet([[0, 0]]).nearest(progress=True)
    assert capsys.readouterr().err.endswith("#] 100%\n")
    with pytest.raises(TypeError, match="`progress`"):
        points.nearest(queries, progress="yes")


def test_progress_that_uses_the_set_is_refused(long_search):
    points, queries = long_search
    for use in (lambda *_: len(points), lambda *_: points.remove(7)):
        with pytest.raises(ValueError, match="must not use the set"):
            points.within(queries, 0, progress=use)
    assert points.nearest(queries[7])[1] == 7


def test_a_signal_stops_a_search(long_search):
    points, queries = long_search
    out = np.zeros((len(queries), 1), np.float32), np.full((len(queries), 1), -2)

    def interrupt_once_begun(*_):
        if out[1][0] != -2:
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_REAL, 0.001)

    usual = signal.signal(signal.SIGALRM, interrupt_once_begun)
    try:
        interrupt_once_begun()
        with pytest.raises(KeyboardInterrupt):
            points.nearest(queries, out=out)
    finally:
        signal.signal(signal.SIGALRM, usual)
    assert (out[1][0], out[1][-1]) == (0, -2)
    assert points.nearest(queries[7])[1] == 7


def read_vectors(name, dtype):
    """Each row of these files starts with its length."""
    path = ROOT.parent / "shared/data" / name
    if not path.exists():
        pytest.skip("the real vectors are not here")
    (width,) = np.fromfile(path, "<i4", 1)
    return np.fromfile(path, [("width", "<i4"), ("row", dtype, width)])["row"].copy()


@pytest.fixture(params=["numpy", "torch-cuda"])
def device(request):
    return Place(request.param)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_sift_has_its_true_neighbours(device, dtype):
    base = read_vectors("sift5k_base.bvecs", "u1").astype(dtype)
    ids = ups.PointSet(device.put(base)).nearest(read_vectors("sift_query.fvecs", "<f4"), 100)[1]
    assert_same(ids, read_vectors("sift5k_truth.ivecs", "<i4").astype(np.int64))


@pytest.mark.parametrize("name", ["sift5k_base.bvecs", "fashion2k.bvecs"])
@pytest.mark.parametrize("change", ["normalised", "shifted", "both"])
def test_real_vectors_match_brute_force(device, name, change):
    vectors = read_vectors(name, "u1").astype(np.float32)
    if change != "shifted":
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    if change != "normalised":
        vectors += 1e4
    points, queries = device.put(vectors), vectors[::20]
    for metric in METRICS:
        filtered = ups.PointSet(points, metric)
        plain = ups.PointSet(vectors, metric, brute_force=True)
        for k in (10, 100):
            for got, wanted in zip(
                filtered.nearest(queries, k), plain.nearest(queries, k), strict=True
            ):
                assert_same(got, wanted)


@pytest.mark.parametrize("metric", METRICS)
def test_the_back_ends_agree_on_many_vectors(metric):
    need_gpu()
    torch = pytest.importorskip("torch")
    vectors = rng.normal(size=(100_000, 128)).astype(np.float32)
    vectors[:30_000] += 1000 * rng.normal(size=(10, 128)).repeat(3000, axis=0)
    vectors[30_000:60_000] += rng.normal(size=(60, 128)).repeat(500, axis=0)
    on_cpu, on_gpu = (ups.PointSet(it, metric) for it in (vectors, torch.tensor(vectors).cuda()))
    radius = float(np.median(on_cpu.nearest(vectors[::999], 30)[0][:, -1]))
    for ask in (
        lambda points: points.nearest(vectors[::5], 10),
        lambda points: points.nearest(vectors[::200], 2048),
        lambda points: points.within(vectors[::200], radius),
    ):
        for got, wanted in zip(ask(on_gpu), ask(on_cpu), strict=True):
            assert_same(got, wanted)
