"""A communicator's plans, and failing together."""

import ctypes
import functools
import weakref
from collections.abc import Callable
from types import TracebackType
from typing import Any

from mpi4py import MPI
from upsweep import CompileError, Error, _core, set_threads
from upsweep._core import Array
from upsweep._devices import CPU, _add_nvrtc_wheels, device
from upsweep._libraries import Library

from . import _ranks

MOST_CACHED = 16

# Each kind of exception travels as a ups_status.
_STATUSES = ((CompileError, 5), (ValueError, 1), (TypeError, 2), (MemoryError, 3), (Exception, 8))

if _ranks.library_version().strip("\0") != MPI.Get_library_version().strip("\0"):
    raise ImportError(
        f"upsweep.mpi has {_ranks.library_version()}, and mpi4py has {MPI.Get_library_version()}; "
        "reinstall one of them with the other's mpicc first on the PATH"
    )


def _address_in(library: str | None) -> int | None:
    return ctypes.cast(getattr(ctypes.CDLL(library), "ups_alloc", 0), ctypes.c_void_p).value


# The loader would give the extension that copy, which cannot run on this one's devices.
if _address_in(None) not in (None, _address_in(_core.__file__)):
    raise ImportError(
        "this process has a global libupsweep beside Python's own; for upsweep.mpi, link it "
        "statically with hidden symbols, or load it with RTLD_LOCAL"
    )


@functools.cache
def _plans_key() -> int:
    """Made on first use, since a program may start MPI after its imports."""
    return MPI.Comm.Create_keyval()


class Plan:
    """Frees a C plan with itself, which takes no other rank."""

    def __init__(self, number: int, gpu: int) -> None:
        self.number, self.gpu = number, gpu
        weakref.finalize(self, _ranks.destroy, number)


class Team:
    """A communicator.

    As a context, it is for one rank's own steps before a call into C. If they raise, this rank
    answers that call's first message with its failure, so the other ranks raise it too.
    """

    def __init__(self, comm: MPI.Comm | None) -> None:
        if not MPI.Is_initialized() or MPI.Is_finalized():
            raise Error("call this between MPI.Init and MPI.Finalize")
        self.comm = MPI.COMM_WORLD if comm is None else comm
        if not isinstance(self.comm, MPI.Comm):
            raise TypeError(f"`comm` must be an mpi4py communicator, not {type(comm).__name__}")
        if not self.comm:
            raise ValueError("`comm` is COMM_NULL, or has been freed")
        self.handle = self.comm.py2f()

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        if isinstance(error, Exception):
            status = next(status for kind, status in _STATUSES if isinstance(error, kind))
            text = str(error).encode(errors="replace").decode().replace("\0", "")
            _ranks.fail(self.handle, status, text)

    def plan(self, make: Callable[..., int], gpu: int, *desc: Any) -> int:
        """A cached plan. If any rank lacks it, all make it again."""
        plans: Any = self.comm.Get_attr(_plans_key())
        if plans is None:
            self.comm.Set_attr(_plans_key(), plans := {})
        key = (make, desc)
        plan: Plan | None = plans.pop(key, None)
        lacking, _ = _ranks.slice_of(self.handle, plan is None or plan.gpu != gpu)
        if plan is None or lacking:
            with self:
                where = device(gpu)
            plan = Plan(make(self.handle, where, *desc), gpu)
        plans[key] = plan
        if len(plans) > MOST_CACHED:
            del plans[next(iter(plans))]
        return plan.number


def result(library: Library, array: Array, like: Any) -> Any:
    """The library's own array. A single rank has not waited for its stream."""
    if array.gpu != CPU and library.waits:
        device(array.gpu).wait(array.stream)
    return library.result(array, like)


def clear_plans(*, comm: MPI.Comm | None = None) -> None:
    """Frees this rank's cached plans for `comm`, and their scratch, as freeing `comm` also does."""
    Team(comm).comm.Set_attr(_plans_key(), {})


def pick_device(name: str = "auto", *, comm: MPI.Comm | None = None) -> str:
    """Where this rank should keep its arrays: "cuda:N" by its rank on its machine, or "cpu".

    With "cpu" it also limits Upsweep's threads to this rank's share of the machine's cores.
    """
    team = Team(comm)
    with team:
        if not isinstance(name, str) or not name.isprintable():
            raise TypeError(f"a device's name is a plain string, not {name!r}")
        _add_nvrtc_wheels()
    gpu, processors = _ranks.pick_device(team.handle, name)
    if gpu != CPU:
        return f"cuda:{gpu}"
    set_threads(processors)
    return "cpu"
