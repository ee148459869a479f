"""Devices, opened when they are first used, so that importing does not start CUDA."""

import functools
import importlib.util
import os
from typing import NamedTuple

from . import _core

CPU = -1  # In place of a GPU's ordinal.


class DeviceInfo(NamedTuple):
    """A device that Upsweep can use."""

    name: str
    model: str
    code_path: str
    processors: int
    memory_bytes: int
    driver_version: int
    compiler: str
    cache: str


@functools.cache
def _add_nvrtc_wheels() -> None:
    spec = importlib.util.find_spec("nvidia")
    for root in (spec and spec.submodule_search_locations) or ():
        for wheel in ("cu13", "cuda_nvrtc"):
            _core.add_nvrtc_directory(os.fsencode(os.path.join(root, wheel, "lib")))


@functools.cache
def device(gpu: int) -> _core.Device:
    if gpu == CPU:
        return _core.Device("cpu")
    _add_nvrtc_wheels()
    return _core.Device(f"cuda:{gpu}")


@functools.cache
def own_stream(gpu: int) -> int:
    return device(gpu).new_stream()


def survey() -> tuple[list[DeviceInfo], list[str]]:
    """The usable devices, and why others are not."""
    found = [DeviceInfo(*device(CPU).describe())]
    problems = []
    try:
        count = _core.gpu_count()
    except _core.Error as error:
        return found, [str(error)]
    for gpu in range(count):
        try:
            found.append(DeviceInfo(*device(gpu).describe()))
        except (_core.Error, MemoryError) as error:
            problems.append(str(error))
    return found, problems


def devices() -> list[DeviceInfo]:
    """The CPU, then each usable GPU. This starts CUDA. `python -m upsweep` says what is missing."""
    return survey()[0]


def set_threads(threads: int) -> None:
    """Sets the most CPU threads to use; 0 restores OpenMP's default. Results do not change."""
    device(CPU).set_threads(threads)
