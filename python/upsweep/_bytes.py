"""What the calls on bytes share: taking them, their plans, and giving them back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _calls, _core
from ._core import Array
from ._libraries import NUMPY, take
from ._plans import PlainRecipe, Plan, recipe_for
from ._types import I32, NAMES, U8, U64, ItemType

STRING_SORT, SUFFIX_ARRAY, BWT, MOVE_TO_FRONT, COMPRESS = range(5)
LONGEST = 1 << 31


class Call:
    """One call on an array of bytes."""

    recipe: PlainRecipe

    def __init__(self, data: Any, longest: int | None = LONGEST) -> None:
        if isinstance(data, str):
            raise TypeError("this takes bytes, not str; pass text.encode()")
        self.data = data
        self.library, self.source = take(data)
        if self.source.type != U8 or len(self.source.shape) != 1:
            raise TypeError(
                "this takes bytes, or uint8 in one dimension, not "
                f"{NAMES[self.source.type]} of shape {self.source.shape}; flatten it and view it so"
            )
        if longest and self.source.size > longest:
            raise ValueError(f"{self.source.size} bytes are over the limit of 2^31; split them")

    def plan(self, plan: Plan | None, kind: int, inverse: bool, index: int = 0, *how: int) -> None:
        """`how` is the type of a string sort's offsets, how its strings end, and the terminator."""
        request = (_core.plan_text, self.source.gpu, kind, inverse, index, *(how or (0, 0, 0)))
        self.recipe = recipe_for(PlainRecipe, request, self.source, plan, False)

    def new(self, count: int, number: int = U8, out: Any = None) -> Array:
        return _calls.result_for(out, self.library, self.source, (count,), ItemType(number))

    def output(self, out: Any, count: int) -> Array:
        return self.new(count, U8, out)

    def beside(self, name: str, value: Any) -> Array:
        array = _calls.take_beside(name, value, self.library, self.source)
        if not I32 <= array.type <= U64 or len(array.shape) > 1:
            raise TypeError(f"`{name}` must be 32- or 64-bit integers in one dimension")
        return array

    def run(
        self,
        function: Callable[..., int],
        items: int,
        out: Array | None,
        *others: Array | None,
        check: bool = False,
    ) -> None:
        scratch = _calls.workspace_for(self.library, self.source, self.recipe, items)
        function(self.recipe.plan, self.source.stream, out, self.source, scratch, *others)
        _calls.settle(self.library, self.source, self.recipe.plan, check)

    def peek(self, array: Array, start: int, count: int) -> bytes:
        """Waits for a few of an array's bytes."""
        seen = np.empty(count, np.uint8)
        arguments = (NUMPY.view(seen), array, start, count, 1)
        _core.text_copy_bytes(self.recipe.plan, self.source.stream, *arguments)
        return seen.tobytes()

    def trimmed(self, array: Array, count: int) -> Array:
        """The first items, in memory of their own."""
        if count == array.size:
            return array
        short = self.new(count, array.type)
        arguments = (short, array, 0, count * array.itemsize)
        _core.text_copy_bytes(self.recipe.plan, self.source.stream, *arguments)
        _calls.settle(self.library, self.source, self.recipe.plan, False)
        return short

    def result(self, array: Array) -> Any:
        return self.library.result(array, self.data)

    def bytes_result(self, array: Array, out: Any = None) -> Any:
        """Python's own kinds of bytes give `bytes`."""
        if out is not None:
            return out
        result = self.result(array)
        return result.tobytes() if isinstance(self.data, bytes | bytearray | memoryview) else result
