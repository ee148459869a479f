"""A new user's installs. These download the build requirements."""

import sys
import zipfile

import pytest
from support import ROOT, examples_in, run


@pytest.fixture
def python(tmp_path, monkeypatch):
    # These are quicker to build.
    monkeypatch.setenv("CMAKE_ARGS", "-DUPSWEEP_AVX=OFF -DCMAKE_C_FLAGS_DEBUG=-O0")
    monkeypatch.setenv("SKBUILD_CMAKE_BUILD_TYPE", "Debug")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    return tmp_path / "venv/bin/python"


def assert_runs_the_readme(python):
    code, printed = examples_in("README.md", "python")[0]
    assert run(python, "-I", "-c", code, cwd="/") == printed
    assert "without CUDA" not in run(python, "-I", "-m", "upsweep", cwd="/")


def test_from_a_git_url_with_nvrtc_from_its_wheel(python, source):
    run(python, "-m", "pip", "install", f"upsweep[cu12] @ git+file://localhost{source}")
    assert_runs_the_readme(python)

    fake_driver = ROOT / "build/test/tests/fake"
    if not fake_driver.exists():
        pytest.skip("the C tests are not built")
    report = run(python, "-I", "-m", "upsweep", settings={"LD_LIBRARY_PATH": fake_driver})
    assert "site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12" in report


def test_from_a_wheel_built_from_the_sdist_without_a_toolkit(python, source, tmp_path):
    run(sys.executable, "-m", "build", "-o", tmp_path, f"-Cbuild-dir={tmp_path}/cmake", source)
    found = (tmp_path / "cmake/CMakeCache.txt").read_text().splitlines()
    headers = [line for line in found if line.startswith("UPSWEEP_") and "_INCLUDE:" in line]
    assert len(headers) == 3
    assert all("site-packages/nvidia" in line for line in headers)

    (wheel,) = tmp_path.glob("upsweep-*-cp311-abi3-*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert "upsweep/py.typed" in names
    assert all(name.startswith("upsweep") for name in names)
    run(python, "-m", "pip", "install", wheel)
    assert_runs_the_readme(python)
