"""Suffix arrays, and the Burrows-Wheeler and move-to-front transforms."""

import operator
from typing import Any

import numpy as np

from . import _calls, _core
from ._bytes import BWT, MOVE_TO_FRONT, SUFFIX_ARRAY, Call
from ._devices import CPU
from ._libraries import NUMPY, take
from ._plans import Plan
from ._shortcuts import shortcut
from ._types import I32


@shortcut()
def suffix_array(
    data: Any,
    *,
    dtype: Any = None,
    out: Any = None,
    return_ranks: bool = False,
    plan: Plan | None = None,
) -> Any:
    """Where each suffix of `data` starts, in the suffixes' order. A proper prefix comes first.

    Args:
        data: Up to 2**31 bytes: `bytes` or the like, or a uint8 array of any library.
        dtype: That of the result: a 32- or 64-bit integer. By default that of `out`, or int64.
        out: A contiguous array for the starts.
        return_ranks: Also return the inverse: the rank of the suffix that starts at each place.
        plan: As for `scan`.

    Example:
        >>> suffix_array(b"banana")
        array([5, 3, 1, 0, 4, 2])
    """
    call = Call(data)
    count, number = call.source.size, _calls.index_type(call.library, dtype, out).number
    call.plan(plan, SUFFIX_ARRAY, False, number)
    starts = call.new(count, number, out)
    ranks = call.new(count, number) if return_ranks else None
    call.run(_core.text_sort_suffixes, count, starts, ranks)
    result = call.result(starts) if out is None else out
    return result if ranks is None else (result, call.result(ranks))


def bwt(
    data: Any, *, out: Any = None, to_host: bool = True, plan: Plan | None = None
) -> tuple[Any, Any]:
    """The Burrows-Wheeler transform: the byte before each suffix, in the suffixes' order.

    Args:
        data: As for `suffix_array`. Python's own kinds of bytes give `bytes`.
        out: A uint8 array to write to.
        to_host: Give the index as an int, which waits for a GPU. Otherwise it is an array of one
            int32 beside the data, and the call can be captured.

    Returns:
        The bytes, and the index at which the last byte stands for the one before the whole input.

    Example:
        >>> bwt(b"banana")
        (b'nnbaaa', 3)
    """
    call = Call(data)
    call.plan(plan, BWT, False)
    result = call.output(out, call.source.size)
    index = NUMPY.view(np.empty(1, np.int32)) if to_host else call.new(1, I32)
    call.run(_core.text_transform, result.size, result, index)
    return call.bytes_result(result, out), int(index.owner[0]) if to_host else call.result(index)


def inverse_bwt(
    data: Any, index: Any, *, out: Any = None, check: bool = True, plan: Plan | None = None
) -> Any:
    """Undoes `bwt`, given both of its results. `out` may be `data`.

    With `check`, it waits for a GPU, and raises ValueError if the two are the transform of nothing.
    The CPU always raises.

    Example:
        >>> inverse_bwt(b"nnbaaa", 3)
        b'banana'
    """
    call = Call(data)
    count = call.source.size
    if hasattr(index, "__dlpack__") and take(index)[1].gpu != CPU:
        given = call.beside("index", index)
        if (given.size, given.itemsize) != (1, 4):
            raise TypeError("on a GPU, `index` must hold one 32-bit integer")
    else:
        number = operator.index(index.item() if hasattr(index, "item") else index)
        if not 0 <= number < max(count, 1):
            raise ValueError(f"the index is {number}, and there are {count} bytes")
        given = NUMPY.view(np.array([number], np.uint32))
    call.plan(plan, BWT, True)
    result = call.output(out, count)
    call.run(_core.text_transform, count, result, given, check=check)
    return call.bytes_result(result, out)


def _move_to_front(data: Any, inverse: bool, out: Any, plan: Plan | None) -> Any:
    call = Call(data)
    call.plan(plan, MOVE_TO_FRONT, inverse)
    result = call.output(out, call.source.size)
    call.run(_core.text_transform, result.size, result)
    return call.bytes_result(result, out)


@shortcut()
def move_to_front(data: Any, *, out: Any = None, plan: Plan | None = None) -> Any:
    """Each byte's place in a list that starts as 0 to 255, and has the latest bytes in front.

    The arguments are those of `bwt`, and `out` may be `data`.

    Example:
        >>> list(move_to_front(bytes([2, 2, 0, 3, 2])))
        [2, 0, 1, 3, 2]
    """
    return _move_to_front(data, False, out, plan)


@shortcut()
def inverse_move_to_front(data: Any, *, out: Any = None, plan: Plan | None = None) -> Any:
    """Undoes `move_to_front`."""
    return _move_to_front(data, True, out, plan)
