"""The height map example, and the CUDA program that reads a texture."""

import runpy
import shutil
import sys

import numpy as np
import pytest
import upsweep as ups
from scipy.ndimage import map_coordinates
from support import ROOT, need_gpu, pkg_config, run, run_installed


@pytest.fixture(scope="module")
def terrain():
    pytest.importorskip("matplotlib")
    return runpy.run_path(str(ROOT / "examples/terrain.py"))


def test_the_terrain_is_drawn(terrain, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["terrain.py"])
    terrain["main"]()
    assert capsys.readouterr().out.startswith("256 rows and 256 columns")
    assert (tmp_path / "terrain.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "saved",
    [
        b"P5 2 1 65535\n\x00\x07\x03\xe8",
        b"P5 2 1 1000\n\x00\x07\x03\xe8",
        b"P2\r\n# metres\r\n2 1\r\n1076\r\n7 1000\r\n",
    ],
)
def test_heights_keep_their_values(terrain, tmp_path, saved):
    (tmp_path / "a.pgm").write_bytes(saved)
    assert terrain["read_heights"](str(tmp_path / "a.pgm")).tolist() == [[7, 1000]]


@pytest.mark.parametrize(("dtype", "gap"), [("float32", "-3.4028235e38"), ("int32", "-32768")])
def test_a_tiffs_gaps_are_not_heights(terrain, tmp_path, dtype, gap):
    image = terrain["Image"].fromarray(np.array([[7, float(gap)]], dtype))
    image.save(tmp_path / "a.tif", tiffinfo={42113: gap})
    np.testing.assert_equal(terrain["read_heights"](str(tmp_path / "a.tif")), [[7, np.nan]])


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (b"P6 1 1 255\nabc", "colours"),
        (b"P6 1 1 100\naaa", "grey image"),
        (b"P5 20000 20000 255\n", "exceeds limit"),
        (b"x,y\n", "cannot identify"),
    ],
)
def test_other_files_are_refused(terrain, tmp_path, monkeypatch, saved, words):
    (tmp_path / "a").write_bytes(saved)
    monkeypatch.setattr(sys, "argv", ["terrain.py", str(tmp_path / "a")])
    with pytest.raises(SystemExit, match=words):
        terrain["main"]()


def test_a_real_terrain_matches_scipy(terrain):
    path = ROOT.parent / "shared/data/jacksboro_dem.pgm"
    if not path.exists():
        pytest.skip("the elevation grid is not here")
    heights = terrain["read_heights"](str(path)).astype(np.uint16)
    at = np.random.default_rng(0).uniform(-100, 500, (2, 50_000))
    wanted = map_coordinates(heights, at, np.float64, order=1, mode="reflect")
    np.testing.assert_allclose(ups.Matrix(heights).sample(*at, edge="mirror"), wanted, rtol=6e-8)


def test_the_texture_example(prefix, tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("no nvcc")
    flags = pkg_config(prefix, "--cflags", "--libs")
    run("nvcc", ROOT / "examples/texture.cu", *flags, cwd=tmp_path)
    need_gpu()
    assert run_installed(prefix, tmp_path / "a.out") == (
        "3600 of 3600 slopes are exact\n"
        "enlarged and mirrored: 0 25 50 75 100 125 150 175 200 200 200 200 200 175 150 125 100\n"
    )
