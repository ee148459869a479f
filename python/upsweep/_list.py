"""List ranking."""

import math
from typing import Any

from . import _calls, _core
from ._devices import CPU
from ._libraries import take
from ._plans import PlainRecipe, Plan, recipe_for
from ._shortcuts import shortcut
from ._tape import whole
from ._types import I32, NAMES, U64, ItemType


def _follow(
    links: Any, values: Any, head: Any, ranks: bool, out: Any, check: bool, plan: Plan | None
) -> Any:
    library, source = take(links)
    if not I32 <= source.type <= U64:
        raise TypeError(f"links are 32- or 64-bit integers, not {NAMES.get(source.type)}")
    if len(source.shape) != 1:
        raise ValueError(f"`next` must have one dimension, not the shape {source.shape}")
    if head is not None and not 0 <= (head := whole(head)) < max(source.size, 1):
        raise ValueError(f"`head` is {head}, and there are {source.size} nodes")
    given = None if values is None else _calls.take_beside("values", values, library, source)
    like = given or source
    if like.shape[:1] != source.shape:
        raise ValueError(f"`values` has shape {like.shape}, and there are {source.size} nodes")
    of = ItemType(like.type, _calls.struct_to_move(like))
    if out is None:
        library.require(of)
    result = _calls.result_for(out, library, source, like.shape, of)

    value_bytes = given.itemsize * math.prod(given.shape[1:]) if given else 0
    request = (_core.plan_list_rank, source.gpu, source.type, value_bytes, head is None)
    recipe = recipe_for(PlainRecipe, request, source, plan, False)
    scratch = None
    if source.gpu != CPU:
        scratch = _calls.workspace_for(library, source, recipe, source.size)
    outputs = (result if ranks else None, None if ranks or given else result)
    moved = result if value_bytes else None
    _core.list_rank(recipe.plan, source.stream, source, head, scratch, given, *outputs, moved)
    _calls.settle(library, source, recipe.plan, check)
    return library.result(result, links) if out is None else out


@shortcut("head")
def list_rank(
    next: Any, *, head: Any = None, out: Any = None, check: bool = True, plan: Plan | None = None
) -> Any:
    """For each node of a linked list, the number of nodes before it.

    Args:
        next: For each node, the one after it, as 32- or 64-bit integers. The last has -1.
        head: The first node. By default it is found, as the one that no link leads to.

    The other arguments are those of `scan`.

    Returns:
        An array like `next`.

    Raises:
        ValueError: A link is out of range, or the list has a cycle or misses nodes.
    """
    return _follow(next, None, head, True, out, check, plan)


@shortcut("head")
def list_order(
    next: Any,
    values: Any = None,
    *,
    head: Any = None,
    out: Any = None,
    check: bool = True,
    plan: Plan | None = None,
) -> Any:
    """The nodes of a linked list in its order, or their rows of `values`. See `list_rank`."""
    return _follow(next, values, head, False, out, check, plan)
