"""bench_vectors.py DEVICE [ROW ...]: times searches among long vectors, and counts wrong rows.

A row is QUERIES,POINTS,DIMENSIONS,K and perhaps a kind of data: normal, shifted, clustered,
sorted or flat. It may end in a narrow type: f16, bf16 or u8. Without any, the usual rows run. Sets
and indexes are built before the timing. The peers are PyTorch, our tree up to 32 dimensions, our
plain search for a narrow type, and on "cpu" FAISS if it is installed. A peer's row is wrong if it
has other ids than ours, some of which are first compared with a set that has no sketches.
"""

import importlib.util
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import upsweep as ups

SWEEP = [
    *("1,1000000,128,10", "32,1000000,128,10", "1000,1000000,128,10"),
    *("1000,1000000,128,1", "1000,1000000,128,100", "1000,1000000,128,2048"),
    *("1000,1000000,32,10", "1000,1000000,100,10", "1000,100000,1536,10"),
    *(f"1000,1000000,128,10,{kind}" for kind in ("shifted", "sorted", "clustered")),
]
ROWS = {"cpu": SWEEP, "cuda": ["10000,1000000,128,10", "10000,1000000,768,10", *SWEEP]}
NARROW = {"f16": torch.float16, "bf16": torch.bfloat16, "u8": torch.uint8}
CHECKED_QUERIES = 64
LARGEST_TABLE = 1 << 30  # Of PyTorch's distances.


def make(kind: str, count: int, width: int, device: str) -> Any:
    vectors = torch.randn(count, width, device=device)
    if kind in ("clustered", "sorted"):
        groups, spread = (10, 1000) if kind == "clustered" else (500, 1)
        generator = torch.Generator(device).manual_seed(1)
        centres = spread * torch.randn(groups, width, device=device, generator=generator)
        vectors += centres[torch.arange(count, device=device) * groups // count]
    if kind == "flat":
        generator = torch.Generator(device).manual_seed(1)
        return vectors[:, :3] @ torch.randn(3, width, device=device, generator=generator)
    return vectors + 1e4 if kind == "shifted" else vectors


def narrowed(vectors: Any, dtype: Any) -> Any:
    """Bytes span four standard deviations of normal data on either side."""
    return ((32 * vectors + 128).clamp(0, 255) if dtype == torch.uint8 else vectors).to(dtype)


def seconds_for(search: Callable[[], Any], device: str) -> tuple[float, Any]:
    """The median of a few batches of calls, and the result."""

    def timed(calls: int) -> tuple[float, Any]:
        start = time.perf_counter()
        for _ in range(calls):
            result = search()
        if device == "cuda":
            torch.cuda.synchronize()
        return (time.perf_counter() - start) / calls, result

    first, result = timed(1)
    if first > 0.5:
        return first, result
    calls = int(0.005 / timed(1)[0]) + 1
    return float(np.median([timed(calls)[0] for _ in range(3 if first < 0.1 else 1)])), result


def in_pytorch(points: Any, queries: Any, k: int, dtype: Any) -> Callable[[], Any]:
    squares, points = (points * points).sum(1).to(dtype), points.to(dtype)

    def search() -> Any:
        chunks = queries.to(dtype).split(max(LARGEST_TABLE // len(points), 1))
        tables = (torch.addmm(squares, chunk, points.T, alpha=-2) for chunk in chunks)
        return torch.cat([table.topk(k, largest=False)[1] for table in tables])

    return search


def in_faiss(points: Any, queries: Any, k: int) -> Callable[[], Any]:
    index = importlib.import_module("faiss").IndexFlatL2(points.shape[1])
    index.add(points.numpy())
    return lambda: torch.from_numpy(index.search(queries.numpy(), k)[1])


def in_a_tree(points: Any, queries: Any, k: int) -> Callable[[], Any]:
    tree = ups.PointSet(points, [("squared", points.shape[1])])
    return lambda: tree.nearest(queries, k)[1]


def plainly(points: Any, queries: Any, k: int) -> Callable[[], Any]:
    plain = ups.PointSet(points, brute_force=True)
    return lambda: plain.nearest(queries, k)[1]


def time_row(row: str, device: str) -> None:
    words = row.split(",")
    dtype = NARROW[words.pop()] if words[-1] in NARROW else None
    *numbers, kind = (*words, "normal")[:5]
    queries_count, count, width, k = map(int, numbers)
    torch.manual_seed(0)
    points, queries = (make(kind, it, width, device) for it in (count, queries_count))
    if dtype:
        points, queries = narrowed(points, dtype), narrowed(queries, dtype)
    ours = ups.PointSet(points)
    seconds, (distances, ids) = seconds_for(partial(ours.nearest, queries, k), device)
    extra = (ours.nbytes - points.nbytes) / 2**20
    line = f"{row:32} Upsweep {seconds * 1e3:8.3f} ms, {extra:.0f} MiB extra"
    del ours

    some = slice(None, None, max(queries_count // CHECKED_QUERIES, 1))
    plain = ups.PointSet(points, "squared", brute_force=True).nearest(queries[some], k)
    assert torch.equal(ids[some], plain[1]), row
    assert torch.equal(distances[some], plain[0].double().sqrt().float()), row

    peers: dict[str, Any] = {"FAISS": in_faiss} if importlib.util.find_spec("faiss") else {}
    if device == "cuda":
        peers = {"PyTorch f16": partial(in_pytorch, dtype=torch.float16)}
    peers["PyTorch"] = partial(in_pytorch, dtype=torch.float32)
    if width <= 32:
        peers["tree"] = in_a_tree
    if dtype:
        peers["plain"] = plainly
    # The others take floats, and the squares of whole bytes would overflow f16.
    floats = [
        it.float() / 32 - 4 if dtype == torch.uint8 else it.float() for it in (points, queries)
    ]
    for name, peer in peers.items():
        given = (points, queries) if peer is plainly else floats
        theirs, found = seconds_for(peer(*given, k), device)
        wrong = int((found.sort(1)[0] != ids.sort(1)[0]).any(1).sum())
        line += f" | {name} {theirs * 1e3:.3f} ms, ratio {theirs / seconds:.2f}, {wrong} wrong"
    print(line, flush=True)


def main() -> None:
    device, *rows = sys.argv[1:]
    for row in rows or ROWS[device]:
        time_row(row, device)


if __name__ == "__main__":
    main()
