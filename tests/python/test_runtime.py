import inspect
import pickle
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import upsweep as ups
from support import run
from upsweep import _core, _plans


def test_importing_and_cpu_work_do_not_start_cuda():
    script = "import upsweep; upsweep.scan([1]); print(open('/proc/self/maps').read())"
    loaded = run(sys.executable, "-c", script)
    assert "_core.abi3.so" in loaded
    assert "libcuda" not in loaded
    assert "libnvrtc" not in loaded


def test_the_module_reports_what_it_finds(tmp_path):
    settings = {"UPSWEEP_CACHE_DIR": tmp_path, "UPSWEEP_CC": "no-such-cc"}
    report = run(sys.executable, "-m", "upsweep", settings=settings)
    assert "cpu: " in report
    assert f"cache: {tmp_path}" in report
    assert "no-such-cc was not found" in report
    assert ("NVRTC" in report) if len(ups.devices()) > 1 else report.count("missing: ") == 2


def test_the_cache_is_bounded_and_can_be_cleared():
    ups.clear_plans()
    before = _core.live_plans()
    for columns in range(1, 17):
        for dtype in "bhilBHILfd":
            for op in ("sum", "max", "min", "product"):
                ups.reduce(np.ones((2, columns), dtype), op, axis=0)
                ups.scan(
                    np.ones(2, "b"), op, dtype=dtype, reverse=columns > 8, exclusive=columns % 2
                )
    assert 0 < _core.live_plans() - before <= 256
    ups.clear_plans()
    assert _core.live_plans() == before


def test_calls_of_one_kind_share_a_plan_after_the_cache_has_turned_over():
    """Otherwise one would not meet the fault that another left unchecked."""
    ups.clear_plans()
    before = _core.live_plans()
    x = np.arange(3)
    ups.gather(x, x)
    _plans.cached_recipe.cache_clear()
    ups.gather(x, x, check=False)
    assert _core.live_plans() == before + 1


def test_a_plan_is_held_until_it_is_closed(place):
    before = _core.live_plans()
    with ups.Plan() as plan:
        assert place.get(ups.reduce(place.put([1, 2]), "max", plan=plan)) == 2
        assert place.get(ups.reduce(place.put([1, 2, 9]), "max", plan=plan)) == 9
        assert plan.summary.startswith("max of i64")
        assert (plan.scratch_bytes > 0) == place.on_gpu
        assert _core.live_plans() == before + 1
        with pytest.raises(ValueError, match="not the one"):
            ups.reduce(place.put([1, 2]), "min", plan=plan)
    assert _core.live_plans() == before


def test_inputs_are_not_copied_and_nothing_leaks():
    x = np.ones(10_000_000, np.float32)
    small = x[:9]
    calls = (ups.reduce, ups.scan, lambda x: ups.scan(x[::2], initial=1, return_total=True))
    for call in calls:
        call(small)
    references = sys.getrefcount(small)
    tracemalloc.start()
    ups.reduce(x)
    ups.scan(x, out=x)
    for _ in range(3000):
        for call in calls:
            call(small)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000
    assert sys.getrefcount(small) == references


def test_the_gil_is_released():
    """The operator waits for a flag that only another Python thread sets."""
    flags = np.zeros(2, np.int32)
    source = """int wait(volatile int *flags) {
        flags[0] = 1;
        for (long tries = 0; !flags[1] && tries < 20000000000; tries++) {}
        return flags[1];
    }"""
    op = ups.Op(transform=f"wait((int *){flags.ctypes.data})", source=source)

    def answer():
        while not flags[0]:
            time.sleep(0.001)
        flags[1] = 1

    for options in ({}, {"axis": 0}):
        flags[:] = 0
        thread = threading.Thread(target=answer, daemon=True)
        thread.start()
        assert ups.reduce(np.int32([0, 0]), op, **options) == 2
        thread.join()


def test_threads_share_the_cache(place):
    def work(count):
        if count % 7 == 0:
            ups.clear_plans()
        return place.get(ups.reduce(ups.scan(place.put(np.ones(count, np.int32)))))

    counts = range(1000, 1040)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, counts)) == [n * (n + 1) // 2 for n in counts]


def test_threads_do_not_change_floats_and_a_fork_does_not_hang():
    script = """
import os, signal, numpy as np, upsweep as ups
x = np.random.default_rng(0).normal(size=3_000_000)
sums = set()
for threads in (1, 3, 16):
    ups.set_threads(threads)
    sums.add((ups.reduce(x), ups.scan(x).tobytes()))
assert len(sums) == 1
if os.fork() == 0:
    signal.alarm(60)
    os._exit((ups.reduce(x), ups.scan(x).tobytes()) not in sums)
print(os.wait()[1])
"""
    assert run(sys.executable, "-c", script) == "0\n"


def test_the_functions_look_like_functions():
    assert "exclusive" in inspect.signature(ups.scan).parameters
    assert ups.reduce.__doc__.startswith("The combination")
    assert pickle.loads(pickle.dumps(ups.scan)) is ups.scan
    assert ups.scan(x=np.ones(2), op="max").tolist() == [1, 1]
    with pytest.raises(TypeError, match="exclusive"):
        ups.reduce(np.ones(2), exclusive=True)
