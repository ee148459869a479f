"""Compression by the Burrows-Wheeler transform, move-to-front and Huffman coding."""

import operator
from typing import Any, NamedTuple

import numpy as np

from . import _calls, _core
from ._bytes import COMPRESS, LONGEST, Call
from ._libraries import NUMPY, take
from ._plans import Plan
from ._types import U8, U32

HEADER_BYTES = 40
BLOCK_SYMBOLS = 4096


class FrameInfo(NamedTuple):
    """What a frame's header says. The checksum is the original's, as from `zlib.crc32`."""

    version: int
    original_bytes: int
    frame_bytes: int
    checksum: int


class CodedArrays(NamedTuple):
    """The compressed form as CUDPP has it, in uint32 arrays, and the original's length."""

    length: int
    bwt_index: Any
    histogram: Any
    offsets: Any
    words: Any
    size: Any


def compress(data: Any, *, plan: Plan | None = None) -> Any:
    """A frame, which `decompress` of any later release reads. It waits for a GPU.

    Args:
        data: Up to 2**31 bytes. `bytes` and the like give `bytes`, and a uint8 array of any library
            gives one of that. The frame is never more than 40 bytes longer.
        plan: As for `scan`.

    Example:
        >>> len(compress(b"banana " * 1000))
        1184
    """
    call = Call(data)
    call.plan(plan, COMPRESS, False)
    room, size = call.new(call.source.size + HEADER_BYTES), np.empty(1, np.uint64)
    call.run(_core.text_code_frame, call.source.size, room, NUMPY.view(size))
    return call.bytes_result(call.trimmed(room, int(size[0])))


def _open(frame: Any, plan: Plan | None) -> tuple[Call, FrameInfo]:
    call = Call(frame, None)
    call.plan(plan, COMPRESS, True)
    header = call.peek(call.source, 0, min(call.source.size, HEADER_BYTES))
    return call, FrameInfo(*_core.frame_describe(header))


def frame_info(frame: Any) -> FrameInfo:
    """Reads a frame's first 40 bytes. Raises ValueError if they are no sound header."""
    return _open(frame, None)[1]


def decompress(frame: Any, *, out: Any = None, plan: Plan | None = None) -> Any:
    """The bytes that `compress` was given: at most 8 times the frame's. It waits for a GPU.

    Args:
        frame: Exactly one frame. The result is of the same kind.
        out: A uint8 array to write to, of the length that `frame_info` gives.

    Raises:
        ValueError: The frame is cut, damaged, followed by other bytes, or of a later version.

    Example:
        >>> decompress(compress(b"banana"))
        b'banana'
    """
    call, info = _open(frame, plan)
    if info.frame_bytes != call.source.size:
        problem = "is cut short" if info.frame_bytes > call.source.size else "has more after it"
        raise ValueError(
            f"a frame of {info.frame_bytes} bytes {problem}: {call.source.size} were given"
        )
    result = call.output(out, info.original_bytes)
    call.run(_core.text_code_frame, result.size, result, check=True)
    return call.bytes_result(result, out)


def compress_arrays(data: Any, *, plan: Plan | None = None) -> CodedArrays:
    """Like `compress`, but gives CUDPP's arrays, which have no checksum."""
    call = Call(data)
    count = call.source.size
    call.plan(plan, COMPRESS, False)
    lengths = (1, 256, -(-count // BLOCK_SYMBOLS), _core.coded_word_bound(count), 1)
    index, histogram, offsets, words, size = arrays = [call.new(n, U32) for n in lengths]
    call.run(_core.text_write_arrays, count, None, *arrays)
    words = call.trimmed(words, int.from_bytes(call.peek(size, 0, 4), "little"))
    return CodedArrays(count, *map(call.result, (index, histogram, offsets, words, size)))


def decompress_arrays(
    arrays: CodedArrays, *, out: Any = None, check: bool = True, plan: Plan | None = None
) -> Any:
    """Undoes `compress_arrays`, and gives a uint8 array.

    With `check`, it waits for a GPU, and raises ValueError if the arrays cannot be decoded.
    """
    arrays = CodedArrays(*arrays)
    count = operator.index(arrays.length)
    library, words = take(arrays.words)
    if not 0 <= count <= min(32 * words.size, LONGEST):
        raise ValueError(f"{words.size} words cannot hold {count} bytes")
    nothing = _calls.new(library, words, (0,), U8)
    call = Call(library.result(nothing, arrays.words))
    given = [call.beside(name, getattr(arrays, name)) for name in arrays._fields[1:]]
    lengths = (1, 256, -(-count // BLOCK_SYMBOLS), words.size, 1)
    for name, array, length in zip(arrays._fields[1:], given, lengths, strict=True):
        if (array.size, array.itemsize) != (length, 4):
            raise ValueError(f"`{name}` must hold {length} integers of 32 bits")
    call.plan(plan, COMPRESS, True)
    result = call.output(out, count)
    call.run(_core.text_read_arrays, count, result, *given, check=check)
    return call.bytes_result(result, out)
