"""Selects and partitions."""

from typing import Any

from . import _calls
from ._core import Array
from ._libraries import Library
from ._op import Op
from ._plans import Plan
from ._rows import Call, one_for_each_row, take_rows
from ._shortcuts import Route, is_array_like, shortcut


def _marks(flags: Any, x: Any, library: Library, source: Array) -> Array | str | Op:
    if isinstance(flags, str | Op):
        return flags
    return one_for_each_row("flags", x if flags is None else flags, library, source)


def _index_dtype(indices: bool, dtype: Any, out: Any) -> Any:
    return getattr(out, "dtype", None) if indices and dtype is None else dtype


def _learn(
    x: Any, flags: Any = None, *, reverse: bool = False, indices: bool = False, dtype: Any = None
) -> Route | None:
    if not (flags is None or isinstance(flags, str) or is_array_like(x, flags)):
        return None
    library, source = take_rows(x)
    marks = _marks(flags, x, library, source)
    call = Call(
        "select", library, source, marks, counts=bool(indices), dtype=dtype, reverse=reverse
    )
    return call.route("by_predicate" if isinstance(flags, str) else "by_flags")


@shortcut(_learn, "reverse", "indices", "dtype")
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
    library, source = take_rows(x)
    call = Call(
        "select",
        library,
        source,
        _marks(flags, x, library, source),
        count=count,
        check=check,
        plan=plan,
        counts=bool(indices),
        dtype=_index_dtype(indices, dtype, out),
        reverse=reverse,
        params=params,
    )
    return call.finish(x, None if out is None else (out,), trim)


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
    library, source = take_rows(x)
    if out is not None and _calls.length_of(out) != source.shape[0]:
        raise ValueError(f"`out` has {_calls.length_of(out)} items, and `x` has {source.shape[0]}")
    call = Call(
        "partition",
        library,
        source,
        _marks(flags, x, library, source),
        count=count,
        check=check,
        plan=plan,
        counts=bool(indices),
        dtype=_index_dtype(indices, dtype, out),
        reverse=reverse,
        params=params,
    )
    parted, kept = call.finish(x, None if out is None else (out,), trim=False)
    return parted, kept
