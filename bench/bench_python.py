"""bench_python.py DEVICE OUT.json PATTERN: Python calls beside their PyTorch and NumPy twins.

Every call allocates its result, as users' calls do. The smallest take many inputs in turn, since a
processor learns every branch that one of them causes. BENCH_SCALE multiplies the other counts.
"""

import fnmatch
import functools
import json
import os
import statistics
import sys
import time
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy  # noqa: F401
import torch
import upsweep as ups

COUNTS = (1000, 30_011, 1 << 20, 5_000_011, 1 << 24, 1 << 28)
FEW_COUNTS = (1000, 30_011, 5_000_011)
MILLION_COUNTS = (1000, 1_000_003)
SCALE = float(os.environ.get("BENCH_SCALE", 1))
BATCH_SECONDS = 0.004
SMALL_INPUTS = {"cpu": 128, "cuda": 8}


class Work(NamedTuple):
    """Our call on `x` and perhaps `y`, and its twins in PyTorch and in NumPy or SciPy."""

    ours: str
    in_torch: str | None
    in_numpy: str | None
    y: str = "None"  # Made with PyTorch from `x`, of `n` items.
    shape: str = "n"
    dtype: torch.dtype = torch.float32
    counts: tuple[int, ...] = COUNTS
    is_random: bool = False  # Then only the mean and the spread can be compared.
    pause: float = 0  # After each call's turn, for BLAS's threads and OpenMP's to stop spinning.
    made: tuple[str, str, str] = ("None",) * 3  # For each call, an `m` that is made beforehand.


def power_law_offsets(count: int) -> torch.Tensor:
    """Most segments have a few items, and a few have most."""
    ends = np.cumsum(np.random.default_rng(0).pareto(1.1, count).astype(np.int64) + 1)
    return torch.tensor(np.r_[0, ends[ends < count], count])


def numpy_topk(x: Any, k: int) -> tuple[Any, Any]:
    indices = np.argpartition(x, -k)[..., -k:]
    order = np.argsort(np.take_along_axis(x, indices, -1))[..., ::-1]
    indices = np.take_along_axis(indices, order, -1)
    return np.take_along_axis(x, indices, -1), indices


def numpy_runs(x: Any) -> tuple[Any, Any]:
    starts = np.flatnonzero(np.concatenate(([True], x[1:] != x[:-1], [True])))
    return x[starts[:-1]], np.diff(starts)


def numpy_scatter(x: Any, indices: Any) -> Any:
    result = np.zeros_like(x)
    result[indices] = x
    return result


def bands(x: Any, columns: Any) -> tuple[Any, Any, Any]:
    """The CSR arrays of a square matrix with a row for each row of `columns`."""
    library = np if isinstance(x, np.ndarray) else torch
    offsets = library.arange(len(x) + 1, dtype=columns.dtype, device=x.device) * columns.shape[1]
    return x[columns.ravel()], columns.ravel(), offsets


def torch_sample(image: Any, grid: Any) -> Any:
    return torch.nn.functional.grid_sample(image, grid, align_corners=True)


PHILOX = np.random.Generator(np.random.Philox(1))
few = functools.partial(Work, counts=FEW_COUNTS)
more = functools.partial(Work, counts=MILLION_COUNTS)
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
    "gather f32, unchecked": few(
        "ups.gather(x, y, check=False)",
        "torch.index_select(x, 0, y)",
        None,
        "torch.randint(n, (n,))",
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
        "m.find(y)[1]",
        "torch.searchsorted(m, y)",
        "m.searchsorted(y)",
        "2 * torch.randperm(n)",
        made=("ups.HashTable(y, y // 2)", "y.sort()[0]", "np.sort(y)"),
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
    "scan f32 into out": more(
        "ups.scan(x, out=y)", "torch.cumsum(x, 0, out=y)", "np.cumsum(x, out=y)", "x.clone()"
    ),
    "scatter f32": more(
        "ups.scatter(x, y)",
        "torch.zeros_like(x).scatter_(0, y, x)",
        "numpy_scatter(x, y)",
        "torch.randperm(n)",
    ),
    "partition f32": more(
        "ups.partition(x, y)[0]",
        "torch.cat((x[y], x[~y]))",
        "np.concatenate((np.compress(y, x), np.compress(~y, x)))",
        "x < 0.5",
    ),
    "run lengths i64": more(
        "ups.run_length_encode(y)[1]",
        "torch.unique_consecutive(y, return_counts=True)[1]",
        "numpy_runs(y)",
        "(x < 0.25).cumsum(0)",
    ),
    "repeat f32": more(
        "ups.run_length_decode(x, y)",
        "torch.repeat_interleave(x, y)",
        "x.repeat(y)",
        "torch.randint(4, (n,))",
    ),
    "sort f32 with values": more(
        "ups.sort(x, values=y)[1]",
        "y[torch.sort(x, stable=True)[1]]",
        "y.take(np.argsort(x, kind='stable'))",
        "torch.rand(n)",
    ),
    "random integers i64": more(
        "ups.random_integers(None, 1, 0, 1000, like=x)",
        "torch.randint_like(x, 1000, dtype=torch.int64)",
        "PHILOX.integers(1000, size=len(x))",
        is_random=True,
    ),
    "square matrix times vector f32": more(
        "m @ y",
        "torch.mv(x, y)",
        "x @ y",
        "torch.rand(len(x))",
        shape="(round(n**0.5),) * 2",
        made=("ups.Matrix(x)", "None", "None"),
        pause=0.1,
    ),
    "bilinear samples f32": more(
        "m.sample(x, y)",
        "torch_sample(*m)",
        "scipy.ndimage.map_coordinates(*m, order=1)",
        "torch.rand(n)",
        made=(
            "ups.Matrix(x[:4].reshape(2, 2))",
            "x[:4].reshape(1, 1, 2, 2), torch.stack((y, x), 1)[None, None] * 2 - 1",
            "x[:4].reshape(2, 2), np.stack((x, y))",
        ),
    ),
    "sparse matrix times vector f32, 10 in a row": more(
        "m @ x",
        "torch.mv(m, x)",
        "m @ x",
        "torch.randint(len(x), (len(x), 10), dtype=torch.int32).sort()[0]",
        shape="n // 10",
        made=(
            "ups.SparseMatrix(bands(x, y), (len(x),) * 2)",
            "torch.sparse_csr_tensor(*bands(x, y)[::-1], (len(x),) * 2)",
            "scipy.sparse.csr_array(bands(x, y), (len(x),) * 2)",
        ),
    ),
    "tridiagonal f32": more(
        "ups.tridiagonal(x, y, x, x)",
        None,
        "scipy.linalg.lapack.sgtsv(x[1:], y, x[:-1], x)[3]",
        "torch.rand(n) + 2",
    ),
    "8 nearest among 1,000 points": Work(
        "m.nearest(x, 8)[0]",
        "torch.cdist(x, y).topk(8, largest=False)[0]",
        "m.query(x, 8)",
        "torch.rand(1000, 3)",
        shape="n, 3",
        counts=(1, 1000, 30_011),
        made=("ups.PointSet(y)", "None", "scipy.spatial.KDTree(y)"),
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
    for _ in range(2):  # The second call of a kind is traced.
        batch(calls)
    while (seconds := batch(calls)) < BATCH_SECONDS:
        calls *= 2
    batches = [batch(calls) for _ in range(7 if seconds < 0.1 else 2)]
    return statistics.median([seconds, *batches]) / calls / len(turns) * 1e6


def with_made(making: str, arrays: dict[str, Any]) -> dict[str, Any]:
    made = eval(making, {**globals(), **arrays})
    return arrays if made is None else {**arrays, "m": made}


def as_numpy(tensors: dict[str, Any]) -> dict[str, Any]:
    return {name: it.numpy() for name, it in tensors.items()}


def check(work: Work, arrays: dict[str, Any]) -> None:
    """Against PyTorch in 64 bits, or else NumPy, at up to a thousand places and the last."""
    wide = {name: it.double() if it.is_floating_point() else it for name, it in arrays.items()}
    got = eval(work.ours, {**globals(), **with_made(work.made[0], arrays)})
    if work.in_torch:
        wanted = eval(work.in_torch, {**globals(), **with_made(work.made[1], wide)})
    else:
        wanted = torch.from_numpy(eval(str(work.in_numpy), {**globals(), **as_numpy(arrays)}))
    if work.is_random:
        moments = torch.std_mean(got.double()), torch.std_mean(wanted.double())
        torch.testing.assert_close(*moments, atol=10 * moments[1][0] / got.numel() ** 0.5, rtol=0)
        return
    wanted = torch.stack(tuple(wanted)) if isinstance(wanted, tuple) else wanted
    for places in (slice(None, None, got.numel() // 1000 + 1), slice(-1, None)):
        torch.testing.assert_close(got.ravel()[places], wanted.ravel()[places].to(got.dtype))


def inputs(work: Work, count: int, device: str) -> dict[str, Any]:
    with torch.device(device):
        x = torch.empty(eval(work.shape, {"n": count}), dtype=work.dtype)
        x.uniform_() if x.is_floating_point() else x.random_(1000)
        y = eval(work.y, {**globals(), "x": x, "n": count})
    return {"x": x} if y is None else {"x": x, "y": y}


def time_row(name: str, count: int, device: str) -> list[dict[str, Any]]:
    work = WORKS[name]
    if device == "cuda" and not work.in_torch:
        return []
    turns = SMALL_INPUTS[device] if count <= 1000 else 1
    tensors = [inputs(work, count, device) for _ in range(turns)]
    check(work, tensors[0])

    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    peers = [("PyTorch", tensors, work.in_torch, work.made[1])] if work.in_torch else []
    if device == "cpu" and work.in_numpy:
        peers.append(("NumPy", [*map(as_numpy, tensors)], work.in_numpy, work.made[2]))
    rows = []
    for library, arrays, twin, making in peers:
        timed = []
        for call, made in ((work.ours, work.made[0]), (twin, making)):
            timed.append(microseconds(call, [with_made(made, turn) for turn in arrays], wait))
            time.sleep(work.pause)
        mine, theirs = timed
        row = f"{name}/{library} arrays/{count}"
        print(f"{row:68} {mine:.2f} | {theirs:.2f} | {theirs / mine:.2f}", flush=True)
        peer = "SciPy" if "scipy" in twin + making else library
        times = {"Upsweep": {"us": round(mine, 3)}, peer: {"us": round(theirs, 3)}}
        rows.append({"work": name, "variant": f"{library} arrays", "count": count, "times": times})
    return rows


def scaled(count: int) -> int:
    """No count passes the largest, whose check takes 6 GB."""
    return count if count <= 1000 else min(max(round(count * SCALE), 1001), COUNTS[-1])


def main() -> None:
    device, path, pattern = sys.argv[1:]
    warnings.filterwarnings("ignore", "Sparse")  # PyTorch calls its CSR tensors a beta.
    info = ups.devices()[device == "cuda"]
    torch.set_num_threads(ups.devices()[0].processors)
    rows = [
        row
        for name, work in WORKS.items()
        for count in dict.fromkeys(map(scaled, work.counts))
        if fnmatch.fnmatch(f"{name}//{count}", pattern)
        for row in time_row(name, count, device)
    ]
    head = {
        "interface": f"Python (PyTorch {torch.__version__}, NumPy {np.__version__})",
        "gpu": device == "cuda",
        "model": info.model,
        "path": info.code_path,
        "processors": info.processors,
        "scale": SCALE,
    }
    lines = ",\n".join(json.dumps(row) for row in rows)
    Path(path).write_text(f'{json.dumps(head)[:-1]}, "rows": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    main()
