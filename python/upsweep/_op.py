"""Users' operators."""

from functools import partial
from typing import Any

import numpy as np

from ._types import Dtype


class Op:
    """An operator and an input transform in C text, for `scan` and `reduce` on any device.

    Args:
        combine: An associative expression in `a` and `b`. It need not commute; `a` stands for the
            items at lower indices.
        transform: An expression in the input `x`, its index `i` and its component `c`, applied
            first. With "dot" it also sees `y`.
        op: The built-in operator that follows `transform`, where there is no `combine`.
        source: Functions and types for the expressions. A structured input's type is declared as
            `item`, and a structured `dtype=` as `result`.
        identity: Starts an exclusive scan, and is the result for no items. Only with `combine`.
        params: The dtype of the call's `params=`. The expressions see `params`, a pointer to it, so
            a new value compiles nothing.
        item: A structured dtype to read the input's last axis as, for libraries that have none.
            That axis is of the fields' one type, or of bytes. Struct results are such an axis too.

    Example:
        >>> larger = Op("fabs(a) > fabs(b) ? a : b")
        >>> squares = Op(transform="x * x")
    """

    __slots__ = ("_key", "combine", "identity", "item", "op", "params", "source", "transform")

    def __init__(
        self,
        combine: str | None = None,
        *,
        transform: str | None = None,
        op: str = "sum",
        source: str = "",
        identity: Any = None,
        params: Any = None,
        item: Any = None,
    ) -> None:
        if combine is None and transform is None:
            raise ValueError("an Op needs `combine`, `transform` or both")
        if combine is not None and op != "sum":
            raise ValueError("an Op takes `combine` or a built-in `op`, not both")
        self.combine = combine
        self.transform = transform
        self.op = op
        self.source = source
        self.identity = identity
        self.params: Dtype | None = None if params is None else np.dtype(params)
        self.item: Dtype | None = None if item is None else np.dtype(item)
        if self.params is not None and self.params.shape:
            raise TypeError("`params` cannot be an array; make it a field of a structured dtype")
        if self.item is not None and not self.item.names:
            raise TypeError(f"`item` must be a structured dtype, not {self.item}")
        with np.printoptions(floatmode="unique", threshold=1000):
            text = (combine, transform, op, source, repr(identity))
        self._key = (*text, params is None, self.params, self.item)  # NumPy's float64 equals None.

    def __setattr__(self, name: str, value: Any) -> None:
        if hasattr(self, "_key"):
            raise AttributeError("an Op cannot be changed, since plans are cached by it")
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = {name: getattr(self, name) for name in Op.__slots__ if name != "_key"}
        return partial(type(self), **arguments), ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Op) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key[:5])

    def __repr__(self) -> str:
        return f"Op({self.combine!r}, transform={self.transform!r}, op={self.op!r})"
