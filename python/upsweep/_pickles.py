"""Pickles and copies. A pickle may be stored, so it holds only public arrays and arguments."""

from typing import Any

from ._libraries import library_of

VERSION = 1


class Rebuilt:
    """An object that is pickled and copied as the arguments that build it again."""

    def _contents(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arrays and the keywords for `_rebuild`."""
        raise NotImplementedError

    def _rebuild(self, *arrays: Any, **keywords: Any) -> None:
        type(self).__init__(self, *arrays, **keywords)

    def __getstate__(self) -> dict[str, Any]:
        arrays, keywords = self._contents()
        stored = [(library_of(it).for_pickle(it), it.dtype) for it in arrays]
        return {"version": VERSION, "arrays": stored, "keywords": keywords}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.get("version") != VERSION:
            raise ValueError(
                f"this {type(self).__name__} was pickled in format {state.get('version')}, and "
                f"this Upsweep reads format {VERSION}"
            )
        arrays = (it if it.dtype == dtype else it.view(dtype) for it, dtype in state["arrays"])
        self._rebuild(*arrays, **state["keywords"])
