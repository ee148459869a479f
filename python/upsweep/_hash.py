"""Hash tables: maps, dense ids, and many values for a key."""

import operator
from typing import Any, ClassVar

import numpy as np

from . import _calls, _core
from ._convert import converted
from ._core import Array
from ._devices import CPU, device
from ._libraries import Library, take
from ._pickles import Rebuilt
from ._shortcuts import shortcut
from ._types import BOOL, F32, F64, I8, I32, I64, NAMES, U8, U64, ItemType

MAP, IDS, MULTI = range(3)
MOST_PAIRS = 2**31 - 1  # Ranges are int32, which every array library can compute with.


def _take(value: Any) -> tuple[Library, Array]:
    """NumPy makes floats of an empty list, and of one with integers on both sides of 2**63."""
    library, array = take(value)
    is_float_list = array.type == F64 and isinstance(value, list | tuple)
    if is_float_list and all(type(item) is int and item >= 0 for item in value):
        return take(np.array(value, np.uint64 if value else np.int64))
    return library, array


def _converted(name: str, array: Array, number: int) -> Array:
    """On the host, integers become any type that holds them, and floats any float."""
    is_integer = I8 <= array.type <= U64
    to_float = number in (F32, F64)
    if array.gpu != CPU or not (is_integer or (to_float and array.type in (F32, F64))):
        raise TypeError(f"`{name}` must be {NAMES[number]}, not {NAMES.get(array.type, 'structs')}")
    refusal = (ValueError, f"some of `{name}` do not fit the table's {NAMES[number]}")
    return converted(array, number, None if to_float else refusal)


class _Table(Rebuilt):
    """What the three kinds of table share."""

    _kind: ClassVar[int]

    def __init__(
        self,
        keys: Any,
        values: Any,
        *,
        capacity: int | None = None,
        load: float = 0.5,
        fixed: bool = False,
        seed: int = 0,
    ) -> None:
        library, array = _take(keys)
        self._gpu = array.gpu
        self._key_type = array.type
        is_ids = self._kind == IDS
        self._value_type = library.usual(ItemType(I64)).number if is_ids else _take(values)[1].type
        if not I32 <= array.type <= U64:
            raise TypeError(f"keys are 32- or 64-bit integers, not {NAMES.get(array.type)}")
        if not (I32 <= self._value_type <= U64 or self._value_type in (F32, F64)):
            raise TypeError(f"values are 32- or 64-bit numbers, not {NAMES.get(self._value_type)}")
        if capacity is None:
            capacity = 0 if is_ids and not fixed else array.size
        self._fixed = fixed
        self._settings: dict[str, Any] = {"load": load, "fixed": fixed, "seed": seed}
        self._routes: list[Any] = []
        self._plan = _core.plan_hash(
            device(self._gpu),
            self._key_type,
            self._value_type,
            self._kind,
            self._capacity(capacity),
            load,
            fixed,
            seed,
        )
        # Stands for the keys, which the caller may free, in calls that are given no array.
        self._token = library.result(_calls.new(library, array, (1,), array.type), keys)
        self._insert(keys, values, replace=True)

    @staticmethod
    def _capacity(capacity: int) -> int:
        if (number := operator.index(capacity)) < 0:
            raise ValueError(f"`capacity` is {number}; it must be 0 or more")
        return min(number, 1 << 62)

    def _take(self, name: str, value: Any, number: int) -> tuple[Library, Array, Array]:
        """The library, the array as it was given, and the array in the table's type."""
        library, array = _take(value)
        if array.gpu != self._gpu:
            raise ValueError(f"`{name}` is not on the table's device")
        return library, array, array if array.type == number else _converted(name, array, number)

    def _insert(
        self,
        keys: Any,
        values: Any,
        replace: bool,
        overwrite: bool = False,
        count: Any = None,
        check: bool = True,
    ) -> None:
        library, like, batch = self._take("keys", keys, self._key_type)
        given = scratch = None
        if self._kind != IDS:
            owner, _, given = self._take("values", values, self._value_type)
            _calls.check_beside("values", library, like, owner, given)
            if given.shape != batch.shape:
                raise ValueError(f"`values` has shape {given.shape}, and `keys` has {batch.shape}")
        items = batch.size
        if self._kind == MULTI:
            items += 0 if replace else _core.hash_pairs(self._plan, 0)
            if items > MOST_PAIRS:
                raise ValueError(f"{items} pairs are over the limit of {MOST_PAIRS}")
        if self._gpu != CPU and items:
            scratch = _calls.new(library, like, (_core.workspace_size(self._plan, 0, items),), U8)
        count = _calls.count_at(count, library, like)
        _core.hash_insert(
            self._plan, like.stream, bool(replace), bool(overwrite), batch, given, count, scratch
        )
        _calls.settle(library, like, self._plan, check and (self._fixed or count is not None))

    def _find(
        self, keys: Any, missing: Any, hidden: Any, count: Any, check: bool
    ) -> tuple[Any, Any]:
        library, like, sought = self._take("keys", keys, self._key_type)
        of = ItemType(self._value_type)
        library.require(of)
        found = _calls.new(library, like, like.shape, BOOL)
        values = _calls.new(library, like, like.shape, of.number)
        if missing is not None:
            missing = _calls.scalar("missing", np.asarray(missing), of, 1, library, like)
        if hidden is not None:
            key = ItemType(self._key_type)
            hidden = _calls.scalar("hidden", operator.index(hidden), key, 1, library, like)
        count = _calls.count_at(count, library, like)
        _core.hash_find(self._plan, like.stream, sought, found, values, missing, count, hidden)
        _calls.settle(library, like, self._plan, check and count is not None)
        return library.result(found, keys), library.result(values, keys)

    def _items(self) -> tuple[Any, ...]:
        library, like = take(self._token)
        size = _core.hash_size(self._plan, like.stream)
        if self._kind == MULTI:  # After that wait, the count of pairs follows any replay.
            size = _core.hash_pairs(self._plan, 0)
        types = (self._key_type,) if self._kind == IDS else (self._key_type, self._value_type)
        arrays = [_calls.new(library, like, (size,), number) for number in types]
        _core.hash_items(self._plan, like.stream, *arrays)
        return tuple(library.result(array, self._token) for array in arrays)

    def _stream(self) -> int:
        return take(self._token)[1].stream

    @shortcut()
    def contains(self, keys: Any) -> Any:
        """Whether each of these keys is present."""
        library, like, sought = self._take("keys", keys, self._key_type)
        found = _calls.new(library, like, like.shape, BOOL)
        _core.hash_find(self._plan, like.stream, sought, found)
        _calls.settle(library, like, self._plan, False)
        return library.result(found, keys)

    def reserve(self, capacity: int) -> None:
        """Makes room, so that insertions up to there neither wait for a GPU nor move the table."""
        _core.hash_reserve(self._plan, self._stream(), self._capacity(capacity))

    def clear(self) -> None:
        """Empties the table, and keeps its memory."""
        _core.hash_insert(self._plan, self._stream(), True)

    @property
    def capacity(self) -> int:
        """The keys that there is room for. In a `MultiTable`, every pair counts."""
        return _core.hash_capacity(self._plan, self._stream())

    @property
    def nbytes(self) -> int:
        """The memory that the table holds on its device."""
        return self._plan.describe()[3]

    def __len__(self) -> int:
        """The number of distinct keys. On a GPU it waits."""
        return _core.hash_size(self._plan, self._stream())

    def _contents(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return self._items(), {"capacity": self.capacity, **self._settings}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._plan.describe()[0]}>"


class HashTable(_Table):
    """A map from keys to values, in which a key keeps the first value that it was given.

    The table copies its keys and values, and lives where they do. Later arrays are on that device
    and of those dtypes; on the host, others are converted if they fit. Keys may have any shape.

    Args:
        keys: 32- or 64-bit integers, perhaps none. They may repeat, and no key is reserved.
        values: 32- or 64-bit integers or floats, one for each key.
        capacity: The keys to reserve room for. By default, as many as are given.
        load: The share of its slots that a table fills before it grows: from 0.1 to 0.9.
        fixed: Only `reserve` grows the table. Keys that do not all fit raise `ValueError`.
        seed: Of the hash function; no result depends on it. By default a random one.
    """

    _kind = MAP

    def insert(
        self,
        keys: Any,
        values: Any,
        *,
        overwrite: bool = False,
        replace: bool = False,
        count: Any = None,
        check: bool = True,
    ) -> None:
        """Adds keys with their values, and grows the table as far as they need.

        Args:
            overwrite: Each of these keys takes its last value here, as in a `dict`.
            replace: The table first forgets all that it held.
            count: Take only this many. It may be an integer on the device.
            check: Wait for a GPU, and raise if `count` was too large or a fixed table too small.
                Unchecked, the table's next call raises instead.
        """
        self._insert(keys, values, replace, overwrite, count, check)

    @shortcut()
    def find(
        self,
        keys: Any,
        *,
        missing: Any = None,
        hidden: int | None = None,
        count: Any = None,
        check: bool = True,
    ) -> tuple[Any, Any]:
        """Whether each key is present, and its value.

        Args:
            missing: The value for an absent key. By default 0.
            hidden: A key, such as padding, that counts as absent and takes no id.
            count: Look for only this many, and leave the rest of the results unset.
            check: As for `insert`.
        """
        return self._find(keys, missing, hidden, count, check)

    def remove(self, keys: Any) -> None:
        """Removes these keys, which may repeat or be absent."""
        library, like, array = self._take("keys", keys, self._key_type)
        _core.hash_remove(self._plan, like.stream, array)
        _calls.settle(library, like, self._plan, False)

    def items(self) -> tuple[Any, Any]:
        """The keys in ascending order, and their values. On a GPU it waits."""
        keys, values = self._items()
        return keys, values


class IdTable(_Table):
    """Numbers distinct keys from 0, in the order of their first appearance.

    The arguments are those of `HashTable`. By default there is room for just the distinct keys.
    """

    _kind = IDS

    def __init__(
        self,
        keys: Any,
        *,
        capacity: int | None = None,
        load: float = 0.5,
        fixed: bool = False,
        seed: int = 0,
    ) -> None:
        super().__init__(keys, None, capacity=capacity, load=load, fixed=fixed, seed=seed)

    def insert(
        self, keys: Any, *, replace: bool = False, count: Any = None, check: bool = True
    ) -> None:
        """Gives new keys the next ids. See `HashTable.insert`."""
        self._insert(keys, None, replace, count=count, check=check)

    @shortcut()
    def find(
        self,
        keys: Any,
        *,
        missing: Any = None,
        hidden: int | None = None,
        count: Any = None,
        check: bool = True,
    ) -> tuple[Any, Any]:
        """Whether each key is present, and its id, or else -1. See `HashTable.find`."""
        return self._find(keys, missing, hidden, count, check)

    def keys(self) -> Any:
        """The keys, each at its id. On a GPU it waits."""
        return self._items()[0]


class MultiTable(_Table):
    """Keeps all values of each key. The arguments are those of `HashTable`."""

    _kind = MULTI

    def insert(self, keys: Any, values: Any, *, replace: bool = False, check: bool = True) -> None:
        """Adds pairs, and sorts all of them again. See `HashTable.insert`."""
        self._insert(keys, values, replace, check=check)

    @shortcut()
    def find(self, keys: Any) -> tuple[Any, Any]:
        """Where each key's values start in those of `items`, and how many they are, as int32."""
        library, like, sought = self._take("keys", keys, self._key_type)
        ranges = _calls.new(library, like, (*like.shape, 2), I32)
        _core.hash_find(self._plan, like.stream, sought, None, ranges)
        _calls.settle(library, like, self._plan, False)
        both = library.result(ranges, keys)
        return both[..., 0], both[..., 1]

    def items(self) -> tuple[Any, Any]:
        """All pairs, in the order of their keys and then of their insertion. On a GPU it waits."""
        keys, values = self._items()
        return keys, values
