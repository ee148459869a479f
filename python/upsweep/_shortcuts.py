"""Teaches C the calls on NumPy and PyTorch arrays, which it then repeats: see shortcut.h."""

import contextlib
import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from . import _core
from ._core import Array
from ._devices import CPU, device
from ._libraries import NUMBER, NUMPY, OWNER, SETTING, Library, library_of, readers
from ._plans import capture_id, routes
from ._tape import NEW_STEP, Memory, NoRoute, StandIn, Tape, sum_of
from ._types import NAMES, SIZES, STRUCT, ItemType, item_type

Function = TypeVar("Function", bound=Callable[..., Any])

# In every call that has them, these may be numbers or arrays.
SCALARS = {"initial", "params", "alpha", "beta", "count", "counts", "sorted_count", "segment_count"}

_core.prepare_shortcuts(readers, getattr(getattr(np.empty, "__self__", None), "_ARRAY_API", None))


class Tracing(Library):
    """Stands for a library, and equals it, so that both get the same plans."""

    waits = False

    def __init__(self, real: Library) -> None:
        self.real, self.kind, self.has_structs = real, real.kind, real.has_structs

    def __eq__(self, other: object) -> bool:
        return self.real is getattr(other, "real", other)

    def __hash__(self) -> int:
        return hash(self.real)

    @property
    def host(self) -> Library:
        return Tracing(NUMPY)

    def view(self, x: Any) -> Array:
        return cast(Array, x.memory)

    def compact(self, x: Any) -> Any:
        copy = np.ascontiguousarray if self.real is NUMPY else operator.methodcaller("contiguous")
        return x.copied(copy, self.real.exchange, x.memory.type, x.memory.itemsize).owner

    def dtype(self, of: ItemType) -> Any:
        return self.real.dtype(of)

    def result(self, array: Array, x: Any) -> Any:
        return self.real.result(array, x)

    def prepare_out(self, out: Any) -> None:
        if self.real is not NUMPY:
            out.tape.call(self.real.prepare_out, out)

    def stand_in(self, tape: Tape, slot: int, shape: tuple[Any, ...], *traits: Any) -> StandIn:
        """`traits` are the type, the item size, the GPU, and whether it is writable and plain."""
        it = StandIn(tape, slot)
        it.library, it.kind, it.dtype, it.shape = self, self.kind, NAMES[traits[0]], shape
        it.memory = Memory(it, shape, traits)
        return it

    def new(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        tape, number = cast(Trace, like.stream), item_type(dtype).number
        if number == STRUCT:
            raise NoRoute
        lengths = tuple(map(tape.count, shape))
        gpu = CPU if self.real is NUMPY else like.gpu
        twin = tape.twins.get((self.kind, gpu, number, lengths), -1)
        make = self.real.maker(gpu, dtype, len(shape), twin >= 0)
        slot = tape.step(NEW_STEP, self.real.exchange, make, twin, device(gpu), number, lengths)
        return self.view(self.stand_in(tape, slot, shape, number, SIZES[number], gpu, True, True))


class Trace(Tape):
    """A tape, with a call's arguments."""

    def __init__(self) -> None:
        super().__init__()
        self.gpu, self.is_captured = CPU, False
        self.twins: dict[tuple[Any, ...], int] = {}  # The slot of an operand of each kind.

    def _array(self, value: Any) -> StandIn:
        is_number = readers[type(value)] is NUMBER
        library = NUMPY if is_number else library_of(value)
        array = library.view(np.asarray(value) if is_number else value)
        self.gpu = max(self.gpu, array.gpu)
        self.is_captured |= bool(capture_id(array))
        slot, first = len(self.values), self.operand(array.shape[0] if array.shape else 1)
        shape: tuple[Any, ...] = (first, *array.shape[1:]) if array.shape else ()
        traits = (
            array.type,
            array.itemsize,
            array.gpu,
            array.writable and not is_number,
            array.plain,
        )
        it = Tracing(library).stand_in(self, slot, shape, *traits)
        it.kind = type(value)
        if array.plain:
            self.twins[it.kind, array.gpu, array.type, tuple(map(sum_of, shape))] = slot
        return it

    def argument(self, value: Any, is_fixed: bool, is_length: bool) -> Any:
        """What the function gets for it. The operands are those of shortcut_read.c."""
        if type(value) in (tuple, list):
            return type(value)(self.argument(it, is_fixed, is_length) for it in value)
        reader = readers[type(value)]
        if reader is SETTING or reader is OWNER or (reader is NUMBER and is_fixed):
            return value
        return self.operand(value) if is_length and type(value) is int else self._array(value)


def shortcut(*lengths: str, scalars: tuple[str, ...] = ()) -> Callable[[Function], Function]:
    """Lets C repeat the calls of a function, or of a method whose object has a list `_routes`.

    The function may change nothing but arrays, and those only by runs. A method's object replaces
    the list when it changes in a way that the method can see.

    A route serves one value of each number. The exceptions are the integers named in `lengths`,
    and `scalars`, SCALARS and `**keywords`, which are taken as arrays of no dimensions.
    """

    def wrap(function: Function) -> Function:
        parameters = inspect.signature(function).parameters
        positional = tuple(name for name, it in parameters.items() if it.kind < it.VAR_POSITIONAL)
        named = {name for name, it in parameters.items() if it.kind != it.VAR_KEYWORD}
        fixed = frozenset(named - {*lengths, *scalars, *SCALARS})
        skipped = int(positional[0] == "self")

        def learn(*args: Any, **keywords: Any) -> tuple[Any, ...] | None:
            """None, unlike a route without steps, is not remembered."""
            trace, returned = Trace(), None
            given = [*zip(positional, args, strict=False), *keywords.items()][skipped:]
            values = [*args[:skipped]]
            values += [trace.argument(it, name in fixed, name in lengths) for name, it in given]
            if trace.is_captured:
                return None
            by_name = dict(zip(keywords, values[len(args) :], strict=True))
            with contextlib.suppress(Exception):  # If it is the caller's, the function raises it.
                returned = function(*values[: len(args)], **by_name)
            return trace.route(device(trace.gpu), returned)

        known = routes.setdefault(function.__qualname__, [])
        quick = _core.Shortcut(function, learn, known, "_routes", positional, fixed, bool(skipped))
        return cast(Function, functools.update_wrapper(quick, function, updated=()))

    return wrap
