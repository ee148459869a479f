import numpy as np
import pytest
import upsweep as ups
from hypothesis import given
from hypothesis import strategies as st
from support import Place, assert_same

SEEDS = st.integers(0, 2**32)
COUNTS = st.sampled_from([0, 1, 2, 63, 1000, 70_001])


@pytest.mark.parametrize(
    ("dtype", "row", "flag"), [("?", (), "?"), ("f4", (), "i4"), ("i2", (3, 7), "u1")]
)
@given(seed=SEEDS, count=COUNTS, chance=st.sampled_from([0, 0.01, 0.5, 1]), reverse=st.booleans())
def test_select_and_partition_agree_with_numpy(
    place, dtype, row, flag, seed, count, chance, reverse
):
    random = np.random.default_rng(seed)
    x = random.integers(0, 4, (count, *row)).astype(dtype)
    mask = random.random(count) < chance
    step = -1 if reverse else 1
    items, flags = place.put(x), place.put((mask * 4).astype(flag))
    assert_same(place.get(ups.select(items, flags, reverse=reverse)), x[mask][::step])
    parted, kept = ups.partition(items, flags, reverse=reverse)
    assert_same(place.get(parted), np.concatenate([x[mask][::step], x[~mask][::step]]))
    assert_same(place.get(kept), np.int64(mask.sum()))


@pytest.mark.parametrize(("dtype", "row"), [("u1", ()), ("f8", ()), ("i4", (2,))])
@given(seed=SEEDS, count=COUNTS)
def test_runs_decode_as_numpy_repeats_and_encode_back(place, dtype, row, seed, count):
    random = np.random.default_rng(seed)
    values = (np.arange(count * int(np.prod(row))) % 251).astype(dtype).reshape(count, *row)
    lengths = random.integers(0, 5, count)
    decoded = ups.run_length_decode(place.put(values), place.put(lengths))
    assert_same(place.get(decoded), np.repeat(values, lengths, axis=0))
    again, counts = ups.run_length_encode(decoded)
    assert_same(place.get(again), values[lengths > 0])
    assert_same(place.get(counts), lengths[lengths > 0])
    assert_same(place.get(ups.unique(decoded)), values[lengths > 0])


def test_predicates_and_indices(place):
    x = place.put(np.float32([0.5, -1, np.nan, 3, 0]))
    assert_same(place.get(ups.select(x, "x > 0")), np.float32([0.5, 3]))
    above = ups.Op(transform="x > *params && i > 0", params="f4")
    assert_same(place.get(ups.select(x, above, params=-2, indices=True)), np.int64([1, 3, 4]))
    order, kept = ups.partition(x, "isnan(x)", indices=True, dtype="i4")
    assert_same(place.get(order), np.int32([2, 0, 1, 3, 4]))
    assert place.get(kept) == 1
    assert_same(place.get(ups.select(place.put([0, 5, 0, 1]), indices=True)), np.int64([1, 3]))

    inside = ups.Op(transform="x.u * x.u + x.v * x.v < 2", item=[("u", "f4"), ("v", "f4")])
    points = place.put(np.float32([[0, 1], [1, 1], [-1, 0]]))
    assert_same(place.get(ups.select(points, inside)), np.float32([[0, 1], [-1, 0]]))


def test_untrimmed_calls_pass_their_counts_on(place):
    x = place.put(np.int32([4, 0, 4, 7, 0, 4]))
    kept, count = ups.select(x, trim=False)
    values, lengths, runs = ups.run_length_encode(kept, count=count, trim=False, dtype="i4")
    decoded, total = ups.run_length_decode(values, lengths, count=runs, size=9, trim=False)
    assert [place.get(number) for number in (count, runs, total)] == [4, 3, 4]
    assert (kept.shape, decoded.shape) == ((6,), (9,))
    assert_same(place.get(decoded)[:4], np.int32([4, 4, 7, 4]))
    assert_same(place.get(ups.unique(kept, count=count)), np.int32([4, 7, 4]))
    with pytest.raises(ValueError, match="count"):
        ups.select(x, count=place.put(np.int64(7)))
    for size in (0, 3):
        with pytest.raises(ValueError, match="overfill"):
            ups.run_length_decode(values, lengths, count=runs, size=size, trim=False)


def test_out_may_have_any_length_and_keeps_its_other_items(place):
    if place.library == "jax":
        pytest.skip("JAX arrays are immutable")
    x, out = place.put(np.int32([1, 0, 2, 2])), place.put(np.int32([9, 9, 9]))
    with pytest.raises(ValueError, match="room for 2 items"):
        ups.select(x, out=out[:2])
    assert_same(place.get(out), np.int32([9, 9, 9]))
    assert place.get(ups.select(x, out=out[:2], trim=False)[1]) == 3
    assert_same(place.get(out), np.int32([1, 2, 9]))
    assert_same(place.get(ups.select(x, "x == 0", indices=True, out=out)), np.int32([1]))
    lengths = place.put(np.int32([9, 9, 9]))
    ups.run_length_encode(x, out=(out, lengths))
    assert_same(place.get(lengths), np.int32([1, 1, 2]))
    assert_same(place.get(ups.run_length_decode(x[:2], lengths[:2], out=out)), np.int32([1, 0]))


def test_results_own_just_their_memory():
    few = ups.select(np.arange(100_000), "x < 3")
    assert few.base is None
    assert few.nbytes == 24


def test_structs_strides_nans_and_a_held_plan():
    x = np.array([(1, 0.0), (1, -0.0), (1, -0.0), (2, 5.0)], [("id", "u1"), ("size", "f8")])
    assert_same(ups.select(x, "x.size > 1"), x[3:])
    assert_same(ups.select(x[::-1], [1, 0, 0, 1]), x[[3, 0]])
    assert_same(ups.run_length_encode(x)[1], np.int64([1, 2, 1]))
    with ups.Plan() as plan:
        assert_same(ups.unique([0.0, -0.0, np.nan, -np.nan], plan=plan), np.array([0, np.nan]))
        assert "unique of f64" in plan.summary


def test_a_pipeline_fits_one_graph():
    torch = Place("torch-cuda").module
    x = torch.zeros(100_000, dtype=torch.int32, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kept, count = ups.select(x, "x % 2", trim=False)
        values, runs = ups.unique(kept, count=count, trim=False)
        with pytest.raises(ValueError, match="trim=False"):
            ups.unique(x)
    x.copy_(torch.arange(len(x)) // 10)
    graph.replay()
    assert values[: runs.item()].tolist() == list(range(1, 10_000, 2))


X = np.arange(4)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: ups.select(5, [1]), ValueError, "dimension"),
        (lambda: ups.select(X, [1, 0]), ValueError, "4 items"),
        (lambda: ups.select(X, X / 2), TypeError, "booleans or integers"),
        (lambda: ups.select(X, ups.Op("a + b")), ValueError, "transform"),
        (lambda: ups.select(X, "nonsense"), ups.CompileError, "nonsense"),
        (lambda: ups.select(X, ""), ups.CompileError, "expected"),
        (lambda: ups.select(X.reshape(2, 2), "x > 0"), ValueError, "`item`"),
        (lambda: ups.select(X, dtype="i4"), TypeError, "indices"),
        (lambda: ups.select(X, indices=True, dtype="i2"), TypeError, "32- or 64-bit"),
        (lambda: ups.select(X, out=X), ValueError, "overlaps"),
        (lambda: ups.select(X, out=np.empty(4, "f4")), TypeError, "dtype"),
        (lambda: ups.partition(X, out=np.empty(3, X.dtype)), ValueError, "3 items"),
        (lambda: ups.unique(np.empty((3, 0))), ValueError, "no values"),
        (lambda: ups.run_length_encode(X, out=X), TypeError, "tuple of two"),
        (lambda: ups.run_length_decode(X, X - 1), ValueError, "negative"),
        (lambda: ups.run_length_decode(X, X / 2), TypeError, "integers"),
        (lambda: ups.run_length_decode(X, X, trim=False), ValueError, "`size`"),
    ],
)
def test_mistakes_are_named(call, kind, words):
    with pytest.raises(kind, match=words):
        call()
