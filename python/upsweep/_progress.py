"""Reports of how far a long search has come."""

import sys
from collections.abc import Callable
from typing import TypeAlias

Report: TypeAlias = Callable[[int, int], object]
Progress: TypeAlias = bool | Report

BAR_WIDTH = 40


def _draw_bar(done: int, total: int) -> None:
    share = done / total if total else 1
    bar = "#" * int(share * BAR_WIDTH)
    end = "\n" if done == total else ""
    print(f"\r[{bar:{BAR_WIDTH}}] {int(100 * share):3}%", end=end, file=sys.stderr, flush=True)


def reporter(progress: Progress, before: int, total: int) -> Callable[[int], object] | None:
    """What one pass reports to, where the passes before it count for `before` of the total."""
    if isinstance(progress, bool):
        return reporter(_draw_bar, before, total) if progress else None
    if not callable(progress):
        raise TypeError("`progress` must be True, False or a function of `done` and `total`")
    return lambda done: progress(before + done, total)
