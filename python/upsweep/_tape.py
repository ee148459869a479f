"""Traces a call, for a shortcut to repeat it: see shortcut.h.

The function runs on stand-ins, whose first lengths are open. What it does with them is written
down, and so is each comparison of a length, as a guard. Whatever cannot be written down raises.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias, cast

Sum: TypeAlias = tuple[int, tuple[tuple[int, int], ...]]  # A constant, and slots with factors.

NEW_STEP, RUN_STEP, CALL_STEP = range(3)


class NoRoute(Exception):
    """The call depends on more than a route can know."""


def _refuse(*_: object, **__: object) -> NoReturn:
    raise NoRoute


class Length:
    """An integer that differs from call to call: a constant, plus multiples of slots' values."""

    def __init__(self, tape: "Tape", terms: dict[int, int], constant: int = 0) -> None:
        self.tape, self.constant = tape, constant
        self.terms = {slot: factor for slot, factor in terms.items() if factor}

    def __add__(self, other: "Length | int") -> "Length":
        constant, terms = sum_of(other)
        added = {slot: self.terms.get(slot, 0) + factor for slot, factor in terms}
        return Length(self.tape, self.terms | added, self.constant + constant)

    def __mul__(self, other: int) -> "Length":
        times = operator.index(other)
        terms = {slot: factor * times for slot, factor in self.terms.items()}
        return Length(self.tape, terms, self.constant * times)

    def __sub__(self, other: "Length | int") -> "Length":
        return self + other * -1

    def __ge__(self, other: "Length | int") -> bool:
        return self.tape.guard(self - other)

    def __gt__(self, other: "Length | int") -> bool:
        return self >= other + 1

    def __lt__(self, other: "Length | int") -> bool:
        return not self >= other

    def __le__(self, other: "Length | int") -> bool:
        return not self > other

    def __eq__(self, other: Any) -> bool:
        return bool(self >= other and self <= other)

    def __bool__(self) -> bool:
        return self != 0

    __radd__, __rmul__ = __add__, __mul__
    __index__ = __hash__ = __array__ = _refuse


def sum_of(length: Length | int) -> Sum:
    if isinstance(length, Length):
        return length.constant, tuple(sorted(length.terms.items()))
    return operator.index(length), ()


def whole(number: Any) -> int:
    """`operator.index`, for a number that a shortcut leaves open."""
    return cast(int, number) if type(number) is Length else operator.index(number)


class Memory:
    """Stands for a `_core.Array`."""

    def __init__(self, owner: "StandIn", shape: tuple[Any, ...], traits: Any) -> None:
        self.owner, self.shape, self.stream, self.traits = owner, shape, owner.tape, traits
        self.type, self.itemsize, self.gpu, self.writable, self.plain = traits

    @property
    def size(self) -> Any:
        return math.prod(self.shape)

    __getattr__ = _refuse


class StandIn:
    """Stands for an array library's own array, or for a number."""

    __dlpack__ = None
    library: Any
    memory: Memory
    kind: type  # The class that it stands for.
    dtype: Any
    shape: tuple[Any, ...]

    def __init__(self, tape: "Tape", slot: int) -> None:
        self.tape, self.slot = tape, slot

    def __getitem__(self, index: Any) -> "StandIn":
        if type(index) is not tuple or not all(it is ... or type(it) is int for it in index):
            raise NoRoute
        return self.tape.call(operator.itemgetter(index), self)

    def swapaxes(self, axis: int, other: int) -> "StandIn":
        shape = list(self.shape)
        shape[axis], shape[other] = shape[other], shape[axis]
        slot = self.tape.call(operator.methodcaller("swapaxes", axis, other), self).slot
        traits = (*self.memory.traits[:-1], False)
        return cast(StandIn, self.library.stand_in(self.tape, slot, tuple(shape), *traits))

    def copied(self, copy: Callable[[Any], Any], table: Any, number: int, itemsize: int) -> Any:
        """The memory of `copy(self)`: a compact array of that type, which `table` reads."""
        slot = self.tape.step(CALL_STEP, copy, self.slot, True, table)
        traits = (number, itemsize, self.memory.gpu, False, True)
        return self.library.stand_in(self.tape, slot, self.shape, *traits).memory

    __getattr__ = __array__ = __bool__ = __eq__ = __hash__ = __iter__ = _refuse


def class_of(value: Any) -> type:
    return value.kind if type(value) is StandIn else type(value)


class Tape:
    """The steps of one call. It is its stand-ins' stream, by which runs in `_core` find it."""

    def __init__(self) -> None:
        self.values: list[int] = []  # The operands' in this call.
        self.guards: set[Sum] = set()
        self.steps: list[tuple[int, tuple[Any, ...]]] = []
        self.kept: list[object] = []  # They are to live as long as the route.

    def operand(self, value: int) -> Length:
        self.values.append(value)
        return Length(self, {len(self.values) - 1: 1})

    def step(self, kind: int, *fields: Any) -> int:
        """Gives the slot of its result."""
        self.steps.append((kind, fields))
        return len(self.values) + len(self.steps) - 1

    def _is_known(self, length: Length) -> bool:
        """Guards are checked first, when only the operands have values."""
        return all(slot < len(self.values) for slot in length.terms)

    def guard(self, length: Length) -> bool:
        """Whether it is 0 or more. The route will serve only calls with the same answer."""
        if not self._is_known(length):
            raise NoRoute
        holds = length.constant + sum(self.values[k] * n for k, n in length.terms.items()) >= 0
        if length.terms:
            self.guards.add(sum_of(length if holds else length * -1 - 1))
        return holds

    def count(self, length: Length | int) -> Sum:
        """A length that C takes as unsigned."""
        if (type(length) is not Length or self._is_known(length)) and length < 0:
            raise NoRoute
        return sum_of(length)

    def run(self, entry: object, plan: object, args: tuple[Any, ...]) -> Length:
        constants, variables = [plan, 0], []
        for place, it in enumerate(args):
            if type(it) is Memory:
                if not it.plain:
                    raise NoRoute
                variables.append((place, it.owner.slot, sum_of(0)))
            elif type(it) is Length:
                variables.append((place, -1, self.count(it)))
            constants.append(None if type(it) in (Memory, Length) else it)
        return Length(self, {self.step(RUN_STEP, entry, tuple(constants), tuple(variables)): 1})

    def call(self, function: Callable[[Any], object], on: StandIn) -> StandIn:
        return StandIn(self, self.step(CALL_STEP, function, on.slot))

    def route(self, device: object, returned: Any) -> tuple[Any, ...]:
        """Unless the call has returned a stand-in or several, the route has no steps."""
        results = returned if type(returned) is tuple and len(returned) > 1 else (returned,)
        is_traced = all(type(it) is StandIn for it in results)
        steps = tuple(self.steps) if is_traced else ()
        slots = tuple(it.slot for it in results) if is_traced else ()
        kept = self.kept
        self.steps, self.kept = [], []  # Stand-ins keep the tape until their cycles are collected.
        return len(self.values), device, tuple(self.guards), steps, slots, kept
