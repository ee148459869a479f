"""Item types, numbered as in C, and NumPy's structured types as C structs."""

import re
import sys
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Dtype: TypeAlias = np.dtype[Any]
Layout: TypeAlias = tuple[str | None, int, int]  # The fields of a ups_struct.

I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64, STRUCT, BOOL = range(1, 15)

NAMES = {
    I8: "int8",
    U8: "uint8",
    I16: "int16",
    U16: "uint16",
    I32: "int32",
    U32: "uint32",
    I64: "int64",
    U64: "uint64",
    F16: "float16",
    BF16: "bfloat16",
    F32: "float32",
    F64: "float64",
    BOOL: "bool",
}
SIZES = dict(zip(NAMES, (1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 1), strict=True))
_NUMBERS = {name: number for number, name in NAMES.items()}
# NumPy takes microseconds to name a dtype.
_NAMES_OF_CLASSES = {type(np.dtype(name)): name for name in _NUMBERS if name != "bfloat16"}
_C_NAMES = {F32: "float", F64: "double", BOOL: "bool"} | {
    number: f"{NAMES[number]}_t" for number in range(I8, U64 + 1)
}


class ItemType(NamedTuple):
    number: int
    struct: Dtype | None = None

    def __str__(self) -> str:
        return str(self.struct) if self.number == STRUCT else NAMES[self.number]

    def in_c(self) -> int:
        return U8 if self.number == BOOL else self.number

    def on_host(self) -> Dtype:
        if self.number == BF16 and "ml_dtypes" not in sys.modules:
            raise TypeError("NumPy has no bfloat16 until the package ml_dtypes is imported")
        return np.dtype(NAMES[self.number]) if self.struct is None else self.struct

    def encode(self, values: Any) -> np.ndarray[Any, Any]:
        """The values as a NumPy array with this type's bits."""
        if self.number != BF16:
            return np.asarray(values, self.on_host())
        bits = np.asarray(values, np.float32).view(np.uint32).astype(np.uint64)
        return np.asarray((bits + 0x7FFF + (bits >> 16 & 1)) >> 16, np.uint16)


def unsupported(dtype: object) -> TypeError:
    return TypeError(
        f"Upsweep has no item type {dtype}; it takes bool, 8- to 64-bit integers, float16, "
        "bfloat16, float32, float64, and structured types with an Op"
    )


def item_type(dtype: Any) -> ItemType:
    """Reads a dtype of any array library, or anything that NumPy takes for one."""
    name = _NAMES_OF_CLASSES.get(type(dtype)) or str(dtype).removeprefix("torch.")
    if name not in _NUMBERS:
        resolved = np.dtype(dtype)
        if resolved.names:
            return ItemType(STRUCT, resolved)
        name = resolved.name
    if name not in _NUMBERS:
        raise unsupported(name)
    return ItemType(_NUMBERS[name])


def _leaves(dtype: Dtype) -> set[Dtype]:
    if not dtype.base.names:
        return {dtype.base}
    return set().union(*(_leaves(dtype.base[field]) for field in dtype.base.names))


def has_padding(struct: Dtype | None) -> bool:
    if struct is None or not struct.base.names:
        return False
    fields = [struct.base[name] for name in struct.base.names]
    used = sum(field.itemsize for field in fields)
    return used < struct.base.itemsize or any(map(has_padding, fields))


def carrier_of(struct: Dtype) -> ItemType:
    """The type of a last axis that stands for a struct: its fields' one type, or else bytes."""
    leaves = _leaves(struct)
    return item_type(leaves.pop()) if len(leaves) == 1 else ItemType(U8)


class Declaration(NamedTuple):
    text: str
    alignment: int


def declare(name: str, dtype: Dtype) -> Declaration:
    """The C text that makes `name` a type with the dtype's layout."""
    if dtype.subdtype:
        inner = declare(f"{name}_element", dtype.base)
        lengths = "".join(f"[{length}]" for length in dtype.shape)
        return Declaration(f"{inner.text}typedef {name}_element {name}{lengths}; ", inner.alignment)
    if not dtype.names:
        c_name = _C_NAMES.get(item_type(dtype).number)
        if c_name is None or not dtype.isnative:
            raise TypeError(f"C text has no type for {dtype}, the type of {name}")
        return Declaration(f"typedef {c_name} {name}; ", dtype.itemsize)

    fields: Any = dtype.fields
    text = members = ""
    offsets: list[int] = []
    aligned, packed = [], []
    end = packed_end = 0
    alignment = 1
    for field in dtype.names:
        if not re.fullmatch(r"[A-Za-z_]\w*", field, re.ASCII):
            raise TypeError(f"the field name {field!r} is not a name in C")
        member = declare(f"{name}_{len(offsets)}", dtype[field])
        text += member.text
        members += f"{name}_{len(offsets)} {field}; "
        offsets.append(fields[field][1])
        aligned.append(end + -end % member.alignment)
        packed.append(packed_end)
        end = aligned[-1] + dtype[field].itemsize
        packed_end += dtype[field].itemsize
        alignment = max(alignment, member.alignment)

    struct = f"typedef struct {{ {members}}} {name}; "
    if (offsets, dtype.itemsize) == (aligned, end + -end % alignment):
        return Declaration(text + struct, alignment)
    if (offsets, dtype.itemsize) == (packed, packed_end):
        return Declaration(f"{text}\n#pragma pack(push, 1)\n{struct}\n#pragma pack(pop)\n", 1)
    raise TypeError(
        f"{dtype} has gaps that no C struct has; use numpy.lib.recfunctions.repack_fields"
    )


def with_declarations(declarations: str, source: str) -> str:
    """The user's lines keep their numbers, in a file whose name no compiler will quote from."""
    return f'{declarations}\n#line 1 "your source"\n{source}' if declarations else source


class Structs:
    """Declares each structured dtype once, so that C takes all its names for one type."""

    def __init__(self) -> None:
        self._text = ""
        self._layouts: dict[Dtype, Layout] = {}

    def name(self, name: str, struct: Dtype | None) -> Layout:
        if struct is None:
            return None, 0, 0
        if struct in self._layouts:
            self._text += f"typedef {self._layouts[struct][0]} {name}; "
        else:
            declared = declare(name, struct)
            self._text += declared.text
            self._layouts[struct] = (name, struct.itemsize, declared.alignment)
        return self._layouts[struct]

    def before(self, source: str) -> str:
        """The user's text, after all that was named."""
        return with_declarations(self._text, source)
