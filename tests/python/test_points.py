"""Point sets against SciPy and NumPy."""

import importlib.util
import threading

import numpy as np
import pytest
import upsweep as ups
from scipy.spatial import KDTree, distance
from scipy.spatial.transform import Rotation
from support import ROOT, assert_same, need_gpu

rng = np.random.default_rng(0)


def lists_of(offsets, items):
    return [list(it) for it in np.split(items, offsets[1:-1])]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_queries_match_scipy(place, dtype):
    cloud, queries = rng.random((3000, 3)).astype(dtype), rng.random((5, 40, 3)).astype(dtype)
    tree, points = KDTree(cloud), ups.PointSet(place.put(cloud))
    distances, ids = map(place.get, points.nearest(place.put(queries), 7))
    assert distances.dtype == dtype
    np.testing.assert_allclose(distances, tree.query(queries, 7)[0], rtol=1e-6)
    assert_same(ids, tree.query(queries, 7)[1])
    assert_same(
        place.get(points.nearest(None, 3, exclude_self=True)[1]), tree.query(cloud, 4)[1][:, 1:]
    )

    wanted = list(tree.query_ball_point(queries, 0.125, return_sorted=True).ravel())
    for ordered in (True, False):
        found = points.within(place.put(queries), 0.125, ordered=ordered)
        offsets, distances, ids = map(place.get, found)
        assert [sorted(it) for it in lists_of(offsets, ids)] == wanted
        assert not ordered or all(it == sorted(it) for it in lists_of(offsets, distances))
    counts = place.get(points.count_within(place.put(queries), 0.125))
    assert_same(counts, np.diff(offsets).reshape(5, 40))
    table = place.get(points.distances(place.put(queries[0]), limit=100))
    np.testing.assert_allclose(table, distance.cdist(queries[0], cloud[:100]), rtol=1e-6)


def test_a_set_changes_and_takes_queries_from_the_host(place):
    points = ups.PointSet(place.put(np.empty((0, 2), np.float32)))
    assert [it.tolist() for it in points.nearest([0, 0], 1)] == [[np.inf], [-1]]
    assert [it.tolist() for it in points.within([0, 0], 1)] == [[0, 0], [], []]
    assert [tuple(it.shape) for it in points.within(None, 1)] == [(1,), (0,), (0,)]
    assert points.insert([3, 4]) == range(1)
    points.reserve(1000)
    assert points.insert(place.put(np.float32([[0, 1], [0, -1], [9, 9]]))) == range(1, 4)
    assert [it.tolist() for it in points.nearest([0, 0], 3)] == [[1, 1, 5], [1, 2, 0]]
    assert points.nearest([0, 0], 2, limit=2, radius=4.9)[1].tolist() == [1, -1]
    points.remove(1)
    points.remove(place.put([3, 1]))
    points.remove([])
    with pytest.raises(ValueError, match="index"):
        points.remove([4])
    assert (len(points), points.id_count) == (2, 4)
    assert_same(points.distances([0, 0]), np.float32([5, np.nan, 1, np.nan]))
    points.clear()
    assert len(points) == 0
    assert points.insert([1, 1]) == range(1)
    assert "Euclidean in 2 x f32" in repr(points)
    assert points.nbytes > 1000 * 8


@pytest.mark.parametrize(
    ("metric", "p"), [("euclidean", 2), ("manhattan", 1), ("chebyshev", np.inf)]
)
@pytest.mark.parametrize("periods", [None, 1, [1, 0, 2]])
def test_norms_and_periodic_boxes(metric, p, periods):
    cloud = rng.random((2000, 3))
    distances, ids = ups.PointSet(cloud, metric, periods=periods).nearest(None, 5)
    wanted = KDTree(cloud, boxsize=periods).query(cloud, 5, p=p)
    np.testing.assert_allclose(distances, wanted[0], atol=1e-15)
    assert_same(ids, wanted[1])


def test_poses_and_products():
    turns = Rotation.random(500, rng)
    poses = np.hstack([rng.random((500, 3)), turns.as_quat(), rng.uniform(-9, 9, (500, 1))])
    apart = np.linalg.norm(poses[:, :3] - poses[0, :3], axis=1)
    angles = (turns[0].inv() * turns).magnitude()
    joint = np.abs(np.angle(np.exp(1j * (poses[:, 7] - poses[0, 7]))))
    points = ups.PointSet(poses[:, :7], "se3", weights=[1, 0.5])
    np.testing.assert_allclose(points.distances(poses[0, :7]), apart + angles / 2, atol=1e-14)
    assert_same(points.nearest(poses[0, :7], 9, weights=[0, 1])[1], np.argsort(angles)[:9])
    points = ups.PointSet(poses, [("euclidean", 3), "so3", "so2"], weights=[1, 2, 3])
    wanted = apart + 2 * angles + 3 * joint
    np.testing.assert_allclose(points.nearest(poses[0], 500)[0], np.sort(wanted), atol=1e-13)


def test_a_metric_in_c_text():
    points = ups.PointSet(
        [[0], [1], [4]],
        distance="climb(b[0] - a[0], w[0])",
        source="double climb(double rise, double w) { return rise > 0 ? w * rise : -rise; }",
        weights=[10],
    )
    assert [it.tolist() for it in points.nearest([3], 3)] == [[2, 3, 10], [1, 0, 2]]
    assert points.nearest([3], 1, weights=[1])[1] == 2
    with pytest.raises(ups.CompileError, match="oops"):
        ups.PointSet([[0]], distance="oops")


def test_many_clouds_in_one_call(place):
    cloud, queries = rng.random((300, 2)), rng.random((30, 2))
    cuts, query_cuts = [0, 100, 103, 300], [0, 10, 25, 30]
    points = ups.PointSet(place.put(cloud), offsets=place.put(cuts))
    ids = place.get(points.nearest(place.put(queries), 3, offsets=query_cuts)[1])
    own = place.get(points.nearest(None, 2)[1])
    for c in range(3):
        rows, part = slice(*query_cuts[c : c + 2]), slice(*cuts[c : c + 2])
        assert_same(ids[rows], KDTree(cloud[part]).query(queries[rows], 3)[1] + cuts[c])
        assert_same(own[part], KDTree(cloud[part]).query(cloud[part], 2)[1] + cuts[c])
    with pytest.raises(ValueError, match="offsets"):
        points.nearest(place.put(queries), 3, offsets=[0, 20, 10, 30])
    with pytest.raises(ValueError, match="offsets"):
        points.nearest(place.put(queries), 3)


def test_results_go_to_given_arrays():
    out = np.empty((1, 2)), np.empty((1, 2), np.int64)
    points = ups.PointSet([[0], [5], [1]])
    assert points.nearest([[4]], 2, out=out)[1] is out[1]
    assert [it.tolist() for it in out] == [[[1, 3]], [[1, 2]]]
    with pytest.raises(ValueError, match="shape"):
        points.nearest([[4]], 3, out=out)
    with pytest.raises(TypeError, match="dtype"):
        points.nearest([[4]], 2, out=out[::-1])


def test_lists_too_large_for_memory(monkeypatch):
    monkeypatch.setattr("upsweep._points._memory_bytes", lambda _: 1 << 20)
    with pytest.raises(MemoryError, match="1,000,000 neighbours"):
        ups.PointSet(np.zeros((1000, 3))).within(None, 0)


def test_another_thread_changes_nothing_between_a_count_and_its_lists(monkeypatch):
    points = ups.PointSet([[0.0], [1.0]])
    other = threading.Thread(target=points.insert, args=([0.5],))

    def interrupt(_):
        other.start()
        other.join(0.05)
        return 1 << 20

    monkeypatch.setattr("upsweep._points._memory_bytes", interrupt)
    assert points.within([0], 2)[2].tolist() == [0, 1]
    other.join()
    assert len(points) == 3


def test_a_radius_of_zero_where_subnormal_numbers_are_flushed():
    torch = pytest.importorskip("torch")
    sets = [ups.PointSet(np.array([[0], [0], [1]], it)) for it in (np.float32, np.float64)]
    torch.set_flush_denormal(True)
    try:
        assert [it.count_within(None, 0).tolist() for it in sets] == [[2, 2, 1]] * 2
    finally:
        torch.set_flush_denormal(False)


def test_jax_without_64_bits():
    jax = pytest.importorskip("jax")
    with jax.enable_x64(False):
        points = ups.PointSet(jax.numpy.array([[0.0], [1.0], [3.0]]))
        assert points.nearest(None, 2)[1].tolist() == [[0, 1], [1, 0], [2, 1]]
        assert points.within(None, 1)[0].tolist() == [0, 2, 4, 5]


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda _: ups.PointSet([1, 2, 3]), ValueError, "two dimensions"),
        (lambda _: ups.PointSet([[1, 2]], "hamming"), ValueError, "not one of"),
        (lambda _: ups.PointSet([[1, 2]], "se2"), ValueError, "has 3 coordinates"),
        (lambda _: ups.PointSet([[1, 2]], periods=[1, 2, 3]), ValueError, "periods"),
        (lambda _: ups.PointSet([[True]]), TypeError, "float64"),
        (lambda it: it.nearest([1, 2, 3]), ValueError, "has 2 coordinates"),
        (lambda it: it.nearest([1, 2], -1), ValueError, "`k`"),
        (lambda it: it.nearest([1, 2], exclude_self=True), ValueError, "self"),
        (lambda it: it.nearest([1, 2], weights=[1, 2]), ValueError, "weights"),
        (lambda it: it.nearest([1, 2], offsets=[0, 1]), ValueError, "clouds"),
        (lambda it: it.within([1, 2], -1), ValueError, "radius"),
        (lambda it: it.remove([0.5]), TypeError, "int64"),
    ],
)
def test_bad_input(call, kind, words):
    with pytest.raises(kind, match=words):
        call(ups.PointSet([[0, 0]]))


@pytest.fixture(
    params=["lidar_source.ply", "lidar_target.ply", "room_scan.ply", "airborne_utm.csv"]
)
def real_cloud(request):
    path = ROOT.parent / "shared/data" / request.param
    if not path.exists():
        pytest.skip("the real clouds are not here")
    spec = importlib.util.spec_from_file_location("cloud_file", ROOT / "examples/cloud_file.py")
    reader = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(reader)
    return reader.read_cloud(path).astype(np.float32)


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 2e-7), (np.float64, 1e-15)])
def test_real_clouds_match_scipy(real_cloud, dtype, error):
    cloud = real_cloud.astype(dtype)
    distances, ids = ups.PointSet(cloud).nearest(None, 16)
    np.testing.assert_allclose(distances, KDTree(cloud).query(cloud, 16, workers=-1)[0], rtol=error)
    squares = (cloud[ids] - cloud[:, None]) ** 2
    measures = squares[..., 0] + squares[..., 1] + squares[..., 2]
    assert_same(np.sqrt(measures), distances)
    assert ((np.diff(measures) > 0) | (np.diff(measures) == 0) & (np.diff(ids) > 0)).all()


def test_the_back_ends_agree_on_real_clouds(real_cloud):
    need_gpu()
    torch = pytest.importorskip("torch")
    here, there = ups.PointSet(real_cloud), ups.PointSet(torch.from_numpy(real_cloud).cuda())
    for ask in (lambda it: it.nearest(None, 16), lambda it: it.within(real_cloud[::9], 0.05)):
        for got, wanted in zip(ask(there), ask(here), strict=True):
            assert_same(torch.as_tensor(got).cpu().numpy(), wanted)


def test_counts_of_neighbours_and_presence(place):
    points = ups.PointSet(place.put([[0.0], [1], [2], [9]]), capacity=100)
    points.remove(3)
    query = place.put([[0.0]])
    assert place.get(points.nearest(query, 5, return_counts=True)[2]).tolist() == [3]
    assert place.get(points.nearest(query, 1, radius=1, return_counts=True)[2]).tolist() == [2]
    assert place.get(points.read(place.put([2, 3]), return_present=True)[1]).tolist() == [1, 0]


def test_either_result_may_be_left_out_of_out():
    points, distances = ups.PointSet([[0.0], [3.0]]), np.zeros(1)
    for _ in range(3):
        given, ids = points.nearest(np.array([2.0]), out=(distances, None))
        assert given is distances
        assert (distances.tolist(), ids.tolist()) == ([1], [1])
