"""Selects and partitions."""

from typing import Any

from . import _calls
from ._op import Op
from ._plans import Plan
from ._rows import Call, one_for_each_row, take_rows
from ._shortcuts import shortcut


def _call(
    kind: str, x: Any, flags: Any, indices: bool, dtype: Any, out: Any = None, **settings: Any
) -> Call:
    library, source = take_rows(x)
    if not isinstance(flags, str | Op):
        flags = one_for_each_row("flags", x if flags is None else flags, library, source)
    if indices and dtype is None:
        dtype = getattr(out, "dtype", None)
    return Call(kind, library, source, flags, counts=bool(indices), dtype=dtype, **settings)


@shortcut()
def select(
    x: Any,
    flags: Any = None,
    *,
    reverse: bool = False,
    indices: bool = False,
    dtype: Any = None,
    out: Any = None,
    params: Any = None,
    trim: bool = True,
    count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """The items that `flags` keeps, in their order: `x[flags != 0]`.

    Args:
        x: An array of any library, or a list. Its items lie along axis 0.
        flags: A boolean or an integer for each item. Or a predicate in C text, which sees an item
            `x` and its index `i`; or an `Op` whose `transform` is one. By default `x` itself.
        reverse: Give the last item kept first.
        indices: Give the items' indices in place of the items.
        dtype: That of the indices: a 32- or 64-bit integer. By default that of `out`, or int64.
        out: A contiguous array of any length to write to the start of. It may not overlap `x`.
        trim: Wait for the number kept, and give just those items. If false, nothing waits, so a
            graph can capture the call: the result is all of `out`, or as long as `x`, and its
            other items are unset. Any that do not fit are only counted.

    The other arguments are those of `scan`.

    Returns:
        An array of the same library and device as `x`. Untrimmed, that and the number kept, as an
        int64 on that device, which other calls take as their `count`.

    Example:
        >>> select([3, -1, 4], "x > 0")
        array([3, 4])
    """
    settings = {"count": count, "check": check, "plan": plan, "reverse": reverse, "params": params}
    call = _call("select", x, flags, indices, dtype, out, **settings)
    return call.finish(x, None if out is None else (out,), trim)


@shortcut()
def partition(
    x: Any,
    flags: Any = None,
    *,
    reverse: bool = False,
    indices: bool = False,
    dtype: Any = None,
    out: Any = None,
    params: Any = None,
    count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> tuple[Any, Any]:
    """The items that `flags` keeps and then the others, both in their order.

    The arguments are those of `select`, but `out` is as long as `x`. The call does not wait.

    Returns:
        An array of the same library and device as `x`, and the number kept, as an int64 there.
    """
    settings = {"count": count, "check": check, "plan": plan, "reverse": reverse, "params": params}
    call = _call("partition", x, flags, indices, dtype, out, **settings)
    items = call.source.shape[0]
    if out is not None and _calls.length_of(out) != items:
        raise ValueError(f"`out` has {_calls.length_of(out)} items, and `x` has {items}")
    parted, kept = call.finish(x, None if out is None else (out,), trim=False)
    return parted, kept
