import ctypes
import ctypes.util
import zlib

import numpy as np
import pytest
import upsweep as ups
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, assert_same

TEXTS = st.one_of(
    st.binary(max_size=200),
    st.builds(lambda piece, times: piece * times, st.binary(max_size=9), st.integers(0, 99)),
)


def as_array(data):
    return np.frombuffer(data, np.uint8)


def sorted_suffixes(data):
    return np.array(sorted(range(len(data)), key=lambda i: data[i:]), np.int64)


@given(data=TEXTS)
def test_suffix_arrays_and_transforms_agree_with_python(place, data):
    on, starts = place.put(as_array(data)), sorted_suffixes(data)
    assert_same(place.get(ups.suffix_array(on)), starts)
    _, ranks = ups.suffix_array(on, dtype=np.int32, return_ranks=True)
    assert_same(place.get(ranks), np.argsort(starts).astype(np.int32))

    column, index = ups.bwt(on)
    assert_same(place.get(column), as_array(data)[starts - 1])
    assert index == (np.argmin(starts) if data else 0)
    assert_same(place.get(ups.inverse_bwt(column, index)), as_array(data))
    assert_same(place.get(ups.inverse_bwt(*ups.bwt(on, to_host=False))), as_array(data))
    assert_same(place.get(ups.inverse_move_to_front(ups.move_to_front(on))), as_array(data))


@given(strings=st.lists(st.text("ab\0", max_size=12).map(str.encode)), descending=st.booleans())
def test_strings_sort_as_in_python(place, strings, descending):
    order = sorted(range(len(strings)), key=strings.__getitem__, reverse=descending)
    cuts = np.cumsum([1, *map(len, strings)], dtype=np.int32)
    data, offsets = place.put(as_array(b"<" + b"".join(strings) + b">")), place.put(cuts)
    assert place.get(ups.argsort_strings(data, offsets, descending=descending)).tolist() == order
    starts, ends = place.put(cuts[:-1]), place.put(cuts[1:])
    found = ups.argsort_strings(data, starts, ends=ends, descending=descending)
    assert place.get(found).tolist() == order

    packed, new = ups.sort_strings(data, offsets, descending=descending)
    assert place.get(packed).tobytes() == b"".join(strings[k] for k in order)
    assert_same(place.get(new), np.cumsum([0, *(len(strings[k]) for k in order)], dtype=np.int32))


@given(strings=st.lists(st.text(st.characters(), max_size=4)))
def test_lists_of_str_sort_by_code_point(strings):
    assert ups.sort_strings(strings) == sorted(strings)


def test_terminated_strings():
    assert ups.argsort_strings(b"pear\0fig\0figs\0", [0, 5, 9], terminator=0).tolist() == [1, 2, 0]
    assert ups.argsort_strings(b"fig~figs~", [0, 4], terminator=ord("~")).tolist() == [1, 0]


@given(data=TEXTS)
def test_compression_restores_the_data(place, data):
    on = place.put(as_array(data))
    frame = ups.compress(on)
    assert place.get(frame).tobytes() == ups.compress(data)
    assert ups.frame_info(frame) == (1, len(data), len(frame), zlib.crc32(data))
    assert_same(place.get(ups.decompress(frame)), as_array(data))
    assert_same(place.get(ups.decompress_arrays(ups.compress_arrays(on))), as_array(data))


def test_bytes_give_bytes_and_out_is_written():
    for kind in (bytes, bytearray, memoryview):
        assert ups.decompress(kind(ups.compress(kind(b"abc" * 500)))) == b"abc" * 500
    buffer = bytearray(b"nnbaaa")
    assert ups.inverse_bwt(buffer, 3, out=buffer) is buffer
    assert buffer == b"banana"
    assert ups.compress_arrays(b"banana\0").words.tolist() == [1, 0x98AA0000]


def test_noise_grows_by_the_header_alone():
    noise = np.random.default_rng(0).bytes(100_003)
    frame = ups.compress(noise)
    assert frame[40:] == noise
    assert ups.frame_info(frame).checksum == zlib.crc32(noise)


def test_a_frame_of_version_1_still_opens(place):
    """Users keep such files. Never make this one anew."""
    frame = (ROOT / "tests/frames/version_1.upz").read_bytes()
    wanted = b"".join(b"%d squared is %d\n" % (i, i * i) for i in range(300))
    assert place.get(ups.decompress(place.put(as_array(frame)))).tobytes() == wanted


def test_damage_is_refused(place):
    frame = ups.compress(b"abracadabra " * 100)
    cases = [
        (frame[:10], "cut short"),
        (frame[:-1], "cut short"),
        (frame + b"\0", "more after it"),
        (b"not a frame " * 9, "not from ups_compress"),
        (frame[:-1] + bytes([frame[-1] ^ 1]), "damaged"),
    ]
    for damaged, words in cases:
        with pytest.raises(ValueError, match=words):
            ups.decompress(place.put(as_array(damaged)))
    with pytest.raises(ValueError, match="transform of nothing"):
        ups.inverse_bwt(place.put(as_array(b"aaaa")), 0)
    with pytest.raises(ValueError, match="offsets"):
        ups.argsort_strings(place.put(as_array(b"abc")), place.put([0, 4]))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ups.suffix_array("banana"), TypeError, "encode"),
        (lambda: ups.compress(np.zeros(4)), TypeError, "float64"),
        (lambda: ups.bwt(np.zeros((2, 2), np.uint8)), TypeError, "one dimension"),
        (lambda: ups.suffix_array(b"a", dtype=np.int16), TypeError, "32- or 64-bit"),
        (lambda: ups.inverse_bwt(b"ab", 2), ValueError, "index is 2"),
        (lambda: ups.move_to_front(b"ab", out=bytearray(3)), ValueError, "shape"),
        (lambda: ups.argsort_strings(b"ab"), TypeError, "offsets"),
        (lambda: ups.argsort_strings(b"ab", []), ValueError, "one more"),
        (lambda: ups.argsort_strings(b"ab", [0.0, 1.0]), TypeError, "integers"),
        (lambda: ups.argsort_strings(b"ab", [0, 1], ends=[1]), ValueError, "length"),
        (lambda: ups.argsort_strings(b"ab", [0], ends=[1], terminator=0), ValueError, "one of"),
        (lambda: ups.argsort_strings(b"ab", [0], terminator=256), ValueError, "255"),
        (lambda: ups.argsort_strings(b"ab", [0], terminator=b""), TypeError, "integer"),
        (
            lambda: ups.decompress_arrays(ups.compress_arrays(b"ab")._replace(length=99)),
            ValueError,
            "cannot hold",
        ),
    ],
)
def test_mistakes_are_refused(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("name", ["alice29.txt", "lcet10.txt"])
def test_real_texts_match_libdivsufsort(place, name):
    path = ROOT.parent / "shared/data" / name
    found = ctypes.util.find_library("divsufsort")
    if not (path.is_file() and found):
        pytest.skip(f"needs libdivsufsort and {name}")
    data = path.read_bytes()
    starts = np.empty(len(data), np.int32)
    assert ctypes.CDLL(found).divsufsort(data, ctypes.c_void_p(starts.ctypes.data), len(data)) == 0
    on = place.put(as_array(data))
    assert_same(place.get(ups.suffix_array(on, dtype=np.int32)), starts)
    assert_same(place.get(ups.bwt(on)[0]), as_array(data)[starts - 1])
    frame = ups.compress(on)
    assert len(frame) < len(data) / 2
    assert place.get(ups.decompress(frame)).tobytes() == data


def test_indices_go_to_out_in_its_dtype():
    out = np.empty(3, np.int32)
    assert ups.suffix_array(b"bab", out=out) is out
    assert out.tolist() == [1, 2, 0]
    assert ups.argsort_strings(["é", "b", "a"], out=out) is out
    assert out.tolist() == [2, 1, 0]
