"""`make run` and the files that it reads, and the other examples."""

import re
import runpy
import sys

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from support import ROOT, run

CLEAN = "x,y,z\n512204.12,5403685,333.12\n512205.5,5403684.5,-2\n512206,5403686,7.25\n"
FIGURES = """points     3
box        512204.12 5403684.50 -2.00 to 512206.00 5403686.00 333.12
centroid   512205.21 5403685.17 112.79
grid       3 of 262144 cells occupied
fullest    46 0 0 with 1 points
scan total 3 points in 64 layers
spacing    223.461 on average to each point's 2 nearest
"""
SHORTEST_WAY = 2 * np.hypot(2, 6) + 2 * 0.5 + np.hypot(3, 4) + np.pi / 4  # By the walls' corners.
SAVED_AS = {
    "clean": CLEAN,
    "no header": CLEAN[6:].rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "padded spaces": CLEAN.replace(",", "   ").replace("\n", " \n "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "excel": "\ufeffsep=,\r\n" + CLEAN.replace("\n", ",\r\n") + ",,,\r\n",
    "old mac": CLEAN.replace("\n", "\r"),
    "quoted": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "units": CLEAN.replace(",", " ").replace("x y z", "X (m) Y (m) Z (m)"),
    "errors first": "x_err,y_err,z_err," + CLEAN.replace("\n5", "\n0,0,0,5"),
    "titles": "Survey 12\n\n//X,Y,Z\n" + CLEAN[6:] + "# the end\n",
    "other columns": "".join(
        f'"a, b",{z},{x},{y}\n' for x, y, z in (line.split(",") for line in CLEAN.split())
    ),
}
UNREADABLE = {
    "line 3": CLEAN.replace("-2", "n/a"),
    "line 2": CLEAN.replace("512204.12", "#VALUE!"),
    "line 1": "1,,3\n4,5,6\n",
    "line 2: x, y and z": CLEAN.replace("z\n", "z\nN/A,N/A,N/A\n"),
    "line 2: it has more": '"x" "y" "z"\n"1" 10 20 30\n',
    "fewer columns": "x y z i\n1 3 900\n",
    "finite": CLEAN.replace("-2", "nan"),
    "more columns": CLEAN.replace(".", ","),
    "which columns": "id,east,north,height\n1,2,3,4\n",
    "UTF-16": CLEAN.encode("utf-16").decode("latin-1"),
    "no line holds a point": "x,y,z\n",
}


@pytest.fixture(scope="module")
def cloud(source):
    assert "points     4000000" in run("make", "run", cwd=source)
    return source / "build/release/examples/cloud"


def test_a_files_name_stays_text(source, tmp_path):
    path = tmp_path / 'it\'s $(shell false) `a` "b";.csv'
    path.write_text(CLEAN)
    assert FIGURES in run("make", "run", f"FILE={path}", cwd=source)


@pytest.mark.parametrize("form", SAVED_AS)
def test_reads_files_as_users_save_them(cloud, tmp_path, form):
    (tmp_path / "cloud.csv").write_bytes(SAVED_AS[form].encode())
    assert run(cloud, tmp_path / "cloud.csv").endswith(FIGURES)


@pytest.mark.parametrize("words", UNREADABLE)
def test_names_what_it_cannot_read(cloud, tmp_path, words):
    (tmp_path / "cloud.csv").write_bytes(UNREADABLE[words].encode("latin-1"))
    assert words in run(cloud, tmp_path / "cloud.csv", status=1)


def test_a_flat_cloud_has_one_layer(cloud, tmp_path):
    (tmp_path / "cloud.csv").write_text("1 2 5\n3 4 5\n")
    assert "scan total 2 points" in run(cloud, tmp_path / "cloud.csv")


def test_a_real_survey(cloud):
    path = ROOT.parent / "shared/data/airborne_utm.csv"
    if not path.exists():
        pytest.skip("the airborne LiDAR sample is not here")
    points = np.loadtxt(path, delimiter=",", skiprows=1)
    low, high, mean = (
        " ".join(f"{value:.2f}" for value in figures)
        for figures in (points.min(0), points.max(0), points.mean(0))
    )
    slots = np.minimum((points - points.min(0)) / np.ptp(points, axis=0) * 64, 63).astype(int)
    cells, counts = np.unique(slots, axis=0, return_counts=True)
    fullest = " ".join(map(str, cells[counts.argmax()]))
    spacing = KDTree(points).query(points, 17)[0][:, 1:].mean()
    assert (
        f"{low} to {high}\ncentroid   {mean}\ngrid       {len(cells)} of 262144 cells occupied\n"
        f"fullest    {fullest} with {counts.max()} points\nscan total {len(points)} "
        f"points in 64 layers\nspacing    {spacing:.3f} "
    ) in run(cloud, path)


def test_the_planner_finds_a_short_way_round_the_walls(cloud):
    lengths = [float(it) for it in re.findall(r"cost (\S+)", run(cloud.with_name("planner")))]
    assert lengths == sorted(lengths, reverse=True)
    assert SHORTEST_WAY < lengths[-1] < 1.1 * SHORTEST_WAY


@pytest.mark.parametrize("side", [1, 100])
def test_conjugate_gradients_find_the_known_answer(cloud, side):
    assert float(run(cloud.with_name("poisson"), side).split()[-1]) < 1e-10


def aligned(tmp_path, *files):
    pytest.importorskip("matplotlib")
    printed = run(sys.executable, ROOT / "examples/icp.py", *files, cwd=tmp_path)
    assert (tmp_path / "icp.png").read_bytes().startswith(b"\x89PNG")
    return np.loadtxt(printed.splitlines()[-4:])


def test_icp_recovers_a_made_up_motion(tmp_path):
    np.testing.assert_allclose(aligned(tmp_path)[:3, 3], [0.4, -0.3, 0.1], atol=0.02)


def test_icp_prints_enough_digits_for_map_coordinates(tmp_path):
    x, y = np.random.default_rng(0).uniform(-3, 3, (2, 2000))
    hills, place = np.column_stack([x, y, np.sin(x) * np.cos(y)]), [5e5, 5.4e6, 300]
    source = Rotation.from_rotvec([0.01, 0.02, 0.03]).apply(hills) + place
    np.savetxt(tmp_path / "source", source)
    np.savetxt(tmp_path / "target", hills + place)
    found = aligned(tmp_path, "source", "target")
    np.testing.assert_allclose(source @ found[:3, :3].T + found[:3, 3] - place, hills, atol=1e-3)


def read_for_icp(path, text):
    path.write_bytes(text.encode())
    return runpy.run_path(str(ROOT / "examples/cloud_file.py"))["read_cloud"](path)


@pytest.mark.parametrize("form", SAVED_AS)
def test_icp_reads_files_as_users_save_them(tmp_path, form):
    wanted = np.loadtxt(CLEAN.split()[1:], delimiter=",")
    np.testing.assert_array_equal(read_for_icp(tmp_path / "cloud", SAVED_AS[form]), wanted)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        *((UNREADABLE[it], it) for it in ("line 1", "line 3", "more columns")),
        ("", "no line holds a point"),
        (UNREADABLE["which columns"], "name the columns"),
        ("1,234;2.5;3\n", "both commas and points"),
        ("ply\nelement camera 1\nelement vertex 1\nend_header\n", "start with plain vertices"),
        ("ply\nelement vertex 2\nproperty float x\nend_header\n1234", "after 1 of its 2"),
    ],
)
def test_icp_names_what_it_cannot_read(tmp_path, text, words):
    with pytest.raises(ValueError, match=words):
        read_for_icp(tmp_path / "cloud", text)


def test_icp_aligns_two_real_sweeps(tmp_path):
    data = ROOT.parent / "shared/data"
    if not data.exists():
        pytest.skip("the LiDAR sweeps are not here")
    found = aligned(tmp_path, data / "lidar_source.ply", data / "lidar_target.ply")
    np.testing.assert_allclose(found, np.loadtxt(data / "lidar_target_from_source.txt"), atol=0.04)
