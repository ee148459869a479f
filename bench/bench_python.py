"""bench_python.py DEVICE OUT.json PATTERN: Python calls beside their PyTorch and NumPy twins.

Every call allocates its result, as users' calls do. The smallest take many inputs in turn, since a
processor learns every branch that one of them causes.
"""

import fnmatch
import functools
import json
import statistics
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import upsweep as ups

COUNTS = (1000, 30_011, 1 << 20, 5_000_011, 1 << 24, 1 << 28)
FEW_COUNTS = (1000, 30_011, 5_000_011)
BATCH_SECONDS = 0.004
SMALL_INPUTS = 128


class Work(NamedTuple):
    """Our call on `x` and perhaps `y`, and its twins in PyTorch and NumPy."""

    ours: str
    in_torch: str
    in_numpy: str
    y: str = "None"  # Made with PyTorch from `x`, of `n` items.
    shape: str = "n"
    dtype: torch.dtype = torch.float32
    counts: tuple[int, ...] = COUNTS
    is_random: bool = False  # Then only the mean and the spread can be compared.


def power_law_offsets(count: int) -> torch.Tensor:
    """Most segments have a few items, and a few have most."""
    ends = np.cumsum(np.random.default_rng(0).pareto(1.1, count).astype(np.int64) + 1)
    return torch.tensor(np.r_[0, ends[ends < count], count])


def numpy_topk(x: Any, k: int) -> tuple[Any, Any]:
    indices = np.argpartition(x, -k)[..., -k:]
    order = np.argsort(np.take_along_axis(x, indices, -1))[..., ::-1]
    indices = np.take_along_axis(indices, order, -1)
    return np.take_along_axis(x, indices, -1), indices


@functools.lru_cache(1)
def table_of(count: int, device: str) -> ups.HashTable:
    """Of the even keys from 0, each with its place among them."""
    places = torch.arange(count, device=device)
    return ups.HashTable(2 * places, places)


PHILOX = np.random.Generator(np.random.Philox(1))
few = functools.partial(Work, counts=FEW_COUNTS)
SCAN = ("ups.scan(x)", "torch.cumsum(x, 0)", "np.cumsum(x)")
WORKS = {
    "sum f32": Work("ups.reduce(x)", "torch.sum(x)", "np.sum(x)"),
    "scan f32": Work(*SCAN),
    "scan i32 into i64": Work(*SCAN, dtype=torch.int32),
    "argmax f32": Work("ups.reduce(x, 'argmax')", "torch.argmax(x)", "np.argmax(x)"),
    "histogram f32, 256 bins": Work(
        "ups.histogram(x, 256, (0, 1))", "torch.histc(x, 256, 0, 1)", "np.histogram(x, 256, (0, 1))"
    ),
    "map f32": Work("ups.map('x * x + x', x=x)", "x * x + x", "x * x + x"),
    "bounding box f32": Work(
        "ups.reduce(x, 'minmax', axis=0)",
        "torch.aminmax(x, dim=0)",
        "(x.min(0), x.max(0))",
        shape="n, 3",
        counts=COUNTS[:-1],
    ),
    "select half f32": few("ups.select(x, y)", "x[y]", "np.compress(y, x)", "x < 0.5"),
    "gather f32": few(
        "ups.gather(x, y)", "torch.index_select(x, 0, y)", "x.take(y)", "torch.randint(n, (n,))"
    ),
    "sort f32": few("ups.sort(x)", "torch.sort(x)[0]", "np.sort(x)"),
    "argsort f32": few(
        "ups.argsort(x)", "torch.argsort(x, stable=True)", "np.argsort(x, kind='stable')"
    ),
    "top 100 f32": few("ups.topk(x, 100)[0]", "torch.topk(x, 100)[0]", "numpy_topk(x, 100)"),
    "median f32": few(
        "ups.kth(x, len(x) // 2)[0]",
        "torch.kthvalue(x, len(x) // 2)[0]",
        "np.argpartition(x, len(x) // 2)",
    ),
    "top 10 f32, rows of 100": few(
        "ups.topk(x, 10)[0]", "torch.topk(x, 10)[0]", "numpy_topk(x, 10)", shape="n // 100, 100"
    ),
    "top 50 f32, 8 rows": few(
        "ups.topk(x, 50)[0]", "torch.topk(x, 50)[0]", "numpy_topk(x, 50)", shape="8, n // 8"
    ),
    "merge f32": few(
        "ups.merge(y[0], y[1])",
        "y.flatten().sort(stable=True)[0]",
        "np.sort(y.ravel(), kind='stable')",
        "torch.rand(2, n // 2).sort()[0]",
    ),
    "multisplit f32 by 256 numbers": few(
        "ups.multisplit(x, 256, y, check=False)[0]",
        "(x[torch.argsort(y, stable=True)], torch.bincount(y, minlength=256).cumsum(0))[0]",
        "(x[np.argsort(y, kind='stable')], np.bincount(y, minlength=256).cumsum())[0]",
        "torch.randint(256, (n,), dtype=torch.uint8)",
    ),
    "lower bound f32": few(
        "ups.lower_bound(y, x)",
        "torch.searchsorted(y, x)",
        "y.searchsorted(x)",
        "torch.rand(n).sort()[0]",
    ),
    "hash find i64, beside a search": few(
        "table_of(len(x), str(x.device)).find(y[0])[1]",
        "torch.searchsorted(y[1], y[0])",
        "y[1].searchsorted(y[0])",
        "2 * torch.stack([torch.randperm(n), torch.arange(n)])",
    ),
    "random uniform f32": few(
        "ups.random_uniform(None, 1, dtype=x.dtype, like=x)",
        "torch.rand_like(x)",
        "PHILOX.random(len(x), np.float32)",
        is_random=True,
    ),
    "random normal f32": few(
        "ups.random_normal(None, 1, dtype=x.dtype, like=x)",
        "torch.randn_like(x)",
        "PHILOX.standard_normal(len(x), np.float32)",
        is_random=True,
    ),
    # torch.histogram does not run on a GPU.
    "weighted histogram f32, 256 bins": few(
        "ups.histogram(x, 256, (0, 1), weights=y)",
        "torch.bincount((x * 256).long().clamp_(max=255), y, 256)",
        "np.histogram(x, 256, (0, 1), weights=y)",
        "torch.rand(n)",
    ),
    "sum f32 by power-law offsets": few(
        "ups.reduce(x, offsets=y)",
        "torch.segment_reduce(x, 'sum', offsets=y)",
        "np.add.reduceat(x, y[:-1])",
        "power_law_offsets(n)",
    ),
} | {
    f"{name} f32 along {lines}": few(
        f"ups.{ours}(x, axis={axis})", f"x.{twin}({axis})", f"x.{twin}({axis})", shape=shape
    )
    for name, ours, twin in (("scan", "scan", "cumsum"), ("sum", "reduce", "sum"))
    for lines, axis, shape in (
        ("rows of 1,000", 1, "n // 1000, 1000"),
        ("100 columns", 0, "n // 100, 100"),
    )
}


def microseconds(call: str, inputs: list[dict[str, Any]], wait: Callable[[], None]) -> float:
    turns = [tuple(arrays.values()) for arrays in inputs]
    loop = f"for {', '.join(inputs[0])}, in turns: {call}"
    timer = timeit.Timer(loop, globals={**globals(), "turns": turns})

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
    return statistics.median([seconds, *batches]) / calls / len(turns) * 1e6


def check(work: Work, arrays: dict[str, Any]) -> None:
    """Against PyTorch in 64 bits, at up to a thousand places and the last."""
    wide = {name: it.double() if it.is_floating_point() else it for name, it in arrays.items()}
    got = eval(work.ours, {**globals(), **arrays})
    wanted = eval(work.in_torch, {"torch": torch, **wide})
    if work.is_random:
        moments = torch.std_mean(got.double()), torch.std_mean(wanted)
        torch.testing.assert_close(*moments, atol=6 / got.numel() ** 0.5, rtol=0)
        return
    wanted = torch.stack(tuple(wanted)) if isinstance(wanted, tuple) else wanted
    for places in (slice(None, None, got.numel() // 1000 + 1), slice(-1, None)):
        torch.testing.assert_close(got.ravel()[places], wanted.ravel()[places].to(got.dtype))


def inputs(work: Work, count: int, device: str) -> dict[str, Any]:
    x = torch.empty(eval(work.shape, {"n": count}), dtype=work.dtype, device=device)
    x.uniform_() if x.is_floating_point() else x.random_(1000)
    y = eval(work.y, {**globals(), "x": x, "n": count})
    return {"x": x} if y is None else {"x": x, "y": y.to(device)}


def time_row(name: str, count: int, device: str) -> list[dict[str, Any]]:
    work = WORKS[name]
    tensors = [inputs(work, count, device) for _ in range(SMALL_INPUTS if count <= 1000 else 1)]
    check(work, tensors[0])

    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    peers = [("PyTorch", tensors, work.in_torch)]
    if device == "cpu":
        views = [{key: it.numpy() for key, it in turn.items()} for turn in tensors]
        peers.append(("NumPy", views, work.in_numpy))
    rows = []
    for peer, arrays, twin in peers:
        mine, theirs = (microseconds(call, arrays, wait) for call in (work.ours, twin))
        print(
            f"{name}/{peer}/{count}".ljust(52), f"{mine:.2f} | {theirs:.2f} | {theirs / mine:.2f}"
        )
        times = {"Upsweep": {"us": round(mine, 3)}, peer: {"us": round(theirs, 3)}}
        rows.append({"work": name, "variant": f"{peer} arrays", "count": count, "times": times})
    return rows


def main() -> None:
    device, path, pattern = sys.argv[1:]
    info = ups.devices()[device == "cuda"]
    torch.set_num_threads(ups.devices()[0].processors)
    rows = [
        row
        for name, work in WORKS.items()
        for count in work.counts
        if fnmatch.fnmatch(f"{name}//{count}", pattern)
        for row in time_row(name, count, device)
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
