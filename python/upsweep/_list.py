"""List ranking."""

import math
import operator
from typing import Any

from . import _calls, _core
from ._devices import CPU, device
from ._libraries import take
from ._plans import Plan, recipe_for
from ._types import I32, NAMES, U64, ItemType


class ListRecipe:
    """A plan for links of one type, and values of one size."""

    def __init__(self, request: tuple[Any, ...], captured: bool = False) -> None:
        gpu, number, value_bytes, finds_head = request
        self.plan = _core.plan_list_rank(device(gpu), number, value_bytes, finds_head, captured)
        self.capacity = self.plan.describe()[2]


def _follow(
    links: Any, values: Any, head: Any, ranks: bool, out: Any, check: bool, plan: Plan | None
) -> Any:
    library, source = take(links)
    if not I32 <= source.type <= U64:
        raise TypeError(f"links are 32- or 64-bit integers, not {NAMES.get(source.type)}")
    if len(source.shape) != 1:
        raise ValueError(f"`next` must have one dimension, not the shape {source.shape}")
    if head is not None and not 0 <= (head := operator.index(head)) < max(source.size, 1):
        raise ValueError(f"`head` is {head}, and there are {source.size} nodes")
    given = None if values is None else _calls.take_beside("values", values, library, source)
    like = given or source
    if like.shape[:1] != source.shape:
        raise ValueError(f"`values` has shape {like.shape}, and there are {source.size} nodes")
    of = ItemType(like.type, _calls.struct_to_move(like))
    if out is None:
        library.require(of)
        result = library.new(source, like.shape, library.dtype(of))
    else:
        dtype = NAMES[of.number] if of.struct is None else of.struct
        result = _calls.given_out(out, library, source, None, like.shape, dtype)[0]

    value_bytes = given.itemsize * math.prod(given.shape[1:]) if given else 0
    request = (source.gpu, source.type, value_bytes, head is None)
    recipe = recipe_for(ListRecipe, request, source, plan, False)
    scratch = None
    if source.gpu != CPU:
        scratch = _calls.workspace_for(library, source, recipe, source.size)
    outputs = (result if ranks else None, None if ranks or given else result)
    moved = result if value_bytes else None
    _core.list_rank(recipe.plan, source.stream, source, head, scratch, given, *outputs, moved)
    _calls.settle(library, source, recipe.plan, check)
    return library.result(result, links) if out is None else out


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
