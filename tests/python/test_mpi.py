"""upsweep.mpi and the installed C library, under mpirun."""

import importlib.util
import os
import re
import shutil
import sys

import pytest
from support import ROOT, examples_in, library_directory, need_gpu, run
from upsweep import _core

LOCAL = dict(re.findall(r"^(\w+)=(.*)", (ROOT / "mpi/tests/local.env").read_text(), re.MULTILINE))
needs_mpi = pytest.mark.skipif(not shutil.which("mpirun"), reason="no MPI")
needs_package = pytest.mark.skipif(
    not importlib.util.find_spec("upsweep_mpi"), reason="`pip install ./mpi` has not been run"
)


def on_ranks(ranks, *command, **settings):
    return run("timeout", 120, "mpirun", "-n", ranks, *command, settings=LOCAL | settings)


def python_on_ranks(ranks, *arguments):
    """With `-m mpi4py`, a failed assertion ends the other ranks too."""
    return on_ranks(ranks, sys.executable, "-m", "mpi4py", *arguments)


@needs_mpi
@needs_package
@pytest.mark.parametrize(("ranks", "place"), [(1, "numpy"), (3, "numpy"), (3, "torch-cuda")])
def test_results_equal_the_plain_ones(ranks, place):
    if "cuda" in place:
        need_gpu()
    assert python_on_ranks(ranks, ROOT / "tests/python/mpi_ranks.py", place) == "all is well\n"


@needs_mpi
@needs_package
def test_the_python_example():
    ((code, printed),) = examples_in("docs/mpi.md", "python mpi")
    assert python_on_ranks(3, "-c", code) == printed


@needs_mpi
@needs_package
def test_mpi_may_start_after_the_import():
    script = """if True:
        import mpi4py
        mpi4py.rc.initialize = False
        import upsweep.mpi

        for step in (mpi4py.MPI.Init, mpi4py.MPI.Finalize, int):
            try:
                print(upsweep.mpi.reduce([1, 2]))
            except upsweep.Error as error:
                print(error)
            step()
    """
    refusal = "call this between MPI.Init and MPI.Finalize\n"
    assert on_ranks(1, sys.executable, "-c", script) == f"{refusal}3\n{refusal}"


@needs_mpi
@needs_package
def test_ranks_share_the_cores_that_the_job_has():
    cores = sorted(os.sched_getaffinity(0))[:2]
    script = f"""if True:
        import os, upsweep.mpi
        from upsweep_mpi._ranks import pick_device
        from mpi4py.MPI import COMM_WORLD

        del os.environ["OMP_NUM_THREADS"]
        for cores in ({cores}, {cores[:1]}):
            os.sched_setaffinity(0, cores)
            print(pick_device(COMM_WORLD.py2f(), "cpu")[1])
    """
    printed = on_ranks(1, sys.executable, "-c", script, OMP_NUM_THREADS=8)
    assert printed.split() == [str(len(cores)), "1"]


@needs_mpi
@needs_package
def test_a_global_c_library_is_refused(prefix):
    library = library_directory(prefix) / "libupsweep.so"
    script = f"""if True:
        import ctypes

        ctypes.CDLL("{library}", ctypes.RTLD_GLOBAL)
        try:
            import upsweep.mpi
        except ImportError as error:
            print(error)
    """
    assert "a global libupsweep" in on_ranks(1, sys.executable, "-c", script)


@needs_mpi
def test_the_c_example_through_pkg_config(prefix, tmp_path):
    ((code, printed),) = examples_in("docs/mpi.md", "c mpi")
    (tmp_path / "example.c").write_text(code)
    libraries = library_directory(prefix)
    flags = run(
        *("pkg-config", "--cflags", "--libs", "upsweep_mpi"),
        settings={"PKG_CONFIG_PATH": libraries / "pkgconfig"},
    )
    strict = ("-std=c99", "-Wall", "-Wpedantic", "-Werror")
    run("mpicc", *strict, "example.c", *flags.split(), cwd=tmp_path)
    assert on_ranks(3, tmp_path / "a.out", LD_LIBRARY_PATH=libraries) == printed


@needs_mpi
def test_the_particles_through_cmake(prefix, tmp_path):
    run("cmake", "-S", ROOT / "mpi/examples", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    alone, together = (on_ranks(n, tmp_path / "particles", 3000).splitlines() for n in (1, 3))
    assert together == [*alone[:2], "Rank 0 of 3 had 333 particles, and now has 1000"]


def test_the_main_package_has_no_mpi():
    assert "mpi" not in run("readelf", "-d", _core.__file__)
    script = "import sys; sys.modules['upsweep_mpi'] = None; import upsweep.mpi"
    assert "pip install ./mpi" in run(sys.executable, "-c", script, status=1)
