"""Reads a point cloud from a PLY file, or from text with the columns x, y and z."""

import csv
import re
from pathlib import Path

import numpy as np

PLY_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
PLY_TYPES |= {"float": "f4", "double": "f8"}
NUMBER = re.compile(r"[-+]?([.,]?\d|nan$|inf$)", re.I)


def read_ply(data):
    parts = re.split(rb"end_header *\r?\n", data, maxsplit=1)
    header = re.sub(r"(?m)^(comment|obj_info).*", "", parts[0].decode("latin-1"))
    first = re.search(r"element (\w+) (\d+)(.*?)(?:element|\Z)", header, re.S)
    if len(parts) < 2 or not first or first[1] != "vertex" or "property list" in first[3]:
        raise ValueError("its header must start with plain vertices, and end in end_header")
    body, count = parts[1], int(first[2])
    order = ">" if "binary_big_endian" in header else "<"
    fields = [
        (name, np.dtype(PLY_TYPES.get(kind, kind)).newbyteorder(order))
        for kind, name in re.findall(r"property (\w+) (\w+)", first[3])
    ]
    if "format ascii" in header:
        vertices = np.loadtxt(body.decode().splitlines(), fields, max_rows=count, ndmin=1)
    else:
        vertices = np.frombuffer(body, fields, min(count, len(body) // np.dtype(fields).itemsize))
    if len(vertices) < count:
        raise ValueError(f"it ends after {len(vertices)} of its {count} vertices")
    return np.column_stack([vertices[axis] for axis in "xyz"])


def split(line, separators):
    """The fields by the first separator that gives three, and that separator."""
    for separator in separators:
        spaced = line.replace("\t", " ").strip() if separator == " " else line
        fields = next(csv.reader([spaced], delimiter=separator, skipinitialspace=True))
        if len(fields) >= 3:
            break
    return [it.strip() for it in fields], separator


def columns_in(heading):
    """Where it has the likes of "x", "X (m)" or "//X", if it has all three."""
    names = [re.match(r"\W*(\w*)", it)[1].lower() for it in heading if not re.match(r"[(\[]", it)]
    return [names.index(axis) for axis in "xyz"] if set("xyz") <= set(names) else None


def read_text(text):
    """Titles and a header may come first. Columns that none of them names are x, y, z and more."""
    points, marks, separators, named, heading = [], set(), ";\t, ", None, []
    for number, line in enumerate(text.splitlines(), 1):
        is_comment = line.lstrip().startswith(("#", "//"))
        if not line.strip(' \t,;"\x1a') or (points and is_comment):
            continue
        fields, separator = split(line.lstrip("#/ "), separators)
        if not points and (is_comment or sum(bool(NUMBER.match(it)) for it in fields) < 2):
            named, heading = named or columns_in(fields), heading if named else fields
            continue
        where = f"line {number}, {line[:80]!r}"
        if not points and not named and len(heading) == len(fields) > 3:
            raise ValueError(f"{where}: name the columns x, y and z in the header")
        if named and any(fields[len(heading) :]):
            raise ValueError(f"{where}: it has more columns than the header")
        separators = separator
        try:
            xyz = [fields[column] for column in named or range(3)]
            points.append([float(it.replace(",", ".")) for it in xyz])
        except (IndexError, ValueError):
            raise ValueError(f"{where}: x, y and z must be three plain numbers") from None
        marks |= set("".join(xyz)) & set(".,")
        if len(marks) > 1:
            raise ValueError(f"{where}: both commas and points mark decimals")
    if not points:
        raise ValueError("no line holds a point")
    return np.array(points)


def read_cloud(path):
    data = Path(path).read_bytes()
    try:
        return read_ply(data) if data.startswith(b"ply") else read_text(data.decode("utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
