"""Arrays as users really have them."""

import array
import ctypes
import sys

import numpy as np
import pytest
import upsweep as ups
from support import assert_same
from upsweep import _devices, _types

BASE = np.arange(24, dtype=np.int32).reshape(4, 6)
READ_ONLY = BASE.copy()
READ_ONLY.flags.writeable = False


@pytest.mark.parametrize(
    "x",
    [
        BASE[::2, ::3],
        BASE.T,
        BASE[::-1],
        BASE[1:],
        np.broadcast_to(np.float32(2), (5, 3)),
        BASE.astype(">f8"),
        BASE.astype(">i2").T,
        READ_ONLY,
        np.frombuffer(bytes(range(41)), np.int32, offset=1),
        BASE.view(type("Subclass", (np.ndarray,), {})),
        [[1, 2], [3, 4]],
        (0.5, 1.5),
        range(5),
        [True, True],
        [],
        3,
        np.float32(3),
        array.array("h", [1, 2, 3]),
        bytearray(b"abc"),
        memoryview(BASE),
    ],
    ids=lambda x: f"{type(x).__name__}-{np.asarray(x).dtype}",
)
def test_gives_numpys_answer(x):
    assert_same(ups.scan(x), np.cumsum(np.asarray(x)))
    assert_same(ups.reduce(x), np.sum(np.asarray(x)))


def test_strided_views(place):
    x = place.put(BASE)
    assert_same(place.get(ups.scan(x[:, ::2], axis=0)), np.cumsum(BASE[:, ::2], axis=0))
    assert_same(place.get(ups.scan(x.T)), np.cumsum(BASE.T))
    assert_same(place.get(ups.reduce(x[1:, 1])), np.sum(BASE[1:, 1]))
    assert_same(place.get(ups.scan(x.reshape(-1)[5:])), np.cumsum(BASE.ravel()[5:]))


@pytest.mark.parametrize(
    ("x", "options", "kind", "words"),
    [
        (np.ones(2, complex), {}, TypeError, "complex128"),
        (np.ones(2, np.longdouble), {}, TypeError, "float128"),
        (np.array(["a"]), {}, TypeError, "no item type"),
        (np.array([None, None]), {}, TypeError, "object"),
        (np.zeros(2, "datetime64[s]"), {}, TypeError, "datetime64"),
        (np.zeros(2, [("a", "f4")]), {}, TypeError, "need an Op"),
        (np.ma.array([1, 2], mask=[0, 1]), {}, TypeError, "mask"),
        (BASE, {"op": "total"}, ValueError, "'total'"),
        (BASE, {"op": "mean"}, ValueError, "no scan"),
        (np.ones(2), {"op": "xor"}, ValueError, "integer"),
        (np.ones(2), {"dtype": int}, TypeError, "not rounded"),
        (BASE, {"dtype": bool}, TypeError, "cannot give bool"),
        (BASE, {"axis": 2}, ValueError, "out of bounds"),
        (BASE, {"initial": [1, 2]}, ValueError, "2 values"),
        (BASE, {"initial": 2**70}, ValueError, "does not fit"),
        (BASE, {"params": 1}, ValueError, "needs an Op"),
        (BASE.ravel(), {"out": READ_ONLY.ravel()}, ValueError, "read-only"),
        (BASE[0], {"out": np.zeros(12)[::2]}, ValueError, "contiguous"),
        (BASE[0], {"out": np.zeros(5)}, ValueError, "shape"),
        (BASE[0], {"out": np.zeros(6), "dtype": "f4"}, TypeError, "dtype"),
        (BASE[0], {"out": [0] * 6}, TypeError, "list"),
        (BASE.ravel()[:6], {"out": BASE.ravel()[1:7]}, ValueError, "overlaps"),
    ],
)
def test_names_the_cause(x, options, kind, words):
    with pytest.raises(kind, match=words):
        ups.scan(x, **options)


def test_out_may_be_the_input(place):
    x = place.put(np.int32([1, 2, 3]))
    if place.library == "jax":
        with pytest.raises(TypeError, match="immutable"):
            ups.scan(x, out=x)
        return
    assert ups.scan(x, out=x) is x
    assert_same(place.get(x), np.int32([1, 3, 6]))
    box = place.put(np.zeros(2, np.int32))
    assert ups.reduce(x, "minmax", out=box) is box
    assert_same(place.get(box), np.int32([1, 6]))


def test_bfloat16():
    ml_dtypes = pytest.importorskip("ml_dtypes")
    torch = pytest.importorskip("torch")
    ones = np.ones(1000, ml_dtypes.bfloat16)
    assert_same(ups.scan(ones[::2], initial=4), np.arange(5.0, 505).astype(ones.dtype))
    total = ups.reduce(torch.ones(1000, dtype=torch.bfloat16), initial=24)
    assert (total.dtype, total.item()) == (torch.bfloat16, 1024)


def test_torch_gradients_are_neither_dropped_nor_corrupted():
    torch = pytest.importorskip("torch")
    weights = torch.ones(3, requires_grad=True)
    x = torch.ones(3)
    assert ups.reduce(x) == 3
    with pytest.raises(ValueError, match="detach"):
        ups.reduce(weights)
    loss = (weights * x).sum()
    ups.scan(x, out=x)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()
    assert ups.reduce(torch.tensor([1 + 2j]).conj().imag) == -2
    assert ups.scan(torch._neg_view(torch.arange(3.0))).tolist() == [0, -1, -3]
    with pytest.raises(TypeError, match="cannot be shared"):
        ups.reduce(torch.eye(2).to_sparse())


def test_jax_without_64_bits_and_under_jit():
    jax = pytest.importorskip("jax")
    with jax.enable_x64(False):
        x = jax.numpy.int8(np.full(3, 100))
        assert_same(np.asarray(ups.scan(x)), np.int32([100, 200, 300]))
        with pytest.raises(TypeError, match="outside jit"):
            jax.jit(lambda traced: ups.scan(traced))(x)
        wide = ups.reduce(x, ups.Op("a", transform="(result){1e300}"), dtype=[("v", "f8")])
        assert np.asarray(wide).view("f8") == 1e300
    with jax.enable_x64(True):
        assert_same(np.asarray(ups.scan(x)), np.int64([100, 200, 300]))


class Producer:
    """A library that only speaks DLPack. `edit` may change the tensor, seen as 32-bit words."""

    MAJOR, LANES_AND_TYPE, BYTE_OFFSET = 0, 13, 18

    def __init__(self, values, edit=None, legacy=False):
        self.values, self.edit, self.legacy = values, edit, legacy

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()

    def __dlpack__(self, stream=None, **options):
        assert (stream is None) == (self.__dlpack_device__()[0] == 1)
        options |= {} if stream is None else {"stream": stream}
        if self.legacy and options:
            raise TypeError("max_version is unknown")
        capsule = self.values.__dlpack__(**options)
        if self.edit:
            signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            get = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
            words = (ctypes.c_uint32 * 20).from_address(get(capsule, b"dltensor_versioned"))
            words[self.edit[0]] = self.edit[1]
        return capsule


def test_dlpack_views_are_read_as_they_are_meant():
    values = np.arange(6, dtype=np.int32)
    references = sys.getrefcount(values)
    assert ups.reduce(Producer(values[::2])) == 6
    assert ups.reduce(Producer(values, legacy=True)) == 15
    assert ups.reduce(Producer(values[:4], (Producer.BYTE_OFFSET, 8))) == 14
    with pytest.raises(ValueError, match="read-only"):
        ups.scan(BASE[0], out=Producer(READ_ONLY[0]))
    with pytest.raises(TypeError, match="DLPack version 2"):
        ups.reduce(Producer(values, (Producer.MAJOR, 2)))
    with pytest.raises(TypeError, match="no item type"):
        ups.reduce(Producer(values, (Producer.LANES_AND_TYPE, 2 << 16 | 32 << 8)))
    assert sys.getrefcount(values) == references


def test_a_result_for_a_plain_dlpack_library_can_be_used_again(place):
    if place.library == "jax":
        pytest.skip("its arrays add nothing here")
    result = ups.scan(Producer(place.put(np.int64([1, 2, 3]))))
    for _ in range(2):
        assert ups.reduce(result, to_host=True) == 10
    ups.scan(result, out=result)
    assert ups.reduce(result, to_host=True) == 15


def test_scalar_arguments_are_never_bent_to_fit():
    x = np.uint8([1, 2, 3])
    with pytest.raises(ValueError, match="does not fit uint8"):
        ups.reduce(x, "max", initial=np.int64(300))
    with pytest.raises(TypeError, match="integer"):
        ups.reduce(x, count=2.7)
    with pytest.raises(ValueError, match="read-only"):
        ups.reduce(x, out=np.uint64(0))
    with ups.Plan() as plan:
        ups.scan(x, plan=plan)
        with pytest.raises(ValueError, match="not the one"):
            ups.scan(x, plan=plan, dtype=np.dtype("f8"))


def test_our_own_memory_is_shared_only_as_it_is_asked_for():
    array = _devices.device(_devices.CPU).allocate((2,), _types.F32, 0)
    assert '"dltensor"' in repr(array.__dlpack__(max_version=(0, 8)))
    assert '"dltensor_versioned"' in repr(array.__dlpack__(max_version=(1, 3), dl_device=(1, 0)))
    for options in ({"copy": True}, {"dl_device": (2, 0)}):
        with pytest.raises(BufferError):
            array.__dlpack__(**options)
