"""What differs between array libraries: reading an array, its stream, and making a result."""

import functools
import math
import sys
from typing import Any, cast

import numpy as np

from . import _core
from ._core import Array
from ._devices import CPU, device, own_stream
from ._op import Op
from ._plans import Plan
from ._tape import StandIn
from ._types import BF16, NAMES, STRUCT, ItemType, item_type, unsupported

_DLPACK_GPUS = (2, 13)  # CUDA memory, plain and managed.
_LEGACY_STREAM = 1  # DLPack does not allow 0.

# How shortcuts read each class of argument. For an array it is DLPack's table, or None for NumPy's.
NUMBER, SETTING, OWNER = True, False, ...
_DTYPES = [np.dtype(letter) for letter in "?bBhHiIlLqQefd"]
readers: dict[type, Any] = {
    np.ndarray: None,
    Plan: OWNER,
    **dict.fromkeys((bool, int, float, *(it.type for it in _DTYPES)), NUMBER),
    **dict.fromkeys((type(None), str, type, Op, *map(type, _DTYPES)), SETTING),
}


class Library:
    """Any library that speaks DLPack. Its work goes on a stream of ours, and is waited for."""

    has_structs = False
    waits = True

    def __init__(self, kind: type) -> None:
        self.kind = kind
        api = getattr(kind, "__dlpack_c_exchange_api__", None)
        self.exchange = api if type(api).__name__ == "PyCapsule" else None

    @property
    def mode(self) -> object:
        """The settings that `usual` depends on."""
        return None

    @property
    def host(self) -> "Library":
        """That of results which are asked for on the host."""
        return NUMPY

    def view(self, x: Any) -> Array:
        """The array's own memory, whatever its layout, ready for work on `Array.stream`."""
        if self.exchange and (array := _core.from_exchange(x, self.exchange)):
            return array
        try:
            place, ordinal = x.__dlpack_device__()
            stream = self.stream(x, ordinal) if place in _DLPACK_GPUS else None
            ordering = None if stream is None else stream or _LEGACY_STREAM
            try:
                capsule = x.__dlpack__(stream=ordering, max_version=(1, 0))
            except TypeError:
                capsule = x.__dlpack__(stream=ordering)
        except BufferError as error:
            raise TypeError(f"this {type(x).__name__} cannot be shared: {error}") from error
        return _core.from_capsule(x, capsule, stream or 0)

    def stream(self, x: Any, gpu: int) -> int:
        return own_stream(gpu)

    def compact(self, x: Any) -> Any:
        """A copy that is contiguous, aligned and in native byte order."""
        if x.__dlpack_device__()[0] not in _DLPACK_GPUS:
            return np.array(np.from_dlpack(x), order="C")
        raise ValueError(f"this {type(x).__name__} is not contiguous; pass a contiguous copy")

    def usual(self, wanted: ItemType) -> ItemType:
        """The type that the library gives a result where NumPy gives `wanted`."""
        return wanted

    def require(self, wanted: ItemType, may_be_axis: bool = False) -> None:
        """Refuses a result type that the library cannot hold. A struct may go as a last axis."""
        holds_it = wanted.struct is None or self.has_structs or may_be_axis
        if not holds_it or self.usual(wanted) != wanted:
            raise TypeError(f"this array library has no {wanted} in its present mode")

    def dtype(self, of: ItemType) -> Any:
        return of.number

    def new(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        return device(like.gpu).allocate(shape, dtype, like.stream)

    def result(self, array: Array, x: Any) -> Any:
        """The library's own array for one from `new`, in a call on `x`."""
        if hasattr(x, "__array_namespace__"):
            return x.__array_namespace__().from_dlpack(array)
        return np.from_dlpack(array) if array.gpu == CPU else array

    def prepare_out(self, out: Any) -> None:
        """Called before an array of the caller's is written."""

    def for_pickle(self, x: Any) -> Any:
        """The array, or its bits as another dtype if the library's pickles fail for its own."""
        return x

    def maker(self, gpu: int, dtype: Any, ndim: int, has_twin: bool) -> Any:
        """For a library in `readers`: the `make` of a new_step in shortcut.h."""
        return dtype


class NumPy(Library):
    has_structs = True
    waits = False

    def view(self, x: Any) -> Array:
        try:
            return _core.from_buffer(x)
        except ValueError:
            if item_type(x.dtype).number != BF16:
                raise unsupported(x.dtype) from None
            return _core.from_buffer(x.view(np.uint16)).cast(BF16, 2, x.shape, x)

    def compact(self, x: Any) -> Any:
        item_type(x.dtype)
        return x.astype(x.dtype.newbyteorder("="), order="C")

    def dtype(self, of: ItemType) -> Any:
        return of.on_host()

    def new(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.view(np.empty(shape, dtype))

    def result(self, array: Array, x: Any) -> Any:
        return array.owner if array.shape else array.owner[()]


class ArrayLike(NumPy):
    """Lists, scalars, buffers and whatever else NumPy makes an array of."""

    def view(self, x: Any) -> Array:
        if isinstance(x, np.ma.MaskedArray):
            raise TypeError("Upsweep would ignore this array's mask; pass x.filled(...) instead")
        return super().view(np.asarray(memoryview(x) if isinstance(x, bytes) else x))

    def prepare_out(self, out: Any) -> None:
        if memoryview(out).readonly:  # A list or a scalar would be copied, and the copy written.
            raise ValueError("`out` is read-only")


class Torch(Library):
    waits = False

    def __init__(self, kind: type) -> None:
        super().__init__(kind)
        self.torch = sys.modules["torch"]
        if self.exchange and kind is self.torch.Tensor:
            readers.update({kind: self.exchange, self.torch.dtype: SETTING})

    def view(self, x: Any) -> Array:
        if x.requires_grad:
            raise ValueError("Upsweep computes no gradients; pass tensor.detach()")
        if x.is_neg():  # Its memory holds the values without their signs.
            return super().view(x.resolve_neg())
        try:
            return super().view(x)
        except RuntimeError as error:
            cause = str(error).partition("\n")[0]  # The rest is a trace of C++.
            raise TypeError(f"this tensor cannot be shared: {cause}") from error

    def stream(self, x: Any, gpu: int) -> int:
        return int(self.torch.cuda.current_stream(gpu).cuda_stream)

    def compact(self, x: Any) -> Any:
        return x.clone(memory_format=self.torch.contiguous_format)

    def dtype(self, of: ItemType) -> Any:
        return getattr(self.torch, NAMES[of.number])

    def new(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        return super().view(like.owner.new_empty(shape, dtype=dtype))

    def result(self, array: Array, x: Any) -> Any:
        return array.owner

    def prepare_out(self, out: Any) -> None:
        if out.is_neg():
            raise ValueError("`out` is a negated view; pass a plain tensor")
        self.torch.autograd.graph.increment_version(out)

    def for_pickle(self, x: Any) -> Any:
        # PyTorch writes unsigned tensors of over 8 bits, but `pickle.load` cannot read them.
        name = NAMES[item_type(x.dtype).number]
        return x.view(getattr(self.torch, name.removeprefix("u"))) if x.itemsize > 1 else x

    def maker(self, gpu: int, dtype: Any, ndim: int, has_twin: bool) -> Any:
        # On a GPU the memory must be PyTorch's own, or `record_stream` would not protect it.
        if gpu == CPU:
            return None
        if has_twin:
            return self.torch.empty_like
        model = self.torch.empty(0, dtype=dtype, device="cpu" if gpu < 0 else f"cuda:{gpu}")
        return model.new_empty if ndim else functools.partial(model.new_empty_strided, (), ())


class CuPy(Library):
    has_structs = True
    waits = False

    def __init__(self, kind: type) -> None:
        super().__init__(kind)
        self.cupy = sys.modules["cupy"]

    def view(self, x: Any) -> Array:
        if not x.dtype.names:
            with x.device:
                return super().view(x)
        # DLPack has no structs, so they travel as bytes.
        if not x.flags.c_contiguous:
            raise ValueError("a CuPy array of structs must be contiguous")
        raw = self.cupy.ndarray((x.nbytes,), np.uint8, x.data)
        return self.view(raw).cast(STRUCT, x.itemsize, x.shape, x)

    def stream(self, x: Any, gpu: int) -> int:
        return int(self.cupy.cuda.get_current_stream(gpu).ptr)

    def compact(self, x: Any) -> Any:
        return x.copy(order="C")

    def dtype(self, of: ItemType) -> Any:
        return of.on_host()

    def new(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        if math.prod(shape) >= 1 << 56:  # CuPy would let the size wrap around.
            raise MemoryError(f"an array of shape {shape} is too large")
        with like.owner.device:
            return self.view(self.cupy.empty(shape, dtype))

    def result(self, array: Array, x: Any) -> Any:
        return array.owner


class Jax(Library):
    @property
    def mode(self) -> object:
        return sys.modules["jax"].config.jax_enable_x64

    def compact(self, x: Any) -> Any:
        return x.ravel().reshape(x.shape)

    def usual(self, wanted: ItemType) -> ItemType:
        """Without its 64-bit mode, JAX narrows."""
        if wanted.number == STRUCT:
            return wanted
        return item_type(sys.modules["jax"].dtypes.canonicalize_dtype(wanted.on_host()))

    def prepare_out(self, out: Any) -> None:
        raise TypeError("JAX arrays are immutable, so they cannot be `out`")


NUMPY = NumPy(np.ndarray)
_known: dict[type, Library] = {np.ndarray: NUMPY}
_ADAPTERS = (("torch", "Tensor", Torch), ("cupy", "ndarray", CuPy), ("jax", "Array", Jax))


def library_of(x: Any) -> Library:
    kind = type(x)
    if kind is StandIn:
        return cast(Library, x.library)
    if kind not in _known:
        adapter: type[Library] = ArrayLike
        if hasattr(x, "__dlpack__") and not isinstance(x, np.ndarray):
            adapter = Library
        for module, name, its_adapter in _ADAPTERS:
            if isinstance(x, getattr(sys.modules.get(module), name, ())):
                adapter = its_adapter
        if adapter is Jax and isinstance(x, sys.modules["jax"].core.Tracer):
            raise TypeError(
                "Upsweep needs a concrete JAX array; call it outside jit, grad and vmap"
            )
        _known[kind] = adapter(kind)
    return _known[kind]


def take(x: Any) -> tuple[Library, Array]:
    """The array's memory, or a compact copy's where the library cannot use it as it lies."""
    library = _known.get(type(x)) or library_of(x)
    array = library.view(x)
    if not array.plain:
        if not array.type and not isinstance(library, NumPy):
            raise unsupported(getattr(x, "dtype", "like this array's"))
        array = library.view(library.compact(array.owner))
        if not array.plain:
            raise ValueError("the array's memory is not contiguous and aligned, even when copied")
    return library, array
