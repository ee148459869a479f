"""Turns what a map asks for into a C plan."""

from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._devices import device
from ._types import BOOL, F16, F64, ItemType, Structs, item_type

MOST_OPERANDS = 16


class Operand(NamedTuple):
    name: str
    type: ItemType
    scalar: bool
    weak: bool  # A Python number, which does not widen the result.


def _promoted(operands: tuple[Operand, ...]) -> ItemType:
    strong = {operand.type for operand in operands if not operand.weak}
    if any(of.struct is not None for of in strong):
        raise TypeError("a map over structs needs `dtype=` or `out=`")
    if len(strong) == 1 and F16 <= min(strong).number <= F64:
        return strong.pop()  # NumPy may not know bfloat16.
    weak = (operand.type.on_host().type().item() for operand in operands if operand.weak)
    return item_type(np.result_type(*(of.on_host() for of in strong), *weak))


class MapRecipe:
    """A plan, with the dtype of its results."""

    def __init__(self, request: tuple[Any, ...], captured: bool = False) -> None:
        del captured  # A map has no scratch to keep small.
        library, _, gpu, expression, source, operands, wanted = request
        if len(operands) > MOST_OPERANDS:
            raise ValueError(f"a map takes up to {MOST_OPERANDS} operands, not {len(operands)}")
        self.out_type = result = wanted or library.usual(_promoted(operands))
        library.require(result)

        structs = Structs()
        described = tuple(
            (name, of.in_c(), scalar, structs.name(f"{name}_type", of.struct))
            for name, of, scalar, _ in operands
        )
        layout = structs.name("result", result.struct)
        self.plan = _core.plan_map(
            device(gpu),
            result.in_c(),
            layout,
            f"!!({expression}\n)" if result.number == BOOL else expression,
            structs.before(source),
            described,
        )
        self.capacity = self.plan.describe()[2]
        self.dtype = library.dtype(result)
