"""Prints the devices, driver, compilers and cache that Upsweep finds, and what is missing."""

import shutil

from . import __version__
from ._devices import survey


def main() -> None:
    found, missing = survey()
    print(f"Upsweep {__version__}")
    for device in found:
        unit = "multiprocessors" if device.driver_version else "threads"
        print(f"{device.name}: {device.model}")
        print(f"  code      {device.code_path}, {device.processors} {unit}")
        print(f"  memory    {device.memory_bytes / 2**30:.1f} GiB")
        if device.driver_version:
            major, minor = divmod(device.driver_version // 10, 100)
            print(f"  driver    CUDA {major}.{minor}")
        print(f"  compiler  {device.compiler}")
    cpu = found[0]
    print(f"cache: {cpu.cache or 'none; set HOME or UPSWEEP_CACHE_DIR to keep compiled code'}")
    if shutil.which(cpu.compiler) is None:
        missing.append(f"ups.Op on the CPU needs a C compiler, and {cpu.compiler} was not found")
    for problem in missing:
        print(f"missing: {problem}")


if __name__ == "__main__":
    main()
