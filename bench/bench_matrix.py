"""bench_matrix.py DEVICE [PATTERN]: sampling beside grid_sample, and small products from Python.

On the CPU, grid_sample shares out only its batch, so it is given the samples as a batch for each
thread. Its coordinates are scaled and interleaved for free. Every call allocates its result.
"""

import fnmatch
import sys
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
import upsweep as ups

BATCH_SECONDS = 0.002
PADDINGS = {"clamp": "border", "border": "zeros", "mirror": "reflection", "wrap": "reflection"}
SIZES = ((400, 32), (400, 1024), (4096, 256), (4096, 2048))  # Of the matrix and the samples.
Calls = dict[str, Callable[[], Any]]


def seconds_for(call: Callable[[], Any], count: int, device: str) -> float:
    start = timeit.default_timer()
    for _ in range(count):
        call()
    if device == "cuda":
        torch.cuda.synchronize()
    return timeit.default_timer() - start


def microseconds(calls: Calls, device: str) -> list[float]:
    """The calls take turns, so that they share whatever else the machine is doing."""
    once = min(seconds_for(call, 2, device) for call in [*calls.values()] * 2) / 2
    count = int(BATCH_SECONDS / once) + 1
    batches = [[seconds_for(call, count, device) for call in calls.values()] for _ in range(5)]
    return list(np.median(batches, axis=0) / count * 1e6)


def coordinates(spread: str, side: int, length: int, device: str) -> Any:
    """A turned grid, whose corners lie outside the matrix, or random places within it."""
    if spread == "random":
        return torch.rand(2, length, length, device=device) * (side - 1)
    line = torch.linspace(-side / 2, side / 2, length, device=device)
    down, across = line[:, None], line
    return torch.stack([0.96 * down + 0.28 * across, 0.96 * across - 0.28 * down]) + side / 2 + 0.1


def sampling(device: str, side: int, length: int, spread: str, filter: str, edge: str) -> Calls:
    items = torch.rand(side, side, device=device)
    at = coordinates(spread, side, length, device)
    threads = torch.get_num_threads()
    batch = threads if device == "cpu" and length >= 256 and length % threads == 0 else 1
    grid = ((2 * at.flip(0) + 1) / side - 1).permute(1, 2, 0).reshape(batch, -1, length, 2)
    peer = partial(
        torch.nn.functional.grid_sample,
        items.expand(batch, 1, side, side),
        grid.contiguous(),
        mode="nearest" if filter == "nearest" else "bilinear",
        padding_mode=PADDINGS[edge],
        align_corners=False,
    )
    ours = partial(ups.Matrix(items).sample, at[0], at[1], filter=filter, edge=edge)
    if edge != "wrap":  # It has no such mode, so its nearest in cost stands in.
        assert (ours() - peer().view(length, length)).abs().mean() < 2e-3
    return {"Upsweep": ours, "grid_sample": peer}


def product(device: str, side: int) -> Calls:
    items, x = torch.rand(side, side, device=device), torch.rand(side, device=device)
    arrays = (items.numpy(), x.numpy()) if device == "cpu" else (items, x)
    matrix, vector = ups.Matrix(arrays[0]), arrays[1]
    peer = "NumPy" if device == "cpu" else "PyTorch"
    return {"Upsweep": lambda: matrix @ vector, peer: lambda: arrays[0] @ vector}


def rows(device: str) -> Iterator[tuple[str, Callable[[], Calls]]]:
    yield "product/32 x 32", partial(product, device, 32)
    ways = [("bilinear", edge) for edge in PADDINGS] + [("nearest", "clamp"), ("hardware", "clamp")]
    for side, length in SIZES:
        for spread in ("turned", "random"):
            for filter, edge in ways if spread == "turned" else ways[:1] + ways[-2:]:
                if filter != "hardware" or device == "cuda":
                    label = f"{filter} {edge}/{spread}/{length}^2 of {side}^2"
                    yield label, partial(sampling, device, side, length, spread, filter, edge)


def main() -> None:
    device, pattern = [*sys.argv[1:], "*"][:2]
    for label, prepare in rows(device):
        if fnmatch.fnmatch(label, pattern):
            calls = prepare()
            ours, peer = times = microseconds(calls, device)
            line = " | ".join(f"{name} {it:.2f}" for name, it in zip(calls, times, strict=True))
            print(f"{label:44} {line} us | ratio {peer / ours:.2f}")


if __name__ == "__main__":
    main()
