"""Turns what a call asks for into a C plan, with the result types that NumPy would give."""

from typing import Any, NamedTuple

from . import _core
from ._devices import device
from ._libraries import Library
from ._op import Op
from ._types import (
    BOOL,
    F16,
    F64,
    I64,
    STRUCT,
    U8,
    U64,
    Dtype,
    ItemType,
    Structs,
    carrier_of,
    item_type,
)

_SCANS = ("sum", "product", "min", "max", "and", "or", "xor", "custom")
OPS = (*_SCANS, "minmax", "mean", "argmin", "argmax", "dot")
_SUMS = ("sum", "product", "dot")
# On bytes that are 0 or 1, these agree with the logical operators, identities included.
_ON_BOOLS = {"sum": "max", "or": "max", "and": "product", "min": "product"}


class Request(NamedTuple):
    """All that a plan depends on. Calls pass it around as a plain tuple, which is quicker."""

    kind: str
    library: Library
    mode: object
    gpu: int
    type: int
    struct: Dtype | None
    components: int
    op: str | Op
    dtype: ItemType | None
    accumulator: ItemType | None
    exclusive: bool
    reverse: bool
    cut: tuple[int, int] | None


def request_for(
    kind: str,
    library: Library,
    source: _core.Array,
    struct: Dtype | None,
    components: int,
    op: str | Op,
    dtype: Any,
    accumulator: Any,
    exclusive: bool = False,
    reverse: bool = False,
    cut: tuple[int, int] | None = None,
) -> tuple[Any, ...]:
    """The fields of a Request. A dtype is no key as it is: NumPy's float64 equals None."""
    where = (kind, library, library.mode, source.gpu, source.type, struct, components, op)
    dtype = None if dtype is None else item_type(dtype)
    accumulator = None if accumulator is None else item_type(accumulator)
    return (*where, dtype, accumulator, exclusive, reverse, cut)


def _usual_result(name: str, given: ItemType) -> ItemType:
    is_float = F16 <= given.number <= F64
    if name in ("argmin", "argmax"):
        return ItemType(I64)
    if name == "mean" and not is_float:
        return ItemType(F64)
    if name in _SUMS and not is_float and given.number != STRUCT:
        return ItemType(U64 if str(given).startswith("u") else I64)
    return given


def describe_code(op: Op, given: ItemType, result: ItemType) -> dict[str, Any]:
    code: dict[str, Any] = {"combine": op.combine, "transform": op.transform}
    structs = Structs()
    code["item"] = structs.name("item", given.struct)
    code["result"] = structs.name("result", result.struct)
    code["params"] = structs.name("ups_parameters", op.params)
    code["source"] = structs.before(op.source)
    if op.identity is not None:
        identity = result.encode(op.identity)
        if identity.size != 1:
            raise ValueError(f"the identity must be one {result}, not {identity.size}")
        code["identity"] = identity.tobytes()
    return code


class Recipe:
    """A plan, with what its calls need to know of it."""

    __slots__ = (
        "__weakref__",
        "accumulator",
        "capacity",
        "desc",
        "dtype",
        "name",
        "out_type",
        "params",
        "plan",
        "tail",
    )

    def __init__(self, fields: tuple[Any, ...], captured: bool = False) -> None:
        request = Request(*fields)
        op = request.op
        custom = op if isinstance(op, Op) else None
        self.name = op if not isinstance(op, Op) else "custom" if op.combine else op.op
        if self.name not in OPS or op == "custom":
            names = ", ".join(repr(name) for name in OPS if name != "custom")
            raise ValueError(f"op is {self.name!r}; it must be an Op or one of {names}")
        given = ItemType(request.type, request.struct)
        if given.number == STRUCT and custom is None:
            raise TypeError(f"items of type {given} need an Op, not {op!r}")
        if given.number == STRUCT and self.name.startswith("arg") and not request.accumulator:
            raise TypeError(f"{self.name} of structs needs `accumulator=`, the dtype to compare in")
        self.out_type = result = self._result_type(request, given)
        self.params = custom.params if custom else None

        code = describe_code(custom, given, result) if custom else {}
        name = _ON_BOOLS.get(self.name, self.name) if result.number == BOOL else self.name
        self.desc: dict[str, Any] = dict(
            cut=request.cut or (-1, 0),
            type=given.in_c(),
            out_type=0 if result == given and given.number == STRUCT else result.in_c(),
            accumulator=request.accumulator.in_c() if request.accumulator else 0,
            op=OPS.index(name),
            components=request.components,
            capacity=1 if captured else 0,
            exclusive=request.exclusive,
            reverse=request.reverse,
            **code,
        )
        self.plan = _core.plan_fold(device(request.gpu), request.kind == "reduce", **self.desc)
        _, accumulator, self.capacity, _ = self.plan.describe()
        self.accumulator = ItemType(accumulator)
        self._choose_carrier(request)

    def _result_type(self, request: Request, given: ItemType) -> ItemType:
        result = request.dtype
        if result is None:
            result = request.library.usual(_usual_result(self.name, given))
            return ItemType(U8) if result.number == BOOL and isinstance(request.op, Op) else result
        request.library.require(result, may_be_axis=True)
        is_logical = given.number == BOOL and isinstance(request.op, str)
        if result.number == BOOL and not (is_logical and self.name != "dot"):
            raise TypeError(f"{self.name} of {given} cannot give bool; convert the input instead")
        is_plain = isinstance(request.op, str) and not self.name.startswith("arg")
        if is_plain and given.number in range(F16, F64 + 1) and result.number <= U64:
            raise TypeError(f"{given} is not rounded to {result} by itself; convert the input")
        return result

    def _choose_carrier(self, request: Request) -> None:
        """Structs that cannot be a dtype are a last axis of their fields' type or bytes."""
        carrier, struct = self.out_type, self.out_type.struct
        self.tail: tuple[int, ...] = ()
        if struct is not None:
            op = request.op
            is_axis = isinstance(op, Op) and op.item is not None and op.item == struct
            if is_axis or not request.library.has_structs:
                carrier = carrier_of(struct)
                if request.library.usual(carrier) != carrier:
                    carrier = ItemType(U8)
                self.tail = (struct.itemsize // carrier.on_host().itemsize,)
        self.dtype = request.library.dtype(carrier)
