"""Dense matrices: sampling, products with vectors, and textures."""

import operator
from typing import Any, NamedTuple

import numpy as np

from . import _calls, _core, _matrix_calls
from ._core import Array
from ._devices import CPU, device
from ._libraries import Library, take
from ._matrix_calls import FETCH, Edge, Storage, converted, edge_numbers, look_up, stored_type
from ._op import Op
from ._pickles import Rebuilt
from ._plans import recipe_for
from ._recipes import Recipe, request_for
from ._segments import COLUMNS, ROWS
from ._shortcuts import shortcut
from ._types import F32, F64, NAMES, ItemType, item_type

_TEXTURE = np.dtype("u8, u8, i4, i4, f4, f4, f4", align=True)


class Texture(NamedTuple):
    """A `ups_texture`. `items` and `blends` are CUDA texture objects; see <upsweep/texture.h>."""

    items: int
    blends: int
    rows: int
    columns: int
    row_scale: float
    column_scale: float
    value_scale: float

    def as_struct(self) -> Any:
        """The C struct, as a kernel's argument."""
        return np.array(tuple(self), _TEXTURE)


def _shape_of(shape: tuple[int, ...]) -> tuple[int, int]:
    if len(shape) != 2 or min(shape) < 0:
        raise ValueError(f"a matrix has rows and columns, not the shape {shape}")
    return operator.index(shape[0]), operator.index(shape[1])


def _check_range(values: Any, dtype: str) -> None:
    limits = np.iinfo(dtype)
    fits = (values > limits.min - 1) & (values < limits.max + 1)
    if not fits.all():
        raise ValueError(f"`items` has {values[~fits][0]:.17g}, which {dtype} cannot hold")


class Matrix(Rebuilt):
    """A dense matrix, to sample and to multiply vectors by. It copies its items.

    Vectors and coordinates are on its device, and results are of their library.

    Args:
        items: Of two dimensions: float32, float64, or 8- to 32-bit integers. Other numbers become
            the float that NumPy would compute with them in. Without items it holds zeros.
        shape: For a matrix without `items`.
        dtype: The type to hold. By default that of `items`, or float64. Items are cast to it, and
            on the host those beyond an integer's range are refused.
        like: An array of the device to live on, and of the library for `read`, `scan` and `reduce`.
            By default `items`, which may otherwise be on the host.
        accumulator: What products are summed in: float64, or float32 where that is too slow.
    """

    __array_ufunc__ = None  # So that NumPy leaves `x @ m` to us.

    def __init__(
        self,
        items: Any = None,
        *,
        shape: tuple[int, int] | None = None,
        dtype: Any = None,
        like: Any = None,
        accumulator: Any = None,
    ) -> None:
        if items is not None and shape is not None:
            raise ValueError("give `items` or `shape`, not both")
        source = np.empty(0) if items is None else items
        its_library, array = take(source)
        library, model = (its_library, array) if like is None else take(like)
        number = stored_type(library, array.type) if dtype is None else item_type(dtype).number
        if items is None and dtype is None:
            number = library.usual(ItemType(number)).number
        if number != stored_type(library, number):
            raise TypeError(
                f"a matrix holds float32, float64 or 8- to 32-bit integers, not {dtype}"
            )
        library.require(ItemType(number))
        self._accumulator = 0 if accumulator is None else item_type(accumulator).number
        # Stands for the items in calls that have no array to take a library and a stream from.
        token = _calls.new(library, model, (1,), number)
        self._token = library.result(token, source if like is None else like)
        if items is None:
            self._replace(None, _shape_of((0, 0) if shape is None else shape))
        else:
            self._replace(self._take_items(its_library, array), _shape_of(array.shape))

    def _take_items(self, library: Library, array: Array) -> Array:
        token = take(self._token)[1]
        stored_type(library, array.type)
        if array.gpu not in (CPU, token.gpu):
            raise ValueError("`items` is neither on the host nor on the matrix's device")
        if array.gpu == CPU and array.type != token.type and token.type not in (F32, F64):
            _check_range(np.asarray(converted(library, array, F64).owner), NAMES[token.type])
        return converted(library, array, token.type)

    def _stream(self, items: Array | None) -> int:
        return (take(self._token)[1] if items is None or items.gpu == CPU else items).stream

    def _replace(self, items: Array | None, shape: tuple[int, int]) -> None:
        token = take(self._token)[1]
        desc = (token.type, shape, items.address if items else 0, self._accumulator)
        plan = _core.plan_matrix(device(token.gpu), *desc, self._stream(items))
        self._storage = Storage(plan, shape, token.type, token.gpu)
        self._routes: list[Any] = []

    def assign(self, items: Any) -> None:
        """Replaces the items, as this matrix's dtype. A new shape makes its textures stale."""
        library, array = take(items)
        shape, storage = _shape_of(array.shape), self._storage
        array = self._take_items(library, array)
        if shape != storage.shape:
            self._replace(array, shape)
        else:
            _core.matrix_assign(storage.plan, self._stream(array), array, *shape)
            _calls.settle(library, array, storage.plan, False)

    def reshape(self, rows: int, columns: int) -> None:
        """Deals the items, in row-major order, into another shape with as many."""
        shape = _shape_of((rows, columns))
        if shape != self.shape:
            items = take(self.read())[1]
            if items.size != rows * columns:
                raise ValueError(f"{items.size} items do not fill the shape {shape}")
            self._replace(items, shape)

    def read(self, out: Any = None) -> Any:
        """A copy of the items. `out` may be on the host or the device."""
        storage = self._storage
        library, like = take(self._token if out is None else out)
        array = _calls.result_for(out, library, like, storage.shape, ItemType(storage.type))
        _core.matrix_read(storage.plan, self._stream(array), array)
        _calls.settle(library, array, storage.plan, False)
        return library.result(array, self._token) if out is None else out

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise ValueError("a matrix gives only copies of its items")
        return np.asarray(self.read(np.empty(self.shape, self.dtype)), dtype)

    @shortcut()
    def sample(
        self,
        rows: Any,
        columns: Any,
        *,
        filter: str = "bilinear",
        edge: Edge = "clamp",
        border: float = 0,
        dtype: Any = None,
        out: Any = None,
        count: Any = None,
        check: bool = True,
    ) -> Any:
        """The values at real coordinates, which broadcast. Items have centres at whole numbers.

        Args:
            filter: "bilinear", "nearest", or "hardware" for a GPU's own bilinear filter, whose
                weights have 8 bits.
            edge: What lies outside: "clamp", "border", "wrap" or "mirror", or one for the rows and
                one for the columns.
            border: The value outside, for "border".
            dtype: float32 or float64. By default the first of those that holds every item.
            out: A contiguous array to write to.
            count: Take only this many samples, as in `scan`, which also describes `check`.
        """
        return look_up(self._storage, rows, columns, filter, edge, border, dtype, out, count, check)

    @shortcut()
    def fetch(
        self,
        rows: Any,
        columns: Any,
        *,
        edge: Edge = "clamp",
        border: float = 0,
        out: Any = None,
        count: Any = None,
        check: bool = True,
    ) -> Any:
        """The items at integer coordinates, with their bits. See `sample` for the arguments."""
        return look_up(self._storage, rows, columns, FETCH, edge, border, None, out, count, check)

    @shortcut()
    def multiply(
        self,
        x: Any,
        *,
        transpose: bool = False,
        alpha: Any = None,
        beta: Any = None,
        out: Any = None,
    ) -> Any:
        """`alpha * (A @ x) + beta * out`, or the same with the transpose of `A`.

        The factors are 1 and 0 by default, and may be on the device. The vectors take the dtype of
        `out`, or else the float that NumPy would compute in, also for integers.
        """
        return _matrix_calls.multiply(self._storage, x, bool(transpose), alpha, beta, out)

    @shortcut()
    def __matmul__(self, x: Any) -> Any:
        return Matrix.multiply(self, x)  # A trace would freeze what an override reads.

    @shortcut()
    def __rmatmul__(self, x: Any) -> Any:
        return Matrix.multiply(self, x, transpose=True)

    def _fold(
        self, kind: str, op: str | Op, axis: int, dtype: Any, out: Any, *settings: Any
    ) -> Any:
        storage = self._storage
        library, token = take(self._token)
        if not -2 <= operator.index(axis) < 2:
            raise np.exceptions.AxisError(axis, 2)
        if isinstance(out, Matrix):
            if out is not self or kind == "reduce":
                raise TypeError("`out` must be an array, or for a scan the matrix itself")
            if dtype is not None and item_type(dtype).number != storage.type:
                raise TypeError(f"a scan in place writes {self.dtype}; see `accumulator`")
            dtype = self.dtype
        elif out is not None and dtype is None:
            dtype = NAMES[take(out)[1].type]
        cut = (ROWS if axis % 2 else COLUMNS, 0)
        accumulator, exclusive, reverse = settings
        request = request_for(
            kind, library, token, None, 1, op, dtype, accumulator, exclusive, reverse, cut
        )
        recipe = recipe_for(Recipe, request, token, None, False)
        shape: tuple[int, ...] = storage.shape
        if kind == "reduce":
            if shape[axis] == 0 and recipe.name.startswith(("min", "max", "arg")):
                raise ValueError(f"an empty array has no {recipe.name}")
            shape = (*(2,) * (recipe.name == "minmax"), shape[1 - axis % 2])
        result = None
        if out is None:
            result = library.new(token, shape + recipe.tail, recipe.dtype)
        elif out is not self:
            result = _calls.given_out(out, library, token, op, shape, dtype)[0]
        if result is None or result.size:
            _core.matrix_segmented(storage.plan, token.stream, recipe.plan, result)
        _calls.settle(library, token, recipe.plan, False)
        return library.result(result, self._token) if result and out is None else out

    def scan(
        self,
        op: str | Op = "sum",
        *,
        axis: int,
        exclusive: bool = False,
        reverse: bool = False,
        dtype: Any = None,
        accumulator: Any = None,
        out: Any = None,
    ) -> Any:
        """As `upsweep.scan` along an axis, with no copy. `out` may be this matrix."""
        return self._fold("scan", op, axis, dtype, out, accumulator, exclusive, reverse)

    def reduce(
        self,
        op: str | Op = "sum",
        *,
        axis: int,
        dtype: Any = None,
        accumulator: Any = None,
        out: Any = None,
    ) -> Any:
        """As `upsweep.reduce` along an axis, with no copy."""
        return self._fold("reduce", op, axis, dtype, out, accumulator, False, False)

    def texture(self, edge: Edge = "clamp") -> Texture:
        """For the caller's own kernels. It is stale once the matrix changes shape or is freed.

        Raises:
            Error: On the CPU, for no items, or beyond the GPU's texture limits.
        """
        struct = np.zeros(1, _TEXTURE)
        _core.matrix_texture(self._storage.plan, 0, take(struct)[1], *edge_numbers(edge))
        return Texture(*struct.item())

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return self._storage.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of the items."""
        return np.dtype(NAMES[self._storage.type])

    @property
    def nbytes(self) -> int:
        """The memory that the matrix holds on its device."""
        return self._storage.plan.describe()[3]

    def _contents(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.read(),), {"accumulator": NAMES.get(self._accumulator)}

    def __repr__(self) -> str:
        return f"<{self.shape[0]} x {self.shape[1]} {self._storage.plan.describe()[0]}>"
