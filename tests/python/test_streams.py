"""Stream order and graphs, on a GPU."""

import contextlib
import gc
import os
import sys
import threading

import numpy as np
import pytest
import upsweep as ups
from support import Place, run

COUNT = 1_000_000


@contextlib.contextmanager
def held_up(stream):
    """Work given to the stream cannot start inside this block, however long the host takes."""
    cupy = Place("cupy-cuda").module
    code = """extern "C" __global__ void wait(volatile int *gate) {
        for (long long end = clock64() + 100000000000; !*gate && clock64() < end;) {}
    }"""
    pinned = cupy.cuda.alloc_pinned_memory(4)
    gate = np.frombuffer(pinned, np.int32, 1)
    gate[0] = 0
    gc.collect()  # Freeing another test's GPU memory would wait for the gate.
    with stream:
        cupy.RawKernel(code, "wait")((1,), (1,), (np.uint64(pinned.ptr),))
    try:
        yield
        assert not stream.done
    finally:
        gate[0] = 1
        stream.synchronize()


@pytest.fixture
def torch():
    return Place("torch-cuda").module


@pytest.mark.parametrize("options", [{}, {"axis": 0}])
def test_torch_work_goes_on_its_current_stream(torch, options):
    x = torch.zeros(COUNT, device="cuda")
    ups.reduce(ups.scan(x, **options), "max", **options)
    torch.cuda.synchronize()
    stream = Place("cupy-cuda").module.cuda.Stream(non_blocking=True)
    with held_up(stream), torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
        x.fill_(1)
        highest = ups.reduce(ups.scan(x, **options), "max", **options)
    assert highest.item() == COUNT


def test_cupy_work_goes_on_its_current_stream():
    cupy = Place("cupy-cuda").module
    x = cupy.zeros(COUNT, np.float32)
    ups.reduce(ups.scan(x), "max")
    x.fill(0.5)
    cupy.cuda.Device().synchronize()
    stream = cupy.cuda.Stream(non_blocking=True)
    with held_up(stream), stream:
        x.fill(1)
        highest = ups.reduce(ups.scan(x), "max")
    assert highest.item() == COUNT


def test_jax_work_follows_what_makes_its_input():
    place = Place("jax-cuda")
    jax = place.module
    slowly = jax.jit(lambda x: jax.lax.fori_loop(0, 2000, lambda _, y: y + 1, x))
    scanned = ups.scan(slowly(place.put(np.zeros(COUNT, np.int32))))
    assert int((scanned + 1)[-1]) == 2000 * COUNT + 1


def test_a_graph_survives_clearing_and_dropped_plans(torch):
    """In a process of its own: this capture is long, and any library's thread can spoil it."""
    code = "import test_streams, torch; test_streams.capture_while_plans_come_and_go(torch)"
    paths = os.pathsep.join(os.path.abspath(path) for path in sys.path)
    run(sys.executable, "-c", code, settings={"PYTHONPATH": paths})


def capture_while_plans_come_and_go(torch):
    x = torch.ones(20 * COUNT, dtype=torch.int32, device="cuda")
    plans = [ups.Plan(), ups.Plan()]
    for plan in plans:
        ups.reduce(x, "min", plan=plan)
    ups.scan(x)

    for number in range(40):  # More kernels than stay loaded once they are idle.
        ups.map(f"x + {number}", x=x[:2])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        scanned, total = ups.scan(x, return_total=True)
        plans[0].close()
        thread = threading.Thread(target=plans[1].close)
        thread.start()
        thread.join()
        ups.clear_plans()
        first_use = ups.reduce(ups.scan(x[:COUNT]), ups.Op("a > b ? a : b /* graph */"))
        with pytest.raises(ups.Error, match="cannot be captured"):
            ups.reduce(x, to_host=True)

    for value in (1, 2):
        ups.clear_plans()
        gc.collect()
        x.fill_(value)
        graph.replay()
        assert scanned[-1].item() == total.item() == value * len(x)
        assert first_use.item() == value * COUNT


def test_two_graphs_replay_at_once(torch):
    graphs, results = [torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()], []
    inputs = [torch.full((8 * COUNT,), value, device="cuda") for value in (1, 2)]
    for graph, x in zip(graphs, inputs, strict=True):
        with torch.cuda.graph(graph):
            results.append(ups.scan(x))
    streams = [torch.cuda.Stream(), torch.cuda.Stream()]
    for _ in range(50):
        for graph, stream in zip(graphs, streams, strict=True):
            with torch.cuda.stream(stream):
                graph.replay()
    torch.cuda.synchronize()
    for result, x in zip(results, inputs, strict=True):
        assert torch.equal(result, torch.cumsum(x, 0))


@pytest.mark.parametrize("calls_before", [1, 3])
def test_a_shortcut_gives_way_to_a_capture(torch, calls_before):
    ups.clear_plans()
    x, indices = torch.arange(3.0, device="cuda"), torch.tensor([2, 0], device="cuda")
    for _ in range(calls_before):
        ups.gather(x, indices)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        gathered = ups.gather(x, indices)
    ups.clear_plans()
    x += 5
    graph.replay()
    assert gathered.tolist() == [7, 5]


def test_results_are_pytorchs_own_memory(torch):
    x = torch.ones(COUNT, device="cuda")
    before = torch.cuda.memory_allocated()
    scans = [ups.scan(x) for _ in range(3)]
    assert torch.cuda.memory_allocated() - before >= len(scans) * x.nbytes
    with pytest.raises(ValueError, match="same device"):
        ups.scan(x, out=torch.ones(COUNT))


def test_an_unchecked_bad_count_disturbs_no_call_without_one(place):
    if not place.on_gpu:
        pytest.skip("the CPU checks a count at once")
    x = place.put(np.int64([1, 2, 3]))
    ups.reduce(x, "xor", count=place.put(np.int64(4)), check=False)
    place.get(x)
    assert place.get(ups.reduce(x, "xor", initial=1)) == 1
    with pytest.raises(ValueError, match="count"):
        ups.reduce(x, "xor", count=place.put(np.int64(2)))
