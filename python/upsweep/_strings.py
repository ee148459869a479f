"""Sorts of byte strings."""

import itertools
import operator
from typing import Any

import numpy as np

from . import _calls, _core
from ._bytes import STRING_SORT, Call
from ._core import Array
from ._plans import Plan
from ._shortcuts import shortcut

_AT_NEXT, _GIVEN, _AT_TERMINATOR = range(3)


def _packed(strings: Any) -> tuple[bytes, Any]:
    """UTF-8 orders strings as Python does, by their code points."""
    kinds = set(map(type, strings)) if isinstance(strings, list | tuple | np.ndarray) else {object}
    if not all(issubclass(kind, str | bytes) for kind in kinds):
        raise TypeError("give a list of bytes or str, or else the bytes and their `offsets`")
    if kinds == {str} and (text := "".join(strings)).isascii():
        data = text.encode()
    else:
        strings = [s.encode(errors="surrogatepass") if isinstance(s, str) else s for s in strings]
        data = b"".join(strings)
    lengths = itertools.chain([0], map(len, strings))
    return data, np.fromiter(lengths, np.int64, len(strings) + 1).cumsum()


def _count(starts: Array, end: int) -> int:
    if end == _AT_NEXT and starts.size == 0:
        raise ValueError("`offsets` needs one more entry than there are strings")
    return starts.size - (end == _AT_NEXT)


@shortcut()
def argsort_strings(
    data: Any,
    offsets: Any = None,
    *,
    ends: Any = None,
    terminator: int | None = None,
    descending: bool = False,
    dtype: Any = None,
    out: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """The strings' numbers, in the order of their unsigned bytes. Equal strings keep their order.

    Args:
        data: The bytes of all strings: `bytes` or the like, or a uint8 array of any library. Or,
            without `offsets`, a list of `bytes` or `str`.
        offsets: As in Arrow, string `k` is `data[offsets[k]:offsets[k + 1]]`.
        ends: String `k` is `data[offsets[k]:ends[k]]` instead, so strings may lie anywhere.
        terminator: Or it runs from `offsets[k]` through the first byte of this value.
        dtype: That of the result: a 32- or 64-bit integer. By default that of `out`, or int64.
        out: A contiguous array to write to.
        check: Wait for a GPU, and raise ValueError for bad offsets. The CPU always raises.

    Example:
        >>> argsort_strings(b"pearfigfigs", [0, 4, 7, 11])
        array([1, 2, 0])
    """
    if (offsets is None) + (ends is not None) + (terminator is not None) > 1:
        raise ValueError("give `offsets`, and at most one of `ends` and `terminator`")
    if offsets is None:
        data, offsets = _packed(data)
    call = Call(data, None)
    starts = call.beside("offsets", offsets)
    stops = None if ends is None else call.beside("ends", ends)
    if stops is not None and (stops.type, stops.size) != (starts.type, starts.size):
        raise ValueError("`ends` must have the dtype and the length of `offsets`")
    end = _GIVEN if stops is not None else _AT_NEXT if terminator is None else _AT_TERMINATOR
    byte = 0 if terminator is None else operator.index(terminator)
    if not 0 <= byte <= 255:
        raise ValueError(f"`terminator` is {byte}, and must be from 0 to 255")
    count, number = _count(starts, end), _calls.index_type(call.library, dtype, out).number
    call.plan(plan, STRING_SORT, bool(descending), number, starts.type, end, byte)
    indices = call.new(count, number, out)
    call.run(_core.text_sort_strings, count, indices, starts, stops, check=check)
    return call.result(indices) if out is None else out


def sort_strings(
    data: Any,
    offsets: Any = None,
    *,
    descending: bool = False,
    return_indices: bool = False,
    dtype: Any = None,
    plan: Plan | None = None,
) -> Any:
    """The strings in order. The arguments are those of `argsort_strings`. It waits for a GPU.

    Returns:
        The sorted bytes and their offsets, or for a list a list; and then, with
        `return_indices`, where each string came from.

    Example:
        >>> sort_strings(b"pearfigfigs", [0, 4, 7, 11])
        (b'figfigspear', array([ 0,  3,  7, 11]))
        >>> sort_strings(["pear", "fig", "figs"], descending=True)
        ['pear', 'figs', 'fig']
    """
    if offsets is None:
        order = argsort_strings(data, descending=descending, dtype=dtype, plan=plan)
        strings = [*map(data.__getitem__, order.tolist())]
        return (strings, order) if return_indices else strings
    call = Call(data, None)
    starts = call.beside("offsets", offsets)
    count, number = _count(starts, _AT_NEXT), _calls.index_type(call.library, dtype).number
    call.plan(plan, STRING_SORT, bool(descending), number, starts.type, _AT_NEXT, 0)
    indices, packed = call.new(count, number), call.new(call.source.size)
    cuts = call.new(count + 1, starts.type)
    call.run(_core.text_sort_strings, count, indices, starts, None, packed, cuts, check=True)
    used = int.from_bytes(call.peek(cuts, count * cuts.itemsize, cuts.itemsize), "little")
    results = call.bytes_result(call.trimmed(packed, used)), call.result(cuts)
    return (*results, call.result(indices)) if return_indices else results
