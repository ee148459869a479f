"""bench_points.py DEVICE COUNT [CLOUD ...]: builds a set and finds every point's 16 nearest.

Each cloud is a file that examples/cloud_file.py reads, tiled to about COUNT points. Without any,
the points are uniform. The peers run on the CPU, with their queries in spatial order for free.
"""

import importlib.util
import math
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import upsweep as ups
from pykdtree.kdtree import KDTree as PyKDTree
from scipy.spatial import KDTree

K = 16
THREADS = ups.devices()[0].processors


def read_cloud(path: str) -> Any:
    source = Path(__file__).parents[1] / "examples/cloud_file.py"
    spec: Any = importlib.util.spec_from_file_location("cloud_file", source)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.read_cloud(path)


def tiled(cloud: Any, count: int) -> Any:
    copies = math.ceil(count / len(cloud))
    rows, columns = np.divmod(np.arange(copies), math.isqrt(copies))
    shifts = np.column_stack([rows, columns, np.zeros(copies)]) * np.ptp(cloud, axis=0)
    return (cloud + shifts[:, None]).reshape(-1, 3).astype(np.float32)


def on_cpu(cloud: Any) -> Any:
    return ups.PointSet(cloud).nearest(None, K)[0]


def on_gpu(cloud: Any) -> Callable[[], Any]:
    import torch

    tensor = torch.from_numpy(cloud).cuda()
    points = ups.PointSet(tensor)

    def refill_and_search() -> Any:
        points.clear()
        points.insert(tensor)
        distances = points.nearest(None, K)[0]
        torch.cuda.synchronize()
        return distances

    return refill_and_search


def in_scipy(cloud: Any) -> Any:
    tree = KDTree(cloud, balanced_tree=False, compact_nodes=False)
    return tree.query(cloud, K, workers=THREADS)[0]


def in_pykdtree(cloud: Any) -> Any:
    return PyKDTree(cloud).query(cloud, K)[0]


def time_cloud(name: str, cloud: Any, device: str) -> None:
    order = KDTree(cloud).indices
    ours = on_gpu(cloud) if device == "cuda" else partial(on_cpu, cloud)
    found = ours()
    found = found.cpu().numpy() if device == "cuda" else found
    seconds = min(timeit.repeat(ours, number=1, repeat=3))
    line = f"{name:20} {len(cloud):10,} points: Upsweep {seconds * 1e3:.1f} ms"
    for title, peer in (("SciPy", in_scipy), ("pykdtree", in_pykdtree)):
        ordered, start = cloud[order], timeit.default_timer()
        wanted = peer(ordered)
        ratio = (timeit.default_timer() - start) / seconds
        np.testing.assert_allclose(found[order], wanted, rtol=1e-6)
        line += f" | {title} {ratio * seconds * 1e3:.0f} ms, ratio {ratio:.1f}"
    print(line)


def main() -> None:
    device, count, *paths = sys.argv[1:]
    if not paths:
        time_cloud("uniform", np.random.default_rng(0).random((int(count), 3), np.float32), device)
    for path in paths:
        time_cloud(Path(path).name, tiled(read_cloud(path), int(count)), device)


if __name__ == "__main__":
    main()
