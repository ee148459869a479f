import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
import upsweep as ups

ROOT = Path(__file__).resolve().parents[2]
PLACES = ["numpy", "torch", "jax", "torch-cuda", "cupy-cuda", "jax-cuda"]


def need_gpu():
    if len(ups.devices()) < 2:
        pytest.skip("no GPU")


class Place:
    """Moves NumPy arrays to one library and device, and back."""

    def __init__(self, name):
        self.library, _, cuda = name.partition("-")
        self.on_gpu = bool(cuda)
        if cuda:
            need_gpu()
        self.module = pytest.importorskip(self.library)
        if self.library == "jax":
            self.module.config.update("jax_enable_x64", True)

    def put(self, values):
        values = np.array(values, order="C")
        if self.library == "torch":
            return self.module.from_numpy(values).to("cuda" if self.on_gpu else "cpu")
        if self.library == "jax":
            target = self.module.devices("gpu" if self.on_gpu else "cpu")[0]
            return self.module.device_put(values, target)
        return self.module.asarray(values)

    def get(self, array):
        """Also checks that the array is this library's, on this device."""
        if self.library == "numpy":
            assert isinstance(array, np.ndarray | np.generic)
            return array
        model = self.put([0])
        assert type(array) is type(model)
        assert array.device == model.device
        if self.library == "torch":
            return array.cpu().numpy()
        return array.get() if self.library == "cupy" else np.asarray(array)


def assert_same(got, wanted):
    np.testing.assert_array_equal(got, wanted, strict=True)


def run(*command, status=0, settings=None, cwd=None):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
    done = subprocess.run(
        [str(part) for part in command],
        capture_output=True,
        text=True,
        errors="replace",
        env=inherited | {name: str(value) for name, value in (settings or {}).items()},
        cwd=cwd,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr if status else done.stdout


def library_directory(prefix):
    return next(prefix.glob("lib*"))


def pkg_config(prefix, *options):
    search = {"PKG_CONFIG_PATH": library_directory(prefix) / "pkgconfig"}
    return shlex.split(run("pkg-config", *options, "upsweep", settings=search))


def run_installed(prefix, program):
    paths = f"{library_directory(prefix)}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    return run(program, settings={"LD_LIBRARY_PATH": paths})


def examples_in(page, language):
    """Each block of code, with the text block right after it, if any, as what it prints."""
    pattern = rf"```{language}\n(.*?)```\n(?:\n```text\n(.*?)```)?"
    return re.findall(pattern, (ROOT / page).read_text(), re.DOTALL)
