from collections.abc import Callable
from typing import Any, Protocol, TypeAlias, final

_Struct: TypeAlias = tuple[str | None, int, int]

version: str

class Error(RuntimeError): ...
class CompileError(ValueError): ...

@final
class Array:
    owner: Any
    address: int
    shape: tuple[int, ...]
    size: int
    itemsize: int
    type: int
    gpu: int
    plain: bool
    writable: bool
    stream: int
    def cast(self, type: int, itemsize: int, shape: tuple[int, ...], owner: Any, /) -> Array: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

@final
class Plan:
    def describe(self) -> tuple[str, int, int, int]: ...

@final
class Device:
    def __new__(cls, name: str, /) -> Device: ...
    def describe(self) -> tuple[str, str, str, int, int, int, str, str]: ...
    def set_threads(self, threads: int, /) -> None: ...
    def new_stream(self) -> int: ...
    def wait(self, stream: int, /) -> None: ...
    def capture_id(self, stream: int, /) -> int: ...
    def allocate(self, shape: tuple[int, ...], type: int, stream: int, /) -> Array: ...

@final
class Shortcut:
    def __new__(
        cls,
        function: Callable[..., Any],
        learn: Callable[..., tuple[Any, ...] | None],
        routes: list[Any],
        routes_name: str,
        positional: tuple[str, ...],
        fixed: frozenset[str],
        is_method: bool,
        /,
    ) -> Shortcut: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...

def from_buffer(owner: Any, /) -> Array: ...
def from_capsule(owner: Any, capsule: Any, stream: int, /) -> Array: ...
def from_exchange(owner: Any, api: Any, /) -> Array | None: ...
def prepare_shortcuts(readers: dict[type, Any], numpy_api: Any, /) -> None: ...
def gpu_count() -> int: ...
def add_nvrtc_directory(directory: bytes, /) -> None: ...
def live_plans() -> int: ...

class _Run(Protocol):
    """Its family's file in python/src has the order of its arguments, and what it answers."""

    def __call__(
        self, plan: Plan, stream: int, /, *args: Array | Plan | int | Callable[..., object] | None
    ) -> int: ...

check: _Run
workspace_size: _Run

def plan_fold(
    device: Device, reduces: bool, /, **desc: int | str | bytes | tuple[int, int] | _Struct | None
) -> Plan: ...

segmented: _Run
scan: _Run
reduce: _Run

def plan_map(
    device: Device,
    out_type: int,
    layout: _Struct,
    expression: str,
    source: str,
    operands: tuple[tuple[str, int, bool, _Struct], ...],
    /,
) -> Plan: ...

map: _Run

def plan_histogram(device: Device, /, *desc: int | bytes) -> Plan: ...

histogram: _Run

def plan_gather(device: Device, /, *desc: int) -> Plan: ...
def plan_scatter(device: Device, /, *desc: int) -> Plan: ...
def plan_clear(device: Device, /) -> Plan: ...

gather: _Run
scatter: _Run
clear: _Run

def plan_search(device: Device, /, *desc: int) -> Plan: ...

search: _Run

def plan_select(
    device: Device, partitions: bool, /, **desc: int | str | _Struct | None
) -> Plan: ...
def plan_runs(device: Device, kind: str, /, *desc: int) -> Plan: ...

select_items: _Run
partition: _Run
unique: _Run
run_length_encode: _Run
run_length_decode: _Run

def plan_sort(device: Device, /, *desc: int) -> Plan: ...

sort: _Run

def plan_topk(device: Device, /, *desc: int) -> Plan: ...

topk_workspace_size: _Run
topk: _Run

def plan_merge(device: Device, sorts: bool, /, *desc: int | str | _Struct | None) -> Plan: ...

merge: _Run
merge_sort: _Run

def plan_multisplit(device: Device, /, **desc: int | str | _Struct | None) -> Plan: ...

multisplit: _Run

def plan_text(device: Device, /, *desc: int) -> Plan: ...

text_sort_strings: _Run
text_sort_suffixes: _Run
text_transform: _Run
text_code_frame: _Run
text_write_arrays: _Run
text_read_arrays: _Run
text_copy_bytes: _Run

def frame_describe(header: bytes, /) -> tuple[int, int, int, int]: ...
def coded_word_bound(count: int, /) -> int: ...
def plan_points(device: Device, /, *desc: int | bytes | str | None) -> Plan: ...

points_reserve: _Run
points_insert: _Run
points_remove: _Run
points_read: _Run
points_clear: _Run
points_ids: _Run
points_present: _Run
points_nearest: _Run
points_within: _Run
points_distances: _Run

def plan_sparse(device: Device, stream: int, /, *desc: Array | int) -> Plan: ...

sparse_set_values: _Run
sparse_multiply: _Run

def plan_tridiagonal(device: Device, /, *desc: int) -> Plan: ...

tridiagonal: _Run

def plan_hash(device: Device, /, *desc: float) -> Plan: ...

hash_insert: _Run
hash_find: _Run
hash_remove: _Run
hash_reserve: _Run
hash_items: _Run
hash_size: _Run
hash_capacity: _Run
hash_pairs: _Run

def plan_list_rank(device: Device, /, *desc: int) -> Plan: ...

list_rank: _Run

def plan_random(device: Device, /, *desc: int) -> Plan: ...

random_fill: _Run

def plan_matrix(device: Device, /, *desc: int | tuple[int, int]) -> Plan: ...

matrix_assign: _Run
matrix_read: _Run
matrix_look_up: _Run
matrix_multiply: _Run

matrix_segmented: _Run

matrix_texture: _Run
