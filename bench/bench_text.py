"""bench_text.py FILE...: compression from Python on the CPU, beside bz2 and zlib."""

import bz2
import sys
import timeit
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import upsweep as ups


def milliseconds(call: Callable[[bytes], bytes], data: bytes) -> float:
    return min(timeit.repeat(partial(call, data), number=1, repeat=3)) * 1e3


def main() -> None:
    for path in map(Path, sys.argv[1:]):
        data = path.read_bytes()
        print(f"{path.name}: {len(data)} bytes; times in milliseconds")
        for module in (ups, bz2, zlib):
            packed = module.compress(data)
            assert module.decompress(packed) == data
            there, back = (
                milliseconds(module.compress, data),
                milliseconds(module.decompress, packed),
            )
            print(f"  {module.__name__:8} {len(packed):10} bytes | {there:8.2f} | {back:8.2f}")


if __name__ == "__main__":
    main()
