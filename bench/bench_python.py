"""bench_python.py DEVICE OUT.json PATTERN: Python calls beside their PyTorch and NumPy twins.

Every call allocates its result, as users' calls do.
"""

import fnmatch
import json
import statistics
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import upsweep as ups

COUNTS = (1000, 30_011, 1 << 20, 5_000_011, 1 << 24, 1 << 28)
BATCH_SECONDS = 0.004

# Each work's input, our call on `x`, and the twins in PyTorch and NumPy.
WORKS = {
    "sum f32": ("float32", 1, "ups.reduce(x)", "torch.sum(x)", "np.sum(x)"),
    "scan f32": ("float32", 1, "ups.scan(x)", "torch.cumsum(x, 0)", "np.cumsum(x)"),
    "scan i32 into i64": ("int32", 1, "ups.scan(x)", "torch.cumsum(x, 0)", "np.cumsum(x)"),
    "argmax f32": ("float32", 1, "ups.reduce(x, 'argmax')", "torch.argmax(x)", "np.argmax(x)"),
    "histogram f32, 256 bins": (
        "float32",
        1,
        "ups.histogram(x, 256, (0, 1))",
        "torch.histc(x, 256, 0, 1)",
        "np.histogram(x, 256, (0, 1))",
    ),
    "map f32": ("float32", 1, "ups.map('x * x + x', x=x)", "x * x + x", "x * x + x"),
    "bounding box f32": (
        "float32",
        3,
        "ups.reduce(x, 'minmax', axis=0)",
        "torch.aminmax(x, dim=0)",
        "(x.min(0), x.max(0))",
    ),
}


def microseconds(call: str, x: Any, wait: Callable[[], None]) -> float:
    timer = timeit.Timer(call, globals={"ups": ups, "torch": torch, "np": np, "x": x})

    def batch(calls: int) -> float:
        start = time.perf_counter()
        timer.timeit(calls)
        wait()
        return time.perf_counter() - start

    calls = 1
    batch(calls)
    while (seconds := batch(calls)) < BATCH_SECONDS:
        calls *= 2
    batches = [batch(calls) for _ in range(7 if seconds < 0.1 else 2)]
    return statistics.median([seconds, *batches]) / calls * 1e6


def check(ours: str, twin: str, x: Any) -> None:
    """Against PyTorch in 64 bits, at up to a thousand places and the last."""
    got = eval(ours, {"ups": ups, "x": x})
    wanted = eval(twin, {"torch": torch, "x": x.double() if x.is_floating_point() else x})
    wanted = torch.stack(tuple(wanted)) if isinstance(wanted, tuple) else wanted
    for places in (slice(None, None, got.numel() // 1000 + 1), slice(-1, None)):
        torch.testing.assert_close(got.ravel()[places], wanted.ravel()[places].to(got.dtype))


def time_row(work: str, count: int, device: str) -> list[dict[str, Any]]:
    dtype, components, ours, in_torch, in_numpy = WORKS[work]
    shape = (count, components) if components > 1 else (count,)
    x = torch.empty(shape, dtype=getattr(torch, dtype), device=device)
    x.uniform_() if x.is_floating_point() else x.random_(1000)
    check(ours, in_torch, x)

    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    arrays = [("PyTorch", x, in_torch)]
    if device == "cpu":
        arrays.append(("NumPy", x.numpy(), in_numpy))
    rows = []
    for peer, array, twin in arrays:
        mine, theirs = (microseconds(call, array, wait) for call in (ours, twin))
        print(
            f"{work}/{peer}/{count}".ljust(46), f"{mine:.2f} | {theirs:.2f} | {theirs / mine:.2f}"
        )
        times = {"Upsweep": {"us": round(mine, 3)}, peer: {"us": round(theirs, 3)}}
        rows.append({"work": work, "variant": f"{peer} arrays", "count": count, "times": times})
    return rows


def main() -> None:
    device, path, pattern = sys.argv[1:]
    info = ups.devices()[device == "cuda"]
    torch.set_num_threads(ups.devices()[0].processors)
    rows = [
        row
        for work, (_, components, *_) in WORKS.items()
        for count in COUNTS
        if count * components <= COUNTS[-1] and fnmatch.fnmatch(f"{work}//{count}", pattern)
        for row in time_row(work, count, device)
    ]
    head = {
        "interface": f"Python (PyTorch {torch.__version__}, NumPy {np.__version__})",
        "gpu": device == "cuda",
        "model": info.model,
        "path": info.code_path,
        "processors": info.processors,
    }
    lines = ",\n".join(json.dumps(row) for row in rows)
    Path(path).write_text(f'{json.dumps(head)[:-1]}, "rows": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    main()
