"""Runs of equal neighbours."""

from typing import Any

from . import _calls
from ._plans import Plan
from ._rows import Call, one_for_each_row, take_rows
from ._shortcuts import shortcut
from ._tape import whole
from ._types import I32, U64


@shortcut()
def unique(
    x: Any,
    *,
    out: Any = None,
    trim: bool = True,
    count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """The first item of each run of equal neighbours. Unlike `np.unique`, it does not sort.

    Items lie along axis 0. All NaNs are equal, and so are both zeros; structured items are
    compared by their bytes. The arguments and the result are as for `select`.

    Example:
        >>> unique([7, 7, 2, 7])
        array([7, 2, 7])
    """
    library, source = take_rows(x)
    call = Call("unique", library, source, None, count=count, check=check, plan=plan)
    return call.finish(x, None if out is None else (out,), trim)


@shortcut()
def run_length_encode(
    x: Any,
    *,
    dtype: Any = None,
    out: tuple[Any, Any] | None = None,
    trim: bool = True,
    count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """What `unique` gives, and the length of each run.

    Args:
        dtype: That of the lengths: a 32- or 64-bit integer. By default that in `out`, or int64.
        out: Two arrays of one length, for the values and the lengths.

    The other arguments are those of `select`.

    Returns:
        The values and the lengths. Untrimmed, those and the number of runs.
    """
    library, source = take_rows(x)
    if out is not None:
        lengths = _calls.pair("out", out)[1]
        dtype = getattr(lengths, "dtype", None) if dtype is None else dtype
    call = Call(
        "run_length_encode",
        library,
        source,
        None,
        count=count,
        check=check,
        plan=plan,
        counts=True,
        dtype=dtype,
    )
    return call.finish(x, out, trim)


@shortcut("size")
def run_length_decode(
    x: Any,
    lengths: Any,
    *,
    size: int | None = None,
    out: Any = None,
    trim: bool = True,
    count: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """Each item of `x` as often as `lengths` says: `np.repeat(x, lengths, axis=0)`.

    Args:
        lengths: A 32- or 64-bit integer for each item. If one is negative, or together they
            overfill the result, nothing is written and the call raises ValueError.
        size: The length of an untrimmed result, which needs this or `out`.
        check: For an untrimmed result: wait, and raise for bad lengths or a bad `count`. It is
            ignored during graph capture. Unchecked, a later call raises instead.

    The other arguments are those of `select`.

    Returns:
        An array of the same library and device as `x`. Untrimmed, that and the sum of the lengths.
    """
    library, source = take_rows(x)
    repeats = one_for_each_row("lengths", lengths, library, source)
    if not I32 <= repeats.type <= U64:
        raise TypeError("`lengths` must be 32- or 64-bit integers")
    if (size is None) != (trim or out is not None):
        raise ValueError("`size` goes with trim=False, which needs either that or `out`")
    call = Call("run_length_decode", library, source, repeats, count=count, check=check, plan=plan)
    outs = None if out is None else (out,)
    if trim:
        return call.exact(x, outs, None)[0]
    return tuple(call.whole(x, outs, 0 if size is None else whole(size)))
