"""bench_sparse.py DEVICE [MATRIX.mtx ...]: sparse products and tridiagonal solves from Python.

The peers are SciPy, which uses one thread, and PyTorch. Every call allocates its result.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.linalg
import scipy.sparse
import torch
import upsweep as ups
from bench_python import microseconds


def stencil(side: int) -> Any:
    line = scipy.sparse.diags_array([1.0, 2.0, 3.0], offsets=[-1, 0, 1], shape=(side, side))
    return scipy.sparse.kron(line, scipy.sparse.kron(line, line, "csr"), "csr")


def matrices(paths: list[str]) -> Iterator[tuple[str, Any]]:
    yield "1,000 entries", scipy.sparse.random_array((200, 200), density=0.025, rng=0)
    for side in (10, 64):
        yield f"27-point stencil on {side}^3", stencil(side)
    for path in paths:
        yield Path(path).name, scipy.io.mmread(path, spmatrix=False)


def report(label: str, calls: dict[str, str], names: dict[str, Any], device: str) -> None:
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    times = {who: microseconds(call, [names], wait) for who, call in calls.items()}
    print(label.ljust(48), " | ".join(f"{who} {us:.2f}" for who, us in times.items()))


def time_products(name: str, csr: Any, device: str) -> None:
    x = np.random.default_rng(0).random(csr.shape[1], np.float32)
    parts = (torch.from_numpy(it) for it in (csr.indptr, csr.indices, csr.data))
    offsets, indices, values = parts
    tensor = torch.sparse_csr_tensor(offsets, indices, values, csr.shape, device=device)
    ups.SparseMatrix(tensor)
    start = time.perf_counter()
    ours = ups.SparseMatrix(tensor)
    label = f"{name}, made in {1e3 * (time.perf_counter() - start):.2g} ms"
    names = {"ours": ours, "csr": csr, "tensor": tensor, "x": x, "t": torch.tensor(x).to(device)}
    error = abs((ours @ names["t"]).cpu().numpy() - csr @ x)
    assert np.all(error <= 1e-5 * (abs(csr) @ x))
    calls = {"Upsweep on tensors": "ours @ t", "PyTorch": "tensor @ t"}
    if device == "cpu":
        calls |= {"Upsweep": "ours @ x", "SciPy": "csr @ x"}
    report(label, calls, names, device)


def time_solves(size: int) -> None:
    given = np.random.default_rng(0).random((4, size)) + np.c_[[0, 3, 0, 0]]
    a, b, c, d = given
    gtsv = scipy.linalg.lapack.dgtsv
    np.testing.assert_allclose(ups.tridiagonal(*given), gtsv(a[1:], b, c[:-1], d)[3], atol=1e-14)
    bands = np.stack([np.roll(c, 1), b, np.roll(a, -1)])
    calls = {
        "Upsweep": "ups.tridiagonal(a, b, c, d)",
        "solve_banded": "solve((1, 1), bands, d, check_finite=False)",
        "dgtsv": "gtsv(a[1:], b, c[:-1], d)",
    }
    names = {"a": a, "b": b, "c": c, "d": d, "bands": bands, "gtsv": gtsv}
    report(f"tridiagonal f64 of {size}", calls, names | {"solve": scipy.linalg.solve_banded}, "cpu")


def main() -> None:
    device, *paths = sys.argv[1:]
    torch.set_num_threads(ups.devices()[0].processors)
    print("Times in microseconds")
    for name, matrix in matrices(paths):
        time_products(name, scipy.sparse.csr_array(matrix, dtype=np.float32), device)
    if device == "cpu":
        for size in (1000, 1_000_003):
            time_solves(size)


if __name__ == "__main__":
    main()
