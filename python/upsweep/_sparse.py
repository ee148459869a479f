"""Sparse matrices, and their products with vectors."""

import operator
from typing import Any, NoReturn

import numpy as np

from . import _calls, _core
from ._convert import converted
from ._core import Array
from ._devices import CPU, device
from ._libraries import Library, take
from ._plans import capture_id
from ._shortcuts import shortcut
from ._tape import class_of
from ._types import BF16, F16, F32, F64, I32, I64, NAMES, STRUCT, U32, U64, ItemType, item_type

INDEX_TYPES = (I32, U32, I64, U64)
VALUE_TYPES = (*INDEX_TYPES, F32, F64)

# A graph replays its matrices for as long as it lives, which we cannot see.
_captured: set[_core.Plan] = set()


def _csr_arrays(given: Any) -> tuple[Any, Any, Any, bool]:
    """The values, column indices and row offsets, and whether the entries kept their order."""
    if isinstance(given, tuple):
        if len(given) != 3:
            raise TypeError(
                f"expected the CSR arrays (values, indices, offsets), not a tuple of {len(given)}; "
                "give any other format as a sparse matrix"
            )
        return given[0], given[1], given[2], True
    if hasattr(given, "tocsr"):
        csr = given.tocsr()
        entries = csr.nnz  # The arrays may have spare room.
        return csr.data[:entries], csr.indices[:entries], csr.indptr, given.format == "csr"
    if (layout := str(getattr(given, "layout", ""))).startswith("torch.sparse"):
        is_csr = layout == "torch.sparse_csr"
        csr = given if is_csr else given.to_sparse_coo().to_sparse_csr()
        return csr.values(), csr.col_indices(), csr.crow_indices(), is_csr
    raise TypeError(
        "expected a sparse matrix of SciPy, CuPy or PyTorch, or a tuple (values, indices, "
        f"offsets), not a {type(given).__name__}"
    )


def _converted(name: str, array: Array, number: int) -> Array:
    """On the host, numbers of another type become floats, or integers if they fit."""
    if array.type == number:
        return array
    has = NAMES.get(array.type, "structs")
    problem = f"`{name}` has dtype {has}, and the matrix needs {NAMES[number]}; convert it"
    to_float = number in (F32, F64)
    loses_fractions = not to_float and F16 <= array.type <= F64 and array.size
    if array.gpu != CPU or array.type in (BF16, STRUCT) or loses_fractions:
        raise TypeError(problem)
    return converted(array, number, None if to_float else (TypeError, problem))


def _scale(name: str, value: Any, of: ItemType, library: Library, source: Array) -> Array:
    is_float = issubclass(class_of(value), float | np.floating)
    if of.number not in (F32, F64) and is_float and value % 1:
        raise ValueError(f"`{name}` is {value}, and a matrix of integers needs a whole number")
    return _calls.scalar(name, value, of, 1, library, source)


class SparseMatrix:
    """A sparse matrix that is checked and analysed once, for many products.

    It copies its entries, and lives where they do. Integers wrap.

    Args:
        csr: A sparse matrix of SciPy, CuPy or PyTorch, which is converted if it is not CSR. Or the
            arrays `(values, indices, offsets)`. Columns may repeat, and come in any order.
        shape: The rows and columns, for arrays.
        dtype: float32, float64, or a 32- or 64-bit integer; on a GPU, that of the values. By
            default that of the values, with float32 for float16 and int64 for narrower integers.
        accumulator: For float32 this is float64, unless it is given as float32.
    """

    __array_ufunc__ = None  # Or NumPy would take `x @ matrix` for a product of objects.

    def __init__(
        self,
        csr: Any,
        shape: tuple[int, int] | None = None,
        *,
        dtype: Any = None,
        accumulator: Any = None,
    ) -> None:
        *given, self._kept_order = _csr_arrays(csr)
        shape = getattr(csr, "shape", None) if shape is None else shape
        if shape is None or len(shape) != 2 or min(shape) < 0:
            raise ValueError(f"a sparse matrix needs the `shape` (rows, columns), not {shape}")
        self.shape = (operator.index(shape[0]), operator.index(shape[1]))
        if self.shape != getattr(csr, "shape", self.shape):
            raise ValueError(f"`shape` is {self.shape}, and the matrix has {tuple(csr.shape)}")
        library, values = take(given[0])
        indices = _calls.take_beside("indices", given[1], library, values)
        offsets = _calls.take_beside("offsets", given[2], library, values)
        if len(values.shape) != 1 or indices.shape != values.shape:
            raise ValueError(f"the values have shape {values.shape}, and indices {indices.shape}")
        if offsets.shape != (self.shape[0] + 1,):
            raise ValueError(f"the offsets have shape {offsets.shape}, for {self.shape[0]} rows")
        if indices.type not in INDEX_TYPES or offsets.type not in INDEX_TYPES:
            raise TypeError("the indices and offsets must be 32- or 64-bit integers")

        usual = values.type if values.type in VALUE_TYPES else I64
        self._type = F32 if values.type in (F16, BF16) else usual
        if dtype is not None:
            self._type = item_type(dtype).number
        if self._type not in VALUE_TYPES:
            raise TypeError(f"`dtype` must be one of {', '.join(NAMES[it] for it in VALUE_TYPES)}")
        self._gpu = values.gpu
        self._item_type = ItemType(self._type)
        self.dtype = self._item_type.on_host()
        self._routes: list[Any] = []
        self.nnz = values.size
        self._plan = _core.plan_sparse(
            device(self._gpu),
            values.stream,
            offsets,
            indices,
            _converted("values", values, self._type),
            self.shape[1],
            0 if accumulator is None else item_type(accumulator).number,
        )

    @property
    def nbytes(self) -> int:
        """The device memory that the matrix holds."""
        return self._plan.describe()[3]

    def __reduce__(self) -> NoReturn:
        raise TypeError("a SparseMatrix cannot be pickled or copied; use the matrix it was made of")

    def __repr__(self) -> str:
        return f"<SparseMatrix: {self._plan.describe()[0]}>"

    def _is_captured(self, array: Array) -> bool:
        if captured := bool(capture_id(array)):
            _captured.add(self._plan)
        return captured

    def set_values(self, values: Any) -> None:
        """Replaces the values of a matrix that was given as CSR, from its device or the host."""
        if not self._kept_order:
            raise ValueError(
                "this matrix was converted to CSR, which reorders its values; convert it first, "
                "and give new values in that order"
            )
        library, array = take(values)
        if array.shape != (self.nnz,):
            raise ValueError(f"`values` has shape {array.shape}, for {self.nnz} entries")
        if array.gpu not in (CPU, self._gpu):
            raise ValueError("`values` is not on the matrix's device")
        self._is_captured(array)
        _core.sparse_set_values(self._plan, array.stream, _converted("values", array, self._type))
        _calls.settle(library, array, self._plan, False)

    def _workspace(self, library: Library, source: Array) -> Array | None:
        """A graph gets scratch of its own, so that any two can be replayed at once."""
        size = _core.workspace_size(self._plan, 0, 0) if self._is_captured(source) else 0
        return _calls.scratch(library, source, size)

    @shortcut()
    def multiply(self, x: Any, *, alpha: Any = None, beta: Any = None, out: Any = None) -> Any:
        """`alpha * (matrix @ x) + beta * out`, as an array of the same library as `x`.

        Args:
            x: A vector on the matrix's device, with its dtype. On the CPU, integers are converted
                if they fit, and any real numbers for a matrix of floats.
            alpha: By default 1.
            beta: By default 0. Either may be one number on the GPU, read when the work runs. A term
                whose factor is 0 is left out, even if it is NaN.
            out: Gets the result. It must not overlap `x`.
        """
        library, source = take(x)
        if source.gpu != self._gpu:
            raise ValueError("`x` is not on the matrix's device")
        if source.shape != self.shape[1:]:
            raise ValueError(f"`x` has shape {source.shape}, and the matrix {self.shape}")
        of = self._item_type
        if out is None and beta is not None:
            raise ValueError("`beta` scales `out`, which is not given")
        if out is None and source.type != self._type:
            library.require(of)
        result = _calls.result_for(out, library, source, self.shape[:1], of)
        _core.sparse_multiply(
            self._plan,
            source.stream,
            result,
            _converted("x", source, self._type),
            None if alpha is None else _scale("alpha", alpha, of, library, source),
            None if beta is None else _scale("beta", beta, of, library, source),
            None if self._gpu == CPU else self._workspace(library, source),
        )
        _calls.settle(library, source, self._plan, False)
        return library.result(result, x) if out is None else out

    @shortcut()
    def __matmul__(self, x: Any) -> Any:
        return SparseMatrix.multiply(self, x)  # A trace would freeze what an override reads.

    def matvec(self, x: Any) -> Any:
        """The product with a vector or one column, by which SciPy's solvers take this matrix."""
        return self @ x.reshape(-1)
