"""docs/frames.md, as a reader and a writer that share nothing with the library."""

import itertools
import struct
import zlib
from fractions import Fraction

import numpy as np
import pytest
import upsweep as ups
from support import ROOT

HEADER = struct.Struct("<4sHHQQIII")
BLOCK = 4096
SQUARES = b"".join(b"%d squared is %d\n" % (i, i * i) for i in range(300))
LETTERS = bytes(np.random.default_rng(0).integers(0, 3, 4100, np.uint8))


def codes_of(lengths):
    codes, taken = {}, Fraction(0)
    for length, symbol in sorted((n, symbol) for symbol, n in enumerate(lengths) if n):
        codes[symbol] = format(int(taken * 2**length), f"0{length}b")
        taken += Fraction(1, 2**length)
    return codes


def read_block(words, count, symbol_of):
    bits, symbols = iter("".join(format(word, "032b") for word in words)), []
    while len(symbols) < count:
        symbols.append(next(symbol_of[c] for c in itertools.accumulate(bits) if c in symbol_of))
    assert "".join(bits) in "0" * 31
    return symbols


def read(frame):
    magic, version, method, count, size, index, checksum, body_checksum = HEADER.unpack_from(frame)
    body = frame[40:]
    assert (magic, version, size, body_checksum) == (b"\x89UPZ", 1, len(body), zlib.crc32(body))
    assert frame[36:40] == struct.pack("<I", zlib.crc32(frame[:36]))
    assert (method, size < count) == (1, True) or (method, size, index) == (0, count, 0)
    original = read_coded(body, count, index) if method else body
    assert zlib.crc32(original) == checksum
    return original


def read_coded(body, count, index):
    blocks = -(-count // BLOCK)
    numbers = np.frombuffer(body, "<u4", offset=256).tolist()
    ends, words = [0, *numbers[:blocks]], numbers[blocks:]
    assert ends[-1] == len(words)
    symbol_of = {code: symbol for symbol, code in codes_of(body[:256]).items()}
    recent, column = list(range(256)), []
    for k in range(blocks):
        length = min(BLOCK, count - k * BLOCK)
        for place in read_block(words[ends[k] : ends[k + 1]], length, symbol_of):
            recent.insert(0, recent.pop(place))
            column.append(recent[0])
    # Row `index` has the byte before the empty suffix, which is the smallest.
    rows = sorted(range(count), key=lambda row: (column[row], row != index))
    original = bytearray()
    for _ in range(count):
        index = rows[index]
        original.append(column[index])
    return bytes(original)


def sealed(original, body, **changes):
    fields = {
        "magic": b"\x89UPZ",
        "version": 1,
        "method": 1,
        "count": len(original),
        "size": len(body),
        "index": 0,
        "checksum": zlib.crc32(original),
        "body_checksum": zlib.crc32(body),
    }
    header = HEADER.pack(*(fields | changes).values())
    return header + struct.pack("<I", zlib.crc32(header)) + body


def write(original, lengths, tail="", **changes):
    """A coded frame with any code. `tail` has bits to put after each block's."""
    starts = sorted(range(len(original)), key=lambda start: original[start:])
    recent, codes, pieces = list(range(256)), codes_of(lengths), []
    for start in starts:
        place = recent.index(original[start - 1])
        recent.insert(0, recent.pop(place))
        pieces.append(codes[place])
    ends, words = [], []
    for first in range(0, len(pieces), BLOCK):
        bits = "".join(pieces[first : first + BLOCK]) + tail
        words += [int(bits[at : at + 32].ljust(32, "0"), 2) for at in range(0, len(bits), 32)]
        ends.append(len(words))
    body = bytes(lengths).ljust(256, b"\0") + np.array(ends + words, "<u4").tobytes()
    return sealed(original, body, **{"index": starts.index(0)} | changes)


def decompress(place, frame):
    return place.get(ups.decompress(place.put(np.frombuffer(frame, np.uint8)))).tobytes()


@pytest.mark.parametrize("original", [b"", b"abc", bytes(BLOCK), SQUARES, LETTERS], ids=len)
def test_the_page_suffices_to_read_a_frame(place, original):
    frame = ups.compress(place.put(np.frombuffer(original, np.uint8)))
    assert read(place.get(frame).tobytes()) == original


def test_the_page_describes_the_kept_frame():
    assert read((ROOT / "tests/frames/version_1.upz").read_bytes()) == SQUARES


@pytest.mark.parametrize("lengths", [[1, 2, 2], [2, 2, 1], [5, 3, 4], [1, 13, 2, 48]])
def test_any_code_that_keeps_the_rules_is_read(place, lengths):
    assert decompress(place, write(LETTERS, lengths)) == LETTERS


@pytest.mark.parametrize(
    "breach",
    [
        {"lengths": [1, 2, 2, 48]},
        {"lengths": [1, 2, 3, 49]},
        {"lengths": [8, 8, 8]},
        {"tail": "1"},
        {"tail": "0" * 32},
        {"version": 0},
        {"method": 0},
        {"method": 2},
        {"index": len(LETTERS)},
        {"index": 0},
        {"checksum": 0},
        {"count": len(LETTERS) + 1},
    ],
    ids=str,
)
def test_a_frame_that_breaks_a_rule_is_refused(place, breach):
    with pytest.raises(ValueError, match="damaged"):
        decompress(place, write(LETTERS, **{"lengths": [1, 2, 2]} | breach))


@pytest.mark.parametrize("count", [2**31, 2**31 + 1, 2**32 + 300, 2**63, 2**64 - 1])
def test_huge_lengths_are_refused_before_room_is_made(place, count, monkeypatch):
    monkeypatch.delattr("upsweep._bytes.Call.output")
    for size, method in [(300, 1), (count // 8 * 4, 1), (count, 0)]:
        with pytest.raises(ValueError, match=r"cut short|damaged"):
            decompress(place, sealed(b"", bytes(300), count=count, size=size, method=method))
