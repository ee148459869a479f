"""Reads a point cloud from a PLY file, or from text whose first three columns are x, y and z."""

import re
from pathlib import Path

import numpy as np

PLY_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
PLY_TYPES |= {"float": "f4", "double": "f8"}


def read_ply(data):
    header, body = re.split(rb"end_header\r?\n", data, maxsplit=1)
    count, properties = re.search(
        r"element vertex (\d+)(.*?)(?:element|\Z)", header.decode(), re.S
    ).groups()
    order = ">" if b"binary_big_endian" in header else "<"
    fields = [
        (name, np.dtype(PLY_TYPES.get(kind, kind)).newbyteorder(order))
        for kind, name in re.findall(r"property (\w+) (\w+)", properties)
    ]
    if b"format ascii" in header:
        vertices = np.loadtxt(body.decode().splitlines(), fields, max_rows=int(count), ndmin=1)
    else:
        vertices = np.frombuffer(body, fields, int(count))
    return np.column_stack([vertices[axis] for axis in "xyz"])


def read_cloud(path):
    data = Path(path).read_bytes()
    if data.startswith(b"ply"):
        return read_ply(data)
    lines = re.sub("[,;]", " ", data.decode("utf-8-sig")).splitlines()
    has_header = not re.match(r"\s*[-+.\d]", lines[0])
    return np.loadtxt(lines[has_header:], usecols=(0, 1, 2), ndmin=2)
