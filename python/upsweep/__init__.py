"""Data-parallel primitives for NumPy, PyTorch, CuPy and JAX arrays, on the CPU and CUDA GPUs.

Arrays go in without copies, the work runs where they live, and the result is of the same kind.
"""

from ._compress import (
    CodedArrays,
    FrameInfo,
    compress,
    compress_arrays,
    decompress,
    decompress_arrays,
    frame_info,
)
from ._core import CompileError, Error
from ._core import version as __version__
from ._devices import DeviceInfo, devices, set_threads
from ._gather import gather, scatter
from ._hash import HashTable, IdTable, MultiTable
from ._histogram import histogram
from ._list import list_order, list_rank
from ._map import map
from ._matrix import Matrix, Texture
from ._merge import merge
from ._multisplit import multisplit
from ._op import Op
from ._plans import Plan, clear_plans
from ._points import PointSet
from ._random import random_bits, random_integers, random_normal, random_uniform
from ._reduce import reduce
from ._runs import run_length_decode, run_length_encode, unique
from ._scan import scan
from ._search import lower_bound, upper_bound
from ._select import partition, select
from ._sort import argsort, sort
from ._sparse import SparseMatrix
from ._strings import argsort_strings, sort_strings
from ._text import bwt, inverse_bwt, inverse_move_to_front, move_to_front, suffix_array
from ._topk import kth, topk
from ._tridiagonal import tridiagonal

__all__ = [
    "CodedArrays",
    "CompileError",
    "DeviceInfo",
    "Error",
    "FrameInfo",
    "HashTable",
    "IdTable",
    "Matrix",
    "MultiTable",
    "Op",
    "Plan",
    "PointSet",
    "SparseMatrix",
    "Texture",
    "__version__",
    "argsort",
    "argsort_strings",
    "bwt",
    "clear_plans",
    "compress",
    "compress_arrays",
    "decompress",
    "decompress_arrays",
    "devices",
    "frame_info",
    "gather",
    "histogram",
    "inverse_bwt",
    "inverse_move_to_front",
    "kth",
    "list_order",
    "list_rank",
    "lower_bound",
    "map",
    "merge",
    "move_to_front",
    "multisplit",
    "partition",
    "random_bits",
    "random_integers",
    "random_normal",
    "random_uniform",
    "reduce",
    "run_length_decode",
    "run_length_encode",
    "scan",
    "scatter",
    "select",
    "set_threads",
    "sort",
    "sort_strings",
    "suffix_array",
    "topk",
    "tridiagonal",
    "unique",
    "upper_bound",
]

# A stored pickle names its class, which must be found when the private modules have changed.
for _public in (CodedArrays, HashTable, IdTable, Matrix, MultiTable, Op, Plan, PointSet):
    _public.__module__ = __name__
