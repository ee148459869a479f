import numpy as np
import pytest
import upsweep as ups
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same, need_gpu


@pytest.mark.parametrize(
    ("dtype", "tail", "index_type"),
    [("f4", (), "i8"), ("?", (3,), "i4"), ("f2", (5, 40), "i4"), ("i8", (0,), "i8")],
)
@given(length=st.integers(1, 50), count=st.integers(0, 99), seed=st.integers(0, 99))
def test_agree_with_plain_loops(place, dtype, tail, index_type, length, count, seed):
    random = np.random.default_rng(seed)
    x = random.integers(0, 9, (length, *tail)).astype(dtype)
    indices = random.integers(0, length, count).astype(index_type)
    assert_same(place.get(ups.gather(place.put(x), place.put(indices))), x[indices])

    items = random.integers(0, 9, (count, *tail)).astype(dtype)
    wanted = np.zeros_like(x)
    for index, item in zip(indices, items, strict=True):
        wanted[index] = item
    assert_same(place.get(ups.scatter(place.put(items), place.put(indices), length)), wanted)


@pytest.mark.parametrize("distinct", [False, True])
def test_a_scatter_undoes_a_gather(place, distinct):
    x = np.arange(300_000, dtype=np.float32)
    order = place.put(np.random.default_rng(1).permutation(x.size).reshape(3, -1))
    shuffled = ups.gather(place.put(x), order)
    assert_same(place.get(ups.scatter(shuffled, order, distinct=distinct)), x)


def test_out_count_and_plan(place):
    if place.library == "jax":
        pytest.skip("JAX has no out=")
    x, indices = place.put([1, 2, 3]), place.put([3, 3, -1])
    out = place.put([7, 7, 7, 7])
    with ups.Plan() as plan:
        assert ups.scatter(x, indices, out=out, count=place.put([2]), plan=plan) is out
        assert "8 bytes" in plan.summary
    assert_same(place.get(out), np.int64([7, 7, 7, 2]))
    assert ups.gather(out, indices, out=x, count=1) is x
    assert_same(place.get(x), np.int64([2, 2, 3]))


@pytest.mark.parametrize("bad", [-1, 3])
@pytest.mark.parametrize("move", [ups.gather, ups.scatter])
def test_a_bad_index_raises_and_leaves_the_plan_usable(place, move, bad):
    x = place.put([1, 2, 3])
    with pytest.raises(ValueError, match="an index is negative, or past the end"):
        move(x, place.put([0, bad, 1]))
    assert_same(place.get(move(x, place.put([2, 1, 0]))), np.int64([3, 2, 1]))


def test_an_unchecked_fault_is_raised_by_the_next_call():
    need_gpu()
    torch = pytest.importorskip("torch")
    x = torch.arange(3, device="cuda")
    ups.gather(x, x + 1, check=False)
    torch.cuda.synchronize()
    with pytest.raises(ValueError, match="index"):
        ups.gather(x, x)


def test_lists_strides_and_structs():
    assert_same(ups.gather([1.5, 2.5], [[1], [0]]), np.float64([[2.5], [1.5]]))
    assert_same(ups.gather([1, 2], []), np.int64([]))
    assert ups.gather([1, 2], 1) == 2
    assert_same(ups.gather(np.arange(9)[::-2], np.arange(4)[::3]), np.int64([8, 2]))
    records = np.array([(1, 0.5), (2, 1.5)], [("id", "u1"), ("weight", "f8")])
    assert_same(ups.gather(records, [1, 1, 0]), records[[1, 1, 0]])
    assert_same(ups.scatter(records, [1, 0], out=records.copy()), records[::-1])


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: ups.gather([1], [0.0]), TypeError, "integers"),
        (lambda: ups.gather([1], [True]), TypeError, "integers"),
        (lambda: ups.gather(1, [0]), ValueError, "first axis"),
        (lambda: ups.gather([1], [0], out=np.zeros(1)), TypeError, "dtype"),
        (lambda: ups.gather([1], [0], out=np.int64([0, 0])), ValueError, "shape"),
        (lambda: ups.gather(x := np.int64([1]), [0], out=x), ValueError, "overlaps"),
        (lambda: ups.gather([1], [0], count=2), ValueError, "count"),
        (lambda: ups.gather(np.zeros(1, [("a", "O")]), [0]), TypeError, "objects"),
        (lambda: ups.scatter([1, 2], [0]), ValueError, "must start with"),
        (lambda: ups.scatter([1], [0], -1), ValueError, "negative"),
        (lambda: ups.scatter([1], [0], 3, out=np.int64([0])), ValueError, "shape"),
    ],
)
def test_mistakes_are_named(call, kind, words):
    with pytest.raises(kind, match=words):
        call()
