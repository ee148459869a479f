"""Scans and reductions along any axis, and by offsets, head flags and keys."""

import itertools
import threading

import numpy as np
import pytest
import upsweep as ups
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same, need_gpu

SHAPES = [(5, 1000), (300, 40), (7, 9, 3), (4, 50, 20), (0, 4, 20), (3, 0, 2), (3, 4, 0), (1, 6, 1)]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_every_axis_is_numpys(place, shape):
    x = np.random.default_rng(1).integers(-99, 99, shape)
    array = place.put(x)
    for axis in range(-1, len(shape) - 1):
        assert_same(place.get(ups.scan(array, axis=axis)), x.cumsum(axis))
        assert_same(place.get(ups.reduce(array, axis=axis)), x.sum(axis))
        if shape[axis]:
            assert_same(place.get(ups.reduce(array, "argmax", axis=axis)), x.argmax(axis))
        else:
            with pytest.raises(ValueError, match="empty array has no argmax"):
                ups.reduce(array, "argmax", axis=axis)


def test_a_summed_area_table_in_place():
    x = np.random.default_rng(2).integers(0, 255, (70, 90))
    wanted = x.cumsum(0).cumsum(1)
    ups.scan(ups.scan(x, axis=0, out=x), axis=1, out=x)
    assert_same(x, wanted)


@pytest.mark.parametrize("width", [3, 40])
def test_a_transform_sees_the_same_indices_at_any_width(width):
    x = np.zeros((2, 5, width), np.int64)
    rows, columns = np.arange(10).reshape(2, 5, 1), np.arange(width)
    got = ups.reduce(x, ups.Op(transform="100 * i + c"), axis=1)
    assert_same(got, (100 * rows + columns).sum(1))


@pytest.mark.parametrize("axis", [0, 1])
def test_two_results_along_an_axis(place, axis):
    x = np.random.default_rng(3).random((30, 50), np.float32)
    ends = ups.reduce(place.put(x), "minmax", axis=axis)
    assert_same(place.get(ends), np.stack([x.min(axis), x.max(axis)]))
    _, lowest = ups.reduce(place.put(x), "argmin", axis=axis, return_value=True)
    assert_same(place.get(lowest), x.min(axis))


@given(lengths=st.lists(st.integers(0, 40), max_size=60), reverse=st.booleans())
def test_offsets_heads_and_keys_agree_with_loops(place, lengths, reverse):
    offsets = np.cumsum([0, *lengths])
    x = np.random.default_rng(4).integers(-99, 99, offsets[-1])
    parts = [x[a:b] for a, b in itertools.pairwise(offsets)]
    way = -1 if reverse else 1
    scanned = np.concatenate([x[:0], *(part[::way].cumsum()[::way] for part in parts)])
    sums = np.array([part.sum() for part in parts], np.int64)
    keys = np.repeat(np.arange(len(lengths), dtype=np.int32), np.int64(lengths))
    heads = np.diff(keys, prepend=keys[:1]) != 0
    filled = np.flatnonzero(lengths)

    array = place.put(x)
    for name, marks in (("offsets", offsets), ("heads", heads), ("keys", keys)):
        got = ups.scan(array, reverse=reverse, **{name: place.put(marks)})
        assert_same(place.get(got), scanned)
    assert_same(place.get(ups.reduce(array, offsets=place.put(offsets.astype(np.int32)))), sums)
    assert_same(place.get(ups.reduce(array, heads=place.put(heads))), sums[filled])
    firsts, by_key = ups.reduce(array, keys=place.put(keys))
    assert_same(place.get(firsts), filled.astype(np.int32))
    assert_same(place.get(by_key), sums[filled])


def test_the_boxes_of_ragged_clouds(place):
    points = np.random.default_rng(5).random((100, 3), np.float32)
    heads = np.isin(np.arange(100), [0, 10, 11])
    boxes = ups.reduce(place.put(points), "minmax", axis=0, heads=place.put(heads))
    wanted = [extreme.reduceat(points, [0, 10, 11]) for extreme in (np.minimum, np.maximum)]
    assert_same(place.get(boxes), np.stack(wanted))


def test_untrimmed_results_come_with_their_number(place):
    x, keys = place.put([1, 2, 4, 8]), place.put([7.0, 7.0, np.nan, np.nan])
    firsts, sums, found = ups.reduce(x, keys=keys, trim=False)
    assert place.get(found) == 2
    assert_same(place.get(firsts)[:2], np.array([7.0, np.nan]))
    assert_same(place.get(ups.scan(sums, count=found))[:2], np.array([3, 15]))


def test_out_gives_the_room_for_segments():
    out = np.zeros(3, np.int64)
    assert_same(ups.reduce([1, 2, 4], heads=[1, 0, 1], out=out), np.array([3, 4]))
    assert_same(out, np.array([3, 4, 0]))
    with pytest.raises(ValueError, match="room for 2 segments, and there are 3"):
        ups.reduce([5, 6, 7], heads=[0, 1, 1], out=out[:2])
    assert_same(out, np.array([3, 4, 0]))


def test_a_plan_takes_batches_of_any_size():
    plan = ups.Plan()
    for rows in (4, 1, 0):
        assert_same(ups.reduce(np.ones((rows, 100)), axis=1, plan=plan), np.full(rows, 100.0))


def test_an_empty_list_serves_as_flags():
    nothing = np.empty(0, np.int64)
    assert_same(ups.reduce(nothing, heads=[]), nothing)
    assert_same(ups.select(nothing, []), nothing)


def test_a_32_bit_count_is_taken(place):
    count = place.put(np.int32(2))
    assert place.get(ups.reduce(place.put([1, 2, 4]), count=count)) == 3


def test_results_that_would_be_wrong_are_refused():
    jax = pytest.importorskip("jax")
    with jax.enable_x64(False), pytest.raises(TypeError, match="has no int64"):
        ups.reduce(
            jax.device_put(np.ones(2, "f4"), jax.devices("cpu")[0]), keys=np.array([2**32, 0])
        )
    with pytest.raises(TypeError, match="no minmax in bool"):
        ups.reduce([True], "minmax", offsets=[0, 0])
    with pytest.raises(TypeError, match="has padding"):
        ups.unique(np.zeros(4, np.dtype([("a", "u1"), ("b", "f8")], align=True)))


def test_a_small_stack_is_enough():
    means = []
    thread = threading.Thread(
        target=lambda: means.extend(ups.reduce(np.ones((9, 9000)), "mean", axis=1))
    )
    usual = threading.stack_size(128 << 10)
    thread.start()
    threading.stack_size(usual)
    thread.join()
    assert means == [1] * 9


def test_structs_with_a_users_operator():
    pair = np.dtype([("first", "i4"), ("last", "i4")])
    ends = ups.Op("(item){a.first, b.last}")
    x = np.array([(k, k) for k in range(6)], pair)
    assert ups.reduce(x, ends, offsets=[0, 2, 6]).tolist() == [(0, 1), (2, 5)]
    assert ups.reduce(x.reshape(2, 3), ends, axis=0).tolist() == [(0, 3), (1, 4), (2, 5)]


@pytest.mark.parametrize("call", [ups.scan, ups.reduce])
def test_bad_offsets_raise_and_spoil_nothing(place, call):
    x = place.put([1, 2, 3])
    for offsets in ([0, 2, 1, 3], [0, 4], [-1, 3]):
        with pytest.raises(ValueError, match="offsets fall, or lie outside"):
            call(x, offsets=place.put(offsets))
    assert place.get(call(x, offsets=place.put([0, 3])))[-1] == 6


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"offsets": [0, 6], "heads": [0] * 6}, "only one of"),
        ({"offsets": []}, "one more than"),
        ({"offsets": [0.0, 6.0]}, "32- or 64-bit integers"),
        ({"keys": [1, 2]}, "2 `keys`, and 6 items"),
        ({"offsets": [0, 3], "axis": 1}, "must be the first"),
        ({"axis": 1, "count": 2}, "`count=` is for"),
        ({"axis": 1, "to_host": True}, "single result"),
    ],
)
def test_mistakes_are_named(given, words):
    with pytest.raises(ValueError, match=words):
        ups.reduce(np.ones((2, 3)), **given)


def test_a_graph_follows_new_keys():
    need_gpu()
    torch = pytest.importorskip("torch")
    x = torch.ones(100_000, dtype=torch.int64, device="cuda")
    keys = torch.zeros_like(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        _, sums, found = ups.reduce(x, keys=keys, trim=False)
        longest = ups.reduce(sums, "max", count=found)
    for length in (7, 30_000):
        keys.copy_(torch.arange(100_000) // length)
        graph.replay()
        assert (found.item(), longest.item()) == (-(-100_000 // length), length)


def test_a_count_of_segments_and_a_first_index(place):
    x, offsets, count = place.put([1, 2, 3, 4]), place.put([0, 1, 3, 99]), place.put([2])
    assert place.get(ups.reduce(x, offsets=offsets, segment_count=count))[:2].tolist() == [1, 5]
    assert place.get(ups.reduce(x, ups.Op(transform="i"), first_index=10)) == 46
    with pytest.raises(ValueError, match="is for `offsets`"):
        ups.scan(x, segment_count=1)
    with pytest.raises(ValueError, match="for one segment"):
        ups.scan(x, offsets=offsets, first_index=1)
